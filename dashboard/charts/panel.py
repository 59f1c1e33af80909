"""The axes and biplot arrows of one score plot, as rows of data.

Both plots share one chart, so that a hover or a brush reaches both, and only data changes on a
toggle. A place is `u`, `v` from -1 to 1 across the scores, plus `ex`, `ey` as -1 or 1 to pin it to
the panel's edge, plus `dx`, `dy` in pixels.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pca_core.comparing.plotted_rows import Cloud
from pca_core.fitting.fit import share_of
from pca_core.numerics.arrays import Array
from pca_core.wording import percent

MOST_ARROWS = 6
_SHORTEST_ARROW = 0.08
# The plot grows by at most this share on each side to hold the ellipses. Beyond it, they are cut.
_ELLIPSE_ROOM = 0.15
LABEL_PIXELS = 190
# Half the size of a panel on a 1366 by 768 screen, for keeping labels apart.
_HALF = np.array([205.0, 165.0])
_PLACE = {"u": 0.0, "v": 0.0, "ex": 0.0, "ey": 0.0, "dx": 0.0, "dy": 0.0}
_LINE: dict[str, Any] = _PLACE | {"u2": 0.0, "v2": 0.0, "ex2": 0.0, "ey2": 0.0, "color": ""}
_TEXT = _PLACE | {"align": "center", "angle": 0.0, "kind": "tick"}

Row = dict[str, Any]


def _ticks(center: float, reach: float) -> list[float]:
    power = 10 ** np.floor(np.log10(reach / 2.2))
    step = power * min((1, 2, 5, 10), key=lambda m: abs(np.log(m * power * 2.2 / reach)))
    return [
        float(k * step)
        for k in range(int(np.ceil((center - reach) / step)), int((center + reach) // step) + 1)
    ]


def _width(name: str) -> float:
    return min(6.4 * len(name), LABEL_PIXELS)


def _tick_text(value: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M")):
        if size <= abs(value) < 1e3 * size:
            return f"{value / size:.3g}{letter}"
    if 1e5 <= abs(value) < 1e6:
        return f"{value / 1e3:.0f}k"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e5 else f"{value:.3g}"


@dataclass(frozen=True, eq=False)
class Panel:
    cloud: Cloud
    components: tuple[int, int]
    equal: bool
    outlines: Mapping[str, Array]

    @cached_property
    def _box(self) -> tuple[Array, Array]:
        """Its center and half its size. It holds the origin, and leaves room for arrows."""
        low, high = (
            np.minimum(self.cloud.scores.min(axis=0), 0),
            np.maximum(self.cloud.scores.max(axis=0), 0),
        )
        reach = _ELLIPSE_ROOM * (high - low)
        corners = np.vstack([low, high, *self.outlines.values()])
        low, high = (
            np.maximum(corners.min(axis=0), low - reach),
            np.minimum(corners.max(axis=0), high + reach),
        )
        room = 0.5 if self.cloud.fitted.recipe.center else 0
        low, high = np.minimum(low, -room * high), np.maximum(high, -room * low)
        half = 1.08 * (high - low) / 2
        return (high + low) / 2, np.where(half > 0, half, half.max() / 2 or 1)

    @property
    def aspect(self) -> float:
        """The box's height over its width where a unit is equally long on both axes, else 0."""
        return float(np.clip(self._box[1][1] / self._box[1][0], 1e-30, 1e30)) if self.equal else 0.0

    @property
    def _pixels(self) -> Array:
        """Per unit of `u` and `v`."""
        k = self.aspect
        return np.minimum(_HALF, _HALF[::-1] * [1 / k, k]) if k else _HALF

    def place(self, scores: Array) -> Array:
        return np.asarray((scores - self._box[0]) / self._box[1])

    def axes(self) -> Iterator[tuple[Row | None, Row]]:
        """Each grid line with its text, then the titles."""
        center, half = self._box
        for value in _ticks(center[0], half[0] * _HALF[0] / self._pixels[0]):
            u = (value - center[0]) / half[0]
            kind = "grid" if value else "zero"
            yield (
                _LINE | {"u": u, "u2": u, "ey": -1.0, "ey2": 1.0, "kind": kind},
                _TEXT | {"u": u, "ey": -1.0, "dy": 11.0, "text": _tick_text(value)},
            )
        for value in _ticks(center[1], half[1] * _HALF[1] / self._pixels[1]):
            v = (value - center[1]) / half[1]
            kind = "grid" if value else "zero"
            text = {"v": v, "ex": -1.0, "dx": -5.0, "align": "right", "text": _tick_text(value)}
            yield _LINE | {"v": v, "v2": v, "ex": -1.0, "ex2": 1.0, "kind": kind}, _TEXT | text
        whole = share_of(self.cloud.fitted)
        x, y = (
            f"PC{k + 1} ({percent(share)} of the {whole})"
            for k, share in zip(self.components, self.cloud.shares, strict=True)
        )
        yield None, _TEXT | {"ey": -1.0, "dy": 29.0, "text": x, "kind": "title"}
        yield None, _TEXT | {"ex": -1.0, "dx": -52.0, "angle": 270.0, "text": y, "kind": "title"}

    def ellipses(self) -> Iterator[Row]:
        for color, outline in self.outlines.items():
            for (u, v), (u2, v2) in pairwise(self.place(outline).round(4).tolist()):
                if max(map(abs, (u, v, u2, v2))) <= 1:
                    yield _LINE | {
                        "u": u,
                        "v": v,
                        "u2": u2,
                        "v2": v2,
                        "kind": "ellipse",
                        "color": color,
                    }

    def arrows(self) -> Iterator[tuple[Row, Row]]:
        """The longest loadings, all stretched alike, each with a label that covers no other."""
        origin = self.place(np.zeros(2))
        loadings = self.cloud.loadings / self._box[1]
        lengths = np.hypot(*(loadings * self._pixels).T)
        longest = np.argsort(-lengths, kind="stable")[:MOST_ARROWS].tolist()
        chosen = [j for j in longest if lengths[j] > _SHORTEST_ARROW * lengths.max()]
        # One wavelength says nothing on its own. The weights are drawn as a curve instead.
        if not chosen or all(
            self.cloud.fitted.columns[j] in self.cloud.fitted.data.axis for j in chosen
        ):
            return
        steps = loadings[chosen]
        room = np.maximum(0.85 * _HALF / self._pixels - np.sign(steps) * origin, 0.1)
        # Shorter arrows, within reason, leave room for the labels beyond their tips.
        widths = np.array([_width(self.cloud.fitted.columns[j]) + 8 for j in chosen])
        beside = (_HALF[0] - widths) / self._pixels[0] - np.sign(steps[:, 0]) * origin[0]
        room[:, 0] = np.clip(beside, 0.55 * room[:, 0], room[:, 0])
        tips = origin + steps / np.max(np.abs(steps) / room)
        taken: list[tuple[float, float, float]] = []
        for j, tip, step in zip(chosen, tips, steps * self._pixels, strict=True):
            name = self.cloud.fitted.columns[j]
            line = _LINE | {
                "u": origin[0],
                "v": origin[1],
                "u2": tip[0],
                "v2": tip[1],
                "kind": "arrow",
            }
            yield (
                line,
                _TEXT
                | {"u": tip[0], "v": tip[1], "text": name, "kind": "arrow"}
                | self._label(name, tip, step, taken),
            )

    def _label(
        self, name: str, tip: Array, step: Array, taken: list[tuple[float, float, float]]
    ) -> Row:
        (x, y) = tip * self._pixels
        width = _width(name)
        outward = 1 if step[0] >= 0 else -1
        fits = outward * x + 6 + width < _HALF[0]
        way = outward if fits else -outward
        away = 1 if step[1] >= 0 else -1
        left = x + 6 if way > 0 else x - 6 - width
        shifts = [away * 11 + side * away * 15 * n for n in range(12) for side in (1, -1)]
        free = (
            shift
            for shift in ([0] if fits else []) + shifts
            if abs(y + shift) < _HALF[1] - 4
            and not any(
                left < end + 12 and start < left + width + 12 and abs(y + shift - at) < 15
                for start, end, at in taken
            )
        )
        shift = next(free, 0)
        taken.append((left, left + width, y + shift))
        return {"dx": 6.0 * way, "dy": -float(shift), "align": "left" if way > 0 else "right"}
