"""How far resampling alone turns PC1, together with every reason to doubt that figure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pca_core.fitting.fit import Fit
from pca_core.inference.draws import relearning_of
from pca_core.inference.drift import drifting_columns
from pca_core.inference.pattern import pattern_limit
from pca_core.inference.resampling import FEWEST_ROWS, is_slow, noise
from pca_core.progress import Progress, part
from pca_core.steps.contract import Family

# A turn must pass the limit by more than rounding.
_ROUNDING_DEGREES = 1e-4


@dataclass(frozen=True)
class Limit:
    """One side's limit on the turn of PC1.

    `drifting` rows make it untrustworthy. `pattern` is given for a wide table, whose limit is only
    rough. `sampled` says that a Dask table's sample stood in for it. `fixed` lists what the
    resamples did not redo, and `n_reused` counts those in which a step could not learn again.
    """

    degrees: float
    n_resamples: int
    drifting: bool
    pattern: float | None
    sampled: bool
    fixed: tuple[str, ...]
    n_reused: int = 0


def _held_fixed(fitted: Fit) -> tuple[str, ...]:
    fixed = []
    if fitted.recipe.most_variable or fitted.recipe.max_missing is not None:
        fixed.append("the choice of columns")
    for fitted_step in relearning_of(fitted).held:
        if fitted_step.step.family is Family.GAPS:
            fixed.append("the filled values")
        else:
            fixed.append(f"the step “{fitted_step.step.describe()}”")
    return tuple(fixed)


def _is_wide(fitted: Fit) -> bool:
    return len(fitted.columns) > fitted.n_rows


def _limit_of(fitted: Fit, degrees: float, n_resamples: int, pattern: float) -> Limit:
    return Limit(
        degrees=degrees,
        n_resamples=n_resamples,
        drifting=bool(drifting_columns(fitted)),
        pattern=pattern if _is_wide(fitted) else None,
        sampled=bool(fitted.data.on_dask),
        fixed=_held_fixed(fitted),
    )


def _limit(fitted: Fit, progress: Progress | None) -> Limit:
    moved = noise(fitted.data, fitted.recipe, 0, progress)
    pattern = pattern_limit(fitted) if _is_wide(fitted) else 0.0
    limit = _limit_of(fitted, float(moved.angle_limits.iloc[0]), moved.n_resamples, pattern)
    return replace(limit, n_reused=moved.n_reused)


@dataclass(frozen=True)
class NoiseFloor:
    """The limits by side. `too_short` and `too_slow` name the sides that were not resampled."""

    limits: Mapping[str, Limit]
    too_short: tuple[str, ...]
    too_slow: tuple[str, ...] = ()

    @property
    def degrees(self) -> float | None:
        """The limit of the shakier side; None unless every side has one."""
        if self.too_short or self.too_slow:
            return None
        return max(limit.degrees for limit in self.limits.values())

    @property
    def distrusted(self) -> tuple[str, ...]:
        return tuple(side for side, limit in self.limits.items() if limit.drifting)

    def is_exceeded_by(self, turn: float) -> bool | None:
        """None where there is no limit to rely on."""
        if self.degrees is None or self.distrusted:
            return None
        return turn > self.degrees + _ROUNDING_DEGREES


def noise_floor(
    fits: Mapping[str, Fit], progress: Progress | None = None, patient: bool = False
) -> NoiseFloor:
    """Only a `patient` caller waits for a table that takes many minutes."""
    too_short = tuple(side for side, each in fits.items() if len(each.rows.positions) < FEWEST_ROWS)
    too_slow = tuple(side for side, each in fits.items() if is_slow(each) and not patient)
    sides = [side for side in fits if side not in (*too_short, *too_slow)]
    limits = {
        side: _limit(fits[side], part(progress, k, len(sides))) for k, side in enumerate(sides)
    }
    return NoiseFloor(limits, too_short, too_slow)
