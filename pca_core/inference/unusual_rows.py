"""Unusual rows: far out among the kept components (T²), far off them (Q), or largely missing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.fitting.fit import Fit
from pca_core.fitting.projected import Projected
from pca_core.inference.stability import MIN_ROWS_TO_RESAMPLE
from pca_core.numerics import geometry
from pca_core.numerics.arrays import Array, block_slices

# Two rows always lie equally far from their mean.
MIN_ROWS_TO_RANK = 3
# A filled row looks ordinary, so one that lacks this much more of its values than the median row
# is ranked like a row on a limit.
_MISSING_ON_LIMIT = 0.2
# At most so many columns are named as setting a row apart.
_NAMED_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Distances:
    """Each row's distances within and from the subspace of the first `size` components.

    `table` has Hotelling's `t2` and the squared residual `q` of each row. Q has no limit when the
    kept components leave nothing over. The limits assume centered columns and enough rows to
    estimate their spread. Otherwise `has_limits` is false, and they serve only to rank the rows.
    """

    table: pd.DataFrame
    size: int
    t2_limit: float
    q_limit: float | None
    has_limits: bool

    @property
    def excess(self) -> pd.Series:
        """Each row's larger distance, as a multiple of its limit."""
        return np.maximum(
            self.table["t2"] / self.t2_limit, self.table["q"] / (self.q_limit or np.inf)
        )

    @property
    def flagged(self) -> pd.Series:
        """Whether each row is beyond a valid limit."""
        return (self.excess > 1) & self.has_limits


@cached(8)
def distances(fitted: Fit, n_components: int) -> Distances:
    size = fitted.rank_within(n_components)
    table = fitted.distances(n_components=size)
    t2_limit, q_limit = map(float, table[["t2_limit", "q_limit"]].iloc[0])
    return Distances(
        table[["t2", "q"]],
        size,
        t2_limit,
        None if np.isnan(q_limit) else q_limit,
        has_limits=fitted.recipe.center and fitted.n_rows >= MIN_ROWS_TO_RESAMPLE,
    )


def plot_distances(fitted: Fit) -> Distances:
    """Measure the rows against PC1 and PC2, or PC1 alone if the two leave nothing for Q."""
    return distances(fitted, 2 if fitted.rank_within(3) == 3 else 1)


@dataclass(frozen=True, eq=False)
class NewDistances:
    """A `table` of projected rows with their scores, T² and Q, and `notes` on how to read it."""

    table: pd.DataFrame
    notes: tuple[str, ...]


def new_distances(rows: Projected, components: Sequence[int]) -> NewDistances:
    """Measure projected rows against the components up to the last of these, counted from 0.

    The limits are those for new rows, which a fit without centering does not have. Rows that could
    not be projected come last, with the cause.
    """
    fitted = rows.fitted
    size = fitted.rank_within(max(components) + 1)
    t2, q = fitted.t2_and_q(rows.values, size)
    t2_limit, q_limit = np.nan, np.nan
    notes = [
        f"T² is the distance within {('PC1', 'PC1 and PC2', f'PC1 to PC{size}')[min(size, 3) - 1]}"
        ", and Q what is left over."
    ]
    if fitted.recipe.center:
        t2_limit, q_limit = geometry.new_t2_limit(fitted.n_rows, size), fitted.q_limit(size)
        caution = geometry.q_caution(fitted.n_rows, len(fitted.columns))
        notes.append(f"The limits are set for {geometry.LEVEL:.0%} of rows like the fitted ones.")
        if np.isnan(q_limit):
            notes.append("Q has no limit, since nothing is left over of the fitted rows.")
        elif caution:
            notes.append(caution)
    else:
        notes.append("Without centering they have no limits.")
    beyond = np.array(["", "T²", "Q", "T² and Q"])[(t2 > t2_limit) + 2 * (q > q_limit)]
    scores = zip(components, rows.scores(components).T, strict=True)
    columns = {f"PC{k + 1}": values for k, values in scores if k < size}
    columns |= {"T²": t2, "T² limit": t2_limit, "Q": q, "Q limit": q_limit, "Beyond limit": beyond}
    refused = [pd.DataFrame({"Not projected": each.cause}, each.names) for each in rows.refusals]
    return NewDistances(pd.concat([pd.DataFrame(columns, rows.names), *refused]), tuple(notes))


