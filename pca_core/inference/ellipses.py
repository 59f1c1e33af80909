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
    """One for each of these groups that has enough rows, on the two components looked at."""
    if shown.by.levels is None or len(shown.components) != 2:
        return {}
    scores = shown.scores[shown.by.known][:, list(shown.components)]
    found = {}
    for k, name in enumerate(shown.by.levels):
        if name in groups and len(own := scores[shown.by.values == k]) >= FEWEST_ROWS_IN_ELLIPSE:
            found[name] = ellipse(own)
    return found
