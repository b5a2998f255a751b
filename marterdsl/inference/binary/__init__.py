"""Estimates, intervals and tests for binary models."""
