"""The figure that is handed on: the chosen side's scores, laid out for a slide or a journal."""

from dataclasses import dataclass, replace

from dashboard.charts.colors import color_in, legend_layout
from dashboard.charts.comparison_figures import side_title
from dashboard.charts.figure import GRAY, Figure, Spec, configured
from dashboard.charts.lettering import lines_of
from dashboard.charts.score_plots import MARGIN, PlotOptions, score_plots
from pca_core import Dataset, Fit
from pca_core.narrating.figures import figure_caption
from pca_core.saving.choices import Choices

# What surrounds a plot, in pixels: the x axis with its titles, and a line of each kind of text.
_AXIS_HEIGHT = 66
_TITLE_LINE = 20
_TITLE_FONT = 16
_LEAST_HEIGHT = 200
# A legend stands beside the plot if it takes no more than this share of the width.
_BESIDE = 0.27
# Narrower than this, a figure has room for only one plot across, and no legend beside it.
_NARROW = 500


@dataclass(frozen=True)
class Size:
    """A figure is laid out `pixels` wide, and printed `width` millimeters wide.

    Their ratio sets the size of its text. Without a `height`, it is as tall as it needs to be.
    """

    label: str
    pixels: int
    width: float
    height: float | None = None


# In a journal, the smallest text is about 6.5 pt. On a slide it is about 13 pt.
SIZES = {
    "slide": Size("Slide (16:9)", 800, 338.667, 190.5),
    "one-column": Size("One column (89 mm)", 420, 89),
    "two-columns": Size("Two columns (183 mm)", 780, 183),
}


def _drawn_fits(choices: Choices, data: Dataset) -> dict[str, Fit]:
    sides = choices.sides(data)
    chosen = sides.fit(choices.side)
    return sides.fits if choices.both else {choices.side: chosen}


def result_figure(choices: Choices, data: Dataset) -> Figure:
    """Draw the result as the choices say. Raises if the chosen side has no fit."""
    size = SIZES[choices.size]
    fits = _drawn_fits(choices, data)
    color = color_in(choices, data)
    narrow = size.pixels < _NARROW
    across = 1 if narrow else len(fits)
    room_beside = _BESIDE * size.pixels if across == 1 and not narrow else 0
    legends = legend_layout(color, size.pixels - MARGIN, room_beside)
    title = lines_of(choices.title, size.pixels * 2 // (_TITLE_FONT + 2)) if choices.title else []
    titles = tuple(side_title(*each) for each in fits.items()) if len(fits) == 2 else ()
    # A lone plot needs no space between itself and the next.
    share = (size.pixels - legends.beside) // across + (8 if across == 1 else 0)
    if size.height:
        text_lines = len(title) + max(
            (len(lines_of(each, share // 9)) for each in titles), default=0
        )
        around = _AXIS_HEIGHT + legends.below + text_lines * _TITLE_LINE
        height = max(int(size.pixels * size.height / size.width) - around, _LEAST_HEIGHT)
    else:
        height = int((share - MARGIN) * (0.7 if share > _NARROW else 0.9))
    options = PlotOptions(
        share * len(fits), height, choices.axes, "".join(fits), titles, static=True
    )
    figure = score_plots(fits, color, options.styled(choices))
    frame: dict[str, Spec] = {"view": {"stroke": GRAY}, "axis": {"grid": False}}
    # This replaces the layout that `score_plots` chose for the width of the plots alone.
    legend = {"titleOrient": "left", "columns": 0, "labelLimit": size.pixels - MARGIN - 20}
    spec = configured(figure.spec, frame | {"legend": legend | legends.config})
    if narrow:
        spec["vconcat"] = spec.pop("hconcat")
    if title:
        spec["title"] = {"text": title, "fontSize": _TITLE_FONT, "anchor": "middle"}
    return replace(figure, title=choices.title or "Scores", spec=spec)


def result_caption(choices: Choices, data: Dataset, figure: Figure) -> str:
    """Describe what the result's figure has drawn, which may be less than was asked for."""
    color = color_in(choices, data)
    fits = _drawn_fits(choices, data)
    captions = []
    for side, fitted in fits.items():
        drawn = {
            name: int((figure.data[name]["side"] == side).sum())
            for name in ("scores", "ellipses", "lines", "arrows")
        }
        caption = figure_caption(
            fitted,
            color.column,
            choices.axes,
            shape=color.shape if color.shapes else None,
            ellipses=drawn["ellipses"] > 0,
            lines=drawn["lines"] > 0,
            arrows=drawn["arrows"],
            n_drawn=drawn["scores"],
        )
        captions.append(f"({side}) {caption}" if len(fits) == 2 else caption)
    return " ".join(captions)
