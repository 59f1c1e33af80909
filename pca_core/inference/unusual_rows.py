"""Unusual rows: far out among the kept components (T²), or far off them (Q)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.fitting.fit import Fit


@dataclass(frozen=True, eq=False)
class Distances:
    """Each row's distances within and from the subspace of the kept components.

    `table` has Hotelling's `t2` and the squared residual `q` of each row. Q has no limit when the
    kept components leave nothing over.
    """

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


@cached(8)
def distances(fitted: Fit, n_components: int) -> Distances:
    table = fitted.distances(n_components=fitted.rank_within(n_components))
    t2_limit, q_limit = map(float, table[["t2_limit", "q_limit"]].iloc[0])
    return Distances(table[["t2", "q"]], t2_limit, None if np.isnan(q_limit) else q_limit)


def contributions(fitted: Fit, n_components: int, row: object) -> pd.Series:
    """Each column's share of the row's more excessive distance."""
    size = fitted.rank_within(n_components)
    result = distances(fitted, n_components)
    known = fitted.components(size)
    vectors = known.vectors[:, :size]
    values = fitted.rows.take(np.array([fitted.rows.index.get_loc(row)]))
    scaled, scores = fitted.scale(values)[0], fitted.projection(size)(values)[0]
    t2, q = result.table.loc[row]
    if result.q_limit and q / result.q_limit > t2 / result.t2_limit:
        parts = (scaled - vectors @ scores) ** 2
    else:
        parts = np.maximum(scaled * (vectors @ (scores / known.sd[:size] ** 2)), 0)
    return pd.Series(parts / (parts.sum() or 1), list(fitted.columns))
