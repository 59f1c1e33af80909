"""How steps propagate rounding error, from which a fit sets the tolerance for its rank.

A computed value is wrong by a few units in the last place of the largest number that went into it.
After 1,000,000.1 - 1,000,000, say, the error is that of a million and not of 0.1. So each column
carries that number, its `size`, through the steps. A rule takes the size so far and the column's
largest absolute value `before` and `after` the step, and returns the new size.
"""

import numpy as np

from pca_core.numerics.arrays import Array


def scaled(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a multiplication, which keeps the relative error."""
    return np.asarray(after * np.divide(size, before, out=np.ones_like(size), where=before > 0))


def logged(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a logarithm, which makes a relative error absolute."""
    return np.asarray(after + scaled(size, before, np.ones_like(after)))


def subtracted(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a subtraction, which keeps the absolute error."""
    return np.maximum(size, after)


def mixed(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a sum across columns: all get the largest error."""
    return np.asarray(np.maximum(size.max(), after))


def fresh(size: Array, before: Array, after: Array) -> Array:
    """Start anew from the result's own size, for a step such as ranking or imputation."""
    return after
