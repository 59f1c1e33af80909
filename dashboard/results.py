"""The fits of an analysis's two sides, for the pages, the report and the command alike."""

from pca_core import Dataset, Fit, InputError
from pca_core.errors import caught
from pca_core.saving.analysis import Analysis

Result = Fit | InputError


def fit_sides(analysis: Analysis, data: Dataset) -> tuple[Result, Result]:
    """Return each side's fit, or the reason why it has none."""
    a = caught(Fit.of, data, analysis.a)
    if table := analysis.table_of_b(data):
        return a, caught(Fit.of, table, analysis.b)
    return a, InputError(
        f"It needs the second table {analysis.against}, which is not open. Add that on side B of "
        "Compare, or with --against."
    )
