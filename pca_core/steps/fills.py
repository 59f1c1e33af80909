"""Imputation: the step that fills missing values, and its methods."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from pca_core.arguments import Choice, Whole
from pca_core.data.limits import (
    MAX_IMPUTATION_ROUND_WORK,
    MAX_IMPUTATION_WORK,
    MAX_NEIGHBOR_COMPARISONS,
)
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.numerics.iterative_pca import MOST_ROUNDS, ShrunkComponents, iterate
from pca_core.numerics.moments import medians, profile
from pca_core.progress import checkpoint
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Columns,
    Family,
    Learned,
    NeedsAllRows,
    Rows,
    Step,
    Unfit,
    add_up,
    profile_of,
    refused_on_dask,
)
from pca_core.wording import capitalized, count, listing

# The default of scikit-learn's KNNImputer.
NEIGHBORS = 5
# KNNImputer holds as many distances at once as fit in this memory. Its default is 1,024 MB.
_DISTANCE_MEGABYTES = 24
# A distance over this many columns takes as long as comparing one missing value with one row.
_COLUMNS_PER_COMPARISON = 100
# Filling from neighbors can be interrupted after each batch of this many rows.
_ROWS_PER_BATCH = 1_000
# Resampling plans for this many rounds of iterative PCA. The true number depends on the values.
_PLANNED_ROUNDS = 100


def _fill_with(fills: Array, block: Block) -> Array:
    return np.where(np.isnan(block.values), fills, block.values)


def _unchanged(block: Block) -> Array:
    return block.values


def _filling(
    apply: Callable[[Block], Array], has_missing: bool, notes: tuple[str, ...] = ()
) -> Learned:
    """Return a learned fill. If no value was missing, a resample need not learn it again."""
    return Learned(
        apply, invert=_unchanged, size=rounding.fresh, from_rows=has_missing, notes=notes
    )


def _count_observed(block: Block) -> Array:
    return np.asarray(np.sum(~np.isnan(block.values), axis=0))


def _refuse_empty_columns(columns: Columns, observed: Array) -> None:
    if empty := [name for name, n in zip(columns.names, observed, strict=True) if not n]:
        raise InputError(
            f"The chosen rows have no value in {listing(empty)}, so there is nothing to fill its "
            "missing values with. Exclude it."
        )


# One value for each column. These methods also run on Dask.


def _learn_mean(step: "Fill", rows: Rows) -> Learned:
    columns = profile_of(rows)
    _refuse_empty_columns(rows.columns, columns.counts)
    return _filling(partial(_fill_with, columns.mean), bool((columns.counts < rows.count).any()))


def _learn_median(step: "Fill", rows: Rows) -> Learned:
    sample = rows.sample()
    _refuse_empty_columns(rows.columns, _count_observed(sample))
    has_missing = bool((rows.reduce(_count_observed, add_up) < rows.count).any())
    notes: tuple[str, ...] = ()
    if has_missing and len(sample.values) < rows.count:
        notes = (f"Medians are estimated from a sample of {len(sample.values):,} rows.",)
    return _filling(partial(_fill_with, medians(sample.values)), has_missing, notes)


def _minima_above(bound: float, block: Block) -> Array:
    """Return each column's smallest value above the bound, or infinity if it has none."""
    return np.asarray(np.min(block.values, axis=0, where=block.values > bound, initial=np.inf))


def _join_minima(parts: list[Array]) -> Array:
    return np.asarray(np.min(parts, axis=0))


def _learn_minimum(step: "Fill", rows: Rows) -> Learned:
    observed = rows.reduce(_count_observed, add_up)
    _refuse_empty_columns(rows.columns, observed)
    minima = rows.reduce(partial(_minima_above, -np.inf), _join_minima)
    return _filling(partial(_fill_with, minima), bool((observed < rows.count).any()))


def _learn_half_minimum(step: "Fill", rows: Rows) -> Learned:
    """Learn half of each column's smallest positive value, for values below a detection limit."""
    minima = rows.reduce(partial(_minima_above, 0), _join_minima)
    incomplete = rows.reduce(_count_observed, add_up) < rows.count
    unfillable = np.flatnonzero(incomplete & np.isinf(minima))
    if len(unfillable):
        raise Unfit(
            f"There is no value above 0 in {listing(rows.columns.pick(unfillable).names)} to "
            "take half of. Exclude it, or fill with the median.",
            [Fill()],
        )
    fills = np.where(np.isinf(minima), 0, minima / 2)
    return _filling(partial(_fill_with, fills), bool(incomplete.any()))


# A value for each cell, from the rest of its row. These methods need the table in memory.


def _whole_table(step: "Fill", rows: Rows) -> Array:
    try:
        table = rows.whole()
    except NeedsAllRows:
        raise refused_on_dask(step, [Fill()]) from None
    _refuse_empty_columns(rows.columns, _count_observed(table))
    return table.values


def _learn_neighbors(step: "Fill", rows: Rows) -> Learned:
    """Learn k-nearest-neighbor imputation, on standardized columns so that units do not matter."""
    from sklearn.impute import KNNImputer
    from sklearn.preprocessing import StandardScaler

    values = _whole_table(step, rows)
    missing = np.isnan(values)
    comparisons = int(missing.sum()) * rows.count
    distances = int(missing.any(axis=1).sum()) * missing.size / _COLUMNS_PER_COMPARISON
    if max(comparisons, distances) > MAX_NEIGHBOR_COMPARISONS:
        raise Unfit(
            "Filling from similar rows compares every missing value with every row, which would "
            "take minutes on this table. Fill with the median instead.",
            [Fill()],
        )
    # Arrays, whatever output the user has configured scikit-learn to give.
    scaler = StandardScaler().set_output(transform="default").fit(values)
    imputer = KNNImputer(n_neighbors=NEIGHBORS).set_output(transform="default")
    imputer.fit(scaler.transform(values))
    return _filling(partial(_fill_from_neighbors, scaler, imputer), bool(missing.any()))


