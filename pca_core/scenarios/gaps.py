"""The scenario on missing values."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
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
    Side,
    shift,
)
from pca_core.steps.fills import MISSING
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import capitalized, count, listing

# The average correlation is taken over this many of the widest columns.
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
    incomplete = parts.altered(data, table.mask(blank))
    method, complete = settings["method"], int((~blank.any(axis=1)).sum())
    blanked = f"{len(first) / len(table):.0%}"
    then = "rows dropped" if method == "drop" else "filled"
    nothing_left = ""
    if method == "drop" and complete < 2:
        rows = f"{'only one' if complete else 'not one'} of the {len(table):,} rows"
        nothing_left = (
            f"Dropping the rows with missing values leaves nothing to plot: {rows} is complete."
        )
    return Experiment(
        Side("Before blanking", data),
        Side(f"{blanked} blanked, then {then}", incomplete, Recipe(missing=method)),
        "blanking cells",
        f"{blanked} of the cells blanked and {then}",
        cure="Standardizing does not cure it: no scaling brings a missing value back.",
        nothing_left=nothing_left,
    )


def _mean_correlation(fitted: Fit, complete: Fit) -> float:
    """The mean absolute correlation among the complete table's widest columns."""
    names = parts.by_spread(
        complete.data, _CORRELATED_COLUMNS, complete.recipe.replace(scale="none")
    )
    if len(names) < 2:
        return 0.0
    indices = pd.Index(fitted.columns).get_indexer(names)
    columns = unit_columns(fitted.centered_factor[:, indices])
    return float(np.abs((columns.T @ columns)[np.triu_indices(len(names), 1)]).mean())


def _consequence(c: Comparison, settings: Settings) -> str:
    if not c.b.data.numbers.n_missing.any():
        return "nothing moves"
    if settings["method"] == "drop":
        return f"{c.b.n_rows:,} of {count(c.a.n_rows, 'row')} are left"
    before, after = (_mean_correlation(side, c.a) for side in (c.a, c.b))
    change = shift(before, after, "{:.2f}".format)
    return f"the average absolute correlation between columns {change}"


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    complete = c.a
    rows = {"Before blanking": (complete.n_rows, 1.0, _mean_correlation(complete, complete))}
    failed = []
    for method, words in MISSING.items():
        fitted = caught(Fit.of, c.b.data, complete.recipe.replace(missing=method))
        if isinstance(fitted, InputError):
            failed.append(words)
        else:
            match = Comparison(complete, fitted).facts.match
            rows[capitalized(words)] = fitted.n_rows, match, _mean_correlation(fitted, complete)
    measures = ["Rows", "Match of the plots, 0 to 1", "Average absolute correlation"]
    about = f"All are {SCALINGS[complete.recipe.scale].label}, as A is."
    if failed:
        about += f" Not possible here: {listing(failed)}."
    table = pd.DataFrame(rows, measures).T.round(2)
    return [Exhibit("table", "Every method against the table before blanking", table, about)]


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
    _consequence,
    _exhibits,
)
