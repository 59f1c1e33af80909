"""Explore's specification curve, and the plot of unusual rows: Hotelling's T² against Q."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, INK, SIDE_COLORS, Figure, source, template
from dashboard.charts.lettering import short_names
from pca_core.exploring.exploration import statistic
from pca_core.exploring.search import Search
from pca_core.inference.separation import Separation, figure_in_words, subject_of, whole_percent
from pca_core.inference.stability import MIN_ROWS_TO_RESAMPLE
from pca_core.inference.unusual_rows import Distances
from pca_core.numerics.arrays import sample_rows
from pca_core.numerics.geometry import LEVEL

_STEP_NAME_LENGTH = 21
# The steps' names take up to this many pixels of the width.
_NAMES_WIDTH = 160
_SHOW, _HIDE = GROUP_COLORS[:2]

_ROW_NAME_LENGTH = 22
_NAMED_ROWS = 10


@template
def _curve_spec(width: int, title: str) -> Any:
    rank = alt.X("rank:O").axis(None)
    y = (
        alt.Y("separation:Q")
        .scale(domain=[0, 1], padding=8)
        .axis(title=title, tickCount=5, format=".0%")
    )
    recipes = source("recipes").encode(rank)
    separations = recipes.mark_point(size=42, opacity=1, strokeWidth=1.5, stroke=_SHOW).encode(
        y, fill=alt.when("datum.clear").then(alt.value(_SHOW)).otherwise(alt.value("transparent"))
    )
    hidden = recipes.mark_point(
        size=42, opacity=1, strokeWidth=1.5, stroke=_HIDE, shape="diamond"
    ).encode(y="hidden:Q")
    chance = source("chance").encode(y="share:Q")
    # Each recipe's whole column takes the pointer.
    columns = recipes.mark_rect(color=GRAY, cursor="pointer").encode(
        opacity=alt.when("datum.chosen").then(alt.value(0.3)).otherwise(alt.value(0.001)),
        tooltip=[alt.Tooltip("name:N", title="Recipe"), alt.Tooltip("figures:N", title="Shows")],
    )
    clicked = alt.selection_point("recipe", fields=["position"], toggle=False).param.to_dict()
    curve = alt.layer(
        chance.mark_rule(color=INK, strokeDash=[5, 3]),
        chance.mark_text(align="left", x="width", dx=4).encode(text="text:N"),
        hidden.transform_filter("isValid(datum.hidden)"),
        separations,
        alt.layer(columns, name="curve"),
    )
    steps = source("steps").mark_square(color=GRAY, size=50, opacity=1)
    grid = alt.layer(
        steps.encode(rank, alt.Y("step:N", sort=None, title=None).axis(grid=True)),
        alt.layer(columns, name="grid"),
    )
    return alt.vconcat(
        curve.properties(width=width, height=170),
        grid.properties(width=width, height=alt.Step(17)),
        spacing=8,
        params=[alt.TopLevelSelectionParameter(**clicked, views=["curve", "grid"])],
    ).resolve_scale(x="shared")


def _heights(separations: list[Separation]) -> tuple[str, list[float | None]]:
    """Name the figure that the captions give, and list it. A circular result has none."""
    first = separations[0]
    if any(each.accuracy is not None for each in separations):
        title, figures = "Placed in the right group", [each.accuracy for each in separations]
    else:
        title = statistic(first) if first.has_groups else "Share of its variance"
        figures = [each.share for each in separations]
    return title, [None if s.circular else f for s, f in zip(separations, figures, strict=True)]


def specification_curve(found: Search, chosen: int, width: int) -> Figure:
    """Every recipe of a search, clearest first. `chosen` is the index of the one to highlight."""
    plotted = [found.plotted(k) for k in range(len(found.candidates))]
    title, heights = _heights(plotted)
    recipes = pd.DataFrame(
        {
            "rank": rank,
            "position": k,
            "name": found.candidates[k].name,
            "chosen": k == chosen,
            "separation": heights[k],
            "clear": found.shows(k) and plotted[k].clear,
            "figures": ", ".join(
                f"{each[k].by.name}: {figure_in_words(each[k])}"
                for each in (plotted, found.hidden)
                if each and each[k].by.name not in each[k].given
            ),
        }
        for rank, k in enumerate(found.order)
    )
    steps = pd.DataFrame(
        [
            (found.order.index(k), name)
            for k, candidate in enumerate(found.candidates)
            for name in candidate.ingredients
            if k in found.order
        ],
        columns=["rank", "step"],
    )
    steps["step"] = steps["step"].map(short_names(steps["step"], _STEP_NAME_LENGTH))
    first = plotted[found.order[0]]
    solid = f"{subject_of(first)} are apart" if first.has_groups else "it shows clearly"
    caption = f"Circles: the higher, the more a recipe shows {first.by.name}; solid where {solid}."
    if found.hidden:
        measure, hidden = _heights(found.hidden)
        recipes["hidden"] = [hidden[k] for k in found.order]
        name = found.hidden[0].by.name
        what = "the same" if measure == title else f"“{measure}”"
        caption += f" Diamonds: {what} for {name}, unless the recipe removes it."
    lines = []
    if any(each.accuracy is not None for each in plotted):
        lines = [(first.guessing, f"Guessing: {whole_percent(first.guessing)}")]
    elif found.critical_value is not None:
        lines = [(found.critical_value, f"Chance: {whole_percent(found.critical_value)}")]
    chance = pd.DataFrame(lines, columns=["share", "text"])
    return Figure(
        "Every recipe, clearest first",
        _curve_spec(width - _NAMES_WIDTH - 85, title),
        {"recipes": recipes, "steps": steps, "chance": chance},
        caption=f"{caption} Below are its steps. Click a recipe.",
    )


@template
def _distance_spec(color: str, kept: str) -> Any:
    x = alt.X(
        "t2:Q",
        title=f"Far out on {kept} (T²)",
        axis=alt.Axis(format=",.6~g", tickCount=6),
    )
    y = alt.Y("q:Q", title=f"Far off {kept} (Q)", axis=alt.Axis(format=",.6~g", tickCount=5))
    points = source().mark_point(
        color=color,
        size=45,
        filled=True,
        shape=alt.ExprRef("datum.flagged ? 'diamond' : 'circle'"),
        opacity=alt.ExprRef("datum.flagged ? 1 : 0.6"),
    )
    limits = source("limits").mark_rule(color=INK, strokeDash=[4, 3])
    return alt.layer(
        points.encode(x, y, tooltip=alt.Tooltip("row:N", title="Row")).add_params(
            alt.selection_point(name="row", fields=["row"], toggle=False)
        ),
        limits.encode(x="t2:Q"),
        limits.encode(y="q:Q"),
        source()
        .transform_filter("datum.chosen")
        .mark_text(align=alt.ExprRef("scale('x', datum.t2) > width / 2 ? 'right' : 'left'"), dy=-12)
        .encode(x, y, text="short:N"),
    )


def distance_plot(
    side: str, result: Distances, listed: Sequence[int], ticked: Sequence[int]
) -> Figure:
    """Plot T² against Q for the `listed` rows and a sample of the rest, all given by position.

    The `ticked` rows are named or, without any, the first listed one.
    """
    some = np.union1d(sample_rows(len(result.table), 600), listed)
    table = result.table.iloc[some]
    rows = table.assign(
        row=table.index.astype(str),
        flagged=result.flagged.iloc[some],
        chosen=np.isin(some, ticked[:_NAMED_ROWS] or listed[:1]),
    ).reset_index(drop=True)
    rows["short"] = rows["row"].map(short_names(rows["row"], _ROW_NAME_LENGTH))
    limits = pd.DataFrame({"t2": [result.t2_limit], "q": [result.q_limit]}, dtype=float)
    if result.has_limits:
        caption = f"Each dashed limit holds about {LEVEL:.0%} of ordinary rows."
    else:
        limits = limits.iloc[:0]
        caption = f"Limits need {MIN_ROWS_TO_RESAMPLE} rows and centered columns."
    if len(some) < len(result.table):
        caption += f" Drawn: a sample of {len(some):,} rows, with the most unusual."
    return Figure(
        "Unusual rows",
        _distance_spec(SIDE_COLORS[side], "PC1" if result.size == 1 else "PC1 and PC2"),
        {"rows": rows, "limits": limits},
        220,
        caption,
    )
