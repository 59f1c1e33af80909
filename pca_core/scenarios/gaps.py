"""The scenario on missing values."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import Facts, PictureChange
from pca_core.comparing.summary import what_differs
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError, caught
from pca_core.fitting.fit import Fit
from pca_core.numerics.moments import unit_columns
from pca_core.scenarios import parts
from pca_core.scenarios.parts import (
    Exhibit,
    Experiment,
    Parameter,
    Scenario,
    Settings,
    Shift,
    Side,
)
from pca_core.steps.fills import MISSING
from pca_core.steps.recipe import Recipe
from pca_core.wording import capitalized, count, listing

_CORRELATED_COLUMNS = 50


def _experiment(data: Dataset, settings: Settings) -> Experiment:
    table = parts.table_of(data)
    if settings["where"] == "random":
        priority = np.random.default_rng(0).random(table.shape)
    else:
        priority = -table.to_numpy()
    first = np.argsort(priority, axis=0, kind="stable")[: round(settings["share"] * len(table))]
    blank = np.zeros(table.shape, bool)
    np.put_along_axis(blank, first, True, axis=0)
    gappy = parts.altered(data, table.mask(blank))
    method, complete = settings["method"], int((~blank.any(axis=1)).sum())
    where = "at random" if settings["where"] == "random" else "the largest first"
    cells = f"{len(first):,} of each column's {len(table):,} cells"
    then = "rows with a missing value dropped" if method == "drop" else MISSING[method]
    name, cause = "Missing values filled", "filling the missing values"
    nothing_left = ""
    if method == "drop":
        name, cause = "Rows with missing values dropped", "dropping the rows with missing values"
        if complete < 2:
            rows = f"{'only one' if complete else 'not one'} of the {len(table):,} rows"
            nothing_left = (
                f"Dropping the rows with missing values leaves nothing to plot: {rows} is complete."
            )
    return Experiment(
        Side("Complete", data),
        Side(name, gappy, Recipe(missing=method)),
        cause,
        f"In B, {cells} are blanked ({where}), and the {then}.",
        nothing_left=nothing_left,
    )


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


def _explain(c: Comparison, settings: Settings) -> str:
    if not c.b.data.numbers.n_missing.any():
        return "Both tables are the same, because no cell is blanked."
    if settings["method"] == "drop":
        lost = c.a.n_rows - c.b.n_rows
        return (
            f"One missing value costs a whole row: {lost:,} of {count(c.a.n_rows, 'row')} are lost."
        )
    shift = Shift(_mean_correlation(c.a, c.a), _mean_correlation(c.b, c.a)).words("{:.2f}".format)
    return f"Filled cells are guesses. The average absolute correlation between columns {shift}."


def _clauses(facts: Facts) -> list[str]:
    if facts.b.n_rows == facts.a.n_rows or facts.picture is PictureChange.FEW_SHARED_ROWS:
        return []
    left = f"{facts.b.n_rows:,} of {facts.a.n_rows:,} rows are left"
    if facts.picture is PictureChange.KEPT:
        return [f"{left}, and those lie in the same pattern"]
    return [f"{left}, and {clause}" for clause in what_differs(facts)[-1:]]


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    complete = c.a
    rows = {"Complete table": (complete.n_rows, 1.0, _mean_correlation(complete, complete))}
    failed = []
    for method, words in MISSING.items():
        fitted = caught(Fit.of, c.b.data, complete.recipe.replace(missing=method))
        if isinstance(fitted, InputError):
            failed.append(words)
        else:
            match = Comparison(complete, fitted).facts.match
            rows[capitalized(words)] = fitted.n_rows, match, _mean_correlation(fitted, complete)
    measures = ["Rows", "Match of the plots, 0 to 1", "Average absolute correlation"]
    about = f"All are {parts.scaling_of(parts.is_standardized(complete))}, as A is."
    if failed:
        about += f" Not possible here: {listing(failed)}."
    table = pd.DataFrame(rows, measures).T.round(2)
    return [Exhibit("table", "Every method against the complete table", table, about)]


GAPS = Scenario(
    "Missing values",
    "Missing values",
    "Should missing values be dropped or filled?",
    (
        parts.slider(
            "share", "Cells to blank", (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5), 0.1, "{:.0%}"
        ),
        parts.menu("where", "Which cells", {"random": "at random", "largest": "the largest first"}),
        Parameter("method", "Method", "menu", lambda _: MISSING, lambda _: "mean"),
    ),
    _experiment,
    _explain,
    _exhibits,
    _clauses,
)
