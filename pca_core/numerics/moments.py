"""Means, spreads and cross-products of columns, in summaries that merge across blocks of rows.

`Moments` holds all that a PCA needs from complete rows, so that one pass over them is enough.
`Profile` holds each column's mean and standard deviation where values may be missing.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.sparse import csr_array

from pca_core.numerics.arrays import Array, block_slices

EPS = float(np.finfo(float).eps)
# Cross-products lose eps times the condition number, which must stay far below 1e-9.
MAX_CONDITION = 1e5
# A value that was computed, or saved with 15 digits, is off by a few units in the last place.
ROUNDING = 8 * EPS
# What a factorization or a projection adds to that, relative to a column's norm.
ARITHMETIC = 64 * EPS
# Compressing this many columns costs more than it saves, unless the table is this many times as
# long as it is wide.
_MAX_COMPRESSED_COLUMNS = 800
_LONG_RATIO = 8
# From about this many values on, to select the middle ones is faster than to sort all.
_LONG_COLUMN = 1_000


def column_norms(matrix: Array) -> Array:
    """Euclidean norms, also of columns whose squares would overflow or vanish."""
    with np.errstate(over="ignore", under="ignore"):
        norms: Array = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    extreme = ~((norms > 1e-140) & (norms < 1e140))
    norms[extreme] = np.hypot.reduce(matrix[:, extreme], axis=0, initial=0.0)
    return norms


@dataclass(frozen=True, eq=False)
class Moments:
    """Count, mean, extremes, and a factor F whose F'F is the centered cross-product matrix.

    The mean is held as `origin + offset`: beside values of 1e9, one float cannot carry it to the
    precision that merging needs. `magnitude` is the size of the numbers from which each column
    was computed, which sets its rounding error.
    """

    count: int
    origin: Array
    offset: Array
    low: Array
    high: Array
    magnitude: Array
    factor: Array

    @property
    def mean(self) -> Array:
        return np.asarray(self.origin + self.offset)

    @cached_property
    def sd(self) -> Array:
        """Each column's standard deviation; exactly 0 where it varies only by rounding."""
        sd = column_norms(self.factor) / np.sqrt(max(self.count - 1, 1))
        return np.where(sd > ROUNDING * self.magnitude, sd, 0.0)

    def computed_from(self, magnitude: Array) -> "Moments":
        """Record that the columns came from numbers this large, whose rounding they carry."""
        return replace(self, magnitude=np.maximum(self.magnitude, magnitude))


def _center(block: Array) -> tuple[Moments, Array]:
    """A block's summary without its factor, and the block less its origin."""
    low, high = block.min(axis=0), block.max(axis=0)
    evenly = np.full(len(block), 1 / len(block))
    origin = np.clip(evenly @ block, low, high)
    # Shift first: sums of squares cancel when the mean dwarfs the spread.
    shifted = block - origin
    magnitude = np.maximum(np.abs(low), np.abs(high))
    no_factor = np.empty((0, block.shape[1]))
    return Moments(len(block), origin, evenly @ shifted, low, high, magnitude, no_factor), shifted


def compress(rows: Array) -> Array:
    """A factor with the same cross-products, and no more rows than columns."""
    if len(rows) <= rows.shape[1]:
        return rows
    size = rows.shape[1]
    packed, _, _ = linalg.lapack.dgeqrt(min(size, 32), rows)
    return np.asarray(np.triu(packed[:size]))


def _uncompressed(block: Array) -> Moments:
    """A block's summary, with its own rows as the factor."""
    part, centered = _center(block)
    centered -= part.offset
    # Centered rows sum to zero, so a reflection takes one of them away.
    centered[1:] -= centered[0] / (np.sqrt(len(centered)) + 1)
    return replace(part, factor=centered[1:])


def merge(parts: Sequence[Moments]) -> Moments:
    """The summary of all the rows that `parts` summarize."""
    if len(parts) == 1:
        return parts[0]
    total = parts[0].count
    origin = parts[0].origin
    offset = parts[0].offset
    between = []
    for part in parts[1:]:
        shift = (part.origin - origin) + (part.offset - offset)
        between.append(shift * np.sqrt(total * part.count / (total + part.count)))
        total += part.count
        offset = offset + shift * (part.count / total)
    return Moments(
        total,
        origin,
        offset,
        np.min([part.low for part in parts], axis=0),
        np.max([part.high for part in parts], axis=0),
        np.max([part.magnitude for part in parts], axis=0),
        compress(np.vstack([*(part.factor for part in parts), *between])),
    )


def _by_cross_products(blocks: Iterable[Array]) -> Moments | None:
    """Summarize by a Cholesky factor; return None if that would lose accuracy."""
    parts = []
    products = np.zeros(())
    for block in blocks:
        part, shifted = _center(block)
        parts.append(part)
        products = products + (
            shifted.T @ shifted - np.outer(part.count * part.offset, part.offset)
        )
    whole = merge(parts)
    products = products + whole.factor.T @ whole.factor
    varying = whole.high > whole.low
    products = products[np.ix_(varying, varying)]
    squares = np.diag(products)
    if not (varying.any() and np.all((squares > 1e-280) & (squares < 1e280))):
        return None
    norms = np.sqrt(squares)
    correlations = products / np.outer(norms, norms)
    spectrum = linalg.eigvalsh(correlations)
    if spectrum[0] * MAX_CONDITION < spectrum[-1]:
        return None
    factor = np.zeros((len(varying), len(varying)))
    factor[np.ix_(varying, varying)] = linalg.cholesky(correlations) * norms
    return replace(whole, factor=factor)


