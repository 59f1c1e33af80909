"""The rows of a long table that matter most, which no subsample can stand in for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import interquartile_range

# A resample lacks all of a column's eight largest values about once in 3,000 times.
ENDS = 8


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Each column's middle and width, by quartiles, so that one outlier cannot hide another."""

    middle: Array
    width: Array

    @classmethod
    def of(cls, some: Array, sd: Array) -> "Yardstick":
        width = interquartile_range(some.T.copy())
        fallback = np.where(sd > 0, sd, np.inf)
        return cls(np.median(some, axis=0), np.where((width > 0) & (sd > 0), width, fallback))

    def distances(self, block: Array) -> Array:
        """Each row's squared distance from the middle."""
        with np.errstate(over="ignore"):
            z = (block - self.middle) / self.width
            return np.asarray(np.einsum("ij,ij->i", z, z))


@dataclass(frozen=True, eq=False)
class Influential:
    """The extreme `rows`, whose distance exceeds `cutoff`. `places` has their row numbers.

    The other rows are the bulk.
    """

    yardstick: Yardstick
    cutoff: float
    rows: Array
    places: Array

    def in_bulk(self, block: Array) -> Array:
        return np.asarray(self.yardstick.distances(block) <= self.cutoff)


def influential(blocks: Iterable[Array], yardstick: Yardstick, most: int) -> Influential:
    """Find the rows farthest from the column medians, up to `most` of them."""
    rows = np.empty((0, len(yardstick.middle)))
    distances = np.empty(0)
    places = np.empty(0, int)
    cutoff, start = -np.inf, 0
    for block in blocks:
        found = yardstick.distances(block)
        rows = np.vstack([rows, block[found > cutoff]])
        distances = np.concatenate([distances, found[found > cutoff]])
        places = np.concatenate([places, start + np.flatnonzero(found > cutoff)])
        start += len(block)
        if len(distances) > most:
            cutoff = float(np.sort(distances)[-most - 1])
            rows, places = rows[distances > cutoff], places[distances > cutoff]
            distances = distances[distances > cutoff]
    return Influential(yardstick, cutoff, rows, places)


def bulk_ends(blocks: Iterable[Array], far: Influential) -> tuple[Array, Array]:
    """Each column's smallest and largest values in the bulk, the most extreme first."""
    low = high = np.empty((0, far.rows.shape[1]))
    for block in blocks:
        ordered = np.sort(block[far.in_bulk(block)], axis=0)
        low = np.sort(np.vstack([low, ordered[:ENDS]]), axis=0)[:ENDS]
        high = np.sort(np.vstack([high, ordered[-ENDS:]]), axis=0)[-ENDS:]
    return low, high[::-1]
