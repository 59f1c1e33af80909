"""Steps that remove the effect of a label, such as a batch or a continuous covariate."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import sparse

from pca_core.arguments import Label, Labels
from pca_core.data.labels import AMOUNT, GROUPS
from pca_core.data.limits import MAX_REGRESSION_GROUPS
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import Profile, group_sums, join_profiles, profile
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Family,
    Fault,
    Learned,
    Rows,
    Step,
    Unfit,
    add_up,
    refuse_lone_rows,
)
from pca_core.wording import count, few, listing

# An eigenvalue of the design's cross-products below this share of the largest counts as 0.
_RANK_TOLERANCE = 1e-11


@dataclass(frozen=True, eq=False)
class _ByGroup:
    """Each group's number of rows, and its column sums or means as a row of `values`."""

    groups: pd.Index
    sizes: Array
    values: Array


def _among(known: pd.Index, label: str, block: Block, lacks: str) -> Array:
    """Find each row's group among the `known` ones. `lacks` words the refusal of any other."""
    codes, groups = block.labels.groups(label, block.positions)
    found = known.get_indexer(pd.Index(groups, object))
    if (found < 0).any():
        reason = f"fit {lacks} {label} = {listing(groups[found < 0])}"
        raise Unfit(f"The {reason}.", fault=Fault(found[codes] < 0, f"the {reason}"))
    return np.asarray(found[codes])


def _add_groups(parts: list[_ByGroup]) -> _ByGroup:
    if len(parts) == 1:
        return parts[0]
    codes, groups = pd.factorize(np.concatenate([part.groups for part in parts]))
    sizes = np.bincount(codes, np.concatenate([part.sizes for part in parts]))
    sums = group_sums(np.vstack([part.values for part in parts]), codes, len(groups))
    return _ByGroup(pd.Index(groups, object), sizes, sums)


@dataclass(frozen=True, repr=False)
class CenterWithin(Step):
    """Subtracts from each row the mean of its group."""

    label: Annotated[str, Label(label="The groups of")]

    title = "Center within"
    family = Family.EFFECTS
    assumes = "the groups differ only by accident, as batches do"
    centers_columns = True
    linear = True

    @property
    def short_name(self) -> str:
        return f"{self.title} {self.label}"

    def describe(self) -> str:
        return f"centered within {self.label}"

    def usual_name(self) -> str:
        return f"mean centering within each level of {self.label}"

    def learn(self, rows: Rows) -> Learned:
        rows.labels.column(self.label)
        first = rows.reduce(self._sums, _add_groups)
        refuse_lone_rows(self, self.label, first.groups[first.sizes == 1].tolist(), rows)
        rough = replace(first, values=first.values / first.sizes[:, None])
        # A second round removes the rounding of the first, which a large offset would magnify.
        left = rows.reduce(partial(self._residual_sums, rough), _add_groups)
        means = replace(rough, values=rough.values + left.values / left.sizes[:, None])
        return Learned(
            partial(self._subtract, means),
            invert=partial(self._add, means),
            size=rounding.subtracted,
        )

    def _sums(self, block: Block) -> _ByGroup:
        codes, groups = block.labels.groups(self.label, block.positions)
        sums = group_sums(block.values, codes, len(groups))
        return _ByGroup(pd.Index(groups, object), np.bincount(codes), sums)

    def _residual_sums(self, means: _ByGroup, block: Block) -> _ByGroup:
        return self._sums(replace(block, values=self._subtract(means, block)))

    def _group_means(self, means: _ByGroup, block: Block) -> Array:
        return np.asarray(means.values[_among(means.groups, self.label, block, "has no mean for")])

    def _subtract(self, means: _ByGroup, block: Block) -> Array:
        return np.asarray(block.values - self._group_means(means, block))

    def _add(self, means: _ByGroup, block: Block) -> Array:
        return np.asarray(block.values + self._group_means(means, block))


