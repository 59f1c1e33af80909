"""How a label relates to a fit: to its components, its columns and other labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.labels import RowLabels, variable
from pca_core.data.limits import SCREENING_SAMPLE
from pca_core.errors import caught
from pca_core.fitting.fit import Fit, component_names
from pca_core.fitting.stages import Cleaned, design_of
from pca_core.numerics.arrays import Array, block_slices
from pca_core.numerics.association import by_amount, orthonormal_basis
from pca_core.numerics.design import Predictor
from pca_core.numerics.moments import group_sums
from pca_core.steps.contract import labels_named
from pca_core.steps.recipe import Recipe

# How much of each component a label, or a column outside the fit, accounts for.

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


def holding(predictor: Predictor, r2: Array) -> list[int]:
    """The components, from 0, of which the variable accounts for much, and more than chance."""
    least = max(_MUCH, predictor.chance_r2(_BY_CHANCE / len(r2)))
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


# How closely two labels are tied, so that removing one takes part of the other along.

_MOST_LEVELS = 30
# Two labels are tied when one accounts for this share of the other, beyond what chance would.
_TIED = 0.25
_SAME_THING = 1 - 1e-9


@dataclass(frozen=True)
class Confounding:
    """The confounding of two labels, of which one is to be removed.

    `tie` is the share of the label `lost` that the `removed` one accounts for.

    `keepable` is false where some difference in the one is exactly a difference in the other.
    """

    removed: str
    lost: str
    tie: float
    keepable: bool


def confounding(labels: RowLabels, removed: str, lost: str, positions: Array) -> Confounding | None:
    """Measure the tie on these rows; None if it is weak, or no more than chance would give."""
    positions = positions[variable(labels, removed, positions).known]
    other = variable(labels, lost, positions)
    cause = variable(labels, removed, positions[other.known])
    n = len(other.values)
    if not 0 < other.freedom < min(_MOST_LEVELS, n / 2) or not 0 < cause.freedom < n - 1:
        return None
    columns = (
        other.values[:, None] if other.levels is None else np.eye(len(other.levels))[other.values]
    )
    basis = orthonormal_basis(columns)
    tie = float(cause.explains(basis).sum()) / min(other.freedom, cause.freedom)
    by_chance = max(other.freedom, cause.freedom) / (n - 1)
    if tie - by_chance < _TIED * (1 - by_chance):
        return None
    strongest = tie
    if cause.levels is not None:
        means = group_sums(basis, cause.values, len(cause.levels))
        strongest = np.linalg.norm(means / np.sqrt(np.bincount(cause.values))[:, None], 2) ** 2
    return Confounding(removed, lost, min(tie, 1.0), bool(strongest < _SAME_THING))


# Whether a fit was given the very column that its plot is judged by.

_MIN_ROWS_FOR_RECODING = 5
# Among all columns, chance would give fewer recodings than this.
_MAX_FALSE_RECODINGS = 0.5
_SAME_R2 = 1 - 1e-6


def _recoding_groups(values: Array, groups: Array) -> Array:
    """Find the columns that are constant within each group, if together they tell all apart."""
    sizes = np.bincount(groups)
    # The log of the chance that a column with such values matches the groups in a random order.
    swaps = gammaln(np.unique(sizes, return_counts=True)[1] + 1).sum()
    chance = gammaln(sizes + 1).sum() + swaps - gammaln(len(groups) + 1)
    if chance + np.log(values.shape[1]) >= np.log(_MAX_FALSE_RECODINGS) or 2 * len(sizes) > len(
        groups
    ):
        return np.empty(0, int)
    ordered, starts = values[np.argsort(groups)], np.cumsum(sizes) - sizes
    low, high = np.fmin.reduceat(ordered, starts), np.fmax.reduceat(ordered, starts)
    found = np.flatnonzero((low == high).all(axis=0) & (np.ptp(low, axis=0) > 0))
    if not len(found) or pd.DataFrame(low[:, found]).duplicated().any():
        return np.empty(0, int)
    return found


@cached(16)
def _recoding(rows: Cleaned, name: str) -> tuple[str, ...]:
    positions = rows.positions[SCREENING_SAMPLE.draw(len(rows.positions), len(rows.features))]
    by = variable(rows.labels, name, positions)
    if len(by.values) < _MIN_ROWS_FOR_RECODING or not by.freedom:
        return ()
    values = rows.raw(positions[by.known])
    if by.levels is None:
        found = np.flatnonzero(by_amount(values, by.values) >= _SAME_R2)
    else:
        found = _recoding_groups(values, by.values)
    return tuple(rows.features[j] for j in found)


def circular_through(rows: Cleaned, recipe: Recipe, name: str) -> tuple[str, ...]:
    """Name what gave the column away: itself, if it was fitted or a step used it, or else the
    fitted columns that merely recode it."""
    if name in rows.features or any(name in labels_named(step) for step in recipe.pipeline):
        return (name,)
    return _recoding(rows, name)


# What filling the gaps did to a fit, judged against the columns that have none.

_FEWEST_COMPLETE = 2


@cached(8)
def filled_share(fitted: Fit) -> Array | None:
    """Return each row's share of filled cells; None if the rows do not differ in it."""
    cleaned, positions = fitted.rows.cleaned, fitted.rows.positions
    if not (cleaned.had_missing and fitted.recipe.fills_missing):
        return None
    blocks = block_slices(len(positions), len(cleaned.columns))
    share = np.concatenate([np.isnan(cleaned.raw(positions[some])).mean(axis=1) for some in blocks])
    return share if np.ptp(share) else None


def on_complete_columns(data: Dataset, recipe: Recipe) -> Fit | None:
    """Fit a recipe on the columns without a gap, if there are enough. A fill drops no row."""
    complete = caught(Fit.of, data, recipe.replace(max_missing=0))
    if isinstance(complete, Fit) and len(complete.columns) >= _FEWEST_COMPLETE:
        return complete
    return None
