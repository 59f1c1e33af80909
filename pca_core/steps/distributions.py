"""Steps that reshape each column by its own distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import Number, refusal
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import mean_ranks
from pca_core.steps import rounding
from pca_core.steps.contract import Block, Code, Family, Learned, Redo, Rows, Script, Step, Unfit
from pca_core.steps.transforms import Log
from pca_core.wording import count

# Operations for each column, and for each cell.
_RANK_COST = (2e4, 400)
_SEARCH_COST = (2e7, 3e3)
# About a minute, and about half a second.
_MOST_OPERATIONS = 1.2e11
_MOST_TO_REPEAT = 1e9


def _cost(rates: tuple[float, float], block: Block) -> float:
    return rates[0] * len(block.columns) + rates[1] * block.values.size


_YEO_JOHNSON_R = """\
bend <- function(v, power) if (abs(power) < 1e-12) log1p(v) else expm1(power * log1p(v)) / power
yeo_johnson <- function(v, power) ifelse(v >= 0, bend(abs(v), power), -bend(abs(v), 2 - power))
x[] <- apply(x, 2, function(v) {
  if (min(v) == max(v)) return(v)
  likelihood <- function(power) {
    (power - 1) * sum(sign(v) * log1p(abs(v))) - length(v) / 2 * log(var(yeo_johnson(v, power)))
  }
  # Further out, the values overflow, or a negative power leaves nothing of their differences.
  reach <- c(-min(25 / log1p(mean(abs(v))), 300), min(300 / log1p(max(abs(v))), 300))
  if (max(v) <= 0) reach <- 2 - rev(reach) else if (min(v) < 0) reach <- c(2 - reach[2], reach[2])
  yeo_johnson(v, optimize(likelihood, reach, maximum = TRUE, tol = 1e-12)$maximum)
})"""


@dataclass(frozen=True, repr=False)
class YeoJohnson(Step):
    """Each column by the power that makes it most nearly normal, by maximum likelihood."""

    title = "Yeo-Johnson"
    family = Family.TRANSFORM
    assumes = "each column is one bell curve once it is unbent, not several groups"

    def describe(self) -> str:
        return "Yeo-Johnson transform"

    def learn(self, rows: Rows) -> Learned:
        from sklearn.preprocessing import PowerTransformer

        block = rows.whole()
        cost = _cost(_SEARCH_COST, block)
        if cost > _MOST_OPERATIONS:
            raise Unfit(
                "Yeo-Johnson searches for a power in each of "
                f"{count(len(block.columns), 'column')} of {count(rows.count, 'row')}, which "
                "would take minutes. Keep the most variable columns first, or take a log.",
                [Log(offset=1)],
            )
        power = PowerTransformer(standardize=False).fit(block.values)
        return Learned(
            partial(self._through, power.transform),
            invert=partial(self._through, power.inverse_transform),
            size=rounding.fresh,
            redo=Redo.AGAIN if cost <= _MOST_TO_REPEAT else Redo.TOO_SLOW,
            cost=cost,
        )

    def _through(self, function: Callable[[Array], Array], block: Block) -> Array:
        return function(block.values)

    def python(self, script: Script) -> Code:
        return Code(
            "x[:] = self.power_.transform(x)",
            learn="self.power_ = PowerTransformer(standardize=False).fit(x)",
            imports=("from sklearn.preprocessing import PowerTransformer",),
        )

    def r(self, script: Script) -> str:
        return _YEO_JOHNSON_R


def _interpolate(known: Array, results: Array, block: Block) -> Array:
    """`known` and `results` have one sorted row for each of the block's columns."""
    columns = zip(block.values.T, known, results, strict=True)
    return np.array([np.interp(*column) for column in columns]).T


@dataclass(frozen=True, repr=False)
class Rank(Step):
    """Each value's rank in its column. Ties get their mean rank, and new values lie in between."""

    title = "Rank"
    family = Family.TRANSFORM
    assumes = "only the order of a column's values counts, not their distances"

    def describe(self) -> str:
        return "ranks"

    def learn(self, rows: Rows) -> Learned:
        block = rows.whole()
        ordered = np.sort(block.values, axis=0)
        values = np.ascontiguousarray(ordered.T)
        ranks = np.ascontiguousarray(mean_ranks(ordered).T)
        return Learned(
            partial(_interpolate, values, ranks),
            invert=partial(_interpolate, ranks, values),
            size=rounding.fresh,
            cost=_cost(_RANK_COST, block),
        )

    def python(self, script: Script) -> Code:
        return Code(
            "for j in range(x.shape[1]):\n"
            "    x.iloc[:, j] = np.interp(x.iloc[:, j], self.values_[j], self.ranks_[j])",
            learn="self.values_ = np.sort(x, axis=0).T\nself.ranks_ = np.sort(x.rank(), axis=0).T",
        )

    def r(self, script: Script) -> str:
        return "x[] <- apply(x, 2, rank)"


@dataclass(frozen=True, repr=False)
class Clip(Step):
    """Pulls each column's values in to its quantiles at `share` and `1 - share`."""

    share: Annotated[float, Number(0, 0.5, label="Share at each end")] = 0.01

    title = "Clip"
    family = Family.TRANSFORM
    assumes = "the most extreme values of a column are faults, not findings"
    keeps_amounts = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.share == 0.5:
            raise refusal("Clip's share", self.share, "below 0.5")

    def describe(self) -> str:
        return f"{100 * self.share:g}% at each end clipped"

    def learn(self, rows: Rows) -> Learned:
        low, high = np.quantile(rows.whole().values, [self.share, 1 - self.share], axis=0)
        return Learned(partial(self._clip, low, high))

    def _clip(self, low: Array, high: Array, block: Block) -> Array:
        return np.asarray(np.clip(block.values, low, high))

    def python(self, script: Script) -> Code:
        return Code(
            "x = x.clip(self.low_, self.high_, axis=1)",
            learn=f"self.low_ = x.quantile({self.share!r})\n"
            f"self.high_ = x.quantile(1 - {self.share!r})",
        )

    def r(self, script: Script) -> str:
        return (
            "x[] <- apply(x, 2, function(v) {\n"
            f"  pmin(pmax(v, quantile(v, {self.share!r})), quantile(v, 1 - {self.share!r}))\n"
            "})"
        )
