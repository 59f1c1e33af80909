"""The scenario on missing values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError, caught
from pca_core.fitting.fit import Fit
from pca_core.numerics.moments import unit_columns
from pca_core.steps.fills import MISSING
from pca_core.steps.recipe import Recipe
from pca_core.teaching.scenarios import parts
from pca_core.teaching.scenarios.parts import Exhibit, Parameter, Scenario, Settings, Shift, Side
from pca_core.wording import capitalized, count, degrees, listing, percent

_CORRELATED_COLUMNS = 50


def _sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    table = parts.table_of(data)
    if settings["where"] == "random":
        priority = np.random.default_rng(0).random(table.shape)
    else:
        priority = -table.to_numpy()
    first = np.argsort(priority, axis=0, kind="stable")[: round(settings["share"] * len(table))]
    blank = np.zeros(table.shape, bool)
    np.put_along_axis(blank, first, True, axis=0)
    gappy = parts.altered(data, table.mask(blank))
    return Side("Complete", data), Side("With gaps", gappy, Recipe(missing=settings["method"]))


def _mean_correlation(fitted: Fit, complete: Fit) -> float:
    """The mean absolute correlation among the complete table's widest columns."""
    names = parts.by_spread(
        complete.data, _CORRELATED_COLUMNS, complete.recipe.replace(scale="none")
    )
    if len(names) < 2:
        return 0.0
    places = pd.Index(fitted.columns).get_indexer(names)
    columns = unit_columns(fitted.centered_factor[:, places])
    return float(np.abs((columns.T @ columns)[np.triu_indices(len(names), 1)]).mean())


@dataclass(frozen=True)
class GapFacts:
    """The effect of blanking cells.

    `blanked` is a share of the cells, and `correlation` the mean absolute one of the columns.
    """

    method: str
    blanked: float
    rows: Shift
    turn: float
    correlation: Shift


def _facts(c: Comparison, settings: Settings) -> GapFacts:
    gappy = c.b.data
    return GapFacts(
        method=settings["method"],
        blanked=float(gappy.numbers.gaps.mean() / gappy.n_rows),
        rows=Shift(c.a.n_rows, c.b.n_rows),
        turn=parts.turn(c),
        correlation=Shift(_mean_correlation(c.a, c.a), _mean_correlation(c.b, c.a)),
    )


def _takeaway(facts: GapFacts) -> str:
    if not facts.blanked:
        return "Both tables are the same, because no cell is blanked."
    if facts.method == "drop":
        lost = int(facts.rows.before - facts.rows.after)
        return (
            f"Blanking {percent(facts.blanked)} of the cells costs {lost:,} of "
            f"{count(int(facts.rows.before), 'row')}, and turns PC1 by {degrees(facts.turn)}."
        )
    return (
        f"With {MISSING[facts.method]}, PC1 turns {degrees(facts.turn)}, and the average absolute "
        f"correlation between columns {facts.correlation.words('{:.2f}'.format)}."
    )


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    complete = c.a
    rows = {"Complete table": (complete.n_rows, 0.0, _mean_correlation(complete, complete))}
    failed = []
    for method, words in MISSING.items():
        fitted = caught(Fit.of, c.b.data, complete.recipe.replace(missing=method))
        if isinstance(fitted, InputError):
            failed.append(words)
        else:
            turn = parts.turn(Comparison(complete, fitted))
            rows[capitalized(words)] = fitted.n_rows, turn, _mean_correlation(fitted, complete)
    measures = ["Rows", "Turn of PC1 (degrees)", "Average absolute correlation"]
    about = f"All are {parts.scaling_of(parts.is_standardized(complete))}, as A is."
    if failed:
        about += f" Not possible here: {listing(failed)}."
    table = pd.DataFrame(rows, measures).T.round(2)
    return [Exhibit("table", "Every method against the complete table", table, about)]


GAPS = Scenario(
    "Missing values",
    "Should gaps be dropped or filled?",
    (
        parts.slider(
            "share", "Cells to blank", (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5), 0.1, "{:.0%}"
        ),
        parts.menu("where", "Which cells", {"random": "at random", "largest": "the largest first"}),
        Parameter("method", "Method", "menu", lambda _: MISSING, lambda _: "mean"),
    ),
    _sides,
    _facts,
    _takeaway,
    _exhibits,
)
