"""Columns of cells -> a frame, with a note for everything that is skipped or reinterpreted."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.data.limits import check_cells
from pca_core.data.reading.cell_notes import cell_notes
from pca_core.data.reading.cells import Column, is_gap, value_of
from pca_core.data.reading.layout import ROW_NAME_HEADINGS, Layout, Row, is_footnote
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.wording import count, listing

_NAMES_SEEN = 10
_MOST_FOOTNOTES = 30
_STATISTICS: dict[str, Callable[[Array], float]] = {
    r"(sub|grand ?)?totals?|sum(me|a)?|gesamt\w*|somme|totale": np.sum,
    r"means?|averages?|avg|mittelwert|moyenne|media|promedio": np.mean,
    r"median": np.median,
    r"s\.?d|std\.?( ?dev)?|stdev|standard deviation": lambda x: float(np.std(x, ddof=1)),
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|n": len,
}
_SUMMARY = rf"(?i)(^|\s)({'|'.join(_STATISTICS)})($|[\s:])"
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
    texts = (cells for cells in columns if cells.type == pa.string())
    in_cells = any(arrow.any(arrow.match_substring(cells, '"')).as_py() for cells in texts)
    return in_cells or any('"' in name for name in layout.names or ())


def _is_filled(cells: pa.ChunkedArray) -> Array:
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
    """Without the empty rows, the remarks in a row of their own, and repeats of the header."""
    filled = np.zeros(len(columns[0]), np.int32)
    for cells in columns:
        filled += _is_filled(cells)
    keep = filled > 0
    first = next((cells for cells in columns if _is_filled(cells).any()), columns[0])
    if first.type == pa.string() and keep.any() and np.median(filled[keep]) >= 2:
        alone = np.flatnonzero((filled == 1) & _is_filled(first))
        texts = first.take(alone).to_pylist()
        footnotes = _footnotes(columns, filled)
        last_data = np.setdiff1d(np.flatnonzero(filled > 1), list(footnotes))[-1]
        # A lone word in the table's midst is more likely the name of a row without values.
        remarks: dict[int, str] = {
            int(i): text
            for i, text in zip(alone, texts, strict=True)
            if value_of(text) is None
            and not is_gap(text)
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


def _summarizes(
    numbers: list[Array], at: int, rows: Array, statistic: Callable[[Array], float]
) -> bool:
    """Whether most of row `at` is that statistic of `rows`, to the digits that it shows."""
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


def summary_rows(columns: list[Column], notes: list[str]) -> Array:
    """A mask of the rows of totals and means. The name alone is not enough: SD is also a state."""
    numbers = [column.numbers for column in columns if column.numbers is not None][:30]
    size = len(columns[0].cells)
    named: dict[int, str] = {}
    for column in columns[:4]:
        if column.cells.type == pa.string():
            hits = np.flatnonzero(arrow.match_substring_regex(column.cells, _SUMMARY).to_numpy())
            if len(hits) <= min(size // 2, 500):
                named = (
                    dict(zip(hits.tolist(), column.cells.take(hits).to_pylist(), strict=True))
                    | named
                )
    ordinary = np.ones(size, bool)
    found = np.zeros(size, bool)
    ordinary[list(named)] = False
    start = 0
    unmatched = []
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
            if re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", name):
                unmatched.append(name)
    if unmatched:
        notes.append(
            f"Kept as data, for not matching the other rows' figures: {listing(unmatched)}."
        )
    if size > 4 and size - 1 not in named and len(numbers) > 1 and all(c[-1] != 0 for c in numbers):
        above = np.flatnonzero(ordinary[:-1])
        if sum(_summarizes([c], size - 1, above, np.sum) for c in numbers) >= max(
            len(numbers) - 1, 2
        ):
            found[-1] = True
            named[size - 1] = "the last row, which is the total of the others"
    if found.any():
        names = listing(named[at] for at in np.flatnonzero(found).tolist())
        notes.append(f"Skipped {count(int(found.sum()), 'summary row')}: {names}.")
    return found


def are_names(texts: pd.Index) -> bool:
    """Distinct texts can name the rows, unless they are dates or true and false."""
    if not texts[:1000].is_unique or texts.hasnans or not texts.is_unique or "" in texts:
        return False
    return not all(_NOT_A_NAME.fullmatch(text) for text in texts[:20])


def _merges(column: Column) -> bool:
    """Whether cells that differ as text, such as 1.1 and 1.10, are the same as numbers."""
    if column.numbers is None or column.cells.type != pa.string():
        return False
    texts = {"" if is_gap(text) else text for text in column.cells.unique().to_pylist()}
    return len(texts) > len(np.unique(column.numbers))


def _row_names(
    columns: list[Column], keep: Array, headed: bool, labels: Collection[str]
) -> tuple[Column | None, pd.Index]:
    first = columns[0]
    if headed and len(columns) > 1 and first.name in ROW_NAME_HEADINGS:
        numbers = None if first.numbers is None else first.numbers[keep]
        if (
            numbers is not None
            and not _merges(first)
            and np.all(np.abs(numbers) < 1e15)
            and np.all(numbers % 1 == 0)
        ):
            return first, pd.Index(numbers.astype(int))
        return first, pd.Index(first.cells.cast(pa.string()).to_pandas()[keep].rename(None))
    text = next((c for c in columns if c.numbers is None), None)
    if text and text.name not in labels and (not text.why or "leading zeros" in text.why):
        names = pd.Index(text.cells.to_pandas()[keep], name=text.name or None)
        if are_names(names):
            return text, names
    return None, pd.RangeIndex(1, int(keep.sum()) + 1)


def to_frame(
    columns: list[Column], headed: bool, labels: Collection[str], decimal: str, notes: list[str]
) -> pd.DataFrame:
    unnamed = []
    for j, column in enumerate(columns):
        if not column.name and not (headed and j == 0 and len(columns) > 1):
            column.name = f"column {j + 1}"
            if headed and _is_filled(column.cells).any():
                unnamed.append(column.name)
            elif not _is_filled(column.cells).any():
                column.name = ""
    if unnamed:
        notes.append(
            f"{count(len(unnamed), 'column')} with no name, now called {listing(unnamed)}."
        )
    columns = [column for column in columns if column.name or _is_filled(column.cells).any()]
    if not columns or not len(columns[0].cells):
        raise InputError("The file has a header but no rows of data below it.")
    keep = ~summary_rows(columns, notes)
    source, index = _row_names(columns, keep, headed, labels)
    columns = [column for column in columns if column is not source]

    columns = [
        Column(column.name, column.cells) if column.name in labels and _merges(column) else column
        for column in columns
    ]

    notes += cell_notes(columns, keep, index, decimal)
    if with_units := [f"{column.name} ({column.unit})" for column in columns if column.unit]:
        notes.append(f"Read as plain numbers, without their unit: {listing(with_units, 8)}.")

    def cells_of(column: Column) -> pd.api.extensions.ExtensionArray | Array:
        if column.numbers is not None:
            return column.numbers if keep.all() else column.numbers[keep]
        return (
            arrow.if_else(arrow.equal(column.cells, ""), None, column.cells).to_pandas().array[keep]
        )

    frame = pd.DataFrame(
        dict(enumerate(map(cells_of, columns))), index=pd.RangeIndex(len(index)), copy=False
    )
    return frame.set_axis([column.name for column in columns], axis=1).set_axis(index)
