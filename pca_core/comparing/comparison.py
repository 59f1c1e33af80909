"""Two fits, and the measures of what changed between them.

The weights are compared by angles, and the scores by correlations. Whether the picture changed is
decided from the scores alone: with other units, the weights can turn far while the plot stays.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles

from pca_core.arguments import Choice, instance
from pca_core.comparing import summary
from pca_core.comparing.facts import (
    Agreement,
    Facts,
    SideFacts,
    agreement,
    near_ties,
    picture,
)
from pca_core.data.cache import cached
from pca_core.data.dataset import same_table
from pca_core.data.derived import paired_by_number, paired_by_position
from pca_core.errors import InputError
from pca_core.fitting.cleaning import on_both_sides
from pca_core.fitting.fit import LEADING, Fit, component_names
from pca_core.fitting.outliers import dominating
from pca_core.fitting.stages import CleanedOnDask, shared_rows
from pca_core.jupyter import card
from pca_core.numerics.arrays import Array, block_slices
from pca_core.numerics.geometry import angles_between
from pca_core.numerics.moments import Moments, column_norms, summarize, unit_columns
from pca_core.steps.changes import changes_between
from pca_core.wording import percent

# From this |r| on, the signs of two components are aligned. It is a convention: below it, they
# share under a quarter of their variance, and neither sign makes the plots look alike.
ALIKE = 0.5
# Within these, two results differ only by rounding.
_NO_TURN = 1e-3
_NO_SHIFT = 1e-9
_PERFECT = 1 - 1e-13


class Comparison:
    """What differs between two fits, as `compare` returns it.

    A column that only one side has counts as weight 0 on the other. Scores are compared on the
    rows that both sides have.

    Attributes
    ----------
    a, b : Fit
    """

    def __init__(self, a: Fit, b: Fit, cause: str | None = None) -> None:
        """`cause` names what made B's table from A's, row for row, as the subject of a sentence."""
        self.a, self.b = a, b
        self._cause = cause

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit."""
        return self.a, self.b

    # The weights.

    @cached_property
    def columns(self) -> list[str]:
        """The columns of either side, in the table's order."""
        if self.a.columns == self.b.columns:
            return list(self.a.columns)
        both = dict.fromkeys([*self.a.columns, *self.b.columns])
        in_order = [name for name in self.a.data.features if name in both]
        return list(dict.fromkeys([*in_order, *both]))

    @cached_property
    def _column_index(self) -> pd.Index:
        return pd.Index(self.columns, object)

    @property
    def _shares_columns(self) -> bool:
        return len(self.columns) < len(self.a.columns) + len(self.b.columns)

    def weights(self, size: int) -> tuple[Array, Array]:
        """Return each side's first `size` eigenvectors, over the `columns` of both."""

        def over_both(side: Fit) -> Array:
            own = side.components(size).vectors[:, :size]
            if side.columns == tuple(self.columns):
                return own
            padded = np.zeros((len(self.columns), own.shape[1]))
            padded[self._column_index.get_indexer(side.columns)] = own
            return padded

        return over_both(self.a), over_both(self.b)

    def rank_within(self, size: int) -> int:
        """Count the components among the first `size` that have variance on both sides."""
        return min(self.a.rank_within(size), self.b.rank_within(size))

    @property
    def angles(self) -> pd.Series:
        """Degrees between same-numbered eigenvectors, 0 to 90, within both ranks."""
        angles = angles_between(*self.weights(min(self.a.rank, self.b.rank)))
        return pd.Series(angles, component_names(len(angles)), name="degrees")

    @cached_property
    def turn(self) -> float:
        """Degrees between the two PC1s."""
        return float(angles_between(*self.weights(1))[0])

    @cached_property
    def plane_angle(self) -> float | None:
        """The larger principal angle between the PC1-PC2 planes; None below rank 2."""
        if self.rank_within(2) < 2:
            return None
        return float(np.degrees(subspace_angles(*self.weights(2)).max()))

    # The scores.

    def _joint_scores(self, size: int) -> tuple[int, Array, Array]:
        """Return the number of shared rows, and a stand-in for each side's first `size` scores.

        The two matrices have the cross-products of the shared rows' centered scores, so they give
        the same correlations. Where both fits come from the same moments, no row is read.
        """
        a, b = self.a, self.b
        size_a, size_b = a.rank_within(size), b.rank_within(size)
        if a.moments is b.moments:
            return a.n_rows, a.score_factor(size_a), b.score_factor(size_b)
        if a.data is not b.data and (a.data.on_dask or b.data.on_dask):
            raise InputError(
                "The scores of a Dask table can be compared only between two fits of that one "
                "Dataset."
            )
        if isinstance(cleaned := a.rows.cleaned, CleanedOnDask):
            sides = [(a.rows, a.projection(size_a)), (b.rows, b.projection(size_b))]
            moments = cleaned.joint_moments(sides)
        else:
            moments = _joint_moments(a, size_a, b, size_b)
        if moments is None:
            return 0, np.zeros((1, size_a)), np.zeros((1, size_b))
        factor = moments.factor * (moments.sd > 0)
        return moments.count, factor[:, :size_a], factor[:, size_a:]

    @cached_property
    def _leading_scores(self) -> tuple[int, Array, Array]:
        """`_joint_scores` of the leading components, which most measures need."""
        if not (self.a.flipped or self.b.flipped):
            return self._joint_scores(LEADING)
        # Mirroring changes only signs, so the cached comparison of the originals spares a pass.
        shared, a, b = compare(self.a.original, self.b.original)._leading_scores  # noqa: SLF001
        return shared, a * self.a.signs(a.shape[1]), b * self.b.signs(b.shape[1])

    def _scores(self, size: int) -> tuple[int, Array, Array]:
        return self._leading_scores if size <= LEADING else self._joint_scores(size)

    @property
    def n_shared_rows(self) -> int:
        """How many rows both sides have."""
        return self._leading_scores[0]

    @cached_property
    def correlations(self) -> Array:
        """The score correlations of the leading components, A's by B's."""
        return _correlate(*self._leading_scores[1:])

    @property
    def score_correlations(self) -> pd.DataFrame:
        """A's components by B's, with the signs of `scores()`; empty without two shared rows."""
        if self.n_shared_rows < 2:
            return pd.DataFrame()
        matrix = _correlate(*self._joint_scores(max(self.a.rank, self.b.rank))[1:])
        return pd.DataFrame(matrix, *map(component_names, matrix.shape))

    @property
    def rv(self) -> float | None:
        """The RV coefficient of the first two components' scores; None without two shared rows."""
        a, b = (scores[:, :2] for scores in self._leading_scores[1:])
        if not (a.any() and b.any()):
            return None
        a, b = a / np.abs(a).max(), b / np.abs(b).max()
        return float(np.sum((a.T @ b) ** 2) / np.linalg.norm(a.T @ a) / np.linalg.norm(b.T @ b))

    def likeness(self, size: int = LEADING) -> Array:
        """Correlate same-numbered components: their scores or, without shared rows, weights."""
        shared, a, b = self._scores(size)
        if shared < 2:
            a, b = self.weights(self.rank_within(size))
        return np.diag(_correlate(a, b))

    def direction(self, component: int) -> int:
        """Return -1 if one side's component, counted from 0, must be mirrored to match the other's.

        Otherwise return 1. Components that are not alike keep their own signs.
        """
        return -1 if component in opposed(self.likeness(component + 1)) else 1

    def ranks(self, component: str = "PC1") -> pd.DataFrame:
        """Each shared row's rank in `A` and in `B`, 1 for the highest score.

        B is mirrored if their scores correlate -0.5 or less. Ties share their best rank.
        Of a Dask table, these are the rows of its sample.
        """
        names = component_names(self.rank_within(LEADING))
        if component not in names:
            names = component_names(min(self.a.rank, self.b.rank))
        k = names.index(Choice(names).checked(component, "component"))
        in_a, in_b = shared_rows(self.a.rows, self.b.rows)
        scores = {
            "A": self.a.score_array(k + 1)[in_a, k],
            "B": self.b.score_array(k + 1)[in_b, k] * self.direction(k),
        }
        table = pd.DataFrame(scores, self.a.rows.index[in_a])
        return table.rank(ascending=False, method="min").astype(int)

    # The verdict.

    def _plots(self, components: tuple[int, int]) -> tuple[Agreement, Array]:
        """Judge two score plots, and correlate their axes, A's by B's."""
        size = max(components) + 1
        shared, *scores = self._scores(size)
        drawn = [[k for k in components if k < each.shape[1]] for each in scores]
        plots = [each[:, axes] for each, axes in zip(scores, drawn, strict=True)]
        sd = [_score_sd(self.a, size)[drawn[0]], _score_sd(self.b, size)[drawn[1]]]
        sides = self.a, self.b

        def shared_scores() -> list[Array] | None:
            if not any(dominating(fitted, k) for fitted in sides for k in components):
                return None
            rows = shared_rows(self.a.rows, self.b.rows)
            return [
                fitted.score_array(fitted.rank_within(size), which)[:, axes]
                for fitted, which, axes in zip(sides, rows, drawn, strict=True)
            ]

        n_rows = max(self.a.n_rows, self.b.n_rows)
        return agreement(plots, sd, shared, n_rows, shared_scores), _correlate(*plots)

    @cached_property
    def agreement(self) -> Agreement:
        """How alike the two plots of PC1 and PC2 are."""
        return self._plots((0, 1))[0]

    @property
    def same_picture(self) -> bool:
        """Whether the PC1-PC2 plots show the same pattern, along the same axes or turned.

        Both canonical correlations of the scores must reach 0.9, also without any outliers that
        dominate an axis. Each side must share half of its rows, and on those each component must
        keep half of its spread.
        """
        return self.agreement.same

    @cached_property
    def change(self) -> float:
        """One figure in degrees, to sort by: the largest turn of PC1 or of the PC1-PC2 plane,
        in the weights or in the scores."""
        turns = [self.turn, self.plane_angle or 0] if self._shares_columns else []
        if self.n_shared_rows >= 2:
            weakest = min(self.agreement.correlation, abs(self.correlations[0, 0]))
            turns.append(0 if weakest > _PERFECT else np.degrees(np.arccos(weakest)))
        return float(max(turns, default=90))

    def _magnified(self) -> float | None:
        """Return B's eigenvalues over A's, if the two results differ in nothing else."""
        a, b = self.a, self.b
        size = min(len(a.shares), len(b.shares))
        same_shares = np.allclose(a.shares[:size], b.shares[:size], rtol=0, atol=_NO_SHIFT)
        same_rows = a.n_rows == b.n_rows == self.n_shared_rows
        if not (same_shares and same_rows and self.change < _NO_TURN):
            return None
        with np.errstate(over="ignore"):
            ratio = float((b.sd[0] / a.sd[0]) ** 2)
        if abs(ratio - 1) < _NO_SHIFT:
            return 1.0
        return ratio if 0 < ratio < np.inf else None

    @cached_property
    def causes(self) -> tuple[str, ...]:
        """Name what differs between the sides, each as the subject of a sentence."""
        a, b = self.a, self.b
        # A scenario's cause stands for all that it changed, apart from the scaling.
        other = b.recipe if self._cause is None else a.recipe.replace(scale=b.recipe.scale)
        changes = [change.subject for change in changes_between(a.recipe, other)]
        if self._cause is not None:
            changes.insert(0, self._cause)
        elif not same_table(a.data, b.data):
            changes.insert(0, "the other table")
        return tuple(dict.fromkeys(filter(None, changes)))

    def facts_on(self, components: tuple[int, int]) -> Facts:
        """Record what is true of the two plots of these components, counted from 0."""
        a, b = self.a, self.b
        shared = self.n_shared_rows
        agreed, correlations = self._plots(components)
        # Two columns span only one plane.
        has_plane = self._shares_columns and len(self.columns) > 2
        numbered = shared > 0 and self._cause is None and paired_by_number(a.data, b.data)
        return Facts(
            a=_side_facts(a, components),
            b=_side_facts(b, components),
            components=components,
            causes=self.causes,
            picture=picture(agreed, correlations, shared),
            agreement=agreed,
            correlations=tuple(np.abs(np.diag(correlations)).tolist()) if shared >= 2 else (),
            turn=self.turn if self._shares_columns else None,
            plane_turn=self.plane_angle if has_plane else None,
            n_shared_rows=shared,
            lengths_differ=numbered and a.data.n_rows != b.data.n_rows,
            paired_by_order=numbered and paired_by_position(a.data, b.data),
            magnified=self._magnified(),
        )

    @cached_property
    def facts(self) -> Facts:
        """What is true of the two plots of PC1 and PC2."""
        return self.facts_on((0, 1))

    @property
    def summary(self) -> str:
        """The answer in plain sentences, then its figures."""
        return f"{summary.comparison_headline(self.facts)} {self._details}"

    @property
    def _details(self) -> str:
        dropped = on_both_sides(self.a.losses, self.b.losses)
        return " ".join([*dropped, *summary.figures(self.facts), *summary.cautions(self.facts)])

    def __repr__(self) -> str:
        return f"A: {self.a.recipe.describe()}\nB: {self.b.recipe.describe()}\n{self.summary}"

    def _repr_html_(self) -> str:
        facts = self.facts
        sides = {"A": self.a, "B": self.b}
        table = pd.DataFrame({side: _overview(each) for side, each in sides.items()})
        return card(summary.comparison_headline(facts), [self._details], table)


