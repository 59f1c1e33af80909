"""Tries many recipes on one question, and allows for having tried so many."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, find_rows
from pca_core.data.derived import in_memory, of_rows
from pca_core.data.labels import RowLabels, variable
from pca_core.data.limits import STAND_IN_SAMPLE
from pca_core.errors import InputError, caught
from pca_core.exploring.candidates import Candidate, candidate_of, group_by_picture
from pca_core.exploring.kinds import table_facts
from pca_core.exploring.starting_points import MOST_RECIPES, recipes_to_try
from pca_core.fitting.cleaning import TooFewCompleteRows, labels_under
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import design_at, prepare
from pca_core.inference.covariates import Confounding, circular_through, confounding
from pca_core.inference.drift import find_clock
from pca_core.inference.filled_cells import rests_on_fill
from pca_core.inference.separation import (
    CLEARER,
    GroupVerdict,
    Separation,
    question,
    shuffles_in_words,
)
from pca_core.numerics.arrays import Array
from pca_core.numerics.permutation import TIE, NullDistribution, Subspace
from pca_core.progress import Progress, tracked
from pca_core.steps.contract import Family, labels_named
from pca_core.steps.fills import Fill
from pca_core.steps.recipe import Recipe, cleaning, with_fill, with_pipeline, with_steps

# A longer table is explored on a sample of its rows.
_MOST_ROWS = 10_000
# A continuous column to hide is cut into strata of this many neighboring rows.
_STRATUM = 4
# A simpler recipe is preferred if its figure comes this near to the best.
NEAR_BEST = 0.03


@dataclass(frozen=True, eq=False)
class Search:
    """The recipes that Explore fitted, and how well each shows the column in question.

    Attributes
    ----------
    data, n_rows
        The table or a sample of it, and the number of rows in the whole table.
    skipped
        The reasons why other recipes were left out.
    shown, hidden
        Each candidate's separation by the column to show, and by the one to hide. Empty without
        such a column.
    critical_value
        The 95th percentile, under permutation, of the best share over all candidates.
    cannot_reject
        Whether there is no valid test, or too few permutations for any share to be significant.
    sides
        The separation in the user's own plots.
    confounding
        How far the columns to show and to hide are confounded.
    untested
        The candidates for which the permutations are no valid test.
    scheme
        How the permutations respected the subjects, as a sentence.
    """

    data: Dataset
    n_rows: int
    candidates: list[Candidate]
    skipped: list[str]
    shown: list[Separation]
    hidden: list[Separation]
    critical_value: float | None
    cannot_reject: bool
    sides: list[Separation]
    confounding: Confounding | None
    untested: frozenset[int]
    scheme: str

    @cached_property
    def _grouping(self) -> tuple[Array, list[list[int]]]:
        return group_by_picture(self.candidates)

    @property
    def same_picture(self) -> Array:
        """Whether each pair of candidates gives the same picture."""
        return self._grouping[0]

    @property
    def pictures(self) -> list[list[int]]:
        """Groups of candidates that give the same picture."""
        return self._grouping[1]

    @cached_property
    def order(self) -> list[int]:
        """The candidates by the falling figure of their plots, or with no question by picture."""
        if not self.shown:
            return [k for group in self.pictures for k in group]
        merits = [(_merit(each), round(each.share, 12)) for each in self._plotted]
        return sorted(range(len(merits)), key=merits.__getitem__, reverse=True)

    def is_significant(self, k: int) -> bool:
        if self.critical_value is None or self.cannot_reject or k in self.untested:
            return False
        return self.shown[k].share > self.critical_value + TIE

    def verdict(self, k: int) -> GroupVerdict | None:
        """Compare's verdict on a candidate, with a test that allows for the search."""
        plotted = self.plotted(k)
        is_lucky = plotted.verdict in ("apart", "partly apart") and not self.is_significant(k)
        return "unconfirmed" if is_lucky else plotted.verdict

    @cached_property
    def by_fill(self) -> list[int]:
        """The candidates that show the column only with their filled cells."""
        return [
            k
            for k, each in enumerate(self.candidates)
            if self.is_significant(k)
            and rests_on_fill(self.plotted(k), self.data, each.recipe, each.filled)
        ]

    def shows(self, k: int) -> bool:
        """Whether a candidate's separation is significant, visible, and not made by a fill."""
        return self.is_significant(k) and self.plotted(k).is_visible and k not in self.by_fill

    def axes(self, k: int) -> tuple[int, int]:
        """The pair of the components looked at that shows the column best."""
        if not self.shown or len(self.shown[k].components) <= 2:
            return 0, 1
        pairs = combinations(self.shown[k].components, 2)
        return max(pairs, key=lambda pair: _merit(_on_axes(self.shown[k], pair)))

    @cached_property
    def _plotted(self) -> list[Separation]:
        return [_on_axes(each, self.axes(k)) for k, each in enumerate(self.shown)]

    def plotted(self, k: int) -> Separation:
        """What Compare shows once the candidate is used as a side."""
        return self._plotted[k]

    def _is_sound(self, k: int) -> bool:
        """Whether a candidate shows the column, by no artifact, and no worse than A and B do."""
        if not self.shows(k) or self.candidates[k].by_totals:
            return False
        plotted = self.plotted(k)
        return all(_merit(plotted) >= _merit(side) for side in self.sides)

    @cached_property
    def suggested(self) -> int | None:
        """The candidate to recommend: of the sound ones near the best figure, the simplest.

        An accuracy cannot tell a narrow gap from a wide one, so the share narrows the choice first.
        """
        near = list(filter(self._is_sound, self.order)) if self.shown else []
        for figures in ([*map(_merit, self._plotted)], [each.share for each in self.shown]):
            best = max((figures[k] for k in near), default=0)
            near = [k for k in near if figures[k] >= best - NEAR_BEST]
        return min(near, key=lambda k: self.candidates[k].n_steps, default=None)

    @cached_property
    def further(self) -> tuple[int, Separation] | None:
        """A candidate and later axes of it that show more than any candidate's leading ones."""
        if (
            self.critical_value is None
            or self.cannot_reject
            or any(separation.clear for separation in self.shown)
        ):
            return None
        least = max(separation.figure for separation in self.shown) + CLEARER
        later = {
            k: other
            for k, separation in enumerate(self.shown)
            if k not in self.untested
            and (other := separation.elsewhere)
            and other.figure >= least
            and other.share > self.critical_value
            and not rests_on_fill(
                other, self.data, self.candidates[k].recipe, self.candidates[k].filled
            )
        }
        return max(later.items(), key=lambda item: item[1].figure, default=None)


