"""Finds the subjects: the mice, patients or samples that several rows were measured on.

A wrong subject weakens every verdict on a table, so rows are independent unless the design, the
values or a column's name show otherwise.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pca_core.arguments import Kind, refusal
from pca_core.data.features import FeatureValues, is_number_type
from pca_core.data.labels import AMOUNT, TIME, RowLabels
from pca_core.data.names import in_words
from pca_core.numerics.arrays import Array, sample_rows

# The patterns match a whole name, as lowercase words with a space between them.
_KEY = r"( ?(id|no|nr|num|number|code|name|#))?"
_INDIVIDUAL = re.compile(
    r"(subj(ect)?|patient|participant|respondent|volunteer|donor|person|individual|animal|mouse"
    rf"|rat){_KEY}|ptid|usubjid"
)
_OCCASION = re.compile(
    r"(.* )?(year|yr|quarter|qtr|month|week|weekday|day|date|hour|time|timepoint|period|season"
    rf"|visit|wave|session){_KEY}|t|time point"
)
# Replicate 2 of one treatment has nothing to do with replicate 2 of another.
_COUNTER = re.compile(rf"(.* )?(index|rep|repl|replicate|repeat|scan|run|order|rank){_KEY}")
# What a study compares, or corrects for.
_FACTOR = re.compile(
    r"(.* )?(treatment|trt|treat|condition|group|grp|arm|diet|dose|drug|species|genus|variety"
    r"|cultivar|breed|strain|\w*type|class|category|cluster|label|target|tissue|stage|status|sex"
    rf"|gender|ages?|batch|plate|lane|region|diagnosis){_KEY}"
)

# Limits on work: the labels tried, the features at each end of the table whose names are read,
# and the sample on which rows are compared.
_MOST_LABELS = 30
_EDGE_COLUMNS = 20
_SAMPLED_COLUMNS = 100
_SAMPLED_ROWS = 3_000
_ROWS_SEARCHED_FOR_RUNS = 240
_LONGEST_RUN = 20

# The thresholds below are conventions, strict because a wrong subject weakens every verdict.
# Without a telling name or a panel design, a subject label has √n groups or this many.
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
# The squared distance between neighbors in a run, over that between two runs.
_RUN_DISTANCE_RATIO = 0.3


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


def _are_alike(z: Array, groups: Array) -> bool:
    """Return whether the intraclass correlation, pooled over columns, is high and significant."""
    (n, p), sizes = z.shape, np.bincount(groups)
    k = len(sizes)
    if not p or k < _FEWEST_GROUPS_FOR_ICC or n == k:
        return False
    sums = np.zeros((k, p))
    np.add.at(sums, groups, z)
    explained = np.sum(sums**2 / sizes[:, None])
    between, within = explained / (k - 1), max(n * p - explained, 1e-9) / (n - k)
    correlation = (between - within) / (between + (n / k - 1) * within)
    # Correlated columns count as fewer independent ones (Box's approximation).
    columns = p**2 / np.sum((z.T @ z / n) ** 2)
    p_value = fdtrc(columns * (k - 1), columns * (n - k), between / within)
    return bool(correlation >= _LEAST_ICC and p_value < _ICC_ALPHA)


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

    @cached_property
    def is_occasion(self) -> bool:
        """Whether the column tells a subject's rows apart.

        Every column with the role time does. So does one that is named like a visit or a season,
        whose values need have no order and so cannot serve as a time.
        """
        return self.named(_OCCASION) or self.labels.role(self.name) == TIME

    @property
    def repeats(self) -> bool:
        """Whether most rows share a value with another, in groups of comparable size."""
        sizes = self.sizes
        if len(sizes) < 2 or 2 * sizes[sizes > 1].sum() <= len(self.codes):
            return False
        return bool(sizes.max() <= _LARGEST_OVER_MEDIAN * np.median(sizes))

    @property
    def may_be_subject(self) -> bool:
        if self.named(_COUNTER) or self.named(_FACTOR) or not self.repeats or self.is_occasion:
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
    if (
        not 1 < levels <= min(len(label.sizes), _MOST_CONDITIONS)
        or np.mean(seen == levels) < _COMPLETE_SHARE
    ):
        return False
    if cells.max() + 1 == len(cells):
        return True
    sizes = np.bincount(cells)
    is_even = np.mean(sizes == np.median(sizes)) >= _COMPLETE_SHARE
    return bool(is_even) and _are_alike(_standard_ranks(numbers, label.sampled[0]), cells)


def _is_subject(label: _Grouping, others: list[_Grouping], numbers: FeatureValues) -> bool:
    """Return whether a label names subjects: by its name, the design, or alike rows."""
    k, n = len(label.sizes), len(label.codes)
    if label.named(_INDIVIDUAL) and not label.is_fitted and k >= _FEWEST_SUBJECTS:
        return True
    if any(other.is_occasion and _is_panel(label, other) for other in others):
        return True
    if k < max(min(np.sqrt(n), _MANY_GROUPS), _FEWEST_SUBJECTS):
        return False
    conditions = [other for other in others if not other.named(_COUNTER)]
    if any(_is_paired(label, other, numbers) for other in conditions):
        return True
    rows, groups = label.sampled
    return _are_alike(_standard_ranks(numbers, rows, without=label.name), groups)


def _groupings(labels: RowLabels, numbers: FeatureValues) -> Iterator[_Grouping]:
    """The labels, and any fitted column that is called a subject or a time."""
    for name in labels.frame.columns.difference(numbers.frame.columns, sort=False)[:_MOST_LABELS]:
        yield _Grouping(name, labels, is_fitted=False)
    for name in dict.fromkeys((*numbers.names[:_EDGE_COLUMNS], *numbers.names[-_EDGE_COLUMNS:])):
        fitted = _Grouping(name, labels, is_fitted=True)
        if fitted.named(_INDIVIDUAL) or fitted.named(_OCCASION):
            yield fitted


def subject_label(labels: RowLabels, numbers: FeatureValues) -> str | None:
    """Find the column that names the subjects. Among several, it is the coarsest."""
    groupings = list(_groupings(labels, numbers))
    candidates = [each for each in groupings if each.may_be_subject]
    candidates.sort(key=lambda each: (not each.named(_INDIVIDUAL), len(each.sizes)))
    for label in candidates:
        if _is_subject(label, [each for each in groupings if each is not label], numbers):
            return label.name
    return None


def _run_lengths(numbers: FeatureValues, rows: Array, lengths: list[int]) -> list[int]:
    """Keep the run lengths at which adjacent rows are close within runs and far between them."""
    z = _standard_ranks(numbers, rows)
    steps = np.sum(np.diff(z, axis=0) ** 2, axis=1)
    found = []
    for length in lengths:
        offset = rows[1:] % length
        between, within = steps[offset == 0], steps[offset > 0]
        if np.median(within) >= _RUN_DISTANCE_RATIO * np.median(between):
            continue
        farthest = max(np.median(steps[offset == k]) for k in range(1, length))
        is_near = farthest < 2 * _RUN_DISTANCE_RATIO * np.median(between)
        is_regular = np.quantile(within, 0.8) < np.quantile(between, 0.2)
        if is_near and is_regular and _are_alike(z, rows // length - rows[0] // length):
            found.append(length)
    return found


def replicate_run(labels: RowLabels, numbers: FeatureValues) -> int | None:
    """Find the length of the runs of nearly identical neighbors, unless a label explains them."""
    n = len(labels.frame)
    lengths = [
        k for k in range(2, min(_LONGEST_RUN, n // _FEWEST_GROUPS_FOR_ICC) + 1) if n % k == 0
    ]
    for start in sorted({0, max(n - _ROWS_SEARCHED_FOR_RUNS, 0)}):
        if lengths:
            lengths = _run_lengths(
                numbers, np.arange(start, min(start + _ROWS_SEARCHED_FOR_RUNS, n)), lengths
            )
    if not lengths or subject_label(labels, numbers):
        return None
    runs = np.arange(n) // lengths[-1]
    is_explained = any(np.array_equal(each.codes, runs) for each in _groupings(labels, numbers))
    return None if is_explained else lengths[-1]
