"""Points colored by a column. Groups also differ in shape."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, LEGEND_LIMIT, SHAPES, Spec
from dashboard.charts.lettering import text_width
from pca_core import Dataset
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.plotted_rows import Cloud, coloring, groups
from pca_core.data.labels import RowLabels
from pca_core.data.two_tables import column_of_both, places_in
from pca_core.numerics.arrays import Array

# What a legend's entry needs beside its text, in pixels.
_SYMBOL = 30
_GRADIENT = 220


@dataclass(frozen=True)
class Legend:
    """The name and the groups of the column that colors the rows. An amount has no groups."""

    title: str
    groups: tuple[str, ...]

    @property
    def colors(self) -> dict[str, str]:
        return dict(zip(self.groups, GROUP_COLORS, strict=False))


@dataclass(frozen=True)
class Color:
    """The column that colors the rows. `second` is side B's table, if that is another one."""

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
        """Each row's `label` as text, and its `color`: its group in the legend, or its amount."""
        if self.column is None:
            return pd.DataFrame()
        table = coloring(self._labels(self.column), self.column, positions)
        return table.set_axis(["label", "color"], axis=1)

    def of(self, cloud: Cloud) -> pd.DataFrame:
        """The labels and colors of the plotted rows."""
        return self.of_rows(cloud.fitted.data, cloud.positions)

    def of_rows(self, table: Dataset, positions: Array) -> pd.DataFrame:
        """The labels and colors of some rows of either side's table."""
        if table is self.second:
            return self.at(len(self.data.frame) + positions)
        # A scenario's table is made from the data, and keeps its row names.
        return self.at(places_in(self.data, table, positions))


def color_for(c: Comparison, column: str | None) -> Color:
    return Color(c.a.data, column, None if c.b.data is c.a.data else c.b.data)


def legend_layout(legend: Legend | None, width: int) -> Spec:
    """The configuration that keeps a legend within `width`. Vega-Lite never wraps one itself."""
    if legend is None:
        return {}
    entries = [min(text_width(name, 12), LEGEND_LIMIT) + _SYMBOL for name in legend.groups]
    if text_width(legend.title, 13) + _SYMBOL + (sum(entries) or _GRADIENT) <= width:
        return {}
    return {"titleOrient": "top", "columns": max(int(width // max(entries, default=width)), 1)}


def color_channels(legend: Legend | None) -> dict[str, Any]:
    """The encodings of the field `color`."""
    if legend is None:
        return {"color": alt.value(GRAY)}
    if not legend.groups:
        amount = (
            alt.Color("color:Q", title=legend.title)
            .scale(scheme={"name": "viridis", "extent": [0.1, 0.92]})
            .legend(gradientLength=_GRADIENT, gradientThickness=10, format=",.6~g")
        )
        return {"color": alt.when("isValid(datum.color)").then(amount).otherwise(alt.value(GRAY))}
    colors = alt.Scale(domain=list(legend.groups), range=list(legend.colors.values()))
    shapes = alt.Scale(domain=list(legend.groups), range=SHAPES[: len(legend.groups)])
    return {
        "color": alt.Color("color:N", title=legend.title, scale=colors),
        "shape": alt.Shape("color:N", title=legend.title, scale=shapes),
    }
