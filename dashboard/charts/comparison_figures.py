"""The charts of a comparison and of a scenario, for the page and the report alike."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dashboard.charts import bars, curves
from dashboard.charts.colors import Color
from dashboard.charts.figure import Figure
from dashboard.charts.score_plots import PlotOptions
from dashboard.charts.shares import plots_with_shares
from dashboard.charts.small_multiples import strips
from pca_core import Comparison, Dataset, Fit, Recipe
from pca_core.comparing import evidence
from pca_core.comparing.step_by_step import step_results
from pca_core.data.examples import example
from pca_core.inference.covariates import tracking
from pca_core.scenarios import starting_table
from pca_core.scenarios.outcome import Outcome
from pca_core.scenarios.parts import Exhibit
from pca_core.steps.recipe import selection_phrases, short_form

# The size of a chart that takes a whole row, in a report.
WIDTH = 960
_HEIGHT = 380


def _named(side: str, fitted: Fit) -> str:
    return f"{side} ({fitted.data.name})" if fitted.data.pairing.matched else side


def side_title(side: str, fitted: Fit) -> str:
    return f"{_named(side, fitted)}: {steps_title(fitted)}"


def steps_title(fitted: Fit) -> str:
    """Name a fit's steps, and the rows and columns that it uses if those are not all."""
    parts = [short_form(fitted.recipe), *selection_phrases(fitted.recipe)]
    if fitted.n_rows < fitted.data.n_rows:
        parts.append(fitted.rows_in_words)
    return ", ".join(parts)


def is_along_one_axis(c: Comparison) -> bool:
    """Tell whether both sides can be drawn as curves over the same columns."""
    same = c.a.data.axis == c.b.data.axis
    given = (*c.a.input_columns, *c.b.input_columns)
    return same and all(name in c.a.data.axis for name in (*given, *c.columns))


def variance(c: Comparison) -> Figure:
    """Chart both sides' explained variance by component."""
    whole = " or ".join(dict.fromkeys([c.a.share_of, c.b.share_of]))
    about = (
        "Bars: each component's share, A left and B right. Lines: the running total, B dashed. A "
        "larger share is not better."
    )
    return bars.variance(evidence.shares(c), whole, about)


def weights(c: Comparison, component: int) -> Figure:
    """Chart both sides' weights of one component: as curves on ordered columns, else as bars."""
    name = f"PC{component + 1}"
    data = c.a.data
    if is_along_one_axis(c):
        about = "A weight is how much a column counts in the component. B is dashed."
        return curves.weight_curves(
            f"The weights of {name}", evidence.weights(c, component), data, about
        )
    table = evidence.largest_weights(c, component)
    about = "A column with a positive weight pushes a row up the axis, and a negative one down."
    if len(table) < len(c.columns):
        about += f" Shown are {len(table)} of {len(c.columns):,}: the largest of each side."
    return bars.bars(f"The weights of {name}", table, "correlation", about)


def component_map(c: Comparison) -> Figure:
    """Chart the correlations between A's scores and B's."""
    about = (
        "Correlations between the scores. Near 1 or -1, two components order the rows alike; off "
        "the diagonal, that is a swap."
    )
    return bars.heat_map(
        "How A's components map onto B's", evidence.component_map(c), "correlation", about
    )


def tracked(side: str, fitted: Fit) -> Figure | None:
    """Chart the R² of each component on each label, or return None if there are no labels."""
    table = tracking(fitted)
    about = (
        "The share of each component's variance that a label, or a column outside the fit, "
        "accounts for (R²)."
    )
    if fitted.data.on_dask:
        about += f" From a sample of {len(fitted.rows.positions):,} rows."
    return (
        bars.heat_map(f"What {side}'s components track", table, "share", about)
        if table.size
        else None
    )


def spectra(c: Comparison, color: Color, width: int) -> list[Figure]:
    """On ordered columns, the rows as read and after each step. What the sides share comes once."""
    if not is_along_one_axis(c):
        return []
    stages: dict[tuple[Dataset, Recipe], tuple[str, Fit]] = {}
    users = defaultdict(list)
    for side, fitted in (("A", c.a), ("B", c.b)):
        results = step_results(Fit.of(fitted.data, fitted.recipe.replace(center=True)))
        for k, result in enumerate(results):
            steps = " › ".join(each.title for each in results[1 : k + 1])
            key = fitted.data, result.fitted.recipe
            stages[key] = steps or result.title, result.fitted
            users[key].append(_named(side, fitted))
    return [
        curves.row_curves(f"The rows of {' and '.join(users[key])}: {title}", fitted, color, width)
        for key, (title, fitted) in stages.items()
    ]


def exported_options(
    c: Comparison, components: tuple[int, int] = (0, 1), lines: bool | None = None
) -> PlotOptions:
    """The options of score plots that leave the page, and so carry their own titles."""
    titles = side_title("A", c.a), side_title("B", c.b)
    return PlotOptions(WIDTH, _HEIGHT, components, titles=titles, ellipses=True, lines=lines)


def supporting_figures(
    c: Comparison, color: Color, components: tuple[int, int]
) -> Iterator[Figure]:
    """Yield the charts that explain the score plots."""
    yield from strips(c, color, WIDTH)
    yield from spectra(c, color, WIDTH)
    yield variance(c)
    if c.n_shared_rows >= 2:
        yield component_map(c)
    yield from (
        weights(c, k) for k in components if k < max(c.a.most_components, c.b.most_components)
    )
    yield from filter(None, (tracked("A", c.a), tracked("B", c.b)))


@dataclass(frozen=True)
class ScenarioData:
    """The table that a scenario runs on, a note on how it was made, and its color."""

    table: Dataset
    note: str
    color: Color
    classic: bool


def scenario_data(data: Dataset, recipe: Recipe, color: str | None, classic: bool) -> ScenarioData:
    """Choose a scenario's table: the user's after cleaning or, if `classic`, the iris petals."""
    if classic:
        data = example("iris-petals")
        recipe = Recipe()
        color = "species"
    return ScenarioData(*starting_table(data, recipe), Color(data, color), classic)


def plot_options(outcome: Outcome, width: int, height: int) -> PlotOptions:
    equal, ringed = outcome.scenario.equal_axes, outcome.experiment.ringed
    return PlotOptions(width, height, ringed=ringed, equal_axes=equal)


def scenario_chart(
    outcome: Outcome, fits: Mapping[str, Fit], color: Color, options: PlotOptions
) -> Figure:
    """Draw a scenario's score plots with their shares, in which its altered columns are marked."""
    original = outcome.experiment.a.data.features
    # Only a copy alters both a column that A has and one that it lacks.
    are_copies = len({name in original for name in outcome.altered}) == 2
    return plots_with_shares(fits, color, options, outcome.altered, are_copies)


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
        case "histogram":
            return bars.histogram(title, table)
    return None
