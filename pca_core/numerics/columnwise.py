"""Statistics of each column, or each row, of a block."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms

# From this length on, finding a few ranks is faster than sorting.
_LONG_COLUMN = 20_000


def _at_ranks(by_column: Array, ranks: Array) -> Array:
    """Each row's values at its own ranks, with gaps last. It reorders the rows in place."""
    if by_column.shape[1] < _LONG_COLUMN:
        by_column.sort(axis=1)
    else:
        for values, wanted in zip(by_column, ranks, strict=True):
            values.partition(wanted)
    return np.take_along_axis(by_column, ranks, axis=1)


def interquartile_range(by_column: Array) -> Array:
    """Return the interquartile range of each row of `by_column`.

    The array is reordered in place, which is faster than `np.quantile`.
    """
    places = np.array([0.25, 0.75]) * (by_column.shape[1] - 1)
    ranks = np.concatenate([np.floor(places), np.ceil(places)]).astype(int)
    below, above = np.hsplit(_at_ranks(by_column, np.tile(ranks, (len(by_column), 1))), 2)
    return np.asarray(np.diff(below + (above - below) * (places % 1), axis=1)[:, 0])


@dataclass(frozen=True, eq=False)
class Profile:
    """The number of rows, and each column's number of values, mean and standard deviation."""

    rows: int
    counts: Array
    mean: Array
    sd: Array


def profile(block: Array) -> Profile:
    """Summarize each column of a block, ignoring gaps."""
    gaps = np.isnan(block)
    counts = len(block) - gaps.sum(axis=0)
    deviations = np.where(gaps, 0.0, block)
    mean = np.zeros(block.shape[1])
    # A second pass makes the mean of a constant column that constant, exactly.
    for _ in range(2):
        mean += deviations.sum(axis=0) / np.maximum(counts, 1)
        np.subtract(block, mean, out=deviations)
        deviations[gaps] = 0
    sd = column_norms(deviations) / np.sqrt(np.maximum(counts - 1, 1))
    return Profile(len(block), counts, mean, sd)


def join_profiles(parts: list[Profile]) -> Profile:
    if len(parts) == 1:
        return parts[0]
    counts = np.array([part.counts for part in parts])
    means = np.array([part.mean for part in parts])
    total = counts.sum(axis=0)
    # Starting from one part's mean keeps the mean of a constant column exact.
    start = means[counts.argmax(axis=0), np.arange(len(total))]
    mean = start + np.sum(counts * (means - start), axis=0) / np.maximum(total, 1)
    within = np.array([part.sd for part in parts]) * np.sqrt(np.maximum(counts - 1, 0))
    between = (means - mean) * np.sqrt(counts)
    sd = np.hypot.reduce(np.vstack([within, between])) / np.sqrt(np.maximum(total - 1, 1))
    return Profile(sum(part.rows for part in parts), total, mean, sd)


def medians(block: Array) -> Array:
    """Return each column's median, ignoring gaps: several times faster than `np.nanmedian`."""
    last = np.maximum((~np.isnan(block)).sum(axis=0) - 1, 0)
    by_column = block.T.copy()
    ranks = np.column_stack([last // 2, (last + 1) // 2])
    return np.asarray(_at_ranks(by_column, ranks).sum(axis=1) / 2)


def center_rows(x: Array) -> Array:
    """Subtract from each row the mean of its observed cells."""
    observed = ~np.isnan(x)
    counts = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    # Twice, so that rows sum to zero within the rounding of the result, not of the input.
    for _ in range(2):
        x = x - np.where(observed, x, 0).sum(axis=1, keepdims=True) / counts
    return x


def group_sums(block: Array, groups: Array, size: int) -> Array:
    """One row of sums for each of `size` groups."""
    members = csr_array(
        (np.ones(len(groups)), (groups, np.arange(len(groups)))), (size, len(groups))
    )
    return np.asarray(members @ block)


def mean_ranks(block: Array) -> Array:
    """Ranks within each column, from 1. Ties get their mean rank."""
    return np.asarray(pd.DataFrame(block).rank().to_numpy())
