"""What is true of a comparison. The sentences are chosen from these records alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from pca_core.data.dataset import column_ranges
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms, unit_columns

# Both canonical correlations of the two plots must reach this.
SAME_PICTURE = 0.9
# On the shared rows, each component must keep this much of its spread on all of its own rows.
_SPREAD_KEPT = 0.5
# Below this, a direction among unit-length scores is only rounding.
_NO_DIMENSION = 1e-7
# Shares of PC1's squared weight.
ALMOST_ALL = 0.95
MOSTLY = 0.6
MOST = 0.8
HALF = 0.5
MOST_RANGES = 3
# A count of more columns than this tells the reader nothing.
MOST_COUNTED = 25
# Two components are counterparts when their scores correlate this well, and strangers below this.
KEPT = 0.9
REPLACED = 0.5
# An eigenvalue ratio under the first is always a tie, and one over the second never.
_TIE_RATIOS = (1.1, 1.5)


@dataclass(frozen=True)
class Agreement:
    """How alike two score plots are. `correlation` is their smaller canonical correlation.

    `unshared` is a side and one of its components, both from 0, if that component mostly shows
    rows which the other side lacks.
    """

    correlation: float
    unshared: tuple[int, int] | None = None

    @property
    def same(self) -> bool:
        return self.correlation >= SAME_PICTURE and self.unshared is None


def _span(scores: Array) -> Array:
    left, values, _ = np.linalg.svd(unit_columns(scores), full_matrices=False)
    return np.asarray(left[:, values > _NO_DIMENSION])


def _canonical_correlation(a: Array, b: Array) -> float:
    """Return the smaller canonical correlation; 0 if one side has a dimension less."""
    first, second = _span(a), _span(b)
    if first.shape[1] != second.shape[1] or not first.size:
        return 0.0
    return min(float(np.linalg.svd(first.T @ second, compute_uv=False)[-1]), 1.0)


def agreement(shared: Sequence[Array], own_sd: Sequence[Array], n_shared: int) -> Agreement:
    """Apply the one rule for whether two plots of PC1 and PC2 are the same picture.

    For each side, `shared` has the cross-products of the centered scores of the rows that both
    have, and `own_sd` each component's standard deviation over all of its own rows.
    """
    if n_shared < 2:
        return Agreement(0.0)
    correlation = _canonical_correlation(*shared)
    for side, (scores, sd) in enumerate(zip(shared, own_sd, strict=True)):
        shrunk = column_norms(scores) / np.sqrt(n_shared - 1) < _SPREAD_KEPT * sd
        if shrunk.any():
            return Agreement(correlation, (side, int(shrunk.argmax())))
    return Agreement(correlation)


class Concentration(Enum):
    """How PC1's weight is spread over the columns."""

    ALMOST_ALL = auto()
    MOSTLY = auto()
    HALF_IN_RANGES = auto()
    SHARED_BY_SOME = auto()
    SHARED_BY_ALL = auto()
    SPREAD_THIN = auto()


@dataclass(frozen=True)
class Carriers:
    """The columns that carry PC1, heaviest first; `ranges` names them along an ordered table."""

    concentration: Concentration
    columns: tuple[str, ...]
    ranges: tuple[str, ...] = ()

    def same_as(self, other: "Carriers") -> bool:
        return self.concentration == other.concentration and set(self.columns) == set(other.columns)


def heaviest(fitted: Fit, share: float) -> tuple[str, ...]:
    """The fewest columns that hold this share of PC1's squared weight, heaviest first."""
    squares = fitted.vectors[:, 0] ** 2
    order = np.argsort(-squares.round(12), kind="stable")
    needed = int(np.searchsorted(np.cumsum(squares[order]), share - 1e-9)) + 1
    return tuple(fitted.columns[j] for j in order[:needed])


