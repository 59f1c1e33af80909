"""How much of each component a label, or a column outside the fit, accounts for."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.data.names import BLANK
from pca_core.fitting.fit import Fit
from pca_core.fitting.model import component_names
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import by_amount, by_groups

COMPONENTS = 5
MOST_COLUMNS = 30
_ROWS_PER_GROUP = 3
_RESULTS = Cache(8)


@dataclass(frozen=True, eq=False)
class Variable:
    """A label or an amount, over those of some rows that are `known` to have a value.

    `values` holds each one's amount, or its group's place in `levels`.
    """

    name: str
    known: Array
    values: Array
    levels: Array | None

    @property
    def freedom(self) -> int:
        """How many numbers a fit on it takes beyond the mean; 0 if it never varies."""
        if self.levels is not None:
            return max(len(self.levels) - 1, 0)
        return int(len(self.values) > 0 and np.ptp(self.values) > 0)

    def explains(self, columns: Array) -> Array:
        """The R² of each column, which has a value for each of the rows, known or not."""
        if self.levels is None:
            return by_amount(columns[self.known], self.values)
        return by_groups(columns[self.known], self.values)


def variable(data: Dataset, name: str, positions: Array) -> Variable:
    labels = data.row_labels
    if labels.is_amount(name):
        amounts = labels.amounts(name, positions)
        known = ~np.isnan(amounts)
        return Variable(name, known, amounts[known], None)
    groups, levels = labels.groups(name, positions)
    known = ~np.isin(groups, np.flatnonzero((levels == BLANK) | (levels == "")))
    if not known.all():
        groups, levels = labels.groups(name, positions[known])
    return Variable(name, known, groups, levels)


def explained(data: Dataset, column: str, positions: Array, scores: Array) -> Array | None:
    """R² of each score on the column: by a line for amounts, by group means for labels.

    None where the figure would mislead: for one group, or groups of under three rows on average.
    """
    by = variable(data, column, positions)
    fewest = _ROWS_PER_GROUP * (1 if by.levels is None else len(by.levels))
    return by.explains(scores) if by.freedom and len(by.values) >= fewest else None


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
