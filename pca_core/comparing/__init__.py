"""Two fits -> what changed between them."""
