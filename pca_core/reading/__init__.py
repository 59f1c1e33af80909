"""Reads a file, as people and programs save it, into a `Dataset`.

The bytes become rows of cells (`delimited`, `binary_files`). Among those, `header` finds the column
names, `cells` reads the numbers, and `table` assembles a frame; `frames` runs these stages, with
`transposing` where the samples are in columns. Then `columns` chooses the measurements, `shape`
pivots, `samples` joins a sample sheet, and `roles` sets IDs, times and codes aside as labels.

Each stage writes a note on whatever it skips or reinterprets. The thresholds of the guesses are
conventions, not statistical tests: tests/reading holds the files that each must tell apart.
"""

import hashlib
import io
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, cast

import pandas as pd

from pca_core.data.dataset import Dataset, Naming, Origin, rows_are_numbered
from pca_core.data.labels import roles_of
from pca_core.data.partitions import open_parquet
from pca_core.errors import InputError
from pca_core.reading.binary_files import sheet_names
from pca_core.reading.columns import EVERY
from pca_core.reading.delimited import Opener
from pca_core.reading.frames import Read, TableFile, with_columns
from pca_core.reading.options import ReadOptions, outline_of
from pca_core.reading.roles import with_decisions, with_guesses
from pca_core.reading.samples import texts_in, with_samples
from pca_core.reading.second_table import lined_up
from pca_core.reading.shape import pivoted, suggestions

Source = Path | bytes


def opener_of(source: Source) -> Opener:
    """Return a function that opens the file anew, since reading passes over it several times."""
    if isinstance(source, bytes):
        return partial(io.BytesIO, source)

    def open_file() -> IO[bytes]:
        try:
            return source.open("rb")
        except OSError as error:
            raise InputError(
                f"{source} cannot be opened: {error.strerror}. Check the path."
            ) from None

    return open_file


def read_sample_sheet(source: Source, name: str) -> pd.DataFrame:
    try:
        return TableFile(opener_of(source), name, ReadOptions(), only_labels=True).read().frame
    except InputError as error:
        raise InputError(f"The sample sheet {name} cannot be read. {error}") from None


def _read_parquet_folder(path: Path, name: str, options: ReadOptions, with_sheet: bool) -> Dataset:
    """Read a folder of Parquet files, or a pattern for them, as a Dask table."""
    if options.transpose or options.pivot or with_sheet:
        raise InputError(
            "Transposing, pivoting and a sample sheet cannot run on a Parquet folder. Open a "
            "single file."
        )
    parts = open_parquet(str(path))
    # The types alone decide, so no partition is read for this.
    types = pd.DataFrame(columns=parts.columns).astype(parts.dtypes)
    chosen = with_columns(Read(types, []), replace(options, columns=options.columns or EVERY), ())
    left_out = chosen.selection.rivals if chosen.selection else ()
    labels = roles_of(options.labels, [*options.labels, *chosen.labels, *sorted(left_out)])
    return Dataset(
        parts,
        name=name,
        labels=labels,
        names=options.names,
        subject=options.subject,
        replicates=options.replicates,
        ordered=options.ordered,
    )


def _layout(read: Read) -> dict[str, Any]:
    """Return the options that spell out how the cells were found, as far as any can."""
    found = {
        "header_row": read.header_row,
        "separator": read.separator,
        "encoding": read.encoding,
        # Only cells under a known header have been searched for their decimal mark.
        "decimal": None if read.header_row is None else read.decimal,
        "columns": read.selection.family if read.selection else None,
    }
    return {name: value for name, value in found.items() if value is not None}


def _read_frame(
    source: Source, name: str, options: ReadOptions, samples: tuple[Source, str] | None
) -> Read:
    """Read a file's table, with its samples in the rows and a sample sheet's labels beside them."""
    sheet = read_sample_sheet(*samples) if samples else None
    in_sheet = set() if sheet is None else texts_in(sheet)
    file = TableFile(opener_of(source), name, options, in_sheet=in_sheet)

    def read_as(transpose: bool) -> Read:
        read = file.read(transpose)
        if options.pivot:
            read = pivoted(read, options.pivot)
        return read if transpose else with_columns(read, options, in_sheet)

    read = read_as(options.transpose)
    if samples is None or sheet is None:
        return read
    other_way = partial(read_as, not options.transpose)
    return with_samples(read, other_way, sheet, samples[1], only_matched=options.columns != EVERY)


def _read_as_written(
    source: Source, name: str, options: ReadOptions, samples: tuple[Source, str] | None = None
) -> Dataset:
    """Read a file with the given options, and without guessing roles or a subject."""
    if isinstance(source, Path) and (
        source.is_dir() or (not source.exists() and set(str(source)) & set("*?"))
    ):
        return _read_parquet_folder(source, name, options, samples is not None)

    read = _read_frame(source, name, options, samples)
    labels = roles_of(options.labels, [*options.labels, *read.labels])
    data = Dataset(
        read.frame,
        name=name,
        labels=labels,
        names=options.names,
        subject=options.subject or False,
        ordered=options.ordered,
        notes=read.notes,
    )
    data.origin = Origin(
        numbered_by_reader=isinstance(read.frame.index, pd.RangeIndex) and rows_are_numbered(data),
        sheet=read.sheet,
        layout=_layout(read),
        sample_sheet=samples[1] if samples else None,
        families=read.selection.families if read.selection else (),
        family=read.selection.family if read.selection else None,
    )
    if plan := read.plan:
        data.origin = replace(
            data.origin, left_out=plan.left_out, flagged=plan.flagged, annotations=plan.annotations
        )
    if options.names and isinstance(read.frame.index, pd.RangeIndex):
        by_text = data.frame.index.dtype == "str" and not data.frame.index.str.isdigit().any()
        data.naming = Naming(read.frame.index if by_text else None)
    data.origin = replace(data.origin, suggestions=tuple(suggestions(data, options)))
    data.notes = (*data.notes, *(each.note for each in data.origin.suggestions))
    return data


