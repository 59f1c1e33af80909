"""A long table, with one value in each row, spread into columns."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.data.limits import MAX_EXPANSION, SMALL_PIVOT_CELLS, check_cells
from pca_core.data.names import as_text, unique_names
from pca_core.errors import InputError
from pca_core.reading.frames import Read
from pca_core.wording import count, listing

_FEWEST_ROWS = 6
_JUDGED_ROWS = 200_000
_JUDGED_LABELS = 8
# In a long table, at least this share of all pairs of a row and a column is there.
_DENSE = 0.5
_MEASURE = re.compile(
    r"(?i)measure|variable|param|gene|analyte|compound|feature|trait|item|question|taxon|otu|wave"
)


def pivoted(read: Read, names: Sequence[str]) -> Read:
    frame = read.frame if read.frame.index.name is None else read.frame.reset_index()
    frame = frame.set_axis(unique_names(frame.columns)[0], axis=1)
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(
            f"There is no column {listing(absent)} to pivot by. The table has "
            f"{listing(frame.columns, 6)}."
        )
    row, column, value = names
    if not is_number_type(frame[value].dtype):
        raise InputError(f"{value} holds no numbers. Name the columns as (row, column, value).")
    for key in (row, column):
        if frame[key].hasnans:
            raise InputError(
                f"{key} is empty in {count(int(frame[key].isna().sum()), 'row')}. Fill it in, or "
                "remove those rows."
            )
    rows, row_names = pd.factorize(as_text(frame[row]))
    # Wavelengths and years come in their own order, and names in the file's.
    places, levels = pd.factorize(frame[column], sort=is_number_type(frame[column].dtype))
    column_names = as_text(pd.Series(levels)).tolist()
    if len(row_names) * len(column_names) > max(SMALL_PIVOT_CELLS, MAX_EXPANSION * len(frame)):
        raise InputError(
            f"Pivoting would spread {len(frame):,} values over {len(row_names):,} rows and "
            f"{len(column_names):,} columns, and fill under 1 cell in {MAX_EXPANSION:,}. Check "
            f"that {row} names the samples, and {column} what was measured."
        )
    check_cells(len(row_names), len(column_names))
    repeats = np.flatnonzero(pd.Index(rows * len(column_names) + places).duplicated())
    if len(repeats):
        pairs = (
            f"{row} {row_names[rows[k]]} with {column} {column_names[places[k]]}"
            for k in repeats[:3]
        )
        raise InputError(
            f"A pivot needs each pair once, and {count(len(repeats), 'row')} "
            f"{'repeats' if len(repeats) == 1 else 'repeat'} one: {listing(dict.fromkeys(pairs))}. "
            "Average or remove the repeats."
        )
    values = np.full((len(row_names), len(column_names)), np.nan)
    values[rows, places] = frame[value].to_numpy(float, na_value=np.nan)
    index = pd.Index(row_names, name=row)
    by_row = frame.drop(columns=list(names)).groupby(rows)
    steady = by_row.nunique().max() <= 1
    labels = by_row.first().loc[:, steady].set_axis(index)
    notes = [
        *read.notes,
        f"The table was pivoted: one row for each {row}, and one column for each {column}.",
    ]
    if not steady.all():
        notes.append(f"Left out, since they vary within a {row}: {listing(steady.index[~steady])}.")
    wide = pd.concat([pd.DataFrame(values, index, column_names), labels], axis=1)
    wide = wide.set_axis(unique_names(wide.columns)[0], axis=1)
    return Read(wide, notes, labels=tuple(wide.columns[len(column_names) :]), sheet=read.sheet)


def likely_pivot(data: Dataset) -> tuple[str, str, str] | None:
    """The row, column and value of a table that looks long."""
    if data.n_rows < _FEWEST_ROWS or len(data.features) > 3 or not data.labels or data.on_dask:
        return None
    frame = data.frame.iloc[:_JUDGED_ROWS]
    value = max(data.features, key=lambda name: frame[name].nunique())
    numeric_keys = {name for name in data.features if name != value}
    keys = {
        name: pd.factorize(as_text(frame[name]))[0]
        for name in [*data.labels[:_JUDGED_LABELS], *sorted(numeric_keys)]
    }
    for first, second in combinations(keys, 2):
        sizes = {name: int(keys[name].max()) + 1 for name in (first, second)}
        pairs = keys[first] * (sizes[second] + 1) + keys[second]
        dense = len(frame) >= _DENSE * sizes[first] * sizes[second]
        repeated = min(sizes.values()) > 1 and max(sizes.values()) <= len(frame) / 2
        if dense and repeated and numeric_keys <= set(sizes) and pd.Index(pairs).is_unique:
            row, column = sorted(
                sizes, key=lambda name: (bool(_MEASURE.search(name)), -sizes[name])
            )
            return row, column, value
    return None
