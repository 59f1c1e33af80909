"""Workbooks."""

import datetime
import re
from typing import IO, Any

from pca_core.data.limits import check_cells, check_text
from pca_core.errors import InputError
from pca_core.reading import native
from pca_core.reading.cells import choose_decimal, value_of
from pca_core.reading.guard import Unreadable, guarded
from pca_core.reading.header import HEAD_ROWS, Row
from pca_core.wording import count, listing

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ERROR_CELL = re.compile(rb'(?s)<(?:\w+:)?c( [^>]*t="e"[^>/]*)>(.*?)</(?:\w+:)?c>')
_FORMULA_CELL = re.compile(rb"(?s)<(?:\w+:)?c( [^>/]*)>\s*(<(?:\w+:)?f\b.*?)</(?:\w+:)?c>")
_ADDRESS = re.compile(rb' r="([A-Z]{1,3}\d{1,9})"')
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)<")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(letters)))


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
    """Empty the cells whose formulas have no result, and return a note on them.

    A `stale` workbook asks to be calculated when it is opened.
    """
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


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).strip()


def _numbers_in(cells: native.Cells) -> int:
    return sum(value_of(_text(value, ".")) is not None for row in cells for value in row)


def read_sheet(
    stream: IO[bytes], sheet: str | None, decimal: str | None
) -> tuple[str, list[Row], str, list[str]]:
    """Return a sheet's name, its rows, their decimal mark and notes.

    By default, the sheet is the visible one with the most numbers in its first rows and columns.
    """
    content = stream.read()
    try:
        sheets = guarded(native.worksheets, content, HEAD_ROWS if sheet is None else 0)
        names = list(sheets)
        if sheet is None:
            ranks = {name: (visible, _numbers_in(head)) for name, (visible, head) in sheets.items()}
            sheet = max(names, key=ranks.__getitem__, default="")
        if sheet not in names:
            raise InputError(
                f"There is no sheet named {sheet}. The sheets are {listing(names, 12)}."
            )
        cells, xml, book_xml = guarded(native.worksheet, content, sheet)
    except Unreadable as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). It may be damaged, be locked with a "
            "password, or have stray cells far from the table. Open it in a spreadsheet "
            "program and save a copy."
        ) from None
    height, width = len(cells), len(cells[0]) if cells else 0
    check_cells(height, width)
    # So far, merged cells share one copy of their text.
    check_text(sum(len(v) for row in cells for v in row if isinstance(v, str)), len(content))
    others = [name for name in names if name != sheet]
    notes = (
        [f"Read the sheet {sheet}. The workbook also has {listing(others, 12)}."] if others else []
    )
    stale = bool(re.search(rb'fullCalcOnLoad="(1|true)"', book_xml))
    _restore_errors(cells, xml)
    notes += _clear_uncalculated(cells, xml, stale)
    notes += _hidden_note(xml, height, width)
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
    if (start := stream.read(4)) not in WORKBOOK_STARTS:
        return []
    try:
        return guarded(native.sheet_names, start + stream.read())
    except (InputError, Unreadable):
        return []
