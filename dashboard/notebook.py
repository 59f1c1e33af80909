"""The page's own charts and report, for a comparison that was made in Python."""

import os
import re
from functools import partial
from pathlib import Path

import altair as alt

from dashboard.charts.colors import color_for
from dashboard.charts.comparison_figures import exported_options
from dashboard.charts.score_plots import altair_chart, score_plots
from dashboard.export.images import each_text, printable
from dashboard.export.report import html, write
from pca_core import Comparison, InputError
from pca_core.arguments import Label, instance
from pca_core.comparing.comparison import facing
from pca_core.comparing.plotted_rows import default_color
from pca_core.data.dataset import same_table
from pca_core.data.two_tables import with_second
from pca_core.saving.aesthetics import Aesthetics
from pca_core.saving.analysis import Analysis


def _checked(comparison: Comparison, color: str | None) -> str | None:
    instance(comparison, Comparison, "comparison", "a Comparison, as compare(a, b) returns it")
    if color is None:
        return None
    name = Label().checked(color, "color")
    comparison.a.data.row_labels.column(name)
    return name


def _inert(text: str) -> str:
    """Keep a text from ending the script element into which Altair puts a chart as it is."""
    return re.sub(r"(?i)<(?=/script|!--)", "<\u2060", printable(text))


def plot(
    comparison: Comparison, color: str | None = None, *, lines: bool | None = None
) -> alt.HConcatChart:
    """Return both score plots, linked by row, as an Altair chart to show or `save`.

    Its `data` has a line for each side and row, with `PC1`, `PC2` and the `color`, which is a
    column of A's table. Of a long table, a seeded sample and the extremes are drawn. `lines` join
    the rows of each subject, by default if they are pairs.
    """
    coloring = color_for(comparison, _checked(comparison, color))
    options = exported_options(comparison, lines=Aesthetics(lines=lines).lines)
    fits = {"A": comparison.a, "B": facing(comparison.b, comparison.a)}
    figure = score_plots(fits, coloring, options)
    chart: alt.HConcatChart = altair_chart(
        figure, coloring, options, partial(each_text, change=_inert)
    ).properties(background="white")
    if figure.caption:
        return chart.properties(title=alt.Title(figure.caption, orient="bottom"))
    return chart


def report(
    comparison: Comparison, path: str | os.PathLike[str], *, color: str | None = None
) -> None:
    """Write the comparison as one HTML file that needs no network.

    It contains row-level scores and row names. By default, the first label with a few groups
    colors the plots.
    """
    color = _checked(comparison, color)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a path, such as out.html, not {type(path).__name__}.")
    a = comparison.a
    b = comparison.b
    data = a.data
    against = None
    if not same_table(a.data, b.data):
        data = with_second(a.data, b.data)
        against = b.data.name
    analysis = Analysis(
        a.recipe, b.recipe, aesthetics=Aesthetics(color or default_color(data)), against=against
    )
    write(Path(path), html(data, analysis))
