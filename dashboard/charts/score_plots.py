"""Score plots with their ellipses, loading arrows and names, side by side and linked by row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from dashboard.charts import hollow_marks
from dashboard.charts.colors import Color, Legend, legend_channels, legend_layout
from dashboard.charts.figure import (
    GRAY,
    INK,
    SCORE_LABELS,
    SIDE_COLORS,
    Figure,
    Spec,
    configured,
    from_data,
    template,
)
from dashboard.charts.lettering import (
    Need,
    Wanted,
    lines_of,
    place_labels,
    short_names,
    text_width,
    whole_words,
)
from pca_core import Dataset, Fit
from pca_core.comparing.plotted_rows import ALL_POINTS, Cloud, clouds
from pca_core.data.subjects import are_pairs
from pca_core.fitting.meaning import MANY_TO_NAME, Meaning, Source
from pca_core.fitting.projected import Projected, left_out_rows
from pca_core.inference.separation import ellipses, on_screen
from pca_core.numerics.arrays import Array
from pca_core.saving.choices import Choices
from pca_core.wording import percent
from pca_core.words import UNCHANGED, Words

# A small plot draws a sample of this many rows.
SMALL_POINTS = 300
# A canvas redraws many dots faster. Streamlit switches to one only for data without transforms.
_MOST_SVG_DOTS = 2_000
_MOST_ARROWS = 6
# Up to this many rows, or marked rows, all have their names by their dots.
_MOST_NAMED = 30
# Of more, as many of the outermost get theirs if there is room, or this many if names are on.
_MOST_ASKED_NAMES = 100
# So few projected rows are outliers, and are named unasked. More are a group, which has a color.
_MOST_NAMED_HOLLOW = 3
# The last arrows are left out if they are shorter than this share of the longest.
_SHORTEST_ARROW = 0.08
# The longest arrow goes this share of the way to the edge.
_ARROW_REACH = 0.72
# A name gets one character for this many pixels of the plot's width.
_PIXELS_PER_CHARACTER = 15
# A shortened name must differ from this many of the other columns' names.
_COMPARED_NAMES = 2_000
# The y axis keeps this width whatever its numbers are, so that a toggle moves no plot.
_AXIS_EXTENT = 38
# What a plot's share of the page's width loses to its y axis and to the space between plots.
MARGIN = 92
_BETWEEN_PLOTS = 16
_TITLE_FONT = 13
# Bold text is this much wider.
_BOLD = 1.08
_BETWEEN_ENDS = "\u2003\u2003"

GESTURES = "Ctrl + scroll zooms a plot, Shift + drag pans it, and a double click resets it."
_BRUSH = "[pointerdown[!event.shiftKey], window:pointerup] > window:pointermove!"
_PAN = "[pointerdown[event.shiftKey], window:pointerup] > window:pointermove!"
_ZOOM = "wheel![event.ctrlKey || event.metaKey]"
# Any use of a control may change the recipe and put other rows under the box or the zoom. A
# checkbox keeps its clicks to itself, but not its focus events.
_ANY_CONTROL = (
    "window:keydown[event.key == 'Enter' || event.key == ' ' || event.key == 'Escape'], "
    "window:focusin[event.target.tagName == 'INPUT'], "
    "window:pointerdown[indexof(event.target.namespaceURI, 'svg') < 0 && "
    "event.target.tagName != 'CANVAS']"
)


@dataclass(frozen=True)
class PlotOptions:
    """How score plots are drawn.

    `width` is that of the whole chart, and `height` that of one plot inside its axes. `titles` are
    A's and B's. `ringed` rows stand out without dimming the others, as `marked` ones do. `small`
    plots have no axes, arrows, names or legend. `lines`, `arrows` and `names` are as in `Choices`.
    `static` plots respond to no gesture. Each plot leaves `beside` pixels for other charts.
    `ends` adds a line under each axis that names its ends. `left_out` draws the rows that a recipe
    leaves out.
    """

    width: int
    height: int
    components: tuple[int, int] = (0, 1)
    sides: str = "AB"
    titles: tuple[str, ...] = ()
    marked: tuple[str, ...] = ()
    ringed: tuple[str, ...] = ()
    equal_axes: bool = False
    ellipses: bool = False
    lines: bool | None = None
    small: bool = False
    arrows: bool | None = None
    names: bool | None = None
    static: bool = False
    beside: int = 0
    ends: bool = True
    left_out: bool = False
    words: Words = UNCHANGED

    def styled(self, drawn: Choices) -> "PlotOptions":
        """Take the user's choice of what is drawn beside the dots."""
        return replace(
            self,
            ellipses=drawn.ellipses,
            lines=drawn.lines,
            arrows=drawn.arrows,
            names=drawn.names,
            left_out=drawn.left_out,
        )

    @property
    def fields(self) -> list[str]:
        """The names of the components across and up."""
        return [f"PC{k + 1}" for k in self.components]

    @property
    def size(self) -> Array:
        """The width and height of one plot inside its axes, in pixels."""
        margin = _BETWEEN_PLOTS if self.small else MARGIN
        return np.array([self.width // len(self.sides) - margin - self.beside, self.height])


def _ellipses(cloud: Cloud, color: Color, options: PlotOptions) -> pd.DataFrame:
    """Tabulate the vertices of each group's ellipse, in drawing order."""
    separation = None
    if options.ellipses:
        separation = on_screen(cloud.fitted, color.column, options.components)
    colors = color.legend.colors if color.legend else {}
    outlines = ellipses(separation, colors) if separation else {}
    corners = [
        (*corner, group, colors[group], k)
        for group, outline in outlines.items()
        for k, corner in enumerate(outline.tolist())
    ]
    return pd.DataFrame(corners, columns=[*options.fields, "group", "stroke", "corner"])


def has_lines(data: Dataset, chosen: bool | None) -> bool:
    """Whether lines join the rows of each subject. Unless that is `chosen`, they do for pairs."""
    return data.subject is not None and (are_pairs(data.subjects()) if chosen is None else chosen)


def has_arrows(fitted: Fit, chosen: bool | None) -> bool:
    """Whether loadings are drawn. Unless that is `chosen`, they are for few, unordered columns."""
    if chosen is not None:
        return chosen
    # One wavelength says nothing on its own. The weights are drawn as a curve instead.
    return len(fitted.columns) < MANY_TO_NAME and not fitted.has_ordered_columns


def has_names(fitted: Fit, chosen: bool | None) -> bool:
    """Whether rows have their names by their dots. Unless that is `chosen`, a few rows do."""
    return fitted.n_rows <= _MOST_NAMED if chosen is None else chosen


def _lines(cloud: Cloud, options: PlotOptions) -> pd.DataFrame:
    """The points of each subject's line, with their order in the table."""
    data = cloud.fitted.data
    points = pd.DataFrame(cloud.scores, columns=options.fields)
    if options.small or not has_lines(data, options.lines):
        return points.assign(subject=0, position=0).iloc[:0]
    return points.assign(subject=data.subjects(cloud.positions), position=cloud.positions)


def _limits(points: Array, centered: bool, options: PlotOptions) -> tuple[Array, Array]:
    """The lower and upper ends of both axes. They hold `points`, the origin and the arrows."""
    low, high = points.min(axis=0, initial=0), points.max(axis=0, initial=0)
    if centered:
        low, high = np.minimum(low, -high / 2), np.maximum(high, -low / 2)
    half = 1.08 * (high - low) / 2
    half = np.where(half > 0, half, half.max() / 2 or 1)
    if options.equal_axes:
        half = options.size * np.max(half / options.size)
    return (low + high) / 2 - half, (low + high) / 2 + half


def _arrow_tips(cloud: Cloud, low: Array, high: Array, options: PlotOptions) -> dict[str, Array]:
    """Choose the loading arrows, and return their tips by column, in score units.

    They are the columns whose loadings on the two components are largest, by the root of their sum
    of squares. One factor stretches them all to fit the plot.
    """
    fitted = cloud.fitted
    most = _MOST_ARROWS // 2 if options.beside else _MOST_ARROWS
    chosen = np.argsort(-np.hypot(*cloud.loadings.T), kind="stable")[:most].tolist()
    lengths = np.hypot(*(cloud.loadings[chosen] / (high - low) * options.size).T)
    while chosen and lengths[len(chosen) - 1] <= _SHORTEST_ARROW * lengths.max():
        chosen.pop()
    if not chosen or (
        options.arrows is None and all(fitted.columns[j] in fitted.data.axis for j in chosen)
    ):
        return {}
    loadings = cloud.loadings[chosen]
    tips = _ARROW_REACH * loadings / np.max(loadings / np.where(loadings > 0, high, low))
    return {fitted.columns[j]: tip for j, tip in zip(chosen, tips, strict=True)}


def _named_rows(cloud: Cloud, rows: Array, scores: Array, options: PlotOptions) -> dict[int, Need]:
    """Choose which of the drawn `rows` get a name by their dot, in the order of placing them."""

    def among(names: Sequence[str]) -> Array:
        return np.flatnonzero(pd.Index(rows).isin(names))

    def needs(which: Array, need: Need) -> dict[int, Need]:
        if len(which) <= _MOST_NAMED:
            return dict.fromkeys(which.tolist(), need)
        # To name all of many rows would bury the plot under leader lines.
        spread = np.ptp(scores, axis=0)
        offsets = (scores[which] - scores.mean(axis=0)) / np.where(spread > 0, spread, 1)
        most = _MOST_ASKED_NAMES if options.names else _MOST_NAMED
        outermost = which[np.argsort(-np.hypot(*offsets.T))[:most]]
        return dict.fromkeys(outermost.tolist(), "optional")

    others: dict[int, Need] = {}
    if has_names(cloud.fitted, options.names):
        others = needs(np.arange(len(cloud.names)), "usual")
    elif options.names is None:
        meanings = cloud.fitted.meanings(options.components)
        makers = [name for each in meanings if each.source is Source.ROWS for name in each.names]
        others = needs(among(makers), "usual")
    hollow = np.arange(len(cloud.names), len(rows))
    if options.names or (options.names is None and len(hollow) <= _MOST_NAMED_HOLLOW):
        others |= needs(hollow, "usual")
    first = needs(among(options.marked), "required") | needs(among(options.ringed), "required")
    return first | {k: need for k, need in others.items() if k not in first}


def _printed(
    names: Sequence[str], others: Sequence[str], word: Callable[[str], str], length: int
) -> list[str]:
    """Shorten each name to `length`, unlike the `others`. A user's word may be twice as long."""
    short = short_names([*names, *others], length) if names else {}
    return [
        short[name] if (own := word(name)) == name else short_names([own], 2 * length)[own]
        for name in names
    ]


def _arrows_and_names(
    cloud: Cloud, hollow: pd.DataFrame, low: Array, high: Array, options: PlotOptions
) -> dict[str, pd.DataFrame]:
    """The tables of arrows and of names. The `hollow` marks are named like the dots.

    A name stands at an offset in pixels from its tip or dot, so it stays beside it under a zoom.
    """
    fitted, words = cloud.fitted, options.words
    with_arrows = not options.small and has_arrows(fitted, options.arrows)
    tips = _arrow_tips(cloud, low, high, options) if with_arrows else {}
    rows = np.concatenate([cloud.names.astype(str).to_numpy(object), hollow["row"]])
    scores = np.vstack([cloud.scores, hollow[options.fields].to_numpy(float)])
    named = {} if options.small else _named_rows(cloud, rows, scores, options)

    def pixels(scores: Array) -> Array:
        return np.asarray((scores - [low[0], high[1]]) / (high - low) * options.size * [1, -1])

    origin = pixels(np.zeros(2))
    arrows = []
    for column, tip in tips.items():
        right, down = pixels(tip) - origin
        arrows.append((*tip, column, np.degrees(np.arctan2(right, -down))))
    length = options.size[0] // _PIXELS_PER_CHARACTER
    texts = _printed(list(tips), fitted.columns[:_COMPARED_NAMES], words.column, length)
    facts = [
        (*tips[name], "column", name, text, 13, False)
        for name, text in zip(tips, texts, strict=True)
    ]
    wanted = [
        Wanted(text, 13, pixels(tip), "required")
        for tip, text in zip(tips.values(), texts, strict=True)
    ]
    texts = _printed([rows[k] for k in named], rows.tolist(), words.row, length * 3 // 4)
    for (k, need), short in zip(named.items(), texts, strict=True):
        # A lone number beside a dot would read as a value.
        text = f"row {short}" if short.isdigit() and not has_names(fitted, options.names) else short
        marked = rows[k] in options.marked
        facts.append((*scores[k], "row", rows[k], text, 11, marked))
        wanted.append(Wanted(text, 11 * _BOLD if marked else 11, pixels(scores[k]), need))
    heads = pixels(np.reshape(list(tips.values()), (-1, 2)))
    labels = place_labels(wanted, options.size, pixels(scores), origin, heads)
    names = [(*facts[k], *label.offset, *label.leader) for k, label in labels.items()]
    about = ["kind", "name", "text", "font_size", "marked", "dx", "dy", "leader_dx", "leader_dy"]
    return {
        "arrows": pd.DataFrame(arrows, columns=[*options.fields, "column", "angle"]),
        "names": pd.DataFrame(names, columns=[*options.fields, *about]),
    }


def _ends(meaning: Meaning, words: Words, pixels: int) -> str:
    """Name both ends of an axis, with as many names as fit its length. No word is cut."""

    def word(name: str) -> str:
        if meaning.source is Source.ROWS:
            return f"row {name}" if words.row(name) == name else words.row(name)
        return words.group(meaning.label, name) if meaning.label else words.column(name)

    def line(low: Sequence[str], high: Sequence[str]) -> str:
        left = f"← {', '.join(low)}" if any(low) else ""
        right = f"{', '.join(high)} →" if any(high) else ""
        return _BETWEEN_ENDS.join(filter(None, (left, right)))

    low, high = ([word(name) for name in end] for end in (meaning.low, meaning.high))
    for n_low, n_high in ((3, 3), (2, 2), (1, 2), (2, 1), (1, 1)):
        if text_width(whole := line(low[:n_low], high[:n_high]), _TITLE_FONT) <= pixels:
            return whole
    # Each end has half of the room, and what the other leaves of its half.
    room = pixels - text_width(line([" "], [" "]), _TITLE_FONT)
    taken = [min(text_width("".join(end[:1]), _TITLE_FONT), room / 2) for end in (high, low)]
    left, right = (
        [whole_words(name, room - other, _TITLE_FONT) for name in end[:1]]
        for end, other in zip((low, high), taken, strict=True)
    )
    # The same beginning at both ends would say nothing.
    return "" if left == right else line(left, right)


def _axis_titles(cloud: Cloud, options: PlotOptions) -> pd.DataFrame:
    """Give each axis its `title`, which may have several lines, and one that names its `ends`."""
    fitted, words = cloud.fitted, options.words
    titles = [
        f"{words.axis(k)} ({percent(share)} of the {fitted.share_of})"
        for k, share in zip(options.components, cloud.shares, strict=True)
    ]
    sizes = options.size.tolist()
    wrapped = [
        "\n".join(lines_of(title, (pixels + MARGIN // 2) // 7))
        if text_width(title, _TITLE_FONT) > pixels + MARGIN // 2
        else title
        for title, pixels in zip(titles, sizes, strict=True)
    ]
    if not options.ends:
        return pd.DataFrame({"title": wrapped, "ends": ""})
    meanings = zip(fitted.meanings(options.components), sizes, strict=True)
    # An empty line keeps its height only if it holds a space that does not collapse.
    ends = [_ends(meaning, words, pixels) or "\u2003" for meaning, pixels in meanings]
    return pd.DataFrame({"title": wrapped, "ends": ends})


def _side_tables(
    cloud: Cloud, projected: Sequence[Projected], color: Color, options: PlotOptions
) -> dict[str, pd.DataFrame]:
    """All that one plot draws, as tidy tables in score units."""
    names = cloud.names.astype(str)
    scores = pd.DataFrame(cloud.scores, columns=options.fields).join(color.of(cloud))
    scores = color.worded(scores.join(color.shapes_of(cloud))).assign(
        row=names, marked=names.isin(options.marked), ringed=names.isin(options.ringed)
    )
    outlines = _ellipses(cloud, color, options)
    points = np.vstack([cloud.scores, outlines[options.fields].to_numpy(float)])
    low, high = _limits(points, cloud.fitted.recipe.center, options)
    hollow = hollow_marks.no_rows(options.fields)
    if any(projected):
        hollow = color.worded(hollow_marks.table(projected, color, options.components))
        outer = hollow[hollow_marks.SCORES].to_numpy(float)
        near = hollow_marks.within_reach(outer, low, high)
        low, high = _limits(np.vstack([points, outer[near]]), cloud.fitted.recipe.center, options)
        if not near.all():
            low, high = hollow_marks.with_edge(low, high, options.size)
        hollow = hollow_marks.placed(hollow, options.fields, low, high, options.size)
    return {
        # Marked dots come last, so that no neighbor lies over them.
        "scores": scores.sort_values("marked", kind="stable"),
        "axes": _axis_titles(cloud, options).assign(low=low, high=high),
        "ellipses": outlines,
        "lines": _lines(cloud, options),
        "projected": hollow,
        **_arrows_and_names(cloud, hollow, low, high, options),
    }


def score_dots(
    chart: Any, x: Any, y: Any, legend: Legend | None, shapes: Legend | None = None
) -> Any:
    """Draw a chart's rows as dots at the channels `x` and `y`, colored and shaped by the legends.

    Every score plot, large or small, is built on this layer. The size of a dot comes from the
    chart's configuration.
    """
    dots = chart.mark_point(filled=True, opacity=0.8, strokeWidth=0, invalid=None)
    return dots.encode(x, y, **legend_channels(legend, shapes))


def _arrow_layers(arrows: Any) -> tuple[Any, Any]:
    """The shafts from the origin, and the heads."""
    shafts = arrows.mark_rule(color=INK, opacity=0.8, strokeWidth=1.3)
    heads = arrows.mark_point(shape="triangle", filled=True, color=INK, size=45, opacity=0.9)
    return shafts.encode(alt.X2Datum(0), alt.Y2Datum(0)), heads.encode(
        alt.Angle("angle:Q").scale(None)
    )


def _name_layers(names: Any) -> tuple[Any, Any, Any]:
    """A halo that clears the ellipses behind each name, the line to its dot, and the name."""
    font = {
        "dx": {"expr": "datum.dx"},
        "dy": {"expr": "datum.dy"},
        "fontSize": {"expr": "datum.font_size"},
        "fontWeight": {"expr": "datum.marked ? 'bold' : 'normal'"},
    }
    halo = names.mark_text(stroke={"expr": "background"}, strokeWidth=5, strokeJoin="round", **font)
    leaders = names.mark_rule(
        color=INK,
        strokeDash=[2, 2],
        x2Offset={"expr": "datum.leader_dx"},
        y2Offset={"expr": "datum.leader_dy"},
    ).encode(alt.X2(names.encoding.x.shorthand), alt.Y2(names.encoding.y.shorthand))
    texts = names.mark_text(tooltip={"expr": "datum.name"}, **font)
    return halo.encode(alt.Text("text:N")), leaders, texts.encode(alt.Text("text:N"))


@dataclass(frozen=True)
class _Design:
    """All that the chart's specification depends on. The rest is data, or its size."""

    sides: str
    fields: tuple[str, ...]
    titles: tuple[tuple[str, ...], ...]
    legend: Legend | None
    shapes: Legend | None
    static: bool
    hollow: bool


# Gives the limits and the title in a row of the table of axes, as values or as expressions.
_AxisValue = Callable[[int], tuple[Any, Any]]


def _selections(sides: str) -> list[Any]:
    """Define one hover and one click for all plots, and a brush and a zoom for each.

    Each names its layers, as `add_params` would move all of a plot's to one layer in a concat.
    """
    hover = alt.selection_point("hover", fields=["row"], on="pointerover", clear="pointerout")
    # A click lasts only until the next gesture, or it would bring back a mark that was cleared.
    click = alt.selection_point(
        "clicked",
        fields=["row"],
        on="click[!event.shiftKey]",
        toggle=False,
        clear=f"dblclick, pointerdown, {_ANY_CONTROL}",
    )
    layers = [(each, [f"dots_{side}" for side in sides]) for each in (hover, click)]
    for side in sides:
        brush = alt.selection_interval(
            f"brush_{side}",
            on=_BRUSH,
            clear=f"dblclick, pointerdown[!inScope(event.item)], {_ANY_CONTROL}",
            zoom=False,
            translate=False,
        )
        zoom = alt.selection_interval(
            f"zoom_{side}",
            bind="scales",
            zoom=_ZOOM,
            translate=_PAN,
            clear=f"dblclick, {_ANY_CONTROL}",
        )
        layers += [(brush, [f"arrows_{side}"]), (zoom, [f"dots_{side}"])]
    return [
        alt.TopLevelSelectionParameter(**each.param.to_dict(), views=views)
        for each, views in layers
    ]


def _with_picks(design: _Design) -> Any:
    """Start a chart of the scores with the field `picked`.

    A row is picked if it lies in a brush on either side or, without a brush, if it is marked.
    """
    x, y = design.fields
    any_box = " || ".join(f"brush_{side}.{x}" for side in design.sides)
    in_box = " || ".join(
        f"datum.side == '{side}' && brush_{side}.{x} && "
        f"inrange(datum.{x}, brush_{side}.{x}) && inrange(datum.{y}, brush_{side}.{y})"
        for side in design.sides
    )
    return (
        alt.Chart()
        .transform_calculate(here=f"({any_box} ? {in_box} : datum.marked) ? 1 : 0")
        .transform_joinaggregate(picked="max(here)", groupby=["row"])
        .transform_joinaggregate(any_picked="max(here)")
    )


def _responsive(dots: Any, design: _Design, side: str) -> list[Any]:
    """The dots with tooltips and marks, and a ring around the one under the pointer."""
    across, up = (f"{field}:Q" for field in design.fields)
    tooltip = [alt.Tooltip("row:N", title="Row")]
    tooltip += [alt.Tooltip(field, format=",.4~g") for field in (across, up)]
    if design.legend:
        tooltip.append(alt.Tooltip("label:N", title="Color"))
    if design.shapes:
        tooltip.append(alt.Tooltip("shape:N", title="Shape"))
    dots = dots.encode(
        alt.Opacity(condition={"test": "datum.any_picked && !datum.picked", "value": 0.27}),
        alt.Size(condition={"test": "datum.marked", "value": 80}),
        tooltip=tooltip,
    )
    hovered = alt.ParameterPredicate(param="hover", empty=False)
    ring = (
        alt.Chart()
        .transform_filter(alt.datum.side == side)
        .transform_filter(hovered | alt.FieldEqualPredicate(field="ringed", equal=True))
        .encode(alt.X(across), alt.Y(up))
        .mark_point(size=260, stroke=INK, strokeWidth=2.5, opacity=1, fill=None)
    )
    return [alt.layer(dots, name=f"dots_{side}"), ring]


def _plot(design: _Design, k: int, tables: Mapping[str, Any], axis: _AxisValue) -> Any:
    """The layers of the k-th plot."""
    side = design.sides[k]
    across, up = (f"{field}:Q" for field in design.fields)
    # Channels are objects throughout: Altair hashes its whole schema to convert each string.
    at = alt.X(across), alt.Y(up)
    own = alt.datum.side == side

    def layer(table: str) -> Any:
        return alt.Chart(tables[table]).transform_filter(own)

    x, y = (
        channel(field)
        .scale(domain=domain, nice=False, zero=False)
        .axis(title=title, **SCORE_LABELS)
        for channel, field, domain, title in (
            (alt.X, across, *axis(2 * k)),
            (alt.Y, up, *axis(2 * k + 1)),
        )
    )
    dots = (alt.Chart() if design.static else _with_picks(design)).transform_filter(own)
    dots = score_dots(dots, x, y, design.legend, design.shapes)
    zero = layer("axes").mark_rule(color=GRAY, opacity=0.4)
    outlines = layer("ellipses").mark_line(strokeWidth=1.3, opacity=0.85)
    lines = layer("lines").mark_line(color=GRAY, strokeWidth=2, opacity=0.8)
    shafts, heads = _arrow_layers(layer("arrows").encode(*at))
    halo, leaders, names = _name_layers(layer("names").encode(*at))
    hollow = []
    if design.hollow:
        hollow = hollow_marks.layers(layer("projected").encode(*at), design.legend, design.shapes)
    plot = alt.layer(
        outlines.encode(
            alt.Stroke("stroke:N").scale(None), *at, alt.Detail("group:N"), alt.Order("corner:Q")
        ),
        zero.encode(alt.XDatum(0)),
        zero.encode(alt.YDatum(0)),
        lines.encode(*at, alt.Detail("subject:N"), alt.Order("position:Q")),
        halo,
        # A brush covers the marks of its own layer only, so here it leaves the dots their tooltips.
        alt.layer(shafts, name=f"arrows_{side}"),
        heads,
        leaders,
        names,
        *([dots] if design.static else _responsive(dots, design, side)),
        *hollow,
    )
    if not design.titles:
        return plot
    # A side's color tells it from the other on the page, and means nothing away from it.
    ink = INK if design.static or len(design.sides) == 1 else SIDE_COLORS[side]
    return plot.properties(title=alt.Title(list(design.titles[k]), color=ink))


def _chart(design: _Design, tables: Mapping[str, Any], axis: _AxisValue) -> Any:
    """The plots side by side. A row under the pointer, or in a box, stands out in all of them."""
    plots = [_plot(design, k, tables, axis) for k in range(len(design.sides))]
    selections = [] if design.static else _selections(design.sides)
    return alt.hconcat(*plots, data=tables["scores"], params=selections, spacing=_BETWEEN_PLOTS)


@template
def _spec(design: _Design) -> Any:
    """Build the chart with its axes' titles and limits as data, so a toggle sends only data."""
    names = ("scores", "axes", "ellipses", "lines", "arrows", "names", "projected")
    tables = {name: alt.NamedData(name) for name in names}

    def cells(row: int) -> tuple[Spec, Spec]:
        low, high, title, ends = (
            from_data("axes", field, row) for field in ("low", "high", "title", "ends")
        )
        lines = f"split({title} + ({ends} ? '\\n' + {ends} : ''), '\\n')"
        return {"expr": f"[{low}, {high}]"}, {"expr": lines}

    return _chart(design, tables, cells)


def _design(data: Mapping[str, pd.DataFrame], color: Color, options: PlotOptions) -> _Design:
    titles = dict(zip("AB", options.titles, strict=False))
    length = options.size[0] * 2 // (12 if options.small else 15)
    lines = tuple(tuple(lines_of(titles[side], length)) for side in options.sides if titles)
    legend, shapes = color.legends
    if options.static:
        # On a page that responds, the legend must stay as it is when a recipe drops a group.
        legend, shapes = (
            each and each.only({*data["scores"][field]}, {*data["projected"].get(field, ())})
            for each, field in ((legend, "color"), (shapes, "shape"))
        )
    hollow = options.left_out or len(data["projected"]) > 0
    fields = tuple(options.fields)
    return _Design(options.sides, fields, lines, legend, shapes, options.static, hollow)


def _config(n_rows: int, color: Color, options: PlotOptions) -> Spec:
    """Return the sizes of the plots, their dots and their legends, as Vega-Lite configuration."""
    width, height = options.size.tolist()
    dot = 70 if n_rows < 150 else 45 if n_rows < 400 else 20
    return {
        "view": {"continuousWidth": width, "continuousHeight": height},
        "axis": {"disable": options.small},
        "title": {"fontSize": 12} if options.small else {},
        "axisX": {
            "titleLimit": width + MARGIN,
            "tickCount": min(2 + width // 90, 7),
            # A number that overhangs the axis would push the next plot aside.
            "labelBound": True,
        },
        "axisY": {
            "titleLimit": height + MARGIN,
            "tickCount": min(2 + height // 80, 7),
            "minExtent": _AXIS_EXTENT,
            "maxExtent": _AXIS_EXTENT,
        },
        "point": {"size": dot / 3 if options.small else dot},
        "legend": {"disable": True}
        if options.small
        else legend_layout(color, options.width - MARGIN).config,
    }


def _caption(drawn: Sequence[Cloud]) -> str:
    """Say so if the plots show only a sample of the rows."""
    for cloud in drawn:
        if len(cloud.names) < cloud.fitted.n_rows:
            among = " of a larger sample" if cloud.fitted.data.on_dask else ""
            return (
                f"The plots show a fixed sample of {len(cloud.names):,} rows, with the most "
                f"extreme ones{among}. The components come from all rows."
            )
    return ""


def score_plots(
    fits: Mapping[str, Fit],
    color: Color,
    options: PlotOptions,
    projected: Mapping[str, Projected] | None = None,
) -> Figure:
    """The score plots of `options.sides`. `fits` and the `projected` new rows are by side.

    The figure's tables tell what is drawn on each `side`: the `scores`, the `projected` rows and
    whether they are `new` or `held` at the edge, the `arrows`, and the `names` of each `kind`.
    """
    projected = projected or {}
    hollow = {
        side: [left_out_rows(fits[side])] if options.left_out else [] for side in options.sides
    }
    for side in hollow.keys() & projected.keys():
        hollow[side].append(projected[side])
    color = color.including(projected.values(), options.words)
    most = SMALL_POINTS if options.small else ALL_POINTS
    drawn = clouds(list(fits.values()), options.components, most, options.marked + options.ringed)
    by_side = dict(zip(fits, drawn, strict=True))
    tables = {
        side: _side_tables(by_side[side], hollow[side], color, options) for side in options.sides
    }
    data = {
        name: pd.concat(
            [own[name].assign(side=side) for side, own in tables.items()], ignore_index=True
        )
        for name in tables[options.sides[0]]
    }
    config = _config(len(drawn[0].names), color, options)
    spec = configured(_spec(_design(data, color, options)), config)
    if len(data["scores"]) > _MOST_SVG_DOTS:
        spec |= {"usermeta": {"embedOptions": {"renderer": "canvas"}}}
    about_hollow = hollow_marks.caption(data["projected"], list(chain(*hollow.values())))
    caption = " ".join(filter(None, [_caption(drawn), *about_hollow]))
    return Figure("Scores", spec, data, caption=caption, wide=True)


def altair_chart(
    figure: Figure, color: Color, options: PlotOptions, inert: Callable[[Any], Any]
) -> Any:
    """Score plots as an Altair chart, with data frames and with plain titles and limits.

    `color` includes the figure's new rows and words. `inert` is applied to every text.
    """
    tables = {name: table.map(inert) for name, table in figure.data.items()}
    tables["scores"] = tables["scores"].drop(columns=["marked", "ringed"])
    axes = tables["axes"].to_dict("records")
    design = _design(figure.data, color, options)
    legend, shapes = (
        each and replace(each, title=inert(each.title), groups=inert(each.groups))
        for each in (design.legend, design.shapes)
    )
    design = replace(design, titles=inert(design.titles), legend=legend, shapes=shapes)

    def cells(row: int) -> tuple[list[float], list[str]]:
        axis = axes[row]
        return [axis["low"], axis["high"]], f"{axis['title']}\n{axis['ends']}".splitlines()

    chart = _chart(design, tables, cells)
    return chart.configure(**figure.spec["config"])


def brushed_rows(figure: Figure, selections: Mapping[str, Any]) -> list[str] | None:
    """The names of the rows in the box that the chart's selections hold, if they hold one."""
    for side, scores in figure.data["scores"].groupby("side"):
        if box := selections.get(f"brush_{side}"):
            inside = [scores[field].between(*sorted(ends)) for field, ends in box.items()]
            return list(scores["row"][np.all(inside, axis=0)])
    return None


def clicked_rows(figure: Figure, selections: Mapping[str, Any]) -> list[str]:
    """The name of the row whose dot was just clicked. A click on an arrow or a name has none."""
    drawn = set(figure.data["scores"]["row"])
    return [point["row"] for point in selections.get("clicked") or () if point.get("row") in drawn]
