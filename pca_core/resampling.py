"""How much of a PCA is sampling noise: the bootstrap, and parallel analysis."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from pca_core.choices import SCALINGS, Spread
from pca_core.columnwise import fill_values, group_sums, interquartile_range
from pca_core.dataset import Dataset, evenly
from pca_core.decomposition import Fit, component_names, fit
from pca_core.errors import InputError
from pca_core.moments import Array, column_norms
from pca_core.progress import Progress, tracked
from pca_core.recipe import DEFAULT, Recipe
from pca_core.rowsteps import Unfit, fill_with
from pca_core.spectrum import largest, leading
from pca_core.wording import count

FEWEST_ROWS = 10
COMPONENTS = 5
_POOL_CELLS = 10_000_000


def _within_groups(block: Array, groups: Array) -> Array:
    sizes = np.maximum(np.bincount(groups), 1)
    return np.asarray(block - (group_sums(block, groups, len(sizes)) / sizes[:, None])[groups])


class _Resampler:
    """Redoes a fit on other draws of its rows.

    Values are held in the fit's own scale, about its mean, so that no sum of squares cancels.
    A long table draws m of its n rows, and adds sqrt(m / n) times the deviation of their
    covariance to the full one. Rescaling the angle instead fails near a tie.
    """

    def __init__(self, fitted: Fit) -> None:
        self.fit, rows = fitted, fitted._rows
        self.rows, self.recipe, columns = rows, fitted.recipe, len(fitted.columns)
        self.unit = fitted._scaled.multiplier / fitted._sd[0]
        self.live = rows.moments.sd > 0
        self.m = min(len(rows.positions), max(2_000, 4 * columns))
        self.shrink = float(np.sqrt(self.m / fitted.n_rows))
        which = evenly(len(rows.positions), max(_POOL_CELLS // columns, 2 * self.m))
        self.pool = self._relative(rows.take(which))
        self.groups = None if rows.groups is None else rows.groups[which]
        refill = self.recipe.missing in ("mean", "median") and rows.previous is None
        self.raw = rows.raw(rows.positions[which]) if refill else None
        if self.raw is not None and not np.isnan(self.raw).any():
            self.raw = None
        self.tall = self.m >= columns
        if self.shrink < 1:
            factor = fitted._scaled.centered_factor / fitted._sd[0]
            self.full = factor.T @ factor / (fitted.n_rows - 1)
            self.pool_covariance = np.atleast_2d(np.cov(self.pool, rowvar=False))
        small = min(self.m, columns)
        self.cost = self.m * columns * (small + 150) + 12 * small**3

    def _relative(self, block: Array) -> Array:
        moments = self.rows.moments
        return np.ascontiguousarray(
            (block - moments.origin - moments.offset) * (self.unit * self.live)
        )

    def rounds(self, budget: float, fewest: int, most: int) -> int:
        return int(np.clip(budget / self.cost, fewest, most))

    @cached_property
    def _pool_iqr(self) -> Array:
        return interquartile_range(self.pool.T.copy())

    def _draw(self, rng: np.random.Generator) -> Array:
        which = rng.integers(len(self.pool), size=self.m)
        block = self.pool.take(which, axis=0)
        if self.raw is not None and self.rows.fills is not None:
            raw = self.raw[which]
            fills = np.where(
                np.isnan(raw).all(axis=0), self.rows.fills, fill_values(self.recipe.missing, raw)
            )
            # Where a later step cannot take this draw's fill, the fit's own stays.
            with suppress(Unfit):
                block = self._relative(self.rows.steps(fill_with(fills, raw)))
        return block if self.groups is None else _within_groups(block, self.groups[which])

    def _rescaling(self, block: Array, variances: Array) -> Array:
        """What the recipe's scaling makes of this draw, relative to what it made of the table."""
        moments, units = self.rows.moments, self.fit._scaled.units
        back = units / self.unit

        def iqr() -> Array:
            drawn = interquartile_range(block.T.copy())
            if self.shrink == 1:
                return np.asarray(drawn * back)
            return np.asarray(self.rows.iqr * units + self.shrink * (drawn - self._pool_iqr) * back)

        def span() -> Array:
            return np.asarray(
                np.ptp(block, axis=0) * back
                if self.shrink == 1
                else (moments.high - moments.low) * units
            )

        varies = variances > 1e-24 * (moments.sd * self.unit) ** 2
        spread = Spread(np.sqrt(variances * varies) * back, span, iqr)
        return np.asarray(back / SCALINGS[self.recipe.scale].divisors(spread) / self.fit._sd[0])

    def _solve(
        self, centered: Array, covariance: Array | None, factors: Array, mean: Array, size: int
    ) -> tuple[Array, Array, float]:
        """Leading eigenvalues, their vectors, and the sum of all eigenvalues."""
        n = self.fit.n_rows
        shift = (
            None
            if self.recipe.center
            else (self.rows.moments.mean * self.unit + mean) * factors * np.sqrt(n / (n - 1))
        )
        if covariance is None:
            factor = centered * (factors / np.sqrt(n - 1))
            factor = factor if shift is None else np.vstack([factor, shift])
            return *leading(factor, size), float(np.vdot(factor, factor))
        matrix = covariance * np.outer(factors, factors) + (
            0 if shift is None else np.outer(shift, shift)
        )
        return *largest(matrix, size), float(np.trace(matrix))

    def bootstrap(self, rng: np.random.Generator, size: int) -> tuple[Array, Array, float]:
        block = self._draw(rng)
        block -= (mean := np.full(self.m, 1 / self.m) @ block)
        if self.tall:
            covariance = block.T @ block / (self.m - 1)
            if self.shrink < 1:
                covariance = self.full + self.shrink * (covariance - self.pool_covariance)
            variances = np.maximum(np.diag(covariance), 0)
        else:
            covariance, variances = None, np.einsum("ij,ij->j", block, block) / (self.m - 1)
        return self._solve(
            block, covariance, self._rescaling(block, variances), self.shrink * mean, size
        )

    def shuffled(self, rng: np.random.Generator, size: int) -> Array:
        """The eigenvalues once each column is shuffled on its own, which leaves only chance."""
        block = (
            self.pool
            if self.shrink == 1
            else self.pool[rng.choice(len(self.pool), self.m, replace=False)]
        )
        block = rng.permuted(block - block.mean(axis=0), axis=0)
        if self.groups is not None and self.shrink == 1:
            # Each group mean costs the fit a dimension, so chance must get no more than it had.
            inner = _within_groups(block, self.groups)
            block = inner * (column_norms(block) / np.maximum(column_norms(inner), 1e-300))
        covariance = block.T @ block / (self.m - 1) if self.tall else None
        if covariance is not None and self.shrink < 1:
            covariance *= self.shrink
            np.fill_diagonal(covariance, np.diag(self.full))
        return self._solve(
            block, covariance, np.ones(len(self.unit)), np.zeros(len(self.unit)), size
        )[0]


