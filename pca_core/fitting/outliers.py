"""Whether a few rows make a component. The axis titles and the findings both read the answer.

The largest values of a skewed table dominate a component too, but they are no outliers: without
them, the next largest take their place. So rows are blamed only if no transform cures the fault.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from pca_core.data.cache import cached
from pca_core.errors import InputError, caught
from pca_core.fitting.decomposition import Decomposition
from pca_core.fitting.skewness import skewness, with_transform
from pca_core.fitting.stages import design_of
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms

# An outlier has a modified z-score above 3.5 (Iglewicz and Hoaglin).
_OUTLYING_MADS = 3.5 / 0.6745
# Among fewer rows, some always hold most of the variance.
_FEWEST_ROWS_FOR_OUTLIER = 8
# By convention, a row is named only if it holds this share of the variance by itself.
_LEAST_SHARE = 0.1
# More than two rows, and more than one in this many, are a group.
_RARITY = 20


class Reason(Enum):
    """Why some rows dominate a component."""

    OUTLIERS = auto()
    HEAVY_TAIL = auto()
    RARE_CATEGORY = auto()


@dataclass(frozen=True, eq=False)
class DominantRows:
    """A few rows that hold over half of a component's variance.

    Attributes
    ----------
    indices : among the fit's rows, the farthest first
    deviations : their scores, less the median score
    share : of the component's variance
    are_subjects : whether they are all the rows of a few subjects
    """

    indices: Array
    deviations: Array
    share: float
    are_subjects: bool
    reason: Reason


def _dominant(values: Array, shares: Array) -> Array:
    """Return the indices of the few outlying values whose shares sum to over a half, if any do."""
    if len(values) < _FEWEST_ROWS_FOR_OUTLIER or shares.max() < _LEAST_SHARE:
        return np.empty(0, int)
    deviations = np.abs(values - np.median(values))
    is_far = deviations > _OUTLYING_MADS * np.median(deviations)
    far = np.flatnonzero(is_far & (shares >= _LEAST_SHARE))
    far = far[np.argsort(-shares[far], kind="stable")][: max(2, len(values) // _RARITY)]
    return far if shares[far].sum() > 0.5 else far[:0]


def _shares(scores: Array) -> Array:
    squares = (scores - scores.mean()) ** 2
    return np.asarray(squares / (squares.sum() or 1))


def dominant_rows(scores: Array) -> Array:
    """Return the indices of the few outlying scores that hold over half of the variance."""
    return _dominant(scores, _shares(scores))


def _dominant_subjects(scores: Array, subjects: Array) -> Array:
    """Return the rows of the few subjects whose outlying means hold over half of the variance.

    Means are judged, so that one bad row does not condemn its subject.
    """
    sizes = np.bincount(subjects)
    means = np.bincount(subjects, scores) / sizes
    far = _dominant(means, sizes * (means - scores.mean()) ** 2 / (len(scores) * scores.var() or 1))
    if (sizes[far] == 1).any():
        return np.empty(0, int)  # A subject of one row is named as a row.
    rows = np.flatnonzero(np.isin(subjects, far))
    return rows[np.argsort(-_shares(scores)[rows], kind="stable")]


def _one_row_may_count(fitted: Decomposition, component: int) -> bool:
    """Return whether any row can hold `_LEAST_SHARE` of a component, without reading a row.

    No score lies farther from the mean than that of a row with every column at its extreme.
    """
    moments, weights = fitted.moments, fitted.projection(component + 1).vectors[:, component]
    extremes = np.maximum(moments.high - moments.mean, moments.mean - moments.low)
    farthest = (extremes * fitted.varying_multiplier) @ np.abs(weights)
    spread = column_norms(fitted.score_factor(component + 1))[component]
    return bool(farthest >= np.sqrt(_LEAST_SHARE) * spread > 0)


def _find(fitted: Decomposition, component: int) -> DominantRows | None:
    """Find the subjects or else the rows that dominate a component, without asking why."""
    # Of a Dask table, a row that stands out in the sample may be one of many.
    if len(fitted.rows.positions) < fitted.n_rows or fitted.rank_within(component + 1) <= component:
        return None
    subjects = design_of(fitted.rows).subjects
    if subjects is None and not _one_row_may_count(fitted, component):
        return None
    scores = fitted.score_array(component + 1)[:, component]
    of_subjects = np.empty(0, int) if subjects is None else _dominant_subjects(scores, subjects)
    indices = of_subjects if len(of_subjects) else dominant_rows(scores)
    if not len(indices):
        return None
    deviations, share = scores[indices] - np.median(scores), float(_shares(scores)[indices].sum())
    return DominantRows(indices, deviations, min(share, 1), bool(len(of_subjects)), Reason.OUTLIERS)


def _score_terms(fitted: Decomposition, index: int, component: int) -> Array:
    """Return what each fitted column adds to one row's score."""
    projection = fitted.projection(component + 1)
    row = projection.scale(fitted.rows.take(np.array([index])))[0]
    return np.asarray(row * projection.vectors[:, component])