def _fill_from_neighbors(scaler: Any, imputer: Any, block: Block) -> Array:
    from sklearn import config_context

    filled = scaler.transform(block.values)
    incomplete = np.flatnonzero(np.isnan(filled).any(axis=1))
    with config_context(working_memory=_DISTANCE_MEGABYTES):
        for start in range(0, len(incomplete), _ROWS_PER_BATCH):
            checkpoint()
            batch = incomplete[start : start + _ROWS_PER_BATCH]
            filled[batch] = imputer.transform(filled[batch])
    return _fill_with(scaler.inverse_transform(filled), block)


def _operations_per_round(rows: int, columns: int) -> float:
    """Estimate a round of iterative PCA: a fixed overhead, passes over the cells, and an SVD."""
    return 3e5 + rows * columns * (50 + min(rows, columns))


def _learn_components(step: "Fill", rows: Rows) -> Learned:
    """Learn regularized iterative PCA of the standardized columns (Josse and Husson, 2012)."""
    values = _whole_table(step, rows)
    varying = int(np.count_nonzero(profile(values).sd))
    most = min(rows.count - 2, varying - 1)
    if step.n_components > most:
        raise Unfit(
            f"Filling from {count(step.n_components, 'component')} needs at least "
            f"{step.n_components + 2:,} rows and {step.n_components + 1:,} columns that vary, "
            f"and there are {rows.count:,} and {varying:,}. Use fewer, or the median.",
            [replace(step, n_components=most) if most > 0 else Fill()],
        )
    per_round = _operations_per_round(*values.shape)
    too_slow = Unfit(
        "Filling from components repeats a PCA many times, which would take minutes on "
        "this table. Keep fewer columns first, or fill with the median.",
        [Fill()],
    )
    if per_round > MAX_IMPUTATION_ROUND_WORK:
        raise too_slow
    affordable = int(MAX_IMPUTATION_WORK / per_round)
    model, rounds = iterate(values, step.n_components, min(affordable + 1, MOST_ROUNDS))
    if rounds > affordable:
        raise too_slow
    unconverged = f"The filled values were still moving after {MOST_ROUNDS:,} rounds."
    notes = (unconverged,) if rounds == MOST_ROUNDS else ()
    return _filling(partial(_fill_from_components, model), bool(np.isnan(values).any()), notes)


def _fill_from_components(model: ShrunkComponents, block: Block) -> Array:
    return model.fill(block.values)


@dataclass(frozen=True)
class _Method:
    """One method of imputation.

    `name` comes before "fill". `source` completes "missing values filled", and `usual_name`
    completes a paper's "imputation of missing values". `operations` is as in `Step`.
    """

    learn: Callable[["Fill", Rows], Learned]
    name: str
    source: str
    usual_name: str
    by_column: bool = True
    operations: Callable[[int, int], float] = lambda rows, columns: 0


_METHODS = {
    "mean": _Method(_learn_mean, "mean", "with the mean", "with each variable's mean"),
    "median": _Method(_learn_median, "median", "with the median", "with each variable's median"),
    "minimum": _Method(
        _learn_minimum, "minimum", "with the minimum", "with each variable's minimum"
    ),
    "half-minimum": _Method(
        _learn_half_minimum,
        "half-minimum",
        "with half the minimum",
        "with half of each variable's smallest positive value",
    ),
    "neighbors": _Method(
        _learn_neighbors,
        "similar-rows",
        "from similar rows",
        f"from the {NEIGHBORS} nearest neighbors",
        by_column=False,
        # The work depends on how many cells are missing, so no resample is planned to repeat it.
        operations=lambda rows, columns: np.inf,
    ),
    "components": _Method(
        _learn_components,
        "PCA",
        "from {components}",
        "by regularized iterative PCA with {components}",
        by_column=False,
        operations=lambda rows, columns: _PLANNED_ROUNDS * _operations_per_round(rows, columns),
    ),
}
_N_COMPONENTS = Whole(1, label="Components", help="Only for the method “components”.")


@dataclass(frozen=True, repr=False)
class Fill(Step):
    """Imputes missing values, so that no row is dropped. Earlier steps use the observed cells."""

    method: Annotated[str, Choice(tuple(_METHODS), label="Method")] = "median"
    n_components: Annotated[int, _N_COMPONENTS] = 2

    title = "Fill"
    family = Family.MISSING
    assumes = "a missing value is an ordinary one or, for the two minimums, too small to detect"
    accepts_missing = True
    fills_missing = True

    @property
    def halves_minimum(self) -> bool:
        return self.method == "half-minimum"

    @property
    def linear(self) -> bool:
        return _METHODS[self.method].by_column

    @property
    def short_name(self) -> str:
        return capitalized(f"{_METHODS[self.method].name} fill")

    def describe(self) -> str:
        components = count(self.n_components, "component")
        return f"missing values filled {_METHODS[self.method].source.format(components=components)}"

    def usual_name(self) -> str:
        components = count(self.n_components, "component")
        how = _METHODS[self.method].usual_name.format(components=components)
        return f"imputation of missing values {how}"

    def operations(self, rows: int, columns: int) -> float:
        return _METHODS[self.method].operations(rows, columns)

    def learn(self, rows: Rows) -> Learned:
        return _METHODS[self.method].learn(self, rows)


MISSING = {"drop": Family.MISSING.absent} | {method: Fill(method).describe() for method in _METHODS}


def fill_for(missing: str) -> Fill | None:
    """Return the step for a key of `MISSING`."""
    return None if missing == "drop" else Fill(missing)
