"""Refusing data that are ambiguous, contradictory or too large."""
