"""Likelihoods, decoding and simulation for hidden Markov models."""
