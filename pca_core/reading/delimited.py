"""Splits delimited text, plain or in a gzip or zip file, into rows of cells."""

import codecs
import csv
import gzip
import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as arrow
import pyarrow.csv

from pca_core.data.limits import MAX_UNPACKED_BYTES, check_cells, check_room
from pca_core.errors import InputError
from pca_core.reading.cells import MISSING_MARKERS, decimal_votes, is_plain
from pca_core.reading.header import Layout, Row
from pca_core.wording import count, listing

Opener = Callable[[], IO[bytes]]
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
# How much text is examined at a time.
_STRETCH = 65_536
# The separator is detected cell by cell in Python: in this much text, or else this many lines.
_SEPARATOR_CHARACTERS, _SEPARATOR_LINES = 8_000, 20
# A column goes to Arrow as numbers if its first rows hold nothing else.
_ROWS_TYPED = 30


@dataclass
class Text:
    """A file of delimited text. `skip` counts the lines before the table, such as `sep=;`."""

    open: Opener
    encoding: str
    separator: str = ","
    skip: int = 0
    # A table that is read both ways round is parsed once.
    _parsed: dict[object, list[pa.ChunkedArray] | None] = field(default_factory=dict)

    def notes(self) -> list[str]:
        if self.encoding in ("ascii", "utf-8", "utf-8-sig"):
            return []
        name = self.encoding.upper().replace("CP125", "Windows-125")
        return [f"The text was read as {name}. If names look garbled, set the encoding."]

    def lines(self, header_row: int | None) -> Generator[str, None, None]:
        with io.TextIOWrapper(self.open(), self.encoding, newline="") as stream:
            for k, text in enumerate(stream, 1):
                # Spaces before a line's end would trip the strict parser after a closing quote.
                line = text.lstrip("\ufeff").rstrip("\r\n\x1a").rstrip(" ") + "\n"
                # Above a header that the user chose, a stray quotation mark must not matter.
                yield line.replace('"', "") if k < (header_row or 0) else line

    def rows(self, header_row: int | None) -> Iterator[Row]:
        """Split the lines into cells."""
        line = 1
        with closing(self.lines(header_row)) as lines:
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if line > self.skip:
                        yield Row(line, [cell.strip() for cell in cells])
                    line = reader.line_num + 1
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
        self, layout: Layout, head: list[Row], decimal: str | None, as_text: Collection[int]
    ) -> list[pa.ChunkedArray] | None:
        """Return the data's columns from Arrow's fast parser, or None if the rows are irregular.

        The columns at the positions `as_text` are never parsed as numbers.
        """
        sample = [row.cells for row in head if row.line >= layout.first_line and row.filled]
        sample = sample[:_ROWS_TYPED]
        if self.separator == " " or any(len(cells) != layout.width for cells in sample):
            return None
        votes, _ = decimal_votes(cell for cells in sample for cell in cells[:200])
        pointed = decimal == "." or (
            not decimal and not votes[","] and (votes["."] or self.separator == ",")
        )
        types = tuple(
            pa.float64()
            if pointed
            and j not in as_text
            and all(map(is_plain, set(cells) - set(MISSING_MARKERS)))
            else pa.string()
            for j, cells in enumerate(zip(*sample, strict=True))
        )
        if (key := (layout.first_line, types)) not in self._parsed:
            self._parsed[key] = self._parse(layout.first_line, types)
        return self._parsed[key]

    def _parse(
        self, first_line: int, types: tuple[pa.DataType, ...]
    ) -> list[pa.ChunkedArray] | None:
        """Parse the data with Arrow: as these types or, if a cell does not fit, all as text."""
        names = list(map(str, range(len(types))))
        try:
            with self.open() as stream:
                columns = pyarrow.csv.read_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        skip_rows=first_line - 1,
                        column_names=names,
                        encoding="utf8" if self.encoding.startswith("utf-8") else self.encoding,
                        block_size=max(2**22, 2_000 * len(types)),
                    ),
                    pyarrow.csv.ParseOptions(delimiter=self.separator),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict(zip(names, types, strict=True)),
                        null_values=list(MISSING_MARKERS),
                    ),
                ).columns
        except pa.ArrowInvalid:
            texts = (pa.string(),) * len(types)
            return None if types == texts else self._parse(first_line, texts)
        for j, cells in enumerate(columns):
            if cells.type != pa.string():
                # NumPy can share a column that is in one piece, and its chunks are freed.
                columns[j] = pa.chunked_array([cells.combine_chunks()])
            elif arrow.any(arrow.match_substring_regex(cells, r'\n|^\s+"')).as_py():
                return None  # Arrow lets an unclosed quote swallow the rows after it.
            else:
                columns[j] = arrow.utf8_trim_whitespace(cells)
        return list(columns)


