"""Turning constraints into bounds, and checking that they can hold."""
