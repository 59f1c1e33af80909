"""Recipes and reading options as JSON, for links and saved analyses."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from pca_core.arguments import changed_fields, from_fields, refusal
from pca_core.errors import InputError
from pca_core.reading.options import ReadOptions
from pca_core.steps.contract import Step
from pca_core.steps.recipe import Recipe, as_plain

T = TypeVar("T")
_JSON_TYPES = {dict: "an object", list: "a list", str: "text", bool: "true or false"}


def _plain(value: object) -> object:
    if isinstance(value, Step):
        return as_plain(value)
    if isinstance(value, Recipe | ReadOptions):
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
    return from_fields(Recipe, typed(value, dict, "The recipe"), "The recipe")


def reading_from(value: object) -> ReadOptions:
    what = "The set of reading options"
    return from_fields(ReadOptions, typed(value, dict, what), what)
