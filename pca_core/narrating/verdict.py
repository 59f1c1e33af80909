"""The verdict on two score plots. Compare and the report both say this, and add nothing to it.

It is `Comparison.summary`'s headline, with what only inference knows: how well each side
shows the column that colors it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pca_core.comparing import summary
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import Facts
from pca_core.fitting.fit import Fit
from pca_core.fitting.meaning import Source, predicate
from pca_core.inference import separation
from pca_core.inference.separation import Separation, is_clearer, on_screen, subject_of


@dataclass(frozen=True)
class Verdict:
    """A headline, and each side's caption and how clearly it shows the column that colors it."""

    headline: str
    captions: Mapping[str, str]
    facts: Facts
    separations: Mapping[str, Separation]


def _preference(c: Comparison, facts: Facts, sides: Mapping[str, Separation]) -> Iterator[str]:
    """Yield the ways to say which side shows the color better, longest first, if one does."""
    same_rows = c.a.data is c.b.data and np.array_equal(c.a.rows.positions, c.b.rows.positions)
    for better, worse, weaker_facts in (("A", "B", facts.b), ("B", "A", facts.a)):
        stronger, weaker = sides[better], sides[worse]
        if not is_clearer(stronger, weaker, same_rows):
            continue
        subject = subject_of(stronger)
        if weaker.verdict in (None, "unconfirmed", stronger.verdict):
            verb = "are further apart" if stronger.has_groups else "shows more clearly"
            claim = f"{subject} {verb} in {better} than in {worse}"
        else:
            claim = f"{subject} are {stronger.verdict} in {better}, and {weaker.verdict} in {worse}"
        meaning = weaker_facts.meanings[0]
        if meaning.source in (Source.ONE_COLUMN, Source.ROWS, Source.SUBJECTS):
            yield f"{claim}, where PC{facts.components[0] + 1} {predicate(meaning, 1)}"
        yield claim


def caption(fitted: Fit, color: str | None, components: tuple[int, int]) -> str:
    """Say in a line what one plot shows: the column that colors it, or else its first axis."""
    if judged := on_screen(fitted, color, components):
        return separation.caption(judged)
    k = components[0]
    if k >= fitted.rank_within(k + 1):
        return f"This side has no PC{k + 1}."
    return f"PC{k + 1} {predicate(fitted.meanings(components)[0], 2)}."


def verdict(c: Comparison, color: str | None, components: tuple[int, int] = (0, 1)) -> Verdict:
    """Judge the plots of these components, counted from 0, colored by the column `color`."""
    facts = c.facts_on(components)
    fits = {"A": c.a, "B": c.b}
    judged = {side: on_screen(fitted, color, components) for side, fitted in fits.items()}
    sides = {side: each for side, each in judged.items() if each}
    clauses = _preference(c, facts, sides) if len(sides) == 2 and facts.changed else ()
    headline = summary.comparison_headline(facts, clauses)
    captions = {side: caption(fitted, color, components) for side, fitted in fits.items()}
    return Verdict(headline, captions, facts, sides)
