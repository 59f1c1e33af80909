"""How much of a PCA is sampling noise.

`stability` gives the bootstrap's limits and intervals, and the components that parallel analysis
keeps. `noise_floor` bootstraps both sides of a comparison, and records the reasons for doubt.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from pca_core.arguments import SEED
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, checked_arguments, component_names
from pca_core.fitting.pipeline import learn
from pca_core.fitting.stages import design_of
from pca_core.inference.bootstrap import (
    LongResamples,
    Resample,
    Tails,
    plain_resamples,
    precision,
    wide_resamples,
)
from pca_core.inference.drift import drifting_columns
from pca_core.inference.resampling import DrawnRows, Plan, Pool, plan
from pca_core.numerics.arrays import Array
from pca_core.numerics.design import Design
from pca_core.numerics.moments import unit_columns
from pca_core.numerics.svd import eigenvalues, row_products
from pca_core.progress import Progress, check_progress, part, tracked
from pca_core.steps.contract import Family
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import at_least, count, listing

# A convention: fewer rows give too few distinct resamples for a 95th percentile to mean much.
MIN_ROWS_TO_RESAMPLE = 10
# The components that get limits and intervals, and those that parallel analysis judges.
_RESAMPLED_COMPONENTS = 5
_MAX_COMPONENTS_KEPT = 60
# The conventional level of every limit and interval here.
_CONFIDENCE = 0.95
_TAIL = 0.025


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """What resampling the rows does to a PCA, as `stability` returns it.

    Attributes
    ----------
    correlation_limits : Series
        For PC1 and PC2, the correlation that 95% of resamples reach between their scores and the
        fit's scores of the same rows. From 0.9 on, a component orders the rows the same way.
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
    correlation_limits: pd.Series
    angle_limits: pd.Series
    plane_limit: float | None
    share_intervals: pd.DataFrame
    weights_low: pd.DataFrame
    weights_high: pd.DataFrame

    # Compare quotes only the bootstrap, so parallel analysis waits until it is asked for.

    @cached_property
    def chance_shares(self) -> pd.Series:
        return _parallel_analysis(Fit.of(self.data, self.recipe), self.seed, None)

    @cached_property
    def n_components(self) -> int:
        critical = self.chance_shares.to_numpy()
        above = Fit.of(self.data, self.recipe).all_shares[: len(critical)] > critical * (1 + 1e-9)
        return int(np.cumprod(above).sum())

    def __repr__(self) -> str:
        limits = listing(f"{at_least(r)} on {name}" for name, r in self.correlation_limits.items())
        return (
            f"Stability: in 95% of resamples, scores correlate at least {limits}; keep "
            f"{count(self.n_components, 'component')}"
        )


def _resamples(
    fitted: Fit, planned: Plan, pool: Pool, rng: np.random.Generator, size: int
) -> Iterator[Resample]:
    """Choose the way of resampling that suits the table's shape."""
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
    size = int(np.sum(fitted.sd[:_RESAMPLED_COMPONENTS] > 1e-6 * fitted.sd[0]))
    reference = fitted.vectors[:, :size]
    planned = plan(fitted)
    pool = Pool(fitted.rows, planned.steps, design_of(fitted.rows).sample(planned.pool))
    rng = np.random.default_rng([seed, 0])
    resamples = _resamples(fitted, planned, pool, rng, min(size + 2, fitted.dimensions))
    rounds = planned.resamples
    cosines = np.empty((rounds, size, size))
    shares = np.empty((rounds, size))
    correlations = np.empty((rounds, 2))
    weights = Tails(reference.shape, rounds, _TAIL)
    for i in tracked(range(rounds), progress):
        resample = next(resamples)
        correlations[i] = resample.correlations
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
        pd.Series(np.quantile(correlations, 1 - _CONFIDENCE, axis=0)[:size], names[:2], name="r"),
        pd.Series(np.quantile(angles, _CONFIDENCE, axis=0), names, name="degrees"),
        float(np.quantile(planes, _CONFIDENCE)) if size > 1 else None,
        pd.DataFrame(np.quantile(shares, [_TAIL, 1 - _TAIL], axis=0).T, names, ["low", "high"]),
        pd.DataFrame(low, list(fitted.columns), names),
        pd.DataFrame(high, list(fitted.columns), names),
    )


