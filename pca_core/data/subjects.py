"""Finds the subjects: the mice, patients or samples that several rows were measured on.

A wrong subject weakens every verdict on a table, so rows are independent unless the design, the
values or a column's name show otherwise. Values alone cannot tell a subject from a treatment, so
rows count as alike only beyond what the other labels explain.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pca_core.arguments import Kind, refusal
from pca_core.data.features import FeatureValues, is_number_type
from pca_core.data.labels import AMOUNT, TIME, RowLabels
from pca_core.data.limits import MAX_SEARCHED_LABELS
from pca_core.data.names import in_words
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.design import combinations
from pca_core.numerics.intraclass import Anova

# The patterns match a whole name, as lowercase words with a space between them.
_KEY = r"( ?(id|no|nr|num|number|code|name|#))?"
_INDIVIDUAL = re.compile(
    r"(subj(ect)?|patient|participant|respondent|volunteer|donor|person|individual|animal|mouse"
    rf"|rat){_KEY}|ptid|usubjid"
)
# Replicate 2 of one treatment has nothing to do with replicate 2 of another.
_COUNTER = re.compile(rf"(.* )?(index|rep|repl|replicate|repeat|scan|run|order|rank){_KEY}")
_REPLICATE = re.compile(rf"(.* )?(rep|repl|replicate){_KEY}")
# The factors of which one subject has a single level.
_ARM = re.compile(rf"(.* )?(arm|group|grp|genotype|strain|sex|gender){_KEY}")
# What a study compares, or corrects for.
_FACTOR = re.compile(
    r"(.* )?(treatment|trt|treat|condition|group(ing)?|grp|arm|diet|dose|drug|species|genus|variety"
    r"|cultivar|breed|strain|\w*type|class|category|cluster|label|target|tissue|stage|status|sex"
    rf"|gender|ages?|batch|plate|lane|region|diagnosis){_KEY}"
)
# What is cut from M1_rep2 or M1-b to leave the stem. Saved analyses rely on it as it is.
_SUFFIX = r"(?i)[ _.-]+((rep|replicate|r|scan|run)?[ _.-]*[0-9]+|[a-z])$"

# Limits on work: the features at each end of the table whose names are read, and the sample on
# which rows are compared.
_EDGE_COLUMNS = 20
_SAMPLED_COLUMNS = 100
_SAMPLED_ROWS = 3_000
_ROWS_SEARCHED_FOR_RUNS = 240
LONGEST_RUN = 20

# The thresholds below are conventions, strict because a wrong subject weakens every verdict.
# A label that pairs the rows has √n groups or this many.
_MANY_GROUPS = 30
# The largest subject has at most this many times the rows of the median one.
_LARGEST_OVER_MEDIAN = 5
_FEWEST_SUBJECTS = 3
# Among more conditions, real subjects show by their likeness. Plot 7 of each site does not.
_MOST_CONDITIONS = 4
# The share of the subjects that must follow a design: some always miss a visit.
_COMPLETE_SHARE = 0.75
# The intraclass correlation (ICC) needs this many groups, this size and this P value.
_FEWEST_GROUPS_FOR_ICC = 6
_LEAST_ICC = 0.3
_ICC_ALPHA = 1e-4
# In a series, runs are as alike wherever they start. Replicates have this many times the ICC of
# runs that are shifted by half their length.
_OVER_SHIFTED = 1.5
# The level of the tests that choose between two groupings of the rows.
_CHOICE_ALPHA = 0.01
# Among a few subjects the test has little power, so this ICC across arms also keeps them whole.
_PAIRED_ICC = 0.5
# Halves of a run are as alike as the whole. The longest with this share of the best ICC is taken.
_SHARE_OF_BEST_ICC = 0.75
# A continuous label with at most this many values is a set of levels, such as doses.
_MOST_LEVELS = 12


@dataclass(frozen=True)
class SubjectChoice(Kind):
    """Checks the `subject` argument: a column's name, or False for independent rows."""

    def checked(self, value: Any, name: str) -> Any:
        if value is False:
            return value
        if value is True or not isinstance(value, str | int):
            raise refusal(name, value, "a column's name, or False for independent rows")
        return str(value)


def subject_numbers(column: pd.Series) -> Array:
    """Number each row's subject from 0. A row without a value is a subject of its own."""
    codes = _codes(column)
    blank = codes < 0
    codes[blank] = codes.max() + 1 + np.arange(blank.sum())
    return codes


def are_pairs(subjects: Array | None) -> bool:
    """Whether most subjects have two rows."""
    return subjects is not None and bool(np.mean(np.bincount(subjects) == 2) > 0.5)


def within_subjects(order: Array, subjects: Array | None) -> Array:
    """Split a sequence of rows into one for each subject, with -1 between two."""
    if subjects is None:
        return order
    order = order[np.argsort(subjects[order], kind="stable")]
    return np.insert(order, np.flatnonzero(np.diff(subjects[order])) + 1, -1)


