"""The lines of a long text that hold only plain numbers, which can be transposed as an array.

Such a line needs no judgment and earns no note, so only the other lines are read cell by cell.
"""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow
import pyarrow.csv

from pca_core.data.limits import MANY_COLUMNS, check_cells
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.reading.cells import PLAIN_GAPS, PLAIN_NUMBER
from pca_core.reading.delimited import Text
from pca_core.reading.header import typical

# The header, the decimal mark and the summary rows are judged by the first lines.
_JUDGED_LINES = MANY_COLUMNS + 100
_SAMPLED_LINES = 30
# RE2 repeats a pattern at most this often.
_MOST_REPEATS = 1_000
_NUMBER = f"(?:{PLAIN_NUMBER.pattern}|{'|'.join(PLAIN_GAPS)})"


@dataclass(frozen=True, eq=False)
class NumberBlock:
    """Lines of `width` fields, with their `texts` and `names`, by their numbers in the file.

    `numbers` has the fields at the places `span`.
    """

    lines: Array
    texts: pa.Array
    names: Array
    numbers: pa.Table
    span: range
    width: int
    separator: str

    def cells(self, line: int) -> list[str]:
        text = self.texts[int(np.searchsorted(self.lines, line))].as_py()
        return _fields(text, self.separator)

    def beside(self, frame: pd.DataFrame, lines: Sequence[int], places: list[int]) -> pd.DataFrame:
        """Join the block to a frame whose columns were `lines`, and whose rows were `places`."""
        values = np.empty((len(places), len(self.lines)))
        for row, place in zip(values, places, strict=True):
            row[:] = self.numbers[str(place)].to_numpy()
        block = pd.DataFrame(values, frame.index, self.names.tolist(), copy=False)
        order = np.argsort([*lines, *self.lines.tolist()])
        return pd.concat([frame, block], axis=1).iloc[:, order]


def _fields(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]


def _longest_span(rows: list[list[str]]) -> range:
    """Find the longest run of columns, after the first, that mostly hold plain numbers."""
    is_number = re.compile(_NUMBER).fullmatch
    numeric = [
        2 * sum(bool(is_number(cell)) for cell in cells) > len(cells)
        for cells in zip(*rows, strict=True)
    ]
    runs = [list(run) for ok, run in groupby(range(1, len(numeric)), numeric.__getitem__) if ok]
    longest = max(runs, key=len, default=None)
    return range(longest[0], longest[-1] + 1) if longest else range(0)


def _line_pattern(span: range, width: int, separator: str) -> str:
    mark = rf"\x{ord(separator):02x}"
    field = f'(?:"[^"]*"|[^"{mark}]*)'
    before = f"{field}(?:{mark}{field}){{{span.start - 1}}}"
    return rf"^{before}(?:{mark}{_NUMBER})+(?:{mark}{field}){{{width - span.stop}}}\n$"


def find_block(
    text: Text, header_row: int | None, is_special: Callable[[str], bool]
) -> NumberBlock | None:
    """Find the block, if there is one. It has no line whose name `is_special`."""
    separator = text.separator
    lines = pa.array(text.lines(header_row), pa.large_string())
    if len(lines) <= _JUDGED_LINES or separator not in ",;\t|":
        return None
    # A quoted text may run over several lines.
    if np.any(arrow.count_substring(lines, '"').to_numpy() % 2):
        return None
    some = lines.take(sample_rows(len(lines), _SAMPLED_LINES)).to_pylist()
    try:
        rows = [_fields(line, separator) for line in some]
    except csv.Error:
        return None
    width = typical([len(cells) for cells in rows])
    span = _longest_span([cells for cells in rows if len(cells) == width])
    if not span or width - len(span) > _MOST_REPEATS:
        return None
    check_cells(len(lines), width)
    plain = arrow.match_substring_regex(lines, _line_pattern(span, width, separator))
    at = np.flatnonzero(plain.to_numpy(zero_copy_only=False))
    at = at[at >= (header_row or 0)][_JUDGED_LINES:]
    if not len(at):
        return None
    lines = lines.take(at)
    types = {"0": pa.string()} | {str(j): pa.float64() for j in span}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(lines.buffers()[2]),
            pyarrow.csv.ReadOptions(
                column_names=[str(j) for j in range(width)], block_size=max(2**22, 2_000 * width)
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=list(PLAIN_GAPS)
            ),
        )
    except pa.ArrowInvalid:  # A line has too few or too many fields.
        return None
    names = [name.strip() for name in table["0"].to_pylist()]
    keep = np.array([name[:1] not in "!#" and not is_special(name) for name in names])
    if not keep.all():
        lines, table = lines.filter(keep), table.filter(keep)
    return NumberBlock(
        at[keep] + 1, lines, np.array(names, object)[keep], table, span, width, separator
    )
