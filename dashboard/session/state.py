"""What one visitor can do. Pages read the session, and change it only through its methods."""

import secrets
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from dashboard.session import opening
from dashboard.session.history import History, first_history, first_workspace
from dashboard.session.view import Offer, View
from dashboard.session.workspace import (
    FIRST_EXAMPLE,
    File,
    OpenTable,
    TableId,
    TableWork,
    Workspace,
    example_choices,
    example_work,
    first_choices,
    first_work,
)
from pca_core.comparing.sides import OTHER_SIDE, Sides
from pca_core.data.dataset import Dataset, rows_are_numbered
from pca_core.data.examples import EXAMPLES, example
from pca_core.data.limits import MAX_PINS
from pca_core.diagnostics.checks import CHECKS
from pca_core.diagnostics.finding import Finding
from pca_core.diagnostics.fixes import without_rows
from pca_core.errors import InputError
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, Pin, Settings, dumps, loads
from pca_core.saving.carrying import adapt, adapted_choices, apply, pin_for
from pca_core.saving.choices import Choices, Explored
from pca_core.scenarios import SCENARIOS
from pca_core.scenarios.outcome import STANDARDIZE
from pca_core.steps.contract import Step
from pca_core.steps.order import with_added, with_fill_placed
from pca_core.steps.recipe import Recipe, with_pipeline

# The pages that one switch puts on the Iris petals. The overview's settings hold that switch.
SCENARIO_PAGES = ("scenarios", *SCENARIOS)


def _as_on_overview(settings: Settings, standardized: bool) -> Settings:
    """Return a scenario's settings with its Standardize boxes as the overview's box sets them."""
    others = {key: value for key, value in settings.items() if key not in STANDARDIZE}
    return others | dict.fromkeys(STANDARDIZE, True) if standardized else others


@dataclass(frozen=True)
class Refused:
    """A file that could not be read, which other reading options may still rescue."""

    file: File
    options: ReadOptions
    reason: str