def leading_column(fitted: Decomposition, index: int, component: int) -> int:
    """Return the index of the fitted column that adds most to one row's score."""
    return int(np.abs(_score_terms(fitted, index, component)).argmax())


def _is_binary(fitted: Decomposition, column: str) -> bool:
    """Return whether a column only says yes or no, however rare one of the two is."""
    cleaned = fitted.rows.cleaned
    if column not in cleaned.features:
        return False
    values = cleaned.column(cleaned.features.index(column))
    levels, times = np.unique(values[~np.isnan(values)], return_counts=True)
    return len(levels) == 2 and bool(levels[1] - levels[0] == 1 or times.min() > 1)


def _is_in_rare_category(fitted: Decomposition, index: int, component: int) -> bool:
    """Return whether a yes-or-no column makes much of a row's score, and not many such do."""
    terms = np.abs(_score_terms(fitted, index, component))
    is_large = terms.max() >= _LEAST_SHARE * terms.sum()
    return bool(is_large) and _is_binary(fitted, fitted.columns[int(terms.argmax())])


def _transform_cures(fitted: Decomposition, positions: Array, component: int) -> bool:
    """Return whether these rows dominate no leading axis once skewed columns are transformed."""
    if not (skewed := skewness(fitted)):
        return False
    recipe = with_transform(fitted.data.features, skewed.to_transform, skewed.step, fitted.recipe)
    after = caught(fitted.refit, recipe)
    if isinstance(after, InputError):
        return False
    # The transform may only move an outlier to another axis.
    still = filter(None, (_find(after, k) for k in range(max(component + 1, 2))))
    return not any(np.isin(after.rows.positions[each.indices], positions).any() for each in still)


@cached(16)
def dominating(fitted: Decomposition, component: int) -> DominantRows | None:
    """Find the rows that dominate a component, counted from 0, and the reason that they do."""
    if not (found := _find(fitted, component)):
        return None
    if all(_is_in_rare_category(fitted, i, component) for i in found.indices):
        return replace(found, reason=Reason.RARE_CATEGORY)
    if _transform_cures(fitted, fitted.rows.positions[found.indices], component):
        return replace(found, reason=Reason.HEAVY_TAIL)
    return found


def outliers(fitted: Decomposition, component: int) -> DominantRows | None:
    """Return the rows that dominate a component, if they do so because they are outliers."""
    found = dominating(fitted, component)
    return found if found and found.reason is Reason.OUTLIERS else None


def outlier_names(fitted: Decomposition, found: DominantRows) -> list[str]:
    """Name each of the rows: by itself, or by its subject, as in `patient 7`."""
    data, rows = fitted.data, fitted.rows
    if not found.are_subjects:
        return list(map(str, rows.index[found.indices]))
    subjects = data.row_labels.column(str(data.subject)).iloc[rows.positions[found.indices]]
    return [f"{data.subject} {name}" for name in subjects]
