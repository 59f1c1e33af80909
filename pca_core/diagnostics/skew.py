"""The check for columns that span orders of magnitude."""

from collections.abc import Iterator

import numpy as np

from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import transformed, unskewed
from pca_core.fitting.stages import Stage, prepare
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.order import transform_index
from pca_core.steps.recipe import cleaning, with_steps
from pca_core.steps.transforms import Log, Sqrt

_FEWEST_VALUES = 10
# A skewed column's 99th percentile is this many times its 1st, and its 90th this many its median.
_SPAN = 50
_TAIL = 3
# From this many columns on, they are of one kind, such as genes, and must stay on one scale.
_ALIKE = 200
_MANY = 50
# Below this, log(1 + x) hardly bends the values.
_LARGE = 3


def _before_transform(context: CheckContext) -> tuple[Stage, Array]:
    """The rows at the place where the fix would put its step, and a sample of them."""
    recipe = context.recipe
    pipeline = recipe.pipeline
    ahead = [step for step in pipeline[: transform_index(pipeline)] if not step.fills_missing]
    if not ahead:
        return context.rows, context.some
    rows = prepare(context.data, with_steps(cleaning(recipe), ahead))
    return rows, rows.take(sample_rows(len(rows.positions), len(context.some)))


def _mostly(skewed: Array) -> bool:
    if len(skewed) >= _ALIKE:
        return True
    return bool(skewed.mean() > (0.1 if len(skewed) >= _MANY else 0.5))


def skew(context: CheckContext) -> Iterator[Finding]:
    if context.fitted.rows.previous is not None or context.rows.moments.count < _FEWEST_VALUES:
        return
    rows, some = _before_transform(context)
    low = rows.moments.low
    settled = unskewed(context.recipe, rows.features) | context.filtered_out
    if settled.issuperset(rows.features):
        return
    ordered = np.where(some > 0, some, np.nan)
    ordered.sort(axis=0)
    present = (ordered > 0).sum(axis=0)
    # Quantiles, so that one typo or code does not make a column look skewed.
    places = np.outer([0.01, 0.5, 0.9, 0.99], np.maximum(present - 1, 0)).astype(int)
    bottom, middle, upper, top = np.take_along_axis(ordered, places, axis=0)
    skewed = (
        (low >= 0)
        & (present >= _FEWEST_VALUES)
        & (top / _SPAN >= bottom)
        & (upper / _TAIL >= middle)
    )
    skewed &= [name not in settled for name in rows.features]
    if not skewed.any():
        return
    names = [rows.features[j] for j in np.flatnonzero(skewed)]
    everything = _mostly(skewed) and low.min() >= 0
    if low[skewed | everything].min() > 0:
        transform: Log | Sqrt = Log()
    else:
        transform = Log(1) if np.median(upper[skewed]) > _LARGE else Sqrt()
    message = (
        f"{context.names(names)} {'spans' if len(names) == 1 else 'span'} orders of magnitude, so "
        "the few largest values count for far more than the others."
    )
    which = "all columns" if everything else context.names(names)
    fix = transformed(
        context.data.features, context.rows.features if everything else names, transform
    )
    yield context.finding("skew", names, message, f"Take the {transform.label} of {which}", fix)
