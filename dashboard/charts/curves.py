"""Line charts."""

from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.bars import colors_of
from dashboard.charts.colors import Color, Legend, legend_channels, legend_layout
from dashboard.charts.figure import (
    GRAY,
    INK,
    SCORE_LABELS,
    SIDE_COLORS,
    Figure,
    configured,
    long,
    source,
    template,
)
from dashboard.charts.lettering import lines_of
from pca_core import Dataset, Fit
from pca_core.comparing.evidence import rows_as_curves

_MOST_POINTS = 600
_MOST_POINTS_PER_ROW = 420
_AXIS_EXTENT = 56
_TITLE_LENGTH = 50
# Three names up to this length fit side by side.
_SHORT_NAME = 14


def _along(table: pd.DataFrame, data: Dataset, most: int) -> pd.DataFrame:
    """Place ordered columns on their axis, keeping each stretch's peak if over `most`."""
    if len(table) > most:
        size = table.abs().max(axis=1).to_numpy()
        table = table.iloc[
            [some[size[some].argmax()] for some in np.array_split(np.arange(len(table)), most)]
        ]
    x = np.array([data.axis[name] for name in table.index])
    return long(table).assign(x=np.tile(x, table.shape[1]))


def _x(title: str | None, whole: bool = False) -> Any:
    return alt.X(
        "x:Q",
        title=lines_of(title, _TITLE_LENGTH) if title else None,
        scale=alt.Scale(zero=False, nice=False),
        axis=alt.Axis(
            # A wavelength is written without a comma.
            format=",.6~g" if whole else ".6~g",
            tickCount=6,
            labelOverlap=True,
            labelSeparation=8,
            tickMinStep=1 if whole else 0,
        ),
    )


@template
def _lines_spec(series: tuple[str, ...], title: str | None, share: bool, up: str = "") -> Any:
    columns = 3 if max(map(len, series)) <= _SHORT_NAME else 1
    key = alt.Legend(title=None, columns=columns, symbolType="stroke", symbolSize=400)
    legend = key if len(series) > 1 else None
    base = source().encode(_x(title, whole=share and bool(title)))
    lines = base.mark_line(strokeWidth=2.2 if any(series) else 1.4).encode(
        alt.Y(
            "value:Q",
            title=up or None,
            axis=alt.Axis(format="%" if share else ",.6~g", tickCount=5),
        ),
        alt.Color("series:N", scale=colors_of(series), legend=legend),
        alt.StrokeDash("series:N", scale=alt.Scale(domain=list(series)), legend=legend),
        tooltip=[
            alt.Tooltip("name:N", title="At"),
            alt.Tooltip("value:Q", title="Value", format=".3~g"),
        ],
    )
    marks = source("marks").mark_rule(color=INK, strokeDash=[2, 3]).encode(x="x:Q")
    zero = source("marks").mark_rule(color=GRAY, opacity=0.6).encode(alt.YDatum(0))
    return alt.layer(lines, marks) if share else alt.layer(zero, lines)


def curves(
    title: str,
    table: pd.DataFrame,
    caption: str = "",
    mark: float | None = None,
    height: int = 225,
) -> Figure:
    """A line chart of shares against the table's index."""
    rows = long(table).assign(x=np.tile(table.index.to_numpy(float), table.shape[1]))
    spec = _lines_spec(tuple(table.columns), table.index.name, True)
    marks = pd.DataFrame({"x": [mark]}, dtype=float)
    return Figure(title, spec, {"rows": rows, "marks": marks}, height, caption)


def weight_curves(
    title: str,
    weights: pd.DataFrame,
    data: Dataset,
    caption: str = "",
    titles: tuple[str, str] = ("", ""),
) -> Figure:
    """A curve along the ordered columns for each series. `titles` are those across and up."""
    spec = _lines_spec(tuple(weights.columns), titles[0], False, titles[1])
    rows = _along(weights, data, _MOST_POINTS)
    return Figure(title, spec, {"rows": rows, "marks": pd.DataFrame({"x": [np.nan]})}, 225, caption)


@template
def _band_spec(color: str) -> Any:
    base = source().encode(_x(None))
    return alt.layer(
        base.mark_area(color=color, opacity=0.3).encode(alt.Y("low:Q", title=None), y2="high:Q"),
        base.mark_line(color=color).encode(y="value:Q"),
    )


def weight_band(
    side: str, weights: pd.Series, low: pd.Series, high: pd.Series, data: Dataset
) -> Figure:
    rows = _along(weights.to_frame(side), data, _MOST_POINTS)
    rows = rows.join(low.rename("low"), on="name").join(high.rename("high"), on="name")
    return Figure("Weights", _band_spec(SIDE_COLORS[side]), {"rows": rows}, 220)


@template
def _rows_spec(legend: Legend | None) -> Any:
    # Every chart's axis takes the same width, so that a wavelength lies above itself in the next.
    axis = alt.Axis(tickCount=4, minExtent=_AXIS_EXTENT, maxExtent=_AXIS_EXTENT, **SCORE_LABELS)
    return (
        source()
        .mark_line(strokeWidth=1, opacity=0.7, invalid=None)
        .encode(
            _x(None),
            alt.Y("value:Q", title=None, scale=alt.Scale(zero=False), axis=axis),
            detail="series:N",
            color=legend_channels(legend)["color"],
            tooltip=alt.Tooltip("series:N", title="Row"),
        )
    )


def row_curves(title: str, fitted: Fit, color: Color, width: int) -> Figure:
    """Some of a fit's rows as lines along its ordered columns, in the colors of their dots."""
    positions, table = rows_as_curves(fitted)
    rows = _along(table, fitted.data, _MOST_POINTS_PER_ROW)[["x", "series", "value"]]
    if color.legend:
        colors = color.of_rows(fitted.data, positions)["color"].to_numpy()
        rows = rows.assign(color=np.repeat(colors, len(rows) // len(colors)))
    # Lines have no shapes.
    layout = legend_layout(replace(color, shape=None), width)
    spec = configured(_rows_spec(color.legend), {"legend": layout.config})
    caption = "Each line is a row, before centering."
    if len(positions) < fitted.n_rows:
        caption += f" Shown are {len(positions)} of {fitted.n_rows:,}."
    return Figure(title, spec, {"rows": rows}, 150, caption, wide=True)
