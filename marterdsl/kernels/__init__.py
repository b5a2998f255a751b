"""Compiled inner loops. Importing a module here loads numba."""
