"""The step that fills gaps, and its methods."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from pca_core.arguments import Choice, Whole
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
    Redo,
    Rows,
    Step,
    Unfit,
    add_up,
    profile_of,
    refused_on_dask,
)
from pca_core.wording import capitalized, count, listing

NEIGHBORS = 5
# The imputer compares as many rows at once as fit in this, which by default is 1,024.
_DISTANCE_MEGABYTES = 24
# Gaps times rows: each gap is compared with every row.
_MOST_COMPARISONS = 1e9
# A distance over this many columns takes as long as one comparison.
_COLUMNS_PER_COMPARISON = 100
# The fill can be stopped after each so many rows.
_FILLED_AT_ONCE = 1_000
# A round of the iterative PCA takes this many operations at least, and for each cell.
_ROUND_COST = (3e5, 50)
# The rounds that resampling plans for, since only the values decide how many it takes.
_USUAL_ROUNDS = 100
# About a second for one round.
_MOST_PER_ROUND = 5e9
# About a minute for all rounds.
_MOST_IN_ALL = 3e11


def _fill_with(fills: Array, block: Block) -> Array:
    return np.where(np.isnan(block.values), fills, block.values)


def _unchanged(block: Block) -> Array:
    return block.values


def _check_fillable(columns: Columns, present: Array) -> None:
    if empty := [name for name, n in zip(columns.names, present, strict=True) if not n]:
        raise InputError(
            f"The chosen rows have no value in {listing(empty)}, so there is nothing to fill its "
            "gaps with. Exclude it."
        )


class _Method(ABC):
    """One way to fill. `source` completes "gaps filled", and `name` comes before "fill"."""

    name: ClassVar[str]
    source: ClassVar[str]
    # Completes "imputation of missing values", for a paper.
    usual_name: ClassVar[str]

    def operations(self, rows: int, columns: int) -> float:
        return 0

    @abstractmethod
    def learn(self, step: "Fill", rows: Rows) -> Learned: ...


class _ByColumn(_Method):
    """One value for all the gaps of a column."""

    def _filling(self, fills: Array, has_missing: bool, notes: tuple[str, ...] = ()) -> Learned:
        return Learned(
            partial(_fill_with, fills),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if has_missing else Redo.NEEDLESS,
            notes=notes,
        )


class _Mean(_ByColumn):
    name = "mean"
    source = "with the mean"
    usual_name = "with each variable's mean"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        columns = profile_of(rows)
        _check_fillable(rows.columns, columns.counts)
        return self._filling(columns.mean, bool((columns.counts < rows.count).any()))


def _count_values(block: Block) -> Array:
    return np.asarray(np.sum(~np.isnan(block.values), axis=0))


class _Median(_ByColumn):
    name = "median"
    source = "with the median"
    usual_name = "with each variable's median"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        some = rows.sample()
        _check_fillable(rows.columns, _count_values(some))
        has_missing = bool((rows.reduce(_count_values, add_up) < rows.count).any())
        notes: tuple[str, ...] = ()
        if has_missing and len(some.values) < rows.count:
            notes = (f"Medians are estimated from a sample of {len(some.values):,} rows.",)
        return self._filling(medians(some.values), has_missing, notes)


def _smallest_positive(block: Block) -> Array:
    return np.asarray(np.min(block.values, axis=0, where=block.values > 0, initial=np.inf))


def _smallest(parts: list[Array]) -> Array:
    return np.asarray(np.min(parts, axis=0))


def _smallest_observed(block: Block) -> Array:
    return np.asarray(np.fmin.reduce(block.values, axis=0, initial=np.inf))


class _Minimum(_ByColumn):
    name = "minimum"
    source = "with the minimum"
    usual_name = "with each variable's minimum"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        present = rows.reduce(_count_values, add_up)
        _check_fillable(rows.columns, present)
        smallest = rows.reduce(_smallest_observed, _smallest)
        return self._filling(smallest, bool((present < rows.count).any()))


class _HalfMinimum(_ByColumn):
    """Fills gaps with half the column's minimum, for values below the detection limit."""

    name = "half-minimum"
    source = "with half the minimum"
    usual_name = "with half of each variable's smallest positive value"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        smallest = rows.reduce(_smallest_positive, _smallest)
        gappy = rows.reduce(_count_values, add_up) < rows.count
        unfillable = np.flatnonzero(gappy & np.isinf(smallest))
        if len(unfillable):
            raise Unfit(
                f"There is no value above 0 in {listing(rows.columns.pick(unfillable).names)} to "
                "take half of. Exclude it, or fill with the median.",
                [Fill()],
            )
        return self._filling(np.where(np.isinf(smallest), 0, smallest / 2), bool(gappy.any()))


def _whole(step: "Fill", rows: Rows) -> Block:
    try:
        table = rows.whole()
    except NeedsAllRows:
        raise refused_on_dask(step, [Fill()]) from None
    _check_fillable(rows.columns, _count_values(table))
    return table


