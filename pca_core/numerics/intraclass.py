"""How alike the rows of a group are: a one-way analysis of variance, pooled over columns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from pca_core.numerics.arrays import Array
from pca_core.numerics.design import combinations
from pca_core.numerics.moments import group_means

# Below this, a sum of squares of standardized columns, or a degree of freedom, is rounding error.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Anova:
    """The mean squares between and within groups, with their degrees of freedom for one column.

    Correlated columns count as fewer independent ones, `n_columns` (Box's approximation). Where
    nothing is left to compare, the ICC is 0 and the P value 1.
    """

    n_groups: int
    group_size: float
    between: float = 0.0
    within: float = 0.0
    df_between: float = 0.0
    df_within: float = 0.0
    n_columns: float = 0.0

    @classmethod
    def of(cls, columns: Array, groups: Array, strata: Array | None = None) -> "Anova":
        """Analyze standardized columns by groups, after removing the means of any `strata`."""
        n = len(columns)
        groups = combinations(groups)
        strata = np.zeros(n, int) if strata is None else combinations(strata)
        k = int(groups.max()) + 1
        # The strata take from the groups the trace of the product of their two projections. That
        # is the number of strata if each group lies within one, and 1 if the two are crossed.
        cell, group, stratum = (
            np.bincount(codes)[codes] for codes in (combinations(groups, strata), groups, strata)
        )
        df_between = k - float(np.sum(cell / (group * stratum)))
        df_within = n - int(strata.max()) - 1 - df_between
        if not columns.size or min(df_between, df_within) < _ROUNDING:
            return cls(k, n / k)
        residuals = columns - group_means(columns, strata)[strata]
        total = float(np.sum(residuals**2))
        if total < _ROUNDING:
            return cls(k, n / k)
        explained = float(np.sum(group_means(residuals, groups)[groups] ** 2))
        between, within = explained / df_between, max(total - explained, _ROUNDING) / df_within
        n_columns = total**2 / float(np.sum((residuals.T @ residuals) ** 2))
        return cls(k, n / k, between, within, df_between, df_within, n_columns)

    @property
    def is_defined(self) -> bool:
        return self.within > 0

    @property
    def icc(self) -> float:
        """The intraclass correlation, ICC(1)."""
        if not self.is_defined:
            return 0.0
        return (self.between - self.within) / (self.between + (self.group_size - 1) * self.within)

    def _f_test(self, mean_square: float, freedom: float) -> float:
        """Return the P value of a mean square over the one within the groups."""
        if not (self.is_defined and freedom):
            return 1.0
        p = self.n_columns
        return float(fdtrc(p * freedom, p * self.df_within, mean_square / self.within))

    @property
    def p_value(self) -> float:
        """The P value of the F test that the groups do not differ."""
        return self._f_test(self.between, self.df_between)

    def p_tighter_than(self, other: "Anova") -> float:
        """Return an approximate P value that rows vary less within these groups than `other`'s."""
        return self._f_test(other.within, other.df_within)
