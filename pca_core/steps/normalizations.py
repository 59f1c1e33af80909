"""Steps that make rows comparable by treating each on its own."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pca_core.arguments import Choice, Number
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import center_rows
from pca_core.steps import rounding
from pca_core.steps.contract import Block, Code, Family, Learned, Redo, Rows, Script, Step
from pca_core.steps.refusals import refuse_rows
from pca_core.wording import number

# A total this small beside the row's values is only rounding.
_NO_TOTAL = 1e-14
PER_MILLION = 1e6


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
