"""The changes to a recipe that fix findings. They are partial functions, which can be pickled."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from pca_core.steps.contract import Family, Step, features_named
from pca_core.steps.fills import Fill
from pca_core.steps.order import with_fill_placed
from pca_core.steps.recipe import Recipe, codes_of, revised, with_fill
from pca_core.steps.series import Difference
from pca_core.steps.transforms import Log, Sqrt

Fix = Callable[[Recipe], Recipe]


def unchanged(recipe: Recipe) -> Recipe:
    return recipe


def _replaced(changes: Mapping[str, Any], recipe: Recipe) -> Recipe:
    return recipe.replace(**changes)


def setting(**changes: Any) -> Fix:
    return partial(_replaced, changes)


def _extended(field_name: str, more: Sequence[Hashable], recipe: Recipe) -> Recipe:
    return recipe.replace(**{field_name: [*getattr(recipe, field_name), *more]})


def without_rows(rows: Sequence[Hashable]) -> Fix:
    return partial(_extended, "exclude_rows", rows)


def without_features(columns: Sequence[str]) -> Fix:
    return partial(_extended, "exclude_columns", columns)


def _in_turn(fixes: Sequence[Fix], recipe: Recipe) -> Recipe:
    for fix in fixes:
        recipe = fix(recipe)
    return recipe


def all_of(fixes: Sequence[Fix]) -> Fix:
    return partial(_in_turn, fixes)


def _with_codes(
    features: Sequence[str], codes: Mapping[str, Collection[float]], recipe: Recipe
) -> Recipe:
    merged = {name: [*codes_of(recipe, name), *codes.get(name, ())] for name in features}
    return recipe.replace(missing_codes={name: each for name, each in merged.items() if each})


def as_missing(features: Sequence[str], codes: Mapping[str, Collection[float]]) -> Fix:
    return partial(_with_codes, features, codes)


def acted_on(steps: Iterable[Step], columns: Collection[str]) -> set[str]:
    """Find those of the columns that any of the steps acts on."""
    return {name for step in steps for name in features_named(step) or columns} & set(columns)


def unskewed(recipe: Recipe, columns: Collection[str]) -> set[str]:
    """Find those of the columns whose skew a step already reduces."""
    return acted_on((step for step in recipe.pipeline if step.reduces_skew), columns)


def place_for_transform(pipeline: Sequence[Step]) -> int:
    """Return the index for a new transform: right after the steps that make rows comparable."""
    place = 0
    amounts = takewhile(lambda step: step.keeps_amounts or step.family is Family.MISSING, pipeline)
    for k, step in enumerate(amounts):
        if step.family in (Family.UNITS, Family.NORMALIZE):
            place = k + 1
    return place


def _transformed(
    features: Sequence[str], columns: Collection[str], step: Log | Sqrt, recipe: Recipe
) -> Recipe:
    done = unskewed(recipe, columns)
    left = [column for column in columns if column not in done]
    if not left:
        return recipe
    if not set(left) >= set(features) - set(recipe.exclude_columns):
        step = replace(step, columns=left)
    pipeline = recipe.pipeline
    place = place_for_transform(pipeline)
    return revised(recipe, with_fill_placed([*pipeline[:place], step, *pipeline[place:]]))


def transformed(features: Sequence[str], columns: Collection[str], step: Log | Sqrt) -> Fix:
    return partial(_transformed, features, columns, step)


def filled(recipe: Recipe) -> Recipe:
    return recipe if recipe.fills_missing else with_fill(recipe, Fill())


def differenced(recipe: Recipe, order_by: str | None = None) -> Recipe:
    if any(step.family is Family.ALONG_ROWS for step in recipe.pipeline):
        return recipe
    return revised(recipe, [*recipe.pipeline, Difference(order_by=order_by)])


def _with_effect(step: Step, recipe: Recipe) -> Recipe:
    pipeline = recipe.pipeline
    # The effect goes before the columns are picked, or it would help to pick them.
    place = len(pipeline) - bool(pipeline and pipeline[-1].ranks_by_variance)
    return revised(recipe, [*pipeline[:place], step, *pipeline[place:]])


def without_effect(step: Step) -> Fix:
    """Add a step that removes an effect, after the transforms and the fill."""
    return partial(_with_effect, step)
