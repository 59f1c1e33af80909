"""What is handed on: the saved analysis, and scripts."""
