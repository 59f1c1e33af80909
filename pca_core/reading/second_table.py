"""Lines up a version of a table that was processed elsewhere with the table itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, Origin, as_numbered, names_by_key, rows_are_numbered
from pca_core.data.names import BLANK, NA, unique_names
from pca_core.data.sampling import with_subject_of
from pca_core.data.two_tables import positions_in, with_second
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.reading.matching import Matching, match
from pca_core.reading.row_keys import row_keys
from pca_core.wording import count, listing

_JUDGED_NAMES = 200
# Up to this many columns that only the first table has describe the rows, as an outcome does.
_MOST_DESCRIBING = 30


def _texts(names: pd.Index) -> list[str]:
    return [str(name) for name in names]


def _row_names(data: Dataset) -> list[str]:
    return [] if data.origin.numbered_by_reader else _texts(data.frame.index)


def _overlap(names: Sequence[str], others: Sequence[str]) -> float:
    """The share of the shorter list that the other has too."""
    short, long = sorted((names, others), key=len)
    if not short:
        return 0
    if exact := len(set(short).intersection(long)):
        return exact / len(short)
    judged = short[:_JUDGED_NAMES]
    return match(judged, long).n_matched / len(judged)


def _is_turned(first: Dataset, second: Dataset) -> bool:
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
    places = positions_in(first, second, np.arange(second.n_rows))
    for name in second.frame.columns.intersection(first.labels).difference(counters):
        own = second.row_labels.text(name).replace(NA, BLANK).to_numpy()[places >= 0]
        theirs = first.row_labels.text(name).replace(NA, BLANK).to_numpy()[places[places >= 0]]
        if (own != theirs).any() and set(own) <= set(theirs):
            raise InputError(
                f"The rows have no names, and the column {name} shows that {second.name} has them "
                f"in another order than {first.name}. {remedy}"
            )
    return places


def _ignoring(matching: Matching) -> str:
    return f", ignoring {listing(matching.ignored)}" if matching.ignored else ""


@dataclass(frozen=True, eq=False)
class _Pairing:
    """Where each row of the second table is in the first, or -1, and how that was found.

    `key` is the column that showed it. `identifiers` are columns that must not be fitted.
    """

    places: Array
    how: str
    key: str | None = None
    identifiers: tuple[str, ...] = ()


def _pairing(first: Dataset, second: Dataset) -> _Pairing:
    if rows_are_numbered(second):
        first = as_numbered(first)
    numbered = rows_are_numbered(first) and rows_are_numbered(second)
    if not numbered:
        matching = match(_row_names(second), _row_names(first))
        if matching.n_matched:
            return _Pairing(np.array(matching.places), f"by name{_ignoring(matching)}")
    if keys := row_keys(first, second):
        key = keys[0]
        identifiers = tuple(each.column for each in keys if each.is_identifier)
        if key.counts_rows and numbered:
            how = f"by number, since the column {key.column} only counts them"
            return _Pairing(_by_number(first, second, identifiers), how, None, identifiers)
        role = "not fitted" if key.is_identifier else "a measurement that both hold unchanged"
        how = f"by the column {key.column}, which is {role}"
        if key.counts_rows:
            how = f"by position, since the column {key.column} only counts them"
        return _Pairing(key.places, how, key.column, identifiers)
    if numbered:
        return _Pairing(_by_number(first, second), "by number, since they have no names")
    return _Pairing(np.full(second.n_rows, -1), "")


def _with_identifiers(data: Dataset, pairing: _Pairing) -> Dataset:
    """Return the table with the identifiers as labels. The key names rows that have no names."""
    added = [name for name in pairing.identifiers if name not in data.labels]
    frame, origin, notes = data.frame, replace(data.origin, plain_file=False), list(data.notes)
    if added:
        notes.append(f"Not fitted, for identifying the rows: {listing(added)}.")
    if pairing.key and pairing.key in pairing.identifiers and rows_are_numbered(data):
        origin = replace(origin, key=pairing.key, row_numbers=frame.index)
        frame = frame.set_axis(names_by_key(data, pairing.key))
        notes.append(f"The rows are named by {pairing.key}.")
    elif not added:
        return data
    labels = data.row_labels.roles([*data.labels, *added])
    labeled = with_subject_of(
        data, frame, name=data.name, labels=labels, ordered=data.ordered or None
    )
    labeled.notes, labeled.origin = tuple(notes), origin
    # Pins and saved analyses must know the table again, with or without its second one.
    labeled.fingerprint = data.fingerprint
    return labeled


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


def _renamed(own: pd.Index, places: Array, names: pd.Index, table: str) -> pd.Index:
    """The first table's names where it has them."""
    if (places >= 0).all():
        return names[places]
    taken = set(_texts(names))
    kept = [f"{name} ({table})" if name in taken else name for name in _texts(own)]
    return pd.Index(np.where(places < 0, kept, names.astype(str).to_numpy(object)[places]))


def _not_shared(first: Dataset, second: Dataset, rows: Array) -> list[str]:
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
    """The first table, holding the second one in the same orientation, names and labels.

    `read` gives the second as it is or, with True, transposed. A column that identifies the rows
    becomes a label of both.
    """
    second = read(False)
    if first.on_dask or second.on_dask:
        raise InputError("A second table cannot be compared with a Parquet folder. Use two files.")
    if _is_turned(first, second):
        second = read(True)
    own = second.frame.columns
    columns = match(list(own), list(first.frame.columns))
    names = _renamed(own, np.array(columns.places), first.frame.columns, second.name)
    second = _with_column_names(second, unique_names(names)[0])
    pairing = _pairing(first, second)
    rows = pairing.places
    if (rows < 0).all():
        raise InputError(
            f"The tables have no row in common. {_rows_in_words(first)} {_rows_in_words(second)} "
            "Use the same names in both."
        )
    first = _with_identifiers(first, pairing)
    index, numbers = second.frame.index, first.origin.row_numbers
    if numbers is not None:
        numbers = _renamed(index, rows, numbers, second.name)
    if key := first.origin.key:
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
    ordered = first.ordered or None
    roles = first.row_labels.roles(labels)
    data = with_subject_of(first, frame, name=second.name, labels=roles, ordered=ordered)
    data.notes = tuple(dict.fromkeys([*notes, *data.notes]))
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
        *([f"Columns are matched by name{_ignoring(columns)}."] if columns.ignored else []),
    )
    data.origin = Origin(matched=matched, paired_by=pairing.key, row_numbers=numbers, key=key)
    return with_second(first, data)
