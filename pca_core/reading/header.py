"""Finds the header and the first row of data among the first rows of a sheet.

Titles may stand above the header, units below it, and the header itself may be numbers, such as
wavelengths. So each row is compared with the lower half of the first rows, which is taken to be
data.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from pca_core.data.limits import check_columns
from pca_core.errors import InputError
from pca_core.reading.cells import is_currency, is_missing, unit_of, value_of
from pca_core.wording import count

# The header is sought in this many rows. In a wide table, fewer will do once they hold many cells.
HEAD_ROWS, _FEWEST_HEAD_ROWS, _HEAD_CELLS = 200, 40, 200_000
# Over a first column, these mean that it holds the row names.
ROW_NAME_HEADINGS = ("", "Unnamed: 0")
_COLUMNS_CLASSIFIED = 200
# A row is compared with this many rows of data, and a row of numbers with half as many below it.
_ROWS_COMPARED = 40
_MOST_HEADER_ROWS = 4
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
# Neighboring steps along an even axis differ by less than this factor.
_STEP_RATIO = 1.25
# In the first cell of a row under the header, these say that it describes the columns.
_ABOUT_COLUMNS = re.compile(
    r"(?i)(units?|einheit|types?|roles?|meta|class|ignore|string|date(time)?):?"
)
_MULTIPLE_OF_UNIT = re.compile(r"(10+|10{0,2}([ ,.']000)+|'?000) ?[^\d\s.,%]\D*[23]?")
_DASHES = re.compile(r"[-–—−]*")
_FOOTNOTE_MARK = re.compile(r"(?i)[*†‡]+.*|\(?\w\)|(foot)?notes?|sources?|legend|.*:")


def _shape(name: str) -> str:
    """Reduce a name to its pattern of letters and digits, so that `A12` and `Bc3` are alike."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", name))


def is_like(name: str, others: Iterable[str]) -> bool:
    """Return whether a name has the same pattern of letters and digits as one of the others."""
    return _shape(name) in map(_shape, others)


def is_footnote(cells: Sequence[str], names: Iterable[str]) -> bool:
    """Return whether a row is a footnote: only a mark or a word, and a text beside it.

    `names` are the first cells of rows of data, which a footnote's first cell does not resemble.
    """
    is_pair = len(cells) > 1 and all(cells[:2]) and not any(cells[2:])
    if not is_pair or value_of(cells[0]) is not None:
        return False
    is_sentence = " " in cells[1] and value_of(cells[1]) is None
    marked = bool(_FOOTNOTE_MARK.fullmatch(cells[0]))
    return (marked and is_sentence) or ((marked or is_sentence) and not is_like(cells[0], names))


