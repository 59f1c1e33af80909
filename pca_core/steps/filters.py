"""Steps that keep some of the columns, judged as the earlier steps left them."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from pca_core.arguments import Number, Whole
from pca_core.numerics.arrays import Array
from pca_core.steps.contract import (
    Block,
    Columns,
    Family,
    Learned,
    Rows,
    Step,
    Unfit,
    add_up,
    profile_of,
)
from pca_core.wording import count


def _pick(kept: Array, block: Block) -> Array:
    return np.asarray(block.values[:, kept])


def _pad(kept: Array, width: int, block: Block) -> Array:
    """Restore the original width, with missing values in the columns that were filtered out."""
    values = np.full((len(block.values), width), np.nan)
    values[:, kept] = block.values
    return values


def _kept_size(kept: Array, size: Array, before: Array, after: Array) -> Array:
    return np.asarray(size[kept])


def _keep_columns(kept: Array, columns: Columns) -> Learned:
    return Learned(
        partial(_pick, kept),
        columns=columns.pick(kept),
        invert=partial(_pad, kept, len(columns)),
        size=partial(_kept_size, kept),
    )


@dataclass(frozen=True, repr=False)
class MostVariable(Step):
    """Keeps the `n` columns with the largest variance at this point. A tie goes to the first."""

    n: Annotated[int, Whole(1, start=500, label="Columns to keep")]

    title = "Most variable"
    family = Family.FILTER
    assumes = "the signal is in the columns that vary most at this point"
    keeps_abundances = True
    ranks_by_variance = True
    accepts_missing = True

    def describe(self) -> str:
        return f"the {count(self.n, 'most variable column')}"

    def usual_name(self) -> str:
        return f"selection of the {count(self.n, 'variable')} with the highest variance"

    def learn(self, rows: Rows) -> Learned:
        ranked = np.argsort(-profile_of(rows).sd, kind="stable")
        return _keep_columns(np.sort(ranked[: self.n]), rows.columns)


@dataclass(frozen=True, repr=False)
class Detected(Step):
    """Keeps the columns that reach `at_least` in `rows` rows or more."""

    at_least: Annotated[float, Number(start=10, label="A value of at least")]
    rows: Annotated[int, Whole(1, start=3, label="In this many rows or more")]

    title = "Detected"
    family = Family.FILTER
    assumes = "a column that is nearly always low holds only noise"
    keeps_abundances = True
    reads_raw_values = True
    accepts_missing = True

    def describe(self) -> str:
        return f"columns that reach {self.at_least:g} in {count(self.rows, 'row')}"

    def usual_name(self) -> str:
        rows = count(self.rows, "observation")
        return f"selection of the variables that reached {self.at_least:g} in at least {rows}"

    def _reached(self, block: Block) -> Array:
        return np.asarray(np.sum(block.values >= self.at_least, axis=0))

    def learn(self, rows: Rows) -> Learned:
        kept = np.flatnonzero(rows.reduce(self._reached, add_up) >= self.rows)
        if not len(kept):
            raise Unfit(
                f"No column reaches {self.at_least:g} in {count(self.rows, 'row')}. Ask for less, "
                "or put Detected ahead of the steps that shrink the values.",
                [],
            )
        return _keep_columns(kept, rows.columns)
