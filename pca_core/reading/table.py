"""Columns of cells -> a frame, with a note for everything that is skipped or reinterpreted."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.data.limits import MANY_COLUMNS, check_cells
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.reading.cells import Column, cell_notes, is_missing, merges, read_label, value_of
from pca_core.reading.header import ROW_NAME_HEADINGS, Layout, Row, is_footnote
from pca_core.reading.summaries import summary_rows
from pca_core.wording import count, listing

Cells: TypeAlias = pd.api.extensions.ExtensionArray | Array
_NAMES_SEEN = 10
_MOST_FOOTNOTES = 30
_NOT_A_NAME = re.compile(
    r"(?i)true|false|yes|no|\d{1,4}[-/.]\d{1,2}([-/.]\d{1,4})?([ T].*)?|\d{1,2}:\d\d.*|\d{4}[- "
    r"]?Q\d"
    r"|(\d{1,2}[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[- ]\d[\d, :]*"
)


def gather(rows: Iterable[Row], layout: Layout) -> tuple[list[pa.ChunkedArray], bool]:
    """The columns, and whether any row was of another width.

    A row with too many or too few filled cells is refused: any repair is a guess.
    """
    width = layout.width
    padding = [""] * layout.width
    widths = {width}
    names: list[str] = []

    def even() -> Iterable[list[str]]:
        for row in rows:
            if row.line < layout.first_line:
                continue
            widths.add(len(row.cells))
            remark = row.filled == 1 and row.cells[0] and value_of(row.cells[0]) is None
            short = (
                len(row.cells) < width
                and row.filled
                and not (remark or is_footnote(row.cells, names))
            )
            if len(names) < _NAMES_SEEN and len(row.cells) == width:
                names.append(row.cells[0])
            if any(row.cells[width:]) or (
                short and any((layout.names or ["x"] * width)[len(row.cells) :])
            ):
                raise InputError(
                    f"There are {count(len(row.cells), 'field')} in line {row.line}, where the "
                    f"table has {width}: {row.quoted}. Correct that line, or set the separator or "
                    "the header row."
                )
            yield row.cells if len(row.cells) == width else (row.cells + padding)[:width]

    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    cells = iter(even())
    total = 0
    while batch := list(islice(cells, max(1_000_000 // width, 100))):
        check_cells(total := total + len(batch), width)
        for chunk, column in zip(chunks, zip(*batch, strict=True), strict=True):
            chunk.append(pa.array(column, pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], len(widths) > 1


def has_quotation_marks(columns: list[pa.ChunkedArray], layout: Layout) -> bool:
    chunks = [chunk for cells in columns if cells.type == pa.string() for chunk in cells.chunks]
    texts = pa.chunked_array(chunks, pa.string())
    in_cells = arrow.any(arrow.match_substring(texts, '"')).as_py()
    return in_cells or any('"' in name for name in layout.names or ())


def is_filled(cells: pa.ChunkedArray) -> Array:
    mask = arrow.not_equal(cells, "") if cells.type == pa.string() else cells.is_valid()
    return np.asarray(mask.to_numpy())


def _footnotes(columns: list[pa.ChunkedArray], filled: Array) -> dict[int, str]:
    """The rows of two cells below the last row of data, with their texts."""
    data = np.flatnonzero(filled > 2)
    if not len(data) or any(cells.type != pa.string() for cells in columns[:2]):
        return {}
    names = columns[0].take(data[-_NAMES_SEEN:]).to_pylist()
    found = {}
    for at in (data[-1] + 1 + np.flatnonzero(filled[data[-1] + 1 :] == 2))[
        -_MOST_FOOTNOTES:
    ].tolist():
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
        last_data = np.setdiff1d(np.flatnonzero(filled > 1), list(footnotes))[-1]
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
            shown = listing((f"“{text[:60]}”" for text in remarks.values()), 2)
            notes.append(f"Skipped {count(len(remarks), 'row')} with only a remark: {shown}.")
    if layout.names and all(cells.type == pa.string() for cells in columns[:50]):
        pairs = zip(columns[:50], layout.names, strict=False)
        repeats = np.all([arrow.equal(cells, name).to_numpy() for cells, name in pairs], axis=0)
        if repeats.any() and any(value_of(name) is None for name in layout.names):
            keep &= ~repeats
            notes.append(f"Skipped {count(int(repeats.sum()), 'repeat')} of the header row.")
    return columns if keep.all() else [cells.filter(pa.array(keep)) for cells in columns]


def are_names(texts: pd.Index) -> bool:
    """Tell whether texts can name the rows: distinct, and neither dates nor true and false."""
    if not texts[:1000].is_unique or texts.hasnans or not texts.is_unique or "" in texts:
        return False
    return not all(_NOT_A_NAME.fullmatch(text) for text in texts[:20])


def _row_names(
    columns: list[Column], keep: Array, headed: bool, labels: Collection[str]
) -> tuple[Column | None, pd.Index]:
    first = columns[0]
    if headed and len(columns) > 1 and first.name in ROW_NAME_HEADINGS:
        numbers = None if first.numbers is None else first.numbers[keep]
        if (
            numbers is not None
            and not merges(first)
            and np.all(np.abs(numbers) < 1e15)
            and np.all(numbers % 1 == 0)
        ):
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
    unnamed = []
    for j, column in enumerate(columns):
        if not column.name and not (headed and j == 0 and len(columns) > 1):
            column.name = f"column {j + 1}"
            if headed and is_filled(column.cells).any():
                unnamed.append(column.name)
            elif not is_filled(column.cells).any():
                column.name = ""
    if unnamed:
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
        return (
            arrow.if_else(arrow.equal(column.cells, ""), None, column.cells).to_pandas().array[keep]
        )

    frame = _side_by_side(dict(enumerate(map(cells_of, columns))), pd.RangeIndex(len(index)))
    return frame.set_axis([column.name for column in columns], axis=1).set_axis(index)
