"""What a visitor has built, as values that never change. Undo goes back to an earlier one.

Work belongs to one table: an example, or one sheet of one file. Each table that the visitor has
opened has a `TableWork`, which outlasts its file and is found again by the file's bytes.
"""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from pca_core.arguments import changed_fields
from pca_core.comparing.plotted_rows import default_color
from pca_core.data.dataset import Dataset
from pca_core.data.examples import EXAMPLES, example
from pca_core.exploring.first_look import first_look, opening
from pca_core.reading import digest_of, read_second, read_source, sheets_of
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis
from pca_core.saving.choices import Choices

FIRST_EXAMPLE = "wine"


@dataclass(frozen=True, eq=False)
class File:
    """A table's file, with its sample sheet and second table. Only the command gives a path."""

    name: str
    source: Path | bytes = field(repr=False)
    samples: "File | None" = None
    second: "File | None" = None

    def read(self, options: ReadOptions) -> "OpenTable":
        sheet = (self.samples.source, self.samples.name) if self.samples else None
        data = read_source(self.source, self.name, options, sheet)
        if self.second:
            data = read_second(data, options, self.second.source, self.second.name)
        return OpenTable(self, options, data)

    @property
    def parts(self) -> list["File"]:
        return [each for each in (self, self.samples, self.second) if each]

    @property
    def is_upload(self) -> bool:
        return isinstance(self.source, bytes)

    @cached_property
    def digest(self) -> str | None:
        """The hash of the file's bytes. A folder has none."""
        return digest_of(self.source)

    @cached_property
    def sheets(self) -> list[str]:
        return sheets_of(self.source)


@dataclass(frozen=True, eq=False)
class OpenTable:
    file: File
    options: ReadOptions
    data: Dataset


@dataclass(frozen=True)
class TableId:
    """What tells one table from another.

    Of a link's table, only the start of the `fingerprint` is known. `served` marks the file on the
    command line.
    """

    fingerprint: str
    digest: str | None = None
    sheet: str | None = None
    served: bool = False

    @classmethod
    def of(cls, opened: OpenTable) -> "TableId":
        data, file = opened.data, opened.file
        return cls(data.fingerprint, file.digest, data.origin.sheet, not file.is_upload)

    @property
    def key(self) -> str:
        """The table's key in a `Workspace`. Reading with other options does not change it."""
        source = "served" if self.served else self.digest or self.fingerprint
        return f"file {source} {self.sheet or ''}"


@dataclass(frozen=True)
class TableWork:
    """The work on one table. It holds the file and not the table, which can be read again.

    Attributes
    ----------
    table : None for an example
    file : None for an example, and for a file that is not open
    samples : the name of the sample sheet that the work needs
    remarks : how the table or the result differs from those of a restored analysis
    read_as : the fingerprints that other reading options gave the table
    keeps_choices : whether its choices win over those in the browser's storage, as a link's do
    opening : tells one opening of a table from the next, for the browser's storage
    """

    name: str
    analysis: Analysis
    table: TableId | None = None
    file: File | None = None
    samples: str | None = None
    remarks: tuple[str, ...] = ()
    read_as: frozenset[str] = field(default=frozenset(), compare=False)
    keeps_choices: bool = field(default=False, compare=False)
    opening: str = field(default_factory=secrets.token_hex, compare=False)

    @property
    def title(self) -> str:
        """The table's name, with its sheet if the user has chosen one."""
        sheet = self.analysis.reading.sheet
        return f"{self.name}: {sheet}" if sheet else self.name

    @property
    def awaits_samples(self) -> bool:
        return bool(self.file and self.samples and not self.file.samples)

    @property
    def awaited(self) -> bool:
        """Whether the table cannot be read until its file or its sample sheet is uploaded."""
        return self.table is not None and (self.file is None or self.awaits_samples)

    def on(self, opened: OpenTable, analysis: Analysis) -> "TableWork":
        """Return this work on a reading of its file, with an analysis that fits that reading."""
        file = opened.file
        return replace(
            self,
            name=file.name,
            analysis=replace(analysis, reading=opened.options),
            table=TableId.of(opened),
            file=file,
            samples=file.samples.name if file.samples else None,
            read_as=self.read_as | {opened.data.fingerprint},
        )


