"""Fitting: clean a table, run a recipe's steps, and decompose the result."""
