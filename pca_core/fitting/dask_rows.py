"""Fits of tables beyond memory: Dask runs the block summary on each partition."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, as_text, label_text, single_precision
from pca_core.data.limits import check_short_side
from pca_core.data.partitions import tree_reduce
from pca_core.errors import InputError
from pca_core.fitting.prepared import (
    Prepared,
    check_enough_rows,
    check_fillable,
    check_groups,
    start_trail,
)
from pca_core.fitting.rowsteps import RowSteps, Unfit, blank_codes, fill_with
from pca_core.fitting.selection import choose_columns
from pca_core.numerics.columnwise import column_profile, fill_values
from pca_core.numerics.moments import Array, Moments, merge, summarize
from pca_core.numerics.positions import block_slices
from pca_core.steps.recipe import Recipe

if TYPE_CHECKING:
    from pca_core.fitting.fit import Fit

_REFUSED: dict[str, tuple[str, object, Callable[[Recipe], bool]]] = {
    "Excluding rows by name": ("exclude_rows", (), lambda r: bool(r.exclude_rows)),
    "Filling gaps from similar rows": ("missing", "median", lambda r: r.missing == "neighbors"),
    "Taking differences or log returns": ("difference", "none", lambda r: r.difference != "none"),
}


@dataclass(frozen=True)
class _Plan:
    """What a worker needs to turn a partition into prepared rows."""

    recipe: Recipe
    columns: tuple[str, ...]
    runs: list[int]
    fills: Array | None = None
    group_means: pd.DataFrame = None

    def raw(self, part: pd.DataFrame) -> tuple[Array, Array]:
        """The positions of the rows that are kept by label, and their values."""
        keep = np.ones(len(part), bool)
        for label, wanted in self.recipe.keep_rows.items():
            keep &= as_text(part[label]).isin(wanted).to_numpy()
        block = part[list(self.columns)].to_numpy(float, na_value=np.nan)
        block = block if keep.all() else block[keep]
        if (infinite := np.isinf(block)).any():
            block = np.where(infinite, np.nan, block)
        return np.flatnonzero(keep), blank_codes(
            block, self.recipe, self.columns, single_precision(part)
        )

    def rows(self, part: pd.DataFrame) -> tuple[Array, Array]:
        positions, block = self.raw(part)
        if self.fills is not None:
            block = fill_with(self.fills, block)
        elif not (whole := ~np.isnan(block).any(axis=1)).all():
            positions, block = positions[whole], block[whole]
        steps = RowSteps(self.recipe, self.columns, self.runs)
        try:
            block = steps(block)
        except Unfit:
            error = steps.explain(block, part.index[positions])
            raise InputError(f"{error} The counts are from one partition.", error.remedy) from None
        if self.group_means is not None:
            block = block - self.group_means.loc[self.groups(part, positions)].to_numpy()
        return positions, block

    def groups(self, part: pd.DataFrame, positions: Array) -> Array:
        return np.asarray(as_text(part[self.recipe.center_within]).iloc[positions], object)

    def profile(self, part: pd.DataFrame) -> tuple[int, Array, Array, Array]:
        block = self.raw(part)[1]
        return len(block), *column_profile(block)

    def group_totals(self, part: pd.DataFrame) -> pd.DataFrame:
        """Each group's size, then its sums."""
        positions, block = self.rows(part)
        table = pd.DataFrame(np.column_stack([np.ones(len(block)), block]))
        return table.groupby(self.groups(part, positions)).sum()

    def moments(self, part: pd.DataFrame) -> Moments | None:
        return _summarize(self.rows(part)[1])


def _summarize(table: Array) -> Moments | None:
    if not len(table):
        return None
    return summarize(lambda: (table[rows] for rows in block_slices(*table.shape)), *table.shape)


def _merge(parts: list[Moments | None]) -> Moments | None:
    present = [part for part in parts if part]
    return merge(present) if present else None


def _join_profiles(parts: list[tuple[int, Array, Array, Array]]) -> tuple[int, Array, Array, Array]:
    sizes, counts, means, spreads = (np.array(each) for each in zip(*parts, strict=True))
    total, start = counts.sum(axis=0), means[counts.argmax(axis=0), np.arange(counts.shape[1])]
    mean = start + np.sum(counts * (means - start), axis=0) / np.maximum(total, 1)
    pieces = np.vstack(
        [spreads * np.sqrt(np.maximum(counts - 1, 0)), (means - mean) * np.sqrt(counts)]
    )
    return (
        int(sizes.sum()),
        total,
        mean,
        np.hypot.reduce(pieces) / np.sqrt(np.maximum(total - 1, 1)),
    )


def _plan(rows: Prepared) -> _Plan:
    return _Plan(rows.recipe, rows.columns, rows.steps.runs, rows.fills, rows.group_means)


