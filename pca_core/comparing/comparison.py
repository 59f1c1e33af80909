"""Two fits -> what changed between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.arguments import Choice, instance
from pca_core.comparing import verdict
from pca_core.comparing.pair import LEADING, Pair, correlate
from pca_core.data.cache import Cache
from pca_core.data.dataset import same_table
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, attempt, share_of
from pca_core.fitting.model import component_names
from pca_core.notebook import card
from pca_core.steps.changes import SCALING, changes_between
from pca_core.wording import capitalized, percent

_LONGEST_NAME = 40
_RESULTS = Cache(12)


class Comparison:
    """What differs between two fits, as `compare` returns it.

    A column that only one side has counts as weight 0 on the other. Scores are compared on the
    rows that both sides have.

    Attributes
    ----------
    a, b : Fit
    """

    def __init__(
        self, a: Fit, b: Fit, names: tuple[str, str] | None = None, same_rows: bool = False
    ) -> None:
        self.a, self.b = a, b
        self.pair = Pair(a, b, names or _side_names(a, b), same_rows)

    @cached_property
    def _whole(self) -> Pair:
        """The pair with every component that the sides offer."""
        if self.a.whole is self.a and self.b.whole is self.b:
            return self.pair
        return Pair(self.a.whole, self.b.whole, self.pair.names, self.pair.same_rows)

    @property
    def angles(self) -> pd.Series:
        """Degrees between same-numbered eigenvectors, 0 to 90, within both ranks."""
        angles = self._whole.angles(self.a.rank)
        return pd.Series(angles, component_names(len(angles)), name="degrees")

    @property
    def plane_angle(self) -> float | None:
        """The larger principal angle between the PC1-PC2 planes; None below rank 2."""
        return self.pair.plane_angle

    @property
    def n_shared_rows(self) -> int:
        """How many rows both sides have."""
        return self.pair.n_shared_rows

    @property
    def score_correlations(self) -> pd.DataFrame:
        """A's components by B's, with the signs of `scores()`; empty without two shared rows."""
        if self.n_shared_rows < 2:
            return pd.DataFrame()
        most = max(self.a.rank, self.b.rank)
        matrix = (
            self._whole.correlations if most <= LEADING else correlate(*self._whole.joint(most)[1:])
        )
        return pd.DataFrame(matrix, *map(component_names, matrix.shape))

    @property
    def rv(self) -> float | None:
        """The RV coefficient of the first two components' scores; None without two shared rows."""
        a, b = (scores[:, :2] for scores in self.pair.leading[1:])
        if not (a.any() and b.any()):
            return None
        a, b = a / np.abs(a).max(), b / np.abs(b).max()
        return float(np.sum((a.T @ b) ** 2) / np.linalg.norm(a.T @ a) / np.linalg.norm(b.T @ b))

    @property
    def same_picture(self) -> bool:
        """Whether both canonical correlations of the PC1-PC2 scores are at least 0.9, and neither
        component loses half its spread without the rows that only one side has."""
        return self.pair.likeness.same

    @property
    def change(self) -> float:
        """One figure in degrees, to sort by: the largest turn of PC1 or of the PC1-PC2 plane,
        in the weights or in the scores."""
        return self.pair.change

    def ranks(self, component: str = "PC1") -> pd.DataFrame:
        """Each shared row's rank in `A` and in `B`, 1 for the highest score.

        B's sign is aligned to A's, and ties share their best rank. Of a Dask table, its sample.
        """
        names = component_names(min(self.a.rank, self.b.rank))
        return self._whole.ranks(names.index(Choice(names).checked(component, "component")))

    @property
    def summary(self) -> str:
        """The answer in plain sentences, then its figures."""
        return f"{verdict.headline(self.pair.facts)} {verdict.in_detail(self.pair.facts)}"

    def __repr__(self) -> str:
        return f"A: {self.a.recipe.describe()}\nB: {self.b.recipe.describe()}\n{self.summary}"

    def _repr_html_(self) -> str:
        facts = self.pair.facts
        sides = {"A": self.a, "B": self.b}
        table = pd.DataFrame({side: _overview(each) for side, each in sides.items()})
        return card(verdict.headline(facts), [verdict.in_detail(facts)], table)


def _overview(fitted: Fit) -> dict[str, str]:
    overview = {
        "Recipe": fitted.recipe.describe(),
        "Rows": f"{fitted.n_rows:,}",
        "Columns": f"{len(fitted.columns):,}",
    }
    for k, share in enumerate(fitted.model.shares[:2], 1):
        overview[f"PC{k}"] = f"{percent(share)} of the {share_of(fitted)}"
    return overview


def _side_names(a: Fit, b: Fit) -> tuple[str, str]:
    """How a sentence introduces each side: by its step, if nothing else differs."""
    changes = changes_between(a.recipe, b.recipe)
    if len(changes) != 1 or not same_table(a.data, b.data):
        return "In A", "In B"
    (change,) = changes
    if change.before == change.after or max(len(change.before), len(change.after)) > _LONGEST_NAME:
        return "In A", "In B"
    if change.title == SCALING.title:
        return capitalized(change.before), capitalized(change.after)
    return f"In A ({change.before})", f"In B ({change.after})"


def compare(a: Fit, b: Fit) -> Comparison:
    """Compare two fits, usually of one table under two recipes."""
    instance(a, Fit, "a", "a Fit, as fit(data, recipe) returns it")
    instance(b, Fit, "b", "a Fit, as fit(data, recipe) returns it")
    if a.data is not b.data:
        return Comparison(a, b)
    return _RESULTS.get(a.data, (a, b), lambda: Comparison(a, b))


@dataclass(frozen=True)
class StepEffect:
    """One of B's steps, applied to A alone. `comparison` is None if `problem` prevents that."""

    words: str
    comparison: Comparison | None
    problem: str = ""


def step_effects(comparison: Comparison) -> list[StepEffect]:
    """What each step that differs does on its own, largest first."""
    a = comparison.a
    b = comparison.b
    alone = [
        (f"{change.title}: {change.after}", attempt(a.data, change.alone))
        for change in changes_between(a.recipe, b.recipe)
    ]
    if not same_table(a.data, b.data):
        alone.append((f"Table: {b.data.name}", attempt(b.data, a.recipe)))
    effects = []
    for words, changed in alone:
        if isinstance(changed, InputError):
            effects.append(StepEffect(words, None, str(changed)))
        else:
            effects.append(StepEffect(words, compare(a, changed)))
    return sorted(effects, key=lambda e: -e.comparison.change if e.comparison else 1)
