"""Steps that reshape each column by its own distribution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import Number, refusal
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import mean_ranks
from pca_core.numerics.transforms import most_likely_power
from pca_core.steps import rounding
from pca_core.steps.contract import Block, Family, Learned, Rows, Step, Unfit
from pca_core.steps.transforms import Log
from pca_core.wording import count

# About a minute.
_MOST_OPERATIONS = 1.2e11


def _by_column(functions: Sequence[Callable[[Array], Array]], block: Block) -> Array:
    return np.array([each(x) for each, x in zip(functions, block.values.T, strict=True)]).T


@dataclass(frozen=True, repr=False)
class YeoJohnson(Step):
    """Each column by the power that makes it most nearly normal, by maximum likelihood."""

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
        if self.operations(*block.values.shape) > _MOST_OPERATIONS:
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
    """Pulls each column's values in to its quantiles at `share` and `1 - share`."""

    share: Annotated[float, Number(0, 0.5, label="Share at each end")] = 0.01

    title = "Clip"
    family = Family.TRANSFORM
    assumes = "the most extreme values of a column are faults, not findings"
    keeps_amounts = True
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
