"""A row of small score plots, one after each step."""

import math
from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts import colors
from dashboard.charts.colors import Color, Legend
from dashboard.charts.figure import GRAY, INK, SIDE_COLORS, Figure, source, template
from dashboard.charts.text import lines_of
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import SAME_PICTURE
from pca_core.comparing.plotted_rows import clouds
from pca_core.comparing.step_by_step import StepResult, change_in_words, step_results, strongest
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array

# A step and its plot need this width.
_SLOT_PIXELS = 230
_MOST_PER_ROW = 4
_TITLE_LENGTH = 14
_POINTS = 300
_ROW_PIXELS = 120
# Of a slot's width, the plot takes this share, and the step that leads to it the rest.
_PLOT = 0.56


@template
def _spec(legend: Legend | None, side: str, rows: int, per_row: int) -> Any:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, per_row], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[rows, 0], nice=False))
    color = SIDE_COLORS[side]
    frames = source("frames").mark_rect(
        filled=False,
        stroke=alt.ExprRef(f"datum.marked ? '{color}' : '{GRAY}'"),
        strokeWidth=alt.ExprRef("datum.marked ? 2.5 : 0.6"),
    )
    points = source().mark_point(
        filled=True, size=alt.ExprRef("datum.size"), opacity=0.8, strokeWidth=0, invalid=None
    )
    texts = source("texts").mark_text(
        color=alt.ExprRef(f"datum.marked ? '{color}' : '{INK}'"),
        fontWeight=alt.ExprRef("datum.bold ? 'bold' : 'normal'"),
        dy=alt.ExprRef("datum.dy"),
    )
    return alt.layer(
        frames.encode(x, y, x2="x2:Q", y2="y2:Q"),
        points.encode(x, y, tooltip=alt.Tooltip("id:N", title="Row"), **colors.encoding(legend)),
        texts.encode(x, y, text="text:N"),
    )


def within_box(scores: Array) -> Array:
    """Scores from -0.5 to 0.5, each component stretched to fill that."""
    span = np.ptp(scores, axis=0)
    return np.asarray((scores - scores.min(axis=0) - span / 2) / np.where(span > 0, span, 1))


def _texts(result: StepResult, marked: bool) -> list[dict[str, Any]]:
    title = lines_of(result.title, _TITLE_LENGTH)
    lines = [*title, "→" if result.change else "", *change_in_words(result)]
    if marked:
        lines.append("did most")
    lines = [line for line in lines if line]
    return [
        {
            "text": line,
            "dy": 15 * k - 7.5 * (len(lines) - 1),
            "bold": k < len(title) or line == "did most",
            "marked": marked,
        }
        for k, line in enumerate(lines)
    ]


def strip(side: str, fitted: Fit, signs: Array | None, color: Color, width: int) -> Figure:
    per_row = int(np.clip(width // _SLOT_PIXELS, 1, _MOST_PER_ROW))
    found = step_results(fitted, signs)
    most = strongest(found)
    frames = []
    points = []
    texts = []
    for k, result in enumerate(found):
        row, slot = divmod(k, per_row)
        left = slot + 1 - _PLOT
        frames.append(
            {"x": left, "x2": slot + 0.995, "y": row + 0.04, "y2": row + 0.96, "marked": k == most}
        )
        (cloud,) = clouds([result.fitted], (0, 1), most=_POINTS)
        u, v = within_box(cloud.scores * result.signs).T
        place = {
            "id": cloud.names.astype(str),
            "x": left + _PLOT * (0.5 + 0.88 * u),
            "y": row + 0.5 - 0.78 * v,
            "size": np.clip(1_500 / len(u), 12, 50),
        }
        points.append(pd.DataFrame(place | dict(color.of(cloud).items())))
        middle = {"x": slot + (1 - _PLOT) / 2, "y": row + 0.5}
        texts += [text | middle for text in _texts(result, k == most)]
    rows = math.ceil(len(found) / per_row)
    data = {"rows": pd.concat(points), "frames": pd.DataFrame(frames), "texts": pd.DataFrame(texts)}
    return Figure(
        f"{side}, step by step",
        _spec(color.legend, side, rows, per_row),
        data,
        _ROW_PIXELS * rows,
        wide=True,
    )


def strips(c: Comparison, color: Color, width: int) -> list[Figure]:
    """One for each side that has steps. Any other would repeat its large plot."""
    sides = (("A", c.a, None), ("B", c.b, c.signs()))
    figures = [
        strip(side, fitted, signs, color, width)
        for side, fitted, signs in sides
        if fitted.recipe.pipeline
    ]
    about = (
        "Each plot shows PC1 across and PC2 up, after the step to its left. A match of 1 is "
        f"the same pattern as before that step, and below {SAME_PICTURE} it is a new picture."
    )
    if figures:
        figures[-1] = replace(figures[-1], caption=about)
    return figures
