"""The design of a study: which rows share a subject.

Rows of one subject are not independent. So every permutation, resample, sample and
cross-validation fold is made here, where it can keep a subject's rows together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import chdtri, gammaln

from pca_core.numerics import association
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.association import SIGNIFICANCE_LEVEL
from pca_core.numerics.moments import group_means, unit_columns
from pca_core.numerics.permutation import NullDistribution, Subspace, permutation_test, permutations

# Beyond this many units, the critical value is approximated.
MAX_PERMUTED_UNITS = 5_000
# The approximate null distribution is represented by this many quantiles.
_QUANTILES = 2_000
# Beyond this many subjects, several are left out at a time.
MOST_FOLDS = 100
# A sample takes whole subjects if this many fit in it, and else some rows of each.
_MIN_SAMPLED_SUBJECTS = 100
# A subsample for the bootstrap draws at least this many subjects.
_MIN_DRAWN_SUBJECTS = 20
# Parallel analysis moves the columns of a wide table in this many groups.
_COLUMN_GROUPS = 100


def combinations(*keys: Array) -> Array:
    """Number the distinct combinations of the keys from 0."""
    codes = np.zeros(len(keys[0]), int)
    for key in keys:
        levels, own = np.unique(key, return_inverse=True)
        codes = np.unique(codes * len(levels) + own, return_inverse=True)[1]
    return codes


def _firsts(codes: Array) -> Array:
    """Return the first row of each code."""
    return np.unique(codes, return_index=True)[1]


def _modes(values: Array, units: Array) -> Array:
    """Return the most common value in each unit."""
    cells = combinations(units, values)
    first = _firsts(cells)
    ranked = first[np.lexsort((-np.bincount(cells), units[first]))]
    return np.asarray(values[ranked[_firsts(units[ranked])]])


@dataclass(frozen=True, eq=False)
class Design:
    """The subjects of some rows.

    `subjects` numbers each row's subject from 0, and is None for independent rows. `name` is the
    label that identifies the subjects. `removed` says that a step subtracted the subjects' means.
    """

    n_rows: int
    subjects: Array | None = None
    name: str | None = None
    removed: bool = False

    @classmethod
    def of(cls, subjects: Array, name: str | None = None, removed: bool = False) -> "Design":
        """Make a design from subjects in any numbering.

        With a single subject, or a subject for each row, the rows count as independent.
        """
        codes = combinations(subjects)
        if 1 < codes.max(initial=0) + 1 < len(codes):
            return cls(len(codes), codes, name, removed)
        return cls(len(codes))

    def take(self, which: Array | slice) -> "Design":
        """Return the design of some of the rows."""
        if self.subjects is None:
            return Design(len(np.empty((self.n_rows, 0))[which]))
        return Design.of(self.subjects[which], self.name, self.removed)

    @cached_property
    def _codes(self) -> Array:
        return np.arange(self.n_rows) if self.subjects is None else self.subjects

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self._codes)

    @cached_property
    def _by_subject(self) -> Array:
        return np.argsort(self._codes, kind="stable")

    @property
    def has_subjects(self) -> bool:
        return self.subjects is not None

    @property
    def n_subjects(self) -> int:
        """The number of subjects; an independent row counts as one."""
        return len(self._sizes) if self.has_subjects else self.n_rows

    def replicates(self, total: int) -> int:
        """Count the independent replicates in the table of `total` rows that these come from.

        That is the number of subjects, or `total` if the rows are independent.
        """
        return self.n_subjects if self.has_subjects else total

    def within(self, columns: Array) -> Array:
        """Subtract from each row its subject's mean."""
        return np.asarray(columns - group_means(columns, self._codes)[self._codes])

    def subjects_differ(self, columns: Array) -> bool:
        """Tell whether the subjects account for most of the columns, and for more than chance."""
        critical = association.chance_r2(self.n_subjects - 1, self.n_rows, SIGNIFICANCE_LEVEL)
        return bool(association.by_groups(columns, self._codes).mean() > max(critical, 0.5))

    def sample(self, most: int) -> Array:
        """Return a fixed sample of about `most` row numbers, in order."""
        fitting = most * self.n_subjects // max(self.n_rows, 1)
        if not self.has_subjects or fitting < _MIN_SAMPLED_SUBJECTS:
            return sample_rows(self.n_rows, most)
        return np.flatnonzero(np.isin(self._codes, sample_rows(self.n_subjects, fitting)))

    def subjects_for(self, rows: int) -> int:
        """Return how many subjects to draw for about this many rows."""
        if not self.has_subjects:
            return rows
        return max(rows * self.n_subjects // self.n_rows, min(self.n_subjects, _MIN_DRAWN_SUBJECTS))

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Array:
        """Return the rows of `size` subjects drawn with replacement; by default, of as many."""
        drawn = rng.integers(self.n_subjects, size=self.n_subjects if size is None else size)
        if not self.has_subjects:
            return drawn
        sizes = self._sizes[drawn]
        offsets = np.cumsum(self._sizes)[drawn] - np.cumsum(sizes)
        return np.asarray(self._by_subject[np.repeat(offsets, sizes) + np.arange(sizes.sum())])

    def shuffled_tables(self, table: Array, rng: np.random.Generator) -> Iterator[Array]:
        """Yield a centered table again and again, with its columns made independent.

        A column's subject means are permuted, and so are the deviations within each subject.
        """
        if not self.has_subjects:
            yield from _shuffled_columns(table, rng)
            return
        norms = np.linalg.norm(table, axis=0)
        ranks = np.argsort(self._codes[:, None] + rng.random(table.shape), axis=0)
        within = np.take_along_axis(self.within(table), ranks, axis=0)
        for means in _shuffled_columns(group_means(table, self._codes), rng):
            shuffled = means[self._codes]
            for columns in _column_groups(table):
                order = np.argsort(self._codes + rng.random(self.n_rows))
                shuffled[order, columns] += within[:, columns]
            yield (unit_columns(shuffled - shuffled.mean(axis=0)) * norms).astype(table.dtype)

    def names_subjects(self, groups: Array) -> bool:
        """Tell whether each group, numbered from 0, lies within one subject."""
        return self.has_subjects and combinations(self._codes, groups).max() == groups.max()

    def predictor(self, values: Array, are_groups: bool) -> "Predictor":
        """Pair a variable's values with this design.

        If its groups are the subjects themselves, or finer, the rows count as independent: no
        permutation of whole subjects could test those groups.
        """
        if are_groups and self.names_subjects(values):
            return Predictor(Design(self.n_rows), values, are_groups)
        return Predictor(self, values, are_groups)


def _column_groups(table: Array) -> list[slice]:
    width = table.shape[1]
    edges = np.linspace(0, width, min(_COLUMN_GROUPS, width) + 1).astype(int)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _shuffled_columns(table: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the table again and again, each time with its columns in independent orders.

    Once many columns are shuffled, moving groups of them gives another such table far sooner.
    """
    first = rng.permuted(table, axis=0)
    while True:
        shuffled = np.empty_like(first)
        for columns in _column_groups(table):
            shuffled[rng.permutation(len(first)), columns] = first[:, columns]
        yield shuffled


@dataclass(frozen=True, eq=False)
class Predictor:
    """A grouping or a continuous variable, together with the design of its rows.

    It is the explanatory variable in a test against the components. `values` holds each row's
    group, numbered from 0, if `are_groups`, and otherwise its number.

    A unit is a set of rows that share both a subject and a value. A permutation moves whole units.
    """

    design: Design
    values: Array
    are_groups: bool

    @cached_property
    def _units(self) -> Array:
        subjects = self.design.subjects
        return (
            np.arange(len(self.values)) if subjects is None else combinations(subjects, self.values)
        )

    @cached_property
    def _unit_subjects(self) -> Array:
        """Each unit's subject."""
        subjects = self.design.subjects
        return self._units if subjects is None else subjects[_firsts(self._units)]

    @cached_property
    def _values_per_subject(self) -> Array:
        return np.bincount(self._unit_subjects)

    @property
    def n_units(self) -> int:
        return len(self._unit_subjects)

    @property
    def n_varying(self) -> int:
        """The number of subjects within which the value varies."""
        return int(np.sum(self._values_per_subject > 1))

    @property
    def are_pairs(self) -> bool:
        return bool(self._values_per_subject.max() == 2)

    def _blocks(self, strata: Array) -> Array:
        """Number the blocks within which units are permuted.

        Each subject is a block, except that those with a single value form one block together.
        """
        varies = self._values_per_subject[self._unit_subjects] > 1
        return combinations(np.where(varies, self._unit_subjects, -1), strata)

    def _unit_strata(self, strata: Array | None) -> Array:
        """Give each unit the stratum that most of its rows are in."""
        return np.zeros(self.n_units, int) if strata is None else _modes(strata, self._units)

    def shuffles_within(self, strata: Array | None = None) -> bool:
        """Return whether the test permutes the values within each subject.

        It does if that gives over 20 distinct outcomes, so that P can fall below 0.05. Six pairs
        are the fewest that do.
        """
        if not self.n_varying:
            return False
        sizes = np.bincount(combinations(self._unit_subjects, self._unit_strata(strata)))
        # Renaming the groups, or reversing the numbers, in every subject gives the same share.
        alike = gammaln(sizes.max() + 1) if self.are_groups else np.log(2)
        return bool(gammaln(sizes + 1).sum() - alike > -np.log(SIGNIFICANCE_LEVEL))

    def lacks_pairs(self) -> bool:
        """Return whether the pairs are too few for a permutation test, and nothing else is left.

        Once a step has removed the subjects' means, only differences within a subject remain, so
        permuting the subjects that have a single value adds no evidence.
        """
        return self.design.removed and self.n_varying > 0 and not self.shuffles_within()

    def null_distribution(
        self, subspaces: Sequence[Subspace], seed: int, strata: Array | None = None
    ) -> NullDistribution:
        """Run the permutation test that respects the subjects, and any `strata` of the rows."""
        values, blocks, units = self.values, self._unit_strata(strata), None
        if self.design.has_subjects:
            values, units = values[_firsts(self._units)], self._units
            blocks = self._blocks(blocks)
        permuted = permutations(values, blocks, units, seed)
        return permutation_test(permuted, subspaces, self.are_groups)

    def approximate_null(self, subspace: Subspace, seed: int) -> NullDistribution:
        """Approximate the null distribution of the share, where units are too many to permute."""
        basis, max_trace = subspace.basis, subspace.max_trace
        if not self.design.has_subjects:
            # Under the null hypothesis, (n - 1) times Pillai's trace tends to a chi-square.
            freedom = max(basis.shape[1], 1) * self._freedom
            traces = chdtri(freedom, np.arange(1, _QUANTILES) / _QUANTILES) / (self.n_units - 1)
            return NullDistribution(traces / max_trace, is_exact=False)
        # Test a sample of the subjects. A null share falls in proportion to the number of units.
        units = Design.of(self._unit_subjects).sample(MAX_PERMUTED_UNITS)
        rows = np.flatnonzero(np.isin(self._units, units))
        sample = Predictor(self.design.take(rows), self.values[rows], self.are_groups)
        sampled = Subspace(
            association.orthonormal_basis(basis[rows]), max_trace, np.arange(len(rows))
        )
        null = sample.null_distribution([sampled], seed)
        return NullDistribution(null.shares * sample.n_units / self.n_units, is_exact=False)

    @property
    def _freedom(self) -> int:
        return int(self.values.max()) if self.are_groups else 1

    def chance_r2(self, level: float) -> float:
        """Return the critical value of a normal column's R² on this variable, at this level.

        A subject's rows are taken to be alike, so the sample size is an effective one.
        """
        freedom, subjects = self._freedom, self.design.subjects
        if subjects is None:
            return association.chance_r2(freedom, len(self.values), level)
        n = self.design.n_subjects
        if self.design.removed:
            return association.chance_r2(freedom, self.n_units - n + 1, level)
        if self.are_groups:
            sizes = np.bincount(self._units)[self._units]
            margins = np.bincount(subjects)[subjects] * np.bincount(self.values)[self.values]
            between = (np.sum(sizes / margins) - 1) / max(freedom, 1)
        else:
            between = association.by_groups(self.values[:, None], subjects)[0]
        # Kish's design effect: the subjects over the share of the variable that lies between them.
        return association.chance_r2(freedom, round(n / max(between, n / self.n_units)), level)

    @cached_property
    def _folds(self) -> Array | None:
        """Each row's fold. Subjects are dealt out in order of value, which stratifies the folds."""
        subjects = self.design.subjects
        if subjects is None:
            return None
        ranks = np.argsort(np.argsort(self.values[_firsts(subjects)], kind="stable"))
        return np.asarray(ranks[subjects] % MOST_FOLDS)

    def classify(self, basis: Array) -> Array | None:
        """Predict each row's group by a discriminant that has not seen its subject."""
        if self._folds is None:
            return association.classify_leave_one_out(basis, self.values)
        return association.classify_by_folds(basis, self.values, self._folds)

    def prediction_error(self, basis: Array) -> float | None:
        """Return the root mean squared error of a regression that has not seen a row's subject."""
        if self._folds is None:
            return association.error_leave_one_out(basis, self.values)
        return association.error_by_folds(basis, self.values, self._folds)
