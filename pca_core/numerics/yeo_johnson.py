"""The Yeo-Johnson transform of one column, in a form that keeps its digits.

Under a negative power p, the textbook form ((1 + x)^p - 1) / p approaches -1 / p. Body temperatures
get a power near -20, and then differ from that asymptote only in the 30th digit. Such a column is
measured from its asymptote, a shift that centering would remove anyway.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import exprel

from pca_core.numerics.arrays import Array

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
