"""The columns that a step names, found from the kinds of its fields."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from types import UnionType
from typing import Any

from pca_core.arguments import ByColumn, Features, Label, Labels, defaults_of, kinds_of
from pca_core.steps.contract import Step


def _named(step: Step, kinds: type | UnionType) -> dict[str, Any]:
    """The step's fields of these kinds that are set."""
    values = {}
    for name, kind in kinds_of(type(step)).items():
        if isinstance(kind, kinds) and getattr(step, name) is not None:
            values[name] = getattr(step, name)
    return values


def features_named(step: Step) -> list[str]:
    return [name for names in _named(step, Features | ByColumn).values() for name in names]


def labels_needed(step: Step) -> list[str]:
    """The columns that the step reads as labels in order to be applied."""
    return list(_named(step, Label).values())


def labels_named(step: Step) -> list[str]:
    """Those, and the ones that it reads only while it learns."""
    more = [name for names in _named(step, Labels).values() for name in names]
    return [*labels_needed(step), *more]


def without_columns(step: Step, absent: Collection[str]) -> Step | None:
    """The step for a table that lacks these columns; None if nothing is left of it."""
    if not set(absent) & {*features_named(step), *labels_named(step)}:
        return step
    changes: dict[str, Any] = {}
    for field_name, label in _named(step, Label).items():
        if label in absent:
            if field_name not in defaults_of(type(step)):
                return None
            changes[field_name] = None
    for field_name, names in _named(step, Labels).items():
        changes[field_name] = [name for name in names if name not in absent]
    for field_name, names in _named(step, Features | ByColumn).items():
        left = [name for name in names if name not in absent]
        if not left:
            return None
        changes[field_name] = {n: names[n] for n in left} if isinstance(names, Mapping) else left
    return replace(step, **changes)
