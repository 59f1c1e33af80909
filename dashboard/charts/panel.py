"""The axes, ellipses, arrows and names of one score plot, as rows of data in pixels.

Both plots share one chart, so that a hover or a brush reaches both, and only data changes on a
toggle.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dashboard.charts.figure import GRAY, INK
from dashboard.charts.labels import Placer
from dashboard.charts.text import short_names, text_width
from pca_core.comparing.plotted_rows import Cloud
from pca_core.numerics.arrays import Array
from pca_core.wording import percent

MOST_ARROWS = 6
# Up to this many rows, or else marked rows, have their names by their dots.
_MOST_NAMED = 30
_SHORTEST_ARROW = 0.08
# The longest arrow goes this share of the way to the edge.
_ARROW_REACH = 0.72
# The plot grows by at most this share on each side to hold the ellipses. One that is then still
# mostly outside would be a stray arc, and is left out.
_ELLIPSE_ROOM = 0.15
_ELLIPSE_INSIDE = 0.7
_TICK_FONT = 11
_BETWEEN_TICKS = 9
_MOST_TICKS = 7
# A name gets one character for this many pixels of the plot's width.
_PIXELS_PER_CHARACTER = 15
_COMPARED_NAMES = 2_000

Row = dict[str, Any]


def text_row(x: float, y: float, text: str, size: int = 13, **more: Any) -> Row:
    look = {"align": "center", "angle": 0.0, "color": INK, "bold": False, "name": None}
    return {"x": x, "y": y, "text": text, "size": float(size)} | look | more


def _line_row(start: Array, end: Array, kind: str) -> Row:
    color, opacity = {
        "grid": (GRAY, 0.2),
        "zero": (GRAY, 0.7),
        "arrow": (INK, 0.8),
        "leader": (INK, 0.9),
    }[kind]
    ends = dict(zip(("x", "y", "x2", "y2"), map(float, (*start, *end)), strict=True))
    return ends | {"kind": kind, "color": color, "opacity": opacity}


def _tick_text(value: float, top: float) -> str:
    """All ticks up to `top` are written in the same unit."""
    for unit, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value and 2 * unit <= top < 2e3 * unit:
            return f"{value / unit:g}{letter}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e4 else f"{value:.3g}"


def _ticks(center: float, half: float, pixels: float, across: bool) -> dict[float, str]:
    """As many round values as have room along an axis of this length."""
    reach = 0.96 * half
    power = 10 ** np.floor(np.log10(half / 4))
    for step in power * np.array([1, 2, 5, 10, 20, 50, 100]):
        first, last = int(np.ceil((center - reach) / step)), int((center + reach) // step)
        values = [float(k * step) for k in range(first, last + 1)]
        ticks = {value: _tick_text(value, abs(center) + reach) for value in values}
        widest = max(text_width(text, _TICK_FONT) for text in ticks.values())
        needed = (widest if across else _TICK_FONT) + _BETWEEN_TICKS
        if len(ticks) <= _MOST_TICKS and step / (2 * half) * pixels >= needed:
            break
    return ticks


@dataclass(frozen=True, eq=False)
class Panel:
    """The plot lies between the corners `low` and `high`. With `equal`, a unit is equally long on
    both axes."""

    cloud: Cloud
    components: tuple[int, int]
    equal: bool
    outlines: Mapping[str, Array]
    low: Array
    high: Array

    @cached_property
    def _extent(self) -> tuple[Array, Array]:
        """The scores' range, with the origin."""
        scores = self.cloud.scores
        return np.minimum(scores.min(axis=0), 0), np.maximum(scores.max(axis=0), 0)

    @cached_property
    def _drawn_outlines(self) -> dict[str, Array]:
        low, high = self._extent
        reach = (0.5 + _ELLIPSE_ROOM) * (high - low)
        return {
            color: outline
            for color, outline in self.outlines.items()
            if (np.abs(outline - (low + high) / 2) <= reach).all(axis=1).mean() >= _ELLIPSE_INSIDE
        }

    @cached_property
    def _box(self) -> tuple[Array, Array]:
        """Its center and half its size, in scores. It leaves room for arrows."""
        low, high = self._extent
        reach = _ELLIPSE_ROOM * (high - low)
        corners = np.vstack([low, high, *self._drawn_outlines.values()])
        low = np.maximum(corners.min(axis=0), low - reach)
        high = np.minimum(corners.max(axis=0), high + reach)
        room = 0.5 if self.cloud.fitted.recipe.center else 0
        low, high = np.minimum(low, -room * high), np.maximum(high, -room * low)
        half = 1.08 * (high - low) / 2
        half = np.where(half > 0, half, half.max() / 2 or 1)
        if self.equal:
            size = self.high - self.low
            half = size * np.max(half / size)
        return (high + low) / 2, half

    def pixels(self, scores: Array) -> Array:
        center, half = self._box
        way = (scores - center) / half * [1, -1]
        return np.asarray((self.low + self.high + way * (self.high - self.low)) / 2)

    @cached_property
    def dots(self) -> Array:
        return self.pixels(self.cloud.scores)

    def axes(self, size: int) -> tuple[list[Row], list[Row]]:
        """The grid's lines, and the ticks and titles."""
        center, half = self._box
        (left, top), (right, bottom) = self.low, self.high
        lines = []
        texts = []
        for value, text in _ticks(center[0], half[0], right - left, True).items():
            x = self.pixels(np.array([value, 0]))[0]
            lines.append(_line_row(np.array([x, top]), np.array([x, bottom]), _kind(value)))
            texts.append(text_row(x, bottom + 11, text, _TICK_FONT))
        for value, text in _ticks(center[1], half[1], bottom - top, False).items():
            y = self.pixels(np.array([0, value]))[1]
            lines.append(_line_row(np.array([left, y]), np.array([right, y]), _kind(value)))
            texts.append(text_row(left - 4, y, text, _TICK_FONT, align="right"))
        across, up = (self._title(axis, size) for axis in (0, 1))
        texts.append(text_row((left + right) / 2, bottom + 28, across, size))
        texts.append(text_row(left - 52, (top + bottom) / 2, up, size, angle=270.0))
        return lines, texts

    def _title(self, axis: int, size: int) -> str:
        name = f"PC{self.components[axis] + 1}"
        share = percent(self.cloud.shares[axis])
        whole = f"{name} ({share} of the {self.cloud.fitted.share_of})"
        fits = text_width(whole, size) < (self.high - self.low)[axis]
        return whole if fits else f"{name} ({share})"

    def ellipses(self) -> Iterator[Row]:
        """Their corners. Each stretch within the plot is one `piece`."""
        for color, outline in self._drawn_outlines.items():
            corners = self.pixels(outline)
            inside = ((corners >= self.low) & (corners <= self.high)).all(axis=1)
            pieces = np.cumsum(~inside)[inside].tolist()
            name = f"{self.low[0]} {color}"
            for k, (x, y) in enumerate(corners[inside].round(1).tolist()):
                piece = f"{name} {pieces[k]}"
                yield {"x": x, "y": y, "order": float(k), "piece": piece, "color": color}

    def _tips(self) -> dict[str, Array]:
        """Of the longest loadings, all stretched alike."""
        fitted = self.cloud.fitted
        origin = self.pixels(np.zeros(2))
        steps = self.cloud.loadings / self._box[1] * [1, -1] * (self.high - self.low)
        lengths = np.hypot(*steps.T)
        longest = np.argsort(-lengths, kind="stable")[:MOST_ARROWS].tolist()
        chosen = [j for j in longest if lengths[j] > _SHORTEST_ARROW * lengths.max()]
        # One wavelength says nothing on its own. The weights are drawn as a curve instead.
        if all(fitted.columns[j] in fitted.data.axis for j in chosen):
            return {}
        steps = steps[chosen]
        room = _ARROW_REACH * np.where(steps > 0, self.high - origin, origin - self.low)
        tips = origin + steps / np.max(np.abs(steps) / room)
        return {fitted.columns[j]: tip for j, tip in zip(chosen, tips, strict=True)}

    def _named_dots(self, marked: Collection[str]) -> dict[str, Array]:
        dots = dict(zip(map(str, self.cloud.names.tolist()), self.dots, strict=True))
        if len(dots) <= _MOST_NAMED:
            return dots
        if len(marked) > _MOST_NAMED:
            return {}
        return {name: dots[name] for name in marked if name in dots}

    def arrows_and_names(self, marked: Collection[str]) -> tuple[list[Row], list[Row]]:
        """The lines and the texts."""
        tips = self._tips()
        dots = self._named_dots(marked)
        origin = self.pixels(np.zeros(2))
        anchors = np.reshape([*tips.values(), *dots.values()], (-1, 2))
        placer = Placer(self.low, self.high, self.dots, anchors)
        lines = [_line_row(origin, tip, "arrow") for tip in tips.values()]
        for tip in tips.values():
            placer.avoid_line(origin, tip)
        length = int((self.high - self.low)[0] / _PIXELS_PER_CHARACTER)
        columns = short_names([*tips, *self.cloud.fitted.columns[:_COMPARED_NAMES]], length)
        rows = short_names(self.cloud.names.astype(str) if dots else (), length * 3 // 4)
        wanted = [(name, columns[name], tip, 13, False) for name, tip in tips.items()]
        wanted += [(name, rows[name], dot, 11, name in marked) for name, dot in dots.items()]
        texts = []
        for name, text, anchor, size, bold in wanted:
            if label := placer.place(text, size, anchor):
                texts.append(
                    text_row(label.middle[0], label.middle[1], text, size, name=name, bold=bold)
                )
                if label.line_to is not None:
                    lines.append(_line_row(anchor, label.line_to, "leader"))
        return lines, texts


def _kind(tick: float) -> str:
    return "grid" if tick else "zero"
