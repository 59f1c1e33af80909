"""How a variable outside the PCA relates to a fit, and what can make that relation mislead.

`tracking` gives each label's R² with each component. Such a figure misleads if the label is
confounded with one that was removed, if the fit was given the label, or if it rests on imputed
values.
"""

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
from pca_core.numerics.association import SIGNIFICANCE_LEVEL, by_amount, orthonormal_basis
from pca_core.numerics.design import Predictor
from pca_core.numerics.moments import group_sums
from pca_core.steps.contract import labels_named
from pca_core.steps.recipe import Recipe

# Labels are looked for in this many leading components. At most so many labels are tabulated.
COMPONENTS = 5
MOST_COLUMNS = 30
# Groups of one row explain any component.
_ROWS_PER_GROUP = 2
# A line passes through any two rows.
MIN_ROWS_FOR_R2 = 3
# More columns than this that are set aside are measurements, and no outcomes.
_MOST_OUTCOMES = 10
# The thresholds on R² are conventions, for an association that is plain to see in a plot.
# A component holds a label from this R² on, if that is also significant.
_HOLDING_R2 = 0.35
# A label with this many groups is more like an ID, and is not checked for confounding.
_MOST_LEVELS = 30
# Two labels are tied when one accounts for this share of the other, beyond what chance would.
_CONFOUNDED_R2 = 0.25
_ALIASED_R2 = 1 - 1e-9
_MIN_ROWS_FOR_RECODING = 5
# Among all columns, chance would give fewer recodings than this.
_MAX_FALSE_RECODINGS = 0.5
_RECODING_R2 = 1 - 1e-6
# A plot needs two columns.
_MIN_COMPLETE_COLUMNS = 2


@cached(8)
def tracking(fitted: Fit) -> pd.DataFrame:
    """Tabulate the R² of each leading component on each label and outcome.

    A variable is left out where the figure would mislead: if it is constant, or if its groups have
    under two rows on average.
    """
    size = fitted.rank_within(COMPONENTS)
    outside = [*fitted.data.labels, *_outcomes(fitted)][:MOST_COLUMNS]
    scores = fitted.score_array(size) if outside else np.empty(0)
    shares = {}
    for name in outside:
        by = variable(fitted.rows.labels, name, fitted.rows.positions)
        needed = MIN_ROWS_FOR_R2 if by.levels is None else _ROWS_PER_GROUP * len(by.levels)
        if by.freedom and len(by.values) >= needed:
            shares[name] = by.explains(scores)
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
    """Return the components, from 0, whose R² on the predictor is large and significant.

    The level is divided among the components, by Bonferroni's correction.
    """
    least = max(_HOLDING_R2, predictor.chance_r2(SIGNIFICANCE_LEVEL / len(r2)))
    return list(np.flatnonzero(r2 > least).tolist())


def beyond(fitted: Fit, kept: int) -> dict[str, int]:
    """Map each label that lies mainly in a component after the first `kept` to that component."""
    found = {}
    design = design_of(fitted.rows)
    for name, r2 in tracking(fitted).iterrows():
        strongest = int(r2.argmax())
        by = variable(fitted.rows.labels, name, fitted.rows.positions)
        if strongest >= kept and strongest in holding(by.on(design), r2.to_numpy()):
            found[name] = strongest
    return found


@dataclass(frozen=True)
class Confounding:
    """The confounding of two labels, of which one is to be removed.

    `tie` is the share of the label `lost` that the `removed` one accounts for. `keepable` is false
    if the two are aliased: some contrast of the one is exactly a contrast of the other, so no model
    can remove the first and keep the second.
    """

    removed: str
    lost: str
    tie: float
    keepable: bool


def confounding(labels: RowLabels, removed: str, lost: str, positions: Array) -> Confounding | None:
    """Measure two labels' confounding on these rows; None if it is little above chance."""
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
    expected = max(other.freedom, cause.freedom) / (n - 1)
    if tie - expected < _CONFOUNDED_R2 * (1 - expected):
        return None
    strongest = tie
    if cause.levels is not None:
        means = group_sums(basis, cause.values, len(cause.levels))
        strongest = np.linalg.norm(means / np.sqrt(np.bincount(cause.values))[:, None], 2) ** 2
    return Confounding(removed, lost, min(tie, 1.0), bool(strongest < _ALIASED_R2))


def _recoding_groups(values: Array, groups: Array) -> Array:
    """Find the columns that are constant within each group, if together they tell all apart."""
    sizes = np.bincount(groups)
    # The log probability that a column with such values matches the groups in a random order.
    swaps = gammaln(np.unique(sizes, return_counts=True)[1] + 1).sum()
    log_probability = gammaln(sizes + 1).sum() + swaps - gammaln(len(groups) + 1)
    is_likely = log_probability + np.log(values.shape[1]) >= np.log(_MAX_FALSE_RECODINGS)
    if is_likely or _ROWS_PER_GROUP * len(sizes) > len(groups):
        return np.empty(0, int)
    ordered, starts = values[np.argsort(groups)], np.cumsum(sizes) - sizes
    low, high = np.fmin.reduceat(ordered, starts), np.fmax.reduceat(ordered, starts)
    found = np.flatnonzero((low == high).all(axis=0) & (np.ptp(low, axis=0) > 0))
    if not len(found) or pd.DataFrame(low[:, found]).duplicated().any():
        return np.empty(0, int)
    return found


@cached(16)
def _recoding(rows: Cleaned, name: str) -> tuple[str, ...]:
    """Name the fitted columns that merely recode a variable, judging from a sample of rows."""
    positions = rows.positions[SCREENING_SAMPLE.draw(len(rows.positions), len(rows.features))]
    by = variable(rows.labels, name, positions)
    if len(by.values) < _MIN_ROWS_FOR_RECODING or not by.freedom:
        return ()
    values = rows.raw(positions[by.known])
    if by.levels is None:
        found = np.flatnonzero(by_amount(values, by.values) >= _RECODING_R2)
    else:
        found = _recoding_groups(values, by.values)
    return tuple(rows.features[j] for j in found)


def circular_through(rows: Cleaned, recipe: Recipe, name: str) -> tuple[str, ...]:
    """Name the columns through which a fit was given the variable `name`.

    That is the variable itself, if it was fitted or a step used it, and otherwise any fitted
    columns that recode it. A plot of such a fit is no evidence about the variable.
    """
    if name in rows.features or any(name in labels_named(step) for step in recipe.pipeline):
        return (name,)
    return _recoding(rows, name)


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
    """Fit a recipe on the columns without missing values; None if those are too few."""
    complete = caught(Fit.of, data, recipe.replace(max_missing=0))
    if isinstance(complete, Fit) and len(complete.columns) >= _MIN_COMPLETE_COLUMNS:
        return complete
    return None
