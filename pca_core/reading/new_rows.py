"""Reads a file of further rows for a table that is already open.

A few rows are too few to guess from: one row has no groups, and its header may look like data. So
the table's own reading decides the orientation, the columns' roles and the rows' names.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from pca_core.data.dataset import NAME_GROUPS, Dataset
from pca_core.data.features import is_number_type
from pca_core.data.labels import roles_of
from pca_core.data.names import NA, as_text, unique_names
from pca_core.errors import InputError, caught
from pca_core.reading import Source, opener_of, read_sample_sheet
from pca_core.reading.columns import EVERY
from pca_core.reading.frames import Read, TableFile, with_columns
from pca_core.reading.options import ReadOptions
from pca_core.reading.samples import with_samples
from pca_core.reading.shape import pivoted
from pca_core.reading.table import names_from
from pca_core.reading.transposing import TRANSPOSED_NOTE
from pca_core.wording import listing


def read_new_rows(
    data: Dataset,
    options: ReadOptions,
    source: Source,
    name: str,
    samples: tuple[Source, str] | None = None,
) -> Read:
    """Read a file as `data` was read with these `options`, and with this sample sheet.

    The sheet gives its labels to those of the new rows that it names.
    """
    read = _best_reading(data, options, source, name)
    if samples:
        sheet = read_sample_sheet(*samples)
        with suppress(InputError):
            joined = with_samples(read, lambda: read, sheet, samples[1], only_matched=False)
            read = replace(read, frame=joined.frame)
    frame, notes = _named_as(data, read.frame), list(read.notes)
    texts = [name for name in data.labels if name in frame and not _has_group(data, name, NA)]
    frame = frame.assign(**{name: frame[name].mask(frame[name].isin([NA])) for name in texts})
    if words := [name for name in _text_columns(frame) if data.is_numeric(name)]:
        notes.append(f"What is no plain number was read as missing in {listing(words)}.")
        frame[words] = frame[words].apply(pd.to_numeric, errors="coerce").astype(float)
    if (pattern := data.guesses.name_pattern) and frame.index.dtype == "str":
        frame = frame.assign(**{NAME_GROUPS: frame.index.str.replace(pattern, "", regex=True)})
    return replace(read, frame=frame, notes=notes)


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in frame.dtypes.items() if not is_number_type(dtype)]


def _has_group(data: Dataset, label: str, group: str) -> bool:
    return bool(data.frame[label].isin([group]).any())


def _best_reading(data: Dataset, options: ReadOptions, source: Source, name: str) -> Read:
    """Read a file with the table's layout or, if that finds more features, with its own."""
    transpose = options.transpose or TRANSPOSED_NOTE in data.notes
    heading, texts = data.frame.index.name, _text_columns(data.frame[list(data.labels)])
    # A list of the samples' columns cannot hold for other samples, but their measure does.
    columns = data.origin.family or (EVERY if options.columns == EVERY else None)
    own = replace(
        options,
        transpose=transpose,
        labels=roles_of(options.labels, [*options.labels, *texts]),
        # Alone, a name such as 100 Grand would be read as a number with a unit.
        names=heading if isinstance(heading, str) else options.names,
        columns=columns,
        sheet=None,
        header_row=None,
        separator=None,
        decimal=None,
    )
    layout: dict[str, Any] = {
        key: data.origin.layout.get(key, getattr(options, key))
        for key in ("header_row", "separator", "decimal")
    }
    if transpose and isinstance(options.columns, str):
        columns = options.columns
    same = replace(own, sheet=data.origin.sheet, columns=columns, **layout)

    def read_with(options: ReadOptions) -> Read:
        read = TableFile(opener_of(source), name, options).read(transpose)
        if options.pivot:
            read = pivoted(read, options.pivot)
        if options.columns and not transpose:
            read = with_columns(read, options, ())
        return replace(read, frame=read.frame.set_axis(unique_names(read.frame.columns)[0], axis=1))

    def features_in(read: Read | InputError) -> int:
        if isinstance(read, InputError):
            return 0
        return len(set(data.features) & set(read.frame) - set(_text_columns(read.frame)))

    readings = []
    for attempt in (same, replace(same, sheet=None), own):
        readings.append(caught(read_with, attempt))
        if features_in(readings[-1]) == len(data.features):
            break
    best = max(readings, key=features_in)
    best = best if features_in(best) else readings[-1]
    if isinstance(best, InputError):
        raise best
    if not features_in(best):
        raise InputError(
            f"It has no numbers under the table's {'rows' if transpose else 'columns'}, such as "
            f"{listing(data.features)}. Lay it out as {data.name} is."
        )
    return best


def _named_as(data: Dataset, frame: pd.DataFrame) -> pd.DataFrame:
    """Name the rows by the columns that name the table's rows, and number any repeats."""
    heading, named_by = data.frame.index.name, data.naming.named_by
    if frame.index.name in data.frame.columns:
        frame = frame.reset_index()
        frame.index += 1
    if named_by and set(named_by) <= set(frame):
        frame = frame.set_axis(names_from(frame, named_by))
    elif heading in frame.columns:
        frame = frame.drop(columns=heading).set_axis(pd.Index(frame[heading]))
    if frame.index.is_unique and frame.index.dtype.kind in "iu":
        return frame
    names, _ = unique_names(as_text(frame.index.to_series()))
    return frame.set_axis(pd.Index(names, name=frame.index.name))
