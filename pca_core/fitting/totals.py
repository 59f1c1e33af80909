"""Whether a component follows the rows' totals. The axis titles and the findings both ask here."""

from dataclasses import dataclass

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.limits import FIRST_PLOT_SAMPLE
from pca_core.fitting.decomposition import Decomposition
from pca_core.fitting.stages import design_of
from pca_core.numerics.association import by_amount
from pca_core.numerics.moments import ROUNDING
from pca_core.steps.order import is_normalized

# A component follows the totals if they explain most of its variance, significantly at this level.
_ALPHA = 0.01
# With fewer rows, hardly any R² is significant.
_FEWEST_TOTALS = 4
# Totals that differ by less than this share are one constant sum, written with rounding.
_SAME_TOTAL = 1e-6


@dataclass(frozen=True)
class TotalsCorrelation:
    """A component's R² on the row totals as read or, if `logged`, on their logarithms.

    `rises` says that the scores rise with the totals.
    """

    r2: float
    logged: bool
    rises: bool


@cached(16)
def following_totals(fitted: Decomposition, component: int) -> TotalsCorrelation | None:
    """Return how closely a component, counted from 0, follows the rows' totals, if it mostly does.

    None after a normalization, since what still follows the totals then is no artifact.
    """
    rows = fitted.rows
    if is_normalized(fitted.recipe.pipeline) or rows.previous is not None:
        return None
    some = FIRST_PLOT_SAMPLE.draw(len(rows.positions), len(rows.cleaned.columns))
    if len(some) < _FEWEST_TOTALS:
        return None
    totals = rows.complete(rows.positions[some]).sum(axis=1)
    tolerance = max(_SAME_TOTAL, ROUNDING * len(rows.cleaned.columns))
    if np.ptp(totals) <= tolerance * np.abs(totals).max():
        return None
    scores = fitted.score_array(component + 1, some)[:, component:]
    critical = design_of(rows).take(some).predictor(totals, are_groups=False).chance_r2(_ALPHA)
    for logged in (False, True) if totals.min() > 0 else (False,):
        values = np.log(totals) if logged else totals
        r2 = float(by_amount(scores, values)[0])
        if r2 > max(0.5, critical):
            rises = bool((values - values.mean()) @ scores[:, 0] > 0)
            return TotalsCorrelation(min(r2, 1.0), logged, rises)
    return None