@dataclass(frozen=True)
class Workspace:
    """The work on each table, the most recently used last, and the key of the one on screen."""

    by_table: Mapping[str, TableWork]
    current: str

    @property
    def work(self) -> TableWork:
        return self.by_table[self.current]

    def at(self, key: str, work: TableWork) -> "Workspace":
        return Workspace({**self.without(key).by_table, key: work}, key)

    def without(self, *keys: str) -> "Workspace":
        return Workspace(
            {key: work for key, work in self.by_table.items() if key not in keys}, self.current
        )

    def with_table(self, work: TableWork) -> "Workspace":
        """Put a file's work on screen. An upload takes the place of the one before it."""
        assert work.table and work.file
        by_table = dict(self.by_table)
        for key, other in self.by_table.items():
            uploads = other.file and other.file.is_upload and work.file.is_upload
            if uploads and other.file and other.file.source != work.file.source:
                by_table[key] = replace(other, file=None)
        return Workspace(by_table, self.current).at(work.table.key, work)

    def open_tables(self) -> dict[str, TableWork]:
        """The work whose tables are held in memory: that on the latest sheet of each file."""
        latest = {
            work.file.is_upload: (key, work) for key, work in self.by_table.items() if work.file
        }
        return dict(latest.values())

    def files(self) -> Iterator[File]:
        return (work.file for work in self.by_table.values() if work.file)


@cache
def example_choices(key: str) -> Choices:
    return Choices(*opening(key), color=default_color(example(key)))


def example_work(key: str) -> TableWork:
    return TableWork(EXAMPLES[key].title, Analysis(example_choices(key)))


def first_choices(data: Dataset) -> Choices:
    look = first_look(data)
    return Choices(look.a, look.b, color=look.color)


def first_work(opened: OpenTable) -> TableWork:
    analysis = Analysis(first_choices(opened.data))
    return TableWork(opened.file.name, analysis).on(opened, analysis)


def reading_in_words(options: ReadOptions) -> list[str]:
    words = []
    for name, value in changed_fields(options).items():
        if name == "labels":
            words += [f"{label} as a label" for label in value]
        elif name == "subject" and value is False:
            words.append("independent rows")
        elif name == "replicates":
            words.append(f"every {value} rows as one subject")
        elif isinstance(value, bool):
            words.append(name if value else f"not {name}")
        elif name not in ("sheet", "decided"):
            shown = ", ".join(value) if isinstance(value, tuple) else value
            words.append(f"{name.replace('_', ' ')} “{shown}”")
    return words


def _lost_from(before: TableWork, after: TableWork) -> Iterator[str]:
    if before.file and after.file:
        if before.file.samples and after.file.samples is not before.file.samples:
            yield f"the sample sheet {before.file.samples.name}"
        if before.file.second and after.file.second is not before.file.second:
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


def losses(before: Workspace, after: Workspace) -> list[str]:
    """List the sample sheets, second tables, reading options, pins and notes that go."""
    lost: list[str] = []
    for key, work in before.by_table.items():
        # Work that waited for its file moves to that file's key.
        successor = after.work if work.awaited else TableWork("", Analysis())
        lost += _lost_from(work, after.by_table.get(key, successor))
    return lost


def closed_files(before: Workspace, after: Workspace) -> list[str]:
    """Name the files that a change closes."""
    staying = {id(file.source) for file in after.files()}
    return list(dict.fromkeys(f.name for f in before.files() if id(f.source) not in staying))


def replaced_recipes(before: Workspace, after: Workspace) -> list[str]:
    """The recipes that a change takes off the screen, as sentences."""
    if before.current != after.current:
        return []
    old, new = before.work.analysis.choices, after.work.analysis.choices
    return [
        f"{side} was: {old.recipe(side).describe()}."
        for side in "AB"
        if old.recipe(side) not in (new.a, new.b)
    ]
