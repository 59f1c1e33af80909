"""Reads columns of text cells as numbers, in the notations that people use.

A cell may have thousands separators, a decimal comma, a currency, a unit or a detection limit. A
column whose cells are mostly numbers is numeric, and its other cells are missing values. Any other
column is a label. `cell_notes` reports both.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.numerics.arrays import Array, sample_rows
from pca_core.wording import count, listing

# These mean a missing value to everyone, and get no note.
MISSING_MARKERS = ("", "NA", "NaN", "nan")
# A number that can be neither a code with leading zeros nor a date of eight digits.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,6}|[1-9]\d{8,}|\d*\.\d+)([eE][-+]?\d+)?")
_MISSING = re.compile(r"(?i)|n[/.]?[ad]\.?|nan|null|none|missing|<na>|[-–—?.*]+|#[\w/]+[!?]?|\\n")
_MONEY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|SEK|NOK|DKK|INR)"
_CELL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<money>{_MONEY})? ?(?P<late>[-+]?)"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?\.?|[.,][0-9]+)(?P<power>[eE][-+]?[0-9]+)?(?P<last>-?)"
    r"(?P<space> ?)(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹₩₽₺])(?:[^\W\d_]|[/°·.$]){0,11}[23]?)?"
)
_NOTATION = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}((,\d\d)*,\d{3}|([,' ]\d{3})+))(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "\u2010": "-", "’": "'", "\u200b": "", "\ufeff": ""}
)
_BELOW_LIMIT = re.compile(
    r"(?i)(?:<=?|≤) ?(?P<limit>.+)|b\.?d\.?l\.?|below (the )?(lod|loq|detection.*)"
)
_RANGE = re.compile(r"\d[\d.,]*( ?([-–]|to) ?\d[\d.,]*|\+)( ?[^\W\d]+)?")
_NUMBERED_NAME = re.compile(r"\d+[^\W\d]*")
# Other markers of a missing value, such as "none" and "-", can name a group.
_NOT_AVAILABLE = re.compile(r"(?i)n[/.]?a\.?|nan|null|<na>|\.|#[\w/]+[!?]?|\\n")
_LONGEST_NUMBER = 60
# With a smaller share of numbers among its sampled cells, a column is text and needs no note.
_CELLS_SAMPLED, _LEAST_SHARE_OF_NUMBERS = 300, 0.2
# Cells in another unit become missing values, so they must be few.
_LEAST_SHARE_IN_ONE_UNIT = 0.8
_MOST_DOSES = 12
_LEAST_SHARE_OF_RANGES = 0.1
_EXACT_INTEGERS = 2**53
MARKS = {".": "point", ",": "comma"}
_EXAMPLES_IN_NOTE = 3
# Limits on the search for the decimal mark. The votes are those of one column.
_COLUMNS_JUDGED, _CELLS_JUDGED, _FLOATS_JUDGED, _ENOUGH_VOTES = 500, 20_000, 50, 20


def is_missing(cell: str) -> bool:
    """Return whether a cell is empty, or marks a missing value, as n/a and #DIV/0! do."""
    return bool(_MISSING.fullmatch(cell))


def _split(cell: str) -> tuple[str, str, str, str] | None:
    """Return a cell's sign, digits, exponent and unit, or None if it is no number."""
    if len(cell) > _LONGEST_NUMBER:
        return None
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY).strip()
    cell = cell.removeprefix("'")
    if cell.startswith('="'):
        cell = cell[2:-1]
    if bracketed := re.fullmatch(rf"({_MONEY}?) ?\((.+)\)", cell):
        cell = f"-{bracketed[1]}{bracketed[2]}"
    if not (found := _CELL.fullmatch(cell)):
        return None
    sign = found["sign"] + found["late"] + found["last"]
    unit = found["unit"] or ""
    code = (
        not found["space"] and found["digits"].isdigit() and re.fullmatch("[A-Z]|st|nd|rd|th", unit)
    )
    # In 1-ctl, the hyphen joins the parts of a name, and is no trailing minus.
    hyphenated = found["last"] and not found["space"] and unit[:1].isalpha()
    if len(sign) > 1 or code or hyphenated:
        return None
    return sign, found["digits"], found["power"] or "", (found["money"] or "") + unit


