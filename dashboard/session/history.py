"""The one owner of a visitor's work. Every change says what it removes, and can be undone."""

import gc
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dashboard.session.visitors import VISITORS, holdings
from dashboard.session.workspace import (
    FIRST_EXAMPLE,
    File,
    OpenTable,
    TableWork,
    Workspace,
    closed_files,
    example_work,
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

    work: TableWork | None = None
    opened: OpenTable | None = None


STARTUP = Startup()


def _recent(past: list[Workspace]) -> list[Workspace]:
    sources = set[int]()
    kept: list[Workspace] = []
    for workspace in reversed(past[-_UNDO_STEPS:]):
        sources |= {id(file.source) for file in workspace.files() if isinstance(file.source, bytes)}
        if len(sources) > _UNDO_FILES and kept:
            break
        kept.append(workspace)
    return kept[::-1]


@dataclass(eq=False)
class History:
    """A visitor's current work, with its undo and redo stacks.

    `tables` has each open table. `notices` stand above the page until the next click, and `asides`
    are toasts, which go away by themselves.
    """

    workspace: Workspace
    past: list[Workspace] = field(default_factory=list)
    undone: list[Workspace] = field(default_factory=list)
    tables: dict[str, OpenTable] = field(default_factory=dict)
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

    def change(
        self, workspace: Workspace, opened: OpenTable | None = None, typed: bool = False
    ) -> None:
        """Go on to `workspace`. A change that was `typed` into its own control needs no words."""
        before = self.workspace
        if workspace == before:
            self.workspace = workspace  # It may differ in what is no step for Undo.
            return
        self._move(workspace, _recent([*self.past, before, workspace])[:-1], [], opened)
        if typed:
            return
        self._report(before, "Undo")
        if not losses(before, workspace) and (replaced := replaced_recipes(before, workspace)):
            self.asides.append(" ".join([*replaced, "Undo reverses this."]))

    def _report(self, before: Workspace, way_back: str) -> None:
        if lost := losses(before, self.workspace):
            self.notices.append(f"Removed: {listing(lost, 8)}. {way_back} reverses this.")
        for name in closed_files(before, self.workspace):
            self.asides.append(f"{name} is closed. {way_back} opens it again.")

    def undo(self) -> None:
        if self.past:
            before = self.workspace
            self._move(self.past[-1], self.past[:-1], [*self.undone, before])
            self._report(before, "Redo")

    def redo(self) -> None:
        if self.undone:
            before = self.workspace
            self._move(self.undone[-1], [*self.past, before], self.undone[:-1])
            self._report(before, "Undo")

    @contextmanager
    def one_step(self) -> Iterator[None]:
        """One Undo takes back all the changes that are made within."""
        before = self.workspace
        past = self.past
        yield
        if self.workspace != before:
            self.past = [*past, before]

    @contextmanager
    def as_part_of_last_step(self) -> Iterator[None]:
        """Undo takes back the changes that are made within together with the one before them."""
        past = self.past
        yield
        self.past = past

    def start_at(self, workspace: Workspace) -> None:
        """Begin with this work, and nothing to undo."""
        self._move(workspace, [], [])

    def take_over(self, other: "History") -> None:
        self.tables = other.tables
        self._move(other.workspace, other.past, other.undone)

    def read(self, file: File, options: ReadOptions, opened: OpenTable | None = None) -> OpenTable:
        """Read a file, unless it is open with these options, or has just been `opened` so."""
        for each in (opened, STARTUP.opened, *self.tables.values()):
            if each and (each.file, each.options) == (file, options):
                return each
        with VISITORS.reading(self):
            return file.read(options)

    def _move(
        self,
        workspace: Workspace,
        past: list[Workspace],
        undone: list[Workspace],
        opened: OpenTable | None = None,
    ) -> None:
        """Switch to `workspace`, unless a file cannot be read or the server is full."""
        tables = {
            key: self.read(work.file, work.analysis.reading, opened)
            for key, work in workspace.open_tables().items()
            if work.file and not work.awaited
        }
        files = {file for each in (workspace, *past, *undone) for file in each.files()}
        own = [table for table in tables.values() if table is not STARTUP.opened]
        VISITORS.claim(self, holdings(files, own))
        replaced = tables != self.tables
        self.workspace = workspace
        self.past = past
        self.undone = undone
        self.tables = tables
        if replaced:
            gc.collect()  # A table and its cached fits refer to each other.


def first_workspace() -> Workspace:
    workspace = Workspace({FIRST_EXAMPLE: example_work(FIRST_EXAMPLE)}, FIRST_EXAMPLE)
    if STARTUP.work:
        workspace = workspace.with_table(replace(STARTUP.work, opening=secrets.token_hex()))
    return workspace


def first_history() -> History:
    workspace = first_workspace()
    history = History(workspace, notices=list(workspace.work.remarks))
    history.start_at(workspace)
    return history
