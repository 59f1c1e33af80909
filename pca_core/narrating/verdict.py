"""The verdict on a comparison. Compare and the report both say this, and add nothing to it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from pca_core.comparing import summary
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import MOST_COUNTED, Concentration, Facts
from pca_core.data.cache import cached
from pca_core.errors import InputError
from pca_core.exploring.kinds import row_total_artifact
from pca_core.fitting.fit import Fit
from pca_core.inference.noise_floor import NoiseFloor
from pca_core.inference.separation import Separation, separation_on
from pca_core.narrating.sampling_noise import caveats
from pca_core.wording import at_most, listing, percent

# A longer table is judged from a sample, so that a toggle stays quick.
JUDGED_ROWS = 5_000
_DOMINATED = (Concentration.ALMOST_ALL, Concentration.MOSTLY)


@cached(8)
def on_screen(fitted: Fit, name: str | None, components: tuple[int, int]) -> Separation | None:
    """How clearly the plotted axes show the column; None if it is no question."""
    with suppress(InputError):
        return separation_on(fitted, name, components, JUDGED_ROWS) if name else None
    return None


def _rows_in_words(a: Separation, b: Separation, sampled: bool) -> str:
    rows = "sampled rows" if sampled else "rows"
    if a.n_rows != b.n_rows:
        return f"{a.correct:,} of {a.n_rows:,} against {b.correct:,} of {b.n_rows:,} {rows}"
    if a.correct == b.correct:
        return f"{a.correct:,} of {a.n_rows:,} {rows}"
    return f"{a.correct:,} against {b.correct:,} of {a.n_rows:,} {rows}"


def _for_groups(a: Separation, b: Separation, sampled: bool) -> str:
    if a.correct is None or b.correct is None:
        return ""
    first, second = ("separate" if side.clear else "overlap" for side in (a, b))
    where = f"{first} on both sides" if first == second else f"{first} in A and {second} in B"
    along = a.main_component, b.main_component
    if (
        a.clear
        and b.clear
        and along[0] is not None
        and along[1] is not None
        and along[0] != along[1]
    ):
        where = f"separate along PC{along[0] + 1} in A and along PC{along[1] + 1} in B"
    return f"The {a.by.name} groups {where}: {_rows_in_words(a, b, sampled)} fall with their own."


def _for_amount(a: Separation, b: Separation) -> str:
    return (
        f"The plot accounts for {percent(a.share)} of the variance of {a.by.name} in A, and for "
        f"{percent(b.share)} in B."
    )


def _doubts(sides: Mapping[str, Separation]) -> list[str]:
    sentences = []
    name = next(iter(sides.values())).by.name
    if circular := [side for side, shown in sides.items() if shown.circular]:
        sentences.append(
            f"That is no evidence in {listing(circular)}, where the recipe uses {name}."
        )
    if any(shown.too_few for shown in sides.values()):
        sentences.append("There are too few rows to tell that from chance.")
    elif lucky := [
        side for side, shown in sides.items() if shown.clear_by_chance and not shown.circular
    ]:
        sentences.append(f"With so few rows, chance could do that in {listing(lucky)}.")
    return sentences


def _follows_totals(fitted: Fit) -> bool:
    """A narrow table is not asked: its columns can be named instead."""
    return len(fitted.columns) > MOST_COUNTED and row_total_artifact(fitted) is not None


@dataclass(frozen=True)
class Verdict:
    """The headline for the room, and how clearly each side shows the color.

    `lead` has what the headline had no room for, and opens the `details`.
    """

    headline: str
    lead: tuple[str, ...]
    facts: Facts
    sides: Mapping[str, Separation]

    def details(self, floor: NoiseFloor | None = None) -> str:
        """Give the figures and all that qualifies them; with `floor`, the resampling limit too."""
        beside, doubts = "", []
        if floor and self.facts.turn is not None:
            doubts = caveats(floor)
            if floor.degrees is not None:
                beside = f"resampling the rows alone turns it by up to {at_most(floor.degrees)}"
        figures = summary.figures(self.facts, beside)
        return " ".join([*self.lead, figures, *doubts, *summary.cautions(self.facts)])


def verdict(c: Comparison, color: str | None, components: tuple[int, int] = (0, 1)) -> Verdict:
    facts = c.facts
    fits = {"A": c.a, "B": c.b}
    judged = {side: on_screen(fitted, color, components) for side, fitted in fits.items()}
    sides = {side: shown for side, shown in judged.items() if shown and shown.components}
    asked = ""
    if len(sides) == 2:
        a, b = sides.values()
        sampled = bool(a.sampled_from or b.sampled_from)
        asked = _for_groups(a, b, sampled) if a.has_groups else _for_amount(a, b)
    sentences = [asked, *_doubts(sides)] if asked else []
    if by_totals := [side for side, fitted in fits.items() if _follows_totals(fitted)]:
        sentences.append(f"In {listing(by_totals)}, PC1 follows the rows' totals.")
    lead = c.b.data.origin.matched[:1]
    if not asked or facts.unchanged:
        return Verdict(" ".join([*sentences, summary.headline(facts)]), lead, facts, sides)
    if not by_totals or any(
        side.carriers.concentration in _DOMINATED for side in (facts.a, facts.b)
    ):
        sentences.append(summary.carried(facts))
    return Verdict(" ".join(sentences).strip(), (*lead, summary.picture(facts)), facts, sides)
