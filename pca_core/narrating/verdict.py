"""The verdict on two score plots. Compare and the report both say this, and add nothing to it.

It is `Comparison.summary`'s headline, with what only inference knows: the groups, and chance.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pca_core.comparing import summary
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import Facts, PictureChange
from pca_core.fitting.fit import Fit
from pca_core.fitting.meaning import predicate
from pca_core.inference import separation
from pca_core.inference.separation import (
    Grade,
    Separation,
    grade_in_words,
    hidden_in_words,
    on_screen,
    only_with_fill,
    subject_of,
)

# Two plots differ enough for a headline if their figures do by this much. Grades alone can differ
# by a hair, on the two sides of a threshold.
_CLEARER = 0.1


@dataclass(frozen=True)
class Verdict:
    """A headline, and each side's caption and how clearly it shows the column that colors it."""

    headline: str
    captions: Mapping[str, str]
    facts: Facts
    separations: Mapping[str, Separation]


def _grade_misleads(shown: Separation) -> bool:
    """Tell whether the grade claims more than the rows allow, or less than the plot shows."""
    return shown.clear_by_chance or (shown.dividing_axis is not None and not shown.clear)


def _about_color(a: Separation, b: Separation, changed: bool) -> Iterator[str]:
    """Yield a clause on the column that colors the plots, if it has something to say."""
    subject = subject_of(a)
    if a.circular or b.circular:
        return
    if filled := {side: own for side, own in (("A", a), ("B", b)) if own.without_fill}:
        where = "on both sides" if len(filled) == 2 else f"in {next(iter(filled))}"
        weaker = min(filled.values(), key=lambda shown: shown.clear)
        yield f"{where}, {subject} {only_with_fill(weaker)}"
        return
    if a.grade is None or b.grade is None or _grade_misleads(a) or _grade_misleads(b):
        for side, own, other in (("A", a, b), ("B", b, a)):
            mixed = other.dividing_axis is None and not other.clear
            if changed and own.dividing_axis is not None and mixed:
                yield f"only in {side} does an axis divide {subject}"
        return
    if hidden := [side for side, own in (("A", a), ("B", b)) if own.hidden_by_subjects]:
        yield f"{'on both sides' if len(hidden) == 2 else f'in {hidden[0]}'}, {hidden_in_words(a)}"
        return
    first, second = grade_in_words(a, a.grade), grade_in_words(b, b.grade)
    comparable = (a.accuracy is None) == (b.accuracy is None)
    gain = b.figure - a.figure if comparable else b.share - a.share
    if not changed:
        if a.grade is b.grade is not Grade.NO_SIGN and not (a.is_slight or b.is_slight):
            yield f"{subject} {first} on both sides"
    elif a.grade is b.grade is Grade.APART:
        yield f"even so, {subject} {first} on both sides"
    elif a.grade is b.grade is Grade.PARTLY_APART and abs(gain) >= _CLEARER:
        verb = "are further apart" if a.has_groups else "shows more clearly"
        yield f"{subject} {verb} in {'B' if gain > 0 else 'A'}"
    elif gain * np.sign(b.grade - a.grade) >= _CLEARER:
        second = second.removeprefix("are ") if first.startswith("are ") else second
        yield f"{subject} {first} in A, and {second} in B"


def caption(fitted: Fit, color: str | None, components: tuple[int, int]) -> str:
    """Say in a line what one plot shows: the column that colors it, or else its first axis."""
    if shown := on_screen(fitted, color, components):
        return separation.caption(shown)
    k = components[0]
    if k >= fitted.rank_within(k + 1):
        return f"This side has no PC{k + 1}."
    return f"PC{k + 1} {predicate(fitted.meanings(components)[0], 2)}."


def verdict(c: Comparison, color: str | None, components: tuple[int, int] = (0, 1)) -> Verdict:
    """Judge the plots of these components, counted from 0, colored by the column `color`."""
    facts = c.facts_on(components)
    fits = {"A": c.a, "B": c.b}
    judged = {side: on_screen(fitted, color, components) for side, fitted in fits.items()}
    sides = {side: shown for side, shown in judged.items() if shown}
    clauses = []
    # Where only the axes turn or swap, that is the visible difference.
    if (
        len(sides) == 2
        and not facts.unchanged
        and (facts.changed or facts.picture is PictureChange.KEPT)
    ):
        clauses = list(_about_color(sides["A"], sides["B"], facts.changed))
    headline = summary.comparison_headline(facts, clauses)
    captions = {side: caption(fitted, color, components) for side, fitted in fits.items()}
    return Verdict(headline, captions, facts, sides)
