"""Pairing the rows of two tables that describe the same samples."""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from pca_core.data.cache import Cache, cached
from pca_core.data.dataset import Dataset, as_numbered, rows_are_numbered, same_table
from pca_core.data.labels import RowLabels
from pca_core.numerics.arrays import Array


def _counts_from_one(data: Dataset, other: Dataset) -> bool:
    """Whether this table numbers its rows from 1 where the other numbers them from 0.

    A DataFrame that starts at 1 may just have lost its first row, so it must be equally long.
    """
    if not (rows_are_numbered(data) and rows_are_numbered(other)):
        return False
    if data.frame.index.min() != 1 or other.frame.index.min() != 0:
        return False
    return data.origin.numbered_by_reader or data.n_rows == other.n_rows


def _names_beside(data: Dataset, other: Dataset) -> pd.Index:
    """A table's row names, in the form in which they can be matched with another's."""
    names = data.frame.index
    if _counts_from_one(data, other):
        return names - 1
    return names if names.dtype.kind == other.frame.index.dtype.kind else names.astype(str)


def _named_alike(a: Dataset, b: Dataset) -> tuple[Dataset, Dataset]:
    """Both tables by their row numbers, if one has nothing else."""
    if rows_are_numbered(a) or rows_are_numbered(b):
        return as_numbered(a), as_numbered(b)
    return a, b


def positions_in(target: Dataset, data: Dataset, positions: Array) -> Array:
    """Where some rows of `data` are in `target`, by name, with -1 for one that it lacks."""
    if target is data:
        return positions
    target, data = _named_alike(target, data)
    return np.asarray(
        _names_beside(target, data).get_indexer(_names_beside(data, target)[positions])
    )


def paired_by_number(a: Dataset, b: Dataset) -> bool:
    """Whether two different tables have nothing but row numbers to say which row is which."""
    a, b = _named_alike(a, b)
    if not (rows_are_numbered(a) and rows_are_numbered(b)):
        return False
    return not (a.origin.paired_by or b.origin.paired_by or same_table(a, b))


def paired_by_position(a: Dataset, b: Dataset) -> bool:
    """Whether two tables are paired by row numbers that match first with first, and so on."""
    if not paired_by_number(a, b):
        return False
    rows = np.arange(min(len(a.frame), len(b.frame)))
    return np.array_equal(positions_in(a, b, rows), rows)


@cached(4)
def column_of_both(first: Dataset, second: Dataset, name: str) -> RowLabels:
    """One column, for the first table's rows and then the second's. A shared row has the first's
    value."""
    n = len(first.frame)
    both = pd.concat([first.row_labels.column(name), second.frame.get(name)], ignore_index=True)
    own = np.arange(len(second.frame))
    places = positions_in(first, second, own)
    rows = np.concatenate([np.arange(n), np.where(places < 0, n + own, places)])
    amounts = [name] if first.row_labels.is_continuous(name) else []
    return RowLabels(both.reindex(rows).reset_index(drop=True).to_frame(name), amounts)


def with_second(first: Dataset, second: Dataset) -> Dataset:
    paired = copy(first)
    paired.cache = Cache(paired)
    paired.origin = replace(first.origin, second=second)
    return paired


def reading_notes(data: Dataset) -> list[str]:
    """What reading skipped or changed, in the table and in its second one."""
    notes = list(data.notes)
    if second := data.origin.second:
        notes += second.origin.matched
        notes += [f"{second.name}: {note}" for note in second.notes]
    return notes
