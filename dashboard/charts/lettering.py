"""Fit names into a chart: wrap or shorten them, and place them beside their arrows and dots."""

import os
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pca_core.data.names import unique_names
from pca_core.numerics.arrays import Array

# In ems, for a font as wide as Arial. The page's own is narrower.
_WIDTHS = {
    **dict.fromkeys(" .,:;'|!()[]/-fijlrtI", 0.31),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw", 0.7),
    **dict.fromkeys("mMW%…@", 0.95),
}
_USUAL_WIDTH = 0.56
# From here on, Unicode has the square characters of East Asian scripts.
_SQUARE = "\u2e80"
# A name is whole up to this many characters.
_LONGEST = 64
_LINE_LENGTH = 34

# The places that a label tries: seven distances from its anchor, in sixteen directions.
_GAPS = np.repeat([7.0, 20, 36, 56, 82, 115, 150], 16)
_TURNS = np.tile(np.arange(16) * np.pi / 8, 7)
_WAYS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
# What a label costs for each dot that it touches, in pixels of distance from its anchor.
_PER_DOT = 14
_PER_CONFUSION = 35
# More than any place without a crossing costs.
_PER_CROSSING = 1e6
# The most that a place costs if it is close by and clear.
_CLEAR = 48
# A label that finds no place near its anchor tries a grid with this many places each way.
_GRID = 24
# The placing starts again with the labels first that others had shut in, until this many were.
_MOST_SHUT_IN = 8
_DOT_RADIUS = 4
# A label keeps this far from the edge, or its halo would erase a piece of the axis.
_INSET = 4
# A label further than this from its anchor gets a line.
_ADJACENT = 11
_BETWEEN_LABELS = np.array([6.0, 1.0])


def text_width(text: str, size: float) -> float:
    """Estimate the width of a text in pixels, at a font size."""
    return size * sum(1 if c >= _SQUARE else _WIDTHS.get(c, _USUAL_WIDTH) for c in text)


def _shortened(name: str, others: Iterable[str], most: int) -> str:
    if len(name) <= most:
        return name
    shared = max((len(os.path.commonprefix([name, each])) for each in others), default=0)  # noqa: RUF071
    if shared < most / 2:
        return name[: most - 1].rstrip() + "…"
    # Its beginning says nothing, so it starts at the word in which it differs, or a little before.
    earliest = min(shared, len(name) - most + 1)
    starts = [k + 1 for k in range(shared) if not name[k].isalnum() and shared - k < most / 2]
    start = starts[-1] if starts else shared
    if earliest < start:
        start = next((k + 1 for k in range(earliest - 1, start) if name[k] == " "), earliest)
    rest = name[start:]
    return "…" + (rest if len(rest) < most else rest[: most - 2].rstrip() + "…")


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Shorten each name to about `most` characters, keeping what tells it from the others."""
    ordered = sorted(set(names))
    short = [
        _shortened(name, [*ordered[max(k - 1, 0) : k], *ordered[k + 1 : k + 2]], most)
        for k, name in enumerate(ordered)
    ]
    return dict(zip(ordered, unique_names(short)[0], strict=True))


def whole_words(name: str, pixels: float, size: float) -> str:
    """Return a name, or as many of its first words as fit into `pixels`. There may be none."""
    cuts = [name[: word.end()] + "…" for word in re.finditer(r"[^\s_]+(?=[\s_])", name)]
    return next((cut for cut in [name, *cuts[::-1]] if text_width(cut, size) <= pixels), "")


def lines_of(text: str, length: int) -> list[str]:
    return textwrap.wrap(text, max(length, 1)) or [""]


def wrapped_names(names: Iterable[str]) -> dict[str, str]:
    """Break each name into lines, for an axis."""
    short = short_names(names, _LONGEST)
    wrapped = ["\n".join(lines_of(name, _LINE_LENGTH)) for name in short.values()]
    return dict(zip(short, unique_names(wrapped)[0], strict=True))


@dataclass(frozen=True, eq=False)
class Label:
    """A label's middle and the end of its leader line, as offsets from its anchor in pixels.

    The leader of a label that plainly belongs to its anchor has no length. A label `crosses`
    if a line passes through it, or its leader through another label.
    """

    offset: Array
    leader: Array
    crosses: bool


def _distances(points: Array, middles: Array, half: Array) -> Array:
    """The distance from each box to each point."""
    outside = np.maximum(np.abs(points - middles[:, None]) - half, 0)
    return np.asarray(np.hypot(outside[..., 0], outside[..., 1]))


def _touched(points: Array, middles: Array, half: Array) -> Array:
    """Count the points in each box. `half` is a box's half size, or has a column per point."""
    across = np.abs(points[:, :1] - middles[:, 0]) < np.reshape(half[0], (-1, 1))
    down = np.abs(points[:, 1:] - middles[:, 1]) < np.reshape(half[1], (-1, 1))
    return np.asarray(np.count_nonzero(across & down, axis=0))


def _crossed(starts: Array, ends: Array, middles: Array, halves: Array) -> Array:
    """Return whether each line segment, down, passes through each box, across.

    They are apart if the x axis, the y axis or the segment's normal separates them.
    """
    run, rise = ((ends - starts) / 2).T[..., None]
    x, y = ((starts + ends) / 2).T[..., None] - middles.T[:, None]
    width, height = halves.T
    return np.asarray(
        (np.abs(x) < width + np.abs(run))
        & (np.abs(y) < height + np.abs(rise))
        & (np.abs(x * rise - y * run) <= width * np.abs(rise) + height * np.abs(run))
    )


