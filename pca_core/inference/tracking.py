"""How much of each component a label, or a column outside the fit, accounts for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.names import BLANK
from pca_core.fitting.fit import Fit, component_names
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import by_amount, by_groups, chance_r2

COMPONENTS = 5
MOST_COLUMNS = 30
_ROWS_PER_GROUP = 3
_MOST_OUTCOMES = 10
# A component holds a label from this R² on, if chance would rarely give it that.
_MUCH = 0.35
_BY_CHANCE = 0.05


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


@cached(8)
def tracking(fitted: Fit) -> pd.DataFrame:
    """Tabulate the R² of each leading component on each label and outcome."""
    size = fitted.rank_within(COMPONENTS)
    outside = [*fitted.data.labels, *_outcomes(fitted)][:MOST_COLUMNS]
    scores = fitted.score_array(size) if outside else np.empty(0)
    shares = {}
    for name in outside:
        found = explained(fitted.data, name, fitted.rows.positions, scores)
        if found is not None:
            shares[name] = found
    return pd.DataFrame(shares, component_names(size)).T


def _outcomes(fitted: Fit) -> list[str]:
    """The few features that were set aside by name, or for lying off the axis."""
    recipe = fitted.recipe
    data = fitted.data
    aside = list(recipe.exclude_columns)
    if recipe.column_range:
        aside += [name for name in data.features if name not in data.numbers.numbered]
    names = [
        name
        for name in dict.fromkeys(aside)
        if name in data.numbers.place and name not in data.axis
    ]
    return names if len(names) <= _MOST_OUTCOMES else []


def holding(by: Variable, r2: Array) -> list[int]:
    """The components, from 0, of which the variable accounts for much, and more than chance."""
    least = max(_MUCH, chance_r2(by.freedom, len(by.values), _BY_CHANCE / len(r2)))
    return list(np.flatnonzero(r2 > least).tolist())


def beyond(fitted: Fit, kept: int) -> dict[str, int]:
    """The labels that lie mainly in a later component than the first `kept`, and that component."""
    found = {}
    for name, r2 in tracking(fitted).iterrows():
        strongest = int(r2.argmax())
        by = variable(fitted.data, name, fitted.rows.positions)
        if strongest >= kept and strongest in holding(by, r2.to_numpy()):
            found[name] = strongest
    return found
