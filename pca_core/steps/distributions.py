"""Steps that reshape each column by its own distribution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import Number, refusal
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import mean_ranks
from pca_core.numerics.transforms import LOG_LARGEST, NEAR_ASYMPTOTE, most_likely_power
from pca_core.steps import rounding
from pca_core.steps.contract import Block, Code, Family, Learned, Rows, Script, Step, Unfit
from pca_core.steps.transforms import Log
from pca_core.wording import count

# About a minute.
_MOST_OPERATIONS = 1.2e11

_YEO_JOHNSON_LEARN = f"""\
# PowerTransformer would lose the digits of a column that lies close to its asymptote.
def bend(v, power, origin):
    sign, own = np.where(v < 0, -1, 1), np.where(v < 0, 2 - power, power)
    logs = np.log1p(abs(v))
    shifted = sign * logs * exprel(own * logs) - origin
    return np.where(sign * origin > 0, -origin * np.exp(own * logs), shifted)

def origin_for(v, power):
    for sign, own in ((1, power), (-1, 2 - power)):
        if own * np.log1p(max(np.min(sign * v), 0)) < {NEAR_ASYMPTOTE}:
            return -sign / own
    return 0.0

def deviance(power, v):
    jacobian = np.sum(np.sign(v) * np.log1p(abs(v)))
    variance = bend(v, power, origin_for(v, power)).var()
    return len(v) / 2 * np.log(variance) - (power - 1) * jacobian if variance else np.inf

self.bend_, self.powers_ = bend, []
for v in x.to_numpy().T:
    v, power = v[~np.isnan(v)], 1.0
    if v.min() < v.max():
        reach = {LOG_LARGEST} / np.log1p(20 * abs(v).max())
        low, high = 2 - reach if v.min() < 0 else -reach, 2 + reach if v.max() < 0 else reach
        power = fminbound(deviance, low, high, (v,), xtol=1e-8)
    self.powers_.append((power, origin_for(v, power)))"""
_YEO_JOHNSON_R = f"""\
bend <- function(v, power) if (abs(power) < 1e-12) log1p(v) else expm1(power * log1p(v)) / power
yeo_johnson <- function(v, power) {{
  # A column that lies close to its asymptote is measured from there, which keeps its digits.
  if (power * log1p(max(min(v), 0)) < {NEAR_ASYMPTOTE}) return(exp(power * log1p(v)) / power)
  if (max(v) < 0) return(-yeo_johnson(-v, 2 - power))
  ifelse(v >= 0, bend(abs(v), power), -bend(abs(v), 2 - power))
}}
x[] <- apply(x, 2, function(column) {{
  v <- column[!is.na(column)]
  if (min(v) == max(v)) return(column)
  likelihood <- function(power) {{
    (power - 1) * sum(sign(v) * log1p(abs(v))) - length(v) / 2 * log(var(yeo_johnson(v, power)))
  }}
  reach <- {LOG_LARGEST} / log1p(20 * max(abs(v)))
  bounds <- c(if (min(v) < 0) 2 - reach else -reach, if (max(v) < 0) 2 + reach else reach)
  power <- optimize(likelihood, bounds, maximum = TRUE, tol = 1e-12)$maximum
  replace(column, !is.na(column), yeo_johnson(v, power))
}})"""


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

    def python(self, script: Script) -> Code:
        return Code(
            "for j, power in enumerate(self.powers_):\n"
            "    x.iloc[:, j] = self.bend_(x.iloc[:, j].to_numpy(), *power)",
            learn=_YEO_JOHNSON_LEARN,
            imports=("from scipy.optimize import fminbound", "from scipy.special import exprel"),
        )

    def r(self, script: Script) -> str:
        return _YEO_JOHNSON_R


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

    def python(self, script: Script) -> Code:
        return Code(
            "x = x.clip(self.low_, self.high_, axis=1)",
            learn=f"self.low_ = x.quantile({self.share!r})\n"
            f"self.high_ = x.quantile(1 - {self.share!r})",
        )

    def r(self, script: Script) -> str:
        return (
            "x[] <- apply(x, 2, function(v) {\n"
            f"  ends <- quantile(v, c({self.share!r}, 1 - {self.share!r}), na.rm = TRUE)\n"
            "  pmin(pmax(v, ends[1]), ends[2])\n"
            "})"
        )
