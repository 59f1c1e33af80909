"""PCA of two columns, in square plots."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, INK, Figure, source, template
from dashboard.charts.text import lines_of
from pca_core.numerics.arrays import Array
from pca_core.teaching.geometry import Plane, direction

SIDE = 330
TITLE_LENGTH = 48
KEPT, LOST = GROUP_COLORS[:2]
Titles = tuple[str, str]


def numbers_axis(**more: Any) -> Any:
    return alt.Axis(format=",.6~g", tickCount=5, labelOverlap=True, labelSeparation=8, **more)


def _axes(titles: Titles, reach: float, middle: tuple[float, float] = (0, 0)) -> tuple[Any, Any]:
    x, y = (
        channel(
            f"{field}:Q",
            title=lines_of(title, TITLE_LENGTH),
            axis=numbers_axis(),
            scale=alt.Scale(domain=[at - reach, at + reach], nice=False),
        )
        for channel, field, title, at in zip((alt.X, alt.Y), "xy", titles, middle, strict=True)
    )
    return x, y


def square(*layers: Any) -> Any:
    return alt.layer(*layers).properties(width=SIDE, height=SIDE)


def dots(chart: Any, **style: Any) -> Any:
    return chart.mark_circle(**{"color": GRAY, "size": 45, "opacity": 0.8} | style).encode(
        tooltip=alt.Tooltip("id:N", title="Row")
    )


def segment(chart: Any, color: str, **style: Any) -> Any:
    return chart.mark_rule(color=color, clip=True, **style).encode(x2="x2:Q", y2="y2:Q")


def cloud_of(points: Array, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "id": names.astype(str)})


def reach_of(points: Array) -> float:
    return 1.12 * float(np.hypot(*points.T).max())


def lines_through_0(angles: list[float], reach: float, names: list[str]) -> pd.DataFrame:
    x, y = direction(np.array(angles)) * reach
    return pd.DataFrame({"x": 0.9 * x, "y": 0.9 * y, "x2": -0.9 * x, "y2": -0.9 * y, "name": names})


def named_lines(name: str, x: Any, y: Any, **style: Any) -> list[Any]:
    lines = source(name).encode(x, y)
    return [
        segment(lines, KEPT, strokeWidth=2, **style),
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
            shape="cross", filled=True, color=KEPT, size=220, opacity=1
        )
        zero = [source("zero").mark_rule(color=GRAY).encode(axis) for axis in axes]
        heading = source("zero").mark_text(
            text=f"{name.capitalize()} centering", fontSize=14, x=SIDE / 2, y=-12
        )
        panels.append(square(*zero, dots(rows.transform_filter("datum.id != null")), mean, heading))
    return alt.hconcat(*panels, spacing=30)


def center(plane: Plane) -> Figure:
    names, points = plane.drawn
    before = np.vstack([points + plane.mean, np.zeros(2)])
    middle = (before.max(axis=0) + before.min(axis=0)) / 2
    reach = 1.1 * float(max(np.abs(before - middle).max(), np.abs(points).max()))
    data = {"zero": pd.DataFrame({"x": [0.0], "y": [0.0]})}
    for name, mean in (("before", plane.mean), ("after", np.zeros(2))):
        data[name] = pd.concat(
            [cloud_of(points + mean, names), pd.DataFrame([mean], columns=["x", "y"])]
        )
    return Figure("Center", _center_spec(plane.titles, reach, tuple(middle.tolist())), data, SIDE)


@template
def _rotate_spec(titles: Titles, reach: float) -> Any:
    panels = []
    for name, axes in (
        ("before", _axes(titles, reach)),
        ("after", _axes(("PC1 score", "PC2 score"), reach)),
    ):
        rows = source(name).encode(*axes)
        ring = rows.transform_filter("datum.first").mark_point(color=INK, size=200, opacity=1)
        panels.append(square(dots(rows), *named_lines(f"{name}_axes", *axes), ring))
    return alt.hconcat(*panels, spacing=30)


def rotate(plane: Plane) -> Figure:
    names, points = plane.drawn
    reach = reach_of(points)
    vectors = plane.fitted.eigenvectors.to_numpy()
    angles = np.degrees(np.arctan2(vectors[1], vectors[0])).tolist()
    first = np.arange(len(names)) == 0
    data = {
        "before": cloud_of(points, names).assign(first=first),
        "after": cloud_of(points @ vectors, names).assign(first=first),
        "before_axes": lines_through_0(angles, reach, ["PC1", "PC2"]),
        "after_axes": lines_through_0([0, 90], reach, ["PC1", "PC2"]),
    }
    return Figure("Rotate", _rotate_spec(plane.titles, reach), data, SIDE)


@template
def _reduce_spec(titles: Titles, reach: float, middle: tuple[float, float]) -> Any:
    rows = source().encode(*_axes(titles, reach, middle))
    rebuilt = rows.mark_point(
        shape="diamond", filled=True, color=KEPT, size=40, opacity=0.9
    ).encode(x="x2:Q", y="y2:Q")
    line = named_lines("line", *_axes(titles, reach, middle))
    return alt.hconcat(square(segment(rows, LOST, opacity=0.5), *line, dots(rows), rebuilt))


def reduce(plane: Plane) -> Figure:
    names, points = plane.drawn
    rebuilt = plane.rebuilt(points) + plane.mean
    rows = cloud_of(points + plane.mean, names).assign(x2=rebuilt[:, 0], y2=rebuilt[:, 1])
    line = lines_through_0([plane.best_angle], reach_of(points), ["PC1"])
    line[["x", "y", "x2", "y2"]] += np.tile(plane.mean, 2)
    return Figure(
        "Reduce",
        _reduce_spec(plane.titles, reach_of(points), tuple(plane.mean.tolist())),
        {"rows": rows, "line": line},
        SIDE,
    )
