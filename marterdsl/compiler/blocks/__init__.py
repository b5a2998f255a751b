"""Compiling each block of a model, and the names that its expressions may use."""
