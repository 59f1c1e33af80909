"""Joins a sample sheet to a table, by name and never by position."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pca_core.data.features import is_number_type
from pca_core.data.names import BLANK, as_text, unique_names
from pca_core.errors import InputError
from pca_core.reading.frames import Read
from pca_core.reading.matching import Matching, match
from pca_core.reading.turning import describing
from pca_core.wording import count, listing

_JUDGED_COLUMNS = 12
# Only exact names are sought among more candidates than this many times the sheet's rows.
_MANY = 50


@dataclass(frozen=True, eq=False)
class _Key:
    """The sheet's `column` names the table's `names`: its columns if `turned`, or else its rows.

    `own_column` is the table's column that holds those, unless they are the row names.
    """

    column: str
    names: list[str]
    matching: Matching
    turned: bool
    own_column: str | None


def _texts(values: Any) -> list[str]:
    return ["" if text == BLANK else text for text in as_text(pd.Series(values))]


def _candidates(
    table: pd.DataFrame, sheet: pd.DataFrame
) -> Iterator[tuple[list[str], bool, str | None]]:
    """Each list of names in the table that the sheet may be about."""
    if not (isinstance(table.index, pd.RangeIndex) and table.index.name is None):
        yield _texts(table.index), False, None
    names = list(map(str, table.columns.tolist()))
    is_numeric = [is_number_type(dtype) for dtype in table.dtypes.tolist()]
    about_rows = describing(names)
    yield (
        [n for n, ok in zip(names, is_numeric, strict=True) if ok and n not in about_rows],
        True,
        None,
    )
    shared = set(sheet.columns)
    keys = [j for j, name in enumerate(names) if not is_numeric[j] or name in shared]
    for j in keys[:_JUDGED_COLUMNS]:
        texts = _texts(table.iloc[:, j])
        # A label that the sheet has too, such as the group, is no key.
        if len(set(texts)) > len(texts) / 2:
            yield texts, False, names[j]


def _find_key(table: pd.DataFrame, sheet: pd.DataFrame) -> _Key:
    columns = {name: _texts(sheet[name]) for name in sheet.columns[:_JUDGED_COLUMNS]}
    found = []
    candidates = list(_candidates(table, sheet))
    for names, turned, own in candidates:
        for column, keys in columns.items():
            if len(names) <= _MANY * len(keys) or not set(keys).isdisjoint(names):
                found.append(_Key(column, names, match(names, keys), turned, own))
    best = max(found, key=lambda key: len(set(key.matching.places) - {-1}), default=None)
    if best and best.matching.n_matched:
        return best
    rows = (
        f"its rows are {listing(candidates[0][0])}"
        if not candidates[0][1]
        else "its rows have no names"
    )
    raise InputError(
        "No column of the sample sheet names the table's rows or columns. The sheet begins with "
        f"{listing(next(iter(columns.values())))}. The table's columns are "
        f"{listing(table.columns)}, and {rows}. Use the same names in both."
    )


def _check_unique(key: _Key, keys: Sequence[str]) -> None:
    for where, names in (
        (f"The sample sheet's column {key.column}", keys),
        ("The table", key.names),
    ):
        if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
            raise InputError(
                f"{where} repeats {listing(repeated)}, so the samples cannot be matched one to "
                f"one. The sheet has {listing(keys)}, and the table {listing(key.names)}. Give "
                "each sample one name."
            )


def _notes(key: _Key, keys: Sequence[str], sheet_name: str, only_matched: bool) -> list[str]:
    places = key.matching.places
    how = f", ignoring {listing(key.matching.ignored)}" if key.matching.ignored else ""
    notes = [
        f"Matched {count(key.matching.n_matched, 'sample')} by name to the column {key.column} of "
        f"{sheet_name}{how}."
    ]
    if unmatched := [name for name, place in zip(key.names, places, strict=True) if place < 0]:
        fate = "left out" if only_matched else "without the sheet's labels"
        notes.append(f"Only in the table, and so {fate}: {listing(unmatched, 6)}.")
    used = set(places)
    if unused := [name for k, name in enumerate(keys) if name and k not in used]:
        notes.append(f"Only in the sample sheet: {listing(unused, 6)}.")
    return notes


def _with_names_as_column(sheet: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(sheet.index, pd.RangeIndex):
        sheet = sheet.reset_index(names=sheet.index.name or "sample", allow_duplicates=True)
    return sheet.set_axis(unique_names(sheet.columns)[0], axis=1).reset_index(drop=True)


def names_only_columns(sheet: pd.DataFrame, head: pd.DataFrame) -> bool:
    """Tell whether every sample of the sheet is a column of `head`, and none is a row."""
    sheet = _with_names_as_column(sheet)
    key = _find_key(head, sheet)
    keys = _texts(sheet[key.column])
    rows = (names for names, turned, _ in _candidates(head, sheet) if not turned)
    in_rows = any(match(names, keys).n_matched for names in rows)
    return key.turned and len(set(key.matching.places) - {-1}) == len(keys) and not in_rows


def with_samples(
    read: Read, turn: Callable[[], Read], sheet: pd.DataFrame, sheet_name: str, only_matched: bool
) -> Read:
    """The table with the sheet's columns as labels. `turn` reads it the other way round."""
    sheet = _with_names_as_column(sheet)
    if read.turned_for_sheet or (key := _find_key(read.frame, sheet)).turned:
        read = read if read.turned_for_sheet else turn()
        read.notes.append(
            f"{sheet_name} names the file's columns, so those were taken as the samples."
        )
        key = _find_key(read.frame, sheet)
    keys = _texts(sheet[key.column])
    _check_unique(key, keys)
    if key.turned:
        raise InputError(
            f"{sheet_name} names columns that cannot become rows: {listing(key.names)}."
        )
    labels = sheet.drop(columns=key.column).reindex(key.matching.places).set_axis(read.frame.index)
    width = read.frame.shape[1]
    frame = pd.concat([read.frame, labels], axis=1)
    frame = frame.set_axis(unique_names(frame.columns)[0], axis=1)
    added = [*frame.columns[width:], *filter(None, [key.own_column])]
    if only_matched and -1 in key.matching.places:
        frame = frame.loc[[place >= 0 for place in key.matching.places]]
    notes = [*read.notes, *_notes(key, keys, sheet_name, only_matched)]
    return replace(read, frame=frame, notes=notes, plain=False, labels=(*read.labels, *added))


def texts_in(sheet: pd.DataFrame) -> set[str]:
    """Collect the texts that could name samples."""
    columns = [sheet.index, *(cells for _, cells in sheet.iloc[:, :_JUDGED_COLUMNS].items())]
    return {text for cells in columns for text in _texts(cells)}