class Row(NamedTuple):
    """The cells of one row, and its line in the file, counted from 1."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_remark(self) -> bool:
        """Return whether the line starts with !, which marks the metadata of a GEO series file."""
        return self.cells[0].startswith("!")

    @property
    def quoted(self) -> str:
        text = " ".join(" ".join(filter(None, self.cells[:20])).split())
        return f"“{text if len(text) <= 60 else text[:57] + '...'}”"


@dataclass
class Layout:
    """Where a sheet's header and data are.

    `names` is None without a header. The data starts at `first_line` and has `width` fields.
    `header_row` is the reading option that gives these names; None if two rows were joined.
    """

    names: list[str] | None
    first_line: int
    width: int
    notes: list[str]
    header_row: int | None = None


def mode(values: Sequence[int]) -> int:
    """Return the most frequent value."""
    return Counter(values).most_common(1)[0][0]


class _RowClassifier:
    """Tells rows of data from headings, by comparing them with the `lower` rows.

    `numeric` has the positions of the columns that hold mostly numbers there, and `units` their
    units. `full` is the median count of filled cells, and `names` has the rows' first cells.
    """

    def __init__(self, rows: list[Row]) -> None:
        lower = rows[len(rows) // 2 :][:_ROWS_COMPARED]
        self.lower = lower
        self.labels: set[int] = set()
        self.names = [row.cells[0] for row in lower if row.filled > 1]
        self.full = int(np.median([row.filled for row in lower]))
        numbers = Counter[int]()
        words = Counter[int]()
        self.units = defaultdict[int, set[str]](set)
        for row in lower:
            for j, cell in enumerate(row.cells[:_COLUMNS_CLASSIFIED]):
                if not is_missing(cell):
                    (words if value_of(cell) is None else numbers)[j] += 1
                    self.units[j].add(unit_of(cell))
        self.numeric = sorted(j for j in numbers if numbers[j] >= words[j])

    def cells(self, row: Row) -> list[str]:
        """Return a row's cells in the numeric columns."""
        return [row.cells[j] for j in self.numeric if j < len(row.cells)]

    def _readings(self, row: Row) -> list[float | None]:
        """Return each filled numeric cell's value, or None for a word or a unit (1000 t)."""
        return [
            None
            if _MULTIPLE_OF_UNIT.fullmatch(cell) and unit_of(cell) not in self.units[j]
            else value_of(cell)
            for j, cell in zip(self.numeric, self.cells(row), strict=False)
            if not is_missing(cell)
        ]

    def values(self, row: Row) -> list[float]:
        return [value for value in self._readings(row) if value is not None]

    def words(self, row: Row) -> int:
        """Count a row's words in the numeric columns."""
        return self._readings(row).count(None)

    def names_like_quantities(self, row: Row) -> bool:
        """Return whether a row has names that look like quantities, such as 3 Mo over rates.

        Most of its cells must be words, or have a unit that their column's data lacks.
        """
        foreign = [
            # Accounts write a currency or % in their first row only.
            unit not in {"", "%", *self.units[j]} and not is_currency(unit)
            for j, unit in zip(self.numeric, map(unit_of, self.cells(row)), strict=False)
        ]
        return any(foreign) and sum(foreign) + self.words(row) > len(foreign) / 2

    def is_heading(self, row: Row) -> bool:
        return self.words(row) > len(self.values(row)) and 2 * row.filled >= self.full

    def is_data(self, row: Row) -> bool:
        return len(self.values(row)) >= max(self.words(row), 1) and 2 * row.filled > self.full

    def _numbered_like_data(self, row: Row) -> bool:
        """Return whether a row is named like the samples below it.

        Plain words are all alike, so only a name with a digit shows that a row is a sample.
        """
        name = row.cells[0]
        return 0 not in self.numeric and any(map(str.isdigit, name)) and is_like(name, self.names)

    def _has_texts_of_data(self, row: Row, below: list[Row]) -> bool:
        """Return whether a row's texts recur below it, or it is named like a sample."""
        texts = {(j, cell) for j, cell in enumerate(row.cells) if cell and j not in self.numeric}
        recurring = any(texts & set(enumerate(other.cells)) for other in below)
        return recurring or self._numbered_like_data(row)

    def is_sample(self, row: Row) -> bool:
        """Return whether a row is a sample in spite of its words, such as Control among doses."""
        if self._numbered_like_data(row):
            return True
        name = row.cells[0]
        named = name and is_like(name, self.names) and not _ABOUT_COLUMNS.fullmatch(name)
        others = [other for other in self.lower if other.cells != row.cells]
        words = [
            (j, cell)
            for j, cell in zip(self.numeric, self.cells(row), strict=False)
            if not is_missing(cell) and value_of(cell) is None
        ]
        return bool(words) and all(
            (named and j in self.labels)
            or any(other.cells[j : j + 1] == [cell] for other in others)
            for j, cell in words
        )

    def describes_columns(self, row: Row, after_another: bool) -> bool:
        """Return whether a row under the header gives units, types or roles, and is no sample."""
        if not self.numeric or self.values(row) or self.is_sample(row):
            return False
        name = row.cells[0]
        if self.is_heading(row) or _ABOUT_COLUMNS.fullmatch(name):
            return True
        named = bool(name) and 0 not in self.numeric and is_like(name, self.names)
        dashes = all(map(_DASHES.fullmatch, row.cells))
        return dashes or (not named and (after_another or self.words(row) > 0))

    def is_axis(self, row: Row, below: list[Row]) -> bool:
        """Return whether a row of numbers names the columns, as wavelengths and years do."""
        if not below:
            return False
        if not row.cells[0] and row.filled == len(row.cells) - 1 and all(r.cells[0] for r in below):
            return True
        if self.names_like_quantities(row):
            return True
        values = self.values(row)
        if self.words(row) >= len(values) and not any(map(self.words, below)):
            return not self._has_texts_of_data(row, below)
        with np.errstate(all="ignore"):
            steps = np.diff(values)
        if len(values) < 2 or not (np.all(steps > 0) or np.all(steps < 0)):
            return False
        others = [self.values(other) for other in below]
        everything = [value for other in others for value in other] or [0]
        apart = min(values) > max(everything) or max(values) < min(everything)
        years = all(map(float.is_integer, values)) and _may_be_years(values)
        if years or apart or (self.words(row) and len(values) > 2):
            return not years or not _may_be_years(everything)
        return _is_even(values) and not any(_is_even(other) for other in others[:3])


