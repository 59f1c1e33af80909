"""A scenario's table and extra charts, for the page and for the report alike."""

from dataclasses import dataclass

from dashboard.charts import bars, curves
from dashboard.charts.colors import Color
from dashboard.charts.figure import Figure
from dashboard.charts.score_plots import PlotOptions
from pca_core import Dataset, Recipe
from pca_core.data.examples import example
from pca_core.scenarios import starting_table
from pca_core.scenarios.outcome import Outcome
from pca_core.scenarios.parts import Exhibit


@dataclass(frozen=True)
class ScenarioData:
    """The table that a scenario runs on, a note on how it was made, and its color."""

    table: Dataset
    note: str
    color: Color
    classic: bool


def scenario_data(data: Dataset, recipe: Recipe, color: str | None, classic: bool) -> ScenarioData:
    if classic:
        data = example("iris-petals")
        recipe = Recipe()
        color = "species"
    return ScenarioData(*starting_table(data, recipe), Color(data, color), classic)


def plot_options(outcome: Outcome, width: int, height: int) -> PlotOptions:
    equal, ringed = outcome.scenario.equal_axes, outcome.experiment.ringed
    return PlotOptions(width, height, ringed=ringed, equal_axes=equal)


def exhibit_figure(exhibit: Exhibit) -> Figure | None:
    """The chart of an exhibit, or None for one that is shown as a table."""
    title = exhibit.title
    table = exhibit.table
    caption = exhibit.caption
    match exhibit.kind:
        case "bars":
            return bars.bars(title, table, exhibit.unit, caption)
        case "matrix":
            return bars.heat_map(title, table, exhibit.unit, caption)
        case "curves":
            return curves.curves(title, table, caption, exhibit.mark, log=True)
        case "histogram":
            return bars.histogram(title, table)
    return None
