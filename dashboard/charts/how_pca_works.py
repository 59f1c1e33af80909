"""The pictures of How PCA works: the PCA of two columns, in square plots.

Those with a slider redraw in the browser while it is dragged, and report the selection `turn`.
"""

from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import (
    GRAY,
    GROUP_COLORS,
    INK,
    Figure,
    Spec,
    configured,
    from_data,
    source,
    template,
)
from dashboard.charts.lettering import lines_of, short_names
from pca_core.numerics.arrays import Array
from pca_core.scenarios.geometry import WRITTEN_IN_FULL, Plane, direction, eigen_lines, in_full

_TITLE_LENGTH = 48
_KEPT, _LOST = GROUP_COLORS[:2]
_NAME_LENGTH = 20
# A plot takes in the origin only if the cloud then keeps this share of its width.
_SMALLEST_CLOUD = 1 / 3
# The direction that the slider points in.
_COS, _SIN = "cos(turn_angle * PI / 180)", "sin(turn_angle * PI / 180)"
Titles = tuple[str, str]


def _n(expression: str, digits: int = 5) -> str:
    """The expression that writes a number as `in_full` does."""
    least, most = WRITTEN_IN_FULL
    form = f"inrange(abs({expression}), [{least}, {most}]) ? ',.{digits}~r' : '.{digits}~g'"
    return f"format({expression}, {form})"


_NUMBERS: Spec = {
    "labelExpr": _n("datum.value", 10),
    "tickCount": 5,
    "labelOverlap": True,
    "labelSeparation": 8,
}


def sized(figure: Figure, side: int) -> Figure:
    """The figure with plots of `side` pixels inside their axes."""
    view = {"continuousWidth": side, "continuousHeight": side}
    return replace(figure, spec=configured(figure.spec, {"view": view}))


def _axes(titles: Titles, reach: float, middle: tuple[float, float] = (0, 0)) -> tuple[Any, Any]:
    x, y = (
        channel(
            f"{field}:Q",
            title=lines_of(title, _TITLE_LENGTH),
            axis=alt.Axis(**_NUMBERS),
            scale=alt.Scale(domain=[at - reach, at + reach], nice=False),
        )
        for channel, field, title, at in zip((alt.X, alt.Y), "xy", titles, middle, strict=True)
    )
    return x, y


def _dots(chart: Any, **style: Any) -> Any:
    return chart.mark_circle(**{"color": GRAY, "size": 45, "opacity": 0.8} | style).encode(
        tooltip=alt.Tooltip("id:N", title="Row")
    )


def _segment(chart: Any, color: str, **style: Any) -> Any:
    return chart.mark_rule(color=color, clip=True, **style).encode(x2="x2:Q", y2="y2:Q")


def _cloud_of(points: Array, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "id": names.astype(str)})


def _reach_of(points: Array) -> float:
    return 1.12 * float(np.hypot(*points.T).max())


def _lines_through_0(angles: list[float], reach: float, names: list[str]) -> pd.DataFrame:
    x, y = direction(np.array(angles)) * reach
    return pd.DataFrame({"x": 0.9 * x, "y": 0.9 * y, "x2": -0.9 * x, "y2": -0.9 * y, "name": names})


def _named_lines(name: str, x: Any, y: Any, **style: Any) -> list[Any]:
    lines = source(name).encode(x, y)
    return [
        _segment(lines, _KEPT, strokeWidth=2, **style),
        lines.mark_text(dy=alt.ExprRef("datum.y < datum.y2 ? 11 : -10"), fontSize=13).encode(
            text="name:N"
        ),
    ]


@template
def _center_spec(titles: Titles, reach: float, middle: tuple[float, float]) -> Any:
    panels = []
    for name, axes in (("before", _axes(titles, reach, middle)), ("after", _axes(titles, reach))):
        rows = source(name).encode(*axes)
        mean = rows.transform_filter("datum.id == null").mark_point(
            shape="cross", filled=True, color=_KEPT, size=220, opacity=1
        )
        zero = [source("zero").mark_rule(color=GRAY, clip=True).encode(axis) for axis in axes]
        cloud = _dots(rows.transform_filter("datum.id != null"))
        panels.append(
            alt.layer(*zero, cloud, mean).properties(title=f"{name.capitalize()} centering")
        )
    return alt.hconcat(*panels, spacing=30)


def center(plane: Plane) -> Figure:
    """Draw the cloud before and after centering, to one scale."""
    names, points = plane.drawn
    before = np.vstack([points + plane.mean, np.zeros(2)])
    middle = (before.max(axis=0) + before.min(axis=0)) / 2
    own_reach = 1.1 * float(np.abs(points).max())
    reach = max(1.1 * float(np.abs(before - middle).max()), own_reach)
    if own_reach < _SMALLEST_CLOUD * reach:
        middle, reach = plane.mean, own_reach
    data = {"zero": pd.DataFrame({"x": [0.0], "y": [0.0]})}
    for name, mean in (("before", plane.mean), ("after", np.zeros(2))):
        data[name] = pd.concat(
            [_cloud_of(points + mean, names), pd.DataFrame([mean], columns=["x", "y"])]
        )
    return Figure("Center", _center_spec(plane.titles, reach, tuple(middle.tolist())), data)


