"""Shows what pca_core computed."""
