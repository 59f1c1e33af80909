"""What kind of table this is, and whether its PC1 only says how large each row is."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.inference.drift import drifting_columns
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.association import by_amount, chance_r2
from pca_core.numerics.moments import ROUNDING, unit_columns
from pca_core.steps.contract import Step
from pca_core.steps.order import log_before_totals
from pca_core.steps.recipe import Recipe, cleaning

# PC1 follows the totals above this R², if chance would reach it this rarely.
_MOSTLY = 0.5
_BY_CHANCE = 0.01
_FEWEST_ROWS = 4
_MOST_CELLS = 2_000_000
_FEWEST_SAMPLED = 1_000
_FEWEST_PARTS = 10
# Counts that never reach this are more likely ratings or pixels.
_LARGE_COUNT = 30
# In a spectrum, the typical correlation of neighboring columns reaches this.
_NEIGHBORLY = 0.8
_CELLS_SEEN = 500_000
_FEWEST_SEEN = 50
# All but a thousandth of the intensities reach this, where counts go down to 1.
_LEAST_INTENSITY = 100
_MANY_ANALYTES = 30
_FEWEST_ZEROS = 3


@dataclass(frozen=True)
class TotalsCorrelation:
    """PC1's R² on the rows' totals as read, or where `logged` on their logarithms."""

    r2: float
    logged: bool


def is_normalized(pipeline: Sequence[Step]) -> bool:
    """Whether a step evens out the rows' sizes, in a place where it can."""
    if log_before_totals(pipeline):
        return False
    return any(step.normalizes_rows for step in pipeline)


@cached(16)
def _measure(fitted: Fit) -> TotalsCorrelation | None:
    rows = fitted.rows
    some = sample_rows(
        len(rows.positions), max(_MOST_CELLS // len(rows.cleaned.columns), _FEWEST_SAMPLED)
    )
    if len(some) < _FEWEST_ROWS:
        return None
    totals = rows.complete(rows.positions[some]).sum(axis=1)
    if np.ptp(totals) <= ROUNDING * len(rows.cleaned.columns) * np.abs(totals).max():
        return None
    scores = fitted.score_array(1, some)
    chance = chance_r2(1, len(some), _BY_CHANCE)
    for logged in (False, True) if totals.min() > 0 else (False,):
        r2 = float(by_amount(scores, np.log(totals) if logged else totals)[0])
        if r2 > max(_MOSTLY, chance):
            return TotalsCorrelation(min(r2, 1.0), logged)
    return None


def following_totals(fitted: Fit) -> TotalsCorrelation | None:
    """How closely PC1 follows the rows' totals, if it mostly does.

    None after a normalization, since what still follows the totals then is no artifact.
    """
    if is_normalized(fitted.recipe.pipeline) or fitted.rows.previous is not None:
        return None
    return _measure(fitted)


class TableKind(Enum):
    COUNTS = "counts"
    CONCENTRATIONS = "concentrations"
    SPECTRA = "spectra"
    PRICES = "prices"


@dataclass(frozen=True)
class TableFacts:
    """The facts about a table that decide which recipes suit it.

    `kind` is None for a table of mixed measurements. `low` is its smallest value.
    """

    kind: TableKind | None
    drifts: bool
    low: float
    n_rows: int
    n_columns: int


def zeros_stand_for_gaps(values: Array) -> bool:
    """Whether these are intensities, in which 0 lies orders of magnitude below any real value.

    Counts go down to 1. Rescaled counts and rounded amounts repeat their smallest values.
    """
    zeros, real = values == 0, values[values > 0]
    if (
        min(values.shape) < _FEWEST_ZEROS
        or max(values.shape) < _MANY_ANALYTES
        or np.any(values < 0)
        or not len(real)
    ):
        return False
    if zeros.any(axis=0).sum() < _FEWEST_ZEROS:
        return False
    smallest = real[real <= np.quantile(real, 0.1)]
    return bool(
        np.quantile(real, 0.001) >= _LEAST_INTENSITY
        and 2 * len(np.unique(smallest)) > len(smallest)
    )


def _are_neighborly(values: Array) -> bool:
    z = unit_columns(values - values.mean(axis=0))
    return bool(np.median(np.einsum("ij,ij->j", z[:, 1:], z[:, :-1])) >= _NEIGHBORLY)


@cached(8)
def _judge(data: Dataset, recipe: Recipe) -> TableFacts:
    fitted = Fit.of(data, recipe.replace(scale="standard"))
    rows = fitted.rows
    width = len(fitted.columns)
    some = rows.take(sample_rows(len(rows.positions), max(_CELLS_SEEN // width, _FEWEST_SEEN)))
    # A filled gap is no whole number, so counts are judged by the values as read.
    read = rows.cleaned.raw(rows.positions[: len(some)])
    whole = bool(np.all(np.isnan(read) | (read == np.rint(read))))
    low = float(rows.moments.low.min())
    drifts = bool(drifting_columns(fitted))
    kind = None
    if fitted.has_ordered_columns and width >= _FEWEST_PARTS and _are_neighborly(some):
        kind = TableKind.SPECTRA
    elif drifts:
        kind = TableKind.PRICES if low > 0 else None
    elif low >= 0 and width >= _FEWEST_PARTS:
        is_counts = whole and rows.moments.high.max() >= _LARGE_COUNT
        if is_counts:
            kind = TableKind.COUNTS
        elif not whole:
            kind = TableKind.CONCENTRATIONS
    return TableFacts(kind, drifts, low, fitted.n_rows, width)


def table_facts(data: Dataset, recipe: Recipe) -> TableFacts:
    return _judge(data, cleaning(recipe))


def row_total_artifact(fitted: Fit) -> TotalsCorrelation | None:
    """How closely PC1 follows the rows' totals, in a table where those are an accident of
    measuring."""
    if table_facts(fitted.data, fitted.recipe).kind in (TableKind.COUNTS, TableKind.SPECTRA):
        return following_totals(fitted)
    return None
