"""Steps that make rows comparable: each on its own, or against a reference from all rows."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import Choice, Number
from pca_core.numerics.arrays import Array, as_slice
from pca_core.numerics.moments import center_rows, mean_ranks, medians
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Family,
    Learned,
    Rows,
    Step,
    Unfit,
    add_up,
    cells_by_column,
    fault_in_cells,
    refuse_rows,
)
from pca_core.wording import number

# A total this small beside the row's values is only rounding.
_ZERO_TOTAL_TOLERANCE = 1e-14
# The total of counts per million.
PER_MILLION = 1e6
# Operations for each cell, to sort and rank the rows.
_SORTING_COST = 300


def _has_observed(block: Block) -> Array:
    """Mark the rows with an observed cell. The others pass through, to be filled."""
    return np.asarray(~np.isnan(block.values).all(axis=1))


@dataclass(frozen=True, repr=False)
class Total(Step):
    """Scales each row so that it sums to `to`."""

    to: Annotated[float, Number(0, above=True, label="Each row sums to")] = 1.0

    title = "Total"
    family = Family.NORMALIZE
    assumes = "a row's total is an accident, such as sequencing depth or body size"
    keeps_abundances = True
    normalizes_rows = True
    divides_rows = True
    takes_compositions = True
    accepts_missing = True

    def describe(self) -> str:
        if self.to == 1:
            return "rows divided by their total"
        return f"rows scaled to a total of {number(self.to)}"

    def usual_name(self) -> str:
        return f"total-sum normalization of each observation to {number(self.to)}"

    def learn(self, rows: Rows) -> Learned:
        return Learned(self._divide, from_rows=False)

    def _divide(self, block: Block) -> Array:
        totals = np.nansum(block.values, axis=1)
        empty = np.abs(totals) <= _ZERO_TOTAL_TOLERANCE * np.nansum(np.abs(block.values), axis=1)
        empty &= _has_observed(block)
        refuse_rows(self, block, empty, "a total of 0")
        return np.asarray(block.values / (totals[:, None] / self.to))


@dataclass(frozen=True, repr=False)
class CenterRows(Step):
    """Subtracts each row's mean or median."""

    by: Annotated[str, Choice(("mean", "median"), label="Subtract each row's")] = "mean"

    title = "Center rows"
    family = Family.NORMALIZE
    assumes = "a row's overall level is an accident, such as a rater's generosity"
    normalizes_rows = True
    accepts_missing = True

    def describe(self) -> str:
        return f"row {self.by}s subtracted"

    def usual_name(self) -> str:
        return f"{self.by} centering of each observation"

    def learn(self, rows: Rows) -> Learned:
        return Learned(self._center, size=rounding.mixed, from_rows=False)

    def _center(self, block: Block) -> Array:
        if self.by == "mean":
            return center_rows(block.values)
        return np.asarray(block.values - medians(block.values.T)[:, None])


@dataclass(frozen=True, repr=False)
class SNV(Step):
    """The standard normal variate: each row less its mean, over its standard deviation."""

    title = "SNV"
    family = Family.NORMALIZE
    assumes = "a row's level and spread are accidents, such as light scatter"
    normalizes_rows = True
    accepts_missing = True

    def describe(self) -> str:
        return "standard normal variate"

    def usual_name(self) -> str:
        return "standard normal variate transformation (Barnes et al., 1989)"

    def learn(self, rows: Rows) -> Learned:
        return Learned(self._standardize, from_rows=False)

    def _standardize(self, block: Block) -> Array:
        x = block.values
        flat = np.fmin.reduce(x, axis=1) == np.fmax.reduce(x, axis=1)
        refuse_rows(self, block, flat, "the same value in every column")
        centered = center_rows(x)
        variances = np.nansum(centered**2, axis=1) / (np.sum(~np.isnan(x), axis=1) - 1)
        return np.asarray(centered / np.sqrt(variances)[:, None])


def _refuse_negative(step: Step, block: Block) -> None:
    negative = block.values < 0
    if negative.any():
        raise Unfit(
            f"{step.title} takes counts, and some values are below 0: "
            f"{cells_by_column(negative, block.columns)}. Put it ahead of the step that makes them "
            "negative, exclude those columns, or declare such values as missing.",
            fault=fault_in_cells(negative, block.columns, "negative values"),
        )