def _by_qr(blocks: Iterable[Array]) -> Moments:
    """Summarize by QR factorizations, which are slower but accurate for any table."""
    whole: list[Moments] = []
    for block in blocks:
        part = _uncompressed(block)
        whole = [merge([*whole, replace(part, factor=compress(part.factor))])]
    return whole[0]


def summarize(blocks: Callable[[], Iterable[Array]], rows: int, columns: int) -> Moments:
    """Summarize non-empty blocks of finite rows, reading them twice if QR proves to be needed."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        if columns > _MAX_COMPRESSED_COLUMNS and rows < _LONG_RATIO * columns:
            first, *others = blocks()
            return _uncompressed(np.vstack([first, *others]) if others else first)
        # On a long table, the first block shows a dependency without the cost of a whole pass.
        worth_trying = rows < 1000 * columns or _by_cross_products(islice(blocks(), 1))
        quick = _by_cross_products(blocks()) if rows > columns and worth_trying else None
        return quick or _by_qr(blocks())


def summarize_table(table: Array) -> Moments:
    """Summarize a table of finite values that is in memory."""
    return summarize(lambda: (table[rows] for rows in block_slices(*table.shape)), *table.shape)


def unit_columns(matrix: Array) -> Array:
    """Scale each column to length 1. A column of zeros stays as it is."""
    norms = column_norms(matrix)
    return np.asarray(matrix / np.where(norms > 0, norms, 1))


def interquartile_range(table: Array, overwrite: bool = False) -> Array:
    """Return each column's interquartile range. `overwrite` saves a copy, and reorders `table`."""
    # `scipy.stats.iqr` gives the same, at a fixed cost that a bootstrap would pay in every round.
    low, high = np.quantile(table, [0.25, 0.75], axis=0, overwrite_input=overwrite)
    return np.asarray(high - low)


@dataclass(frozen=True, eq=False)
class Profile:
    """The number of rows, and each column's number of values, mean and standard deviation."""

    rows: int
    counts: Array
    mean: Array
    sd: Array


def profile(block: Array) -> Profile:
    """Summarize each column of a block, ignoring missing values."""
    missing = np.isnan(block)
    counts = len(block) - missing.sum(axis=0)
    deviations = np.where(missing, 0.0, block)
    mean = np.zeros(block.shape[1])
    # A second pass makes the mean of a constant column that constant, exactly.
    for _ in range(2):
        mean += deviations.sum(axis=0) / np.maximum(counts, 1)
        np.subtract(block, mean, out=deviations)
        deviations[missing] = 0
    sd = column_norms(deviations) / np.sqrt(np.maximum(counts - 1, 1))
    return Profile(len(block), counts, mean, sd)


def join_profiles(parts: list[Profile]) -> Profile:
    """Return the profile of all the rows that `parts` summarize."""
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
    """Return each column's median of its observed values, several times faster than `nanmedian`."""
    ordered, n = block.T.copy(), len(block)
    missing = np.isnan(ordered)
    if n >= _LONG_COLUMN and not missing.any():
        ordered.partition(n // 2, axis=1)
        return np.asarray((ordered[:, : (n + 1) // 2].max(axis=1) + ordered[:, n // 2]) / 2)
    ordered.sort(axis=1)  # NaN sorts last.
    last = np.maximum(n - missing.sum(axis=1) - 1, 0)
    middle = np.column_stack([last // 2, (last + 1) // 2])
    return np.asarray(np.take_along_axis(ordered, middle, axis=1).sum(axis=1) / 2)


def center_rows(x: Array) -> Array:
    """Subtract from each row the mean of its observed cells."""
    observed = ~np.isnan(x)
    counts = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    # Twice, so that rows sum to zero within the rounding of the result, not of the input.
    for _ in range(2):
        x = x - np.where(observed, x, 0).sum(axis=1, keepdims=True) / counts
    return x


def group_sums(block: Array, groups: Array, size: int) -> Array:
    """Sum the rows of each of `size` groups, which `groups` numbers from 0."""
    members = csr_array(
        (np.ones(len(groups)), (groups, np.arange(len(groups)))), (size, len(groups))
    )
    return np.asarray(members @ block)


def group_means(block: Array, groups: Array) -> Array:
    """Average the rows of each group. `groups` numbers them from 0, and skips no number."""
    sizes = np.bincount(groups)
    return np.asarray(group_sums(block, groups, len(sizes)) / sizes[:, None])


def mean_ranks(block: Array) -> Array:
    """Ranks within each column, from 1. Ties get their mean rank."""
    return np.asarray(pd.DataFrame(block).rank().to_numpy())
