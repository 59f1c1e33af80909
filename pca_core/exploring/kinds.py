"""What kind of table this is, and whether its PC1 only says how large each row is.

The thresholds are conventions, with no statistical theory behind them. They ask for positive
evidence, because standardizing is a safe default and another field's normalization is not.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import of_rows
from pca_core.data.limits import CHECK_SAMPLE, SCREENING_SAMPLE
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.fitting.totals import TotalsCorrelation, following_totals
from pca_core.inference.drift import drifting_columns, has_clock
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.moments import unit_columns
from pca_core.steps.counts import mostly_fractional
from pca_core.steps.recipe import DEFAULT, Recipe, cleaning

# Counts, intensities and spectra have at least this many columns.
_FEWEST_ALIKE_COLUMNS = 30
# No table of mixed measurements is this wide, whatever its columns are called.
_VERY_WIDE = 200
# Columns are named alike if this share of the names differ only in their digits.
_NAMED_ALIKE = 0.8
# In counts, a tenth of the columns reach this. Ratings do not.
_LARGE_COUNT = 30
# Of estimated counts, at least this share is whole, among the small and among the large.
_OFTEN_WHOLE = 1 / 3
# Among abundances, the 99th percentile is this many times the median. Among pixels it is not.
_LONG_TAIL = 5
# On a log scale: the most that the levels of columns in one unit spread, and the most that their
# spreads differ by.
_LEVELS_SPREAD = 3
_SPREADS_RATIO = 3
# A column with more distinct values than this is continuous.
_MANY_VALUES = 20
# An axis within these bounds holds years, and no wavelengths.
_YEARS = (1750, 2110)
# In a spectrum, the typical correlation of neighboring columns reaches this.
_NEIGHBOR_CORRELATION = 0.8
# The kind is judged on a sample of this many columns, and a series on this many first rows.
_COLUMNS_SEEN = 2_000
_FIRST_ROWS = 20_000
# All but a rare share of the intensities reach this, where counts go down to 1.
_LEAST_INTENSITY, _RARE = 100, 0.001
# Zeros are judged only if they occur in this many columns, of a table with this many rows.
_FEWEST_ZEROS = 3


class TableKind(Enum):
    MIXED = "mixed measurements"
    COUNTS = "sequencing counts"
    INTENSITIES = "intensities or concentrations"
    SPECTRA = "spectra"
    SERIES = "a series"


@dataclass(frozen=True)
class TableFacts:
    """The table's kind, and the facts about a recipe's rows and columns that limit its steps.

    `low` is their smallest value. `drifts` says that the rows are in time order and autocorrelated.
    """

    kind: TableKind
    drifts: bool
    low: float
    n_rows: int
    n_columns: int


def zeros_stand_for_missing(values: Array) -> bool:
    """Whether these are intensities, in which 0 lies orders of magnitude below any real value.

    Counts go down to 1. Rescaled counts and rounded concentrations repeat their smallest values.
    """
    if min(values.shape) < _FEWEST_ZEROS or max(values.shape) < _FEWEST_ALIKE_COLUMNS:
        return False
    is_positive = values > 0
    if np.count_nonzero(is_positive & (values < _LEAST_INTENSITY)) > _RARE * is_positive.sum():
        return False
    real = values[is_positive]
    if not len(real) or np.any(values < 0) or np.any(values == 0, axis=0).sum() < _FEWEST_ZEROS:
        return False
    smallest = real[real <= np.quantile(real, 0.1)]
    return 2 * len(np.unique(smallest)) > len(smallest)


def some_cells(data: Dataset) -> Array:
    """Return a seeded sample of the features' rows and columns, as read."""
    columns = sample_rows(len(data.features), _COLUMNS_SEEN)
    return data.numbers.read(SCREENING_SAMPLE.draw(len(data.frame), len(columns)), columns)


def _are_spectra(data: Dataset) -> bool:
    """Whether the columns lie along an axis other than years, and neighbors move together."""
    axis = data.axis
    if (
        len(axis) < _FEWEST_ALIKE_COLUMNS
        or _YEARS[0] <= min(axis.values()) <= max(axis.values()) <= _YEARS[1]
    ):
        return False
    indices = np.array([data.numbers.position[name] for name in axis])
    values = data.numbers.read(SCREENING_SAMPLE.draw(len(data.frame), len(axis)), indices)
    values = values[:, ~np.isnan(values).all(axis=0)]
    z = unit_columns(np.nan_to_num(values - np.nanmean(values, axis=0)))
    return bool(np.median(np.einsum("ij,ij->j", z[:, 1:], z[:, :-1])) >= _NEIGHBOR_CORRELATION)


def _are_named_alike(names: Sequence[str]) -> bool:
    """Whether most names differ only in their digits, as OTU_1 and OTU_27 do."""
    stems = Counter(re.sub(r"\d+", "0", name) for name in names[:_COLUMNS_SEEN])
    return max(stems.values()) >= _NAMED_ALIKE * stems.total()


