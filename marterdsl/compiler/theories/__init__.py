"""Theories of choice, and the search for the patterns that they predict."""
