"""Takes recipes and analyses over to another table."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from pca_core.arguments import Label, kinds_of
from pca_core.data.dataset import Dataset, find_rows, rows_are_numbered
from pca_core.errors import InputError
from pca_core.reading.turning import TALLY
from pca_core.saving.analysis import Analysis, Pin, Saved
from pca_core.steps.contract import features_named, labels_named, without_columns
from pca_core.steps.recipe import Recipe
from pca_core.wording import listing


def labels_of(recipe: Recipe) -> list[str]:
    """The columns that the recipe reads as labels."""
    return [*recipe.keep_rows, *(name for step in recipe.pipeline for name in labels_named(step))]


def _absent_columns(recipe: Recipe, data: Dataset) -> set[str]:
    features = [name for step in recipe.pipeline for name in features_named(step)]
    if isinstance(recipe.missing_codes, Mapping):
        features += recipe.missing_codes
    absent = {name for name in features if not data.is_numeric(name)}
    others = (*recipe.exclude_columns, *labels_of(recipe))
    return absent | {name for name in others if name not in data.frame.columns}


def _without_columns(recipe: Recipe, absent: Collection[str], data: Dataset) -> Recipe:
    changes: dict[str, Any] = {}
    for name, kind in kinds_of(Recipe).items():
        value = getattr(recipe, name)
        if isinstance(value, Mapping):
            changes[name] = {column: each for column, each in value.items() if column not in absent}
        elif isinstance(kind, Label) and value in absent:
            changes[name] = None
    changes["exclude_columns"] = [n for n in recipe.exclude_columns if n in data.frame.columns]
    left = (without_columns(step, absent) for step in recipe.steps)
    return recipe.replace(**changes, steps=[step for step in left if step])


def adapt(
    recipe: Recipe, data: Dataset, same_rows: bool, numbered: bool = False
) -> tuple[Recipe, list[str]]:
    """The recipe without what this table lacks, and what was left out.

    Unless `same_rows`, rows that were excluded by number are put back: they are other rows here.
    `numbered` says that the recipe's own table had only numbers for its rows.
    """
    absent = _absent_columns(recipe, data)
    recipe = _without_columns(recipe, absent, data)
    changes: dict[str, Any] = {}
    dropped = []
    if absent:
        dropped.append(
            f"Steps that name {listing(sorted(absent))} were removed: this table lacks such a "
            "column."
        )
    if recipe.column_range and not data.numbers.numbered:
        changes["column_range"] = None
        dropped.append(
            "The range of columns was removed: this table's column names are not numbers."
        )
    rows = list(recipe.exclude_rows)
    if rows and not same_rows:
        by_number = rows
        if not (numbered or rows_are_numbered(data)):
            has_numbers = data.origin.row_numbers is not None
            by_number = [r for r in rows if has_numbers and str(r).isdigit()]
        if by_number:
            changes["exclude_rows"] = rows = [row for row in rows if row not in by_number]
            dropped.append(
                "No longer excluded, because rows are only numbered and this is other data: "
                f"{listing(by_number)}."
            )
    if lost := [row for row, at in zip(rows, find_rows(data, rows), strict=True) if at < 0]:
        changes["exclude_rows"] = [row for row in rows if row not in lost]
        dropped.append(f"Excluded before, but not in this table: {listing(lost)}.")
    return recipe.replace(**changes), dropped


def carried_over(
    analysis: Analysis, data: Dataset, same_rows: bool, numbered: bool = False
) -> tuple[Analysis, list[str]]:
    """The analysis with both sides adapted to another table. Its pins stay as they are."""
    a, cut_from_a = adapt(analysis.a, data, same_rows, numbered)
    b = analysis.b
    cut_from_b: list[str] = []
    if table := analysis.table_of_b(data):
        b, cut_from_b = adapt(b, table, same_rows, numbered)
    notices = list(dict.fromkeys([*cut_from_a, *cut_from_b]))
    if misfits := [pin.name for pin in analysis.pins if pin_for(pin, data)[1]]:
        notices.append(f"These pins are kept, but do not fit this table: {listing(misfits)}.")
    return replace(analysis, a=a, b=b, aesthetics=analysis.aesthetics.for_table(data)), notices


def pin_for(pin: Pin, data: Dataset) -> tuple[Pin, list[str]]:
    """As much of a pin as fits this table, and what was left out."""
    numbered = pin.numbered_on is not None
    same_rows = numbered and pin.numbered_on == data.fingerprint
    sides, notices = carried_over(pin.sides, data, same_rows, numbered)
    second = data.origin.second
    if pin.against and second and pin.against != second.name:
        notices.append(f"It was made with {pin.against} as side B, which is now {second.name}.")
    return replace(pin, a=sides.a, b=sides.b, aesthetics=sides.aesthetics), notices


def apply(saved: Saved, data: Dataset) -> tuple[Analysis, list[str]]:
    """The saved analysis for this table, with notices. The table must have all of its columns."""
    analysis = saved.analysis
    recipes = [analysis.a] if analysis.against else [analysis.a, analysis.b]
    # Earlier releases fitted a read counter's tallies, which reading now leaves out.
    absent = [n for n in saved.features if n not in data.frame.columns and not TALLY.fullmatch(n)]
    absent += [
        name for recipe in recipes for name in labels_of(recipe) if name not in data.frame.columns
    ]
    if (
        saved.sample_sheet
        and not data.origin.sample_sheet
        and (absent or saved.fingerprint != data.fingerprint)
    ):
        raise InputError(
            f"The saved analysis was made with the sample sheet {saved.sample_sheet}. Add that "
            "first: on the Data page, or with --samples."
        )
    if absent:
        raise InputError(
            f"The saved analysis needs {listing(dict.fromkeys(absent))}, which {data.name} lacks. "
            f"It was made on {saved.name}: open that file, or one with the same columns, first."
        )
    same = saved.fingerprint == data.fingerprint
    analysis, notices = carried_over(analysis, data, same, saved.numbered_rows)
    if not same:
        known = set(saved.features)
        new = [name for name in data.features if name not in known]
        added = f" It adds {listing(new)}, which the recipes include." if new else ""
        differs = f"The data differs from {saved.name}, on which the analysis was saved.{added}"
        if empty := [name for name in saved.features if name in data.empty_columns]:
            differs += f" Empty here, and so left out of the fit: {listing(empty)}."
        notices.insert(0, differs)
    if aside := [name for name in saved.features if name in data.origin.guessed]:
        notices.append(f"Fitted when it was saved, but read as labels here: {listing(aside)}.")
    if analysis.against and (second := data.origin.second):
        if second.fingerprint != saved.second_fingerprint:
            notices.append(
                f"The second table differs from {analysis.against}, with which this was saved."
            )
        analysis = replace(analysis, against=second.name)
    return analysis, notices
