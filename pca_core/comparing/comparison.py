"""Two fits -> what changed between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.comparing import facts, verdict
from pca_core.comparing.picture import Likeness, Plot, likeness, unit_columns
from pca_core.data.dataset import Dataset, rows_are_numbered
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, component_names, fit, share_of
from pca_core.numerics.angles import angle_between_planes, angles_between
from pca_core.numerics.moments import Array, Moments, column_norms, summarize
from pca_core.numerics.positions import block_slices
from pca_core.steps.recipe import STEPS
from pca_core.wording import capitalized

LEADING = 6
# A change is negligible if nothing turns by this much, and PC1's share moves by less than this.
NEGLIGIBLE_DEGREES = 2.0
NEGLIGIBLE_SHARE = 0.01
# Within these, two results differ only by rounding.
_NO_TURN = 1e-3
_NO_SHIFT = 1e-9
_LONGEST_NAME = 40


class Comparison:
    """What differs between two fits, as `compare` returns it.

    A column that only one side has counts as weight 0 on the other. Scores are compared on the
    rows that both sides have.

    Attributes
    ----------
    a, b : Fit
    """

    def __init__(self, a: Fit, b: Fit, names: tuple[str, str] | None = None) -> None:
        self.a, self.b = a, b
        self._names = names or _side_names(a, b)

    @cached_property
    def _columns(self) -> list[str]:
        both = dict.fromkeys([*self.a.columns, *self.b.columns])
        in_order = [name for name in self.a.data.features if name in both]
        return list(dict.fromkeys([*in_order, *both]))

    @cached_property
    def _weights(self) -> tuple[Array, Array]:
        if self.a.columns == self.b.columns:
            return self.a._vectors, self.b._vectors
        everything = pd.Index(self._columns)
        a, b = (np.zeros((len(everything), len(side._names))) for side in (self.a, self.b))
        a[everything.get_indexer(self.a.columns)] = self.a._vectors
        b[everything.get_indexer(self.b.columns)] = self.b._vectors
        return a, b

    def _angles(self, size: int) -> Array:
        size = min(size, self.a.rank, self.b.rank)
        return angles_between(self._weights[0][:, :size], self._weights[1][:, :size])

    @property
    def angles(self) -> pd.Series:
        """Degrees between same-numbered eigenvectors, 0 to 90, within both ranks."""
        angles = self._angles(self.a.rank)
        return pd.Series(angles, component_names(len(angles)), name="degrees")

    @cached_property
    def plane_angle(self) -> float | None:
        """The larger principal angle between the PC1-PC2 planes; None below rank 2."""
        if min(self.a.rank, self.b.rank) < 2:
            return None
        return angle_between_planes(self._weights[0][:, :2], self._weights[1][:, :2])

    def _joint(self, most: int) -> tuple[int, Array, Array]:
        """The shared rows' count, and two factors with their centered scores' cross-products."""
        a, b = self.a, self.b
        size_a, size_b = min(a.rank, most), min(b.rank, most)
        if a._rows.summary is b._rows.summary:
            return (
                a.n_rows,
                a._scaled.centered_factor @ a._vectors[:, :size_a],
                b._scaled.centered_factor @ b._vectors[:, :size_b],
            )
        moments = _summarize_scores(a, b, size_a, size_b)
        if moments is None:
            return 0, np.zeros((1, size_a)), np.zeros((1, size_b))
        factor = moments.factor * (moments.sd > 0)
        return moments.count, factor[:, :size_a], factor[:, size_a:]

    @cached_property
    def _leading(self) -> tuple[int, Array, Array]:
        return self._joint(LEADING)

    @property
    def n_shared_rows(self) -> int:
        """How many rows both sides have."""
        return self._leading[0]

    @cached_property
    def _correlations(self) -> Array:
        return _correlate(*self._leading[1:])

    @property
    def score_correlations(self) -> pd.DataFrame:
        """A's components by B's, with the signs of `scores()`; empty without two shared rows."""
        if self.n_shared_rows < 2:
            return pd.DataFrame()
        most = max(self.a.rank, self.b.rank)
        matrix = self._correlations if most <= LEADING else _correlate(*self._joint(most)[1:])
        return pd.DataFrame(matrix, *map(component_names, matrix.shape))

    @property
    def rv(self) -> float | None:
        """The RV coefficient of the first two components' scores; None without two shared rows."""
        a, b = (scores[:, :2] for scores in self._leading[1:])
        if not (a.any() and b.any()):
            return None
        a, b = a / np.abs(a).max(), b / np.abs(b).max()
        return float(np.sum((a.T @ b) ** 2) / np.linalg.norm(a.T @ a) / np.linalg.norm(b.T @ b))

    @cached_property
    def _likeness(self) -> Likeness:
        shared, a, b = self._leading
        return likeness(_plot(self.a, a), _plot(self.b, b), shared)

    @property
    def same_picture(self) -> bool:
        """Whether both canonical correlations of the PC1-PC2 scores are at least 0.9, and neither
        component loses half its spread without the rows that only one side has."""
        return self._likeness.same

    @property
    def _shares_columns(self) -> bool:
        return len(self._columns) < len(self.a.columns) + len(self.b.columns)

    @cached_property
    def change(self) -> float:
        """One figure in degrees, to sort by: the largest turn of PC1 or of the PC1-PC2 plane,
        in the weights or in the scores."""
        turns = []
        if self._shares_columns:
            turns += [self._angles(1)[0], self.plane_angle or 0]
        if self.n_shared_rows >= 2:
            weakest = min(self._likeness.agreement, abs(self._correlations[0, 0]))
            turns.append(0 if weakest > 1 - 1e-13 else np.degrees(np.arccos(weakest)))
        return float(max(turns, default=90))

    def _magnified(self) -> float | None:
        """B's eigenvalues over A's, if the two results differ in nothing else."""
        a, b = self.a, self.b
        size = min(len(a._shares), len(b._shares))
        same_shares = np.allclose(a._shares[:size], b._shares[:size], rtol=0, atol=_NO_SHIFT)
        same_rows = a.n_rows == b.n_rows == self.n_shared_rows
        if not (same_shares and same_rows and self.change < _NO_TURN):
            return None
        with np.errstate(over="ignore"):
            ratio = float((b._sd[0] / a._sd[0]) ** 2)
        if abs(ratio - 1) < _NO_SHIFT:
            return 1.0
        return ratio if 0 < ratio < np.inf else None

    @cached_property
    def _facts(self) -> facts.Facts:
        a, b, shared = self.a, self.b, self.n_shared_rows
        correlations = np.abs(np.diag(self._correlations))[:2] if shared >= 2 else []
        # Two columns span only one plane.
        has_plane = self._shares_columns and len(self._columns) > 2
        shift = abs(a._shares[0] - b._shares[0])
        small = self.change < NEGLIGIBLE_DEGREES and shift < NEGLIGIBLE_SHARE
        numbered = rows_are_numbered(a.data) and rows_are_numbered(b.data)
        return facts.Facts(
            a=_side_facts(a, self._names[0]),
            b=_side_facts(b, self._names[1]),
            picture=facts.picture(self._likeness, self._correlations, shared),
            likeness=self._likeness,
            turn=float(self._angles(1)[0]) if self._shares_columns else None,
            plane_turn=self.plane_angle if has_plane else None,
            correlations=tuple(map(float, correlations)),
            n_shared_rows=shared,
            by_number=numbered and shared > 0 and a.data.n_rows != b.data.n_rows,
            magnified=self._magnified(),
            change=self.change,
            negligible=bool(small and self.same_picture),
        )

    @cached_property
    def _signs(self) -> Array:
        """What to multiply B's components by, so that a mirror image never looks like a change."""
        a, b = self._weights
        size = min(a.shape[1], b.shape[1])
        likeness = np.pad(np.einsum("ij,ij->j", a[:, :size], b[:, :size]), (0, b.shape[1] - size))
        by_scores = np.diag(self._correlations)
        clear = np.flatnonzero(np.abs(by_scores) > 0.1)
        likeness[clear] = by_scores[clear]
        return np.where(likeness < 0, -1.0, 1.0)

    @property
    def summary(self) -> str:
        """The answer in plain sentences, then its figures."""
        return f"{verdict.headline(self._facts)} {verdict.in_detail(self._facts)}"

    def __repr__(self) -> str:
        return f"A: {self.a.recipe.describe()}\nB: {self.b.recipe.describe()}\n{self.summary}"


