"""From a table of text to choices, sessions and counts."""
