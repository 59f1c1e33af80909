"""What is saved and handed on: choices, pins and a note, but no data and no path."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pca_core.arguments import check_known, kinds_of
from pca_core.data.dataset import Dataset
from pca_core.data.limits import MAX_PINS
from pca_core.errors import InputError
from pca_core.reading.columns import EVERY
from pca_core.reading.options import ReadOptions
from pca_core.saving.choices import Choices
from pca_core.saving.plain_data import from_json, reading_from, to_json, typed
from pca_core.saving.provenance import FORMAT, Provenance
from pca_core.scenarios import SCENARIOS, START
from pca_core.steps.recipe import Recipe, cleaning
from pca_core.wording import count

T = TypeVar("T")
Settings = Mapping[str, Any]


def written_start(settings: Settings, choices: Choices) -> Settings:
    """Return a scenario's settings for a pin or a link, which name the side that it starts from.

    Scenarios once started from side A, so that is what silence means there. Where both sides have
    the same rows, columns and fill, there is nothing to name.
    """
    return settings if cleaning(choices.a) == cleaning(choices.b) else {START: "B", **settings}


def read_start(settings: Settings, choices: Choices) -> Settings:
    """Undo `written_start`. The result names a side only if that is A."""
    if settings.get(START) == "B":
        return {key: value for key, value in settings.items() if key != START}
    return settings if cleaning(choices.a) == cleaning(choices.b) else {**settings, START: "A"}


@dataclass(frozen=True)
class Pin:
    """A comparison to return to, or a `scenario` with its `settings`.

    `numbered_on` is the fingerprint of its table, if that has only numbers to name its rows.
    """

    name: str
    choices: Choices
    scenario: str | None = None
    settings: Settings = field(default_factory=dict)
    numbered_on: str | None = field(default=None, compare=False)

    def document(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _PIN_KEYS}
        if self.scenario:
            own["settings"] = written_start(self.settings, self.choices)
        return own | self.choices.document()

    @classmethod
    def from_document(cls, value: object) -> "Pin":
        pin = typed(value, dict, "A pin")
        check_known(pin, [*_PIN_KEYS, *kinds_of(Choices)], "A pin")
        scenario = _text_or_none(pin, "scenario")
        if scenario is not None and scenario not in SCENARIOS:
            raise InputError(
                f"A pin uses the scenario {scenario}, which this version does not know."
            )
        choices = Choices.from_document(pin)
        settings = typed(pin.get("settings", {}), dict, "A pin's settings")
        return cls(
            typed(pin.get("name"), str, "A pin's name"),
            choices,
            scenario,
            read_start(settings, choices) if scenario else settings,
            _text_or_none(pin, "numbered_on"),
        )


_PIN_KEYS = ("name", "scenario", "settings", "numbered_on")


@dataclass(frozen=True)
class Analysis:
    """All of a user's work on one table.

    `settings` has each page's own controls, by the page's address.
    """

    choices: Choices = field(default_factory=Choices)
    pins: tuple[Pin, ...] = ()
    note: str = ""
    reading: ReadOptions = field(default_factory=ReadOptions)
    settings: Mapping[str, Settings] = field(default_factory=dict)

    def choosing(self, **changes: Any) -> "Analysis":
        """Return the analysis with some of its choices changed."""
        return replace(self, choices=replace(self.choices, **changes))

    @property
    def recipes(self) -> list[Recipe]:
        """The recipes of both sides, and then those of the pins."""
        every = [self.choices, *(pin.choices for pin in self.pins)]
        return [choices.recipe(side) for choices in every for side in "AB"]

    def document(self) -> dict[str, Any]:
        return {
            "note": self.note,
            **self.choices.document(),
            "settings": self.settings,
            "pins": [pin.document() for pin in self.pins],
            "reading": self.reading,
        }

    @classmethod
    def from_document(cls, document: dict[str, Any], version: int) -> "Analysis":
        """Read an analysis of any format. Pins past `MAX_PINS` are not read.

        Keys no longer in use are ignored. Before format 3, reading took every numeric column.
        """
        reading = reading_from(document.get("reading"))
        pages = typed(document.get("settings", {}), dict, "“settings” in the saved analysis")
        return cls(
            Choices.from_document(document),
            tuple(map(Pin.from_document, _part(document, "pins", list)[:MAX_PINS])),
            _part(document, "note", str),
            replace(reading, columns=EVERY) if version < 3 else reading,
            {page: _part(pages, page, dict) for page in pages},
        )


@dataclass(frozen=True)
class Saved:
    """A saved file: the analysis, the table that it was made on, and what could not be opened."""

    analysis: Analysis
    provenance: Provenance
    unopened: tuple[str, ...] = ()


def _part(holder: dict[str, Any], key: str, kind: type[T]) -> T:
    return typed(holder.get(key), kind, f"“{key}” in the saved analysis")


def _text_or_none(holder: dict[str, Any], key: str) -> str | None:
    return None if holder.get(key) is None else _part(holder, key, str)


def dumps(analysis: Analysis, data: Dataset, digest: str | None = None) -> str:
    """Write the analysis of a table. `digest` is that of the table's file."""
    fits = analysis.choices.sides(data).attempts
    about = Provenance.of(data, fits, digest).document()
    return to_json({"format": FORMAT, **analysis.document(), "data": about}, indent=2) + "\n"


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
    provenance = Provenance.from_document(document.get("data"), version)
    analysis = Analysis.from_document(document, version)
    if version == 1:
        # Its pins all shared the analysis's color and table.
        color = analysis.choices.color
        table = provenance.fingerprint if provenance.numbered_rows else None
        pins = [
            replace(pin, choices=replace(pin.choices, color=color), numbered_on=table)
            for pin in analysis.pins
        ]
        analysis = replace(analysis, pins=tuple(pins))
    if beyond := len(document["pins"]) - len(analysis.pins):
        past_limit = f"Not opened: the last {count(beyond, 'pin')}. The limit is {MAX_PINS:,}."
        return Saved(analysis, provenance, (past_limit,))
    return Saved(analysis, provenance)
