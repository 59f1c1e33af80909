"""The singular value decomposition, accurate however differently the columns are scaled.

There are three ways in:

- `decompose` gives all components, each singular value to high relative accuracy. It tries
  cross-products, then the ordinary SVD, then a rank-revealing QR with Jacobi's SVD, and takes the
  first whose error bound is good enough.
- `leading_components` gives the first few of a large matrix, as accurately.
- `leading` and `largest` give the first few quickly and roughly, which is enough for a resample.
"""

from functools import partial

import numpy as np
import scipy
from scipy import linalg

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import (
    ARITHMETIC,
    MAX_CONDITION,
    ROUNDING,
    column_norms,
    unit_columns,
)

# Lanczos beats a dense solver from this order on, for at most this share of the eigenvalues.
# SciPy has a thread pool of its own, and switching pools costs more than a small matrix does. So
# all work on a matrix is NumPy's below this order, and SciPy's from it on.
LANCZOS_ORDER = 300
_LANCZOS_SHARE = 0.05
# Lanczos that has not converged after so many restarts yields to the dense solver.
_MOST_RESTARTS = 100
# An eigenvalue is off by at most its residual, and a vector by that over the gap to the next.
_RESIDUAL = 1e-12
_ROUGH_RESIDUAL = 1e-4
# Cross-products are summed over chunks of this size, so that the scaled matrix is never held.
_CHUNK_CELLS = 1_000_000
_SHORTEST_CHUNK = 1_000
# An eigenvalue that Lanczos missed is at most this much larger than the last one that it found.
_MISSED = 1e-10
# A component is real if it stands this many times above its columns' rounding.
_ABOVE_ROUNDING = 100
# Below this order, the Jacobi route is quick enough to need no other tried before it.
_WORTH_A_TRIAL = 100


