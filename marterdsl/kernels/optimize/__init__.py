"""The objective, its gradient and the optimiser."""
