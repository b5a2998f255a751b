"""Models of binary choice probabilities: Bayes factors, maximum likelihood and uniform draws."""