@template
def _rotate_spec(titles: Titles, reach: float) -> Any:
    panels = []
    for name, axes in (
        ("before", _axes(titles, reach)),
        ("after", _axes(("PC1 score", "PC2 score"), reach)),
    ):
        rows = source(name).encode(*axes)
        ring = rows.transform_filter("datum.first").mark_point(color=INK, size=200, opacity=1)
        panels.append(alt.layer(_dots(rows), *_named_lines(f"{name}_axes", *axes), ring))
    return alt.hconcat(*panels, spacing=30)


def rotate(plane: Plane) -> Figure:
    names, points = plane.drawn
    reach = _reach_of(points)
    vectors = plane.rotation
    angles = np.degrees(np.arctan2(vectors[1], vectors[0])).tolist()
    first = np.arange(len(names)) == 0
    data = {
        "before": _cloud_of(points, names).assign(first=first),
        "after": _cloud_of(points @ vectors, names).assign(first=first),
        "before_axes": _lines_through_0(angles, reach, ["PC1", "PC2"]),
        "after_axes": _lines_through_0([0, 90], reach, ["PC1", "PC2"]),
    }
    return Figure("Rotate", _rotate_spec(plane.titles, reach), data)


@template
def _reduce_spec(titles: Titles, reach: float, middle: tuple[float, float]) -> Any:
    rows = source().encode(*_axes(titles, reach, middle))
    rebuilt = rows.mark_point(
        shape="diamond", filled=True, color=_KEPT, size=40, opacity=0.9
    ).encode(x="x2:Q", y="y2:Q")
    line = _named_lines("line", *_axes(titles, reach, middle))
    return alt.hconcat(alt.layer(_segment(rows, _LOST, opacity=0.5), *line, _dots(rows), rebuilt))


def reduce(plane: Plane) -> Figure:
    names, points = plane.drawn
    rebuilt = plane.rebuilt(points) + plane.mean
    rows = _cloud_of(points + plane.mean, names).assign(x2=rebuilt[:, 0], y2=rebuilt[:, 1])
    line = _lines_through_0([plane.best_angle], _reach_of(points), ["PC1"])
    line[["x", "y", "x2", "y2"]] += np.tile(plane.mean, 2)
    return Figure(
        "Reduce",
        _reduce_spec(plane.titles, _reach_of(points), tuple(plane.mean.tolist())),
        {"rows": rows, "line": line},
    )


def _fact(name: str) -> str:
    return from_data("facts", name)


def _readout(first: str, second: str) -> Any:
    """A plot's title of two lines, from two expressions."""
    return alt.Title(alt.ExprRef(f"[{first}, {second}]"), anchor="start", frame="bounds")


def _with_slider(layer: Any, start: float, end: int, name: str) -> Any:
    """Add the slider to one layer. It is a selection, because Streamlit reports only those."""
    slider = alt.binding_range(min=0, max=end, step=0.1, name=name)
    return layer.add_params(
        alt.selection_point("turn", [{"angle": start}], slider, fields=["angle"], clear=False)
    )


