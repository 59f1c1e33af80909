"""Scenarios that add columns: constants and copies."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.evidence import both
from pca_core.comparing.facts import SAME_PICTURE, canonical_correlation
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit, component_names
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import unit_columns
from pca_core.numerics.svd import leading
from pca_core.scenarios import parts
from pca_core.scenarios.parts import (
    CARD_LINE,
    LINE,
    Exhibit,
    Experiment,
    Scenario,
    Settings,
    Shift,
    Side,
    eigenvalue_table,
    first_within,
    pc1_shares,
    variance_bars,
    variance_shares,
)
from pca_core.steps.recipe import DEFAULT, STANDARDIZED
from pca_core.wording import count, listing, percent, spelled, weighted_sum

_CONSTANTS = {
    "one-hot": {"animal": 0.0, "vegetable": 1.0, "mineral": 0.0},
    "tenth": {"constant": 0.1},
}
_COPY_FACTOR = 0.8
# The search for the column to copy tries this many, and fewer of a large table.
_MOST_TRIED = 30
_SEARCH_CELLS = 1_000_000


def _constants_experiment(data: Dataset, settings: Settings) -> Experiment:
    constants, noise = _CONSTANTS[settings["constants"]], settings["noise"]
    name, value = next(iter(constants.items()))
    noisy = value + noise * np.random.default_rng(0).normal(size=data.n_rows)
    extended = parts.extended(data, {**constants, name: noisy})
    names = extended.features[len(data.features) :]
    values = listing(f"{n} = {v:g}" for n, v in zip(names, constants.values(), strict=True))
    columns = f"{spelled(len(names))} constant column{'s' * (len(names) > 1)}"
    done = f"B has {columns} added: {values} in every row."
    cause = f"adding {columns}"
    if noise:
        done = f"B has {columns} added ({values}), then noise of size {noise:g} in {names[0]}."
        cause = "the nearly constant column"
    b = Side("With constants", extended)
    return Experiment(Side("As it is", data), b, cause, done, f"{columns.capitalize()} added")


def _explain_constants(c: Comparison, settings: Settings) -> str:
    if settings["noise"]:
        name = c.b.columns[len(c.a.columns)]
        fits = (Fit.of(c.b.data, recipe) for recipe in (DEFAULT, STANDARDIZED))
        shift = Shift(*(variance_shares(each)[name] for each in fits)).words(percent)
        return f"Standardizing makes noise a full column: its share of the total variance {shift}."
    reason = "PCA looks for variation, and a constant has none."
    own = [name for name, sd in zip(c.a.columns, c.a.moments.sd, strict=True) if not sd]
    if not own:
        return f"{reason} It gets weight 0 on both axes."
    already = f"{reason} The table already has {count(len(own), 'constant')}"
    return first_within(LINE, f"{already}: {listing(own)}.", f"{already}.")


def _constant_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    shown = [*parts.by_spread(c.a.data, 5), *c.b.columns[len(c.a.columns) :]]
    bars = variance_bars(c)
    weights = pd.DataFrame(c.b.vectors, list(c.b.columns), component_names(len(c.b.sd)))
    weights = weights.loc[shown].iloc[:, : c.b.rank_within(5)]
    return [
        Exhibit("bars", bars.title, bars.table.loc[shown], unit="share"),
        eigenvalue_table(c),
        Exhibit("table", "Weights in B", weights),
    ]


CONSTANTS = Scenario(
    "Zero-variance columns",
    "Zero variance",
    "What does a column that never changes do?",
    (
        replace(
            parts.menu(
                "constants",
                "Constants to add",
                {"one-hot": "animal, vegetable, mineral = 0, 1, 0", "tenth": "one column of 0.1"},
            ),
            place="more",
        ),
        parts.slider("noise", "Noise in the first constant", (0, 1e-9, 1e-6, 1e-3, 0.1), 0),
    ),
    _constants_experiment,
    _explain_constants,
    _constant_exhibits,
    core=True,
)


def _copies_experiment(data: Dataset, settings: Settings) -> Experiment:
    name, factor, n, noise = (settings[key] for key in ("column", "factor", "count", "noise"))
    rng = np.random.default_rng(0)
    copy = parts.table_of(data)[name] * factor
    spread = Fit.of(data).moments.sd[data.numbers.position[name]] * abs(factor)
    added = {
        f"copy{f' {k + 1}' * (n > 1)}": copy + noise * spread * rng.normal(size=len(copy))
        for k in range(n)
    }
    noun = "copy" if n == 1 else "copies"
    copies = f"{'a' if n == 1 else spelled(n)} {'noisy ' * bool(noise)}{noun}"
    times = "twice" if n == 1 else f"{spelled(n + 1)} times"
    done = f"B has {copies} of {name}{f' (×{factor:g})' * (factor != 1)}."
    if not noise:
        empty = "an empty component" if n == 1 else f"{spelled(n)} empty components"
        # A wide table has as many components as its rows allow, with or without a copy.
        gain = empty if data.n_rows > len(data.features) + n else "no information"
        done += f" That counts the column {times}, and adds {gain}."
    return Experiment(
        Side("As it is", data),
        Side(f"With the {noun}", parts.extended(data, added)),
        "copying one column",
        done,
        first_within(CARD_LINE, f"A copy of {name} added, so it counts twice", "One column copied"),
        uncured="Either way, a copy adds weight.",
    )


def _plot_of(factor: Array) -> Array:
    factor = factor / np.abs(factor).max()
    return np.asarray(factor @ leading(factor, min(2, *factor.shape))[1])


def _likeness_with_copy(fitted: Fit, name: str, factor: float) -> tuple[float, float]:
    """Return the match of the plots without and with a copy, and their axes' least correlation."""
    # A copy gives the same scores as stretching its column does.
    stretch = np.where(np.array(fitted.columns) == name, np.hypot(1, factor), 1)
    before, after = _plot_of(fitted.factor), _plot_of(fitted.factor * stretch)
    axes = np.abs(np.sum(unit_columns(before) * unit_columns(after), axis=0))
    return canonical_correlation(before, after), float(axes.min())


