"""The horseshoe, or arch effect: one gradient that a PCA bends over its first two components."""

import numpy as np
from numpy.polynomial import chebyshev

from pca_core.numerics.arrays import Array

# This many rows are plenty to show a curve.
ROWS_SEEN = 1_000
_FEWEST_ROWS = 20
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
    if n < _FEWEST_ROWS or scores.shape[1] < 2 or not np.ptp(scores, axis=0).all():
        return 0
    x, y = ((scores - scores.mean(axis=0)) / scores.std(axis=0)).T
    angle = np.arctan2(y, x)
    ordered = np.sort(angle)
    gaps = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    opening = ordered[gaps.argmax()] + gaps.max() / 2
    if gaps.max() <= _OPENING or abs(np.sin(opening)) < abs(np.cos(opening)):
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
