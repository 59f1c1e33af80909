"""How much of some columns a grouping or an amount accounts for."""

import numpy as np
from scipy.special import betaincinv

from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import group_sums
from pca_core.numerics.moments import unit_columns

# Below this, a direction among unit-length columns is only rounding.
_NO_DIMENSION = 1e-7


def orthonormal_basis(columns: Array) -> Array:
    """Of the span of the centered columns."""
    left, values, _ = np.linalg.svd(
        unit_columns(columns - columns.mean(axis=0)), full_matrices=False
    )
    return np.asarray(left[:, values > _NO_DIMENSION])


def by_groups(columns: Array, groups: Array) -> Array:
    """Each column's R² on its means in the groups, which are numbered from 0."""
    z = unit_columns(columns - columns.mean(axis=0))
    sizes = np.bincount(groups)
    return np.asarray((group_sums(z, groups, len(sizes)) ** 2).T @ (1 / sizes))


def by_amount(columns: Array, amount: Array) -> Array:
    """Each column's R² on a straight line through the amount."""
    z = unit_columns(columns - columns.mean(axis=0))
    return np.asarray((unit_columns(amount[:, None] - amount.mean()).T @ z)[0] ** 2)


def chance_r2(freedom: int, rows: int, level: float) -> float:
    """The R² that a normal column exceeds by chance this rarely, with so many fitted numbers."""
    if rows <= freedom + 1:
        return 1.0
    return float(betaincinv(freedom / 2, (rows - freedom - 1) / 2, 1 - level))