class _Neighbors(_Method):
    """Fills gaps from the nearest rows, by standardized distance so that units do not matter."""

    name = "similar-rows"
    source = "from similar rows"
    usual_name = f"from the {NEIGHBORS} nearest neighbors"

    def operations(self, rows: int, columns: int) -> float:
        # The work depends on how many cells are missing, so no resample is planned to repeat it.
        return np.inf

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        from sklearn.impute import KNNImputer
        from sklearn.preprocessing import StandardScaler

        table = _whole(step, rows)
        gaps = np.isnan(table.values)
        comparisons = int(gaps.sum()) * rows.count
        distances = int(gaps.any(axis=1).sum()) * gaps.size / _COLUMNS_PER_COMPARISON
        if max(comparisons, distances) > _MOST_COMPARISONS:
            raise Unfit(
                "Filling from similar rows compares every gap with every row, which would take "
                "minutes on this table. Fill with the median instead.",
                [Fill()],
            )
        # Arrays, whatever output the user has configured scikit-learn to give.
        scaler = StandardScaler().set_output(transform="default").fit(table.values)
        imputer = KNNImputer(n_neighbors=NEIGHBORS).set_output(transform="default")
        imputer.fit(scaler.transform(table.values))
        return Learned(
            partial(self._fill, scaler, imputer),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if comparisons else Redo.NEEDLESS,
        )

    def _fill(self, scaler: Any, imputer: Any, block: Block) -> Array:
        from sklearn import config_context

        filled = scaler.transform(block.values)
        incomplete = np.flatnonzero(np.isnan(filled).any(axis=1))
        with config_context(working_memory=_DISTANCE_MEGABYTES):
            for start in range(0, len(incomplete), _FILLED_AT_ONCE):
                checkpoint()
                some = incomplete[start : start + _FILLED_AT_ONCE]
                filled[some] = imputer.transform(filled[some])
        return _fill_with(scaler.inverse_transform(filled), block)


class _Components(_Method):
    """Fills gaps by regularized iterative PCA of the standardized columns."""

    name = "PCA"
    source = "from {components}"
    usual_name = "by iterative PCA with {components}"

    def _per_round(self, rows: int, columns: int) -> float:
        return _ROUND_COST[0] + rows * columns * (_ROUND_COST[1] + min(rows, columns))

    def operations(self, rows: int, columns: int) -> float:
        return _USUAL_ROUNDS * self._per_round(rows, columns)

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        values = _whole(step, rows).values
        varying = int(np.count_nonzero(profile(values).sd))
        most = min(rows.count - 2, varying - 1)
        if step.n_components > most:
            raise Unfit(
                f"Filling from {count(step.n_components, 'component')} needs at least "
                f"{step.n_components + 2:,} rows and {step.n_components + 1:,} columns that vary, "
                f"and there are {rows.count:,} and {varying:,}. Use fewer, or the median.",
                [replace(step, n_components=most) if most > 0 else Fill()],
            )
        per_round = self._per_round(*values.shape)
        too_slow = Unfit(
            "Filling from components repeats a PCA many times, which would take minutes on "
            "this table. Keep fewer columns first, or fill with the median.",
            [Fill()],
        )
        if per_round > _MOST_PER_ROUND:
            raise too_slow
        affordable = int(_MOST_IN_ALL / per_round)
        model, rounds = iterate(values, step.n_components, min(affordable + 1, MOST_ROUNDS))
        if rounds > affordable:
            raise too_slow
        unsettled = f"The filled values were still moving after {MOST_ROUNDS:,} rounds."
        return Learned(
            partial(self._fill, model),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if np.isnan(values).any() else Redo.NEEDLESS,
            notes=(unsettled,) if rounds == MOST_ROUNDS else (),
        )

    def _fill(self, model: ShrunkComponents, block: Block) -> Array:
        return model.fill(block.values)


_METHODS: dict[str, _Method] = {
    "mean": _Mean(),
    "median": _Median(),
    "minimum": _Minimum(),
    "half-minimum": _HalfMinimum(),
    "neighbors": _Neighbors(),
    "components": _Components(),
}
_SIZE = Whole(1, label="Components", help="Only for the method “components”.")


@dataclass(frozen=True, repr=False)
class Fill(Step):
    """Fills the gaps, so that no row is dropped. Earlier steps work on the observed cells."""

    method: Annotated[str, Choice(tuple(_METHODS), label="Method")] = "median"
    n_components: Annotated[int, _SIZE] = 2

    title = "Fill"
    family = Family.MISSING
    assumes = "a gap hides an ordinary value or, for the two minimums, one too small to detect"
    accepts_missing = True
    fills_missing = True

    @property
    def halves_amounts(self) -> bool:
        return self.method == "half-minimum"

    @property
    def linear(self) -> bool:
        return isinstance(_METHODS[self.method], _ByColumn)

    @property
    def short_name(self) -> str:
        return capitalized(f"{_METHODS[self.method].name} fill")

    def describe(self) -> str:
        components = count(self.n_components, "component")
        return f"gaps filled {_METHODS[self.method].source.format(components=components)}"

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
