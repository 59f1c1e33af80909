"""Shows what pca_core computed: as pages or, with no server, as a chart or a report."""

from dashboard.notebook import plot, report

__all__ = ["plot", "report"]