@dataclass(frozen=True, eq=False)
class Noise:
    """The bootstrap's part of `Stability`, which is all that Compare needs."""

    n_resamples: int
    angle_limits: pd.Series
    plane_limit: float | None
    share_intervals: pd.DataFrame
    weights_low: pd.DataFrame
    weights_high: pd.DataFrame


def _checked(data: Dataset, recipe: Recipe) -> Fit:
    fitted = fit(data, recipe)
    if len(fitted._rows.positions) < FEWEST_ROWS:
        raise InputError(
            f"{count(len(fitted._rows.positions), 'row')} are too few to resample, so there is no "
            f"yardstick for sampling noise. It takes at least {FEWEST_ROWS}."
        )
    return fitted


def _degrees(cosines: Array) -> Array:
    return np.asarray(np.degrees(np.arccos(np.minimum(np.abs(cosines), 1))))


def _bootstrap(fitted: Fit, seed: int, progress: Progress | None) -> Noise:
    sampler, rng = _Resampler(fitted), np.random.default_rng([seed, 0])
    # Resamples use ordinary eigensolvers, which cannot see a component this far below PC1.
    size = int(np.sum(fitted._sd[:COMPONENTS] > 1e-6 * fitted._sd[0]))
    reference, rounds = fitted._vectors[:, :size], sampler.rounds(4e9, 200, 2_000)
    cosines, shares = np.empty((rounds, size, size)), np.empty((rounds, size))
    weights = np.empty((rounds, *reference.shape), np.float32)
    for i in tracked(range(rounds), progress):
        values, vectors, total = sampler.bootstrap(rng, min(size + 2, len(fitted._names)))
        likeness = reference.T @ vectors
        cosines[i] = likeness[:, :size]
        # For the intervals, follow each component through swaps and mirror images.
        own, match = linear_sum_assignment(np.abs(likeness), maximize=True)
        weights[i] = vectors[:, match] * np.where(likeness[own, match] < 0, -1, 1)
        shares[i] = values[match] / (total or 1)
    angles = _degrees(np.diagonal(cosines, axis1=1, axis2=2))
    planes = _degrees(np.linalg.svd(cosines[:, :2, :2], compute_uv=False)[:, -1])
    names, columns = component_names(size), list(fitted.columns)
    low, high = np.quantile(weights, [0.025, 0.975], axis=0).astype(float)
    return Noise(
        rounds,
        pd.Series(np.quantile(angles, 0.95, axis=0), names, name="degrees"),
        float(np.quantile(planes, 0.95)) if size > 1 else None,
        pd.DataFrame(np.quantile(shares, [0.025, 0.975], axis=0).T, names, ["low", "high"]),
        pd.DataFrame(low, columns, names),
        pd.DataFrame(high, columns, names),
    )


