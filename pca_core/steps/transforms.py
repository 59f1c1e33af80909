"""Transforms of the values: logarithms, roots, powers, ranks, clipping and changes of units."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import ByColumn, Features, FrozenMap, Number, refusal
from pca_core.data.limits import MAX_YEO_JOHNSON_WORK
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import center_rows, mean_ranks
from pca_core.numerics.transforms import most_likely_power
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Columns,
    Family,
    Learned,
    Rows,
    Step,
    Unfit,
    cells_by_column,
    fault_in_cells,
)
from pca_core.wording import count, few, number

_COLUMNS = Features(label="Of these columns", help="All of them, if none is chosen.")
_OFFSET = Number(label="Add first", help="A small number such as 1 lets zeros through.")
# A description names the columns and their factors if there are at most this many.
_MAX_NAMED_FACTORS = 2


class Formula(Step):
    """A transform by a fixed formula, of all columns or of those in `columns`.

    A subclass declares the field `columns`, and has `label`, `compute` and a `learn` like that of
    `Sqrt`. If its domain is limited, it has `accepts` and `refused`; if not, it unsets
    `needs_nonnegative`.
    """

    columns: Collection[str] | None

    family = Family.TRANSFORM
    needs_nonnegative = True
    reduces_skew = True
    accepts_missing = True

    @property
    @abstractmethod
    def label(self) -> str:
        """The transform's name in a sentence."""

    @property
    def refused(self) -> str:
        """The values that the transform cannot take, in words."""
        return "outside its domain"

    def accepts(self, values: Array) -> Array:
        """Mark the values that lie in the transform's domain: by default, all."""
        return np.ones(values.shape, bool)

    @abstractmethod
    def compute(self, values: Array) -> Array:
        """Transform values that it accepts."""

    def describe(self) -> str:
        which = "all columns" if self.columns is None else few(self.columns, "column")
        return f"{self.label} of {which or 'no column'}"

    @property
    def _of_variables(self) -> str:
        return "" if self.columns is None else f" of {few(self.columns, 'variable') or 'nothing'}"

    def usual_name(self) -> str:
        return f"{self.label} transformation{self._of_variables}"

    def _on_columns(self, function: Callable[[Block], Array], block: Block) -> Array:
        """Apply the function to the chosen columns, and leave the others as they are."""
        if self.columns is None:
            return function(block)
        chosen = block.columns.among(self.columns)
        values: Array = block.values.copy(order="K")
        if len(chosen):
            part = replace(block, values=values[:, chosen], columns=block.columns.pick(chosen))
            values[:, chosen] = function(part)
        return values

    def _checked(self, block: Block) -> Array:
        """Transform a block, or refuse it and name a transform that can take its values."""
        missing = np.isnan(block.values)
        accepted = self.accepts(block.values) | missing
        if accepted.all():
            return self.compute(block.values)
        fault = fault_in_cells(~accepted, block.columns, f"values {self.refused}")
        refused = (
            f"The {self.label} cannot take values {self.refused}: "
            f"{cells_by_column(~accepted, block.columns)}."
        )
        for other, name in self._alternatives():
            if (other.accepts(block.values) | missing).all():
                raise Unfit(
                    f"{refused} Use {other.label} ({name}), which can take them.", [other], fault
                )
        raise Unfit(f"{refused} Transform only the other columns.", fault=fault)

    def _alternatives(self) -> list[tuple["Formula", str]]:
        """List the transforms to suggest for refused values, each with its shorthand."""
        return [(Log(1, columns=self.columns), "log1p"), (Sqrt(self.columns), "sqrt")]

    def apply(self, block: Block) -> Array:
        return self._on_columns(self._checked, block)


class _Logarithm(Formula):
    """A formula that begins with the natural logarithm of each cell plus `offset`."""

    offset: float

    takes_logs = True

    @property
    def refused(self) -> str:
        return f"at or below {-self.offset:zg}"

    def accepts(self, values: Array) -> Array:
        return values > -self.offset

    def _log(self, values: Array) -> Array:
        if self.offset == 1:
            return np.asarray(np.log1p(values))
        return np.asarray(np.log(values + self.offset if self.offset else values))


