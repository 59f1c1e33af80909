"""Tables of another shape than a PCA takes: long ones, and those with samples in columns.

Reading never reshapes a table on a guess. It offers `suggestions`, and pivots when it is asked.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, Suggestion
from pca_core.data.features import is_number_type, is_whole
from pca_core.data.limits import MAX_EXPANSION, SMALL_PIVOT_CELLS, check_cells
from pca_core.data.names import as_text, unique_names
from pca_core.errors import InputError
from pca_core.numerics.arrays import sample_rows
from pca_core.numerics.moments import unit_columns
from pca_core.reading.columns import GENE_HEADING
from pca_core.reading.frames import Read
from pca_core.reading.options import ReadOptions
from pca_core.wording import count, listing

# A long table, with one value in each row, spread into columns.

_FEWEST_ROWS_OF_LONG_TABLE = 6
# The value, and two keys that may be numbers.
_MOST_NUMBERS_IN_LONG_TABLE = 3
_ROWS_CHECKED_FOR_PAIRS = 200_000
_LABELS_TRIED_AS_KEYS = 8
# In a long table, at least this share of all pairs of a row and a column is there.
_LEAST_SHARE_OF_PAIRS = 0.5
_MEASURE = re.compile(
    r"(?i)measure|variable|param|gene|analyte|compound|feature|trait|item|question|taxon|otu|wave"
)


def pivoted(read: Read, names: Sequence[str]) -> Read:
    """Spread a long table into a wide one, by the columns `names`: row, column and value.

    Any other column becomes a label if it is constant within each new row, and is left out if not.
    """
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
    columns, levels = pd.factorize(frame[column], sort=is_number_type(frame[column].dtype))
    column_names = as_text(pd.Series(levels)).tolist()
    if len(row_names) * len(column_names) > max(SMALL_PIVOT_CELLS, MAX_EXPANSION * len(frame)):
        raise InputError(
            f"Pivoting would spread {len(frame):,} values over {len(row_names):,} rows and "
            f"{len(column_names):,} columns, and fill under 1 cell in {MAX_EXPANSION:,}. Check "
            f"that {row} names the samples, and {column} what was measured."
        )
    check_cells(len(row_names), len(column_names))
    repeats = np.flatnonzero(pd.Index(rows * len(column_names) + columns).duplicated())
    if len(repeats):
        pairs = (
            f"{row} {row_names[rows[k]]} with {column} {column_names[columns[k]]}"
            for k in repeats[:3]
        )
        raise InputError(
            f"A pivot needs each pair once, and {count(len(repeats), 'row')} "
            f"{'repeats' if len(repeats) == 1 else 'repeat'} one: {listing(dict.fromkeys(pairs))}. "
            "Average or remove the repeats."
        )
    values = np.full((len(row_names), len(column_names)), np.nan)
    values[rows, columns] = frame[value].to_numpy(float, na_value=np.nan)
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


def _likely_pivot(data: Dataset) -> tuple[str, str, str] | None:
    """Return the row, column and value columns of a table that looks long, or None."""
    is_narrow = len(data.features) <= _MOST_NUMBERS_IN_LONG_TABLE
    if data.n_rows < _FEWEST_ROWS_OF_LONG_TABLE or not is_narrow or not data.labels:
        return None
    frame = data.frame.iloc[:_ROWS_CHECKED_FOR_PAIRS]
    value = max(data.features, key=lambda name: frame[name].nunique())
    numeric_keys = {name for name in data.features if name != value}
    keys = {
        name: pd.factorize(as_text(frame[name]))[0]
        for name in [*data.labels[:_LABELS_TRIED_AS_KEYS], *sorted(numeric_keys)]
    }
    for first, second in combinations(keys, 2):
        sizes = {name: int(keys[name].max()) + 1 for name in (first, second)}
        pairs = keys[first] * (sizes[second] + 1) + keys[second]
        dense = len(frame) >= _LEAST_SHARE_OF_PAIRS * sizes[first] * sizes[second]
        repeated = min(sizes.values()) > 1 and max(sizes.values()) <= len(frame) / 2
        if dense and repeated and numeric_keys <= set(sizes) and pd.Index(pairs).is_unique:
            row, column = sorted(
                sizes, key=lambda name: (bool(_MEASURE.search(name)), -sizes[name])
            )
            return row, column, value
    return None


# A table with genes in rows and samples in columns.

_FEWEST_GENES = 200
_ROWS_PER_COLUMN = 10
_FEWEST_SAMPLES = 3
_ROWS_CORRELATED = 2_000
# Samples of one experiment correlate at least this well, and their counts span this factor.
_LEAST_SAMPLE_CORRELATION = 0.7
_LEAST_FOLD_RANGE = 100
_GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]\d+(\.\d+)?|FBgn\d+|AT\dG\d+|(OTU|ASV)_?\d+|\d+_(\w_)?at|cg\d{8}|ILMN_\d+"
)


def _looks_transposed(data: Dataset) -> bool:
    """Return whether the rows seem to be genes, and the columns samples."""
    width = len(data.features)
    tall = data.n_rows >= max(_FEWEST_GENES, _ROWS_PER_COLUMN * width)
    if not tall or width < _FEWEST_SAMPLES or data.frame.index.dtype.kind in "iufM":
        return False
    some = sample_rows(data.n_rows, _ROWS_CORRELATED)
    names = data.frame.index[some].astype(str)
    of_genes = np.mean(names.str.fullmatch(_GENE_NAME.pattern)) > 0.5
    if of_genes or GENE_HEADING.fullmatch(str(names.name)):
        return True
    counts = data.numbers.read(some)
    if not is_whole(counts) or counts.min() < 0:
        return False
    logs = np.log1p(counts)
    z = unit_columns(logs - logs.mean(axis=0))
    spans = np.median(np.ptp(logs, axis=0)) >= np.log(_LEAST_FOLD_RANGE)
    correlations = np.einsum("ij,ij->j", z[:, 1:], z[:, :-1])
    return bool(spans and np.median(correlations) >= _LEAST_SAMPLE_CORRELATION)


def suggestions(data: Dataset, options: ReadOptions) -> list[Suggestion]:
    """Return an offer to pivot or to transpose the table, if its shape calls for one."""
    found = []
    if not options.pivot and (names := _likely_pivot(data)):
        row, column, value = names
        note = (
            f"This looks like a long table, with one {value} for each {row} and {column}. For a "
            f"PCA, pivot it: pivot={names!r}."
        )
        found.append(Suggestion(note, "Pivot", {"pivot": names}))
    as_saved = not options.transpose and not data.origin.sample_sheet
    if as_saved and (data.origin.family or _looks_transposed(data)):
        note = (
            f"The {data.n_rows:,} rows look like genes, proteins or taxa, and the "
            f"{len(data.features):,} columns like samples. If so, transpose the table, or add "
            "its sample sheet."
        )
        found.append(Suggestion(note, "Transpose", {"transpose": True}))
    return found