def parse(cell: str, decimal: str) -> tuple[float, str] | None:
    """Return a cell's value and unit, or None if it is no number under this decimal mark."""
    parts = _split(cell)
    if not parts or not _NOTATION[decimal].fullmatch(parts[1]):
        return None
    sign, digits, power, unit = parts
    return float(sign + re.sub(rf"[^\d{decimal}]", "", digits).replace(",", ".") + power), unit


def is_plain(cell: str) -> bool:
    """Return whether a cell is a bare number. Most are, and need no `_split`."""
    return len(cell) <= _LONGEST_NUMBER and cell.isascii() and bool(_PLAIN_NUMBER.fullmatch(cell))


def value_of(cell: str) -> float | None:
    """Return a cell's value under whichever decimal mark it allows, or None for text."""
    if is_plain(cell):
        return float(cell)
    found = parse(cell, ".") or parse(cell, ",")
    return found[0] if found else None


def unit_of(cell: str) -> str:
    parts = None if is_plain(cell) else _split(cell)
    return parts[3] if parts else ""


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_MONEY, unit))


def decimal_votes(cells: Iterable[str]) -> tuple[Counter[str], str]:
    """Count, for each decimal mark, the cells that are numbers under that mark alone.

    Also return the first ambiguous cell, such as 1,234, or an empty text if there is none.
    """
    votes = Counter[str]()
    doubtful = ""
    for cell in cells:
        if "." in cell or "," in cell:
            point = parse(cell, ".")
            comma = parse(cell, ",")
            if point and comma:
                doubtful = doubtful or cell
            elif point or comma:
                votes["." if point else ","] += 1
                if votes.total() >= _ENOUGH_VOTES:
                    break
    return votes, doubtful


def texts_judged(cells: pa.ChunkedArray) -> list[str]:
    """Return those of a column's first cells that have a point or a comma, as texts."""
    if cells.type != pa.string():
        return list(map(str, cells[:_FLOATS_JUDGED].to_pylist()))
    first = cells[:_CELLS_JUDGED]
    return list(first.filter(arrow.match_substring_regex(first, "[.,]")).to_pylist())


def choose_decimal(columns: Iterable[Iterable[str]], separator: str) -> tuple[str, list[str]]:
    """Return the decimal mark of a whole file, and a note if it is a comma or in doubt."""
    votes = Counter[str]()
    doubtful = ""
    for cells in islice(columns, _COLUMNS_JUDGED):
        found, unclear = decimal_votes(islice(cells, _CELLS_JUDGED))
        votes += found
        doubtful = doubtful if "," in doubtful else unclear or doubtful
    if votes:
        mark = "," if votes[","] > votes["."] else "."
        sure = len(votes) == 1 or not doubtful
    else:
        mark = "," if separator == ";" and "," in doubtful else "."
        sure = not doubtful or (separator == "," and "," not in doubtful)
    if sure or not (meaning := parse(doubtful, mark)):
        return mark, ["The decimal mark was taken to be a comma."] if mark == "," else []
    return mark, [
        f"{doubtful} could be read two ways. The decimal mark was taken to be a {MARKS[mark]}, "
        f"which makes it {meaning[0]:.15g}. Set the decimal mark if that is wrong."
    ]


@dataclass
class Column:
    """A column's cells, and what they were read as.

    `numbers` is None for a label. If the label resembles numbers, `why` gives the reason for a
    note, which labels of one `why_kind` share. A label `may_name` the rows unless it looks like a
    measurement that could not be read.

    `words` has the positions of the texts that became missing values. `n_below` values under a
    detection limit were read as `below_as`.
    """

    name: str
    cells: pa.ChunkedArray
    numbers: Array | None = None
    why: str = ""
    why_kind: str = "code"
    may_name: bool = True
    unit: str = ""
    words: Sequence[int] = field(default_factory=list)
    n_below: int = 0
    below_as: str = ""


