"""Small score plots: one after each step of a recipe, or one for each recipe that Explore tried."""

from dataclasses import replace
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.colors import Color, Legend
from dashboard.charts.figure import (
    GRAY,
    SCORE_LABELS,
    SIDE_COLORS,
    Figure,
    Spec,
    configured,
    source,
    template,
)
from dashboard.charts.lettering import lines_of
from dashboard.charts.score_plots import SMALL_POINTS, score_dots
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import SAME_PICTURE
from pca_core.comparing.plotted_rows import clouds
from pca_core.comparing.step_by_step import StepResult, change_in_words, step_results, strongest
from pca_core.exploring.candidates import Candidate
from pca_core.fitting.fit import Fit

# A plot of the strip with its axis and the space beside it, in pixels.
_STEP_WIDTH = 236
_HEADING_LENGTH = 30
_SMALL_PLOT: Spec = {
    "view": {"stroke": GRAY, "strokeWidth": 0.6},
    "point": {"size": 22},
    "legend": {"disable": True},
}


def _small_plot(chart: Any, legend: Legend | None) -> Any:
    """Plot PC1 against PC2 with few ticks, and without titles, arrows or names."""
    x, y = (
        channel(field).scale(zero=False, nice=False, padding=7).title(None)
        for channel, field in ((alt.X, "PC1:Q"), (alt.Y, "PC2:Q"))
    )
    axis: Spec = SCORE_LABELS | {"tickCount": 3, "labelFontSize": 10, "grid": False}
    return score_dots(chart, x.axis(**axis), y.axis(minExtent=32, **axis), legend)


@template
def _strip_spec(legend: Legend | None, side: str, per_row: int) -> Any:
    dots = _small_plot(alt.Chart(), legend).encode(tooltip=alt.Tooltip("row:N", title="Row"))
    frame = (
        alt.Chart()
        .transform_filter("datum.strongest")
        .transform_aggregate(rows="count()")
        .transform_filter("datum.rows")
        .mark_rect(filled=False, stroke=SIDE_COLORS[side], strokeWidth=2.5)
    )
    heading = alt.Facet("heading:N", sort=alt.EncodingSortField("step", op="min"), title=None)
    heading = heading.header(labelExpr="split(datum.value, '\\n')", labelPadding=4)
    return (
        alt.layer(dots, frame, data=alt.NamedData("scores"))
        .properties(width=_STEP_WIDTH - 56, height=110)
        .facet(heading, columns=per_row, spacing=16)
        .resolve_scale(x="independent", y="independent")
    )


def _heading(k: int, result: StepResult, did_most: bool) -> str:
    """The step's number and name, and below them what it did."""
    title = f"{k}. {result.title}" if k else result.title
    change = ", ".join(filter(None, change_in_words(result)))
    lines = lines_of(title + (": did most" if did_most else ""), _HEADING_LENGTH)
    return "\n".join([*lines, change])


def strip(side: str, fitted: Fit, color: Color, width: int) -> Figure:
    """One side's score plot as read, and after each of its steps."""
    found = step_results(fitted)
    most = strongest(found)
    parts = []
    for k, result in enumerate(found):
        (cloud,) = clouds([result.fitted], (0, 1), most=SMALL_POINTS)
        scores = pd.DataFrame(cloud.scores, columns=["PC1", "PC2"])
        parts.append(
            scores.join(color.of(cloud)).assign(
                row=cloud.names.astype(str),
                step=k,
                heading=_heading(k, result, k == most),
                strongest=k == most,
            )
        )
    spec = configured(_strip_spec(color.legend, side, max(width // _STEP_WIDTH, 1)), _SMALL_PLOT)
    data = {"scores": pd.concat(parts, ignore_index=True)}
    return Figure(f"{side}, step by step", spec, data, wide=True)


def strips(c: Comparison, color: Color, width: int) -> list[Figure]:
    """A strip for each side that has steps. That of any other would repeat its large plot."""
    sides = {"A": c.a, "B": c.b}
    figures = [strip(side, f, color, width) for side, f in sides.items() if f.recipe.pipeline]
    about = (
        "Each plot shows PC1 across and PC2 up, after the step named above it. A match of 1 is "
        f"the same pattern as before that step, and below {SAME_PICTURE} it is a new picture."
    )
    if figures:
        figures[-1] = replace(figures[-1], caption=about)
    return figures


@template
def _thumbnail_spec(legend: Legend | None) -> Any:
    return _small_plot(source("scores"), legend)


def thumbnail(candidate: Candidate, color: Color, axes: tuple[int, int]) -> Figure:
    """The score plot of one recipe that Explore tried."""
    positions, scores = candidate.drawn(axes)
    table = pd.DataFrame(scores, columns=["PC1", "PC2"]).join(color.at(positions))
    spec = configured(_thumbnail_spec(color.legend), _SMALL_PLOT)
    return Figure("Score plot", spec, {"scores": table}, 135)
