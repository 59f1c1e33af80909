"""The changes to a recipe that fix findings.

No fix is a closure, so that a finding can be pickled.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

from pca_core.fitting.skewness import with_transform
from pca_core.steps.contract import Family, Step
from pca_core.steps.fills import Fill
from pca_core.steps.order import with_effect_removed
from pca_core.steps.recipe import Recipe, codes_of, with_fill, with_pipeline
from pca_core.steps.series import Difference
from pca_core.steps.transforms import Log, Sqrt

Fix = Callable[[Recipe], Recipe]


def unchanged(recipe: Recipe) -> Recipe:
    return recipe


def setting(**changes: Any) -> Fix:
    return methodcaller("replace", **changes)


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


def with_codes(
    features: Sequence[str], codes: Mapping[str, Collection[float]], recipe: Recipe
) -> Recipe:
    """Add missing-value codes, by column, to those that the recipe has."""
    merged = {name: [*codes_of(recipe, name), *codes.get(name, ())] for name in features}
    return recipe.replace(missing_codes={name: each for name, each in merged.items() if each})


def transformed(features: Sequence[str], columns: Collection[str], step: Log | Sqrt) -> Fix:
    """Transform those of the columns whose skew no step reduces yet."""
    return partial(with_transform, features, columns, step)


def filled(recipe: Recipe) -> Recipe:
    return recipe if recipe.fills_missing else with_fill(recipe, Fill())


def differenced(recipe: Recipe, order_by: str | None = None) -> Recipe:
    if any(step.family is Family.ALONG_ROWS for step in recipe.pipeline):
        return recipe
    return with_pipeline(recipe, [*recipe.pipeline, Difference(order_by=order_by)])


def without_effect(step: Step, recipe: Recipe) -> Recipe:
    """Add a step that removes an effect, after the transforms and the fill."""
    return with_pipeline(recipe, with_effect_removed(recipe.pipeline, step))
