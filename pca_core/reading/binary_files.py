"""Reads workbooks, and Parquet, Stata and SPSS files.

Native libraries expand these in a child process, which is stopped if it takes too much memory or
time. A few hundred bytes can stand for gigabytes of cells, in more ways than can be foreseen, and a
native library that runs out of memory ends its whole process. So the cost is not predicted, but
watched: unlike the system's own limits, that works alike on Linux, macOS and Windows.

The child is a new interpreter that runs `native` and talks through pipes. `multiprocessing` would
either fork a server's threads or run the caller's script again.
"""

import datetime
import io
import pickle
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as arrow
import pyarrow.parquet

from pca_core.data.features import is_number_type
from pca_core.data.limits import MANY_COLUMNS, check_cells, check_reader, check_room, check_text
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.reading import native
from pca_core.reading.cells import choose_decimal, value_of
from pca_core.reading.header import HEAD_ROWS, Row
from pca_core.reading.table import are_names
from pca_core.wording import count, listing

# The child process.

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKS = 0.01
_OUT_OF_MEMORY = (
    "The file's reader ran out of memory, or crashed. Delete stray cells far from the table and "
    "long texts that repeat, or save the table as CSV."
)


class _Unreadable(Exception):
    """The library rejected the file. The message is the library's own."""


def _exchange(requests: IO[bytes], answers: IO[bytes], call: object) -> Any:
    with requests:
        pickle.dump(call, requests, pickle.HIGHEST_PROTOCOL)
    return pickle.load(answers)


def _watched(call: object, file_size: int, cells: int) -> Any:
    """Send a call to a new child process, and check its memory and time until it answers."""
    command = [sys.executable, "-P", native.__file__]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            assert child.stdin and child.stdout
            # On Windows, a virtual environment's Python is only a launcher, with another ID.
            reader = psutil.Process(int(child.stdout.readline() or child.pid))
            answer = thread.submit(_exchange, child.stdin, child.stdout, call)
            while not wait([answer], _SECONDS_BETWEEN_CHECKS).done:
                with suppress(psutil.Error):  # It has just ended.
                    memory, seconds = reader.memory_info().rss, sum(reader.cpu_times()[:2])
                    check_reader(memory, seconds, file_size, cells)
            return answer.result()
        finally:
            child.kill()


def _guarded(function: Callable[..., T], content: bytes, *arguments: object, cells: int = 0) -> T:
    """Return `function(content, *arguments)`, for a function of `native` and a file's content.

    `cells` is the size that the file declares for its table, if it does. A file that passes the
    limits of `check_reader`, or crashes its library, raises an `InputError`.
    """
    call = sys.path, function.__name__, (content, *arguments)
    try:
        result, error = _watched(call, len(content), cells)
    except (EOFError, MemoryError, OSError, pickle.UnpicklingError, psutil.Error):
        raise InputError(_OUT_OF_MEMORY) from None
    if error is not None:
        raise _Unreadable(error)
    return cast(T, result)


# Workbooks.

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ERROR_CELL = re.compile(rb'(?s)<(?:\w+:)?c( [^>]*t="e"[^>/]*)>(.*?)</(?:\w+:)?c>')
_FORMULA_CELL = re.compile(rb"(?s)<(?:\w+:)?c( [^>/]*)>\s*(<(?:\w+:)?f\b.*?)</(?:\w+:)?c>")
_ADDRESS = re.compile(rb' r="([A-Z]{1,3}\d{1,9})"')
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)<")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(letters)))


def _put(cells: list[list[Any]], address: bytes, text: str) -> None:
    """Write a text into the cell at an address such as B7, if the sheet has that cell."""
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
    """Return a note on the sheet's hidden rows and columns, if it has any."""
    rows = 0
    columns = 0
    for tag, text in re.findall(rb'<(?:\w+:)?(row|col)( [^>]*hidden="(?:1|true)"[^>]*)>', xml):
        span = {name: int(value) for name, value in re.findall(rb' (r|min|max)="(\d{1,9})"', text)}
        if tag == b"row":
            rows += span.get(b"r", 0) <= height
        else:
            columns += max(min(span.get(b"max", 0), width) - span.get(b"min", 1) + 1, 0)
    hidden = [count(n, f"hidden {noun}") for n, noun in ((rows, "row"), (columns, "column")) if n]
    return [f"The sheet has {listing(hidden)}, read like the rest."] if hidden else []


def _text(value: Any, decimal: str) -> str:
    """Write a workbook's value as a CSV file with this decimal mark would hold it."""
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
        sheets = _guarded(native.worksheets, content, HEAD_ROWS if sheet is None else 0)
        names = list(sheets)
        if sheet is None:
            ranks = {name: (visible, _numbers_in(head)) for name, (visible, head) in sheets.items()}
            sheet = max(names, key=ranks.__getitem__, default="")
        if sheet not in names:
            raise InputError(
                f"There is no sheet named {sheet}. The sheets are {listing(names, 12)}."
            )
        cells, xml, book_xml = _guarded(native.worksheet, content, sheet)
    except _Unreadable as error:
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
    notes = []
    if others:
        notes.append(f"Read the sheet {sheet}. The workbook also has {listing(others, 12)}.")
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
    rows = [Row(i, [_text(v, decimal) for v in row]) for i, row in enumerate(cells, 1)]
    return sheet, rows, decimal, notes


