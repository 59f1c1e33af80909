"""The permutation test of how strongly a variable is associated with some components.

The statistic is the share: Pillai's trace over its largest possible value, which for a continuous
variable is the regression's R². Given several subspaces, the statistic is the largest of their
shares. That allows for having looked at them all (the max-T method of Westfall and Young, 1993).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from pca_core.numerics.arrays import Array, batches
from pca_core.numerics.association import SIGNIFICANCE_LEVEL
from pca_core.numerics.moments import group_sums, unit_columns

# The test is exact if there are at most this many permutations, of at most so many units.
_MAX_ENUMERATED = 6_000
_MAX_ENUMERATED_UNITS = 1_000
# Otherwise it draws as many as fill this many cells, within these bounds.
_PERMUTED_CELLS = 4_000_000
_RANDOM_PERMUTATIONS = (400, 2_000)
# Shares that are equal in theory differ by this much rounding.
TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Subspace:
    """An orthonormal `basis` of some components' centered scores.

    `max_trace` is the largest value that Pillai's trace can take on it. `rows` has the positions
    of the basis's rows among those of the variable, since a recipe may have dropped some.
    """

    basis: Array
    max_trace: int
    rows: Array


@dataclass(frozen=True, eq=False)
class NullDistribution:
    """The statistic under each permutation: under all that exist if `is_exact`, or random ones."""

    shares: Array
    is_exact: bool

    @property
    def critical_value(self) -> float:
        """The 95th percentile of the shares, rounded up to one of them."""
        return min(float(np.quantile(self.shares, 1 - SIGNIFICANCE_LEVEL, method="higher")), 1.0)

    @property
    def cannot_reject(self) -> bool:
        """Whether no attainable share exceeds the critical value, so that the test has no power.

        It is false if every share is 0: the components are then at fault, not the sample size.
        """
        attainable = self.shares.max() if self.is_exact else 1
        return bool(self.critical_value > max(attainable - TIE, TIE))

    def p_value(self, observed: float) -> float:
        """Return the proportion of the permutations whose share reaches the observed one."""
        reached = int(np.sum(self.shares >= observed - TIE))
        if self.is_exact:
            return reached / len(self.shares)
        # The observed order counts as one more permutation (Phipson and Smyth, 2010).
        return (reached + 1) / (len(self.shares) + 1)


@dataclass(frozen=True, eq=False)
class Permutations:
    """Permutations of a variable: `values` has a row for each, and a column for each unit.

    `is_exact` says that these are all the distinct ones. `units` has the unit of each of the
    table's rows, and is None if each row is a unit.
    """

    values: Array
    is_exact: bool
    units: Array | None

    def r2(self, basis: Array, rows: Array, are_groups: bool) -> Array:
        """Return the R² of each column of a basis on these rows, permutations by columns."""
        if self.units is None:
            return _permuted_r2(basis, np.ones(len(basis)), self.values[:, rows], are_groups)
        present, units, sizes = np.unique(self.units[rows], return_inverse=True, return_counts=True)
        sums = group_sums(basis, units, len(sizes))
        return _permuted_r2(sums, sizes, self.values[:, present], are_groups)


def permutation_test(
    permuted: Permutations, subspaces: Sequence[Subspace], are_groups: bool
) -> NullDistribution:
    """Return the null distribution of the largest share among the subspaces."""
    # Subspaces on the same rows are stacked, so that one pass over the permutations serves all.
    by_rows: dict[bytes, list[Subspace]] = {}
    for subspace in subspaces:
        by_rows.setdefault(subspace.rows.tobytes(), []).append(subspace)
    largest = np.zeros(len(permuted.values))
    for stack in by_rows.values():
        r2 = permuted.r2(np.hstack([each.basis for each in stack]), stack[0].rows, are_groups)
        ends = np.cumsum([each.basis.shape[1] for each in stack])[:-1]
        for subspace, own in zip(stack, np.split(r2, ends, axis=1), strict=True):
            largest = np.maximum(largest, own.sum(axis=1) / subspace.max_trace)
    return NullDistribution(largest, permuted.is_exact)


def permutations(values: Array, strata: Array, units: Array | None, seed: int) -> Permutations:
    """Permute the units' values within their strata: in every way if those are few, or randomly."""
    by_stratum = np.argsort(strata, kind="stable")
    members = np.split(by_stratum, np.flatnonzero(np.diff(strata[by_stratum])) + 1)
    log_counts = (_log_count_orders(values[stratum]) for stratum in members)
    if len(values) <= _MAX_ENUMERATED_UNITS and sum(log_counts) <= np.log(_MAX_ENUMERATED):
        permuted = values[None, :]
        for stratum in members:
            orders = _distinct_orders(values[stratum])
            repeats = len(permuted)
            permuted = np.repeat(permuted, len(orders), axis=0)
            permuted[:, stratum] = np.tile(orders, (repeats, 1))
        return Permutations(permuted, True, units)
    rng = np.random.default_rng([seed, 3])
    rounds = int(np.clip(_PERMUTED_CELLS // len(values), *_RANDOM_PERMUTATIONS))
    permuted = np.tile(values, (rounds, 1))
    for stratum in members:
        permuted[:, stratum] = rng.permuted(permuted[:, stratum], axis=1)
    return Permutations(permuted, False, units)


def _log_count_orders(values: Array) -> float:
    """Return the logarithm of the number of distinct orders of the values."""
    _, counts = np.unique(values, return_counts=True)
    return float(gammaln(len(values) + 1) - gammaln(counts + 1).sum())


def _distinct_orders(values: Array) -> Array:
    """Return every distinct order of the values, one in each row."""
    levels, counts = np.unique(values, return_counts=True)
    # Start with the most common level everywhere, and give each other level its positions.
    common = counts.argmax()
    orders = np.full((1, len(values)), common)
    for level in np.delete(np.arange(len(levels)), common):
        extended = []
        for order in orders:
            for positions in combinations(np.flatnonzero(order == common), counts[level]):
                extended.append(order.copy())
                extended[-1][list(positions)] = level
        orders = np.array(extended)
    return np.asarray(levels[orders])


def _between_groups(sums: Array, sizes: Array, groups: Array) -> Array:
    """Return each column's between-groups sum of squares, for each row of `groups`."""
    rounds, n = groups.shape
    size = int(groups.max()) + 1
    cells = (groups + size * np.arange(rounds)[:, None]).ravel()
    members = csr_array(
        (np.ones(len(cells)), (cells, np.tile(np.arange(n), rounds))), (rounds * size, n)
    )
    squares = (members @ sums) ** 2 / np.maximum(members @ sizes, 1)[:, None]
    return np.asarray(squares.reshape(rounds, size, -1).sum(axis=1))


def _permuted_r2(sums: Array, sizes: Array, permuted: Array, are_groups: bool) -> Array:
    """Compute the R² from each unit's number of rows, and the columns' sums over those."""
    if not are_groups:
        roots = np.sqrt(sizes)[:, None]
        standardized = unit_columns(
            (permuted.T - np.average(permuted, axis=1, weights=sizes)) * roots
        )
        return np.asarray((standardized.T @ (sums / roots)) ** 2)
    some = batches(*permuted.shape)
    return np.vstack([_between_groups(sums, sizes, permuted[each]) for each in some])
