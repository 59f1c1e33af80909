"""Workbooks."""

import datetime
import io
import re
import zipfile
import zlib
from itertools import pairwise
from typing import IO, Any
from xml.etree import ElementTree

import python_calamine as calamine

from pca_core.data.limits import (
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_CELLS,
    check_cells,
    check_room,
    check_text,
)
from pca_core.errors import InputError
from pca_core.reading.cells import choose_decimal, value_of
from pca_core.reading.header import HEAD_ROWS, Row
from pca_core.wording import count, listing

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ERROR_CELL = re.compile(rb'(?s)<(?:\w+:)?c( [^>]*t="e"[^>/]*)>(.*?)</(?:\w+:)?c>')
_FORMULA_CELL = re.compile(rb"(?s)<(?:\w+:)?c( [^>/]*)>\s*(<(?:\w+:)?f\b.*?)</(?:\w+:)?c>")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_ADDRESS = re.compile(rb' r="([A-Z]{1,3}\d{1,9})"')
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)<")
_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(letters)))


def _sheet_xml(archive: zipfile.ZipFile, sheet: str) -> bytes:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    found = next(each for each in sheets if each.get("name") == sheet)
    key = next(value for name, value in found.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _markup(stream: IO[bytes], sheet: str) -> tuple[bytes, bool]:
    """An xlsx sheet's XML, and whether the workbook asks to be calculated when it is opened.

    Calamine reports neither hidden rows nor errors nor formulas. Other formats give no XML.
    """
    try:
        archive = zipfile.ZipFile(stream)
        stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
        return _sheet_xml(archive, sheet), bool(stale)
    except (zipfile.BadZipFile, KeyError, StopIteration, ElementTree.ParseError):
        return b"", False


def _put(cells: list[list[Any]], address: bytes, text: str) -> None:
    letters = address.rstrip(b"0123456789")
    row, column = int(address[len(letters) :]) - 1, _column_number(letters) - 1
    if 0 <= row < len(cells) and column < len(cells[row]):
        cells[row][column] = text


def _restore_errors(cells: list[list[Any]], xml: bytes) -> None:
    """Write #DIV/0! and its like into their cells, as an export to CSV does."""
    for attributes, content in _ERROR_CELL.findall(xml):
        if (address := _ADDRESS.search(attributes)) and (value := _VALUE.search(content)):
            _put(cells, address[1], value[1].decode(errors="replace"))


def _clear_uncalculated(cells: list[list[Any]], xml: bytes, stale: bool) -> list[str]:
    """Empty the cells whose formulas have no result, and return a note on them."""
    results = {}
    for attributes, content in _FORMULA_CELL.findall(xml):
        value = _VALUE.search(content)
        # An empty text is a result too.
        if (address := _ADDRESS.search(attributes)) and (value or b't="str"' not in attributes):
            results[address[1]] = value[1] if value else None
    # Some libraries write 0 for every result, and leave the calculation to the spreadsheet.
    placeholders = stale and set(results.values()) <= {b"0", None}
    addresses = [address for address, value in results.items() if placeholders or value is None]
    if not addresses:
        return []
    for each in addresses:
        _put(cells, each, "")
    note = (
        f"The sheet has {count(len(addresses), 'formula')} never calculated, and so without a "
        f"value: {listing(each.decode() for each in addresses)}. Open the workbook in a "
        "spreadsheet program, and save it again."
    )
    if all(value_of(_text(value, ".")) is None for row in cells[1:] for value in row):
        raise InputError(note)
    return [note]


def _hidden_note(xml: bytes, height: int, width: int) -> list[str]:
    rows = 0
    columns = 0
    for tag, text in re.findall(rb'<(?:\w+:)?(row|col)( [^>]*hidden="(?:1|true)"[^>]*)>', xml):
        places = {
            name: int(value) for name, value in re.findall(rb' (r|min|max)="(\d{1,9})"', text)
        }
        if tag == b"row":
            rows += places.get(b"r", 0) <= height
        else:
            columns += max(min(places.get(b"max", 0), width) - places.get(b"min", 1) + 1, 0)
    hidden = [count(n, f"hidden {noun}") for n, noun in ((rows, "row"), (columns, "column")) if n]
    return [f"The sheet has {listing(hidden)}, read like the rest."] if hidden else []


def _cells_of(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    """A cell that is merged over several rows holds its value in each."""
    if sheet.end:
        _check_span(sheet.end[0] + 1, sheet.end[1] + 1)
    cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = cells[top][left]
    return cells


def _unpacked_size(archive: zipfile.ZipFile) -> int:
    size = sum(part.file_size for part in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"The workbook unpacks to {size / 1e6:,.0f} MB and the limit is "
            f"{MAX_WORKBOOK_BYTES / 1e6:,.0f} MB. Save the sheet as CSV or Parquet."
        )
    return size


def _check_span(rows: int, columns: int) -> None:
    """A sheet is unpacked into a full rectangle, so one stray far cell can exhaust the memory."""
    if rows * columns > MAX_WORKBOOK_CELLS:
        raise InputError(
            f"A sheet spans {rows:,} rows by {columns:,} columns and the limit is "
            f"{MAX_WORKBOOK_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )
    check_cells(rows, columns)


def _shared_lengths(archive: zipfile.ZipFile) -> dict[int, int]:
    """The bytes of each text that cells name by its number, markup included."""
    parts = [name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml"]
    xml = archive.read(parts[0]) if parts else b""
    starts = [*(found.start() for found in _SHARED_TEXT.finditer(xml)), len(xml)]
    return dict(enumerate(end - start for start, end in pairwise(starts)))


def _check_size(stream: IO[bytes], file_size: int) -> None:
    """Judge a zipped workbook by its markup, before any cell is made."""
    with zipfile.ZipFile(stream) as archive:
        check_room(_unpacked_size(archive))
        lengths = _shared_lengths(archive)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                xml = archive.read(name)
                # Cells that are only formatted close themselves, and take no room.
                rows = max(
                    map(int, re.findall(rb'c r="[A-Z]{1,3}(\d{1,9})"[^>/]*>', xml)), default=0
                )
                used = set(re.findall(rb'c r="([A-Z]{1,3})\d+"[^>/]*>', xml))
                _check_span(rows, max(map(_column_number, used), default=0))
                shared = (lengths.get(int(cell[1]), 0) for cell in _SHARED_CELL.finditer(xml))
                check_text(sum(shared), file_size)


def _is_zipped(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(2) == b"PK"


def _open(stream: IO[bytes]) -> calamine.CalamineWorkbook:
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
) -> tuple[str, list[Row], str, list[str]]:
    """A sheet's name, rows, decimal mark and notes. By default, the one with most numbers."""
    file_size = stream.seek(0, io.SEEK_END)
    try:
        if _is_zipped(stream):
            _check_size(stream, file_size)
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
        cells = _cells_of(book.get_sheet_by_name(sheet))
    except _DAMAGE as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). It may be damaged or locked with a "
            "password. Open it in a spreadsheet program and save a copy."
        ) from None
    # A merged cell repeats its text too.
    check_text(sum(len(v) for row in cells for v in row if isinstance(v, str)), file_size)
    others = [name for name in names if name != sheet]
    notes = (
        [f"Read the sheet {sheet}. The workbook also has {listing(others, 12)}."] if others else []
    )
    xml, stale = _markup(stream, sheet)
    _restore_errors(cells, xml)
    notes += _clear_uncalculated(cells, xml, stale)
    notes += _hidden_note(xml, len(cells), len(cells[0]) if cells else 0)
    if decimal is None:
        columns = zip(*cells, strict=True)
        decimal, guess = choose_decimal(
            ((v.strip() for v in c if isinstance(v, str)) for c in columns), ""
        )
        notes += guess
    return (
        sheet,
        [Row(i, [_text(v, decimal) for v in row]) for i, row in enumerate(cells, 1)],
        decimal,
        notes,
    )


def sheet_names(stream: IO[bytes]) -> list[str]:
    """List a workbook's sheets. The list is empty for anything but a workbook that opens."""
    if stream.read(4) not in WORKBOOK_STARTS:
        return []
    try:
        if _is_zipped(stream):
            _unpacked_size(zipfile.ZipFile(stream))
        return list(_open(stream).sheet_names)
    except (InputError, *_DAMAGE):
        return []
