"""Tables beyond memory: Dask runs the same fitted steps on each partition."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pca_core.data.labels import Codes
from pca_core.data.partitions import Partitions, tree_reduce
from pca_core.fitting.cleaning import read_frame
from pca_core.fitting.pipeline import FittedStep, Projection, StepFailed, run
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import (
    Moments,
    Profile,
    join_profiles,
    merge,
    profile,
    summarize_table,
)
from pca_core.steps.contract import Block, Columns
from pca_core.steps.recipe import Recipe

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """What a worker needs to turn a partition into prepared rows. It holds no row."""

    cleaning: Recipe
    columns: Columns
    codes: Codes
    fitted_steps: tuple[FittedStep, ...]

    def rows(self, part: pd.DataFrame) -> Block | None:
        try:
            return run(self.fitted_steps, read_frame(self.cleaning, self.columns, self.codes, part))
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
    """Apply `each` to every partition that has rows, and join the results."""
    joined: list[T] = tree_reduce(
        frame, partial(_each_part, plan, each), partial(_join_parts, join)
    )
    return joined[0]


def _profile_part(recipe: Recipe, columns: Columns, codes: Codes, part: pd.DataFrame) -> Profile:
    return profile(read_frame(recipe, columns, codes, part).values)


def profile_partitions(frame: Any, recipe: Recipe, columns: Columns, codes: Codes) -> Profile:
    """Profile the columns, over the rows that the recipe keeps."""
    return tree_reduce(frame, partial(_profile_part, recipe, columns, codes), join_profiles)


def _scores(plan: Plan, projection: Projection, part: pd.DataFrame) -> tuple[Array, Array]:
    """Return the positions of a partition's rows that are kept, and their scores."""
    block = plan.rows(part)
    if block is None:
        return np.empty(0, int), np.empty((0, projection.vectors.shape[1]))
    return block.positions, projection(block.values)


def _score_frame(
    plan: Plan, projection: Projection, names: list[str], part: pd.DataFrame
) -> pd.DataFrame:
    positions, table = _scores(plan, projection, part)
    return pd.DataFrame(table, part.index[positions], names)


def score_partitions(
    partitions: Partitions, plan: Plan, projection: Projection, names: list[str]
) -> Any:
    """Return a Dask frame of scores."""
    meta = pd.DataFrame(np.empty((0, len(names))), partitions.empty_index, names)
    each = partial(_score_frame, plan, projection, names)
    return partitions.frame.map_partitions(each, meta=meta)


def _joint_moments(sides: list[tuple[Plan, Projection]], part: pd.DataFrame) -> list[Moments]:
    (rows_a, a), (rows_b, b) = (_scores(*side, part) for side in sides)
    _, in_a, in_b = np.intersect1d(rows_a, rows_b, assume_unique=True, return_indices=True)
    return [summarize_table(np.hstack([a[in_a], b[in_b]]))] if len(in_a) else []


def summarize_joint_scores(frame: Any, sides: list[tuple[Plan, Projection]]) -> Moments | None:
    """Summarize two sets of scores side by side, over the rows that have both."""
    joined = tree_reduce(frame, partial(_joint_moments, sides), partial(_join_parts, merge))
    return joined[0] if joined else None
