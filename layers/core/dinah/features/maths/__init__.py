"""Exact, checked maths, plots and LaTeX. Only engine/ needs SymPy and Matplotlib, and it runs elsewhere."""
