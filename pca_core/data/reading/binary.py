"""Workbooks and Parquet files."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Collection
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import python_calamine as calamine

from pca_core.data.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_cells
from pca_core.data.reading.cells import choose_decimal, value_of
from pca_core.data.reading.layout import HEAD_ROWS, Row
from pca_core.errors import InputError
from pca_core.wording import listing

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)


def _check_size(stream: IO[bytes]) -> None:
    """A sheet is unpacked into a full rectangle, so one stray far cell can exhaust the memory."""
    with zipfile.ZipFile(stream) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"The workbook unpacks to {size / 1e6:,.0f} MB and the limit is "
                f"{MAX_WORKBOOK_BYTES / 1e6:,.0f} MB. Save the sheet as CSV or Parquet."
            )
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                xml = archive.read(name)
                rows = max(map(int, re.findall(rb'row [^>]*?r="(\d{1,9})"', xml)), default=0)
                # Cells that are only formatted close themselves, and take no room.
                used = set(re.findall(rb'c r="([A-Z]{1,3})\d+"[^>/]*>', xml))
                columns = max(
                    (sum((c - 64) * 26**i for i, c in enumerate(u[::-1])) for u in used), default=0
                )
                if rows * columns > MAX_WORKBOOK_CELLS:
                    raise InputError(
                        f"A sheet spans {rows:,} rows by {columns:,} columns and the limit is "
                        f"{MAX_WORKBOOK_CELLS:,} cells. Delete stray cells, or save it as CSV."
                    )


def _open(stream: IO[bytes]) -> calamine.CalamineWorkbook:
    if stream.read(2) == b"PK":
        _check_size(stream)
    stream.seek(0)
    return calamine.CalamineWorkbook.from_filelike(stream)


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).strip()


def _numbers_in(sheet: calamine.CalamineSheet) -> int:
    head = sheet.to_python(nrows=HEAD_ROWS)
    return sum(value_of(_text(value, ".")) is not None for row in head for value in row[:200])


def read_sheet(
    stream: IO[bytes], sheet: str | None, decimal: str | None
) -> tuple[list[Row], str, list[str]]:
    """The rows, their decimal mark and notes. By default, the visible sheet with most numbers."""
    try:
        book = _open(stream)
        names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        if sheet is None:
            visible = {
                s.name
                for s in book.sheets_metadata
                if s.visible == calamine.SheetVisibleEnum.Visible
            }
            sheet = max(
                names,
                key=lambda n: (
                    n in visible,
                    len(names) > 1 and _numbers_in(book.get_sheet_by_name(n)),
                ),
                default="",
            )
        if sheet not in names:
            raise InputError(
                f"There is no sheet named {sheet}. The sheets are {listing(names, 12)}."
            )
        cells = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except _DAMAGE as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). It may be damaged or locked with a "
            "password. Open it in a spreadsheet program and save a copy."
        ) from None
    others = [name for name in names if name != sheet]
    notes = (
        [f"Read the sheet {sheet}. The workbook also has {listing(others, 12)}."] if others else []
    )
    if decimal is None:
        columns = zip(*cells, strict=True)
        decimal, guess = choose_decimal(
            ((v.strip() for v in c if isinstance(v, str)) for c in columns), ""
        )
        notes += guess
    return (
        [Row(i, [_text(v, decimal) for v in row]) for i, row in enumerate(cells, 1)],
        decimal,
        notes,
    )


def sheet_names(stream: IO[bytes]) -> list[str]:
    """Empty for anything but a workbook that opens."""
    if stream.read(4) not in WORKBOOK_STARTS:
        return []
    stream.seek(0)
    try:
        return list(_open(stream).sheet_names)
    except (InputError, *_DAMAGE):
        return []


def _with_distinct_labels(table: pa.Table, labels: Collection[str]) -> pa.Table:
    """pandas turns whole numbers with gaps into floats, which merge long IDs. Those become text."""
    for j, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if name in labels and pa.types.is_integer(cells.type) and cells.null_count:
            as_floats = cells.cast(pa.float64(), safe=False)
            if len(as_floats.unique()) < len(cells.unique()) and not table.schema.pandas_metadata:
                table = table.set_column(j, name, cells.cast(pa.string()))
    return table


def read_parquet(stream: IO[bytes], labels: Collection[str]) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        check_cells(file.metadata.num_rows, file.metadata.num_columns)
        return _with_distinct_labels(file.read(), labels).to_pandas(
            split_blocks=True, self_destruct=True
        )
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Export it again.") from None
