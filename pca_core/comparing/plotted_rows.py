"""The rows that a chart draws: all of a short table, or a seeded sample and the extremes."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, find_rows
from pca_core.data.derived import positions_in
from pca_core.data.labels import GROUPS, RowLabels
from pca_core.data.limits import MAX_SEARCHED_LABELS
from pca_core.data.names import BLANK, as_text
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array, sample_rows

# Up to ALL_POINTS rows are all drawn. Of more, a sample is, with the EXTREMES at each axis's ends.
ALL_POINTS = 2_000
SAMPLED_POINTS = 600
EXTREMES = 10
# The eye tells about this many colors apart. Two more groups are let through before any is merged.
MOST_GROUPS = 8
OTHERS = "(all others)"
# A good color is known for this share of the rows, and no one group holds more.
_WELL_FILLED = 0.8
_DAYS_IN_A_YEAR = 365.2425


@dataclass(frozen=True, eq=False)
class Cloud:
    """Scores and loadings on two components; 0 on one that the fit does not have."""

    fitted: Fit
    positions: Array
    names: pd.Index
    scores: Array
    loadings: Array
    shares: Array


@cached(8)
def _extreme_rows(fitted: Fit, components: tuple[int, ...]) -> Array:
    """The table positions of the rows at both ends of these components."""
    # Centering shifts all scores alike, so the order needs only one product per block.
    vectors = fitted.projection(max(components) + 1).vectors[:, list(components)]
    weights = (fitted.multiplier[:, None] * vectors).T
    scores = np.hstack([weights @ block.T for block in fitted.rows.arrays()])
    inner = np.sort(scores[:, :: max(scores.shape[1] // 2_000, 1)], axis=1)
    ends = []
    for score, low, high in zip(scores, inner[:, EXTREMES], inner[:, -EXTREMES], strict=True):
        outer = np.flatnonzero((score <= low) | (score >= high))
        outer = outer[np.argsort(score[outer])]
        ends += [outer[:EXTREMES], outer[-EXTREMES:]]
    return np.asarray(fitted.rows.positions[np.concatenate(ends)])


def _drawn_rows(
    fits: list[Fit], components: tuple[int, int], most: int, marked: Collection[str]
) -> list[Array]:
    """Choose the rows to draw, as indices into each fit's rows. Both sides draw the same ones."""
    sizes = {len(fitted.rows.positions) for fitted in fits}
    if max(sizes) <= most:
        return [np.arange(len(fitted.rows.positions)) for fitted in fits]
    wanted = []
    for fitted in fits:
        positions = fitted.rows.positions
        some = [
            find_rows(fitted.data, marked),
            positions[sample_rows(len(positions), min(most, SAMPLED_POINTS) // len(sizes))],
        ]
        within = tuple(k for k in components if k < fitted.rank_within(k + 1))
        if within and len(positions) > 2 * EXTREMES:
            some.append(_extreme_rows(fitted, within))
        own = np.concatenate(some)
        wanted.append((fitted.data, own[own >= 0]))
    return [
        _find(
            np.unique(np.concatenate([positions_in(fitted.data, *each) for each in wanted])), fitted
        )
        for fitted in fits
    ]


def _find(chosen: Array, fitted: Fit) -> Array:
    """Return the indices among a fit's rows of those `chosen` table positions that it has."""
    positions = fitted.rows.positions
    if fitted.rows.previous is not None:
        return np.flatnonzero(np.isin(positions, chosen))
    indices = np.minimum(np.searchsorted(positions, chosen), len(positions) - 1)
    return np.asarray(indices[positions[indices] == chosen])


def clouds(
    fits: list[Fit],
    components: tuple[int, int],
    most: int = ALL_POINTS,
    marked: Collection[str] = (),
) -> list[Cloud]:
    """Take the same rows of each fit, the `marked` ones among them."""
    size = max(components) + 1
    result = list[Cloud]()

    def chosen(matrix: Array) -> Array:
        matrix = np.atleast_2d(matrix)[:, :size]
        return np.pad(matrix, ((0, 0), (0, size - matrix.shape[1])))[:, list(components)]

    for fitted, which in zip(fits, _drawn_rows(fits, components, most, marked), strict=True):
        scores = chosen(fitted.score_array(size, which))
        known = fitted.components(size)
        loadings = chosen(known.vectors[:, :size] * known.sd[:size])
        result.append(
            Cloud(
                fitted,
                fitted.rows.positions[which],
                fitted.rows.index[which],
                scores,
                loadings,
                chosen(known.shares)[0],
            )
        )
    return result


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(12)


@cached(8)
def groups(labels: RowLabels, column: str) -> tuple[str, ...]:
    """List the groups that get a color of their own; none for a continuous label."""
    if labels.is_continuous(column):
        return ()
    sizes = labels.text(column).value_counts(sort=False)
    if len(sizes) <= MOST_GROUPS + 2:
        return tuple(sorted(sizes.index, key=lambda text: re.sub(r"\d+", _padded, text)))
    return (*sizes.nlargest(MOST_GROUPS - 1).index, OTHERS)


def coloring(labels: RowLabels, column: str, positions: Array) -> pd.DataFrame:
    """For some rows: the column's `text`, and its `group` or its `amount`."""
    if levels := groups(labels, column):
        text = labels.text(column).iloc[positions].to_numpy(object)
        return pd.DataFrame(
            {"text": text, "group": np.where(pd.Index(text).isin(levels), text, OTHERS)}
        )
    values = labels.column(column).iloc[positions].reset_index(drop=True)
    text = values.astype(str).fillna("")
    amount = labels.amounts(column, positions)
    if labels.dates(column) is not None:
        amount = 1970 + amount / _DAYS_IN_A_YEAR
    return pd.DataFrame({"text": text, "amount": amount})


def default_color(data: Dataset, other_than: str | None = None) -> str | None:
    """Choose the first label with a few well-filled groups, or else the first with a few groups.

    The measurements play no part, so the choice cannot favor a label that happens to separate.
    The subject comes last, since a study asks about its other labels.
    """
    rows = sample_rows(len(data.frame), 2_000)
    uneven: str | None = None
    names = [name for name in data.labels if name not in data.empty_columns][:MAX_SEARCHED_LABELS]
    for name in sorted(names, key=lambda name: name == data.subject):
        sizes = as_text(data.frame[name].iloc[rows]).value_counts(normalize=True)
        named = sizes.drop(BLANK, errors="ignore")
        few = 1 < len(sizes) <= min(MOST_GROUPS + 2, len(rows) / 2)
        if name == other_than or not few:
            continue
        if name == data.subject:
            return uneven or str(name)
        if named.sum() >= _WELL_FILLED >= named.max() and data.role(name) == GROUPS:
            return str(name)
        uneven = uneven or name
    return uneven
