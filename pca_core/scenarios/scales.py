"""Scenarios on how wide a column is: its units, and covariance against correlation."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.data.names import conversion
from pca_core.diagnostics.tipping import tipping_point, tipping_words, unit_sweep
from pca_core.fitting.fit import Fit
from pca_core.scenarios import parts
from pca_core.scenarios.parts import (
    CARD_LINE,
    LINE,
    Exhibit,
    Experiment,
    Parameter,
    Scenario,
    Settings,
    Shift,
    Side,
    eigenvalue_table,
    first_within,
    is_standardized,
    variance_bars,
    variance_shares,
)
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe
from pca_core.wording import count, listing, number, percent


def _default_factors(data: Dataset) -> dict[str, float]:
    """The classic factors for two columns; otherwise enough for a middling column to take over."""
    names = parts.by_spread(data)
    if len(names) <= 2:
        return dict(zip(names, (10.0, 0.01), strict=False))
    sd = Fit.of(data).moments.sd
    name = names[len(names) // 2]
    return {
        name: 10.0
        ** min(
            np.ceil(np.log10(2 * Fit.of(data).sd[0]) - np.log10(sd[data.numbers.position[name]])),
            100,
        )
    }


def _new_unit(name: str, factor: float) -> str:
    if known := conversion(name, factor):
        return f"{known.quantity} in {known.new}"
    return f"{name} ×{factor:,.12g}"


def _rescaling(name: str, factor: float) -> str:
    if known := conversion(name, factor):
        return f"{known.quantity} is in {known.new} instead of {known.old}"
    return f"{name} is multiplied by {factor:,.12g}"


def _shown_names(data: Dataset, factors: Mapping[str, float]) -> dict[str, str]:
    """Take the unit out of each converted column's name, since it would be false of B."""
    names: dict[str, str] = {}
    for name, factor in factors.items():
        known = conversion(name, factor)
        is_free = known and known.quantity not in (*data.features, *names.values())
        names[name] = known.quantity if known and is_free else name
    return names


def _units_experiment(data: Dataset, settings: Settings) -> Experiment:
    factors: Mapping[str, float] = settings["factors"]
    done, brief = "Nothing yet: no column has new units.", "No new units"
    if factors:
        several = f"{count(len(factors), 'column')} in new units"
        each = listing(_rescaling(*item) for item in factors.items())
        done = first_within(LINE, f"In B, {each}, as in a change of units.", f"B has {several}.")
        if all(conversion(*item) for item in factors.items()):
            done = first_within(LINE, f"In B, {each}.", done)
        units = ", ".join(_new_unit(*item) for item in factors.items())
        brief = first_within(CARD_LINE, f"New units: {units}", several)
    names = _shown_names(data, factors)
    if any(old != new for old, new in names.items()):
        data = parts.altered(data, parts.table_of(data).rename(columns=names))
    b = Side("In new units", data, Recipe(units={names[n]: f for n, f in factors.items()}))
    return Experiment(Side("As it is", data), b, "using other units", done, brief)


def _explain_units(c: Comparison, settings: Settings) -> str:
    if is_standardized(c.a):
        return "Standardizing divides each column by its own spread, which cancels its unit."
    if c.facts.unchanged:
        return "No column grew or shrank against the others."
    before, after = variance_shares(c.a), variance_shares(c.b)
    name = (after - before).idxmax()
    shift = Shift(before[name], after[name]).words(percent)
    return first_within(
        LINE,
        f"Larger numbers count for more: the share of the total variance in {name} {shift}.",
        f"Larger numbers count for more: one column's share of the total variance {shift}.",
    )


