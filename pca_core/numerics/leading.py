"""The leading components of a large matrix, without the others."""

from functools import partial

import numpy as np
import scipy
from scipy import linalg

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import ARITHMETIC, MAX_CONDITION, column_norms, unit_columns

# Lanczos beats a dense solver from this order on, for at most this share of the eigenvalues.
# SciPy has a thread pool of its own, and switching pools costs more than a small matrix does. So
# all work on a matrix is NumPy's below this order, and SciPy's from it on.
LANCZOS_ORDER = 300
_LANCZOS_SHARE = 0.05
_MOST_RESTARTS = 100
# An eigenvalue is off by at most its residual, and a vector by that over the gap to the next.
_RESIDUAL = 1e-12
_ROUGH_RESIDUAL = 1e-4
_CHUNK_CELLS = 1_000_000
_SHORTEST_CHUNK = 1_000
# An eigenvalue that Lanczos missed is at most this much larger than the last one that it found.
_MISSED = 1e-10
# A component is real if it stands this many times above its columns' rounding.
_ABOVE_ROUNDING = 100


def short_products(matrix: Array, scale: Array) -> Array:
    """The upper triangle of the shorter side's cross-products, of `matrix * scale`."""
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
    order = len(upper)
    if order >= LANCZOS_ORDER:
        top = max(order - size, 0), order - 1
        values, vectors = linalg.eigh(upper, lower=False, subset_by_index=top)
    else:
        values, vectors = np.linalg.eigh(upper, "U")
    return np.maximum(values[::-1][:size], 0), vectors[:, ::-1][:, :size]


def _lanczos(upper: Array, size: int, tolerance: float) -> tuple[Array, Array] | None:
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
    """How many eigenvalues cross-products give to full accuracy."""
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
    """Up to `size` singular values that are close enough to the first, with right vectors."""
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
