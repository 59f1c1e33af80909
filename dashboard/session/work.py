"""What a visitor has built, as values that never change. Undo goes back to an earlier one."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from pca_core.arguments import changed_fields
from pca_core.comparing.plotted_rows import default_color
from pca_core.data.dataset import Dataset
from pca_core.data.examples import EXAMPLES, example
from pca_core.exploring.first_look import first_look, opening
from pca_core.reading import read_second, read_source, sheets_of
from pca_core.reading.options import ReadOptions
from pca_core.saving.aesthetics import Aesthetics
from pca_core.saving.analysis import Analysis

# The keys of the visitor's own file, and of the one on the command line. An example has its name.
OWN = "own"
SERVED = "served"
FIRST_EXAMPLE = "iris"


@dataclass(frozen=True, eq=False)
class File:
    """Only the command line makes one with a path."""

    name: str
    source: Path | bytes = field(repr=False)
    samples: "File | None" = None
    second: "File | None" = None

    def read(self, options: ReadOptions) -> "Opened":
        sheet = (self.samples.source, self.samples.name) if self.samples else None
        data = read_source(self.source, self.name, options, sheet)
        if self.second:
            data = read_second(data, options, self.second.source, self.second.name)
        return Opened(self, options, data)

    @property
    def parts(self) -> list["File"]:
        return [each for each in (self, self.samples, self.second) if each]

    @cached_property
    def sheets(self) -> list[str]:
        return sheets_of(self.source)


@dataclass(frozen=True, eq=False)
class Opened:
    file: File
    options: ReadOptions
    data: Dataset


@dataclass(frozen=True, eq=False)
class Intended:
    """Recipes, color and reading options as the user set them, and the table they were set on.

    A file that lacks some columns gets what fits it, and the next file starts from these again.
    Of a link's table, only the start of the fingerprint is known. Recipes that are `untouched` are
    those that their table opened with, and give way to the next table's own.
    `samples` names a sample sheet that the table had, and that has to be uploaded again.
    """

    analysis: Analysis
    fingerprint: str
    file: File | None = None
    rows: pd.Index | None = None
    features: tuple[str, ...] = ()
    untouched: bool = False
    samples: str | None = None


@dataclass(frozen=True)
class Desk:
    """The work on one table. It holds the file and not the table, which can be read again.

    `remarks` say how the table differs from the one that a restored analysis was saved on.
    `opening` tells one opening of a table from the next. `read_as` has the fingerprints that other
    reading options gave its file.
    """

    name: str
    analysis: Analysis
    fingerprint: str = ""
    file: File | None = None
    intended: Intended | None = None
    remarks: tuple[str, ...] = ()
    opening: str = field(default_factory=secrets.token_hex, compare=False)
    read_as: frozenset[str] = frozenset()

    @property
    def fingerprints(self) -> frozenset[str]:
        return self.read_as | {self.fingerprint}

    @property
    def samples(self) -> str | None:
        """The name of the table's sample sheet, open or awaited."""
        if self.file and self.file.samples:
            return self.file.samples.name
        return self.intended.samples if self.intended else None

    def also_read_as(self, fingerprints: frozenset[str]) -> "Desk":
        return replace(self, read_as=(self.read_as | fingerprints) - {self.fingerprint})

    def continuing(self, earlier: "Desk") -> "Desk":
        """This desk as another reading of the earlier one's file."""
        return replace(self.also_read_as(earlier.fingerprints), opening=earlier.opening)

    @property
    def awaits_file(self) -> bool:
        return self.file is None and self.intended is not None


@dataclass(frozen=True)
class Work:
    desks: Mapping[str, Desk]
    current: str

    @property
    def desk(self) -> Desk:
        return self.desks[self.current]

    def at(self, key: str, desk: Desk) -> "Work":
        return Work({**self.desks, key: desk}, key)

    def files(self) -> Iterator[File]:
        for desk in self.desks.values():
            if desk.file:
                yield desk.file
            if desk.intended and desk.intended.file:
                yield desk.intended.file


def example_desk(key: str) -> Desk:
    analysis = Analysis(*opening(key), aesthetics=Aesthetics(default_color(example(key))))
    return Desk(EXAMPLES[key].title, analysis)


def first_desk(opened: Opened) -> Desk:
    look = first_look(opened.data)
    analysis = Analysis(look.a, look.b, aesthetics=Aesthetics(look.color), reading=opened.options)
    return Desk(opened.file.name, analysis, opened.data.fingerprint, opened.file)


def awaiting(name: str, analysis: Analysis, fingerprint: str, samples: str | None = None) -> Desk:
    intended = Intended(analysis, fingerprint, samples=samples)
    return Desk(name, analysis, fingerprint, intended=intended)


def reading_in_words(options: ReadOptions) -> list[str]:
    words = []
    for name, value in changed_fields(options).items():
        if name == "labels":
            words += [f"{label} as a label" for label in value]
        elif name == "subject" and value is False:
            words.append("independent rows")
        elif isinstance(value, bool):
            words.append(name if value else f"not {name}")
        else:
            shown = ", ".join(value) if isinstance(value, tuple) else value
            words.append(f"{name.replace('_', ' ')} “{shown}”")
    return words


def _lost_from(before: Desk, after: Desk) -> Iterator[str]:
    if before.file:
        if not after.file or after.file.source is not before.file.source:
            yield f"the table {before.name}"
        if before.file.samples and not (after.file and after.file.samples is before.file.samples):
            yield f"the sample sheet {before.file.samples.name}"
        if before.file.second and not (after.file and after.file.second is before.file.second):
            yield f"the second table {before.file.second.name}"
    kept = reading_in_words(after.analysis.reading)
    for option in reading_in_words(before.analysis.reading):
        if option not in kept:
            yield f"reading with {option}"
    for pin in before.analysis.pins:
        if pin not in after.analysis.pins:
            yield f"the pin “{pin.name}”"
    if before.analysis.note not in ("", after.analysis.note):
        yield "the note"


def losses(before: Work, after: Work) -> list[str]:
    """The tables, reading options, pins and notes that a change removes."""
    nothing = Desk("", Analysis())
    lost: list[str] = []
    for key, desk in before.desks.items():
        lost += _lost_from(desk, after.desks.get(key, nothing))
    return lost


def replaced_recipes(before: Work, after: Work) -> list[str]:
    """The recipes that a change takes off the screen, as sentences."""
    if before.current != after.current:
        return []
    old = before.desk.analysis
    new = after.desk.analysis
    return [
        f"{side} was: {recipe.describe()}."
        for side, recipe in (("A", old.a), ("B", old.b))
        if recipe not in (new.a, new.b)
    ]
