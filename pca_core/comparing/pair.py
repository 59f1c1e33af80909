"""The figures of two fits side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.comparing.facts import Facts, SideFacts, carriers, near_ties, picture
from pca_core.comparing.picture import Likeness, Plot, likeness
from pca_core.comparing.shared_rows import shared_rows, summarize_scores
from pca_core.data.two_tables import paired_by_number, paired_by_position
from pca_core.fitting.fit import Fit, share_of
from pca_core.numerics.angles import angle_between_planes, angles_between
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms, unit_columns

LEADING = 6
# A change is negligible if nothing turns by this much, and PC1's share moves by less than this.
NEGLIGIBLE_DEGREES = 2.0
NEGLIGIBLE_SHARE = 0.01
# Within these, two results differ only by rounding.
_NO_TURN = 1e-3
_NO_SHIFT = 1e-9
_PERFECT = 1 - 1e-13
# From this correlation on, the scores decide whether a component is mirrored, not the weights.
_CLEAR = 0.1


@dataclass(frozen=True, eq=False)
class Pair:
    """`names` is how a sentence introduces each side. `same_rows` says that one table was made
    from the other, so that the pairing of their rows is beyond doubt."""

    a: Fit
    b: Fit
    names: tuple[str, str]
    same_rows: bool = False

    @cached_property
    def columns(self) -> list[str]:
        """Those of either side, in the table's order."""
        if self.a.columns == self.b.columns:
            return list(self.a.columns)
        both = dict.fromkeys([*self.a.columns, *self.b.columns])
        in_order = [name for name in self.a.data.features if name in both]
        return list(dict.fromkeys([*in_order, *both]))

    @cached_property
    def weights(self) -> tuple[Array, Array]:
        """Each side's eigenvectors over `columns`."""
        if self.a.columns == self.b.columns:
            return self.a.model.vectors, self.b.model.vectors
        everything = pd.Index(self.columns)
        a, b = (np.zeros((len(everything), len(side.model.names))) for side in (self.a, self.b))
        a[everything.get_indexer(self.a.columns)] = self.a.model.vectors
        b[everything.get_indexer(self.b.columns)] = self.b.model.vectors
        return a, b

    def angles(self, size: int) -> Array:
        size = min(size, self.a.model.rank, self.b.model.rank)
        return angles_between(self.weights[0][:, :size], self.weights[1][:, :size])

    @cached_property
    def plane_angle(self) -> float | None:
        """The larger principal angle between the PC1-PC2 planes; None below rank 2."""
        if min(self.a.model.rank, self.b.model.rank) < 2:
            return None
        return angle_between_planes(self.weights[0][:, :2], self.weights[1][:, :2])

    def joint(self, most: int) -> tuple[int, Array, Array]:
        """The shared rows' count, and two factors with their centered scores' cross-products."""
        a, b = self.a, self.b
        size_a, size_b = min(a.model.rank, most), min(b.model.rank, most)
        if a.model.rows.summary is b.model.rows.summary:
            return (
                a.n_rows,
                a.model.scaled.centered_times(a.model.vectors[:, :size_a]),
                b.model.scaled.centered_times(b.model.vectors[:, :size_b]),
            )
        moments = summarize_scores(a, b, size_a, size_b)
        if moments is None:
            return 0, np.zeros((1, size_a)), np.zeros((1, size_b))
        factor = moments.factor * (moments.sd > 0)
        return moments.count, factor[:, :size_a], factor[:, size_a:]

    @cached_property
    def leading(self) -> tuple[int, Array, Array]:
        return self.joint(LEADING)

    @property
    def n_shared_rows(self) -> int:
        """How many rows both sides have."""
        return self.leading[0]

    @cached_property
    def correlations(self) -> Array:
        return correlate(*self.leading[1:])

    @cached_property
    def likeness(self) -> Likeness:
        shared, a, b = self.leading
        return likeness(_plot(self.a, a), _plot(self.b, b), shared)

    @property
    def _shares_columns(self) -> bool:
        return len(self.columns) < len(self.a.columns) + len(self.b.columns)

    @cached_property
    def change(self) -> float:
        """One figure in degrees, to sort by: the largest turn of PC1 or of the PC1-PC2 plane,
        in the weights or in the scores."""
        turns = []
        if self._shares_columns:
            turns += [self.angles(1)[0], self.plane_angle or 0]
        if self.n_shared_rows >= 2:
            weakest = min(self.likeness.agreement, abs(self.correlations[0, 0]))
            turns.append(0 if weakest > _PERFECT else np.degrees(np.arccos(weakest)))
        return float(max(turns, default=90))

    def _magnified(self) -> float | None:
        """B's eigenvalues over A's, if the two results differ in nothing else."""
        a, b = self.a, self.b
        size = min(len(a.model.shares), len(b.model.shares))
        same_shares = np.allclose(
            a.model.shares[:size], b.model.shares[:size], rtol=0, atol=_NO_SHIFT
        )
        same_rows = a.n_rows == b.n_rows == self.n_shared_rows
        if not (same_shares and same_rows and self.change < _NO_TURN):
            return None
        with np.errstate(over="ignore"):
            ratio = float((b.model.sd[0] / a.model.sd[0]) ** 2)
        if abs(ratio - 1) < _NO_SHIFT:
            return 1.0
        return ratio if 0 < ratio < np.inf else None

    @cached_property
    def facts(self) -> Facts:
        a = self.a
        b = self.b
        shared = self.n_shared_rows
        correlations = np.abs(np.diag(self.correlations))[:2] if shared >= 2 else []
        # Two columns span only one plane.
        has_plane = self._shares_columns and len(self.columns) > 2
        shift = abs(a.model.shares[0] - b.model.shares[0])
        small = self.change < NEGLIGIBLE_DEGREES and shift < NEGLIGIBLE_SHARE
        numbered = shared > 0 and not self.same_rows and paired_by_number(a.data, b.data)
        return Facts(
            a=_side_facts(a, self.names[0]),
            b=_side_facts(b, self.names[1]),
            picture=picture(self.likeness, self.correlations, shared),
            likeness=self.likeness,
            turn=float(self.angles(1)[0]) if self._shares_columns else None,
            plane_turn=self.plane_angle if has_plane else None,
            correlations=tuple(map(float, correlations)),
            n_shared_rows=shared,
            by_number=numbered and a.data.n_rows != b.data.n_rows,
            by_position=numbered and paired_by_position(a.data, b.data),
            magnified=self._magnified(),
            change=self.change,
            negligible=bool(small and self.likeness.same),
        )

    def ranks(self, component: int) -> pd.DataFrame:
        in_a, in_b = shared_rows(self.a, self.b)
        scores = {
            "A": self.a.model.scores(component + 1)[in_a, component],
            "B": self.b.model.scores(component + 1)[in_b, component] * self.signs[component],
        }
        table = pd.DataFrame(scores, self.a.model.rows.index[in_a])
        return table.rank(ascending=False, method="min").astype(int)

    @cached_property
    def signs(self) -> Array:
        """What to multiply B's components by, so that a mirror image never looks like a change."""
        a, b = self.weights
        size = min(a.shape[1], b.shape[1])
        alike = np.pad(np.einsum("ij,ij->j", a[:, :size], b[:, :size]), (0, b.shape[1] - size))
        by_scores = np.diag(self.correlations)
        clear = np.flatnonzero(np.abs(by_scores) > _CLEAR)
        alike[clear] = by_scores[clear]
        return np.where(alike < 0, -1.0, 1.0)


def correlate(a: Array, b: Array) -> Array:
    return np.asarray(np.clip(unit_columns(a).T @ unit_columns(b), -1, 1))


def _plot(fitted: Fit, shared: Array) -> Plot:
    scores = fitted.model.scaled.centered_times(
        fitted.model.vectors[:, : min(fitted.model.rank, 2)]
    )
    return Plot(shared[:, :2], column_norms(scores) / np.sqrt(fitted.n_rows - 1))


def _side_facts(fitted: Fit, name: str) -> SideFacts:
    return SideFacts(
        name=name,
        n_rows=fitted.n_rows,
        carriers=carriers(fitted),
        ties=near_ties(fitted),
        centered=share_of(fitted) == "variance",
    )
