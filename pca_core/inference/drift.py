"""Whether rows follow one another, as a time series' rows do. Resampling assumes they do not."""

import re

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.data.sampling import in_memory
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import prepare
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.recipe import Recipe, cleaning

_FEWEST_ROWS = 20
_MOST_COLUMNS = 500
_MOST_CELLS = 2_000_000
_MOST_LABELS = 10
# Half the mean squared step, over the variance: 1 for independent rows, near 0 for a drift.
_SMOOTH = 0.3
# A random walk moves twice as far in four steps as in one, and independent rows no farther.
_FARTHER = 1.4
_SHARE_DRIFTING = 0.3
# A sorted measurement rises in uneven steps, and starts over in few rows. A counter rises evenly.
_UNEVEN = 0.5
_SHORTEST_RUN = 6
_FEWEST_LEVELS = 5
_TIME_NAME = re.compile(
    r"(?i)(^|[\W_])(date|time(stamp)?|year|quarter|month|week|day|t)s?($|[\W_])"
)


def _group_changes(data: Dataset, positions: Array) -> Array:
    """Flag each row after the first at which a label that sorts the table changes."""
    changes = np.zeros(len(positions) - 1, bool)
    for label in data.labels[:_MOST_LABELS]:
        groups = pd.factorize(data.row_labels.text(label).iloc[positions])[0]
        more = changes | (np.diff(groups) != 0)
        if more.sum() < len(positions) / _SHORTEST_RUN:
            changes = more
    return changes


def _drifts(z: Array, runs: Array) -> Array:
    """Flag the standardized columns that wander or follow a linear trend within the runs."""
    near, far = (
        np.quantile(np.abs(z[lag:] - z[:-lag])[runs[lag:] == runs[:-lag]], 0.6, axis=0)
        for lag in (1, 4)
    )
    jitter = np.mean(np.diff(z, axis=0) ** 2, axis=0) / 2
    time = np.linspace(-1, 1, len(z))
    variance = z.var(axis=0)
    off_line = variance - (time @ z / len(z)) ** 2 / time.var()
    follows_line = (off_line < 1.2 * jitter) & (variance > 3 * jitter)
    return np.asarray((jitter < _SMOOTH) & ((far > _FARTHER * near) | follows_line))


def _is_counter(columns: Array) -> Array:
    """Flag the columns that rise or fall in even steps, apart from a few restarts."""
    steps = np.diff(columns, axis=0)
    usual = np.median(steps, axis=0)
    even = np.isclose(steps, usual, rtol=1e-6, atol=0)
    return np.asarray((usual != 0) & (even.mean(axis=0) > 1 - 1 / _SHORTEST_RUN))


def has_clock(data: Dataset, positions: Array) -> bool:
    """Whether a date, or a column named as a time, is in order."""
    for name in (*data.labels[:_MOST_LABELS], *data.features[:_MOST_COLUMNS]):
        if _TIME_NAME.search(name) or data.frame[name].dtype.kind == "M":
            column = data.frame[name].iloc[positions]
            in_order = column.is_monotonic_increasing or column.is_monotonic_decreasing
            if in_order and column.nunique() > len(column) / 2:
                return True
    return False


def _sort_key(data: Dataset, positions: Array) -> Array | None:
    """The measurement by which the rows are sorted, perhaps within groups, as rising numbers."""
    numeric = [name for name in data.labels if is_number_type(data.frame[name].dtype)]
    labels = data.frame[numeric].iloc[positions].to_numpy(float, na_value=np.nan)
    table = np.hstack([data.numbers.read(positions), labels])
    steps = np.diff(table, axis=0)
    falls, rises = (steps < 0).sum(axis=0), (steps > 0).sum(axis=0)
    restarts = np.minimum(falls, rises)
    for j in np.argsort(restarts, kind="stable")[:_MOST_COLUMNS]:
        if restarts[j] >= len(positions) / _SHORTEST_RUN:
            break
        key = table[:, j] if falls[j] <= rises[j] else -table[:, j]
        ups = np.diff(key)[np.diff(key) >= 0]
        if len(np.unique(key)) >= _FEWEST_LEVELS and np.isfinite(key).all():
            relative = ups / ups.max()
            if relative.std() > _UNEVEN * relative.mean():
                return np.asarray(key)
    return None


def _beyond_key(z: Array, key: Array, runs: Array) -> Array:
    """What a curve through the sort key leaves of each column in each run, standardized again."""
    left = np.empty_like(z)
    for rows in np.split(np.arange(len(z)), np.flatnonzero(np.diff(runs)) + 1):
        x = (key[rows] - key[rows].mean()) / (np.ptp(key[rows]) or 1)
        curve = np.vander(x, 4)
        left[rows] = z[rows] - curve @ np.linalg.lstsq(curve, z[rows])[0]
    spread = left.std(axis=0)
    return np.asarray(left / np.where(spread > 1e-9, spread, np.inf))


@cached(8)
def _find(data: Dataset, recipe: Recipe) -> tuple[str, ...]:
    rows = prepare(data, recipe)
    if rows.moments.count < _FEWEST_ROWS:
        return ()
    first = slice(max(_MOST_CELLS // len(data.features), 100))
    positions = rows.positions[first]
    varying = np.flatnonzero(rows.moments.sd > 0)
    some = varying[sample_rows(len(varying), _MOST_COLUMNS)]
    z = (rows.take(first) - rows.moments.mean)[:, some] / rows.moments.sd[some]
    measured = ~_is_counter(z)
    some = some[measured]
    z = z[:, measured]
    changes = _group_changes(data, positions)
    runs = np.cumsum([0, *changes])
    drifting = _drifts(z, runs)
    if drifting.any() and not has_clock(data, positions):
        # Sorting by size makes neighbors alike, but only in what size explains.
        key = _sort_key(data, positions)
        if key is not None:
            sorted_runs = np.cumsum([0, *(changes | (np.diff(key) < 0))])
            drifting &= _drifts(_beyond_key(z, key, sorted_runs), runs)
    if drifting.sum() < max(_SHARE_DRIFTING * len(some), min(2, len(some)), 1):
        return ()
    return tuple(rows.features[j] for j in some[drifting])


def drifting_columns(fitted: Fit) -> tuple[str, ...]:
    """The columns in which each row is close to the one before it; none if they are few."""
    if fitted.rows.previous is not None:
        return ()
    return _find(in_memory(fitted.data), cleaning(fitted.recipe))