def noise(data: Dataset, recipe: Recipe, seed: int = 0, progress: Progress | None = None) -> Noise:
    return data._results.get(
        ("noise", recipe, seed), lambda: _bootstrap(_checked(data, recipe), seed, progress)
    )


def _chance_shares(fitted: Fit, seed: int, progress: Progress | None) -> pd.Series:
    sampler, rng = _Resampler(fitted), np.random.default_rng([seed, 1])
    size = min(len(fitted._names), 60)
    draws = [
        sampler.shuffled(rng, size) for _ in tracked(range(sampler.rounds(1e9, 40, 500)), progress)
    ]
    return pd.Series(
        np.quantile(draws, 0.95, axis=0) * fitted._shares[0], component_names(size), name="share"
    )


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Noise):
    """What resampling the rows does to a PCA, as `stability` returns it.

    Attributes
    ----------
    angle_limits : Series
        The degrees within which each leading component stays in 95% of resamples.
    plane_limit : float or None
        The same for the PC1-PC2 plane.
    share_intervals : DataFrame
        95% intervals, `low` and `high`, on each component's share of the variance.
    weights_low, weights_high : DataFrame
        95% intervals on the weights, features by components.
    chance_shares : Series
        The 95th percentile of each component's share when the columns are shuffled independently.
    n_components : int
        How many leading components exceed that (parallel analysis).
    n_resamples : int
    """

    chance_shares: pd.Series
    n_components: int

    def __repr__(self) -> str:
        limits = ", ".join(f"{name} {angle:.1f}°" for name, angle in self.angle_limits.items())
        return (
            f"Stability: 95% of resamples stay within {limits}; keep "
            f"{count(self.n_components, 'component')}"
        )


def stability(
    data: Dataset, recipe: Recipe = DEFAULT, seed: int = 0, *, progress: Progress | None = None
) -> Stability:
    """Resample the rows, redoing the preprocessing each time, to see how far the PCA moves.

    It is a yardstick, not a significance test, and assumes that the rows are independent.
    `progress`, if given, is called with the share of the work that is done.
    """

    def compute() -> Stability:
        fitted = _checked(data, recipe)
        moved = noise(data, recipe, seed, progress and (lambda done: progress(0.7 * done)))
        chance = _chance_shares(
            fitted, seed, progress and (lambda done: progress(0.7 + 0.3 * done))
        )
        above = fitted._shares[: len(chance)] > chance.to_numpy() * (1 + 1e-9)
        return Stability(
            **vars(moved), chance_shares=chance, n_components=int(np.cumprod(above).sum())
        )

    return data._results.get(("stability", recipe, seed), compute)


def noise_floor(a: Fit, b: Fit, progress: Progress | None = None) -> float | None:
    """How far resampling alone turns PC1, on the shakier side; None with too few rows."""
    try:
        return max(
            float(noise(side.data, side.recipe, 0, progress).angle_limits.iloc[0])
            for side in (a, b)
        )
    except InputError:
        return None
