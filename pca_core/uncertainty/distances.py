"""Unusual rows: far out among the kept components (T²), or far off them (Q)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri

from pca_core.data.cache import Cache
from pca_core.fitting.fit import Fit
from pca_core.fitting.model import Model
from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import short_products
from pca_core.numerics.moments import column_norms

LEVEL = 0.99
_RESULTS = Cache(8)


@dataclass(frozen=True, eq=False)
class Distances:
    """`table` has Hotelling's `t2` and the squared residual `q` of each row. Q has no limit when
    the kept components leave nothing over."""

    table: pd.DataFrame
    t2_limit: float
    q_limit: float | None

    @property
    def excess(self) -> pd.Series:
        """Each row's larger distance, as a multiple of its limit."""
        return np.maximum(
            self.table["t2"] / self.t2_limit, self.table["q"] / (self.q_limit or np.inf)
        )

    @property
    def flagged(self) -> pd.Index:
        """The rows beyond a limit, farthest first."""
        excess = self.excess
        return excess[excess > 1].sort_values(ascending=False).index


def _parts(fitted: Fit, block: Array, size: int) -> tuple[Array, Array]:
    """Scores in standard deviations, and residuals."""
    scores = fitted.model.project(block, size)
    residuals = fitted.model.scaled(block) - scores @ fitted.model.vectors[:, :size].T
    return scores / fitted.model.sd[:size], residuals * (size < fitted.model.most_components)


def _q_limit(model: Model, size: int) -> float | None:
    """Box's approximation: a scaled chi-square with Q's mean and variance.

    Those are the sum of the other eigenvalues, and twice the sum of their squares.
    """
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
            return None
        upper = short_products(residual, np.full(len(vectors), 1 / unit))
        total = np.trace(upper)
        squares = 2 * np.sum(upper**2) - np.sum(np.diag(upper) ** 2)
    return float(unit**2 * squares / total * chdtri(total**2 / squares, 1 - LEVEL))


def distances(fitted: Fit, n_components: int) -> Distances:
    def compute() -> Distances:
        size = min(n_components, fitted.model.rank)
        n = fitted.n_rows
        parts = [
            [np.sum(part**2, axis=1) for part in _parts(fitted, block, size)]
            for block in fitted.model.rows.blocks()
        ]
        table = pd.DataFrame(np.hstack(parts).T, fitted.model.rows.index, ["t2", "q"])
        # For rows that took part in the fit, T² follows a beta distribution, not an F.
        t2_limit = (
            (n - 1) ** 2 / n * betaincinv(size / 2, (n - size - 1) / 2, LEVEL)
            if n > size + 1
            else float(n)
        )
        if size == fitted.model.most_components:
            return Distances(table, t2_limit, None)
        return Distances(table, t2_limit, _q_limit(fitted.model, size))

    return _RESULTS.get(fitted.data, (fitted, n_components), compute)


def contributions(fitted: Fit, n_components: int, row: object) -> pd.Series:
    """Each column's share of the row's more excessive distance."""
    size = min(n_components, fitted.model.rank)
    result = distances(fitted, n_components)
    block = fitted.model.rows.take(np.array([fitted.model.rows.index.get_loc(row)]))
    scores, residuals = _parts(fitted, block, size)
    t2, q = result.table.loc[row]
    if result.q_limit and q / result.q_limit > t2 / result.t2_limit:
        parts = residuals[0] ** 2
    else:
        parts = np.maximum(
            fitted.model.scaled(block)[0]
            * (fitted.model.vectors[:, :size] @ (scores[0] / fitted.model.sd[:size])),
            0,
        )
    return pd.Series(parts / (parts.sum() or 1), list(fitted.columns))
