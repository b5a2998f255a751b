"""Models that restrict binary choice probabilities to a region."""
