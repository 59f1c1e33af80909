"""The bootstrap of a PCA: draw row numbers, redo the steps, scale, and decompose."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pca_core.fitting.fit import Fit, unit_factors
from pca_core.inference.relearning import Pool
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import interquartile_range, medians
from pca_core.numerics.leading import largest, leading
from pca_core.numerics.moments import column_norms, unit_columns
from pca_core.steps.contract import Block
from pca_core.steps.scalings import SCALINGS, Spread

_MANY_CELLS = 1_000_000
# A component this far below PC1 still has three correct digits in single precision.
_WITHIN_REACH = 0.01
# A variance within this many roundings of the mean square that it came from is 0.
_ROUNDINGS = 1_000


@dataclass(frozen=True, eq=False)
class Resample:
    """A resample's leading eigenvectors, as columns, and their shares of its variance."""

    vectors: Array
    shares: Array

    @classmethod
    def of(cls, values: Array, vectors: Array, total: float, size: int) -> "Resample":
        """Turn eigenvalues into shares, padded with zeros to `size` components."""
        if missing := size - len(values):
            values = np.pad(values, (0, missing))
            vectors = np.pad(vectors, ((0, 0), (0, missing)))
        return cls(vectors, values / (total or 1))


def scale_factors(fitted: Fit, spread: Spread, units: Array) -> Array:
    """Return the factor by which the recipe scales each column of a resample.

    `units` converts the columns, and their `spread`, to the recipe's units. The factors are divided
    by PC1's standard deviation, so that no square overflows.
    """
    converted = Spread(
        spread.sd * units, lambda: spread.get_range() * units, lambda: spread.iqr * units
    )
    return np.asarray(units / SCALINGS[fitted.recipe.scale].divisors(converted) / fitted.sd[0])


def _refit(fitted: Fit, block: Block, size: int) -> Resample:
    """Center, scale and decompose a resample's rows."""
    values, names = block.values, block.columns.names
    # Shift first, so that a constant column becomes exactly 0.
    centered = values - values[0]
    centered -= centered.mean(axis=0)
    spread = Spread(
        column_norms(centered) / np.sqrt(len(values) - 1),
        lambda: np.ptp(values, axis=0),
        lambda: interquartile_range(values.T.copy()),
    )
    factors = scale_factors(fitted, spread, unit_factors(fitted.recipe, names))
    table = (centered if fitted.recipe.center else values) * factors
    resample = Resample.of(*leading(table, size), np.einsum("ij,ij->", table, table), size)
    if names == fitted.columns:
        return resample
    # A step chose other columns. Those of the fit that it left out have weight 0.
    weights = pd.DataFrame(resample.vectors, list(names))
    return replace(resample, vectors=weights.reindex(fitted.columns, fill_value=0).to_numpy())


def plain_resamples(
    fitted: Fit, pool: Pool, rng: np.random.Generator, size: int
) -> Iterator[Resample]:
    """Yield the first `size` components of one resample after another."""
    while True:
        yield _refit(fitted, pool.redo_steps(pool.design.draw(rng)), size)


def precision(fitted: Fit) -> type[np.floating]:
    """Choose single precision for a large, wide table that allows it: that halves the time."""
    n, width = fitted.n_rows, len(fitted.columns)
    is_resolved = fitted.sd[-1] > _WITHIN_REACH * fitted.sd[0]
    return np.float32 if width > n and n * width >= _MANY_CELLS and is_resolved else np.float64


def _spread(deviations: Array, squares: Array, drawn: Array) -> Spread:
    """Measure the columns' spread over the drawn rows, from a table and its squared cells."""
    n = len(drawn)
    frequencies = (np.bincount(drawn, minlength=len(deviations)) / n).astype(deviations.dtype)
    mean_square = frequencies @ squares
    variance = mean_square - (frequencies @ deviations) ** 2
    variance[variance < _ROUNDINGS * np.finfo(variance.dtype).eps * mean_square] = 0
    return Spread(
        np.sqrt(variance * n / (n - 1)),
        lambda: np.ptp(deviations[frequencies > 0], axis=0),
        lambda: interquartile_range(deviations[drawn].T.copy()),
    )


def wide_resamples(
    fitted: Fit, pool: Pool, rng: np.random.Generator, size: int
) -> Iterator[Resample]:
    """Yield the same as `plain_resamples` through the rows' Gram matrix, if no step learns.

    Only the distinct rows of a resample enter that matrix. Without scaling, it is computed once.
    """
    recipe, prepared, dtype = fitted.recipe, pool.prepared.values, precision(fitted)
    unit = fitted.multiplier / fitted.sd[0]
    units = unit_factors(recipe, fitted.columns) / unit
    # About the median, a resample that lacks an outlier loses no digits to it.
    deviations = ((prepared - medians(prepared)) * unit).astype(dtype, order="C")
    table = deviations if recipe.center else (prepared * unit).astype(dtype, order="C")
    squares = deviations**2
    whole_gram = table @ table.T
    while True:
        drawn = pool.design.draw(rng)
        distinct, counts = np.unique(drawn, return_counts=True)
        if recipe.scale == "none":
            # To give the other rows no weight is faster than to copy these.
            rows, places = table, distinct
            gram = whole_gram[np.ix_(distinct, distinct)]
        else:
            rows, places = table.take(distinct, axis=0), np.arange(len(distinct))
            spread = _spread(deviations, squares, drawn)
            factors = scale_factors(fitted, spread, units)
            # Centering must leave exactly nothing of a column that is constant in this resample.
            rows *= np.where(recipe.center & (spread.sd == 0), 0, factors).astype(dtype)
            gram = rows @ rows.T
        if recipe.center:
            gram -= np.average(gram, axis=0, weights=counts)
            gram -= np.average(gram, axis=1, weights=counts, keepdims=True)
        roots = np.sqrt(counts)
        gram *= np.outer(roots, roots)
        values, left = largest(gram, size)
        weights = np.zeros((len(values), len(rows)), dtype)
        weights[:, places] = left.T * roots
        vectors = (weights @ rows).T.astype(float)
        yield Resample.of(values, unit_columns(vectors), np.trace(gram), size)
