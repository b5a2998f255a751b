"""Turning results into text, pages and pictures."""
