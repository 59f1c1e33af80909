"""What-if experiments on any table. A new scenario is one entry in `SCENARIOS`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from pca_core.comparison import Comparison
from pca_core.dataset import SAMPLE_CELLS, Dataset, evenly, sample
from pca_core.decomposition import Fit, attempt, fit
from pca_core.errors import InputError
from pca_core.recipe import Recipe, cleaning
from pca_core.scenarios import cells, columns, scales
from pca_core.scenarios.model import Exhibit, Parameter, Scenario, Settings, Side
from pca_core.wording import count

SCENARIOS = {
    "units": scales.UNITS,
    "constants": columns.CONSTANTS,
    "copies": columns.COPIES,
    "matrices": scales.MATRICES,
    "centering": cells.CENTERING,
    "outlier": cells.OUTLIER,
    "skew": cells.SKEW,
    "gaps": cells.GAPS,
}
STANDARDIZE = ("standardize_a", "standardize_b")


def starting_table(data: Dataset, recipe: Recipe) -> tuple[Dataset, str]:
    """A complete table to experiment on, and how it differs from `data`, if it does.

    It has the rows, columns and fills that the recipe chooses, and none of its other steps.
    """
    recipe = cleaning(recipe)

    def build() -> tuple[Dataset, str]:
        rows = fit(data, recipe)._rows
        if not recipe.changes() and not data._gaps.any() and sample(data) is data:
            return data, ""
        some = evenly(len(rows.positions), max(SAMPLE_CELLS // len(rows.columns), 2_000))
        table = pd.DataFrame(rows.take(some), rows.index[some], list(rows.columns))
        drawn = "a sample of " * (len(some) < rows.moments.count)
        note = (
            f"This page works on {drawn}{count(len(some), 'row')} and "
            f"{count(len(rows.columns), 'column')}, as side A of Compare chooses and completes "
            "them."
        )
        return Dataset(table, name=data.name, ordered=data.ordered), note

    return data._results.get(("starting table", recipe), build)


def _accepts(parameter: Parameter, data: Dataset, value: Any) -> bool:
    if parameter.kind != "factors":
        return isinstance(value, str | int | float) and value in parameter.options(data)
    try:
        return isinstance(value, dict) and set(Recipe(units=value).units) <= set(data.features)
    except InputError:
        return False


def complete_settings(
    scenario: Scenario, data: Dataset, given: Settings
) -> tuple[dict[str, Any], list[str]]:
    """Every setting, with defaults for absent ones, and the labels of those that do not fit."""
    chosen: dict[str, Any] = {
        key: given.get(key, on) is True
        for key, on in zip(STANDARDIZE, scenario.standardized, strict=True)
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
            refused += [parameter.label] * (parameter.key in given)
    return chosen, refused


@dataclass(frozen=True, eq=False)
class Outcome:
    """A scenario under some settings. A side that cannot be fitted holds the reason."""

    scenario: Scenario
    settings: Settings
    names: tuple[str, str]
    fits: tuple[Fit | InputError, Fit | InputError]

    @cached_property
    def comparison(self) -> Comparison | None:
        a, b = self.fits
        if isinstance(a, InputError) or isinstance(b, InputError):
            return None
        return Comparison(a, b, self.names if all(self.names) else None)

    @cached_property
    def takeaway(self) -> str:
        return self.scenario.takeaway(self.comparison, self.settings) if self.comparison else ""

    @cached_property
    def exhibits(self) -> Sequence[Exhibit]:
        return self.scenario.exhibits(self.comparison, self.settings) if self.comparison else ()


def run(key: str, data: Dataset, given: Settings) -> Outcome:
    """Run a scenario on a complete table, such as `starting_table` returns."""
    scenario = SCENARIOS[key]
    settings, _ = complete_settings(scenario, data, given)

    def scaled(side: Side, flag: str) -> Fit | InputError:
        return attempt(
            side.data, replace(side.recipe, scale="standard" if settings[flag] else "none")
        )

    def compute() -> Outcome:
        own = json.dumps({k: v for k, v in settings.items() if k not in STANDARDIZE})
        a, b = data._experiments.get((key, own), lambda: scenario.sides(data, settings))
        return Outcome(
            scenario,
            settings,
            (a.name, b.name),
            (scaled(a, STANDARDIZE[0]), scaled(b, STANDARDIZE[1])),
        )

    return data._experiments.get((key, json.dumps(settings), "outcome"), compute)


def settings_in_words(outcome: Outcome, data: Dataset) -> str:
    def words(parameter: Parameter, value: Any) -> str:
        if parameter.kind == "factors":
            return ", ".join(f"{name} ×{factor:g}" for name, factor in value.items()) or "none"
        return parameter.options(data)[value]

    return " ".join(
        f"{p.label}: {words(p, outcome.settings[p.key])}." for p in outcome.scenario.parameters
    )


def overview(key: str, data: Dataset) -> tuple[Comparison, str]:
    """The scenario's altered table, unscaled beside standardized, and whether that cures it."""
    outcomes = [run(key, data, dict.fromkeys(STANDARDIZE, on)) for on in (False, True)]
    plain, scaled = (outcome.comparison for outcome in outcomes)
    cure = SCENARIOS[key].cure
    if not (plain and scaled and cure):
        raise next(f for outcome in outcomes for f in outcome.fits if isinstance(f, InputError))
    return Comparison(plain.b, scaled.b), cure(plain, scaled)
