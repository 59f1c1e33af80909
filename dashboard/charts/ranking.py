"""Rows in the order of their scores on one component, each with its rank on the other side."""

from typing import Any

import altair as alt
import pandas as pd

from dashboard.charts.bars import SLATE
from dashboard.charts.figure import GRAY, SCORE_LABELS, Figure, Spec, source, template
from dashboard.charts.lettering import text_width

LINE = 15
_FONT = 12
_GAP = 8


@template
def _bars_spec(
    title: str, other: str, span: tuple[float, float], edges: tuple[int, int, int, int]
) -> Any:
    """`edges` are in pixels: where the ranks end, the bars begin and end, and the view ends."""
    ranks_end, start, end, width = edges
    lines = source().encode(alt.Y("position:O", axis=None, scale=alt.Scale(paddingInner=0.25)))
    heading = source().transform_filter("datum.position == 0").encode(y=alt.value(-10))

    def column(chart: Any, text: Any, x: int, align: str) -> Any:
        return chart.mark_text(align=align, fontSize=_FONT).encode(x=alt.value(x), text=text)

    return alt.layer(
        lines.mark_bar(color=SLATE).encode(
            alt.X("score:Q", title=title)
            .scale(domain=list(span), range=[start, end], nice=False)
            .axis(tickCount=4, titleX=(start + end) / 2, **SCORE_LABELS)
        ),
        column(lines, alt.Text("rank:N"), ranks_end, "right"),
        column(lines, alt.Text("label:N"), ranks_end + _GAP, "left"),
        column(lines, alt.Text("other:N"), width, "right"),
        column(heading, alt.TextValue("Rank"), ranks_end, "right"),
        column(heading, alt.TextValue(other), width, "right"),
    ).properties(width=width)


def _written(ranks: pd.Series) -> list[str]:
    return ["" if pd.isna(rank) else f"{rank:,}" for rank in ranks]


def ranked_bars(
    parts: list[pd.DataFrame], title: str, other: str, width: int, line: int = LINE
) -> list[Figure]:
    """Draw a list of named rows for each of the `parts`, all on one scale.

    Each has the columns of `evidence.ranking`, and a `label`; a line without a score is a break.
    `other` heads the other side's ranks, and `line` is a row's height.
    """
    whole = pd.concat(parts)
    span = min(float(whole["score"].min()), 0.0), max(float(whole["score"].max()), 0.0)
    ranks, names, others = (
        int(max(text_width(text, _FONT) for text in texts))
        for texts in (
            ["Rank", *_written(whole["rank"])],
            whole["label"],
            ["", *_written(whole["other rank"])],
        )
    )
    edges = ranks, ranks + names + 2 * _GAP, width - others - 2 * _GAP, width
    figures = []
    for part in parts:
        rows = pd.DataFrame(
            {
                "name": part.index.astype(str),
                "label": part["label"].to_numpy(),
                "position": range(len(part)),
                "score": part["score"].to_numpy(float),
                "rank": _written(part["rank"]),
                "other": _written(part["other rank"]),
            }
        )
        spec = _bars_spec(title, other, span, edges)
        figures.append(Figure("Ranking", spec, {"rows": rows}, len(part) * line))
    return figures


@template
def _points_spec(field: str, title: str, n_rows: int) -> Any:
    ranks: Spec = {"domain": [1, n_rows], "nice": False, "zero": False, "padding": 6}
    whole: Spec = {"format": ",d", "tickCount": 5}
    y = alt.Y(f"{field}:Q", title=title)
    points = source().mark_point(filled=True, color=SLATE, size=16, opacity=0.7)
    x = alt.X("rank:Q", title="Rank").scale(**ranks).axis(**whole)
    if field == "score":
        zero = source().transform_sample(1).mark_rule(color=GRAY, opacity=0.4)
        return alt.layer(
            zero.encode(alt.YDatum(0)), points.encode(x, y.axis(tickCount=5, **SCORE_LABELS))
        )
    return alt.layer(points.encode(x, y.scale(zero=False, nice=False, padding=6).axis(**whole)))


def ranked_points(table: pd.DataFrame, title: str, other: str, height: int) -> list[Figure]:
    """Plot rows that are too many to name: their scores by rank, then their `other` ranks."""
    rows = table.astype(float).set_axis(["score", "rank", "other"], axis=1)
    titles = {"score": title} | ({"other": other} if other else {})
    last = int(rows["rank"].max())
    return [
        Figure("Ranking", _points_spec(field, text, last), {"rows": rows}, height)
        for field, text in titles.items()
    ]
