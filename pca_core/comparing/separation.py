"""Whether a fit shows the user's groups, or an amount."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pca_core.arguments import SEED, Label, Whole, instance
from pca_core.comparing.showing import Showing, showing
from pca_core.fitting.fit import Fit, component_names
from pca_core.notebook import card
from pca_core.wording import count, listing, number, percent


def axes_in_words(components: Sequence[int]) -> str:
    if len(components) > 3 and list(components) == list(range(len(components))):
        return f"PC1 to PC{len(components)}"
    return listing(f"PC{k + 1}" for k in components)


def own_rows(shown: Showing) -> str:
    return f"{shown.correct:,} of {shown.n_rows:,} rows fall with their own"


def _how_clearly(shown: Showing) -> str:
    name = shown.by.name
    axes = axes_in_words(shown.components)
    if not shown.has_groups:
        sentence = (
            f"On {axes}, the scores account for {percent(shown.share)} of the variance of {name}"
        )
        if shown.error is None:
            return f"{sentence}."
        return (
            f"{sentence}, and predict it for a row that is left out to within about "
            f"{number(shown.error, 3)}."
        )
    if shown.correct is None:
        return (
            f"On {axes}, the {name} groups show with a clarity of {shown.share:.2f} out of 1. "
            "Some group is too small or too tight to check how many rows fall with their own."
        )
    verb = "separate" if shown.clear else "overlap"
    return f"On {axes}, the {name} groups {verb}: {own_rows(shown)} when each is left out in turn."


def _where(shown: Showing) -> str:
    k = max(shown.components, key=lambda k: shown.by_component[k])
    return (
        f"Of these, PC{k + 1} shows it most: {shown.by.name} accounts for "
        f"{percent(shown.by_component[k])} of that component's variance."
    )


def _against_chance(shown: Showing) -> str:
    if shown.too_few:
        return "There are too few rows to tell this from chance."
    figures = f"a clarity of {shown.share:.2f}, where shuffled values reach {shown.chance:.2f}"
    if shown.beats_chance:
        return f"That is more than chance: {figures}."
    return f"Chance could do that: {figures}."


def further(shown: Showing) -> str:
    """A sentence on other axes that show more; empty if there are none."""
    other = shown.elsewhere
    if other is None or other.main_component is None:
        return ""
    figure = f"R² is {other.share:.2f}" if other.correct is None else own_rows(other)
    return (
        f"{shown.by.name} lies in PC{other.main_component + 1}: on "
        f"{axes_in_words(other.components)}, {figure}."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """How clearly a fit's leading components show a column, as `separation` returns it.

    Attributes
    ----------
    by_component : Series
        R² of each component's scores on the column, for the first five or more.
    share : float
        From 0 to 1: Pillai's trace over its largest value, or for an amount the regression's R².
    chance : float
        The 95th percentile of `share` with the column shuffled.
    correct : int or None
        For groups, the rows that a linear discriminant puts in their own when each is left out.
    error : float or None
        For an amount, the root mean squared error when each row is left out.
    circular : bool
        The column was fitted, or a step used it, so that the figures are no evidence.
    n_rows, n_missing : int
        The rows that were judged, and those left out for having no value in the column.
    summary : str
    """

    by_component: pd.Series
    share: float
    chance: float
    correct: int | None
    error: float | None
    circular: bool
    n_rows: int
    n_missing: int
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return card("Separation", [self.summary], self.by_component.to_frame("R²").T)


def _summary(fitted: Fit, shown: Showing, n_missing: int) -> str:
    name = shown.by.name
    sentences = [_how_clearly(shown)]
    if len(shown.components) > 1:
        sentences.append(_where(shown))
    if shown.circular:
        sentences.append(f"But the recipe itself uses {name}, so these figures are no evidence.")
    else:
        sentences.append(_against_chance(shown))
    if elsewhere := further(shown):
        sentences.append(f"Look further, because {elsewhere}")
    if n_missing:
        sentences.append(f"Left out for having no {name}: {count(n_missing, 'row')}.")
    if len(shown.scores) < fitted.n_rows:
        sentences.append(f"This is judged from a sample of the {fitted.n_rows:,} rows.")
    return " ".join(sentences)


def separation(fit: Fit, by: str, *, n_components: int = 2, seed: int = 0) -> Separation:
    """How clearly the leading components show `by`: a label, or a numeric column as an amount.

    Rows where it is missing are left out. `seed` is for the shuffles.
    """
    instance(fit, Fit, "fit", "a Fit, as fit(data, recipe) returns it")
    components = range(fit.rank_within(Whole(1).checked(n_components, "n_components")))
    shown = showing(fit, Label().checked(by, "by"), components, seed=SEED.checked(seed, "seed"))
    n_missing = len(shown.scores) - shown.n_rows
    return Separation(
        by_component=pd.Series(
            shown.by_component, component_names(shown.scores.shape[1]), name="r2"
        ),
        share=shown.share,
        chance=shown.chance,
        correct=shown.correct,
        error=shown.error,
        circular=shown.circular,
        n_rows=shown.n_rows,
        n_missing=n_missing,
        summary=_summary(fit, shown, n_missing),
    )
