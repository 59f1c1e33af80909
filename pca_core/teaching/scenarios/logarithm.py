"""The scenario on skew and logarithms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.steps.recipe import TRANSFORMS, Recipe
from pca_core.teaching.scenarios import parts
from pca_core.teaching.scenarios.parts import Exhibit, Parameter, Scenario, Settings, Shift, Side
from pca_core.wording import degrees, listing

_BINS = 24


def _unlogged(data: Dataset, transform: str) -> tuple[str, ...]:
    """The columns with values that this logarithm cannot take."""
    able = TRANSFORMS[transform].accepts(Fit.of(data).moments.low)
    return tuple(name for name, ok in zip(data.features, able, strict=True) if not ok)


def _sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    transform: str = settings["transform"]
    left = set(_unlogged(data, transform))
    if not left:
        return Side("Raw", data), Side("Logged", data, Recipe(transform=transform))
    logged = [name for name in data.features if name not in left]
    if not logged:
        advice = "Choose log(1 + x)." if transform == "log" else "Try the Iris petals case."
        raise InputError(f"Every column has values {TRANSFORMS[transform].refused}. {advice}")
    name = f"With {len(logged):,} of {len(data.features):,} columns logged"
    return Side("Raw", data), Side(name, data, Recipe(transform=dict.fromkeys(logged, transform)))


def _skewness(values: pd.Series) -> float:
    return float(np.nan_to_num((values / (values.abs().max() or 1)).skew()))


@dataclass(frozen=True)
class SkewFacts:
    """The effect of taking the logarithm of a skewed column.

    `unit_turn` is how far dividing the column by 1,000 turns the logged PC1.
    """

    column: str
    transform: str
    standardized: bool
    unlogged: tuple[str, ...]
    skewness: Shift
    unit_turn: float


def _facts(c: Comparison, settings: Settings) -> SkewFacts:
    name = settings["column"]
    transform = settings["transform"]
    rescaled = Fit.of(c.a.data, c.b.recipe.replace(units={name: 0.001}))
    return SkewFacts(
        column=name,
        transform=transform,
        standardized=parts.is_standardized(c.a),
        unlogged=_unlogged(c.a.data, transform),
        skewness=Shift(*(_skewness(side.preprocessed()[name]) for side in (c.a, c.b))),
        unit_turn=parts.turn(Comparison(c.b, rescaled)),
    )


def _takeaway(facts: SkewFacts) -> str:
    sentences = []
    if facts.column not in facts.unlogged:
        rule = "A log cancels units" if facts.transform == "log" else "Units matter to log(1 + x)"
        sentences += [
            f"The skewness of {facts.column} {facts.skewness.words('{:z.1f}'.format)}; 0 is "
            "symmetric.",
            f"{rule}: dividing that column by 1,000 turns the logged PC1 by "
            f"{degrees(facts.unit_turn)}.",
        ]
    if facts.unlogged:
        first = sorted(facts.unlogged, key=lambda name: name != facts.column)
        refused = TRANSFORMS[facts.transform].refused
        sentences.append(f"Not logged, for having values {refused}: {listing(first, 2)}.")
    return " ".join(sentences)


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
    _sides,
    _facts,
    _takeaway,
    _exhibits,
)
