"""Singular values of a small factor, each to high relative accuracy however it is scaled."""

import numpy as np
from scipy import linalg

from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import largest, short_products
from pca_core.numerics.moments import ARITHMETIC, MAX_CONDITION, ROUNDING, column_norms

# Below this order, the Jacobi route is quick enough to need no other tried before it.
_WORTH_A_TRIAL = 100


def rounding_level(norms: Array, magnitude: Array, rows: int) -> Array:
    """How much of each column's norm rounding can explain: the data's own, then the QR's."""
    return np.asarray(ROUNDING * magnitude * np.sqrt(rows) + ARITHMETIC * norms)


def _may_be_well_conditioned(products: Array) -> bool:
    """A Cholesky factorization can say no at a small part of the eigensolver's cost."""
    if len(products) < _WORTH_A_TRIAL:
        return True
    shifted = products.copy("F")
    shifted[np.diag_indices(len(products))] -= largest(products, 1)[0][0] / MAX_CONDITION
    return bool(linalg.lapack.dpotrf(shifted, overwrite_a=True, clean=False)[1] == 0)


def _well_conditioned(matrix: Array) -> tuple[Array, Array] | None:
    """The cheap route, through the cross-products of the shorter side."""
    wide = len(matrix) < matrix.shape[1]
    products = short_products(matrix, np.ones(matrix.shape[1]))
    if not _may_be_well_conditioned(products):
        return None
    values, vectors = linalg.eigh(products, lower=False, driver="evd")
    if values[0] * MAX_CONDITION < values[-1]:
        return None
    singular = np.sqrt(values[::-1])
    vectors = vectors[:, ::-1]
    return singular, matrix.T @ (vectors / singular) if wide else vectors


def _plain(matrix: Array, noise: Array) -> tuple[Array, Array] | None:
    """The ordinary SVD, which is off by eps times the largest singular value.

    That is enough down to 1 / MAX_CONDITION of it. The smaller ones are decomposed again within
    their own span, which leaves the square of that error.
    """
    if min(matrix.shape) < _WORTH_A_TRIAL:
        return None
    if len(matrix) < matrix.shape[1]:
        vectors, singular, _ = linalg.svd(matrix.T, full_matrices=False)
    else:
        _, singular, rows = linalg.svd(matrix, full_matrices=False)
        vectors = rows.T
    if singular[-1] * MAX_CONDITION**2 < singular[0] or singular[-1] < linalg.norm(noise):
        return None
    small = singular * MAX_CONDITION < singular[0]
    if small.any():
        _, singular[small], turn = linalg.svd(matrix @ vectors[:, small], full_matrices=False)
        vectors[:, small] = vectors[:, small] @ turn.T
    return singular, vectors


def _jacobi(matrix: Array) -> tuple[Array, Array]:
    # joba=2 pivots rows and columns; jobu=3 skips U; jobr=0 keeps the smallest values.
    values, _, vectors, work, _, info = linalg.lapack.dgejsv(
        matrix, joba=2, jobu=3, jobv=0, jobr=0, jobt=0, jobp=0
    )
    if info:
        raise linalg.LinAlgError(f"The Jacobi SVD did not converge (code {info}).")
    return values * (work[0] / work[1]), vectors


def _rank_revealing(matrix: Array, noise: Array, size: int) -> tuple[Array, Array]:
    """Remove the dependencies, then decompose what is left.

    Zeroing the smallest values afterwards could zero the wrong one, because a huge column's
    rounding can exceed a tiny column's variance.
    """
    columns = matrix.shape[1]
    # In units of its own rounding, a column that depends on others leaves a residual below 1.
    triangle, order = linalg.qr(matrix / noise, mode="r", pivoting=True)
    rank = max(int(np.sum(np.abs(np.diag(triangle)) > 1)), 1)
    if rank == columns:
        return _jacobi(matrix)
    basis = triangle[:rank, :rank]
    recipes = linalg.solve_triangular(basis, triangle[:rank, rank:])
    recipes[np.abs(recipes) * column_norms(basis)[:, None] <= 4] = 0

    # matrix = Q @ basis @ mixing. Largest rows first keeps the product below graded by column.
    mixing = np.hstack([np.eye(rank), recipes]) * noise[order]
    graded = np.argsort(-column_norms(mixing.T), kind="stable")
    layout = np.concatenate([graded, np.arange(rank, columns)])
    span, upper = linalg.qr(mixing[np.ix_(graded, layout)].T, mode="economic")
    singular, rotation = _jacobi(basis[:, graded] @ upper.T)

    vectors = np.zeros((columns, max(min(size, columns), rank)))
    vectors[order[layout], :rank] = span @ rotation
    if spare := vectors.shape[1] - rank:
        null = np.vstack([-recipes[:, :spare], np.eye(columns - rank, spare)]) / noise[order, None]
        vectors[order, rank:] = linalg.qr(null / column_norms(null), mode="economic")[0]
    return singular, vectors


def decompose(matrix: Array, noise: Array, size: int) -> tuple[Array, Array]:
    """The nonzero singular values, and `size` right singular vectors as columns.

    Vectors beyond the rank span dependencies first, then the columns that are all zero.
    """
    live = np.asarray(matrix.any(axis=0))
    top = np.abs(matrix).max()
    part = (matrix if live.all() else matrix[:, live]) / top
    noise = noise[live] / top
    singular, found = (
        _well_conditioned(part) or _plain(part, noise) or _rank_revealing(part, noise, size)
    )
    vectors = np.zeros((len(live), size), order="F")
    vectors[live, : found.shape[1]] = found[:, :size]
    spare = np.arange(found.shape[1], size)
    vectors[np.flatnonzero(~live)[: len(spare)], spare] = 1
    return singular[:size] * top, vectors


def signs(vectors: Array) -> Array:
    """The weight of largest magnitude is positive; ties within rounding go to the first."""
    signs = np.ones(vectors.shape[1])
    for k, vector in enumerate(vectors.T):
        sizes = np.abs(vector)
        if vector[np.argmax(sizes >= sizes.max() * (1 - 1e-9))] < 0:
            signs[k] = -1
    return signs
