"""The two recipes and the color that a table opens with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_core.comparing.plotted_rows import default_color
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, as_dataset
from pca_core.data.examples import example
from pca_core.data.labels import AMOUNT
from pca_core.data.limits import FIRST_PLOT_SAMPLE
from pca_core.errors import InputError
from pca_core.exploring.kinds import TableKind, some_cells, table_kind, zeros_stand_for_missing
from pca_core.exploring.starting_points import opening_steps
from pca_core.fitting.stages import prepare
from pca_core.numerics.arrays import Array
from pca_core.reading.roles import outcomes_among
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe, with_steps
from pca_core.wording import count, listing, percent

# How a table opens when it has missing values. These limits are conventions, which prefer
# dropping a little to imputing much. A loss of this share of the rows needs no remedy.
_NEGLIGIBLE_LOSS = 0.02
# At most this share of the rows is dropped, and at most this share of the cells is filled.
_MOST_LOST = 0.15
_MOST_FILLED = 0.09
# The complete columns suffice if they are a fifth of all. That number is kept within these bounds.
_ENOUGH_COMPLETE = (30, 500)
# The values of `max_missing` to try, starting with the one that keeps the most columns.
_LIMITS = (0.5, 0.3, 0.2, 0.1, 0.0)
# Fewer rows have no second component.
_FEWEST_COMPLETE_ROWS = 3
# These examples were made to show a particular step.
_LESSONS = {
    "wine-faults": (DEFAULT, STANDARDIZED),
    "counts": (DEFAULT, Recipe(transform="clr", center_within="batch")),
    "prices": (STANDARDIZED, STANDARDIZED.replace(difference="log-return", order_by="date")),
}


@dataclass(frozen=True)
class FirstLook:
    """What a table opens with.

    Attributes
    ----------
    a, b : Recipe
        The table as measured, and prepared as suits its kind. Both use the same cells.
    color : str or None
    notes : tuple of str
        What was guessed, set aside, dropped or filled.
    """

    a: Recipe
    b: Recipe
    color: str | None
    notes: tuple[str, ...]


def _limit_and_fill(missing: Array, shares: Array) -> tuple[float, bool]:
    """Choose the largest share of missing values that a column may have, and whether to fill.

    `missing` flags the empty cells of some rows, and `shares` has each column's share of them.
    """

    def lost(limit: float) -> float:
        return float(missing[:, shares <= limit].any(axis=1).mean())

    complete = np.sum(shares == 0)
    if lost(1) <= _NEGLIGIBLE_LOSS:
        return 1, False
    if complete >= np.clip(len(shares) / 5, *_ENOUGH_COMPLETE):
        return 0, False
    limits = [limit for limit in _LIMITS if np.sum(shares <= limit) >= 2]
    for limit in limits:
        if lost(limit) <= _MOST_LOST:
            return limit, False
        if shares[shares <= limit].mean() <= _MOST_FILLED:
            return limit, True
    # Values are missing everywhere, so choose the limit that leaves the largest complete table.
    limits = [
        limit
        for limit in np.unique(np.ceil(shares * 10) / 10).tolist()
        if np.sum(shares <= limit) >= 2
        and (1 - lost(limit)) * len(missing) >= _FEWEST_COMPLETE_ROWS
    ]
    if not limits:
        return 1, True
    return max(limits, key=lambda limit: (1 - lost(limit)) * np.sum(shares <= limit)), False


def _treating_missing(data: Dataset, recipe: Recipe) -> tuple[Recipe, list[str]]:
    """Give the recipe a treatment of missing values that imputes little, and describe it."""
    used = np.flatnonzero([name not in recipe.exclude_columns for name in data.features])
    shares = data.numbers.n_missing[used] / data.n_rows
    if not (shares.any() or recipe.missing_codes):
        return recipe, []
    rows = FIRST_PLOT_SAMPLE.draw(len(data.frame), len(used))
    values = data.numbers.read(rows, used)
    missing = np.isnan(values)
    if recipe.missing_codes:
        missing |= values == 0
        shares = missing.mean(axis=0)
    limit, fills = _limit_and_fill(missing, shares)
    kept = shares <= limit
    notes = []
    if aside := [data.features[j] for j in used[~kept]]:
        recipe = recipe.replace(max_missing=limit)
        why = f"being more than {limit:.0%} empty" if limit else "having missing values"
        notes.append(
            f"Both sides leave out {count(len(aside), 'column')} for {why}: {listing(aside)}."
        )
    if fills:
        recipe = recipe.replace(missing="mean" if data.on_dask else "median")
        notes.append(
            f"Both sides fill the missing values, {percent(shares[kept].mean())} of the cells, "
            f"with each column's {recipe.missing}."
        )
    elif shares[kept].any():
        notes.append("Both sides drop the rows that have a missing value in a fitted column.")
    return recipe, notes


def _can_fit(data: Dataset, recipe: Recipe) -> bool:
    """Run the steps. Their result is cached, so the fit that follows does not pay again."""
    try:
        return bool(np.any(prepare(data, recipe).moments.sd > 0))
    except InputError:
        return False


@cached(1)
def _first_look(data: Dataset) -> FirstLook:
    kind = table_kind(data)
    a, color, notes = DEFAULT, default_color(data), []
    if kind is TableKind.SPECTRA:
        beside = [name for name in data.features if name not in data.axis]
        continuous = [name for name in data.labels if data.role(name) == AMOUNT]
        a = a.replace(exclude_columns=beside)
        color = color or next(iter(continuous + outcomes_among(data, data.features)), None)
        if beside:
            notes.append(f"Both sides leave out what is no part of a spectrum: {listing(beside)}.")
    if kind is TableKind.INTENSITIES and zeros_stand_for_missing(some_cells(data)):
        a = a.replace(missing_codes=[0])
        notes.append(
            "The zeros lie far below all other values, so both sides read them as missing."
        )
    a, on_missing = _treating_missing(data, a)
    usual = (with_steps(a, steps) for steps in opening_steps(data))
    b = next((recipe for recipe in usual if _can_fit(data, recipe)), a.replace(scale="standard"))
    if kind is not TableKind.MIXED:
        steps = [step.describe() for step in b.pipeline if not step.fills_missing]
        does = f"takes these steps: {', then '.join(steps)}" if steps else "is standardized"
        notes.insert(0, f"The table looks like {kind.value}. B {does}.")
    return FirstLook(a, b, color, (*notes, *on_missing))


def first_look(data: Any) -> FirstLook:
    """Choose the recipes and the color that the dashboard and `--report` open a table with.

    A is the table as measured. B is standardized, unless the table looks like sequencing counts,
    intensities or spectra, which get their field's usual steps.
    """
    return _first_look(as_dataset(data))


def opening(key: str) -> tuple[Recipe, Recipe]:
    """Return the recipes of A and B that a built-in example opens with."""
    look = first_look(example(key))
    return _LESSONS.get(key, (look.a, look.b))


def notes_on(data: Dataset, a: Recipe, b: Recipe) -> tuple[str, ...]:
    """Return the first look's notes, if these are still its recipes."""
    look = first_look(data)
    return look.notes if (a, b) == (look.a, look.b) else ()
