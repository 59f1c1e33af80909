"""Many fits of one table, each reduced to what is needed to set them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, combinations_with_replacement, product
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pca_core.comparing.facts import agreement
from pca_core.exploring.kinds import row_total_artifact
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import Cleaned
from pca_core.inference.covariates import COMPONENTS, filled_share
from pca_core.inference.drift import drift
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.recipe import Recipe, short_form, short_names

# A thumbnail draws a sample of this many rows.
_THUMBNAIL_ROWS = 300
# The distance of two different pictures. Equal ones are 1 - r apart, which is at most 1.
_DIFFERENT = 2


@dataclass(frozen=True, eq=False)
class Candidate:
    """One recipe's leading `scores`, in standard deviations, for the rows at `positions`.

    `leader` has the largest weight in PC1. `by_totals` says that PC1 is only the rows' totals.
    `filled` is each row's share of filled cells, if the rows differ in it. `is_series` says that
    the rows drift over time.
    """

    recipe: Recipe
    cleaned: Cleaned
    positions: Array
    scores: Array
    leader: str
    by_totals: bool
    filled: Array | None
    is_series: bool

    @property
    def n_steps(self) -> int:
        return len(self.ingredients)

    @cached_property
    def ingredients(self) -> tuple[str, ...]:
        """The short names of the steps. Among candidates, keeping complete columns is one too."""
        selection = ["Complete columns"] if self.recipe.max_missing == 0 else []
        return (*selection, *short_names(self.recipe))

    @property
    def name(self) -> str:
        name = short_form(self.recipe)
        return f"{name}, complete columns only" if self.recipe.max_missing == 0 else name

    def plot(self, axes: Sequence[int] = (0, 1)) -> Array:
        """The scores on two components; 0 on one that the fit lacks."""
        lacking = max(max(axes) + 1 - self.scores.shape[1], 0)
        return np.pad(self.scores, ((0, 0), (0, lacking)))[:, list(axes)]

    def drawn(self, axes: Sequence[int]) -> tuple[Array, Array]:
        """The positions and the plot of some rows, the extreme ones among them."""
        plot = self.plot(axes)
        some = np.union1d(
            sample_rows(len(plot), _THUMBNAIL_ROWS), [plot.argmin(axis=0), plot.argmax(axis=0)]
        )
        return self.positions[some], plot[some]


def candidate_of(fitted: Fit, n_components: int) -> Candidate:
    size = fitted.rank_within(max(n_components, COMPONENTS))
    return Candidate(
        recipe=fitted.recipe,
        cleaned=fitted.rows.cleaned,
        positions=fitted.rows.positions,
        scores=fitted.score_array(size) / fitted.components(size).sd[:size],
        leader=fitted.columns[int(np.abs(fitted.vectors[:, 0]).round(12).argmax())],
        by_totals=row_total_artifact(fitted) is not None,
        filled=filled_share(fitted),
        is_series=bool(drift(fitted)),
    )


def by_rows(candidates: Sequence[Candidate]) -> list[list[int]]:
    """The candidates' indices, grouped by the rows that they have."""
    groups: dict[bytes, list[int]] = {}
    for k, each in enumerate(candidates):
        groups.setdefault(each.positions.tobytes(), []).append(k)
    return list(groups.values())


def _shared_plots(
    candidates: Sequence[Candidate], members: Sequence[int]
) -> tuple[dict[int, Array], dict[int, Array]]:
    """Return some plots on the rows that the first and the last both have, and their factors."""
    shared = np.intersect1d(candidates[members[0]].positions, candidates[members[-1]].positions)
    plots = {
        k: candidates[k].plot()[pd.Index(candidates[k].positions).get_indexer(shared)]
        for k in members
    }
    stacked = np.hstack(list(plots.values()))
    # One factor stands in for the rows wherever only their cross-products matter.
    factor: Any = np.linalg.qr(stacked - stacked.mean(axis=0), "r") if len(shared) else stacked
    return plots, {k: factor[:, 2 * j : 2 * j + 2] for j, k in enumerate(members)}


def group_by_picture(candidates: Sequence[Candidate]) -> tuple[Array, list[list[int]]]:
    """Say of each pair whether it is the same picture, and form groups, the largest first."""
    distances = np.zeros((len(candidates), len(candidates)))
    sd = [each.plot().std(axis=0, ddof=1) for each in candidates]
    for first, second in combinations_with_replacement(by_rows(candidates), 2):
        alike = first is second
        plots, factors = _shared_plots(candidates, first if alike else first + second)
        for i, j in combinations(first, 2) if alike else product(first, second):
            both = itemgetter(i, j)
            n_rows = max(len(each.positions) for each in both(candidates))
            pair = agreement(both(factors), both(sd), len(plots[i]), n_rows, partial(both, plots))
            distances[i, j] = distances[j, i] = 1 - pair.correlation if pair.same else _DIFFERENT
    numbers = np.ones(1, int)
    if len(candidates) > 1:
        # Complete linkage, so that every pair within a group is the same picture.
        tree = scipy.cluster.hierarchy.linkage(
            scipy.spatial.distance.squareform(distances), "complete"
        )
        numbers = scipy.cluster.hierarchy.fcluster(tree, 1, "distance")
    groups = [np.flatnonzero(numbers == number).tolist() for number in dict.fromkeys(numbers)]
    return distances < _DIFFERENT, sorted(groups, key=len, reverse=True)
