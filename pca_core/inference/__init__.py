"""Whether what a fit shows exceeds chance: separation, resampling and unusual rows."""
