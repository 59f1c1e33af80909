"""What a component means: the columns, rows or label at its two ends, and the words for that.

The largest weights are the usual reading of a component, but they mislead when one outlying row
makes it, when it is only a curve of PC1, or when thousands of columns weigh about the same.
`meanings_of` tries the readings in turn, and takes the first that holds.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, partial

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.labels import variable
from pca_core.data.limits import MAX_SEARCHED_LABELS
from pca_core.fitting.decomposition import Decomposition
from pca_core.fitting.outliers import outlier_names, outliers
from pca_core.fitting.stages import Stage, design_of
from pca_core.fitting.totals import TotalsCorrelation, following_totals
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.association import SIGNIFICANCE_LEVEL
from pca_core.numerics.geometry import ROWS_SEEN, horseshoe
from pca_core.numerics.moments import unit_columns
from pca_core.wording import listing, percent, ranges

# These thresholds are conventions. They choose between true
# descriptions of a component, and change no number.

# From this many columns on, a few of their names say little about a component.
MANY_TO_NAME = 100
# From this many on, no column is named unless the heaviest few hold half of the squared weights.
_TOO_MANY_TO_NAME = 1_000
# One column makes a component from this share of the squared weights on. No other column can then
# have half of its weight, which would earn it a name.
_ONE_COLUMN = 0.8
# From this share on, the component is said to be almost all that column.
_ALMOST_ALL = 0.95
# A column is named if its weight is at least this share of the largest.
_NAMED_WEIGHT = 0.5
_NAMED_PER_END = 3
# A column rises with a component if the two correlate at least this well.
_RISES = 0.3
# A component is overall size if all columns rise with it, and there are at least this many.
_FEWEST_FOR_SIZE = 3
# A component follows a label from this R² on, if that R² is significant.
_FOLLOWS = 0.5


class Source(Enum):
    """The kind of thing that makes a component. `predicate` gives the words for each."""

    ROWS = auto()
    SUBJECTS = auto()
    ONE_COLUMN = auto()
    SIZE = auto()
    COLUMNS = auto()
    RANGES = auto()
    GROUPS = auto()
    CONTINUOUS = auto()
    TOTALS = auto()
    CURVE = auto()
    DIFFUSE = auto()


@dataclass(frozen=True)
class Meaning:
    """The names at a component's `low` and `high` ends, the most telling first.

    `share` is of the squared weights for one column, and of the component's variance for rows, a
    label or the totals. `label` names the label, or the kind of totals, that it follows.
    """

    source: Source
    low: tuple[str, ...] = ()
    high: tuple[str, ...] = ()
    share: float = 0.0
    label: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.high, *self.low)


def _at_one_end(source: Source, sign: float, name: str, share: float = 0.0) -> Meaning:
    """Put one name at the end of the component that `sign` points to."""
    low, high = ((name,), ()) if sign < 0 else ((), (name,))
    return Meaning(source, low, high, share)


def _from_outliers(fitted: Decomposition, component: int) -> Meaning | None:
    """Name the outlying rows or subjects that make a component, if any do."""
    if not (found := outliers(fitted, component)):
        return None
    # A subject goes to the end where its farthest row lies.
    ends: dict[str, bool] = {}
    for name, deviation in zip(outlier_names(fitted, found), found.deviations, strict=True):
        ends.setdefault(name, deviation > 0)
    low, high = (tuple(name for name in ends if ends[name] == end) for end in (False, True))
    return Meaning(Source.SUBJECTS if found.are_subjects else Source.ROWS, low, high, found.share)


def _from_labels(stage: Stage, scores: Array) -> Iterator[Meaning]:
    """Yield the labels that explain most of the scores' variance, with Bonferroni's correction."""
    data = stage.cleaned.data
    labels = data.labels[:MAX_SEARCHED_LABELS]
    for name in labels:
        by = variable(stage.labels, name, stage.positions)
        if not 0 < by.freedom < len(by.values) / 2:
            continue
        r2 = float(by.explains(scores[:, None])[0])
        level = SIGNIFICANCE_LEVEL / len(labels)
        if r2 <= _FOLLOWS or r2 <= by.on(design_of(stage)).chance_r2(level):
            continue
        known = scores[by.known]
        if by.levels is None:
            yield _at_one_end(Source.CONTINUOUS, (known - known.mean()) @ by.values, name, r2)
        else:
            means = np.bincount(by.values, known) / np.bincount(by.values)
            low, high = map(str, by.levels[[means.argmin(), means.argmax()]])
            yield Meaning(Source.GROUPS, (low,), (high,), r2, name)


def _from_totals(found: TotalsCorrelation) -> Meaning:
    meaning = _at_one_end(Source.TOTALS, 1 if found.rises else -1, "larger row totals", found.r2)
    return replace(meaning, label="log totals" if found.logged else "raw totals")


def _from_ranges(stage: Stage, weights: Array) -> Meaning:
    """Name the run of neighboring columns that weighs most at each end."""
    ends = []
    for signed in (-weights, weights):
        heavy = np.flatnonzero(signed >= _NAMED_WEIGHT * np.abs(weights).max())
        runs = np.split(heavy, np.flatnonzero(np.diff(heavy) > 1) + 1)
        run = max(runs, key=lambda run: np.sum(weights[run] ** 2))
        ends.append(tuple(ranges([stage.features[j] for j in run], stage.features)))
    return Meaning(Source.RANGES, ends[0], ends[1])


def _from_columns(stage: Stage, weights: Array) -> Meaning:
    """Name the columns with the largest weights at each end."""
    order = np.argsort(-np.abs(weights).round(12), kind="stable")
    heavy = order[np.abs(weights[order]) >= _NAMED_WEIGHT * np.abs(weights).max()]
    low, high = (
        tuple(stage.features[j] for j in heavy[sign * weights[heavy] > 0][:_NAMED_PER_END])
        for sign in (-1, 1)
    )
    return Meaning(Source.COLUMNS, low, high)


@cached(16)
def horseshoe_meaning(fitted: Decomposition) -> Meaning | None:
    """Return PC2's meaning if it is only a curve of PC1, so that the rows form a horseshoe."""
    some = sample_rows(len(fitted.rows.positions), ROWS_SEEN)
    opening = horseshoe(fitted.score_array(fitted.rank_within(2), some))
    if not opening:
        return None
    middle, ends = ("middle of PC1",), ("both ends of PC1",)
    low, high = (middle, ends) if opening > 0 else (ends, middle)
    return Meaning(Source.CURVE, low, high)


