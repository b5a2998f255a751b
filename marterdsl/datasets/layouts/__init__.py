"""What the rows of each layout mean, and how they make a data set."""
