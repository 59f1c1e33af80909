"""Two score plots, side by side and linked by row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts import colors
from dashboard.charts.colors import Color, Legend
from dashboard.charts.figure import GROUP_COLORS, INK, PADDING, A, B, Figure, source, template
from dashboard.charts.panel import Panel, Row, text_row
from dashboard.charts.text import lines_of
from pca_core import Fit
from pca_core.comparing.plotted_rows import ALL_POINTS, Cloud, clouds
from pca_core.data.two_tables import places_in
from pca_core.inference.ellipses import ellipses
from pca_core.narrating.verdict import on_screen
from pca_core.numerics.arrays import Array

_LEFT = 62
_RIGHT = 14
_BOTTOM = 38
_TITLE_LINE = 18
_TITLE_CHARACTER = 7.4
_SMALL_POINTS = 300
_SOLID = 0.8
_DIMMED = 0.27
# Any use of a control may change the recipe and put other rows under the brush. A checkbox keeps
# its clicks to itself, but not its focus events.
_CLEAR = (
    "dblclick, window:keydown, window:focusin[event.target.tagName == 'INPUT'], "
    "window:pointerdown[indexof(event.target.namespaceURI, 'svg') < 0]"
)


@dataclass(frozen=True)
class Look:
    """`sides` are those that are drawn. `small` plots have no arrows, names or legend.

    `equal` makes a unit equally long on both axes, and `outlined` groups get ellipses.
    """

    width: int
    height: int
    components: tuple[int, int] = (0, 1)
    sides: tuple[int, ...] = (0, 1)
    titles: tuple[str, ...] = ()
    marked: tuple[str, ...] = ()
    equal: bool = False
    small: bool = False
    outlined: bool = False


def _field(name: str) -> Any:
    return alt.ExprRef(f"datum.{name}")


@template
def _spec(legend: Legend | None, width: int, height: int, small: bool) -> Any:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, width], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[height, 0], nice=False))
    hover = alt.selection_point(
        name="hover", fields=["id"], on="pointerover", clear="pointerout", empty=False
    )
    brush = alt.selection_interval(name="brush", clear=_CLEAR, zoom=False, translate=False)
    brushed = " || ".join(
        f"inrange(datum.x{n}, brush.x) && inrange(datum.y{n}, brush.y)" for n in ("", "2")
    )
    tooltip = [alt.Tooltip("id:N", title="Row"), alt.Tooltip("scores:N", title="Scores")]
    if legend:
        tooltip.append(alt.Tooltip("text:N", title="Color"))
    opacity = f"brush.x ? ({brushed} ? {_SOLID} : {_DIMMED}) : datum.opacity"
    points = source().mark_point(
        filled=True, size=_field("size"), opacity=alt.ExprRef(opacity), strokeWidth=0, invalid=None
    )
    points = points.encode(x, y, tooltip=tooltip, **colors.encoding(legend, 0 if small else width))
    ring = source().transform_filter(hover).encode(x, y)
    lines = source("lines").encode(x, y)
    rules = lines.mark_rule(
        color=_field("color"),
        opacity=_field("opacity"),
        strokeWidth=alt.ExprRef("datum.kind == 'arrow' ? 1.3 : 1"),
        strokeDash=alt.ExprRef("datum.kind == 'leader' ? [2, 2] : []"),
    ).encode(x2="x2:Q", y2="y2:Q")
    heading = alt.ExprRef("90 + atan2(datum.y2 - datum.y, datum.x2 - datum.x) * 180 / PI")
    heads = lines.transform_filter("datum.kind == 'arrow'").mark_point(
        shape="triangle", filled=True, color=INK, size=45, opacity=0.9, angle=heading
    )
    outlines = source("outlines").mark_line(strokeWidth=1.3, opacity=0.85)
    texts = source("texts").encode(x, y, text="text:N")
    font: dict[str, Any] = {
        "align": _field("align"),
        "angle": _field("angle"),
        "fontSize": _field("size"),
        "fontWeight": alt.ExprRef("datum.bold ? 'bold' : 'normal'"),
        "baseline": "middle",
    }
    # It clears the ellipses behind a name. The dots and arrows are drawn over it.
    halo = texts.transform_filter("datum.name").mark_text(
        stroke=alt.ExprRef("background"), strokeWidth=5, strokeJoin="round", **font
    )
    return alt.layer(
        outlines.encode(x, y, alt.Stroke("color:N", scale=None), detail="piece:N", order="order:Q"),
        halo,
        # A brush covers the marks of its own layer only, so the dots keep their tooltips.
        alt.layer(
            rules.add_params(brush),
            heads.encode(alt.X("x2:Q", axis=None), alt.Y("y2:Q", axis=None)),
        ),
        texts.mark_text(color=_field("color"), tooltip=_field("name"), **font),
        points.add_params(hover),
        ring.mark_point(size=260, stroke=INK, strokeWidth=2.5, opacity=1, fill=None),
    )


def _points(panels: Mapping[int, Panel], color: Color, look: Look) -> pd.DataFrame:
    parts = []
    for side, panel in panels.items():
        # A row's twin on the other side is brushed with it. A row without one is its own.
        cloud = panel.cloud
        twin = panels.get(1 - side, panel)
        places = places_in(twin.cloud.fitted.data, cloud.fitted.data, cloud.positions)
        at = pd.Index(twin.cloud.positions).get_indexer(places)
        twins = np.where(at[:, None] < 0, panel.dots, twin.dots[at])
        names = cloud.names.astype(str)
        marked = names.isin(look.marked)
        size = np.clip(9_000 / len(names), 18, 70) / (3 if look.small else 1)
        part = {
            "id": names,
            "scores": [f"{x:.4g}, {y:.4g}" for x, y in cloud.scores.tolist()],
            "size": np.where(marked, 1.6 * size, size),
            "opacity": np.where(marked, 1, _DIMMED if look.marked else _SOLID),
            "side": float(side),
        }
        both = np.hstack([panel.dots, twins]).round(1)
        part |= dict(zip(("x", "y", "x2", "y2"), both.T, strict=True))
        parts.append(pd.DataFrame(part | dict(color.of(cloud).items())))
    # Marked dots come last, so that no neighbor lies over them.
    return pd.concat(parts, ignore_index=True).sort_values(
        "opacity", kind="stable", ignore_index=True
    )


def _outlines(cloud: Cloud, color: Color, components: tuple[int, int]) -> dict[str, Array]:
    """Each group's ellipse, by the group's color."""
    shown = on_screen(cloud.fitted, color.column, components)
    if shown is None or color.legend is None:
        return {}
    tints = dict(zip(color.legend.groups, GROUP_COLORS, strict=False))
    return {tints[name]: outline * cloud.signs for name, outline in ellipses(shown, tints).items()}


def _titles(look: Look, share: float) -> list[Row]:
    rows = []
    for slot, side in enumerate(look.sides if look.titles else ()):
        middle = (slot + 0.5) * share + (_LEFT - _RIGHT) / 2
        lines = lines_of(look.titles[side], int((share - _LEFT) / _TITLE_CHARACTER))
        for k, line in enumerate(lines):
            rows.append(text_row(middle, (k + 0.5) * _TITLE_LINE, line, 15, color=(A, B)[side]))
    return rows


def _caption(drawn: Sequence[Cloud]) -> str:
    for cloud in drawn:
        if len(cloud.names) < cloud.fitted.n_rows:
            among = " of a larger sample" if cloud.fitted.data.on_dask else ""
            return (
                f"The plots show a fixed sample of {len(cloud.names):,} rows, with the most "
                f"extreme ones{among}. The components come from all rows."
            )
    return ""


def score_plots(
    fits: Sequence[Fit | None], signs: Array | None, color: Color, look: Look
) -> Figure:
    present = {side: fitted for side, fitted in enumerate(fits) if fitted}
    most = _SMALL_POINTS if look.small else ALL_POINTS
    drawn = clouds(list(present.values()), look.components, signs, most, look.marked)
    width = look.width - 2 * PADDING
    legend = 0 if look.small else colors.legend_height(color.legend, width)
    height = look.height - 2 * PADDING - min(legend, colors.ONE_LINE)
    share = width / len(look.sides)
    texts = _titles(look, share)
    top = max((text["y"] + _TITLE_LINE / 2 for text in texts), default=0) + 6
    panels = {}
    for side, cloud in zip(present, drawn, strict=True):
        if side in look.sides:
            left = look.sides.index(side) * share
            corners = np.array([[left + _LEFT, top], [left + share - _RIGHT, height - _BOTTOM]])
            outlines = _outlines(cloud, color, look.components) if look.outlined else {}
            panels[side] = Panel(cloud, look.components, look.equal, outlines, *corners)
    lines = []
    for panel in panels.values():
        parts = [panel.axes(11 if look.small else 13)]
        if not look.small:
            parts.append(panel.arrows_and_names(look.marked))
        for more_lines, more_texts in parts:
            lines += more_lines
            texts += more_texts
    corners_of_ellipses = [row for panel in panels.values() for row in panel.ellipses()]
    data = {
        "rows": _points(panels, color, look),
        "lines": pd.DataFrame(lines),
        "outlines": pd.DataFrame(
            corners_of_ellipses, columns=["x", "y", "order", "piece", "color"]
        ),
        "texts": pd.DataFrame(texts),
    }
    spec = _spec(color.legend, width, height, look.small)
    return Figure("Scores", spec, data, height + legend + 2 * PADDING, _caption(drawn), wide=True)


def rows_within(figure: Figure, box: Mapping[str, Sequence[float]]) -> list[str]:
    """The names of the dots in a brush."""
    rows = figure.data["rows"]
    inside = rows["x"].between(*sorted(box["x"])) & rows["y"].between(*sorted(box["y"]))
    return list(rows["id"][inside].unique())
