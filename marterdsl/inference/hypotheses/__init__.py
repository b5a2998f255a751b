"""Tests of goodness of fit and of nested models."""
