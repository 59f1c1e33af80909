"""Takes a visitor's work over to a file: the next one, or the same one read differently."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dashboard.session.history import History
from dashboard.session.work import SERVED, Desk, File, Intended, Opened
from pca_core.data.dataset import Dataset, as_numbered
from pca_core.data.labels import roles_of
from pca_core.errors import InputError
from pca_core.exploring.first_look import first_look, opening
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, Saved
from pca_core.saving.carrying import adapt, apply, carried_over
from pca_core.steps.recipe import cleaning

# Earlier reading options suit a file if they find this share of the earlier file's columns.
_SHARED_COLUMNS = 0.5


def _intended_on(desk: Desk, data: Dataset) -> Intended:
    analysis, look = desk.analysis, first_look(data)
    untouched = (analysis.a, analysis.b) == (look.a, look.b) and not analysis.against
    if untouched and analysis.aesthetics.color == look.color:
        analysis = replace(analysis, aesthetics=replace(analysis.aesthetics, color=None))
    rows = as_numbered(data).frame.index
    return Intended(analysis, data.fingerprint, desk.file, rows, data.features, untouched)


def intended_at(history: History, key: str) -> tuple[Analysis, Intended]:
    """The work that a file takes over at this desk."""
    if desk := history.work.desks.get(key):
        return desk.analysis, desk.intended or _intended_on(desk, history.tables[key].data)
    if history.work.current == SERVED:
        return intended_at(history, SERVED)
    # The recipes on screen go along to a first file, unless they are just an example's own.
    sides = history.work.desk.analysis.a, history.work.desk.analysis.b
    analysis = Analysis(*sides)
    return analysis, Intended(analysis, "", untouched=sides == opening(history.work.current))


def _suits(data: Dataset, before: Intended) -> bool:
    shared = sum(name in data.numbers.place for name in before.features)
    return shared >= _SHARED_COLUMNS * len(before.features)


def _attempts(file: File, before: Intended) -> Iterator[tuple[File, ReadOptions]]:
    """Ways to read a file as the one before it, with the most settings first."""
    options = before.analysis.reading
    if options.sheet is not None and options.sheet not in file.sheets:
        options = replace(options, sheet=None)
    files = [file]
    if before.file and before.file.samples:
        files.insert(0, replace(file, samples=before.file.samples))
    for each in files:
        for settings in dict.fromkeys(
            [options, replace(options, labels=()), replace(options, labels=(), subject=None)]
        ):
            if each.samples or settings != ReadOptions():
                yield each, settings


def _first_that_suits(file: File, before: Intended) -> Opened:
    for each, options in _attempts(file, before):
        with suppress(InputError):
            opened = each.read(options)
            if _suits(opened.data, before):
                return opened
    return file.read(ReadOptions())


def read_like(file: File, before: Intended) -> Opened:
    """A new file, with as much of the earlier reading options and sample sheet as suits it."""
    opened = _first_that_suits(file, before)
    earlier = before.analysis.reading.labels
    labels = roles_of(earlier, [name for name in earlier if name in opened.data.numbers.place])
    if labels and len(labels) < len(opened.data.features):
        return opened.file.read(replace(opened.options, labels=labels))
    return opened


def carried_to(
    opened: Opened, analysis: Analysis, intended: Intended, by_hand: bool
) -> tuple[Desk, list[str]]:
    """The desk for a file, with notices. `analysis` gives the pins and the note.

    Reading options that were set `by_hand` are the intended ones from now on.
    """
    data = opened.data
    same_rows = bool(intended.fingerprint) and data.fingerprint.startswith(intended.fingerprint)
    if intended.file and intended.file.source is opened.file.source:
        same_rows = as_numbered(data).frame.index.equals(intended.rows)
    pins = []
    for pin in analysis.pins:
        follows = same_rows and (pin.numbered_on or "").startswith(intended.fingerprint)
        pins.append(replace(pin, numbered_on=data.fingerprint) if follows else pin)
    wanted, look = intended.analysis, first_look(data)
    if intended.untouched:
        wanted = replace(wanted, a=look.a, b=look.b)
    whole = replace(
        analysis, a=wanted.a, b=wanted.b, aesthetics=wanted.aesthetics, pins=tuple(pins)
    )
    # A second table belongs to its first. Only a table that comes back goes on waiting for it.
    second_gone = whole.against and not data.origin.second and (intended.file or not same_rows)
    if second_gone and not intended.samples:
        whole = replace(whole, b=look.b, against=None)
        intended = replace(intended, analysis=replace(wanted, b=look.b, against=None))
        wanted = intended.analysis
    fitting, notices = carried_over(whole, data, same_rows)
    if analysis.against and not whole.against:
        notices.append(f"Side B now fits {data.name}, with the steps that it opens with.")
    if same_rows or opened.file.samples:
        intended = replace(intended, samples=None)
    elif intended.samples:
        # What does not fit yet comes back with the sheet.
        notices = [
            f"This work was done with the sample sheet {intended.samples}. Add it on the Data page."
        ]
    if by_hand:
        wanted = replace(wanted, reading=opened.options)
        intended = replace(intended, analysis=wanted, features=data.features)
    if same_rows:
        intended = replace(
            intended, fingerprint=data.fingerprint, rows=as_numbered(data).frame.index
        )
    sheet_lost = bool(intended.file and intended.file.samples and not opened.file.samples)
    all_fits = fitting == whole and opened.options == wanted.reading and (by_hand or not sheet_lost)
    all_fits = all_fits and not intended.samples
    colored = replace(fitting.aesthetics, color=fitting.aesthetics.color or look.color)
    fitting = replace(fitting, aesthetics=colored, reading=opened.options)
    desk = Desk(data.name, fitting, data.fingerprint, opened.file, None if all_fits else intended)
    return desk, notices


def against_second(desk: Desk, opened: Opened) -> tuple[Desk, list[str]]:
    """The desk with side B on the file's second table, and notices.

    Steps that were meant for the first table would process it twice, so B starts without any.
    """
    analysis = desk.analysis
    second = opened.data.origin.second
    assert second
    # Pairing may have made a label of a column that A's steps name.
    a, cut_from_a = adapt(analysis.a, opened.data, same_rows=True)
    b, cut_from_b = adapt(analysis.b if analysis.against else cleaning(a), second, same_rows=True)
    analysis = replace(analysis, a=a, b=b, against=second.name)
    desk = replace(desk, analysis=analysis, file=opened.file, intended=None)
    return desk, list(dict.fromkeys([*cut_from_a, *cut_from_b]))


def restored(saved: Saved, opened: Opened) -> tuple[Desk, list[str]]:
    analysis, notices = apply(saved, opened.data)
    sheet = saved.analysis.reading.sheet
    if sheet not in (None, opened.options.sheet) and saved.fingerprint != opened.data.fingerprint:
        notices.append(f"It was saved on the sheet {sheet}. The open sheet stays.")
    analysis = replace(analysis, reading=opened.options)
    data = opened.data
    return Desk(data.name, analysis, data.fingerprint, opened.file, None, tuple(notices)), notices


def read_for(saved: Saved, file: File, sheet: str | None, present: Opened | None) -> Opened:
    """The file with the saved reading options. The open `sheet` stays if it has the columns."""

    def read(options: ReadOptions) -> Opened:
        if present and (present.file, present.options) == (file, options):
            return present
        return file.read(options)

    options = saved.analysis.reading
    staying = replace(options, sheet=sheet)
    if staying == options or options.sheet not in (None, *file.sheets):
        return read(staying)
    with suppress(InputError):
        opened = read(staying)
        apply(saved, opened.data)
        return opened
    return read(options)
