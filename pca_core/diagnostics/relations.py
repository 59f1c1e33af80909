"""The linear relations among columns: copies, equations and near misses, to within rounding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import linalg
from scipy.special import betainc

from pca_core.fitting.stages import Stage
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.geometry import with_a_partner
from pca_core.numerics.moments import ROUNDING, column_norms, compress
from pca_core.numerics.svd import rounding_level

# Rounding beyond this many digits cannot be told from the error of double precision.
_MOST_DIGITS = 10
# Rounding that blurs a relation more than this leaves too little to recognize it by.
_ROUNDED_R2 = 0.99
# A variance inflation factor of 1,000: far beyond the 10 at which a regression is suspect.
_NEAR_R2 = 0.999
# A sum of single-precision numbers is off by a few of their last bits, in either direction.
_SINGLE_PRECISION_RANGE = 8 * 2.0**-23
# A total of rounded parts is off by up to two units of its last digit. A count or a rating has as
# few levels, but lies near zero.
_MOST_UNITS_OF_RANGE, _FEWEST_UNITS_OF_LEVEL = 4, 100
# In a wide table, a copy is reported only if chance would give fewer such matches than this.
_BY_CHANCE = 1e-3
# Columns with fewer distinct values can be proportional by chance.
_FEWEST_LEVELS = 6
# Rounding errors are unrelated from row to row. Residuals that correlate this well are a drift.
_DRIFTING = 0.5
# Columns are regressed this many at a time, which is faster than one by one.
_BLOCK = 64
# The correlation matrix is computed this many rows at a time, to bound its memory.
_STRIP = 512


def _on_grid(values: Array, step: Array | float) -> bool:
    steps = values / step
    return bool(np.all(np.abs(steps - np.rint(steps)) < 1e-4) and np.all(np.abs(steps) > 0.5))


def _decade(values: Array) -> Array:
    return np.asarray(10.0 ** np.floor(np.log10(np.abs(values)) + 1e-12))


def allowance(column: Array) -> Array:
    """Half a unit of the last digit, for a column saved with fixed decimals or significant digits.

    Only powers of ten relative to the values are tried, so the answer scales with the column.
    """
    usable = np.abs(column) > 1e-290
    some = column[usable][sample_rows(int(usable.sum()), 1_000)]
    half = np.full(len(column), ROUNDING * np.abs(column).max())
    if not len(some):
        return half
    decades = _decade(some)
    for digits in range(_MOST_DIGITS):
        if _on_grid(some, step := decades.max() / 10**digits):
            return np.asarray(half + step / 2)
        if digits > 2 and _on_grid(some, decades / 10**digits):
            half[usable] += _decade(column[usable]) / 10**digits / 2
            return half
    if np.abs(some).max() < 1e38 and np.array_equal(some, some.astype(np.float32)):
        half += np.abs(column) * 2.0**-24
    return half


def is_narrow(low: Array, high: Array) -> Array:
    """Flag the columns whose range is small enough, beside their level, to be only rounding."""
    level = np.maximum(np.abs(low), np.abs(high))
    return (low < high) & (high - low <= level * (_MOST_UNITS_OF_RANGE / _FEWEST_UNITS_OF_LEVEL))


def varies_by_rounding(levels: Array) -> bool:
    """Return whether two or more distinct values differ only as roundings of one number do."""
    spread, level = np.ptp(levels), np.abs(levels).max()
    within_last_bits = spread <= _SINGLE_PRECISION_RANGE * level and level < 1e38
    # Values that single precision cannot tell apart were measured more finely than that.
    if within_last_bits and len(np.unique(levels.astype(np.float32))) == len(levels):
        return True
    # The factor allows for 100.1 - 100 being a little under 0.1.
    unit = min(float(_decade(1.01 * spread)), 1.0)
    return bool(
        round(spread / unit) <= _MOST_UNITS_OF_RANGE
        and level >= _FEWEST_UNITS_OF_LEVEL * unit
        and _on_grid(levels, unit)
    )


@dataclass(frozen=True)
class Relation:
    """A linear dependency among columns.

    `weights @ columns = constant`, in the table's units. The last column depends on the rest.
    """

    kind: Literal["copy", "equation", "near"]
    columns: tuple[int, ...]
    weights: tuple[float, ...] = ()
    constant: float = 0.0
    rounded: bool = False
    r2: float = 1.0


class _Table:
    """The varying columns, standardized, with each one's rounding level."""

    def __init__(self, rows: Stage, among: Array) -> None:
        moments = rows.moments
        self.n = moments.count
        self.mean = moments.mean
        self.sd = moments.sd
        self.magnitude = moments.magnitude
        self.varying = np.flatnonzero((moments.sd > 0) & among)
        norms = np.where(moments.sd > 0, column_norms(moments.factor), 1)
        self.z = np.asfortranarray(compress(moments.factor / norms))
        self.noise = rounding_level(norms, moments.magnitude, self.n) / norms
        self.wide = len(self.varying) >= self.n
        # Along a spectrum, neighbors often agree to the last digit without being copies.
        self.allow_rounding = not rows.cleaned.data.axis and self.n >= 5
        self.rows = rows
        self.column: Callable[[int], tuple[Array, Array]] = lru_cache(16)(self._read)

    def _read(self, j: int) -> tuple[Array, Array]:
        """A column's values, and how far each may be off through rounding."""
        rows = self.rows
        if rows.cleaned.recipe.fills_missing:
            column = rows.column(j)
        else:
            column = rows.cleaned.data.numbers.read(
                rows.positions, rows.cleaned.column_indices[[j]]
            )[:, 0]
        return column, allowance(column)

    def is_rounded_copy(self, i: int, j: int) -> bool:
        r = float(self.z[:, i] @ self.z[:, j])
        if not self.allow_rounding or r**2 < _ROUNDED_R2:
            return False
        (x, x_off) = self.column(i)
        (y, y_off) = self.column(j)
        if min(len(np.unique(x)), len(np.unique(y))) < min(_FEWEST_LEVELS, self.n):
            return False
        x, y = (x - self.mean[i]) / self.sd[i], (y - self.mean[j]) / self.sd[j]
        off = x_off / self.sd[i] + y_off / self.sd[j]
        unexplained = np.sqrt(max(1 - r**2, 0))
        if unexplained > 1.5 * off.max() or _drift(y - r * x):
            return False
        # The least-squares line need not be the one that keeps every residual in bounds.
        slopes = r + unexplained / np.sqrt(self.n) * np.array([0, 1, -1, 0.5, -0.5, 2, -2, 3, -3])
        return any(_offset_within(y - slope * x, off) for slope in slopes)

    def chance_matches(self, i: int, j: int, look_alikes: int) -> float:
        """How many pairs of columns chance would bring as close as these two, in the whole table.

        No match can be shown to be closer than the columns' last digits. Related columns lie closer
        than unrelated ones would, so the rate is also scaled down from `look_alikes`: how many
        other columns come near the first.
        """
        rounding = sum(np.mean(self.column(k)[1]) / self.sd[k] for k in (i, j))
        sine = min(float(rounding), 1.0)
        columns = len(self.varying)
        unrelated = columns * betainc((self.n - 2) / 2, 0.5, sine**2)
        related = look_alikes * min(sine / np.sqrt(1 - _ROUNDED_R2), 1) ** (self.n - 2)
        return float(columns / 2 * max(unrelated, related))

    def rounded_equation(self, columns: list[int], weights: Array) -> Relation | None:
        """A total, or a set of shares, that holds to the last digits."""
        spreads = np.abs(weights) * self.sd[columns]
        unexplained = np.linalg.norm(
            self.z[:, columns] @ (np.sign(weights) * spreads / spreads.max())
        )
        if not self.allow_rounding or 1 - unexplained**2 < _ROUNDED_R2:
            return None
        total, off = np.zeros((2, self.n))
        for j, weight in zip(columns, weights, strict=True):
            column, allowed = self.column(j)
            total = total + weight * column
            off = off + abs(weight) * allowed
        constant = float(f"{total.mean():.2g}") if len(set(weights)) == 1 else 0.0
        if np.all(np.abs(total - constant) <= off):
            return Relation("equation", tuple(columns), tuple(weights), constant, rounded=True)
        return None

    def exact_equation(self, columns: list[int], standardized: Array) -> Relation:
        weights = standardized / self.sd[columns] * self.sd[columns[-1]]
        constant = float(weights @ self.mean[columns])
        if abs(constant) < 1e-9 * float(np.abs(weights) @ self.magnitude[columns]):
            constant = 0.0
        return Relation("equation", tuple(columns), tuple(weights), constant)