def _check_size(opener: Opener) -> None:
    """Estimate the cells from the separators in stretches across the file, before reading it."""
    with opener() as stream:
        size = stream.seek(0, io.SEEK_END)
        some = b""
        for k in range(16):
            stream.seek(size * k // 16)
            some += stream.read(_STRETCH)
    ends = some.count(b"\n") + max(some.count(mark) for mark in b",;\t|")
    check_cells(size * ends // len(some), 1)


def _is_text(decoded: str) -> bool:
    """Return whether bytes were decoded in a plausible encoding.

    UTF-16 read as another encoding has NULs, and another encoding read as UTF-16 has no lines.
    """
    has_lines = "\n" in decoded or "\r" in decoded
    return "\0" not in decoded[:_STRETCH] and (has_lines or decoded.isascii())


def _decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the encoding, which is detected unless it is given, and the start of the text."""
    if encoding is None:
        possible = charset_normalizer.from_bytes(
            raw, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        # The library ranks by likeness to prose, and would garble a UTF-8 table with δ13C in it.
        readable = (each.encoding for each in possible if _is_text(str(each)))
        encoding = min(readable, key=_ENCODINGS.index, default="")
    with suppress(LookupError, ValueError):
        if "\0" not in (start := raw.decode(encoding)[:_STRETCH]):
            return codecs.lookup(encoding).name, start.removeprefix("\ufeff")
    raise InputError(
        "The file cannot be read as text. Set the encoding that it is in, such as cp1250 or "
        "shift-jis, or save it as UTF-8 CSV or xlsx."
    )


def _detect_separator(start: str) -> str:
    import clevercsv  # Slow to import, and needed only here.

    whole_lines = start.rpartition("\n")[0] or start
    # Comments have separators of their own.
    text = re.sub(r"(?m)^[#!].*\n", "", whole_lines) or whole_lines
    n_lines = max(text.count("\n", 0, _SEPARATOR_CHARACTERS) + 1, _SEPARATOR_LINES)
    sample = "\n".join(text.split("\n")[:n_lines])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter in SEPARATORS else ","


def open_text(opener: Opener, encoding: str | None, separator: str | None) -> Text:
    """Return a file as `Text`, detecting its encoding and separator unless they are given."""
    _check_size(opener)
    with opener() as stream:
        encoding, start = _decode(stream.read(), encoding)
    text = Text(opener, encoding)
    if declared := re.match(r'"?sep=(.)"?[,;]*[\r\n]', start):
        text.skip = 1
        separator = separator or declared[1]
    if separator is None:
        separator = _detect_separator(start)
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise InputError(
            f"The separator must be one character, such as a comma, not {separator!r}."
        )
    text.separator = separator
    return text


# A table inside a gzip or zip file.

_BYTES_UNPACKED_AT_ONCE = 2**22
# A workbook is a zip file too, and holds one of these.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def _member(archive: zipfile.ZipFile) -> str:
    """Return the name of an archive's only file, ignoring hidden ones."""
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not re.search(r"(^|/)(\.[^./]|__MACOSX/)", name)
    ]
    if len(names) != 1:
        raise InputError(
            f"The archive holds {count(len(names), 'file')} ({listing(names) or 'none'}), and it "
            "must hold one table. Unpack it, and open the table."
        )
    return names[0]


def _within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """Return an archive's unpacked content, unless it is too large.

    The size that an archive declares cannot be trusted, so it is measured before anything is kept.
    """
    while stream.read(_BYTES_UNPACKED_AT_ONCE):
        if stream.tell() > MAX_UNPACKED_BYTES:
            raise InputError(
                f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
                "Unpack it yourself, and open it with pca-lens FILE."
            )
        check_room(stream.tell())
    stream.seek(0)
    return stream.read()


def unpacked(opener: Opener) -> Opener | None:
    """Return an opener for the file in a gzip or zip archive; None for any other file."""
    with opener() as stream:
        start = stream.read(4)
        stream.seek(0)
        try:
            if start.startswith(b"\x1f\x8b"):
                content = _within_limit(gzip.GzipFile(fileobj=stream))
            elif start == b"PK\x03\x04" and zipfile.is_zipfile(stream):
                archive = zipfile.ZipFile(stream)
                if _WORKBOOK_PARTS & set(archive.namelist()) or any(
                    name.startswith("xl/") for name in archive.namelist()
                ):
                    return None
                content = _within_limit(archive.open(_member(archive)))
            else:
                return None
        except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(
                f"The archive cannot be unpacked ({error}). It may be cut short or locked with a "
                "password."
            ) from None
    return partial(io.BytesIO, content)
