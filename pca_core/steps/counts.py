"""The variance-stabilizing transformation of sequencing counts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.transforms import (
    COLUMNS,
    HALVINGS,
    LEAST_MEAN,
    Trend,
    dispersions,
    fit_trend,
    well_expressed,
)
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
from pca_core.steps.normalizations import SizeFactors
from pca_core.steps.transforms import Log
from pca_core.wording import count

_SIZE_FACTORS_AND_LOG = (SizeFactors(), Log(1, 2))
# Operations for each cell in one bisection step of the dispersions, mostly the digamma function.
_DIGAMMA_COST = 300
# A convention: twice the share of whole numbers among values that are written with one decimal.
_MIN_WHOLE_SHARE = 0.2
_CONSTANT_DISPERSION_NOTE = (
    "VST could not fit its usual trend, since the dispersion does not fall as the counts rise. "
    'It took one dispersion for all columns, as DESeq2 does with fitType="mean".'
)


def mostly_fractional(values: Array) -> bool:
    """Return whether too few of the values above 0 are whole for them to be estimated counts.

    Salmon, kallisto and RSEM share out only the reads that fit several genes, so many of their
    counts stay whole. Normalized or logged values are whole only by chance.
    """
    fractional = np.count_nonzero(values > np.floor(values))
    return bool(fractional > (1 - _MIN_WHOLE_SHARE) * np.count_nonzero(values > 0))


def _as_counts(block: Block, estimated: bool = False) -> Block:
    """Round a block's values to counts, and refuse values that cannot be counts.

    If the training rows were `estimated` counts, new rows may hold any share of fractions.
    """
    whole, negative = np.rint(block.values), block.values < 0
    bad = negative | (block.values != whole)
    if bad.any() and (negative.any() or (not estimated and mostly_fractional(block.values))):
        raise Unfit(
            "VST takes raw or estimated counts, and these values are negative or not whole: "
            f"{cells_by_column(bad, block.columns)}. Put it ahead of the steps that change the "
            "counts, or use size factors and a log.",
            [] if negative.any() else _SIZE_FACTORS_AND_LOG,
            fault_in_cells(negative, block.columns, "negative values")
            if negative.any()
            else fault_in_cells(bad & ~np.isnan(whole), block.columns, "fractions"),
        )
    return replace(block, values=whole)


@dataclass(frozen=True, repr=False)
class VST(Step):
    """Size factors, then DESeq2's variance-stabilizing transformation, blind to any groups."""

    title = "VST"
    family = Family.TRANSFORM
    assumes = "the cells are counts, and most columns differ only by each row's depth and noise"
    needs_nonnegative = True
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
                _SIZE_FACTORS_AND_LOG,
            )
        notes = [] if trend.extra_poisson else [_CONSTANT_DISPERSION_NOTE]
        name = self.usual_name()
        if not trend.extra_poisson:
            name += ", with one dispersion for all variables in place of a trend"
        if rounded:
            name += ", on counts rounded to whole numbers"
            notes.append(
                f"VST rounded {count(rounded, 'fractional count')} to the nearest whole number, "
                "as DESeq2 does with estimated counts."
            )
        return Learned(
            partial(self._stabilize, by_size, trend, bool(rounded)),
            values=trend.stabilize(normalized),
            size=rounding.fresh,
            usual_name=name,
            notes=tuple(notes),
        )

    def _stabilize(self, by_size: Learned, trend: Trend, estimated: bool, block: Block) -> Array:
        return trend.stabilize(by_size.apply(_as_counts(block, estimated)))
