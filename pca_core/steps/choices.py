"""The options of each recipe step. A new option is one entry here.

`python` and `r` hold the same computation as source code, over a table `x`, for exported scripts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.numerics.moments import Array


@dataclass(frozen=True)
class Spread:
    """What a scaling may divide by. The costly measures are computed only when asked for."""

    sd: Array
    get_range: Callable[[], Array]
    get_iqr: Callable[[], Array]

    @cached_property
    def iqr(self) -> Array:
        return self.get_iqr()


@dataclass(frozen=True)
class Scaling:
    label: str
    assumes: str
    divisor: Callable[[Spread], Array]
    python: str
    r: str

    def divisors(self, spread: Spread) -> Array:
        """A spread of 0 divides by 1."""
        return np.where(spread.sd > 0, self.divisor(spread), 1.0)


SCALINGS = {
    "none": Scaling(
        "unscaled",
        "the columns' units are comparable, so a larger spread should count for more",
        lambda spread: np.ones_like(spread.sd),
        "1 + 0 * x.std()",
        "rep(1, ncol(x))",
    ),
    "standard": Scaling(
        "standardized",
        "every column deserves an equal say, even a noisy minor one",
        lambda spread: spread.sd,
        "x.std()",
        "apply(x, 2, sd)",
    ),
    "pareto": Scaling(
        "Pareto-scaled",
        "a larger spread should count for more, but less than in proportion",
        lambda spread: np.sqrt(spread.sd),
        "x.std() ** 0.5",
        "sqrt(apply(x, 2, sd))",
    ),
    "range": Scaling(
        "range-scaled",
        "each column's smallest and largest values are real limits, not accidents",
        lambda spread: spread.get_range(),
        "x.max() - x.min()",
        "apply(x, 2, max) - apply(x, 2, min)",
    ),
    "robust": Scaling(
        "robust-scaled",
        "the middle half of each column sets its unit; outliers keep their full pull",
        lambda spread: np.where(spread.iqr > 0, spread.iqr, spread.sd),
        "(x.quantile(0.75) - x.quantile(0.25)).replace(0, np.nan).fillna(x.std())",
        "apply(x, 2, function(v) if (IQR(v) > 0) IQR(v) else sd(v))",
    ),
}


@dataclass(frozen=True)
class Transform:
    label: str
    apply: Callable[[Array], Array]
    python: str
    r: str
    accepts: Callable[[Array], Array] = np.isfinite
    refused: str = "that are not finite"
    inverse: Callable[[Array], Array] | None = None


def center_rows(x: Array) -> Array:
    once = x - x.mean(axis=1, keepdims=True)
    # Twice, so that rows sum to zero within the rounding of the result, not of the input.
    return np.asarray(once - once.mean(axis=1, keepdims=True))


TRANSFORMS = {
    "none": Transform("no transform", lambda x: x, "x", "x"),
    "log": Transform(
        "log", np.log, "np.log(x)", "log(x)", lambda x: x > 0, "at or below 0", np.exp
    ),
    "log1p": Transform(
        "log(1 + x)",
        np.log1p,
        "np.log1p(x)",
        "log1p(x)",
        lambda x: x > -1,
        "at or below -1",
        np.expm1,
    ),
    "sqrt": Transform(
        "square root", np.sqrt, "np.sqrt(x)", "sqrt(x)", lambda x: x >= 0, "below 0", np.square
    ),
    "clr": Transform(
        "centered log-ratio",
        lambda x: center_rows(np.log(x)),
        "np.log(x).sub(np.log(x).mean(axis=1), axis=0)",
        "log(x) - rowMeans(log(x))",
        lambda x: x > 0,
        "at or below 0",
    ),
}


@dataclass(frozen=True)
class Normalization:
    """`cannot` marks the rows that it is undefined for, and `because` says what is wrong."""

    label: str
    apply: Callable[[Array], Array]
    python: str
    r: str
    cannot: Callable[[Array], Array] = lambda x: np.zeros(len(x), bool)
    because: str = ""


NORMALIZATIONS = {
    "none": Normalization("rows as they are", lambda x: x, "x", "x"),
    "total": Normalization(
        "rows divided by their total",
        lambda x: x / x.sum(axis=1, keepdims=True),
        "x.div(x.sum(axis=1), axis=0)",
        "x / rowSums(x)",
        lambda x: np.abs(x.sum(axis=1)) <= 1e-14 * np.abs(x).sum(axis=1),
        "a total of 0",
    ),
    "center": Normalization(
        "row means subtracted", center_rows, "x.sub(x.mean(axis=1), axis=0)", "x - rowMeans(x)"
    ),
    "snv": Normalization(
        "standard normal variate",
        lambda x: center_rows(x) / x.std(axis=1, ddof=1, keepdims=True),
        "x.sub(x.mean(axis=1), axis=0).div(x.std(axis=1), axis=0)",
        "(x - rowMeans(x)) / apply(x, 1, sd)",
        lambda x: x.min(axis=1) == x.max(axis=1),
        "the same value in every column",
    ),
}

MISSING = {
    "drop": "incomplete rows dropped",
    "mean": "gaps filled with the mean",
    "median": "gaps filled with the median",
    "neighbors": "gaps filled from similar rows",
}

DIFFERENCES = {"none": "levels", "difference": "differences", "log-return": "log returns"}
