"""The variance-stabilizing transformation of sequencing counts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.transforms import (
    COLUMNS,
    HALVINGS,
    LEAST_DISPERSION,
    LEAST_MEAN,
    MOST_ROUNDS,
    USUAL,
    Trend,
    dispersions,
    fit_trend,
    well_expressed,
)
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Code,
    Family,
    Learned,
    Rows,
    Script,
    Step,
    Unfit,
    cells_by_column,
)
from pca_core.steps.normalizations import SizeFactors
from pca_core.steps.transforms import Log
from pca_core.wording import count

_INSTEAD = (SizeFactors(), Log(1, 2))
_DIGAMMA_COST = 300
# Twice the share of whole numbers among values that are written with one decimal.
_LEAST_WHOLE = 0.2
_FLAT = (
    "VST could not fit its usual trend, since the dispersion does not fall as the counts rise. "
    'It took one dispersion for all columns, as DESeq2 does with fitType="mean".'
)

_PYTHON_LEARN = f"""\
factors = np.exp((np.log(x.where(x > 0)) - self.mean_logs_).median(axis=1)).to_numpy()
means = x.div(factors, axis=0).mean().to_numpy()
ranked = np.argsort(means, kind="stable")
ranked = ranked[means[ranked] > {LEAST_MEAN}]
some = ranked[np.rint(np.linspace(0, len(ranked) - 1, min({COLUMNS}, len(ranked)))).astype(int)]
counts, mu = x.to_numpy()[:, some], np.maximum(np.outer(factors, means[some]), 0.5)
# Each column's dispersion: bisect the slope of its Cox-Reid adjusted likelihood.
least = np.log({LEAST_DISPERSION})
low, width = np.full(len(some), least), np.log(max(10, len(x))) - least
for _ in range({HALVINGS}):
    width /= 2
    size = np.exp(-(low + width))
    score = digamma(counts + size) - digamma(size) - np.log1p(mu / size)
    score += (mu - counts) / (mu + size)
    w = mu / (1 + mu / size)
    low += width * ((w**2).sum(axis=0) / w.sum(axis=0) / 2 > size**2 * score.sum(axis=0))
poisson = means[some] * max(len(x) / (len(x) - 1), np.mean(1 / factors))
low[(counts / factors[:, None]).var(axis=0, ddof=1) <= poisson] = least
# Their trend, a + b / mean: a gamma regression without the columns far from it.
design, trend = np.column_stack([np.ones(len(some)), 1 / means[some]]), np.array([0.1, 1])
for _ in range({MOST_ROUNDS}):
    weighted, ratio = design / (design @ trend)[:, None], np.exp(low) / (design @ trend)
    usual = (low > least) & (ratio > {USUAL[0]}) & (ratio < {USUAL[1]})
    target = np.linalg.lstsq(weighted[usual], ratio[usual], rcond=None)[0]
    if target[1] < 0:
        target = np.array([np.exp(low[usual]).mean(), 0])
    trend = np.maximum((trend + target) / 2, trend / 2)
