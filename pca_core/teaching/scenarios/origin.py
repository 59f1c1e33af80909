"""The scenario on centering."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.numerics.angles import angles_between
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import unit_columns
from pca_core.steps.recipe import Recipe
from pca_core.teaching.scenarios import parts
from pca_core.teaching.scenarios.parts import Exhibit, Scenario, Settings, Side
from pca_core.wording import percent


def _sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    table = parts.table_of(data) - settings["origin"] * Fit.of(data).moments.mean
    moved = parts.altered(data, table)
    return Side("Centered", data), Side("Not centered", moved, Recipe(center=False))


def _toward_mean(fitted: Fit) -> Array:
    return unit_columns((fitted.column_mean)[:, None])


@dataclass(frozen=True)
class OriginFacts:
    """The uncentered PC1's share of variance, and its angles to the centered PC1 and the mean."""

    unchanged: bool
    turn: float
    from_mean: float
    share: float


def _facts(c: Comparison, settings: Settings) -> OriginFacts:
    from_mean = float(angles_between(_toward_mean(c.b), c.b.vectors[:, :1])[0])
    return OriginFacts(c.facts.unchanged, parts.turn(c), from_mean, float(c.b.shares[0]))


def _takeaway(facts: OriginFacts) -> str:
    if facts.unchanged:
        return "Both sides are the same, because the origin is already at the mean."
    return (
        f"Without centering, PC1 lies {facts.from_mean:.1f}° from the direction of the mean and "
        f"{facts.turn:.1f}° from the centered PC1. It holds {percent(facts.share)} of the sum of "
        "squares, which is not a share of variance."
    )


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    weights = pd.DataFrame({"A": c.a.vectors[:, 0], "B": c.b.vectors[:, 0]}, list(c.a.columns))
    if settings["origin"] != 1:
        mean = _toward_mean(c.b)[:, 0]
        weights["Direction of the mean"] = mean * np.copysign(1, mean @ weights["B"])
    about = "The farther the origin is from the cloud, the closer B comes to the mean's direction."
    return [Exhibit("bars", "The weights of PC1", weights, about)]


CENTERING = Scenario(
    "Centering",
    "What happens without centering?",
    (
        parts.slider(
            "origin",
            "Origin, from zero (0%) to the mean (100%)",
            [k / 10 for k in range(-10, 21)],
            0,
            "{:.0%}",
        ),
    ),
    _sides,
    _facts,
    _takeaway,
    _exhibits,
    equal_axes=True,
)
