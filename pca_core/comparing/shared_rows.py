"""The rows that two fits have in common, and their scores."""

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, rows_are_numbered
from pca_core.errors import InputError
from pca_core.fitting.dask_rows import summarize_dask_scores
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import Moments, summarize
from pca_core.numerics.positions import block_slices


def _counts_from_one(data: Dataset, other: Dataset) -> bool:
    """Whether this table numbers its rows from 1 where the other numbers them from 0.

    A DataFrame that starts at 1 may just have lost its first row, so it must be equally long.
    """
    if not (rows_are_numbered(data) and rows_are_numbered(other)):
        return False
    if data.frame.index.min() != 1 or other.frame.index.min() != 0:
        return False
    return data.origin.numbered_by_reader or data.n_rows == other.n_rows


def _names_beside(fitted: Fit, other: Fit) -> pd.Index:
    """A fit's row names, in the form in which they can be matched with another table's."""
    names = fitted.model.rows.index
    if _counts_from_one(fitted.data, other.data):
        return names - 1
    return names if names.dtype.kind == other.model.rows.index.dtype.kind else names.astype(str)


def shared_rows(a: Fit, b: Fit) -> tuple[Array, Array]:
    """Where the rows that both fits have are, among each one's own rows."""
    if a.data is b.data:
        place = np.full(len(a.data.frame), -1)
        place[b.model.rows.positions] = np.arange(len(b.model.rows.positions))
        in_b = place[a.model.rows.positions]
    else:
        in_b = _names_beside(b, a).get_indexer(_names_beside(a, b))
    return np.flatnonzero(in_b >= 0), in_b[in_b >= 0]


def summarize_scores(a: Fit, b: Fit, size_a: int, size_b: int) -> Moments | None:
    if partitions := a.data.origin.partitions or b.data.origin.partitions:
        if a.data is not b.data:
            raise InputError(
                "The scores of a Dask table can be compared only between two fits of that one "
                "Dataset."
            )
        return summarize_dask_scores(partitions, a.model.scorer(size_a), b.model.scorer(size_b))
    in_a, in_b = shared_rows(a, b)
    if not len(in_a):
        return None
    blocks = [
        np.hstack(
            [
                a.model.project(a.model.rows.take(in_a[some]), size_a),
                b.model.project(b.model.rows.take(in_b[some]), size_b),
            ]
        )
        for some in block_slices(len(in_a), len(a.columns))
    ]
    return summarize(lambda: blocks, len(in_a), size_a + size_b)