@dataclass(frozen=True, eq=False)
class _Term:
    """One predictor of the regression: a factor with `levels`, or else a continuous covariate.

    A covariate is standardized by its `mean` and `spread`. `alone` names a factor's levels that
    have only one row.
    """

    column: str
    levels: pd.Index | None = None
    alone: tuple[str, ...] = ()
    mean: float = 0.0
    spread: float = 1.0

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels) - 1

    def describe(self) -> str:
        return "a linear trend" if self.levels is None else count(len(self.levels), "group")

    @property
    def contrasts(self) -> sparse.csr_array:
        """The matrix that takes `indicators` to columns of the design: sum-to-zero, for groups."""
        if self.levels is None:
            return sparse.csr_array(np.ones((1, 1)))
        last = sparse.csr_array(-np.ones((1, self.width)))
        return sparse.csr_array(sparse.vstack([sparse.eye_array(self.width), last]))

    def indicators(self, block: Block) -> sparse.csr_array:
        """One entry for each row: a 1 in its group's column, or its standardized covariate."""
        if self.levels is None:
            values = _covariate(self.column, block)
            return sparse.csr_array((values[:, None] - self.mean) / self.spread)
        found = _among(self.levels, self.column, block, "knows no effect of")
        n = len(found)
        return sparse.csr_array((np.ones(n), (np.arange(n), found)), (n, len(self.levels)))


def _covariate(column: str, block: Block) -> Array:
    values = block.labels.amounts(column, block.positions)
    empty = np.isnan(values)
    if empty.any():
        raise Unfit(
            f"{column} has no number in {count(int(empty.sum()), 'row')} "
            f"({listing(block.names[empty])}), so its effect there is unknown. Exclude such rows.",
            fault=Fault(empty, f"no number in {column}"),
        )
    return values


def _covariate_profile(column: str, block: Block) -> Profile:
    return profile(_covariate(column, block)[:, None])


def _group_sizes(column: str, block: Block) -> Counter[str]:
    codes, groups = block.labels.groups(column, block.positions)
    return Counter(dict(zip(groups, np.bincount(codes).tolist(), strict=True)))


def _add_counts(parts: list[Counter[str]]) -> Counter[str]:
    return sum(parts, Counter())


def _term(column: str, rows: Rows) -> _Term:
    if rows.labels.is_guessed(column):
        rows.labels.dates(column)  # Dates that read two ways must not pass for groups.
    if rows.labels.is_continuous(column):
        values = rows.reduce(partial(_covariate_profile, column), join_profiles)
        return _Term(column, mean=float(values.mean[0]), spread=float(values.sd[0]) or 1.0)
    sizes = rows.reduce(partial(_group_sizes, column), _add_counts)
    levels = sorted(sizes)
    if len(levels) > MAX_REGRESSION_GROUPS:
        raise Unfit(
            f"{column} has {len(levels):,} groups, and a regression takes at most "
            f"{MAX_REGRESSION_GROUPS:,}. Center within its groups instead."
        )
    return _Term(column, pd.Index(levels, object), tuple(k for k in levels if sizes[k] == 1))


def _guess_note(term: _Term) -> str:
    taken = "an amount, with one slope" if term.levels is None else term.describe()
    other = GROUPS if term.levels is None else AMOUNT
    return (
        f"{term.column} was taken as {taken}. If that is wrong, say so on the Data page, or with "
        f"labels={{{term.column!r}: {other!r}}}."
    )