def short_products(matrix: Array, scale: Array) -> Array:
    """Return the smaller of X'X and XX', for X = `matrix * scale`, as an upper triangle."""
    wide = len(matrix) < matrix.shape[1]
    order = min(matrix.shape)
    step = max(_CHUNK_CELLS // order, _SHORTEST_CHUNK)
    upper = np.zeros((order, order), order="F")
    for start in range(0, max(matrix.shape), step):
        some = slice(start, start + step)
        chunk = matrix[:, some] * scale[some] if wide else (matrix[some] * scale).T
        flipped = not chunk.flags.f_contiguous
        upper = linalg.blas.dsyrk(
            1.0, chunk.T if flipped else chunk, 1.0, upper, trans=flipped, overwrite_c=True
        )
    return upper


def _dense(upper: Array, size: int) -> tuple[Array, Array]:
    """Return the top `size` eigenpairs from an upper triangle, by a dense solver."""
    order = len(upper)
    if order >= LANCZOS_ORDER:
        top = max(order - size, 0), order - 1
        values, vectors = linalg.eigh(upper, lower=False, subset_by_index=top)
    else:
        values, vectors = np.linalg.eigh(upper, "U")
    return np.maximum(values[::-1][:size], 0), vectors[:, ::-1][:, :size]


def _lanczos(upper: Array, size: int, tolerance: float) -> tuple[Array, Array] | None:
    """Return the top `size` eigenpairs by Lanczos; None if it would not pay, or fails."""
    order = len(upper)
    if order < LANCZOS_ORDER or size > _LANCZOS_SHARE * order:
        return None
    sparse = scipy.sparse.linalg
    upper = np.asfortranarray(upper)
    operator = sparse.LinearOperator(
        upper.shape, partial(linalg.blas.dsymv, 1.0, upper), dtype=float
    )
    start = np.random.default_rng(0).normal(size=order)
    try:
        values, vectors = sparse.eigsh(
            operator,
            size,
            which="LA",
            v0=start,
            ncv=2 * size + 20,
            tol=tolerance,
            maxiter=_MOST_RESTARTS,
        )
    except sparse.ArpackError:
        return None
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def row_products(matrix: Array) -> Array:
    """Return the Gram matrix `matrix @ matrix.T`. Only its upper triangle is sure to be set."""
    if len(matrix) < LANCZOS_ORDER:
        return np.asarray(matrix @ matrix.T)
    by_rows = matrix.flags.c_contiguous
    syrk = linalg.get_blas_funcs("syrk", [matrix])
    return np.asarray(syrk(1.0, matrix.T if by_rows else matrix, trans=by_rows))


def eigenvalues(upper: Array) -> Array:
    """Return all eigenvalues, largest first, from a symmetric matrix's upper triangle."""
    if len(upper) < LANCZOS_ORDER:
        return np.maximum(np.linalg.eigvalsh(upper, "U")[::-1], 0)
    return np.asarray(np.maximum(linalg.eigvalsh(upper, lower=False, driver="evd")[::-1], 0))


def largest(upper: Array, size: int) -> tuple[Array, Array]:
    """The largest eigenvalues with their vectors, to the accuracy that resampling needs."""
    upper = upper.astype(float, copy=False)
    return _lanczos(upper, size, _ROUGH_RESIDUAL) or _dense(upper, size)


def leading(matrix: Array, size: int) -> tuple[Array, Array]:
    """Return the top `size` eigenpairs of `matrix.T @ matrix`."""
    if len(matrix) >= matrix.shape[1]:
        return largest(row_products(matrix.T), size)
    values, left = largest(row_products(matrix), size)
    left = left.astype(matrix.dtype)
    if len(matrix) < LANCZOS_ORDER:
        vectors = (left.T @ matrix).T
    else:
        vectors = linalg.get_blas_funcs("gemm", [matrix])(1.0, matrix.T, left)
    return values, unit_columns(vectors.astype(float))


def _reliable(values: Array) -> int:
    """Count the eigenvalues that cross-products give to full accuracy."""
    return int(np.sum(values * MAX_CONDITION > values[0]))


def _misses_none(upper: Array, values: Array, vectors: Array) -> bool:
    """Check that the eigenvalues found are the largest ones.

    Lanczos can miss a tied eigenvalue. What is left must lie below the last one found.
    """
    margin = np.negative(upper, order="F")
    margin = linalg.blas.dsyrk(1.0, vectors * np.sqrt(values), 1.0, margin, overwrite_c=True)
    margin[np.diag_indices(len(upper))] += values[-1] * (1 + _MISSED)
    return bool(linalg.lapack.dpotrf(margin, overwrite_a=True, clean=False)[1] == 0)


def _top_layer(matrix: Array, scale: Array, size: int) -> tuple[Array, Array]:
    """Return up to `size` singular values that cross-products resolve, with right vectors."""
    upper = short_products(matrix, scale)
    found = _lanczos(upper, size, _RESIDUAL)
    if found:
        kept = _reliable(found[0])
        found = found[0][:kept], found[1][:, :kept]
    if not (found and _misses_none(upper, *found)):
        found = _dense(upper, size)
    kept = _reliable(found[0])
    singular = np.sqrt(found[0][:kept])
    vectors = found[1][:, :kept]
    if len(matrix) < matrix.shape[1]:
        vectors = ((vectors / singular).T @ matrix).T
        vectors *= scale[:, None]
    return singular, vectors


def _peel(matrix: Array, vectors: Array, rounding: Array) -> Array:
    """Take these components out of `matrix`, and return their vectors with exact small weights.

    Projecting the columns disturbs each only by its own rounding, however the columns are scaled.
    """
    left = linalg.qr(matrix @ vectors, mode="economic")[0]
    # One step of subspace iteration leaves nothing of these components for the next layer.
    left = linalg.qr(matrix @ (left.T @ matrix).T, mode="economic")[0]
    along = left.T @ matrix
    matrix -= left @ along
    matrix -= left @ (left.T @ matrix)
    matrix[:, column_norms(matrix) <= rounding] = 0
    return np.asarray(along.T)


def _orthonormal(vectors: Array) -> Array:
    """Orthonormalize by Gram-Schmidt, which keeps a tiny weight on a huge column accurate."""
    for k in range(vectors.shape[1]):
        for _ in range(2):
            vectors[:, k] -= vectors[:, :k] @ (vectors[:, :k].T @ vectors[:, k])
        vectors[:, [k]] = unit_columns(vectors[:, [k]])
    return vectors


def leading_components(
    factor: Array, scale: Array, noise: Array, size: int
) -> tuple[Array, Array] | None:
    """Return the leading singular values and right singular vectors of `factor * scale`.

    Return None if only the full `decompose` can tell variance from rounding.

    Cross-products give the eigenvalues within MAX_CONDITION of the largest. Smaller ones come a
    layer at a time, from what the larger components leave.
    """
    norms = column_norms(factor) * scale
    top = float(norms.max())
    singular, vectors = _top_layer(factor, scale / top, size)
    singular = singular * top
    if len(singular) == size:
        return singular, vectors
    rest = factor * (scale / top)
    rounding = ARITHMETIC * norms
    layers = [_peel(rest, vectors, rounding / top)]
    while len(singular) < size and rest.any():
        largest_left = float(column_norms(rest).max())
        rest /= largest_left
        top *= largest_left
        values, vectors = _top_layer(rest, np.ones(len(scale)), size - len(singular))
        if np.any(values * top < _ABOVE_ROUNDING * column_norms(vectors * noise[:, None])):
            return None
        singular = np.append(singular, values * top)
        layers.append(_peel(rest, vectors, rounding / top))
    beyond_rank = np.random.default_rng(0).normal(size=(len(scale), size - len(singular)))
    return singular, _orthonormal(np.hstack([*layers, beyond_rank]))


def rounding_level(norms: Array, magnitude: Array, rows: int) -> Array:
    """Return how much of each column's norm can be rounding, in the data and in the QR."""
    return np.asarray(ROUNDING * magnitude * np.sqrt(rows) + ARITHMETIC * norms)


def _may_be_well_conditioned(products: Array) -> bool:
    """Screen out ill-conditioned cross-products by Cholesky, which costs less than solving."""
    if len(products) < _WORTH_A_TRIAL:
        return True
    shifted = products.copy("F")
    shifted[np.diag_indices(len(products))] -= largest(products, 1)[0][0] / MAX_CONDITION
    return bool(linalg.lapack.dpotrf(shifted, overwrite_a=True, clean=False)[1] == 0)


def _well_conditioned(matrix: Array) -> tuple[Array, Array] | None:
    """Decompose through the cross-products; return None if they are ill-conditioned."""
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
    """Decompose by the preconditioned Jacobi SVD, whose accuracy ignores the columns' scales."""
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
    coefficients = linalg.solve_triangular(basis, triangle[:rank, rank:])
    coefficients[np.abs(coefficients) * column_norms(basis)[:, None] <= 4] = 0

    # matrix = Q @ basis @ mixing. Largest rows first keeps the product below graded by column.
    mixing = np.hstack([np.eye(rank), coefficients]) * noise[order]
    graded = np.argsort(-column_norms(mixing.T), kind="stable")
    layout = np.concatenate([graded, np.arange(rank, columns)])
    span, upper = linalg.qr(mixing[np.ix_(graded, layout)].T, mode="economic")
    singular, rotation = _jacobi(basis[:, graded] @ upper.T)

    vectors = np.zeros((columns, max(min(size, columns), rank)))
    vectors[order[layout], :rank] = span @ rotation
    if spare := vectors.shape[1] - rank:
        null = (
            np.vstack([-coefficients[:, :spare], np.eye(columns - rank, spare)])
            / noise[order, None]
        )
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
    """Return the sign that makes each vector's largest weight positive; the first wins a tie."""
    signs = np.ones(vectors.shape[1])
    for k, vector in enumerate(vectors.T):
        sizes = np.abs(vector)
        if vector[np.argmax(sizes >= sizes.max() * (1 - 1e-9))] < 0:
            signs[k] = -1
    return signs