def sheet_names(stream: IO[bytes]) -> list[str]:
    """List a workbook's worksheets. The list is empty for anything but a workbook that opens."""
    if (start := stream.read(4)) not in WORKBOOK_STARTS:
        return []
    try:
        return list(_guarded(native.worksheets, start + stream.read(), 0))
    except (InputError, _Unreadable):
        return []


# Stata and SPSS files, whose numbers may stand for dates, ratings or groups.

_STATA_DATE = re.compile(r"%-?(?:t([cCdwmqhy])|d)")
_SPSS_DATE = re.compile(r"[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS")
_MONTHS_IN = {"m": 1, "q": 3, "h": 6, "y": 12}
_FEWEST_RATINGS = 3
_FEWEST_QUESTIONS = 3
_RATING = re.compile(
    r"(?i)\b((dis)?agree|(dis|un)?satisfied|(un)?likely|(un)?important|strongly|somewhat"
    r"|not at all|never|rarely|sometimes|often|always|poor|good|excellent)\b"
)
# This must be a whole value label, or a whole part of one, as in "8. Refused (volunteered)".
_NO_ANSWER = re.compile(
    r"(?i)(^|[/,;:(]| or | - )[\W\d]*"
    r"((i )?(don.?t|do not|does not|doesn.?t) know.*|no answer.*|not applicable.*|dk|n/?a"
    r"|refus(e[ds]?|al)( to (answer|say|respond))?|(answer|respondent) refused"
    r"|((system|user).)?missing( (data|values?|by design))?)"
    r"\W*($|[/,;:(]| or | - )"
)


def _dates(values: Array, display_format: str) -> Array | None:
    """Return the dates that numbers stand for, or None if their format is not a date's."""

    def after(epoch: str, counts: Array, unit: str) -> Array:
        return np.asarray(np.datetime64(epoch) + counts.astype(f"timedelta64[{unit}]"), "M8[us]")

    if _SPSS_DATE.match(display_format):
        return after("1582-10-14", values, "s")
    if not (found := _STATA_DATE.match(display_format)):
        return None
    period = found[1] or "d"
    if period in _MONTHS_IN:
        return after("0000-01" if period == "y" else "1960-01", values * _MONTHS_IN[period], "M")
    if period == "w":
        # Stata's years have exactly 52 weeks, and each starts on 1 January.
        years, weeks = np.divmod(values, 52)
        return np.asarray(after("1960", years, "Y") + weeks.astype("timedelta64[W]"))
    return after("1960-01-01", values, "D" if period == "d" else "ms")


def _answers(words: Mapping[Any, str]) -> dict[float, str]:
    """Return the value labels by rising code, without those such as 9 for Don't know."""
    codes = sorted(
        code for code in words if not isinstance(code, str) and not _NO_ANSWER.search(words[code])
    )
    return {code: words[code] for code in codes}


def _is_rating(answers: Mapping[float, str], measure: str, n_questions: int) -> bool:
    """Return whether codes are ratings. `n_questions` variables have the same answers.

    Stata declares no level of measurement, and SPSS fills in "nominal" or "scale" unasked, so only
    "ordinal" settles it.
    """
    if measure == "ordinal":
        return len(answers) > 1
    if len(answers) < _FEWEST_RATINGS:
        return False
    worded = sum(bool(_RATING.search(word)) for word in answers.values()) > 1
    if measure == "nominal":
        return worded and n_questions >= _FEWEST_QUESTIONS
    return worded or n_questions >= _FEWEST_QUESTIONS


def _apply_value_labels(
    frame: pd.DataFrame, about: Any, is_label: Callable[[str], bool], file_size: int
) -> list[str]:
    """Give fully labeled columns their words, unless they are ratings, and return notes.

    In the columns that keep their codes, an answer such as Don't know becomes a missing value.
    """
    answers = {name: _answers(words) for name, words in about.variable_value_labels.items()}
    uses = Counter(tuple(each.items()) for each in answers.values())
    ratings, worded = [], []
    text_size = 0
    unanswered: dict[str, None] = {}
    for name, words in about.variable_value_labels.items():
        column = frame[name]
        if column.isna().all():
            continue
        scale = answers[name]
        all_labeled = column.dropna().isin(list(words)).all()
        measure, n_questions = about.variable_measure[name], uses[tuple(scale.items())]
        is_rating = not is_label(name) and _is_rating(scale, measure, n_questions)
        if is_rating or not all_labeled:
            skipped = column.isin([code for code in words if _NO_ANSWER.search(words[code])])
            frame[name] = column.mask(skipped)
            unanswered |= {f"“{words[code]}”": None for code in column[skipped].unique()}
            if all_labeled:
                ratings.append(name)
        else:
            text_size += sum(len(words[code]) * n for code, n in column.value_counts().items())
            check_text(text_size, file_size)
            frame[name] = column.map(words).astype("str")
            worded.append(name)
    notes = []
    if ratings:
        notes.append(f"Read as rating scales, by their codes: {listing(ratings, 6)}.")
    if unanswered:
        notes.append(f"Read as missing, for being no rating: {listing(unanswered)}.")
    if worded:
        notes.append(f"Read as labels, by their value labels: {listing(worded, 6)}.")
    return notes


