"""A comparison, in sentences that are true for any table."""

from typing import TYPE_CHECKING

import numpy as np

from pca_core.decomposition import Fit, share_of
from pca_core.wording import correlation, count, degrees, listing, percent, ranges, spelled

if TYPE_CHECKING:
    from pca_core.comparison import Comparison

# A component is "kept" when its scores correlate this well with its namesake's.
KEPT = 0.9


def carriers(fitted: Fit, share: float = 0.8) -> list[str]:
    """The fewest columns that hold this share of PC1's squared weight, heaviest first."""
    squares = fitted._vectors[:, 0] ** 2
    order = np.argsort(-squares.round(12), kind="stable")
    needed = int(np.searchsorted(np.cumsum(squares[order]), share - 1e-9)) + 1
    return [fitted.columns[j] for j in order[:needed]]


def _who_carries(fitted: Fit, again: bool = False) -> str:
    top, subject = float(np.max(fitted._vectors[:, 0] ** 2)), "it" if again else "PC1"
    names = carriers(fitted)
    if top > 0.6:
        return (
            f"{subject} is {'almost all' if top > 0.95 else 'mostly'} {names[0]}, at {percent(top)}"
        )
    if fitted.data.ordered and len(runs := ranges(carriers(fitted, 0.5), fitted.columns)) <= 3:
        return f"half of {subject} comes from columns {listing(runs)}"
    if len(names) <= 2:
        return f"{listing(names)} share {subject}"
    return (
        f"{spelled(len(names))} columns share "
        f"{'most of ' * (len(names) < len(fitted.columns))}{subject}"
    )


def picture(c: "Comparison") -> str:
    """What happened to the plot of the rows."""
    if c.n_shared_rows < 2:
        return "The sides have no two rows in common, so only their weights can be compared."
    if c._unshared:
        return "The picture changes: rows that only {} has make most of its PC{}.".format(
            *c._unshared
        )
    r = np.abs(c._correlations)
    kept = np.diag(r)[:2] >= KEPT
    if c.same_picture:
        if kept.all():
            return "The rows keep their pattern."
        if r.shape >= (2, 2) and min(r[0, 1], r[1, 0]) >= KEPT:
            return "The rows keep their pattern, but PC1 and PC2 swap places."
        return "The rows keep their pattern, but the axes turn within it."
    if min(r.shape) == 1:
        lost = "only one side has a PC2" if max(r.shape) > 1 else "the rows line up differently"
        return (
            "The picture changes: "
            f"{lost}{'' if kept[0] or max(r.shape) == 1 else ', and PC1 differs'}."
        )
    if kept[0]:
        return "The picture changes: PC1 holds, but PC2 " + (
            "is replaced." if r[1, 1] < 0.5 else "is partly different."
        )
    if kept[1]:
        return "The picture changes: PC2 holds, but PC1 does not."
    if r[0, 1] >= KEPT or r[1, 0] >= KEPT:
        moved = "A's PC1 becomes B's PC2" if r[0, 1] >= KEPT else "A's PC2 becomes B's PC1"
        return f"The picture changes: {moved}, and the other axis is new."
    return "The picture changes: both PC1 and PC2 arrange the rows differently."


def headline(c: "Comparison") -> str:
    """For someone who does not know PCA."""
    first, second = c._names
    if c._unchanged:
        return f"No change: both sides give the same result. {_upper(_who_carries(c.a), c.a)}."
    if _who_carries(c.a) == _who_carries(c.b):
        return f"On both sides, {_who_carries(c.a)}. {picture(c)}"
    return f"{first}, {_who_carries(c.a)}. {second}, {_who_carries(c.b, again=True)}. {picture(c)}"


def _upper(sentence: str, fitted: Fit) -> str:
    """Capitalize, unless the sentence opens with a column's name."""
    return (
        sentence if sentence.startswith(carriers(fitted)[0]) else sentence[0].upper() + sentence[1:]
    )


def figures(c: "Comparison", noise: float | None = None) -> str:
    """The angles and correlations. `noise` is how far resampling alone turns PC1."""
    text = f"PC1 turns {degrees(c._angles(1)[0])}"
    if noise is not None:
        text += f"; resampling the rows alone turns it by up to {degrees(noise)}"
        text += ", judging by a sample" * bool(c.a.data._partitions)
    if c.plane_angle is not None and len(c._columns) > 2:
        text += f". The PC1-PC2 plane turns {degrees(c.plane_angle)}"
    if c.n_shared_rows >= 2:
        pairs = enumerate(np.abs(np.diag(c._correlations))[:2], 1)
        text += f". Scores correlate {listing(f'{correlation(r)} on PC{k}' for k, r in pairs)}"
        if c.n_shared_rows < max(c.a.n_rows, c.b.n_rows):
            text += f", over the {count(c.n_shared_rows, 'shared row')}"
    return text + "."


def near_ties(fitted: Fit, most: int = 2) -> list[int]:
    """Each k, from 1, whose eigenvalue is too close to the next for the two to be told apart.

    The log ratio of two eigenvalues has a standard error near 2 / sqrt(n). A tie is a ratio within
    two of those; under 1.1 always, and over 1.5 never.
    """
    limit = np.clip(np.exp(4 / np.sqrt(fitted.n_rows)), 1.1, 1.5)
    sd = fitted._sd[: min(fitted.rank, most + 1)]
    return [k for k in range(1, len(sd)) if sd[k - 1] < np.sqrt(limit) * sd[k]]


def cautions(c: "Comparison") -> list[str]:
    sentences, tied = [], (near_ties(c.a), near_ties(c.b))
    for where, ties in (
        {"On both sides": tied[0]} if tied[0] == tied[1] else {"In A": tied[0], "In B": tied[1]}
    ).items():
        if ties:
            names = listing(f"PC{k}" for k in range(ties[0], ties[-1] + 2))
            whole = "their plane" if len(ties) == 1 else "their common space"
            sentences.append(
                f"{where}, {names} nearly tie: they can swap or spin, and only {whole} is "
                "meaningful."
            )
    if sides := [
        name for name, side in zip("AB", (c.a, c.b), strict=True) if share_of(side) != "variance"
    ]:
        sentences.append(
            f"Without centering, the percentages in {listing(sides)} are shares of the sum of "
            "squares, not of variance."
        )
    return sentences


def in_detail(c: "Comparison", noise: float | None = None) -> str:
    """What follows the headline."""
    return " ".join([figures(c, noise), *cautions(c)])


def effect(c: "Comparison") -> str:
    """How much one fix or one step matters."""
    if c._unchanged:
        return "None: the result stays the same."
    if c._negligible:
        return f"Negligible: nothing in PC1 or PC2 turns by more than {degrees(c.change)}."
    return f"{picture(c)} {figures(c)}"
