"""Compare's answer for the room: what each side does for the column that colors the plots."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from pca_core.comparing import verdict
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import MOST_COUNTED, Hold
from pca_core.comparing.showing import Showing, showing
from pca_core.data.cache import cached
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.uncertainty.kinds import row_total_artifact
from pca_core.wording import listing, percent

# A longer table is judged from a sample, so that a toggle stays quick.
JUDGED_ROWS = 5_000
_DOMINATED = (Hold.ALMOST_ALL, Hold.MOSTLY)


@cached(8)
def on_screen(fitted: Fit, name: str | None, components: tuple[int, int]) -> Showing | None:
    """How clearly the plotted axes show the column; None if it is no question."""
    with suppress(InputError):
        return showing(fitted, name, components, JUDGED_ROWS) if name else None
    return None


def _rows_in_words(a: Showing, b: Showing, sampled: bool) -> str:
    rows = "sampled rows" if sampled else "rows"
    if a.n_rows != b.n_rows:
        return f"{a.correct:,} of {a.n_rows:,} against {b.correct:,} of {b.n_rows:,} {rows}"
    if a.correct == b.correct:
        return f"{a.correct:,} of {a.n_rows:,} {rows}"
    return f"{a.correct:,} against {b.correct:,} of {a.n_rows:,} {rows}"


def _for_groups(a: Showing, b: Showing, sampled: bool) -> str:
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


def _for_amount(a: Showing, b: Showing) -> str:
    return (
        f"The plot accounts for {percent(a.share)} of the variance of {a.by.name} in A, and for "
        f"{percent(b.share)} in B."
    )


def _doubts(sides: Mapping[str, Showing]) -> list[str]:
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
class Answer:
    """`picture` is the verdict on the plots, if the headline had no room for it."""

    headline: str
    picture: str
    sides: Mapping[str, Showing]


def answer(c: Comparison, color: str | None, components: tuple[int, int] = (0, 1)) -> Answer:
    facts = c.facts
    fits = {"A": c.a, "B": c.b}
    judged = {side: on_screen(fitted, color, components) for side, fitted in fits.items()}
    sides = {side: shown for side, shown in judged.items() if shown and shown.components}
    asked = ""
    if len(sides) == 2:
        a, b = sides.values()
        sampled = any(len(sides[side].scores) < fits[side].n_rows for side in fits)
        asked = _for_groups(a, b, sampled) if a.has_groups else _for_amount(a, b)
    sentences = [asked, *_doubts(sides)] if asked else []
    if by_totals := [side for side, fitted in fits.items() if _follows_totals(fitted)]:
        sentences.append(f"In {listing(by_totals)}, PC1 follows the rows' totals.")
    if not asked or facts.unchanged:
        return Answer(" ".join([*sentences, verdict.headline(facts)]), "", sides)
    if not by_totals or any(side.carriers.hold in _DOMINATED for side in (facts.a, facts.b)):
        sentences.append(verdict.carried(facts))
    return Answer(" ".join(sentences).strip(), verdict.picture(facts), sides)
