"""How clearly some components show a grouping or a continuous variable.

The size of the effect is Pillai's trace or R², with a cross-validated accuracy or error. Its
significance comes from a permutation test that respects the subjects.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import fdtri, stdtrit

from pca_core.arguments import SEED, Whole, instance
from pca_core.data.cache import cached
from pca_core.data.derived import LabelLike
from pca_core.data.labels import TIME, RowLabels, Variable, variable
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, component_names
from pca_core.fitting.stages import design_of
from pca_core.inference.covariates import COMPONENTS, MIN_ROWS_FOR_R2, circular_through, holding
from pca_core.inference.drift import drift
from pca_core.jupyter import card
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import (
    SIGNIFICANCE_LEVEL,
    by_amount,
    by_groups,
    orthonormal_basis,
)
from pca_core.numerics.design import MAX_PERMUTED_UNITS, MOST_FOLDS, Design, Predictor
from pca_core.numerics.permutation import TIE, NullDistribution, Subspace
from pca_core.wording import capitalized, count, groups_of, listing, number, percent, spelled

# The thresholds on figures are conventions, for what a reader would see in the plot.
# A group stands apart when its recall and its precision both reach this.
APART = 0.9
# Groups are apart if their accuracy reaches APART, and each one's recall reaches this.
_LEAST_RECALL = 0.75
# Groups are mixed if the accuracy has come less than this part of the way from guessing to 100%.
_LEAST_GAIN = 0.25
# Beside a group that is at least twice as large, one with fewer rows than this is not judged.
_MIN_GROUP_SIZE = 5
# The plot follows a continuous variable from this R² on.
FOLLOWS = 0.5
# With more units to permute than this, a test can always reject.
_SURELY_ENOUGH = 100
# A plot of a longer table is judged from a sample, so that a toggle stays quick.
JUDGED_ROWS = 5_000
# Other axes are worth a look if they raise the accuracy, or a continuous variable's R², by this
# much.
CLEARER = 0.05
# Without an accuracy, a label is visible in a plot from this share on.
_VISIBLE_SHARE = 0.1
# The subjects hide an effect if its share rises by this much without their means.
_HIDDEN = 0.1
# A time with more values than this orders a panel, and is no treatment like before and after.
_MOST_VISITS = 4
# On fewer rows the F radius makes an ellipse far larger than its group, which then looks mixed.
_MIN_ROWS_IN_ELLIPSE = 10
# An ellipse holds this share of a normal group, as is the convention.
_ELLIPSE_COVERAGE = 0.95
_ELLIPSE_CORNERS = 48


GroupVerdict = Literal["apart", "partly apart", "mixed", "unconfirmed"]


@dataclass(frozen=True)
class PermutationTest:
    """The record of a permutation test that ran.

    `scheme` says how the labels were permuted. `n_units` counts the rows under the scheme "rows",
    and otherwise the subjects. `n_permutations` is None for a large-sample approximation, and
    `is_exact` says that the permutations were all that exist.
    """

    scheme: Literal["rows", "between subjects", "within subjects"]
    n_units: int
    n_permutations: int | None
    is_exact: bool
    p_value: float


def _are_judged(groups: Variable) -> Array:
    """Flag the groups that are large enough to judge, beside the largest one."""
    sizes = np.bincount(groups.values)
    is_small = (sizes < _MIN_GROUP_SIZE) & (sizes.max() >= np.maximum(2 * sizes, _MIN_GROUP_SIZE))
    return np.asarray(~is_small)


def without_small_groups(label: Variable) -> Variable:
    """Leave out the groups that are too small to judge, provided that two others remain."""
    if label.levels is None or not 2 <= (judged := _are_judged(label)).sum() < len(judged):
        return label
    kept = judged[label.values]
    known = label.known.copy()
    known[known] = kept
    values = (np.cumsum(judged) - 1)[label.values[kept]]
    return Variable(label.name, known, values, label.levels[judged])


def question(labels: RowLabels, name: str, positions: Array) -> Variable:
    """Return the variable `name` on these rows, or raise if no plot could show it."""
    by = variable(labels, name, positions)
    n = len(by.values)
    if n < MIN_ROWS_FOR_R2:
        raise InputError(
            f"{name} is known for {count(n, 'fitted row')}: too few rows to tell anything."
        )
    if not by.freedom:
        raise InputError(
            f"{name} is the same in every fitted row, so there is nothing to tell apart."
        )
    if by.levels is not None and len(by.levels) == n:
        raise InputError(
            f"{name} differs in every row, like an ID, so it forms no groups. Choose another "
            "column."
        )
    return by


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """How clearly a fit's leading components show a column, as `separation` returns it.

    Attributes
    ----------
    verdict : str or None
        "apart" at an accuracy of 90%, with 75% in every group. Otherwise "partly apart" if the
        accuracy has come a quarter of the way from guessing to 100%, and "mixed" if it has not.
        The first two become "unconfirmed" unless `p_value` is 0.05 or less. It is None for a
        continuous column, for a `circular` one, and without an accuracy.
    p_value : float or None
        Of the permutation test of `share` that respects the design. It is None where there is no
        such test: for a time series, for too few rows or subjects, and for a `circular` column.
    by_component : Series
        R² of each component's scores on the column, for the first five or more.
    share : float
        From 0 to 1: Pillai's trace over its largest value, or for a continuous column R².
    chance : float
        The 95th percentile of `share` with the column shuffled, by or within any subjects.
    correct : int or None
        For groups, the rows that a linear discriminant puts in their own when each is left out,
        together with the other rows of its subject.
    accuracy : float or None
        The mean over the groups of the share of their rows that is placed right.
    apart : tuple of str
        The groups that stand apart: 90% of their rows are placed in them, and 90% of the rows
        placed in them are their own.
    error : float or None
        For a continuous column, the root mean squared error when each row, or subject, is left out.
    circular : bool
        The column or a recoding of it was fitted, or a step used it: the figures are no evidence.
    n_rows, n_missing : int
        The rows that were judged, and those left out for having no value in the column. Beside
        groups at least twice as large, one of under five rows is not judged.
    summary : str
    """

    label: Variable
    # The leading components' scores, of which `components` are looked at.
    scores: Array
    components: tuple[int, ...]
    design: Design
    # The column itself or its recodings, if the fit was given them.
    given: tuple[str, ...] = ()
    seed: int = 0
    # If the scores are of a sample: its indices among the fit's rows, and how many those are.
    sample: Array | None = None
    sampled_from: int | None = None
    # Whether the rows drift over time, so that those of one series are not exchangeable.
    is_series: bool = False
    # Whether the label is a time.
    is_time: bool = False

    @cached_property
    def by(self) -> Variable:
        """The label on the rows that are judged."""
        return without_small_groups(self.label)

    @property
    def small_groups(self) -> tuple[str, ...]:
        """The groups that are drawn, but are too small to judge."""
        levels = self.label.levels
        return () if levels is None else tuple(map(str, levels[~_are_judged(self.label)]))

    @property
    def circular(self) -> bool:
        return bool(self.given)

    @property
    def n_rows(self) -> int:
        return len(self.by.values)

    @property
    def n_missing(self) -> int:
        return len(self.scores) - len(self.label.values)

    @property
    def has_groups(self) -> bool:
        return self.by.levels is not None

    @property
    def _has_groups_to_judge(self) -> bool:
        return self.has_groups and bool(_are_judged(self.label).sum() >= 2)

    @cached_property
    def predictor(self) -> Predictor:
        return self.by.on(self.design)

    @cached_property
    def basis(self) -> Array:
        """An orthonormal basis of the scores that are looked at, on the rows with a value."""
        return orthonormal_basis(self.scores[self.by.known][:, list(self.components)])

    @property
    def max_trace(self) -> int:
        """The largest that Pillai's trace can be."""
        return max(min(self.basis.shape[1], self.by.freedom), 1)

    @cached_property
    def r2(self) -> Array:
        return np.minimum(self.by.explains(self.scores), 1)

    @property
    def by_component(self) -> pd.Series:
        return pd.Series(self.r2, component_names(len(self.r2)), name="r2")

    @cached_property
    def share(self) -> float:
        r2 = (by_groups if self.has_groups else by_amount)(self.basis, self.by.values)
        return min(float(r2.sum()) / self.max_trace, 1.0)

    @cached_property
    def _predicted(self) -> Array | None:
        return self.predictor.classify(self.basis) if self._has_groups_to_judge else None

    @cached_property
    def _hits(self) -> Array | None:
        """Count each group's rows that are placed right."""
        if self._predicted is None:
            return None
        return np.bincount(self.by.values, self._predicted == self.by.values)

    @property
    def correct(self) -> int | None:
        return None if self._hits is None else int(self._hits.sum())

    @property
    def recalls(self) -> Array | None:
        """The share of each group's rows that is placed right."""
        return None if self._hits is None else self._hits / np.bincount(self.by.values)

    @property
    def accuracy(self) -> float | None:
        return None if self.recalls is None else float(self.recalls.mean())

    @property
    def guessing(self) -> float:
        """The accuracy of guessing the groups."""
        return 1 / (self.by.freedom + 1)

    @cached_property
    def dividing_axis(self) -> int | None:
        """The first component looked at along which no two groups' ranges meet."""
        if not self._has_groups_to_judge:
            return None
        by_group = pd.DataFrame(self.scores[self.by.known]).groupby(self.by.values)
        low, high = (np.sort(end.to_numpy(), axis=0) for end in (by_group.min(), by_group.max()))
        return next((k for k in self.components if np.all(high[:-1, k] < low[1:, k])), None)

    @cached_property
    def apart(self) -> tuple[str, ...]:
        levels = self.by.levels
        if levels is None:
            return ()
        if self._hits is None or self._predicted is None:
            # Groups can be too tight for a discriminant, as when a yes-or-no column divides them.
            return () if self.dividing_axis is None else tuple(map(str, levels))
        sizes = (
            np.bincount(each, minlength=len(levels)) for each in (self.by.values, self._predicted)
        )
        return tuple(map(str, levels[self._hits >= APART * np.maximum(*sizes) - TIE]))

    @property
    def figure(self) -> float:
        """The figure that a page shows: the accuracy if there is one, and else the share."""
        return self.share if self.accuracy is None else self.accuracy

    @cached_property
    def error(self) -> float | None:
        return None if self.has_groups else self.predictor.prediction_error(self.basis)

    @cached_property
    def null(self) -> NullDistribution:
        """The permutation distribution of `share`, approximated if the units are very many."""
        subspace = Subspace(self.basis, self.max_trace, np.arange(self.n_rows))
        if self.predictor.n_units > MAX_PERMUTED_UNITS:
            return self.predictor.approximate_null(subspace, self.seed)
        return self.predictor.null_distribution([subspace], self.seed)

    @property
    def chance(self) -> float:
        return self.null.critical_value

    @property
    def breaks_series(self) -> bool:
        """Whether permuting would break up a time series. Moving whole subjects does not."""
        predictor = self.predictor
        return self.is_series and (not predictor.design.has_subjects or predictor.n_varying > 0)

    @property
    def too_few(self) -> bool:
        """Whether the replicates are too few for a test that could ever reject."""
        if self.basis.shape[1] >= self.n_rows - 1 or self.predictor.lacks_pairs():
            return True
        return self.predictor.n_units <= _SURELY_ENOUGH and self.null.cannot_reject

    @cached_property
    def test(self) -> PermutationTest | None:
        """The permutation test that respects the design; None if there is no valid one."""
        if self.circular or self.breaks_series or self.too_few:
            return None
        predictor, null = self.predictor, self.null
        design = predictor.design
        n_permutations = len(null.shares) if predictor.n_units <= MAX_PERMUTED_UNITS else None
        outcome = design.n_subjects, n_permutations, null.is_exact, null.p_value(self.share)
        if not design.has_subjects:
            return PermutationTest("rows", *outcome)
        if predictor.shuffles_within():
            return PermutationTest("within subjects", *outcome)
        return PermutationTest("between subjects", *outcome)

    @property
    def p_value(self) -> float | None:
        return None if self.test is None else self.test.p_value

    @property
    def beats_chance(self) -> bool:
        return self.p_value is not None and self.p_value <= SIGNIFICANCE_LEVEL

    @property
    def verdict(self) -> GroupVerdict | None:
        if self.circular or self.recalls is None:
            return None
        accuracy = self.recalls.mean() + TIE
        if accuracy - self.guessing < _LEAST_GAIN * (1 - self.guessing):
            return "mixed"
        if not self.beats_chance:
            return "unconfirmed"
        is_apart = accuracy >= APART and self.recalls.min() >= _LEAST_RECALL
        return "apart" if is_apart else "partly apart"

    @property
    def is_visible(self) -> bool:
        """Whether the label shows beyond chance, and enough to be seen in the plot."""
        if self.accuracy is None:
            return self.share >= _VISIBLE_SHARE and self.beats_chance
        return self.verdict in ("apart", "partly apart")

    @property
    def clear(self) -> bool:
        """Whether the groups are apart, or the plot follows the continuous variable."""
        if self.accuracy is not None:
            return self.verdict == "apart"
        return self.dividing_axis is not None if self.has_groups else self.share >= FOLLOWS

    @property
    def overlapping(self) -> tuple[str, ...]:
        """The two groups whose confusion with each other makes most of the errors, if any do."""
        if self._predicted is None or self.by.levels is None:
            return ()
        size = len(self.by.levels)
        confusion = np.zeros((size, size))
        np.add.at(confusion, (self.by.values, self._predicted), 1)
        rates = confusion / confusion.sum(axis=1, keepdims=True)
        errors = np.triu(rates + rates.T, 1)
        pair = list(np.unravel_index(errors.argmax(), errors.shape))
        return tuple(map(str, self.by.levels[pair])) if 2 * errors.max() > errors.sum() else ()

    @property
    def influence(self) -> Array:
        """Each row's influence on the accuracy, or on a continuous variable's R².

        The sum of their squares estimates the sampling variance of that figure.
        """
        values = self.by.values
        if self.recalls is not None:
            deviations = (self._predicted == values) - self.recalls[values]
            return np.asarray(deviations / np.bincount(values)[values] / len(self.recalls))
        unit = orthonormal_basis(values[:, None])[:, 0]
        residuals = unit - self.basis @ (self.basis.T @ unit)
        return np.asarray((1 - self.share) * unit**2 - residuals**2)

    @cached_property
    def hidden_by_subjects(self) -> bool:
        """Whether an effect within the subjects beats chance, while their differences hide it."""
        design = self.predictor.design
        if not self.predictor.shuffles_within() or design.removed:
            return False
        if self.is_time and len(np.unique(self.by.values)) > _MOST_VISITS:
            return False
        if not self.beats_chance or self.clear or self.dividing_axis is not None:
            return False
        within = replace(self, scores=self.design.within(self.scores))
        return design.subjects_differ(self.basis) and within.share >= self.share + _HIDDEN

    @cached_property
    def elsewhere(self) -> "Separation | None":
        """The separation on a clearer pair of axes, if a component not looked at holds `by`."""
        held = [k for k in holding(self.predictor, self.r2) if k not in self.components]
        if self.clear or self.circular or not held:
            return None
        best = max(held, key=lambda k: self.r2[k])
        others = (k for k in range(self.scores.shape[1]) if k != best)
        pairs = [replace(self, components=tuple(sorted((k, best)))) for k in others]
        comparable = [pair for pair in pairs if (pair.accuracy is None) == (self.accuracy is None)]
        found = max(comparable, key=lambda pair: (pair.figure, pair.share), default=self)
        return found if found.figure >= self.figure + CLEARER else None

    @property
    def summary(self) -> str:
        return _summary(self)

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return card("Separation", [self.summary], self.by_component.to_frame("R²").T)