def _correlate(a: Array, b: Array) -> Array:
    return np.asarray(np.clip(unit_columns(a).T @ unit_columns(b), -1, 1))


def _plot(fitted: Fit, shared: Array) -> Plot:
    scores = fitted._scaled.centered_factor @ fitted._vectors[:, : min(fitted.rank, 2)]
    return Plot(shared[:, :2], column_norms(scores) / np.sqrt(fitted.n_rows - 1))


def _side_facts(fitted: Fit, name: str) -> facts.SideFacts:
    return facts.SideFacts(
        name=name,
        n_rows=fitted.n_rows,
        carriers=facts.carriers(fitted),
        ties=facts.near_ties(fitted),
        centered=share_of(fitted) == "variance",
    )


def _counts_from_one(data: Dataset, other: Dataset) -> bool:
    """Whether this table numbers its rows from 1 where the other numbers them from 0.

    A DataFrame that starts at 1 may just have lost its first row, so it must be equally long.
    """
    if not (rows_are_numbered(data) and rows_are_numbered(other)):
        return False
    if data.frame.index.min() != 1 or other.frame.index.min() != 0:
        return False
    return data._numbered_by_reader or data.n_rows == other.n_rows


def _names_beside(fitted: Fit, other: Fit) -> pd.Index:
    """A fit's row names, in the form in which they can be matched with another table's."""
    names = fitted._rows.index
    if _counts_from_one(fitted.data, other.data):
        return names - 1
    return names if names.dtype.kind == other._rows.index.dtype.kind else names.astype(str)


