"""Two score plots, side by side and linked by row."""

from collections.abc import Collection, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts import colors
from dashboard.charts.colors import Color, Legend
from dashboard.charts.figure import GRAY, GROUP_COLORS, INK, A, B, Figure, source, template
from dashboard.charts.panel import LABEL_PIXELS, Panel
from pca_core import Fit
from pca_core.comparing.ellipses import ellipses
from pca_core.comparing.plotted_rows import ALL_POINTS, Cloud, clouds
from pca_core.data.two_tables import places_in
from pca_core.numerics.arrays import Array
from pca_core.uncertainty.answer import on_screen

_LEFT = 62
_RIGHT = 14
_BOTTOM = 38
_SMALL_POINTS = 300
_W = f"(width / 4 - {(_LEFT + _RIGHT) / 2})"
# Any use of a control may change the recipe and put other rows under the brush. A checkbox keeps
# its clicks to itself, but not its focus events.
_CLEAR = (
    "dblclick, window:keydown, window:focusin[event.target.tagName == 'INPUT'], "
    "window:pointerdown[indexof(event.target.namespaceURI, 'svg') < 0]"
)


def _pixels(
    top: int, suffix: str = "", side: str = "datum.side", k: str = "datum.k", edges: bool = True
) -> dict[str, str]:
    h = f"((height - {top + _BOTTOM}) / 2)"
    x = (
        f"{side} * width / 2 + {_LEFT} + {_W} + datum.u{suffix} * ({k} ? min({_W}, {h} / {k}) : "
        f"{_W})"
    )
    y = f"{top} + {h} - datum.v{suffix} * ({k} ? min({_W} * {k}, {h}) : {h})"
    if edges:
        x, y = (
            f"{x} + datum.ex{suffix} * {_W} + datum.dx",
            f"{y} - datum.ey{suffix} * {h} + datum.dy",
        )
    return {f"x{suffix}": x, f"y{suffix}": y}


@template
def _spec(legend: Legend | None, top: int, small: bool) -> Any:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, alt.ExprRef("width")], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[alt.ExprRef("height"), 0], nice=False))
    inside = (
        f"abs(datum.x - datum.side * width / 2 - {_LEFT} - {_W}) <= {_W} + 5.5 && datum.y >= "
        f"{top - 1} && datum.y <= height - {_BOTTOM - 11.5}"
    )
    hover = alt.selection_point(
        name="hover", fields=["id"], on="pointerover", clear="pointerout", empty=False
    )
    brush = alt.selection_interval(name="brush", clear=_CLEAR, zoom=False)
    brushed = " || ".join(
        f"inrange(datum.x{n}, brush.x) && inrange(datum.y{n}, brush.y)" for n in ("", "2")
    )
    tooltip = [alt.Tooltip("id:N", title="Row"), alt.Tooltip("scores:N", title="Scores")]
    rows = source().transform_calculate(
        **_pixels(top, edges=False), **_pixels(top, "2", "datum.side2", "datum.k2", False)
    )
    points = rows.mark_point(
        filled=True, size=alt.ExprRef("datum.size"), strokeWidth=0, invalid=None
    ).encode(
        x,
        y,
        opacity=alt.when(f"!brush.x || {brushed}").then(alt.value(0.8)).otherwise(alt.value(0.1)),
        tooltip=tooltip + ([alt.Tooltip("text:N", title="Color")] if (legend) else []),
        **colors.encoding(legend, not small),
    )
    ring = rows.transform_filter(hover).mark_point(
        size=260, stroke=INK, strokeWidth=2.5, opacity=1, fill=None
    )
    lines = source("lines").transform_calculate(**_pixels(top), **_pixels(top, "2")).encode(x, y)
    grid = lines.transform_filter(
        f"(datum.kind == 'grid' || datum.kind == 'zero') && {inside}"
    ).mark_rule(color=GRAY, opacity=alt.ExprRef("datum.kind == 'zero' ? 0.7 : 0.2"))
    outlines = lines.transform_filter("datum.kind == 'ellipse'").mark_rule(
        color=alt.ExprRef("datum.color"), strokeWidth=1.3, opacity=0.85
    )
    named = rows.transform_filter("datum.marked")
    arrows = lines.transform_filter("datum.kind == 'arrow'")
    heading = alt.ExprRef("90 + atan2(datum.y2 - datum.y, datum.x2 - datum.x) * 180 / PI")
    texts = (
        source("texts")
        .transform_calculate(**_pixels(top))
        .transform_filter(f"datum.kind != 'tick' || {inside}")
        .encode(x, y, text="text:N")
    )
    font: dict[str, Any] = {
        "align": alt.ExprRef("datum.align"),
        "angle": alt.ExprRef("datum.angle"),
        "baseline": "middle",
        "fontSize": alt.ExprRef(
            f"datum.kind == 'side' ? 15 : datum.kind == 'tick' ? 11 : {11 if small else 13}"
        ),
        "limit": alt.ExprRef(f"datum.kind == 'arrow' ? {LABEL_PIXELS} : 2 * {_W} + {_LEFT}"),
    }
    ink = alt.ExprRef(f"datum.kind == 'side' ? (datum.side ? '{B}' : '{A}') : '{INK}'")
    return alt.layer(
        grid.encode(x2="x2:Q", y2="y2:Q"),
        outlines.encode(x2="x2:Q", y2="y2:Q"),
        points.add_params(hover, brush),
        arrows.mark_rule(color=INK, strokeWidth=1.3, opacity=0.8).encode(x2="x2:Q", y2="y2:Q"),
        arrows.mark_point(
            shape="triangle", filled=True, color=INK, size=45, opacity=0.9, angle=heading
        ).encode(alt.X("x2:Q", axis=None), alt.Y("y2:Q", axis=None)),
        texts.transform_filter("datum.kind == 'arrow'").mark_text(
            stroke=alt.ExprRef("background"), strokeWidth=4, strokeJoin="round", opacity=0.8, **font
        ),
        texts.mark_text(color=ink, **font),
        ring.encode(x, y),
        named.mark_point(size=220, stroke=INK, strokeWidth=1.8, opacity=1, fill=None).encode(x, y),
        named.mark_text(
            dy=-15,
            fontWeight="bold",
            limit=LABEL_PIXELS,
            align=alt.ExprRef("datum.u > 0.6 ? 'right' : datum.u < -0.6 ? 'left' : 'center'"),
        ).encode(x, y, text="id:N"),
    )


