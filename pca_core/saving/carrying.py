"""Takes recipes and analyses over to another table."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from pca_core.arguments import Label, kinds_of
from pca_core.data.annotations import annotation_names
from pca_core.data.dataset import Dataset, find_rows, rows_are_numbered
from pca_core.saving.analysis import Analysis, Pin, Saved
from pca_core.saving.choices import Choices
from pca_core.steps.contract import features_named, without_columns
from pca_core.steps.recipe import DEFAULT, Recipe, labels_of
from pca_core.wording import listing
from pca_core.words import without_rows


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
            has_numbers = data.naming.row_numbers is not None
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


def adapted_choices(
    choices: Choices, data: Dataset, same_rows: bool, numbered: bool = False
) -> tuple[Choices, list[str]]:
    """Return the choices with each side adapted to this table, and what was left out."""
    recipes, notices = [], []
    for side in "AB":
        recipe, table = choices.recipe(side), choices.table(side, data)
        if table:
            recipe, left_out = adapt(recipe, table, same_rows, numbered)
            notices += left_out
        recipes.append(recipe)
    adapted = replace(choices, a=recipes[0], b=recipes[1]).without_absent_labels(data)
    if choices.features_by not in (None, *annotation_names(data)):
        adapted = replace(adapted, features_by=None)
        notices.append(
            f"The features keep their own names: this table has no {choices.features_by}."
        )
    if not same_rows and (numbered or rows_are_numbered(data)):
        # A number means another row here.
        adapted = replace(adapted, rename=without_rows(choices.rename))
        if adapted.rename != choices.rename:
            notices.append(
                "Your words for rows were removed, because rows are only numbered and this is "
                "other data."
            )
    return adapted, list(dict.fromkeys(notices))


def carried_over(
    analysis: Analysis, data: Dataset, same_rows: bool, numbered: bool = False
) -> tuple[Analysis, list[str]]:
    """Return the analysis with its choices adapted to this table. Its pins stay as they are."""
    choices, notices = adapted_choices(analysis.choices, data, same_rows, numbered)
    if misfits := [pin.name for pin in analysis.pins if pin_for(pin, data)[1]]:
        notices.append(f"These pins are kept, but do not fit this table: {listing(misfits)}.")
    return replace(analysis, choices=choices), notices


def pin_for(pin: Pin, data: Dataset) -> tuple[Pin, list[str]]:
    """As much of a pin as fits this table, and what was left out."""
    numbered = pin.numbered_on is not None
    same_rows = numbered and pin.numbered_on == data.fingerprint
    choices, notices = adapted_choices(pin.choices, data, same_rows, numbered)
    second, against = data.pairing.second, choices.against
    if against and second and against != second.name:
        notices.append(f"It was made with {against} as side B, which is now {second.name}.")
    return replace(pin, choices=choices), notices


def apply(saved: Saved, data: Dataset, digest: str | None = None) -> tuple[Analysis, list[str]]:
    """Return the saved analysis for this table, with notices.

    `digest` is that of the table's file. The table must have the columns that were fitted. A side
    that reads a label which the table lacks keeps its recipe, and fails alone.
    """
    made_on = saved.provenance
    made_on.check(data, digest=digest)
    same_rows = made_on.has_same_rows(data)
    whole = {
        side.lower(): recipe
        for side in "AB"
        if set(labels_of(recipe := saved.analysis.choices.recipe(side))) - set(data.frame.columns)
    }
    others = saved.analysis.choosing(**dict.fromkeys(whole, DEFAULT))
    analysis, notices = carried_over(others, data, same_rows, made_on.numbered_rows)
    analysis = analysis.choosing(**whole)
    choices = analysis.choices
    fits = choices.sides(data).attempts
    remarks = made_on.remarks(data, analysis.recipes, fits, digest=digest)
    if choices.against and (second := data.pairing.second):
        analysis = analysis.choosing(against=second.name)
    return analysis, [*remarks, *notices, *saved.unopened]