def _shuffled_eigenvalues(fitted: Fit, planned: Plan, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the eigenvalues of one shuffled table after another, relative to PC1's."""
    n = fitted.n_rows
    whole = design_of(fitted.rows)
    some = whole.sample(planned.subsample)
    design, block = whole.take(some), fitted.rows.read(some)
    sd = fitted.column_sd / fitted.sd[0]
    mean = fitted.column_mean / fitted.sd[0] * np.sqrt(n / (n - 1))
    centered = block.values - block.values[0]
    centered -= centered.mean(axis=0)
    is_whole = len(centered) == n
    learning = planned.steps.learning
    effects = [each for each in learning if is_whole and each.step.family is Family.EFFECTS]
    scaled = (unit_columns(centered) * sd).astype(precision(fitted), order="C")
    for table in design.shuffled_tables(scaled, rng):
        # Each effect that a step removes costs the fit a dimension, so the null must lose it too.
        for effect in effects:
            shuffled = DrawnRows(replace(block, values=table), np.arange(n))
            removed = learn(effect.step, shuffled, effect.number).apply(shuffled.block).values
            table = unit_columns(removed - removed.mean(axis=0)) * sd
        if is_whole:
            table = table if fitted.recipe.center else np.vstack([table, mean])
            matrix = row_products(table if len(table) < len(sd) else table.T)
        else:
            # Chance correlations fall with the square root of the number of replicates.
            matrix = row_products(table.T) * np.sqrt(design.n_subjects / whole.replicates(n))
            np.fill_diagonal(matrix, sd**2)
            if not fitted.recipe.center:
                matrix += np.outer(mean, mean)
        yield eigenvalues(matrix)


@cached(8)
def _parallel_analysis(fitted: Fit, seed: int, progress: Progress | None) -> pd.Series:
    """Return the share that each component reaches in 5% of tables with shuffled columns."""
    size = min(fitted.dimensions, _MAX_COMPONENTS_KEPT)
    planned = plan(fitted)
    shuffles = _shuffled_eigenvalues(fitted, planned, np.random.default_rng([seed, 1]))
    values = [next(shuffles)[:size] for _ in tracked(range(planned.shuffles), progress)]
    shares = np.quantile(values, _CONFIDENCE, axis=0) * fitted.shares[0]
    return pd.Series(shares, component_names(size), name="share")


def may_be_noise(fitted: Fit) -> bool:
    """Tell whether parallel analysis keeps no component, where it applies and is quick."""
    is_quick = plan(fitted).quick_shuffles
    if fitted.recipe.scale != "standard" or fitted.n_rows < MIN_ROWS_TO_RESAMPLE or not is_quick:
        return False
    return bool(fitted.shares[0] <= _parallel_analysis(fitted.original, 0, None).iloc[0])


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
    if len(fitted.rows.positions) < MIN_ROWS_TO_RESAMPLE:
        raise InputError(
            f"{count(len(fitted.rows.positions), 'row')} are too few to resample, so there "
            f"is no yardstick for sampling noise. It takes at least {MIN_ROWS_TO_RESAMPLE}."
        )
    result = bootstrap(fitted, seed, part(progress, 0, 2))
    # Shuffle now, while progress is reported. `result` finds the shares in the cache.
    _parallel_analysis(fitted, seed, part(progress, 1, 2))
    return result


def _held_fixed(fitted: Fit) -> tuple[str, ...]:
    """Name the parts of a fit's recipe that its resamples do not redo."""
    fixed = []
    if fitted.recipe.most_variable or fitted.recipe.max_missing is not None:
        fixed.append("the choice of columns")
    for fitted_step in plan(fitted).steps.held:
        if fitted_step.step.family is Family.MISSING:
            fixed.append("the filled values")
        else:
            fixed.append(f"the step “{fitted_step.step.describe()}”")
    return tuple(fixed)


@dataclass(frozen=True)
class NoiseFloor:
    """What resampling alone does to each side, with every reason to doubt that.

    `fits` and `results` hold the sides that were resampled. `too_short` and `too_slow` name those
    that were not.
    """

    fits: Mapping[str, Fit]
    results: Mapping[str, Stability]
    too_short: tuple[str, ...]
    too_slow: tuple[str, ...]

    @property
    def limits(self) -> dict[str, float]:
        """Each side's limit on the turn of PC1, in degrees."""
        return {side: float(each.angle_limits["PC1"]) for side, each in self.results.items()}

    @property
    def designs(self) -> list[Design]:
        """The designs of the sides that have subjects."""
        designs = (design_of(fitted.rows) for fitted in self.fits.values())
        return [design for design in designs if design.has_subjects]

    @property
    def units(self) -> str:
        """What a resample draws, in words."""
        return f"whole subjects ({self.designs[0].name})" if self.designs else "the rows"

    @property
    def degrees(self) -> float | None:
        """The limit of the shakier side; None unless every side has one."""
        return None if self.too_short or self.too_slow else max(self.limits.values())

    @property
    def distrusted(self) -> tuple[str, ...]:
        """The sides whose rows drift like a time series, and yet are resampled one by one."""
        return tuple(
            side
            for side, fitted in self.fits.items()
            if drifting_columns(fitted) and not design_of(fitted.rows).has_subjects
        )

    @property
    def held_fixed(self) -> list[str]:
        """The parts of the recipes that the resamples did not redo, in words."""
        return list(
            dict.fromkeys(text for each in self.fits.values() for text in _held_fixed(each))
        )


def noise_floor(
    fits: Mapping[str, Fit], progress: Progress | None = None, patient: bool = False
) -> NoiseFloor:
    """Bootstrap each side. A side that would take long is skipped, unless `patient`."""
    too_short = tuple(
        side for side, each in fits.items() if len(each.rows.positions) < MIN_ROWS_TO_RESAMPLE
    )
    too_slow = tuple(
        side for side, each in fits.items() if not (patient or plan(each).quick_bootstrap)
    )
    kept = {side: each for side, each in fits.items() if side not in (*too_short, *too_slow)}
    results = {
        side: bootstrap(each.original, 0, part(progress, k, len(kept)))
        for k, (side, each) in enumerate(kept.items())
    }
    return NoiseFloor(kept, results, too_short, too_slow)
