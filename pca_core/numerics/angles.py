"""Angles between directions and between planes."""

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms


def angles_between(a: Array, b: Array) -> Array:
    """Degrees between the lines of matching unit columns; exact near 0, unlike arccos."""
    apart = column_norms(a - b)
    together = column_norms(a + b)
    half = np.arctan2(np.minimum(apart, together), np.maximum(apart, together))
    return np.asarray(np.degrees(2 * half))


def angle_between_planes(a: Array, b: Array) -> float:
    """The largest principal angle, in degrees, between the spans of two orthonormal sets."""
    overlap = a.T @ b
    sine = np.linalg.svd(b - a @ overlap, compute_uv=False)[0]
    return float(np.degrees(np.arctan2(sine, np.linalg.svd(overlap, compute_uv=False)[-1])))
