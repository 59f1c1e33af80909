"""What is saved and handed on: recipes, pins and a note, but no data and no path."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from pca_core.data.dataset import Dataset, find_rows, rows_are_numbered
from pca_core.data.reading import ReadOptions
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, attempt
from pca_core.fitting.selection import named_features
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe
from pca_core.teaching.scenarios import SCENARIOS
from pca_core.wording import listing

FORMAT = 1
T = TypeVar("T")


@dataclass(frozen=True)
class Pin:
    """A comparison to return to: two recipes, or a scenario that starts from recipe `a`'s table."""

    name: str
    a: Recipe
    b: Recipe
    scenario: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    components: tuple[int, int] = (0, 1)


@dataclass(frozen=True)
class Analysis:
    a: Recipe = DEFAULT
    b: Recipe = STANDARDIZED
    pins: tuple[Pin, ...] = ()
    note: str = ""
    color: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    def results(self, data: Dataset) -> tuple[Fit | InputError, Fit | InputError]:
        """Each side's fit, or the reason why it has none."""
        return attempt(data, self.a), attempt(data, self.b)


@dataclass(frozen=True)
class Saved:
    """An analysis, with what identifies the table that it was made on."""

    analysis: Analysis
    name: str
    fingerprint: str
    features: tuple[str, ...]
    numbered_rows: bool


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def to_json(value: object, indent: int | None = None) -> str:
    def default(item: object) -> object:
        if isinstance(item, ReadOptions):
            return {k: v for k, v in vars(item).items() if v != getattr(ReadOptions(), k)}
        return item.changes() if isinstance(item, Recipe) else _plain(item)

    return json.dumps(
        value,
        default=default,
        ensure_ascii=False,
        indent=indent,
        separators=None if indent else (",", ":"),
    )


