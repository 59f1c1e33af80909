"""Steps that change each cell by a formula: logarithms, roots and unit factors."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import ByColumn, Features, FrozenMap, Number
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import center_rows
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Columns,
    Family,
    Learned,
    Redo,
    Rows,
    Step,
    Unfit,
    cells_by_column,
)
from pca_core.wording import few, number

_SOME = Features(label="Of these columns", help="All of them, if none is chosen.")
_OFFSET = Number(label="Add first", help="A small number such as 1 lets zeros through.")
_NAMED_UNITS = 2


class Formula(Step):
    """A transform of all columns, or of the named ones."""

    columns: Collection[str] | None

    family = Family.TRANSFORM
    needs_amounts = True
    reduces_skew = True
    accepts_missing = True

    @property
    @abstractmethod
    def label(self) -> str:
        """The transform's name in a sentence."""

    @property
    @abstractmethod
    def refused(self) -> str:
        """The values that the transform cannot take, in words."""

    @abstractmethod
    def accepts(self, values: Array) -> Array: ...

    @abstractmethod
    def compute(self, values: Array) -> Array: ...

    def describe(self) -> str:
        which = "all columns" if self.columns is None else few(self.columns, "column")
        return f"{self.label} of {which or 'no column'}"

    def usual_name(self) -> str:
        some = "" if self.columns is None else f" of {few(self.columns, 'variable') or 'nothing'}"
        return f"{self.label} transformation{some}"

    def _on_columns(self, function: Callable[[Block], Array], block: Block) -> Array:
        if self.columns is None:
            return function(block)
        chosen = block.columns.among(self.columns)
        values: Array = block.values.copy(order="K")
        if len(chosen):
            part = replace(block, values=values[:, chosen], columns=block.columns.pick(chosen))
            values[:, chosen] = function(part)
        return values

    def _checked(self, block: Block) -> Array:
        gaps = np.isnan(block.values)
        accepted = self.accepts(block.values) | gaps
        if accepted.all():
            return self.compute(block.values)
        fault = (
            f"The {self.label} cannot take values {self.refused}: "
            f"{cells_by_column(~accepted, block.columns)}."
        )
        for other, name in self._alternatives():
            if (other.accepts(block.values) | gaps).all():
                raise Unfit(f"{fault} Use {other.label} ({name}), which can take them.", [other])
        raise Unfit(f"{fault} Transform only the other columns.")

    def _alternatives(self) -> list[tuple["Formula", str]]:
        return [(Log(1, columns=self.columns), "log1p"), (Sqrt(self.columns), "sqrt")]

    def apply(self, block: Block) -> Array:
        return self._on_columns(self._checked, block)


def _log(values: Array, offset: float) -> Array:
    if offset == 1:
        return np.asarray(np.log1p(values))
    return np.asarray(np.log(values + offset if offset else values))


@dataclass(frozen=True, repr=False)
class Log(Formula):
    """The logarithm of each cell plus `offset`."""

    offset: Annotated[float, _OFFSET] = 0.0
    base: Annotated[float, Number(1, above=True, label="Base")] = math.e
    columns: Annotated[Collection[str] | None, _SOME] = None

    title = "Log"
    assumes = "ratios matter, not differences: 1 to 2 is as far as 100 to 200"
    takes_logs = True

    @property
    def label(self) -> str:
        name = "log" if self.base == math.e else f"log{self.base:g}"
        return f"{name}({self.offset:g} + x)" if self.offset else name

    def usual_name(self) -> str:
        name = super().usual_name()
        return f"natural {name}" if self.base == math.e else name

    @property
    def refused(self) -> str:
        return f"at or below {-self.offset:zg}"

    def accepts(self, values: Array) -> Array:
        return values > -self.offset

    def compute(self, values: Array) -> Array:
        logs = _log(values, self.offset)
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
            size=partial(self._size, rows.columns),
            redo=Redo.NEEDLESS,
        )

    def _size(self, columns: Columns, size: Array, before: Array, after: Array) -> Array:
        # Beside its offset, a small value's error hardly counts.
        sizes = rounding.logged(size, before + max(self.offset, 0), after)
        return _only_in(self.columns, columns, sizes, size)