def _drift(residuals: Array) -> bool:
    """Whether residuals follow the rows' order, as those between two trends do."""
    # A sorted table repeats its rows' values, and their rounding errors with them.
    residuals = residuals[np.diff(residuals, prepend=np.nan) != 0]
    return bool(residuals[1:] @ residuals[:-1] > _DRIFTING * (residuals @ residuals))


def _offset_within(residuals: Array, off: Array) -> bool:
    return bool((residuals - off).max() <= (residuals + off).min())


def _levels(rows: Stage, columns: Array) -> Array:
    """How many distinct values each of these columns has."""
    ordered = np.sort(rows.take(slice(None))[:, columns], axis=0)
    return np.asarray(1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0))


def _copies(table: _Table) -> list[Relation]:
    """Groups of columns with a correlation of 1 or -1, found a strip of the matrix at a time."""
    varying = table.varying
    taken = set[int]()
    found = []
    if table.n < (6 if table.wide else 3):
        return []
    z = np.ascontiguousarray(table.z[:, varying].T, np.float32)
    least = np.sqrt(_ROUNDED_R2) - 1e-4 if table.allow_rounding else 1 - 1e-4
    candidates = with_a_partner(z, least)
    if table.wide:
        # Among thousands of sparse columns, some are proportional by chance.
        candidates[candidates] = _levels(table.rows, varying[candidates]) >= _FEWEST_LEVELS
    varying = varying[candidates]
    z = z[candidates]
    for start in range(0, len(varying), _STRIP):
        strip = z[start : start + _STRIP] @ z[start:].T
        np.abs(strip, out=strip)
        strip[np.tril_indices(len(strip))] = 0
        for k in np.flatnonzero(strip.max(axis=1) >= least):
            i = int(varying[start + k])
            if i in taken:
                continue
            others = np.array(
                [j for j in varying[start:][strip[k] >= least] if j not in taken], int
            )
            near = table.z[:, others] * np.sign(table.z[:, i] @ table.z[:, others])
            apart = column_norms(near - table.z[:, [i]])
            exact = apart <= table.noise[others] + table.noise[i]
            group = others[exact].tolist()
            misses = 0
            for j in others[~exact][np.argsort(apart[~exact])].tolist():
                if table.is_rounded_copy(i, j):
                    group.append(j)
                elif (misses := misses + 1) == 3:
                    break
            rounded = len(group) > int(exact.sum())
            if table.wide:
                others_near = len(others) - len(group)
                group = [j for j in group if table.chance_matches(i, j, others_near) < _BY_CHANCE]
            if group:
                taken.update(group)
                found.append(Relation("copy", (i, *sorted(group)), rounded=rounded))
    return found


