"""Stopping where a table could be read but may mean something else."""
