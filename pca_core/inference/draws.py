"""Other draws of a fit's rows.

Values are held in the fit's own scale and about its mean, so that no sum of squares cancels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.errors import InputError
from pca_core.fitting.fit import LEADING, Fit, unit_factors
from pca_core.fitting.stages import Stage
from pca_core.inference.extreme_rows import Influential, Yardstick, bulk_ends, influential
from pca_core.inference.relearning import Relearning, relearning
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.columnwise import interquartile_range, profile
from pca_core.numerics.leading import LANCZOS_ORDER, row_products
from pca_core.steps.contract import Block

_POOL_CELLS = 10_000_000
# A subsample has this many rows, or four for each column if that is more.
_SUBSAMPLE = 2_000
_INFLUENTIAL_ROWS = 500
# Up to this many operations for each resample, all rows are drawn. The shortcut only
# approximates a step that learns more than a shift, so such a step is worth more.
_AFFORDABLE = 2e7
_AFFORDABLE_TO_RELEARN = 1e8
_MANY_CELLS = 1_000_000
# A component this far below PC1 still has three correct digits in single precision.
_WITHIN_REACH = 0.01


def resample_cost(rows: int, columns: int) -> float:
    """About how many operations one resample takes."""
    small = min(rows, columns)
    return rows * columns * (small + 150) + 12 * min(small, LANCZOS_ORDER) ** 3


def subsample_size(fitted: Fit) -> int:
    return min(len(fitted.rows.positions), max(_SUBSAMPLE, 4 * len(fitted.columns)))


def _pool_size(fitted: Fit) -> int:
    columns = max(len(fitted.columns), len(relearning(fitted.rows).start.columns))
    return min(len(fitted.rows.positions), max(_POOL_CELLS // columns, 2 * subsample_size(fitted)))


def draws_all_rows(fitted: Fit) -> bool:
    """Whether the plain bootstrap is affordable."""
    n = fitted.n_rows
    shifts_only = all(fitted_step.step.linear for fitted_step in relearning(fitted.rows).learning)
    affordable = _AFFORDABLE if shifts_only else _AFFORDABLE_TO_RELEARN
    short = n == subsample_size(fitted) or resample_cost(n, len(fitted.columns)) <= affordable
    return short and n == _pool_size(fitted)


def _allows_single_precision(fitted: Fit) -> bool:
    """It halves the time, and moves the leading components far less than resampling does."""
    sd = fitted.sd
    is_large = fitted.n_rows * len(fitted.columns) >= _MANY_CELLS
    return bool(is_large and draws_all_rows(fitted) and sd[:LEADING][-1] > _WITHIN_REACH * sd[0])


def relearning_of(fitted: Fit) -> Relearning:
    """The shortcut adds a draw's moments to the fit's, so both need the same columns."""
    plan = relearning(fitted.rows)
    return plan if draws_all_rows(fitted) else plan.holding_columns()


@dataclass(frozen=True, eq=False)
class Gauge:
    """How prepared rows are held: less `origin` and `offset`, and times `unit`.

    `units` are the recipe's folded factors. `places` locates the columns among the fit's, with -1
    for one that the fit lacks; it is None if they are the fit's own.
    """

    origin: Array
    offset: Array
    sd: Array
    unit: Array
    units: Array
    places: Array | None = None

    def relative(self, block: Array) -> Array:
        shifted = block - self.origin - self.offset
        return np.ascontiguousarray(shifted * (self.unit * (self.sd > 0)))


def _gauge_of(block: Block, fitted: Fit) -> Gauge:
    """For a resample in which a step gave other columns."""
    columns = profile(block.values)
    names = block.columns.names
    return Gauge(
        origin=columns.mean,
        offset=np.zeros(len(names)),
        sd=columns.sd,
        unit=1 / np.where(columns.sd > 0, columns.sd, 1),
        units=unit_factors(fitted.recipe, names),
        places=pd.Index(fitted.columns).get_indexer(names),
    )


@dataclass(frozen=True, eq=False)
class Draw:
    """One resample: its covariances' upper triangle or, where that is smaller, their factor."""

    gauge: Gauge
    mean: Array
    covariance: Array | None
    factor: Array | None
    get_range: Callable[[], Array]
    get_iqr: Callable[[], Array]

    @property
    def variances(self) -> Array:
        if self.covariance is not None:
            return np.asarray(np.maximum(np.diag(self.covariance), 0), float)
        factor = np.asarray(self.factor)
        return np.asarray(np.einsum("ij,ij->j", factor, factor), float)


def draw_of(block: Array, gauge: Gauge, times: Array | None = None) -> Draw:
    """Each row counts its `times`, by default once. The block is overwritten."""
    counts = np.ones(len(block), int) if times is None else times
    n = counts.sum()
    mean = np.einsum("i,ij->j", (counts / n).astype(block.dtype), block)
    weights = np.sqrt(counts / (n - 1)).astype(block.dtype)[:, None]
    block -= mean
    block *= weights
    tall = len(block) >= block.shape[1]
    return Draw(
        gauge,
        mean,
        row_products(block.T) if tall else None,
        None if tall else block,
        lambda: np.ptp(block / weights, axis=0),
        lambda: interquartile_range(np.repeat(block / weights, counts, axis=0).T.copy()),
    )


