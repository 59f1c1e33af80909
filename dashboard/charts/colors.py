"""Points colored by a column. Groups also differ in shape."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, SHAPES
from pca_core import Dataset
from pca_core.comparing.comparison import Comparison
from pca_core.comparing.plotted_rows import Cloud, coloring, groups
from pca_core.data.labels import RowLabels
from pca_core.data.two_tables import column_of_both, places_in
from pca_core.numerics.arrays import Array


@dataclass(frozen=True)
class Legend:
    """Without groups, the column is an amount."""

    title: str
    groups: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Color:
    """`second` is side B's table, if that is another one."""

    data: Dataset
    column: str | None
    second: Dataset | None = None

    def _labels(self, column: str) -> RowLabels:
        if self.second is None:
            return self.data.row_labels
        return column_of_both(self.data, self.second, column)

    @property
    def legend(self) -> Legend | None:
        if self.column is None:
            return None
        return Legend(self.column, groups(self._labels(self.column), self.column))

    def at(self, positions: Array) -> pd.DataFrame:
        if self.column is None:
            return pd.DataFrame()
        return coloring(self._labels(self.column), self.column, positions)

    def of(self, cloud: Cloud) -> pd.DataFrame:
        table = cloud.fitted.data
        if table is self.second:
            return self.at(len(self.data.frame) + cloud.positions)
        # A scenario's table is made from the data, and keeps its row names.
        return self.at(places_in(self.data, table, cloud.positions))


def color_for(c: Comparison, column: str | None) -> Color:
    return Color(c.a.data, column, None if c.b.data is c.a.data else c.b.data)


def encoding(legend: Legend | None, shown: bool = True) -> dict[str, Any]:
    if legend is None:
        return {"color": alt.value(GRAY)}
    if not legend.groups:
        key = (
            alt.Legend(gradientLength=220, gradientThickness=10, format=",.6~g") if shown else None
        )
        scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.1, 0.92]))
        amount = alt.Color("amount:Q", title=legend.title, legend=key, scale=scale)
        return {"color": alt.when("isValid(datum.amount)").then(amount).otherwise(alt.value(GRAY))}
    names = list(legend.groups)
    size = len(legend.groups)
    key = alt.Legend(columns=size if sum(map(len, names)) < 60 else 5) if shown else None
    return {
        "color": alt.Color(
            "group:N",
            title=legend.title,
            legend=key,
            scale=alt.Scale(domain=names, range=GROUP_COLORS[:size]),
        ),
        "shape": alt.Shape(
            "group:N",
            title=legend.title,
            legend=key,
            scale=alt.Scale(domain=names, range=SHAPES[:size]),
        ),
    }
