"""Bayes factors and uniform draws, by integrating over a region."""
