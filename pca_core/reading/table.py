"""Assembles columns of cells into a frame: which rows are data, and what names them.

Totals, remarks, footnotes and repeated headers are skipped, each with a note.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.data.dataset import Dataset
from pca_core.data.features import is_whole
from pca_core.data.limits import MANY_COLUMNS, check_cells
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.reading.cells import Column, cell_notes, is_missing, merges, read_label, value_of
from pca_core.reading.header import ROW_NAME_HEADINGS, Layout, Row, is_footnote
from pca_core.wording import count, listing

# Rows of totals and means among the data.

COLUMNS_CHECKED_FOR_TOTALS = 30
# A row's name is in one of the first columns. A name that more rows have is a group's.
_NAMING_COLUMNS, _MOST_SUMMARIES = 4, 500
# With fewer rows, one may be the sum of the others by chance.
_FEWEST_ROWS_WITH_UNNAMED_TOTAL = 5
_STATISTICS: dict[str, Callable[[Array], float]] = {
    r"(sub|grand ?)?totals?|sum(me|a)?|gesamt\w*|somme|totale": np.sum,
    r"means?|averages?|avg|mittelwert|moyenne|media|promedio": np.mean,
    r"median": np.median,
    r"s\.?d|std\.?( ?dev)?|stdev|standard deviation": lambda x: float(np.std(x, ddof=1)),
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|n": len,
}
# A sample can equal these by chance, as a row of zeros equals the minimum.
_AMBIGUOUS_STATISTIC = re.compile(r"(?i)(.*\s)?(min|max|s\.?d|n|count)([\s:].*)?")
_PLAIN_STATISTIC = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")
_SUMMARY = rf"(?i)(^|\s)({'|'.join(_STATISTICS)})($|[\s:])"


def _summarizes(
    numbers: list[Array], at: int, rows: Array, statistic: Callable[[Array], float]
) -> bool:
    """Return whether row `at` holds this statistic of `rows` in most columns.

    A value may differ by its rounding, or by 0.1%.
    """
    verdicts = []
    for column in numbers:
        values = column[rows][np.isfinite(column[rows])]
        if np.isfinite(column[at]) and len(values) > 1:
            with np.errstate(all="ignore"):
                expected = statistic(values)
                digits = len(f"{column[at]:.10g}".partition(".")[2])
                slack = max(min(0.51 * 10.0**-digits, 0.05 * abs(expected)), 1e-3 * abs(expected))
                verdicts.append(abs(column[at] - expected) <= slack)
    return 2 * sum(verdicts) > len(verdicts)


def _agreeing(numbers: list[Array], named: dict[int, str], size: int) -> Array:
    """Return a mask of the rows that hold the statistic after which they are `named`.

    It may be that of the whole table, or of the section since the last such row.
    """
    ordinary = np.ones(size, bool)
    found = np.zeros(size, bool)
    ordinary[list(named)] = False
    start = 0
    for at, name in sorted(named.items()):
        everything = np.flatnonzero(ordinary)
        section = everything[(everything >= start) & (everything < at)]
        for pattern, statistic in _STATISTICS.items():
            if re.search(rf"(?i)(^|\s)({pattern})($|[\s:])", name):
                found[at] |= any(
                    _summarizes(numbers, at, r, statistic) for r in (everything, section)
                )
        if found[at]:
            start = at
        else:
            ordinary[at] = True
    return found


def _have_own_names(columns: list[Column], rows: list[int]) -> set[int]:
    """Return those of the `rows` that another column names as samples, not as statistics."""
    found = set()
    for column in columns:
        if rows and column.numbers is None and 2 * len(column.cells.unique()) > len(column.cells):
            texts = column.cells.take(rows).to_pylist()
            found |= {
                at
                for at, text in zip(rows, texts, strict=True)
                if texts.count(text) == 1 and not is_missing(text) and not re.search(_SUMMARY, text)
            }
    return found


def _ends_in_total(numbers: list[Array], above: Array) -> bool:
    """Return whether the last row is the sum of the rows `above`, in all columns or all but one."""
    if len(numbers) < 2 or any(column[-1] == 0 for column in numbers):
        return False
    misses = (column for column in numbers if not _summarizes([column], -1, above, np.sum))
    allowed = 1 if len(numbers) > 2 else 0
    return len(list(islice(misses, allowed + 1))) <= allowed


def summary_rows(columns: list[Column], notes: list[str]) -> Array:
    """Return a mask of the rows that hold totals, means or other statistics of the rest.

    A row's values must agree with its name, since SD is also a state and MIN a team.
    """
    numbers = [column.numbers for column in columns if column.numbers is not None]
    numbers = numbers[:COLUMNS_CHECKED_FOR_TOTALS]
    size = len(columns[0].cells)
    named: dict[int, str] = {}
    for column in reversed(columns[:_NAMING_COLUMNS]):
        if column.cells.type == pa.string():
            hits = np.flatnonzero(arrow.match_substring_regex(column.cells, _SUMMARY).to_numpy())
            if len(hits) <= min(size // 2, _MOST_SUMMARIES):
                named.update(zip(hits.tolist(), column.cells.take(hits).to_pylist(), strict=True))
    found = _agreeing(numbers, named, size)
    # MIN is a team if its rows have names of their own, or if most of them hold no minimum.
    doubtful = [at for at, name in named.items() if _AMBIGUOUS_STATISTIC.fullmatch(name)]
    balance = Counter[str]()
    for at in doubtful:
        balance[named[at]] += 1 if found[at] else -1
    samples = _have_own_names(columns[:_NAMING_COLUMNS], doubtful)
    samples |= {at for at in doubtful if balance[named[at]] <= 0}
    if samples:
        named = {at: name for at, name in named.items() if at not in samples}
        found = _agreeing(numbers, named, size)
    unmatched = [
        name
        for at, name in sorted(named.items())
        if not found[at] and _PLAIN_STATISTIC.fullmatch(name)
    ]
    if unmatched:
        notes.append(
            f"Kept as data, for not matching the other rows' figures: {listing(unmatched)}."
        )
    may_be_total = size >= _FEWEST_ROWS_WITH_UNNAMED_TOTAL and size - 1 not in named
    if may_be_total and _ends_in_total(numbers, np.flatnonzero(~found[:-1])):
        found[-1] = True
        named[size - 1] = "the last row, which is the total of the others"
    if found.any():
        names = listing(named[at] for at in np.flatnonzero(found).tolist())
        notes.append(f"Skipped {count(int(found.sum()), 'summary row')}: {names}.")
    return found


# From rows of cells to a frame.

Cells: TypeAlias = pd.api.extensions.ExtensionArray | Array
_NAMES_COMPARED_WITH_FOOTNOTES = 10
_MOST_FOOTNOTES = 30
_COLUMNS_COMPARED_WITH_HEADER = 50
# Rows are gathered in batches, so that a table past the limits is refused early.
_CELLS_IN_BATCH, _FEWEST_IN_BATCH = 1_000_000, 100
_NOT_A_NAME = re.compile(
    r"(?i)true|false|yes|no|\d{1,4}[-/.]\d{1,2}([-/.]\d{1,4})?([ T].*)?|\d{1,2}:\d\d.*|\d{4}[- "
    r"]?Q\d"
    r"|(\d{1,2}[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[- ]\d[\d, :]*"
)


def _holds_data(row: Row, names: list[str]) -> bool:
    """Return whether a row is neither empty, nor a remark, nor a footnote."""
    is_remark = row.filled == 1 and row.cells[0] and value_of(row.cells[0]) is None
    return row.filled > 0 and not is_remark and not is_footnote(row.cells, names)


def gather(rows: Iterable[Row], layout: Layout) -> list[pa.ChunkedArray]:
    """Return the cells of the rows as columns.

    A row with too many or too few filled cells is refused: any repair is a guess.
    """
    width = layout.width
    padding = [""] * width
    # A row may stop short of columns that have no name.
    needed = list(map(bool, layout.names)) if layout.names else [True] * width
    names: list[str] = []

    def even() -> Iterable[list[str]]:
        for row in rows:
            if row.line < layout.first_line:
                continue
            if len(names) < _NAMES_COMPARED_WITH_FOOTNOTES and len(row.cells) == width:
                names.append(row.cells[0])
            is_short = any(needed[len(row.cells) :]) and _holds_data(row, names)
            if is_short or any(row.cells[width:]):
                raise InputError(
                    f"There are {count(len(row.cells), 'field')} in line {row.line}, where the "
                    f"table has {width}: {row.quoted}. Correct that line, or set the separator or "
                    "the header row."
                )
            yield row.cells if len(row.cells) == width else (row.cells + padding)[:width]

    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    cells = iter(even())
    total = 0
    while batch := list(islice(cells, max(_CELLS_IN_BATCH // width, _FEWEST_IN_BATCH))):
        check_cells(total := total + len(batch), width)
        for chunk, column in zip(chunks, zip(*batch, strict=True), strict=True):
            chunk.append(pa.array(column, pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks]


def is_filled(cells: pa.ChunkedArray) -> Array:
    if cells.type == pa.string():
        return np.asarray(arrow.not_equal(cells, "").to_numpy())
    return (
        np.asarray(cells.is_valid().to_numpy()) if cells.null_count else np.full(len(cells), True)
    )


def _footnotes(columns: list[pa.ChunkedArray], filled: Array) -> dict[int, str]:
    """Map the position of each footnote below the last row of data to its text."""
    data = np.flatnonzero(filled > 2)
    if not len(data) or any(cells.type != pa.string() for cells in columns[:2]):
        return {}
    names = columns[0].take(data[-_NAMES_COMPARED_WITH_FOOTNOTES:]).to_pylist()
    found = {}
    pairs = np.flatnonzero(filled == 2)
    for at in pairs[pairs > data[-1]][-_MOST_FOOTNOTES:].tolist():
        cells = [column[at].as_py() for column in columns[:2]]
        if is_footnote(cells, names):
            found[at] = " ".join(cells)
    return found


def drop_other_rows(
    columns: list[pa.ChunkedArray], layout: Layout, notes: list[str]
) -> list[pa.ChunkedArray]:
    """Drop empty rows, remarks in a row of their own, and repeats of the header."""
    filled = np.zeros(len(columns[0]), np.int32)
    for cells in columns:
        filled += is_filled(cells)
    keep = filled > 0
    first = next((cells for cells in columns if is_filled(cells).any()), columns[0])
    if first.type == pa.string() and keep.any() and np.median(filled[keep]) >= 2:
        alone = np.flatnonzero((filled == 1) & is_filled(first))
        texts = first.take(alone).to_pylist()
        footnotes = _footnotes(columns, filled)
        last_data = next(at for at in np.flatnonzero(filled > 1)[::-1] if at not in footnotes)
        # A lone word in the table's midst is more likely the name of a row without values.
        remarks: dict[int, str] = {
            int(i): text
            for i, text in zip(alone, texts, strict=True)
            if value_of(text) is None
            and not is_missing(text)
            and (i > last_data or " " in text or text[0] == "#")
        }
        remarks |= footnotes
        if remarks:
            keep[list(remarks)] = False
            quoted = listing((f"“{text[:60]}”" for text in remarks.values()), 2)
            notes.append(f"Skipped {count(len(remarks), 'row')} with only a remark: {quoted}.")
    compared = columns[:_COLUMNS_COMPARED_WITH_HEADER]
    if layout.names and all(cells.type == pa.string() for cells in compared):
        pairs = zip(compared, layout.names, strict=False)
        repeats = np.all([arrow.equal(cells, name).to_numpy() for cells, name in pairs], axis=0)
        if repeats.any() and any(value_of(name) is None for name in layout.names):
            keep &= ~repeats
            notes.append(f"Skipped {count(int(repeats.sum()), 'repeat')} of the header row.")
    return columns if keep.all() else [cells.filter(pa.array(keep)) for cells in columns]


def are_names(texts: pd.Index) -> bool:
    """Return whether texts can name the rows: distinct, and neither dates nor true and false."""
    if not texts[:1000].is_unique or texts.hasnans or not texts.is_unique or "" in texts:
        return False
    return not all(_NOT_A_NAME.fullmatch(text) for text in texts[:20])


def _are_integers(numbers: Array) -> bool:
    """Return whether numbers are whole, and short enough for a float to hold every digit."""
    return bool(np.all(np.abs(numbers) < 10**sys.float_info.dig)) and is_whole(numbers)


def _row_names(
    columns: list[Column], keep: Array, headed: bool, labels: Collection[str]
) -> tuple[Column | None, pd.Index]:
    """Return the column that names the rows and the index, or None and numbers from 1."""
    first = columns[0]
    if headed and len(columns) > 1 and first.name in ROW_NAME_HEADINGS:
        numbers = None if first.numbers is None else first.numbers[keep]
        if numbers is not None and not merges(first) and _are_integers(numbers):
            return first, pd.Index(numbers.astype(int))
        return first, pd.Index(first.cells.cast(pa.string()).to_pandas()[keep].rename(None))
    text = next((c for c in columns if c.numbers is None), None)
    if text and text.name not in labels and text.may_name:
        names = pd.Index(text.cells.to_pandas()[keep], name=text.name or None)
        if are_names(names):
            return text, names
    return None, pd.RangeIndex(1, int(keep.sum()) + 1)


def _side_by_side(columns: dict[int, Cells], rows: pd.Index) -> pd.DataFrame:
    """Assemble the columns into a frame.

    Many columns of numbers are copied into one block, since pandas is slow for each block.
    """
    numbers = {j: cells for j, cells in columns.items() if isinstance(cells, np.ndarray)}
    if len(numbers) <= MANY_COLUMNS:
        return pd.DataFrame(columns, rows, copy=False)
    block = pd.DataFrame(np.array(list(numbers.values())).T, rows, list(numbers), copy=False)
    texts = pd.DataFrame({j: cells for j, cells in columns.items() if j not in numbers}, rows)
    return pd.concat([block, texts], axis=1).sort_index(axis=1)


def to_frame(
    columns: list[Column], headed: bool, labels: Collection[str], decimal: str, notes: list[str]
) -> pd.DataFrame:
    """Return the columns as a frame with row names, and without summary rows.

    The file is `headed` if it has a header. The `labels` that the user gave never name the rows.
    """
    unnamed = []
    for j, column in enumerate(columns):
        names_rows = headed and j == 0 and len(columns) > 1
        if not column.name and not names_rows and is_filled(column.cells).any():
            column.name = f"column {j + 1}"
            unnamed.append(column.name)
    if headed and unnamed:
        notes.append(
            f"{count(len(unnamed), 'column')} with no name, now called {listing(unnamed)}."
        )
    columns = [column for column in columns if column.name or is_filled(column.cells).any()]
    if not columns or not len(columns[0].cells):
        raise InputError("The file has a header but no rows of data below it.")
    keep = ~summary_rows(columns, notes)
    source, index = _row_names(columns, keep, headed, labels)
    columns = [column for column in columns if column is not source]

    if not keep.all():
        # The word Total, in a row that is skipped, does not make a label of numbers text.
        columns = [
            read_label(column.name, arrow.if_else(keep, column.cells, ""), decimal)
            if column.name in labels and column.numbers is None
            else column
            for column in columns
        ]

    notes += cell_notes(columns, keep, index, decimal)
    if with_units := [f"{column.name} ({column.unit})" for column in columns if column.unit]:
        notes.append(f"Read as plain numbers, without their unit: {listing(with_units, 8)}.")

    def cells_of(column: Column) -> Cells:
        if column.numbers is not None:
            return column.numbers if keep.all() else column.numbers[keep]
        texts = arrow.if_else(arrow.equal(column.cells, ""), None, column.cells)
        return texts.to_pandas().array[keep]

    frame = _side_by_side(dict(enumerate(map(cells_of, columns))), pd.RangeIndex(len(index)))
    return frame.set_axis([column.name for column in columns], axis=1).set_axis(index)


# Names for rows that a file only numbers, and groups from a pattern in the names.

# A column with a smaller share of distinct values holds groups or subjects.
_LEAST_SHARE_DISTINCT = 0.6
_LONGEST_NAME = 60
_LABELS_TRIED_AS_NAMES = 20
_MOST_GROUPS = 12
_FEWEST_PER_GROUP = 2
# What is cut from IDHmut_4 or P01_tumor to leave the group. R's scripts use these too.
# Saved analyses name them, so none may be taken away.
REPLICATE_PATTERNS = ("([ _.-]+[Rr]ep)?[ _.-]*[0-9]+$", "^[A-Za-z]*[0-9]+[ _.-]+")


def _may_name(texts: pd.Series) -> bool:
    """Return whether a label's texts are distinct and short enough to name the rows."""
    distinct = pd.Index(texts.unique())
    if len(distinct) <= _LEAST_SHARE_DISTINCT * len(texts) or not are_names(distinct):
        return False
    # A name of digits could be mistaken for a row's number.
    return not distinct.str.isdigit().any() and texts.str.len().median() <= _LONGEST_NAME