def _units_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    data = c.a.data
    name = settings["column"]
    if name not in data.features and (known := conversion(name, settings["factors"][name])):
        name = known.quantity
    points = {n: tipping_point(data, n) for n in dict.fromkeys([*parts.by_spread(data, 6), name])}
    exhibits = [variance_bars(c)]
    if (point := points[name]) is not None:
        curves = unit_sweep(data, name, DEFAULT, point)
        curves = curves[list(dict.fromkeys([name, *curves.max().nlargest(5).index]))]
        title = "Each column's share of PC1's squared weight, unscaled, as one unit changes"
        curves = curves.rename_axis(f"Unit factor of {name}")
        exhibits.append(
            Exhibit("curves", title, curves, tipping_words(name, point), "share", point)
        )
    listed = pd.DataFrame({"Unit factor": points}, dtype=float)
    listed["In words"] = [tipping_words(n, p) for n, p in points.items()]
    about = "The factor at which a column holds half of the unscaled PC1's squared weight."
    return [*exhibits, eigenvalue_table(c), Exhibit("table", "Tipping points", listed, about)]


UNITS = Scenario(
    "Unit rescaling",
    "Units",
    "Does the result depend on the units?",
    (
        Parameter("factors", "Unit factors", "factors", parts.column_options, _default_factors),
        replace(
            parts.column("Tipping point of", lambda data: list(_default_factors(data))[-1]),
            place="exhibits",
        ),
    ),
    _units_experiment,
    _explain_units,
    _units_exhibits,
    core=True,
    equal_axes=True,
)


def _matrix_experiment(data: Dataset, settings: Settings) -> Experiment:
    return Experiment(
        Side("Covariance", data),
        Side("Correlation", data),
        "the choice of matrix",
        "Nothing to the table. Covariance lets columns with a wide spread count for more; "
        "correlation counts all alike.",
        "Wide columns count for more, or all count alike",
    )


def _explain_matrices(c: Comparison, settings: Settings) -> str:
    if is_standardized(c.a) == is_standardized(c.b):
        matrix = "correlation" if is_standardized(c.a) else "covariance"
        return f"Both use the {matrix} matrix. Standardize just one side to compare the two."
    if c.facts.unchanged:
        return "All the varying columns have the same spread already."
    plain, scaled = map(variance_shares, sorted((c.a, c.b), key=is_standardized))
    name = plain.idxmax()
    shares = (
        f"holds {percent(plain[name])} of the total variance with covariance, and "
        f"{percent(scaled[name])} with correlation."
    )
    return first_within(LINE, f"The widest column, {name}, {shares}", f"The widest column {shares}")


def matrix_of(fitted: Fit, most: int) -> Exhibit:
    """Show the matrix that a fit decomposes, for the `most` widest columns of its table."""
    data = fitted.data
    names = sorted(parts.by_spread(data, most), key=data.numbers.position.__getitem__)
    some = ""
    if len(names) < len(data.features):
        some = f"Shown are the {len(names)} widest of {len(data.features):,} columns."
    table = parts.covariances(fitted, names)
    if is_standardized(fitted):
        return Exhibit("matrix", "Correlation matrix", table, some, "correlation")
    return Exhibit("matrix", "Covariance matrix", table, some)


def _matrix_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    data = c.a.data
    plain, scaled = (matrix_of(Fit.of(data, recipe), 13) for recipe in (DEFAULT, STANDARDIZED))
    table = parts.table_of(data)[scaled.table.columns]
    gap = float((scaled.table - (table / table.abs().max()).corr()).abs().max().max())
    about = (
        "Standardized PCA decomposes this. It is the covariance matrix of the z-scores: "
        f"computed both ways, the two differ by at most {number(gap, 1)}."
    )
    return [
        replace(plain, caption=f"Unscaled PCA decomposes this. {plain.caption}".strip()),
        replace(scaled, caption=about),
        variance_bars(c),
        eigenvalue_table(c),
    ]


MATRICES = Scenario(
    "Covariance versus correlation",
    "Covariance",
    "Covariance matrix or correlation matrix?",
    (),
    _matrix_experiment,
    _explain_matrices,
    _matrix_exhibits,
    cure_question="What does standardizing do?",
    core=True,
    about_scaling=True,
)
