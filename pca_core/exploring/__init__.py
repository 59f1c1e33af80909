"""The kind of a table, and the search over recipes that suit it."""
