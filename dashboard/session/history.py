"""The one owner of a visitor's work. Every change says what it removes, and can be undone."""

import gc
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dashboard.session.visitors import VISITORS, holdings
from dashboard.session.work import (
    FIRST_EXAMPLE,
    Desk,
    File,
    Opened,
    Work,
    closed_files,
    example_desk,
    losses,
    replaced_recipes,
)
from pca_core.reading.options import ReadOptions
from pca_core.wording import listing

_UNDO_STEPS = 100
# Undo keeps the bytes of this many uploads, the present one included.
_UNDO_FILES = 4


@dataclass
class Startup:
    """What the command line opened, for every visitor to begin with."""

    desk: Desk | None = None
    opened: Opened | None = None


STARTUP = Startup()


def _recent(past: list[Work]) -> list[Work]:
    sources = set[int]()
    kept: list[Work] = []
    for work in reversed(past[-_UNDO_STEPS:]):
        sources |= {id(file.source) for file in work.files() if isinstance(file.source, bytes)}
        if len(sources) > _UNDO_FILES and kept:
            break
        kept.append(work)
    return kept[::-1]


@dataclass(eq=False)
class History:
    """A visitor's current work, with its undo and redo stacks.

    `tables` has the table of each open desk. `notices` stand above the page until the next
    click, and `asides` pass by themselves.
    """

    work: Work
    past: list[Work] = field(default_factory=list)
    undone: list[Work] = field(default_factory=list)
    tables: dict[str, Opened] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    _shown: list[str] = field(default_factory=list)

    def take_notices(self) -> list[str]:
        self._shown = self.notices
        self.notices = []
        return self._shown

    def keep_notices(self) -> None:
        """Show the last notices once more."""
        self.notices = list(dict.fromkeys([*self._shown, *self.notices]))

    def change(self, work: Work, opened: Opened | None = None, typed: bool = False) -> None:
        """Go on to `work`. A change that was `typed` into its own control needs no words."""
        before = self.work
        if work == before:
            self.work = work  # It may differ in what is no step for Undo.
            return
        self._move(work, _recent([*self.past, before, work])[:-1], [], opened)
        if typed:
            return
        self._report(before, "Undo")
        if not losses(before, work) and (replaced := replaced_recipes(before, work)):
            self.asides.append(" ".join([*replaced, "Undo reverses this."]))

    def _report(self, before: Work, way_back: str) -> None:
        if lost := losses(before, self.work):
            self.notices.append(f"Removed: {listing(lost, 8)}. {way_back} reverses this.")
        for name in closed_files(before, self.work):
            self.asides.append(f"{name} is closed. {way_back} opens it again.")

    def undo(self) -> None:
        if self.past:
            before = self.work
            self._move(self.past[-1], self.past[:-1], [*self.undone, before])
            self._report(before, "Redo")

    def redo(self) -> None:
        if self.undone:
            before = self.work
            self._move(self.undone[-1], [*self.past, before], self.undone[:-1])
            self._report(before, "Undo")

    @contextmanager
    def one_step(self) -> Iterator[None]:
        """One Undo takes back all the changes that are made within."""
        before = self.work
        past = self.past
        yield
        if self.work != before:
            self.past = [*past, before]

    @contextmanager
    def as_part_of_last_step(self) -> Iterator[None]:
        """Undo takes back the changes that are made within together with the one before them."""
        past = self.past
        yield
        self.past = past

    def start_at(self, work: Work) -> None:
        """Begin with this work, and nothing to undo."""
        self._move(work, [], [])

    def take_over(self, other: "History") -> None:
        self.tables = other.tables
        self._move(other.work, other.past, other.undone)

    def read(self, file: File, options: ReadOptions, opened: Opened | None = None) -> Opened:
        """Read a file, unless it is open with these options, or has just been `opened` so."""
        for each in (opened, STARTUP.opened, *self.tables.values()):
            if each and (each.file, each.options) == (file, options):
                return each
        with VISITORS.reading(self):
            return file.read(options)

    def _move(
        self, work: Work, past: list[Work], undone: list[Work], opened: Opened | None = None
    ) -> None:
        """Switch to `work`, or change nothing if a file cannot be read or the server is full."""
        tables = {
            key: self.read(desk.file, desk.analysis.reading, opened)
            for key, desk in work.open_desks().items()
            if desk.file and not desk.awaited
        }
        files = {file for each in (work, *past, *undone) for file in each.files()}
        own = [table for table in tables.values() if table is not STARTUP.opened]
        VISITORS.claim(self, holdings(files, own))
        replaced = tables != self.tables
        self.work = work
        self.past = past
        self.undone = undone
        self.tables = tables
        if replaced:
            gc.collect()  # A table and its cached fits refer to each other.


def first_work() -> Work:
    work = Work({FIRST_EXAMPLE: example_desk(FIRST_EXAMPLE)}, FIRST_EXAMPLE)
    if STARTUP.desk:
        work = work.with_table(replace(STARTUP.desk, opening=secrets.token_hex()))
    return work


def first_history() -> History:
    work = first_work()
    history = History(work, notices=list(work.desk.remarks))
    history.start_at(work)
    return history
