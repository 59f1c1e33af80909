"""What an experiment does to the plot, and whether standardizing cures that. Scores decide both."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from pca_core.comparing import summary
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import SAME_PICTURE, Facts, PictureChange
from pca_core.fitting.fit import Fit
from pca_core.numerics.moments import column_norms, unit_columns

# On equal axes, a cloud has another shape once its height over its width changes by this factor.
_FLATTER = 2
# Any cloud flatter than this is drawn as a line.
_A_LINE = 0.01


class Effect(Enum):
    """How B's plot differs from A's. Each value says so after the name of a cause."""

    NONE = "changes nothing"
    KEPT = "keeps the picture"
    TURNED = "only turns the picture"
    RESHAPED = "changes the cloud's shape"
    CHANGED = "changes the picture"
    NO_PLOT = "leaves nothing to plot"

    @property
    def harms(self) -> bool:
        return self in (Effect.RESHAPED, Effect.CHANGED, Effect.NO_PLOT)


def _aspect(fitted: Fit) -> float:
    """Return the cloud's height over its width, as equal axes show it."""
    if fitted.rank_within(2) < 2:
        return _A_LINE
    width, height = column_norms(fitted.score_factor(2))
    return max(float(height / width), _A_LINE) if width else 1 / _A_LINE


def _is_flattened(c: Comparison) -> bool:
    return not 1 / _FLATTER < _aspect(c.b) / _aspect(c.a) < _FLATTER


def _rigid_match(c: Comparison) -> float:
    """Return the Procrustes correlation of two plots, which allows a turn but no stretch."""
    size = c.rank_within(2)
    a, b = (unit_columns(column_norms(side.score_factor(size))[:, None]) for side in (c.a, c.b))
    return float(np.linalg.norm(a * c.correlations[:size, :size] * b.T, "nuc"))


def effect_of(c: Comparison | None, equal_axes: bool) -> Effect:
    """Grade a pair of plots.

    The rule for the same picture ignores a stretch, as axes that each fill the plot do. Equal axes
    show it, so there it counts.
    """
    if c is None:
        return Effect.NO_PLOT
    if c.facts.unchanged:
        return Effect.NONE
    if c.facts.changed:
        return Effect.CHANGED
    if equal_axes and _is_flattened(c):
        return Effect.RESHAPED
    if c.facts.picture is PictureChange.KEPT:
        return Effect.KEPT
    return Effect.RESHAPED if equal_axes and _rigid_match(c) < SAME_PICTURE else Effect.TURNED


def _flatter(c: Comparison) -> str:
    flatter = "B" if _aspect(c.b) < _aspect(c.a) else "A"
    is_line = min(_aspect(c.a), _aspect(c.b)) == _A_LINE
    shape = "squeezes them onto a line" if is_line else "is much flatter"
    return f"the rows keep much the same order across, but {flatter} {shape}"


def scenario_headline(c: Comparison, facts: Facts, equal_axes: bool, clauses: Sequence[str]) -> str:
    """Say what differs between the two plots. `facts` are the comparison's, with its causes."""
    effect = effect_of(c, equal_axes)
    if effect is not Effect.RESHAPED:
        # In a flattened cloud, the room cannot see what became of the second axis.
        if equal_axes and facts.picture is PictureChange.SECOND_AXIS_DIFFERS and _is_flattened(c):
            clauses = [*clauses, _flatter(c)]
        return summary.comparison_headline(facts, clauses)
    clause = "the axes turn, and the cloud is stretched differently"
    if facts.picture is PictureChange.KEPT:
        clause = _flatter(c)
    leads = summary.effect_of_causes(facts, (effect.value, "change the cloud's shape"))
    return summary.first_that_fits(f"{lead}: {clause}." for lead in leads)


class Cure(Enum):
    """What standardizing both sides does about an effect."""

    NO_EFFECT = auto()
    NO_HARM = auto()
    COMPLETE = auto()
    ENOUGH = auto()
    NONE = auto()
    HARMS = auto()
    NO_PLOT = auto()


def cure_of(unscaled: Effect, standardized: Effect) -> Cure:
    if standardized is Effect.NO_PLOT:
        return Cure.NO_PLOT
    if standardized is Effect.NONE:
        return Cure.NO_EFFECT if unscaled is Effect.NONE else Cure.COMPLETE
    if standardized.harms:
        return Cure.NONE if unscaled.harms else Cure.HARMS
    return Cure.ENOUGH if unscaled.harms else Cure.NO_HARM


CURE_IN_WORDS = {
    Cure.NO_EFFECT: "No need: the two plots are the same, standardized or not.",
    Cure.NO_HARM: "No need here: the picture holds, standardized or not.",
    Cure.COMPLETE: "Yes: with both sides standardized, the two plots are the same.",
    Cure.ENOUGH: "Here, yes: with both sides standardized, the picture holds.",
    Cure.NONE: "No: with both sides standardized, the plots still differ.",
    Cure.HARMS: "No, the reverse: harmless unscaled, it changes the picture once standardized.",
    Cure.NO_PLOT: "No: with both sides standardized, B has no plot.",
}
# A card's answer, on the unscaled pair and on the standardized one.
UNSCALED_ANSWERS = {
    Effect.NONE: "Nothing changes: the two plots are the same.",
    Effect.KEPT: "The picture holds.",
    Effect.TURNED: "The picture turns.",
    Effect.RESHAPED: "The cloud changes its shape.",
    Effect.CHANGED: "The picture changes.",
    Effect.NO_PLOT: "Nothing is left to plot.",
}
STANDARDIZED_ANSWERS = {
    Cure.NO_EFFECT: "Nothing to cure: the two plots are still the same.",
    Cure.NO_HARM: "Nothing to cure here: the picture still holds.",
    Cure.COMPLETE: "Cured: the two plots are the same.",
    Cure.ENOUGH: "Cured here: the picture holds.",
    Cure.NONE: "Not cured: the plots still differ.",
    Cure.HARMS: "Made worse: now the picture changes.",
    Cure.NO_PLOT: "Not cured: nothing is left to plot.",
}
