"""The bootstrap of a PCA: draw rows, redo the steps, scale, and decompose.

`plain_resamples` does just that. `wide_resamples` gives the same results sooner for a wide table,
and `LongResamples` approximates them for a long one. `Tails` collects percentile intervals.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.data.limits import SUBSAMPLE_ROWS
from pca_core.fitting.fit import Fit, unit_factors
from pca_core.fitting.stages import design_of
from pca_core.inference.resampling import DrawnRows, Pool
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.design import Design
from pca_core.numerics.moments import column_norms, interquartile_range, medians, unit_columns
from pca_core.numerics.svd import largest, leading
from pca_core.steps.scalings import SCALINGS, Spread

# From this size on, a wide table is worth resampling in single precision.
_SINGLE_PRECISION_CELLS = 1_000_000
# A component this far below PC1 still has three correct digits in single precision.
_SINGLE_PRECISION_REACH = 0.01
# A variance within this many roundings of the mean square that it came from is 0.
_ROUNDINGS = 1_000
# A resample lacks all of a column's eight largest values about once in 3,000 times.
_EXTREMES_KEPT = 8
# At most this many outlying rows of a long table are resampled exactly.
_INFLUENTIAL_ROWS = 500
# Large subjects are thinned, so that a draw has at most this many times the subsample's rows.
_MOST_SUBSAMPLES = 10
# A variance below this share of the column's variance in the fit is only rounding.
_VANISHED = 1e-24
# `Tails` sorts once this many cells are waiting, but not before so many draws are.
_BUFFER_CELLS = 20_000_000
_FEWEST_WAITING = 8


@dataclass(frozen=True, eq=False)
class Resample:
    """A resample's leading components.

    Attributes
    ----------
    vectors : the eigenvectors, as columns
    shares : their shares of the resample's variance
    correlations : for PC1 and PC2, how the scores of the drawn rows correlate with their scores in
        the fit, without the sign
    """

    vectors: Array
    shares: Array
    correlations: Array

    @classmethod
    def of(
        cls, values: Array, vectors: Array, total: float, size: int, correlations: Array
    ) -> "Resample":
        """Turn eigenvalues into shares, and pad with zeros the components that a resample lacks."""
        if missing := size - len(values):
            values = np.pad(values, (0, missing))
            vectors = np.pad(vectors, ((0, 0), (0, missing)))
        return cls(vectors, values / (total or 1), np.pad(correlations, (0, 2 - len(correlations))))


def _plotted(fitted: Fit, pool: Pool) -> Array:
    """Return the fit's PC1 and PC2 scores of the rows that resamples are drawn from."""
    return fitted.projection(fitted.rank_within(2))(pool.prepared.values)


def _correlations(a: Array, b: Array) -> Array:
    """Correlate the same-numbered columns of two arrays of scores, without the sign."""
    size = min(a.shape[1], b.shape[1])
    a, b = (unit_columns(each[:, :size] - each[:, :size].mean(axis=0)) for each in (a, b))
    return np.asarray(np.abs(np.sum(a * b, axis=0)))


def scale_factors(fitted: Fit, spread: Spread, units: Array) -> Array:
    """Return the factor by which the recipe scales each column of a resample.

    `units` converts the columns, and their `spread`, to the recipe's units. The factors are divided
    by PC1's standard deviation, so that no square overflows.
    """
    converted = Spread(
        spread.sd * units, lambda: spread.get_range() * units, lambda: spread.iqr * units
    )
    return np.asarray(units / SCALINGS[fitted.recipe.scale].divisors(converted) / fitted.sd[0])