def meanings_of(
    fitted: Decomposition, weights: Array, components: tuple[int, ...]
) -> tuple[Meaning, ...]:
    """Find what a fit's components, counted from 0, mean.

    `weights` has a column for each leading component with variance. Any other is `DIFFUSE`.
    """
    size = weights.shape[1]
    moments, varies = fitted.moments, fitted.moments.sd > 0
    products = unit_columns(fitted.score_factor(size)).T @ moments.factor
    correlations = products[:, varies] / (moments.sd[varies] * np.sqrt(moments.count - 1))
    all_scores = cache(partial(fitted.score_array, size))

    def meaning(k: int) -> Meaning:
        if k >= size:
            return Meaning(Source.DIFFUSE)
        if by_outliers := _from_outliers(fitted, k):
            return by_outliers
        if k == 1 and (curve := horseshoe_meaning(fitted)):
            return curve
        return _meaning_of(fitted, k, weights[:, k], correlations[k], lambda: all_scores()[:, k])

    return tuple(map(meaning, components))


def _meaning_of(
    fitted: Decomposition,
    component: int,
    weights: Array,
    correlations: Array,
    scores: Callable[[], Array],
) -> Meaning:
    """Decide what one component means.

    `correlations` are those of the varying columns with its scores. `scores` is called only where
    they are needed, because they cost a pass over the rows.
    """
    stage = fitted.rows
    top = int(np.abs(weights).argmax())
    if weights[top] ** 2 >= _ONE_COLUMN:
        return _at_one_end(Source.ONE_COLUMN, weights[top], stage.features[top], weights[top] ** 2)
    is_ordered = all(name in stage.cleaned.data.axis for name in stage.features)
    # If two columns make a component, their names say more than the totals or overall size.
    is_of_two = np.sort(weights**2)[-2:].sum() >= _ALMOST_ALL
    if len(weights) >= MANY_TO_NAME and not (is_ordered or is_of_two):
        if totals := following_totals(fitted, component):
            return _from_totals(totals)
        if followed := list(_from_labels(stage, scores())):
            return max(followed, key=lambda meaning: meaning.share)
    rising = np.sign(weights[top]) * correlations
    if len(rising) >= _FEWEST_FOR_SIZE and rising.min() >= _RISES and not is_of_two:
        return _at_one_end(Source.SIZE, weights[top], "all columns high")
    if is_ordered:
        return _from_ranges(stage, weights)
    named = np.sort(weights**2)[-2 * _NAMED_PER_END :].sum()
    if len(weights) >= _TOO_MANY_TO_NAME and named < 0.5:
        return Meaning(Source.DIFFUSE)
    return _from_columns(stage, weights)


def _rows(meaning: Meaning) -> str:
    return f"{'row' if len(meaning.names) == 1 else 'rows'} {listing(meaning.names)}"


def predicate(meaning: Meaning, most: int = _NAMED_PER_END) -> str:
    """Say what a component is, as in `is mostly proline`, with at most `most` names to an end."""
    low, high = listing(meaning.low[:most]), listing(meaning.high[:most])
    match meaning.source:
        case Source.ROWS:
            return f"comes mostly from {_rows(meaning)}"
        case Source.SUBJECTS:
            return f"comes mostly from {listing(meaning.names)}"
        case Source.ONE_COLUMN:
            return f"is {'almost all' if meaning.share >= _ALMOST_ALL else 'mostly'} {high or low}"
        case Source.SIZE:
            return "is overall size"
        case Source.COLUMNS | Source.RANGES:
            noun = "the range " if meaning.source is Source.RANGES else ""
            if low and high:
                return (
                    f"contrasts {noun}{high} with {low}" if noun else f"runs from {low} to {high}"
                )
            return f"is led by {noun}{high or low}"
        case Source.GROUPS:
            return f"follows {meaning.label}"
        case Source.CONTINUOUS:
            return f"follows {high or low}"
        case Source.TOTALS:
            return "follows the rows' totals"
        case Source.CURVE:
            return "is a curve of PC1"
        case Source.DIFFUSE:
            return "is spread over many columns"


def sentence(component: int, meaning: Meaning, share: float, share_of: str) -> str:
    """Say what a component means, and how much it shows. Components count from 0."""
    more = ""
    if meaning.source is Source.SIZE:
        more = f": all columns {'rise' if meaning.high else 'fall'} together along it"
    elif meaning.source is Source.CURVE:
        more = ": the rows lie along a curve"
    elif meaning.source is Source.GROUPS:
        more = f", from {meaning.low[0]} to {meaning.high[0]}"
    return f"PC{component + 1} ({percent(share)} of the {share_of}) {predicate(meaning)}{more}."
