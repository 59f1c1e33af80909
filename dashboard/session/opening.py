"""Opens a file with work: its own from earlier, a link's, or a saved analysis.

Each function returns the `TableWork`, and notices that say what of it did not fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dashboard.session.workspace import File, OpenTable, TableWork, first_choices, first_work
from pca_core.data.dataset import Dataset, as_numbered
from pca_core.errors import InputError
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Saved
from pca_core.saving.carrying import adapt, apply, carried_over
from pca_core.saving.choices import Choices
from pca_core.steps.recipe import cleaning, labels_of

Reader = Callable[[File, ReadOptions], OpenTable]


def resumed(work: TableWork, file: File, read: Reader) -> tuple[TableWork, OpenTable, list[str]]:
    """Read a file with the work's reading options or, failing that, without them."""
    assert work.table
    analysis, notices = work.analysis, []
    try:
        opened = read(file, analysis.reading)
    except InputError as error:
        sheet = analysis.reading.sheet if analysis.reading.sheet in file.sheets else None
        if ReadOptions(sheet=sheet) == analysis.reading:
            raise
        opened = read(file, ReadOptions(sheet=sheet))
        notices.append(f"The earlier reading options do not fit, and were left out. {error}")
    same = opened.data.fingerprint.startswith(work.table.fingerprint)
    analysis, misfits = carried_over(analysis, opened.data, same)
    return work.on(opened, analysis), opened, [*notices, *misfits]


def reread(work: TableWork, before: Dataset, opened: OpenTable) -> tuple[TableWork, list[str]]:
    """Take the work over to another reading of its file.

    Recipes and a color that are still those of the first look follow the new first look.
    """
    data, analysis = opened.data, work.analysis
    now, old, new = analysis.choices, first_choices(before), first_choices(data)
    if (now.a, now.b, now.against) == (old.a, old.b, None):
        analysis = analysis.choosing(a=new.a, b=new.b)
    if now.color == old.color or (now.color and now.color not in data.frame.columns):
        analysis = analysis.choosing(color=new.color)
    same_rows = as_numbered(data).frame.index.equals(as_numbered(before).frame.index)
    if same_rows:
        pins = [
            replace(pin, numbered_on=data.fingerprint)
            if pin.numbered_on == before.fingerprint
            else pin
            for pin in analysis.pins
        ]
        analysis = replace(analysis, pins=tuple(pins))
    analysis, notices = carried_over(analysis, data, same_rows)
    return replace(work, remarks=()).on(opened, analysis), notices


def against_second(work: TableWork, opened: OpenTable) -> tuple[TableWork, list[str]]:
    """Put side B on the file's second table.

    Steps that were meant for the first table would process it twice, so B starts without any.
    """
    now = work.analysis.choices
    second = opened.data.pairing.second
    assert second
    # Pairing may have made a label of a column that A's steps name.
    a, cut_from_a = adapt(now.a, opened.data, same_rows=True)
    b, cut_from_b = adapt(now.b if now.against else cleaning(a), second, same_rows=True)
    analysis = work.analysis.choosing(a=a, b=b, against=second.name)
    return work.on(opened, analysis), list(dict.fromkeys([*cut_from_a, *cut_from_b]))


def restored(
    saved: Saved, file: File, sheets: Sequence[str], open_sheet: str | None, read: Reader
) -> tuple[TableWork, OpenTable]:
    """Open a saved analysis on a file, and on one of its `sheets`. The work has the remarks."""
    options, data = saved.provenance.reopened(
        saved.analysis.reading,
        lambda each: read(file, each).data,
        digest=file.digest,
        sheets=sheets,
        open_sheet=open_sheet,
        recipes=saved.analysis.recipes,
    )
    opened = OpenTable(file, options, data)
    analysis, remarks = apply(saved, data, file.digest)
    if data.origin.suggestions:
        # The analysis answers the question whether the table should be turned or pivoted.
        analysis = replace(analysis, settings={**analysis.settings, "compare": {"as_is": True}})
    work = replace(first_work(opened), remarks=tuple(remarks), keeps_choices=True)
    return work.on(opened, analysis), opened


def suit(choices: Choices, made_on: Dataset, data: Dataset) -> bool:
    """Return whether recipes that were edited on one table are worth offering for another.

    They must find every column that they name, and no label of theirs may be fitted there.
    """
    recipes = choices.a, choices.b
    looks = map(first_choices, (made_on, data))
    if choices.against or any(recipes == (look.a, look.b) for look in looks):
        return False
    now_fitted = set(made_on.labels) & set(data.features)
    return not any(
        now_fitted.intersection(labels_of(recipe))
        or adapt(recipe.replace(exclude_rows=()), data, same_rows=False)[1]
        for recipe in recipes
    )
