"""The scenario on skew and logarithms."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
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
    shift,
)
from pca_core.steps.recipe import TRANSFORMS, Recipe
from pca_core.wording import listing

_BINS = 24


def _unlogged(data: Dataset, transform: str) -> tuple[str, ...]:
    """The columns with values that this logarithm cannot take."""
    able = TRANSFORMS[transform].accepts(Fit.of(data).moments.low)
    return tuple(name for name, ok in zip(data.features, able, strict=True) if not ok)


def _experiment(data: Dataset, settings: Settings) -> Experiment:
    transform: str = settings["transform"]
    refused = TRANSFORMS[transform].refused
    left = dict.fromkeys(_unlogged(data, transform))
    logged = [name for name in data.features if name not in left]
    if not logged:
        takes_log1p = len(_unlogged(data, "log1p")) < len(left)
        advice = "Choose log(1 + x)." if takes_log1p else "Try the Iris petals case."
        raise InputError(f"Every column has values {refused}. {advice}")
    name, recipe, aside = "Logged", Recipe(transform=transform), ""
    if left:
        name, recipe = "Partly logged", Recipe(transform=dict.fromkeys(logged, transform))
        aside = f"Not logged, for having values {refused}: {listing(map(clipped, left), 2)}."
    sides = Side("As it is", data), Side(name, data, recipe)
    return Experiment(*sides, "the logarithm", "logarithms taken", aside=aside)


def _skewness(values: pd.Series) -> float:
    return float(np.nan_to_num((values / (values.abs().max() or 1)).skew()))


def _consequence(c: Comparison, settings: Settings) -> str:
    name = settings["column"]
    if name in _unlogged(c.a.data, settings["transform"]):
        return f"large values are pulled in, except in columns such as {clipped(name)}"
    before, after = (_skewness(side.preprocessed()[name]) for side in (c.a, c.b))
    skewness = shift(before, after, "{:z.1f}".format)
    return f"large values are pulled in: the skewness of {clipped(name)} {skewness}"


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    name = settings["column"]
    logged = name not in _unlogged(c.a.data, settings["transform"])
    titles = {"A": "Raw", "B": "Logged" if logged else "Not logged"}
    exhibits = []
    for side, fitted in (("A", c.a), ("B", c.b)):
        values = fitted.rows.column(fitted.columns.index(name))
        low = values.min()
        span = np.ptp(values) or 1
        counts, edges = np.histogram((values - low) / span, _BINS, (0, 1))
        edges = low + span * edges
        bins = pd.DataFrame({"from": edges[:-1], "to": edges[1:], side: counts})
        exhibits.append(Exhibit("histogram", f"{titles[side]}: {name}", bins))
    return exhibits


def _most_skewed(data: Dataset) -> str:
    table = parts.table_of(data)[parts.by_spread(data)]
    # Nearly constant columns are the most skewed of all, and show nothing.
    ranks = {n: (c.min() >= 0, c.median() > c.min(), _skewness(c)) for n, c in table.items()}
    return str(max(ranks, key=ranks.__getitem__))


SKEW = Scenario(
    "Skew and logarithms",
    "Skew",
    "What does a logarithm change?",
    (
        Parameter(
            "transform",
            "Transform",
            "menu",
            lambda _: {key: TRANSFORMS[key].label for key in ("log", "log1p")},
            lambda data: "log1p" if Fit.of(data).moments.low.min() == 0 else "log",
        ),
        parts.column("Column to look at", _most_skewed),
    ),
    _experiment,
    _consequence,
    _exhibits,
)