def is_clearer(first: Separation, second: Separation, same_rows: bool) -> bool:
    """Return whether the first shows the label better, by more than the difference's uncertainty.

    The uncertainty is the half-width of a 95% interval, with each subject as one observation. On
    the `same_rows`, the two figures are paired.
    """
    both = first, second
    if any(each.circular or (each.has_groups and each.accuracy is None) for each in both):
        return False
    if first.has_groups != second.has_groups or first.guessing != second.guessing:
        return False
    difference = first.figure - second.figure
    if difference < CLEARER or not first.is_visible or (second.clear and not first.clear):
        return False
    terms = []
    for each in both:
        subjects = each.predictor.design.subjects
        terms.append(each.influence if subjects is None else np.bincount(subjects, each.influence))
    n = min(map(len, terms))
    if same_rows and np.array_equal(first.by.known, second.by.known):
        terms = [terms[0] - terms[1]]
    variance = sum(np.sum(each**2) for each in terms) * n / (n - 1)
    return bool(difference > stdtrit(n - 1, 1 - SIGNIFICANCE_LEVEL / 2) * np.sqrt(variance))


def separation_on(
    fitted: Fit, name: str, components: Sequence[int], most_rows: int | None = None, seed: int = 0
) -> Separation:
    """Judge some components on a fit's rows, or on a sample of about `most_rows` of them.

    Components beyond the fit's rank are left out.
    """
    rows = fitted.rows
    size = fitted.rank_within(max(COMPONENTS, max(components) + 1))
    design = design_of(rows)
    sample = None
    if most_rows is not None and len(rows.positions) > most_rows:
        sample = design.sample(most_rows)
        design = design.take(sample)
    some = slice(None) if sample is None else sample
    by = question(rows.labels, name, rows.positions[some])
    scores = fitted.score_array(size, sample)
    within = tuple(k for k in dict.fromkeys(components) if k < size)
    sampled_from = fitted.n_rows if len(scores) < fitted.n_rows else None
    given = circular_through(rows.cleaned, fitted.recipe, name)
    is_series, is_time = bool(drift(fitted)), rows.labels.role(name) == TIME
    return Separation(
        by, scores, within, design, given, seed, sample, sampled_from, is_series, is_time
    )