def _on_axes(separation: Separation, axes: Sequence[int]) -> Separation:
    return replace(separation, components=tuple(k for k in axes if k < separation.scores.shape[1]))


def _merit(separation: Separation) -> float:
    """The figure that Compare shows. Groups that one axis divides may have no accuracy."""
    divided = separation.accuracy is None and separation.dividing_axis is not None
    return 1.0 if divided else round(separation.figure, 12)


def _without(recipe: Recipe, data: Dataset, names: Iterable[str]) -> Recipe:
    fitted = [name for name in names if name in data.numbers.position]
    return recipe.replace(exclude_columns=[*recipe.exclude_columns, *fitted])


def _keeping_rows(data: Dataset, base: Recipe) -> Recipe:
    """Add a fill if half of the rows or more are incomplete."""
    rows = caught(prepare, data, base)
    if isinstance(rows, InputError) or 2 * rows.count <= rows.cleaned.n_chosen:
        return with_fill(base, Fill())
    return base


def _sampled(data: Dataset, recipes: Sequence[Recipe], drifts: bool) -> Dataset:
    """The table, or a sample that still has every row which a recipe excludes by name."""
    data = in_memory(data)
    positions = prepare(data, cleaning(recipes[0])).positions
    most = min(_MOST_ROWS, STAND_IN_SAMPLE.rows(len(data.features)))
    if len(positions) <= most:
        return data
    # Differences need rows that follow one another.
    in_sequence = drifts or any(
        step.family is Family.ALONG_ROWS for r in recipes for step in r.pipeline
    )
    rows = (
        np.arange(positions[0], positions[most])
        if in_sequence
        else positions[design_at(data, positions).sample(most)]
    )
    named = find_rows(data, [name for recipe in recipes for name in recipe.exclude_rows])
    return of_rows(data, np.union1d(rows, named[named >= 0]))


def _fit_all(
    data: Dataset, recipes: Sequence[Recipe], size: int, progress: Progress | None
) -> tuple[list[Candidate], list[str]]:
    """Fit each distinct recipe, and collect the reasons why some cannot be fitted."""
    distinct = {with_pipeline(recipe, recipe.pipeline): recipe for recipe in recipes}
    candidates = []
    skipped = []
    for recipe in tracked(list(distinct.values()), progress):
        result = caught(Fit.of, data, recipe)
        if isinstance(result, TooFewCompleteRows):
            skipped.append("Recipes that drop incomplete rows, since too few are complete.")
        elif isinstance(result, InputError):
            skipped.append(re.sub(r"^Step \d+ of \d+: ", "", str(result)))
        else:
            candidates.append(candidate_of(result, size))
    if not candidates:
        raise InputError(f"No recipe can be fitted. {skipped[0]}")
    return candidates, list(dict.fromkeys(skipped))


def _separations(
    data: Dataset, labels: RowLabels, candidates: Sequence[Candidate], name: str | None, size: int
) -> list[Separation]:
    if name is None:
        return []
    found = []
    for each in candidates:
        given = circular_through(each.cleaned, each.recipe, name)
        components = tuple(range(min(size, each.scores.shape[1])))
        by = question(labels, name, each.positions)
        design = design_at(data, each.positions, each.recipe.pipeline)
        found.append(
            Separation(by, each.scores, components, design, given, is_series=each.is_series)
        )
    return found


