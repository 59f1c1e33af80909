"""The rows that two fits have in common, and their scores."""

import numpy as np

from pca_core.data.two_tables import places_in
from pca_core.errors import InputError
from pca_core.fitting.dask_rows import summarize_dask_scores
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import Moments, summarize
from pca_core.numerics.positions import block_slices


def shared_rows(a: Fit, b: Fit) -> tuple[Array, Array]:
    """Where the rows that both fits have are, among each one's own rows."""
    # The last entry is for the place -1.
    place = np.full(len(b.data.frame) + 1, -1)
    place[b.model.rows.positions] = np.arange(len(b.model.rows.positions))
    in_b = place[places_in(b.data, a.data, a.model.rows.positions)]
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
