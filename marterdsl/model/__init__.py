"""The compiled model: all that a backend may know of a spec."""