def contributions(fitted: Fit, result: Distances, which: Array) -> Array:
    """Return each column's share of the more excessive distance, for the rows at `which`."""
    known = fitted.components(result.size)
    vectors, sd = known.vectors[:, : result.size], known.sd[: result.size]
    values = fitted.rows.take(which)
    scaled, scores = fitted.scale(values), fitted.projection(result.size)(values)
    t2, q = result.table.iloc[which].to_numpy().T
    parts = np.where(
        (q / (result.q_limit or np.inf) > t2 / result.t2_limit)[:, None],
        (scaled - scores @ vectors.T) ** 2,
        np.maximum(scaled * ((scores / sd**2) @ vectors.T), 0),
    )
    totals = parts.sum(axis=1, keepdims=True)
    return np.asarray(parts / np.where(totals > 0, totals, 1))


@cached(4)
def _measures(fitted: Fit) -> pd.DataFrame:
    """Tabulate each row's missing share and total before any step, and its share of each axis."""
    rows = fitted.rows
    missing, totals = np.empty((2, len(rows.positions)))
    for some in block_slices(len(rows.positions), len(rows.cleaned.columns)):
        values = rows.cleaned.raw(rows.positions[some])
        missing[some], totals[some] = np.isnan(values).mean(axis=1), np.nansum(values, axis=1)
    size = fitted.rank_within(2)
    squares = (fitted.score_array(size) / fitted.components(size).sd[:size]) ** 2
    shares = squares / np.maximum(squares.sum(axis=0), np.finfo(float).tiny)
    axes = {f"Share of PC{k + 1}": shares[:, k] for k in range(size)}
    return pd.DataFrame({"Missing": missing, "Total": totals, **axes}, rows.index)


@cached(4)
def most_unusual(fitted: Fit, most: int) -> tuple[int, ...]:
    """Return the positions in the fit of up to `most` rows, the most unusual first."""
    missing = _measures(fitted)["Missing"].to_numpy()
    sparseness = (missing - np.median(missing)) / _MISSING_ON_LIMIT
    excess = np.maximum(plot_distances(fitted).excess.to_numpy(), sparseness)
    return tuple(np.argsort(-excess, kind="stable")[:most].tolist())


def _leading_columns(names: tuple[str, ...], shares: Array) -> str:
    """Name the columns with the largest shares, as in `hue (62%), ash (10%)`."""
    leading = np.argpartition(-shares, min(_NAMED_COLUMNS, len(shares)) - 1)[:_NAMED_COLUMNS]
    named = [j for j in leading[np.argsort(-shares[leading])] if shares[j] >= 0.01]
    if not named and shares.any():
        return "Many, each under 1%"
    return ", ".join(f"{names[j]} ({shares[j]:.0%})" for j in named)


@cached(4)
def row_table(fitted: Fit, positions: tuple[int, ...]) -> pd.DataFrame:
    """Describe the rows at these positions in the fit. Of a Dask table, shares are the sample's."""
    which, result = np.array(positions), plot_distances(fitted)
    apart = [
        _leading_columns(fitted.columns, shares)
        for some in block_slices(len(which), len(fitted.rows.cleaned.columns))
        for shares in contributions(fitted, result, which[some])
    ]
    t2, q = result.table.iloc[which].to_numpy().T
    more = {"T²": t2, "Q": q, "Columns that set it apart": apart}
    return _measures(fitted).iloc[which].assign(**more)
