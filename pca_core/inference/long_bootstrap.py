"""The bootstrap of a long table, at the cost of a short one.

The influential rows are drawn as in the plain bootstrap. The n others, the bulk, follow the central
limit theorem: m of them are drawn, and sqrt(m / n) times the deviation of their moments is added to
the moments of all. Rescaling the angle instead would fail near a tie. With subjects, m and n count
those, and each of the two draws takes them whole.
"""

from functools import cached_property

import numpy as np

from pca_core.data.limits import SUBSAMPLE_ROWS
from pca_core.fitting.fit import Fit, unit_factors
from pca_core.fitting.stages import design_of
from pca_core.inference.bootstrap import Resample, scale_factors
from pca_core.inference.extreme_rows import Yardstick, bulk_ends, influential
from pca_core.inference.relearning import Pool
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.columnwise import interquartile_range
from pca_core.numerics.design import Design
from pca_core.numerics.leading import largest
from pca_core.steps.scalings import Spread

_INFLUENTIAL_ROWS = 500
# Large subjects are thinned, so that a draw has at most this many times the subsample's rows.
_MOST_SUBSAMPLES = 10
# A variance below this share of the column's variance in the fit is only rounding.
_VANISHED = 1e-24


class LongResamples:
    """An endless iterator over the first `size` components of a long table's resamples."""

    def __init__(
        self, fitted: Fit, pool: Pool, rng: np.random.Generator, size: int, subsample: int
    ) -> None:
        self._fitted, self._pool, self._rng, self._size = fitted, pool, rng, size
        self._unit = fitted.multiplier / fitted.sd[0]
        self._units = unit_factors(fitted.recipe, fitted.columns) / self._unit
        pooled = pool.prepared.values
        yardstick = Yardstick.of(
            pooled[sample_rows(len(pooled), SUBSAMPLE_ROWS)], fitted.moments.sd
        )
        most = min(_INFLUENTIAL_ROWS, subsample // 4)
        self._far = influential(fitted.rows.arrays(), yardstick, most)
        self._far_rows = self._scaled(self._far.rows)
        self._bulk = np.flatnonzero(self._far.in_bulk(pooled))
        self._n_bulk = fitted.n_rows - len(self._far_rows)
        design = design_of(fitted.rows)
        if design.has_subjects:
            most = _MOST_SUBSAMPLES * subsample
            self._bulk = self._bulk[pool.design.take(self._bulk).sample(most)]
        self._bulk_design = pool.design.take(self._bulk)
        # Beyond its sample, the subjects of a Dask table's rows are unknown.
        places = self._far.places
        self._far_design = Design(len(places)) if fitted.data.on_dask else design.take(places)
        self._n_replicates = max(design.replicates(fitted.n_rows), self._far_design.n_subjects)
        self._n_drawn = self._bulk_design.subjects_for(subsample - len(places))
        self._shrink = np.sqrt(self._n_drawn / design.replicates(self._n_bulk))
        factor = fitted.centered_factor / fitted.sd[0]
        self._bulk_sums = -self._far_rows.sum(axis=0)
        self._bulk_products = factor.T @ factor - self._far_rows.T @ self._far_rows
        # A draw deviates from the pooled part of the bulk, which is what it is drawn from.
        self._typical = self._scaled(pool.redo_steps(self._bulk).values)
        self._typical_mean = self._typical.mean(axis=0)
        self._typical_products = self._typical.T @ self._typical / len(self._typical)

    def _scaled(self, values: Array) -> Array:
        """Center and scale rows as in the fit, so that no sum of squares cancels or overflows."""
        moments = self._fitted.moments
        shifted = values - moments.origin - moments.offset
        return np.asarray(shifted * (self._unit * (moments.sd > 0)))

    @cached_property
    def _typical_iqr(self) -> Array:
        return interquartile_range(self._typical.T.copy())

    def _iqr(self, bulk: Array) -> Array:
        moved = interquartile_range(bulk.T.copy()) - self._typical_iqr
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
        bulk = self._scaled(self._pool.redo_steps(drawn).values)
        n_far = rng.binomial(self._n_replicates, self._far_design.n_subjects / self._n_replicates)
        far = self._far_rows[self._far_design.draw(rng, n_far)]

        weight = self._shrink * self._n_bulk
        sums = self._bulk_sums + weight * (bulk.mean(axis=0) - self._typical_mean) + far.sum(axis=0)
        deviation = bulk.T @ bulk / len(bulk) - self._typical_products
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
        return Resample.of(*largest(matrix, self._size), np.trace(matrix), self._size)