def best_names(data: Dataset, declared: Collection[str]) -> tuple[str, ...]:
    """Return the one or two labels that name the rows best, or none.

    The labels that the user has `declared` are not considered.
    """
    complete = [
        name
        for name in data.labels[:_LABELS_TRIED_AS_NAMES]
        if data.frame[name].dtype == "str" and not data.frame[name].hasnans
    ]
    candidates = [n for n in complete if n not in declared and _may_name(data.frame[n])]
    # Of a name and a code, the name says more.
    candidates.sort(key=lambda name: data.frame[name].str.contains(r"\d").mean() > 0.5)
    for name in candidates:
        if data.frame[name].is_unique:
            return (name,)
        for other in sorted(complete, key=lambda other: data.frame[other].str.len().mean()):
            if names_from(data.frame, (name, other)).is_unique:
                return name, other
    return ()


def names_from(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Index:
    """Name the rows by the first column: Cook. The second tells repeats apart: Adams (IL)."""
    texts = frame[columns[0]].astype("str")
    for other in columns[1:]:
        longer = texts + " (" + frame[other].astype("str") + ")"
        texts = texts.mask(texts.duplicated(keep=False), longer)
    return pd.Index(texts).rename(None)


def group_pattern(names: pd.Index) -> str | None:
    """Return the pattern that leaves a few groups when it is cut from every name."""
    if names.dtype != "str" or not are_names(names):
        return None
    # A1 and B2 are positions in a plate or a field.
    if names.str.fullmatch("[A-Za-z][0-9]+").all():
        return None
    for pattern in REPLICATE_PATTERNS:
        groups = names.str.replace(pattern, "", regex=True)
        sizes = groups.value_counts()
        if (
            1 < len(sizes) <= _MOST_GROUPS
            and sizes.min() >= _FEWEST_PER_GROUP
            and sizes.index.str.contains("[A-Za-z]").all()
        ):
            return pattern
    return None