def _refit(fitted: Fit, rows: DrawnRows, size: int, plotted: Array) -> Resample:
    """Center, scale and decompose a resample's rows. `plotted` has their scores in the fit."""
    values, names = rows.block.values, rows.columns.names
    # A row that is drawn k times adds to the cross-products as that row times the root of k does.
    counts = np.bincount(rows.draws)
    roots = np.sqrt(counts)[:, None]
    # Shift first, so that a constant column becomes exactly 0.
    centered = values - values[0]
    centered -= counts / rows.count @ centered
    centered *= roots
    spread = Spread(
        column_norms(centered) / np.sqrt(rows.count - 1),
        lambda: np.ptp(values, axis=0),
        lambda: interquartile_range(values[rows.draws]),
    )
    factors = scale_factors(fitted, spread, unit_factors(fitted.recipe, names))
    table = centered if fitted.recipe.center else values * roots
    table *= factors
    variances, vectors = leading(table, size)
    correlations = _correlations(plotted, (table @ vectors[:, :2] / roots)[rows.draws])
    total = np.einsum("ij,ij->", table, table)
    resample = Resample.of(variances, vectors, total, size, correlations)
    if names == fitted.columns:
        return resample
    # A step chose other columns. Those of the fit that it left out have weight 0.
    weights = pd.DataFrame(resample.vectors, list(names))
    return replace(resample, vectors=weights.reindex(fitted.columns, fill_value=0).to_numpy())


def plain_resamples(
    fitted: Fit, pool: Pool, rng: np.random.Generator, size: int
) -> Iterator[Resample]:
    """Yield the first `size` components of one resample after another."""
    plotted = _plotted(fitted, pool)
    while True:
        drawn = pool.design.draw(rng)
        yield _refit(fitted, pool.redo_steps(drawn), size, plotted[drawn])


def precision(fitted: Fit) -> type[np.floating]:
    """Choose single precision for a large, wide table that allows it: that halves the time."""
    n, width = fitted.n_rows, len(fitted.columns)
    is_resolved = fitted.sd[-1] > _SINGLE_PRECISION_REACH * fitted.sd[0]
    return (
        np.float32
        if width > n and n * width >= _SINGLE_PRECISION_CELLS and is_resolved
        else np.float64
    )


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
        lambda: interquartile_range(deviations[drawn]),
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
    plotted = _plotted(fitted, pool)
    while True:
        drawn = pool.design.draw(rng)
        distinct, counts = np.unique(drawn, return_counts=True)
        if recipe.scale == "none":
            # To give the other rows no weight is faster than to copy these.
            rows, indices = table, distinct
            gram = whole_gram[np.ix_(distinct, distinct)]
        else:
            rows, indices = table.take(distinct, axis=0), np.arange(len(distinct))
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
        weights[:, indices] = left.T * roots
        vectors = (weights @ rows).T.astype(float)
        scores = np.repeat(left / roots[:, None], counts, axis=0)
        correlations = _correlations(plotted[np.sort(drawn)], scores)
        yield Resample.of(values, unit_columns(vectors), np.trace(gram), size, correlations)


@dataclass(frozen=True, eq=False)
class RobustScale:
    """Each column's median and interquartile range, so that one outlier cannot mask another."""

    middle: Array
    width: Array

    @classmethod
    def of(cls, some: Array, sd: Array) -> "RobustScale":
        width = interquartile_range(some)
        fallback = np.where(sd > 0, sd, np.inf)
        return cls(np.median(some, axis=0), np.where((width > 0) & (sd > 0), width, fallback))

    def distances(self, block: Array) -> Array:
        """Each row's squared distance from the middle."""
        with np.errstate(over="ignore"):
            z = (block - self.middle) / self.width
            return np.asarray(np.einsum("ij,ij->i", z, z))


@dataclass(frozen=True, eq=False)
class Influential:
    """The outlying `rows` of a long table, for which no subsample can stand in.

    Their distance exceeds `cutoff`, and `indices` has their row numbers. The other rows are the
    bulk.
    """

    scale: RobustScale
    cutoff: float
    rows: Array
    indices: Array

    def in_bulk(self, block: Array) -> Array:
        return np.asarray(self.scale.distances(block) <= self.cutoff)


