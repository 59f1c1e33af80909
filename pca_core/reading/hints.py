"""Signs that a table, though it can be read, has another shape than a PCA takes."""

import re

import numpy as np

from pca_core.data.dataset import Dataset, Suggestion
from pca_core.numerics.arrays import sample_rows
from pca_core.numerics.moments import unit_columns
from pca_core.reading.columns import GENE_HEADING
from pca_core.reading.options import ReadOptions
from pca_core.reading.pivot import likely_pivot

_FEWEST_GENES = 200
_ROWS_PER_COLUMN = 10
_FEWEST_SAMPLES = 3
_JUDGED_ROWS = 2_000
# Samples of one experiment correlate at least this well, and their counts span this factor.
_ALIKE = 0.7
_SPAN = 100
_GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]\d+(\.\d+)?|FBgn\d+|AT\dG\d+|(OTU|ASV)_?\d+|\d+_(\w_)?at|cg\d{8}|ILMN_\d+"
)


def looks_turned(data: Dataset) -> bool:
    """Whether the rows seem to be genes, and the columns samples."""
    width = len(data.features)
    tall = data.n_rows >= max(_FEWEST_GENES, _ROWS_PER_COLUMN * width)
    if not tall or width < _FEWEST_SAMPLES or data.frame.index.dtype.kind in "iufM" or data.on_dask:
        return False
    some = sample_rows(data.n_rows, _JUDGED_ROWS)
    names = data.frame.index[some].astype(str)
    if (
        GENE_HEADING.fullmatch(str(names.name))
        or np.mean(names.str.fullmatch(_GENE_NAME.pattern)) > 0.5
    ):
        return True
    counts = data.numbers.read(some)
    if not np.all((counts >= 0) & (counts == np.rint(counts))):
        return False
    logs = np.log1p(counts)
    z = unit_columns(logs - logs.mean(axis=0))
    spans = np.median(np.ptp(logs, axis=0)) >= np.log(_SPAN)
    return bool(spans and np.median(np.einsum("ij,ij->j", z[:, 1:], z[:, :-1])) >= _ALIKE)


def suggestions(data: Dataset, options: ReadOptions) -> list[Suggestion]:
    found = []
    if not options.pivot and (names := likely_pivot(data)):
        row, column, value = names
        note = (
            f"This looks like a long table, with one {value} for each {row} and {column}. For a "
            f"PCA, pivot it: pivot={names!r}."
        )
        found.append(Suggestion(note, "Pivot", {"pivot": names}))
    as_saved = not options.transpose and not data.origin.sample_sheet
    if as_saved and (data.origin.family or looks_turned(data)):
        note = (
            f"The {data.n_rows:,} rows look like genes, proteins or taxa, and the "
            f"{len(data.features):,} columns like samples. If so, transpose the table, or add "
            "its sample sheet."
        )
        found.append(Suggestion(note, "Transpose", {"transpose": True}))
    return found
