"""The colors and shapes that tell rows apart, and their legends."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.figure import (
    GRAY,
    GROUP_COLORS,
    LEGEND_LIMIT,
    RING,
    SHAPES,
    Figure,
    Spec,
    configured,
    source,
    template,
)
from dashboard.charts.lettering import text_width
from pca_core import Dataset
from pca_core.comparing.plotted_rows import OTHERS, Cloud, coloring, groups
from pca_core.data.derived import column_of_both, positions_in
from pca_core.data.labels import RowLabels
from pca_core.data.names import unique_names
from pca_core.fitting.cleaning import labels_under
from pca_core.fitting.projected import Projected
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.saving.choices import Choices
from pca_core.steps.recipe import Recipe
from pca_core.words import UNCHANGED, Words

# What a legend's entry needs beside its text, in pixels.
_SYMBOL = 30
# The length of a continuous column's gradient, in pixels.
_GRADIENT = 220
_LINE_HEIGHT = 20
# Legends that need more lines than this stand below the plot, never beside it.
_MOST_LINES_BESIDE = 16
# A legend that stands alone takes the range of its gradient from this many rows.
_GRADIENT_ROWS = 300
# How two legends stand together. Vega-Lite's schema takes this only as an expression.
_STACKED: Spec = {"layout": {"expr": "{bottom: {direction: 'vertical', margin: 4}}"}}
_IN_ONE_LINE: Spec = {"layout": {"expr": f"{{bottom: {{margin: {_SYMBOL}}}}}"}}


@dataclass(frozen=True)
class Legend:
    """The name and the groups of a column that tells rows apart. A continuous one has none.

    `palette` has the groups' colors, in order. If they are `shaped`, they have the `symbols`.
    """

    title: str
    groups: tuple[str, ...]
    palette: tuple[str, ...] = GROUP_COLORS
    shaped: bool = True
    symbols: tuple[str, ...] = SHAPES

    @property
    def colors(self) -> dict[str, str]:
        return dict(zip(self.groups, self.palette, strict=False))

    def worded(self, words: Words) -> "Legend":
        """Return the legend in the user's words. Groups with the same word stay distinct."""
        names = unique_names(words.group(self.title, group) for group in self.groups)[0]
        return replace(self, title=words.label(self.title), groups=tuple(names))

    def only(self, fitted: Collection[str], projected: Collection[str]) -> "Legend":
        """Return the legend of the groups that are drawn, which keep their colors and shapes.

        A group that has only `projected` rows gets a ring.
        """
        kept = [
            (name, color, symbol if name in fitted else RING)
            for name, color, symbol in zip(self.groups, self.palette, self.symbols, strict=False)
            if name in fitted or name in projected
        ]
        if not kept:
            return self
        names, palette, symbols = zip(*kept, strict=True)
        return replace(self, groups=names, palette=palette, symbols=symbols)


