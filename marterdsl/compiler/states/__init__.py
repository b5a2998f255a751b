"""Sets of patterns, and a model's states."""
