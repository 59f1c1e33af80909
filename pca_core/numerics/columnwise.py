"""Statistics of each column of a block."""

import numpy as np

from pca_core.numerics.moments import Array, column_norms


def interquartile_range(by_column: Array) -> Array:
    """Of each row of `by_column`, which is sorted in place: several times faster than quantile."""
    by_column.sort(axis=1)
    places = np.array([0.25, 0.75]) * (by_column.shape[1] - 1)
    below, above = (
        by_column[:, np.floor(places).astype(int)],
        by_column[:, np.ceil(places).astype(int)],
    )
    return np.asarray(np.diff(below + (above - below) * (places % 1), axis=1)[:, 0])


def column_profile(block: Array) -> tuple[Array, Array, Array]:
    """Each column's number of values, mean and standard deviation, ignoring gaps."""
    present = ~np.isnan(block)
    counts = present.sum(axis=0)
    mean = np.where(present, block, 0).sum(axis=0) / np.maximum(counts, 1)
    # A second pass makes the mean of a constant column that constant, exactly.
    mean += np.where(present, block - mean, 0).sum(axis=0) / np.maximum(counts, 1)
    spread = column_norms(np.where(present, block - mean, 0)) / np.sqrt(np.maximum(counts - 1, 1))
    return counts, mean, spread


def fill_values(missing: str, block: Array) -> Array:
    """Each column's mean or median; 0 for a column without values."""
    if missing == "mean":
        return column_profile(block)[1]
    ordered, last = np.sort(block, axis=0), np.maximum((~np.isnan(block)).sum(axis=0) - 1, 0)
    below, above = np.take_along_axis(ordered, np.array([last // 2, (last + 1) // 2]), axis=0)
    return np.asarray(np.nan_to_num((below + above) / 2))


def group_sums(block: Array, groups: Array, size: int) -> Array:
    from scipy.sparse import csr_array

    members = csr_array(
        (np.ones(len(groups)), (groups, np.arange(len(groups)))), (size, len(groups))
    )
    return np.asarray(members @ block)
