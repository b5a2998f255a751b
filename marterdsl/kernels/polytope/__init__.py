"""Optimising, integrating and sampling within linear constraints."""
