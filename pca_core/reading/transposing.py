"""Transposes a table whose samples are in columns, such as a matrix of counts.

Such a file also has columns that annotate the genes, and rows that are totals or contaminants. They
would become samples and features, so they are left out, with a note.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.arguments import FrozenMap
from pca_core.data.features import is_number_type
from pca_core.data.limits import check_columns
from pca_core.data.names import in_words, unique_names
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.reading.cells import (
    MISSING_MARKERS,
    Column,
    is_missing,
    plain_floats,
    read_column,
    value_of,
)
from pca_core.reading.columns import EVERY, Selection, select
from pca_core.reading.header import Row, mode, skipped
from pca_core.reading.table import COLUMNS_CHECKED_FOR_TOTALS, summary_rows
from pca_core.wording import count, listing

TRANSPOSED_NOTE = "The table was transposed: its columns are now the rows."
_ROWS_CHECKED_FOR_WORDS = 200
_DESCRIPTION = re.compile(
    r"(?i)description|taxonomy|chr(om(osome)?)?|strand|(gene|transcript|eff(ective)?)?[ _.]?length"
    r"|gene[ _.]?(name|symbol|id)|entrez([ _.]?(gene)?[ _.]?id)?"
)
# These could be time points, so they count only beside a chromosome.
_COORDINATE = re.compile(r"(?i)start|end|stop|pos(ition)?|width")
_CHROMOSOME = re.compile(r"(?i)chr(om(osome)?)?|strand|seqnames?")
# What a read counter could not assign.
_TALLY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")
# MaxQuant writes + in these columns. FragPipe begins the name with contam_.
_FLAG = re.compile(r"(?i)reverse|(potential[ .])?contaminant|only[ .]identified[ .]by[ .]site")
_EVIDENCE = ("NumberPSM", "MaxPepProb", "ReferenceIntensity")
# The median count of peptides lies below this, and the median intensity far above.
_MOST_PEPTIDES = 100


def annotation_columns(names: Sequence[str]) -> set[str]:
    """Return the columns whose names say that they annotate the genes, such as Length."""
    index = pd.Index(names, dtype="str")
    found = index.str.fullmatch(_DESCRIPTION.pattern)
    if index.str.fullmatch(_CHROMOSOME.pattern).any():
        found |= index.str.fullmatch(_COORDINATE.pattern)
    return set(index[found])


def _holds_words(cells: Sequence[str]) -> bool:
    others = [cell for cell in cells if value_of(cell) is None]
    n_words = sum(not is_missing(cell) for cell in others)
    return n_words > len(cells) - len(others)


def table_rows(rows: list[Row], notes: list[str]) -> list[Row]:
    """Return the header and the rows below it, without comments.

    Comments that describe the columns are kept, and placed after the header.
    """
    width = mode([len(row.cells) for row in rows[len(rows) // 2 :] if row.filled > 1] or [1])
    whole = [row.filled > 1 and len(row.cells) >= width - 1 for row in rows]
    start = next((i for i, row in enumerate(rows) if whole[i] and not row.is_remark), 0)
    about = [
        Row(row.line, [row.cells[0].lstrip("!"), *row.cells[1:]])
        for row in rows[:start]
        if row.is_remark
        and len(row.cells) == width
        and len(set(row.cells[1:])) > 1
        and _holds_words(row.cells[1:])
    ]
    kept = {row.line for row in about}
    notes += skipped([row for row in rows[:start] if row.line not in kept], "above the table")
    body = [
        row for row in rows[start + 1 :] if not (row.filled == 1 and row.cells[0][:1] in ("!", "#"))
    ]
    return [*rows[start : start + 1], *about, *body]


def texts_at(cells: pa.ChunkedArray, rows: Array) -> list[str]:
    """Return the cells at these row positions as texts."""
    return list(cells.take(rows).cast(pa.string()).fill_null("").to_pylist())


def _peptide_counts(columns: dict[str, list[str]]) -> list[str]:
    """Find the first columns, if they hold varying small whole numbers and the rest intensities.

    A low level alone is not enough, since a blank sample has that too.
    """
    cells = np.array(list(columns.values()), object)
    numbers = pd.to_numeric(cells.ravel(), errors="coerce").reshape(cells.shape)
    values = pd.DataFrame(numbers.T, columns=list(columns))
    whole, level = (values % 1 == 0).all(), values[values > 0].median()
    varies = (values.median() > 0) & (values.nunique() > 2)
    counts = (whole & varies & (level < _MOST_PEPTIDES)).cummin()
    intensities = (values % 1 > 0).any() & (level > 10 * _MOST_PEPTIDES)
    return list(values.columns[counts]) if 2 * intensities.sum() > len(columns) else []


class Transposition(NamedTuple):
    """What transposing keeps: the samples' names by column position, and a mask of the `rows`.

    `left_out` names the other rows. `flagged` and `annotations` are as in `Origin`.
    """

    samples: dict[int, str]
    rows: Array
    selection: Selection | None = None
    left_out: tuple[str, ...] = ()
    flagged: Mapping[str, str] = FrozenMap()
    annotations: pd.DataFrame | None = None


def _samples(
    judged: dict[int, list[str]],
    names: Sequence[str],
    wanted: str | Sequence[str] | None,
    in_sheet: Collection[str],
    notes: list[str],
) -> tuple[dict[int, str], Selection | None]:
    """Map the column position of each sample to its name.

    `judged` has some cells of each numeric column, by its position.
    """
    numeric = {j: names[j] for j in judged}
    texts = [name for j, name in enumerate(names) if j not in numeric]
    selection = select(list(numeric.values()), texts, wanted, True, in_sheet)
    if selection:
        notes += selection.notes
        samples = {j: selection.names[n] for j, n in numeric.items() if n in selection.names}
    else:
        about = annotation_columns(names)
        rest = {n: judged[j] for j, n in numeric.items() if n not in about}
        if rest and wanted != EVERY:
            about |= {*_EVIDENCE, *_peptide_counts(rest)}.difference(in_sheet)
        samples = {j: name for j, name in numeric.items() if name not in about}
    if not samples:
        return dict(enumerate(names)), selection
    rivals = selection.rivals if selection else ()
    others = [name for j, name in enumerate(names) if j not in samples and name not in rivals]
    if others and (not selection or selection.family):
        notes.append(
            f"Left out, since they describe the rows and are no samples: {listing(others, 6)}."
        )
    return samples, selection


def plan_transposition(
    features: pa.ChunkedArray,
    names: Sequence[str],
    columns: Sequence[pa.ChunkedArray],
    decimal: str,
    wanted: str | Sequence[str] | None,
    in_sheet: Collection[str],
    notes: list[str],
) -> Transposition:
    """Choose the samples among the `columns`, and the rows among those that `features` names."""
    flags = {
        j: marks
        for j, name in enumerate(names)
        if _FLAG.fullmatch(name)
        and (marks := np.array(columns[j].cast(pa.string()).to_pylist()) == "+").any()
    }
    some = np.arange(len(features))[sample_rows(len(features), _ROWS_CHECKED_FOR_WORDS)]
    judged = [texts_at(cells, some) for cells in columns]
    # A row of words, such as the samples' groups, becomes a label.
    measured = [any(value_of(c) is not None for c in row) for row in zip(*judged, strict=True)]
    numeric = {
        j: cells
        for j, cells in enumerate(list(compress(each, measured)) for each in judged)
        if j not in flags and not _holds_words(cells)
    }
    samples, selection = _samples(numeric, names, wanted, in_sheet, notes)

    row_names = features.to_pandas()
    tallies = row_names.str.fullmatch(_TALLY.pattern).to_numpy(bool)
    if tallies.any():
        notes.append(
            f"Left out, since they count what was not assigned: {listing(row_names[tallies], 6)}."
        )
    reasons = np.where(row_names.str.startswith("contam_"), "contaminant", "").astype(object)
    for j, marks in flags.items():
        reasons[marks & (reasons == "")] = in_words(names[j]).removeprefix("potential ")
    flagged = (reasons != "") & (wanted != EVERY)
    if flagged.any():
        notes.append(
            f"Left out {count(int(flagged.sum()), 'row')} that the file flags as contaminant, "
            f"reverse or only identified by site: {listing(row_names[flagged])}."
        )
    first = [
        read_column(names[j], columns[j], decimal)
        for j in list(samples)[:COLUMNS_CHECKED_FOR_TOTALS]
    ]
    out = tallies | flagged | summary_rows([Column("", features), *first], notes)
    texts = {
        name: columns[j].cast(pa.string()).to_pandas()
        for j, name in enumerate(unique_names(names)[0])
        if j not in numeric and j not in flags and j not in samples
    }
    return Transposition(
        samples,
        ~out,
        selection,
        tuple(row_names[out]),
        FrozenMap(zip(unique_names(row_names[flagged])[0], reasons[flagged], strict=True)),
        pd.DataFrame(texts)[~out].set_axis(unique_names(row_names[~out])[0]) if texts else None,
    )


def plain_numbers(columns: Sequence[pa.ChunkedArray]) -> tuple[Array, Array]:
    """Return the columns as the rows of an array, and a mask of where all are plain numbers."""
    values = np.empty((len(columns), len(columns[0])))
    plain = np.ones(len(columns[0]), bool)
    for row, cells in zip(values, columns, strict=True):
        if cells.type == pa.string():
            row[:], is_number = plain_floats(cells)
            plain &= is_number | arrow.is_in(cells, pa.array(MISSING_MARKERS)).to_numpy()
        else:
            row[:] = cells.to_numpy()
    return values, plain & ~np.isinf(values).any(axis=0)


def transposed_frame(
    frame: pd.DataFrame,
    wanted: str | Sequence[str] | None,
    in_sheet: Collection[str],
    notes: list[str],
) -> tuple[pd.DataFrame, Transposition]:
    """Transpose a table whose columns have types, as those of Parquet do."""
    check_columns(len(frame))
    is_numeric = [is_number_type(dtype) for dtype in frame.dtypes]
    if not any(is_numeric):
        raise InputError("The table has no numeric column, and a PCA needs numbers.")
    notes.append(TRANSPOSED_NOTE)
    # Text stays text here, even if it looks like numbers.
    columns = [
        pa.chunked_array([pa.array(cells.astype(float), pa.float64())])
        if ok
        else pa.chunked_array([np.where(cells.isin(["+"]), "+", "text")], pa.string())
        for ok, (_, cells) in zip(is_numeric, frame.items(), strict=True)
    ]
    features = pa.chunked_array([list(map(str, frame.index))], pa.string())
    names = list(map(str, frame.columns))
    plan = plan_transposition(features, names, columns, ".", wanted, in_sheet, notes)
    if (found := plan.annotations) is not None:
        texts = frame.set_axis(unique_names(names)[0], axis=1).loc[plan.rows, found.columns]
        plan = plan._replace(annotations=texts.astype("str").set_axis(found.index))
    transposed = frame.iloc[plan.rows, [j for j in plan.samples if is_numeric[j]]].astype(float).T
    return (transposed.rename(index=plan.selection.names) if plan.selection else transposed), plan