def _read_statistical(
    stream: IO[bytes],
    kind: str,
    is_label: Callable[[str], bool],
    encoding: str | None,
    notes: list[str],
) -> pd.DataFrame:
    """Read a file of the `kind` Stata or SPSS, with its missing values and dates."""
    content = stream.read()
    try:
        frame: pd.DataFrame
        frame, about = _guarded(native.statistical, content, kind, encoding)
    except _Unreadable as error:
        raise InputError(
            f"The {kind} file is damaged, or in another encoding ({error}). Save it again, or set "
            "the encoding."
        ) from None
    check_cells(*frame.shape)
    notes += _apply_value_labels(frame, about, is_label, len(content))
    frame = frame.infer_objects()
    # pyreadstat converts only the formats that it knows letter for letter.
    for name, display_format in about.original_variable_types.items():
        if is_number_type(frame[name].dtype):
            dates = _dates(frame[name].to_numpy(float), display_format or "")
            if dates is not None:
                frame[name] = dates
    return frame


# Files whose columns have types: Parquet, Stata and SPSS.

# A text file may start with these letters too, but has no page header after them.
_PARQUET = b"PAR1"
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00")
_SPSS = re.compile(rb"\$FL[23]@\(#\)")


def _with_texts(table: pa.Table, is_label: Callable[[str], bool]) -> pa.Table:
    """Turn JSON into text, and so too an integer label whose distinct values pandas would merge.

    It holds integers with missing values as floats, which round long IDs.
    """
    for j, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if isinstance(cells.type, pa.JsonType):
            table = table.set_column(j, name, cells.cast(cells.type.storage_type))
        elif is_label(name) and pa.types.is_integer(cells.type) and cells.null_count:
            as_floats = cells.cast(pa.float64(), safe=False)
            if len(as_floats.unique()) < len(cells.unique()) and not table.schema.pandas_metadata:
                table = table.set_column(j, name, cells.cast(pa.string()))
    return table


def _category_bytes(cells: pa.Array) -> int:
    """Return the bytes that categories take once their text stands in every cell that uses it."""
    if isinstance(cells, pa.ExtensionArray):
        return _category_bytes(cells.storage)
    if isinstance(cells, pa.DictionaryArray):
        lengths = arrow.binary_length(cells.dictionary).take(cells.indices)
        return int(arrow.sum(lengths, min_count=0).as_py())
    if isinstance(cells, pa.StructArray):
        return sum(map(_category_bytes, cells.flatten()))
    return _category_bytes(cells.values) if pa.types.is_nested(cells.type) else 0


def _read_parquet(stream: IO[bytes], is_label: Callable[[str], bool]) -> pd.DataFrame:
    try:
        declared = pyarrow.parquet.read_metadata(stream)
        check_cells(declared.num_rows, declared.num_columns)
        stream.seek(0)
        cells = declared.num_rows * declared.num_columns
        table = pa.ipc.open_stream(_guarded(native.parquet, stream.read(), cells=cells)).read_all()
        check_room(table.get_total_buffer_size())
        chunks = (chunk for column in table.columns for chunk in column.chunks)
        check_text(sum(map(_category_bytes, chunks)), stream.tell())
        return _with_texts(table, is_label).to_pandas(split_blocks=True, self_destruct=True)
    except InputError:
        raise
    except MemoryError:  # Arrow's is an `ArrowException` too.
        raise InputError(_OUT_OF_MEMORY) from None
    except (_Unreadable, pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Export it again.") from None


def read_typed(
    stream: IO[bytes], is_label: Callable[[str], bool], encoding: str | None, notes: list[str]
) -> pd.DataFrame | None:
    """Read a Parquet, Stata or SPSS file. Return None for any other kind of file."""
    start = stream.read(16)
    stream.seek(max(stream.seek(0, io.SEEK_END) - len(_PARQUET), 0))
    end = stream.read()
    stream.seek(0)
    if start.startswith(_PARQUET) and (start[4:5] == b"\x15" or end == _PARQUET):
        frame = _read_parquet(stream, is_label)
    elif _STATA.match(start):
        frame = _read_statistical(stream, "Stata", is_label, encoding, notes)
    elif _SPSS.match(start):
        frame = _read_statistical(stream, "SPSS", is_label, encoding, notes)
    else:
        return None
    if frame.shape[1] > MANY_COLUMNS:
        frame = frame.copy()  # This joins the columns into one block.
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
        texts = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.StringDtype)]
        if texts and not is_label(str(texts[0])) and are_names(pd.Index(frame[texts[0]])):
            frame = frame.set_index(texts[0])
    return frame
