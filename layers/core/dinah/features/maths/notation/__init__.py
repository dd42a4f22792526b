"""Formulas as people type them, read into a plain tree. It needs no SymPy, and nothing is evaluated."""
