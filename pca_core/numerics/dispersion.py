"""How the variance of counts grows with their mean, and the transform that evens it out.

The model is that of Anders and Huber (2010) and of Love, Huber and Anders (2014): a count of mean
m is negative binomial, with variance m + dispersion * m². The thresholds are DESeq2's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from pca_core.numerics.arrays import Array

# The trend is fitted to so many columns, evenly spread among those whose mean exceeds LEAST_MEAN.
COLUMNS = 1_000
LEAST_MEAN = 5
LEAST_DISPERSION = 1e-6
HALVINGS = 20
MOST_ROUNDS = 200
# A column counts while its dispersion over the trend's is within these bounds.
USUAL = (1e-4, 15)
SETTLED = 1e-10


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
    places = np.linspace(0, len(ranked) - 1, min(COLUMNS, len(ranked)))
    return np.asarray(ranked[np.rint(places).astype(int)])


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
