"""How much of a PCA is sampling noise: the bootstrap, and parallel analysis."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from pca_core.arguments import SEED
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, checked_arguments, component_names
from pca_core.fitting.stages import design_of
from pca_core.inference.bootstrap import Resample, plain_resamples, wide_resamples
from pca_core.inference.long_bootstrap import LongResamples
from pca_core.inference.parallel_analysis import shuffled_eigenvalues
from pca_core.inference.plan import Plan, plan
from pca_core.inference.relearning import Pool
from pca_core.numerics.arrays import Array
from pca_core.numerics.tails import Tails
from pca_core.progress import Progress, check_progress, tracked
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count

FEWEST_ROWS = 10
COMPONENTS = 5
_MOST_KEPT = 60
_TAIL = 0.025


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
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

    data: Dataset
    recipe: Recipe
    seed: int
    n_resamples: int
    n_reused: int
    angle_limits: pd.Series
    plane_limit: float | None
    share_intervals: pd.DataFrame
    weights_low: pd.DataFrame
    weights_high: pd.DataFrame

    # Compare quotes only the bootstrap, so parallel analysis waits until it is asked for.

    @cached_property
    def chance_shares(self) -> pd.Series:
        return _chance_shares(Fit.of(self.data, self.recipe), self.seed, None)

    @cached_property
    def n_components(self) -> int:
        chance = self.chance_shares.to_numpy()
        above = Fit.of(self.data, self.recipe).all_shares[: len(chance)] > chance * (1 + 1e-9)
        return int(np.cumprod(above).sum())

    def __repr__(self) -> str:
        limits = ", ".join(f"{name} {angle:.1f}°" for name, angle in self.angle_limits.items())
        return (
            f"Stability: 95% of resamples stay within {limits}; keep "
            f"{count(self.n_components, 'component')}"
        )


def _resamples(
    fitted: Fit, planned: Plan, pool: Pool, rng: np.random.Generator, size: int
) -> Iterator[Resample]:
    if planned.is_long:
        return LongResamples(fitted, pool, rng, size, planned.subsample)
    if fitted.is_wide and not planned.steps.learning:
        return wide_resamples(fitted, pool, rng, size)
    return plain_resamples(fitted, pool, rng, size)


def _degrees(cosines: Array) -> Array:
    return np.asarray(np.degrees(np.arccos(np.minimum(np.abs(cosines), 1))))


@cached(12)
def bootstrap(fitted: Fit, seed: int = 0, progress: Progress | None = None) -> Stability:
    """Resample a fit's rows, and summarize how far its leading components move."""
    # Resamples use ordinary eigensolvers, which cannot see a component this far below PC1.
    size = int(np.sum(fitted.sd[:COMPONENTS] > 1e-6 * fitted.sd[0]))
    reference = fitted.vectors[:, :size]
    planned = plan(fitted)
    pool = Pool(fitted.rows, planned.steps, design_of(fitted.rows).sample(planned.pool))
    rng = np.random.default_rng([seed, 0])
    resamples = _resamples(fitted, planned, pool, rng, min(size + 2, fitted.dimensions))
    rounds = planned.resamples
    cosines = np.empty((rounds, size, size))
    shares = np.empty((rounds, size))
    weights = Tails(reference.shape, rounds, _TAIL)
    for i in tracked(range(rounds), progress):
        resample = next(resamples)
        overlap = reference.T @ resample.vectors
        cosines[i] = overlap[:, :size]
        # For the intervals, follow each component through swaps and mirror images.
        own, match = scipy.optimize.linear_sum_assignment(np.abs(overlap), maximize=True)
        weights.add(resample.vectors[:, match] * np.where(overlap[own, match] < 0, -1, 1))
        shares[i] = resample.shares[match]
    angles = _degrees(np.diagonal(cosines, axis1=1, axis2=2))
    planes = _degrees(np.linalg.svd(cosines[:, :2, :2], compute_uv=False)[:, -1])
    names = component_names(size)
    low, high = weights.interval()
    return Stability(
        fitted.data,
        fitted.recipe,
        seed,
        rounds,
        pool.n_reused,
        pd.Series(np.quantile(angles, 0.95, axis=0), names, name="degrees"),
        float(np.quantile(planes, 0.95)) if size > 1 else None,
        pd.DataFrame(np.quantile(shares, [_TAIL, 1 - _TAIL], axis=0).T, names, ["low", "high"]),
        pd.DataFrame(low, list(fitted.columns), names),
        pd.DataFrame(high, list(fitted.columns), names),
    )


@cached(8)
def _chance_shares(fitted: Fit, seed: int, progress: Progress | None) -> pd.Series:
    """Return the share that each component reaches in 5% of tables with shuffled columns."""
    size = min(fitted.dimensions, _MOST_KEPT)
    planned = plan(fitted)
    shuffles = shuffled_eigenvalues(fitted, planned, np.random.default_rng([seed, 1]))
    values = [next(shuffles)[:size] for _ in tracked(range(planned.shuffles), progress)]
    shares = np.quantile(values, 0.95, axis=0) * fitted.shares[0]
    return pd.Series(shares, component_names(size), name="share")


def may_be_noise(fitted: Fit) -> bool:
    """Tell whether parallel analysis keeps no component, where it applies and is quick."""
    is_quick = plan(fitted).quick_shuffles
    if fitted.recipe.scale != "standard" or fitted.n_rows < FEWEST_ROWS or not is_quick:
        return False
    return bool(fitted.shares[0] <= _chance_shares(fitted.original, 0, None).iloc[0])


def stability(
    data: Dataset | pd.DataFrame,
    recipe: Recipe = DEFAULT,
    seed: int = 0,
    *,
    progress: Progress | None = None,
) -> Stability:
    """Resample the rows, redoing the preprocessing each time, to see how far the PCA moves.

    It is a yardstick, not a significance test. Rows that share a subject are drawn together.
    `progress`, if given, is called with the share of the work that is done.
    """
    data = checked_arguments(data, recipe)
    seed = SEED.checked(seed, "seed")
    check_progress(progress)
    fitted = Fit.of(data, recipe)
    if len(fitted.rows.positions) < FEWEST_ROWS:
        raise InputError(
            f"{count(len(fitted.rows.positions), 'row')} are too few to resample, so there "
            f"is no yardstick for sampling noise. It takes at least {FEWEST_ROWS}."
        )
    result = bootstrap(fitted, seed, progress and (lambda done: progress(0.7 * done)))
    # Shuffle now, while progress is reported. `result` finds the shares in the cache.
    _chance_shares(fitted, seed, progress and (lambda done: progress(0.7 + 0.3 * done)))
    return result
