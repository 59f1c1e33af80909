"""Small score plots in a row, and the plot of unusual rows."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts import colors
from dashboard.charts.colors import Color, Legend
from dashboard.charts.figure import GRAY, INK, SIDE_COLORS, Figure, source, template
from dashboard.charts.strip import within_box
from dashboard.charts.text import short_names
from pca_core.exploring.candidates import Candidate
from pca_core.inference.unusual_rows import Distances
from pca_core.numerics.arrays import sample_rows

PER_ROW = 4
_KEY_ROWS = 300
_EMPTY_PLOT = 12
_NAME_LENGTH = 22


@template
def _thumbnail_spec(legend: Legend | None, per_row: int) -> Any:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, per_row], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0, 1], nice=False))
    frames = (
        source("frames")
        .mark_rect(filled=False, stroke=GRAY, strokeWidth=0.6)
        .encode(x, y, x2="x2:Q", y2="y2:Q")
    )
    points = (
        source()
        .mark_point(filled=True, size=24, opacity=0.8, strokeWidth=0, invalid=None)
        .encode(x, y, **colors.encoding(legend))
    )
    return alt.layer(frames, points)


def thumbnails(entries: Sequence[Candidate], color: Color, per_row: int = PER_ROW) -> Figure:
    parts = []
    for place, entry in enumerate(entries):
        positions, scores = entry.drawn()
        u, v = within_box(scores).T
        parts.append(
            pd.DataFrame(
                {"x": place + 0.47 + 0.84 * u, "y": 0.5 + 0.88 * v}
                | dict(color.at(positions).items())
            )
        )
    starts = np.arange(len(entries), dtype=float)
    frames = pd.DataFrame({"x": starts, "x2": starts + 0.94, "y": 0.0, "y2": 1.0})
    data = {"rows": pd.concat(parts), "frames": frames}
    return Figure("Score plots", _thumbnail_spec(color.legend, per_row), data, 150)


@template
def _key_spec(legend: Legend, width: int) -> Any:
    corner = alt.value(0)
    dots = source().mark_point(filled=True, size=0)
    return dots.encode(x=corner, y=corner, **colors.encoding(legend, width))


def key(color: Color, width: int) -> Figure | None:
    """The legend alone, for several plots that have none."""
    legend = color.legend
    if legend is None:
        return None
    rows = color.at(sample_rows(len(color.data.frame), _KEY_ROWS))
    height = colors.legend_height(legend, width) + _EMPTY_PLOT
    return Figure("Legend", _key_spec(legend, width), {"rows": rows}, height)


@template
def _distance_spec(color: str) -> Any:
    x = alt.X(
        "t2:Q",
        title="Far out within the kept components (T²)",
        axis=alt.Axis(format=",.6~g", tickCount=6),
    )
    y = alt.Y("q:Q", title="Far off them (Q)", axis=alt.Axis(format=",.6~g", tickCount=5))
    points = source().mark_point(
        color=color,
        size=45,
        filled=True,
        shape=alt.ExprRef("datum.flagged ? 'diamond' : 'circle'"),
        opacity=alt.ExprRef("datum.flagged ? 1 : 0.4"),
    )
    limits = source("limits").mark_rule(color=INK, strokeDash=[4, 3])
    return alt.layer(
        points.encode(x, y, tooltip=alt.Tooltip("id:N", title="Row")).add_params(
            alt.selection_point(name="row", fields=["id"], toggle=False)
        ),
        limits.encode(x="t2:Q"),
        limits.encode(y="q:Q"),
        source()
        .transform_filter("datum.chosen")
        .mark_text(align=alt.ExprRef("scale('x', datum.t2) > width / 2 ? 'right' : 'left'"), dy=-12)
        .encode(x, y, text="short:N"),
    )


def distance_plot(side: str, result: Distances, chosen: object) -> Figure:
    excess = result.excess
    outer = np.append(np.argsort(-excess.to_numpy())[:200], excess.index.get_loc(chosen))
    some = np.union1d(sample_rows(len(excess), 600), outer)
    table = result.table.iloc[some]
    rows = table.assign(
        id=table.index.astype(str), flagged=excess.iloc[some] > 1, chosen=table.index.isin([chosen])
    ).reset_index(drop=True)
    rows["short"] = rows["id"].map(short_names(rows["id"], _NAME_LENGTH))
    limits = pd.DataFrame({"t2": [result.t2_limit], "q": [result.q_limit]}, dtype=float)
    caption = (
        f"Drawn: a sample of {len(some):,} rows, with the most unusual."
        if (len(some) < len(excess))
        else ""
    )
    return Figure(
        "Unusual rows",
        _distance_spec(SIDE_COLORS[side]),
        {"rows": rows, "limits": limits},
        280,
        caption,
    )