self.knee_ = (1 + trend[1]) / trend[0]"""

_R = f"""\
means <- colMeans(x)
ranked <- order(means)[sort(means) > {LEAST_MEAN}]
some <- ranked[1 + round(seq(0, length(ranked) - 1, length.out = min({COLUMNS}, length(ranked))))]
mu <- pmax(outer(means[some], rowSums(counts) / rowSums(x)), 0.5)
poisson <- means[some] * max(nrow(x) / (nrow(x) - 1), mean(rowSums(x) / rowSums(counts)))
counts <- t(counts[, some])
# Each column's dispersion: bisect the slope of its Cox-Reid adjusted likelihood.
least <- log({LEAST_DISPERSION})
low <- rep(least, length(some))
for (width in (log(max(10, nrow(x))) - least) / 2^(1:{HALVINGS})) {{
  size <- exp(-(low + width))
  score <- digamma(counts + size) - digamma(size) - log1p(mu / size) + (mu - counts) / (mu + size)
  w <- mu / (1 + mu / size)
  low <- low + width * (rowSums(w^2) / rowSums(w) / 2 > size^2 * rowSums(score))
}}
# Their trend, a + b / mean: a gamma regression without the columns far from it.
low[apply(x[, some], 2, var) <= poisson] <- least
design <- cbind(1, 1 / means[some])
trend <- c(0.1, 1)
for (pass in 1:{MOST_ROUNDS}) {{
  expected <- drop(design %*% trend)
  ratio <- exp(low) / expected
  usual <- low > least & ratio > {USUAL[0]} & ratio < {USUAL[1]}
  target <- qr.solve((design / expected)[usual, ], ratio[usual])
  if (target[2] < 0) target <- c(mean(exp(low[usual])), 0)
  trend <- pmax((trend + target) / 2, trend / 2)
}}
knee <- (1 + trend[2]) / trend[1]
x <- 2 * asinh(sqrt(x / knee)) / log(2) + log2(knee / 4)"""


def mostly_fractional(values: Array) -> bool:
    """Return whether too few of the values above 0 are whole for them to be estimated counts.

    Salmon, kallisto and RSEM share out only the reads that fit several genes, so many of their
    counts stay whole. Normalized or logged values are whole only by chance.
    """
    fractional = np.count_nonzero(values > np.floor(values))
    return bool(fractional > (1 - _LEAST_WHOLE) * np.count_nonzero(values > 0))


def _as_counts(block: Block, estimated: bool = False) -> Block:
    """Round estimated counts, and refuse what are not counts.

    Rows of a table that is known to be `estimated` may have any share of fractions.
    """
    whole, negative = np.rint(block.values), block.values < 0
    if negative.any() or (not estimated and mostly_fractional(block.values)):
        bad = negative | (block.values != whole)
        raise Unfit(
            "VST takes raw or estimated counts, and these values are negative or not whole: "
            f"{cells_by_column(bad, block.columns)}. Put it ahead of the steps that change the "
            "counts, or use size factors and a log.",
            [] if negative.any() else _INSTEAD,
        )
    return replace(block, values=whole)


@dataclass(frozen=True, repr=False)
class VST(Step):
    """Size factors, then DESeq2's variance-stabilizing transformation, blind to any groups."""

    title = "VST"
    family = Family.TRANSFORM
    assumes = "the cells are counts, and most columns differ only by each row's depth and noise"
    needs_amounts = True
    takes_logs = True
    reduces_skew = True
    normalizes_rows = True
    divides_rows = True

    def describe(self) -> str:
        return "variance-stabilizing transformation"

    def usual_name(self) -> str:
        return (
            "median-of-ratios normalization and variance-stabilizing transformation, blind to "
            "the design (Anders and Huber, 2010)"
        )

    def operations(self, rows: int, columns: int) -> float:
        return _DIGAMMA_COST * HALVINGS * rows * min(columns, COLUMNS)

    def learn(self, rows: Rows) -> Learned:
        given = rows.whole()
        block = _as_counts(given)
        rounded = int(np.count_nonzero(block.values != given.values))
        by_size = SizeFactors().learn_block(block)
        normalized = by_size.apply(block)
        factors = block.values.sum(axis=1) / normalized.sum(axis=1)
        means = normalized.mean(axis=0)
        some = well_expressed(means)
        counts = block.values[:, some]
        trend = fit_trend(means[some], dispersions(counts, factors))
        if trend is None:
            raise Unfit(
                f"VST cannot fit a trend to the columns with a mean above {LEAST_MEAN} "
                f"({np.sum(means > LEAST_MEAN):,} of {len(means):,}). It needs many such columns, "
                "which vary more than counting noise does. Use size factors and a log.",
                _INSTEAD,
            )
        notes = [] if trend.extra_poisson else [_FLAT]
        if rounded:
            notes.append(
                f"VST rounded {count(rounded, 'fractional count')} to the nearest whole number, "
                "as DESeq2 does with estimated counts."
            )
        return Learned(
            partial(self._stabilize, by_size, trend, bool(rounded)),
            values=trend.stabilize(normalized),
            size=rounding.fresh,
            notes=tuple(notes),
        )

    def _stabilize(self, by_size: Learned, trend: Trend, estimated: bool, block: Block) -> Array:
        return trend.stabilize(by_size.apply(_as_counts(block, estimated)))

    def python(self, script: Script) -> Code:
        by_size = SizeFactors().python(script)
        return Code(
            f"x = x.round()\n{by_size.apply}\n"
            "x = 2 * np.arcsinh(np.sqrt(x / self.knee_)) / np.log(2) + np.log2(self.knee_ / 4)",
            learn=f"x = x.round()\n{by_size.learn}\n{_PYTHON_LEARN}",
            imports=("from scipy.special import digamma",),
        )

    def r(self, script: Script) -> str:
        return f"counts <- x <- round(x)\n{SizeFactors().r(script)}\n{_R}"
