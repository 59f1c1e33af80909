"""Whether a fit was given the very column that its plot is judged by."""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from pca_core.data.cache import cached
from pca_core.data.variables import variable
from pca_core.fitting.stages import Cleaned
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.association import by_amount
from pca_core.steps.contract import labels_named
from pca_core.steps.recipe import Recipe

_SAMPLE_CELLS = 500_000
_FEWEST_SAMPLED = 100
_FEWEST_ROWS = 5
# Among all columns, chance would give fewer recodings than this.
_BY_CHANCE = 0.5
_SAME_R2 = 1 - 1e-6


def _recoding_groups(values: Array, groups: Array) -> Array:
    """Find the columns that are constant within each group, if together they tell all apart."""
    sizes = np.bincount(groups)
    # The log of the chance that a column with such values matches the groups in a random order.
    swaps = gammaln(np.unique(sizes, return_counts=True)[1] + 1).sum()
    chance = gammaln(sizes + 1).sum() + swaps - gammaln(len(groups) + 1)
    if chance + np.log(values.shape[1]) >= np.log(_BY_CHANCE) or 2 * len(sizes) > len(groups):
        return np.empty(0, int)
    ordered, starts = values[np.argsort(groups)], np.cumsum(sizes) - sizes
    low, high = np.fmin.reduceat(ordered, starts), np.fmax.reduceat(ordered, starts)
    found = np.flatnonzero((low == high).all(axis=0) & (np.ptp(low, axis=0) > 0))
    if not len(found) or pd.DataFrame(low[:, found]).duplicated().any():
        return np.empty(0, int)
    return found


@cached(16)
def _recoding(rows: Cleaned, name: str) -> tuple[str, ...]:
    most = max(_SAMPLE_CELLS // len(rows.features), _FEWEST_SAMPLED)
    positions = rows.positions[sample_rows(len(rows.positions), most)]
    by = variable(rows.labels, name, positions)
    if len(by.values) < _FEWEST_ROWS or not by.freedom:
        return ()
    values = rows.raw(positions[by.known])
    if by.levels is None:
        found = np.flatnonzero(by_amount(values, by.values) >= _SAME_R2)
    else:
        found = _recoding_groups(values, by.values)
    return tuple(rows.features[j] for j in found)


def circular_through(rows: Cleaned, recipe: Recipe, name: str) -> tuple[str, ...]:
    """Name what gave the column away: itself, if it was fitted or a step used it, or else the
    fitted columns that merely recode it."""
    if name in rows.features or any(name in labels_named(step) for step in recipe.pipeline):
        return (name,)
    return _recoding(rows, name)