class Pool:
    """The rows that draws come from: all of a fit's, or of a long table a seeded sample.

    `n_reused` counts the draws from which a step could not learn.
    """

    def __init__(self, fitted: Fit) -> None:
        moments = fitted.moments
        self.fitted = fitted
        self.rows = fitted.rows
        self.subsample = subsample_size(fitted)
        self.relearning = relearning_of(fitted)
        unit = fitted.multiplier / fitted.sd[0]
        self.gauge = Gauge(
            moments.origin,
            moments.offset,
            moments.sd,
            unit,
            unit_factors(fitted.recipe, fitted.columns),
        )
        which = sample_rows(len(self.rows.positions), _pool_size(fitted))
        self.prepared = self.rows.read(which)
        self.values = self.gauge.relative(self.prepared.values)
        if _allows_single_precision(fitted):
            self.values = self.values.astype(np.float32)
        self._given = self.relearning.start.read(which) if self.relearning.learning else None
        self.n_reused = 0

    @cached_property
    def covariance(self) -> Array:
        """Of all the fit's rows."""
        factor = self.fitted.centered_factor / self.fitted.sd[0]
        return np.asarray(factor.T @ factor / (self.fitted.n_rows - 1))

    def redone(self, which: Array) -> tuple[Array, Gauge]:
        """Some of these rows, preprocessed as if they were the whole table."""
        if self._given is not None:
            try:
                block = self.relearning(self._given.pick(which))
            except InputError:
                self.n_reused += 1
            else:
                same = block.columns.names == self.fitted.columns
                gauge = self.gauge if same else _gauge_of(block, self.fitted)
                return gauge.relative(block.values), gauge
        return self.values.take(which, axis=0), self.gauge


class AllRows:
    """The plain bootstrap."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.size = len(pool.values)

    def draw(self, rng: np.random.Generator) -> Draw:
        which = rng.integers(self.size, size=self.size)
        if self._pool.relearning.learning:
            return draw_of(*self._pool.redone(which))
        # Over a third of the rows are repeats, which a weight stands for at no cost.
        times = np.bincount(which)
        distinct = np.flatnonzero(times)
        return draw_of(*self._pool.redone(distinct), times[distinct])


@cached(8)
def _far_rows(rows: Stage, pooled: int, most: int) -> Influential:
    some = rows.take(sample_rows(len(rows.positions), pooled)[sample_rows(pooled, _SUBSAMPLE)])
    return influential(rows.arrays(), Yardstick.of(some, rows.moments.sd), most)


class Shortcut:
    """The bootstrap of a long table, at the cost of a short one.

    The influential rows are drawn as in the plain bootstrap. The n others follow the central limit
    theorem: m of them are drawn, and sqrt(m / n) times the deviation of their moments is added to
    the moments of all. Rescaling the angle instead would fail near a tie.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.size = pool.subsample
        rows = pool.rows
        n = pool.fitted.n_rows
        most = min(_INFLUENTIAL_ROWS, self.size // 4)
        self._far = _far_rows(rows, _pool_size(pool.fitted), most)
        self._heavy = pool.gauge.relative(self._far.rows)
        self._bulk = np.flatnonzero(self._far.in_bulk(pool.prepared.values))
        self._n_bulk = n - len(self._heavy)
        self._n_drawn = self.size - len(self._heavy)
        self._shrink = float(np.sqrt(self._n_drawn / self._n_bulk))
        self._sums = -self._heavy.sum(axis=0)
        self._products = pool.covariance * (n - 1) - self._heavy.T @ self._heavy
        self._typical, _ = pool.redone(self._bulk)
        self._typical_mean = self._typical.mean(axis=0)
        self._typical_products = self._typical.T @ self._typical / len(self._typical)

    @cached_property
    def _typical_iqr(self) -> Array:
        return interquartile_range(self._typical.T.copy())

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        low, high = bulk_ends(self._pool.rows.arrays(), self._far)
        return self._pool.gauge.relative(low), self._pool.gauge.relative(high)

    def _span(self, heavy: Array, skipped: Array) -> Array:
        """Each column's range, over these rows and the bulk less its `skipped` outermost values."""
        columns = np.arange(heavy.shape[1])
        low, high = (
            ends[np.minimum(depth, len(ends) - 1), columns]
            for ends, depth in zip(self._ends, skipped, strict=True)
        )
        return np.asarray(np.ptp(np.vstack([heavy, low, high]), axis=0))

    def draw(self, rng: np.random.Generator) -> Draw:
        pool = self._pool
        n = pool.fitted.n_rows
        block, _ = pool.redone(self._bulk[rng.integers(len(self._bulk), size=self._n_drawn)])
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
            return np.asarray(pool.rows.iqr * pool.gauge.unit + self._shrink * moved)

        covariance = (products - total * np.outer(mean, mean)) / (total - 1)
        return Draw(pool.gauge, mean, covariance, None, get_range, get_iqr)
