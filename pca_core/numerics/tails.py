"""Intervals from many large draws, without holding them all."""

import numpy as np

from pca_core.numerics.arrays import Array

_BUFFER_CELLS = 20_000_000
_FEWEST_WAITING = 8


class Tails:
    """Keeps each cell's smallest and largest values, which is all that outer quantiles need."""

    def __init__(self, shape: tuple[int, ...], rounds: int, share: float) -> None:
        self._place = share * (rounds - 1)
        self._depth = int(self._place) + 2
        waiting = max(_BUFFER_CELLS // int(np.prod(shape)), _FEWEST_WAITING)
        self._held = np.empty((min(2 * self._depth + waiting, rounds), *shape), np.float32)
        self._count = 0

    def add(self, draw: Array) -> None:
        if self._count == len(self._held):
            self._held.sort(axis=0)
            self._held[self._depth : 2 * self._depth] = self._held[-self._depth :]
            self._count = 2 * self._depth
        self._held[self._count] = draw
        self._count += 1

    def interval(self) -> tuple[Array, Array]:
        """Return the quantiles at `share` and 1 - `share`, as NumPy interpolates them."""
        held = self._held[: self._count]
        held.sort(axis=0)
        k = int(self._place)
        part = self._place - k
        low = (1 - part) * held[k].astype(float) + part * held[k + 1]
        high = (1 - part) * held[-1 - k].astype(float) + part * held[-2 - k]
        return low, high
