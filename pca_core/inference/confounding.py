"""How closely two labels are tied, so that removing one takes part of the other along."""

from dataclasses import dataclass

import numpy as np

from pca_core.data.labels import RowLabels
from pca_core.data.variables import variable
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import orthonormal_basis
from pca_core.numerics.columnwise import group_sums

_MOST_LEVELS = 30
# Two labels are tied when one accounts for this share of the other, beyond what chance would.
_TIED = 0.25
_SAME_THING = 1 - 1e-9


@dataclass(frozen=True)
class Confounding:
    """The confounding of two labels, of which one is to be removed.

    `tie` is the share of the label `lost` that the `removed` one accounts for.

    `keepable` is false where some difference in the one is exactly a difference in the other.
    """

    removed: str
    lost: str
    tie: float
    keepable: bool


def confounding(labels: RowLabels, removed: str, lost: str, positions: Array) -> Confounding | None:
    """Measure the tie on these rows; None if it is weak, or no more than chance would give."""
    positions = positions[variable(labels, removed, positions).known]
    other = variable(labels, lost, positions)
    cause = variable(labels, removed, positions[other.known])
    n = len(other.values)
    if not 0 < other.freedom < min(_MOST_LEVELS, n / 2) or not 0 < cause.freedom < n - 1:
        return None
    columns = (
        other.values[:, None] if other.levels is None else np.eye(len(other.levels))[other.values]
    )
    basis = orthonormal_basis(columns)
    tie = float(cause.explains(basis).sum()) / min(other.freedom, cause.freedom)
    by_chance = max(other.freedom, cause.freedom) / (n - 1)
    if tie - by_chance < _TIED * (1 - by_chance):
        return None
    strongest = tie
    if cause.levels is not None:
        means = group_sums(basis, cause.values, len(cause.levels))
        strongest = np.linalg.norm(means / np.sqrt(np.bincount(cause.values))[:, None], 2) ** 2
    return Confounding(removed, lost, min(tie, 1.0), bool(strongest < _SAME_THING))