@template
def _project_spec(start: float) -> Any:
    """The Project picture. Titles and limits are data, as another spec would reset the slider."""
    reach = _fact("reach")
    titles: Any = {field: {"expr": f"split({_fact(f'{field}_title')}, '\\n')"} for field in "xy"}
    x, y = (
        channel(f"{field}:Q")
        .scale(domain={"expr": f"[-{reach}, {reach}]"}, nice=False)
        .axis(title=titles[field], **_NUMBERS)
        for channel, field in ((alt.X, "x"), (alt.Y, "y"))
    )
    along = f"(datum.x * {_COS} + datum.y * {_SIN})"
    rows = source().transform_calculate(x2=f"{along} * {_COS}", y2=f"{along} * {_SIN}").encode(x, y)
    facts = source("facts")
    line = facts.transform_calculate(
        x=f"2 * {reach} * {_COS}", y=f"2 * {reach} * {_SIN}", x2="-datum.x", y2="-datum.y"
    )
    x0, y0 = _fact("x"), _fact("y")
    lands = _readout(
        f"'The ringed point, row ' + {_fact('short')} + ', lands at'",
        f"'(' + {_n(x0)} + ', ' + {_n(y0)} + ') · (' + format({_COS}, '.3f') + ', ' + "
        f"format({_SIN}, '.3f') + ') = ' + {_n(f'{x0} * {_COS} + {y0} * {_SIN}')}",
    )
    cloud = alt.layer(
        _segment(rows, _LOST, opacity=0.5),
        _segment(line.encode(x, y), _KEPT, strokeWidth=2),
        _dots(rows),
        _dots(rows, color=_KEPT, size=22).encode(x="x2:Q", y="y2:Q"),
        facts.mark_point(color=INK, size=200, opacity=1).encode(x, y),
    ).properties(title=lands)
    xx, xy, yy = map(_fact, ("xx", "xy", "yy"))
    kept = f"({xx} * pow({_COS}, 2) + 2 * {xy} * {_COS} * {_SIN} + {yy} * pow({_SIN}, 2))"
    turn = alt.X(
        "angle:Q",
        title="Angle of the line, in degrees",
        scale=alt.Scale(domain=[0, 180]),
        axis=alt.Axis(values=list(range(0, 181, 30))),
    )
    most = _fact("most")
    variance = alt.Y(
        "variance:Q",
        title="Variance along the line",
        axis=alt.Axis(**_NUMBERS),
        # Room for a label above the maximum and below the minimum, where the curve never goes.
        scale=alt.Scale(domain=alt.ExprRef(f"[-0.09 * {most}, 1.09 * {most}]"), nice=False),
    )
    now = facts.transform_calculate(angle="turn_angle", variance=kept).encode(turn, variance)
    peaks = source("peaks").encode(turn, variance)
    side = alt.ExprRef("datum.angle > 140 ? 'right' : datum.angle < 40 ? 'left' : 'center'")
    curve = alt.layer(
        source("curve").mark_line(color=GRAY).encode(turn, variance),
        peaks.mark_point(shape="diamond", color=INK, size=70, opacity=1),
        peaks.mark_text(align=side, dy=alt.ExprRef("datum.dy")).encode(text="name:N"),
        _with_slider(
            now.mark_circle(color=_KEPT, size=220, opacity=1), start, 180, "Turn the line "
        ),
    ).properties(
        title=_readout(
            f"'At ' + format(turn_angle, '.1f') + '°: kept ' + {_n(kept)} + ', lost ' + "
            f"{_n(f'max({xx} + {yy} - {kept}, 0)')}",
            f"'Together always ' + {_n(f'{xx} + {yy}')}",
        )
    )
    return alt.hconcat(cloud, curve, spacing=30)


def project(plane: Plane, start: float) -> Figure:
    names, points = plane.drawn
    rows = _cloud_of(points, names)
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
            reach=_reach_of(points),
            most=float(plane.variance_along(plane.best_angle)),
            short=short_names(rows["id"], _NAME_LENGTH)[rows["id"].iloc[0]],
            x_title="\n".join(lines_of(plane.titles[0], _TITLE_LENGTH)),
            y_title="\n".join(lines_of(plane.titles[1], _TITLE_LENGTH)),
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
    return Figure("Project", _project_spec(start), data)


@template
def _matrix_spec(start: float) -> Any:
    scale = alt.Scale(domain=[-1.15, 1.15], nice=False)
    facts = source("facts")
    vx, vy = f"(SQRT2 * {_COS})", f"(SQRT2 * {_SIN})"
    mx = f"({_fact('m0')} * {vx} + {_fact('m1')} * {vy})"
    my = f"({_fact('m2')} * {vx} + {_fact('m3')} * {vy})"
    bare = alt.Axis(labels=False, title=None, tickCount=5)
    x, y = alt.X("x:Q", scale=scale, axis=bare), alt.Y("y:Q", scale=scale, axis=bare)
    layers = _named_lines("lines", x, y, strokeDash=[5, 4])
    for name, tip, color, size in (
        ("Mw", (mx, my), _LOST, "datum.shrink"),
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
    title = _readout(
        f"'w = (' + format({vx}, '.2~f') + ', ' + format({vy}, '.2~f') + ') goes to Mw = (' + "
        f"{_n(mx, 3)} + ', ' + {_n(my, 3)} + ')'",
        f"{apart} < 0.6 ? 'The same line: w is an eigenvector' : 'Mw is ' + format({apart}, "
        "'.0f') + '° off the line of w'",
    )
    layers[-1] = _with_slider(layers[-1], start, 360, "Turn w ")
    return alt.hconcat(alt.layer(*layers).properties(title=title))


def matrix_action(matrix: Array, to_scale: bool, start: float) -> Figure:
    values, angles = zip(*eigen_lines(matrix), strict=True)
    shrink = 1 / np.sqrt(2) / np.linalg.norm(matrix, 2)
    facts = {f"m{i}": entry for i, entry in enumerate(matrix.ravel())} | {
        "shrink": shrink,
        "unit": shrink if to_scale else 0.35,
    }
    lines = _lines_through_0(list(angles), 1.05, [f"λ = {in_full(value, 3)}" for value in values])
    return Figure("Solve", _matrix_spec(start), {"facts": pd.DataFrame([facts]), "lines": lines})