def _may_be_years(values: list[float]) -> bool:
    return min(values) >= _FIRST_YEAR and max(values) <= _LAST_YEAR


def _is_even(values: list[float]) -> bool:
    """Return whether three or more values rise or fall in steps of about one size."""
    steps = np.diff(values)
    alike = (a * b > 0 and 1 / _STEP_RATIO < a / b < _STEP_RATIO for a, b in pairwise(steps))
    return len(steps) > 1 and all(alike)


def _find_header(rows: list[Row], classifier: _RowClassifier) -> tuple[int | None, int]:
    """Return the indexes of the header, or None without one, and of the first row of data."""
    if not classifier.numeric:
        return 0, 1
    first = 0
    for first, row in enumerate(rows):
        if classifier.is_data(row):
            # Settings such as "Temperature,21" are numbers too, but a fuller heading follows them.
            above = {tuple(other.cells) for other in rows[:first]}
            titled = any(
                classifier.is_heading(other) and other.filled >= classifier.full
                for other in rows[:first]
            )
            if titled or not any(
                classifier.is_heading(later)
                and later.filled >= max(row.filled, classifier.full)
                and not classifier.values(later)
                and tuple(later.cells) not in above
                for later in rows[first + 1 : first + _ROWS_COMPARED]
            ):
                break
    else:
        return 0, 1
    headings = [i for i in range(first) if classifier.is_heading(rows[i]) and not rows[i].is_remark]
    headings = headings[-_MOST_HEADER_ROWS:]
    headings[1:] = [i for i in headings[1:] if not classifier.is_sample(rows[i])]
    full_heading = any(rows[i].filled >= rows[first].filled for i in headings)
    below = rows[first + 1 :][: _ROWS_COMPARED // 2]
    if not full_heading and classifier.is_axis(rows[first], below):
        return first, first + 1
    if not headings:
        return None, first
    header = max(headings, key=lambda i: (rows[i].filled, len(set(rows[i].cells))))
    return header, headings[-1] + 1


def _past_descriptions(rows: list[Row], first: int, classifier: _RowClassifier) -> int:
    """Return the index of the first row from `first` on that does not describe the columns."""
    several_headings = first > 1 and all(map(classifier.is_heading, rows[first - 2 : first]))
    while first < len(rows) - 1 and classifier.describes_columns(rows[first], several_headings):
        several_headings = True
        first += 1
    return first


def _join_groups(groups: list[str], names: list[str]) -> list[str]:
    """Join two header rows: `mean` under a merged cell `height` becomes `height mean`."""
    joined = []
    group = ""
    for j, name in enumerate(names):
        above = groups[j] if j < len(groups) else ""
        group = above or group
        joined.append(f"{group} {name}".strip() if name and name != above else above)
    return joined


def skipped(rows: list[Row], where: str) -> list[str]:
    """Return a note that quotes the skipped rows, in a list that is empty if there are none."""
    if not rows:
        return []
    more = f" and {len(rows) - 2} more" if len(rows) > 2 else ""
    quoted = ", ".join(row.quoted for row in rows[:2])
    return [f"Skipped {count(len(rows), 'row')} {where}: {quoted}{more}."]


def head_of(rows: Iterator[Row], header_row: int | None) -> list[Row]:
    """Take the first rows, enough to find the header and to see the data below it."""
    above = header_row or 0
    head = []
    for row in islice(rows, above + HEAD_ROWS):
        check_columns(len(row.cells))
        head.append(row)
        if len(head) > above + _FEWEST_HEAD_ROWS and len(head) * len(row.cells) > _HEAD_CELLS:
            break
    return head


def find_layout(head: list[Row], header_row: int | None, is_label: Callable[[str], bool]) -> Layout:
    """Find the header and the first row of data.

    `header_row` counts lines from 1, and 0 means that there is no header.
    """
    rows = [row for row in head if row.filled]
    if not rows:
        raise InputError("The file is empty: it has no rows.")
    classifier = _RowClassifier(rows)
    header: int | None
    if header_row is None:
        header, first = _find_header(rows, classifier)
    elif header_row == 0:
        header, first = None, 0
    else:
        header = next((i for i, row in enumerate(rows) if row.line == header_row), None)
        if header is None:
            raise InputError(
                f"Row {header_row} is empty or past the end, so it cannot be the header."
            )
        first = header + 1
    if header is not None:
        classifier.labels = {j for j, name in enumerate(rows[header].cells) if is_label(name)}
        first = next((i for i in range(header + 1, first) if classifier.is_sample(rows[i])), first)
        first = _past_descriptions(rows, first, classifier)
    if first >= len(rows):
        raise InputError("The file has a header but no rows of data below it.")

    width = mode(
        [len(row.cells) for row in rows[first:] if row.filled > 1] or [len(rows[first].cells)]
    )
    if header is None:
        notes = skipped(rows[:first], "above the data")
        if header_row is None:
            notes.append("No header row was found, so the columns are numbered.")
        return Layout(None, rows[first].line, width, notes, header_row=0)

    is_guessed = header_row is None
    above, heading, below = rows[:header], rows[header], rows[header + 1 : first]
    data = rows[first:]
    names = heading.cells
    line: int | None = heading.line
    notes = []
    if is_guessed and classifier.is_data(heading) and not classifier.names_like_quantities(heading):
        notes.append(f"The numbers in row {line} were taken as the header.")
    over_numbers = classifier.cells(heading)
    unclear = len(set(over_numbers)) < len(over_numbers) or "" in over_numbers[1:]
    if is_guessed and unclear and above and above[-1].filled > 1 and not above[-1].is_remark:
        names = _join_groups(above.pop().cells, names)
        line = None
        notes.append("The header has two rows, which were joined into one name for each column.")
    notes += skipped(above, "above the header")
    notes += skipped(below, "of units or text below the header")
    # pandas writes the name of the first column in a row of its own.
    corner = below[-1].cells[0] if below and below[-1].filled == 1 else ""
    if above and corner and 0 not in classifier.numeric:
        names = [corner, *names[1:]]
    if len(names) == width - 1 and any(row.cells[-1] for row in data if len(row.cells) == width):
        # R's write.table gives the row names no heading.
        starts = [row.cells[0] for row in data]
        has_fractions = any("." in cell and value_of(cell) for cell in starts)
        if len(set(starts)) == len(starts) and not has_fractions:
            names = ["", *names]
            notes.append("The header is one name short, so the first column holds the row names.")
    while names and not names[-1] and len(names) > width:
        names = names[:-1]
    return Layout(names, data[0].line, len(names), notes, line)