# How much a label is needed. An optional one takes only a place that is close by and clear. A
# required one goes anywhere in the plot, and accepts a crossing if every place has one.
Need = Literal["optional", "usual", "required"]


@dataclass(frozen=True, eq=False)
class Wanted:
    """A label that is to be placed: its text, its font size, and its anchor in pixels."""

    text: str
    size: float
    anchor: Array
    need: Need


class _Placer:
    """Places labels one by one, within a plot of this `size`. All places are in pixels.

    No label covers another, or any of the `anchors`, and no arrow or leader line crosses one.
    It avoids dots where it can.
    """

    def __init__(self, size: Array, dots: Array, anchors: Array) -> None:
        self._size = size
        self._dots = dots
        self._anchors = anchors
        self._starts = np.empty((0, 2))
        self._ends = np.empty((0, 2))
        self._middles = np.empty((0, 2))
        self._halves = np.empty((0, 2))

    def avoid_line(self, start: Array, end: Array) -> None:
        """Keep the labels that are placed from now on off this line."""
        self._starts = np.vstack([self._starts, start])
        self._ends = np.vstack([self._ends, end])

    def _costs(self, anchor: Array, middles: Array, half: Array) -> Array:
        """Price each place for a label: by its distance, what it hides and what it crosses."""
        ends = np.clip(anchor, middles - half, middles + half)
        others = self._anchors[(self._anchors != anchor).any(axis=1)]
        # A reader could take the label for that of an anchor beside it, or on its leader.
        confusion = _touched(others, middles, half + 2 * _ADJACENT)
        confusion += 2 * _crossed(anchor, ends, others, np.full(2, _DOT_RADIUS)).any(axis=1)
        crossings = _crossed(self._starts, self._ends, middles, half + 1).sum(axis=0)
        crossings += _crossed(anchor, ends, self._middles, self._halves + 1).sum(axis=1)
        cost = np.hypot(*(ends - anchor).T) + _PER_CONFUSION * confusion + _PER_CROSSING * crossings
        cost += _PER_DOT * _touched(self._dots, middles, half + _DOT_RADIUS)
        cost[_touched(self._anchors, middles, half + _DOT_RADIUS) > 0] = np.inf
        needed = self._halves + half + _BETWEEN_LABELS
        cost[_touched(self._middles, middles, needed.T) > 0] = np.inf
        return np.asarray(cost)

    def place(self, wanted: Wanted) -> Label | None:
        """Find the best free place for a label, or None if there is no room."""
        anchor, need = wanted.anchor, wanted.need
        half = np.array([text_width(wanted.text, wanted.size), wanted.size + 3]) / 2
        first, last = half + _INSET, self._size - half - _INSET
        middles = anchor + _WAYS * _GAPS[:, None] + half * np.clip(2 * _WAYS, -1, 1)
        middles = np.clip(middles, first, last)
        cost = self._costs(anchor, middles, half)
        if need != "optional" and cost.min() >= _PER_CROSSING:
            grid = np.stack(np.meshgrid(*np.linspace(first, last, _GRID).T), -1).reshape(-1, 2)
            middles = np.vstack([middles, grid])
            cost = np.concatenate([cost, self._costs(anchor, grid, half)])
        if cost.min() >= {"optional": _CLEAR, "usual": _PER_CROSSING, "required": np.inf}[need]:
            return None
        middle, crosses = middles[np.argmin(cost)], bool(cost.min() >= _PER_CROSSING)
        self._middles = np.vstack([self._middles, middle])
        self._halves = np.vstack([self._halves, half])
        end = np.clip(anchor, middle - half, middle + half)
        gap = np.hypot(*(end - anchor))
        near = _distances(self._anchors, middle[None], half) < gap + _ADJACENT / 2
        if gap <= _ADJACENT and near.sum() == 1:
            return Label(middle - anchor, np.zeros(2), crosses)
        self.avoid_line(anchor, end)
        return Label(middle - anchor, end - anchor, crosses)


def place_labels(
    wanted: Sequence[Wanted], size: Array, dots: Array, origin: Array, tips: Array
) -> dict[int, Label]:
    """Place labels in a plot with `dots`, and with arrows from `origin` to `tips`.

    Return those that find room, by their index. The required ones are placed first.
    """
    anchors = np.reshape([each.anchor for each in wanted], (-1, 2))
    required = [k for k, each in enumerate(wanted) if each.need == "required"]
    attempts: list[tuple[int, _Placer, dict[int, Label | None]]] = []
    while sum(attempt[0] for attempt in attempts) < _MOST_SHUT_IN:
        placer = _Placer(size, dots, anchors)
        for tip in tips:
            placer.avoid_line(origin, tip)
        labels = {k: placer.place(wanted[k]) for k in required}
        shut_in = [k for k, label in labels.items() if label is None or label.crosses]
        attempts.append((len(shut_in), placer, labels))
        if not shut_in:
            break
        required = list(dict.fromkeys([*shut_in, *required]))
    _, placer, labels = min(attempts, key=lambda attempt: attempt[0])
    labels |= {k: placer.place(each) for k, each in enumerate(wanted) if k not in labels}
    return {k: label for k, label in sorted(labels.items()) if label}
