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
from pca_core.reading.options import BELOW_LIMIT, ReadOptions
from pca_core.reading.turning import turned_cells, turned_frame
from pca_core.reading.typed_files import read_typed
from pca_core.reading.workbook import WORKBOOK_STARTS, read_sheet

_MOST_AT_ONCE = 20_000_000
_SHARES_OF_LIMIT = {"half": 0.5, "limit": 1.0}


@dataclass(frozen=True, eq=False)
class Read:
    """A file is `plain` if any CSV reader would find the same frame in it.

    `labels` are numeric columns that came from elsewhere to describe the rows.
    """

    frame: pd.DataFrame
    notes: list[str]
    plain: bool = False
    labels: tuple[str, ...] = ()
    selection: Selection | None = None


def _read_cells(
    rows: Iterator[Row],
    text: Text | None,
    decimal: str | None,
    options: ReadOptions,
    is_label: Callable[[str], bool],
    selector: Selector,
    notes: list[str],
) -> Read:
    selection = None
    header_row = options.header_row
    separator = text.separator if text else ""
    if options.transpose:
        rows, selection = turned_cells(rows, header_row, selector, notes)
        text = None
        header_row = None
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
    return Read(frame, notes, plain, selection=selection)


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
    return Read(frame, [*read.notes, *selection.notes], labels=labels, selection=selection)


def read_file(
    opener: Opener,
    name: str,
    options: ReadOptions,
    only_labels: bool = False,
    in_sheet: Collection[str] = (),
) -> Read:
    """Read a file into a frame. A sample sheet has `only_labels`, and its texts are `in_sheet`."""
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
            rows, decimal, notes = read_sheet(stream, options.sheet, options.decimal)
            return _read_cells(iter(rows), None, decimal, options, is_label, selector, notes)
    text = open_text(opener, options.encoding, options.separator)
    notes += text.notes()
    lines = text.rows(options.header_row)
    read = _read_cells(lines, text, options.decimal, options, is_label, selector, notes)
    return replace(read, plain=read.plain and inner is None)