@dataclass(eq=False)
class Session:
    """One visitor's state. `closed` has the tables that were closed, for the browser to forget."""

    history: History = field(default_factory=first_history)
    view: View = field(default_factory=View)
    token: str = field(default_factory=secrets.token_urlsafe)
    refused: Refused | None = None
    closed: list[TableWork] = field(default_factory=list)
    destination: str | None = None
    pages: dict[str, Any] = field(default_factory=dict)

    @property
    def workspace(self) -> Workspace:
        return self.history.workspace

    @property
    def awaited(self) -> bool:
        return self.workspace.work.awaited

    @property
    def data(self) -> Dataset:
        """While a file is awaited, the first example stands in for it."""
        key = self.workspace.current
        if key in self.history.tables:
            return self.history.tables[key].data
        return example(key if key in EXAMPLES else FIRST_EXAMPLE)

    @property
    def analysis(self) -> Analysis:
        return self.workspace.work.analysis

    @property
    def choices(self) -> Choices:
        """The choices as they are drawn."""
        choices = self.analysis.choices
        return choices if self.awaited else choices.drawable(self.data)

    @property
    def sides(self) -> Sides:
        """The two sides as they are drawn."""
        return self.choices.sides(self.data)

    @property
    def color(self) -> str | None:
        return self.analysis.choices.color

    def recipe(self, side: str) -> Recipe:
        return self.analysis.choices.recipe(side)

    def table(self, side: str) -> Dataset:
        """While B's second table is not open, the first stands in for it."""
        return self.analysis.choices.table(side, self.data) or self.data

    def notify(self, *notices: str) -> None:
        self.history.notices += notices

    def go(self, page: str) -> None:
        self.destination = page

    def open_check(self, side: str) -> None:
        """Go to the Data check of one side."""
        self.view.check(side)
        self.go("check")

    # The analysis

    def update(self, typed: bool = True, **changes: Any) -> None:
        """Change fields of the analysis. A change `typed` into its own control gets no notice."""
        work = replace(self.workspace.work, analysis=replace(self.analysis, **changes))
        self.history.change(self.workspace.at(self.workspace.current, work), typed=typed)

    def restyle(self, **changes: Any) -> None:
        self.update(choices=replace(self.analysis.choices, **changes))

    def show_axes(self, axes: Sequence[int]) -> None:
        """Draw these components, counted from 0."""
        self.restyle(components=[k + 1 for k in axes])

    def set_axis(self, axis: int, component: int) -> None:
        """Put a component across (0) or up (1). If the other axis has it, the two swap."""
        axes = list(self.choices.axes)
        if component == axes[1 - axis]:
            axes[1 - axis] = axes[axis]
        axes[axis] = component
        self.show_axes(axes)

    def flip(self, side: str, component: int) -> None:
        self.update(choices=self.analysis.choices.flipping(self.data, side, component))

    def choices_with(self, side: str, recipe: Recipe) -> Choices:
        """Return the choices with another recipe for a side. Only that side may be mirrored."""
        now = self.analysis.choices.keeping_signs(self.data, OTHER_SIDE[side])
        return replace(now, a=recipe) if side == "A" else replace(now, b=recipe)

    def _set_side(self, side: str, recipe: Recipe, typed: bool = True) -> None:
        before = self.recipe(side)
        if recipe.scale == "standard" != before.scale:
            self.view.replaced_scaling[side] = before.scale
        if recipe != before:
            self.update(typed, choices=self.choices_with(side, recipe))

    def use(self, side: str, recipe: Recipe, page: str | None = None) -> None:
        """Replace a side as a whole."""
        self._set_side(side, recipe, typed=False)
        self.destination = page

    def use_explored(self, side: str, recipe: Recipe, among: int) -> None:
        """Give a side one of Explore's recipes, and record that it was chosen `among` so many."""
        with self.history.one_step():
            self.use(side, recipe, "compare")
            self.restyle(**{f"explored_{side.lower()}": Explored(recipe, among)})

    def edit(self, side: str, **changes: Any) -> None:
        self._set_side(side, self.recipe(side).replace(**changes))

    def standardized(self, side: str, on: bool) -> Recipe:
        """Return a side's recipe standardized, or with the scaling that this replaced."""
        scale = "standard" if on else self.view.replaced_scaling.get(side, "none")
        return self.recipe(side).replace(scale=scale)

    def standardize(self, side: str, on: bool) -> None:
        self._set_side(side, self.standardized(side, on))

    def use_second_table(self, name: str | None) -> None:
        """Give side B the second table or, with None, the first. A keeps its signs."""
        now = self.analysis.choices.keeping_signs(self.data, "A")
        self.update(choices=replace(now, against=name))

    def use_steps(self, side: str, steps: Iterable[Step], opened: int | None = None) -> None:
        self._set_side(side, with_pipeline(self.recipe(side), steps))
        self.view.edit_side(self.view.editing, opened)

    def add_step(self, side: str, step: Step) -> None:
        steps = with_added(self.recipe(side).pipeline, step)
        self.use_steps(side, steps, max(k for k, each in enumerate(steps) if each is step))

    def replace_step(self, side: str, place: int, step: Step | None) -> None:
        """None removes the step."""
        steps = list(self.recipe(side).pipeline)
        moves = step is not None and step.halves_minimum != steps[place].halves_minimum
        steps[place : place + 1] = [step] if step else []
        if step and moves:
            steps = list(with_fill_placed(steps))
            place = steps.index(step)
        self.use_steps(side, steps, place if step else None)

    def move_step(self, side: str, place: int, to: int) -> None:
        steps = list(self.recipe(side).pipeline)
        steps.insert(to, steps.pop(place))
        self.use_steps(side, steps)

    def swap(self) -> None:
        self.update(choices=self.analysis.choices.swapped())
        replaced = self.view.replaced_scaling
        self.view.replaced_scaling = {OTHER_SIDE[side]: replaced[side] for side in replaced}

    def reset(self) -> None:
        """Return to the recipes, axes and signs that the table opens with."""
        key = self.workspace.current
        look = example_choices(key) if key in EXAMPLES else first_choices(self.data)
        now = self.analysis.choices.with_flips("A", {})
        against = now.against if self.data.pairing.second else None
        b = adapt(look.a, self.table("B"), same_rows=True)[0] if against else look.b
        self.update(False, choices=replace(now, a=look.a, b=b, against=against, components=(1, 2)))
        self.view.replaced_scaling.clear()

    def fix_both(self, fix: Callable[[Recipe], Recipe], **more: Any) -> None:
        now = self.analysis.choices
        fixed = replace(now, a=fix(now.a), b=fix(now.b), **more)
        if fixed.against:
            fixed, _ = adapted_choices(fixed, self.data, same_rows=True)
        self.update(choices=fixed)

    def apply_finding(self, side: str, finding: Finding) -> None:
        """Fix a fault of the table on both sides, and one of a recipe on its own side."""
        color = finding.columns[0] if finding.code == "outcome" else self.color
        if self.fixes_both(finding):
            self.fix_both(finding.fix, color=color)
        else:
            self._set_side(side, finding.fix(self.recipe(side)), typed=False)

    def exclude_rows(self, side: str, rows: Sequence[Hashable]) -> None:
        """Exclude rows of a side's table, on every side that shows that table."""
        if self.has_one_table:
            self.fix_both(without_rows(rows))
        else:
            self._set_side(side, without_rows(rows)(self.recipe(side)), typed=False)

    @property
    def has_one_table(self) -> bool:
        """Whether both sides show one table. What is found in one says nothing of a second."""
        return not self.analysis.choices.against

    def fixes_both(self, finding: Finding) -> bool:
        """Whether a finding's fix goes to both sides."""
        return self.has_one_table and not CHECKS[finding.code].of_recipe

    # The pages' own controls

    @property
    def classic(self) -> bool:
        """Whether the scenarios run on the Iris petals."""
        return self.analysis.settings.get("scenarios", {}).get("classic") is True

    def settings(self, page: str) -> dict[str, Any]:
        """Return a page's settings, as a link or a pin holds them."""
        own = dict(self.analysis.settings.get(page, {}))
        return own | {"classic": True} if page in SCENARIO_PAGES and self.classic else own

    def set_page(self, page: str, settings: Settings) -> None:
        """Replace a page's settings."""
        pages = dict(self.analysis.settings)
        if page in SCENARIO_PAGES:
            classic = settings.get("classic") is True
            if classic != self.classic:
                # The other scenarios' settings name columns of the table that is being left.
                pages = {key: each for key, each in pages.items() if key not in SCENARIOS}
            overview = {**pages.get("scenarios", {}), "classic": classic}
            pages["scenarios"] = {key: value for key, value in overview.items() if value}
            before = self.is_on("scenarios", "standardize")
            on = settings.get("standardize") is True if page == "scenarios" else before
            if on != before or classic != self.classic:
                pages |= {key: _as_on_overview(pages.get(key, {}), on) for key in SCENARIOS}
        self.update(
            settings={key: each for key, each in (pages | {page: settings}).items() if each}
        )

    def adjust(self, page: str, **settings: Any) -> None:
        self.set_page(page, self.settings(page) | settings)

    def setter(self, page: str, name: str) -> Callable[[Any], None]:
        """Return a function that changes one of a page's settings."""
        return lambda value: self.adjust(page, **{name: value})

    def is_on(self, page: str, name: str) -> bool:
        return self.settings(page).get(name) is True

    def stands_alone(self, page: str) -> bool:
        """Whether the page shows a built-in table, whatever data is open."""
        if page == "how":
            return self.settings(page).get("table") in ("petals", "five")
        return page in SCENARIO_PAGES and self.classic

    # Pins

    def pin(self, name: str, scenario: str | None = None, settings: Settings | None = None) -> None:
        pins = self.analysis.pins
        if len(pins) >= MAX_PINS:
            raise InputError(f"The limit is {MAX_PINS:,} pins. Remove some on Result.")
        pin = Pin(
            name.strip() or f"Pin {len(pins) + 1}",
            replace(self.choices, against=None) if scenario else self.choices,
            scenario,
            settings or {},
            self.data.fingerprint if rows_are_numbered(self.data) else None,
        )
        if pin not in pins:
            self.update(pins=(*pins, pin))

    def unpin(self, pin: Pin) -> None:
        self.update(False, pins=tuple(each for each in self.analysis.pins if each is not pin))

    def raise_pin(self, pin: Pin) -> None:
        pins = list(self.analysis.pins)
        if pin in pins[1:]:
            place = pins.index(pin, 1)
            pins.insert(place - 1, pins.pop(place))
            self.update(pins=tuple(pins))

    def return_to(self, pin: Pin) -> None:
        pin, left_out = pin_for(pin, self.data)
        if left_out:
            self.notify(" ".join([f"The pin “{pin.name}” does not fit this table.", *left_out]))
        with self.history.one_step():
            self.update(False, choices=pin.choices)
            if pin.scenario:
                self.set_page(pin.scenario, pin.settings)
        self.go(pin.scenario or "compare")

    # Tables

    @contextmanager
    def changing_table(self) -> Iterator[None]:
        """End the view, with its marked rows, if another table comes on screen within."""
        before = self.workspace.current, self.workspace.work.table
        yield
        self.refused = None
        if before != (self.workspace.current, self.workspace.work.table):
            self.view = View(editing=self.view.editing)

    def undo(self) -> None:
        with self.changing_table():
            self.history.undo()

    def redo(self) -> None:
        with self.changing_table():
            self.history.redo()

    def choose(self, key: str) -> None:
        """Open an example with its own recipes, or return to a table as it was left."""
        with self.changing_table():
            self.history.change(
                self.workspace.at(key, self.workspace.by_table.get(key) or example_work(key))
            )

    @property
    def reading(self) -> tuple[File, ReadOptions] | None:
        """The file that the reading options apply to, and their values."""
        if self.refused:
            return self.refused.file, self.refused.options
        file = self.workspace.work.file
        return (file, self.analysis.reading) if file else None

    def dismiss_refused(self) -> None:
        self.refused = None

    def _read(self, file: File, options: ReadOptions) -> OpenTable:
        try:
            return self.history.read(file, options)
        except InputError as error:
            self.refused = Refused(file, options, str(error))
            raise InputError(
                f"{file.name} was not opened. {error} Reading options are on the Data page."
            ) from None

    def _show(self, work: TableWork, opened: OpenTable | None, typed: bool = False) -> None:
        """Put a file and its work on screen. A link's work, which waited for that file, goes."""
        workspace, waiting = self.workspace, self.workspace.work
        if waiting.awaited and not (waiting.analysis.pins or waiting.analysis.note):
            workspace = workspace.without(workspace.current)
        with self.changing_table():
            self.history.change(workspace.with_table(work), opened, typed)

    def _resume(self, work: TableWork, file: File) -> None:
        """Open a file with work that was done on it, once its sample sheet is there too."""
        assert work.table
        if work.samples and not file.samples:
            self._show(replace(work, file=file, name=file.name), None)
            return
        resumed, opened, notices = opening.resumed(work, file, self._read)
        table = TableId.of(opened)
        if work.table.digest is None and not work.table.served:
            # A link gives the choices. Any pins and note are the file's own.
            if not table.fingerprint.startswith(work.table.fingerprint):
                notices.insert(0, "This is not the data on which the link was made.")
                resumed = replace(resumed, analysis=replace(resumed.analysis, pins=(), note=""))
            if own := self.workspace.by_table.get(table.key):
                kept = replace(resumed.analysis, pins=own.analysis.pins, note=own.analysis.note)
                resumed = replace(resumed, analysis=kept)
        self._show(resumed, opened)
        self.notify(*notices)

    def _work_on(self, file: File, sheet: str | None = None) -> TableWork | None:
        """Find the work on a file: on that sheet, or else on the one that was used last."""
        for work in reversed(list(self.workspace.by_table.values())):
            table = work.table
            if (
                table
                and (table.digest, table.served) == (file.digest, not file.is_upload)
                and sheet in (None, table.sheet)
            ):
                return work
        return None

    def _start(self, opened: OpenTable) -> None:
        """Open a table with its first look, and offer the recipes that were on screen."""
        previous, made_on = self.workspace.work, None if self.awaited else self.data
        self._show(first_work(opened), opened)
        if made_on and opening.suit(previous.analysis.choices, made_on, opened.data):
            self.view.offer = Offer(replace(previous, file=None))

    def open(self, file: File) -> None:
        """Open a file with its own work, or else its first look. If that fails, nothing changes."""
        waiting = self.workspace.work
        for_link = self.awaited and waiting.table and not waiting.table.digest
        if work := waiting if for_link else self._work_on(file):
            is_open = work.file and work.file.source == file.source
            self._resume(
                work, replace(work.file, name=file.name) if work.file and is_open else file
            )
        else:
            self._start(self._read(file, ReadOptions()))

    def open_sheet(self, file: File, sheet: str | None) -> None:
        """Open one sheet of a workbook or, with None, its usual one. Each is a table of its own."""
        alone = replace(file, samples=None, second=None)
        opened = None if sheet else self._read(alone, ReadOptions())
        if work := self._work_on(file, opened.data.origin.sheet if opened else sheet):
            named = replace(work.analysis.reading, sheet=sheet)
            work = replace(work, analysis=replace(work.analysis, reading=named))
            self._resume(work, work.file or alone)
        else:
            self._start(opened or self._read(alone, ReadOptions(sheet=sheet)))

    def reread(self, file: File, options: ReadOptions) -> None:
        """Read the open or the refused file with other options, or with another sample sheet."""
        if self.workspace.work.awaits_samples and not self.refused:
            self._resume(replace(self.workspace.work, samples=None), file)
            return
        last = self.history.past[-1].work if self.history.past else None
        if last and (last.file, last.analysis.reading) == (file, options) != self.reading:
            # The option that was just tried is taken back, so the steps that it cost return too.
            self._show(last, None, typed=True)
            return
        opened = self._read(file, options)
        key = TableId.of(opened).key
        if key in self.history.tables:
            work, notices = opening.reread(
                self.workspace.by_table[key], self.history.tables[key].data, opened
            )
        elif earlier := self.workspace.by_table.get(key):
            earlier = replace(earlier, analysis=replace(earlier.analysis, reading=options))
            work, _, notices = opening.resumed(earlier, file, lambda *_: opened)
        else:
            self._start(opened)
            return
        self._show(work, opened, typed=True)
        self.notify(*notices)

    def open_second(self, file: File) -> None:
        """Make another version of the open table side B. If that fails, nothing changes."""
        work = self.workspace.work
        if work.file is None:
            raise InputError("A second table needs a first one. Upload that in the sidebar.")
        try:
            opened = self.history.read(replace(work.file, second=file), work.analysis.reading)
        except InputError as error:
            raise InputError(f"{file.name} was not opened. {error}") from None
        choices = work.analysis.choices
        if choices.table("B", self.data):  # A table that was awaited brings back its saved signs.
            choices = choices.keeping_signs(self.data, "A")
        work = replace(work, analysis=replace(work.analysis, choices=choices))
        work, notices = opening.against_second(work, opened)
        self.history.change(self.workspace.with_table(work), opened)
        self.notify(*notices)

    def use_recipes_of(self, other: TableWork) -> None:
        """Give both sides the recipes of another table."""
        theirs = other.analysis.choices
        now = replace(self.analysis.choices, a=theirs.a, b=theirs.b, against=None, rename={})
        choices, notices = adapted_choices(now.with_flips("A", {}), self.data, same_rows=False)
        self.update(False, choices=replace(choices, rename=self.analysis.choices.rename))
        self.notify(*notices)

    def close(self) -> None:
        """Remove the file on screen with all stored work on it. Nothing is left to undo or redo."""
        work, first = self.workspace.work, first_workspace()
        assert work.table
        gone = {
            key: each
            for key, each in self.workspace.by_table.items()
            if each.table and each.table.digest == work.table.digest
        }
        self.closed += [replace(each, file=None, analysis=Analysis()) for each in gone.values()]
        self.history.start_at(
            Workspace({**first.by_table, **self.workspace.without(*gone).by_table}, first.current)
        )
        self.refused = None
        self.view = View()
        self.notify(f"The work on {work.name} is removed, here and from this browser.")

    # The saved analysis

    def saved(self) -> str:
        file = self.workspace.work.file
        analysis = replace(self.analysis, choices=self.choices)
        return dumps(analysis, self.data, file.digest if file else None)

    def restore(self, text: bytes) -> None:
        """Apply a saved analysis to the file on screen. If that fails, nothing changes."""
        saved = loads(text)
        if self.reading:
            file, options = self.reading
            sheet = options.sheet if self.refused or self.awaited else self.data.origin.sheet
            work, opened = opening.restored(saved, file, file.sheets, sheet, self.history.read)
            if earlier := self.workspace.by_table.get(TableId.of(opened).key):
                read_as = work.read_as | earlier.read_as
                work = replace(work, read_as=read_as, opening=earlier.opening)
            self._show(work, opened)
        elif self.awaited:
            raise InputError(
                f"A saved analysis holds no data. Upload {saved.provenance.name} first, and then "
                "the analysis."
            )
        else:
            analysis, remarks = apply(saved, self.data)
            work = replace(
                self.workspace.work, analysis=analysis, remarks=tuple(remarks), keeps_choices=True
            )
            self.history.change(self.workspace.at(self.workspace.current, work))
        self.notify(*work.remarks)
        self.go("compare")
