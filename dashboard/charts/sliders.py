"""The pictures with a slider. They redraw in the browser while it is dragged."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import GRAY, INK, Figure, source, template
from dashboard.charts.geometry import (
    KEPT,
    LOST,
    SIDE,
    TITLE_LENGTH,
    cloud_of,
    dots,
    lines_through_0,
    named_lines,
    numbers_axis,
    reach_of,
    segment,
    square,
)
from dashboard.charts.text import lines_of, short_names
from pca_core.numerics.arrays import Array
from pca_core.teaching.geometry import Plane, eigen_lines

_NAME_LENGTH = 20
_TURN = {"c": "cos(angle * PI / 180)", "s": "sin(angle * PI / 180)"}


def _fact(name: str, until_then: str) -> str:
    """An expression for one of the facts, which arrive after the chart is built."""
    return f"(length(data('facts')) ? data('facts')[0].{name} : {until_then})"


def _titles() -> list[Any]:
    """The axes' titles, from the facts."""
    facts = source("facts")
    look: dict[str, Any] = {"fontSize": 13, "lineBreak": "\n", "baseline": "top"}
    return [
        facts.mark_text(x=SIDE / 2, y=SIDE + 30, **look).encode(text="x_title:N"),
        facts.mark_text(x=-92, y=SIDE / 2, angle=270, **look).encode(text="y_title:N"),
    ]


def _readout(line: int, text: str, color: str = INK) -> Any:
    """A line of text above the plot, from an expression."""
    mark = source("facts").mark_text(align="left", fontSize=14, color=color, x=0, y=-12 - 19 * line)
    return mark.transform_calculate(**_TURN).transform_calculate(text=text).encode(text="text:N")


def _n(expression: str) -> str:
    return f"format({expression}, ',.5~g')"


def _slider(start: float, end: int, name: str) -> Any:
    return alt.param(
        name="angle", value=start, bind=alt.binding_range(min=0, max=end, step=0.1, name=name)
    )


@template
def _project_spec() -> Any:
    """Even its titles and ranges are data, since another specification would reset the slider."""
    reach = _fact("reach", "1")
    x, y = (
        channel(
            f"{field}:Q",
            scale=alt.Scale(domain=alt.ExprRef(f"[-{reach}, {reach}]"), nice=False),
            axis=numbers_axis(title=None),
        )
        for channel, field in ((alt.X, "x"), (alt.Y, "y"))
    )
    along = "(datum.x * datum.c + datum.y * datum.s)"
    rows = (
        source()
        .transform_calculate(**_TURN)
        .transform_calculate(x2=f"{along} * datum.c", y2=f"{along} * datum.s")
        .encode(x, y)
    )
    facts = source("facts").transform_calculate(**_TURN)
    ends = {
        "x": "2 * datum.reach * datum.c",
        "y": "2 * datum.reach * datum.s",
        "x2": "-datum.x",
        "y2": "-datum.y",
    }
    product = (
        f"'(' + {_n('datum.x')} + ', ' + {_n('datum.y')} + ') · (' + format(datum.c, '.3f') + ', ' "
        f"+ format(datum.s, '.3f') + ') = ' + {_n(along)}"
    )
    cloud = square(
        segment(rows, LOST, opacity=0.5),
        segment(facts.transform_calculate(**ends).encode(x, y), KEPT, strokeWidth=2),
        dots(rows),
        dots(rows, color=KEPT, size=22).encode(x="x2:Q", y="y2:Q"),
        source("facts").mark_point(color=INK, size=200, opacity=1).encode(x, y),
        *_titles(),
        _readout(1, "'The ringed point, row ' + datum.short + ', lands at'"),
        _readout(0, product),
    )
    kept = (
        "(datum.xx * datum.c * datum.c + 2 * datum.xy * datum.c * datum.s + datum.yy * datum.s * "
        "datum.s)"
    )
    turn = alt.X(
        "angle:Q",
        title="Angle of the line, in degrees",
        scale=alt.Scale(domain=[0, 180]),
        axis=alt.Axis(values=list(range(0, 181, 30))),
    )
    most = _fact("most", "1")
    variance = alt.Y(
        "variance:Q",
        title="Variance along the line",
        axis=numbers_axis(),
        # Room for a label above the maximum and below the minimum, where the curve never goes.
        scale=alt.Scale(domain=alt.ExprRef(f"[-0.09 * {most}, 1.09 * {most}]"), nice=False),
    )
    now = facts.transform_calculate(angle="angle", variance=kept).encode(turn, variance)
    peaks = source("peaks").encode(turn, variance)
    side = alt.ExprRef("datum.angle > 140 ? 'right' : datum.angle < 40 ? 'left' : 'center'")
    curve = square(
        source("curve").mark_line(color=GRAY).encode(turn, variance),
        peaks.mark_point(shape="diamond", color=INK, size=70, opacity=1),
        peaks.mark_text(align=side, dy=alt.ExprRef("datum.dy")).encode(text="name:N"),
        now.mark_circle(color=KEPT, size=220, opacity=1),
        _readout(
            1,
            f"'At ' + format(angle, '.1f') + '°: kept ' + {_n(kept)} + ', lost ' + "
            f"{_n(f'max(datum.xx + datum.yy - {kept}, 0)')}",
        ),
        _readout(0, f"'Together always ' + {_n('datum.xx + datum.yy')}"),
    )
    return alt.hconcat(cloud, curve, spacing=30).add_params(_slider(0, 180, "Turn the line "))


