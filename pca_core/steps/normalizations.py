"""Steps that make rows comparable: each on its own, or against a reference from all rows."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import Choice, Number
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import center_rows, mean_ranks, medians
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Code,
    Family,
    Learned,
    Redo,
    Rows,
    Script,
    Step,
    Unfit,
    add_up,
    cells_by_column,
    refuse_rows,
)
from pca_core.wording import number

# A total this small beside the row's values is only rounding.
_NO_TOTAL = 1e-14
PER_MILLION = 1e6
_SORTING_COST = 300


@dataclass(frozen=True, repr=False)
class Total(Step):
    """Scales each row so that it sums to `to`."""

    to: Annotated[float, Number(0, above=True, label="Each row sums to")] = 1.0

    title = "Total"
    family = Family.NORMALIZE
    assumes = "a row's total is an accident, such as sequencing depth or body size"
    keeps_amounts = True
    normalizes_rows = True
    divides_rows = True
    takes_compositions = True

    def describe(self) -> str:
        if self.to == 1:
            return "rows divided by their total"
        return f"rows scaled to a total of {number(self.to)}"

    def learn(self, rows: Rows) -> Learned:
        return Learned(self._divide, redo=Redo.NEEDLESS)

    def _divide(self, block: Block) -> Array:
        totals = block.values.sum(axis=1)
        empty = np.abs(totals) <= _NO_TOTAL * np.abs(block.values).sum(axis=1)
        refuse_rows(self, block, empty, "a total of 0")
        return np.asarray(block.values / (totals[:, None] / self.to))

    def python(self, script: Script) -> Code:
        return Code(f"x = x.div(x.sum(axis=1), axis=0) * {self.to!r}")

    def r(self, script: Script) -> str:
        return f"x <- x / rowSums(x) * {self.to!r}"


@dataclass(frozen=True, repr=False)
class CenterRows(Step):
    """Subtracts each row's mean or median."""

    by: Annotated[str, Choice(("mean", "median"), label="Subtract each row's")] = "mean"

    title = "Center rows"
    family = Family.NORMALIZE
    assumes = "a row's overall level is an accident, such as a rater's generosity"
    normalizes_rows = True

    def describe(self) -> str:
        return f"row {self.by}s subtracted"

    def learn(self, rows: Rows) -> Learned:
        return Learned(self._center, size=rounding.mixed, redo=Redo.NEEDLESS)

    def _center(self, block: Block) -> Array:
        if self.by == "mean":
            return center_rows(block.values)
        return np.asarray(block.values - np.median(block.values, axis=1, keepdims=True))

    def python(self, script: Script) -> Code:
        return Code(f"x = x.sub(x.{self.by}(axis=1), axis=0)")

    def r(self, script: Script) -> str:
        return f"x <- x - apply(x, 1, {self.by})"


@dataclass(frozen=True, repr=False)
class SNV(Step):
    """The standard normal variate: each row less its mean, over its standard deviation."""

    title = "SNV"
    family = Family.NORMALIZE
    assumes = "a row's level and spread are accidents, such as light scatter"
    normalizes_rows = True

    def describe(self) -> str:
        return "standard normal variate"

    def learn(self, rows: Rows) -> Learned:
        return Learned(self._standardize, redo=Redo.NEEDLESS)

    def _standardize(self, block: Block) -> Array:
        x = block.values
        refuse_rows(self, block, x.min(axis=1) == x.max(axis=1), "the same value in every column")
        return np.asarray(center_rows(x) / x.std(axis=1, ddof=1, keepdims=True))

    def python(self, script: Script) -> Code:
        return Code("x = x.sub(x.mean(axis=1), axis=0).div(x.std(axis=1), axis=0)")

    def r(self, script: Script) -> str:
        return "x <- (x - rowMeans(x)) / apply(x, 1, sd)"


def _refuse_negative(step: Step, block: Block) -> None:
    negative = block.values < 0
    if negative.any():
        raise Unfit(
            f"{step.title} takes counts, and some values are below 0: "
            f"{cells_by_column(negative, block.columns)}. Put it ahead of the step that makes them "
            "negative, exclude those columns, or declare such values as missing."
        )