def _are_abundances(values: Array) -> bool:
    """Whether no value is negative, and the others have a long tail with no ceiling."""
    positive = values[values > 0]
    if np.any(values < 0) or not len(positive):
        return False
    median, high = np.quantile(positive, [0.5, 0.99])
    at_ceiling = np.any(values == positive.max(), axis=0).sum()
    return bool(high >= _LONG_TAIL * median and at_ceiling <= 2)


def _are_often_whole(positive: Array) -> bool:
    """Whether both small and large values are often whole, as estimated counts are.

    Measurements with a few significant digits are whole only where large, and a mixed table's
    ratings only where small. Values up to 2 are no evidence: they may be a floor or an offset.
    """
    bands = positive[(positive > 2) & (positive < 10)], positive[positive >= _LARGE_COUNT]
    return not mostly_fractional(positive) and all(
        np.sum(band == np.rint(band)) > _OFTEN_WHOLE * len(band) for band in bands
    )


def _are_counts(values: Array, names: Sequence[str]) -> bool:
    """Whether abundances count many things of one sort.

    A sparse table may count words or potsherds, so it needs names in a pattern, or more columns.
    """
    fewest = _VERY_WIDE if np.mean(values == 0) < 0.5 else 5 * _VERY_WIDE
    large = np.any(values >= _LARGE_COUNT, axis=0).mean() >= 0.1
    return bool(large and (len(names) >= fewest or _are_named_alike(names)))


def _are_intensities(values: Array, names: Sequence[str]) -> bool:
    """Whether abundances are continuous in nearly every column, and seem to share a unit."""
    logs = np.log(np.where(values > 0, values, np.nan))
    seen = np.sum(~np.isnan(logs), axis=0)
    logs, seen = logs[:, seen > 1], seen[seen > 1]
    if len(seen) < _FEWEST_ALIKE_COLUMNS:
        return False
    distinct = 1 + np.sum(np.diff(np.sort(logs, axis=0), axis=0) > 0, axis=0)
    if np.mean(distinct > np.minimum(seen / 2, _MANY_VALUES)) < 0.9:
        return False
    narrow, wide = np.quantile(np.nanstd(logs, axis=0), [0.1, 0.9])
    if np.nanmean(logs, axis=0).std() > _LEVELS_SPREAD:
        return False
    return bool(
        len(names) >= _VERY_WIDE or _are_named_alike(names) or wide <= _SPREADS_RATIO * narrow
    )


def _is_series(data: Dataset) -> bool:
    """Whether the rows follow a clock, and each lies close to the one before it."""
    if not has_clock(data, sample_rows(len(data.frame), CHECK_SAMPLE.fewest_rows)):
        return False
    try:
        is_long = data.on_dask or data.n_rows > _FIRST_ROWS
        start = of_rows(data, np.arange(len(data.frame))[:_FIRST_ROWS]) if is_long else data
        return bool(drifting_columns(Fit.of(start, DEFAULT)))
    except InputError:
        return False


@cached(1)
def table_kind(data: Dataset) -> TableKind:
    """Judge what the table holds. Without positive evidence, it is mixed measurements."""
    if _are_spectra(data):
        return TableKind.SPECTRA
    if _is_series(data):
        return TableKind.SERIES
    if len(data.features) < _FEWEST_ALIKE_COLUMNS or not _are_abundances(
        values := some_cells(data)
    ):
        return TableKind.MIXED
    positive = values[values > 0]
    if positive.min() <= 2:
        whole = np.all(positive == np.rint(positive))
        if (whole or _are_often_whole(positive)) and _are_counts(values, data.features):
            return TableKind.COUNTS
        if whole:
            return TableKind.MIXED
    return TableKind.INTENSITIES if _are_intensities(values, data.features) else TableKind.MIXED


@cached(8)
def _table_facts(data: Dataset, recipe: Recipe) -> TableFacts:
    fitted = Fit.of(data, recipe.replace(scale="standard"))
    low = float(fitted.rows.moments.low.min())
    drifts = has_clock(data, fitted.rows.positions) and bool(drifting_columns(fitted))
    return TableFacts(table_kind(data), drifts, low, fitted.n_rows, len(fitted.columns))


def table_facts(data: Dataset, recipe: Recipe) -> TableFacts:
    return _table_facts(data, cleaning(recipe))


def row_total_artifact(fitted: Fit) -> TotalsCorrelation | None:
    """Return how closely PC1 follows the row totals, if it does and those are an artifact.

    They are in counts, intensities and spectra: sequencing depth, dilution and scatter.
    """
    if table_kind(fitted.data) in (TableKind.COUNTS, TableKind.INTENSITIES, TableKind.SPECTRA):
        return following_totals(fitted, 0)
    return None