@dataclass(frozen=True, repr=False)
class SizeFactors(Step):
    """Divides each row by its median ratio to the columns' geometric means, as DESeq2 does."""

    title = "Size factors"
    family = Family.NORMALIZE
    assumes = "most columns do not differ between the rows, apart from each row's depth"
    keeps_abundances = True
    normalizes_rows = True
    divides_rows = True
    accepts_missing = True

    def describe(self) -> str:
        return "rows divided by size factors"

    def usual_name(self) -> str:
        return "median-of-ratios normalization (Anders and Huber, 2010)"

    def _log_sums(self, block: Block) -> Array:
        """Sum each column's logarithms. A zero or a missing value makes the sum not finite."""
        _refuse_negative(self, block)
        refuse_rows(self, block, np.count_nonzero(block.values, axis=1) == 0, "nothing but zeros")
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(block.values).sum(axis=0))

    def learn(self, rows: Rows) -> Learned:
        return self._from_mean_logs(rows.reduce(self._log_sums, add_up) / rows.count)

    def learn_block(self, block: Block) -> Learned:
        """Learn from rows that are all in one block."""
        return self._from_mean_logs(self._log_sums(block) / len(block.values))

    def _from_mean_logs(self, mean_logs: Array) -> Learned:
        usable = np.flatnonzero(np.isfinite(mean_logs))
        if not len(usable):
            raise Unfit(
                "Size factors need a column without a zero or a missing value, and every column "
                "has one. Exclude the emptiest rows, or divide by the rows' totals.",
                [Total(PER_MILLION)],
            )
        return Learned(partial(self._divide, usable, mean_logs[usable]))

    def _divide(self, usable: Array, mean_logs: Array, block: Block) -> Array:
        _refuse_negative(self, block)
        counts = block.values[:, usable]
        uncounted = ~np.any(counts > 0, axis=1) & _has_observed(block)
        refuse_rows(self, block, uncounted, "no count in any reference column")
        ratios = np.log(np.where(counts > 0, counts, np.nan)) - mean_logs
        return np.asarray(block.values / np.exp(medians(ratios.T))[:, None])


@dataclass(frozen=True, repr=False)
class PQN(Step):
    """Divides each row by its median ratio to the columns' medians, where those are above 0."""

    title = "PQN"
    family = Family.NORMALIZE
    assumes = "rows differ in dilution, and most columns differ by nothing else"
    keeps_abundances = True
    normalizes_rows = True
    divides_rows = True
    accepts_missing = True

    def describe(self) -> str:
        return "probabilistic quotient normalization"

    def usual_name(self) -> str:
        return (
            "probabilistic quotient normalization (Dieterle et al., 2006, without their prior "
            "normalization to the total)"
        )

    def learn(self, rows: Rows) -> Learned:
        reference = medians(rows.whole().values)
        usable = np.flatnonzero(reference > 0)
        if not len(usable):
            raise Unfit(
                "PQN needs a column whose median is above 0, and there is none. Put it ahead of "
                "any step that centers, or divide by the rows' totals.",
                [Total()],
            )
        return Learned(partial(self._divide, usable, reference[usable]))

    def _divide(self, usable: Array, reference: Array, block: Block) -> Array:
        quotients = medians((block.values[:, as_slice(usable)] / reference).T)
        refuse_rows(self, block, quotients <= 0, "a median ratio of 0 or less")
        return np.asarray(block.values / quotients[:, None])


def _sorted_sums(block: Block) -> Array:
    """Return the sum of the sorted rows, with the number of rows as a last element.

    An incomplete row is first interpolated to full length.
    """
    rows = np.sort(block.values[_has_observed(block)], axis=1)
    width = rows.shape[1]
    for i in np.flatnonzero(np.isnan(rows[:, -1])):
        observed = rows[i][~np.isnan(rows[i])]
        rows[i] = np.interp(
            np.linspace(0, len(observed) - 1, width), np.arange(len(observed)), observed
        )
    return np.append(rows.sum(axis=0), len(rows))


@dataclass(frozen=True, repr=False)
class Quantile(Step):
    """Gives every row the mean of the sorted rows as its distribution, as limma does.

    Ties share their rank, and an incomplete row spreads its ranks over the whole distribution.
    """

    title = "Quantile"
    family = Family.NORMALIZE
    assumes = "all rows truly have one distribution of values, in whatever order"
    keeps_abundances = True
    normalizes_rows = True
    accepts_missing = True

    def describe(self) -> str:
        return "quantile normalization"

    def usual_name(self) -> str:
        return "quantile normalization (Bolstad et al., 2003)"

    def operations(self, rows: int, columns: int) -> float:
        return _SORTING_COST * rows * columns

    def learn(self, rows: Rows) -> Learned:
        sums = rows.reduce(_sorted_sums, add_up)
        target = sums[:-1] / sums[-1]
        return Learned(partial(self._match, target), size=rounding.fresh)

    def _match(self, target: Array, block: Block) -> Array:
        ranks = mean_ranks(block.values.T).T
        last = np.sum(~np.isnan(ranks), axis=1, keepdims=True) - 1
        indices = (ranks - 1) * ((len(target) - 1) / np.maximum(last, 1))
        return np.where(np.isnan(ranks), np.nan, np.interp(indices, np.arange(len(target)), target))
