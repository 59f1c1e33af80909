"""A series of PCAs of one table, as its columns come to count for more or less.

Each position of a sweep is a whole fit, never an interpolation. A change of scale acts on the
table's moments, so the fits read only the rows that are drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import scipy

from pca_core.data.cache import cached
from pca_core.diagnostics.tipping import fit_in_units, tipping_point
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array, sample_rows

# The browser filters every position's rows at each move of the slider.
MOST_ROWS = 300
# A sweep's most intervals, by the operations of one fit, which are about min(n, p)² × p for n rows
# and p columns. A larger table gets no sweep.
_INTERVALS = {5e7: 40, 2e9: 10}
# The steps between powers of ten. Each of the first five passes through every whole power.
_EXPONENT_STEPS = (0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10, 20, 50)
# Two standardized columns each hold half of PC1, give or take this rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Sweep:
    """The fits at each position of a slider.

    Attributes
    ----------
    values : the positions, evenly spaced
    start : the index of the position to begin at
    rows : the positions in the table of the rows that are scored
    scores : positions by rows by PC1 and PC2. Each fit is mirrored to face its neighbor.
    shares : positions by PC1 and PC2, their shares of the variance
    column_shares : positions by columns, their shares of the variance
    column : the column whose tipping point is sought
    tipping : the value at which that column holds half of PC1's squared weight, if there is one
    """

    values: Array
    start: int
    rows: Array
    scores: Array
    shares: Array
    column_shares: pd.DataFrame
    column: str
    tipping: float | None


def _intervals(fitted: Fit) -> int | None:
    """Return how many intervals a sweep of this table can afford, or None if it is too large."""
    width = len(fitted.columns)
    operations = min(fitted.n_rows, width) ** 2 * width
    return next((most for limit, most in _INTERVALS.items() if operations <= limit), None)


def _first_two(array: Array) -> Array:
    """Keep PC1 and PC2 along the last axis, with zeros for a PC2 that the table lacks."""
    missing = max(2 - array.shape[-1], 0)
    return np.pad(array[..., :2], [(0, 0)] * (array.ndim - 1) + [(0, missing)])


def _facing(scores: Array, reference: Array) -> Array:
    """Mirror each component whose scores run against those of the reference."""
    return np.asarray(scores * np.where(np.sum(scores * reference, axis=0) < 0, -1, 1))


def _sweep(
    shown: Fit,
    fit_at: Callable[[float], Fit],
    values: Array,
    begin: float,
    column: str,
    tipping: float | None,
) -> Sweep:
    """Fit each value. The one nearest to `begin` faces `shown`, and the others follow from it."""
    which = sample_rows(len(shown.rows.positions), MOST_ROWS)
    scores, shares, column_shares = [], [], []
    for fitted in map(fit_at, values):
        scores.append(_first_two(fitted.score_array(2, which)))
        shares.append(_first_two(fitted.shares))
        column_shares.append(fitted.column_shares.to_numpy())
    start = int(np.abs(values - begin).argmin())
    scores[start] = _facing(scores[start], _first_two(shown.score_array(2, which)))
    for k in range(start + 1, len(values)):
        scores[k] = _facing(scores[k], scores[k - 1])
    for k in reversed(range(start)):
        scores[k] = _facing(scores[k], scores[k + 1])
    return Sweep(
        values,
        start,
        shown.rows.positions[which],
        np.array(scores),
        np.array(shares),
        pd.DataFrame(np.array(column_shares), values, list(shown.columns)),
        column,
        tipping,
    )


@cached(4)
def unit_sweep(shown: Fit, column: str) -> Sweep | None:
    """Vary one column's unit factor in a fit's recipe. The values are its powers of ten.

    They reach a little past 1, the fit's own factor and the unscaled tipping point, so they are
    the same whether or not the fit is standardized.
    """
    if (intervals := _intervals(shown)) is None:
        return None
    data, recipe = shown.data, shown.recipe
    fit_at = partial(fit_in_units, data, recipe, column)
    own = float(np.log10(recipe.units.get(column, 1)))
    point = tipping_point(data, column, recipe.replace(scale="none"))
    tipping = float(np.log10(point or 1))
    low, high = min(0, own, tipping - 1), max(0, own, tipping + 1)
    step = next(step for step in _EXPONENT_STEPS if high - low <= step * intervals)
    values = np.round(step * np.arange(np.floor(low / step), np.ceil(high / step) + 1), 2) + 0.0
    tips = point is not None and recipe.scale == "none"
    return _sweep(shown, fit_at, values, own, column, tipping if tips else None)


@cached(4)
def scaling_sweep(shown: Fit) -> Sweep | None:
    """Divide each column by its standard deviation to a power, which is the sweep's value.

    A power of 0 gives the covariance matrix, 0.5 Pareto scaling, and 1 the correlation matrix.
    The tipping point is that of the column with the largest weight in the unscaled PC1.
    """
    if (intervals := _intervals(shown)) is None:
        return None
    unscaled = shown.refit(shown.recipe.replace(scale="none"))
    sd = np.where(unscaled.column_sd > 0, unscaled.column_sd, 1)
    leader = int(np.abs(unscaled.vectors[:, 0]).argmax())

    def fit_at(power: float) -> Fit:
        units = dict(zip(shown.columns, (sd**-power).tolist(), strict=True))
        return Fit(shown.data, unscaled.recipe.replace(units=units))

    def excess(power: float) -> float:
        return float(fit_at(power).vectors[leader, 0] ** 2 - 0.5)

    tipping = None
    if excess(0) > _ROUNDING and excess(1) < -_ROUNDING:
        tipping = float(scipy.optimize.brentq(excess, 0, 1, xtol=1e-6))
    values = np.arange(intervals + 1) / intervals
    own = 0 if shown.recipe.scale == "none" else 1
    return _sweep(shown, fit_at, values, own, shown.columns[leader], tipping)
