"""What-if experiments on any table. `parts` defines a scenario, and `SCENARIOS` lists them."""

import json
from typing import Any, Protocol

import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import sample, with_subject_of
from pca_core.data.limits import SCENARIO_SAMPLE
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.scenarios import columns, gaps, logarithm, origin, scales, typo
from pca_core.scenarios.outcome import STANDARDIZE, Outcome, Trials
from pca_core.scenarios.parts import Parameter, Scenario, Settings
from pca_core.steps.recipe import Recipe, cleaning
from pca_core.wording import count

SCENARIOS: dict[str, Scenario] = {
    "units": scales.UNITS,
    "constants": columns.CONSTANTS,
    "copies": columns.COPIES,
    "matrices": scales.MATRICES,
    "centering": origin.CENTERING,
    "outlier": typo.OUTLIER,
    "skew": logarithm.SKEW,
    "gaps": gaps.GAPS,
}
# The setting that is "A" where a pin or a link was made from that side.
START = "start"


class TwoRecipes(Protocol):
    """The user's choices, as far as a scenario reads them."""

    def recipe(self, side: str) -> Recipe: ...


def starting_recipe(choices: TwoRecipes, settings: Settings) -> Recipe:
    """Return the recipe whose rows, columns and fill a scenario starts from: as a rule, B's."""
    return choices.recipe("A" if settings.get(START) == "A" else "B")


def starting_table(data: Dataset, recipe: Recipe) -> tuple[Dataset, str]:
    """A complete table to experiment on, and how it differs from `data`, if it does.

    It has the rows, columns and fills that the recipe chooses, and none of its other steps.
    """
    return _starting_table(data, cleaning(recipe))


@cached(4)
def _starting_table(data: Dataset, recipe: Recipe) -> tuple[Dataset, str]:
    rows = Fit.of(data, recipe).rows
    if (
        not recipe.changes()
        and not data.numbers.n_missing.any()
        and sample(data, SCENARIO_SAMPLE) is data
    ):
        return data, ""
    some = SCENARIO_SAMPLE.draw(len(rows.positions), len(rows.features))
    table = pd.DataFrame(rows.take(some), rows.index[some], list(rows.features))
    drawn = "a sample of " if (len(some) < rows.moments.count) else ""
    note = (
        f"This page works on {drawn}{count(len(some), 'row')} and "
        f"{count(len(rows.features), 'column')}, as side A of Compare chooses and completes "
        "them."
    )
    return with_subject_of(data, table, name=data.name, ordered=data.ordered), note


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
        for key, on in zip(STANDARDIZE, (False, scenario.about_scaling), strict=True)
    }
    if given.get(START) == "A":
        chosen[START] = "A"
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


@cached(8)
def _trials(data: Dataset, key: str, settings: str) -> Trials:
    return Trials(SCENARIOS[key], SCENARIOS[key].experiment(data, json.loads(settings)))


@cached(12)
def _outcome(data: Dataset, key: str, settings: str) -> Outcome:
    """Take the settings as JSON, which can be hashed. A toggle reuses the altered table."""
    given = json.loads(settings)
    own = {name: value for name, value in given.items() if name not in STANDARDIZE}
    return Outcome(_trials(data, key, json.dumps(own)), given)


def run(key: str, data: Dataset, given: Settings) -> Outcome:
    """Run a scenario on a complete table, such as `starting_table` returns.

    The settings may come from a link or from another table, so a setting that is unknown or does
    not fit has its default.
    """
    settings, _ = complete_settings(SCENARIOS[key], data, given)
    return _outcome(data, key, json.dumps(settings))


def overview(key: str, data: Dataset, standardized: bool) -> Outcome:
    """Run a scenario as its card shows it: with its defaults, on a table standardized or not."""
    flags = standardized, standardized or SCENARIOS[key].about_scaling
    return run(key, data, dict(zip(STANDARDIZE, flags, strict=True)))