def _plain_total(
    table: _Table, basis: list[int], j: int, slopes: Array, errors: Array
) -> Relation | None:
    """Test whether column `j` is a plain total of the `basis` columns, up to rounding.

    Rounding is allowed only for coefficients of 1, give or take a power of ten in the units.
    With free coefficients, the allowance would call a merely collinear table exact.
    """
    with np.errstate(all="ignore"):
        raw = slopes * table.sd[j] / table.sd[basis]
        powers = np.sign(raw) * 10.0 ** np.rint(np.log10(np.abs(raw)))
    clear = np.abs(slopes) > 4 * errors
    for guess in (np.where(clear, powers, 0), np.clip(np.rint(raw), -1, 1)):
        used = np.flatnonzero(guess)
        if len(used) > 1 and np.allclose(guess[used], raw[used], rtol=0.45, atol=0):
            columns = [*(basis[k] for k in used), j]
            if relation := table.rounded_equation(columns, np.append(-guess[used], 1)):
                return relation
    return None


def _regress(orthonormal: Array, targets: Array) -> tuple[Array, Array]:
    """The coefficients and the residuals. The second pass removes the first one's rounding."""
    inside = orthonormal.T @ targets
    rest = targets - orthonormal @ inside
    again = orthonormal.T @ rest
    return inside + again, rest - orthonormal @ again


