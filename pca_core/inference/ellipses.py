"""The region of a plot that holds 95% of a group, if the group is normal."""

from collections.abc import Collection

import numpy as np
from scipy.special import fdtri

from pca_core.inference.separation import Separation
from pca_core.numerics.arrays import Array

FEWEST_ROWS_IN_ELLIPSE = 4
_HELD = 0.95
_CORNERS = 48


def ellipse(scores: Array) -> Array:
    """The corners of a closed outline. The radius allows for a covariance that is estimated."""
    unit = np.abs(scores).max(axis=0)
    unit = np.where(unit > 0, unit, 1)
    variances, axes = np.linalg.eigh(np.cov(scores / unit, rowvar=False))
    radius = np.sqrt(2 * fdtri(2, len(scores) - 1, _HELD) * np.maximum(variances, 0))
    turn = np.linspace(0, 2 * np.pi, _CORNERS + 1)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return np.asarray(scores.mean(axis=0) + (circle * radius) @ axes.T * unit)


def ellipses(shown: Separation, groups: Collection[str]) -> dict[str, Array]:
    """Outline each of these groups on the two components looked at, or none if one is too small.

    A group without an outline would seem to overlap no other.
    """
    levels = shown.by.levels
    if levels is None or len(shown.components) != 2:
        return {}
    sizes = np.bincount(shown.by.values)
    if not set(levels) <= set(groups) or sizes.min() < FEWEST_ROWS_IN_ELLIPSE:
        return {}
    scores = shown.scores[shown.by.known][:, list(shown.components)]
    return {name: ellipse(scores[shown.by.values == k]) for k, name in enumerate(levels)}
