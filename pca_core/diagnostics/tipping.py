"""How large a column's numbers must be for it to take over PC1."""

import numpy as np
import pandas as pd
import scipy

from pca_core.data.dataset import Dataset
from pca_core.errors import InputError, caught
from pca_core.fitting.cleaning import check_features
from pca_core.fitting.fit import Fit, checked_arguments
from pca_core.numerics.svd import leading
from pca_core.steps.recipe import DEFAULT, Recipe

# A search goes out to these powers of ten.
_DISTANCES = (1, 2, 4, 8, 16, 32, 64, 128)
# Spreads that agree to this relative tolerance differ only by rounding.
_SAME_SPREAD = 1e-9
# A root whose share misses one half by more than this is a jump, and no crossing.
_AT_HALF = 0.01


def fit_in_units(data: Dataset, recipe: Recipe, column: str, exponent: float) -> Fit:
    """Fit the recipe with this column as read times a power of ten."""
    return Fit(data, recipe.replace(units={**recipe.units, column: 10.0**exponent}))


def _present_exponent(recipe: Recipe, column: str) -> float:
    return float(np.log10(recipe.units.get(column, 1)))


def units_matter(data: Dataset, column: str, recipe: Recipe) -> bool:
    """Whether other units for a column change its spread against the other columns'."""
    tenfold = caught(fit_in_units, data, recipe, column, _present_exponent(recipe, column) + 1)
    if isinstance(tenfold, InputError):
        return True
    own, others = [], []
    for fitted in (Fit.of(data, recipe), tenfold):
        spreads = fitted.column_norms / fitted.column_norms.max()
        is_own = pd.Index(fitted.columns) == column
        own.append(spreads[is_own].sum())
        others.append(spreads[~is_own].sum())
    # Cross-multiplied, since the other columns may have no spread at all.
    return not np.isclose(own[0] * others[1], own[1] * others[0], rtol=_SAME_SPREAD, atol=0)


def tipping_point(
    data: Dataset | pd.DataFrame, column: str, recipe: Recipe = DEFAULT
) -> float | None:
    """The unit factor at which a column reaches half of PC1's squared weight.

    The factor is that of the recipe's `units`, and so comes ahead of every other step.
    None where units cannot matter: for a constant, excluded or only column, and under a recipe
    that cancels units, such as standardizing or a logarithm.
    """
    data = checked_arguments(data, recipe)
    column = str(column)
    check_features(data, [column])
    if column not in Fit.of(data, recipe).columns or not units_matter(data, column, recipe):
        return None

    def excess(exponent: float) -> float:
        fitted = fit_in_units(data, recipe, column, exponent)
        weights = leading(fitted.factor / np.abs(fitted.factor).max(), 1)[1][:, 0]
        return float(pd.Series(weights**2, fitted.columns).get(column, 0) - 0.5)

    start = near = _present_exponent(recipe, column)
    above = excess(start) > 0
    for distance in _DISTANCES:
        far = start - distance if above else start + distance
        try:
            if (excess(far) > 0) != above:
                root = scipy.optimize.brentq(excess, near, far, xtol=1e-10)
                # The share can also jump, where the column drowns in rounding.
                return float(10**root) if abs(excess(root)) < _AT_HALF else None
        except InputError:
            break
        near = far
    return None
