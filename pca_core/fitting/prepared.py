"""Runs a recipe up to centering and scaling. Rows are produced on demand and never stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, label_text, values
from pca_core.data.limits import check_short_side
from pca_core.errors import InputError
from pca_core.fitting.rowsteps import (
    RowSteps,
    Unfit,
    blank_codes,
    fill_with,
    neighbor_filler,
    units_change_rows,
)
from pca_core.fitting.selection import check_names, choose_columns, choose_rows, row_order
from pca_core.numerics.columnwise import (
    column_profile,
    fill_values,
    group_sums,
    interquartile_range,
)
from pca_core.numerics.moments import Array, Moments, summarize
from pca_core.numerics.positions import as_slice, block_slices, evenly
from pca_core.numerics.savitzky_golay import run_lengths
from pca_core.steps.recipe import Recipe
from pca_core.wording import count, listing


@dataclass(eq=False)
class Prepared:
    """The rows that enter a PCA.

    `positions` and `places` locate its rows and columns in the table. With differences, each row
    is less the row at `previous`. `trail` lists the rows and columns left after each step.
    Two that share a `summary` have factors whose rows correspond.
    """

    data: Dataset
    recipe: Recipe
    places: Array
    positions: Array
    trail: list[tuple[str, int, int]]
    fills: Array | None = None
    neighbors: Callable[[Array], Array] | None = None
    filled: Array | None = None
    previous: Array | None = None
    groups: Array | None = None
    group_means: pd.DataFrame = None
    had_gaps: bool = False
    notes: list[str] = field(default_factory=list)
    summary: object = field(default_factory=object)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        names = self.data.features
        return names if len(self.places) == len(names) else tuple(names[i] for i in self.places)

    @cached_property
    def steps(self) -> RowSteps:
        return RowSteps(self.recipe, self.columns, run_lengths(self.data._along[self.places]))

    @cached_property
    def index(self) -> pd.Index:
        return self.data.frame.index[as_slice(self.positions)]

    def raw(self, positions: Array) -> Array:
        """Rows of the table in the chosen columns, with gaps as NaN."""
        block = values(self.data, as_slice(positions), self.places)
        return blank_codes(block, self.recipe, self.columns, self.data._single)

    def fill(self, block: Array) -> Array:
        if self.neighbors:
            return self.neighbors(block)
        return block if self.fills is None else fill_with(self.fills, block)

    def complete(self, positions: Array) -> Array:
        if self.filled is not None:
            return np.asarray(self.filled[positions])
        return self.fill(self.raw(positions))

    def take(self, which: slice | Array) -> Array:
        """Some of the prepared rows."""
        try:
            block = self.steps(self.complete(self.positions[which]))
            if self.previous is not None:
                block = block - self.steps(self.complete(self.previous[which]))
        except Unfit:
            used = (
                self.positions
                if self.previous is None
                else np.union1d(self.positions, self.previous)
            )
            raise self.steps.explain(self.complete(used), self.data.frame.index[used]) from None
        if self.group_means is not None and self.groups is not None:
            block = block - self.group_means.to_numpy()[self.groups[which]]
        return block

    @property
    def slices(self) -> list[slice]:
        return block_slices(len(self.positions), len(self.places))

    def blocks(self) -> Iterator[Array]:
        return (self.take(rows) for rows in self.slices)

    def column(self, j: int) -> Array:
        return np.concatenate([block[:, j] for block in self.blocks()])

    def with_rounding(self, moments: Moments) -> Moments:
        """A computed value carries the rounding of the numbers that it was computed from."""
        if self.previous is None and self.groups is None and not units_change_rows(self.recipe):
            return moments
        some = self.complete(self.positions[evenly(len(self.positions), 500)])
        return moments.computed_from(self.steps.magnitude(some))

    def note_gaps(self, left: int) -> None:
        self.had_gaps = True
        done = "Incomplete rows dropped" if self.recipe.missing == "drop" else "Gaps filled"
        self.trail.append((done, left, len(self.places)))

    @cached_property
    def moments(self) -> Moments:
        return self.with_rounding(summarize(self.blocks, len(self.positions), len(self.places)))

    @cached_property
    def iqr(self) -> Array:
        table = np.empty((len(self.places), len(self.positions)))
        for rows in self.slices:
            table[:, rows] = self.take(rows).T
        return interquartile_range(table)


def column_strips(data: Dataset, recipe: Recipe, rows: Array, places: Array) -> Iterator[Array]:
    """The chosen rows, a few whole columns at a time."""
    width = max(4_000_000 // max(len(rows), 1), 1)
    for start in range(0, len(places), width):
        some = places[start : start + width]
        block = values(data, rows, some)
        yield blank_codes(block, recipe, [data.features[i] for i in some], data._single)


def _profile(
    data: Dataset, recipe: Recipe, rows: Array, places: Array
) -> tuple[Array, Array, Array]:
    parts = [column_profile(strip) for strip in column_strips(data, recipe, rows, places)]
    counts, mean, spread = (np.concatenate(part) for part in zip(*parts, strict=True))
    return counts, mean, spread


def check_fillable(columns: Sequence[str], present: Array) -> None:
    if empty := [name for name, n in zip(columns, present, strict=True) if not n]:
        raise InputError(
            f"The chosen rows have no value in {listing(empty)}, so there is nothing to fill its "
            "gaps with. Exclude it."
        )


def check_enough_rows(left: int, before: int, columns: Sequence[str], gaps: Array) -> None:
    if left >= 2:
        return
    if before < 2:
        raise InputError(
            f"A PCA needs at least two rows, and there is {'one' if before else 'none'}."
        )
    worst = [f"{columns[j]} ({gaps[j]:,})" for j in np.argsort(-gaps, kind="stable") if gaps[j]]
    raise InputError(
        f"A PCA needs at least two complete rows, and {'only one' if left else 'none'} of the "
        f"{before:,} is. The most gaps are in {listing(worst)}. Fill the gaps, or exclude columns.",
        {"missing": "median"},
    )


def _handle_gaps(rows: Prepared) -> None:
    data, recipe, before = rows.data, rows.recipe, len(rows.positions)
    gaps, whole = np.zeros(len(rows.places), int), np.ones(before, bool)
    if recipe.missing_codes or data._gaps[rows.places].any():
        for some in rows.slices:
            empty = np.isnan(rows.raw(rows.positions[some]))
            gaps += empty.sum(axis=0)
            whole[some] = ~empty.any(axis=1)
    if recipe.missing == "drop":
        rows.positions = rows.positions[whole]
    check_enough_rows(len(rows.positions), before, rows.columns, gaps)
    if recipe.missing != "drop":
        check_fillable(rows.columns, before - gaps)
    if recipe.missing == "neighbors":
        table = rows.raw(rows.positions)
        rows.neighbors = neighbor_filler(table)
        if gaps.any():
            rows.filled = np.empty((len(data.frame), len(rows.places)))
            rows.filled[rows.positions] = rows.fill(table)
    elif recipe.missing != "drop":
        strips = column_strips(data, recipe, rows.positions, rows.places)
        rows.fills = np.concatenate([fill_values(recipe.missing, strip) for strip in strips])
    if gaps.any():
        rows.note_gaps(len(rows.positions))


def _pair_rows(rows: Prepared, chosen: Array) -> None:
    order = row_order(rows.data, rows.recipe, chosen)
    kept = np.isin(order, rows.positions)
    pairs = kept[1:] & kept[:-1]
    rows.positions, rows.previous = order[1:][pairs], order[:-1][pairs]
    if len(rows.positions) < 2:
        raise InputError(
            "Differences are never taken across a dropped row, and that leaves "
            f"{count(len(rows.positions), 'pair')} of neighboring rows. A PCA needs two: fill the "
            "gaps, or keep more rows."
        )
    rows.trail.append(("Differences taken", len(rows.positions), len(rows.places)))


def check_groups(label: str, names: pd.Index, sizes: Array) -> None:
    if (alone := sizes == 1).any():
        raise InputError(
            f"Centering within {label} would turn a group of one row into zeros, and there is one "
            f"row only for {listing(names[alone])}. Exclude such rows, or group by another label."
        )


def _center_groups(rows: Prepared, label: str) -> None:
    groups, names = pd.factorize(label_text(rows.data, label).iloc[rows.positions])
    sizes = np.bincount(groups)
    # In a sample, a row may be alone in a group that has more rows in the table.
    if rows.data._drawn_from is None:
        check_groups(label, names, sizes)
    rows.groups = groups
    rows.group_means = pd.DataFrame(np.zeros((len(names), len(rows.places))), index=names)
    # The second round removes the rounding of the first, which a large offset would magnify.
    for _ in range(2):
        sums = sum(group_sums(rows.take(some), groups[some], len(names)) for some in rows.slices)
        rows.group_means = rows.group_means + sums / sizes[:, None]


def _prepare(data: Dataset, recipe: Recipe) -> Prepared:
    chosen = choose_rows(data, recipe)
    positions = np.flatnonzero(chosen)
    places = choose_columns(
        data, recipe, len(positions), partial(_profile, data, recipe, positions)
    )
    check_short_side(len(positions), len(places))
    rows = Prepared(data, recipe, places, positions, start_trail(data, len(positions), len(places)))
    _handle_gaps(rows)
    if recipe.difference != "none":
        _pair_rows(rows, chosen)
    if recipe.center_within is not None:
        _center_groups(rows, recipe.center_within)
    _reuse_summary(rows)
    return rows


def _reuse_summary(rows: Prepared) -> None:
    """Excluding columns needs no new summary, unless it changes the rows or the other columns."""
    recipe = rows.recipe.replace(exclude_columns=())
    if units_change_rows(recipe) or recipe.missing == "neighbors" or rows.previous is not None:
        return
    for wider in rows.data._passes.values():
        if (
            "moments" in vars(wider)
            and wider.recipe.replace(exclude_columns=()) == recipe
            and np.isin(rows.places, wider.places).all()
            and np.array_equal(rows.positions, wider.positions)
            and np.isfinite(wider.moments.factor).all()
        ):
            rows.moments = wider.moments.of_columns(np.searchsorted(wider.places, rows.places))
            rows.summary = wider.summary
            return


def start_trail(data: Dataset, rows: int, columns: int) -> list[tuple[str, int, int]]:
    trail = [("As read", data.n_rows, len(data.features))]
    if rows < data.n_rows:
        trail.append(("Rows chosen", rows, len(data.features)))
    if columns < len(data.features):
        trail.append(("Columns chosen", rows, columns))
    return trail


def prepare(data: Dataset, recipe: Recipe) -> Prepared:
    """Cached by the steps that change rows, so that a toggle reads no row again."""
    check_names(data, recipe)
    units = recipe.units if units_change_rows(recipe) else {}
    key = recipe.replace(units=units, center=True, scale="none")
    if data._partitions:
        from pca_core.fitting import dask_rows as cluster

        return data._passes.get(key, lambda: cluster.prepare(data, key))
    return data._passes.get(key, lambda: _prepare(data, key))
