"""Reads a file of any kind into a frame, with notes on what was skipped or changed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.data.features import is_number_type
from pca_core.data.labels import AMOUNT, roles_of
from pca_core.data.limits import MANY_COLUMNS, check_cells
from pca_core.data.names import unique_names
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.reading import table
from pca_core.reading.binary_files import WORKBOOK_STARTS, read_sheet, read_typed
from pca_core.reading.cells import (
    Column,
    choose_decimal,
    plain_numbers_at_once,
    read_column,
    read_label,
    read_with_limits,
    texts_judged,
)
from pca_core.reading.columns import Selection, narrowed, select
from pca_core.reading.delimited import Opener, Text, open_text, unpacked
from pca_core.reading.header import ROW_NAME_HEADINGS, Layout, Row, find_layout, head_of
from pca_core.reading.options import BELOW_LIMIT, ReadOptions
from pca_core.reading.transposing import (
    TRANSPOSED_NOTE,
    Transposition,
    plain_numbers,
    plan_transposition,
    table_rows,
    texts_at,
    transposed_frame,
)

# Wide tables of up to this many cells are converted to numbers in one piece.
_MOST_CELLS_AT_ONCE = 20_000_000
# A transposed table's header, decimal mark and summary rows are judged by its first features.
_FEATURES_READ_AS_CELLS = MANY_COLUMNS + 100
_SHARES_OF_LIMIT = {"half": 0.5, "limit": 1.0}


@dataclass(frozen=True, eq=False)
class Read:
    """A file's table as a frame, the notes on reading it, and how its cells were found.

    `labels` are numeric columns that describe the rows, such as a sample sheet's. `sheet` is the
    workbook's sheet that was read. `plan` is set if the table was transposed.
    """

    frame: pd.DataFrame
    notes: list[str]
    labels: tuple[str, ...] = ()
    selection: Selection | None = None
    decimal: str = "."
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    plan: Transposition | None = None


class TableFile:
    """A file that is opened once, and whose table can be read either way round.

    A sample sheet is opened with `only_labels`. For its table, `in_sheet` has the sheet's texts.
    """

    def __init__(
        self,
        opener: Opener,
        name: str,
        options: ReadOptions,
        only_labels: bool = False,
        in_sheet: Collection[str] = (),
    ) -> None:
        self._options = options
        self._only_labels = only_labels
        self._in_sheet = in_sheet
        # A label that is declared continuous is read as a measurement is: 10 mg is 10.
        self._labels = {name for name, role in roles_of(options.labels).items() if role != AMOUNT}
        self._labels.update((options.pivot or ())[:2], [options.names] if options.names else [])
        self._notes: list[str] = []
        self._decimal = options.decimal
        self._sheet: str | None = None
        self._text: Text | None = None

        opener = unpacked(opener) or opener
        with opener() as stream:
            if not (start := stream.read(4)):
                raise InputError(f"{name} is empty. Export the table again.")
            stream.seek(0)
            self._typed = read_typed(stream, self._is_label, options.encoding, self._notes)
            if start in WORKBOOK_STARTS:
                self._sheet, self._rows, self._decimal, self._notes = read_sheet(
                    stream, options.sheet, options.decimal
                )
            elif self._typed is None:
                self._text = open_text(opener, options.encoding, options.separator)
                self._notes += self._text.notes()
        self._separator = self._text.separator if self._text else ""

    def _is_label(self, column: str) -> bool:
        return self._only_labels or column in self._labels

    def read(self, transpose: bool = False) -> Read:
        """Return the table as it is in the file, or with its columns as the rows."""
        options, text, notes = self._options, self._text, [*self._notes]
        if self._typed is not None:
            if not transpose:
                return Read(self._typed, notes)
            frame, plan = transposed_frame(self._typed, options.columns, self._in_sheet, notes)
            return Read(frame, notes, selection=plan.selection, plan=plan)
        rows = text.rows(options.header_row) if text else iter(self._rows)
        if transpose:
            return replace(self._transposed(rows, notes), sheet=self._sheet)
        read = self._read_cells(rows, options.header_row, self._decimal, notes, text)
        if text:
            return replace(read, separator=text.separator, encoding=text.encoding)
        return replace(read, sheet=self._sheet)

    def _read_cells(
        self,
        rows: Iterator[Row],
        header_row: int | None,
        decimal: str | None,
        notes: list[str],
        text: Text | None = None,
    ) -> Read:
        """Find the header among rows of cells, and read the columns below it.

        If `text` is the file that has exactly these rows, a long one goes through Arrow's parser.
        """
        head = head_of(rows, header_row)
        layout = find_layout(head, header_row, self._is_label)
        notes += layout.notes
        rest = list(islice(rows, 1))
        names = layout.names or [""] * layout.width
        final_names, _ = unique_names(name or f"column {j + 1}" for j, name in enumerate(names))
        labels = {j for j, name in enumerate(final_names) if self._is_label(name)}
        as_text = labels | {0} if layout.names and names[0] in ROW_NAME_HEADINGS else labels
        cells = text.columns(layout, head, decimal, as_text) if text and rest else None
        cells = cells or table.gather(chain(head, rest, rows), layout)
        size = len(cells[0])
        check_cells(size, len(cells))
        cells = table.drop_other_rows(cells, layout, notes)
        if decimal is None and self._separator != "," and _has_floats(cells):
            decimal = "."
        if decimal is None:
            decimal, guess = choose_decimal(map(texts_judged, cells), self._separator)
            notes += guess
        if len(cells) > MANY_COLUMNS and len(cells) * size < _MOST_CELLS_AT_ONCE and decimal == ".":
            cells = plain_numbers_at_once(cells, {0, *labels})
        read: Callable[..., Column] = read_column
        limit = self._options.below_limit
        if share := _SHARES_OF_LIMIT.get(limit):
            read = partial(read_with_limits, share=share, words=BELOW_LIMIT[limit])
        columns = [
            (read_label if j in labels else read)(name, column, decimal)
            for j, (name, column) in enumerate(zip(names, cells, strict=True))
        ]
        headed = layout.names is not None
        frame = table.to_frame(columns, headed, self._options.labels, decimal, notes)
        return Read(frame, notes, decimal=decimal, header_row=layout.header_row)

    def _transposed(self, rows: Iterator[Row], notes: list[str]) -> Read:
        """Read rows of cells as a table whose samples are in columns.

        The cells are transposed and then read as any others. In a long table, the rows that hold
        only plain numbers are transposed as one array, which is far faster.
        """
        options, text, decimal = self._options, self._text, self._decimal

        def read(transposed: Iterable[Sequence[str]]) -> Read:
            numbered = (Row(i, list(cells)) for i, cells in enumerate(transposed, 1))
            return replace(self._read_cells(numbered, None, decimal, [*notes]), header_row=None)

        rows = (row for row in rows if row.filled and row.line >= (options.header_row or 0))
        head = list(islice(rows, None if options.header_row == 0 else _FEATURES_READ_AS_CELLS))
        top = table_rows(head, notes)
        notes.append(TRANSPOSED_NOTE)
        body = [row for row in top if row.line > top[0].line]
        if not body or options.header_row == 0:
            return read(zip_longest(*(row.cells for row in top), fillvalue=""))
        heading = [""] * (len(top[0].cells) == len(top[1].cells) - 1) + top[0].cells
        layout = Layout(heading, body[0].line, len(heading), [])
        long = len(head) == _FEATURES_READ_AS_CELLS
        cells = text.columns(layout, head, decimal, {0}) if text and long else None
        cells = cells or table.gather(chain(body, rows), layout)
        filled = np.any([table.is_filled(column) for column in cells[1:]], axis=0)
        keep = filled | arrow.match_substring_regex(cells[0], "^[^!#]").to_numpy()
        features, *columns = cells if keep.all() else (column.filter(keep) for column in cells)
        if _has_floats(columns):
            decimal = "."
        first = np.arange(min(len(features), _FEATURES_READ_AS_CELLS))
        mark = decimal or choose_decimal((texts_at(c, first) for c in columns), self._separator)[0]
        plan = plan_transposition(
            features, heading[1:], columns, mark, options.columns, self._in_sheet, notes
        )
        about = [row.cells + [""] * len(heading) for row in top if row.line < top[0].line]

        def read_rows(chosen: Array) -> Read:
            at = np.flatnonzero(chosen)
            # The corner names the old first column, not the samples.
            header = ["", *(each[0] for each in about), *texts_at(features, at)]
            samples = (
                [name, *(each[j + 1] for each in about), *texts_at(columns[j], at)]
                for j, name in plan.samples.items()
            )
            return replace(read([header, *samples]), selection=plan.selection, plan=plan)

        names = np.array(features.to_pylist(), object)
        if long and mark == "." and plan.samples and all(names):
            values, plain = plain_numbers([columns[j] for j in plan.samples])
            plain &= plan.rows & ~np.array([self._is_label(name) for name in names])
            plain[first] = False
            others = plan.rows & ~plain
            part = read_rows(others)
            # Otherwise a sample was skipped as a summary, say, and the two parts do not line up.
            if part.frame.shape == (len(values), len(about) + others.sum()):
                block = pd.DataFrame(values, part.frame.index, list(names), copy=False)
                order = np.argsort(
                    np.r_[-len(about) : 0, np.flatnonzero(others), np.flatnonzero(plain)]
                )
                frame = pd.concat([part.frame, block.loc[:, plain]], axis=1).iloc[:, order]
                return replace(part, frame=frame)
        return read_rows(plan.rows)


def _has_floats(columns: Iterable[pa.ChunkedArray]) -> bool:
    """Return whether Arrow has parsed any column as numbers, which takes a decimal point."""
    return any(cells.type == pa.float64() for cells in columns)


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
    return replace(read, frame=frame, notes=notes, labels=labels, selection=selection)
