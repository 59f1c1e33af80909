"""Points colored by a column. Groups also differ in shape."""

import math
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, LEGEND_LIMIT, SHAPES
from dashboard.charts.text import text_width
from pca_core import Dataset
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.plotted_rows import Cloud, coloring, groups
from pca_core.data.labels import RowLabels
from pca_core.data.two_tables import column_of_both, places_in
from pca_core.numerics.arrays import Array

# The parts of a legend, in pixels.
ONE_LINE = 22
_LINE = 20
_FONT = 12
_SYMBOL = 28
_GRADIENT = 220


@dataclass(frozen=True)
class Legend:
    """Without groups, the column is an amount."""

    title: str
    groups: tuple[str, ...]


@dataclass(frozen=True)
class Color:
    """`second` is side B's table, if that is another one."""

    data: Dataset
    column: str | None
    second: Dataset | None = None

    def _labels(self, column: str) -> RowLabels:
        if self.second is None:
            return self.data.row_labels
        return column_of_both(self.data, self.second, column)

    @property
    def legend(self) -> Legend | None:
        if self.column is None:
            return None
        return Legend(self.column, groups(self._labels(self.column), self.column))

    def at(self, positions: Array) -> pd.DataFrame:
        if self.column is None:
            return pd.DataFrame()
        return coloring(self._labels(self.column), self.column, positions)

    def of(self, cloud: Cloud) -> pd.DataFrame:
        table = cloud.fitted.data
        if table is self.second:
            return self.at(len(self.data.frame) + cloud.positions)
        # A scenario's table is made from the data, and keeps its row names.
        return self.at(places_in(self.data, table, cloud.positions))


def color_for(c: Comparison, column: str | None) -> Color:
    return Color(c.a.data, column, None if c.b.data is c.a.data else c.b.data)


def _columns(legend: Legend, width: float) -> int:
    """How many groups fit in a row."""
    widest = max(text_width(name, _FONT) for name in legend.groups)
    return int(np.clip(width // (min(widest, LEGEND_LIMIT) + _SYMBOL), 1, len(legend.groups)))


def _is_one_line(legend: Legend, width: float) -> bool:
    entries = sum(text_width(name, _FONT) + _SYMBOL for name in legend.groups) or _GRADIENT
    return text_width(legend.title, _FONT + 1) + _SYMBOL + entries <= width


def legend_height(legend: Legend | None, width: float) -> int:
    if legend is None:
        return 0
    title = 0 if _is_one_line(legend, width) else _LINE
    if not legend.groups:
        return ONE_LINE + _LINE // 2 + title
    if not title:
        return ONE_LINE
    return ONE_LINE + _LINE * math.ceil(len(legend.groups) / _columns(legend, width))


def encoding(legend: Legend | None, width: float = 0) -> dict[str, Any]:
    """The legend is drawn within `width`, or without one not at all."""
    if legend is None:
        return {"color": alt.value(GRAY)}
    one_line = _is_one_line(legend, width)
    look: dict[str, Any] = {"titleOrient": "left" if one_line else "top"}
    if not legend.groups:
        look |= {"gradientLength": _GRADIENT, "gradientThickness": 10, "format": ",.6~g"}
    elif not one_line:
        look["columns"] = _columns(legend, width)
    shared: dict[str, Any] = {
        "title": legend.title,
        "legend": alt.Legend(**look) if width else None,
    }
    if not legend.groups:
        scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.1, 0.92]))
        amount = alt.Color("amount:Q", scale=scale, **shared)
        return {"color": alt.when("isValid(datum.amount)").then(amount).otherwise(alt.value(GRAY))}
    names = list(legend.groups)
    size = len(names)
    return {
        "color": alt.Color(
            "group:N", scale=alt.Scale(domain=names, range=GROUP_COLORS[:size]), **shared
        ),
        "shape": alt.Shape("group:N", scale=alt.Scale(domain=names, range=SHAPES[:size]), **shared),
    }