def _codes(column: pd.Series) -> Array:
    """Number a column's distinct values from 0, with -1 for a missing one."""
    try:
        codes, levels = pd.factorize(column)
    except TypeError:  # Cells such as lists cannot be hashed.
        codes, levels = pd.factorize(column.astype(str))
    if not is_number_type(levels.dtype):
        codes = np.where(np.isin(codes, np.flatnonzero(levels.isin([""]))), -1, codes)
    return np.array(codes)


def _standard_ranks(numbers: FeatureValues, rows: Array, without: str | None = None) -> Array:
    """Return the standardized ranks of a sample of columns, with 0 for a missing value.

    Ranks keep any one unit or outlier from deciding whether rows are alike.
    """
    columns = sample_rows(len(numbers.names), _SAMPLED_COLUMNS)
    columns = columns[[numbers.names[j] != without for j in columns]]
    ranks = pd.DataFrame(numbers.read(rows, columns)).rank().to_numpy()
    seen = ~np.isnan(ranks)
    centered = np.where(seen, ranks - (seen.sum(axis=0) + 1) / 2, 0)
    sd = centered.std(axis=0)
    return np.asarray(centered[:, sd > 0] / sd[sd > 0])


def _are_alike(anova: Anova) -> bool:
    """Return whether the intraclass correlation is high and significant."""
    is_high = anova.n_groups >= _FEWEST_GROUPS_FOR_ICC and anova.icc >= _LEAST_ICC
    return is_high and anova.p_value < _ICC_ALPHA