@dataclass(frozen=True, repr=False)
class Log(_Logarithm):
    """The logarithm of each cell plus `offset`."""

    offset: Annotated[float, _OFFSET] = 0.0
    base: Annotated[float, Number(1, above=True, label="Base")] = math.e
    columns: Annotated[Collection[str] | None, _COLUMNS] = None

    title = "Log"
    assumes = "ratios matter, not differences: 1 to 2 is as far as 100 to 200"

    @property
    def label(self) -> str:
        name = "log" if self.base == math.e else f"log{self.base:g}"
        return f"{name}({self.offset:g} + x)" if self.offset else name

    def usual_name(self) -> str:
        name = super().usual_name()
        return f"natural {name}" if self.base == math.e else name

    def compute(self, values: Array) -> Array:
        logs = self._log(values)
        return logs if self.base == math.e else logs / math.log(self.base)

    def _undo(self, block: Block) -> Array:
        logs = block.values * math.log(self.base)
        return np.asarray(np.expm1(logs) if self.offset == 1 else np.exp(logs) - self.offset)

    def _alternatives(self) -> list[tuple[Formula, str]]:
        return [(replace(self, offset=1), "log1p"), (Sqrt(self.columns), "sqrt")]

    def learn(self, rows: Rows) -> Learned:
        return Learned(
            self.apply,
            invert=partial(self._on_columns, self._undo),
            size=partial(self._rounding, rows.columns),
            from_rows=False,
        )

    def _rounding(self, columns: Columns, size: Array, before: Array, after: Array) -> Array:
        # Beside its offset, a small value's error hardly counts.
        sizes = rounding.logged(size, before + max(self.offset, 0), after)
        return _in_named_columns(self.columns, columns, sizes, size)


def _in_named_columns(
    named: Collection[str] | None, columns: Columns, new: Array, old: Array
) -> Array:
    """Take `new` for the named columns and `old` for the others. None names all."""
    if named is None:
        return new
    chosen = columns.among(named)
    result = old.copy()
    result[chosen] = new[chosen]
    return result


@dataclass(frozen=True, repr=False)
class Sqrt(Formula):
    """The square root of each cell."""

    columns: Annotated[Collection[str] | None, _COLUMNS] = None

    title = "Square root"
    assumes = "a value's variance grows in proportion to its size, as with counts"
    label = "square root"
    refused = "below 0"

    def accepts(self, values: Array) -> Array:
        return values >= 0

    def compute(self, values: Array) -> Array:
        return np.asarray(np.sqrt(values))

    def _undo(self, block: Block) -> Array:
        return np.asarray(np.square(block.values))

    def learn(self, rows: Rows) -> Learned:
        return Learned(self.apply, invert=partial(self._on_columns, self._undo), from_rows=False)


@dataclass(frozen=True, repr=False)
class CLR(_Logarithm):
    """The centered log-ratio: the log of each cell plus `offset`, less the row's mean log."""

    offset: Annotated[float, _OFFSET] = 0.0
    columns: Annotated[Collection[str] | None, _COLUMNS] = None

    title = "CLR"
    assumes = "the columns are parts of a whole, so only their ratios carry information"
    normalizes_rows = True
    takes_compositions = True

    @property
    def label(self) -> str:
        return f"centered log-ratio (+{self.offset:g})" if self.offset else "centered log-ratio"

    def usual_name(self) -> str:
        offset = f" with a pseudocount of {self.offset:g}" if self.offset else ""
        return f"centered log-ratio transformation{self._of_variables}{offset}"

    def compute(self, values: Array) -> Array:
        return center_rows(self._log(values))

    def learn(self, rows: Rows) -> Learned:
        changes_nothing = self.columns is not None and not len(rows.columns.among(self.columns))
        return Learned(
            self.apply,
            invert=self.apply if changes_nothing else None,
            size=partial(self._rounding, rows.columns),
            from_rows=False,
        )

    def _rounding(self, columns: Columns, size: Array, before: Array, after: Array) -> Array:
        return _in_named_columns(self.columns, columns, rounding.logged(size, before, after), size)


# Transforms that learn from each column's distribution.


def _by_column(functions: Sequence[Callable[[Array], Array]], block: Block) -> Array:
    return np.array([each(x) for each, x in zip(functions, block.values.T, strict=True)]).T


