"""Scenarios on how wide a column is: its units, and covariance against correlation."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.data.names import conversion
from pca_core.fitting.fit import Fit
from pca_core.scenarios import parts
from pca_core.scenarios.parts import (
    Exhibit,
    Experiment,
    Parameter,
    Scenario,
    Settings,
    Side,
    clipped,
    is_standardized,
    shift,
)
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe
from pca_core.wording import count, number, percent

_DOMINANT = ("dominant-scale",), "single dominant column"
# A matrix stays legible up to the 13 columns of Wine.
_MATRIX_COLUMNS = 13


def _default_factors(data: Dataset) -> dict[str, float]:
    """The classic factors for two columns; otherwise enough for a middling column to take over."""
    names = parts.by_spread(data)
    if len(names) <= 2:
        return dict(zip(names, (10.0, 0.01), strict=False))
    fitted, name = Fit.of(data), names[len(names) // 2]
    exponent = np.log10(2 * fitted.sd[0]) - np.log10(fitted.moments.sd[fitted.columns.index(name)])
    return {name: float(10.0 ** min(np.ceil(exponent), 100))}


def _new_unit(name: str, factor: float) -> str:
    if known := conversion(name, factor):
        return f"{clipped(known.quantity)} in {known.new}"
    return f"{clipped(name)} × {factor:,.12g}"


def _shown_names(data: Dataset, factors: Mapping[str, float]) -> dict[str, str]:
    """Take the unit out of each converted column's name, since it would be false of B."""
    names: dict[str, str] = {}
    for name, factor in factors.items():
        known = conversion(name, factor)
        is_free = known and known.quantity not in (*data.frame.columns, *names.values())
        names[name] = known.quantity if known and is_free else name
    return names


def _units_experiment(data: Dataset, settings: Settings) -> Experiment:
    factors: Mapping[str, float] = settings["factors"]
    # A program looks its columns up by the names that it gave.
    names = {n: n for n in factors} if settings.get("keep_names") else _shown_names(data, factors)
    if any(old != new for old, new in names.items()):
        data = parts.altered(data, parts.table_of(data).rename(columns=names))
    which = clipped(*names.values()) if len(names) == 1 else count(len(names), "column")
    change = f"{which} in other units"
    title = ", ".join(map(_new_unit, factors, factors.values())) if 0 < len(names) <= 2 else change
    return Experiment(
        Side("As it is", data),
        Side(title, data, Recipe(units={names[n]: f for n, f in factors.items()})),
        "using other units",
        change,
        tuple(names.values()),
        cure="Standardizing cures it: with both sides standardized, the units make no difference.",
    )


def _units_consequence(c: Comparison, settings: Settings) -> str:
    if is_standardized(c.a):
        return "no column's share of the variance moves, because standardizing cancels the units"
    if c.facts.unchanged:
        return "no column's share of the variance moves"
    before, after = c.a.column_shares, c.b.column_shares
    rescaled = list(c.b.recipe.units)
    name = (after - before)[rescaled].abs().idxmax()
    if len(rescaled) > 1:
        name = (after - before).idxmax()
        return f"the share of {clipped(name)} in the variance {shift(before[name], after[name])}"
    j = c.a.columns.index(name)
    led, leads = (side.vectors[j, 0] ** 2 > 0.5 for side in (c.a, c.b))
    on_pc1 = "" if led == leads else f", and it {'takes over' if leads else 'loses'} PC1"
    return f"the rescaled column's share of variance {shift(before[name], after[name])}{on_pc1}"


def _in_other_units(data: Dataset, recipe: Recipe, settings: Settings) -> tuple[Dataset, Recipe]:
    units = {name: recipe.units.get(name, 1) * f for name, f in settings["factors"].items()}
    return data, recipe.replace(units={**recipe.units, **units})


UNITS = Scenario(
    "Unit rescaling",
    "Units",
    "Does the result depend on the units?",
    (
        Parameter("factors", "Unit factors", "factors", parts.column_options, _default_factors),
        replace(
            parts.column("Column to rescale", lambda data: list(_default_factors(data))[-1]),
            place="exhibits",
        ),
    ),
    _units_experiment,
    _units_consequence,
    findings=_DOMINANT,
    apply=_in_other_units,
    cured_by_scaling=True,
    core=True,
    equal_axes=True,
)


def _matrix_experiment(data: Dataset, settings: Settings) -> Experiment:
    sd = Fit.of(data).moments.sd
    ratio = number(sd.max() / sd[sd > 0].min(), 3)
    cure = "Standardizing turns covariance into correlation. That cures it, if the units differ."
    if ratio == "1":
        cure = "Standardizing is not needed here: the columns already have the same spread."
    aside = (
        "Use covariance where the columns share a unit and their spread is the signal, and "
        f"correlation otherwise. Here the largest spread is {ratio} times the smallest."
    )
    sides = Side("Covariance", data), Side("Correlation", data)
    return Experiment(*sides, "the choice of matrix", "the other matrix", cure=cure, aside=aside)


def _matrix_consequence(c: Comparison, settings: Settings) -> str:
    def held(fitted: Fit) -> str:
        shares = fitted.column_shares
        each = "every column" if shares.all() else "each varying column"
        holder = each if is_standardized(fitted) else clipped(shares.idxmax())
        return f"{holder} holds {percent(shares.max())}"

    plain, scaled = sorted((c.a, c.b), key=is_standardized)
    if is_standardized(plain):
        return (
            f"both sides are standardized, so both use correlation: {held(plain)} of the variance"
        )
    if not is_standardized(scaled):
        return (
            f"neither side is standardized, so both use covariance: {held(plain)} of the variance"
        )
    return f"with covariance, {held(plain)} of the variance. With correlation, {held(scaled)}"


def _other_matrix(data: Dataset, recipe: Recipe, settings: Settings) -> tuple[Dataset, Recipe]:
    return data, recipe.replace(scale="none" if recipe.scale == "standard" else "standard")


def matrix_of(fitted: Fit, most: int) -> Exhibit:
    """Show the matrix that a fit decomposes, for the `most` widest columns of its table."""
    data = fitted.data
    names = sorted(parts.by_spread(data, most), key=data.numbers.position.__getitem__)
    some = ""
    if len(names) < len(data.features):
        some = f"Shown are the {len(names)} widest of {len(data.features):,} columns."
    part = fitted.centered_factor[:, pd.Index(fitted.columns).get_indexer(names)]
    part = part / np.sqrt(fitted.n_rows - 1)
    table = pd.DataFrame(part.T @ part, names, names)
    if is_standardized(fitted):
        return Exhibit("matrix", "Correlation matrix", table, some, "correlation")
    return Exhibit("matrix", "Covariance matrix", table, some)


def _matrix_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    return [matrix_of(Fit.of(c.a.data, each), _MATRIX_COLUMNS) for each in (DEFAULT, STANDARDIZED)]


MATRICES = Scenario(
    "Covariance versus correlation",
    "Covariance",
    "Covariance matrix or correlation matrix?",
    (),
    _matrix_experiment,
    _matrix_consequence,
    _matrix_exhibits,
    findings=_DOMINANT,
    apply=_other_matrix,
    core=True,
    about_scaling=True,
)
