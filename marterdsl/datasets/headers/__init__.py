"""Finding a sheet's header, and the role of each column in it."""
