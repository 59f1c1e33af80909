"""A chart as a fixed specification plus its data, and the look that all charts share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, ParamSpec

import altair as alt
import numpy as np
import pandas as pd
from altair.utils.schemapi import debug_mode

P = ParamSpec("P")
Spec = dict[str, Any]

A = "#2f7ed8"
B = "#e08214"
GRAY = "#8a8f98"
SIDE_COLORS = {"A": A, "B": B}
# The page's text color, in either theme.
INK = "currentColor"
GROUP_COLORS = (
    "#009e73",
    "#b5479f",
    "#cfa900",
    "#7b7f87",
    "#5cc4d9",
    "#d1495b",
    "#7d6be0",
    "#8c5a2b",
    "#8fbf4d",
    "#ee9ab8",
)
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
    "circle",
    "square",
)

PADDING = 4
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
        "offset": 6,
        "rowPadding": 2,
        "titlePadding": 5,
        "padding": 0,
        "symbolOpacity": 1,
    },
    "text": {"color": INK, "fontSize": 12},
    "view": {"stroke": None},
}


@dataclass(frozen=True, eq=False)
class Figure:
    """`spec` is shared between figures and must not be changed. A `wide` one needs a whole row."""

    title: str
    spec: Spec
    data: dict[str, pd.DataFrame]
    height: int
    caption: str = ""
    wide: bool = False

    def live(self, stacked: bool = False) -> Spec:
        """With its data as frames, which Streamlit swaps into a chart that is already drawn."""
        spec = self.spec | {"datasets": dict(self.data)}
        if "hconcat" not in spec:
            return spec | {
                "height": self.height,
                "autosize": {"type": "fit", "contains": "padding"},
            }
        if stacked:
            spec["vconcat"] = spec.pop("hconcat")
        return spec | {"autosize": {"type": "pad"}}

    def standalone(self, width: int) -> Spec:
        """Plain JSON, of a fixed outer size."""
        rows = {name: _records(frame) for name, frame in self.data.items()}
        return self.live() | {"datasets": rows, "width": width}


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """A frame's rows as JSON values, with None for gaps and infinities."""
    # Not `to_json`, which rounds to a number of decimals and so flattens small values.
    cells = frame.replace([np.inf, -np.inf], np.nan).astype(object)
    return list(cells.where(cells.notna(), None).to_dict("records"))


def template(build: Callable[P, Any]) -> Callable[P, Spec]:
    """Build a specification once: Altair takes far longer over it than the PCA does."""

    @lru_cache(maxsize=32)
    @wraps(build)
    def cached(*args: P.args, **kwargs: P.kwargs) -> Spec:
        with debug_mode(False):  # Or Altair checks each part against its schema.
            spec: Spec = build(*args, **kwargs).to_dict(validate=False)
        return spec | {
            "config": _CONFIG,
            "padding": dict.fromkeys(("left", "top", "right", "bottom"), PADDING),
        }

    return cached  # type: ignore[return-value]


def source(name: str = "rows") -> Any:
    return alt.Chart(alt.NamedData(name))


def series_colors(names: Sequence[str]) -> Any:
    """A and B keep their colors everywhere."""
    others = iter(GROUP_COLORS)
    colors = [SIDE_COLORS.get(name) or next(others, GRAY) for name in names]
    return alt.Scale(domain=list(names), range=colors)


def long(table: pd.DataFrame) -> pd.DataFrame:
    """One row per cell: its row's `name` and `place`, its `series` and its `value`."""
    rows, columns = table.shape
    return pd.DataFrame(
        {
            "name": [str(name) for name in table.index] * columns,
            "place": list(range(rows)) * columns,
            "series": [str(name) for name in table.columns for _ in range(rows)],
            "value": table.to_numpy(float).ravel("F"),
        }
    )
