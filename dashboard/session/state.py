"""What one visitor can do. Pages read the session, and change it only through its methods."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from dashboard.results import OTHER_SIDE, flipping, keeping_signs
from dashboard.session.history import History, first_history, first_work
from dashboard.session.opening import (
    against_second,
    carried_to,
    intended_at,
    read_for,
    read_like,
    restored,
)
from dashboard.session.view import View
from dashboard.session.visitors import VISITORS
from dashboard.session.work import (
    FIRST_EXAMPLE,
    OWN,
    SERVED,
    File,
    Intended,
    Work,
    awaiting,
    example_desk,
    reading_in_words,
)
from pca_core.data.dataset import Dataset, rows_are_numbered
from pca_core.data.examples import EXAMPLES, example
from pca_core.diagnostics.finding import Finding
from pca_core.errors import InputError
from pca_core.exploring.first_look import first_look, opening
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, Pin, loads
from pca_core.saving.carrying import adapt, apply, carried_over, pin_for
from pca_core.steps.contract import Step
from pca_core.steps.order import with_added, with_fill_placed
from pca_core.steps.recipe import Recipe, with_pipeline
from pca_core.wording import listing


@dataclass(frozen=True)
class Refused:
    """A file that could not be read, which other reading options may still rescue."""

    file: File
    options: ReadOptions
    reason: str


@dataclass(eq=False)
class Session:
    """`tried` is the most recipes that Explore has tried on each desk, which no Undo takes back.

    `decided` has the openings whose recipes win over those that the browser has stored. `closed`
    has the fingerprints of each closed opening, for the browser to forget.
    """

    history: History = field(default_factory=first_history)
    view: View = field(default_factory=View)
    token: str = field(default_factory=secrets.token_urlsafe)
    refused: Refused | None = None
    tried: dict[str, int] = field(default_factory=dict)
    decided: set[str] = field(default_factory=set)
    closed: dict[str, list[str]] = field(default_factory=dict)
    destination: str | None = None
    pages: dict[str, Any] = field(default_factory=dict)

    @property
    def work(self) -> Work:
        return self.history.work

    @property
    def awaited(self) -> bool:
        return self.work.desk.awaits_file

    @property
    def data(self) -> Dataset:
        """While a file is awaited, the first example stands in for it."""
        key = self.work.current
        if key in self.history.tables:
            return self.history.tables[key].data
        return example(key if key in EXAMPLES else FIRST_EXAMPLE)

    @property
    def analysis(self) -> Analysis:
        return replace(
            self.work.desk.analysis,
            tried=self.most_tried(self.work.current),
            components=self.view.components,
        )

    def most_tried(self, key: str) -> int:
        return max(self.work.desks[key].analysis.tried, self.tried.get(key, 0))

    @property
    def color(self) -> str | None:
        return self.work.desk.analysis.aesthetics.color

    def recipe(self, side: str) -> Recipe:
        return self.analysis.a if side == "A" else self.analysis.b

    def table(self, side: str) -> Dataset:
        """While B's second table is not open, the first stands in for it."""
        table = self.data if side == "A" else self.analysis.table_of_b(self.data)
        return table or self.data

    def notify(self, *notices: str) -> None:
        self.history.notices += notices

    def update(self, typed: bool = True, **changes: Any) -> None:
        desk = self.work.desk
        analysis = replace(desk.analysis, **changes)
        if analysis == desk.analysis:
            return
        intended = desk.intended
        if desk.awaits_file:
            intended = Intended(analysis, desk.fingerprint, samples=desk.samples)
        elif changes.keys() & {"a", "b", "aesthetics"}:
            intended = None
        desk = replace(desk, analysis=analysis, intended=intended)
        self.history.change(self.work.at(self.work.current, desk), typed=typed)

    def restyle(self, **changes: Any) -> None:
        self.update(aesthetics=replace(self.analysis.aesthetics, **changes))

    def flip(self, side: str, component: int) -> None:
        self.update(aesthetics=flipping(self.analysis, self.data, side, component))

    def _set_side(self, side: str, recipe: Recipe, typed: bool = True) -> None:
        """Change one side's recipe. Only that side may be mirrored by it."""
        before = self.recipe(side)
        if recipe.scale == "standard" != before.scale:
            self.view.replaced_scaling[side] = before.scale
        if recipe != before:
            drawn = keeping_signs(self.analysis, self.data, OTHER_SIDE[side])
            self.update(typed, aesthetics=drawn, **{side.lower(): recipe})

    def use(self, side: str, recipe: Recipe, page: str | None = None) -> None:
        """Replace a side as a whole."""
        self._set_side(side, recipe, typed=False)
        self.destination = page

    def edit(self, side: str, **changes: Any) -> None:
        self._set_side(side, self.recipe(side).replace(**changes))

    def standardize(self, side: str, on: bool) -> None:
        """Standardize a side, or return to the scaling that this replaced."""
        self.edit(side, scale="standard" if on else self.view.replaced_scaling.get(side, "none"))

    def use_second_table(self, name: str | None) -> None:
        """Give side B the second table or, with None, the first. A keeps its signs."""
        self.update(against=name, aesthetics=keeping_signs(self.analysis, self.data, "A"))

    def use_steps(self, side: str, steps: Iterable[Step], opened: int | None = None) -> None:
        self._set_side(side, with_pipeline(self.recipe(side), steps))
        self.view.edit_side(self.view.editing, opened)

    def add_step(self, side: str, step: Step) -> None:
        steps = with_added(self.recipe(side).pipeline, step)
        self.use_steps(side, steps, max(k for k, each in enumerate(steps) if each is step))

    def replace_step(self, side: str, place: int, step: Step | None) -> None:
        """None removes the step."""
        steps = list(self.recipe(side).pipeline)
        moves = step is not None and step.halves_amounts != steps[place].halves_amounts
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
        now = self.analysis
        flips = {side: now.aesthetics.flips(other) for side, other in OTHER_SIDE.items()}
        drawn = now.aesthetics.with_flips(OTHER_SIDE[now.aesthetics.lead], flips)
        self.update(a=now.b, b=now.a, aesthetics=drawn)
        replaced = self.view.replaced_scaling
        self.view.replaced_scaling = {OTHER_SIDE[side]: replaced[side] for side in replaced}

    def reset(self) -> None:
        key, look = self.work.current, first_look(self.data)
        a, b = opening(key) if key in EXAMPLES else (look.a, look.b)
        drawn = self.analysis.aesthetics.with_flips("A", {})
        against = self.analysis.against if self.data.origin.second else None
        if against:
            b = adapt(a, self.table("B"), same_rows=True)[0]
        self.update(False, a=a, b=b, aesthetics=drawn, against=against)
        self.view.show_axes((0, 1))
        self.view.replaced_scaling.clear()

    def fix_both(self, fix: Callable[[Recipe], Recipe], **more: Any) -> None:
        fixed = replace(self.analysis, a=fix(self.analysis.a), b=fix(self.analysis.b))
        if fixed.against:
            fixed, _ = carried_over(fixed, self.data, same_rows=True)
        self.update(a=fixed.a, b=fixed.b, **more)

    def apply_finding(self, side: str, finding: Finding) -> None:
        """What is found in one table says nothing of a second one.

        The subjects' differences go on one side only, so that the other still shows them.
        """
        color = finding.columns[0] if finding.code == "outcome" else self.color
        if self.analysis.against or finding.code == "paired":
            self._set_side(side, finding.fix(self.recipe(side)))
        else:
            self.fix_both(finding.fix, aesthetics=replace(self.analysis.aesthetics, color=color))

    def count_tried(self, recipes: int) -> None:
        self.tried[self.work.current] = max(self.analysis.tried, recipes)

    def go(self, page: str) -> None:
        self.destination = page

    def pin(
        self, name: str, scenario: str | None = None, settings: dict[str, Any] | None = None
    ) -> None:
        now = self.analysis
        pin = Pin(
            name.strip() or f"Pin {len(now.pins) + 1}",
            now.a,
            now.b,
            scenario,
            settings or {},
            self.view.components,
            now.aesthetics,
            self.data.fingerprint if rows_are_numbered(self.data) else None,
            None if scenario else now.against,
        )
        if pin not in now.pins:
            self.update(pins=(*now.pins, pin))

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
        self.update(False, a=pin.a, b=pin.b, aesthetics=pin.aesthetics, against=pin.against)
        if pin.scenario:
            self.view.set_page(pin.scenario, pin.settings)
        else:
            self.view.show_axes(pin.components)
        self.go(pin.scenario or "compare")

    @contextmanager
    def _changing_data(self) -> Iterator[None]:
        """What the view marks and sets belongs to one table."""
        before = self.work.current, self.work.desk.fingerprint
        was_awaited = self.awaited
        yield
        self.refused = None
        if before != (self.work.current, self.work.desk.fingerprint) and not was_awaited:
            self.view = self.view.for_other_data()

    def undo(self) -> None:
        with self._changing_data():
            self.history.undo()

    def redo(self) -> None:
        with self._changing_data():
            self.history.redo()

    def choose(self, key: str) -> None:
        """Open an example with its own recipes, or return to a table as it was left."""
        with self._changing_data():
            self.history.change(self.work.at(key, self.work.desks.get(key) or example_desk(key)))

    def open(self, file: File, options: ReadOptions | None = None) -> None:
        """Read a new file or, with `options`, one differently. If that fails, nothing changes."""
        key = OWN if isinstance(file.source, bytes) else SERVED
        analysis, intended = intended_at(self.history, key)
        present = self.work.desks.get(key)
        same_file = bool(present and present.file and present.file.source is file.source)
        awaited = bool(present and present.awaits_file)
        if not (same_file or awaited):
            intended = replace(intended, samples=None)
        elif intended.samples and file.samples:
            options = None  # The awaited sheet brings back the reading options that went with it.
        try:
            with VISITORS.reading(self.history):
                opened = read_like(file, intended) if options is None else file.read(options)
        except InputError as error:
            self.refused = Refused(file, options or ReadOptions(), str(error))
            raise InputError(
                f"{file.name} was not opened. {error} Reading options are on the Data page."
            ) from None
        desk, notices = carried_to(opened, analysis, intended, by_hand=options is not None)
        if options is None and (carried := reading_in_words(opened.options)):
            notices.insert(0, f"Read as before, with {listing(carried, 8)}.")
        asks_for_sheet = desk.samples and not opened.file.samples
        expected = desk.fingerprint.startswith(intended.fingerprint)
        if (awaited or intended.samples) and not expected and not asks_for_sheet:
            notices.insert(0, "This is not the data on which the link was made.")
        if present and same_file:
            desk = desk.continuing(present)
        with self._changing_data():
            self.history.change(self.work.at(key, desk), opened, typed=same_file)
        if same_file or (awaited and (expected or asks_for_sheet)):
            self.keep_recipes()
        self.notify(*notices)

    def keep_recipes(self) -> None:
        """Let the recipes on screen win over those that the browser has stored for their table."""
        self.decided.add(self.work.desk.opening)

    def close(self) -> None:
        """Remove the table on screen with its stored work. Nothing is left to undo or redo."""
        desk, first = self.work.desk, first_work()
        desks = {key: each for key, each in self.work.desks.items() if each is not desk}
        self.tried.pop(self.work.current, None)
        self.closed[secrets.token_hex()] = sorted(desk.fingerprints)
        self.history.start_at(Work({**first.desks, **desks}, first.current))
        self.refused = None
        self.view = self.view.for_other_data()
        self.notify(f"The work on {desk.name} is removed, here and from this browser.")

    def open_second(self, file: File) -> None:
        """Make another version of the open table side B. If that fails, nothing changes."""
        desk = self.work.desk
        if desk.file is None:
            raise InputError("A second table needs a first one. Upload that in the sidebar.")
        try:
            with VISITORS.reading(self.history):
                opened = replace(desk.file, second=file).read(desk.analysis.reading)
        except InputError as error:
            raise InputError(f"{file.name} was not opened. {error}") from None
        drawn = keeping_signs(desk.analysis, self.data, "A")
        desk = replace(desk, analysis=replace(desk.analysis, aesthetics=drawn))
        desk, notices = against_second(desk, opened)
        self.history.change(self.work.at(self.work.current, desk), opened)
        self.notify(*notices)

    def dismiss_refused(self) -> None:
        self.refused = None

    @property
    def reading(self) -> tuple[File, ReadOptions] | None:
        """The file that the reading options apply to, and their values."""
        if self.refused:
            return self.refused.file, self.refused.options
        file = self.work.desk.file
        return (file, self.analysis.reading) if file else None

    def restore(self, text: bytes) -> None:
        """Apply a saved analysis to the data on screen. If that fails, nothing changes."""
        saved = loads(text)
        key = self.work.current
        opened = None
        if self.reading:
            file, options = self.reading
            key = OWN if isinstance(file.source, bytes) else SERVED
            with VISITORS.reading(self.history):
                opened = read_for(saved, file, options.sheet, self.history.tables.get(key))
            desk, notices = restored(saved, opened)
            if (present := self.work.desks.get(key)) and not self.refused:
                desk = desk.continuing(present)
        elif self.awaited:
            desk = awaiting(saved.name, saved.analysis, saved.fingerprint, saved.sample_sheet)
            notices = []
        else:
            analysis, notices = apply(saved, self.data)
            desk = replace(self.work.desk, analysis=analysis, remarks=tuple(notices))
        with self._changing_data():
            self.history.change(self.work.at(key, desk), opened)
        self.keep_recipes()
        self.view.show_axes(saved.analysis.components)
        if self.data.origin.suggestions:
            self.view.keep_shape()
        self.notify(*notices)
        self.go("compare")
