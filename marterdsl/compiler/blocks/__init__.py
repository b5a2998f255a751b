"""Compiling each block of a spec."""