def _joint_moments(a: Fit, size_a: int, b: Fit, size_b: int) -> Moments | None:
    """Summarize two fits' scores side by side, over the rows that both have."""
    in_a, in_b = shared_rows(a.rows, b.rows)
    blocks = [
        np.hstack([a.score_array(size_a, in_a[some]), b.score_array(size_b, in_b[some])])
        for some in block_slices(len(in_a), len(a.columns))
    ]
    return summarize(lambda: blocks, len(in_a), size_a + size_b) if blocks else None


def _correlate(a: Array, b: Array) -> Array:
    """Return the cosines between the columns of `a` and `b`: correlations, if they are centered."""
    return np.asarray(np.clip(unit_columns(a).T @ unit_columns(b), -1, 1))


def _score_sd(fitted: Fit, size: int) -> Array:
    """Return the spread of the scores about their means, which without centering are not 0."""
    scores = fitted.score_factor(fitted.rank_within(size))
    return np.asarray(column_norms(scores) / np.sqrt(fitted.n_rows - 1))


def _side_facts(fitted: Fit, components: tuple[int, int]) -> SideFacts:
    rank = fitted.rank_within(max(components) + 1)
    return SideFacts(
        n_rows=fitted.n_rows,
        n_axes=sum(k < rank for k in components),
        meanings=fitted.meanings(components),
        ties=near_ties(fitted),
        centered=fitted.share_of == "variance",
    )


