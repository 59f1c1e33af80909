"""The step for rows that follow one another in time."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from pca_core.arguments import Flag, Label
from pca_core.numerics.arrays import Array
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Family,
    Learned,
    Rows,
    Step,
    Unfit,
    cells_by_column,
    fault_in_cells,
)


@dataclass(frozen=True, repr=False)
class Difference(Step):
    """Subtracts from each row the one before it, in the file's order or sorted by `order_by`.

    With `log`, the difference is between logarithms: a log return. No difference is taken across
    a dropped row, or between two subjects.
    """

    log: Annotated[bool, Flag(label="Of logarithms: log returns")] = False
    order_by: Annotated[
        str | None, Label(label="In the order of", help="By default, the file's.")
    ] = None

    title = "Difference"
    family = Family.ALONG_ROWS
    assumes = "the rows are a series in time, whose changes matter and whose levels drift"

    def describe(self) -> str:
        kind = "log returns" if self.log else "differences"
        return f"{kind} by {self.order_by}" if self.order_by else kind

    def usual_name(self) -> str:
        kind = "conversion to log returns" if self.log else "first differencing"
        return f"{kind} in the order of {self.order_by}" if self.order_by else kind

    @property
    def short_name(self) -> str:
        return "Log returns" if self.log else self.title

    @property
    def linear(self) -> bool:
        return not self.log

    def learn(self, rows: Rows) -> Learned:
        return Learned(
            self._subtract,
            order=rows.order(self.order_by),
            size=_size_of_returns if self.log else rounding.subtracted,
            from_rows=False,
        )

    def _subtract(self, block: Block) -> Array:
        assert block.previous is not None
        now, before = block.values, block.previous.values
        if not self.log:
            return np.asarray(now - before)
        if (now <= 0).any() or (before <= 0).any():
            starts = ~np.isin(block.previous.positions, block.positions)
            bad = np.vstack([now, before[starts]]) <= 0
            raise Unfit(
                "Log returns need positive values, and some are at or below 0: "
                f"{cells_by_column(bad, block.columns)}. Use differences instead.",
                [replace(self, log=False)],
                fault_in_cells(
                    (now <= 0) | (before <= 0), block.columns, "a step from or to 0 or less"
                ),
            )
        return np.asarray(np.log(now) - np.log(before))


def _size_of_returns(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a difference of logarithms."""
    logs = np.abs(np.log(np.where(before > 0, before, 1)))
    return rounding.logged(size, before, np.maximum(logs, after))
