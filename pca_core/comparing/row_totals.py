"""Whether PC1 only says how large each row is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pca_core.data.cache import cached
from pca_core.fitting.fit import Fit
from pca_core.numerics.association import by_amount, chance_r2
from pca_core.numerics.moments import ROUNDING
from pca_core.numerics.positions import evenly
from pca_core.steps.contract import Step
from pca_core.steps.order import log_before_totals

# PC1 follows the totals above this R², if chance would reach it this rarely.
_MOSTLY = 0.5
_BY_CHANCE = 0.01
_FEWEST_ROWS = 4
_MOST_CELLS = 2_000_000
_FEWEST_SAMPLED = 1_000


@dataclass(frozen=True)
class Following:
    """PC1's R² on the rows' totals as read, or where `logged` on their logarithms."""

    r2: float
    logged: bool


def is_normalized(pipeline: Sequence[Step]) -> bool:
    """Whether a step evens out the rows' sizes, in a place where it can."""
    if log_before_totals(pipeline):
        return False
    return any(step.normalizes_rows for step in pipeline)


@cached(16)
def _measure(fitted: Fit) -> Following | None:
    rows = fitted.rows
    some = evenly(
        len(rows.positions), max(_MOST_CELLS // len(rows.cleaned.columns), _FEWEST_SAMPLED)
    )
    if len(some) < _FEWEST_ROWS:
        return None
    totals = rows.complete(rows.positions[some]).sum(axis=1)
    if np.ptp(totals) <= ROUNDING * len(rows.cleaned.columns) * np.abs(totals).max():
        return None
    scores = fitted.score_array(1, some)
    chance = chance_r2(1, len(some), _BY_CHANCE)
    for logged in (False, True) if totals.min() > 0 else (False,):
        r2 = float(by_amount(scores, np.log(totals) if logged else totals)[0])
        if r2 > max(_MOSTLY, chance):
            return Following(min(r2, 1.0), logged)
    return None


def following_totals(fitted: Fit) -> Following | None:
    """How closely PC1 follows the rows' totals, if it mostly does.

    None after a normalization, since what still follows the totals then is no artifact.
    """
    if is_normalized(fitted.recipe.pipeline) or fitted.rows.previous is not None:
        return None
    return _measure(fitted)
