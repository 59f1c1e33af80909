"""What-if experiments on any table.

`unit_rescaling`, `zero_variance`, `correlated_columns` and `covariance_vs_correlation` are public.
They and the dashboard's pages run the same `SCENARIOS`, whose fields `parts` explains.
"""

import json
from collections.abc import Mapping
from typing import Any, Protocol

import pandas as pd

from pca_core.arguments import Flag, Label, Number, Whole, refusal
from pca_core.comparing.comparison import Comparison
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, as_dataset
from pca_core.data.derived import in_memory, sample, with_subject_of
from pca_core.data.limits import SCENARIO_SAMPLE
from pca_core.errors import InputError
from pca_core.fitting.cleaning import check_features
from pca_core.fitting.fit import Fit
from pca_core.scenarios import columns, gaps, logarithm, origin, scales, typo, your_table
from pca_core.scenarios.outcome import STANDARDIZE, Outcome
from pca_core.scenarios.parts import Experiment, Parameter, Scenario, Settings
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
_MOST_COPIES = 1_000


class TwoRecipes(Protocol):
    """The user's choices, as far as a scenario reads them."""

    @property
    def against(self) -> str | None: ...

    def recipe(self, side: str) -> Recipe: ...


def starting_recipe(choices: TwoRecipes, settings: Settings) -> Recipe:
    """Return the recipe whose rows, columns and fill a scenario starts from: as a rule, B's.

    The recipe of a second table says nothing of the first, on which the scenarios run.
    """
    return choices.recipe("A" if choices.against or settings.get(START) == "A" else "B")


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
    of_all = f"{len(some):,} of " if len(some) < data.n_rows else ""
    filled = ", with the missing values filled" if recipe.fills_missing else ""
    note = (
        f"This page works on {drawn}{of_all}{count(data.n_rows, 'row')} and "
        f"{count(len(rows.features), 'column')}{filled}, as chosen on Compare."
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
    if chosen.get("factors") and "column" not in given:
        # The slider moves a column that the page rescales, until another is chosen for it.
        chosen["column"] = list(chosen["factors"])[-1]
    return chosen, refused


@cached(8)
def _experiment(data: Dataset, key: str, settings: str) -> Experiment:
    return SCENARIOS[key].experiment(data, json.loads(settings))


@cached(12)
def _outcome(data: Dataset, key: str, settings: str) -> Outcome:
    """Take the settings as JSON, which can be hashed. A toggle reuses the altered table."""
    given = json.loads(settings)
    own = {name: value for name, value in given.items() if name not in STANDARDIZE}
    return Outcome(SCENARIOS[key], _experiment(data, key, json.dumps(own)), given)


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


def in_your_table(key: str, data: Dataset, recipe: Recipe) -> str:
    """Say whether the table itself, as the recipe cleans it, has what the scenario adds."""
    findings = SCENARIOS[key].findings
    return your_table.real_case(data, cleaning(recipe), *findings) if findings else ""


def for_your_result(key: str, data: Dataset, recipe: Recipe, settings: Settings) -> str:
    """Say what the scenario's change would do to the table's PCA under the whole recipe."""
    complete, _ = complete_settings(SCENARIOS[key], starting_table(data, recipe)[0], settings)
    own = {name: value for name, value in complete.items() if name not in STANDARDIZE}
    return _for_your_result(data, key, recipe, json.dumps(own))


@cached(12)
def _for_your_result(data: Dataset, key: str, recipe: Recipe, settings: str) -> str:
    return your_table.on_result(SCENARIOS[key], data, recipe, json.loads(settings))


def _compare(key: str, data: Dataset, standardize: object, **given: Any) -> Comparison:
    """Run a scenario with settings that no menu limits. One that is None has its default."""
    pair = standardize if isinstance(standardize, list | tuple) else (standardize, standardize)
    if len(pair) != 2:
        raise refusal("standardize", standardize, "one flag, or a pair for A and B")
    settings = given | {
        name: Flag().checked(flag, "standardize")
        for name, flag in zip(STANDARDIZE, pair, strict=True)
    }
    for each in SCENARIOS[key].parameters:
        if settings.get(each.key) is None:
            settings[each.key] = each.default(data)
    return _outcome(data, key, json.dumps(settings)).sides.compare()


def unit_rescaling(
    data: Dataset | pd.DataFrame,
    factors: Mapping[str, float] | None = None,
    *,
    standardize: bool | tuple[bool, bool] = False,
) -> Comparison:
    """Compare the table as it is (A) with some of its columns in other units (B).

    `factors` maps columns to positive multipliers. By default, a column of middling spread gets
    the power of ten with which it takes over PC1; of two columns, the wider gets 10 and the other
    0.01. `standardize` is one flag for both sides, or a pair for A and B.
    """
    data = in_memory(as_dataset(data))
    if factors is not None:
        factors = dict(Recipe(units=factors).units)
        check_features(data, list(factors))
    return _compare("units", data, standardize, factors=factors, keep_names=True)


def zero_variance(
    data: Dataset | pd.DataFrame, noise: float = 0, *, standardize: bool | tuple[bool, bool] = False
) -> Comparison:
    """Compare the table as it is (A) with three constant columns added (B).

    They are animal = 0, vegetable = 1 and mineral = 0. The first gets seeded normal noise with the
    standard deviation `noise`, which standardizing inflates to a full column. `standardize` is one
    flag for both sides, or a pair for A and B.
    """
    noise = Number(0).checked(noise, "noise")
    return _compare("constants", in_memory(as_dataset(data)), standardize, noise=noise)


def correlated_columns(
    data: Dataset | pd.DataFrame,
    column: str | None = None,
    factor: float = columns.COPY_FACTOR,
    copies: int = 1,
    noise: float = 0,
    *,
    standardize: bool | tuple[bool, bool] = False,
) -> Comparison:
    """Compare the table as it is (A) with `copies` of `column` times `factor` added (B).

    By default, the column is the one whose copy shows most. Each copy gets seeded normal noise,
    with `noise` times its own standard deviation. `standardize` is one flag for both sides, or a
    pair for A and B.
    """
    data = in_memory(as_dataset(data))
    if column is not None:
        column = Label().checked(column, "column")
        check_features(data, [column])
    return _compare(
        "copies",
        data,
        standardize,
        column=column,
        factor=Number().checked(factor, "factor"),
        count=Whole(1, _MOST_COPIES).checked(copies, "copies"),
        noise=Number(0).checked(noise, "noise"),
    )


def covariance_vs_correlation(data: Dataset | pd.DataFrame) -> Comparison:
    """Compare the PCA of the covariance matrix (A) with that of the correlation matrix (B)."""
    return _compare("matrices", in_memory(as_dataset(data)), (False, True))
