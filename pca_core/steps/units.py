"""The step that changes units."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import ByColumn, FrozenMap, Number
from pca_core.numerics.arrays import Array
from pca_core.steps.contract import Block, Code, Family, Learned, Redo, Rows, Script, Step
from pca_core.wording import number

_NAMED_UNITS = 2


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

    def describe(self) -> str:
        if not 0 < len(self.factors) <= _NAMED_UNITS:
            return f"new units for {len(self.factors):,} columns"
        return ", ".join(f"{name} ×{number(factor)}" for name, factor in self.factors.items())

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

    def _present(self, script: Script) -> list[tuple[str, float]]:
        return [
            (script.names([name]), factor)
            for name, factor in self.factors.items()
            if name in script.columns.names
        ]

    def python(self, script: Script) -> Code:
        return Code("\n".join(f"x[{name}] *= {factor!r}" for name, factor in self._present(script)))

    def r(self, script: Script) -> str:
        lines = (f"x[, {name}] <- x[, {name}] * {by!r}" for name, by in self._present(script))
        return "\n".join(lines)
