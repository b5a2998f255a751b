"""Tests of whether responses are independent and identically distributed."""
