"""Table + recipe -> Fit."""
