"""How much of each component a label, or a column outside the fit, accounts for."""

from itertools import islice

import numpy as np
import pandas as pd

from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.fitting.model import component_names
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import group_sums

COMPONENTS = 5
MOST_COLUMNS = 30
_RESULTS = Cache(8)


def explained(data: Dataset, column: str, positions: Array, scores: Array) -> Array | None:
    """R² of each score on the column: by a line for amounts, by group means for labels.

    None where the figure would mislead: for one group, or groups of under three rows on average.
    """
    scores = scores / np.maximum(np.abs(scores).max(axis=0), 1e-300)
    if data.row_labels.is_amount(column):
        x = data.row_labels.amounts(column, positions)
        x, scores = x[np.isfinite(x)], scores[np.isfinite(x)]
        if len(x) < 3 or x.min() == x.max():
            return None
        x = (x - x.mean()) / np.ptp(x)
        scores = scores - scores.mean(axis=0)
        between = (x @ scores) ** 2 / (x @ x)
    else:
        groups, levels = data.row_labels.groups(column, positions)
        if not 1 < len(levels) <= len(groups) / 3:
            return None
        scores = scores - scores.mean(axis=0)
        between = (group_sums(scores, groups, len(levels)) ** 2).T @ (1 / np.bincount(groups))
    return np.asarray(between / np.maximum(np.sum(scores**2, axis=0), 1e-300))


def tracking(fitted: Fit) -> pd.DataFrame:
    """Labels and left-out columns by the leading components."""

    def compute() -> pd.DataFrame:
        data = fitted.data
        size = min(fitted.rank, COMPONENTS)
        inside = set(fitted.columns)
        outside = list(
            islice((n for n in (*data.labels, *data.features) if n not in inside), MOST_COLUMNS)
        )
        scores = fitted.model.scores(size) if outside else np.empty(0)
        shares = {
            name: explained(data, name, fitted.model.rows.positions, scores) for name in outside
        }
        return pd.DataFrame(
            {k: v for k, v in shares.items() if v is not None}, component_names(size)
        ).T

    return _RESULTS.get(fitted.data, ("tracking", fitted.recipe), compute)