def read_source(
    source: Source, name: str, options: ReadOptions, samples: tuple[Source, str] | None = None
) -> Dataset:
    """Read a file or a folder into a `Dataset`. `samples` is a sample sheet and its name."""
    data = _read_as_written(source, name, options, samples)
    if options.decided and options.decided.outline == outline_of(data):
        return with_decisions(data, options, options.decided)
    if not data.on_dask:
        # The subject is sought among the labels, so their roles come first.
        data = with_guesses(data, options)
        data.set_subject(options.subject, options.replicates)
    return data


def read_second(first: Dataset, options: ReadOptions, source: Source, name: str) -> Dataset:
    """Return `first` with a second table lined up with it. `options` are the first file's."""

    def read(transpose: bool) -> Dataset:
        # Its columns take their roles from the first table.
        columns = EVERY if options.columns == EVERY else None
        plain = ReadOptions(columns=columns, transpose=transpose, below_limit=options.below_limit)
        try:
            data = _read_as_written(source, name, plain)
            if options.pivot and set(options.pivot[1:]) <= set(data.frame.columns):
                return _read_as_written(source, name, replace(plain, pivot=options.pivot))
        except InputError as error:
            raise InputError(f"The second table {name} cannot be read. {error}") from None
        return data

    return lined_up(first, read)


def _source_of(file: Any, argument: str) -> tuple[Source, str]:
    """Return the path or the bytes of a file that a caller gave, and the file's name."""
    if isinstance(file, str | os.PathLike):
        return Path(file), Path(file).name
    if not hasattr(file, "read"):
        raise InputError(f"{argument} must be a path or an open file, not {type(file).__name__}.")
    content = file.read()
    name = Path(str(getattr(file, "name", "table"))).name
    return content.encode() if isinstance(content, str) else content, name


def read_table(
    path: str | os.PathLike[str] | IO[bytes] | IO[str],
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    labels: Collection[str] = (),
    columns: str | Sequence[str] | None = None,
    names: str | None = None,
    subject: str | Literal[False] | None = None,
    replicates: int | None = None,
    measurements: Collection[str] = (),
    transpose: bool = False,
    ordered: bool | None = None,
    samples: str | os.PathLike[str] | IO[bytes] | IO[str] | None = None,
    pivot: Sequence[str] | None = None,
    below_limit: str = "gap",
) -> Dataset:
    """Read delimited text, a workbook, Parquet, Stata or SPSS, also from a gzip or zip file.

    A folder of Parquet files, or a pattern such as `parts/*.parquet`, is read with Dask.

    Whatever is skipped or reinterpreted gets a sentence in the result's `notes`. Each option is
    worked out from the file unless it is given.

    Parameters
    ----------
    sheet : str
        By default, the visible sheet with the most numbers.
    header_row : int
        The line or sheet row of the column names, counted from 1; 0 if there is none.
    separator, decimal, encoding : str
    labels : list of column names, or dict of column to "groups", "amount", "id" or "time"
        Numeric columns to treat as labels; see `Dataset`.
    columns : list of column names, or a pattern such as "* MaxLFQ Intensity"
        The file's columns that hold the numbers. It overrules every guess, and "*" takes them all.
    names : str
        The column that names the rows.
    subject : str or False
        The column that says which rows come from one mouse, patient or sample; False for none.
    replicates : int
        In place of `subject`: every so many consecutive rows are one subject.
    measurements : list of column names
        Numeric columns to fit even if they look like IDs, times or codes.
    transpose : bool
        The samples are in columns.
    ordered : bool
        The columns lie along an axis; see `Dataset`.
    samples : path or open file
        A sample sheet, whose columns become labels. It is matched by name, and the table is
        transposed if the sheet names its columns.
    pivot : (row, column, value)
        The columns of a long table that name the row, name the column, and hold the value.
    below_limit : "gap", "half" or "limit"
        What a cell such as `<0.5` is read as.
    """
    options = ReadOptions(
        sheet=sheet,
        header_row=header_row,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        labels=labels,
        columns=columns,
        names=names,
        subject=subject,
        replicates=replicates,
        measurements=measurements,
        transpose=transpose,
        ordered=ordered,
        pivot=pivot,
        below_limit=below_limit,
    )
    sheet_file = None if samples is None else _source_of(samples, "samples")
    return read_source(*_source_of(path, "path"), options, sheet_file)


def sheets_of(source: Source) -> list[str]:
    """Return the names of a workbook's sheets; none for any other file."""
    if isinstance(source, Path) and not source.is_file():
        return []
    with opener_of(source)() as stream:
        return sheet_names(stream)


def digest_of(source: Source) -> str | None:
    """Return the SHA-256 digest of a file's bytes; None for a folder or a pattern."""
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    if not source.is_file():
        return None
    with opener_of(source)() as stream:
        return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()
