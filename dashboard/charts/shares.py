"""How much each column counts in a fit, and the eigenvalues that result, as small bar charts.

A name and its figure are written over the bar, so the chart fits beside a score plot, and a
share of 0 reads as plainly as one of 100%.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.colors import Color
from dashboard.charts.figure import GRAY, SIDE_COLORS, Figure, Spec, source, template
from dashboard.charts.lettering import short_names, text_width
from dashboard.charts.score_plots import PlotOptions, score_plots
from pca_core import Fit
from pca_core.wording import number, percent

_LINE_PIXELS = 20
_SMALL_LINE_PIXELS = 17
_FONT = 12
_INSET = 4
_SHORTEST_NAME = 4
# The lines of a chart of shares: of one beside or below a plot, and of one on a card.
_LINES = 6
_SMALL_LINES = 3
_EIGENVALUES = 3
# The two charts take this share of a side's width, within these limits in pixels.
_BESIDE = 0.36
_BESIDE_PIXELS = (160, 280)
_SPACING = 12
# The plot beside them is at most this many times as tall as it is wide.
_TALLEST = 1.3
# A side that is narrower than this has the two charts below its plot.
_NARROWEST_SIDE = 400
# A marked column's share is written in digits down to this.
_LEAST_IN_DIGITS = 1e-8
_MARK = "▸ "


@dataclass(frozen=True)
class _Bar:
    """One line of a chart. `length` is between 0 and 1, and a heading has none.

    Its label is a `column`'s name, which may be shortened, followed by some `words`.
    """

    column: str = ""
    words: str = ""
    text: str = ""
    length: float | None = None
    marked: bool = False


_SHARES_HEADING = _Bar(words="Columns' share of variance")


def _share_bar(column: str, words: str, share: float, marked: bool) -> _Bar:
    text = percent(share).replace("under ", "<").replace("over ", ">")
    if marked and _LEAST_IN_DIGITS <= share < 0.001:
        # Both sides would read "<0.1%", and hide that a copy doubles the share.
        text = np.format_float_positional(100 * share, 2, fractional=False) + "%"
    return _Bar(column, words, text if share else "0%", share, marked)


def _listed(shares: pd.Series, lines: int, noun: str, marked: bool = False) -> list[_Bar]:
    """Give each share a bar. The last of `lines` has the rest, in all or, if equal, each."""
    named = len(shares) if len(shares) <= lines else lines - 1
    bars = [_share_bar(str(name), "", share, marked) for name, share in shares.iloc[:named].items()]
    rest = shares.iloc[named:]
    if rest.empty:
        return bars
    words = f"{len(rest):,} {noun}"
    if np.allclose(rest, rest.iloc[0], rtol=1e-6, atol=0):
        return [*bars, _share_bar("", f"{words}, each", rest.iloc[0], marked)]
    return [*bars, _share_bar("", f"{words} in all", rest.sum(), marked)]


def _share_bars(fitted: Fit, altered: Sequence[str], are_copies: bool, lines: int) -> list[_Bar]:
    """List the altered columns, the largest others, the rest and the constants, in `lines`."""
    shares = fitted.column_shares
    own = shares[[name for name in altered if name in shares.index]]
    # Among equal shares the widest column comes first, as it does on an unscaled side.
    others = shares.iloc[np.lexsort((-fitted.moments.sd, -shares.round(9).to_numpy()))]
    if are_copies and len(own) > 1:
        copies = " + copy" if len(own) == 2 else f" + {len(own) - 1} copies"
        bars = [_share_bar(own.index[0], copies, own.sum(), marked=True)]
    else:
        bars = _listed(own, lines // 2, "altered", marked=True)
    others = others.drop(own.index)
    constants = _listed(others[others == 0], 1, "constants")
    # The side without the added columns leaves their lines free, so both name the same others.
    lines -= (1 if are_copies else min(len(altered), lines // 2)) + len(constants)
    return [*bars, *_listed(others[others > 0], lines, "others"), *constants]


def _eigenvalue_bars(fitted: Fit) -> list[_Bar]:
    """List a heading, the leading eigenvalues, and the components that are known to be empty."""
    leading = fitted.sd[: fitted.rank_within(_EIGENVALUES)]
    bars = [
        _Bar("", f"PC{k}", number(sd**2), (sd / leading[0]) ** 2) for k, sd in enumerate(leading, 1)
    ]
    first, last = fitted.most_components + 1, fitted.dimensions
    if first <= last:
        names = f"PC{first}" if first == last else f"PC{first}–{last}"
        bars.append(_Bar("", f"{names}: empty", "0", 0.0, marked=True))
    # Without centering, an eigenvalue is no variance.
    heading = "Eigenvalues: variance per PC" if fitted.recipe.center else "Eigenvalues"
    return [_Bar(words=heading), *bars]


def _label(bar: _Bar, columns: Sequence[str], width: int) -> str:
    """Write a bar's label, with its column's name shortened until it clears the figure.

    The name keeps what tells it from its neighbors among the sorted `columns`.
    """
    k = bisect_left(columns, bar.column)
    similar = columns[max(k - 1, 0) : k + 2]
    mark = _MARK if bar.marked else ""
    label = mark + bar.column + bar.words
    length = min(len(bar.column), width // 5)
    while length > _SHORTEST_NAME and text_width(f"{label} {bar.text}", _FONT) > width - _INSET:
        length -= 1
        label = mark + short_names(similar, length)[bar.column] + bar.words
    return label


def _table(
    side: str, fitted: Fit, bars: Mapping[float, _Bar], width: int, line_pixels: int
) -> pd.DataFrame:
    """Lay out bars, which are given by their line, in pixels."""
    columns = sorted(fitted.columns)
    return pd.DataFrame(
        {
            "side": side,
            "name": bar.column + bar.words,
            "label": _label(bar, columns, width),
            "text": bar.text,
            "length": bar.length or 0.0,
            "marked": bar.marked,
            "heading": bar.length is None,
            "top": line * line_pixels,
            "bottom": (line + 1) * line_pixels - 2,
            "width": width,
        }
        for line, bar in bars.items()
    )


@template
def _spec(side: str) -> Any:
    def at(expression: str) -> Spec:
        return {"expr": expression}

    rows = source("shares").transform_filter(alt.datum.side == side)
    box = {"x": 0, "y": at("datum.top"), "y2": at("datum.bottom"), "tooltip": at("datum.name")}
    bars = rows.transform_filter(~alt.datum.heading)
    font = {
        "y": at("(datum.top + datum.bottom) / 2 + 1"),
        "fontWeight": at("datum.marked || datum.heading ? 'bold' : 'normal'"),
        "tooltip": at("datum.name"),
    }
    return alt.layer(
        bars.mark_rect(x2=at("datum.width"), color=GRAY, opacity=0.12, **box),
        bars.mark_rect(
            x2=at("datum.width * datum.length"),
            color=SIDE_COLORS[side],
            opacity=at("datum.marked ? 0.65 : 0.35"),
            **box,
        ),
        rows.mark_text(align="left", x=at(f"datum.heading ? 0 : {_INSET}"), **font).encode(
            alt.Text("label:N")
        ),
        bars.mark_text(align="right", x=at(f"datum.width - {_INSET}"), **font).encode(
            alt.Text("text:N")
        ),
    )


def _view(side: str, width: int, height: float) -> Spec:
    """Return a side's chart as a view to concatenate."""
    parts = {key: _spec(side)[key] for key in ("layer", "data", "transform") if key in _spec(side)}
    return parts | {"width": width, "height": height}


