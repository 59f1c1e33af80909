"""How much of a PCA is sampling noise: the bootstrap, and parallel analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from pca_core.arguments import SEED
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, checked_arguments, component_names
from pca_core.inference.draws import resample_cost, subsample_size
from pca_core.inference.resampler import Resampler
from pca_core.numerics.arrays import Array
from pca_core.numerics.tails import Tails
from pca_core.progress import Progress, check_progress, tracked
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count

FEWEST_ROWS = 10
COMPONENTS = 5
_MOST_KEPT = 60
_TAIL = 0.025


@dataclass(frozen=True)
class _Budget:
    """How many operations to spend, within a fewest and a most number of rounds."""

    operations: float
    fewest: int
    most: int

    def rounds(self, cost: float) -> int:
        return int(np.clip(self.operations / max(cost, 1), self.fewest, self.most))


_BOOTSTRAP = _Budget(4e9, 200, 2_000)
_LARGE_TABLE = _Budget(2e12, 40, 2_000)
_RELEARNING = _Budget(1e10, 40, 2_000)
_SHUFFLES = _Budget(1e9, 40, 500)


@dataclass(frozen=True, eq=False)
class Noise:
    """The bootstrap's part of `Stability`, which is all that Compare needs."""

    n_resamples: int
    n_reused: int
    angle_limits: pd.Series
    plane_limit: float | None
    share_intervals: pd.DataFrame
    weights_low: pd.DataFrame
    weights_high: pd.DataFrame


def is_slow(fitted: Fit) -> bool:
    """Whether even the fewest resamples exceed the budget."""
    cost = resample_cost(subsample_size(fitted), len(fitted.columns))
    return cost * _LARGE_TABLE.fewest > _LARGE_TABLE.operations


def _checked(data: Dataset, recipe: Recipe) -> Fit:
    fitted = Fit.of(data, recipe)
    if len(fitted.rows.positions) < FEWEST_ROWS:
        raise InputError(
            f"{count(len(fitted.rows.positions), 'row')} are too few to resample, so there "
            f"is no yardstick for sampling noise. It takes at least {FEWEST_ROWS}."
        )
    return fitted


def _degrees(cosines: Array) -> Array:
    return np.asarray(np.degrees(np.arccos(np.minimum(np.abs(cosines), 1))))


@cached(12)
def _bootstrap(fitted: Fit, seed: int, progress: Progress | None) -> Noise:
    sampler = Resampler(fitted)
    rng = np.random.default_rng([seed, 0])
    # Resamples use ordinary eigensolvers, which cannot see a component this far below PC1.
    size = int(np.sum(fitted.sd[:COMPONENTS] > 1e-6 * fitted.sd[0]))
    reference = fitted.vectors[:, :size]
    rounds = min(
        _BOOTSTRAP.rounds(sampler.bootstrap_cost),
        _LARGE_TABLE.rounds(sampler.bootstrap_cost),
        _RELEARNING.rounds(sampler.relearning_cost),
    )
    cosines = np.empty((rounds, size, size))
    shares = np.empty((rounds, size))
    weights = Tails(reference.shape, rounds, _TAIL)
    for i in tracked(range(rounds), progress):
        drawn = sampler.bootstrap(rng, min(size + 2, fitted.dimensions))
        likeness = reference.T @ drawn.vectors
        cosines[i] = likeness[:, :size]
        # For the intervals, follow each component through swaps and mirror images.
        own, match = scipy.optimize.linear_sum_assignment(np.abs(likeness), maximize=True)
        weights.add(drawn.vectors[:, match] * np.where(likeness[own, match] < 0, -1, 1))
        shares[i] = drawn.values[match] / (drawn.total or 1)
    angles = _degrees(np.diagonal(cosines, axis1=1, axis2=2))
    planes = _degrees(np.linalg.svd(cosines[:, :2, :2], compute_uv=False)[:, -1])
    names = component_names(size)
    columns = list(fitted.columns)
    low, high = weights.interval()
    return Noise(
        rounds,
        sampler.pool.n_reused,
        pd.Series(np.quantile(angles, 0.95, axis=0), names, name="degrees"),
        float(np.quantile(planes, 0.95)) if size > 1 else None,
        pd.DataFrame(np.quantile(shares, [_TAIL, 1 - _TAIL], axis=0).T, names, ["low", "high"]),
        pd.DataFrame(low, columns, names),
        pd.DataFrame(high, columns, names),
    )


def noise(data: Dataset, recipe: Recipe, seed: int = 0, progress: Progress | None = None) -> Noise:
    return _bootstrap(_checked(data, recipe), seed, progress)


def _chance_shares(fitted: Fit, seed: int, progress: Progress | None) -> pd.Series:
    sampler = Resampler(fitted)
    rng = np.random.default_rng([seed, 1])
    size = min(fitted.dimensions, _MOST_KEPT)
    draws = [
        sampler.shuffled(rng, size)
        for _ in tracked(range(_SHUFFLES.rounds(sampler.shuffle_cost)), progress)
    ]
    return pd.Series(
        np.quantile(draws, 0.95, axis=0) * fitted.shares[0],
        component_names(size),
        name="share",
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
    n_reused : int
        In how many of them a step could not learn again, and kept what it had learned.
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
    data: Dataset | pd.DataFrame,
    recipe: Recipe = DEFAULT,
    seed: int = 0,
    *,
    progress: Progress | None = None,
) -> Stability:
    """Resample the rows, redoing the preprocessing each time, to see how far the PCA moves.

    It is a yardstick, not a significance test, and assumes that the rows are independent.
    `progress`, if given, is called with the share of the work that is done.
    """

    data = checked_arguments(data, recipe)
    seed = SEED.checked(seed, "seed")
    check_progress(progress)
    return _stability(data, recipe, seed, progress)


@cached(8)
def _stability(data: Dataset, recipe: Recipe, seed: int, progress: Progress | None) -> Stability:
    fitted = _checked(data, recipe)
    moved = noise(data, recipe, seed, progress and (lambda done: progress(0.7 * done)))
    chance = _chance_shares(fitted, seed, progress and (lambda done: progress(0.7 + 0.3 * done)))
    above = fitted.all_shares[: len(chance)] > chance.to_numpy() * (1 + 1e-9)
    return Stability(**vars(moved), chance_shares=chance, n_components=int(np.cumprod(above).sum()))
