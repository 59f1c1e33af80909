"""The changes to a recipe that fix findings. They are partial functions, which can be pickled."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from pca_core.steps.contract import Family, Step
from pca_core.steps.naming import features_named
from pca_core.steps.recipe import Recipe, codes_of, with_pipeline
from pca_core.steps.series import Difference
from pca_core.steps.shorthand import TRANSFORMS, transform_with

Fix = Callable[[Recipe], Recipe]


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


def transformed_columns(
    recipe: Recipe, columns: Collection[str], kind: type[Step] = Step
) -> set[str]:
    """Those columns that a transform of this kind, or the user's own step, acts on."""
    found: set[str] = set()
    for step in recipe.pipeline:
        if (
            isinstance(step, kind)
            and step.family in (Family.TRANSFORM, Family.OWN)
            and not step.keeps_amounts
        ):
            named = features_named(step)
            found |= set(named) & set(columns) if named else set(columns)
    return found


def place_for_transform(pipeline: Sequence[Step]) -> int:
    """After the steps that make the rows' amounts comparable, and before any other."""
    place = 0
    for k, step in enumerate(takewhile(lambda step: step.keeps_amounts, pipeline)):
        if step.family in (Family.UNITS, Family.NORMALIZE):
            place = k + 1
    return place


def _transformed(
    features: Sequence[str], columns: Collection[str], name: str, recipe: Recipe
) -> Recipe:
    if not recipe.steps:
        return recipe.replace(transform=transform_with(recipe.transform, features, columns, name))
    done = transformed_columns(recipe, columns)
    left = [column for column in columns if column not in done]
    if not left:
        return recipe
    everything = set(left) >= set(features) - set(recipe.exclude_columns)
    step = TRANSFORMS[name] if everything else replace(TRANSFORMS[name], columns=left)
    pipeline = recipe.pipeline
    place = place_for_transform(pipeline)
    return with_pipeline(recipe, [*pipeline[:place], step, *pipeline[place:]])


def transformed(features: Sequence[str], columns: Collection[str], name: str) -> Fix:
    """`name` is one of the shorthand's transforms."""
    return partial(_transformed, features, columns, name)


def differenced(recipe: Recipe) -> Recipe:
    if not recipe.steps:
        return recipe.replace(difference="difference")
    if any(step.family is Family.ALONG_ROWS for step in recipe.pipeline):
        return recipe
    return recipe.replace(steps=[*recipe.steps, Difference()])
