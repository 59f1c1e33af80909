"""What is true of a comparison. The sentences are chosen from these records alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from pca_core.fitting.fit import Fit
from pca_core.fitting.meaning import Meaning
from pca_core.fitting.outliers import dominant_rows
from pca_core.fitting.stages import design_of
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import NO_DIMENSION, span
from pca_core.numerics.moments import column_norms

# The next three thresholds and `KEPT` are conventions for what a viewer would call the same plot.
# Both canonical correlations of the two plots must reach this.
SAME_PICTURE = 0.9
# On the shared rows, each component must keep this much of its spread on all of its own rows.
_SPREAD_KEPT = 0.5
# Each side must share this much of its rows with the other.
_ROWS_KEPT = 0.5
# A component is kept when its scores on the two sides correlate this well.
KEPT = 0.9
# An eigenvalue ratio under the first is always a tie, and one over the second never.
_TIE_RATIOS = (1.1, 1.5)


@dataclass(frozen=True)
class Agreement:
    """How alike two score plots are.

    Attributes
    ----------
    correlation : the smaller canonical correlation of the plots, over the rows that both have
    unshared : a side and one of its drawn axes, both from 0, if that axis mostly shows rows which
        the other side lacks
    few_shared : whether most of one side's rows are missing from the other
    without_outliers : `correlation` without the outliers that dominate the axes; 1 if none do
    """

    correlation: float
    unshared: tuple[int, int] | None = None
    few_shared: bool = False
    without_outliers: float = 1.0

    @property
    def match(self) -> float:
        """The weaker of the two correlations, or 0 if the plots are not of the same rows."""
        if self.unshared or self.few_shared:
            return 0.0
        return min(self.correlation, self.without_outliers)

    @property
    def same(self) -> bool:
        return self.match >= SAME_PICTURE


def canonical_correlation(a: Array, b: Array) -> float:
    """Return the smallest canonical correlation, or 0 if the dimensions differ."""
    first, second = span(a), span(b)
    if first.shape[1] != second.shape[1] or not first.size:
        return 0.0
    return float(min(np.linalg.svd(first.T @ second, compute_uv=False)[-1], 1))


def _without_outliers(a: Array, b: Array) -> float:
    """Return the canonical correlation of two plots without the rows that dominate their axes.

    One outlier can mask the next, so they are removed until none is left. Without any, or if the
    other rows all lie on one point, nothing speaks against the plots, and the result is 1.
    """
    rest = both = np.hstack([a, b])
    while len(outliers := np.concatenate([dominant_rows(axis) for axis in rest.T])):
        rest = np.delete(rest, outliers, axis=0)
    if len(rest) == len(both):
        return 1.0
    rest = rest - rest.mean(axis=0)
    rest *= column_norms(rest) > NO_DIMENSION * column_norms(both - both.mean(axis=0))
    return canonical_correlation(*np.hsplit(rest, [a.shape[1]])) if rest.any() else 1.0


def agreement(
    shared: Sequence[Array],
    own_sd: Sequence[Array],
    n_shared: int,
    n_rows: int,
    scores: Callable[[], Sequence[Array] | None],
) -> Agreement:
    """Apply the one rule for whether two score plots are the same picture.

    For each side, `shared` has the cross-products of the centered scores of the rows that both
    have, and `own_sd` each component's standard deviation over all of its own rows. `n_rows`
    counts the rows of the longer side. `scores` returns each side's scores of the shared rows, or
    None if no row dominates an axis. It costs a pass over the rows, so it is called last.
    """
    if n_shared < 2:
        return Agreement(0.0)
    correlation = canonical_correlation(*shared)
    for side, (factor, sd) in enumerate(zip(shared, own_sd, strict=True)):
        shrunk = column_norms(factor) / np.sqrt(n_shared - 1) < _SPREAD_KEPT * sd
        if shrunk.any():
            return Agreement(correlation, unshared=(side, int(shrunk.argmax())))
    if n_shared < _ROWS_KEPT * n_rows:
        return Agreement(correlation, few_shared=True)
    if correlation >= SAME_PICTURE and (plots := scores()):
        return Agreement(correlation, without_outliers=_without_outliers(*plots))
    return Agreement(correlation)


class PictureChange(Enum):
    """What happens to a score plot, from the first fit to the second."""

    NO_SHARED_ROWS = auto()
    KEPT = auto()
    SWAPPED = auto()
    TURNED = auto()
    UNSHARED_ROWS = auto()
    FEW_SHARED_ROWS = auto()
    HELD_BY_OUTLIERS = auto()
    LOSES_AN_AXIS = auto()
    FIRST_AXIS_DIFFERS = auto()
    SECOND_AXIS_DIFFERS = auto()
    BOTH_DIFFER = auto()
    DIAGONAL_DIFFERS = auto()


def picture(agreement: Agreement, correlations: Array, n_shared: int) -> PictureChange:
    """Classify the change. `correlations` holds the first fit's drawn axes by the second's."""
    if n_shared < 2:
        return PictureChange.NO_SHARED_ROWS
    if agreement.unshared:
        return PictureChange.UNSHARED_ROWS
    if agreement.few_shared:
        return PictureChange.FEW_SHARED_ROWS
    if agreement.without_outliers < SAME_PICTURE:
        return PictureChange.HELD_BY_OUTLIERS
    alike = np.abs(correlations) >= KEPT
    if agreement.same:
        if np.diag(alike).all():
            return PictureChange.KEPT
        if alike.shape == (2, 2) and alike[0, 1] and alike[1, 0]:
            return PictureChange.SWAPPED
        return PictureChange.TURNED
    if alike.shape == (1, 1):
        return PictureChange.FIRST_AXIS_DIFFERS
    if alike.shape != (2, 2):
        return PictureChange.LOSES_AN_AXIS
    # The direction in which two plots agree least need not be one of their axes.
    return {
        (True, True): PictureChange.DIAGONAL_DIFFERS,
        (True, False): PictureChange.SECOND_AXIS_DIFFERS,
        (False, True): PictureChange.FIRST_AXIS_DIFFERS,
        (False, False): PictureChange.BOTH_DIFFER,
    }[bool(alike[0, 0]), bool(alike[1, 1])]


def near_ties(fitted: Fit, most: int = 2) -> tuple[int, ...]:
    """Each k, from 1, whose eigenvalue is too close to the next for the two to be told apart.

    The log ratio of two eigenvalues has a standard error near 2 / sqrt(n) for n replicates, and a
    tie is a ratio within two of those.
    """
    n = design_of(fitted.rows).replicates(fitted.n_rows)
    limit = np.clip(np.exp(4 / np.sqrt(n)), *_TIE_RATIOS)
    sd = fitted.sd[: fitted.rank_within(most + 1)]
    return tuple(k for k in range(1, len(sd)) if sd[k - 1] < np.sqrt(limit) * sd[k])


@dataclass(frozen=True)
class SideFacts:
    """One side's facts. `n_axes` counts the drawn components that it has."""

    n_rows: int
    n_axes: int
    meanings: tuple[Meaning, ...]
    ties: tuple[int, ...]
    centered: bool


