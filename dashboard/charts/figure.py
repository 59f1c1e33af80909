"""A chart as a fixed specification plus its data, and the look that all charts share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, ParamSpec

import altair as alt
import numpy as np
import pandas as pd

P = ParamSpec("P")
Spec = dict[str, Any]

GRAY = "#8a8f98"
SIDE_COLORS = {"A": "#2f7ed8", "B": "#e08214"}
# The color of text, in either theme. On a canvas, `currentColor` would be black.
INK: Any = {"expr": "luminance(background) < 0.2 ? '#f2f2f0' : '#2b2b2b'"}
# Okabe and Ito's six that show on both white and black, then four of Paul Tol's.
GROUP_COLORS = (
    "#009e73",
    "#d55e00",
    "#0072b2",
    "#e69f00",
    "#56b4e9",
    "#cc79a7",
    "#882255",
    "#ddcc77",
    "#666633",
    "#ee99aa",
)
# Those that would not be taken for A's blue or B's orange.
_BESIDE_SIDES = ("#009e73", "#cc79a7", "#882255", "#ddcc77", "#666633")
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
    "M0,-1.2L.3,-.4L1.1,-.4L.5,.2L.7,1L0,.5L-.7,1L-.5,.2L-1.1,-.4L-.3,-.4Z",  # A star.
    "M-1,-1L1,-1L-1,1L1,1Z",  # An hourglass.
)

# A circle with a hole. A legend fills every symbol, and this one still looks hollow there.
RING = "M-1,0a1,1 0 1,0 2,0a1,1 0 1,0 -2,0ZM-.7,0a.7,.7 0 1,1 1.4,0a.7,.7 0 1,1 -1.4,0Z"

# Scores range from 1e-9 to 1e9 and beyond, and their labels must stay short and within the axis.
SCORE_LABELS: Spec = {
    "labelExpr": "format(datum.value, abs(datum.value) >= 1e3 ? '.5~s' : "
    "datum.value && abs(datum.value) < 1e-3 ? '.3~e' : '.5~g')",
    "labelFlush": True,
    "labelOverlap": True,
    "labelSeparation": 6,
    "labelPadding": 3,
}
_PADDING = 4
LEGEND_LIMIT = 440
_TEXT = {
    "labelFontSize": 12,
    "titleFontSize": 13,
    "labelColor": INK,
    "titleColor": INK,
    "titleFontWeight": "normal",
}
_CONFIG = {
    # Vega-Lite would splice titles into each mark's description, as code.
    "aria": False,
    "axis": _TEXT
    | {"labelLimit": 0, "titleLimit": 0, "gridColor": GRAY, "gridOpacity": 0.2, "titlePadding": 6},
    "legend": _TEXT
    | {
        "orient": "bottom",
        "titleOrient": "left",
        "labelLimit": LEGEND_LIMIT,
        "titleLimit": LEGEND_LIMIT + 100,
        "offset": 10,
        "rowPadding": 2,
        "titlePadding": 5,
        "padding": 0,
        "symbolOpacity": 1,
    },
    "title": {
        "color": INK,
        "fontSize": 14,
        "fontWeight": "normal",
        "anchor": "middle",
        "offset": 6,
    },
    "header": {"labelColor": INK, "labelFontSize": 12, "labelLimit": 0},
    "text": {"color": INK, "fontSize": 12},
    "view": {"stroke": None},
}


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart with its title and caption. `spec` is shared between figures and must not be changed.

    A figure with a `height`, which is that inside its axes, is one view as wide as its place. Any
    other has the size that its views give it. A `wide` figure needs a whole row.
    """

    title: str
    spec: Spec
    data: dict[str, pd.DataFrame]
    height: int | None = None
    caption: str = ""
    wide: bool = False

    def live(self, stacked: bool = False) -> Spec:
        """The specification with data frames, which Streamlit swaps into a chart already drawn."""
        spec = self.spec | {"datasets": dict(self.data)}
        if self.height:
            fitted = {"type": "fit-x", "contains": "padding"}
            return spec | {"height": self.height, "autosize": fitted}
        if stacked and "hconcat" in spec:
            spec["vconcat"] = spec.pop("hconcat")
        return spec | {"autosize": {"type": "pad"}}

    def standalone(self, width: int) -> Spec:
        """The specification as plain JSON. A figure of one view gets this outer `width`."""
        rows = {name: _records(frame) for name, frame in self.data.items()}
        return self.live() | {"datasets": rows} | ({"width": width} if self.height else {})


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """A frame's rows as JSON values, with None for missing values and infinities."""
    # Not `to_json`, which rounds to a number of decimals and so flattens small values.
    cells = frame.replace([np.inf, -np.inf], np.nan).astype(object)
    return list(cells.where(cells.notna(), None).to_dict("records"))


def template(build: Callable[P, Any]) -> Callable[P, Spec]:
    """Build a specification once: Altair takes far longer over it than the PCA does."""

    @lru_cache(maxsize=32)
    @wraps(build)
    def cached(*args: P.args, **kwargs: P.kwargs) -> Spec:
        spec: Spec = build(*args, **kwargs).to_dict(validate=False)
        return spec | {
            "config": _CONFIG,
            "padding": dict.fromkeys(("left", "top", "right", "bottom"), _PADDING),
        }

    return cached  # type: ignore[return-value]


def configured(spec: Spec, config: Mapping[str, Spec]) -> Spec:
    """A template with more in its configuration, such as a size, which then needs no rebuild."""
    merged = {part: spec["config"].get(part, {}) | more for part, more in config.items()}
    return spec | {"config": spec["config"] | merged}


def from_data(table: str, field: str, row: int = 0) -> str:
    """The expression for one cell of a figure's data, from which a template takes a title or limit.

    Vega-Lite evaluates an expression in an axis title too, though its schema allows none there.
    """
    return f"data('{table}')[{row}].{field}"


def source(name: str = "rows") -> Any:
    """A chart of the figure's table with this name."""
    return alt.Chart(alt.NamedData(name))


def series_colors(names: Sequence[str]) -> Any:
    """The color scale of these series. A and B keep their colors everywhere."""
    others = iter(_BESIDE_SIDES if SIDE_COLORS.keys() & set(names) else GROUP_COLORS)
    colors = [SIDE_COLORS.get(name) or next(others, GRAY) for name in names]
    return alt.Scale(domain=list(names), range=colors)


def long(table: pd.DataFrame) -> pd.DataFrame:
    """A table in long form, with one row per cell: `name`, `position`, `series` and `value`."""
    rows, columns = table.shape
    return pd.DataFrame(
        {
            "name": [str(name) for name in table.index] * columns,
            "position": list(range(rows)) * columns,
            "series": [str(name) for name in table.columns for _ in range(rows)],
            "value": table.to_numpy(float).ravel("F"),
        }
    )