def _only_in(named: Collection[str] | None, columns: Columns, new: Array, old: Array) -> Array:
    if named is None:
        return new
    chosen = columns.among(named)
    result = old.copy()
    result[chosen] = new[chosen]
    return result


@dataclass(frozen=True, repr=False)
class Sqrt(Formula):
    """The square root of each cell."""

    columns: Annotated[Collection[str] | None, _SOME] = None

    title = "Square root"
    assumes = "a value's variance grows in proportion to its size, as with counts"

    @property
    def label(self) -> str:
        return "square root"

    @property
    def refused(self) -> str:
        return "below 0"

    def accepts(self, values: Array) -> Array:
        return values >= 0

    def compute(self, values: Array) -> Array:
        return np.asarray(np.sqrt(values))

    def _undo(self, block: Block) -> Array:
        return np.asarray(np.square(block.values))

    def learn(self, rows: Rows) -> Learned:
        return Learned(self.apply, invert=partial(self._on_columns, self._undo), redo=Redo.NEEDLESS)


@dataclass(frozen=True, repr=False)
class CLR(Formula):
    """The centered log-ratio: the log of each cell plus `offset`, less the row's mean log."""

    offset: Annotated[float, _OFFSET] = 0.0
    columns: Annotated[Collection[str] | None, _SOME] = None

    title = "CLR"
    assumes = "the columns are parts of a whole, so only their ratios carry information"
    takes_logs = True
    normalizes_rows = True
    takes_compositions = True

    @property
    def label(self) -> str:
        return f"centered log-ratio (+{self.offset:g})" if self.offset else "centered log-ratio"

    def usual_name(self) -> str:
        some = "" if self.columns is None else f" of {few(self.columns, 'variable') or 'nothing'}"
        offset = f" with a pseudocount of {self.offset:g}" if self.offset else ""
        return f"centered log-ratio transformation{some}{offset}"

    @property
    def refused(self) -> str:
        return f"at or below {-self.offset:zg}"

    def accepts(self, values: Array) -> Array:
        return values > -self.offset

    def compute(self, values: Array) -> Array:
        return center_rows(_log(values, self.offset))

    def learn(self, rows: Rows) -> Learned:
        idle = self.columns is not None and not len(rows.columns.among(self.columns))
        return Learned(
            self.apply,
            invert=self.apply if idle else None,
            size=partial(self._size, rows.columns),
            redo=Redo.NEEDLESS,
        )

    def _size(self, columns: Columns, size: Array, before: Array, after: Array) -> Array:
        return _only_in(self.columns, columns, rounding.logged(size, before, after), size)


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
    keeps_amounts = True
    reads_raw_values = True
    accepts_missing = True

    def describe(self) -> str:
        if not 0 < len(self.factors) <= _NAMED_UNITS:
            return f"new units for {len(self.factors):,} columns"
        return ", ".join(f"{name} ×{number(factor)}" for name, factor in self.factors.items())

    def usual_name(self) -> str:
        if not 0 < len(self.factors) <= _NAMED_UNITS:
            return f"a change of units in {len(self.factors):,} variables"
        return f"a change of units ({self.describe()})"

    @property
    def linear(self) -> bool:
        return True

    @property
    def multiplier(self) -> Mapping[str, float]:
        return self.factors

    def learn(self, rows: Rows) -> Learned:
        factors = np.array([self.factors.get(name, 1.0) for name in rows.columns.names])
        return Learned(
            partial(self._multiply, factors),
            invert=partial(self._multiply, 1 / factors),
            redo=Redo.NEEDLESS,
        )

    def _multiply(self, factors: Array, block: Block) -> Array:
        return np.asarray(block.values * factors)
