"""A specification curve: the recipes by their share, over a grid of the steps that each has."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, INK, Figure, source, template
from dashboard.charts.text import short_names
from pca_core.exploring.search import Search

_CURVE_PIXELS = 170
_LINE_PIXELS = 17
_LABEL_PIXELS = 140
_LABEL_LENGTH = 21
_SHOW = GROUP_COLORS[0]
_HIDE = GROUP_COLORS[1]


@template
def _spec() -> Any:
    x = alt.X(
        "x:Q",
        axis=None,
        scale=alt.Scale(domain=[0, 1], range=[_LABEL_PIXELS, alt.ExprRef("width")], nice=False),
    )
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[alt.ExprRef("height"), 0], nice=False))
    strips = source("recipes").mark_rect(
        color=GRAY, opacity=alt.ExprRef("datum.chosen ? 0.3 : 0.001"), cursor="pointer"
    )
    lines = source("lines").mark_rule(
        color=alt.ExprRef(f"datum.strong ? '{INK}' : '{GRAY}'"),
        opacity=alt.ExprRef("datum.strong ? 1 : 0.25"),
        strokeDash=alt.ExprRef("datum.strong ? [5, 3] : []"),
    )
    marks = source().mark_point(
        size=42,
        opacity=1,
        strokeWidth=1.5,
        shape=alt.ExprRef("datum.shape"),
        stroke=alt.ExprRef("datum.color"),
        fill=alt.ExprRef("datum.solid ? datum.color : 'transparent'"),
    )
    texts = source("texts").mark_text(
        align="right",
        dx=-6,
        fontWeight=alt.ExprRef("datum.strong ? 'bold' : 'normal'"),
    )
    tooltip = [alt.Tooltip("name:N", title="Recipe"), alt.Tooltip("figures:N", title="Clarity")]
    chosen = alt.selection_point(name="recipe", fields=["place"], toggle=False)
    return alt.layer(
        lines.encode(x, y, x2="x2:Q"),
        marks.encode(x, y),
        texts.encode(x, y, text="text:N"),
        strips.encode(x, y, x2="x2:Q", y2="y2:Q", tooltip=tooltip).add_params(chosen),
    )


def _height_of(share: float) -> float:
    return 8 + (1 - share) * _CURVE_PIXELS


def _marks(found: Search, k: int, grid: Mapping[str, float]) -> list[dict[str, Any]]:
    marks = [
        {"y": grid[name], "color": GRAY, "shape": "square", "solid": True}
        for name in found.candidates[k].ingredients
    ]
    if found.hidden:
        hidden = found.hidden[k]
        shape = "triangle-down" if hidden.circular else "diamond"
        marks.append(
            {"y": _height_of(hidden.share), "color": _HIDE, "shape": shape, "solid": False}
        )
    shown = found.shown[k]
    marks.append(
        {
            "y": _height_of(shown.share),
            "color": _SHOW,
            "shape": "circle",
            "solid": bool(shown.clear),
        }
    )
    return marks


def specification_curve(found: Search, chosen: int) -> Figure:
    """`chosen` is the place of the candidate to highlight."""
    names = dict.fromkeys(name for each in found.candidates for name in each.ingredients)
    grid = {name: _height_of(0) + 24 + _LINE_PIXELS * j for j, name in enumerate(names)}
    height = round(max(grid.values(), default=_height_of(0))) + 12
    ticks = [share for share in (0, 0.25, 0.5, 0.75, 1) if abs(share - (found.chance or 0)) > 0.08]
    labels = [(f"{share:g}", _height_of(share), False) for share in ticks]
    short = short_names(grid, _LABEL_LENGTH)
    labels += [(short[name], at, False) for name, at in grid.items()]
    labels.append((f"Chance: {found.chance:.2f}", _height_of(found.chance or 0), True))
    texts = pd.DataFrame(labels, columns=["text", "y", "strong"]).assign(x=0.0)
    width = 1 / len(found.order)
    marks = []
    recipes = []
    for rank, k in enumerate(found.order):
        marks += [mark | {"x": (rank + 0.5) * width} for mark in _marks(found, k, grid)]
        figures = ", ".join(
            f"{each[k].by.name} {each[k].share:.2f}" for each in (found.shown, found.hidden) if each
        )
        box = {"x": rank * width, "x2": (rank + 1) * width, "y": 0, "y2": height}
        recipes.append(
            box
            | {
                "place": k,
                "name": found.candidates[k].name,
                "figures": figures,
                "chosen": k == chosen,
            }
        )
    first = found.shown[0]
    solid = "the groups separate" if first.has_groups else "it is 0.5 or more"
    caption = (
        f"Circles: how clearly each recipe shows {first.by.name}, from 0 to 1, and solid where "
        f"{solid}."
    )
    if found.hidden:
        caption += (
            f" Diamonds: the same for {found.hidden[0].by.name}; a triangle is 0 by construction."
        )
    data = {
        "rows": pd.DataFrame(marks),
        "recipes": pd.DataFrame(recipes),
        "texts": texts,
        "lines": texts.assign(x2=1.0),
    }
    return Figure(
        "Every recipe, clearest first",
        _spec(),
        data,
        height,
        f"{caption} Below are its steps. Click a recipe.",
    )
