"""What kind of table this is, judged from the rows and columns that a recipe's cleaning leaves."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from pca_core.comparing.row_totals import Following, following_totals
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import unit_columns
from pca_core.numerics.positions import evenly
from pca_core.steps.recipe import Recipe, cleaning
from pca_core.uncertainty.drift import drifting_columns

_FEWEST_PARTS = 10
# Counts that never reach this are more likely ratings or pixels.
_LARGE_COUNT = 30
# In a spectrum, the typical correlation of neighboring columns reaches this.
_NEIGHBORLY = 0.8
_CELLS_SEEN = 500_000
_FEWEST_SEEN = 50


class TableKind(Enum):
    COUNTS = "counts"
    CONCENTRATIONS = "concentrations"
    SPECTRA = "spectra"
    PRICES = "prices"


@dataclass(frozen=True)
class TableFacts:
    """`kind` is None for a table of mixed measurements. `low` is its smallest value."""

    kind: TableKind | None
    drifts: bool
    low: float
    n_rows: int
    n_columns: int


def _are_neighborly(values: Array) -> bool:
    z = unit_columns(values - values.mean(axis=0))
    return bool(np.median(np.einsum("ij,ij->j", z[:, 1:], z[:, :-1])) >= _NEIGHBORLY)


@cached(8)
def _judge(data: Dataset, recipe: Recipe) -> TableFacts:
    fitted = Fit.of(data, recipe.replace(scale="standard"))
    rows = fitted.rows
    width = len(fitted.columns)
    some = rows.take(evenly(len(rows.positions), max(_CELLS_SEEN // width, _FEWEST_SEEN)))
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


def row_total_artifact(fitted: Fit) -> Following | None:
    """How closely PC1 follows the rows' totals, in a table where those are an accident of
    measuring."""
    if table_facts(fitted.data, fitted.recipe).kind in (TableKind.COUNTS, TableKind.SPECTRA):
        return following_totals(fitted)
    return None
