"""PCA of two columns, in square plots. The sliders redraw in the browser while they are dragged."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, INK, Figure, source, template
from pca_core.numerics.arrays import Array
from pca_core.teaching.geometry import Plane, direction, eigen_lines

SIDE = 330
KEPT, LOST = GROUP_COLORS[:2]
_TURN = {"c": "cos(angle * PI / 180)", "s": "sin(angle * PI / 180)"}
Titles = tuple[str, str]


def _axes(titles: Titles, reach: float, middle: tuple[float, float] = (0, 0)) -> tuple[Any, Any]:
    x, y = (
        channel(
            f"{field}:Q",
            title=title,
            axis=alt.Axis(format=",.6~g", tickCount=5, titleLimit=SIDE),
            scale=alt.Scale(domain=[at - reach, at + reach], nice=False),
        )
        for channel, field, title, at in zip((alt.X, alt.Y), "xy", titles, middle, strict=True)
    )
    return x, y


def _square(*layers: Any) -> Any:
    return alt.layer(*layers).properties(width=SIDE, height=SIDE)


def _dots(chart: Any, **style: Any) -> Any:
    return chart.mark_circle(**{"color": GRAY, "size": 45, "opacity": 0.8} | style).encode(
        tooltip=alt.Tooltip("id:N", title="Row")
    )


def _segment(chart: Any, color: str, **style: Any) -> Any:
    return chart.mark_rule(color=color, clip=True, **style).encode(x2="x2:Q", y2="y2:Q")


def _readout(line: int, text: str, color: str = INK) -> Any:
    """A line of text above the plot, from an expression."""
    mark = source("facts").mark_text(
        align="left", fontSize=14, color=color, x=0, y=-12 - 19 * line, limit=SIDE + 70
    )
    return mark.transform_calculate(**_TURN).transform_calculate(text=text).encode(text="text:N")


def _n(expression: str) -> str:
    return f"format({expression}, ',.5~g')"


def _slider(start: float, end: int, name: str) -> Any:
    return alt.param(
        name="angle", value=start, bind=alt.binding_range(min=0, max=end, step=0.1, name=name)
    )


def _cloud(points: Array, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "id": names.astype(str)})


def _reach(points: Array) -> float:
    return 1.12 * float(np.hypot(*points.T).max())


def _lines(angles: list[float], reach: float, names: list[str]) -> pd.DataFrame:
    x, y = direction(np.array(angles)) * reach
    return pd.DataFrame({"x": 0.9 * x, "y": 0.9 * y, "x2": -0.9 * x, "y2": -0.9 * y, "name": names})


def _named_lines(name: str, x: Any, y: Any, **style: Any) -> list[Any]:
    lines = source(name).encode(x, y)
    return [
        _segment(lines, KEPT, strokeWidth=2, **style),
        lines.mark_text(dy=-9, fontSize=13).encode(text="name:N"),
    ]


@template
def _center_spec(titles: Titles, reach: float, middle: tuple[float, float]) -> Any:
    panels = []
    for name, axes in (("before", _axes(titles, reach, middle)), ("after", _axes(titles, reach))):
        rows = source(name).encode(*axes)
        mean = rows.transform_filter("datum.id == null").mark_point(
            shape="cross", filled=True, color=KEPT, size=220, opacity=1
        )
        zero = [source("zero").mark_rule(color=GRAY).encode(axis) for axis in axes]
        heading = source("zero").mark_text(
            text=f"{name.capitalize()} centering", fontSize=14, x=SIDE / 2, y=-12
        )
        panels.append(
            _square(*zero, _dots(rows.transform_filter("datum.id != null")), mean, heading)
        )
    return alt.hconcat(*panels, spacing=30)


def center(plane: Plane) -> Figure:
    names, points = plane.drawn
    before = np.vstack([points + plane.mean, np.zeros(2)])
    middle = (before.max(axis=0) + before.min(axis=0)) / 2
    reach = 1.1 * float(max(np.abs(before - middle).max(), np.abs(points).max()))
    data = {"zero": pd.DataFrame({"x": [0.0], "y": [0.0]})}
    for name, mean in (("before", plane.mean), ("after", np.zeros(2))):
        data[name] = pd.concat(
            [_cloud(points + mean, names), pd.DataFrame([mean], columns=["x", "y"])]
        )
    return Figure("Center", _center_spec(plane.titles, reach, tuple(middle.tolist())), data, SIDE)


@template
def _project_spec(titles: Titles, reach: float) -> Any:
    x, y = _axes(titles, reach)
    along = "(datum.x * datum.c + datum.y * datum.s)"
    rows = (
        source()
        .transform_calculate(**_TURN)
        .transform_calculate(x2=f"{along} * datum.c", y2=f"{along} * datum.s")
        .encode(x, y)
    )
    facts = source("facts").transform_calculate(**_TURN)
    ends = {
        "x": f"{2 * reach} * datum.c",
        "y": f"{2 * reach} * datum.s",
        "x2": "-datum.x",
        "y2": "-datum.y",
    }
    product = (
        f"'(' + {_n('datum.x')} + ', ' + {_n('datum.y')} + ') · (' + format(datum.c, '.3f') + ', ' "
        f"+ format(datum.s, '.3f') + ') = ' + {_n(along)}"
    )
    cloud = _square(
        _segment(rows, LOST, opacity=0.5),
        _segment(facts.transform_calculate(**ends).encode(x, y), KEPT, strokeWidth=2),
        _dots(rows),
        _dots(rows, color=KEPT, size=22).encode(x="x2:Q", y="y2:Q"),
        source("facts").mark_point(color=INK, size=200, opacity=1).encode(x, y),
        _readout(1, "'The ringed point, row ' + datum.id + ', lands at'"),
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
    variance = alt.Y(
        "variance:Q", title="Variance along the line", axis=alt.Axis(format=",.6~g", tickCount=5)
    )
    now = facts.transform_calculate(angle="angle", variance=kept).encode(turn, variance)
    peaks = source("peaks").encode(turn, variance)
    side = alt.ExprRef("datum.angle > 110 ? 'right' : 'left'")
    curve = _square(
        source("curve").mark_line(color=GRAY).encode(turn, variance),
        peaks.mark_point(shape="diamond", color=INK, size=70, opacity=1),
        peaks.mark_text(align=side, dy=-11).encode(text="name:N"),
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
    rows = _cloud(points, names)
    (xx, xy, _, yy) = plane.covariance.ravel()
    angles = np.arange(0, 181.0, 2)
    peaks = np.array([plane.best_angle, (plane.best_angle + 90) % 180])
    labels = [f"maximum at {peaks[0]:.1f}°", f"minimum at {peaks[1]:.1f}°"]
    data = {
        "rows": rows,
        "facts": rows.iloc[:1].assign(xx=xx, xy=xy, yy=yy),
        "curve": pd.DataFrame({"angle": angles, "variance": plane.variance_along(angles)}),
        "peaks": pd.DataFrame(
            {"angle": peaks, "variance": plane.variance_along(peaks), "name": labels}
        ),
    }
    return Figure("Project", _project_spec(plane.titles, _reach(points)), data, SIDE)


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
    layers = _named_lines("lines", x, y, strokeDash=[5, 4])
    for name, tip, color, size in (
        ("Mw", (mx, my), LOST, "datum.shrink"),
        ("w", (vx, vy), INK, "datum.unit"),
    ):
        arrow = facts.transform_calculate(
            x=f"{tip[0]} * {size}", y=f"{tip[1]} * {size}", x2="0", y2="0"
        ).encode(x, y)
        heading = alt.ExprRef("90 - atan2(datum.y, datum.x) * 180 / PI")
        layers += [
            _segment(arrow, color, strokeWidth=3),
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
    return alt.hconcat(_square(*layers)).add_params(_slider(45, 360, "Turn w "))


def matrix_action(matrix: Array, to_scale: bool) -> Figure:
    values, angles = zip(*eigen_lines(matrix), strict=True)
    shrink = 1 / np.sqrt(2) / np.linalg.norm(matrix, 2)
    facts = {f"m{i}": entry for i, entry in enumerate(matrix.ravel())} | {
        "shrink": shrink,
        "unit": shrink if to_scale else 0.35,
    }
    lines = _lines(list(angles), 1.05, [f"λ = {value:.3g}" for value in values])
    return Figure("Solve", _matrix_spec(), {"facts": pd.DataFrame([facts]), "lines": lines}, SIDE)


@template
def _rotate_spec(titles: Titles, reach: float) -> Any:
    panels = []
    for name, axes in (
        ("before", _axes(titles, reach)),
        ("after", _axes(("PC1 score", "PC2 score"), reach)),
    ):
        rows = source(name).encode(*axes)
        ring = rows.transform_filter("datum.first").mark_point(color=INK, size=200, opacity=1)
        panels.append(_square(_dots(rows), *_named_lines(f"{name}_axes", *axes), ring))
    return alt.hconcat(*panels, spacing=30)


def rotate(plane: Plane) -> Figure:
    names, points = plane.drawn
    reach = _reach(points)
    vectors = plane.fitted.eigenvectors.to_numpy()
    angles = np.degrees(np.arctan2(vectors[1], vectors[0])).tolist()
    first = np.arange(len(names)) == 0
    data = {
        "before": _cloud(points, names).assign(first=first),
        "after": _cloud(points @ vectors, names).assign(first=first),
        "before_axes": _lines(angles, reach, ["PC1", "PC2"]),
        "after_axes": _lines([0, 90], reach, ["PC1", "PC2"]),
    }
    return Figure("Rotate", _rotate_spec(plane.titles, reach), data, SIDE)


@template
def _reduce_spec(titles: Titles, reach: float, middle: tuple[float, float]) -> Any:
    rows = source().encode(*_axes(titles, reach, middle))
    rebuilt = rows.mark_point(
        shape="diamond", filled=True, color=KEPT, size=40, opacity=0.9
    ).encode(x="x2:Q", y="y2:Q")
    return alt.hconcat(_square(_segment(rows, LOST, opacity=0.5), _dots(rows), rebuilt))


def reduce(plane: Plane) -> Figure:
    names, points = plane.drawn
    rebuilt = plane.rebuilt(points) + plane.mean
    rows = _cloud(points + plane.mean, names).assign(x2=rebuilt[:, 0], y2=rebuilt[:, 1])
    return Figure(
        "Reduce",
        _reduce_spec(plane.titles, _reach(points), tuple(plane.mean.tolist())),
        {"rows": rows},
        SIDE,
    )
