"""The arithmetic of the Yeo-Johnson, variance-stabilizing and Savitzky-Golay steps."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy
from numpy.polynomial import legendre
from scipy.special import digamma, exprel

from pca_core.numerics.arrays import Array

# The Yeo-Johnson transform of one column, in a form that keeps its digits.
#
# Under a negative power p, the textbook form ((1 + x)^p - 1) / p approaches -1 / p. Body
# temperatures get a power near -20, and then differ from that asymptote only in the 30th digit.
# Such a column is measured from its asymptote, a shift that centering would remove anyway.

# A column is measured from its asymptote if all of it lies this near, as a log of the ratio.
NEAR_ASYMPTOTE = -7
# The logarithm of the largest value whose square is safe, as SciPy bounds the same search.
LOG_LARGEST = 336


@dataclass(frozen=True)
class Power:
    """The transform with this `power`, less its `origin`: 0 or the asymptote."""

    power: float
    origin: float = 0.0

    def _signs_and_powers(self, values: Array) -> tuple[Array, Array]:
        return np.where(values < 0, -1, 1), np.where(values < 0, 2 - self.power, self.power)

    def apply(self, x: Array) -> Array:
        sign, power = self._signs_and_powers(x)
        logs = np.log1p(np.abs(x))
        shifted = sign * logs * exprel(power * logs) - self.origin
        to_asymptote = -self.origin * np.exp(power * logs)
        return np.asarray(np.where(sign * self.origin > 0, to_asymptote, shifted))

    def invert(self, y: Array) -> Array:
        """Return NaN beyond the asymptote."""
        sign, power = self._signs_and_powers(y + self.origin)
        size = np.abs(y + self.origin)
        with np.errstate(all="ignore"):
            bent = np.where(
                sign * self.origin > 0, np.log(-y / self.origin), np.log1p(power * size)
            )
            return np.asarray(sign * np.expm1(np.where(power == 0, size, bent / power)))


def _power_for(x: Array, power: float) -> Power:
    """Return the transform, measured from its asymptote if all of `x` lies near that."""
    for sign, own in ((1, power), (-1, 2 - power)):
        if own * np.log1p(max(np.min(sign * x), 0)) < NEAR_ASYMPTOTE:
            return Power(power, -sign / own)
    return Power(power)


def most_likely_power(x: Array) -> Power:
    """Find the power by maximum likelihood. A constant column is left as it is."""
    if x.min() == x.max():
        return Power(1.0)
    jacobian = np.sum(np.sign(x) * np.log1p(np.abs(x)))

    def deviance(power: float) -> float:
        variance = _power_for(x, power).apply(x).var()
        return float(len(x) / 2 * np.log(variance) - (power - 1) * jacobian) if variance else np.inf

    reach = LOG_LARGEST / np.log1p(20 * np.abs(x).max())
    low = 2 - reach if x.min() < 0 else -reach
    high = 2 + reach if x.max() < 0 else reach
    return _power_for(x, float(scipy.optimize.fminbound(deviance, low, high, xtol=1e-8)))


# How the variance of counts grows with their mean, and the transform that evens it out.
#
# The model is that of Anders and Huber (2010) and of Love, Huber and Anders (2014): a count of mean
# m is negative binomial, with variance m + dispersion * m². The thresholds are DESeq2's.

# The trend is fitted to so many columns, evenly spread among those whose mean exceeds LEAST_MEAN.
COLUMNS = 1_000
LEAST_MEAN = 5
LEAST_DISPERSION = 1e-6
# So many steps of bisection find a dispersion to about five digits.
HALVINGS = 20
# The trend gets so many rounds to settle, which is to move by a share of less than SETTLED.
MOST_ROUNDS = 200
SETTLED = 1e-10
# A column counts while its dispersion over the trend's is within these bounds.
USUAL = (1e-4, 15)


@dataclass(frozen=True)
class Trend:
    """The dispersion at a mean m is `asymptote + extra_poisson / m`."""

    asymptote: float
    extra_poisson: float

    def stabilize(self, counts: Array) -> Array:
        """Integrate 1 / sd up to each normalized count, scaled to approach its log2."""
        knee = (1 + self.extra_poisson) / self.asymptote
        values: Array = counts / knee
        np.arcsinh(np.sqrt(values, out=values), out=values)
        values *= 2 / np.log(2)
        values += np.log2(knee / 4)
        return values


def well_expressed(means: Array) -> Array:
    """Choose the columns whose dispersions are estimated."""
    ranked = np.argsort(means, kind="stable")
    ranked = ranked[means[ranked] > LEAST_MEAN]
    positions = np.linspace(0, len(ranked) - 1, min(COLUMNS, len(ranked)))
    return np.asarray(ranked[np.rint(positions).astype(int)])


def dispersions(counts: Array, factors: Array) -> Array:
    """Maximize each column's Cox-Reid adjusted likelihood, by bisection on its slope.

    `factors` are the rows' size factors. A column that varies no more than Poisson counts do gets
    NaN, whether the likelihood says so or the moments. DESeq2 starts its search from the lesser of
    two moment estimates, and from 0 it does not move, since the likelihood is flat there in the
    log of the dispersion. With few rows and low counts, that leaves many columns out of its trend.
    """
    normalized = counts / factors[:, None]
    means = normalized.mean(axis=0)
    poisson = means * max(len(counts) / max(len(counts) - 1, 1), np.mean(1 / factors))
    overdispersed = np.sum((normalized - means) ** 2, axis=0) > (len(counts) - 1) * poisson
    expected = np.maximum(np.outer(factors, means), 0.5)
    low = np.full(counts.shape[1], np.log(LEAST_DISPERSION))
    width = np.log(max(10, len(counts)) / LEAST_DISPERSION)
    for _ in range(HALVINGS):
        width /= 2
        size = np.exp(-(low + width))
        score = digamma(counts + size) - digamma(size) - np.log1p(expected / size)
        score += (expected - counts) / (expected + size)
        weights = expected / (1 + expected / size)
        adjustment = (weights**2).sum(axis=0) / weights.sum(axis=0) / 2
        low += width * (adjustment > size**2 * score.sum(axis=0))
    return np.where(overdispersed & (low > np.log(LEAST_DISPERSION)), np.exp(low), np.nan)


def fit_trend(means: Array, dispersion: Array) -> Trend | None:
    """Fit a gamma regression by reweighted least squares, leaving out columns far from it.

    A trend that would rise with the mean is made flat. None unless it settles on an asymptote
    above 0.
    """
    design = np.column_stack([np.ones(len(means)), 1 / means])
    coefficients = np.array([0.1, 1.0])
    for _ in range(MOST_ROUNDS):
        fitted = design @ coefficients
        ratio = dispersion / fitted
        usual = (ratio > USUAL[0]) & (ratio < USUAL[1])
        if usual.sum() <= len(coefficients):
            return None
        target = np.linalg.lstsq((design / fitted[:, None])[usual], ratio[usual], rcond=None)[0]
        if target[1] < 0:
            target = np.array([dispersion[usual].mean(), 0])
        if target[0] > 0 and np.all(np.abs(design @ target / fitted - 1) < SETTLED):
            return Trend(*target.tolist())
        # A shortened step keeps every fitted dispersion above 0 on the way.
        coefficients = np.maximum((coefficients + target) / 2, coefficients / 2)
    return None


# The Savitzky-Golay filter, within unbroken runs of columns.


@dataclass(frozen=True)
class Filter:
    """A polynomial of this order through each odd window, and its derivative per column step."""

    window: int
    order: int
    derivative: int

    def within(self, length: int) -> "Filter":
        """The widest window, and then the highest order, that a run of this length allows."""
        window = min(self.window, length if length % 2 else length - 1)
        return Filter(window, min(self.order, window - 1), self.derivative)

    @property
    def gives_zero(self) -> bool:
        return self.order < self.derivative


@lru_cache(maxsize=16)
def _operators(kind: Filter) -> tuple[Array, Array]:
    """One matrix from a window's values to its polynomial, and one from that to the result.

    Legendre polynomials over -1 to 1 stay well conditioned at any width; plain powers do not.
    """
    half = max(kind.window // 2, 1)
    x = (np.arange(kind.window) - kind.window // 2) / half
    derived = legendre.legder(np.eye(kind.order + 1), kind.derivative, scl=1 / half)
    return np.linalg.pinv(legendre.legvander(x, kind.order)).T, legendre.legval(x, derived)


def _filter_run(block: Array, kind: Filter) -> Array:
    """Filter one run of adjacent columns."""
    if kind.gives_zero:
        return np.zeros_like(block)
    fitting, evaluating = _operators(kind)
    half = kind.window // 2
    result: Array = scipy.ndimage.correlate1d(block, fitting @ evaluating[:, half], axis=1)
    if half:
        # The first and the last window also serve the columns at the edges.
        result[:, :half] = block[:, : kind.window] @ fitting @ evaluating[:, :half]
        result[:, -half:] = block[:, -kind.window :] @ fitting @ evaluating[:, -half:]
    return result


def run_lengths(positions: Array) -> list[int]:
    """The lengths of the runs of consecutive positions."""
    starts = np.flatnonzero(np.diff(positions) != 1) + 1
    return list(np.diff([0, *starts, len(positions)]).tolist())


def smooth(block: Array, kind: Filter, lengths: list[int]) -> Array:
    """Filter each run of columns on its own."""
    runs = np.split(block, np.cumsum(lengths)[:-1], axis=1)
    return np.hstack([_filter_run(run, kind.within(run.shape[1])) for run in runs])