@dataclass(frozen=True)
class Color:
    """The column that colors the rows. `second` is side B's table, if that is another one.

    `shape` is the column that shapes them, and `chosen` has the user's colors by group. What
    any of the `recipes` reads as missing gets no color. The groups that only `new` rows have
    come last. `words` are for the `legends` as they are printed.
    """

    data: Dataset
    column: str | None
    second: Dataset | None = None
    shape: str | None = None
    chosen: Mapping[str, str] = field(default_factory=dict)
    recipes: tuple[Recipe, ...] = ()
    new: tuple[Projected, ...] = ()
    words: Words = UNCHANGED

    def including(self, projected: Iterable[Projected], words: Words) -> "Color":
        """Return these colors for a plot with projected rows, and with the user's words."""
        return replace(self, new=tuple(rows for rows in projected if rows.is_new), words=words)

    def _labels(self, column: str) -> RowLabels:
        labels = self.data.row_labels
        if self.second is not None:
            labels = column_of_both(self.data, self.second, column)
        sides = (labels_under(self.data, recipe).codes for recipe in self.recipes)
        codes = [code for side in sides for code in side.get(column, ())]
        return labels.with_codes({column: codes}) if codes else labels

    def _groups(self, column: str) -> tuple[str, ...]:
        """List the table's groups, and then the new rows' as far as the colors last."""
        names = groups(self._labels(column), column)
        if names and OTHERS not in names:
            for rows in self.new:
                if column in rows.labels.frame:
                    names += tuple(rows.labels.text(column).iloc[rows.positions].unique())
        return tuple(dict.fromkeys(names))[: len(GROUP_COLORS)]

    @property
    def legend(self) -> Legend | None:
        if self.column is None:
            return None
        names = self._groups(self.column)
        palette = tuple(map(self.chosen.get, names, GROUP_COLORS))
        return Legend(self.column, names, palette, shaped=self.shapes is None)

    @property
    def shapes(self) -> Legend | None:
        """The legend of the shapes, if a second column's groups decide them."""
        if self.shape is None or self.shape == self.column:
            return None
        names = self._groups(self.shape)
        return Legend(self.shape, names) if names else None

    @property
    def legends(self) -> tuple[Legend | None, Legend | None]:
        """The legends of the colors and of the shapes, in the user's words."""
        legend, shapes = self.legend, self.shapes
        return legend and legend.worded(self.words), shapes and shapes.worded(self.words)

    def worded(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put the groups in the rows' `color` and `shape` as the `legends` name them."""
        if not self.words.rename:
            return rows
        pairs = zip(("color", "shape"), (self.legend, self.shapes), self.legends, strict=True)
        for name, own, printed in pairs:
            if own and printed and own.groups:
                renamed = dict(zip(own.groups, printed.groups, strict=True))
                rows = rows.assign(**{name: rows[name].map(renamed)})
        return rows

    def of_projected(self, rows: Projected, which: Array) -> pd.DataFrame:
        """The `label`, `color` and `shape` of some projected rows. New ones may lack them."""
        positions = rows.positions[which]

        def by(legend: Legend | None) -> pd.DataFrame:
            if legend and not rows.is_new:
                return replace(self, column=legend.title).of_rows(rows.fitted.data, positions)
            if not legend or legend.title not in rows.labels.frame:
                return pd.DataFrame({"label": "", "color": [None] * len(positions)})
            if not legend.groups:
                amounts = coloring(rows.labels, legend.title, positions)
                return amounts.set_axis(["label", "color"], axis=1)
            text = rows.labels.text(legend.title).iloc[positions].reset_index(drop=True)
            rest = OTHERS if OTHERS in legend.groups else None
            return pd.DataFrame(
                {"label": text, "color": text.where(text.isin(legend.groups), rest)}
            )

        return by(self.legend).assign(shape=by(self.shapes)["color"])

    def shapes_of(self, cloud: Cloud) -> pd.DataFrame:
        """Each plotted row's `shape`: its group in the legend of the shapes."""
        if self.shapes is None:
            return pd.DataFrame()
        return replace(self, column=self.shape).of(cloud)["color"].to_frame("shape")

    def at(self, positions: Array) -> pd.DataFrame:
        """Each row's `label` as text, and its `color`: its group in the legend, or its value."""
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


def legend_channels(legend: Legend | None, shapes: Legend | None = None) -> dict[str, Any]:
    """Encode the fields `color` and `shape`. Vega-Lite draws the legends from these channels."""

    def shape(field: str, of: Legend) -> Any:
        scale = alt.Scale(domain=list(of.groups), range=of.symbols[: len(of.groups)])
        return alt.Shape(field, title=of.title, scale=scale)

    channels: dict[str, Any] = {"color": alt.value(GRAY)}
    if legend and legend.groups:
        colors = alt.Scale(domain=list(legend.groups), range=list(legend.colors.values()))
        channels["color"] = alt.Color("color:N", title=legend.title, scale=colors)
        if legend.shaped:
            channels["shape"] = shape("color:N", legend)
    elif legend:
        gradient = (
            alt.Color("color:Q", title=legend.title)
            .scale(scheme={"name": "viridis", "extent": [0.1, 0.92]})
            .legend(gradientLength=_GRADIENT, gradientThickness=10, format=",.6~g")
        )
        channels["color"] = (
            alt.when("isValid(datum.color)").then(gradient).otherwise(alt.value(GRAY))
        )
    if shapes:
        channels["shape"] = shape("shape:N", shapes).legend(
            symbolFillColor=GRAY, symbolStrokeWidth=0
        )
    return channels


@dataclass(frozen=True)
class LegendLayout:
    """The legends' Vega-Lite configuration, and the pixels they take beside or below a plot."""

    config: Spec
    beside: int = 0
    below: int = 0


def legend_layout(color: Color, width: int, room_beside: float = 0) -> LegendLayout:
    """Arrange the legends of colors and shapes. Vega-Lite never wraps one itself.

    They stand to the right of the plot if they fit into `room_beside` pixels. Otherwise they stand
    below it, within `width`: in one line, in a line each, or in columns.
    """
    legends = [each for each in color.legends if each]
    if not legends:
        return LegendLayout({})
    titles = [text_width(each.title, 13) for each in legends]
    entries = [
        [min(text_width(name, 12), LEGEND_LIMIT) + _SYMBOL for name in each.groups]
        for each in legends
    ]
    widest_entry = max((entry for own in entries for entry in own), default=0)

    beside = int(max(*titles, widest_entry, 70)) + 16
    # An upright gradient is about as tall as 12 entries.
    lines = sum(2 + (len(each.groups) or 12) for each in legends)
    if beside <= room_beside and lines <= _MOST_LINES_BESIDE:
        upright = {"orient": "right", "titleOrient": "top", "offset": 16, "columns": 1}
        return LegendLayout(upright, beside=beside)

    lengths = [
        title + _SYMBOL + (sum(own) or _GRADIENT)
        for title, own in zip(titles, entries, strict=True)
    ]
    if sum(lengths) + _SYMBOL * (len(legends) - 1) <= width:
        config, lines = _IN_ONE_LINE if len(legends) == 2 else {}, 1
    elif max(lengths) <= width:
        config, lines = _STACKED, len(legends)
    else:
        columns = max(int(width // (widest_entry or width)), 1)
        config = _STACKED | {"titleOrient": "top", "columns": columns}
        lines = sum(1 + (ceil(len(each.groups) / columns) or 2) for each in legends)
    return LegendLayout(config, below=10 + lines * _LINE_HEIGHT)


@template
def _legend_spec(legend: Legend) -> Any:
    dots = source().mark_point(filled=True, size=0).encode(**legend_channels(legend))
    return alt.hconcat(dots.properties(width=1, height=1))


def shared_legend(color: Color, width: int) -> Figure | None:
    """Draw the legend alone, for several plots that have none."""
    if color.legend is None:
        return None
    spec = configured(_legend_spec(color.legend), {"legend": legend_layout(color, width).config})
    rows = color.at(sample_rows(len(color.data.frame), _GRADIENT_ROWS))
    return Figure("Legend", spec, {"rows": rows})
