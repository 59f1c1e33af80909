"""Whether a conclusion survives the choice of preprocessing: `explore`, and its sentences."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pca_core.arguments import SEED, Whole
from pca_core.data.dataset import Dataset
from pca_core.data.derived import LabelLike, with_label
from pca_core.exploring.candidates import Candidate
from pca_core.exploring.search import Search, search
from pca_core.fitting.fit import checked_arguments
from pca_core.inference.separation import (
    Separation,
    accuracy_in_words,
    axes_in_words,
    caption,
    figure_in_words,
    left_out,
    subject_of,
    whole_percent,
    why_untested,
)
from pca_core.jupyter import card
from pca_core.steps.contract import Family
from pca_core.steps.order import is_normalized
from pca_core.steps.recipe import DEFAULT, Recipe, choosing
from pca_core.wording import capitalized, count, listing

_CHOICES = {
    Family.MISSING: "the fill",
    Family.FILTER: "the filter",
    Family.UNITS: "the units",
    Family.NORMALIZE: "how to normalize the rows",
    Family.TRANSFORM: "the transform",
    Family.ALONG_COLUMNS: "the smoothing",
    Family.ALONG_ROWS: "whether to take differences",
    Family.EFFECTS: "whether to remove an effect",
    Family.OWN: "your own step",
}
# A notebook displays this many rows of the table.
_SHOWN = 8


def _choices(candidate: Candidate) -> dict[str, object]:
    """What the recipe chose for each thing that can be chosen."""
    chosen: dict[str, object] = {"the scaling": candidate.recipe.scale}
    for family, words in _CHOICES.items():
        chosen[words] = [step for step in candidate.recipe.pipeline if step.family is family]
    return chosen


def _decisive(found: Search) -> str | None:
    """The choice which, when it alone differs, most often changes the picture."""
    chosen = [_choices(each) for each in found.candidates]
    outcomes: dict[str, list[bool]] = {}
    for i, j in combinations(range(len(chosen)), 2):
        a, b = found.candidates[i].recipe, found.candidates[j].recipe
        differing = [key for key in chosen[i] if chosen[i][key] != chosen[j][key]]
        if differing == ["the scaling"]:
            differing = [
                "whether to scale" if "none" in (a.scale, b.scale) else "which scaling to use"
            ]
        alike = choosing(a, keeps_missing=False) == choosing(b, keeps_missing=False)
        if len(differing) == 1 and a.center == b.center and alike:
            outcomes.setdefault(differing[0], []).append(not found.same_picture[i, j])
    rates = {key: np.mean(changed) for key, changed in outcomes.items() if any(changed)}
    return max(rates, key=rates.__getitem__, default=None)


def _about_pictures(found: Search) -> str:
    """Say how far the recipes agree on the picture.

    Counts pairs, since two recipes in different groups can still give the same picture.
    """
    recipes = count(len(found.candidates), "recipe")
    pairs = found.same_picture[np.triu_indices(len(found.candidates), 1)]
    if pairs.all():
        return f"The {recipes} tried all give the same picture."
    sentence = (
        f"The picture differs in {np.sum(~pairs):,} of the {count(len(pairs), 'pair')} of {recipes}"
    )
    decisive = _decisive(found)
    return (
        f"{sentence}; the choice that changes it most often is {decisive}."
        if decisive
        else f"{sentence}."
    )


def _leaders(found: Search) -> str:
    leaders = Counter(each.leader for each in found.candidates)
    if len(leaders) == 1:
        return f"In every recipe, {next(iter(leaders))} has the largest weight in PC1."
    shown = listing(f"{name} in {count(n, 'recipe')}" for name, n in leaders.most_common())
    return f"Which column leads PC1 depends on the choice: {shown}."


def _traits(candidate: Candidate) -> list[str]:
    """Clauses that are true of the recipe, the broadest first."""
    traits = ["that normalize each row"] if is_normalized(candidate.recipe.pipeline) else []
    if candidate.recipe.scale != "none":
        traits.append("that scale the columns")
    return [*traits, *(f"with {name}" for name in candidate.ingredients)]


def _in_common(found: Search, clear: Collection[int]) -> str:
    """End a sentence with what the clear candidates share, if that sets them apart."""
    having: dict[str, set[int]] = {}
    for k, each in enumerate(found.candidates):
        for trait in _traits(each):
            having.setdefault(trait, set()).add(k)
    common = [trait for trait, candidates in having.items() if candidates >= set(clear)]
    if not common:
        return ""
    narrowest = min(common, key=lambda trait: len(having[trait]))
    if len(having[narrowest]) == len(clear):
        return f": those {narrowest}"
    return f", all among those {narrowest}"


def _luck(found: Search) -> str:
    """Name what the shuffles stand for: they keep a tie to the column to hide."""
    return f"{found.confounding.removed} or chance" if found.confounding else "chance"


def _fill_clause(found: Search) -> str:
    recipes = count(len(found.candidates), "recipe")
    name = found.shown[0].by.name
    return f"in {len(found.by_fill)} of {recipes}, {name} shows only with the filled cells"


def _without_result(found: Search) -> str:
    """Say in a clause why no recipe shows the column."""
    first, recipes = found.plotted(found.order[0]), count(len(found.candidates), "recipe")
    if all(each.circular for each in found.shown):
        recoding = f"{listing(first.given, 2)}, a recoding of {first.by.name}"
        return f"no recipe is evidence while the fit uses {recoding}"
    if found.by_fill:
        return _fill_clause(found)
    if found.cannot_reject and found.confounding:
        removed = found.confounding.removed
        return f"no recipe can tell {first.by.name} from {removed}: the two are tied"
    if all(found.verdict(k) == "mixed" for k in found.order):
        return f"{subject_of(first)} are mixed in all {recipes}"
    if found.cannot_reject or first.breaks_series:
        return f"no recipe can confirm {subject_of(first)}: {why_untested(first)}"
    how = "enough to see"
    if not any(map(found.is_significant, found.order)):
        how = f"beyond what {_luck(found)} could do"
    return f"none of the {recipes} shows {subject_of(first)} {how}"


def _verdict(found: Search) -> str:
    """Give the best verdict that any recipe earns, and how many earn it, as a clause."""
    showing = list(filter(found.shows, found.order))
    if not showing:
        return _without_result(found)
    clear = [k for k in showing if found.plotted(k).clear]
    best = clear or showing
    first, recipes = found.plotted(best[0]), count(len(found.candidates), "recipe")
    if first.verdict:
        claim = f"{subject_of(first)} are {first.verdict}"
    else:
        claim = f"the plot shows {subject_of(first)} {'clearly' if clear else 'in part'}"
    if len(best) == len(found.candidates):
        return f"{claim} in all {recipes}"
    return f"{claim} in {len(best)} of {recipes}{_in_common(found, best)}"


def _components(found: Search) -> tuple[int, ...]:
    return max((shown.components for shown in found.shown), key=len)


def search_headline(found: Search) -> str:
    if not found.shown:
        return _about_pictures(found)
    sentence = f"{_verdict(found)}."
    if _components(found) != (0, 1):
        sentence = f"Among {axes_in_words(_components(found))}, {sentence}"
    sentence = capitalized(sentence)
    return f"{sentence} More components show more." if found.further else sentence


def _about_tie(found: Search) -> str:
    tie = found.confounding
    if tie is None:
        return ""
    outcome = (
        f"removing {tie.removed} takes part of {tie.lost} along"
        if tie.keepable
        else f"some difference in {tie.lost} cannot be told from one in {tie.removed}"
    )
    return (
        f"In this table {tie.lost} and {tie.removed} are tied: they share "
        f"{whole_percent(tie.tie)} of their variation, so {outcome}."
    )


def _about_fill(found: Search) -> str:
    if not found.by_fill:
        return ""
    clause = _fill_clause(found)
    lead = "" if clause == _verdict(found) else f"{capitalized(clause)}. "
    name = found.shown[0].by.name
    return (
        f"{lead}The share of missing values goes with {name}, and the complete columns show less."
    )


def _about_further(found: Search) -> str:
    if found.further is None:
        return ""
    k, later = found.further
    recipe = "another recipe" if found.suggested is not None else f"“{found.candidates[k].name}”"
    return (
        f"With {'the suggested recipe' if k == found.suggested else recipe}, "
        f"{axes_in_words(later.components)} show {later.by.name} more clearly: "
        f"{figure_in_words(later)}."
    )


def _about_suggestion(found: Search) -> str:
    if found.suggested is None:
        if any(map(found.shows, found.order)):
            weaker = ", or shows less than a side in Compare" if found.sides else ""
            return (
                f"No recipe is suggested: each that shows {found.shown[0].by.name} has a PC1 that "
                f"follows the rows' totals{weaker}."
            )
        return "No recipe is suggested."
    name, plotted = found.candidates[found.suggested].name, found.plotted(found.suggested)
    figure = (figure_in_words if plotted.accuracy is None else accuracy_in_words)(plotted)
    return (
        f"Suggested, as simple and sound: “{name}”. On {axes_in_words(plotted.components)}: "
        f"{figure}. Choosing by the picture is exploration, not proof: say that "
        f"{len(found.candidates)} recipes were tried."
    )


def advice(found: Search) -> list[str]:
    """The plain sentences that follow the headline."""
    if not found.shown:
        return [_leaders(found)]
    parts = (_about_tie, _about_fill, _about_suggestion, _about_further)
    return [sentence for about in parts if (sentence := about(found))]


def about_candidate(found: Search, k: int) -> str:
    """Give Compare's caption for a candidate's plot, and what the search takes away from it."""
    plotted = found.plotted(k)
    sentences = [f"On {axes_in_words(plotted.components)}: {caption(plotted)}"]
    if plotted.is_visible and not found.is_significant(k):
        sentences.append(f"With so many recipes tried, {_luck(found)} could do that.")
    if found.candidates[k].by_totals:
        sentences.append("PC1 follows the rows' totals.")
    return " ".join(sentences)


def statistic(shown: Separation) -> str:
    """Name what `share` is."""
    return "Pillai's trace over its maximum" if shown.has_groups else "R²"


def _span(values: Sequence[float], written: Callable[[float], str] = "{:.2f}".format) -> str:
    low, high = written(min(values)), written(max(values))
    return f"is {low}" if low == high else f"runs from {low} to {high}"


def _against_chance(found: Search) -> list[str]:
    first = found.shown[0]
    sentences = [
        f"On {axes_in_words(_components(found))}, {statistic(first)} "
        f"{_span([shown.share for shown in found.shown])}."
    ]
    if not found.cannot_reject:
        within = f" among rows alike in {found.hidden[0].by.name}" if found.hidden else ""
        beating = sum(map(found.is_significant, found.order))
        sentences.append(
            f"With {first.by.name} shuffled{within}, the best of these recipes reaches "
            f"{found.critical_value:.2f} by chance, and {beating or 'none'} "
            f"{'exceeds' if beating <= 1 else 'exceed'} that."
        )
    if found.scheme and not found.cannot_reject:
        sentences.append(found.scheme)
    if accuracies := [shown.accuracy for shown in found.shown if shown.accuracy is not None]:
        sentences.append(
            f"The {left_out(first)} accuracy, a mean over the groups, "
            f"{_span(accuracies, whole_percent)}; guessing scores {whole_percent(first.guessing)}."
        )
    return sentences


def _about_hidden(found: Search) -> list[str]:
    name = found.hidden[0].by.name
    left = [hidden.share for hidden in found.hidden if name not in hidden.given]
    sentences = [f"For {name}, {statistic(found.hidden[0])} {_span(left)}."] if left else []
    if len(left) < len(found.hidden):
        sentences.append(f"Where a recipe removes {name}, its 0 is true by construction.")
    return sentences


def details(found: Search) -> list[str]:
    """The figures behind the headline, in terms that can be cited."""
    sentences = _against_chance(found) if found.shown else []
    if found.hidden:
        sentences += _about_hidden(found)
    if found.data.n_rows < found.n_rows:
        sentences.append(f"This is judged from {found.data.n_rows:,} of the {found.n_rows:,} rows.")
    return sentences


@dataclass(frozen=True, eq=False, repr=False)
class Exploration:
    """Many reasonable recipes on one table, as `explore` returns them.

    Attributes
    ----------
    table : DataFrame
        One row for each `recipe`, with the number of its `picture`. Where they were given, `show`
        and `hide` hold those columns' shares as `separation` defines them, best `show` first.
    chance : float or None
        The 95th percentile of the best share over all these recipes, with `show` shuffled.
        None where no shuffle is a valid test, as in a time series.
    suggestion : Recipe or None
        The one with the fewest steps among those that beat `chance`, whose PC1 is not just the
        rows' totals, and whose accuracy, and then share, come within 0.03 of the best such. None
        where the groups stay mixed under every recipe.
    summary : str
    """

    table: pd.DataFrame
    chance: float | None
    suggestion: Recipe | None
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        first = self.table.head(_SHOWN)
        described = first.assign(recipe=[recipe.describe() for recipe in first["recipe"]])
        extent = f"The first {len(first)} of {count(len(self.table), 'recipe')}:"
        return card("Exploration", [self.summary, extent], described)


def _table(found: Search) -> pd.DataFrame:
    order = found.order
    if found.shown:
        order = sorted(range(len(order)), key=lambda k: -round(found.shown[k].share, 12))
    numbers = {k: number for number, group in enumerate(found.pictures, 1) for k in group}
    columns: dict[str, Any] = {
        "recipe": [found.candidates[k].recipe for k in order],
        "picture": [numbers[k] for k in order],
    }
    for name, separations in (("show", found.shown), ("hide", found.hidden)):
        if separations:
            columns[name] = [round(separations[k].share, 14) for k in order]
    return pd.DataFrame(columns)


def explore(
    data: Dataset | pd.DataFrame,
    base: Recipe = DEFAULT,
    *,
    show: LabelLike | None = None,
    hide: LabelLike | None = None,
    n_components: int = 2,
    seed: int = 0,
) -> Exploration:
    """Try the recipes that suit this kind of table, each with the rows and columns of `base`.

    Missing values are treated as in `base`, but filled if half of the rows have one. A few recipes
    try other fills, and the complete columns alone.

    `show` is the label or amount that the leading components should show, and `hide` one that they
    should not, such as the batch. Neither is fitted. Over 10,000 rows, a sample is used.
    """
    data = checked_arguments(data, base)
    shown = hidden = None
    if show is not None:
        data, shown = with_label(data, show, "show")
    if hide is not None:
        data, hidden = with_label(data, hide, "hide")
    size = Whole(1).checked(n_components, "n_components")
    found = search(data, base, shown, hidden, size, SEED.checked(seed, "seed"))
    return Exploration(
        table=_table(found),
        chance=found.critical_value,
        suggestion=None if found.suggested is None else found.candidates[found.suggested].recipe,
        summary=" ".join([search_headline(found), *advice(found), *details(found)]),
    )