def _equations(table: _Table, columns: list[int]) -> tuple[list[Relation], list[int], Array]:
    """Regress each column on the independent ones before it, as a reader of the file would.

    Also returns those independent columns, and the inverse of their triangular factor.
    """
    found = []
    basis = list[int]()
    q = np.zeros((len(table.z), len(columns)), order="F")
    inverse = np.zeros((len(columns),) * 2)
    row_squares = np.zeros(len(columns))
    for index, j in enumerate(columns):
        k = len(basis)
        if index % _BLOCK == 0:
            # The columns before a block are taken out of all of it at once.
            start = k
            inside, rests = _regress(q[:, :k], table.z[:, columns[index : index + _BLOCK]])
            earlier_slopes = inverse[:k, :k] @ inside
        inside, rest = _regress(q[:, start:k], rests[:, index % _BLOCK])
        slopes = inverse[:k, start:k] @ inside
        slopes[:start] += earlier_slopes[:, index % _BLOCK]
        left = float(np.linalg.norm(rest))
        noise = table.noise[j] + np.abs(slopes) @ table.noise[basis]
        relation = None
        if k and left <= noise:
            used = np.flatnonzero(np.abs(slopes) > min(100 * noise, np.abs(slopes).max() / 2))
            relation = table.exact_equation(
                [*(basis[u] for u in used), j], np.append(-slopes[used], 1)
            )
        elif left**2 < 0.5 and table.n - k > 3:
            errors = left / np.sqrt(table.n - k - 1) * np.sqrt(row_squares[:k])
            relation = _plain_total(table, basis, j, slopes, errors)
        if relation:
            found.append(relation)
        else:
            q[:, k] = rest / left
            inverse[:k, k] = -slopes / left
            inverse[k, k] = 1 / left
            row_squares += inverse[:, k] ** 2
            basis.append(j)
    return found, basis, inverse[: len(basis), : len(basis)]


def _near(table: _Table, basis: list[int], inverse: Array) -> list[Relation]:
    """Take away the best determined column until none is almost determined by the others."""
    found = []
    left = len(basis)
    while left > 1 and table.n - left >= 4:
        inflation = np.einsum("ij,ij->i", inverse, inverse)
        # Of columns that are about as well determined, the last is most likely the computed one.
        k = int(np.flatnonzero(inflation >= 0.8 * inflation.max())[-1])
        # Adjusted, because with few rows to spare any regression fits well.
        if (table.n - 1) / (table.n - left) / inflation.max() > 1 - _NEAR_R2:
            break
        k = k if inflation[k] * (1 - _NEAR_R2) >= 1 else int(inflation.argmax())
        slopes = inverse @ inverse[k] / inflation[k]
        sizes = np.abs(slopes) * (np.arange(len(basis)) != k)
        used = [basis[u] for u in np.argsort(-sizes)[: np.sum(sizes >= 0.05 * sizes.max())]]
        found.append(Relation("near", (*used, basis[k]), r2=float(1 - 1 / inflation[k])))
        inverse = inverse - np.outer(slopes, inverse[k])
        left = left - 1
    return found


def _all_shares(table: _Table, columns: list[int]) -> Relation | None:
    """Test whether every row has the same total, the only equation worth testing if wide."""
    spreads = table.sd[columns] / table.sd[columns].max()
    if linalg.norm(table.z[:, columns] @ spreads) <= spreads @ table.noise[columns]:
        return table.exact_equation(columns, spreads / spreads[-1])
    return table.rounded_equation(columns, np.ones(len(columns)))


def find_relations(rows: Stage, among: Array) -> list[Relation]:
    """Find the relations between the columns that `among` flags."""
    table = _Table(rows, among)
    copies = _copies(table)
    if table.wide:
        shares = _all_shares(table, table.varying.tolist()) if table.n > 2 else None
        return [*copies, *filter(None, [shares])]
    spare = {j for relation in copies for j in relation.columns[1:]}
    equations, basis, inverse = _equations(
        table, [j for j in table.varying.tolist() if j not in spare]
    )
    return [*copies, *equations, *_near(table, basis, inverse)]
