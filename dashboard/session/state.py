"""What one visitor is looking at. Pages read it, and change it only through its methods."""

import gc
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from pca_core import Dataset, Finding, InputError, Recipe
from pca_core.comparing.plotted_rows import default_color
from pca_core.data.examples import example
from pca_core.data.reading import read_source, sheets_of
from pca_core.data.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, Pin, loads
from pca_core.saving.carrying import apply, carried_over
from pca_core.steps.contract import Step
from pca_core.steps.openings import opening
from pca_core.steps.recipe import with_pipeline

OWN = "own"
FIRST_EXAMPLE = "iris"
_UNDO_STEPS = 50


@dataclass(frozen=True)
class File:
    """Only the command line makes one with a path."""

    name: str
    source: Path | bytes = field(repr=False)
    samples: "File | None" = None

    def read(self, options: ReadOptions) -> Dataset:
        sheet = (self.samples.source, self.samples.name) if self.samples else None
        return read_source(self.source, self.name, options, sheet)

    @cached_property
    def sheets(self) -> list[str]:
        return sheets_of(self.source)


@dataclass(frozen=True)
class Table:
    """Open data and the work done on it."""

    data: Dataset
    analysis: Analysis
    file: File | None = None


@dataclass
class Session:
    """`tables` holds the user's own file under OWN, and each example that was opened.

    `refused` is a file that could not be read, which the reading options may still rescue;
    `refusal` is the reason.
    `intact` is the work on the file and its row names, from before other reading options cut it.
    `awaited` is a link's analysis and fingerprint, until its file is uploaded again.
    """

    tables: dict[str, Table] = field(default_factory=dict)
    current: str = FIRST_EXAMPLE
    refused: tuple[File, ReadOptions] | None = None
    refusal: str = ""
    intact: tuple[Analysis, pd.Index] | None = None
    awaited: tuple[Analysis, str] | None = None
    components: tuple[int, int] = (0, 1)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    history: list[Analysis] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    destination: str | None = None
    marked: tuple[str, ...] = ()
    editing: str | None = None
    open_step: int | None = None
    pages: dict[str, Any] = field(default_factory=dict)

    @property
    def data(self) -> Dataset:
        return self.tables[self.current].data

    @property
    def analysis(self) -> Analysis:
        return self.tables[self.current].analysis

    def recipe(self, side: str) -> Recipe:
        return self.analysis.a if side == "A" else self.analysis.b

    def update(self, **changes: Any) -> None:
        table = self.tables[self.current]
        self.intact = None
        self.tables[self.current] = replace(table, analysis=replace(table.analysis, **changes))

    def compare(self, a: Recipe, b: Recipe, page: str | None = None) -> None:
        """Set both recipes, in a way that can be undone."""
        if (a, b) != (self.analysis.a, self.analysis.b):
            self.history = [*self.history[-_UNDO_STEPS:], self.analysis]
            self.update(a=a, b=b)
        self.destination = page

    def use(self, side: str, recipe: Recipe, page: str | None = None) -> None:
        a, b = self.analysis.a, self.analysis.b
        self.compare(*((recipe, b) if side == "A" else (a, recipe)), page)

    def edit(self, side: str, **changes: Any) -> None:
        self.use(side, self.recipe(side).replace(**changes))

    def count_tried(self, recipes: int) -> None:
        table = self.tables[self.current]
        tried = max(table.analysis.tried, recipes)
        self.tables[self.current] = replace(table, analysis=replace(table.analysis, tried=tried))

    def mark(self, rows: Iterable[str]) -> None:
        self.marked = tuple(rows)

    def show_axes(self, components: Sequence[int]) -> None:
        self.components = components[0], components[1]

    def edit_side(self, side: str | None, step: int | None = None) -> None:
        """Open the editor on a side, and there the controls of one step. None closes it."""
        self.editing = side
        self.open_step = step

    def use_steps(self, side: str, steps: Iterable[Step]) -> None:
        self.use(side, with_pipeline(self.recipe(side), steps))
        self.open_step = None

    def add_step(self, side: str, step: Step) -> None:
        steps = self.recipe(side).pipeline
        self.use_steps(side, [*steps, step])
        self.open_step = len(steps)

    def replace_step(self, side: str, place: int, step: Step | None) -> None:
        """None removes the step."""
        steps = list(self.recipe(side).pipeline)
        steps[place : place + 1] = [step] if step else []
        self.use_steps(side, steps)
        self.open_step = place if step else None

    def move_step(self, side: str, place: int, to: int) -> None:
        steps = list(self.recipe(side).pipeline)
        steps.insert(to, steps.pop(place))
        self.use_steps(side, steps)

    def fix_both(self, fix: Callable[[Recipe], Recipe]) -> None:
        self.compare(fix(self.analysis.a), fix(self.analysis.b))

    def apply_finding(self, finding: Finding) -> None:
        self.fix_both(finding.fix)
        if finding.code == "outcome":
            self.update(color=finding.columns[0])

    def undo(self) -> None:
        if self.history:
            before = self.history.pop()
            self.update(a=before.a, b=before.b)

    def reset(self) -> None:
        self.compare(*opening(self.current))
        self.components = (0, 1)

    def set_axis(self, axis: int, component: int) -> None:
        x, y = self.components
        if component == (y, x)[axis]:
            self.components = y, x
        else:
            self.components = (component, y) if axis == 0 else (x, component)

    def limit_axes(self, size: int) -> None:
        if size and max(self.components) >= max(size, 2):
            self.components = (0, 1)

    def visit(self, page: str, classic: bool) -> None:
        """Go to a scenario, on the classic case or on the selected data."""
        if self.settings.get(page, {}).get("classic", False) != classic:
            self.settings[page] = {"classic": classic}
        self.destination = page

    def adjust(self, page: str, **settings: Any) -> None:
        self.settings[page] = self.settings.get(page, {}) | settings

    def pin(
        self, name: str, scenario: str | None = None, settings: dict[str, Any] | None = None
    ) -> None:
        pins = self.analysis.pins
        pin = Pin(
            name.strip() or f"Pin {len(pins) + 1}",
            self.analysis.a,
            self.analysis.b,
            scenario,
            settings or {},
            self.components,
        )
        self.update(pins=(*pins, pin))

    def return_to(self, pin: Pin) -> None:
        self.compare(pin.a, pin.b, pin.scenario or "compare")
        if pin.scenario:
            self.settings[pin.scenario] = dict(pin.settings)
        else:
            self.components = pin.components

    def _show(self, key: str, table: Table) -> None:
        self.tables[key] = table
        self.current = key
        self.refused = self.awaited = self.intact = None
        self.history = []
        self.marked = ()
        self.settings = {}
        self.components = (0, 1)

    def _carried(self, analysis: Analysis, data: Dataset, same_rows: bool) -> Analysis:
        analysis, notices = carried_over(analysis, data, same_rows)
        self.notices += notices
        return replace(analysis, color=analysis.color or default_color(data))

    def _recipes_for_upload(self) -> Analysis:
        """The recipes on screen go along to a file, unless they are just an example's own."""
        on_screen = self.analysis.a, self.analysis.b
        return Analysis() if on_screen == opening(self.current) else Analysis(*on_screen)

    def choose(self, key: str) -> None:
        """Open an example with its own recipes, or return to a table as it was left."""
        if key not in self.tables:
            data = example(key)
            self.tables[key] = Table(data, Analysis(*opening(key), color=default_color(data)))
        self._show(key, self.tables[key])

    def open(self, file: File, options: ReadOptions | None = None) -> None:
        """Read a file. If that fails, everything stays as it was."""
        options = options or (self.awaited[0].reading if self.awaited else ReadOptions())
        try:
            data = file.read(options)
        except InputError as error:
            self.refused = (file, options)
            self.refusal = str(error)
            raise InputError(
                f"{file.name} was not opened. {error} Reading options are on the Data page."
            ) from None
        before = self.tables.get(OWN)
        intact = None
        view = None
        if self.awaited:
            analysis = self.awaited[0]
            same = data.fingerprint.startswith(self.awaited[1])
            if not same:
                self.notices.append("This is not the data on which the link was made.")
            view = self.components, self.settings
        elif before and before.file and before.file.source is file.source:
            intact = self.intact or (before.analysis, before.data.frame.index)
            analysis = intact[0]
            same = intact[1].equals(data.frame.index)
        elif before:
            analysis = before.analysis
            same = before.data.fingerprint == data.fingerprint
        else:
            analysis = self._recipes_for_upload()
            same = False
        analysis = replace(self._carried(analysis, data, same), reading=options)
        self._show(OWN, Table(data, analysis, file))
        self.intact = intact
        self.components, self.settings = view or (self.components, self.settings)
        del before
        gc.collect()  # A table and its cached fits refer to each other.

    @property
    def reading(self) -> tuple[File, ReadOptions] | None:
        """The file that the reading options apply to, and their values."""
        file = self.tables[self.current].file
        return self.refused or ((file, self.analysis.reading) if file else None)

    def restore(self, text: bytes) -> None:
        """Apply a saved analysis to the data on screen. If that fails, nothing changes."""
        saved = loads(text)
        key = self.current
        data = self.data
        file, options = self.reading or (None, None)
        if file and (self.refused or options != saved.analysis.reading):
            key = OWN
            data = file.read(saved.analysis.reading)
        analysis, notices = apply(saved, data)
        self._show(key, Table(data, analysis, file))
        self.notices += notices
        self.destination = "compare"


@dataclass
class Startup:
    """What the command line opened, for every visitor to begin with."""

    table: Table | None = None
    notices: list[str] = field(default_factory=list)


STARTUP = Startup()
