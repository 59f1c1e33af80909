"""The scenario on centering."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.numerics.moments import column_norms, unit_columns
from pca_core.scenarios import parts
from pca_core.scenarios.parts import Exhibit, Experiment, Scenario, Settings, Side
from pca_core.steps.recipe import Recipe
from pca_core.wording import percent


def _experiment(data: Dataset, settings: Settings) -> Experiment:
    origin = settings["origin"]
    moved = parts.altered(data, parts.table_of(data) - origin * Fit.of(data).moments.mean)
    start = f"{origin:.0%} of the mean" if origin else "zero"
    cure = "Standardizing does not cure it: dividing by the spread leaves the cloud off center."
    return Experiment(
        Side("Centered on the mean", data),
        Side(f"Measured from {start}", moved, Recipe(center=False)),
        "skipping the centering",
        "no centering",
        cure="" if origin == 1 else cure,
    )


def _consequence(c: Comparison, settings: Settings) -> str:
    if c.facts.unchanged:
        return "nothing moves, because the origin is already at the mean"
    spread = column_norms(c.b.score_factor(1))[0] / np.sqrt(c.b.n_rows - 1)
    offset = max(1 - float(spread / c.b.sd[0]) ** 2, 0)
    return f"{percent(offset)} of PC1's sum of squares is only the cloud's distance from the origin"


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    weights = pd.DataFrame({"A": c.a.vectors[:, 0], "B": c.b.vectors[:, 0]}, list(c.a.columns))
    if settings["origin"] != 1:
        mean = unit_columns(c.b.column_mean[:, None])[:, 0]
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
    _consequence,
    _exhibits,
    equal_axes=True,
)