@cached(8)
def on_screen(fitted: Fit, name: str | None, components: tuple[int, int]) -> Separation | None:
    """Judge how clearly the plotted axes show the column; None if it poses no question."""
    with suppress(InputError):
        judged = separation_on(fitted, name, components, JUDGED_ROWS) if name else None
        return judged if judged and judged.components else None
    return None


def axes_in_words(components: Sequence[int]) -> str:
    if len(components) > 3 and list(components) == list(range(len(components))):
        return f"PC1 to PC{len(components)}"
    return listing(f"PC{k + 1}" for k in components)


def whole_percent(share: float) -> str:
    """Round to a whole percentage, but never up to 100%."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def figure_in_words(separation: Separation) -> str:
    if separation.accuracy is not None:
        return f"{whole_percent(separation.accuracy)} placed in the right group"
    if separation.has_groups:
        return f"Pillai's trace at {whole_percent(separation.share)} of its maximum"
    return f"{whole_percent(separation.share)} of its variance"


def subject_of(separation: Separation) -> str:
    """Name what is judged, as in `the species groups`."""
    if not separation.has_groups:
        return separation.by.name
    groups = groups_of(separation.by.name)
    return groups if separation.by is separation.label else groups.replace("the", "the larger", 1)


def why_untested(separation: Separation) -> str:
    """Say in a clause why there is no valid test, such as `four pairs are too few to test`."""
    predictor = separation.predictor
    if separation.breaks_series:
        return "a time series has no valid permutation test"
    if not predictor.design.has_subjects:
        return "the rows are too few to test"
    n, noun = predictor.design.n_subjects, "subject"
    if predictor.lacks_pairs() or predictor.n_varying == n:
        n, noun = predictor.n_varying, "pair" if predictor.are_pairs else noun
    return f"{spelled(n)} {noun}{' is' if n == 1 else 's are'} too few to test"


def _doubt(separation: Separation) -> str:
    """Say in a clause why a result does not beat chance."""
    return why_untested(separation) if separation.test is None else "chance could do that"


def _named(groups: Sequence[str]) -> str:
    """List some groups. A bare number or letter would not read as a name."""
    return listing([g if len(g) > 1 and g[0].isalpha() else f"group {g}" for g in groups], 2)


def _remark(separation: Separation) -> str:
    """Give the one clause that a caption may add to the verdict of partly apart or mixed."""
    if separation.hidden_by_subjects:
        return f"; differences from one {separation.design.name} to the next hide a paired effect"
    if separation.by.freedom == 1 or not separation.beats_chance:
        return ""
    apart, overlapping = separation.apart, separation.overlapping
    if overlapping and len(apart) != 1 and separation.verdict != "mixed":
        return f"; {_named(overlapping)} overlap most"
    joint = ", except that" if separation.verdict == "mixed" else ";"
    verb = "stands" if len(apart) == 1 else "stand"
    return f"{joint} {_named(apart)} {verb} apart" if apart else ""


def accuracy_in_words(separation: Separation) -> str:
    """Give the accuracy beside that of guessing, and say if it is not the share of the rows."""
    of_rows = whole_percent((separation.correct or 0) / separation.n_rows)
    mean = "" if of_rows == whole_percent(separation.figure) else ", on average over the groups"
    return f"{figure_in_words(separation)}{mean} (guessing: {whole_percent(separation.guessing)})"


def caption(separation: Separation) -> str:
    """Describe one plot in a line: its figure, its verdict, and at most one more clause."""
    name, subject = separation.by.name, subject_of(separation)
    if separation.given == (name,):
        return f"The fit itself uses {name}, so the colors are not judged."
    if separation.circular:
        recoding = f"{listing(separation.given, 2)}, a recoding of {name}"
        return f"The fit uses {recoding}, so the colors are not judged."
    match separation.verdict:
        case "apart":
            return f"{accuracy_in_words(separation)}: {subject} are apart."
        case "unconfirmed":
            return f"{accuracy_in_words(separation)}: unconfirmed, since {_doubt(separation)}."
        case "partly apart" | "mixed" as verdict:
            return f"{accuracy_in_words(separation)}: {subject} are {verdict}{_remark(separation)}."
    if not separation.has_groups:
        seen = f"The plot accounts for {whole_percent(separation.share)} of the variance of {name}"
    elif separation.dividing_axis is not None:
        seen = f"PC{separation.dividing_axis + 1} divides {subject}"
    else:
        return f"{capitalized(subject)} are not judged: some have too few rows, or no spread."
    return f"{seen}." if separation.beats_chance else f"{seen}, but {_doubt(separation)}."


def left_out(separation: Separation) -> str:
    """Name the cross-validation."""
    design = separation.predictor.design
    if not design.has_subjects:
        return "leave-one-out"
    many = design.n_subjects > MOST_FOLDS
    return f"subject-wise {MOST_FOLDS}-fold" if many else "leave-one-subject-out"


def _how_clearly(separation: Separation) -> str:
    lead = f"On {axes_in_words(separation.components)}: {caption(separation)}"
    if separation.error is not None:
        error = number(separation.error, 3)
        return f"{lead} Its {left_out(separation)} root mean squared error is {error}."
    if separation.accuracy is not None:
        return (
            f"{lead} {left_out(separation).capitalize()} linear discriminant analysis places "
            f"{separation.correct:,} of {separation.n_rows:,} rows right, or "
            f"{whole_percent(separation.accuracy)} as a mean over the groups."
        )
    return lead


def _where(separation: Separation) -> str:
    k = max(separation.components, key=lambda k: separation.r2[k])
    return (
        f"Of those components, PC{k + 1} shows it most: {separation.by.name} accounts for "
        f"{percent(separation.r2[k])} of that component's variance."
    )


def _against_chance(separation: Separation) -> str:
    statistic = "Pillai's trace over its maximum" if separation.has_groups else "R²"
    share, critical = separation.share, separation.chance
    figures = f"{statistic} is {share:.2f}, where shuffled values reach {critical:.2f}"
    if separation.beats_chance:
        return f"The association is more than chance: {figures}."
    return f"Chance could give this association: {figures}."


def shuffles_in_words(predictor: Predictor, strata: Array | None = None) -> str:
    """Name the unit of replication, and how the shuffles respect it; empty without subjects."""
    design = predictor.design
    if not design.has_subjects:
        return ""
    within = predictor.shuffles_within(strata)
    how = "values are shuffled within each" if within else "shuffles move whole subjects"
    return f"The rows come from {count(design.n_subjects, 'subject')} ({design.name}); {how}."


def further(separation: Separation) -> str:
    """Name other axes that show more, in a sentence; empty if there are none."""
    other = separation.elsewhere
    if other is None:
        return ""
    return (
        f"{axes_in_words(other.components)} show {separation.by.name} more clearly: "
        f"{figure_in_words(other)}, against {whole_percent(separation.figure)}."
    )


def _summary(separation: Separation) -> str:
    name = separation.by.name
    sentences = [_how_clearly(separation)]
    if len(separation.components) > 1:
        sentences.append(_where(separation))
    if separation.test:
        sentences += [_against_chance(separation), shuffles_in_words(separation.predictor)]
    if separation.hidden_by_subjects:
        sentences.append(f"To see the effect, center within {separation.design.name}.")
    sentences.append(further(separation))
    if small := separation.small_groups:
        sentences.append(f"Too small to judge: {_named(small)}.")
    if separation.n_missing:
        sentences.append(f"Left out for having no {name}: {count(separation.n_missing, 'row')}.")
    if separation.sampled_from:
        sentences.append(f"This is judged from a sample of the {separation.sampled_from:,} rows.")
    return " ".join(filter(None, sentences))


def separation(fit: Fit, by: LabelLike, *, n_components: int = 2, seed: int = 0) -> Separation:
    """How clearly the leading components show `by`: a grouping, or a continuous column.

    `by` is a column's name, an array with a value for each row of the table, or a Series, which
    aligns by its index. Rows where it is missing are left out. `seed` is for the shuffles.
    """
    instance(fit, Fit, "fit", "a Fit, as fit(data, recipe) returns it")
    components = range(fit.rank_within(Whole(1).checked(n_components, "n_components")))
    fit, name = fit.with_label(by, "by")
    return separation_on(fit, name, components, seed=SEED.checked(seed, "seed"))


def ellipse(scores: Array) -> Array:
    """Return the corners of the ellipse that holds 95% of a normal group with these scores.

    The radius comes from the F distribution, since the covariance is estimated.
    """
    unit = np.abs(scores).max(axis=0)
    unit = np.where(unit > 0, unit, 1)
    variances, axes = np.linalg.eigh(np.cov(scores / unit, rowvar=False))
    radius = np.sqrt(2 * fdtri(2, len(scores) - 1, _ELLIPSE_COVERAGE) * np.maximum(variances, 0))
    turn = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS + 1)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return np.asarray(scores.mean(axis=0) + (circle * radius) @ axes.T * unit)


def ellipses(separation: Separation, groups: Collection[str]) -> dict[str, Array]:
    """Outline each of these groups on the two components looked at, or none if one is too small.

    A group without an outline would seem to overlap no other.
    """
    levels = separation.label.levels
    if levels is None or len(separation.components) != 2:
        return {}
    sizes = np.bincount(separation.label.values)
    if not set(levels) <= set(groups) or sizes.min() < _MIN_ROWS_IN_ELLIPSE:
        return {}
    scores = separation.scores[separation.label.known][:, list(separation.components)]
    return {name: ellipse(scores[separation.label.values == k]) for k, name in enumerate(levels)}
