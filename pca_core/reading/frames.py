"""A file of any kind -> a frame, with notes on what was skipped or changed."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from pca_core.data.features import is_number_type
from pca_core.data.labels import AMOUNT
from pca_core.data.limits import MANY_COLUMNS, check_cells, check_columns
from pca_core.data.names import unique_names
from pca_core.errors import InputError
from pca_core.reading import table
from pca_core.reading.archives import unpacked
from pca_core.reading.cells import (
    Column,
    choose_decimal,
    plain_numbers_at_once,
    read_column,
    read_label,
    read_with_limits,
)
from pca_core.reading.columns import Selection, Selector, narrowed, select
from pca_core.reading.delimited import Opener, Text, open_text
from pca_core.reading.header import HEAD_ROWS, ROW_NAME_HEADINGS, Row, find_layout
from pca_core.reading.number_block import find_block
from pca_core.reading.options import BELOW_LIMIT, ReadOptions
from pca_core.reading.turning import TALLY, turned_cells, turned_frame
from pca_core.reading.typed_files import read_typed
from pca_core.reading.workbook import WORKBOOK_STARTS, read_sheet

_MOST_AT_ONCE = 20_000_000
_SHARES_OF_LIMIT = {"half": 0.5, "limit": 1.0}


@dataclass(frozen=True, eq=False)
class Read:
    """A file is `plain` if any CSV reader would find the same frame in it.

    `labels` are numeric columns that came from elsewhere to describe the rows. `sheet` is the
    sheet of a workbook that was read.
    """

    frame: pd.DataFrame
    notes: list[str]
    plain: bool = False
    labels: tuple[str, ...] = ()
    selection: Selection | None = None
    decimal: str = "."
    turned_for_sheet: bool = False
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None


def _read_cells(
    rows: Iterator[Row],
    text: Text | None,
    decimal: str | None,
    options: ReadOptions,
    is_label: Callable[[str], bool],
    notes: list[str],
    separator: str = "",
) -> Read:
    """Read rows of cells. `text` is given if they are its rows as they stand."""
    header_row = None if options.transpose else options.header_row
    head: list[Row] = []
    for row in islice(rows, HEAD_ROWS + (header_row or 0)):
        check_columns(len(row.cells))
        head.append(row)
        if len(head) > 40 + (header_row or 0) and len(head) * len(row.cells) > 200_000:
            break
    layout = find_layout(head, header_row, is_label)
    notes += layout.notes
    long = next(rows, None)
    names = layout.names or [""] * layout.width
    final_names, _ = unique_names(name or f"column {j + 1}" for j, name in enumerate(names))
    labels = {j for j, name in enumerate(final_names) if is_label(name)}
    as_text = labels | {0} if layout.names and names[0] in ROW_NAME_HEADINGS else labels
    cells = text.columns(layout, head, decimal, as_text) if text and long else None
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
    if len(cells) > MANY_COLUMNS and len(cells) * size < _MOST_AT_ONCE and decimal == ".":
        cells = plain_numbers_at_once(cells, {0, *labels})
    read: Callable[..., Column] = read_column
    if share := _SHARES_OF_LIMIT.get(options.below_limit):
        read = partial(read_with_limits, share=share, words=BELOW_LIMIT[options.below_limit])
    columns = [
        (read_label if j in labels else read)(name, column, decimal)
        for j, (name, column) in enumerate(zip(names, cells, strict=True))
    ]
    frame = table.to_frame(columns, layout.names is not None, options.labels, decimal, notes)
    as_written = layout.header_is_first_line and notes == layout.notes and len(frame) == size
    plain = all(c.plain for c in columns) and all(c.name for c in columns[1:]) and decimal == "."
    plain = bool(as_written and regular and plain and text and text.is_plain())
    return Read(frame, notes, plain, decimal=decimal, header_row=layout.header_row)


def _read_turned(
    rows: Iterator[Row],
    decimal: str | None,
    options: ReadOptions,
    is_label: Callable[[str], bool],
    selector: Selector,
    notes: list[str],
    separator: str = "",
) -> Read:
    turned = turned_cells(rows, options.header_row, selector, notes)
    read = _read_cells(turned.rows, None, decimal, options, is_label, notes, separator)
    return replace(read, selection=turned.selection, header_row=None)


def _read_turned_block(
    text: Text, options: ReadOptions, is_label: Callable[[str], bool], selector: Selector
) -> Read | None:
    """Transpose a long text's plain numbers as an array, and only its other lines as cells.

    The result is None if those lines turn out to say something about the plain ones.
    """
    header_row = options.header_row
    if header_row == 0 or options.decimal == ",":
        return None
    block = find_block(text, header_row, lambda name: is_label(name) or bool(TALLY.fullmatch(name)))
    if block is None or not len(block.lines):
        return None
    notes = text.notes()
    rows = [row for row in text.rows(header_row, set(block.lines.tolist())) if row.filled]
    turned = turned_cells(rows, header_row, selector, notes, block)
    if not all(row.cells[0] for row in rows if row.line > block.lines[0]):
        return None  # A line without a name is called by its place among all lines.
    read = _read_cells(turned.rows, None, options.decimal, options, is_label, notes, text.separator)
    whole = read.frame.shape == (len(turned.places), len(turned.lines))
    if not whole or read.decimal != "." or not set(turned.places) <= set(block.span):
        return None
    frame = block.beside(read.frame, turned.lines, turned.places)
    return Read(frame, notes, selection=turned.selection)


def with_columns(read: Read, options: ReadOptions, in_sheet: Collection[str]) -> Read:
    """Choose among the columns of a table that was not transposed. Transposing does that itself."""
    frame = read.frame.set_axis(unique_names(read.frame.columns)[0], axis=1)
    is_numeric = np.array([is_number_type(dtype) for dtype in frame.dtypes], bool)
    is_numeric &= ~frame.columns.isin([*options.labels, *read.labels])
    texts = [str(frame.index.name), *frame.columns[~is_numeric]]
    wanted = options.columns
    if wanted is not None and not isinstance(wanted, str):
        wanted = tuple(name for name in wanted if name not in options.labels)
    selection = select(frame.columns[is_numeric].tolist(), texts, wanted, False, in_sheet)
    if not selection:
        return read
    frame, others = narrowed(frame, selection)
    others = tuple(name for name in others if name not in options.measurements)
    labels = tuple(dict.fromkeys([*read.labels, *others]))
    notes = [*read.notes, *selection.notes]
    return replace(read, frame=frame, notes=notes, plain=False, labels=labels, selection=selection)


def _head_says_turn(
    text: Text,
    options: ReadOptions,
    is_label: Callable[[str], bool],
    turn_if: Callable[[Read], bool],
) -> bool:
    """Ask `turn_if` about the first rows of a long text, which saves reading all of it twice."""
    head = list(islice(text.rows(options.header_row), HEAD_ROWS + 1))
    if len(head) <= HEAD_ROWS:
        return False
    try:
        read = _read_cells(iter(head), None, options.decimal, options, is_label, [], text.separator)
        return turn_if(read)
    except InputError:  # The whole table decides, and gives the message.
        return False


def read_file(
    opener: Opener,
    name: str,
    options: ReadOptions,
    only_labels: bool = False,
    in_sheet: Collection[str] = (),
    turn_if: Callable[[Read], bool] | None = None,
) -> Read:
    """Read a file into a frame. A sample sheet has `only_labels`, and its texts are `in_sheet`.

    A long text is also transposed if `turn_if` holds for its first rows.
    """
    selector = partial(select, wanted=options.columns, turned=True, in_sheet=in_sheet)
    roles = options.labels if isinstance(options.labels, Mapping) else {}
    # A label that is declared an amount is read as a measurement is: 10 mg is 10.
    named = {name for name in options.labels if roles.get(name) != AMOUNT}
    named.update((options.pivot or ())[:2], [options.names] if options.names else [])

    def is_label(column: str) -> bool:
        return only_labels or column in named

    inner = unpacked(opener)
    opener = inner or opener
    notes: list[str] = []
    with opener() as stream:
        start = stream.read(4)
        stream.seek(0)
        if not start:
            raise InputError(f"{name} is empty. Export the table again.")
        if (frame := read_typed(stream, is_label, options.encoding, notes)) is not None:
            if not options.transpose:
                return Read(frame, notes)
            frame, selection = turned_frame(frame, selector, notes)
            return Read(frame, notes, selection=selection)
        if start in WORKBOOK_STARTS:
            sheet, rows, decimal, notes = read_sheet(stream, options.sheet, options.decimal)
            if options.transpose:
                read = _read_turned(iter(rows), decimal, options, is_label, selector, notes)
            else:
                read = _read_cells(iter(rows), None, decimal, options, is_label, notes)
            return replace(read, sheet=sheet)
    text = open_text(opener, options.encoding, options.separator)
    notes += text.notes()
    lines = text.rows(options.header_row)
    if options.transpose or (turn_if and _head_says_turn(text, options, is_label, turn_if)):
        turned = replace(options, transpose=True)
        read = _read_turned_block(text, turned, is_label, selector) or _read_turned(
            lines, options.decimal, turned, is_label, selector, notes, text.separator
        )
        return replace(read, turned_for_sheet=not options.transpose)
    read = _read_cells(lines, text, options.decimal, options, is_label, notes, text.separator)
    plain = read.plain and inner is None
    return replace(read, plain=plain, separator=text.separator, encoding=text.encoding)
