"""The scenarios, and the geometry behind How PCA works."""
