"""Scenarios that add columns: constants and copies."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import SAME_PICTURE, canonical_correlation
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import sample
from pca_core.data.limits import SCENARIO_SAMPLE
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import unit_columns
from pca_core.numerics.svd import leading
from pca_core.scenarios import parts
from pca_core.scenarios.parts import Experiment, Parameter, Scenario, Settings, Side, clipped, shift
from pca_core.steps.recipe import STANDARDIZED, Recipe, codes_of
from pca_core.wording import percent, spelled

_CONSTANTS = {
    "one-hot": {"animal": 0.0, "vegetable": 1.0, "mineral": 0.0},
    "tenth": {"constant": 0.1},
}
# The size of the noise in the first constant. The page offers the last, and links may name others.
_NOISE = {0: "exactly constant"} | dict.fromkeys((1e-9, 1e-3, 0.1, 1e-6), "nearly constant")
COPY_FACTOR = 0.8
# The search for the column to copy tries this many, and fewer of a large table.
_MOST_TRIED = 30
_SEARCH_CELLS = 1_000_000


def _is_small(data: Dataset) -> bool:
    """Return whether a second table of this size is quick to make and to fit."""
    return sample(data, SCENARIO_SAMPLE) is data


def _with_constants(data: Dataset, settings: Settings) -> Dataset:
    constants = _CONSTANTS[settings["constants"]]
    name, value = next(iter(constants.items()))
    noisy = value + settings["noise"] * np.random.default_rng(0).normal(size=data.n_rows)
    return parts.extended(data, {**constants, name: noisy})


def _constants_experiment(data: Dataset, settings: Settings) -> Experiment:
    extended = _with_constants(data, settings)
    names = extended.features[len(data.features) :]
    if settings["noise"]:
        change = "a nearly constant column added"
        if names[1:]:
            change = "constant columns added, one only nearly constant"
        before, after = (
            Fit.of(extended, recipe).column_shares[names[0]] for recipe in (Recipe(), STANDARDIZED)
        )
        verdict = "makes it worse" if after > before else "does not cure it"
        cure = f"Standardizing {verdict}: that column's share {shift(before, after)}."
        title, marked = f"With constants, noise in “{names[0]}”", names[:1]
    else:
        change = f"{spelled(len(names))} constant {'columns' if names[1:] else 'column'} added"
        cure = "Standardizing is not needed: a constant gets 0% with or without it."
        title, marked = "With constants" if names[1:] else "With a constant", names
    aside = (
        "Other tools can fail here: dividing by a standard deviation of 0 stops R's prcomp, "
        "and gives NaN in NumPy."
    )
    sides = Side("As it is", data), Side(title, extended)
    return Experiment(*sides, "adding constants", change, marked, cure=cure, aside=aside)


def _constants_consequence(c: Comparison, settings: Settings) -> str:
    if not settings["noise"]:
        return (
            "nothing moves: a column that never varies gets 0% of the variance, and PCA ignores it"
        )
    share = percent(c.b.column_shares.iloc[len(c.a.columns)])
    if parts.is_standardized(c.b):
        return f"standardizing inflates its noise to a full column: {share} of the variance"
    return f"its noise gets {share} of the variance"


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
        Parameter("noise", "What is added", "choice", lambda _: _NOISE, lambda _: 0),
    ),
    _constants_experiment,
    _constants_consequence,
    findings=(("constant", "near-constant"), "constant or nearly constant column"),
    apply=lambda data, recipe, settings: (
        (_with_constants(data, settings), recipe) if _is_small(data) else None
    ),
    core=True,
)


def _with_copies(data: Dataset, settings: Settings, codes: Collection[float] = ()) -> Dataset:
    """Add the copies. A cell that holds one of the missing-value `codes` is copied as missing."""
    original, n = parts.table_of(data)[settings["column"]], settings["count"]
    copy = original.mask(original.isin(codes)) * settings["factor"]
    spread = settings["noise"] and settings["noise"] * copy.std()
    rng = np.random.default_rng(0)
    names = ["copy"] if n == 1 else [f"copy {k + 1}" for k in range(n)]
    return parts.extended(data, {k: copy + spread * rng.normal(size=len(copy)) for k in names})


def _copies_experiment(data: Dataset, settings: Settings) -> Experiment:
    name, factor, n = (settings[key] for key in ("column", "factor", "count"))
    extended = _with_copies(data, settings)
    noisy = "noisy " if settings["noise"] else ""
    copies = f"a {noisy}copy" if n == 1 else f"{spelled(n)} {noisy}copies"
    copies += f" of {clipped(name)}"
    times = "twice" if n == 1 else f"{spelled(n + 1)} times"
    return Experiment(
        Side("As it is", data),
        Side(f"With {copies}" if factor == 1 else f"With {copies} × {factor:g}", extended),
        "copying one column",
        f"{copies} added",
        (name, *extended.features[len(data.features) :]),
        cure=f"Standardizing does not cure it: the column then counts {times}. Only removing "
        f"the {'copy' if n == 1 else 'copies'} does.",
    )


def _copies_consequence(c: Comparison, settings: Settings) -> str:
    name, n = settings["column"], settings["count"]
    together = [name, *c.b.columns[len(c.a.columns) :]]
    before, after = c.a.column_shares[name], c.b.column_shares[together].sum()
    clause = f"that column's share of variance {shift(before, after)}"
    if percent(before) == percent(after):
        clause = f"that column counts more, though still {percent(after)} of the variance"
    # A wide table has as many components as its rows allow, with or without a copy.
    if settings["noise"] or c.b.dimensions < len(c.b.columns):
        return clause
    return f"{clause}, and the extra {'component is' if n == 1 else 'components are'} empty"


def _copied(data: Dataset, recipe: Recipe, settings: Settings) -> tuple[Dataset, Recipe] | None:
    codes = codes_of(recipe, settings["column"])
    return (_with_copies(data, settings, codes), recipe) if _is_small(data) else None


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
    """Find a column whose copy changes the picture, unscaled if possible, or else its share."""
    plain, scaled = Fit.of(data), Fit.of(data, STANDARDIZED)
    shares = plain.column_shares

    def likeness(name: str) -> tuple[bool, bool, bool, float]:
        pairs = _likeness_with_copy(plain, name, COPY_FACTOR), _likeness_with_copy(scaled, name, 1)
        kept = [match >= SAME_PICTURE for match, _ in pairs]
        added = shares[name] * COPY_FACTOR**2
        same_share = percent(shares[name]) == percent((shares[name] + added) / (1 + added))
        return kept[0], kept[1], same_share, round(min(map(min, pairs)), 2)

    tried = int(np.clip(_SEARCH_CELLS // plain.factor.size, 1, _MOST_TRIED))
    return min(parts.by_spread(data, tried), key=likeness)


COPIES = Scenario(
    "Perfectly correlated columns",
    "Correlated",
    "What does a copy of a column do?",
    (
        parts.column("Column to copy", _column_to_copy),
        parts.slider("count", "Copies", (1, 2, 3, 5, 10), 1),
        replace(
            parts.slider("factor", "Factor", (-1, 0.1, 0.5, 0.8, 1, 2, 10), COPY_FACTOR),
            place="more",
        ),
        replace(parts.slider("noise", "Noise", (0, 0.01, 0.1, 0.5, 1), 0, "{:.0%}"), place="more"),
    ),
    _copies_experiment,
    _copies_consequence,
    findings=(
        ("duplicate", "linear-combination", "constant-sum", "low-rank"),
        "copy or exact dependency",
    ),
    apply=_copied,
    core=True,
)
