"""Tables beyond memory: Dask runs the same chain of steps on each partition."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pca_core.data.partitions import Partitions, tree_reduce
from pca_core.fitting.chain import Link, StepFailed, run
from pca_core.fitting.gaps import read_frame
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import Moments, merge, summarize_table
from pca_core.steps.contract import Block, Columns
from pca_core.steps.recipe import Recipe

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """What a worker needs to turn a partition into prepared rows. It holds no row."""

    cleaning: Recipe
    columns: Columns
    chain: tuple[Link, ...]

    def rows(self, part: pd.DataFrame) -> Block | None:
        try:
            return run(self.chain, read_frame(self.cleaning, self.columns, part))
        except StepFailed as error:
            message = f"{error} The counts are from one partition."
            raise StepFailed(message, error.number, error.instead) from None


def _each_part(plan: Plan, each: Callable[[Block], T], part: pd.DataFrame) -> list[T]:
    block = plan.rows(part)
    return [] if block is None else [each(block)]


def _join_parts(join: Callable[[list[T]], T], results: list[list[T]]) -> list[T]:
    present = [result for some in results for result in some]
    return [join(present)] if present else []


def reduce_partitions(
    frame: Any, plan: Plan, each: Callable[[Block], T], join: Callable[[list[T]], T]
) -> T:
    """`each` of every partition that has rows, joined."""
    joined: list[T] = tree_reduce(
        frame, partial(_each_part, plan, each), partial(_join_parts, join)
    )
    return joined[0]


@dataclass(frozen=True)
class Scorer:
    """Scores are the prepared rows, less `origin` and `offset`, times `weights`."""

    plan: Plan
    origin: Array
    offset: Array
    weights: Array

    def __call__(self, part: pd.DataFrame) -> tuple[Array, Array]:
        """The positions of a partition's rows that are kept, and their scores."""
        block = self.plan.rows(part)
        if block is None:
            return np.empty(0, int), np.empty((0, self.weights.shape[1]))
        return block.positions, (block.values - self.origin - self.offset) @ self.weights


def _score_frame(scorer: Scorer, names: list[str], part: pd.DataFrame) -> pd.DataFrame:
    positions, table = scorer(part)
    return pd.DataFrame(table, part.index[positions], names)


def dask_scores(partitions: Partitions, scorer: Scorer, names: list[str]) -> Any:
    """A Dask frame of scores."""
    meta = pd.DataFrame(np.empty((0, len(names))), partitions.empty_index, names)
    return partitions.frame.map_partitions(partial(_score_frame, scorer, names), meta=meta)


def _joint_scores(first: Scorer, second: Scorer, part: pd.DataFrame) -> list[Moments]:
    rows_a, a = first(part)
    rows_b, b = second(part)
    _, in_a, in_b = np.intersect1d(rows_a, rows_b, assume_unique=True, return_indices=True)
    return [summarize_table(np.hstack([a[in_a], b[in_b]]))] if len(in_a) else []


def summarize_dask_scores(partitions: Partitions, first: Scorer, second: Scorer) -> Moments | None:
    """The moments of both sets of scores side by side, over the rows that have both."""
    each = partial(_joint_scores, first, second)
    joined = tree_reduce(partitions.frame, each, partial(_join_parts, merge))
    return joined[0] if joined else None
