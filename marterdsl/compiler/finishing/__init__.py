"""Putting the compiled blocks together as a model, and giving it its hash."""
