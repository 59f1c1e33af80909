"""What share a label reaches by chance: with its values shuffled, or in every possible order."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import group_sums, unit_columns

PERCENTILE = 0.95
_MOST_ENUMERATED = 6_000
_LONGEST_ENUMERATED = 1_000
_SHUFFLED_CELLS = 4_000_000
_SHUFFLES = (400, 2_000)
_BATCH_CELLS = 200_000
# Shares that are equal in theory differ by this much rounding.
TIE = 1e-9


def _count_orders(values: Array) -> float:
    """The logarithm of the number of distinct orders."""
    _, times = np.unique(values, return_counts=True)
    return float(gammaln(len(values) + 1) - gammaln(times + 1).sum())


def _orders(values: Array) -> Array:
    """Every distinct order, one in each row."""
    levels, times = np.unique(values, return_counts=True)
    common = times.argmax()
    found = np.full((1, len(values)), common)
    for level in np.delete(np.arange(len(levels)), common):
        placed = []
        for order in found:
            for places in combinations(np.flatnonzero(order == common), times[level]):
                placed.append(order.copy())
                placed[-1][list(places)] = level
        found = np.array(placed)
    return np.asarray(levels[found])


@dataclass(frozen=True, eq=False)
class Labelings:
    """Other orders of a label's values, one in each row. If `exhaustive`, they are all there are.

    With `units`, a value belongs to a unit, and `units` has the unit of each of the table's rows.
    """

    values: Array
    exhaustive: bool
    units: Array | None = None

    def r2(self, columns: Array, are_groups: bool, rows: Array | slice = slice(None)) -> Array:
        """Labelings by columns: the R² of each centered column of length 1, on these rows."""
        if self.units is None:
            drawn = self.values[:, rows]
            return _shuffled_r2(columns, np.ones(len(columns)), drawn, are_groups)
        present, units, sizes = np.unique(self.units[rows], return_inverse=True, return_counts=True)
        sums = group_sums(columns, units, len(sizes))
        return _shuffled_r2(sums, sizes, self.values[:, present], are_groups)

    def limit(self, shares: Array) -> float:
        """The 95th percentile of a share under these labelings, rounded up to one of them."""
        return float(np.quantile(shares, PERCENTILE, method="higher"))

    def leave_no_room(self, shares: Array) -> bool:
        """Whether no labeling at all could exceed that, although there is something to explain."""
        return self.limit(shares) > max((shares.max() if self.exhaustive else 1) - TIE, TIE)


def labelings(values: Array, strata: Array | None, seed: int) -> Labelings:
    """A value moves only among the rows of its own stratum."""
    strata = np.zeros(len(values), int) if strata is None else strata
    by_stratum = np.argsort(strata, kind="stable")
    members = np.split(by_stratum, np.flatnonzero(np.diff(strata[by_stratum])) + 1)
    if len(values) <= _LONGEST_ENUMERATED and sum(
        _count_orders(values[rows]) for rows in members
    ) <= np.log(_MOST_ENUMERATED):
        found = values[None, :]
        for rows in members:
            orders = _orders(values[rows])
            repeats = len(found)
            found = np.repeat(found, len(orders), axis=0)
            found[:, rows] = np.tile(orders, (repeats, 1))
        return Labelings(found, True)
    rng = np.random.default_rng([seed, 3])
    found = np.tile(values, (int(np.clip(_SHUFFLED_CELLS // len(values), *_SHUFFLES)), 1))
    for rows in members:
        found[:, rows] = rng.permuted(found[:, rows], axis=1)
    return Labelings(found, False)


def _by_groups(sums: Array, sizes: Array, groups: Array) -> Array:
    rounds, n = groups.shape
    size = int(groups.max()) + 1
    cells = (groups + size * np.arange(rounds)[:, None]).ravel()
    members = csr_array(
        (np.ones(len(cells)), (cells, np.tile(np.arange(n), rounds))), (rounds * size, n)
    )
    squares = (members @ sums) ** 2 / np.maximum(members @ sizes, 1)[:, None]
    return np.asarray(squares.reshape(rounds, size, -1).sum(axis=1))


def _shuffled_r2(sums: Array, sizes: Array, drawn: Array, are_groups: bool) -> Array:
    """Compute the R² from each unit's number of rows, and the columns' sums over those."""
    if not are_groups:
        roots = np.sqrt(sizes)[:, None]
        amounts = unit_columns((drawn.T - np.average(drawn, axis=1, weights=sizes)) * roots)
        return np.asarray((amounts.T @ (sums / roots)) ** 2)
    batch = max(_BATCH_CELLS // drawn.shape[1], 1)
    return np.vstack(
        [_by_groups(sums, sizes, drawn[k : k + batch]) for k in range(0, len(drawn), batch)]
    )
