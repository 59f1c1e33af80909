"""The scenario on centering."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import Facts, PictureChange
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms, unit_columns
from pca_core.scenarios import parts
from pca_core.scenarios.parts import Exhibit, Experiment, Scenario, Settings, Side
from pca_core.steps.recipe import Recipe
from pca_core.wording import percent

_CAUSE = "skipping the centering"


def _experiment(data: Dataset, settings: Settings) -> Experiment:
    origin = settings["origin"]
    moved = parts.altered(data, parts.table_of(data) - origin * Fit.of(data).moments.mean)
    start = f"{origin:.0%} of that mean" if origin else "zero"
    return Experiment(
        Side("Centered", data),
        Side("Not centered", moved, Recipe(center=False)),
        _CAUSE,
        f"A measures each column from its mean, as PCA usually does. B measures it from {start}.",
        uncured="Either way, B is off center." * (origin != 1),
    )


def _toward_mean(fitted: Fit) -> Array:
    return unit_columns((fitted.column_mean)[:, None])


def _explain(c: Comparison, settings: Settings) -> str:
    if c.facts.unchanged:
        return "The origin is already at the mean."
    spread = column_norms(c.b.score_factor(1))[0] / np.sqrt(c.b.n_rows - 1)
    offset = max(1 - float(spread / c.b.sd[0]) ** 2, 0)
    return (
        f"Of the sum of squares on B's PC1, {percent(offset)} is just the cloud's distance from "
        "the origin, not differences between rows."
    )


def _clauses(facts: Facts) -> list[str]:
    # With two causes, the origin may be at the mean, and the scaling makes all of the difference.
    if facts.changed or facts.unchanged or facts.causes[0] != _CAUSE:
        return []
    turned = "turned and " * (facts.picture is not PictureChange.KEPT)
    return [f"the rows lie in the same pattern, but {turned}off center in B"]


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    weights = pd.DataFrame({"A": c.a.vectors[:, 0], "B": c.b.vectors[:, 0]}, list(c.a.columns))
    if settings["origin"] != 1:
        mean = _toward_mean(c.b)[:, 0]
        weights["Direction of the mean"] = mean * np.copysign(1, mean @ weights["B"])
    about = "The farther the origin is from the cloud, the closer B comes to the mean's direction."
    return [Exhibit("bars", "The weights of PC1", weights, about)]


CENTERING = Scenario(
    "Centering",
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
    _experiment,
    _explain,
    _exhibits,
    _clauses,
    equal_axes=True,
)