def _overview(fitted: Fit) -> dict[str, str]:
    overview = {
        "Recipe": fitted.recipe.describe(),
        "Rows": f"{fitted.n_rows:,}",
        "Columns": f"{len(fitted.columns):,}",
    }
    for k, share in enumerate(fitted.shares[:2], 1):
        overview[f"PC{k}"] = f"{percent(share)} of the {fitted.share_of}"
    return overview


def compare(a: Fit, b: Fit) -> Comparison:
    """Compare two fits, usually of one table under two recipes."""
    instance(a, Fit, "a", "a Fit, as fit(data, recipe) returns it")
    instance(b, Fit, "b", "a Fit, as fit(data, recipe) returns it")
    a, b = _with_second_component(a), _with_second_component(b)
    # A cached comparison would keep the other table alive.
    return _compared(a, b) if a.data is b.data else Comparison(a, b)


def _with_second_component(fitted: Fit) -> Fit:
    """Extend a fit that was asked for one component, since pictures are compared on two."""
    if len(fitted.sd) >= min(2, fitted.dimensions):
        return fitted
    return Fit.of(fitted.data, fitted.recipe, 2).mirrored(fitted.flipped)


@cached(12)
def _compared(a: Fit, b: Fit) -> Comparison:
    return Comparison(a, b)


def opposed(likeness: Array) -> set[int]:
    """Return the components, counted from 0, that are alike in two fits but point opposite ways.

    `likeness` holds each component's correlation between the fits, as `Comparison.likeness` does.
    """
    return set(np.flatnonzero(likeness <= -ALIKE).tolist())
