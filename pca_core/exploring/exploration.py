"""Whether a conclusion survives the choice of preprocessing: `explore`, and its sentences."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pca_core.arguments import SEED, Label, Whole
from pca_core.data.dataset import Dataset
from pca_core.exploring.candidates import Candidate
from pca_core.exploring.kinds import is_normalized
from pca_core.exploring.search import Search, search
from pca_core.fitting.fit import checked_arguments
from pca_core.inference.separation import axes_in_words
from pca_core.jupyter import card
from pca_core.steps.contract import Family
from pca_core.steps.recipe import DEFAULT, Recipe, cleaning
from pca_core.wording import count, listing

_CHOICES = {
    Family.FILTER: "the filter",
    Family.UNITS: "the units",
    Family.NORMALIZE: "how to normalize the rows",
    Family.TRANSFORM: "the transform",
    Family.ALONG_COLUMNS: "the smoothing",
    Family.ALONG_ROWS: "whether to take differences",
    Family.EFFECTS: "whether to remove an effect",
    Family.OWN: "your own step",
}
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
        if len(differing) == 1 and a.center == b.center and cleaning(a) == cleaning(b):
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
    return f", all among the {len(having[narrowest])} {narrowest}"


def _about_question(found: Search) -> str:
    first = found.shown[0]
    clear = [k for k, shown in enumerate(found.shown) if shown.clear]
    total = len(found.candidates)
    if all(shown.clear is None for shown in found.shown):
        return (
            f"The {first.by.name} groups are too small to tell in which of the {total} recipes "
            "they come apart."
        )
    claim = f"The {first.by.name} groups separate"
    if not first.has_groups:
        claim = f"The components account for half or more of the variance of {first.by.name}"
    if len(clear) == total:
        return f"{claim} in all {total} recipes."
    if not clear:
        return f"{claim} in none of the {total} recipes."
    return f"{claim} in {len(clear)} of {total} recipes{_in_common(found, clear)}."


def headline(found: Search) -> str:
    return _about_question(found) if found.shown else _about_pictures(found)


def _against_chance(found: Search) -> str:
    if found.too_few:
        return "There are too few rows to tell any of this from chance."
    shares = [shown.share for shown in found.shown]
    within = f" within each {found.hidden[0].by.name}" if found.hidden else ""
    beating = sum(map(found.beats_chance, range(len(shares))))
    return (
        f"On {axes_in_words(max((shown.components for shown in found.shown), key=len))}, the "
        f"clarity runs from {min(shares):.2f} to {max(shares):.2f}. With {found.shown[0].by.name} "
        f"shuffled{within}, the best of these recipes reaches {found.chance:.2f} by chance, and "
        f"{beating or 'none'} {'exceeds' if beating <= 1 else 'exceed'} that."
    )


def _about_hidden(found: Search) -> str:
    name = found.hidden[0].by.name
    left = [hidden.share for hidden in found.hidden if not hidden.circular]
    sentence = (
        f"The clarity of {name} runs from {min(left):.2f} to {max(left):.2f}." if left else ""
    )
    if len(left) < len(found.hidden):
        sentence += f" Where a recipe removes {name}, its 0 is true by construction."
    return sentence.strip()


def _about_suggestion(found: Search) -> str:
    if found.suggested is None:
        return "No recipe is suggested."
    name = found.candidates[found.suggested].name
    return (
        f"The simplest sound recipe near the best is “{name}”, at "
        f"{found.shown[found.suggested].share:.2f}. Choosing by the picture is exploration, not "
        f"proof: say that {len(found.candidates)} recipes were tried."
    )


def details(found: Search) -> list[str]:
    """The sentences that follow the headline."""
    sentences = (
        [_against_chance(found), _about_suggestion(found)] if found.shown else [_leaders(found)]
    )
    if found.hidden:
        sentences.insert(1, _about_hidden(found))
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
    suggestion : Recipe or None
        The one with the fewest steps among those that beat `chance`, whose PC1 is not just the
        rows' totals, and that come within 0.03 of the best such.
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
    show: str | None = None,
    hide: str | None = None,
    n_components: int = 2,
    seed: int = 0,
) -> Exploration:
    """Try the recipes that suit this kind of table, each with the rows, columns and gaps of `base`.

    `show` is the label or amount that the leading components should show, and `hide` one that they
    should not, such as the batch. Neither is fitted. Over 10,000 rows, a sample is used.
    """
    data = checked_arguments(data, base)
    show = None if show is None else Label().checked(show, "show")
    hide = None if hide is None else Label().checked(hide, "hide")
    size = Whole(1).checked(n_components, "n_components")
    found = search(data, base, show, hide, size, SEED.checked(seed, "seed"))
    return Exploration(
        table=_table(found),
        chance=found.chance,
        suggestion=None if found.suggested is None else found.candidates[found.suggested].recipe,
        summary=" ".join([headline(found), *details(found)]),
    )
