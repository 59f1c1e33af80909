"""Recipes and reading options as JSON, for links and saved analyses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, TypeVar

from pca_core.arguments import changed_fields, from_fields, refusal
from pca_core.errors import InputError
from pca_core.reading.options import ReadOptions
from pca_core.steps.contract import Family, Learned, Rows, Step
from pca_core.steps.recipe import Recipe, TooManySteps, as_plain

T = TypeVar("T")
_JSON_TYPES = {dict: "an object", list: "a list", str: "text", bool: "true or false"}


@dataclass(frozen=True, repr=False)
class _UnopenedSteps(Step):
    """Stands for a saved list of steps that is past the limit, and is saved again as that list.

    Its side cannot be fitted, and the rest of the analysis opens.
    """

    written: str
    reason: str

    title = "Too many steps"
    family = Family.OWN
    assumes = "the recipe has fewer steps"

    def describe(self) -> str:
        return "too many steps to open"

    def learn(self, rows: Rows) -> Learned:
        raise InputError(self.reason)


def _plain_steps(step: Step) -> list[object]:
    return list(json.loads(step.written)) if isinstance(step, _UnopenedSteps) else [as_plain(step)]


def _plain(value: object) -> object:
    if isinstance(value, Recipe) and value.steps:
        steps = [plain for step in value.steps for plain in _plain_steps(step)]
        return changed_fields(value) | {"steps": steps}
    if is_dataclass(value):
        return changed_fields(value)
    return dict(value) if isinstance(value, Mapping) else str(value)


def to_json(value: object, indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(
        value, default=_plain, ensure_ascii=False, indent=indent, separators=separators
    )


def typed(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise refusal(f"{what} is damaged: it", value, _JSON_TYPES[kind])
    return value


def parsed(text: str | bytes, what: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is damaged: it is not valid JSON ({str(error)[:100]}).") from None
    return value


def from_json(text: str | bytes, what: str) -> dict[str, Any]:
    return typed(parsed(text, what), dict, what)


def recipe_from(value: object) -> Recipe:
    fields = typed(value, dict, "The recipe")
    try:
        return from_fields(Recipe, fields, "The recipe")
    except TooManySteps as error:
        unopened = _UnopenedSteps(to_json(fields.get("steps", [])), str(error))
        return from_fields(Recipe, fields | {"steps": [unopened]}, "The recipe")


def reading_from(value: object) -> ReadOptions:
    what = "The set of reading options"
    return from_fields(ReadOptions, typed(value, dict, what), what)
