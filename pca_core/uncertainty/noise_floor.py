"""How far resampling alone turns PC1, together with every reason to doubt that figure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pca_core.comparing import verdict
from pca_core.comparing.facts import Facts
from pca_core.fitting.fit import Fit
from pca_core.progress import Progress, part
from pca_core.steps.contract import Family
from pca_core.uncertainty.draws import relearning_of
from pca_core.uncertainty.drift import drifting_columns
from pca_core.uncertainty.pattern import pattern_limit
from pca_core.uncertainty.resampling import FEWEST_ROWS, is_slow, noise
from pca_core.wording import at_most, correlation, listing

# A turn must pass the limit by more than rounding.
_ROUNDING_DEGREES = 1e-4
# Fewer resamples than this share can hardly move a 95th percentile.
_NOTICEABLE = 0.01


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
    for link in relearning_of(fitted).held:
        if link.step.family is Family.GAPS:
            fixed.append("the filled values")
        else:
            fixed.append(f"the step “{link.step.describe()}”")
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


def caveats(floor: NoiseFloor) -> list[str]:
    """The sentences that go wherever a limit is quoted."""
    limits = floor.limits
    sentences = []
    if floor.too_short:
        sentences.append(
            f"In {listing(floor.too_short)}, under {FEWEST_ROWS} rows are too few to resample."
        )
    if floor.too_slow:
        sentences.append(
            "Resampling a table this large takes minutes, so only the Stability page does it."
        )
    if floor.distrusted:
        sentences.append(
            f"Do not trust the resampling limit for {' or '.join(floor.distrusted)}: the rows "
            "drift like a time series, and resampling takes them to be independent."
        )
    wide = [
        f"{correlation(limit.pattern)} in {side}"
        for side, limit in limits.items()
        if limit.pattern is not None
    ]
    if wide:
        sentences.append(
            "With more columns than rows, the resampling limit is rough. Learned from half of the "
            f"rows, PC1 scores the others with a correlation of at least {listing(wide)}."
        )
    if any(limit.sampled for limit in limits.values()):
        sentences.append("The resampling limit is judged from a sample of the rows.")
    if fixed := dict.fromkeys(part for limit in limits.values() for part in limit.fixed):
        sentences.append(f"Resampling holds {listing(fixed)} fixed.")
    for side, limit in limits.items():
        if limit.n_reused > _NOTICEABLE * limit.n_resamples:
            sentences.append(
                f"In {limit.n_reused:,} of {side}'s {limit.n_resamples:,} resamples a step could "
                "not learn again, so the limit may be too small."
            )
    return sentences


def _beside(limit: float) -> str:
    return f"resampling the rows alone turns it by up to {at_most(limit)}"


def in_detail(facts: Facts, floor: NoiseFloor) -> str:
    """A comparison's figures with the limit beside PC1's turn, and all that qualifies them."""
    if facts.turn is None:
        return verdict.in_detail(facts)
    beside = "" if floor.degrees is None else _beside(floor.degrees)
    return " ".join([verdict.figures(facts, beside), *caveats(floor), *verdict.cautions(facts)])


def longest_caveats(a: Fit, b: Fit) -> str:
    """A text as long as the limit and its caveats will be, known before any resampling."""
    fits = {"A": a, "B": b}
    too_short = tuple(side for side, each in fits.items() if each.n_rows < FEWEST_ROWS)
    limits = {side: _limit_of(fits[side], 90.0, 0, 1.0) for side in fits if side not in too_short}
    return " ".join([_beside(90.0), *caveats(NoiseFloor(limits, too_short))])
