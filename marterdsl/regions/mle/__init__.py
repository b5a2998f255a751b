"""Maximum likelihood within a region."""
