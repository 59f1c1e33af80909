"""Watch it turn: a score plot and the columns' shares, which one slider moves in the browser.

The figure holds every position of a `Sweep`, and the slider only filters them. So it needs no
server, and works in the report too.
"""

from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts.colors import Color, Legend, legend_layout
from dashboard.charts.figure import GRAY, INK, SIDE_COLORS, Figure, configured, source, template
from dashboard.charts.lettering import short_names
from dashboard.charts.score_plots import score_dots
from pca_core import Fit, InputError
from pca_core.scenarios.outcome import Outcome
from pca_core.scenarios.sweep import Sweep, scaling_sweep, unit_sweep
from pca_core.wording import count, number, percent

_MOST_BARS = 6
_NAME_LENGTH = 24
# The pixels across that the axis, the bars' names and their figures take.
_MARGINS = 330
_BAR_PIXELS = 28
# The ruler under the plots looks like a slider, so a press or a drag on it moves the real one.
_AT_STOP = "event.item && event.item.datum && event.item.datum.is_stop"
_ON_RULER = f"pointerdown![{_AT_STOP}], pointerover[event.buttons && {_AT_STOP}]"


@dataclass(frozen=True)
class _Slider:
    """The slider's label, its range and its first value."""

    name: str
    low: float
    high: float
    step: float
    start: float


