"""What is handed on: the saved analysis, scripts and the methods paragraph."""
