"""How much of each component a label, or a column outside the fit, accounts for."""

from itertools import islice

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, is_number_type, label_text
from pca_core.fitting.fit import Fit, component_names
from pca_core.numerics.columnwise import group_sums
from pca_core.numerics.moments import Array

COMPONENTS = 5
MOST_COLUMNS = 30


def is_continuous(data: Dataset, column: str) -> bool:
    """Features and dates are amounts. So is a numeric label, unless it has few values."""
    values = data.frame[column]
    if column in data._place or values.dtype.kind == "M":
        return True
    return (
        is_number_type(values.dtype) and data._results.get(("levels", column), values.nunique) > 20
    )


def explained(data: Dataset, column: str, positions: Array, scores: Array) -> Array | None:
    """R² of each score on the column: by a line for amounts, by group means for labels.

    None where the figure would mislead: for one group, or groups of under three rows on average.
    """
    scores = scores / np.maximum(np.abs(scores).max(axis=0), 1e-300)
    if is_continuous(data, column):
        values = data.frame[column].iloc[positions]
        values = (values - values.min()).dt.total_seconds() if values.dtype.kind == "M" else values
        x = values.to_numpy(float, na_value=np.nan)
        x, scores = x[np.isfinite(x)], scores[np.isfinite(x)]
        if len(x) < 3 or x.min() == x.max():
            return None
        x, scores = (x - x.mean()) / np.ptp(x), scores - scores.mean(axis=0)
        between = (x @ scores) ** 2 / (x @ x)
    else:
        groups, levels = pd.factorize(label_text(data, column).iloc[positions])
        if not 1 < len(levels) <= len(groups) / 3:
            return None
        scores = scores - scores.mean(axis=0)
        between = (group_sums(scores, groups, len(levels)) ** 2).T @ (1 / np.bincount(groups))
    return np.asarray(between / np.maximum(np.sum(scores**2, axis=0), 1e-300))


def tracking(fitted: Fit) -> pd.DataFrame:
    """Labels and left-out columns by the leading components."""

    def compute() -> pd.DataFrame:
        data, size, inside = fitted.data, min(fitted.rank, COMPONENTS), set(fitted.columns)
        outside = list(
            islice((n for n in (*data.labels, *data.features) if n not in inside), MOST_COLUMNS)
        )
        scores = fitted._scores(size) if outside else np.empty(0)
        shares = {name: explained(data, name, fitted._rows.positions, scores) for name in outside}
        return pd.DataFrame(
            {k: v for k, v in shares.items() if v is not None}, component_names(size)
        ).T

    return fitted.data._results.get(("tracking", fitted.recipe), compute)
