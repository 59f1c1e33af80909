"""The plot of unusual rows: Hotelling's T² against the residual Q."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import INK, SIDE_COLORS, Figure, source, template
from dashboard.charts.lettering import short_names
from pca_core.inference.unusual_rows import Distances
from pca_core.numerics.arrays import sample_rows

_NAME_LENGTH = 22


@template
def _distance_spec(color: str) -> Any:
    x = alt.X(
        "t2:Q",
        title="Far out within the kept components (T²)",
        axis=alt.Axis(format=",.6~g", tickCount=6),
    )
    y = alt.Y("q:Q", title="Far off them (Q)", axis=alt.Axis(format=",.6~g", tickCount=5))
    points = source().mark_point(
        color=color,
        size=45,
        filled=True,
        shape=alt.ExprRef("datum.flagged ? 'diamond' : 'circle'"),
        opacity=alt.ExprRef("datum.flagged ? 1 : 0.4"),
    )
    limits = source("limits").mark_rule(color=INK, strokeDash=[4, 3])
    return alt.layer(
        points.encode(x, y, tooltip=alt.Tooltip("row:N", title="Row")).add_params(
            alt.selection_point(name="row", fields=["row"], toggle=False)
        ),
        limits.encode(x="t2:Q"),
        limits.encode(y="q:Q"),
        source()
        .transform_filter("datum.chosen")
        .mark_text(align=alt.ExprRef("scale('x', datum.t2) > width / 2 ? 'right' : 'left'"), dy=-12)
        .encode(x, y, text="short:N"),
    )


def distance_plot(side: str, result: Distances, chosen: object) -> Figure:
    excess = result.excess
    outer = np.append(np.argsort(-excess.to_numpy())[:200], excess.index.get_loc(chosen))
    some = np.union1d(sample_rows(len(excess), 600), outer)
    table = result.table.iloc[some]
    rows = table.assign(
        row=table.index.astype(str),
        flagged=excess.iloc[some] > 1,
        chosen=table.index.isin([chosen]),
    ).reset_index(drop=True)
    rows["short"] = rows["row"].map(short_names(rows["row"], _NAME_LENGTH))
    limits = pd.DataFrame({"t2": [result.t2_limit], "q": [result.q_limit]}, dtype=float)
    caption = (
        f"Drawn: a sample of {len(some):,} rows, with the most unusual."
        if (len(some) < len(excess))
        else ""
    )
    return Figure(
        "Unusual rows",
        _distance_spec(SIDE_COLORS[side]),
        {"rows": rows, "limits": limits},
        220,
        caption,
    )
