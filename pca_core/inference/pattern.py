"""How well the rows' order on PC1 survives resampling, where the weights cannot.

With more columns than rows, each weight is mostly noise, and a row that a bootstrap draws three
times looks like a cluster. The rows' scores can be firm all the same.
"""

import numpy as np

from pca_core.data.cache import cached
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import design_of
from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import largest
from pca_core.numerics.moments import unit_columns

_SPLITS = 40
_SHARE_BELOW = 0.05


def _held_out(products: Array, scores: Array, train: Array, test: Array) -> Array:
    """Score the `test` rows on the PC1 of the `train` rows, signed to agree with `scores`."""
    inner = products[np.ix_(train, train)]
    across = products[np.ix_(test, train)] - inner.mean(axis=0)
    inner = inner - inner.mean(axis=0) - inner.mean(axis=1, keepdims=True) + inner.mean()
    value, vector = largest(inner, 1)
    if not value[0] > 0:
        return np.zeros(len(test))
    direction = np.sign(vector[:, 0] @ scores[train])
    return np.asarray(across @ vector[:, 0] * direction / np.sqrt(value[0]))


@cached(8)
def pattern_limit(fitted: Fit, seed: int = 0) -> float:
    """Return the correlation with PC1's scores that 95% of random splits reach.

    In a split, each half of the rows is scored by the PC1 of the other half.
    """
    rng = np.random.default_rng([seed, 2])
    table = fitted.scale(fitted.rows.take(slice(None)))
    table /= fitted.sd[0]
    products = table @ table.T
    scores = table @ fitted.vectors[:, 0]
    scores -= scores.mean()
    predicted = np.empty((len(table), _SPLITS))
    design = design_of(fitted.rows)
    for k in range(_SPLITS):
        first, second = design.halves(rng)
        predicted[first, k] = _held_out(products, scores, second, first)
        predicted[second, k] = _held_out(products, scores, first, second)
    correlations = unit_columns(scores[:, None]).T @ unit_columns(
        predicted - predicted.mean(axis=0)
    )
    return float(np.clip(np.quantile(correlations, _SHARE_BELOW), 0, 1))