def influential(blocks: Iterable[Array], scale: RobustScale, most: int) -> Influential:
    """Find the rows farthest from the column medians, up to `most` of them."""
    rows = np.empty((0, len(scale.middle)))
    distances = np.empty(0)
    indices = np.empty(0, int)
    cutoff, start = -np.inf, 0
    for block in blocks:
        found = scale.distances(block)
        rows = np.vstack([rows, block[found > cutoff]])
        distances = np.concatenate([distances, found[found > cutoff]])
        indices = np.concatenate([indices, start + np.flatnonzero(found > cutoff)])
        start += len(block)
        if len(distances) > most:
            cutoff = float(np.sort(distances)[-most - 1])
            rows, indices = rows[distances > cutoff], indices[distances > cutoff]
            distances = distances[distances > cutoff]
    return Influential(scale, cutoff, rows, indices)


def bulk_ends(blocks: Iterable[Array], far: Influential) -> tuple[Array, Array]:
    """Each column's smallest and largest values in the bulk, the most extreme first."""
    low = high = np.empty((0, far.rows.shape[1]))
    for block in blocks:
        ordered = np.sort(block[far.in_bulk(block)], axis=0)
        low = np.sort(np.vstack([low, ordered[:_EXTREMES_KEPT]]), axis=0)[:_EXTREMES_KEPT]
        high = np.sort(np.vstack([high, ordered[-_EXTREMES_KEPT:]]), axis=0)[-_EXTREMES_KEPT:]
    return low, high[::-1]


