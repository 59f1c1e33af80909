"""How far each value may be from the true one, judging by its last digit."""

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import ROUNDING
from pca_core.numerics.positions import evenly

_MOST_DIGITS = 10


def _on_grid(values: Array, step: Array | float) -> bool:
    steps = values / step
    return bool(np.all(np.abs(steps - np.rint(steps)) < 1e-4) and np.all(np.abs(steps) > 0.5))


def _decade(values: Array) -> Array:
    return np.asarray(10.0 ** np.floor(np.log10(np.abs(values)) + 1e-12))


def allowance(column: Array) -> Array:
    """Half a unit of the last digit, for a column saved with fixed decimals or significant digits.

    Only powers of ten relative to the values are tried, so the answer scales with the column.
    """
    usable = np.abs(column) > 1e-290
    some = column[usable][evenly(int(usable.sum()), 1_000)]
    half = np.full(len(column), ROUNDING * np.abs(column).max())
    if not len(some):
        return half
    decades = _decade(some)
    for digits in range(_MOST_DIGITS):
        if _on_grid(some, step := decades.max() / 10**digits):
            return np.asarray(half + step / 2)
        if digits > 2 and _on_grid(some, decades / 10**digits):
            half[usable] += _decade(column[usable]) / 10**digits / 2
            return half
    if np.abs(some).max() < 1e38 and np.array_equal(some, some.astype(np.float32)):
        half += np.abs(column) * 2.0**-24
    return half