def _why_codes(name: str, some: list[str]) -> str:
    """Return why a column of digits holds codes or dates, or an empty text if it does not."""
    if not some or not all(cell.isascii() and cell.isdigit() for cell in some):
        return ""
    if padded := [cell for cell in some if cell[0] == "0" and len(cell) > 1]:
        return f"its values have leading zeros, such as {padded[0]}"
    dated = all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d", cell) for cell in some)
    return "its values are dates" if dated and re.search("(?i)dat|day|time", name) else ""


def _limit_of(cell: str, decimal: str) -> tuple[float, str] | None:
    """Return the detection limit and its unit, for a cell such as `<0.5`."""
    below = _BELOW_LIMIT.fullmatch(cell)
    return parse(below["limit"], decimal) if below and below["limit"] else None


def read_with_limits(
    name: str, cells: pa.ChunkedArray, decimal: str, share: float, words: str
) -> Column:
    """Read a column, replacing each value below a detection limit by `share` of that limit."""
    if cells.type != pa.string():
        return read_column(name, cells, decimal)
    texts = {}
    for text in cells.filter(arrow.match_substring_regex(cells, "^[<≤]")).unique().to_pylist():
        if limit := _limit_of(text, decimal):
            texts[text] = f"{repr(share * limit[0]).replace('.', decimal)} {limit[1]}".strip()
    if not texts:
        return read_column(name, cells, decimal)
    at = arrow.index_in(cells, pa.array(texts))
    column = read_column(
        name, arrow.coalesce(arrow.take(pa.array(texts.values()), at), cells), decimal
    )
    if column.numbers is None:
        # Groups such as <18 and 18-65 stay as they are written.
        return read_column(name, cells, decimal)
    return replace(column, n_below=len(at) - at.null_count, below_as=words)


def read_column(name: str, cells: pa.ChunkedArray, decimal: str) -> Column:
    """Read a column as numbers or as a label, by Arrow's fast conversion if that succeeds."""
    if cells.type == pa.float64():
        return Column(name, cells, cells.to_numpy())
    present = arrow.if_else(arrow.is_in(cells, pa.array(MISSING_MARKERS)), None, cells)
    filled = present.drop_null()
    some = filled.take(sample_rows(len(filled), _CELLS_SAMPLED)).to_pylist()
    if why := _why_codes(name, some):
        return Column(name, cells, why=why, may_name="leading zeros" in why)
    if decimal == "." or not arrow.any(arrow.match_substring(filled, ".")).as_py():
        try:
            pointed = present if decimal == "." else arrow.replace_substring(present, ",", ".")
            return Column(name, cells, pointed.cast(pa.float64()).to_numpy())
        except pa.ArrowInvalid:
            pass
    some = [cell for cell in some if not is_missing(cell)]
    if some and sum(value_of(cell) is not None for cell in some) < _LEAST_SHARE_OF_NUMBERS * len(
        some
    ):
        return Column(name, cells)
    return _read_cell_by_cell(Column(name, cells), present, decimal)


def merges(column: Column) -> bool:
    """Return whether cells that differ as text, such as 1.1 and 1.10, are equal as numbers."""
    if column.numbers is None or column.cells.type != pa.string():
        return False
    texts = {"" if is_missing(text) else text for text in column.cells.unique().to_pylist()}
    return len(texts) > len(np.unique(column.numbers))


def read_label(name: str, cells: pa.ChunkedArray, decimal: str) -> Column:
    """Read a label as numbers if they say all that its text does, and otherwise as text."""
    column = read_column(name, cells, decimal)
    if column.numbers is None or column.unit or merges(column):
        return Column(name, cells)
    lost = cells.take(pa.array(column.words, pa.int64())).unique().to_pylist()
    rounded = np.any(np.abs(column.numbers) >= _EXACT_INTEGERS)
    return (
        Column(name, cells) if rounded or not all(map(_NOT_AVAILABLE.fullmatch, lost)) else column
    )