@dataclass(frozen=True, eq=False)
class _Grouping:
    """A column, taken as groups of rows."""

    name: str
    labels: RowLabels
    is_fitted: bool

    def named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(in_words(self.name)))

    @cached_property
    def codes(self) -> Array:
        return _codes(self.labels.column(self.name))

    @cached_property
    def sizes(self) -> Array:
        sizes = np.bincount(self.codes[self.codes >= 0])
        return sizes[sizes > 0]

    @property
    def is_time(self) -> bool:
        return self.labels.role(self.name) == TIME

    @property
    def is_factor(self) -> bool:
        """Whether its values are levels that may have an effect, as opposed to mere numbering."""
        k = len(self.sizes)
        if not 1 < k <= len(self.codes) / 2 or self.named(_COUNTER) or self.named(_INDIVIDUAL):
            return False
        return k <= _MOST_LEVELS or self.is_time or not self.labels.is_continuous(self.name)

    @property
    def repeats(self) -> bool:
        """Whether most rows share a value with another, in groups of comparable size."""
        sizes = self.sizes
        if len(sizes) < 2 or 2 * sizes[sizes > 1].sum() <= len(self.codes):
            return False
        return bool(sizes.max() <= _LARGEST_OVER_MEDIAN * np.median(sizes))

    @property
    def may_be_subject(self) -> bool:
        if self.named(_FACTOR) or not self.repeats or self.is_time:
            return False
        if self.named(_COUNTER) and not self.named(_REPLICATE):
            return False
        column = self.labels.column(self.name)
        if is_number_type(column.dtype):
            return not self.labels.is_given(self.name, AMOUNT) and not (column % 1 > 0).any()
        return True

    @cached_property
    def sampled(self) -> tuple[Array, Array]:
        """The rows of a seeded sample of whole groups, and their groups numbered from 0."""
        most = max(int(_SAMPLED_ROWS / self.sizes.mean()), _FEWEST_GROUPS_FOR_ICC)
        rows = np.flatnonzero(np.isin(self.codes, sample_rows(self.codes.max() + 1, most)))
        return rows, pd.factorize(self.codes[rows])[0]

    def cells(self, other: "_Grouping") -> tuple[Array, Array, int]:
        """Cross-tabulate the sampled rows with another column.

        Returns each row's cell, the number of the other column's levels in each group, and its
        number of levels in all.
        """
        rows, groups = self.sampled
        values, levels = pd.factorize(other.codes[rows])
        cells, pairs = pd.factorize(groups * len(levels) + values)
        return cells, np.bincount(pairs // len(levels)), len(levels)


def _is_panel(label: _Grouping, time: _Grouping) -> bool:
    """Whether each group is seen once at each of several times, which the groups share."""
    cells, seen, times = label.cells(time)
    once = cells.max() + 1 == len(cells)
    return bool(once and times > 1 and np.median(seen) >= max(times / 2, 2))


def _is_paired(label: _Grouping, other: _Grouping, numbers: FeatureValues) -> bool:
    """Whether each group has each value of the other label once, or as one set of replicates."""
    cells, seen, levels = label.cells(other)
    is_complete = np.mean(seen == levels) >= _COMPLETE_SHARE
    if not is_complete or not 1 < levels <= min(len(label.sizes), _MOST_CONDITIONS):
        return False
    if cells.max() + 1 == len(cells):
        return True
    sizes = np.bincount(cells)
    is_even = np.mean(sizes == np.median(sizes)) >= _COMPLETE_SHARE
    return bool(is_even) and _are_alike(Anova.of(_standard_ranks(numbers, label.sampled[0]), cells))


def _strata(labels: Iterable[_Grouping], rows: Array) -> Array:
    """Number the combinations of the labels' values in these rows."""
    return combinations(np.zeros(len(rows), int), *(label.codes[rows] for label in labels))


def _coarser(label: _Grouping, others: list[_Grouping]) -> list[_Grouping]:
    """Return the factors that are constant within each of the label's groups.

    One with the very same groups is only another name for them, unless it is a treatment or a time.
    """
    found = []
    for other in (each for each in others if each.is_factor):
        _, seen, levels = label.cells(other)
        if seen.max() == 1 and (levels < len(seen) or other.named(_FACTOR) or other.is_time):
            found.append(other)
    return found


def _is_counter(label: _Grouping, others: list[_Grouping]) -> bool:
    """Return whether the label numbers replicates, with values that recur across groups."""
    has_groups = any(other.is_factor for other in others)
    return label.named(_COUNTER) and has_groups and not _coarser(label, others)


def _is_declared(label: _Grouping, others: list[_Grouping]) -> bool:
    """Return whether a label names subjects whatever the values: by its name, or as a panel."""
    if label.named(_INDIVIDUAL) and not label.is_fitted and len(label.sizes) >= _FEWEST_SUBJECTS:
        return True
    return any(other.is_time and _is_panel(label, other) for other in others)


def _forms_pairs(label: _Grouping, others: list[_Grouping], numbers: FeatureValues) -> bool:
    """Return whether the label has many groups, each of which is seen under every condition."""
    if len(label.sizes) < max(min(np.sqrt(len(label.codes)), _MANY_GROUPS), _FEWEST_SUBJECTS):
        return False
    return any(_is_paired(label, other, numbers) for other in others if not other.named(_COUNTER))


def _has_alike_rows(label: _Grouping, others: list[_Grouping], numbers: FeatureValues) -> bool:
    """Return whether a group's rows are alike beyond what coarser labels explain together.

    A label that equals a combination of others leaves nothing to explain, and so fails.
    """
    if len(label.sizes) < _FEWEST_GROUPS_FOR_ICC:
        return False
    rows, groups = label.sampled
    ranks = _standard_ranks(numbers, rows, without=label.name)
    return _are_alike(Anova.of(ranks, groups, _strata(_coarser(label, others), rows)))


def _groupings(labels: RowLabels, numbers: FeatureValues) -> Iterator[_Grouping]:
    """The labels, and any fitted column that is called a subject or is a time."""
    for name in labels.names[:MAX_SEARCHED_LABELS]:
        yield _Grouping(name, labels, is_fitted=False)
    for name in dict.fromkeys((*numbers.names[:_EDGE_COLUMNS], *numbers.names[-_EDGE_COLUMNS:])):
        fitted = _Grouping(name, labels, is_fitted=True)
        if fitted.named(_INDIVIDUAL) or labels.names_occasions(name):
            yield fitted


def _candidates(
    labels: RowLabels, numbers: FeatureValues
) -> list[tuple[_Grouping, list[_Grouping]]]:
    """Return each label that could be the subject, with the other labels. The coarsest leads."""
    groupings = list(_groupings(labels, numbers))
    able = [each for each in groupings if each.may_be_subject]
    able.sort(key=lambda each: (not each.named(_INDIVIDUAL), len(each.sizes)))
    pairs = [(label, [each for each in groupings if each is not label]) for label in able]
    return [pair for pair in pairs if not _is_counter(*pair)]


def subject_label(labels: RowLabels, numbers: FeatureValues) -> str | None:
    """Find the column that names the subjects: by its name or the design, or else by alike rows."""
    candidates = _candidates(labels, numbers)
    for label, others in candidates:
        if _is_declared(label, others) or _forms_pairs(label, others, numbers):
            return label.name
    return next((a.name for a, others in candidates if _has_alike_rows(a, others, numbers)), None)


def depends_on_values(labels: RowLabels, numbers: FeatureValues, subject: str | None) -> bool:
    """Return whether other rules on the likeness of rows could give the table another subject."""
    if subject is None:
        return any(each.is_factor and not each.is_time for each in _groupings(labels, numbers))
    candidates = _candidates(labels, numbers)
    return not any(pair[0].name == subject and _is_declared(*pair) for pair in candidates)


def _restarts_in(
    label: _Grouping, arms: list[_Grouping], arm: _Grouping, numbers: FeatureValues
) -> bool:
    """Return whether the label's numbering starts again in each level of `arm`.

    It does if the same numbers recur there, and rows that share only the number are not alike.
    `arms` are the factors in which it is already known to start again.
    """
    rows = label.sampled[0]
    numbered, cells = _strata([label, *arms], rows), _strata([label, *arms, arm], rows)
    first = np.unique(cells, return_index=True)[1]
    if np.mean(np.bincount(numbered[first]) > 1) < _COMPLETE_SHARE:
        return False
    # One row under each treatment is the usual paired design.
    if len(first) == len(rows) and not arm.named(_ARM):
        return False
    means = pd.DataFrame(_standard_ranks(numbers, rows, label.name)).groupby(cells).mean()
    anova = Anova.of(means.to_numpy(), numbered[first], _strata([*arms, arm], rows)[first])
    return anova.is_defined and anova.icc < _PAIRED_ICC and anova.p_value > _CHOICE_ALPHA


def numbered_within(
    labels: RowLabels, numbers: FeatureValues, subject: str | None
) -> tuple[str, ...]:
    """Find subjects that are numbered anew in each arm: return that label, and then the arms'.

    The label is the `subject` that was found or, without one, a counter of replicates.
    """
    groupings = list(_groupings(labels, numbers))
    factors = [g for g in groupings if g.is_factor and g.named(_FACTOR) and not g.is_time]
    for label in groupings:
        is_individual = label.name == subject and label.named(_INDIVIDUAL)
        if not (is_individual or (subject is None and label.named(_REPLICATE) and label.repeats)):
            continue
        if not labels.text(label.name).iloc[label.sampled[0]].str.contains(r"\d$").all():
            continue
        arms: list[_Grouping] = []
        for factor in factors:
            if _restarts_in(label, arms, factor, numbers):
                arms.append(factor)
        names = [label.name, *(arm.name for arm in arms)]
        if arms and (is_individual or _names_subjects(joined(labels, names), labels, numbers)):
            return tuple(names)
    return ()


def joined(labels: RowLabels, names: Sequence[str]) -> pd.Series:
    """Return several labels as one, such as "2 / sham". It is missing where the first is."""
    texts = labels.text(names[0]).str.cat([labels.text(name) for name in names[1:]], sep=" / ")
    return texts.mask(_codes(labels.column(names[0])) < 0)


def stems(names: pd.Index) -> pd.Series:
    """Return the row names without the part that numbers a replicate: M1 for M1_rep2."""
    return pd.Series(names.astype("str").str.replace(_SUFFIX, "", regex=True), names)


def _names_subjects(column: pd.Series, labels: RowLabels, numbers: FeatureValues) -> bool:
    """Return whether a column that the table lacks would be the subject by its alike rows."""
    made = _Grouping("", RowLabels(column.to_frame("")), is_fitted=False)
    return made.repeats and _has_alike_rows(made, list(_groupings(labels, numbers)), numbers)


def stems_are_subjects(labels: RowLabels, numbers: FeatureValues) -> bool:
    """Return whether the rows whose names share a stem are replicates."""
    names = labels.frame.index
    return pd.api.types.is_string_dtype(names) and _names_subjects(stems(names), labels, numbers)


def _run_iccs(ranks: Array, rows: Array, strata: Array, lengths: Iterable[int]) -> dict[int, float]:
    """Return the ICC at each length whose runs are alike, and more so than shifted runs."""
    found = {}
    for length in lengths:
        runs = Anova.of(ranks, rows // length, strata)
        if _are_alike(runs):
            shifted = Anova.of(ranks, (rows + length // 2) // length, strata)
            is_tighter = runs.p_tighter_than(shifted) < _CHOICE_ALPHA
            if is_tighter and runs.icc >= _OVER_SHIFTED * shifted.icc:
                found[length] = runs.icc
    return found


def replicate_run(labels: RowLabels, numbers: FeatureValues) -> int | None:
    """Find the length of the runs of rows that are alike beyond what the labels explain."""
    n = len(labels.frame)
    longest = min(LONGEST_RUN, n // _FEWEST_GROUPS_FOR_ICC)
    iccs = {length: 0.0 for length in range(2, longest + 1) if n % length == 0}
    factors = [each for each in _groupings(labels, numbers) if each.is_factor]
    for start in sorted({0, max(n - _ROWS_SEARCHED_FOR_RUNS, 0)}):
        if iccs:
            rows = np.arange(start, min(start + _ROWS_SEARCHED_FOR_RUNS, n))
            iccs = _run_iccs(_standard_ranks(numbers, rows), rows, _strata(factors, rows), iccs)
    least = _SHARE_OF_BEST_ICC * max(iccs.values(), default=0)
    return max((length for length, icc in iccs.items() if icc >= least), default=None)
