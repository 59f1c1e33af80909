"""Tables made from another: a sample of its rows, the table with one more label, and the pairing
of its rows with those of a second table.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pca_core.arguments import Label
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, as_numbered, rows_are_numbered, same_table
from pca_core.data.labels import RowLabels
from pca_core.data.limits import SampleSize
from pca_core.data.names import unique_names
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.wording import count, listing


def sample(data: Dataset, size: SampleSize) -> Dataset:
    """Return a seeded sample of the rows as a table; the table itself if it is small enough."""
    most = size.rows(len(data.features))
    if data.n_rows <= most and not data.on_dask:
        return data
    return _sample_of(data, most)


@cached(3)
def _sample_of(data: Dataset, rows: int) -> Dataset:
    return of_rows(data, sample_rows(len(data.frame), rows))


def of_rows(data: Dataset, positions: Array) -> Dataset:
    """Return the rows at `positions` as a table, with the same roles and subject."""
    ordered = data.ordered or (None if data.axis else False)
    labels = data.row_labels.roles(data.labels)
    frame = data.frame.iloc[positions]
    drawn = with_subject_of(data, frame, name=data.name, labels=labels, ordered=ordered)
    if drawn.n_rows < data.n_rows:
        drawn.drawn_from = data.drawn_from or data.n_rows
    return drawn


def with_subject_of(parent: Dataset, frame: pd.DataFrame, **arguments: Any) -> Dataset:
    """Make a `Dataset` of other cells, with the subject of `parent`. Rows match by name.

    For the same cells under another description, use `Dataset.derive`.
    """
    subject = parent.subject
    if subject is not None and subject not in frame.columns:
        text = parent.frame[subject].astype("str")
        frame = pd.concat([frame, text.reindex(frame.index)], axis=1)
    data = Dataset(frame, subject=False, **arguments)
    data.subject = subject
    return data


def in_memory(data: Dataset) -> Dataset:
    """Return the table itself or, for a Dask table, the sample of it that is in memory."""
    return _sample_of(data, len(data.frame)) if data.on_dask else data


LabelLike: TypeAlias = str | pd.Series | Array | Sequence[Any]

_BY_POSITION = "To match by position, pass its .to_numpy()."


def _aligned(values: pd.Series, rows: pd.Index, argument: str) -> pd.Series:
    """Align by the index. A Series may have more rows than the table or fewer, but not both."""
    if isinstance(values.index, pd.MultiIndex):
        values = values.set_axis([" / ".join(map(str, key)) for key in values.index])
    if not values.index.is_unique:
        raise InputError(f"The index of {argument} repeats a name. {_BY_POSITION}")
    absent = rows[~rows.isin(values.index)]
    if len(absent) and not (len(values) and values.index.isin(rows).all()):
        raise InputError(
            f"The index of {argument} does not match the table's row names: it lacks "
            f"{listing(absent)}. {_BY_POSITION}"
        )
    return values.reindex(rows)


def _by_position(values: Any, rows: pd.Index, argument: str) -> pd.Series:
    if np.asarray(values, dtype=object).ndim != 1:
        raise InputError(f"{argument} must be a column's name, or one value for each row.")
    if len(values) != len(rows):
        raise InputError(
            f"{argument} has {count(len(values), 'value')}, and the table has "
            f"{count(len(rows), 'row')}. Give one for each, also for rows that the recipe drops."
        )
    return pd.Series(values).set_axis(rows)


def with_label(data: Dataset, label: LabelLike, argument: str) -> tuple[Dataset, str]:
    """Return a table that has the label, and the label's name there.

    `label` is a column's name, or a value for each row. Values get their role as any column does,
    so classes coded 0, 1, 2 are groups.
    """
    if not pd.api.types.is_list_like(label):
        name = Label().checked(label, argument)
        data.row_labels.column(name)
        return data, name
    if data.on_dask:
        raise InputError(f"On a Dask table, {argument} must be the name of a column.")
    rows = data.frame.index
    if isinstance(label, pd.Series):
        values = _aligned(label, rows, argument)
    else:
        values = _by_position(label, rows, argument)
    name = "label" if values.name in (None, "") else str(values.name)
    if name in data.frame.columns:
        if values.equals(data.frame[name]):
            return data, name
        name = unique_names([*data.frame.columns, name])[0][-1]
    frame = pd.concat([data.frame, values.rename(name)], axis=1)
    return data.derive(frame, keep_fingerprint=False), name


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
    """Return both tables indexed by row numbers if either has no names, else unchanged."""
    if rows_are_numbered(a) or rows_are_numbered(b):
        return as_numbered(a), as_numbered(b)
    return a, b


def positions_in(target: Dataset, data: Dataset, positions: Array) -> Array:
    """Find rows of `data` in `target` by name. A row that it lacks gets the position -1."""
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
    return not (a.pairing.paired_by or b.pairing.paired_by or same_table(a, b))


def paired_by_position(a: Dataset, b: Dataset) -> bool:
    """Whether two tables are paired by row numbers that match first with first, and so on."""
    if not paired_by_number(a, b):
        return False
    rows = np.arange(min(len(a.frame), len(b.frame)))
    return np.array_equal(positions_in(a, b, rows), rows)


@cached(4)
def column_of_both(first: Dataset, second: Dataset, name: str) -> RowLabels:
    """Stack a column of two tables, the first on top.

    A row that is in both tables takes its value from the first.
    """
    n = len(first.frame)
    both = pd.concat([first.row_labels.column(name), second.frame.get(name)], ignore_index=True)
    own = np.arange(len(second.frame))
    positions = positions_in(first, second, own)
    rows = np.concatenate([np.arange(n), np.where(positions < 0, n + own, positions)])
    continuous = [name] if first.row_labels.is_continuous(name) else []
    return RowLabels(both.reindex(rows).reset_index(drop=True).to_frame(name), continuous)


def with_second(first: Dataset, second: Dataset) -> Dataset:
    """Return the first table, holding a version of it that was processed elsewhere."""
    if not second.pairing.matched:
        matched = (f"Side B fits a second table, {second.name}.",)
        second = second.derive(pairing=replace(second.pairing, matched=matched))
    return first.derive(pairing=replace(first.pairing, second=second))


def reading_notes(data: Dataset) -> list[str]:
    """What reading skipped or changed, in the table and in its second one."""
    notes = list(data.notes)
    if second := data.pairing.second:
        notes += second.pairing.matched
        notes += [f"{second.name}: {note}" for note in second.notes]
    return notes