def shared_rows(a: Fit, b: Fit) -> tuple[Array, Array]:
    """Where the rows that both fits have are, among each one's own rows."""
    if a.data is b.data:
        place = np.full(len(a.data.frame), -1)
        place[b._rows.positions] = np.arange(len(b._rows.positions))
        in_b = place[a._rows.positions]
    else:
        in_b = _names_beside(b, a).get_indexer(_names_beside(a, b))
    return np.flatnonzero(in_b >= 0), in_b[in_b >= 0]


def _summarize_scores(a: Fit, b: Fit, size_a: int, size_b: int) -> Moments | None:
    if a.data._partitions or b.data._partitions:
        from pca_core.fitting import dask_rows as cluster

        return cluster.summarize_scores(a, b, size_a, size_b)
    in_a, in_b = shared_rows(a, b)
    if not len(in_a):
        return None
    blocks = [
        np.hstack(
            [
                a._project(a._rows.take(in_a[some]), size_a),
                b._project(b._rows.take(in_b[some]), size_b),
            ]
        )
        for some in block_slices(len(in_a), len(a.columns))
    ]
    return summarize(lambda: blocks, len(in_a), size_a + size_b)


def _same_table(a: Dataset, b: Dataset) -> bool:
    if a is b:
        return True
    return (a.n_rows, a.features) == (b.n_rows, b.features) and a.fingerprint == b.fingerprint


def _side_names(a: Fit, b: Fit) -> tuple[str, str]:
    """How a sentence introduces each side: by its step, if nothing else differs."""
    differing = [step for step in STEPS if step.differs(a.recipe, b.recipe)]
    if len(differing) != 1 or not _same_table(a.data, b.data):
        return "In A", "In B"
    first, second = differing[0].words(a.recipe), differing[0].words(b.recipe)
    if first == second or max(len(first), len(second)) > _LONGEST_NAME:
        return "In A", "In B"
    if differing[0].key == "scale":
        return capitalized(first), capitalized(second)
    return f"In A ({first})", f"In B ({second})"


def compare(a: Fit, b: Fit) -> Comparison:
    """Compare two fits, usually of one table under two recipes."""
    if a.data is not b.data:
        return Comparison(a, b)
    return a.data._results.get(("compare", a.recipe, b.recipe), lambda: Comparison(a, b))


@dataclass(frozen=True)
class StepEffect:
    """One of B's steps, applied to A alone. `comparison` is None if `problem` prevents that."""

    words: str
    comparison: Comparison | None
    problem: str = ""


def step_effects(comparison: Comparison) -> list[StepEffect]:
    """What each step that differs does on its own, largest first."""
    a, b = comparison.a, comparison.b

    def measure() -> Iterable[StepEffect]:
        for step in STEPS:
            if step.differs(a.recipe, b.recipe):
                words = f"{step.title}: {step.words(b.recipe)}"
                try:
                    yield StepEffect(
                        words, compare(a, fit(a.data, step.copied(b.recipe, a.recipe)))
                    )
                except InputError as error:
                    yield StepEffect(words, None, str(error))

    return sorted(measure(), key=lambda e: -e.comparison.change if e.comparison else 1)
