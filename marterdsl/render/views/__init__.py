"""What each result says, as blocks that any output can draw."""