@cached(1)
def _column_to_copy(data: Dataset) -> str:
    """Find a column whose copy changes the picture, unscaled if possible, or turns it most."""
    plain, scaled = Fit.of(data), Fit.of(data, STANDARDIZED)

    def likeness(name: str) -> tuple[bool, bool, float]:
        pairs = _likeness_with_copy(plain, name, _COPY_FACTOR), _likeness_with_copy(scaled, name, 1)
        kept = [match >= SAME_PICTURE for match, _ in pairs]
        return kept[0], kept[1], round(min(map(min, pairs)), 2)

    tried = int(np.clip(_SEARCH_CELLS // plain.factor.size, 1, _MOST_TRIED))
    return min(parts.by_spread(data, tried), key=likeness)


def _explain_copies(c: Comparison, settings: Settings) -> str:
    name = settings["column"]
    together = [name, *c.b.columns[len(c.a.columns) :]]
    shift = Shift(variance_shares(c.a)[name], variance_shares(c.b)[together].sum()).words(percent)
    return first_within(
        LINE,
        f"The share of the total variance in {name}, copies included, {shift}.",
        f"The column's share of the total variance, copies included, {shift}.",
    )


def _copy_exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    exhibits = [
        Exhibit(
            "bars", "Each column's share of PC1's squared weight", both(c, pc1_shares), unit="share"
        ),
        eigenvalue_table(c),
    ]
    if not settings["noise"]:
        pair = [settings["column"], c.b.columns[len(c.a.columns)]]
        alone = Fit.of(parts.altered(c.b.data, parts.table_of(c.b.data)[pair]), c.b.recipe)
        if alone.n_rows > 2:
            null = alone.eigenvectors["PC2"]
            equation = weighted_sum(zip(null, pair, strict=True))
            about = (
                f"After preprocessing, {equation} = 0 in every row, so this component's scores are "
                "all 0."
            )
            exhibits.append(Exhibit("table", "The null component", null.to_frame("Weight"), about))
    return exhibits


COPIES = Scenario(
    "Perfectly correlated columns",
    "Correlated",
    "What does a copy of a column do?",
    (
        parts.column("Column to copy", _column_to_copy),
        parts.slider("count", "Copies", (1, 2, 3, 5, 10), 1),
        replace(
            parts.slider("factor", "Factor", (-1, 0.1, 0.5, 0.8, 1, 2, 10), _COPY_FACTOR),
            place="more",
        ),
        replace(parts.slider("noise", "Noise", (0, 0.01, 0.1, 0.5, 1), 0, "{:.0%}"), place="more"),
    ),
    _copies_experiment,
    _explain_copies,
    _copy_exhibits,
    core=True,
)
