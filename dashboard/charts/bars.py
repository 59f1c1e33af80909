"""Bar charts and heat maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.figure import GRAY, INK, Figure, long, series_colors, source, template
from dashboard.charts.lettering import lines_of, short_names, text_width, wrapped_names
from pca_core.data.names import unique_names
from pca_core.wording import number, percent

Span = tuple[float, float]
MOST_BARS = 15
# The color of a series that stands alone and has no name. It is no side's and no group's.
SLATE = "#5b6f86"
# A heat map with more columns than this needs the whole width.
_FEW_COLUMNS = 6
_LONGEST_BESIDE_CELLS = 20
_ORDER = alt.EncodingSortField("position", op="min")
_LINE = 13
_LABEL_FONT = 11
_DASHES = [[1, 0], [6, 3]]


def colors_of(series: Sequence[str]) -> Any:
    """The color scale of these series."""
    return series_colors(series) if any(series) else alt.Scale(range=[SLATE])


def _text(values: pd.Series, unit: str) -> list[str]:
    if unit == "share":
        return [percent(value if value > 1e-15 else 0) for value in values]
    return [
        f"{round(value, 2) + 0.0:.2f}" if unit == "correlation" else number(value, 3)
        for value in values
    ]


def _in_short(texts: list[str]) -> list[str]:
    return [text.replace("under ", "<").replace("over ", ">") for text in texts]


def _names_axis() -> Any:
    """An axis of names, each of which may have several lines."""
    lines = "split(datum.label, '\\n')"
    centered = alt.ExprRef(f"-{_LINE / 2} * (length(split(datum.value, '\\n')) - 1)")
    return alt.Axis(
        labelOverlap=False, labelExpr=lines, labelLineHeight=_LINE, labelOffset=centered
    )


def _with_labels(rows: pd.DataFrame, longest: int | None = None) -> tuple[pd.DataFrame, int]:
    """The rows with each name as an axis shows it, and the pixels that the tallest needs."""
    labels = short_names(rows["name"], longest) if longest else wrapped_names(rows["name"])
    lines = max((label.count("\n") + 1 for label in labels.values()), default=1)
    return rows.assign(label=rows["name"].map(labels)), _LINE * lines + 7


@template
def _bar_spec(
    series: tuple[str, ...],
    unit: str,
    intervals: bool,
    span: Span | None,
    room: int,
    title: tuple[str, ...] = (),
    width: int | str = "width",
) -> Any:
    """The bars leave `room` pixels at the right for their labels.

    A chart that stands among others must be told its `width`.
    """
    axis = alt.Axis(
        format="%" if unit == "share" else ",.6~g",
        tickCount=4,
        labelOverlap=True,
        labelSeparation=8,
    )
    scale = alt.Scale(
        domain=list(span) if span else alt.Undefined,
        range=[0, alt.ExprRef(f"max({width} - {room}, {width} / 3)")],
    )
    base = source().encode(
        alt.Y(
            "label:N",
            sort=_ORDER,
            title=None,
            axis=_names_axis(),
            scale=alt.Scale(paddingInner=0.2),
        ),
        alt.YOffset("series:N", scale=alt.Scale(domain=list(series))),
        alt.X("value:Q", title=list(title) or None, axis=axis, scale=scale),
        tooltip=[alt.Tooltip("name:N", title="Name"), alt.Tooltip("text:N", title="Value")],
    )
    bars = base.mark_bar().encode(alt.Color("series:N", scale=colors_of(series), legend=None))
    labels = base.mark_text(align="left", dx=4, fontSize=_LABEL_FONT).encode(
        alt.X("end:Q"), alt.Text("text:N")
    )
    whiskers = (
        [base.mark_rule(color=INK, strokeWidth=1.5).encode(x="low:Q", x2="high:Q")]
        if intervals
        else []
    )
    return alt.layer(bars, *whiskers, labels)


def _room_for(texts: pd.Series) -> int:
    """The pixels that the bars' labels need, in steps, so that few specifications are built."""
    widest = max((text_width(text, _LABEL_FONT) for text in texts), default=0)
    return 20 * (int(widest) // 20 + 1) + 4


def bars(
    title: str,
    table: pd.DataFrame,
    unit: str,
    caption: str = "",
    intervals: tuple[pd.DataFrame, pd.DataFrame] | None = None,
    span: Span | None = None,
) -> Figure:
    """A bar chart with a series for each column of `table`, and its largest rows in their order.

    `span` fixes the axis, for charts that are read side by side.
    """
    if len(table) > MOST_BARS:
        caption = f"{caption} Shown are the largest {MOST_BARS} of {len(table):,}.".strip()
        largest = np.argsort(-table.abs().max(axis=1).to_numpy(), kind="stable")[:MOST_BARS]
        table = table.iloc[np.sort(largest)]
    rows = long(table)
    if intervals:
        rows["low"], rows["high"] = (long(side.loc[table.index])["value"] for side in intervals)
    rows = rows.dropna(subset="value")
    rows["text"] = [
        f"{s}: {text}" if table.shape[1] > 1 else text
        for s, text in zip(rows["series"], _text(rows["value"], unit), strict=True)
    ]
    rows["end"] = np.maximum(rows["high" if intervals else "value"], 0)
    spec = _bar_spec(tuple(table.columns), unit, bool(intervals), span, _room_for(rows["text"]))
    rows, for_label = _with_labels(rows)
    height = len(table) * max(for_label, 7 + 17 * table.shape[1])
    return Figure(title, spec, {"rows": rows}, height, caption)


def fitted_labels(words: Mapping[str, str], pixels: int) -> tuple[dict[str, str], int]:
    """Shorten each name's word to about `pixels`, and return the room that their axis needs."""
    short = short_names(words.values(), pixels // 7)
    # An axis would merge two bars that have the same label.
    labels = unique_names([short[word] for word in words.values()])[0]
    return dict(zip(words, labels, strict=True)), int(max(text_width(x, 12) for x in labels)) + 10


def loadings(values: pd.Series, labels: Mapping[str, str], title: str, width: int) -> Figure:
    """A bar for each of one component's loadings, in a chart that is `width` wide inside."""
    rows = long(values.to_frame(""))
    two_decimals_do = 0.2 <= values.abs().max() < 10
    texts = _text(rows["value"], "correlation" if two_decimals_do else "number")
    rows["text"] = [text.replace("-", "\N{MINUS SIGN}") for text in texts]
    rows = rows.assign(end=np.maximum(rows["value"], 0), label=rows["name"].map(labels))
    lines = tuple(lines_of(title, width // 6))
    spec = _bar_spec(("",), "number", False, None, _room_for(rows["text"]), lines, width)
    return Figure("Loadings", spec, {"rows": rows}, 20 * len(rows))


@template
def _variance_spec(series: tuple[str, ...], whole: str) -> Any:
    alone = len(series) == 1
    color = alt.Color(
        "series:N", scale=colors_of(series), legend=None if alone else {"title": None}
    )
    base = source().encode(
        alt.X("name:N", sort=_ORDER, title=None, axis=alt.Axis(labelAngle=0)),
        alt.Y(
            "value:Q",
            title=f"Share of the {whole}",
            axis=alt.Axis(format="%", tickCount=5),
            scale=alt.Scale(domain=[0, 1]),
        ),
        tooltip=[
            alt.Tooltip("value:Q", title="Share", format=".1%"),
            alt.Tooltip("total:Q", title="Cumulative", format=".1%"),
        ],
    )
    if alone:
        # A share stands inside its bar if that is tall enough, where the line cannot cross it.
        inside = "datum.value >= 0.08"
        dy = alt.ExprRef(f"{inside} ? 12 : -9")
        ink = alt.ExprRef(f"{inside} ? 'white' : ({INK['expr']})")
        return alt.layer(
            base.mark_bar().encode(color),
            base.mark_line(color=INK, strokeWidth=1.3).encode(y="total:Q"),
            base.mark_point(color=INK, filled=True, opacity=1).encode(y="total:Q"),
            base.mark_text(dy=dy, color=ink, fontSize=_LABEL_FONT).encode(text="text:N"),
        )
    dash = alt.StrokeDash("series:N", scale=alt.Scale(domain=series, range=_DASHES), legend=None)
    return alt.layer(
        base.mark_bar().encode(color, xOffset="series:N"),
        base.mark_line(point=True).encode(color, dash, y="total:Q"),
    )


def variance(shares: pd.DataFrame, whole: str, caption: str = "") -> Figure:
    """A scree plot, with bars and a cumulative line for each column of `shares`."""
    rows = long(shares).assign(total=long(shares.cumsum())["value"])
    rows["text"] = _in_short(_text(rows["value"], "share"))
    spec = _variance_spec(tuple(shares.columns), whole)
    return Figure(f"{whole.capitalize()} explained", spec, {"rows": rows}, 225, caption)


@template
def _scree_spec(side: str) -> Any:
    base = source().encode(
        alt.X("name:N", sort=_ORDER, title=None, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        alt.Y("value:Q", title=None, axis=alt.Axis(format="%", tickCount=5)),
        tooltip=[
            alt.Tooltip(f"{field}:Q", title=title, format=".1%")
            for field, title in (("value", "Share"), ("critical", "Chance"))
        ],
    )
    return alt.layer(
        base.mark_bar(opacity=alt.ExprRef("datum.kept ? 1 : 0.4")).encode(
            alt.Color("series:N", scale=series_colors([side]), legend=None)
        ),
        base.mark_rule(color=INK, strokeWidth=1.5).encode(y="low:Q", y2="high:Q"),
        base.mark_line(color=GRAY, strokeDash=_DASHES[1], strokeWidth=2).encode(y="critical:Q"),
    )


def scree(
    side: str, shares: pd.Series, intervals: pd.DataFrame, critical: pd.Series, kept: int
) -> Figure:
    """Chart each component's share of the variance, with its interval and its critical value."""
    shares = shares.iloc[: min(max(kept + 3, 8), 30)]
    rows = (
        long(shares.to_frame(side))
        .join(intervals, on="name")
        .join(critical.rename("critical"), on="name")
    )
    rows["kept"] = rows["position"] < kept
    return Figure("Variance explained", _scree_spec(side), {"rows": rows}, 180)


@template
def _matrix_spec(low: float, top: float, number_format: str) -> Any:
    across = alt.EncodingSortField("across", op="min")
    base = source().encode(
        alt.X("heading:N", sort=across, title=None, axis=alt.Axis(labelAngle=0, orient="top")),
        alt.Y("label:N", sort=_ORDER, title=None, axis=_names_axis()),
        tooltip=[
            alt.Tooltip("name:N", title="Row"),
            alt.Tooltip("series:N", title="Column"),
            alt.Tooltip("value:Q", title="Value", format=",.4~g"),
        ],
    )
    shades = {low: "#762a83", 0: "#f3f3f3", top: "#00665e"}
    scale = alt.Scale(domain=list(shades), range=list(shades.values()), interpolate="lab")
    key = alt.Legend(
        title=None,
        values=list(shades),
        format=number_format,
        gradientLength=160,
        gradientThickness=10,
    )
    cells = base.mark_rect(stroke=GRAY, strokeWidth=0.3)
    ink = alt.ExprRef(f"abs(datum.value) > {0.6 * top} ? 'white' : 'black'")
    size = alt.ExprRef("min(1.85 * bandwidth('x') / datum.longest, 13)")
    return alt.layer(
        cells.encode(alt.Color("value:Q", scale=scale, legend=key)),
        base.mark_text(color=ink, fontSize=size).encode(text="text:N"),
    )


def _compact(value: float) -> str:
    """Write a number in two digits, for a narrow cell."""
    value = float(f"{value:.2g}") + 0.0
    for unit, letter in ((1e6, "M"), (1e3, "k"), (1, "")):
        if unit <= abs(value) < 1e3 * unit:
            return f"{value / unit:g}{letter}"
    if 0 < abs(value) < 1e-3:
        return f"{value:.0e}".replace("e-0", "e-")
    return f"{value:g}".replace("0.", ".")


def heat_map(title: str, table: pd.DataFrame, unit: str, caption: str = "") -> Figure:
    """A table as shaded cells. A square one numbers its rows, and has those numbers across."""
    rows = long(table).assign(across=np.repeat(np.arange(table.shape[1]), len(table)))
    wide = table.shape[1] > _FEW_COLUMNS
    if wide and unit == "number":
        rows["text"] = [_compact(value) for value in rows["value"]]
    else:
        rows["text"] = _in_short(_text(rows["value"], unit))
    rows["longest"] = float(rows["text"].str.len().max())
    # At half the page's width, long names would leave the numbers no room.
    rows, for_label = _with_labels(rows, None if wide else _LONGEST_BESIDE_CELLS)
    rows["heading"] = rows["series"]
    if table.index.equals(table.columns):
        rows["heading"] = (rows["across"] + 1).astype(str)
        rows["label"] += " [" + (rows["position"] + 1).astype(str) + "]"
    top = float(rows["value"].abs().max() or 1) if unit == "number" else 1.0
    spec = _matrix_spec(0 if unit == "share" else -top, top, "%" if unit == "share" else ",.3~r")
    height = len(table) * max(for_label, 26)
    return Figure(title, spec, {"rows": rows}, height, caption, wide=wide)


@template
def _histogram_spec(side: str) -> Any:
    return (
        source()
        .mark_bar()
        .encode(
            alt.X("low:Q", bin="binned", title=None, axis=alt.Axis(format=",.6~g")),
            alt.X2("high:Q"),
            alt.Y("rows:Q", title="Rows"),
            alt.Color("series:N", scale=series_colors([side]), legend=None),
        )
    )


def histogram(title: str, bins: pd.DataFrame) -> Figure:
    """A histogram. `bins` holds the lower and upper edges, and the counts under a side's name."""
    side = bins.columns[2]
    rows = bins.set_axis(["low", "high", "rows"], axis=1).assign(series=side)
    return Figure(title, _histogram_spec(side), {"rows": rows}, 200)
