"""How a step passes on the size of the numbers that it computed from.

A value is off by a few units in the last place of that size, and the rank's tolerance depends on
it. Each rule gets the size so far, and each column's largest value before and after the step.
"""

import numpy as np

from pca_core.numerics.arrays import Array


def scaled(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a multiplication, which keeps the relative error."""
    return np.asarray(after * np.divide(size, before, out=np.ones_like(size), where=before > 0))


def logged(size: Array, before: Array, after: Array) -> Array:
    """A logarithm turns a relative error into an absolute one."""
    return np.asarray(after + scaled(size, before, np.ones_like(after)))


def subtracted(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a subtraction, which keeps the absolute error."""
    return np.maximum(size, after)


def mixed(size: Array, before: Array, after: Array) -> Array:
    """Propagate rounding error through a sum across columns: all get the largest error."""
    return np.asarray(np.maximum(size.max(), after))


def fresh(size: Array, before: Array, after: Array) -> Array:
    """The result owes nothing to the input's last digits."""
    return after
