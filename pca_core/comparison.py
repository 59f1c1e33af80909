"""Two fits -> what changed between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core import verdict
from pca_core.decomposition import Fit, component_names, fit
from pca_core.errors import InputError
from pca_core.moments import Array, Moments, block_slices, column_norms, summarize
from pca_core.recipe import STEPS
from pca_core.spectrum import angle_between_planes, angles_between
from pca_core.wording import capitalized

# Two score plots are the same picture when both canonical correlations reach this.
SAME_PICTURE = 0.9
LEADING = 6
NEGLIGIBLE_DEGREES = 2.0


def unit_columns(matrix: Array) -> Array:
    norms = column_norms(matrix)
    return np.asarray(matrix / np.where(norms > 0, norms, 1))


def agreement(a: Array, b: Array) -> float:
    """The smaller canonical correlation of two centered score sets; 0 if a dimension is lost."""
    spans = []
    for scores in (a, b):
        left, values, _ = np.linalg.svd(unit_columns(scores), full_matrices=False)
        spans.append(left[:, values > 1e-7])
    if spans[0].shape[1] != spans[1].shape[1] or not spans[0].size:
        return 0.0
    return min(float(np.linalg.svd(spans[0].T @ spans[1], compute_uv=False)[-1]), 1.0)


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
    def _agreement(self) -> float:
        return agreement(self._leading[1][:, :2], self._leading[2][:, :2])

    @cached_property
    def _unshared(self) -> tuple[str, int] | None:
        """A side and a component, from 1, that mostly show rows which the other side lacks."""
        shared = self.n_shared_rows
        for name, side, scores in zip("AB", (self.a, self.b), self._leading[1:], strict=True):
            if 2 <= shared < side.n_rows:
                own = column_norms(
                    side._scaled.centered_factor @ side._vectors[:, :2][:, : side.rank]
                )
                left = column_norms(scores[:, :2]) * np.sqrt((side.n_rows - 1) / (shared - 1))
                if (shrunk := left < own / 2).any():
                    return name, int(shrunk.argmax()) + 1
        return None

    @property
    def same_picture(self) -> bool:
        """Whether both canonical correlations of the PC1-PC2 scores are at least 0.9, and neither
        component loses half its spread without the rows that only one side has."""
        return self._agreement >= SAME_PICTURE and not self._unshared

    @cached_property
    def change(self) -> float:
        """One figure in degrees, to sort by: the largest turn of PC1 or of the PC1-PC2 plane,
        in the weights or in the scores."""
        turns = [self._angles(1)[0], self.plane_angle or 0]
        if self.n_shared_rows >= 2:
            weakest = min(self._agreement, abs(self._correlations[0, 0]))
            turns.append(0 if weakest > 1 - 1e-13 else np.degrees(np.arccos(weakest)))
        return float(max(turns))

    @property
    def _unchanged(self) -> bool:
        size = min(len(self.a._shares), len(self.b._shares))
        same_shares = np.allclose(self.a._shares[:size], self.b._shares[:size], rtol=0, atol=1e-9)
        return same_shares and self.change < 1e-3 and self.n_shared_rows >= 2

    @property
    def _negligible(self) -> bool:
        shift = abs(self.a._shares[0] - self.b._shares[0])
        return bool(self.change < NEGLIGIBLE_DEGREES and shift < 0.01)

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
        return f"{verdict.headline(self)} {verdict.in_detail(self)}"

    def __repr__(self) -> str:
        return f"A: {self.a.recipe.describe()}\nB: {self.b.recipe.describe()}\n{self.summary}"


def _correlate(a: Array, b: Array) -> Array:
    return np.asarray(np.clip(unit_columns(a).T @ unit_columns(b), -1, 1))


def shared_rows(a: Fit, b: Fit) -> tuple[Array, Array]:
    """Where the rows that both fits have are, among each one's own rows."""
    if a.data is b.data:
        place = np.full(len(a.data.frame), -1)
        place[b._rows.positions] = np.arange(len(b._rows.positions))
        in_b = place[a._rows.positions]
    else:
        in_b = b._rows.index.get_indexer(a._rows.index)
    return np.flatnonzero(in_b >= 0), in_b[in_b >= 0]


def _summarize_scores(a: Fit, b: Fit, size_a: int, size_b: int) -> Moments | None:
    if a.data._partitions or b.data._partitions:
        from pca_core import cluster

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


def _side_names(a: Fit, b: Fit) -> tuple[str, str]:
    """Each side by what sets it apart, if that is short."""
    differing = [step for step in STEPS if step.differs(a.recipe, b.recipe)]
    first, second = (", ".join(step.words(side.recipe) for step in differing) for side in (a, b))
    if len(differing) != 1 or first == second or max(len(first), len(second)) > 40:
        return "In A", "In B"
    # Such a phrase can begin with a column's name, which must stay as typed.
    nouns = ("units", "codes", "transform", "normalize", "difference")
    lead = "With " if differing[0].key in nouns else ""
    return (
        lead + first if lead and differing[0].active(a.recipe) else capitalized(first),
        lead + second if lead and differing[0].active(b.recipe) else capitalized(second),
    )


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