def _center_groups(rows: Prepared, label: str) -> None:
    # The second round removes the rounding of the first, which a large offset would magnify.
    for _ in range(2):
        frame, each = rows.data._partitions.frame, _plan(rows).group_totals
        totals = tree_reduce(frame, each, lambda parts: pd.concat(parts).groupby(level=0).sum())
        check_groups(label, totals.index, totals[0].to_numpy())
        means = totals.iloc[:, 1:].div(totals[0], axis=0)
        rows.group_means = means if rows.group_means is None else rows.group_means + means
    rows.groups = totals.index.get_indexer(label_text(rows.data, label).iloc[rows.positions])


def prepare(data: Dataset, recipe: Recipe) -> Prepared:
    """The sample's rows, with the fills, means and moments of all rows."""
    for step, (name, default, used) in _REFUSED.items():
        if used(recipe):
            raise InputError(
                f"{step} cannot run on a Dask table, whose partitions are read one by one. "
                "Leave that step out, or apply it before saving the table.",
                {name: default},
            )
    for label in filter(None, [*recipe.keep_rows, recipe.center_within]):
        label_text(data, label)
    frame, everything = data._partitions.frame, _Plan(recipe, data.features, [])

    @cache
    def profile() -> tuple[int, Array, Array, Array]:
        return tree_reduce(frame, everything.profile, _join_profiles)

    counted = recipe.keep_rows or recipe.missing_codes
    chosen, present = profile()[:2] if counted else (data.n_rows, data.n_rows - data._gaps)
    places = choose_columns(data, recipe, chosen, lambda _: profile()[1:])
    check_short_side(chosen, len(places))
    positions, block = everything.raw(data.frame)
    rows = Prepared(data, recipe, places, positions, start_trail(data, chosen, len(places)))
    gaps = chosen - present[places]
    check_enough_rows(chosen, chosen, rows.columns, gaps)
    if recipe.missing == "drop":
        rows.positions = positions[~np.isnan(block[:, places]).any(axis=1)]
    elif recipe.missing == "mean":
        check_fillable(rows.columns, present[places])
        rows.fills = profile()[2][places]
    else:
        check_fillable(rows.columns, np.sum(~np.isnan(block[:, places]), axis=0))
        rows.fills = fill_values(recipe.missing, block[:, places])
        if gaps.any() and len(block) < chosen:
            rows.notes.append(f"Medians are estimated from a sample of {len(block):,} rows.")
    if recipe.center_within is not None:
        _center_groups(rows, recipe.center_within)
    moments = tree_reduce(frame, _plan(rows).moments, _merge)
    check_enough_rows(moments.count if moments else 0, chosen, rows.columns, gaps)
    if not moments or len(rows.positions) < 2:
        raise InputError(
            "The recipe keeps so few rows that the sample of this Dask table misses them. "
            "Save those rows as a table of their own."
        )
    rows.moments = rows.with_rounding(moments)
    if gaps.any():
        rows.note_gaps(moments.count)
    return rows


@dataclass(frozen=True)
class _Scorer:
    plan: _Plan
    origin: Array
    offset: Array
    weights: Array

    def __call__(self, part: pd.DataFrame) -> tuple[Array, Array]:
        positions, block = self.plan.rows(part)
        return positions, (block - self.origin - self.offset) @ self.weights


def _scorer(fitted: "Fit", size: int) -> _Scorer:
    moments, center = fitted._rows.moments, fitted.recipe.center
    weights = fitted._scaled.multiplier[:, None] * fitted._projector[:, :size]
    return _Scorer(_plan(fitted._rows), moments.origin * center, moments.offset * center, weights)


def _score_frame(scorer: _Scorer, names: list[str], part: pd.DataFrame) -> pd.DataFrame:
    positions, table = scorer(part)
    return pd.DataFrame(table, part.index[positions], names)


def scores(fitted: "Fit", size: int) -> Any:
    frame, names = fitted.data._partitions.frame, fitted._names[:size]
    meta = pd.DataFrame(np.empty((0, size)), frame._meta.index, names)
    return frame.map_partitions(partial(_score_frame, _scorer(fitted, size), names), meta=meta)


def _joint_scores(first: _Scorer, second: _Scorer, part: pd.DataFrame) -> Moments | None:
    (rows_a, a), (rows_b, b) = first(part), second(part)
    _, in_a, in_b = np.intersect1d(rows_a, rows_b, assume_unique=True, return_indices=True)
    return _summarize(np.hstack([a[in_a], b[in_b]]))


def summarize_scores(a: "Fit", b: "Fit", size_a: int, size_b: int) -> Moments | None:
    if a.data is not b.data:
        raise InputError(
            "The scores of a Dask table can be compared only between two fits of that one Dataset."
        )
    each = partial(_joint_scores, _scorer(a, size_a), _scorer(b, size_b))
    return tree_reduce(a.data._partitions.frame, each, _merge)
