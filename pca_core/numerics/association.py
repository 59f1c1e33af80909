"""How well some columns account for a grouping or a continuous variable.

The measures are R², and the cross-validated results of discriminant analysis and of regression.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import betaincinv

from pca_core.numerics.arrays import Array, batches
from pca_core.numerics.moments import column_norms, group_means, group_sums, unit_columns

# The conventional level, of every test that calls a result more than chance.
SIGNIFICANCE_LEVEL = 0.05
# Below this, a direction among unit-length columns is only rounding.
NO_DIMENSION = 1e-7
# Of a total scatter of 1, less than this is none.
_SINGULAR = 1e-10


def span(columns: Array) -> Array:
    """Return an orthonormal basis of the space that the columns span."""
    left, values, _ = np.linalg.svd(unit_columns(columns), full_matrices=False)
    return np.asarray(left[:, values > NO_DIMENSION])


def orthonormal_basis(columns: Array) -> Array:
    """Return an orthonormal basis for the span of the centered columns."""
    return span(columns - columns.mean(axis=0))


def by_groups(columns: Array, groups: Array) -> Array:
    """Return each column's R² on its means in the groups, which are numbered from 0."""
    z = unit_columns(columns - columns.mean(axis=0))
    sizes = np.bincount(groups)
    return np.asarray((group_sums(z, groups, len(sizes)) ** 2).T @ (1 / sizes))


def by_amount(columns: Array, values: Array) -> Array:
    """Return each column's R² on a straight line through a continuous variable's `values`."""
    z = unit_columns(columns - columns.mean(axis=0))
    return np.asarray((unit_columns(values[:, None] - values.mean()).T @ z)[0] ** 2)


def chance_r2(freedom: int, rows: int, level: float) -> float:
    """Return the critical value of R² at this significance level, for a normal column.

    `freedom` is the predictor's degrees of freedom. Under the null hypothesis, R² has a beta
    distribution.
    """
    if rows <= freedom + 1:
        return 1.0
    return float(betaincinv(freedom / 2, (rows - freedom - 1) / 2, 1 - level))


def _nearest(distances: Array) -> Array:
    """Return each row's nearest group. A tie goes to the first, so that rounding never decides."""
    are_nearest = np.isclose(distances, distances.min(axis=1, keepdims=True), rtol=1e-9, atol=1e-14)
    return np.asarray(are_nearest.argmax(axis=1))


def classify_leave_one_out(basis: Array, groups: Array) -> Array | None:
    """Classify each row by linear discriminant analysis of the others, with equal priors.

    None with a group of one row, or where leaving out a row makes the covariance singular.
    """
    sizes = np.bincount(groups)
    if sizes.min() < 2 or not basis.size:
        return None
    means = group_means(basis, groups)
    within = basis - means[groups]
    scatter, axes = np.linalg.eigh(within.T @ within)
    if scatter[0] < _SINGULAR:
        return None
    whiten = axes / np.sqrt(scatter)
    means = means @ whiten
    within = within @ whiten
    inflation = sizes[groups] / (sizes[groups] - 1)
    own_square = np.einsum("ij,ij->i", within, within)
    left = 1 - inflation * own_square
    if left.min() < _SINGULAR:
        return None
    predicted = np.empty(len(groups), int)
    for rows in batches(len(groups), means.size):
        apart = (within[rows] + means[groups[rows]])[:, None, :] - means
        # Without the row, its own group's mean lies farther from it.
        apart[np.arange(len(apart)), groups[rows]] *= inflation[rows, None]
        along = np.einsum("igk,ik->ig", apart, within[rows])
        # Sherman and Morrison's formula takes the row out of the pooled covariance.
        distances = (
            np.einsum("igk,igk->ig", apart, apart) + along**2 * (inflation / left)[rows, None]
        )
        predicted[rows] = _nearest(distances)
    return predicted


def error_leave_one_out(basis: Array, values: Array) -> float | None:
    """Return the leave-one-out root mean squared error; None if a row has leverage 1."""
    leverage = 1 / len(values) + np.einsum("ij,ij->i", basis, basis)
    if leverage.max() > 1 - _SINGULAR:
        return None
    centered = values - values.mean()
    errors = (centered - basis @ (basis.T @ centered)) / (1 - leverage)
    return float(column_norms(errors[:, None])[0] / np.sqrt(len(values)))


def _members(folds: Array) -> list[Array]:
    """Return the row indices of each fold."""
    return np.split(np.argsort(folds, kind="stable"), np.cumsum(np.bincount(folds))[:-1])


def classify_by_folds(basis: Array, groups: Array, folds: Array) -> Array | None:
    """Classify each fold's rows by linear discriminant analysis of the other folds.

    None where leaving out a fold empties a group, or makes the covariance singular.
    """
    if not basis.size:
        return None
    sizes = np.bincount(groups)
    means = group_means(basis, groups)
    within = basis - means[groups]
    whole = within.T @ within
    predicted = np.empty(len(groups), int)
    for rows in _members(folds):
        left = sizes - np.bincount(groups[rows], minlength=len(sizes))
        if not left.all():
            return None
        shift = np.zeros_like(means)
        np.subtract.at(shift, groups[rows], within[rows] / left[groups[rows], None])
        scatter, axes = np.linalg.eigh(
            whole - within[rows].T @ within[rows] - (shift.T * left) @ shift
        )
        if scatter[0] < _SINGULAR:
            return None
        whiten = axes / np.sqrt(scatter)
        predicted[rows] = _nearest(cdist(basis[rows] @ whiten, (means + shift) @ whiten))
    return predicted


def error_by_folds(basis: Array, values: Array, folds: Array) -> float | None:
    """The root mean squared error with each fold left out; None if some fold is indispensable."""
    columns = np.column_stack([np.full(len(values), len(values) ** -0.5), basis])
    centered = values - values.mean()
    errors = centered - basis @ (basis.T @ centered)
    for rows in _members(folds):
        own = columns[rows]
        others = np.eye(own.shape[1]) - own.T @ own
        if np.linalg.eigvalsh(others)[0] < _SINGULAR:
            return None
        errors[rows] += own @ np.linalg.solve(others, own.T @ errors[rows])
    return float(column_norms(errors[:, None])[0] / np.sqrt(len(values)))
