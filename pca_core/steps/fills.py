"""The ways to fill gaps. A fill is the one step that sees them, and it always comes first."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import medians
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Code,
    Columns,
    Family,
    Learned,
    NeedsAllRows,
    Redo,
    Rows,
    Script,
    Step,
    Unfit,
    add_up,
    profile_of,
    refused_on_dask,
)
from pca_core.wording import listing

NEIGHBORS = 5
# Gaps times rows: each gap is compared with every row.
# The imputer compares as many rows at once as fit in this, which by default is 1,024.
_DISTANCE_MEGABYTES = 24
_MOST_COMPARISONS = 1e9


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


class Fill(Step):
    title = "Fill"
    family = Family.GAPS
    assumes = "a gap hides an ordinary value"


class _FillByColumn(Fill):
    """One value for all the gaps of a column."""

    @property
    def linear(self) -> bool:
        return True

    @abstractmethod
    def formula(self) -> tuple[str, str]:
        """The values for the DataFrame `x` in Python, and the value for the column `v` in R."""

    def _filling(self, fills: Array, has_gaps: bool, notes: tuple[str, ...] = ()) -> Learned:
        return Learned(
            partial(_fill_with, fills),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if has_gaps else Redo.NEEDLESS,
            notes=notes,
        )

    def python(self, script: Script) -> Code:
        return Code("x = x.fillna(self.fills_)", learn=f"self.fills_ = {self.formula()[0]}")

    def r(self, script: Script) -> str:
        return f"x[] <- apply(x, 2, function(v) replace(v, is.na(v), {self.formula()[1]}))"


@dataclass(frozen=True, repr=False)
class FillWithMean(_FillByColumn):
    def describe(self) -> str:
        return "gaps filled with the mean"

    def learn(self, rows: Rows) -> Learned:
        columns = profile_of(rows)
        _check_fillable(rows.columns, columns.counts)
        return self._filling(columns.mean, bool((columns.counts < rows.count).any()))

    def formula(self) -> tuple[str, str]:
        return "x.mean()", "mean(v, na.rm = TRUE)"


def _count_values(block: Block) -> Array:
    return np.asarray(np.sum(~np.isnan(block.values), axis=0))


@dataclass(frozen=True, repr=False)
class FillWithMedian(_FillByColumn):
    def describe(self) -> str:
        return "gaps filled with the median"

    def learn(self, rows: Rows) -> Learned:
        some = rows.sample()
        _check_fillable(rows.columns, _count_values(some))
        has_gaps = bool((rows.reduce(_count_values, add_up) < rows.count).any())
        notes: tuple[str, ...] = ()
        if has_gaps and len(some.values) < rows.count:
            notes = (f"Medians are estimated from a sample of {len(some.values):,} rows.",)
        return self._filling(medians(some.values), has_gaps, notes)

    def formula(self) -> tuple[str, str]:
        return "x.median()", "median(v, na.rm = TRUE)"


def _smallest_positive(block: Block) -> Array:
    return np.asarray(np.min(block.values, axis=0, where=block.values > 0, initial=np.inf))


def _smallest(parts: list[Array]) -> Array:
    return np.asarray(np.min(parts, axis=0))


@dataclass(frozen=True, repr=False)
class FillWithHalfMinimum(_FillByColumn):
    """Fills gaps with half the column's minimum, for values below the detection limit."""

    def describe(self) -> str:
        return "gaps filled with half the minimum"

    def learn(self, rows: Rows) -> Learned:
        smallest = rows.reduce(_smallest_positive, _smallest)
        gappy = rows.reduce(_count_values, add_up) < rows.count
        unfillable = np.flatnonzero(gappy & np.isinf(smallest))
        if len(unfillable):
            raise Unfit(
                f"There is no value above 0 in {listing(rows.columns.pick(unfillable).names)} to "
                "take half of. Exclude it, or fill with the median.",
                [FillWithMedian()],
            )
        return self._filling(np.where(np.isinf(smallest), 0, smallest / 2), bool(gappy.any()))

    def formula(self) -> tuple[str, str]:
        return "x.where(x > 0).min().fillna(0) / 2", "min(v[v > 0], Inf, na.rm = TRUE) / 2"


@dataclass(frozen=True, repr=False)
class FillFromNeighbors(Fill):
    """Fills gaps from the nearest rows, by standardized distance so that units do not matter."""

    def describe(self) -> str:
        return "gaps filled from similar rows"

    def learn(self, rows: Rows) -> Learned:
        from sklearn.impute import KNNImputer
        from sklearn.preprocessing import StandardScaler

        try:
            table = rows.whole()
        except NeedsAllRows:
            raise refused_on_dask(self, [FillWithMedian()]) from None
        _check_fillable(rows.columns, _count_values(table))
        comparisons = int(np.isnan(table.values).sum()) * rows.count
        if comparisons > _MOST_COMPARISONS:
            raise Unfit(
                "Filling from similar rows compares every gap with every row, which would take "
                "minutes on this table. Fill with the median instead.",
                [FillWithMedian()],
            )
        # Arrays, whatever output the user has configured scikit-learn to give.
        scaler = StandardScaler().set_output(transform="default").fit(table.values)
        imputer = KNNImputer(n_neighbors=NEIGHBORS).set_output(transform="default")
        imputer.fit(scaler.transform(table.values))
        return Learned(
            partial(self._fill, scaler, imputer),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.TOO_SLOW if comparisons else Redo.NEEDLESS,
            cost=comparisons,
        )

    def _fill(self, scaler: Any, imputer: Any, block: Block) -> Array:
        from sklearn import config_context

        with config_context(working_memory=_DISTANCE_MEGABYTES):
            filled = imputer.transform(scaler.transform(block.values))
        return _fill_with(scaler.inverse_transform(filled), block)

    def python(self, script: Script) -> Code:
        return Code(
            "filled = self.imputer_.transform(self.scaler_.transform(x))\n"
            "x = x.where(x.notna(), self.scaler_.inverse_transform(filled))",
            learn="self.scaler_ = StandardScaler().fit(x)\n"
            f"self.imputer_ = KNNImputer(n_neighbors={NEIGHBORS}).fit(self.scaler_.transform(x))",
            imports=(
                "from sklearn.impute import KNNImputer",
                "from sklearn.preprocessing import StandardScaler",
            ),
        )

    def r(self, script: Script) -> str:
        raise InputError(
            "Base R has no equivalent of filling gaps from similar rows. Use the Python script, or "
            "fill with the mean or the median."
        )


FILLS: dict[str, Fill] = {
    "mean": FillWithMean(),
    "median": FillWithMedian(),
    "neighbors": FillFromNeighbors(),
    "half-minimum": FillWithHalfMinimum(),
}
MISSING = {"drop": Family.GAPS.absent} | {key: fill.describe() for key, fill in FILLS.items()}
