"""The one rule for whether two score plots are the same picture."""

from dataclasses import dataclass

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms, unit_columns

# Both canonical correlations of the two plots must reach this.
SAME_PICTURE = 0.9
# On the shared rows, each component must keep this much of its spread on all of its own rows.
_SPREAD_KEPT = 0.5
# Below this, a direction among unit-length scores is only rounding.
_NO_DIMENSION = 1e-7


@dataclass(frozen=True, eq=False)
class Plot:
    """PC1 and PC2 of one side.

    `shared` has the cross-products of the centered scores of the rows that both sides have.
    `spread` is each component's standard deviation over all of the side's own rows.
    """

    shared: Array
    spread: Array


@dataclass(frozen=True)
class Unshared:
    """A component, from 0, that mostly shows rows which the other side lacks. A is side 0."""

    side: int
    component: int


@dataclass(frozen=True)
class Likeness:
    """`agreement` is the smaller canonical correlation of the two plots."""

    agreement: float
    unshared: Unshared | None = None

    @property
    def same(self) -> bool:
        return self.agreement >= SAME_PICTURE and self.unshared is None


def _span(scores: Array) -> Array:
    left, values, _ = np.linalg.svd(unit_columns(scores), full_matrices=False)
    return np.asarray(left[:, values > _NO_DIMENSION])


def _agreement(a: Array, b: Array) -> float:
    """The smaller canonical correlation; 0 if one side has a dimension less."""
    first, second = _span(a), _span(b)
    if first.shape[1] != second.shape[1] or not first.size:
        return 0.0
    return min(float(np.linalg.svd(first.T @ second, compute_uv=False)[-1]), 1.0)


def likeness(a: Plot, b: Plot, n_shared: int) -> Likeness:
    if n_shared < 2:
        return Likeness(0.0)
    agreement = _agreement(a.shared, b.shared)
    for side, plot in enumerate((a, b)):
        spread = column_norms(plot.shared) / np.sqrt(n_shared - 1)
        shrunk = spread < _SPREAD_KEPT * plot.spread
        if shrunk.any():
            return Likeness(agreement, Unshared(side, int(shrunk.argmax())))
    return Likeness(agreement)
