"""What share a label reaches by chance: with its values shuffled, or in every possible order."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import unit_columns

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
    """Other orders of a label's values, one in each row. If `exhaustive`, they are all there
    are."""

    values: Array
    exhaustive: bool

    def limit(self, shares: Array) -> float:
        """The 95th percentile of a share under these labelings, rounded up to one of them."""
        return float(np.quantile(shares, PERCENTILE, method="higher"))

    def leave_no_room(self, shares: Array) -> bool:
        """Whether no labeling at all could exceed that."""
        return self.limit(shares) > (shares.max() if self.exhaustive else 1) - TIE


def labelings(values: Array, strata: Array | None, seed: int) -> Labelings:
    """A value moves only among the rows of its own stratum."""
    strata = np.zeros(len(values), int) if strata is None else strata
    by_stratum = np.argsort(strata, kind="stable")
    members = np.split(by_stratum, np.flatnonzero(np.diff(strata[by_stratum])) + 1)
    if (
        sum(_count_orders(values[rows]) for rows in members) <= np.log(_MOST_ENUMERATED)
        and len(values) <= _LONGEST_ENUMERATED
    ):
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


def _by_groups(columns: Array, groups: Array) -> Array:
    rounds, n = groups.shape
    size = int(groups.max()) + 1
    cells = (groups + size * np.arange(rounds)[:, None]).ravel()
    members = csr_array(
        (np.ones(len(cells)), (cells, np.tile(np.arange(n), rounds))), (rounds * size, n)
    )
    squares = (members @ columns) ** 2 / np.maximum(members.sum(axis=1), 1)[:, None]
    return np.asarray(squares.reshape(rounds, size, -1).sum(axis=1))


def shuffled_r2(columns: Array, drawn: Array, are_groups: bool) -> Array:
    """Labelings by columns: the R² of each centered column of length 1 on each labeling."""
    if not are_groups:
        amounts = unit_columns((drawn - drawn.mean(axis=1, keepdims=True)).T)
        return np.asarray((amounts.T @ columns) ** 2)
    batch = max(_BATCH_CELLS // drawn.shape[1], 1)
    return np.vstack(
        [_by_groups(columns, drawn[k : k + batch]) for k in range(0, len(drawn), batch)]
    )
