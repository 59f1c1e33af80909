"""The first stage of a recipe: the rows and columns that its steps start from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.partitions import NOT_ON_DASK, tree_reduce
from pca_core.errors import InputError
from pca_core.fitting.gaps import read_features, read_frame
from pca_core.fitting.selection import check_features, choose_columns, choose_rows
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import Profile, join_profiles, profile
from pca_core.numerics.positions import block_slices
from pca_core.steps.contract import Columns
from pca_core.steps.recipe import Recipe
from pca_core.wording import listing


@dataclass(frozen=True, eq=False)
class Cleaned:
    """What a recipe chooses from a table. Gaps are still there if the recipe fills them.

    `places` and `positions` locate the columns and rows in the table; of a Dask table, the rows of
    its sample. `chosen` marks the rows before gaps dropped any, and `n_chosen` and `count` are the
    numbers of all rows before and after that.
    """

    data: Dataset
    recipe: Recipe
    columns: Columns
    places: Array
    positions: Array
    chosen: Array
    n_chosen: int
    count: int
    had_gaps: bool

    def raw(self, positions: Array) -> Array:
        """Any rows of the table in the chosen columns, with gaps as NaN."""
        return read_features(self.data, self.recipe, self.columns, self.places, positions)


def _check_enough_rows(left: int, before: int, columns: Columns, gaps: Array) -> None:
    if left >= 2:
        return
    if before < 2:
        raise InputError(
            f"A PCA needs at least two rows, and there is {'one' if before else 'none'}."
        )
    gappiest = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    worst = [f"{columns.names[j]} ({gaps[j]:,})" for j in gappiest]
    raise InputError(
        f"A PCA needs at least two complete rows, and {'only one' if left else 'none'} of the "
        f"{before:,} is. The most gaps are in {listing(worst)}. Fill the gaps, or exclude columns.",
        {"missing": "median"},
    )


def _all_columns(data: Dataset) -> Columns:
    return Columns(data.features, data.numbers.along(data.ordered))


def _some_columns(everything: Columns, places: Array) -> Columns:
    return everything if len(places) == len(everything) else everything.pick(places)


def _clean_in_memory(data: Dataset, recipe: Recipe) -> Cleaned:
    chosen = choose_rows(data, recipe)
    positions = np.flatnonzero(chosen)
    everything = _all_columns(data)
    _check_enough_rows(len(positions), len(positions), everything, data.numbers.gaps)

    def blocks(places: Array) -> Iterator[Array]:
        columns = _some_columns(everything, places)
        for some in block_slices(len(positions), len(places)):
            yield read_features(data, recipe, columns, places, positions[some])

    def profile_all() -> Profile:
        return join_profiles([profile(block) for block in blocks(np.arange(len(everything)))])

    places = choose_columns(data, recipe, profile_all)
    columns = _some_columns(everything, places)
    gaps = np.zeros(len(places), int)
    kept = positions
    if recipe.missing_codes or data.numbers.gaps[places].any():
        complete = []
        for block in blocks(places):
            empty = np.isnan(block)
            gaps += empty.sum(axis=0)
            complete.append(~empty.any(axis=1))
        if recipe.missing == "drop":
            kept = positions[np.concatenate(complete)]
    _check_enough_rows(len(kept), len(positions), columns, gaps)
    return Cleaned(
        data, recipe, columns, places, kept, chosen, len(positions), len(kept), bool(gaps.any())
    )


def _profile_part(recipe: Recipe, columns: Columns, part: pd.DataFrame) -> Profile:
    return profile(read_frame(recipe, columns, part).values)


def _count_part(recipe: Recipe, columns: Columns, part: pd.DataFrame) -> int:
    return len(read_frame(recipe, columns, part).values)


def _total(counts: list[int]) -> int:
    return sum(counts)


def _clean_in_parts(data: Dataset, frame: Any, recipe: Recipe) -> Cleaned:
    if recipe.exclude_rows:
        raise InputError(f"Excluding rows by name {NOT_ON_DASK}", {"exclude_rows": ()})
    for label in recipe.keep_rows:
        data.row_labels.column(label)
    everything = _all_columns(data)
    with_gaps = recipe.replace(missing="mean")

    @cache
    def profile_all() -> Profile:
        return tree_reduce(frame, partial(_profile_part, with_gaps, everything), join_profiles)

    n_chosen = data.n_rows
    gaps = data.numbers.gaps
    if recipe.keep_rows or recipe.missing_codes:
        n_chosen = profile_all().rows
        gaps = n_chosen - profile_all().counts
    places = choose_columns(data, recipe, profile_all)
    columns = _some_columns(everything, places)
    had_gaps = bool(gaps[places].any())
    n_left = n_chosen
    if had_gaps and recipe.missing == "drop":
        n_left = tree_reduce(frame, partial(_count_part, recipe, columns), _total)
    _check_enough_rows(n_left, n_chosen, columns, gaps[places])
    positions = read_frame(recipe, columns, data.frame).positions
    if len(positions) < 2:
        raise InputError(
            "The recipe keeps so few rows that the sample of this Dask table misses them. "
            "Save those rows as a table of their own."
        )
    chosen = choose_rows(data, recipe)
    return Cleaned(data, recipe, columns, places, positions, chosen, n_chosen, n_left, had_gaps)


def clean(data: Dataset, recipe: Recipe) -> Cleaned:
    """Choose the rows and columns by a recipe that has only cleaning."""
    check_features(data, recipe.exclude_columns, data.labels)
    if isinstance(recipe.missing_codes, Mapping):
        check_features(data, recipe.missing_codes)
    if partitions := data.origin.partitions:
        return _clean_in_parts(data, partitions.frame, recipe)
    return _clean_in_memory(data, recipe)
