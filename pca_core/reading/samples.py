"""Joins a sample sheet to a table, by name and never by position.

Tools change the names of samples: they add a folder or an ending, or R replaces their signs.
`match` pairs two lists of names in spite of that.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from os.path import commonprefix
from typing import Any

import pandas as pd

from pca_core.data.features import is_number_type
from pca_core.data.names import BLANK, as_text, unique_names
from pca_core.errors import InputError
from pca_core.reading.frames import Read
from pca_core.reading.transposing import annotation_columns
from pca_core.wording import count, listing

# Matching names.


def _without_folder(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def _as_in_r(name: str) -> str:
    """Normalize a name so that it matches its spelling in R.

    R turns each sign into a dot, and puts an X before a name that cannot start so.
    """
    return re.sub(r"^[Xx](?=[\d._])", "", re.sub(r"[^\w.]", ".", name))


_CHANGES: dict[str, Callable[[str], str]] = {
    "a folder": _without_folder,
    "R's leading X and dots": _as_in_r,
    "letter case": str.casefold,
}


@dataclass(frozen=True)
class Matching:
    """A matching of two lists of names.

    `positions` has each left name's position on the right, or -1. `ignored` lists the differences
    that had to be ignored.
    """

    positions: tuple[int, ...]
    ignored: tuple[str, ...] = ()

    @property
    def n_matched(self) -> int:
        return len(self.positions) - self.positions.count(-1)

    @property
    def ignoring(self) -> str:
        """The clause with which a note names the ignored differences, if there are any."""
        return f", ignoring {listing(self.ignored)}" if self.ignored else ""


def _suffixes(names: Sequence[str]) -> Iterator[str]:
    """Yield the endings that all names share. None cuts a number in two, or 10 would match 1."""
    if len(set(names)) < 2:
        return
    shared = commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071 (no paths)
    for start in range(len(shared)):
        suffix = shared[start:]
        if not (suffix[0].isdigit() and any(name[: -len(suffix)][-1:].isdigit() for name in names)):
            yield suffix


def _variants(
    left: list[str], right: list[str]
) -> Iterator[tuple[list[str], list[str], tuple[str, ...]]]:
    """Yield the two lists as they are, and then with a shared ending cut from one of them.

    Cutting an ending from each would match 1-ctl with 1-trt.
    """
    yield left, right, ()
    for suffix in _suffixes(left):
        yield [name.removesuffix(suffix) for name in left], right, (f"the ending “{suffix}”",)
    for suffix in _suffixes(right):
        yield left, [name.removesuffix(suffix) for name in right], (f"the ending “{suffix}”",)


def match(left: Sequence[str], right: Sequence[str]) -> Matching:
    """Return the one-to-one matching that pairs the most names, with the fewest changes."""
    best = Matching((-1,) * len(left))
    distinct = len(set(left)), len(set(right))
    for size in range(len(_CHANGES) + 1):
        for changes in combinations(_CHANGES, size):
            changed = [list(left), list(right)]
            for change in changes:
                changed = [list(map(_CHANGES[change], names)) for names in changed]
            for first, second, ending in _variants(*changed):
                if (len(set(first)), len(set(second))) != distinct:
                    continue
                index = {name: k for k, name in enumerate(second) if name}
                found = Matching(tuple(index.get(name, -1) for name in first), (*changes, *ending))
                if found.n_matched > best.n_matched:
                    best = found
            if best.n_matched == len(left):
                return best
    return best


# The sample sheet.

_COLUMNS_TRIED_AS_KEYS = 12
# Only exact names are sought among more candidates than this many times the sheet's rows.
_MOST_NAMES_PER_SAMPLE = 50


@dataclass(frozen=True, eq=False)
class _Key:
    """The sheet's `column` that names the samples, and their `names` in the table.

    Those are column names if the samples are `in_columns`. Otherwise they are the row names, or
    the values of the table's `own_column`.
    """

    column: str
    names: list[str]
    matching: Matching
    in_columns: bool
    own_column: str | None


def _texts(values: Any) -> list[str]:
    return list(as_text(pd.Series(values)).replace(BLANK, "").tolist())


def _candidates(
    table: pd.DataFrame, sheet: pd.DataFrame
) -> Iterator[tuple[list[str], bool, str | None]]:
    """Yield each list of names in the table that the sheet may refer to.

    With it come whether they are column names, and the column that holds them, if one does.
    """
    if not (isinstance(table.index, pd.RangeIndex) and table.index.name is None):
        yield _texts(table.index), False, None
    names = list(map(str, table.columns.tolist()))
    is_numeric = [is_number_type(dtype) for dtype in table.dtypes.tolist()]
    about_rows = annotation_columns(names)
    yield [name for name in compress(names, is_numeric) if name not in about_rows], True, None
    shared = set(sheet.columns)
    keys = [j for j, name in enumerate(names) if not is_numeric[j] or name in shared]
    for j in keys[:_COLUMNS_TRIED_AS_KEYS]:
        texts = _texts(table.iloc[:, j])
        # A label that the sheet has too, such as the group, is no key.
        if len(set(texts)) > len(texts) / 2:
            yield texts, False, names[j]


def _find_key(table: pd.DataFrame, sheet: pd.DataFrame) -> _Key:
    """Return the sheet's column and the table's names that match in the most samples."""
    columns = {name: _texts(sheet[name]) for name in sheet.columns[:_COLUMNS_TRIED_AS_KEYS]}
    found = []
    candidates = list(_candidates(table, sheet))
    for names, in_columns, own in candidates:
        for column, keys in columns.items():
            if len(names) <= _MOST_NAMES_PER_SAMPLE * len(keys) or not set(keys).isdisjoint(names):
                found.append(_Key(column, names, match(names, keys), in_columns, own))
    best = max(found, key=lambda key: len(set(key.matching.positions) - {-1}), default=None)
    if best and best.matching.n_matched:
        return best
    names, in_columns, _ = candidates[0]
    rows = "its rows have no names" if in_columns else f"its rows are {listing(names)}"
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
    positions = key.matching.positions
    notes = [
        f"Matched {count(key.matching.n_matched, 'sample')} by name to the column {key.column} of "
        f"{sheet_name}{key.matching.ignoring}."
    ]
    if unmatched := [name for name, k in zip(key.names, positions, strict=True) if k < 0]:
        fate = "left out" if only_matched else "without the sheet's labels"
        notes.append(f"Only in the table, and so {fate}: {listing(unmatched, 6)}.")
    used = set(positions)
    if unused := [name for k, name in enumerate(keys) if name and k not in used]:
        notes.append(f"Only in the sample sheet: {listing(unused, 6)}.")
    return notes


def _with_names_as_column(sheet: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(sheet.index, pd.RangeIndex):
        sheet = sheet.reset_index(names=sheet.index.name or "sample", allow_duplicates=True)
    return sheet.set_axis(unique_names(sheet.columns)[0], axis=1).reset_index(drop=True)


def with_samples(
    read: Read,
    transpose: Callable[[], Read],
    sheet: pd.DataFrame,
    sheet_name: str,
    only_matched: bool,
) -> Read:
    """Return the table with the sheet's columns as labels.

    If the sheet names the table's columns, `transpose` is called to read the table transposed.
    """
    sheet = _with_names_as_column(sheet)
    key = _find_key(read.frame, sheet)
    if key.in_columns:
        read = transpose()
        read.notes.append(
            f"{sheet_name} names the file's columns, so those were taken as the samples."
        )
        key = _find_key(read.frame, sheet)
    keys = _texts(sheet[key.column])
    _check_unique(key, keys)
    if key.in_columns:
        raise InputError(
            f"{sheet_name} names columns that cannot become rows: {listing(key.names)}."
        )
    labels = (
        sheet.drop(columns=key.column).reindex(key.matching.positions).set_axis(read.frame.index)
    )
    width = read.frame.shape[1]
    frame = pd.concat([read.frame, labels], axis=1)
    frame = frame.set_axis(unique_names(frame.columns)[0], axis=1)
    added = [*frame.columns[width:], *filter(None, [key.own_column])]
    if only_matched and -1 in key.matching.positions:
        frame = frame.loc[[position >= 0 for position in key.matching.positions]]
    notes = [*read.notes, *_notes(key, keys, sheet_name, only_matched)]
    return replace(read, frame=frame, notes=notes, labels=(*read.labels, *added))


def texts_in(sheet: pd.DataFrame) -> set[str]:
    """Collect the texts that could name samples."""
    columns = [sheet.index, *(cells for _, cells in sheet.iloc[:, :_COLUMNS_TRIED_AS_KEYS].items())]
    return {text for cells in columns for text in _texts(cells)}
