"""Which columns span orders of magnitude, and the transform that suits them.

The thresholds are conventions, set so that a column of ordinary spread is left alone.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.limits import CHECK_SAMPLE
from pca_core.fitting.decomposition import Decomposition
from pca_core.fitting.stages import Stage, prepare
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.contract import Step, features_named
from pca_core.steps.order import transform_index, with_fill_placed
from pca_core.steps.recipe import Recipe, cleaning, with_pipeline, with_steps
from pca_core.steps.transforms import Log, Sqrt

# With fewer positive values, a column has no 90th percentile to speak of.
_FEWEST_VALUES = 10
# A skewed column's 99th percentile is this many times its 1st, and its 90th this many its median.
_SPAN = 50
_TAIL = 3
# From this many columns on, they are of one kind, such as genes, and must stay on one scale.
_ALIKE = 200
# From this many on, they are taken to be of one kind if a tenth of them are skewed.
_MANY = 50
# Below this, log(1 + x) hardly bends the values.
_LARGE = 3


@dataclass(frozen=True)
class Skewness:
    """The skewed `columns`, and the `step` for them.

    If `is_general`, so many are skewed that `to_transform` holds all columns, and else only them.
    """

    columns: tuple[str, ...]
    step: Log | Sqrt
    to_transform: tuple[str, ...]
    is_general: bool


def acted_on(steps: Iterable[Step], columns: Collection[str]) -> set[str]:
    """Return those of the columns that any of the steps acts on."""
    return {name for step in steps for name in features_named(step) or columns} & set(columns)


def unskewed(recipe: Recipe, columns: Collection[str]) -> set[str]:
    """Find those of the columns whose skew a step already reduces."""
    return acted_on((step for step in recipe.pipeline if step.reduces_skew), columns)


def with_transform(
    features: Sequence[str], columns: Collection[str], step: Log | Sqrt, recipe: Recipe
) -> Recipe:
    """Add a transform for those of the columns whose skew no step reduces yet."""
    done = unskewed(recipe, columns)
    left = [column for column in columns if column not in done]
    if not left:
        return recipe
    if not set(left) >= set(features) - set(recipe.exclude_columns):
        step = replace(step, columns=left)
    steps = list(recipe.pipeline)
    steps.insert(transform_index(steps), step)
    return with_pipeline(recipe, with_fill_placed(steps))


def _before_transform(fitted: Decomposition) -> tuple[Stage, Array]:
    """Return the rows that a new transform would be given, and a sample of their values."""
    pipeline, as_read = fitted.recipe.pipeline, cleaning(fitted.recipe)
    ahead = [step for step in pipeline[: transform_index(pipeline)] if not step.fills_missing]
    rows = prepare(fitted.data, with_steps(as_read, ahead) if ahead else as_read)
    some = sample_rows(len(rows.positions), CHECK_SAMPLE.rows(len(rows.cleaned.features)))
    return rows, rows.take(some) if ahead else rows.cleaned.raw(rows.positions[some])


def _is_general(skewed: Array) -> bool:
    if len(skewed) >= _ALIKE:
        return True
    return bool(skewed.mean() > (0.1 if len(skewed) >= _MANY else 0.5))


@cached(8)
def skewness(fitted: Decomposition) -> Skewness | None:
    """Find the fitted columns that are skewed, and whose skew no step reduces yet."""
    if fitted.rows.previous is not None or fitted.n_rows < _FEWEST_VALUES:
        return None
    rows, some = _before_transform(fitted)
    settled = unskewed(fitted.recipe, rows.features)
    if set(fitted.columns) <= set(fitted.input_columns):
        settled |= set(fitted.input_columns) - set(fitted.columns)  # A filter left these out.
    if settled.issuperset(rows.features):
        return None
    low = rows.moments.low
    ordered = np.where(some > 0, some, np.nan)
    ordered.sort(axis=0)
    present = (ordered > 0).sum(axis=0)
    # Quantiles, so that one typo or code does not make a column look skewed.
    ranks = np.outer([0.01, 0.5, 0.9, 0.99], np.maximum(present - 1, 0)).astype(int)
    bottom, middle, upper, top = np.take_along_axis(ordered, ranks, axis=0)
    skewed = (
        (low >= 0)
        & (present >= _FEWEST_VALUES)
        & (top / _SPAN >= bottom)
        & (upper / _TAIL >= middle)
    )
    skewed &= [name not in settled for name in rows.features]
    if not skewed.any():
        return None
    names = tuple(rows.features[j] for j in np.flatnonzero(skewed))
    is_general = _is_general(skewed) and bool(low.min() >= 0)
    if low[skewed | is_general].min() > 0:
        step: Log | Sqrt = Log()
    else:
        step = Log(1) if np.median(upper[skewed]) > _LARGE else Sqrt()
    return Skewness(names, step, rows.features if is_general else names, is_general)
