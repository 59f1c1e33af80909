"""Limits on how far rows lie out among the kept components (Hotelling's T²) and off them (Q)."""

import warnings

import numpy as np
from scipy.special import betaincinv, chdtri, fdtri

from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import short_products
from pca_core.numerics.moments import column_norms

LEVEL = 0.99
# With fewer rows than this for each column, the components lie much closer to the fitted rows
# than to new ones.
_FEWEST_ROWS_PER_COLUMN = 2


def fitted_t2_limit(n: int, size: int) -> float:
    """Return the limit for rows that took part in the fit, whose T² has a beta distribution."""
    if n <= size + 1:
        return float(n)
    return float((n - 1) ** 2 / n * betaincinv(size / 2, (n - size - 1) / 2, LEVEL))


def new_t2_limit(n: int, size: int) -> float:
    """Return the limit for new rows, whose T² has an F distribution."""
    if n <= size:
        return np.inf
    return float(size * (n**2 - 1) / (n * (n - size)) * fdtri(size, n - size, LEVEL))


def _box(unit: float, total: float, squares: float) -> float:
    """Box's approximation: a scaled chi-square with Q's mean and variance.

    Those are the sum of the other eigenvalues, and twice the sum of their squares.
    """
    return float(unit**2 * squares / total * chdtri(total**2 / squares, 1 - LEVEL))


def q_limit(other_sd: Array) -> float:
    """Return the limit on Q, from the standard deviations of the components that are left out."""
    left = (other_sd / other_sd[0]) ** 2
    return _box(other_sd[0], left.sum(), left @ left)


def q_limit_beyond(factor: Array, kept: Array) -> float:
    """Return the limit on Q, from the covariances' factor, which is overwritten."""
    for _ in range(2):  # The second pass removes the first one's rounding of a huge column.
        factor -= (factor @ kept) @ kept.T
    unit = column_norms(factor).max()
    if not unit:
        return np.nan
    upper = short_products(factor, np.full(len(kept), 1 / unit))
    return _box(unit, np.trace(upper), 2 * np.sum(upper**2) - np.sum(np.diag(upper) ** 2))


def warn_if_wide(n: int, columns: int) -> None:
    if n < _FEWEST_ROWS_PER_COLUMN * columns:
        warnings.warn(
            f"With {n:,} rows for {columns:,} columns, the components lie closer to the fitted "
            "rows than to new ones, so ordinary new rows can exceed the Q limit too. Judge Q "
            "against ordinary rows that were left out of the fit.",
            stacklevel=3,
        )
