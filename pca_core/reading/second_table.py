"""Aligns a version of a table that was processed elsewhere with the table itself.

Rows are paired by their names, or else by a column that identifies them, and only then by their
numbers. A wrong pairing would compare different samples, so any sign of one is refused.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from pca_core.data.dataset import (
    Dataset,
    Naming,
    Pairing,
    as_numbered,
    names_by_key,
    rows_are_numbered,
)
from pca_core.data.derived import positions_in, with_second, with_subject_of
from pca_core.data.features import is_whole
from pca_core.data.labels import ID
from pca_core.data.names import BLANK, NA, unique_names
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.reading.roles import suggested_roles
from pca_core.reading.samples import match
from pca_core.wording import count, listing

# Keys: the columns that say which row of one table is which row of another.

_COLUMNS_TRIED_AS_KEYS = 200
_ROWS_COMPARED = 200
# Serial numbers may skip, but this share of their steps are their smallest.
_LEAST_SHARE_OF_EVEN_STEPS = 0.7
_FEWEST_SERIAL_NUMBERS = 5


@dataclass(frozen=True, eq=False)
class _Key:
    """A column with distinct values in both tables, by which their rows can be paired.

    `positions` says where each row of the second table is in the first, or -1. A key that
    `counts_rows` runs 1, 2, 3 down both files, and so says no more than the order does.
    """

    column: str
    positions: Array
    is_identifier: bool
    counts_rows: bool = False


def _is_serial(values: Array) -> bool:
    """Return whether distinct numbers are whole and evenly spaced, in any order."""
    if len(values) < _FEWEST_SERIAL_NUMBERS or not is_whole(values):
        return False
    steps = np.diff(np.sort(values))
    return bool(np.mean(steps == steps.min()) >= _LEAST_SHARE_OF_EVEN_STEPS)


def _counts_rows(name: str, *tables: Dataset) -> bool:
    """Return whether a column runs 1, 2, 3 or 0, 1, 2 down each of the tables."""
    columns = (pd.to_numeric(data.frame[name], errors="coerce") for data in tables)
    numbers = (column.to_numpy(float, na_value=np.nan) for column in columns)
    return all(each[0] in (0, 1) and np.all(np.diff(each) == 1) for each in numbers)


def _values(data: Dataset, name: str) -> Array:
    return np.asarray(data.frame[name].to_numpy(float, na_value=np.nan))


def _declared_keys(first: Dataset, second: Dataset) -> Iterator[_Key]:
    """Yield the keys among the labels, and among the features that look like an ID."""
    for name in first.frame.columns.intersection(second.frame.columns):
        if name in first.labels or suggested_roles(first).get(name) == ID:
            a, b = (pd.Index(data.row_labels.text(name)) for data in (first, second))
            if a.is_unique and b.is_unique and b.isin(a).any():
                yield _Key(name, a.get_indexer(b), True, _counts_rows(name, first, second))


def _n_untouched(first: Dataset, second: Dataset, columns: list[str], positions: Array) -> int:
    """Count the columns that are equal in both tables, with the rows paired in this way."""
    rows = np.flatnonzero(positions >= 0)
    rows = rows[sample_rows(len(rows), _ROWS_COMPARED)]
    a = first.frame[columns].iloc[positions[rows]].to_numpy(float, na_value=np.nan)
    b = second.frame[columns].iloc[rows].to_numpy(float, na_value=np.nan)
    return int(np.all((a == b) | (np.isnan(a) & np.isnan(b)), axis=0).sum())


def _numeric_keys(first: Dataset, second: Dataset) -> list[_Key]:
    """Return the numeric keys whose pairing of the rows no other column contradicts.

    An untouched measurement shows the rows' order as well as an identifier does, so it takes more
    to be an identifier: serial numbers, or whole numbers in a first column that alone was left
    untouched.
    """
    shared_columns = (name for name in first.features if name in second.numbers.position)
    columns = list(islice(shared_columns, _COLUMNS_TRIED_AS_KEYS))
    shorter = min(first.n_rows, second.n_rows)
    found = {}
    serial = []
    for name in columns:
        a, b = (_values(data, name) for data in (first, second))
        if not all(np.isfinite(each).all() and pd.Index(each).is_unique for each in (a, b)):
            continue
        positions = pd.Index(a).get_indexer(pd.Index(b))
        shared = np.count_nonzero(positions >= 0)
        if shared > shorter / 2 and _is_serial(a) and _is_serial(b):
            serial.append(name)
        if shared == shorter or name in serial:
            found[name] = positions
    if not found:
        return []
    untouched = {name: _n_untouched(first, second, columns, found[name]) for name in found}
    best = max(untouched.values())
    if first.n_rows == second.n_rows:
        best = max(best, _n_untouched(first, second, columns, np.arange(shorter)))
    keys = []
    for name in (name for name in found if untouched[name] == best):
        leads = name == first.frame.columns[0]
        alone = best == 1 and is_whole(_values(first, name))
        # Several serial columns are ranks, or the settings of an experiment.
        is_identifier = serial == [name] or (leads and alone and len(serial) < 2)
        counts = _counts_rows(name, first, second)
        keys.append(_Key(name, found[name], is_identifier and len(columns) > 1, counts))
    return keys


def _row_keys(first: Dataset, second: Dataset) -> list[_Key]:
    """Return the columns that can pair the rows of two tables, best first."""
    declared = list(_declared_keys(first, second))
    if telling := [key for key in declared if not key.counts_rows]:
        return telling[:1]
    keys = [*declared, *_numeric_keys(first, second)]
    measured = [key for key in keys if not (key.is_identifier or key.counts_rows)]
    # Measurements pair the rows only if all agree on an order, and position would not give it.
    agree = all(np.array_equal(key.positions, measured[0].positions) for key in measured)
    moved = [key for key in measured if not np.array_equal(key.positions, np.arange(first.n_rows))]
    identifiers = [key for key in keys if key.is_identifier]
    # One count may start at 0 and the other at 1.
    position = np.arange(second.n_rows)
    position[first.n_rows :] = -1
    return [
        *(key for key in identifiers if not key.counts_rows),
        *(moved[:1] if agree else ()),
        *(replace(key, positions=position) for key in identifiers if key.counts_rows),
    ]


# Aligning the rows and the columns.

_NAMES_COMPARED = 200
# Up to this many columns that only the first table has describe the rows, as an outcome does.
_MOST_DESCRIBING = 30


def _texts(names: pd.Index) -> list[str]:
    return [str(name) for name in names]


def _row_names(data: Dataset) -> list[str]:
    return [] if data.origin.numbered_by_reader else _texts(data.frame.index)


def _overlap(names: Sequence[str], others: Sequence[str]) -> float:
    """Return the share of the shorter list of names that the other list has too."""
    short, long = sorted((names, others), key=len)
    if not short:
        return 0
    if exact := len(set(short).intersection(long)):
        return exact / len(short)
    judged = short[:_NAMES_COMPARED]
    return match(judged, long).n_matched / len(judged)


def _is_transposed(first: Dataset, second: Dataset) -> bool:
    """Return whether the second table's names match the first's better when it is transposed."""
    rows, columns = _row_names(second), second.features
    upright = _overlap(rows, _row_names(first)) + _overlap(columns, first.features)
    return upright < _overlap(columns, _row_names(first)) + _overlap(rows, first.features)


def _by_number(first: Dataset, second: Dataset, counters: Sequence[str] = ()) -> Array:
    """Pair the rows of two tables by their row numbers.

    Numbers cannot show that rows were dropped or sorted, so any sign of that is refused.

    `counters` are columns that only count the rows, and so are no such sign.
    """
    remedy = "Give the rows names, in a first column of both files."
    if second.origin.numbered_by_reader and first.n_rows != second.n_rows:
        raise InputError(
            f"{second.name} has {count(second.n_rows, 'row')} without names, and {first.name} has "
            f"{first.n_rows:,}, so they cannot be matched. {remedy}"
        )
    positions = positions_in(first, second, np.arange(second.n_rows))
    for name in second.frame.columns.intersection(first.labels).difference(counters):
        own, theirs = (
            data.row_labels.text(name).replace(NA, BLANK).to_numpy() for data in (second, first)
        )
        own, theirs = own[positions >= 0], theirs[positions[positions >= 0]]
        if (own != theirs).any() and set(own) <= set(theirs):
            raise InputError(
                f"The rows have no names, and the column {name} shows that {second.name} has them "
                f"in another order than {first.name}. {remedy}"
            )
    return positions


@dataclass(frozen=True, eq=False)
class _PairedRows:
    """Where each row of the second table is in the first, or -1, and how that was found.

    `key` is the column that showed it. `identifiers` are columns that must not be fitted.
    """

    positions: Array
    how: str
    key: str | None = None
    identifiers: tuple[str, ...] = ()


def _pair_rows(first: Dataset, second: Dataset) -> _PairedRows:
    """Pair the rows by their names, by a key column or by their numbers, in that order."""
    if rows_are_numbered(second):
        first = as_numbered(first)
    numbered = rows_are_numbered(first) and rows_are_numbered(second)
    if not numbered:
        matching = match(_row_names(second), _row_names(first))
        if matching.n_matched:
            return _PairedRows(np.array(matching.positions), f"by name{matching.ignoring}")
    if keys := _row_keys(first, second):
        key = keys[0]
        identifiers = tuple(each.column for each in keys if each.is_identifier)
        if key.counts_rows and numbered:
            how = f"by number, since the column {key.column} only counts them"
            return _PairedRows(_by_number(first, second, identifiers), how, None, identifiers)
        role = "not fitted" if key.is_identifier else "a measurement that both hold unchanged"
        how = f"by the column {key.column}, which is {role}"
        if key.counts_rows:
            how = f"by position, since the column {key.column} only counts them"
        return _PairedRows(key.positions, how, key.column, identifiers)
    if numbered:
        return _PairedRows(_by_number(first, second), "by number, since they have no names")
    return _PairedRows(np.full(second.n_rows, -1), "")


def _with_identifiers(data: Dataset, pairing: _PairedRows) -> Dataset:
    """Return the table with the identifiers as labels. The key names rows that have no names."""
    added = [name for name in pairing.identifiers if name not in data.labels]
    frame, naming, notes = data.frame, data.naming, list(data.notes)
    if added:
        notes.append(f"Not fitted, for identifying the rows: {listing(added)}.")
    if pairing.key and pairing.key in pairing.identifiers and rows_are_numbered(data):
        naming = Naming(frame.index, key=pairing.key)
        frame = frame.set_axis(names_by_key(data, pairing.key))
        notes.append(f"The rows are named by {pairing.key}.")
    elif not added:
        return data
    labels = data.row_labels.roles([*data.labels, *added])
    return data.derive(
        frame, roles=labels, ordered=data.ordered or None, notes=notes, naming=naming
    )


def _with_column_names(data: Dataset, names: list[str]) -> Dataset:
    if names == list(data.frame.columns):
        return data
    renamed = Dataset(data.frame.set_axis(names, axis=1), name=data.name, subject=False)
    renamed.notes, renamed.origin = data.notes, data.origin
    return renamed


def _rows_in_words(data: Dataset) -> str:
    if data.origin.numbered_by_reader:
        return f"Those of {data.name} have no names."
    return f"Those of {data.name} are {listing(data.frame.index)}."


def _renamed(own: pd.Index, positions: Array, names: pd.Index, table: str) -> pd.Index:
    """Return the second table's `own` names, with the first's `names` wherever they are paired."""
    if (positions >= 0).all():
        return names[positions]
    taken = set(_texts(names))
    kept = [f"{name} ({table})" if name in taken else name for name in _texts(own)]
    return pd.Index(np.where(positions < 0, kept, names.astype(str).to_numpy(object)[positions]))


def _not_shared(first: Dataset, second: Dataset, rows: Array) -> list[str]:
    """Return notes on the rows and columns that only one of the tables has."""
    columns = pd.Index(first.features), pd.Index(second.features)
    only = (
        (first, "row", first.frame.index.delete(rows[rows >= 0])),
        (second, "row", second.frame.index[rows < 0]),
        (first, "column", columns[0].difference(columns[1], sort=False)),
        (second, "column", columns[1].difference(columns[0], sort=False)),
    )
    return [
        f"Only in {table.name}: {noun if len(names) == 1 else noun + 's'} {listing(names)}."
        for table, noun, names in only
        if len(names)
    ]


def lined_up(first: Dataset, read: Callable[[bool], Dataset]) -> Dataset:
    """Return the first table, holding the second in the same orientation, names and labels.

    `read` gives the second as it is or, with True, transposed. A column that identifies the rows
    becomes a label of both.
    """
    second = read(False)
    if first.on_dask or second.on_dask:
        raise InputError("A second table cannot be compared with a Parquet folder. Use two files.")
    if _is_transposed(first, second):
        second = read(True)
    own = second.frame.columns
    columns = match(list(own), list(first.frame.columns))
    names = _renamed(own, np.array(columns.positions), first.frame.columns, second.name)
    second = _with_column_names(second, unique_names(names)[0])
    pairing = _pair_rows(first, second)
    rows = pairing.positions
    if (rows < 0).all():
        raise InputError(
            f"The tables have no row in common. {_rows_in_words(first)} {_rows_in_words(second)} "
            "Use the same names in both."
        )
    first = _with_identifiers(first, pairing)
    index, numbers = second.frame.index, first.naming.row_numbers
    if numbers is not None:
        numbers = _renamed(index, rows, numbers, second.name)
    if key := first.naming.key:
        index = names_by_key(second, key)
    index = _renamed(index, rows, first.frame.index, second.name)
    frame = second.frame.set_axis(index)
    lacking = pd.Index(first.features).difference(frame.columns, sort=False)
    labels = [*first.labels, *(lacking if len(lacking) <= _MOST_DESCRIBING else ())]
    taken = first.frame[labels].reset_index(drop=True).reindex(rows).set_axis(index)
    if pairing.key in labels and (rows < 0).any():
        taken[pairing.key] = frame[pairing.key]
    frame = pd.concat([frame.drop(columns=labels, errors="ignore"), taken], axis=1)
    hints = {each.note for each in second.origin.suggestions}
    notes = [note for note in second.notes if note not in hints]
    roles = first.row_labels.roles(labels)
    data = with_subject_of(
        first, frame, name=second.name, labels=roles, ordered=first.ordered or None
    )
    shared = len(set(first.features).intersection(data.features))
    overlap = (
        f"{second.name} shares {count(int(np.sum(rows >= 0)), 'row')} and "
        f"{count(shared, 'column')} with {first.name}."
    )
    how = f"Rows are paired {pairing.how}."
    # The first entry is shown above the plots, where a column that was chosen for the user belongs.
    matched = (
        f"{overlap} {how}" if pairing.key else overlap,
        *_not_shared(first, data, rows),
        *([] if pairing.key else [how]),
        *([f"Columns are matched by name{columns.ignoring}."] if columns.ignored else []),
    )
    data = data.derive(
        notes=tuple(dict.fromkeys([*notes, *data.notes])),
        naming=Naming(numbers, key=key),
        pairing=Pairing(matched=matched, paired_by=pairing.key),
    )
    return with_second(first, data)
