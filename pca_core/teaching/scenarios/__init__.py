"""What-if experiments on any table. A new scenario is one entry in `SCENARIOS`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pca_core.comparing import summary
from pca_core.comparing.comparison import Comparison, facing
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.limits import SAMPLE_CELLS
from pca_core.data.sampling import sample
from pca_core.errors import InputError, caught
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import sample_rows
from pca_core.steps.recipe import Recipe, cleaning
from pca_core.teaching.scenarios import columns, gaps, logarithm, origin, scales, typo
from pca_core.teaching.scenarios.parts import (
    Exhibit,
    Parameter,
    Scenario,
    Settings,
    Side,
    scaling_of,
    turn,
)
from pca_core.wording import count, degrees

SCENARIOS: dict[str, Scenario[Any]] = {
    "units": scales.UNITS,
    "constants": columns.CONSTANTS,
    "copies": columns.COPIES,
    "matrices": scales.MATRICES,
    "centering": origin.CENTERING,
    "outlier": typo.OUTLIER,
    "skew": logarithm.SKEW,
    "gaps": gaps.GAPS,
}
STANDARDIZE = ("standardize_a", "standardize_b")
# Standardizing helps if it leaves less than this share of the turn.
_PARTLY_CURED = 0.5


def starting_table(data: Dataset, recipe: Recipe) -> tuple[Dataset, str]:
    """A complete table to experiment on, and how it differs from `data`, if it does.

    It has the rows, columns and fills that the recipe chooses, and none of its other steps.
    """
    return _starting_table(data, cleaning(recipe))


@cached(4)
def _starting_table(data: Dataset, recipe: Recipe) -> tuple[Dataset, str]:
    rows = Fit.of(data, recipe).rows
    if not recipe.changes() and not data.numbers.gaps.any() and sample(data) is data:
        return data, ""
    some = sample_rows(len(rows.positions), max(SAMPLE_CELLS // len(rows.features), 2_000))
    table = pd.DataFrame(rows.take(some), rows.index[some], list(rows.features))
    drawn = "a sample of " if (len(some) < rows.moments.count) else ""
    note = (
        f"This page works on {drawn}{count(len(some), 'row')} and "
        f"{count(len(rows.features), 'column')}, as side A of Compare chooses and completes "
        "them."
    )
    return Dataset(table, name=data.name, ordered=data.ordered), note


def _accepts(parameter: Parameter, data: Dataset, value: Any) -> bool:
    if parameter.kind != "factors":
        return isinstance(value, str | int | float) and value in parameter.options(data)
    try:
        return isinstance(value, dict) and set(Recipe(units=value).units) <= set(data.features)
    except InputError:
        return False


def complete_settings(
    scenario: Scenario[Any], data: Dataset, given: Settings
) -> tuple[dict[str, Any], list[str]]:
    """Every setting, with defaults for absent ones, and the labels of those that do not fit."""
    chosen: dict[str, Any] = {
        key: given.get(key, on) is True
        for key, on in zip(STANDARDIZE, (False, scenario.about_scaling), strict=True)
    }
    refused = []
    for parameter in scenario.parameters:
        if parameter.key in given and _accepts(parameter, data, value := given[parameter.key]):
            exact = (
                value
                if parameter.kind == "factors"
                else next(o for o in parameter.options(data) if o == value)
            )
            chosen[parameter.key] = exact
        else:
            chosen[parameter.key] = parameter.default(data)
            if parameter.key in given:
                refused.append(parameter.label)
    return chosen, refused


@dataclass(frozen=True)
class ScalingPart:
    """Where the two sides are scaled differently: what that does, apart from the scenario.

    `turn` is between B under A's scaling and B under its own. `own_turn` is the scenario's turn
    when both sides have B's scaling.
    """

    standardized: bool
    turn: float
    own_turn: float


def _scaling_words(part: ScalingPart) -> str:
    change = "standardizing B" if part.standardized else "leaving B unscaled"
    return (
        f"Separately, {change} turns its PC1 by {degrees(part.turn)}. With both sides "
        f"{scaling_of(part.standardized)}, the scenario turns PC1 by {degrees(part.own_turn)}."
    )


def _scaled(side: Side, standardized: bool) -> Fit | InputError:
    return caught(
        Fit.of, side.data, side.recipe.replace(scale="standard" if standardized else "none")
    )


def _compared(a: Fit | InputError, b: Fit | InputError) -> Comparison | None:
    if isinstance(a, InputError) or isinstance(b, InputError):
        return None
    return Comparison(a, b, cause="the scenario")


@dataclass(frozen=True, eq=False)
class Outcome:
    """A scenario under some settings."""

    scenario: Scenario[Any]
    settings: Settings
    sides: tuple[Side, Side]

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, self.sides[1].name

    @property
    def _standardized(self) -> tuple[bool, bool]:
        return self.settings[STANDARDIZE[0]], self.settings[STANDARDIZE[1]]

    @cached_property
    def fits(self) -> tuple[Fit | InputError, Fit | InputError]:
        """The sides as they are drawn. One that cannot be fitted holds the reason."""
        a, b = map(_scaled, self.sides, self._standardized)
        return a, facing(b, a) if isinstance(a, Fit) and isinstance(b, Fit) else b

    @property
    def _two_causes(self) -> bool:
        return len(set(self._standardized)) == 2 and not self.scenario.about_scaling

    @cached_property
    def comparison(self) -> Comparison | None:
        return _compared(*self.fits)

    def at_equal_scaling(self, standardized: bool) -> Comparison | None:
        a, b = (_scaled(side, standardized) for side in self.sides)
        return _compared(a, b)

    @cached_property
    def facts(self) -> Any:
        """The scenario's own effect, under A's scaling; None if that cannot be fitted."""
        own = self.at_equal_scaling(self._standardized[0]) if self._two_causes else self.comparison
        return self.scenario.measure(own, self.settings) if own else None

    @cached_property
    def scaling_part(self) -> ScalingPart | None:
        if not self._two_causes:
            return None
        first, second = self._standardized
        scaling = _compared(_scaled(self.sides[1], first), self.fits[1])
        own = self.at_equal_scaling(second)
        return ScalingPart(second, turn(scaling), turn(own)) if scaling and own else None

    @cached_property
    def takeaway(self) -> str:
        """The answer in sentences; empty if a side cannot be fitted."""
        if self.comparison is None:
            return ""
        if not self._two_causes:
            return self.scenario.takeaway(self.facts)
        if self.scaling_part is None:
            return "The sides differ in both the scenario and the scaling. Scale them alike."
        return (
            f"Taking both as {scaling_of(self._standardized[0])}: "
            f"{self.scenario.takeaway(self.facts)} {_scaling_words(self.scaling_part)}"
        )

    @cached_property
    def exhibits(self) -> Sequence[Exhibit]:
        return self.scenario.exhibits(self.comparison, self.settings) if self.comparison else ()


@cached(6)
def _sides(data: Dataset, key: str, settings: str) -> tuple[Side, Side]:
    return SCENARIOS[key].sides(data, json.loads(settings))


@cached(12)
def _outcome(data: Dataset, key: str, settings: str) -> Outcome:
    """Take the settings as JSON, which can be hashed. A toggle reuses the altered table."""
    given = json.loads(settings)
    own = {name: value for name, value in given.items() if name not in STANDARDIZE}
    return Outcome(SCENARIOS[key], given, _sides(data, key, json.dumps(own)))


def run(key: str, data: Dataset, given: Settings) -> Outcome:
    """Run a scenario on a complete table, such as `starting_table` returns."""
    settings, _ = complete_settings(SCENARIOS[key], data, given)
    return _outcome(data, key, json.dumps(settings))


def settings_in_words(outcome: Outcome, data: Dataset) -> str:
    def words(parameter: Parameter, value: Any) -> str:
        if parameter.kind == "factors":
            return ", ".join(f"{name} ×{factor:g}" for name, factor in value.items()) or "none"
        return parameter.options(data)[value]

    return " ".join(
        f"{p.label}: {words(p, outcome.settings[p.key])}." for p in outcome.scenario.parameters
    )


def _cure(plain: Comparison, scaled: Comparison) -> str:
    """Whether standardizing cures a scenario, from its effect unscaled and standardized."""
    if not scaled.facts.changed:
        answer = "Nothing to cure." if not plain.facts.changed else "Yes."
    elif turn(scaled) < _PARTLY_CURED * turn(plain):
        answer = "In part."
    else:
        answer = "No."
    return (
        f"{answer} It turns PC1 by {degrees(turn(plain))} unscaled, and by "
        f"{degrees(turn(scaled))} standardized."
    )


def overview(key: str, data: Dataset) -> tuple[Comparison, str]:
    """The scenario's altered table, unscaled beside standardized, and whether that cures it."""
    outcomes = [run(key, data, dict.fromkeys(STANDARDIZE, on)) for on in (False, True)]
    plain, scaled = (outcome.comparison for outcome in outcomes)
    if not (plain and scaled):
        raise next(f for outcome in outcomes for f in outcome.fits if isinstance(f, InputError))
    shown = Comparison(plain.b, scaled.b, cause="")
    if SCENARIOS[key].about_scaling:
        changed = summary.headline(shown.facts)
        return shown, f"It is the choice itself: {changed}"
    return shown, _cure(plain, scaled)