def _design(terms: Sequence[_Term], block: Block) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the design matrix as indicators and contrasts, whose product it is.

    Both are sparse, however many groups there are. The intercept comes last.
    """
    intercept = sparse.csr_array(np.ones((len(block.values), 1)))
    indicators = sparse.hstack([*(term.indicators(block) for term in terms), intercept])
    contrasts = sparse.block_diag([*(term.contrasts for term in terms), sparse.eye_array(1)])
    return sparse.csr_array(indicators), sparse.csr_array(contrasts)


def _design_products(terms: Sequence[_Term], block: Block) -> Array:
    """Return a block's part of X'X, where X is the design matrix."""
    indicators, contrasts = _design(terms, block)
    return np.asarray((contrasts.T @ (indicators.T @ indicators) @ contrasts).toarray())


def _residual_products(terms: Sequence[_Term], effects: Array, block: Block) -> Array:
    """Return a block's part of X'R, where R has the residuals from these effects."""
    indicators, contrasts = _design(terms, block)
    residuals = block.values - indicators @ (contrasts @ effects)
    return np.asarray(contrasts.T @ (indicators.T @ residuals))


def _rank(products: Array) -> int:
    if not products.size:
        return 0
    return int(np.linalg.matrix_rank(products, rtol=_RANK_TOLERANCE, hermitian=True))


def _add_effect(term: _Term, effects: Array, block: Block) -> Array:
    return np.asarray(block.values + term.indicators(block) @ (term.contrasts @ effects))


@dataclass(frozen=True, repr=False)
class RegressOut(Step):
    """Subtracts the fitted effect of groups or a covariate, as limma's `removeBatchEffect` does.

    The effects of the columns in `keep` are fitted too, and stay. New rows need no such column.
    """

    column: Annotated[str, Label(label="The effect of")]
    keep: Annotated[
        Collection[str],
        Labels(
            label="Sparing the effect of",
            help="This can create the very separation that it spares.",
        ),
    ] = ()

    title = "Regress out"
    family = Family.EFFECTS
    assumes = "the column shifts the values, and by the same amount in every other group"
    linear = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.column in self.keep:
            raise InputError(f"The effect of {self.column} cannot be both removed and kept.")

    @property
    def short_name(self) -> str:
        return f"{self.title} {self.column}"

    def describe(self, taken_as: str = "") -> str:
        kept = f", keeping {few(self.keep, 'label')}" if self.keep else ""
        how = f" ({taken_as})" if taken_as else ""
        return f"effect of {self.column} removed{how}{kept}"

    def usual_name(self, taken_as: str = "") -> str:
        effect = f"{self.column} ({taken_as})" if taken_as else self.column
        kept = f" (preserving that of {listing(self.keep, len(self.keep))})" if self.keep else ""
        return f"removal of the effect of {effect} by linear regression{kept}"

    def _check_design(self, products: Array, width: int, rows: Rows) -> None:
        """Refuse a design in which the effect is confounded, or that leaves no residual.

        `products` is X'X, and its first `width` columns belong to the effect to remove.
        """
        rank = _rank(products)
        if rank < _rank(products[:width, :width]) + _rank(products[width:, width:]):
            raise Unfit(
                f"{self.column} cannot be told apart from {listing(self.keep)}: some of its groups "
                "are theirs, so one cannot be removed while the other is kept. Keep fewer, or "
                f"leave {self.column} in.",
                [],
            )
        if rank >= rows.count and not rows.drawn:
            raise Unfit(
                f"There is an effect to fit for each of the {rows.count:,} rows, so removing "
                f"{self.column} would leave nothing of them. Choose a label with fewer groups.",
                [],
            )

    def learn(self, rows: Rows) -> Learned:
        terms = [_term(column, rows) for column in (self.column, *self.keep)]
        products = rows.reduce(partial(_design_products, terms), add_up)
        self._check_design(products, terms[0].width, rows)
        refuse_lone_rows(self, self.column, terms[0].alone, rows)
        inverse = np.linalg.pinv(products, rtol=_RANK_TOLERANCE, hermitian=True)
        effects = np.zeros((len(products), len(rows.columns)))
        # A second round removes the rounding of the first, which a large offset would magnify.
        for _ in range(2):
            effects = effects + inverse @ rows.reduce(
                partial(_residual_products, terms, effects), add_up
            )
        removed = effects[: terms[0].width]
        return Learned(
            partial(_add_effect, terms[0], -removed),
            invert=partial(_add_effect, terms[0], removed),
            size=rounding.subtracted,
            description=self.describe(terms[0].describe()),
            usual_name=self.usual_name(terms[0].describe()),
            notes=tuple(_guess_note(term) for term in terms if rows.labels.is_guessed(term.column)),
        )
