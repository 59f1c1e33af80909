"""Scenarios on how wide a column is: its units, and covariance against correlation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.diagnostics.tipping import tipping_point, tipping_words, unit_sweep
from pca_core.fitting.fit import Fit
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.teaching.scenarios import parts
from pca_core.teaching.scenarios.parts import (
    Exhibit,
    Parameter,
    Scenario,
    Settings,
    Shift,
    Side,
    eigenvalue_table,
    is_standardized,
    turn,
    variance_bars,
    variance_shares,
)
from pca_core.wording import degrees, number, percent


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
            np.ceil(np.log10(2 * Fit.of(data).sd[0]) - np.log10(sd[data.numbers.place[name]])),
            100,
        )
    }


@dataclass(frozen=True)
class UnitFacts:
    """The effect of changing units.

    `column` gains most, and `share` is its share of the total variance.
    """

    standardized: bool
    unchanged: bool
    turn: float
    column: str
    share: Shift


def _unit_facts(c: Comparison, settings: Settings) -> UnitFacts:
    before, after = variance_shares(c.a), variance_shares(c.b)
    name = (after - before).idxmax()
    share = Shift(before[name], after[name])
    return UnitFacts(is_standardized(c.a), c.facts.unchanged, turn(c), name, share)


def _units_takeaway(facts: UnitFacts) -> str:
    if facts.standardized:
        return "Both sides are the same, because standardizing divides each unit factor out again."
    if facts.unchanged:
        return "The picture is the same, because no column grew or shrank against the others."
    return (
        f"Units alone turn PC1 by {degrees(facts.turn)}, and the share of the total variance in "
        f"{facts.column} {facts.share.words(percent)}."
    )


def _units_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    data = c.a.data
    name = settings["column"]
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
    "Does the result depend on the units?",
    (
        Parameter("factors", "Unit factors", "factors", parts.column_options, _default_factors),
        parts.column("Tipping point of", lambda data: list(_default_factors(data))[-1]),
    ),
    lambda data, s: (
        Side("In the original units", data),
        Side("In new units", data, Recipe(units=s["factors"])),
    ),
    _unit_facts,
    _units_takeaway,
    _units_exhibits,
    core=True,
    equal_axes=True,
)


@dataclass(frozen=True)
class MatrixFacts:
    """The difference between PCA of the covariance and of the correlation matrix.

    `share` is the narrowest column's share of the variance, unscaled and standardized.
    """

    standardized: tuple[bool, bool]
    unchanged: bool
    narrowest: str
    share: Shift | None


def _matrix_facts(c: Comparison, settings: Settings) -> MatrixFacts:
    standardized = is_standardized(c.a), is_standardized(c.b)
    name = parts.by_spread(c.a.data, len(c.a.columns), c.a.recipe)[-1]
    share = None
    if standardized[0] != standardized[1]:
        plain, scaled = sorted((c.a, c.b), key=is_standardized)
        share = Shift(variance_shares(plain)[name], variance_shares(scaled)[name])
    return MatrixFacts(standardized, c.facts.unchanged, name, share)


def _matrix_takeaway(facts: MatrixFacts) -> str:
    if facts.share is None:
        matrix = "correlation" if facts.standardized[0] else "covariance"
        return f"Both sides are the same, because both use the {matrix} matrix."
    if facts.unchanged:
        return "The picture is the same, because all the varying columns have the same spread."
    return (
        f"Covariance assumes that {SCALINGS['none'].assumes}. Correlation assumes that "
        f"{SCALINGS['standard'].assumes}: the share of the variance in {facts.narrowest} "
        f"{facts.share.words(percent)}."
    )


def _matrix_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    data = c.a.data
    names = sorted(parts.by_spread(data, 13), key=data.numbers.place.__getitem__)
    of_z_scores = parts.covariances(Fit.of(data, STANDARDIZED), names)
    table = parts.table_of(data)[names]
    gap = float((of_z_scores - (table / table.abs().max()).corr()).abs().max().max())
    some = (
        f" Shown are the {len(names)} widest columns." if (len(names) < len(data.features)) else ""
    )
    return [
        Exhibit(
            "matrix",
            "Covariance matrix",
            parts.covariances(Fit.of(data), names),
            "Unscaled PCA decomposes this." + some,
        ),
        Exhibit(
            "matrix",
            "Correlation matrix",
            of_z_scores,
            "Standardized PCA decomposes this. It is the covariance matrix of the z-scores: "
            f"computed both ways, the two differ by at most {number(gap, 1)}.",
            "correlation",
        ),
        variance_bars(c),
        eigenvalue_table(c),
    ]


MATRICES = Scenario(
    "Covariance versus correlation",
    "Which matrix should the PCA decompose?",
    (),
    lambda data, _: (Side("", data), Side("", data)),
    _matrix_facts,
    _matrix_takeaway,
    _matrix_exhibits,
    core=True,
    about_scaling=True,
)
