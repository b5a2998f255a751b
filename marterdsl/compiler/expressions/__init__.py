"""Translating a spec's expressions and names into the expression graph."""