def _strata(labels: RowLabels, hide: str, positions: Array) -> Array:
    """Rows that are alike in the column to hide. Those without a value form one stratum."""
    by = variable(labels, hide, positions)
    strata = np.full(len(positions), -1)
    if by.levels is None:
        strata[by.known] = (pd.Series(by.values).rank(method="min").to_numpy(int) - 1) // _STRATUM
    else:
        strata[by.known] = by.values
    return strata


def _test_search(
    data: Dataset,
    labels: RowLabels,
    candidates: Sequence[Candidate],
    separations: Sequence[Separation],
    hide: str | None,
    seed: int,
) -> tuple[NullDistribution, frozenset[int], str]:
    """Test the best of the candidates' shares, with the same permutations for all of them.

    Return the null distribution, the candidates that it cannot test, and the scheme in words.
    """
    judged = [c.positions[each.by.known] for c, each in zip(candidates, separations, strict=True)]
    positions = np.unique(np.concatenate(judged))
    predictor = variable(labels, separations[0].by.name, positions).on(design_at(data, positions))
    strata = None if hide is None else _strata(labels, hide, positions)
    crosses = predictor.n_varying > 0 and not predictor.shuffles_within(strata)
    untested = frozenset(
        k
        for k, each in enumerate(separations)
        if each.breaks_series or (crosses and each.design.removed)
    )
    subspaces = [
        Subspace(each.basis, each.max_trace, np.searchsorted(positions, judged[k]))
        for k, each in enumerate(separations)
        if k not in untested
    ]
    null = predictor.null_distribution(subspaces, seed, strata)
    return null, untested, shuffles_in_words(predictor, strata)


def _paired_by(data: Dataset, labels: RowLabels, show: str | None, positions: Array) -> str | None:
    """Name the subjects, if the column to show varies within enough of them."""
    if show is None:
        return None
    predictor = variable(labels, show, positions).on(design_at(data, positions))
    return data.subject if predictor.shuffles_within() else None


@cached(4)
def search(
    data: Dataset,
    base: Recipe,
    show: str | None,
    hide: str | None,
    n_components: int = 2,
    seed: int = 0,
    own: tuple[Recipe, ...] = (),
    progress: Progress | None = None,
    axes: tuple[int, int] = (0, 1),
) -> Search:
    """Fit and score the candidate recipes.

    `own` are recipes to try besides the usual ones, which the user sees on these `axes`.
    """
    asked = [name for name in (show, hide) if name is not None]
    if len(set(asked)) < len(asked):
        raise InputError(f"{show} cannot be both shown and hidden. Choose two different columns.")
    base = _without(with_steps(base, ()), data, asked)
    base = _keeping_rows(data, base)
    for name in asked:
        question(labels_under(data, base), name, prepare(data, base).positions)
    facts = table_facts(data, base)
    rows = prepare(data, base)
    paired_by = _paired_by(data, rows.labels, show, rows.positions)
    order_by = None
    if clock := find_clock(data, np.flatnonzero(rows.cleaned.chosen)):
        # A recipe that names the column to show is no evidence about it, so avoid that.
        order_by = clock.order_by if clock.column == show else clock.column
    recipes, left_off = recipes_to_try(
        base, facts, order_by, hide, rows.cleaned.had_missing, paired_by
    )
    fair = [r for r in own if not any(show in labels_named(step) for step in r.pipeline)]
    fair = [_without(recipe, data, asked) for recipe in fair]
    recipes += fair
    some = _sampled(data, recipes, facts.drifts)
    candidates, skipped = _fit_all(some, recipes, max(n_components, max(axes) + 1), progress)
    if left_off:
        skipped.append(f"{left_off} less usual recipes, since at most {MOST_RECIPES} are tried.")
    if len(fair) < len(own):
        skipped.append(f"A recipe of yours uses {show}, so it is no evidence about {show}.")
    labels = labels_under(some, base)
    shown = _separations(some, labels, candidates, show, n_components)
    hidden = _separations(some, labels, candidates, hide, n_components)
    null, untested, scheme = None, frozenset[int](), ""
    if shown:
        null, untested, scheme = _test_search(some, labels, candidates, shown, hide, seed)
    if len(untested) == len(shown):
        null = None
    sides = [
        _on_axes(separation, axes)
        for candidate, separation in zip(candidates, shown, strict=False)
        if candidate.recipe in fair and min(axes) < candidate.scores.shape[1]
    ]
    confounded = confounding(labels, hide, show, candidates[0].positions) if show and hide else None
    return Search(
        some,
        data.n_rows,
        candidates,
        skipped,
        shown,
        hidden,
        null.critical_value if null else None,
        null is None or null.cannot_reject,
        sides,
        confounded,
        untested,
        scheme,
    )
