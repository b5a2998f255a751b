"""The text of a spec: parsing, formatting and highlighting."""