def _points(
    panels: dict[int, Panel], color: Color, small: bool, marked: Collection[str]
) -> pd.DataFrame:
    parts = []
    for side, panel in panels.items():
        # A row's twin on the other side is brushed with it. A row without one is its own.
        other = 1 - side if 1 - side in panels else side
        cloud = panel.cloud
        twin = panels[other]
        places = places_in(twin.cloud.fitted.data, cloud.fitted.data, cloud.positions)
        at = pd.Index(twin.cloud.positions).get_indexer(places)
        own = panel.place(cloud.scores)
        twins = np.where(at[:, None] < 0, own, twin.place(twin.cloud.scores)[at])
        part = {
            "id": cloud.names.astype(str),
            "scores": [f"{x:.4g}, {y:.4g}" for x, y in cloud.scores.tolist()],
            "size": np.clip(9_000 / len(own), 18, 70) / (3 if small else 1),
            "marked": cloud.names.astype(str).isin(marked),
            "side": float(side),
            "k": panel.aspect,
            "side2": np.where(at < 0, float(side), other),
            "k2": np.where(at < 0, panel.aspect, twin.aspect),
        }
        both = dict(zip(("u", "v", "u2", "v2"), np.hstack([own, twins]).round(4).T, strict=True))
        parts.append(pd.DataFrame(part | both | dict(color.of(cloud).items())))
    return pd.concat(parts, ignore_index=True)


def _outlines(cloud: Cloud, color: Color, components: tuple[int, int]) -> dict[str, Array]:
    """Each group's ellipse, by the group's color."""
    shown = on_screen(cloud.fitted, color.column, components)
    if shown is None or color.legend is None:
        return {}
    tints = dict(zip(color.legend.groups, GROUP_COLORS, strict=False))
    return {tints[name]: outline * cloud.signs for name, outline in ellipses(shown, tints).items()}


def score_plots(
    fits: Sequence[Fit | None],
    signs: Array | None,
    color: Color,
    components: tuple[int, int] = (0, 1),
    *,
    equal: bool = False,
    titles: Sequence[str] = (),
    height: int = 440,
    small: bool = False,
    outlined: bool = False,
    marked: Collection[str] = (),
) -> Figure:
    """A side that is None stays empty. `signs` aligns B with A. `outlined` groups get ellipses."""
    present = {side: fitted for side, fitted in enumerate(fits) if fitted}
    drawn = clouds(
        list(present.values()), components, signs, _SMALL_POINTS if small else ALL_POINTS, marked
    )
    panels = {}
    for side, cloud in zip(present, drawn, strict=True):
        outlines = _outlines(cloud, color, components) if outlined else {}
        panels[side] = Panel(cloud, components, equal, outlines)
    lines = []
    texts = []
    for side, panel in panels.items():
        shared = {"side": float(side), "k": panel.aspect}
        lines += [line | shared for line in panel.ellipses()]
        for line, text in (*panel.axes(), *(() if small else panel.arrows())):
            if line:
                lines.append(line | shared)
            short = (
                {"text": text["text"].partition(" of the")[0] + ")"}
                if small and text["kind"] == "title"
                else {}
            )
            texts.append(text | shared | short)
        if titles:
            place = {"u": 0.0, "v": 0.0, "ex": 0.0, "ey": 1.0, "dx": 0.0, "dy": -14.0}
            texts.append(
                texts[-1]
                | place
                | {"align": "center", "angle": 0.0, "kind": "side", "text": titles[side]}
            )
    caption = ""
    if sampled := [cloud for cloud in drawn if len(cloud.names) < cloud.fitted.n_rows]:
        among = " of a larger sample" if sampled[0].fitted.data.origin.partitions else ""
        caption = (
            f"The plots show a fixed sample of {len(sampled[0].names):,} rows, with the most "
            f"extreme ones{among}. The components come from all rows."
        )
    data = {
        "rows": _points(panels, color, small, marked),
        "lines": pd.DataFrame(lines),
        "texts": pd.DataFrame(texts),
    }
    return Figure(
        "Scores", _spec(color.legend, 26 if titles else 6, small), data, height, caption, wide=True
    )
