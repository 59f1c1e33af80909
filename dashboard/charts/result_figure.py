"""The figures that are handed on, laid out for a slide or a journal, each with its caption."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from dashboard.charts import bars, curves, ranking
from dashboard.charts.colors import color_in, legend_layout
from dashboard.charts.comparison_figures import side_title
from dashboard.charts.figure import GRAY, Figure, Spec, configured
from dashboard.charts.lettering import lines_of, short_names
from dashboard.charts.score_plots import MARGIN, PlotOptions, score_plots
from pca_core import Dataset, Fit
from pca_core.comparing import evidence
from pca_core.comparing.plotted_rows import ALL_POINTS
from pca_core.comparing.sides import OTHER_SIDE
from pca_core.fitting.fit import LEADING
from pca_core.fitting.methods import with_variance
from pca_core.fitting.projected import Projected, left_out_rows
from pca_core.narrating import figures as captions
from pca_core.narrating.result import methods
from pca_core.saving.choices import Choices
from pca_core.wording import capitalized, percent
from pca_core.words import Offered, Words

FIGURES = {"scores": "Scores", "loadings": "Loadings", "variance": "Variance", "ranking": "Ranking"}

# What surrounds a plot, in pixels: an axis with its numbers and its title, and a line of text.
_X_AXIS = 44
_Y_AXIS = 56
_TEXT_LINE = 20
_BETWEEN_PANELS = 28
_PADDING = 10
_LEAST_HEIGHT = 200
# A legend stands beside the plot if it takes no more than this share of the width.
_BESIDE = 0.27
# Narrower than this, a figure has room for only one plot across, and no legend beside it.
_NARROW = 600
# The height of a journal's page, less room for the caption, in pixels.
_PAGE_HEIGHT = 1250
_THICKEST_BAR = 44
_MOST_LOADINGS = 10
_ROWS_PER_END = 10


@dataclass(frozen=True)
class Size:
    """A figure is laid out `pixels` wide, and printed `width` millimeters wide.

    Their ratio sets the size of its text. Without a `height`, it is as tall as it needs to be.
    """

    label: str
    pixels: int
    width: float
    height: float | None = None


# Text is 11 to 14 pixels high. In a journal a pixel is half a point, and on a slide 1.2 points.
SIZES = {
    "slide": Size("Slide (16:9)", 800, 338.667, 190.5),
    "one-column": Size("One column (89 mm)", 506, 89),
    "two-columns": Size("Two columns (183 mm)", 1040, 183),
}


@dataclass(frozen=True)
class _Sheet:
    """What a figure is drawn from, and the room that it has.

    `fits` are the sides that it shows. The other fields are as in `result_figure`.
    """

    choices: Choices
    data: Dataset
    fits: dict[str, Fit]
    marked: tuple[str, ...]
    new: Mapping[str, Projected]

    @property
    def size(self) -> Size:
        return SIZES[self.choices.size]

    @property
    def words(self) -> Words:
        return self.choices.words

    @property
    def is_narrow(self) -> bool:
        return self.size.pixels < _NARROW

    @property
    def title(self) -> list[str]:
        return lines_of(self.choices.title, self.size.pixels // 9) if self.choices.title else []

    def across(self, wanted: int) -> int:
        """Return how many of the `wanted` panels stand side by side."""
        return 1 if self.is_narrow else min(wanted, 2)

    def width(self, across: int) -> int:
        """Return the width of one of `across` panels, with its axes."""
        return (self.size.pixels - _PADDING - _BETWEEN_PANELS * (across - 1)) // across

    def height(self, down: int, around: int) -> int | None:
        """Return the height within each of `down` panels that fills a slide; None in a journal.

        Each panel needs `around` pixels for its axis and its title.
        """
        if self.size.height is None:
            return None
        whole = int(self.size.pixels * self.size.height / self.size.width) - _PADDING
        whole -= _TEXT_LINE * len(self.title) + _BETWEEN_PANELS * (down - 1)
        return whole // down - around

    def side_titles(self, width: int) -> dict[str, list[str]]:
        """Return each side's title, in lines of this width. A lone side has none."""
        return {
            side: lines_of(side_title(side, fitted), width // 7) if len(self.fits) == 2 else []
            for side, fitted in self.fits.items()
        }

    def axis_title(self, fitted: Fit, component: int) -> str:
        share = percent(fitted.share(component))
        return f"{self.words.axis(component)} ({share} of the {fitted.share_of})"


def _reading(part: Any, names: Mapping[str, str]) -> Any:
    """Copy a part of a specification, so that it reads its tables under other names."""
    if isinstance(part, list):
        return [_reading(each, names) for each in part]
    if not isinstance(part, dict):
        return part
    copy = {key: _reading(each, names) for key, each in part.items()}
    return copy | ({"data": {"name": names[part["data"]["name"]]}} if "data" in part else {})


def _grid(panels: Sequence[tuple[list[str], Figure]], across: int, width: int) -> Figure:
    """Set charts of one view in rows of `across`, each under its title and `width` wide inside."""
    views = []
    data: dict[str, pd.DataFrame] = {}
    for k, (title, panel) in enumerate(panels):
        names = {name: f"{name}_{k}" for name in panel.data}
        data |= {names[name]: table for name, table in panel.data.items()}
        view = _reading(
            {key: panel.spec[key] for key in ("layer", "data") if key in panel.spec}, names
        )
        heading = {"title": {"text": title, "frame": "bounds"}} if title else {}
        views.append(view | heading | {"width": width, "height": panel.height})
    shared = {key: panels[0][1].spec[key] for key in ("$schema", "config", "padding")}
    own_scales = dict.fromkeys(("color", "strokeDash", "xOffset", "yOffset"), "independent")
    layout = {"columns": across, "spacing": _BETWEEN_PANELS, "resolve": {"scale": own_scales}}
    return Figure("", shared | layout | {"concat": views}, data)


def _with_y_axes(figure: Figure, pixels: int) -> Figure:
    """Give every y axis this much room for its labels, so that the panels fill the page."""
    extent = {"minExtent": pixels, "maxExtent": pixels}
    return replace(figure, spec=configured(figure.spec, {"axisY": extent}))


def _drawn(sheet: _Sheet, figure: Figure, side: str, has_groups: bool) -> captions.Drawn:
    """Count what a side's score plot holds."""
    own = {name: table[table["side"] == side] for name, table in figure.data.items()}
    projected: dict[bool, list[tuple[str, str]]] = {False: [], True: []}
    for row in own["projected"].to_dict("records"):
        group = row["color"] if has_groups and pd.notna(row["color"]) else ""
        projected[row["new"]].append((row["row"], group))
    asked = sheet.new[side].total if side in sheet.new else 0
    if sheet.choices.left_out:
        asked += left_out_rows(sheet.fits[side]).total
    return captions.Drawn(
        points=len(own["scores"]),
        ellipses=len(own["ellipses"]) > 0,
        lines=len(own["lines"]) > 0,
        arrows=len(own["arrows"]),
        left_out=projected[False],
        new=projected[True],
        held=int(own["projected"]["held"].sum()),
        omitted=asked - len(own["projected"]),
    )


def _scores(sheet: _Sheet) -> Figure:
    choices, fits, pixels = sheet.choices, sheet.fits, sheet.size.pixels
    color = color_in(choices, sheet.data)
    across = sheet.across(len(fits))
    room_beside = _BESIDE * pixels if across == 1 and not sheet.is_narrow else 0
    printed = color.including(sheet.new.values(), sheet.words)
    legends = legend_layout(printed, pixels - MARGIN, room_beside)
    # A lone plot needs no space between itself and the next.
    share = (pixels - legends.beside) // across + (8 if across == 1 else 0)
    lines = max(map(len, sheet.side_titles(share - MARGIN).values())) + choices.ends
    if height := sheet.height(1, _X_AXIS + legends.below + lines * _TEXT_LINE):
        height = max(height, _LEAST_HEIGHT)
    else:
        height = int((share - MARGIN) * (0.65 if share > _NARROW else 0.9))
    titles = tuple(side_title(*each) for each in fits.items()) if len(fits) == 2 else ()
    options = PlotOptions(
        share * len(fits), height, choices.axes, "".join(fits), titles, static=True
    )
    options = replace(options, marked=sheet.marked, words=sheet.words, ends=choices.ends)
    figure = score_plots(fits, color, options.styled(choices), sheet.new)
    # This replaces the layout that `score_plots` chose for the width of the plots alone.
    legend = {"titleOrient": "left", "columns": 0, "labelLimit": pixels - MARGIN - 20}
    spec = configured(figure.spec, {"view": {"stroke": GRAY}, "legend": legend | legends.config})
    if sheet.is_narrow:
        spec["vconcat"] = spec.pop("hconcat")
    caption = captions.scores_caption(
        fits,
        {
            side: _drawn(sheet, figure, side, bool(color.legend and color.legend.groups))
            for side in fits
        },
        choices.axes,
        color.column,
        color.shape if color.shapes else None,
        sheet.words,
    )
    return replace(figure, spec=spec, caption=caption)


def _loading_curves(sheet: _Sheet, drawn: Sequence[tuple[str, int]]) -> Figure:
    """Draw each side and component in `drawn`. A side's curves stand above each other."""
    across = sheet.across(len(sheet.fits))
    if across == 2:
        drawn = sorted(drawn, key=lambda each: sheet.choices.axes.index(each[1]))
    width = sheet.width(across)
    sides = sheet.side_titles(width)
    around = _X_AXIS + _TEXT_LINE * (1 + max(map(len, sides.values())))
    height = sheet.height(ceil(len(drawn) / across), around) or 170
    panels = []
    for side, k in drawn:
        fitted = sheet.fits[side]
        table = evidence.loadings_of(fitted, k).to_frame("")
        titles = sheet.words.ordered_axis(capitalized(sheet.words.columns.one)), "Loading"
        chart = replace(curves.weight_curves("", table, fitted.data, titles=titles), height=height)
        panels.append(([*sides[side], sheet.axis_title(fitted, k)], chart))
    return _with_y_axes(_grid(panels, across, width - _Y_AXIS - 12), _Y_AXIS - 10)


def _loading_bars(sheet: _Sheet, drawn: Sequence[tuple[str, int]]) -> tuple[Figure, int]:
    """Draw each side and component in `drawn`, and return how many columns each may have."""
    across = sheet.across(len(drawn))
    width = sheet.width(across)
    sides = sheet.side_titles(width)
    around = _X_AXIS + _TEXT_LINE * max(map(len, sides.values()))
    height = sheet.height(ceil(len(drawn) / across), around)
    most = min(_MOST_LOADINGS, max(height // ranking.LINE, 3)) if height else _MOST_LOADINGS
    leading = [evidence.largest_loadings(sheet.fits[side], k, most) for side, k in drawn]
    names = {name: sheet.words.column(name) for each in leading for name in each.index}
    labels, room = bars.fitted_labels(names, width // 2)
    panels = []
    for (side, k), loadings in zip(drawn, leading, strict=True):
        title = f"Loading on {sheet.axis_title(sheet.fits[side], k)}"
        chart = bars.loadings(loadings, labels, title, width - room)
        if height:
            chart = replace(chart, height=min(height, _THICKEST_BAR * len(loadings)))
        panels.append((sides[side], chart))
    return _with_y_axes(_grid(panels, across, width - room), room), most


def _loadings(sheet: _Sheet) -> Figure:
    fits, axes = sheet.fits, sheet.choices.axes
    drawn = [(side, k) for side, fitted in fits.items() for k in with_variance(fitted, axes)]
    if all(each.has_ordered_columns for each in fits.values()):
        figure, most = _loading_curves(sheet, drawn), None
    else:
        figure, most = _loading_bars(sheet, drawn)
    return replace(figure, caption=captions.loadings_caption(fits, axes, most, sheet.words))


def _variance(sheet: _Sheet) -> Figure:
    across = sheet.across(len(sheet.fits))
    width = sheet.width(across)
    sides = sheet.side_titles(width)
    height = sheet.height(1, _TEXT_LINE * (2 + max(map(len, sides.values())))) or 300
    panels = []
    for side, fitted in sheet.fits.items():
        shares = evidence.leading_shares(fitted, LEADING).to_frame("")
        chart = bars.variance(shares, fitted.share_of)
        panels.append((sides[side], replace(chart, height=height)))
    figure = _with_y_axes(_grid(panels, across, width - _Y_AXIS - 4), _Y_AXIS - 18)
    return replace(figure, caption=captions.variance_caption(sheet.fits, LEADING, sheet.words))


def whole_ranking(choices: Choices, data: Dataset) -> pd.DataFrame:
    """Rank all rows of the chosen side on the component across, as `evidence.ranking` does."""
    sides = choices.sides(data)
    fitted = sides.fit(choices.side)
    component = with_variance(fitted, choices.axes[:1])[0]
    return evidence.ranking(fitted, sides.fits.get(OTHER_SIDE[choices.side]), component)


def _other_ranks(choices: Choices) -> str:
    """Return the heading of the other side's ranks, which the user may change like a column's."""
    return f"Rank in {OTHER_SIDE[choices.side]}"


def _ranking(sheet: _Sheet) -> Figure:
    choices, side = sheet.choices, sheet.choices.side
    fits = choices.sides(sheet.data).fits
    component = with_variance(fits[side], choices.axes[:1])[0]
    title = sheet.axis_title(fits[side], component)
    shown = table = whole_ranking(choices, sheet.data)
    other = sheet.words.column(_other_ranks(choices))
    if table["other rank"].isna().all() or (choices.a == choices.b and not choices.against):
        other, table["other rank"] = "", pd.NA
    if choices.ranked == "ends" and len(table) > 2 * _ROWS_PER_END:
        shown = pd.concat([table.head(_ROWS_PER_END), table.tail(_ROWS_PER_END)])
    across = sheet.across(2 if len(shown) > _ROWS_PER_END else 1)
    room = sheet.height(1, _X_AXIS + _TEXT_LINE) or _PAGE_HEIGHT
    down = ceil(len(shown) / across)
    named = down * (ranking.LINE - 2) <= room or len(shown) <= 2 * _ROWS_PER_END
    if named:
        width = sheet.width(across)
        names = [sheet.words.row(name) for name in shown.index]
        # A bare number beside a rank would read as another rank.
        names = [f"row {name}" if name.isdigit() else name for name in names]
        short = short_names(names, width // 16)
        listed = shown.assign(label=[short[name] for name in names])
        parts = [listed.iloc[k : k + down] for k in range(0, len(listed), down)]
        if across == 1 and len(shown) < len(table):
            gap = pd.DataFrame({"label": ["…"]}, [""])
            parts = [pd.concat([listed.head(_ROWS_PER_END), gap, listed.tail(_ROWS_PER_END)])]
        line = min(room // down, _THICKEST_BAR if sheet.size.height else ranking.LINE + 2)
        charts = ranking.ranked_bars(parts, title, other, width, line)
        figure = _grid([([], each) for each in charts], across, width)
    else:
        shown = table.iloc[
            np.unique(np.linspace(0, len(table) - 1, ALL_POINTS).round().astype(int))
        ]
        across = sheet.across(2 if other else 1)
        charts = ranking.ranked_points(shown, title, other, sheet.height(1, _X_AXIS) or 300)
        figure = _grid([([], each) for each in charts], across, sheet.width(across) - _Y_AXIS - 8)
        figure = _with_y_axes(figure, _Y_AXIS - 14)
    caption = captions.ranking_caption(
        fits, side, component, table, len(shown), named, other, sheet.words
    )
    return replace(figure, caption=caption)


_DRAW: dict[str, Callable[[_Sheet], Figure]] = {
    "scores": _scores,
    "loadings": _loadings,
    "variance": _variance,
    "ranking": _ranking,
}


def drawn_sides(choices: Choices, data: Dataset) -> dict[str, Fit]:
    """Return the fits that the figure shows, by side. Raises if the chosen side has no fit."""
    sides = choices.sides(data)
    chosen = {choices.side: sides.fit(choices.side)}
    return sides.fits if choices.both and choices.figure != "ranking" else chosen


def result_figure(
    choices: Choices,
    data: Dataset,
    marked: tuple[str, ...] = (),
    new: Mapping[str, Projected] | None = None,
) -> Figure:
    """Draw the chosen figure, with its caption. Raises if the chosen side has no fit.

    A score plot names the `marked` rows, and also draws the `new` rows, which are by side.
    """
    sheet = _Sheet(choices, data, drawn_sides(choices, data), marked, new or {})
    figure = _DRAW[choices.figure](sheet)
    spec: Spec = configured(figure.spec, {"axis": {"grid": False}})
    if sheet.title:
        spec["title"] = {"text": sheet.title, "fontWeight": "bold"}
    return replace(figure, title=choices.title or FIGURES[choices.figure], spec=spec, wide=True)


def result_methods(choices: Choices, fitted: Fit, words: Words) -> str:
    """Write the methods paragraph that goes with the chosen figure."""
    color, axes = choices.color, choices.axes
    if choices.figure == "ranking":
        color, axes = None, (axes[0], axes[0])
    among = choices.chosen_among(choices.side)
    paragraph = methods(fitted, color, axes, among=among, test=choices.test, words=words)
    if choices.figure == "scores" and choices.left_out and len(left_out_rows(fitted)):
        paragraph += (
            f" The excluded {words.rows.many} were preprocessed with the parameters of the others "
            "and projected onto the components."
        )
    return paragraph


def words_in(figure: Figure, choices: Choices, data: Dataset) -> Offered:
    """List what the figure of these choices names, for the user to rename."""
    is_ordered = bool(data.axis)
    if choices.figure == "scores":
        color, names = color_in(choices, data), figure.data["names"]
        groups = {each.title: each.groups for each in (color.legend, color.shapes) if each}
        columns, rows = (names["name"][names["kind"] == kind] for kind in ("column", "row"))
        return Offered(
            choices.axes, groups, list(columns.unique()), list(rows.unique()), is_ordered
        )
    tables = list(figure.data.values())
    labeled = [name for each in tables if "label" in each for name in each["name"] if name]
    named = list(dict.fromkeys(labeled))
    if choices.figure == "loadings":
        return Offered(choices.axes, columns=named, ordered_axis=is_ordered)
    if choices.figure == "ranking":
        return Offered(choices.axes[:1], {}, [_other_ranks(choices)], named, is_ordered)
    return Offered(ordered_axis=is_ordered)
