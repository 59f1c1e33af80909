"""Lines up a version of a table that was processed elsewhere with the table itself."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, Origin, rows_are_numbered
from pca_core.data.names import ID_NAME, unique_names
from pca_core.data.reading.matching import Matching, match
from pca_core.data.two_tables import places_in
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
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


def _key_column(first: Dataset, second: Dataset) -> str | None:
    """A label or an ID that tells the rows apart in both tables."""
    shared = first.frame.columns.intersection(second.frame.columns)
    for name in shared:
        if name in first.labels or ID_NAME.search(name):
            texts = first.row_labels.text(name), second.row_labels.text(name)
            if all(text.is_unique for text in texts) and texts[1].isin(texts[0]).any():
                return str(name)
    return None


def _by_number(first: Dataset, second: Dataset) -> Array:
    """Numbers cannot show that rows were dropped or sorted, so any sign of that is refused."""
    remedy = "Give the rows names, in a first column of both files."
    if second.origin.numbered_by_reader and first.n_rows != second.n_rows:
        raise InputError(
            f"{second.name} has {count(second.n_rows, 'row')} without names, and {first.name} has "
            f"{first.n_rows:,}, so they cannot be matched. {remedy}"
        )
    places = places_in(first, second, np.arange(second.n_rows))
    for name in (label for label in first.labels if label in second.frame.columns):
        own = second.row_labels.text(name).to_numpy()[places >= 0]
        theirs = first.row_labels.text(name).to_numpy()[places[places >= 0]]
        if (own != theirs).any() and set(own) <= set(theirs):
            raise InputError(
                f"The rows have no names, and the column {name} shows that {second.name} has them "
                f"in another order than {first.name}. {remedy}"
            )
    return places


def _ignoring(matching: Matching) -> str:
    return f", ignoring {listing(matching.ignored)}" if matching.ignored else ""


def _matched_rows(first: Dataset, second: Dataset) -> tuple[Array, str]:
    """Where each row of the second table is in the first, or -1, and how that was found."""
    if not (rows_are_numbered(first) and rows_are_numbered(second)):
        matching = match(_row_names(second), _row_names(first))
        if matching.n_matched:
            return np.array(matching.places), f"by name{_ignoring(matching)}"
    if key := _key_column(first, second):
        names = pd.Index(first.row_labels.text(key))
        return names.get_indexer(second.row_labels.text(key)), f"by the column {key}"
    if rows_are_numbered(first) and rows_are_numbered(second):
        return _by_number(first, second), "by number, since they have no names"
    return np.full(second.n_rows, -1), ""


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
    """The second table with the first one's orientation, names and labels.

    `read` gives it as it is or, with True, transposed.
    """
    second = read(False)
    if first.origin.partitions or second.origin.partitions:
        raise InputError("A second table cannot be compared with a Parquet folder. Use two files.")
    if _is_turned(first, second):
        second = read(True)
    rows, how = _matched_rows(first, second)
    if (rows < 0).all():
        raise InputError(
            f"The tables have no row in common. {_rows_in_words(first)} {_rows_in_words(second)} "
            "Use the same names in both."
        )
    own = second.frame.columns
    columns = match(list(own), list(first.frame.columns))
    names = _renamed(own, np.array(columns.places), first.frame.columns, second.name)
    index = _renamed(second.frame.index, rows, first.frame.index, second.name)
    frame = second.frame.set_axis(index).set_axis(unique_names(names)[0], axis=1)
    lacking = pd.Index(first.features).difference(frame.columns, sort=False)
    labels = [*first.labels, *(lacking if len(lacking) <= _MOST_DESCRIBING else ())]
    taken = first.frame[labels].reset_index(drop=True).reindex(rows).set_axis(index)
    frame = pd.concat([frame.drop(columns=labels, errors="ignore"), taken], axis=1)
    hints = {each.note for each in second.origin.suggestions}
    notes = [note for note in second.notes if note not in hints]
    ordered = first.ordered or None
    data = Dataset(frame, name=second.name, labels=labels, ordered=ordered)
    data.notes = tuple(dict.fromkeys([*notes, *data.notes]))
    shared = len(set(first.features).intersection(data.features))
    matched = (
        f"{second.name} shares {count(int(np.sum(rows >= 0)), 'row')} and "
        f"{count(shared, 'column')} with {first.name}.",
        *_not_shared(first, data, rows),
        f"Rows are matched {how}.",
        *([f"Columns are matched by name{_ignoring(columns)}."] if columns.ignored else []),
    )
    data.origin = Origin(matched=matched)
    return data