@dataclass(frozen=True)
class Facts:
    """Everything that the sentences about two score plots of `components` may claim.

    Attributes
    ----------
    causes : what differs between the sides, each as the subject of a sentence
    correlations : of the scores on each drawn axis, without their signs
    turn, plane_turn : degrees; None without a column in common, or without a plane to turn
    lengths_differ : the rows of two unequally long tables were paired by their numbers
    paired_by_order : the rows of two different tables were paired by their order alone
    magnified : B's eigenvalues over A's, if the two results differ in nothing else
    """

    a: SideFacts
    b: SideFacts
    components: tuple[int, int]
    causes: tuple[str, ...]
    picture: PictureChange
    agreement: Agreement
    correlations: tuple[float, ...]
    turn: float | None
    plane_turn: float | None
    n_shared_rows: int
    lengths_differ: bool
    paired_by_order: bool
    magnified: float | None

    @property
    def match(self) -> float:
        """How alike the two plots are, from 0 to 1. Effects are ranked by this."""
        return self.agreement.match

    @property
    def changed(self) -> bool:
        """Whether the picture changes, beyond a turn of its axes."""
        return not (self.agreement.same or self.unchanged)

    @property
    def turned(self) -> bool:
        """Whether the rows lie in the same pattern, but along other axes."""
        return self.picture in (PictureChange.TURNED, PictureChange.SWAPPED)

    @property
    def unchanged(self) -> bool:
        """Whether the two results differ at most in size."""
        return self.magnified is not None

    @property
    def identical(self) -> bool:
        return self.magnified == 1
