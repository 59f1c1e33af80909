"""How far resampling alone turns PC1, together with every reason to doubt that figure."""

from collections.abc import Mapping
from dataclasses import dataclass

from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import design_of
from pca_core.inference.drift import drifting_columns
from pca_core.inference.pattern import pattern_limit
from pca_core.inference.plan import plan
from pca_core.inference.resampling import FEWEST_ROWS, Stability, bootstrap
from pca_core.numerics.design import Design
from pca_core.progress import Progress, part
from pca_core.steps.contract import Family

# A turn must pass the limit by more than rounding.
_ROUNDING_DEGREES = 1e-4


def _held_fixed(fitted: Fit) -> tuple[str, ...]:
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
    """The sides that were resampled, and by name those that were `too_short` or `too_slow`."""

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
    def patterns(self) -> dict[str, float]:
        """The split-half correlation of PC1's scores, for each side with more columns than rows."""
        return {
            side: pattern_limit(fitted.original)
            for side, fitted in self.fits.items()
            if len(fitted.columns) > fitted.n_rows
        }

    @property
    def held_fixed(self) -> list[str]:
        """The parts of the recipes that the resamples did not redo, in words."""
        return list(
            dict.fromkeys(text for each in self.fits.values() for text in _held_fixed(each))
        )

    def is_exceeded_by(self, turn: float) -> bool | None:
        """Whether a turn of PC1 exceeds the limit; None where there is no limit to rely on."""
        if self.degrees is None or self.distrusted:
            return None
        return turn > self.degrees + _ROUNDING_DEGREES


def noise_floor(
    fits: Mapping[str, Fit], progress: Progress | None = None, patient: bool = False
) -> NoiseFloor:
    """Resample each side. Only a `patient` caller waits for one that is slow."""
    too_short = tuple(side for side, each in fits.items() if len(each.rows.positions) < FEWEST_ROWS)
    too_slow = tuple(
        side for side, each in fits.items() if not (patient or plan(each).quick_bootstrap)
    )
    kept = {side: each for side, each in fits.items() if side not in (*too_short, *too_slow)}
    results = {
        side: bootstrap(each.original, 0, part(progress, k, len(kept)))
        for k, (side, each) in enumerate(kept.items())
    }
    return NoiseFloor(kept, results, too_short, too_slow)
