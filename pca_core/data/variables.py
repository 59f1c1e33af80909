"""A label or an amount as a variable to hold against the components."""

from dataclasses import dataclass

import numpy as np

from pca_core.data.labels import RowLabels
from pca_core.data.names import BLANK
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import by_amount, by_groups
from pca_core.numerics.design import Contrast, Design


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
        """The variable's degrees of freedom; 0 if it never varies."""
        if self.levels is not None:
            return max(len(self.levels) - 1, 0)
        return int(len(self.values) > 0 and np.ptp(self.values) > 0)

    def on(self, design: Design) -> Contrast:
        """Hold the variable against the design of the rows, known or not."""
        return design.take(self.known).contrast(self.values, self.levels is not None)

    def explains(self, columns: Array) -> Array:
        """The R² of each column, which has a value for each of the rows, known or not."""
        if self.levels is None:
            return by_amount(columns[self.known], self.values)
        return by_groups(columns[self.known], self.values)


def variable(labels: RowLabels, name: str, positions: Array) -> Variable:
    if labels.is_continuous(name):
        amounts = labels.amounts(name, positions)
        known = ~np.isnan(amounts)
        return Variable(name, known, amounts[known], None)
    groups, levels = labels.groups(name, positions)
    known = ~np.isin(groups, np.flatnonzero((levels == BLANK) | (levels == "")))
    if not known.all():
        groups, levels = labels.groups(name, positions[known])
    return Variable(name, known, groups, levels)
