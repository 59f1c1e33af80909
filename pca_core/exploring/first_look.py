"""The two recipes and the color that a table opens with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_core.comparing.plotted_rows import default_color
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, as_dataset
from pca_core.data.examples import example
from pca_core.data.labels import AMOUNT
from pca_core.errors import InputError
from pca_core.exploring.kinds import TableKind, some_cells, table_kind, zeros_stand_for_missing
from pca_core.exploring.starting_points import opening_steps
from pca_core.fitting.stages import prepare
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe, with_steps
from pca_core.wording import count, listing, percent

_CELLS_SEEN = 2_000_000
_FEWEST_SEEN = 100
# The shares of the rows whose loss needs no thought, and that may be lost at most.
_FEW_ROWS = 0.02
_MOST_LOST = 0.15
_MOST_FILLED = 0.09
# Complete columns are plenty from the first number on if they are a fifth of all, else the second.
_PLENTY = (30, 500)
# Limits on a column's share of gaps, from the one that keeps most columns.
_LIMITS = (0.5, 0.3, 0.2, 0.1, 0.0)
_FEWEST_ROWS = 3
# These examples were made to show a particular step.
_LESSONS = {
    "wine-faults": (STANDARDIZED, DEFAULT),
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


def _limit_and_fill(gaps: Array, shares: Array) -> tuple[float, bool]:
    """Choose the largest share of gaps that a column may have, and whether to fill the rest.

    `gaps` flags the empty cells of some rows, and `shares` has each column's share of them.
    """

    def lost(limit: float) -> float:
        return float(gaps[:, shares <= limit].any(axis=1).mean())

    complete = np.sum(shares == 0)
    if lost(1) <= _FEW_ROWS:
        return 1, False
    if complete >= np.clip(len(shares) / 5, *_PLENTY):
        return 0, False
    limits = [limit for limit in _LIMITS if np.sum(shares <= limit) >= 2]
    for limit in limits:
        if lost(limit) <= _MOST_LOST:
            return limit, False
        if shares[shares <= limit].mean() <= _MOST_FILLED:
            return limit, True
    # Gaps are everywhere, so keep as many measured cells as complete rows can hold.
    limits = [
        limit
        for limit in np.unique(np.ceil(shares * 10) / 10).tolist()
        if np.sum(shares <= limit) >= 2 and (1 - lost(limit)) * len(gaps) >= _FEWEST_ROWS
    ]
    if not limits:
        return 1, True
    return max(limits, key=lambda limit: (1 - lost(limit)) * np.sum(shares <= limit)), False


def _treating_gaps(data: Dataset, recipe: Recipe) -> tuple[Recipe, list[str]]:
    """Give the recipe a way with gaps that invents as little as it can."""
    used = np.flatnonzero([name not in recipe.exclude_columns for name in data.features])
    shares = data.numbers.n_missing[used] / data.n_rows
    if not (shares.any() or recipe.missing_codes):
        return recipe, []
    rows = sample_rows(len(data.frame), max(_CELLS_SEEN // len(used), _FEWEST_SEEN))
    values = data.numbers.read(rows, used)
    gaps = np.isnan(values)
    if recipe.missing_codes:
        gaps |= values == 0
        shares = gaps.mean(axis=0)
    limit, fills = _limit_and_fill(gaps, shares)
    kept = shares <= limit
    notes = []
    if aside := [data.features[j] for j in used[~kept]]:
        recipe = recipe.replace(max_missing=limit)
        why = f"being more than {limit:.0%} empty" if limit else "having gaps"
        notes.append(
            f"Both sides leave out {count(len(aside), 'column')} for {why}: {listing(aside)}."
        )
    if fills:
        recipe = recipe.replace(missing="mean" if data.on_dask else "median")
        notes.append(
            f"Both sides fill the gaps, {percent(shares[kept].mean())} of the cells, with each "
            f"column's {recipe.missing}."
        )
    elif shares[kept].any():
        notes.append("Both sides drop the rows that have a gap in a fitted column.")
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
        outcomes = [name for name in data.labels if data.role(name) == AMOUNT]
        a = a.replace(exclude_columns=beside)
        color = color or next(iter(outcomes + beside), None)
        if beside:
            notes.append(f"Both sides leave out what is no part of a spectrum: {listing(beside)}.")
    if kind is TableKind.INTENSITIES and zeros_stand_for_missing(some_cells(data)):
        a = a.replace(missing_codes=[0])
        notes.append("The zeros lie far below all other values, so both sides read them as gaps.")
    a, on_gaps = _treating_gaps(data, a)
    usual = (with_steps(a, steps) for steps in opening_steps(data))
    b = next((recipe for recipe in usual if _can_fit(data, recipe)), a.replace(scale="standard"))
    if kind is not TableKind.MIXED:
        steps = [step.describe() for step in b.pipeline if not step.fills_missing]
        does = f"takes these steps: {', then '.join(steps)}" if steps else "is standardized"
        notes.insert(0, f"The table looks like {kind.value}. B {does}.")
    return FirstLook(a, b, color, (*notes, *on_gaps))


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
