"""Whether a conclusion survives the choice of preprocessing."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pca_core.arguments import SEED, Label, Whole
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import checked_arguments
from pca_core.notebook import card
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.uncertainty import search_words
from pca_core.uncertainty.search import Search, search
from pca_core.wording import count

_SHOWN = 8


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
    columns: dict[str, Any] = {
        "recipe": [found.trials[k].recipe for k in order],
        "picture": [found.pictures.number_of(k) for k in order],
    }
    for name, showings in (("show", found.shown), ("hide", found.hidden)):
        if showings:
            columns[name] = [round(showings[k].share, 14) for k in order]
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
        suggestion=None if found.suggested is None else found.trials[found.suggested].recipe,
        summary=" ".join([search_words.headline(found), *search_words.details(found)]),
    )