def _why_groups(numbers: Counter[str], others: Counter[str], with_unit: bool) -> str:
    """Return why a column's texts name groups, or an empty text if they do not.

    Ranges such as 18-65 do, and so does a recurring word among a few doses, such as Control beside
    10 mg. `numbers` and `others` count the cells that are numbers, and the rest.
    """
    ranges = Counter({text: n for text, n in others.items() if _RANGE.fullmatch(text)})
    if ranges.total() >= max(2, _LEAST_SHARE_OF_RANGES * (numbers + others).total()):
        return f"it holds ranges, such as “{next(iter(ranges))}”"
    if not numbers or len(numbers) > min(_MOST_DOSES, numbers.total() / 2):
        return ""
    # Without a unit, a rare word among a few numbers is more likely an answer that was refused.
    fewest = 2 if with_unit else max(2, 0.75 * float(np.median(list(numbers.values()))))
    for text, n in others.most_common():
        is_word = not is_missing(text) or (with_unit and text.lower() == "none")
        if n >= fewest and is_word and not _BELOW_LIMIT.fullmatch(text) and value_of(text) is None:
            return f"it names groups, such as “{text}” and “{next(iter(numbers))}”"
    return ""


def _read_cell_by_cell(column: Column, present: pa.ChunkedArray, decimal: str) -> Column:
    """Read a column whose cells have units, words or other notation among the numbers."""
    encoded = present.fill_null("").combine_chunks().dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    codes = encoded.indices.to_numpy()
    times = np.bincount(codes, minlength=len(texts)).tolist()
    parsed = [parse(text, decimal) for text in texts]
    units = Counter[str]()
    quantities = Counter[str]()
    others = Counter[str]()
    for text, found, n in zip(texts, parsed, times, strict=True):
        if found:
            units[found[1]] += n
            quantities[text] = n
        elif text:
            others[text] = n
    words = Counter({text: n for text, n in others.items() if not is_missing(text)})
    mostly_words = words.total() > units.total()
    if not mostly_words and (why := _why_groups(quantities, others, any(units))):
        return replace(column, why=why, why_kind="groups")
    if mostly_words:
        example = words.most_common(1)[0][0]
        column.may_name = False
        column.why_kind = "words" if value_of(example) is None else "decimal"
        column.why = (
            f"its numbers, such as {example}, do not use the file's decimal {MARKS[decimal]}"
            if value_of(example) is not None
            else f"most of its cells, such as “{example}”, are not numbers"
        )
        if _BELOW_LIMIT.fullmatch(example):
            column.why_kind = "limit"
            column.why = f"most of its cells, such as “{example}”, are below a detection limit"
        return column

    accepted = {unit for unit, _ in units.most_common(1)}
    if len(named := set(units) - {""}) == 1:
        # A bare number is in the unit that the column's name gives, or in its only currency.
        unit = next(iter(named))
        if is_currency(unit) or re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", column.name):
            accepted = set(units)
    if sum(units[unit] for unit in accepted) < _LEAST_SHARE_IN_ONE_UNIT * units.total():
        kinds = ", ".join(
            f"{n:,} {f'in {unit}' if unit else 'without one'}" for unit, n in units.most_common(4)
        )
        column.why_kind = "units"
        column.may_name = all(map(_NUMBERED_NAME.fullmatch, quantities))
        column.why = f"it mixes units ({kinds}). Convert them to one unit to use it in the PCA"
        return column
    numbers = np.array([found[0] if found and found[1] in accepted else np.nan for found in parsed])
    column.numbers = numbers[codes]
    column.unit = max(accepted, default="")
    column.words = np.flatnonzero(
        (np.isnan(numbers) & (np.array(texts, object) != ""))[codes]
    ).tolist()
    return column


def plain_floats(cells: pa.ChunkedArray) -> tuple[Array, Array]:
    """Return the values of the texts that are plain numbers, NaN for others, and a mask of them."""
    plain = arrow.match_substring_regex(cells, f"^(?:{_PLAIN_NUMBER.pattern})$")
    return arrow.if_else(plain, cells, None).cast(pa.float64()).to_numpy(), plain.to_numpy()


