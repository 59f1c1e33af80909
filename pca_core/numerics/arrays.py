"""The type of an array of numbers, and ways to pick its rows by position."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def block_slices(rows: int, columns: int) -> list[slice]:
    """Blocks that fit the processor's cache, yet are long enough to amortize their merging."""
    size = max(400_000 // max(columns, 1), 4 * columns)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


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
