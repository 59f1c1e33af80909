"""How far rows lie out among the kept components (T²) and off them (Q), and the limits on both."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri, fdtri

from pca_core.fitting.model import Model
from pca_core.fitting.new_rows import prepared_like
from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import short_products
from pca_core.numerics.moments import column_norms
from pca_core.steps.recipe import Recipe

LEVEL = 0.99
# With fewer rows than this for each column, the components lie much closer to the fitted rows
# than to new ones.
_FEWEST_ROWS_PER_COLUMN = 2


def scores_and_residuals(model: Model, block: Array, size: int) -> tuple[Array, Array]:
    """Of prepared rows, with the scores in standard deviations."""
    scores = model.project(block, size)
    residuals = model.scaled(block) - scores @ model.vectors[:, :size].T
    return scores / model.sd[:size], residuals


def _t2_and_q(model: Model, block: Array, size: int) -> Array:
    scores, residuals = scores_and_residuals(model, block, size)
    return np.column_stack([np.sum(scores**2, axis=1), np.sum(residuals**2, axis=1)])


def _fitted_t2_limit(n: int, size: int) -> float:
    """For rows that took part in the fit, T² follows a beta distribution."""
    if n <= size + 1:
        return float(n)
    return float((n - 1) ** 2 / n * betaincinv(size / 2, (n - size - 1) / 2, LEVEL))


def _new_t2_limit(n: int, size: int) -> float:
    """For new rows, it follows an F distribution."""
    if n <= size:
        return np.inf
    return float(size * (n**2 - 1) / (n * (n - size)) * fdtri(size, n - size, LEVEL))


def _q_limit(model: Model, size: int) -> float:
    """Box's approximation: a scaled chi-square with Q's mean and variance.

    Those are the sum of the other eigenvalues, and twice the sum of their squares. There is no
    limit when the kept components leave nothing over.
    """
    if size == model.most_components:
        return np.nan
    if model.is_complete:
        unit = model.sd[size]
        left = (model.sd[size:] / unit) ** 2
        total = left.sum()
        squares = left @ left
    else:
        residual = model.scaled.factor / np.sqrt(model.rows.moments.count - 1)
        vectors = model.vectors[:, :size]
        for _ in range(2):  # The second pass removes the first one's rounding of a huge column.
            residual -= (residual @ vectors) @ vectors.T
        unit = column_norms(residual).max()
        if not unit:
            return np.nan
        upper = short_products(residual, np.full(len(vectors), 1 / unit))
        total = np.trace(upper)
        squares = 2 * np.sum(upper**2) - np.sum(np.diag(upper) ** 2)
    return float(unit**2 * squares / total * chdtri(total**2 / squares, 1 - LEVEL))


def _table(values: Array, index: pd.Index, t2_limit: float, q_limit: float) -> pd.DataFrame:
    t2, q = values.T
    return pd.DataFrame({"t2": t2, "t2_limit": t2_limit, "q": q, "q_limit": q_limit}, index)


def fitted_distances(model: Model, size: int) -> pd.DataFrame:
    values = np.vstack([_t2_and_q(model, block, size) for block in model.rows.blocks()])
    if size == model.most_components:
        values[:, 1] = 0  # Only rounding is left.
    t2_limit = _fitted_t2_limit(model.rows.moments.count, size)
    return _table(values, model.rows.index, t2_limit, _q_limit(model, size))


def new_distances(model: Model, recipe: Recipe, frame: pd.DataFrame, size: int) -> pd.DataFrame:
    n = model.rows.moments.count
    columns = len(model.rows.columns)
    values = np.full((len(frame), 2), np.nan)
    block = prepared_like(model, recipe, frame)
    if block is not None:
        values[block.positions] = _t2_and_q(model, block.values, size)
    if n < _FEWEST_ROWS_PER_COLUMN * columns:
        warnings.warn(
            f"With {n:,} rows for {columns:,} columns, the components lie closer to the fitted "
            "rows than to new ones, so ordinary new rows can exceed the Q limit too. Judge Q "
            "against ordinary rows that were left out of the fit.",
            stacklevel=3,
        )
    return _table(values, frame.index, _new_t2_limit(n, size), _q_limit(model, size))
