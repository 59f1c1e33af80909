"""A table, and where it comes from."""
