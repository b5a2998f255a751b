"""True-and-error and Markov true-and-error models of choice."""
