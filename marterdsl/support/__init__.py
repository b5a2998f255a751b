"""Errors, phrases, array types and file handling, which every other package may use."""
