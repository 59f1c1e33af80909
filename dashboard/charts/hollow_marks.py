"""Rows that are drawn and not fitted: hollow marks, held at the edge if they lie far out."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.colors import Color, Legend, legend_channels
from dashboard.charts.figure import GRAY, INK
from pca_core.comparing.plotted_rows import ALL_POINTS
from pca_core.fitting.projected import Projected
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.wording import count

# The axes grow by up to this share of their length each way, so fitted rows keep half of each.
_REACH = 0.5
# A held mark stands this many pixels inside the edge, and its arrowhead this many further out.
_INSET = 15
_TO_ARROWHEAD = 10
# The true scores. A held mark is drawn elsewhere.
SCORES = ["across", "up"]


def no_rows(fields: list[str]) -> pd.DataFrame:
    """Return the table of a plot without hollow marks."""
    types = dict.fromkeys(fields, float) | {"row": object, "new": bool, "held": bool}
    return pd.DataFrame({name: np.empty(0, kind) for name, kind in types.items()})


def table(
    projected: Sequence[Projected], color: Color, components: tuple[int, int]
) -> pd.DataFrame:
    """Tabulate the rows' names, scores, colors and shapes, and whether they are `new`."""
    parts = []
    for rows in filter(None, projected):
        some = sample_rows(len(rows), ALL_POINTS)
        scores = pd.DataFrame(rows.scores(components)[some], columns=SCORES)
        scores = scores.assign(row=rows.names[some].astype(str), new=rows.is_new)
        parts.append(scores.join(color.of_projected(rows, some)))
    return pd.concat(parts, ignore_index=True)


def within_reach(scores: Array, low: Array, high: Array) -> Array:
    """Return which rows the axes from `low` to `high` can take in without squeezing the plot."""
    reach = _REACH * (high - low)
    return np.asarray(((low - reach <= scores) & (scores <= high + reach)).all(axis=1))


def with_edge(low: Array, high: Array, size: Array) -> tuple[Array, Array]:
    """Widen the axes of a plot of `size` pixels, so that held marks lie on no other row."""
    edge = (high - low) * _INSET / (size - 2 * _INSET)
    return low - edge, high + edge


def placed(
    rows: pd.DataFrame, fields: list[str], low: Array, high: Array, size: Array
) -> pd.DataFrame:
    """Add where each row is drawn, whether it is `held` at the edge, and which way it lies."""
    scores = rows[SCORES].to_numpy(float)
    beyond = (scores > high).astype(int) - (scores < low)
    inset = (high - low) * _INSET / size
    places = np.where(beyond != 0, np.clip(scores, low + inset, high - inset), scores)
    return rows.assign(
        **dict(zip(fields, places.T, strict=True)),
        held=beyond.any(axis=1),
        angle=np.degrees(np.arctan2(*beyond.T)),
    )


def layers(rows: Any, legend: Legend | None, shapes: Legend | None) -> list[Any]:
    """Draw the hollow marks, and an arrowhead beside each that is held at the edge."""
    channels = legend_channels(legend, shapes)
    if legend and legend.groups:
        known = alt.when("isValid(datum.color)").then(channels["color"])
        channels["color"] = known.otherwise(alt.value(GRAY))
    tooltip = [alt.Tooltip("row:N", title="Projected row")]
    tooltip += [alt.Tooltip(f"{field}:Q", title=field.title(), format=",.4~g") for field in SCORES]
    marks = rows.mark_point(filled=False, strokeWidth=1.5, opacity=1, invalid=None)
    heads = rows.transform_filter("datum.held").mark_point(
        shape="triangle",
        filled=True,
        color=INK,
        size=30,
        opacity=1,
        xOffset={"expr": f"{_TO_ARROWHEAD} * sin(datum.angle * PI / 180)"},
        yOffset={"expr": f"-{_TO_ARROWHEAD} * cos(datum.angle * PI / 180)"},
    )
    return [
        marks.encode(**channels, tooltip=tooltip),
        heads.encode(alt.Angle("angle:Q").scale(None)),
    ]


def caption(drawn: pd.DataFrame, projected: Sequence[Projected]) -> list[str]:
    """Say what the hollow marks are, and which rows have none."""
    sentences = []
    if len(drawn):
        sentences.append("Hollow marks are projected, and had no part in the fit.")
    if drawn["held"].any():
        sentences.append("Those with an arrowhead lie further out, and are held at the edge.")
    for rows in projected:
        if len(rows) > ALL_POINTS:
            sentences.append(f"Of {count(len(rows), 'new row')}, {ALL_POINTS:,} are drawn.")
        sentences += rows.notes
    return list(dict.fromkeys(sentences))
