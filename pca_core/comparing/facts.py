"""What is true of a comparison. The sentences are chosen from these records alone."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from pca_core.comparing.picture import Likeness
from pca_core.data.dataset import column_ranges
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array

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


class Hold(Enum):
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

    hold: Hold
    columns: tuple[str, ...]
    ranges: tuple[str, ...] = ()

    def same_as(self, other: "Carriers") -> bool:
        return self.hold == other.hold and set(self.columns) == set(other.columns)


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
        return Carriers(Hold.ALMOST_ALL, most[:1])
    if top > MOSTLY:
        return Carriers(Hold.MOSTLY, most[:1])
    if fitted.has_ordered_columns:
        half = heaviest(fitted, HALF)
        runs = column_ranges(fitted.data, half)
        if len(runs) <= MOST_RANGES:
            return Carriers(Hold.HALF_IN_RANGES, half, tuple(runs))
    if len(most) > MOST_COUNTED:
        return Carriers(Hold.SPREAD_THIN, most)
    if len(most) == len(fitted.columns):
        return Carriers(Hold.SHARED_BY_ALL, most)
    return Carriers(Hold.SHARED_BY_SOME, most)


class Picture(Enum):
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


def picture(likeness: Likeness, correlations: Array, n_shared: int) -> Picture:
    """`correlations` holds the first fit's components by the second's."""
    if n_shared < 2:
        return Picture.NO_SHARED_ROWS
    if likeness.unshared:
        return Picture.UNSHARED_ROWS
    r = np.abs(correlations[:2, :2])
    alike = r >= KEPT
    if likeness.same:
        if np.diag(alike).all():
            return Picture.KEPT
        if r.shape == (2, 2) and alike[0, 1] and alike[1, 0]:
            return Picture.SWAPPED
        return Picture.TURNED
    if r.shape == (1, 1):
        return Picture.PC1_DIFFERS
    if r.shape != (2, 2):
        return Picture.ONE_HAS_NO_PC2
    if alike[0, 0]:
        return Picture.PC2_REPLACED if r[1, 1] < REPLACED else Picture.PC2_ALTERED
    if alike[1, 1]:
        return Picture.ONLY_PC2_HOLDS
    if alike[0, 1]:
        return Picture.PC1_BECOMES_PC2
    if alike[1, 0]:
        return Picture.PC2_BECOMES_PC1
    return Picture.BOTH_DIFFER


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
    picture: Picture
    likeness: Likeness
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
