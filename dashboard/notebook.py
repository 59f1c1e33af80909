"""The page's own charts and report, for a comparison that was made in Python."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import altair as alt
import pandas as pd
from pandas.api.types import is_list_like

from dashboard.charts.colors import Color
from dashboard.charts.comparison_figures import exported_options, steps_title
from dashboard.charts.lettering import lines_of
from dashboard.charts.score_plots import PlotOptions, altair_chart, score_plots
from dashboard.export.images import each_text, printable
from dashboard.export.report import html, write
from pca_core import Comparison, Fit, InputError
from pca_core.arguments import Whole, instance, refusal
from pca_core.comparing.plotted_rows import default_color
from pca_core.comparing.sides import Sides
from pca_core.data.dataset import same_table
from pca_core.data.derived import LabelLike, with_label, with_second
from pca_core.fitting.projected import new_rows
from pca_core.saving.analysis import Analysis
from pca_core.saving.choices import Choices
from pca_core.words import Words

# The width of a chart of one plot, and the height inside its axes, in pixels.
_ONE_PLOT = 600, 400


def _inert(text: str) -> str:
    """Keep a text from ending the script element into which Altair puts a chart as it is."""
    return re.sub(r"(?i)<(?=/script|!--)", "<\u2060", printable(text))


def _labeled(
    fits: dict[str, Fit], label: LabelLike | None, argument: str
) -> tuple[dict[str, Fit], str | None]:
    """Return the fits with a label, and its name. A name is that of a column of A's table."""
    if label is None:
        return fits, None
    a, name = fits["A"].with_label(label, argument)
    if "B" in fits and is_list_like(label):
        fits = fits | {"B": fits["B"].with_label(label, argument)[0]}
    return fits | {"A": a}, name


def _axes(components: tuple[int, int], fits: dict[str, Fit]) -> tuple[int, int]:
    """Check the numbers of the components across and up, and return them counted from 0."""
    if not is_list_like(components, allow_sets=False) or len(pair := list(components)) != 2:
        raise refusal("components", components, "two numbers, such as (1, 3)")
    # A fit with one component is still drawn, on a line.
    most = max(2, *(each.most_components for each in fits.values()))
    across, up = (Whole(1, most).checked(k, "Each of components") - 1 for k in pair)
    if across == up:
        raise refusal("components", components, "two different numbers")
    return across, up


def plot(
    result: Comparison | Fit,
    color: LabelLike | None = None,
    *,
    shape: LabelLike | None = None,
    arrows: bool | None = None,
    names: bool | None = None,
    lines: bool | None = None,
    components: tuple[int, int] = (1, 2),
    new: pd.DataFrame | None = None,
    rename: Mapping[str, str] | None = None,
) -> alt.HConcatChart:
    """Return a fit's score plot, or both of a comparison, as an Altair chart to show or `save`.

    `color` and `shape` are each a column's name, an array or a Series. By default, few columns get
    `arrows`, few rows get `names`, and `lines` join each subject's rows if they are pairs.

    `components` go across and up, counted from 1. The rows of `new` are projected, and drawn as
    hollow marks. `rename` gives other words for columns, groups, rows and axes such as `PC1`.

    The chart's `data` has a line for each side and fitted row, with its scores and labels. Of a
    long table, a seeded sample and the extremes are drawn.
    """
    if isinstance(result, Fit):
        fits = {"A": result}
        options = PlotOptions(*_ONE_PLOT, sides="A", titles=(steps_title(result),))
    else:
        instance(result, Comparison, "result", "a Fit or a Comparison")
        fits = Sides((result.a, result.b)).fits
        options = exported_options(result)
    options = options.styled(Choices(arrows=arrows, names=names, lines=lines))
    words = Words({} if rename is None else rename)
    options = replace(options, components=_axes(components, fits), words=words)
    fits, color_name = _labeled(fits, color, "color")
    fits, shape_name = _labeled(fits, shape, "shape")
    data = fits["A"].data
    if shape_name is not None and data.row_labels.is_continuous(shape_name):
        raise InputError(f"{shape_name} is continuous, and shapes need groups.")
    second = next((each.data for each in fits.values() if each.data is not data), None)
    recipes = tuple(each.recipe for each in fits.values())
    coloring = Color(data, color_name, second, shape_name, recipes=recipes)
    projected = {} if new is None else {side: new_rows(each, new) for side, each in fits.items()}
    coloring = coloring.including(projected.values(), words)
    figure = score_plots(fits, coloring, options, projected)
    chart: alt.HConcatChart = altair_chart(
        figure, coloring, options, partial(each_text, change=_inert)
    ).properties(background="white")
    if figure.caption:
        caption = lines_of(_inert(figure.caption), options.width // 7)
        return chart.properties(title=alt.Title(caption, orient="bottom"))
    return chart


def report(
    comparison: Comparison, path: str | os.PathLike[str], *, color: LabelLike | None = None
) -> None:
    """Write the comparison, with B as its result, as one HTML file that needs no network.

    It contains row-level scores and row names. By default, the first label with a few groups
    colors the plots.
    """
    instance(comparison, Comparison, "comparison", "a Comparison, as compare(a, b) returns it")
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a path, such as out.html, not {type(path).__name__}.")
    a = comparison.a
    b = comparison.b
    data, name = a.data, None
    if color is not None:
        data, name = with_label(data, color, "color")
    against = None
    if not same_table(a.data, b.data):
        data = with_second(data, b.data)
        against = b.data.name
    choices = Choices(a.recipe, b.recipe, against=against, color=name or default_color(data))
    analysis = Analysis(choices)
    write(Path(path), html(data, analysis))
