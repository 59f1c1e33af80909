"""Points colored by a column. Groups also differ in shape."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.figure import GRAY, GROUP_COLORS, SHAPES
from pca_core import Dataset
from pca_core.comparing.plotted_rows import coloring, groups
from pca_core.numerics.arrays import Array


@dataclass(frozen=True)
class Legend:
    """Without groups, the column is an amount."""

    title: str
    groups: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Color:
    data: Dataset
    column: str | None

    @property
    def legend(self) -> Legend | None:
        return None if self.column is None else Legend(self.column, groups(self.data, self.column))

    def at(self, positions: Array) -> pd.DataFrame:
        return (
            pd.DataFrame() if self.column is None else coloring(self.data, self.column, positions)
        )

    def of(self, names: pd.Index) -> pd.DataFrame:
        return self.at(self.data.frame.index.get_indexer(names))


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
