"""A table whose samples are in columns, and what in it is no sample."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from pca_core.data.features import is_number_type
from pca_core.data.limits import check_columns
from pca_core.errors import InputError
from pca_core.numerics.arrays import sample_rows
from pca_core.reading.cells import is_gap, value_of
from pca_core.reading.columns import Selection, Selector
from pca_core.reading.header import Row, skipped, typical
from pca_core.reading.number_block import NumberBlock
from pca_core.wording import listing

_JUDGED_ROWS = 200
_DESCRIPTION = re.compile(
    r"(?i)description|taxonomy|chr(om(osome)?)?|strand|(gene|transcript|eff(ective)?)?[ _.]?length"
    r"|gene[ _.]?(name|symbol|id)|entrez([ _.]?(gene)?[ _.]?id)?"
)
# These could be time points, so they count only beside a chromosome.
_COORDINATE = re.compile(r"(?i)start|end|stop|pos(ition)?|width")
_CHROMOSOME = re.compile(r"(?i)chr(om(osome)?)?|strand|seqnames?")
# What a read counter could not assign.
TALLY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")


def describing(names: Sequence[str]) -> set[str]:
    """The columns whose names say that they describe the genes."""
    found = {name for name in names if _DESCRIPTION.fullmatch(name)}
    if any(_CHROMOSOME.fullmatch(name) for name in names):
        found |= {name for name in names if _COORDINATE.fullmatch(name)}
    return found


def _holds_words(cells: Iterable[str]) -> bool:
    are_words = [value_of(cell) is None for cell in cells if not is_gap(cell)]
    return 2 * sum(are_words) > len(are_words)


def _table_rows(rows: list[Row], notes: list[str]) -> list[Row]:
    """Return the header and the rows below it, without comments.

    Comments that describe the columns are kept, and placed after the header.
    """
    width = typical([len(row.cells) for row in rows[len(rows) // 2 :] if row.filled > 1] or [1])
    whole = [row.filled > 1 and len(row.cells) >= width - 1 for row in rows]
    start = next((i for i, row in enumerate(rows) if whole[i] and not row.is_remark), 0)
    about = [
        Row(row.line, [row.cells[0].lstrip("!"), *row.cells[1:]])
        for row in rows[:start]
        if row.is_remark
        and len(row.cells) == width
        and len(set(row.cells[1:])) > 1
        and _holds_words(row.cells[1:])
    ]
    kept = {row.line for row in about}
    notes += skipped([row for row in rows[:start] if row.line not in kept], "above the table")
    body = [
        row for row in rows[start + 1 :] if not (row.filled == 1 and row.cells[0][:1] in ("!", "#"))
    ]
    return [*rows[start : start + 1], *about, *body]


def _left_out(tallies: Sequence[str]) -> list[str]:
    note = f"Left out, since they count what was not assigned: {listing(tallies, 6)}."
    return [note] if tallies else []


_TURNED = "The table was transposed: its columns are now the rows."


def _samples(
    names: Sequence[str], is_numeric: Sequence[bool], select: Selector, notes: list[str]
) -> tuple[dict[int, str], Selection | None]:
    """Map the position of each column that is a sample to its name."""
    texts = [name for name, ok in zip(names, is_numeric, strict=True) if not ok]
    selection = select(list(compress(names, is_numeric)), texts)
    if selection:
        notes += selection.notes
        samples = {j: selection.names[n] for j, n in enumerate(names) if n in selection.names}
    else:
        by_name = describing(names)
        samples = {j: n for j, n in enumerate(names) if is_numeric[j] and n not in by_name}
    if not samples:
        return dict(enumerate(names)), selection
    rivals = selection.rivals if selection else ()
    others = [name for j, name in enumerate(names) if j not in samples and name not in rivals]
    if others and (not selection or selection.family):
        notes.append(
            f"Left out, since they describe the rows and are no samples: {listing(others, 6)}."
        )
    return samples, selection


class Turned(NamedTuple):
    """The transposed `rows`. Past the headings, they were the file's columns at `places`, and
    their cells come from its `lines`."""

    rows: Iterator[Row]
    selection: Selection | None
    lines: list[int]
    places: list[int]


def turned_cells(
    rows: Iterable[Row],
    header_row: int | None,
    select: Selector,
    notes: list[str],
    block: NumberBlock | None = None,
) -> Turned:
    """Transpose the rows. A `block` has the file's other lines, which help to find the samples."""
    table = _table_rows(
        [row for row in rows if row.filled and row.line >= (header_row or 0)], notes
    )
    grid = [row.cells for row in table]
    if len(grid) > 1 and len(grid[0]) == len(grid[1]) - 1:
        grid[0] = ["", *grid[0]]
    for row, cells in zip(table, grid, strict=True):
        if row.filled > 1 and len(cells) != len(grid[0]):
            raise InputError(
                f"There are {len(cells)} fields in line {row.line}, where the table has "
                f"{len(grid[0])}."
            )
    notes.append(_TURNED)
    if not grid or header_row == 0:
        return Turned(_numbered(zip_longest(*grid, fillvalue="")), None, [], [])
    tallies = [cells[0] for cells in grid[1:] if TALLY.fullmatch(cells[0])]
    body = {row.line: row.cells for row in table[1:] if not TALLY.fullmatch(row.cells[0])}
    lines = sorted([*body, *(block.lines.tolist() if block else ())])
    judged = [lines[k - 1] for k in sample_rows(len(lines) + 1, _JUDGED_ROWS) if k]
    some = [block.cells(line) if block and line not in body else body[line] for line in judged]
    measured = [cells for cells in some if not _holds_words_only(cells)]
    # The corner names the old first column, not the samples.
    names, *columns = zip_longest(["", *grid[0][1:]], *body.values(), fillvalue="")
    is_numeric = [
        not _holds_words(cells[j] for cells in measured if j < len(cells))
        for j in range(1, len(columns) + 1)
    ]
    samples, selection = _samples([each[0] for each in columns], is_numeric, select, notes)
    notes += _left_out(tallies)
    turned = ((name, *columns[j][1:]) for j, name in samples.items())
    return Turned(_numbered([names, *turned]), selection, list(body), [j + 1 for j in samples])


def _numbered(rows: Iterable[Sequence[str]]) -> Iterator[Row]:
    return (Row(i, list(cells)) for i, cells in enumerate(rows, 1))


def _holds_words_only(cells: Sequence[str]) -> bool:
    """Tell whether a row has no number after its name, and so becomes a label."""
    return all(value_of(cell) is None for cell in cells[1:])


def turned_frame(
    frame: pd.DataFrame, select: Selector, notes: list[str]
) -> tuple[pd.DataFrame, Selection | None]:
    check_columns(len(frame))
    is_tally = np.array([bool(TALLY.fullmatch(str(name))) for name in frame.index], bool)
    is_numeric = [is_number_type(dtype) for dtype in frame.dtypes]
    if not any(is_numeric):
        raise InputError("The table has no numeric column, and a PCA needs numbers.")
    notes.append(_TURNED)
    samples, selection = _samples([str(name) for name in frame.columns], is_numeric, select, notes)
    notes += _left_out(list(frame.index[is_tally]))
    turned = frame.iloc[~is_tally, [j for j in samples if is_numeric[j]]].astype(float).T
    return (turned.rename(index=selection.names) if selection else turned), selection
