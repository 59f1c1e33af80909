"""Points colored by one column and shaped by another, or else by the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, LEGEND_LIMIT, SHAPES, Spec
from dashboard.charts.lettering import text_width
from pca_core import Dataset
from pca_core.comparing.plotted_rows import Cloud, coloring, groups
from pca_core.data.derived import column_of_both, positions_in
from pca_core.data.labels import RowLabels
from pca_core.fitting.cleaning import labels_under
from pca_core.numerics.arrays import Array
from pca_core.saving.choices import Choices
from pca_core.steps.recipe import Recipe

# What a legend's entry needs beside its text, in pixels.
_SYMBOL = 30
_GRADIENT = 220
# How two legends stand together. Vega-Lite's schema takes this only as an expression.
STACKED: Spec = {"layout": {"expr": "{bottom: {direction: 'vertical', margin: 4}}"}}
_IN_ONE_LINE: Spec = {"layout": {"expr": f"{{bottom: {{margin: {_SYMBOL}}}}}"}}


@dataclass(frozen=True)
class Legend:
    """The name and the groups of a column that tells rows apart. An amount has no groups.

    `palette` has the groups' colors, in order. If they are `shaped`, they differ in shape too.
    """

    title: str
    groups: tuple[str, ...]
    palette: tuple[str, ...] = GROUP_COLORS
    shaped: bool = True

    @property
    def colors(self) -> dict[str, str]:
        return dict(zip(self.groups, self.palette, strict=False))


@dataclass(frozen=True)
class Color:
    """The column that colors the rows. `second` is side B's table, if that is another one.

    `shape` is the column that shapes them, and `chosen` has the user's colors by group. What
    any of the `recipes` reads as missing gets no color.
    """

    data: Dataset
    column: str | None
    second: Dataset | None = None
    shape: str | None = None
    chosen: Mapping[str, str] = field(default_factory=dict)
    recipes: tuple[Recipe, ...] = ()

    def _labels(self, column: str) -> RowLabels:
        labels = self.data.row_labels
        if self.second is not None:
            labels = column_of_both(self.data, self.second, column)
        sides = (labels_under(self.data, recipe).codes for recipe in self.recipes)
        codes = [code for side in sides for code in side.get(column, ())]
        return labels.with_codes({column: codes}) if codes else labels

    @property
    def legend(self) -> Legend | None:
        if self.column is None:
            return None
        names = groups(self._labels(self.column), self.column)
        palette = tuple(map(self.chosen.get, names, GROUP_COLORS))
        return Legend(self.column, names, palette, shaped=self.shapes is None)

    @property
    def shapes(self) -> Legend | None:
        """The legend of the shapes, if a second column's groups decide them."""
        if self.shape is None or self.shape == self.column:
            return None
        names = groups(self._labels(self.shape), self.shape)
        return Legend(self.shape, names) if names else None

    def shapes_of(self, cloud: Cloud) -> pd.DataFrame:
        """Each plotted row's `shape`: its group in the legend of the shapes."""
        if self.shapes is None:
            return pd.DataFrame()
        return replace(self, column=self.shape).of(cloud)["color"].to_frame("shape")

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
        return self.at(positions_in(self.data, table, positions))


def color_in(drawn: Choices, data: Dataset) -> Color:
    """The colors and shapes that the choices ask for."""
    second = data.pairing.second if drawn.against else None
    return Color(data, drawn.color, second, drawn.shape, drawn.colors, (drawn.a, drawn.b))


def entry_widths(legend: Legend) -> list[float]:
    """The width of each of a legend's entries, in pixels."""
    return [min(text_width(name, 12), LEGEND_LIMIT) + _SYMBOL for name in legend.groups]


def legend_layout(legend: Legend | None, width: int, shapes: Legend | None = None) -> Spec:
    """The configuration that keeps legends within `width`. Vega-Lite never wraps one itself."""
    legends = [each for each in (legend, shapes) if each]
    lengths = [
        text_width(each.title, 13) + _SYMBOL + (sum(entry_widths(each)) or _GRADIENT)
        for each in legends
    ]
    if sum(lengths) + _SYMBOL * (len(legends) - 1) <= width:
        return _IN_ONE_LINE if len(legends) == 2 else {}
    if max(lengths) <= width:
        return STACKED
    widest = max((entry for each in legends for entry in entry_widths(each)), default=width)
    return STACKED | {"titleOrient": "top", "columns": max(int(width // widest), 1)}


def _shape_scale(legend: Legend) -> Any:
    return alt.Scale(domain=list(legend.groups), range=SHAPES[: len(legend.groups)])


def shape_channel(shapes: Legend | None) -> dict[str, Any]:
    """The encoding of the field `shape`."""
    if shapes is None:
        return {}
    channel = alt.Shape("shape:N", title=shapes.title, scale=_shape_scale(shapes))
    return {"shape": channel.legend(symbolFillColor=GRAY, symbolStrokeWidth=0)}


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
    channels = {"color": alt.Color("color:N", title=legend.title, scale=colors)}
    if not legend.shaped:
        return channels
    return channels | {
        "shape": alt.Shape("color:N", title=legend.title, scale=_shape_scale(legend))
    }
