"""The type of an array of numbers, and ways to pick its rows by position."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# So many numbers fit the processor's cache.
_BATCH_CELLS = 400_000


def batches(items: int, cells_each: int, shortest: int = 1) -> list[slice]:
    """Cut the items into runs that fit the processor's cache, but have at least `shortest`."""
    size = max(_BATCH_CELLS // max(cells_each, 1), shortest)
    return [slice(start, min(start + size, items)) for start in range(0, items, size)]


def block_slices(rows: int, columns: int) -> list[slice]:
    """Cut a table into blocks of rows, each long enough to amortize merging its moments."""
    return batches(rows, columns, shortest=4 * columns)


def sample_rows(n: int, most: int) -> Array:
    """A fixed, seeded sample of positions, in order; all of them if there are few enough."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def as_slice(positions: Array) -> slice | Array:
    """A run of consecutive rows can be read without copying it."""
    spans = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    if spans and np.all(np.diff(positions) == 1):
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions
