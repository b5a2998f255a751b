"""From files and data frames to a table of text."""