@dataclass(frozen=True, repr=False)
class YeoJohnson(Step):
    """Transforms each column by the power that makes it most nearly normal (maximum likelihood)."""

    title = "Yeo-Johnson"
    family = Family.TRANSFORM
    assumes = "each column is one bell curve once it is unbent, not several groups"
    reduces_skew = True
    accepts_missing = True

    def describe(self) -> str:
        return "Yeo-Johnson transform"

    def usual_name(self) -> str:
        return "Yeo-Johnson transformation (Yeo and Johnson, 2000)"

    def operations(self, rows: int, columns: int) -> float:
        return columns * (2e7 + 3e3 * rows)

    def learn(self, rows: Rows) -> Learned:
        block = rows.whole()
        if self.operations(*block.values.shape) > MAX_YEO_JOHNSON_WORK:
            raise Unfit(
                "Yeo-Johnson searches for a power in each of "
                f"{count(len(block.columns), 'column')} of {count(rows.count, 'row')}, which "
                "would take minutes. Keep the most variable columns first, or take a log.",
                [Log(offset=1)],
            )
        observed = [column[~np.isnan(column)] for column in block.values.T]
        powers = [most_likely_power(column if len(column) else np.zeros(1)) for column in observed]
        return Learned(
            partial(_by_column, [power.apply for power in powers]),
            invert=partial(_by_column, [power.invert for power in powers]),
            size=rounding.fresh,
        )


def _interpolate(known: Array, results: Array, block: Block) -> Array:
    """Map each column by linear interpolation from `known` to `results`.

    `known` and `results` have one sorted row for each of the block's columns.
    """
    columns = zip(block.values.T, known, results, strict=True)
    return np.array([np.interp(*column) for column in columns]).T


@dataclass(frozen=True, repr=False)
class Rank(Step):
    """Each value's rank in its column. Ties get their mean rank, and new values lie in between."""

    title = "Rank"
    family = Family.TRANSFORM
    assumes = "only the order of a column's values counts, not their distances"
    reduces_skew = True

    def describe(self) -> str:
        return "ranks"

    def usual_name(self) -> str:
        return "rank transformation of each variable"

    def operations(self, rows: int, columns: int) -> float:
        return columns * (2e4 + 400 * rows)

    def learn(self, rows: Rows) -> Learned:
        block = rows.whole()
        ordered = np.sort(block.values, axis=0)
        values = np.ascontiguousarray(ordered.T)
        ranks = np.ascontiguousarray(mean_ranks(ordered).T)
        return Learned(
            partial(_interpolate, values, ranks),
            invert=partial(_interpolate, ranks, values),
            size=rounding.fresh,
        )


@dataclass(frozen=True, repr=False)
class Clip(Step):
    """Winsorizes each column at its quantiles `share` and `1 - share`."""

    share: Annotated[float, Number(0, 0.5, label="Share at each end")] = 0.01

    title = "Clip"
    family = Family.TRANSFORM
    assumes = "the most extreme values of a column are faults, not findings"
    keeps_abundances = True
    accepts_missing = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.share == 0.5:
            raise refusal("Clip's share", self.share, "below 0.5")

    def describe(self) -> str:
        return f"{100 * self.share:g}% at each end clipped"

    def usual_name(self) -> str:
        return f"winsorization of each variable at {100 * self.share:g}% in each tail"

    def learn(self, rows: Rows) -> Learned:
        values = rows.whole().values
        quantile = np.nanquantile if np.isnan(values).any() else np.quantile
        low, high = quantile(values, [self.share, 1 - self.share], axis=0)
        return Learned(partial(self._clip, low, high))

    def _clip(self, low: Array, high: Array, block: Block) -> Array:
        return np.asarray(np.clip(block.values, low, high))


@dataclass(frozen=True, repr=False)
class Units(Step):
    """Multiplies each named column by a positive factor."""

    factors: Annotated[
        Mapping[str, float],
        ByColumn(Number(0, above=True), label="Columns in new units", start=FrozenMap()),
    ]

    title = "Units"
    family = Family.UNITS
    assumes = "the new units suit the question better than the old ones"
    keeps_abundances = True
    reads_raw_values = True
    linear = True
    accepts_missing = True

    def describe(self) -> str:
        if not 0 < len(self.factors) <= _MAX_NAMED_FACTORS:
            return f"new units for {len(self.factors):,} columns"
        return ", ".join(f"{name} ×{number(factor)}" for name, factor in self.factors.items())

    def usual_name(self) -> str:
        if not 0 < len(self.factors) <= _MAX_NAMED_FACTORS:
            return f"a change of units in {len(self.factors):,} variables"
        return f"a change of units ({self.describe()})"

    @property
    def multiplier(self) -> Mapping[str, float]:
        return self.factors

    def learn(self, rows: Rows) -> Learned:
        factors = np.array([self.factors.get(name, 1.0) for name in rows.columns.names])
        return Learned(
            partial(self._multiply, factors),
            invert=partial(self._multiply, 1 / factors),
            from_rows=False,
        )

    def _multiply(self, factors: Array, block: Block) -> Array:
        return np.asarray(block.values * factors)
