"""Lowering expressions and constraints to the expression graph, whatever their names mean."""
