"""The Savitzky-Golay filter, within unbroken runs of columns."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy
from numpy.polynomial import legendre

from pca_core.numerics.arrays import Array


@dataclass(frozen=True)
class Filter:
    """A polynomial of this order through each odd window, and its derivative per column step."""

    window: int
    order: int
    derivative: int

    def within(self, length: int) -> "Filter":
        """The widest window, and then the highest order, that a run of this length allows."""
        window = min(self.window, length if length % 2 else length - 1)
        return Filter(window, min(self.order, window - 1), self.derivative)

    @property
    def gives_zero(self) -> bool:
        return self.order < self.derivative


@lru_cache(maxsize=16)
def _operators(kind: Filter) -> tuple[Array, Array]:
    """One matrix from a window's values to its polynomial, and one from that to the result.

    Legendre polynomials over -1 to 1 stay well conditioned at any width; plain powers do not.
    """
    half = max(kind.window // 2, 1)
    x = (np.arange(kind.window) - kind.window // 2) / half
    derived = legendre.legder(np.eye(kind.order + 1), kind.derivative, scl=1 / half)
    return np.linalg.pinv(legendre.legvander(x, kind.order)).T, legendre.legval(x, derived)


def _filter_run(block: Array, kind: Filter) -> Array:
    if kind.gives_zero:
        return np.zeros_like(block)
    fitting, evaluating = _operators(kind)
    half = kind.window // 2
    result: Array = scipy.ndimage.correlate1d(block, fitting @ evaluating[:, half], axis=1)
    if half:
        # The first and the last window also serve the columns at the edges.
        result[:, :half] = block[:, : kind.window] @ fitting @ evaluating[:, :half]
        result[:, -half:] = block[:, -kind.window :] @ fitting @ evaluating[:, -half:]
    return result


def run_lengths(places: Array) -> list[int]:
    """The lengths of the runs of consecutive places."""
    starts = np.flatnonzero(np.diff(places) != 1) + 1
    return list(np.diff([0, *starts, len(places)]).tolist())


def smooth(block: Array, kind: Filter, lengths: list[int]) -> Array:
    """Filter each run of columns on its own."""
    runs = np.split(block, np.cumsum(lengths)[:-1], axis=1)
    return np.hstack([_filter_run(run, kind.within(run.shape[1])) for run in runs])