@dataclass(frozen=True, repr=False)
class SizeFactors(Step):
    """Divides each row by its median ratio to the columns' geometric means, as DESeq2 does."""

    title = "Size factors"
    family = Family.NORMALIZE
    assumes = "most columns do not differ between the rows, apart from each row's depth"
    keeps_amounts = True
    normalizes_rows = True
    divides_rows = True

    def describe(self) -> str:
        return "rows divided by size factors"

    def _log_sums(self, block: Block) -> Array:
        _refuse_negative(self, block)
        refuse_rows(self, block, np.count_nonzero(block.values, axis=1) == 0, "nothing but zeros")
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(block.values).sum(axis=0))

    def learn(self, rows: Rows) -> Learned:
        mean_logs = rows.reduce(self._log_sums, add_up) / rows.count
        usable = np.flatnonzero(np.isfinite(mean_logs))
        if not len(usable):
            raise Unfit(
                "Size factors need a column without a zero, and every column has one. Exclude the "
                "emptiest rows, or divide by the rows' totals.",
                [Total(PER_MILLION)],
            )
        return Learned(partial(self._divide, usable, mean_logs[usable]))

    def _divide(self, usable: Array, mean_logs: Array, block: Block) -> Array:
        _refuse_negative(self, block)
        counts = block.values[:, usable]
        refuse_rows(
            self, block, np.count_nonzero(counts, axis=1) == 0, "no count in any reference column"
        )
        ratios = np.log(np.where(counts > 0, counts, np.nan)) - mean_logs
        return np.asarray(block.values / np.exp(medians(ratios.T))[:, None])

    def python(self, script: Script) -> Code:
        return Code(
            "ratios = np.log(x.where(x > 0)) - self.mean_logs_\n"
            "x = x.div(np.exp(ratios.median(axis=1)), axis=0)",
            learn="self.mean_logs_ = np.log(x.where(x > 0)).mean(skipna=False)",
        )

    def r(self, script: Script) -> str:
        return (
            "logs <- log(x[, colSums(x == 0) == 0, drop = FALSE])\n"
            "x <- x / exp(apply(sweep(logs, 2, colMeans(logs)), 1, median))"
        )


@dataclass(frozen=True, repr=False)
class PQN(Step):
    """Divides each row by its median ratio to the columns' medians, where those are above 0."""

    title = "PQN"
    family = Family.NORMALIZE
    assumes = "rows differ in dilution, and most columns differ by nothing else"
    keeps_amounts = True
    normalizes_rows = True
    divides_rows = True

    def describe(self) -> str:
        return "probabilistic quotient normalization"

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
        quotients = np.median(block.values[:, usable] / reference, axis=1)
        refuse_rows(self, block, quotients <= 0, "a median ratio of 0 or less")
        return np.asarray(block.values / quotients[:, None])

    def python(self, script: Script) -> Code:
        return Code(
            "x = x.div((x / self.reference_).median(axis=1), axis=0)",
            learn="self.reference_ = x.median().where(x.median() > 0)",
        )

    def r(self, script: Script) -> str:
        return (
            "reference <- apply(x, 2, median)\n"
            "x <- x / apply(x, 1, function(row) median((row / reference)[reference > 0]))"
        )


def _sorted_sums(block: Block) -> Array:
    return np.asarray(np.sort(block.values, axis=1).sum(axis=0))


@dataclass(frozen=True, repr=False)
class Quantile(Step):
    """Gives every row the mean of the sorted rows as its distribution. Ties share their rank."""

    title = "Quantile"
    family = Family.NORMALIZE
    assumes = "all rows truly have one distribution of values, in whatever order"
    keeps_amounts = True
    normalizes_rows = True

    def describe(self) -> str:
        return "quantile normalization"

    def learn(self, rows: Rows) -> Learned:
        target = rows.reduce(_sorted_sums, add_up) / rows.count
        cost = _SORTING_COST * rows.count * len(target)
        return Learned(partial(self._match, target), size=rounding.fresh, cost=cost)

    def _match(self, target: Array, block: Block) -> Array:
        ranks = mean_ranks(block.values.T).T
        return np.asarray(np.interp(ranks, np.arange(1, len(target) + 1), target))

    def python(self, script: Script) -> Code:
        return Code(
            "x[:] = np.interp(x.rank(axis=1), 1 + np.arange(x.shape[1]), self.target_)",
            learn="self.target_ = np.sort(x, axis=1).mean(axis=0)",
        )

    def r(self, script: Script) -> str:
        return (
            "target <- rowMeans(apply(x, 1, sort))\n"
            "x[] <- approx(seq_along(target), target, t(apply(x, 1, rank)))$y"
        )
