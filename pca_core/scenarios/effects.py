"""What an experiment does to the score plot. The scores decide that."""

from enum import Enum

import numpy as np

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import SAME_PICTURE, PictureChange
from pca_core.fitting.fit import Fit
from pca_core.numerics.moments import column_norms, unit_columns

# On equal axes, a cloud has another shape once its height over its width changes by this factor.
_FLATTER = 2
# Any cloud flatter than this is drawn as a line.
_A_LINE = 0.01


class Effect(Enum):
    """How B's plot differs from A's: as a clause on the two `plots`, and after "would"."""

    NONE = "the plots are identical", "not change"
    KEPT = "the pattern stays similar", "look much the same"
    TURNED = "the picture turns", "turn"
    OFF_CENTER = "the cloud moves off center", "move off center"
    RESHAPED = "the cloud changes shape", "change shape"
    CHANGED = "the picture changes", "change"
    NO_PLOT = "nothing is left to plot", "fail to fit"

    def __init__(self, plots: str, would: str) -> None:
        self.plots = plots
        self.would = would

    @property
    def shows(self) -> bool:
        """Whether a viewer sees a difference."""
        return self not in (Effect.NONE, Effect.KEPT)


def _aspect(fitted: Fit) -> float:
    """Return the cloud's height over its width, as equal axes show it."""
    if fitted.rank_within(2) < 2:
        return _A_LINE
    width, height = column_norms(fitted.score_factor(2))
    return max(float(height / width), _A_LINE) if width else 1 / _A_LINE


def _rigid_match(c: Comparison) -> float:
    """Return the Procrustes correlation of two plots, which allows a turn but no stretch."""
    size = c.rank_within(2)
    a, b = (unit_columns(column_norms(side.score_factor(size))[:, None]) for side in (c.a, c.b))
    return float(np.linalg.norm(a * c.correlations[:size, :size] * b.T, "nuc"))


def effect_of(c: Comparison | None, equal_axes: bool) -> Effect:
    """Grade a pair of plots.

    The rule for the same picture ignores a shift and a stretch, as axes that each fill the plot
    do. Equal axes show a stretch, so there it counts.
    """
    if c is None:
        return Effect.NO_PLOT
    if c.facts.unchanged:
        return Effect.NONE
    if c.facts.changed:
        return Effect.CHANGED
    if c.facts.a.centered != c.facts.b.centered:
        return Effect.OFF_CENTER
    if equal_axes and not 1 / _FLATTER < _aspect(c.b) / _aspect(c.a) < _FLATTER:
        return Effect.RESHAPED
    if c.facts.picture is PictureChange.KEPT:
        return Effect.KEPT
    return Effect.RESHAPED if equal_axes and _rigid_match(c) < SAME_PICTURE else Effect.TURNED


def cure_in_words(unscaled: Effect, standardized: Effect) -> str:
    """Say whether standardizing both sides removes an effect on the plots."""
    if unscaled.shows:
        verdict = "does not undo it" if standardized.shows else "undoes it here"
    else:
        verdict = "brings it out" if standardized.shows else "is not needed here"
    return f"Standardizing {verdict}: with both sides standardized, {standardized.plots}."