def plain_numbers_at_once(
    columns: list[pa.ChunkedArray], spared: Collection[int]
) -> list[pa.ChunkedArray]:
    """Convert the text columns that hold only plain numbers to floats, except the `spared`.

    On a wide table, this is far faster than looking at one column after another.
    """
    positions = [
        j for j, cells in enumerate(columns) if cells.type == pa.string() and j not in spared
    ]
    if not positions:
        return columns
    chunks = [chunk for j in positions for chunk in columns[j].chunks]
    numbers, plain = plain_floats(pa.chunked_array(chunks, pa.string()))
    shape = len(positions), len(columns[0])
    converted = list(columns)
    for j, values, are_plain in zip(
        positions, numbers.reshape(shape), plain.reshape(shape), strict=True
    ):
        if are_plain.all():
            converted[j] = pa.chunked_array([values])
    return converted


def _label_notes(columns: Sequence[Column]) -> list[str]:
    """Return one note for each kind of reason for which columns became labels."""
    by_kind: dict[str, list[Column]] = {}
    for column in columns:
        if column.why:
            by_kind.setdefault(column.why_kind, []).append(column)
    notes = []
    for first, *others in by_kind.values():
        note = f"{first.name} is a label, because {first.why}."
        if others:
            note += (
                f" The same goes for {count(len(others), 'more column')}: "
                f"{listing(each.name for each in others)}."
            )
        notes.append(note)
    return notes


@dataclass(frozen=True)
class _MissingCells:
    """The texts of one column that were read as missing, and their positions among the rows."""

    column: str
    rows: Array
    texts: list[str]


def _first_texts(found: Sequence[_MissingCells]) -> list[str]:
    return [text for missing in found for text in missing.texts[:_EXAMPLES_IN_NOTE]]


def _missing_note(found: Sequence[_MissingCells], index: pd.Index, reason: str) -> str:
    total = sum(len(missing.rows) for missing in found)
    examples = [
        f"“{text[:40]}” in row {index[row]}" + (f" of {missing.column}" if len(found) > 1 else "")
        for missing in found[:_EXAMPLES_IN_NOTE]
        for text, row in islice(
            zip(missing.texts, missing.rows, strict=True), max(_EXAMPLES_IN_NOTE // len(found), 1)
        )
    ]
    where = listing(missing.column for missing in found)
    return f"In {where}, {count(total, 'cell')} read as missing {reason}: {', '.join(examples)}."


def cell_notes(columns: Sequence[Column], keep: Array, index: pd.Index, decimal: str) -> list[str]:
    """Write a note for each kind of change that reading made to the cells.

    `keep` marks the cells' rows that are in the table, and `index` names those.
    """
    positions = np.cumsum(keep) - 1
    below: list[_MissingCells] = []
    others: list[_MissingCells] = []
    for column in columns:
        words = np.array([at for at in column.words if keep[at]], int)
        if not len(words):
            continue
        texts = column.cells.take(words).to_pylist()
        is_below = np.array([bool(_BELOW_LIMIT.fullmatch(text)) for text in texts])
        for found, which in ((below, is_below), (others, ~is_below)):
            if which.any():
                rows = positions[words[which]]
                found.append(_MissingCells(column.name, rows, list(compress(texts, which))))
    notes = _label_notes(columns)
    if others:
        reason = "for not being a number"
        if any(parse(text, decimal) for text in _first_texts(others)):
            reason = "for being in another unit, or no number"
        notes.append(_missing_note(others, index, reason))
    if below:
        if any(_limit_of(text, decimal) for text in _first_texts(below)):
            advice = (
                "To keep them, read them as half the limit or as the limit "
                '(below_limit="half" or "limit").'
            )
        else:
            advice = (
                "They give no number, so fill the missing values with half the minimum to keep "
                "their rows."
            )
        note = _missing_note(below, index, "for being below a detection limit")
        notes.append(f"{note} {advice}")
    if replaced := [column for column in columns if column.n_below]:
        total = count(sum(column.n_below for column in replaced), "value")
        notes.append(
            f"In {listing(column.name for column in replaced)}, {total} below a detection limit "
            f"read as {replaced[0].below_as}."
        )
    return notes
