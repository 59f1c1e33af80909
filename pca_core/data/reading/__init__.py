"""A file as people save it -> Dataset."""

import io
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Annotated

import pandas as pd
import pyarrow as pa

from pca_core import arguments
from pca_core.arguments import Choice, Flag, Names, Whole, check_fields
from pca_core.data.dataset import Dataset, Origin
from pca_core.data.limits import check_cells, check_columns
from pca_core.data.numbers import is_number_type
from pca_core.data.partitions import open_parquet
from pca_core.data.reading import binary, table
from pca_core.data.reading.cells import MARKS, choose_decimal, read_column
from pca_core.data.reading.layout import HEAD_ROWS, Row, find_layout
from pca_core.data.reading.text import Opener, Text, open_text
from pca_core.errors import InputError

_LAST_HEADER_ROW = 999_999


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read_table`, as one value that can be saved."""

    sheet: Annotated[str | None, arguments.Text()] = None
    header_row: Annotated[int | None, Whole(0, _LAST_HEADER_ROW)] = None
    separator: Annotated[str | None, arguments.Text()] = None
    decimal: Annotated[str | None, Choice(MARKS)] = None
    encoding: Annotated[str | None, arguments.Text()] = None
    labels: Annotated[Collection[str], Names()] = ()
    transpose: Annotated[bool, Flag()] = False
    ordered: Annotated[bool | None, Flag()] = None

    def __post_init__(self) -> None:
        check_fields(self, "The reading option ")


def _transposed(rows: Iterator[Row], header_row: int | None, notes: list[str]) -> Iterator[Row]:
    filled = [row for row in rows if row.filled and row.line >= (header_row or 0)]
    start = next((i for i, row in enumerate(filled) if row.filled > 1), 0)
    notes += [f"Skipped a row above the table: {row.quoted}." for row in filled[:start]]
    grid = [row.cells for row in filled[start:]]
    if len(grid) > 1 and len(grid[0]) == len(grid[1]) - 1:
        grid[0] = ["", *grid[0]]
    for row, cells in zip(filled[start:], grid, strict=True):
        if row.filled > 1 and len(cells) != len(grid[0]):
            raise InputError(
                f"There are {len(cells)} fields in line {row.line}, where the table has "
                f"{len(grid[0])}."
            )
    notes.append("The table was transposed: its columns are now the rows.")
    if grid and header_row != 0:
        # The corner names the old first column, not the samples.
        grid[0] = ["", *grid[0][1:]]
    return (Row(i, list(cells)) for i, cells in enumerate(zip_longest(*grid, fillvalue=""), 1))


def _read_cells(
    rows: Iterator[Row],
    text: Text | None,
    decimal: str | None,
    options: ReadOptions,
    notes: list[str],
) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether any CSV reader would find the same one."""
    header_row = options.header_row
    separator = text.separator if text else ""
    if options.transpose:
        rows = _transposed(rows, header_row, notes)
        text = None
        header_row = None
    head: list[Row] = []
    for row in islice(rows, HEAD_ROWS + (header_row or 0)):
        check_columns(len(row.cells))
        head.append(row)
        if len(head) > 40 + (header_row or 0) and len(head) * len(row.cells) > 200_000:
            break
    layout = find_layout(head, header_row)
    notes += layout.notes
    long = next(rows, None)
    cells = text.columns(layout, head, decimal, options.labels) if text and long else None
    ragged = False
    if cells is None:
        cells, ragged = table.gather(chain(head, [long] if long else [], rows), layout)
    # Other readers take a quotation mark within a cell, or a spare separator, their own way.
    regular = not ragged and not table.has_quotation_marks(cells, layout)
    size = len(cells[0])
    check_cells(size, len(cells))
    cells = table.drop_other_rows(cells, layout, notes)
    if (
        decimal is None
        and any(column.type == pa.float64() for column in cells)
        and separator != ","
    ):
        decimal = "."
    if decimal is None:
        samples = (
            c[:20_000].cast(pa.string()).drop_null().to_pylist()
            if c.type == pa.string()
            else map(str, c[:50].to_pylist())
            for c in cells
        )
        decimal, guess = choose_decimal(samples, separator)
        notes += guess
    names = layout.names or [""] * layout.width
    columns = [
        read_column(name, column, decimal) for name, column in zip(names, cells, strict=True)
    ]
    frame = table.to_frame(columns, layout.names is not None, options.labels, decimal, notes)
    as_written = layout.header_is_first_line and notes == layout.notes and len(frame) == size
    plain = all(c.plain for c in columns) and all(c.name for c in columns[1:]) and decimal == "."
    return frame, bool(as_written and regular and plain and text and text.is_plain())


def _read_parquet(stream: IO[bytes], options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    frame = binary.read_parquet(stream, options.labels)
    if isinstance(frame.index, pd.RangeIndex):
        frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
        texts = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.StringDtype)]
        if (
            texts
            and str(texts[0]) not in options.labels
            and table.are_names(pd.Index(frame[texts[0]]))
        ):
            frame = frame.set_index(texts[0])
    if options.transpose:
        numeric = [is_number_type(dtype) for dtype in frame.dtypes]
        lost = len(numeric) - sum(numeric)
        notes.append(
            "The table was transposed"
            + (f", without its {lost} label columns" if (lost) else "")
            + "."
        )
        check_columns(len(frame))
        frame = frame.loc[:, numeric].astype(float).T
    return frame


def read(opener: Opener, name: str, options: ReadOptions) -> Dataset:
    notes: list[str] = []
    plain = False
    with opener() as stream:
        start = stream.read(4)
        stream.seek(0)
        if not start:
            raise InputError(f"{name} is empty. Export the table again.")
        if start == b"PAR1":
            frame = _read_parquet(stream, options, notes)
        elif start in binary.WORKBOOK_STARTS:
            rows, decimal, notes = binary.read_sheet(stream, options.sheet, options.decimal)
            frame, _ = _read_cells(iter(rows), None, decimal, options, notes)
        else:
            text = open_text(opener, options.encoding, options.separator)
            frame, plain = _read_cells(
                text.rows(options.header_row), text, options.decimal, options, notes
            )
    data = Dataset(frame, name=name, labels=options.labels, ordered=options.ordered, notes=notes)
    data.origin = Origin(
        plain_file=plain and list(data.notes) == notes and not options.labels,
        numbered_by_reader=isinstance(frame.index, pd.RangeIndex),
    )
    return data


def read_table(
    path: str | os.PathLike[str] | IO[bytes] | IO[str],
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    labels: Collection[str] = (),
    transpose: bool = False,
    ordered: bool | None = None,
) -> Dataset:
    """Read delimited text, a workbook (xlsx, xls) or Parquet, from a path or an open file.

    A folder of Parquet files, or a pattern such as `parts/*.parquet`, is read with Dask.

    Whatever is skipped or reinterpreted gets a sentence in the result's `notes`. Each option is
    worked out from the file unless it is given.

    Parameters
    ----------
    sheet : str
        By default, the visible sheet with the most numbers.
    header_row : int
        The line or sheet row of the column names, counted from 1; 0 if there is none.
    separator, decimal, encoding : str
    labels : list of column names
        Numeric columns to treat as labels.
    transpose : bool
        The samples are in columns.
    ordered : bool
        The columns lie along an axis; see `Dataset`.
    """
    options = ReadOptions(
        sheet=sheet,
        header_row=header_row,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        labels=labels,
        transpose=transpose,
        ordered=ordered,
    )
    if isinstance(path, str | os.PathLike):
        return read_source(Path(path), Path(path).name, options)
    if not hasattr(path, "read"):
        raise InputError(f"path must be a path or an open file, not {type(path).__name__}.")
    content = path.read()
    name = Path(str(getattr(path, "name", "table"))).name
    return read_source(content.encode() if isinstance(content, str) else content, name, options)


def sheets_of(source: Path | bytes) -> list[str]:
    """A workbook's sheets; none for any other file."""
    if isinstance(source, Path) and not source.is_file():
        return []
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
        return binary.sheet_names(stream)


def read_source(source: Path | bytes, name: str, options: ReadOptions) -> Dataset:
    if isinstance(source, bytes):
        return read(lambda: io.BytesIO(source), name, options)
    if source.is_dir() or (not source.exists() and set(str(source)) & set("*?")):
        if options.transpose:
            raise InputError("Transposing cannot run on a Parquet folder. Open a single file.")
        frame = open_parquet(str(source))
        return Dataset(frame, name=name, labels=options.labels, ordered=options.ordered)
    try:
        return read(lambda: source.open("rb"), name, options)
    except OSError as error:
        raise InputError(f"{source} cannot be opened: {error.strerror}. Check the path.") from None
