"""How large a column's numbers must be for it to take over PC1."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import fit, scale
from pca_core.numerics.moments import Array, column_norms
from pca_core.numerics.svd import leading
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import number


def _factor_at(data: Dataset, recipe: Recipe, column: str, exponent: float) -> Array:
    factor = scale(data, recipe.replace(units={**recipe.units, column: 10.0**exponent})).factor
    if not factor.any():
        raise InputError(f"At such a unit factor for {column}, only rounding is left to vary.")
    return np.asarray(factor / np.abs(factor).max())


def _shares(factor: Array) -> Array:
    return np.asarray(leading(factor, 1)[1][:, 0] ** 2)


def units_matter(data: Dataset, column: str, recipe: Recipe) -> bool:
    """Whether other units for a fitted column change its spread against the other columns'."""
    j = fit(data, recipe).columns.index(column)
    start = float(np.log10(recipe.units.get(column, 1)))
    try:
        now, larger = (column_norms(_factor_at(data, recipe, column, start + k)) for k in (0, 1))
    except InputError:
        return True
    # Cross-multiplied, since the other columns may have no spread at all.
    before = now[j] * np.delete(larger, j).sum()
    after = larger[j] * np.delete(now, j).sum()
    return not np.isclose(before, after, rtol=1e-9, atol=0)


def tipping_point(data: Dataset, column: str, recipe: Recipe = DEFAULT) -> float | None:
    """The unit factor at which a column reaches half of PC1's squared weight.

    None where units cannot matter: for a constant, excluded or only column, and under a recipe
    that cancels units, such as standardizing or a logarithm.
    """
    column = str(column)
    columns = fit(data, recipe.replace(units={column: 1, **recipe.units})).columns
    if column not in columns:
        return None
    j, start = columns.index(column), float(np.log10(recipe.units.get(column, 1)))

    def excess(exponent: float) -> float:
        return float(_shares(_factor_at(data, recipe, column, exponent))[j] - 0.5)

    if not units_matter(data, column, recipe):
        return None
    above, near = excess(start) > 0, start
    for distance in (1, 2, 4, 8, 16, 32, 64, 128):
        far = start - distance if above else start + distance
        try:
            if (excess(far) > 0) != above:
                return float(10 ** brentq(excess, near, far, xtol=1e-10))
        except InputError:
            break
        near = far
    return None


def unit_sweep(data: Dataset, column: str, recipe: Recipe, point: float) -> pd.DataFrame:
    """Each column's share of PC1, by the column's unit factor around 1 and its tipping point."""
    exponents = np.linspace(min(np.log10(point), 0) - 1, max(np.log10(point), 0) + 1, 49)
    shares = [_shares(_factor_at(data, recipe, column, exponent)) for exponent in exponents]
    return pd.DataFrame(shares, 10**exponents, list(fit(data, recipe).columns))


def tipping_words(column: str, point: float | None) -> str:
    if point is None:
        return f"The units of {column} cannot change PC1."
    if point > 1:
        return f"{column} would take over PC1 if its numbers were {number(point, 2)} times larger."
    return (
        f"{column} would lose its hold on PC1 if its numbers were {number(1 / point, 2)} times "
        "smaller."
    )