def project(plane: Plane) -> Figure:
    names, points = plane.drawn
    rows = cloud_of(points, names)
    (xx, xy, _, yy) = plane.covariance.ravel()
    angles = np.arange(0, 181.0, 2)
    peaks = np.array([plane.best_angle, (plane.best_angle + 90) % 180])
    labels = [f"maximum at {peaks[0]:.1f}°", f"minimum at {peaks[1]:.1f}°"]
    data = {
        "rows": rows,
        "facts": rows.iloc[:1].assign(
            xx=xx,
            xy=xy,
            yy=yy,
            reach=reach_of(points),
            most=float(plane.variance_along(plane.best_angle)),
            short=short_names(rows["id"], _NAME_LENGTH)[rows["id"].iloc[0]],
            x_title="\n".join(lines_of(plane.titles[0], TITLE_LENGTH)),
            y_title="\n".join(lines_of(plane.titles[1], TITLE_LENGTH)),
        ),
        "curve": pd.DataFrame({"angle": angles, "variance": plane.variance_along(angles)}),
        "peaks": pd.DataFrame(
            {
                "angle": peaks,
                "variance": plane.variance_along(peaks),
                "name": labels,
                "dy": [-15.0, 16.0],
            }
        ),
    }
    return Figure("Project", _project_spec(), data, SIDE)


@template
def _matrix_spec() -> Any:
    scale = alt.Scale(domain=[-1.15, 1.15], nice=False)
    facts = source("facts").transform_calculate(**_TURN)
    vx = "(SQRT2 * datum.c)"
    vy = "(SQRT2 * datum.s)"
    mx = f"(datum.m0 * {vx} + datum.m1 * {vy})"
    my = f"(datum.m2 * {vx} + datum.m3 * {vy})"
    bare = alt.Axis(labels=False, title=None, tickCount=5)
    x, y = alt.X("x:Q", scale=scale, axis=bare), alt.Y("y:Q", scale=scale, axis=bare)
    layers = named_lines("lines", x, y, strokeDash=[5, 4])
    for name, tip, color, size in (
        ("Mw", (mx, my), LOST, "datum.shrink"),
        ("w", (vx, vy), INK, "datum.unit"),
    ):
        arrow = facts.transform_calculate(
            x=f"{tip[0]} * {size}", y=f"{tip[1]} * {size}", x2="0", y2="0"
        ).encode(x, y)
        heading = alt.ExprRef("90 - atan2(datum.y, datum.x) * 180 / PI")
        layers += [
            segment(arrow, color, strokeWidth=3),
            arrow.mark_point(
                shape="triangle", filled=True, color=color, size=130, opacity=1, angle=heading
            ),
            arrow.mark_text(text=name, dx=16, dy=12, fontSize=15),
        ]
    apart = f"atan2(abs({vx} * {my} - {vy} * {mx}), abs({vx} * {mx} + {vy} * {my})) * 180 / PI"
    pair = "'(' + format({}, '.3~g') + ', ' + format({}, '.3~g') + ')'"
    layers += [
        _readout(1, f"'w = ' + {pair.format(vx, vy)} + ' goes to Mw = ' + {pair.format(mx, my)}"),
        _readout(
            0,
            f"{apart} < 0.6 ? 'The same line: w is an eigenvector' : 'Mw is ' + format({apart}, "
            "'.0f') + '° off the line of w'",
        ),
    ]
    return alt.hconcat(square(*layers)).add_params(_slider(45, 360, "Turn w "))


def matrix_action(matrix: Array, to_scale: bool) -> Figure:
    values, angles = zip(*eigen_lines(matrix), strict=True)
    shrink = 1 / np.sqrt(2) / np.linalg.norm(matrix, 2)
    facts = {f"m{i}": entry for i, entry in enumerate(matrix.ravel())} | {
        "shrink": shrink,
        "unit": shrink if to_scale else 0.35,
    }
    lines = lines_through_0(list(angles), 1.05, [f"λ = {value:.3g}" for value in values])
    return Figure("Solve", _matrix_spec(), {"facts": pd.DataFrame([facts]), "lines": lines}, SIDE)
