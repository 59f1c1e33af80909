"""How much of each component a label, or a column outside the fit, accounts for."""

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.labels import RowLabels
from pca_core.data.variables import variable
from pca_core.fitting.fit import Fit, component_names
from pca_core.fitting.stages import design_of
from pca_core.numerics.arrays import Array
from pca_core.numerics.design import Contrast

COMPONENTS = 5
MOST_COLUMNS = 30
_ROWS_PER_GROUP = 2
_FEWEST_ROWS = 3
_MOST_OUTCOMES = 10
# A component holds a label from this R² on, if chance would rarely give it that.
_MUCH = 0.35
_BY_CHANCE = 0.05


def explained(labels: RowLabels, column: str, positions: Array, scores: Array) -> Array | None:
    """R² of each score on the column: by a line for amounts, by group means for labels.

    None where the figure would mislead: for one group, or groups of under two rows on average.
    """
    by = variable(labels, column, positions)
    fewest = _FEWEST_ROWS if by.levels is None else _ROWS_PER_GROUP * len(by.levels)
    return by.explains(scores) if by.freedom and len(by.values) >= fewest else None


@cached(8)
def tracking(fitted: Fit) -> pd.DataFrame:
    """Tabulate the R² of each leading component on each label and outcome."""
    size = fitted.rank_within(COMPONENTS)
    outside = [*fitted.data.labels, *_outcomes(fitted)][:MOST_COLUMNS]
    scores = fitted.score_array(size) if outside else np.empty(0)
    shares = {}
    for name in outside:
        found = explained(fitted.rows.labels, name, fitted.rows.positions, scores)
        if found is not None:
            shares[name] = found
    return pd.DataFrame(shares, component_names(size)).T


def _outcomes(fitted: Fit) -> list[str]:
    """The few features that were set aside by name, or for lying off the axis."""
    recipe = fitted.recipe
    data = fitted.data
    aside = list(recipe.exclude_columns)
    if recipe.column_range:
        aside += [name for name in data.features if name not in data.numbers.numbered]
    names = [
        name
        for name in dict.fromkeys(aside)
        if name in data.numbers.position and name not in data.axis
    ]
    return names if len(names) <= _MOST_OUTCOMES else []


def holding(contrast: Contrast, r2: Array) -> list[int]:
    """The components, from 0, of which the variable accounts for much, and more than chance."""
    least = max(_MUCH, contrast.chance_r2(_BY_CHANCE / len(r2)))
    return list(np.flatnonzero(r2 > least).tolist())


def beyond(fitted: Fit, kept: int) -> dict[str, int]:
    """The labels that lie mainly in a later component than the first `kept`, and that component."""
    found = {}
    design = design_of(fitted.rows)
    for name, r2 in tracking(fitted).iterrows():
        strongest = int(r2.argmax())
        by = variable(fitted.rows.labels, name, fitted.rows.positions)
        if strongest >= kept and strongest in holding(by.on(design), r2.to_numpy()):
            found[name] = strongest
    return found
