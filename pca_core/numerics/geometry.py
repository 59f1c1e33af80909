"""The geometry of scores and loadings.

It covers angles, nearly parallel columns, limits on Hotelling's T² and on Q, and the horseshoe.
"""

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import betaincinv, chdtri, fdtri

from pca_core.numerics.arrays import Array, batches
from pca_core.numerics.moments import column_norms
from pca_core.numerics.svd import short_products


def angles_between(a: Array, b: Array) -> Array:
    """Return the degrees between the lines of matching unit columns.

    Unlike the arccosine of their product, this is accurate near 0.
    """
    apart = column_norms(a - b)
    together = column_norms(a + b)
    half = np.arctan2(np.minimum(apart, together), np.maximum(apart, together))
    return np.asarray(np.degrees(2 * half))


# Which of very many unit vectors are almost parallel to another, without trying every pair.

_MAX_FOR_ALL_PAIRS = 4_000
# Two vectors 5.7° apart fall on the same side of a random plane with a chance of 0.968, and of all
# 24 with 0.46. So twelve rounds miss them with a chance of 1 in 1,600, and exact copies never.
_PLANES = 24
_ROUNDS = 12
# Within a code, each vector is compared with this many of the next.
_NEIGHBORS = 3


def with_a_partner(vectors: Array, least: float) -> Array:
    """Flag the unit rows that may have a cosine of ±`least` or more with another row.

    Few rows are all flagged. Many are screened by hashing them with random hyperplanes.
    """
    found = np.full(len(vectors), len(vectors) <= _MAX_FOR_ALL_PAIRS)
    if found.all():
        return found
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        sides = vectors @ rng.normal(size=(vectors.shape[1], _PLANES)).astype(vectors.dtype)
        # A mirror image gets the same code. Within a code, sorting puts copies side by side.
        sides *= np.where(sides[:, :1] < 0, -1, 1).astype(vectors.dtype)
        codes = (sides > 0) @ 2.0 ** np.arange(_PLANES)
        order = np.argsort(codes + sides[:, 0] / (1 + sides[:, 0]))
        for step in range(1, _NEIGHBORS + 1):
            pairs = np.column_stack([order[:-step], order[step:]])
            pairs = pairs[codes[pairs[:, 0]] == codes[pairs[:, 1]]]
            for batch in batches(len(pairs), vectors.shape[1]):
                some = pairs[batch]
                cosines = np.einsum("ij,ij->i", vectors[some[:, 0]], vectors[some[:, 1]])
                found[some[np.abs(cosines) >= least]] = True
    return found


# Limits on how far rows lie out among the kept components (Hotelling's T²) and off them (Q).

# The limits hold this share of normal rows, as is the convention for control charts.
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


def _box_limit(unit: float, total: float, squares: float) -> float:
    """Box's approximation: a scaled chi-square with Q's mean and variance.

    Those are the sum of the other eigenvalues, and twice the sum of their squares.
    """
    return float(unit**2 * squares / total * chdtri(total**2 / squares, 1 - LEVEL))


def q_limit(other_sd: Array) -> float:
    """Return the limit on Q, from the standard deviations of the components that are left out."""
    left = (other_sd / other_sd[0]) ** 2
    return _box_limit(other_sd[0], left.sum(), left @ left)


def q_limit_beyond(factor: Array, kept: Array) -> float:
    """Return the limit on Q, from the covariances' factor, which is overwritten."""
    for _ in range(2):  # The second pass removes the first one's rounding of a huge column.
        factor -= (factor @ kept) @ kept.T
    unit = column_norms(factor).max()
    if not unit:
        return np.nan
    upper = short_products(factor, np.full(len(kept), 1 / unit))
    return _box_limit(unit, np.trace(upper), 2 * np.sum(upper**2) - np.sum(np.diag(upper) ** 2))


def q_caution(n: int, columns: int) -> str | None:
    """Say that the limit on Q is too tight for new rows, if the fit had few rows."""
    if n >= _FEWEST_ROWS_PER_COLUMN * columns:
        return None
    return (
        f"With {n:,} rows for {columns:,} columns, the components lie closer to the fitted "
        "rows than to new ones, so ordinary new rows can exceed the Q limit too. Judge Q "
        "against ordinary rows that were left out of the fit."
    )


# The horseshoe, or arch effect: one gradient that a PCA bends over its first two components.

# This many rows are plenty to show a curve.
ROWS_SEEN = 1_000
# The thresholds below are conventions, meant to pass a clear arch and no cloud or clusters.
_MIN_ROWS_FOR_HORSESHOE = 20
# The curve is a polynomial of this degree, in the angle around the center.
_DEGREE = 6
# The curve leaves at most this share of the two standardized scores' variance. Of a normal cloud
# it leaves 0.21.
_OFF_CURVE = 0.03
# Seen from the center, a horseshoe is open over more than this angle, and nowhere else so sparse.
_OPENING = np.radians(40)
# A stretch is sparse if it holds no more than this share of the rows.
_SPARSE = 0.025


def horseshoe(scores: Array) -> int:
    """Return the end of PC2, 1 or -1, toward which the rows' horseshoe opens; 0 if they form none.

    Its tips often curl inward, so that PC2 is no function of PC1. Their distance from the center
    is still a smooth function of the angle. Separate clusters and far rows leave more than one
    opening.
    """
    n = len(scores)
    if n < _MIN_ROWS_FOR_HORSESHOE or scores.shape[1] < 2 or not np.ptp(scores, axis=0).all():
        return 0
    x, y = ((scores - scores.mean(axis=0)) / scores.std(axis=0)).T
    angle = np.arctan2(y, x)
    ordered = np.sort(angle)
    spacings = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    opening = ordered[spacings.argmax()] + spacings.max() / 2
    if spacings.max() <= _OPENING or abs(np.sin(opening)) < abs(np.cos(opening)):
        return 0
    along = (angle - opening) % (2 * np.pi)
    ordered, lag = np.sort(along), max(round(_SPARSE * n), 1)
    if np.max(ordered[lag:] - ordered[:-lag]) > _OPENING:
        return 0
    radius = np.hypot(x, y)
    basis = chebyshev.chebvander(along / np.pi - 1, _DEGREE)
    residuals = radius - basis @ np.linalg.lstsq(basis, radius)[0]
    off_curve = residuals @ residuals / (n - _DEGREE - 1) / 2
    return int(np.sign(np.sin(opening))) if off_curve <= _OFF_CURVE else 0
