"""Other draws of a fit's rows, and their PCAs.

Values are held in the fit's own scale and about its mean, so that no sum of squares cancels.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.fitting.fit import Fit
from pca_core.fitting.rowsteps import Unfit, fill_with
from pca_core.numerics.columnwise import fill_values, group_sums, interquartile_range
from pca_core.numerics.moments import Array, column_norms
from pca_core.numerics.positions import evenly
from pca_core.numerics.svd import largest, leading
from pca_core.steps.choices import SCALINGS, Spread
from pca_core.uncertainty.influence import Yardstick, bulk_ends, influential

_POOL_CELLS = 10_000_000
# A subsample has this many rows, or four for each column if that is more.
_SUBSAMPLE = 2_000
_INFLUENTIAL_ROWS = 500
# Up to this many operations for each resample, all rows are drawn.
_AFFORDABLE = 2e7
# A column whose variance in a draw is this small against its own is constant there.
_VANISHED = 1e-24


def _cost(rows: int, columns: int) -> float:
    """About how many operations one resample takes."""
    small = min(rows, columns)
    return rows * columns * (small + 150) + 12 * small**3


def _within_groups(block: Array, groups: Array) -> Array:
    sizes = np.maximum(np.bincount(groups), 1)
    return np.asarray(block - (group_sums(block, groups, len(sizes)) / sizes[:, None])[groups])


@dataclass(frozen=True, eq=False)
class Draw:
    """One resample: its covariance matrix or, where that would be the larger, its centered rows."""

    mean: Array
    covariance: Array | None
    centered: Array | None
    get_range: Callable[[], Array]
    get_iqr: Callable[[], Array]

    @property
    def variances(self) -> Array:
        if self.covariance is not None:
            return np.asarray(np.maximum(np.diag(self.covariance), 0))
        rows = np.asarray(self.centered)
        return np.asarray(np.einsum("ij,ij->j", rows, rows) / (len(rows) - 1))


def _draw_of(block: Array) -> Draw:
    """The block is centered in place."""
    mean = np.full(len(block), 1 / len(block)) @ block
    block -= mean
    tall = len(block) >= block.shape[1]
    return Draw(
        mean,
        block.T @ block / (len(block) - 1) if tall else None,
        None if tall else block,
        lambda: np.ptp(block, axis=0),
        lambda: interquartile_range(block.T.copy()),
    )


class Pool:
    """The rows that draws come from: all of a fit's, or of a long table a seeded sample."""

    def __init__(self, fitted: Fit) -> None:
        self.fitted = fitted
        self.rows = rows = fitted._rows
        columns = len(fitted.columns)
        self.unit = fitted._scaled.multiplier / fitted._sd[0]
        self.subsample = min(len(rows.positions), max(_SUBSAMPLE, 4 * columns))
        which = evenly(len(rows.positions), max(_POOL_CELLS // columns, 2 * self.subsample))
        self.prepared = rows.take(which)
        self.values = self.relative(self.prepared)
        self.groups = None if rows.groups is None else rows.groups[which]
        self._gappy = None
        if fitted.recipe.missing in ("mean", "median") and rows.previous is None:
            raw = rows.raw(rows.positions[which])
            self._gappy = raw if np.isnan(raw).any() else None

    def relative(self, block: Array) -> Array:
        moments = self.rows.moments
        shifted = block - moments.origin - moments.offset
        return np.ascontiguousarray(shifted * (self.unit * (moments.sd > 0)))

    @cached_property
    def covariance(self) -> Array:
        """Of all the fit's rows."""
        factor = self.fitted._scaled.centered_factor / self.fitted._sd[0]
        return np.asarray(factor.T @ factor / (self.fitted.n_rows - 1))

    def redone(self, which: Array) -> Array:
        """Some of these rows, preprocessed as if they were the whole table."""
        block = self.values.take(which, axis=0)
        if self._gappy is not None and self.rows.fills is not None:
            raw = self._gappy[which]
            drawn = fill_values(self.fitted.recipe.missing, raw)
            fills = np.where(np.isnan(raw).all(axis=0), self.rows.fills, drawn)
            # Where a later step cannot take this draw's fill, the fit's own stays.
            with suppress(Unfit):
                block = self.relative(self.rows.steps(fill_with(fills, raw)))
        return block if self.groups is None else _within_groups(block, self.groups[which])


class _AllRows:
    """The plain bootstrap."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.size = len(pool.values)

    def draw(self, rng: np.random.Generator) -> Draw:
        return _draw_of(self._pool.redone(rng.integers(self.size, size=self.size)))


class _Shortcut:
    """The bootstrap of a long table, at the cost of a short one.

    The influential rows are drawn as in the plain bootstrap. The n others follow the central limit
    theorem: m of them are drawn, and sqrt(m / n) times the deviation of their moments is added to
    the moments of all. Rescaling the angle instead would fail near a tie.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.size = pool.subsample
        rows, n = pool.rows, pool.fitted.n_rows
        most = min(_INFLUENTIAL_ROWS, self.size // 4)
        some = pool.prepared[evenly(len(pool.prepared), _SUBSAMPLE)]
        self._far = pool.fitted.data._results.get(
            ("influential", rows.recipe),
            lambda: influential(rows.blocks(), Yardstick.of(some, rows.moments.sd), most),
        )
        self._heavy = pool.relative(self._far.rows)
        self._bulk = np.flatnonzero(self._far.in_bulk(pool.prepared))
        self._n_bulk = n - len(self._heavy)
        self._n_drawn = self.size - len(self._heavy)
        self._shrink = float(np.sqrt(self._n_drawn / self._n_bulk))
        self._sums = -self._heavy.sum(axis=0)
        self._products = pool.covariance * (n - 1) - self._heavy.T @ self._heavy
        self._typical = pool.redone(self._bulk)
        self._typical_mean = self._typical.mean(axis=0)
        self._typical_products = self._typical.T @ self._typical / len(self._typical)

    @cached_property
    def _typical_iqr(self) -> Array:
        return interquartile_range(self._typical.T.copy())

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        low, high = bulk_ends(self._pool.rows.blocks(), self._far)
        return self._pool.relative(low), self._pool.relative(high)

    def _span(self, heavy: Array, skipped: Array) -> Array:
        """Each column's range, over these rows and the bulk less its `skipped` outermost values."""
        columns = np.arange(heavy.shape[1])
        low, high = (
            ends[np.minimum(depth, len(ends) - 1), columns]
            for ends, depth in zip(self._ends, skipped, strict=True)
        )
        return np.asarray(np.ptp(np.vstack([heavy, low, high]), axis=0))

    def draw(self, rng: np.random.Generator) -> Draw:
        pool, n = self._pool, self._pool.fitted.n_rows
        block = pool.redone(self._bulk[rng.integers(len(self._bulk), size=self._n_drawn)])
        times = rng.binomial(n, 1 / n, len(self._heavy))
        heavy = np.repeat(self._heavy, times, axis=0)
        weight = self._shrink * self._n_bulk
        sums = self._sums + weight * (block.mean(axis=0) - self._typical_mean) + heavy.sum(axis=0)
        deviation = block.T @ block / len(block) - self._typical_products
        products = self._products + weight * deviation + heavy.T @ heavy
        total = self._n_bulk + len(heavy)
        mean = sums / total

        def get_range() -> Array:
            # Each row is in a resample with a chance of 1 - 1/e.
            skipped = rng.geometric(1 - 1 / np.e, (2, block.shape[1])) - 1
            return self._span(heavy, skipped)

        def get_iqr() -> Array:
            moved = interquartile_range(block.T.copy()) - self._typical_iqr
            return np.asarray(pool.rows.iqr * pool.unit + self._shrink * moved)

        covariance = (products - total * np.outer(mean, mean)) / (total - 1)
        return Draw(mean, covariance, None, get_range, get_iqr)


@dataclass(frozen=True, eq=False)
class Solution:
    """A draw's leading eigenvalues and their vectors, and the sum of all its eigenvalues."""

    values: Array
    vectors: Array
    total: float


class Resampler:
    """Redoes a fit on other draws of its rows."""

    def __init__(self, fitted: Fit) -> None:
        self._fitted = fitted
        self._pool = Pool(fitted)

    @cached_property
    def _draws(self) -> _AllRows | _Shortcut:
        n, columns = self._fitted.n_rows, len(self._fitted.columns)
        short = n == self._pool.subsample or _cost(n, columns) <= _AFFORDABLE
        if short and n == len(self._pool.values):
            return _AllRows(self._pool)
        return _Shortcut(self._pool)

    @property
    def bootstrap_cost(self) -> float:
        return _cost(self._draws.size, len(self._fitted.columns))

    @property
    def shuffle_cost(self) -> float:
        return _cost(self._pool.subsample, len(self._fitted.columns))

    def _rescaling(self, draw: Draw) -> Array:
        """What the recipe's scaling makes of this draw, relative to what it made of the table."""
        fitted, unit = self._fitted, self._pool.unit
        back = fitted._scaled.units / unit
        variances = draw.variances
        varies = variances > _VANISHED * (fitted._rows.moments.sd * unit) ** 2
        spread = Spread(
            np.sqrt(variances * varies) * back,
            lambda: draw.get_range() * back,
            lambda: draw.get_iqr() * back,
        )
        return np.asarray(back / SCALINGS[fitted.recipe.scale].divisors(spread) / fitted._sd[0])

    def _solve(self, draw: Draw, factors: Array, size: int) -> Solution:
        fitted, n = self._fitted, self._fitted.n_rows
        mean = fitted._rows.moments.mean * self._pool.unit + draw.mean
        shift = mean * factors * np.sqrt(n / (n - 1))
        if draw.covariance is None:
            factor = draw.centered * (factors / np.sqrt(n - 1))
            if not fitted.recipe.center:
                factor = np.vstack([factor, shift])
            return Solution(*leading(factor, size), float(np.vdot(factor, factor)))
        matrix = draw.covariance * np.outer(factors, factors)
        if not fitted.recipe.center:
            matrix += np.outer(shift, shift)
        return Solution(*largest(matrix, size), float(np.trace(matrix)))

    def bootstrap(self, rng: np.random.Generator, size: int) -> Solution:
        draw = self._draws.draw(rng)
        return self._solve(draw, self._rescaling(draw), size)

    def shuffled(self, rng: np.random.Generator, size: int) -> Array:
        """The eigenvalues once each column is shuffled on its own, which leaves only chance."""
        pool = self._pool
        whole = pool.subsample == self._fitted.n_rows
        block = pool.values
        if not whole:
            block = block[rng.choice(len(block), pool.subsample, replace=False)]
        block = rng.permuted(block - block.mean(axis=0), axis=0)
        norms = column_norms(block)
        if pool.groups is not None and whole:
            # Each group mean costs the fit a dimension, so chance must get no more than it had.
            inner = _within_groups(block, pool.groups)
            block = inner * (norms / np.maximum(column_norms(inner), 1e-300))
        draw = _draw_of(block)
        if not whole:
            # Chance correlations fall with the square root of the number of rows.
            variances = np.diag(pool.covariance)
            block = block * (np.sqrt(variances) / np.where(norms > 0, norms, 1))
            covariance = block.T @ block * np.sqrt(pool.subsample / self._fitted.n_rows)
            np.fill_diagonal(covariance, variances)
            draw = Draw(draw.mean, covariance, None, draw.get_range, draw.get_iqr)
        return self._solve(draw, np.ones(len(pool.unit)), size).values
