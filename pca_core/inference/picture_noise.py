"""Whether two score plots differ by no more than another sample of the rows would make them."""

import numpy as np

from pca_core.comparing.facts import Facts, canonical_correlations
from pca_core.data.cache import cached
from pca_core.fitting.fit import LEADING, Fit
from pca_core.fitting.stages import design_of
from pca_core.inference.resampling import FEWEST_ROWS
from pca_core.numerics.arrays import Array

_RESAMPLES = 100
_MOST_ROWS = 2_000
_SHARE_BELOW = 0.05


@cached(8)
def _limits(fitted: Fit, components: tuple[int, int]) -> Array:
    """Return the canonical correlations with the plot that 95% of the resampled plots reach.

    A resample turns the axes within the leading components, which costs no new fit. That leaves
    out some of the noise, so a change is called noise too rarely rather than too often.
    """
    size = fitted.rank_within(max(LEADING, max(components) + 1))
    whole = design_of(fitted.rows)
    some = whole.sample(_MOST_ROWS)
    design = whole.take(some)
    scores = fitted.score_array(size, some)
    scores = (scores - scores.mean(axis=0)) / fitted.sd[0]
    covariance = np.atleast_2d(np.cov(scores, rowvar=False))
    factor = np.linalg.qr(scores, mode="r")
    drawn = [k for k in components if k < size]
    # The noise of a sample's moments falls with the square root of the number of replicates.
    shrink = np.sqrt(design.n_subjects / whole.replicates(fitted.n_rows))
    rng = np.random.default_rng(0)
    correlations = []
    for _ in range(_RESAMPLES):
        rows = design.draw(rng)
        moved = covariance + shrink * (np.cov(scores[rows], rowvar=False) - covariance)
        own, resampled = (
            np.linalg.eigh(each)[1][:, ::-1][:, drawn] for each in (covariance, moved)
        )
        correlations.append(canonical_correlations(factor @ own, factor @ resampled))
    return np.asarray(np.quantile(correlations, _SHARE_BELOW, axis=0))


def is_within_noise(facts: Facts, a: Fit, b: Fit) -> bool:
    """Tell whether resampling changes each side's plot as much as the two differ."""
    agreed = facts.agreement
    if not facts.changed or not facts.match or min(a.n_rows, b.n_rows) < FEWEST_ROWS:
        return False
    return all(
        np.all(_limits(each.original, facts.components) <= (agreed.correlation, agreed.largest))
        for each in (a, b)
    )
