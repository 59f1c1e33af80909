"""Finds the column that says which row of one table is which row of another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.names import ID_NAME
from pca_core.numerics.arrays import Array, sample_rows

_JUDGED_COLUMNS = 200
_JUDGED_ROWS = 200
# Serial numbers may skip, but this share of their steps are their smallest.
_EVEN_STEPS = 0.7
_FEWEST_SERIAL_NUMBERS = 5


@dataclass(frozen=True, eq=False)
class Key:
    """A column with distinct values in both tables.

    `places` says where each row of the second table is in the first, or -1. A key that
    `counts_rows` runs 1, 2, 3 down both files, and so says no more than position does.
    """

    column: str
    places: Array
    is_identifier: bool
    counts_rows: bool = False


def _is_whole(values: Array) -> bool:
    return bool(np.all(values == np.rint(values)))


def _is_serial(values: Array) -> bool:
    """Whether distinct numbers are whole and evenly spaced, in any order."""
    if len(values) < _FEWEST_SERIAL_NUMBERS or not _is_whole(values):
        return False
    steps = np.diff(np.sort(values))
    return bool(np.mean(steps == steps.min()) >= _EVEN_STEPS)


def _counts_rows(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return bool(numbers[0] in (0, 1) and np.all(np.diff(numbers) == 1))


def _values(data: Dataset, name: str) -> Array:
    return np.asarray(data.frame[name].to_numpy(float, na_value=np.nan))


def _declared_keys(first: Dataset, second: Dataset) -> Iterator[Key]:
    """Labels, and columns that are named as an ID."""
    for name in first.frame.columns.intersection(second.frame.columns):
        if name in first.labels or ID_NAME.search(name):
            a, b = (pd.Index(data.row_labels.text(name)) for data in (first, second))
            if a.is_unique and b.is_unique and b.isin(a).any():
                counts = _counts_rows(first.frame[name]) and _counts_rows(second.frame[name])
                yield Key(name, a.get_indexer(b), True, counts)


def _n_untouched(first: Dataset, second: Dataset, columns: list[str], places: Array) -> int:
    """How many of the columns are equal in both tables, with the rows paired in this way."""
    rows = np.flatnonzero(places >= 0)
    rows = rows[sample_rows(len(rows), _JUDGED_ROWS)]
    a = first.frame[columns].iloc[places[rows]].to_numpy(float, na_value=np.nan)
    b = second.frame[columns].iloc[rows].to_numpy(float, na_value=np.nan)
    return int(np.all((a == b) | (np.isnan(a) & np.isnan(b)), axis=0).sum())


def _numeric_keys(first: Dataset, second: Dataset) -> list[Key]:
    """The columns of numbers that both tables hold, and that no other column contradicts.

    An untouched measurement shows the rows' order as well as an identifier does, so it takes more
    to be one: serial numbers, or whole numbers in a first column that alone was left untouched.
    """
    columns = [name for name in first.features if name in second.numbers.position][:_JUDGED_COLUMNS]
    shorter = min(first.n_rows, second.n_rows)
    found = {}
    serial = []
    for name in columns:
        a, b = (_values(data, name) for data in (first, second))
        if not all(np.isfinite(each).all() and pd.Index(each).is_unique for each in (a, b)):
            continue
        places = pd.Index(a).get_indexer(pd.Index(b))
        shared = np.count_nonzero(places >= 0)
        if shared > shorter / 2 and _is_serial(a) and _is_serial(b):
            serial.append(name)
        if shared == shorter or name in serial:
            found[name] = places
    if not found:
        return []
    untouched = {name: _n_untouched(first, second, columns, found[name]) for name in found}
    best = max(untouched.values())
    if first.n_rows == second.n_rows:
        best = max(best, _n_untouched(first, second, columns, np.arange(shorter)))
    keys = []
    for name in (name for name in found if untouched[name] == best):
        leads = name == first.frame.columns[0]
        alone = best == 1 and _is_whole(_values(first, name))
        # Several serial columns are ranks, or the settings of an experiment.
        is_identifier = serial == [name] or (leads and alone and len(serial) < 2)
        counts = _counts_rows(first.frame[name]) and _counts_rows(second.frame[name])
        keys.append(Key(name, found[name], is_identifier and len(columns) > 1, counts))
    return keys


def row_keys(first: Dataset, second: Dataset) -> list[Key]:
    """The columns that can pair the rows of two tables, best first."""
    declared = list(_declared_keys(first, second))
    if telling := [key for key in declared if not key.counts_rows]:
        return telling[:1]
    keys = [*declared, *_numeric_keys(first, second)]
    measured = [key for key in keys if not (key.is_identifier or key.counts_rows)]
    # Measurements pair the rows only if all agree on an order, and position would not give it.
    agree = all(np.array_equal(key.places, measured[0].places) for key in measured)
    moved = [key for key in measured if not np.array_equal(key.places, np.arange(first.n_rows))]
    identifiers = [key for key in keys if key.is_identifier]
    # One count may start at 0 and the other at 1.
    position = np.arange(second.n_rows)
    position[first.n_rows :] = -1
    return [
        *(key for key in identifiers if not key.counts_rows),
        *(moved[:1] if agree else ()),
        *(replace(key, places=position) for key in identifiers if key.counts_rows),
    ]
