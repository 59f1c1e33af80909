"""Finds a free place for the name of an arrow or a dot. All places are in pixels."""

from dataclasses import dataclass

import numpy as np

from dashboard.charts.text import text_width
from pca_core.numerics.arrays import Array

_GAPS = np.repeat([7.0, 20, 36, 56, 82, 115, 150], 16)
_TURNS = np.tile(np.arange(16) * np.pi / 8, 7)
_WAYS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
# What a label costs for each dot that it touches, in pixels of distance from its anchor.
_PER_DOT = 14
_PER_PIECE_OF_LINE = 20
_PER_CONFUSION = 35
_PIECE_PIXELS = 8
_CHECKED_PIECES = 12
_DOT_RADIUS = 4
# A label further than this from its anchor gets a line.
_ADJACENT = 11
_BETWEEN_LABELS = np.array([6.0, 1.0])


@dataclass(frozen=True, eq=False)
class Label:
    """`line_to` is where a line from the anchor ends, if the label needs one."""

    middle: Array
    line_to: Array | None


def _distances(points: Array, middles: Array, half: Array) -> Array:
    """From each box to each point."""
    outside = np.maximum(np.abs(points - middles[:, None]) - half, 0)
    return np.asarray(np.hypot(outside[..., 0], outside[..., 1]))


def _touched(points: Array, middles: Array, half: Array) -> Array:
    """How many points lie in each box. `half` is a box's half size, or has a column per point."""
    across = np.abs(points[:, :1] - middles[:, 0]) < np.reshape(half[0], (-1, 1))
    down = np.abs(points[:, 1:] - middles[:, 1]) < np.reshape(half[1], (-1, 1))
    return np.asarray(np.count_nonzero(across & down, axis=0))


class Placer:
    """Places labels one by one, within the corners `low` and `high`.

    No label covers another, or any of the `anchors`. It avoids dots and lines where it can.
    """

    def __init__(self, low: Array, high: Array, dots: Array, anchors: Array) -> None:
        self._low = low
        self._high = high
        self._dots = dots
        self._anchors = anchors
        self._pieces = np.empty((0, 2))
        self._middles = np.empty((0, 2))
        self._halves = np.empty((0, 2))

    def avoid_line(self, start: Array, end: Array) -> None:
        pieces = np.linspace(start, end, 2 + int(np.hypot(*(end - start)) / _PIECE_PIXELS))
        self._pieces = np.vstack([self._pieces, pieces])

    def _confusion(self, anchor: Array, middles: Array, half: Array) -> Array:
        """How often a label sits at another anchor, or its line crosses an anchor or a label."""
        others = self._anchors[(self._anchors != anchor).any(axis=1)]
        ends = np.clip(anchor, middles - half, middles + half)
        along = np.linspace(anchor, ends, _CHECKED_PIECES)[1:].reshape(-1, 2)
        crossed = _touched(others, along, np.full(2, _DOT_RADIUS))
        crossed += _touched(self._middles, along, self._halves.T)
        beside = _touched(others, middles, half + 2 * _ADJACENT)
        return np.asarray(beside + 2 * crossed.reshape(-1, len(middles)).any(axis=0))

    def place(self, text: str, size: float, anchor: Array) -> Label | None:
        """None if there is no room."""
        half = np.array([text_width(text, size), size + 3]) / 2
        middles = anchor + _WAYS * _GAPS[:, None] + half * np.clip(2 * _WAYS, -1, 1)
        middles = np.clip(middles, self._low + half, self._high - half)
        gaps = _distances(anchor[None], middles, half)[:, 0]
        cost = gaps + _PER_DOT * _touched(self._dots, middles, half + _DOT_RADIUS)
        cost += _PER_PIECE_OF_LINE * _touched(self._pieces, middles, half + 1)
        cost += _PER_CONFUSION * self._confusion(anchor, middles, half)
        cost[_touched(self._anchors, middles, half + _DOT_RADIUS) > 0] = np.inf
        needed = self._halves + half + _BETWEEN_LABELS
        cost[_touched(self._middles, middles, needed.T) > 0] = np.inf
        best = int(np.argmin(cost))
        if np.isinf(cost[best]):
            return None
        middle = middles[best]
        self._middles = np.vstack([self._middles, middle])
        self._halves = np.vstack([self._halves, half])
        near = _distances(self._anchors, middle[None], half) < gaps[best] + _ADJACENT / 2
        if gaps[best] <= _ADJACENT and near.sum() == 1:
            return Label(middle, None)
        end = np.clip(anchor, middle - half, middle + half)
        self.avoid_line(anchor, end)
        return Label(middle, end)
