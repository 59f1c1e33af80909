"""Many fits of one table, each reduced to what is needed to set them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement, product
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pca_core.comparing.facts import HALF, heaviest
from pca_core.comparing.picture import Plot, likeness
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.positions import evenly
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.uncertainty.kinds import row_total_artifact
from pca_core.wording import capitalized

_DRAWN = 300
_APART = 2


@dataclass(frozen=True, eq=False)
class Trial:
    """One recipe's leading `scores`, in standard deviations, for the rows at `positions`.

    `leader` has the largest weight in PC1. `by_totals` says that PC1 is only the rows' totals.
    """

    recipe: Recipe
    positions: Array
    scores: Array
    leader: str
    by_totals: bool

    @property
    def n_steps(self) -> int:
        return len(self.ingredients)

    @cached_property
    def ingredients(self) -> tuple[str, ...]:
        """A short name for each step, and for the scaling if there is one."""
        names = [step.short_name for step in self.recipe.pipeline]
        if self.recipe.scale != "none":
            names.append(capitalized(SCALINGS[self.recipe.scale].label))
        if not self.recipe.center:
            names.append("Not centered")
        return tuple(names)

    @property
    def name(self) -> str:
        return " › ".join(self.ingredients) or "As read"

    @property
    def plot(self) -> Array:
        """PC1 and PC2; 0 where the fit has only one."""
        return np.pad(self.scores[:, :2], ((0, 0), (0, max(2 - self.scores.shape[1], 0))))

    def drawn(self) -> tuple[Array, Array]:
        """The positions and the plot of some rows, the extreme ones among them."""
        plot = self.plot
        some = np.union1d(evenly(len(plot), _DRAWN), [plot.argmin(axis=0), plot.argmax(axis=0)])
        return self.positions[some], plot[some]


def trial(fitted: Fit, n_components: int) -> Trial:
    size = fitted.rank_within(max(n_components, 2))
    return Trial(
        recipe=fitted.recipe,
        positions=fitted.rows.positions,
        scores=fitted.score_array(size) / fitted.components(size).sd[:size],
        leader=heaviest(fitted, HALF)[0],
        by_totals=row_total_artifact(fitted) is not None,
    )


def by_rows(trials: Sequence[Trial]) -> list[list[int]]:
    """The trials' places, grouped by the rows that they have."""
    groups: dict[bytes, list[int]] = {}
    for k, each in enumerate(trials):
        groups.setdefault(each.positions.tobytes(), []).append(k)
    return list(groups.values())


def _shared_plots(trials: Sequence[Trial], members: Sequence[int]) -> tuple[dict[int, Plot], int]:
    """These trials' plots on the rows that the first and the last both have, and their number."""
    shared = np.intersect1d(trials[members[0]].positions, trials[members[-1]].positions)
    stacked = np.hstack(
        [trials[k].plot[pd.Index(trials[k].positions).get_indexer(shared)] for k in members]
    )
    # One factor stands in for the rows, since only their cross-products matter.
    factor: Any = np.linalg.qr(stacked - stacked.mean(axis=0), "r") if len(shared) else stacked
    plots = {
        k: Plot(factor[:, 2 * j : 2 * j + 2], trials[k].plot.std(axis=0, ddof=1))
        for j, k in enumerate(members)
    }
    return plots, len(shared)


@dataclass(frozen=True, eq=False)
class Pictures:
    """Each pair's `agreement`, whether it is the `same` picture, and `groups` of such trials."""

    agreement: Array
    same: Array
    groups: list[list[int]]

    def number_of(self, place: int) -> int:
        return next(number for number, group in enumerate(self.groups, 1) if place in group)


def pictures(trials: Sequence[Trial]) -> Pictures:
    agreement = np.eye(len(trials))
    same = np.eye(len(trials), dtype=bool)
    for first, second in combinations_with_replacement(by_rows(trials), 2):
        alike = first is second
        plots, n_shared = _shared_plots(trials, first if alike else first + second)
        for i, j in combinations(first, 2) if alike else product(first, second):
            pair = likeness(plots[i], plots[j], n_shared)
            agreement[i, j] = agreement[j, i] = pair.agreement
            same[i, j] = same[j, i] = pair.same
    numbers = np.ones(1, int)
    if len(trials) > 1:
        # Complete linkage, so that every pair within a group is the same picture.
        distances = scipy.spatial.distance.squareform(
            np.where(same, 1 - agreement, _APART), checks=False
        )
        numbers = scipy.cluster.hierarchy.fcluster(
            scipy.cluster.hierarchy.linkage(distances, "complete"), 1, "distance"
        )
    groups = [np.flatnonzero(numbers == number).tolist() for number in dict.fromkeys(numbers)]
    return Pictures(agreement, same, sorted(groups, key=len, reverse=True))