def carriers(fitted: Fit) -> Carriers:
    most = heaviest(fitted, MOST)
    top = float(np.max(fitted.vectors[:, 0] ** 2))
    if top > ALMOST_ALL:
        return Carriers(Concentration.ALMOST_ALL, most[:1])
    if top > MOSTLY:
        return Carriers(Concentration.MOSTLY, most[:1])
    if fitted.has_ordered_columns:
        half = heaviest(fitted, HALF)
        runs = column_ranges(fitted.data, half)
        if len(runs) <= MOST_RANGES:
            return Carriers(Concentration.HALF_IN_RANGES, half, tuple(runs))
    if len(most) > MOST_COUNTED:
        return Carriers(Concentration.SPREAD_THIN, most)
    if len(most) == len(fitted.columns):
        return Carriers(Concentration.SHARED_BY_ALL, most)
    return Carriers(Concentration.SHARED_BY_SOME, most)


class PictureChange(Enum):
    """What happens to the plot of PC1 and PC2, from the first fit to the second."""

    NO_SHARED_ROWS = auto()
    KEPT = auto()
    SWAPPED = auto()
    TURNED = auto()
    UNSHARED_ROWS = auto()
    ONE_HAS_NO_PC2 = auto()
    PC2_REPLACED = auto()
    PC2_ALTERED = auto()
    ONLY_PC2_HOLDS = auto()
    PC1_BECOMES_PC2 = auto()
    PC2_BECOMES_PC1 = auto()
    PC1_DIFFERS = auto()
    BOTH_DIFFER = auto()


def picture(agreement: Agreement, correlations: Array, n_shared: int) -> PictureChange:
    """`correlations` holds the first fit's components by the second's."""
    if n_shared < 2:
        return PictureChange.NO_SHARED_ROWS
    if agreement.unshared:
        return PictureChange.UNSHARED_ROWS
    r = np.abs(correlations[:2, :2])
    alike = r >= KEPT
    if agreement.same:
        if np.diag(alike).all():
            return PictureChange.KEPT
        if r.shape == (2, 2) and alike[0, 1] and alike[1, 0]:
            return PictureChange.SWAPPED
        return PictureChange.TURNED
    if r.shape == (1, 1):
        return PictureChange.PC1_DIFFERS
    if r.shape != (2, 2):
        return PictureChange.ONE_HAS_NO_PC2
    if alike[0, 0]:
        return PictureChange.PC2_REPLACED if r[1, 1] < REPLACED else PictureChange.PC2_ALTERED
    if alike[1, 1]:
        return PictureChange.ONLY_PC2_HOLDS
    if alike[0, 1]:
        return PictureChange.PC1_BECOMES_PC2
    if alike[1, 0]:
        return PictureChange.PC2_BECOMES_PC1
    return PictureChange.BOTH_DIFFER


def near_ties(fitted: Fit, most: int = 2) -> tuple[int, ...]:
    """Each k, from 1, whose eigenvalue is too close to the next for the two to be told apart.

    The log ratio of two eigenvalues has a standard error near 2 / sqrt(n), and a tie is a ratio
    within two of those.
    """
    limit = np.clip(np.exp(4 / np.sqrt(fitted.n_rows)), *_TIE_RATIOS)
    sd = fitted.sd[: fitted.rank_within(most + 1)]
    return tuple(k for k in range(1, len(sd)) if sd[k - 1] < np.sqrt(limit) * sd[k])


@dataclass(frozen=True)
class SideFacts:
    name: str
    n_rows: int
    carriers: Carriers
    ties: tuple[int, ...]
    centered: bool


@dataclass(frozen=True)
class Facts:
    """Everything that the sentences about a comparison may claim.

    `turn` is None where the sides have no column in common, and `plane_turn` also where there is
    no plane to turn. `magnified` is set where the two results differ at most in size: B's
    eigenvalues over A's. `by_number` says that rows of unequally long tables were paired by number,
    and `by_position` that those of two different tables were paired by their order alone.
    """

    a: SideFacts
    b: SideFacts
    picture: PictureChange
    agreement: Agreement
    turn: float | None
    plane_turn: float | None
    correlations: tuple[float, ...]
    n_shared_rows: int
    by_number: bool
    by_position: bool
    magnified: float | None
    change: float
    negligible: bool

    @property
    def unchanged(self) -> bool:
        """Whether the two results differ at most in size."""
        return self.magnified is not None

    @property
    def identical(self) -> bool:
        return self.magnified == 1
