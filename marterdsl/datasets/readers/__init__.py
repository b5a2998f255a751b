"""Files and data frames as grids of text, whatever their format."""