def shares_figure(side: str, fitted: Fit, width: int) -> Figure:
    """Chart the share of the total variance in a fit's largest columns, and in the rest."""
    bars = [_SHARES_HEADING, *_share_bars(fitted, (), False, _LINES - 1)]
    table = _table(side, fitted, dict(enumerate(bars)), width, _LINE_PIXELS)
    spec = _spec(side) | {"width": width, "height": len(bars) * _LINE_PIXELS}
    return Figure("Each column's share of the variance", spec, {"shares": table})


def plots_with_shares(
    fits: Mapping[str, Fit],
    color: Color,
    options: PlotOptions,
    altered: Sequence[str] = (),
    are_copies: bool = False,
) -> Figure:
    """Draw score plots, each with its columns' shares and its eigenvalues beside it.

    The `altered` columns are marked wherever a side has them. If they `are_copies` of the first,
    they share one bar. A `small` plot has only a few shares, below.
    """
    side_width = options.width // len(options.sides)
    is_beside = not options.small and side_width >= _NARROWEST_SIDE
    width = int(np.clip(_BESIDE * side_width, *_BESIDE_PIXELS) if is_beside else options.size[0])
    options = replace(options, beside=width + _SPACING if is_beside else 0)
    if is_beside:
        options = replace(options, height=min(options.height, int(_TALLEST * options.size[0])))
    scores = score_plots(fits, color, options)

    tables = []
    for side in options.sides:
        fitted = fits[side]
        bars: dict[float, _Bar]
        if options.small:
            bars = dict(enumerate(_share_bars(fitted, altered, are_copies, _SMALL_LINES)))
        else:
            bars = dict(
                enumerate([_SHARES_HEADING, *_share_bars(fitted, altered, are_copies, _LINES)])
            )
            below = _eigenvalue_bars(fitted)
            bars |= {_LINES + 1.5 + k: bar for k, bar in enumerate(below)}
        line_pixels = _SMALL_LINE_PIXELS if options.small else _LINE_PIXELS
        tables.append(_table(side, fitted, bars, width, line_pixels))

    height = line_pixels * (_SMALL_LINES if options.small else _LINES + _EIGENVALUES + 3.5)
    pairs = [
        {
            "hconcat" if is_beside else "vconcat": [plot, _view(side, width, height)],
            "spacing": 4 if options.small else _SPACING,
        }
        for side, plot in zip(options.sides, scores.spec["hconcat"], strict=True)
    ]
    # A side's charts stand closer to its own plot than to the next.
    spacing = 2 * _SPACING if is_beside else scores.spec["spacing"]
    data = scores.data | {"shares": pd.concat(tables, ignore_index=True)}
    return replace(scores, spec=scores.spec | {"hconcat": pairs, "spacing": spacing}, data=data)
