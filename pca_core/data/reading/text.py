"""Delimited text -> rows of cells."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import IO

import chardet
import pyarrow as pa
import pyarrow.compute as arrow
import pyarrow.csv

from pca_core.data.limits import check_cells
from pca_core.data.reading.cells import PLAIN_GAPS, PLAIN_NUMBER, decimal_votes
from pca_core.data.reading.layout import ROW_NAME_HEADINGS, Layout, Row
from pca_core.errors import InputError

Opener = Callable[[], IO[bytes]]
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@dataclass
class Text:
    open: Opener
    encoding: str
    separator: str = ","
    skip: int = 0

    def _stream(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), self.encoding, newline="")

    def _undecodable(self) -> InputError:
        with self.open() as stream:
            text = stream.read().decode(self.encoding, "replace")
        line = text.count("\n", 0, max(text.find("\ufffd"), 0)) + 1
        return InputError(
            f"Line {line} is not {self.encoding} text. Set the encoding, or save as UTF-8."
        )

    def start(self) -> str:
        try:
            with self._stream() as stream:
                return stream.read(65_536).removeprefix("\ufeff")
        except UnicodeError:
            raise self._undecodable() from None

    def is_plain(self) -> bool:
        """Whether the start is CSV that needs no option and no trimming."""
        usual = self.separator == "," and self.encoding in ("utf-8", "ascii") and not self.skip
        with self.open() as stream:
            return usual and not re.search(
                rb'(?m)(^|,)"?[ \t]|[ \t]"?(,|\r?$)|\xc2\xa0|\r[^\n]|\xef\xbb\xbf',
                stream.read(2**20),
            )

    def rows(self, header_row: int | None) -> Iterator[Row]:
        line = 1
        with self._stream() as stream:
            # Spaces before a line's end would trip the strict parser after a closing quote.
            lines = (text.lstrip("\ufeff").rstrip("\r\n\x1a").rstrip(" ") + "\n" for text in stream)
            # Above a header that the user chose, a stray quotation mark must not matter.
            lines = (
                t.replace('"', "") if k < (header_row or 0) else t for k, t in enumerate(lines, 1)
            )
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if line > self.skip:
                        yield Row(line, [cell.strip() for cell in cells])
                    line = reader.line_num + 1
            except UnicodeError:
                raise self._undecodable() from None
            except csv.Error as error:
                if "field limit" in str(error) and reader.line_num == line:
                    raise InputError(
                        f"Line {line} has a field of over {csv.field_size_limit():,} characters. "
                        "Shorten it or leave out its column, or set the separator."
                    ) from None
                raise InputError(
                    f"The quotation marks in line {line} do not pair up ({error}). Close the "
                    "quote, or double a quotation mark that belongs to the text."
                ) from None

    def columns(
        self, layout: Layout, head: list[Row], decimal: str | None, labels: Collection[str]
    ) -> list[pa.ChunkedArray] | None:
        """The body through Arrow's fast parser, or None if its rows need a closer look."""
        sample = [row.cells for row in head if row.line >= layout.first_line and row.filled][:30]
        if self.separator == " " or any(len(cells) != layout.width for cells in sample):
            return None
        votes, _ = decimal_votes(cell for cells in sample for cell in cells[:200])
        pointed = decimal == "." or (
            not decimal and not votes[","] and (votes["."] or self.separator == ",")
        )
        names = [str(j) for j in range(layout.width)]
        strings = dict.fromkeys(names, pa.string())
        floats = {
            name: pa.float64()
            for name, cells in zip(names, zip(*sample, strict=True), strict=True)
            if pointed and all(cell in PLAIN_GAPS or PLAIN_NUMBER.fullmatch(cell) for cell in cells)
        }
        for types in (strings | floats, strings):
            try:
                table = self._parse(layout, types)
            except (pa.ArrowInvalid, UnicodeError):
                continue
            table = self._with_distinct_labels(table, layout, labels)
            texts = [column for column in table.columns if column.type == pa.string()]
            # Arrow lets an unclosed quote swallow the rows after it.
            if any(arrow.any(arrow.match_substring_regex(c, r'\n|^\s+"')).as_py() for c in texts):
                return None
            return [
                arrow.utf8_trim_whitespace(c) if c.type == pa.string() else c for c in table.columns
            ]
        return None

    def _with_distinct_labels(
        self, table: pa.Table, layout: Layout, labels: Collection[str]
    ) -> pa.Table:
        """With the text of each column of labels or row names whose numbers would merge some."""
        names = layout.names or [f"column {j + 1}" for j in range(layout.width)]
        for j, name in enumerate(names):
            naming = name in labels or (j == 0 and name in ROW_NAME_HEADINGS)
            if naming and table[j].type == pa.float64():
                distinct = len(table[j].unique())
                if distinct < len(table):
                    text = self._parse(layout, {str(j): pa.string()})[0]
                    if len(text.unique()) > distinct:
                        table = table.set_column(j, str(j), text)
        return table

    def _parse(self, layout: Layout, types: dict[str, pa.DataType]) -> pa.Table:
        """The columns in `types`, which names them by their place."""
        with self.open() as stream:
            return pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    skip_rows=layout.first_line - 1,
                    column_names=[str(j) for j in range(layout.width)],
                    encoding="utf8" if self.encoding.startswith("utf-8") else self.encoding,
                    block_size=max(2**22, 2_000 * layout.width),
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=list(PLAIN_GAPS)
                ),
            )


def _check_size(opener: Opener) -> None:
    """Estimate the cells from the separators in stretches across the file, before reading it."""
    with opener() as stream:
        size = stream.seek(0, io.SEEK_END)
        some = b""
        for k in range(16):
            stream.seek(size * k // 16)
            some += stream.read(65_536)
    ends = some.count(b"\n") + max(some.count(mark) for mark in b",;\t|")
    check_cells(size * ends // len(some), 1)


def open_text(opener: Opener, encoding: str | None, separator: str | None) -> Text:
    _check_size(opener)
    if encoding is None:
        with opener() as stream:
            # chardet takes a first name such as PAR1 for the mark of a binary format.
            word = re.match(rb"[A-Za-z0-9]{2,}(?=.)", stream.read(16), re.DOTALL)
            stream.seek(word.end() if word else 0)
            raw = stream.read()
        encoding = chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
        del raw
    if encoding is None:
        raise InputError("This is not a text file, a workbook or Parquet. Save it as CSV or xlsx.")
    try:
        text = Text(opener, codecs.lookup(encoding).name)
        start = text.start()
    except InputError:
        raise
    except (LookupError, ValueError):
        raise InputError(f"{encoding} is not a known encoding. Try utf-8 or cp1252.") from None
    if "\0" in start:
        line = start.count("\n", 0, start.index("\0")) + 1
        raise InputError(
            f"Line {line} holds binary data, not text. Set the encoding, or save as CSV."
        )
    if declared := re.match(r'"?sep=(.)"?[,;]*[\r\n]', start):
        text.skip = 1
        separator = separator or declared[1]
    if separator is None:
        whole_lines = start.rpartition("\n")[0] or start
        # Comments have separators of their own.
        sample = re.sub(r"(?m)^[#!].*\n", "", whole_lines) or whole_lines
        import clevercsv  # Slow to import, and needed only here.

        dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
        separator = dialect.delimiter if dialect and dialect.delimiter in SEPARATORS else ","
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise InputError(
            f"The separator must be one character, such as a comma, not {separator!r}."
        )
    text.separator = separator
    return text