@template
def _spec(
    slider: _Slider, legend: Legend | None, shapes: Legend | None, width: int, height: int
) -> Any:
    control = alt.binding_range(min=slider.low, max=slider.high, step=slider.step, name=slider.name)
    # Vega-Lite names this selection's value `position_at`.
    position = alt.selection_point(
        "position", [{"at": slider.start}], control, fields=["at"], on=_ON_RULER, clear=False
    )

    def now(table: str) -> Any:
        return source(table).transform_filter(f"abs(datum.at - position_at) < {slider.step / 2}")

    def caption(field: str) -> Any:
        """Read the present position's text from the table of positions."""
        index = f"round((position_at - ({slider.low})) / {slider.step})"
        return {"expr": f"data('positions')[{index}].{field}"}

    across = max(width - _MARGINS, 160)
    x, y = (
        channel(f"{field}:Q")
        .scale(domain=[-1.06, 1.06], nice=False)
        .axis(title=caption(field), labels=False, ticks=False, grid=False)
        for channel, field in ((alt.X, "PC1"), (alt.Y, "PC2"))
    )
    dots = score_dots(now("scores"), x, y, legend, shapes).properties(
        width=across * 3 // 5, height=height, title=alt.Title(caption("title"))
    )

    shares = now("shares").encode(
        alt.X("share:Q").scale(domain=[0, 1]).axis(None),
        alt.Y("name:N", sort=None).axis(title=None, ticks=False, domain=False, labelPadding=8),
    )
    fill = alt.when("datum.marked").then(alt.value(SIDE_COLORS["B"])).otherwise(alt.value(GRAY))
    bars = alt.layer(
        shares.mark_bar().encode(fill=fill),
        shares.mark_text(align="left", dx=4).encode(text="text:N"),
        # A full bar's figure, unseen, keeps the chart's width the same at every position.
        shares.mark_text(align="left", dx=4, text="over 99.9%", opacity=0).encode(x=alt.XDatum(1)),
    ).properties(
        width=across * 2 // 5,
        height=alt.Step(min(_BAR_PIXELS, height // (_MOST_BARS + 1))),
        title="Columns' shares of the variance",
    )

    along = alt.X("at:Q").scale(domain=[slider.low, slider.high], nice=False).axis(None)
    middle, length = alt.value(22), across + _MARGINS // 2
    stop = length * slider.step / (slider.high - slider.low)
    ticks, tipping = source("ticks").encode(along), source("tipping").encode(along)
    ends = f"(datum.at - ({slider.low})) / {slider.high - slider.low}"
    align = alt.ExprRef(f"{ends} < 0.08 ? 'left' : {ends} > 0.92 ? 'right' : 'center'")
    ruler = alt.layer(
        source("positions").mark_line(color=GRAY).encode(along, y=middle),
        ticks.mark_tick(color=GRAY, size=8, orient="vertical").encode(y=middle),
        ticks.mark_text(dy=17, align=align).encode(y=middle, text="text:N"),
        tipping.mark_tick(color=INK, size=16, thickness=2, orient="vertical").encode(y=middle),
        tipping.mark_text(dy=-16, align=align, fontWeight="bold").encode(y=middle, text="text:N"),
        now("positions")
        .mark_circle(color=SIDE_COLORS["B"], size=150, opacity=1)
        .encode(along, y=middle),
        source("positions")
        .transform_calculate(is_stop="true")
        .mark_tick(orient="vertical", size=46, thickness=stop, opacity=0, cursor="pointer")
        .encode(along, y=middle)
        .add_params(position),
    ).properties(width=length, height=46)
    # The legend stands under both plots. Under the dots alone, a wide one would push the bars out.
    plots = alt.hconcat(dots, bars, spacing=24)
    return alt.vconcat(plots, ruler, spacing=8).resolve_scale(
        color="independent", shape="independent"
    )


def _scores(sweep: Sweep, shown: Fit, color: Color) -> pd.DataFrame:
    """Tabulate each position's dots, with each axis stretched to run from -1 to 1."""
    low, high = sweep.scores.min(axis=1, keepdims=True), sweep.scores.max(axis=1, keepdims=True)
    filled = (2 * sweep.scores - low - high) / np.where(high > low, high - low, 1)
    table = pd.DataFrame(filled.reshape(-1, 2).round(3), columns=["PC1", "PC2"])
    table["at"] = np.repeat(sweep.values, len(sweep.rows))
    for field, legend in (("color", color.legend), ("shape", color.shapes)):
        if legend:
            by = Color(color.data, legend.title, recipes=color.recipes)
            groups = by.of_rows(shown.data, sweep.rows)["color"]
            table[field] = np.tile(groups.to_numpy(), len(sweep.values))
    return table


def _shares(sweep: Sweep, marked: str | None) -> pd.DataFrame:
    """Tabulate the shares of the columns that count most at any position, and of the rest."""
    shares = sweep.column_shares
    largest = shares.max().sort_values(ascending=False, kind="stable").index
    names = list(dict.fromkeys([sweep.column, *largest[: _MOST_BARS + 1]]))
    if len(largest) > _MOST_BARS + 1:
        names = names[:_MOST_BARS]
    short = short_names(names, _NAME_LENGTH)
    bars = [(short[name], shares[name], name == marked) for name in names]
    if rest := len(largest) - len(names):
        bars.append((count(rest, "other column"), shares.drop(columns=names).sum(axis=1), False))
    return pd.DataFrame(
        [
            (at, name, share, percent(share), is_marked)
            for name, series, is_marked in bars
            for at, share in series.items()
        ],
        columns=["at", "name", "share", "text", "marked"],
    )


@dataclass(frozen=True)
class _Words:
    """What differs between the two sliders.

    `titles` has one for each position, `ticks` labels some values, and `tipping` gives the tipping
    point's value as it is written.
    """

    slider: str
    titles: list[str]
    ticks: dict[float, str]
    tipping: str
    note: str = ""
    marked: str | None = None


def _times(exponent: float) -> str:
    return f"× {number(10.0**exponent, 3)}"


def _unit_column(outcome: Outcome) -> str:
    """Return the slider's column by its name in B, which may have lost its unit."""
    name: str = outcome.settings["column"]
    in_b = dict(zip(outcome.settings["factors"], outcome.altered, strict=True))
    return in_b.get(name, name)


def _unit_words(sweep: Sweep, shown: Fit) -> _Words:
    name = short_names([sweep.column], _NAME_LENGTH)[sweep.column]
    standardized = shown.recipe.scale == "standard"
    scaling = "standardized" if standardized else "unscaled"
    whole = [at for at in sweep.values if at.is_integer()]
    note = "The other columns are as in B." if shown.recipe.units.keys() - {sweep.column} else ""
    return _Words(
        "Unit factor: 10 to the power ",
        [f"{name} {_times(at)}, {scaling}" for at in sweep.values],
        {at: _times(at) for at in whole[:: len(whole) // 7 + 1]},
        _times(sweep.tipping or 0),
        "B is standardized, which cancels the unit: nothing moves." if standardized else note,
        sweep.column,
    )


def _scaling_words(sweep: Sweep) -> _Words:
    return _Words(
        "Divide by the standard deviation to the power ",
        [f"Each column divided by its SD to the power {at:g}" for at in sweep.values],
        {0: "0: covariance", 0.5: "0.5: Pareto scaling", 1: "1: correlation"},
        f"{sweep.tipping or 0:.2f}",
    )


def _figure(
    sweep: Sweep, words: _Words, shown: Fit, color: Color, width: int, height: int
) -> Figure:
    values = sweep.values.tolist()
    step = round(values[1] - values[0], 6)
    slider = _Slider(words.slider, values[0], values[-1], step, values[sweep.start])
    positions = pd.DataFrame({"at": values, "title": words.titles})
    for name, shares in zip(("PC1", "PC2"), sweep.shares.T, strict=True):
        positions[name] = [f"{name} ({percent(share)} of the variance)" for share in shares]
    notes = [words.note, "Each position is a PCA of its own, with both axes stretched to fit."]
    ticks = pd.DataFrame(words.ticks.items(), columns=["at", "text"])
    tipping = ticks.iloc[:0]
    if sweep.tipping is not None:
        tipping = pd.DataFrame({"at": [sweep.tipping], "text": f"Tipping point: {words.tipping}"})
        notes.append(f"At the tipping point, {sweep.column} holds half of PC1's squared weight.")
    if len(sweep.rows) < shown.n_rows:
        notes.append(f"Drawn is a fixed sample of {len(sweep.rows)} of the {shown.n_rows:,} rows.")
    data = {
        "scores": _scores(sweep, shown, color),
        "shares": _shares(sweep, words.marked),
        "positions": positions,
        "ticks": ticks,
        "tipping": tipping,
    }
    spec = configured(
        _spec(slider, color.legend, color.shapes, width, height),
        {"point": {"size": 40}, "legend": legend_layout(color, width * 4 // 5).config},
    )
    return Figure("Watch it turn", spec, data, caption=" ".join(notes).strip(), wide=True)


def turning_figure(
    key: str, outcome: Outcome, color: Color, width: int, height: int
) -> Figure | None:
    """Draw a scenario's slider, if it has one and its table allows it.

    `width` is that of the whole chart, and `height` that of the score plot inside its axes. The
    slider of units starts at side B, and that of scaling at side A.
    """
    shown = outcome.sides.fits.get("B" if key == "units" else "A")
    try:
        if shown and key == "units":
            if sweep := unit_sweep(shown, _unit_column(outcome)):
                return _figure(sweep, _unit_words(sweep, shown), shown, color, width, height)
        elif shown and key == "matrices" and (sweep := scaling_sweep(shown)):
            return _figure(sweep, _scaling_words(sweep), shown, color, width, height)
    except InputError:
        # At some position, a variance is beyond the range of a computer's numbers.
        return None
    return None
