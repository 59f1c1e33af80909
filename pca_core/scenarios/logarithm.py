"""The scenario on skew and logarithms."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.scenarios import parts
from pca_core.scenarios.parts import (
    LINE,
    Exhibit,
    Experiment,
    Parameter,
    Scenario,
    Settings,
    Shift,
    Side,
)
from pca_core.steps.recipe import TRANSFORMS, Recipe
from pca_core.wording import count, listing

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
        advice = "Choose log(1 + x)." if transform == "log" else "Try the Iris petals case."
        raise InputError(f"Every column has values {refused}. {advice}")
    taken = f"B takes {'the logarithm' if transform == 'log' else 'log(1 + x)'} of"
    done = f"{taken} every value, which pulls large values in."
    b = Side("Logged", data, Recipe(transform=transform))
    if left:
        some = f"{taken} {len(logged):,} of {len(data.features):,} columns."
        but = f"{some} Not logged, for having values {refused}:"
        done = parts.first_within(
            LINE, f"{but} {listing(left, 2)}.", f"{but} {count(len(left), 'column')}."
        )
        b = Side("Partly logged", data, Recipe(transform=dict.fromkeys(logged, transform)))
    return Experiment(Side("As it is", data), b, "the logarithm", done)


def _skewness(values: pd.Series) -> float:
    return float(np.nan_to_num((values / (values.abs().max() or 1)).skew()))


def _explain(c: Comparison, settings: Settings) -> str:
    name = settings["column"]
    if name in _unlogged(c.a.data, settings["transform"]):
        return "The column to look at is not logged, so its shape stays as it is."
    skewness = Shift(*(_skewness(side.preprocessed()[name]) for side in (c.a, c.b)))
    shift = f"{skewness.words('{:z.1f}'.format)}; 0 is symmetric."
    rule = ""
    if settings["transform"] == "log" and not parts.is_standardized(c.a):
        rule = "A log counts ratios, not differences. "
    return parts.first_within(
        LINE, f"{rule}The skewness of {name} {shift}", f"{rule}The column's skewness {shift}"
    )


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
    _explain,
    _exhibits,
    cure_question="Does standardizing remove the difference?",
)
