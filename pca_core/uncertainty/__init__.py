"""Whether a result exceeds sampling noise, and survives other choices."""
