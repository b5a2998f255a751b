"""Reading, selecting and writing choice data."""
