"""Two fits, and what changed between them."""