def from_json(text: str | bytes, what: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is damaged: it is not valid JSON ({str(error)[:100]}).") from None
    return _typed(value, dict, what)


def _typed(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        expected = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
        raise InputError(
            f"{what} is damaged: it should be {expected[kind]}, not {repr(value)[:40]}."
        )
    return value


def _known(value: object, kind: type, what: str) -> dict[str, Any]:
    given = _typed(value, dict, what)
    if unknown := sorted(set(given) - {f.name for f in fields(kind)}):
        raise InputError(f"{what} has {listing(unknown)}, which this version does not know.")
    return given


def recipe_from(value: object) -> Recipe:
    return Recipe(**_known(value, Recipe, "The recipe"))


def reading_from(value: object) -> ReadOptions:
    given = _known(value, ReadOptions, "The set of reading options")
    given["labels"] = tuple(map(str, _typed(given.get("labels", []), list, "The list of labels")))
    return ReadOptions(**given)


def dumps(analysis: Analysis, data: Dataset) -> str:
    about = {
        "name": data.name,
        "fingerprint": data.fingerprint,
        "numbered_rows": rows_are_numbered(data),
    }
    document = {
        "format": FORMAT,
        "note": analysis.note,
        "a": analysis.a,
        "b": analysis.b,
        "color": analysis.color,
        "pins": [
            vars(pin) | {"components": [k + 1 for k in pin.components]} for pin in analysis.pins
        ],
        "reading": analysis.reading,
        "data": about | {"features": data.features},
    }
    return to_json(document, indent=2) + "\n"


def _pin_from(value: object) -> Pin:
    pin = _known(value, Pin, "A pin")
    scenario = pin.get("scenario")
    if scenario is not None and _typed(scenario, str, "A pin's scenario") not in SCENARIOS:
        raise InputError(f"A pin uses the scenario {scenario}, which this version does not know.")
    name, settings = (
        _typed(pin.get("name"), str, "A pin's name"),
        _typed(pin.get("settings", {}), dict, "A pin's settings"),
    )
    axes = _typed(pin.get("components", [1, 2]), list, "A pin's components")
    if len(axes) != 2 or not all(type(k) is int and 0 < k < 100 for k in axes):
        raise InputError("A pin is damaged: its components should be two numbers, such as [1, 2].")
    a, b = recipe_from(pin.get("a")), recipe_from(pin.get("b"))
    return Pin(name, a, b, scenario, settings, (axes[0] - 1, axes[1] - 1))


def loads(text: str | bytes) -> Saved:
    document = from_json(text, "The saved analysis")
    version = document.get("format")
    if type(version) is not int or version < 1:
        raise InputError("This is not a saved analysis: it has no format number.")
    if version > FORMAT:
        raise InputError(
            f"The saved analysis has format {version}, and this version reads up to {FORMAT}. "
            "Update PCA Lens."
        )

    def part(holder: dict[str, Any], key: str, kind: type[T]) -> T:
        return _typed(holder.get(key), kind, f"“{key}” in the saved analysis")

    about = part(document, "data", dict)
    analysis = Analysis(
        recipe_from(document.get("a")),
        recipe_from(document.get("b")),
        tuple(_pin_from(pin) for pin in part(document, "pins", list)),
        part(document, "note", str),
        None if document.get("color") is None else part(document, "color", str),
        reading_from(document.get("reading")),
    )
    features = tuple(map(str, part(about, "features", list)))
    return Saved(
        analysis,
        part(about, "name", str),
        part(about, "fingerprint", str),
        features,
        part(about, "numbered_rows", bool),
    )


def _labels_named(recipe: Recipe) -> list[str]:
    return [*recipe.keep_rows, *filter(None, [recipe.order_by, recipe.center_within])]


def adapt(
    recipe: Recipe, data: Dataset, same_rows: bool, numbered: bool = False
) -> tuple[Recipe, list[str]]:
    """The recipe without what this table lacks, and what was left out.

    Unless `same_rows`, rows that were excluded by number are put back: they are other rows here.
    `numbered` says that the recipe's own table had only numbers for its rows.
    """
    everything = set(data.frame.columns)
    absent = {name for name in named_features(recipe) if name not in data._place}
    absent |= {
        name for name in (*recipe.exclude_columns, *_labels_named(recipe)) if name not in everything
    }
    changes: dict[str, Any] = {
        "exclude_columns": [n for n in recipe.exclude_columns if n in everything]
    }
    for name, value in recipe.changes().items():
        if isinstance(value, Mapping):
            changes[name] = {k: v for k, v in value.items() if k not in absent}
        elif name in ("order_by", "center_within") and value in absent:
            changes[name] = None
    dropped = [
        f"Steps that name {listing(sorted(absent))} were removed: this table lacks such a column."
    ] * bool(absent)
    if recipe.column_range and data._axis is None:
        changes["column_range"] = None
        dropped.append(
            "The range of columns was removed: this table's column names are not numbers."
        )
    if rows := list(recipe.exclude_rows):
        if (numbered or rows_are_numbered(data)) and not same_rows:
            changes["exclude_rows"] = ()
            dropped.append(
                "No longer excluded, because rows are only numbered and this is other data: "
                f"{listing(rows)}."
            )
        elif lost := [row for row, at in zip(rows, find_rows(data, rows), strict=True) if at < 0]:
            changes["exclude_rows"] = [row for row in rows if row not in lost]
            dropped.append(f"Excluded before, but not in this table: {listing(lost)}.")
    return recipe.replace(**changes), dropped


def carried_over(
    analysis: Analysis, data: Dataset, same_rows: bool, numbered: bool = False
) -> tuple[Analysis, list[str]]:
    """The analysis with every recipe adapted to another table."""
    notices: list[str] = []

    def adapted(recipe: Recipe) -> Recipe:
        recipe, dropped = adapt(recipe, data, same_rows, numbered)
        notices.extend(dropped)
        return recipe

    pins = tuple(replace(pin, a=adapted(pin.a), b=adapted(pin.b)) for pin in analysis.pins)
    color = analysis.color if analysis.color in data.frame.columns else None
    changed = replace(
        analysis, a=adapted(analysis.a), b=adapted(analysis.b), pins=pins, color=color
    )
    return changed, list(dict.fromkeys(notices))


def apply(saved: Saved, data: Dataset) -> tuple[Analysis, list[str]]:
    """The saved analysis for this table, with notices. The table must have all of its columns."""
    analysis = saved.analysis
    recipes = [analysis.a, analysis.b, *(r for pin in analysis.pins for r in (pin.a, pin.b))]
    absent = [name for name in saved.features if name not in data._place]
    absent += [
        name
        for recipe in recipes
        for name in _labels_named(recipe)
        if name not in data.frame.columns
    ]
    if absent:
        raise InputError(
            f"The saved analysis needs {listing(dict.fromkeys(absent))}, which {data.name} lacks. "
            f"It was made on {saved.name}: open that file, or one with the same columns, first."
        )
    same = saved.fingerprint == data.fingerprint
    analysis, notices = carried_over(analysis, data, same, saved.numbered_rows)
    if not same:
        known = set(saved.features)
        new = [name for name in data.features if name not in known]
        added = f" It adds {listing(new)}, which the recipes include." * bool(new)
        notices.insert(
            0, f"The data differs from {saved.name}, on which the analysis was saved.{added}"
        )
    return analysis, notices
