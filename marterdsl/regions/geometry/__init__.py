"""A binary model's rules as a region of the unit cube."""