class LongResamples:
    """An endless iterator over the first `size` components of a long table's resamples.

    The influential rows are drawn as in the plain bootstrap. The n others, the bulk, follow the
    central limit theorem: m of them are drawn, and sqrt(m / n) times the deviation of their moments
    is added to the moments of all. Rescaling the angle instead would fail near a tie. With
    subjects, m and n count those, and each of the two draws takes them whole.
    """

    def __init__(
        self, fitted: Fit, pool: Pool, rng: np.random.Generator, size: int, subsample: int
    ) -> None:
        self._fitted, self._pool, self._rng, self._size = fitted, pool, rng, size
        self._unit = fitted.multiplier / fitted.sd[0]
        self._units = unit_factors(fitted.recipe, fitted.columns) / self._unit
        pooled = pool.prepared.values
        scale = RobustScale.of(pooled[sample_rows(len(pooled), SUBSAMPLE_ROWS)], fitted.moments.sd)
        most = min(_INFLUENTIAL_ROWS, subsample // 4)
        self._far = influential(fitted.rows.arrays(), scale, most)
        self._far_rows = self._scaled(self._far.rows)
        self._bulk = np.flatnonzero(self._far.in_bulk(pooled))
        self._n_bulk = fitted.n_rows - len(self._far_rows)
        design = design_of(fitted.rows)
        if design.has_subjects:
            most = _MOST_SUBSAMPLES * subsample
            self._bulk = self._bulk[pool.design.take(self._bulk).sample(most)]
        self._bulk_design = pool.design.take(self._bulk)
        # Beyond its sample, the subjects of a Dask table's rows are unknown.
        indices = self._far.indices
        self._far_design = Design(len(indices)) if fitted.data.on_dask else design.take(indices)
        self._n_replicates = max(design.replicates(fitted.n_rows), self._far_design.n_subjects)
        self._n_drawn = self._bulk_design.subjects_for(subsample - len(indices))
        self._shrink = np.sqrt(self._n_drawn / design.replicates(self._n_bulk))
        factor = fitted.centered_factor / fitted.sd[0]
        self._bulk_sums = -self._far_rows.sum(axis=0)
        self._bulk_products = factor.T @ factor - self._far_rows.T @ self._far_rows
        # A draw deviates from the pooled part of the bulk, which is what it is drawn from.
        self._pooled = self._scaled(pool.redo_steps(self._bulk).whole().values)
        self._pooled_mean = self._pooled.mean(axis=0)
        self._pooled_products = self._pooled.T @ self._pooled / len(self._pooled)

    def _scaled(self, values: Array) -> Array:
        """Center and scale rows as in the fit, so that no sum of squares cancels or overflows."""
        moments = self._fitted.moments
        shifted = values - moments.origin - moments.offset
        return np.asarray(shifted * (self._unit * (moments.sd > 0)))

    @cached_property
    def _pooled_iqr(self) -> Array:
        return interquartile_range(self._pooled)

    def _iqr(self, bulk: Array) -> Array:
        moved = interquartile_range(bulk) - self._pooled_iqr
        return np.asarray(self._fitted.rows.iqr * self._unit + self._shrink * moved)

    @cached_property
    def _ends(self) -> list[Array]:
        return [self._scaled(ends) for ends in bulk_ends(self._fitted.rows.arrays(), self._far)]

    def _range(self, far: Array) -> Array:
        """Draw each column's range: a resample has each of its ends with a chance of 1 - 1/e."""
        columns = np.arange(far.shape[1])
        extremes = [far]
        for ends in self._ends:
            skipped = self._rng.geometric(1 - 1 / np.e, len(columns)) - 1
            extremes.append(ends[np.minimum(skipped, len(ends) - 1), columns])
        return np.asarray(np.ptp(np.vstack(extremes), axis=0))

    def __iter__(self) -> "LongResamples":
        return self

    def __next__(self) -> Resample:
        fitted, rng = self._fitted, self._rng
        drawn = self._bulk[self._bulk_design.draw(rng, self._n_drawn)]
        bulk = self._scaled(self._pool.redo_steps(drawn).whole().values)
        n_far = rng.binomial(self._n_replicates, self._far_design.n_subjects / self._n_replicates)
        far = self._far_rows[self._far_design.draw(rng, n_far)]

        weight = self._shrink * self._n_bulk
        sums = self._bulk_sums + weight * (bulk.mean(axis=0) - self._pooled_mean) + far.sum(axis=0)
        deviation = bulk.T @ bulk / len(bulk) - self._pooled_products
        products = self._bulk_products + weight * deviation + far.T @ far
        n = self._n_bulk + len(far)
        covariance = (products - np.outer(sums, sums) / n) / (n - 1)

        variance = np.diag(covariance)
        varies = variance > _VANISHED * (fitted.moments.sd * self._unit) ** 2
        spread = Spread(
            np.sqrt(variance * varies), lambda: self._range(far), lambda: self._iqr(bulk)
        )
        factors = scale_factors(fitted, spread, self._units)
        matrix = covariance * np.outer(factors, factors)
        if not fitted.recipe.center:
            mean = (fitted.moments.mean * self._unit + sums / n) * factors
            matrix += np.outer(mean, mean) * n / (n - 1)
        values, vectors = largest(matrix, self._size)
        # The covariance is in the fit's scaling, so there the resample's weights carry its factors.
        size = min(fitted.rank_within(2), len(values))
        axes = np.hstack([fitted.vectors[:, :size], vectors[:, :size] * factors[:, None]])
        joint = axes.T @ covariance @ axes
        sd = np.sqrt(np.maximum(np.diag(joint), 0))
        scale = sd[:size] * sd[size:]
        correlations = np.abs(np.diag(joint, size)) / np.where(scale > 0, scale, np.inf)
        return Resample.of(values, vectors, np.trace(matrix), self._size, correlations)


class Tails:
    """Percentile intervals for each cell of many large draws, without holding the draws.

    Only each cell's smallest and largest values are kept, which is all that outer quantiles need.
    """

    def __init__(self, shape: tuple[int, ...], rounds: int, share: float) -> None:
        self._position = share * (rounds - 1)
        self._depth = int(self._position) + 2
        waiting = max(_BUFFER_CELLS // int(np.prod(shape)), _FEWEST_WAITING)
        self._held = np.empty((min(2 * self._depth + waiting, rounds), *shape), np.float32)
        self._count = 0

    def add(self, draw: Array) -> None:
        if self._count == len(self._held):
            self._held.sort(axis=0)
            self._held[self._depth : 2 * self._depth] = self._held[-self._depth :]
            self._count = 2 * self._depth
        self._held[self._count] = draw
        self._count += 1

    def interval(self) -> tuple[Array, Array]:
        """Return the quantiles at `share` and 1 - `share`, as NumPy interpolates them."""
        held = self._held[: self._count]
        held.sort(axis=0)
        k = int(self._position)
        part = self._position - k
        low = (1 - part) * held[k].astype(float) + part * held[k + 1]
        high = (1 - part) * held[-1 - k].astype(float) + part * held[-2 - k]
        return low, high
