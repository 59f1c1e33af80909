"""What is saved and handed on: recipes, pins and a note, but no data and no path."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from pca_core.arguments import Whole, check_known, kinds_of
from pca_core.data.dataset import Dataset, rows_are_numbered
from pca_core.data.limits import MAX_PINS
from pca_core.errors import InputError
from pca_core.reading.columns import EVERY
from pca_core.reading.options import ReadOptions
from pca_core.saving.aesthetics import PLAIN, Aesthetics
from pca_core.saving.plain_data import from_json, reading_from, recipe_from, to_json, typed
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe
from pca_core.teaching.scenarios import SCENARIOS

# Each format only adds fields. Before format 3, reading took every numeric column.
FORMAT = 3
T = TypeVar("T")


@dataclass(frozen=True)
class Pin:
    """A comparison to return to: two recipes, or a scenario that starts from recipe `a`'s table.

    `numbered_on` is the fingerprint of its table, if that has only numbers to name its rows.
    """

    name: str
    a: Recipe
    b: Recipe
    scenario: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    components: tuple[int, int] = (0, 1)
    aesthetics: Aesthetics = PLAIN
    numbered_on: str | None = field(default=None, compare=False)
    against: str | None = None

    @property
    def sides(self) -> "Analysis":
        return Analysis(
            self.a,
            self.b,
            aesthetics=self.aesthetics,
            against=self.against,
            components=self.components,
        )


def _check_pins(pins: Sized) -> None:
    if len(pins) > MAX_PINS:
        raise InputError(
            f"The analysis has {len(pins):,} pins and the limit is {MAX_PINS:,}. Remove some."
        )


@dataclass(frozen=True)
class Analysis:
    a: Recipe = DEFAULT
    b: Recipe = STANDARDIZED
    pins: tuple[Pin, ...] = ()
    note: str = ""
    aesthetics: Aesthetics = PLAIN
    reading: ReadOptions = field(default_factory=ReadOptions)
    # The most recipes that Explore has tried at once on this table.
    tried: int = 0
    # The name of the second table, if side B fits that one.
    against: str | None = None
    # The components across and up, counted from 0.
    components: tuple[int, int] = (0, 1)

    def __post_init__(self) -> None:
        _check_pins(self.pins)

    @property
    def n_examined(self) -> int:
        """The least number of recipes that the user has looked at."""
        pinned = (recipe for pin in self.pins if not pin.scenario for recipe in (pin.a, pin.b))
        return max(self.tried, len({self.a, self.b, *pinned}))

    def table_of_b(self, data: Dataset) -> Dataset | None:
        """None while its second table is not open."""
        return data if self.against is None else data.origin.second


@dataclass(frozen=True)
class Saved:
    """An analysis, with what identifies the table that it was made on."""

    analysis: Analysis
    name: str
    fingerprint: str
    features: tuple[str, ...]
    numbered_rows: bool
    sample_sheet: str | None
    second_fingerprint: str | None


def _pin_document(pin: Pin) -> dict[str, Any]:
    own = {name: value for name, value in vars(pin).items() if name != "aesthetics"}
    return own | vars(pin.aesthetics) | {"components": [k + 1 for k in pin.components]}


def as_document(analysis: Analysis) -> dict[str, Any]:
    return {
        "note": analysis.note,
        "a": analysis.a,
        "b": analysis.b,
        **vars(analysis.aesthetics),
        "components": [k + 1 for k in analysis.components],
        "tried": analysis.tried,
        "against": analysis.against,
        "pins": [_pin_document(pin) for pin in analysis.pins],
        "reading": analysis.reading,
    }


def dumps(analysis: Analysis, data: Dataset) -> str:
    about = {
        "name": data.name,
        "fingerprint": data.fingerprint,
        "numbered_rows": rows_are_numbered(data),
        "sample_sheet": data.origin.sample_sheet,
        "second_fingerprint": data.origin.second and data.origin.second.fingerprint,
        "features": data.features,
    }
    return to_json({"format": FORMAT, **as_document(analysis), "data": about}, indent=2) + "\n"


def _part(holder: dict[str, Any], key: str, kind: type[T]) -> T:
    return typed(holder.get(key), kind, f"“{key}” in the saved analysis")


def _text_or_none(holder: dict[str, Any], key: str) -> str | None:
    return None if holder.get(key) is None else _part(holder, key, str)


def _components(holder: dict[str, Any], what: str) -> tuple[int, int]:
    axes = typed(holder.get("components", [1, 2]), list, f"{what}'s components")
    if len(axes) != 2 or not all(type(k) is int and 0 < k < 100 for k in axes):
        raise InputError(
            f"{what} is damaged: its components should be two numbers, such as [1, 2]."
        )
    return axes[0] - 1, axes[1] - 1


def _pin_from(value: object) -> Pin:
    pin = typed(value, dict, "A pin")
    check_known(pin, [*(each.name for each in fields(Pin)), *kinds_of(Aesthetics)], "A pin")
    scenario = pin.get("scenario")
    if scenario is not None and typed(scenario, str, "A pin's scenario") not in SCENARIOS:
        raise InputError(f"A pin uses the scenario {scenario}, which this version does not know.")
    name = typed(pin.get("name"), str, "A pin's name")
    settings = typed(pin.get("settings", {}), dict, "A pin's settings")
    a, b = recipe_from(pin.get("a")), recipe_from(pin.get("b"))
    components = _components(pin, "A pin")
    numbered_on = _text_or_none(pin, "numbered_on")
    against = _text_or_none(pin, "against")
    return Pin(
        name, a, b, scenario, settings, components, Aesthetics.among(pin), numbered_on, against
    )


def analysis_from(document: dict[str, Any], version: int) -> Analysis:
    reading = reading_from(document.get("reading"))
    pins = _part(document, "pins", list)
    _check_pins(pins)
    return Analysis(
        recipe_from(document.get("a")),
        recipe_from(document.get("b")),
        tuple(map(_pin_from, pins)),
        _part(document, "note", str),
        Aesthetics.among(document),
        replace(reading, columns=EVERY) if version < 3 else reading,
        Whole().checked(document.get("tried", 0), "“tried” in the saved analysis"),
        _text_or_none(document, "against"),
        _components(document, "The saved analysis"),
    )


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
    about = _part(document, "data", dict)
    fingerprint = _part(about, "fingerprint", str)
    numbered = _part(about, "numbered_rows", bool)
    analysis = analysis_from(document, version)
    if version == 1:
        # Its pins all shared the analysis's color and table.
        table = fingerprint if numbered else None
        pins = [
            replace(pin, aesthetics=analysis.aesthetics, numbered_on=table) for pin in analysis.pins
        ]
        analysis = replace(analysis, pins=tuple(pins))
    return Saved(
        analysis,
        _part(about, "name", str),
        fingerprint,
        tuple(map(str, _part(about, "features", list))),
        numbered,
        _text_or_none(about, "sample_sheet"),
        _text_or_none(about, "second_fingerprint"),
    )
