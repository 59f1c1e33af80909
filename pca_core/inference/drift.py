"""Serial dependence: whether the rows form a time series, which resampling assumes they do not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import in_memory
from pca_core.data.features import is_number_type
from pca_core.data.labels import TIME, date_readings
from pca_core.data.limits import FIRST_PLOT_SAMPLE
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import prepare
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.reading.roles import suggested_role, suggested_roles
from pca_core.steps.recipe import Recipe, cleaning

# Fewer rows can line up by chance.
_MIN_ROWS_FOR_DRIFT = 20
# The search is bounded: a sample of so many columns, along a clock among the first labels.
_MOST_COLUMNS = 500
_MOST_LABELS = 30
# The thresholds are conventions, meant to flag only a drift that is plain to see.
# Half the mean squared step, over the variance: 1 for independent rows, near 0 for a drift.
_SMOOTH = 0.3
# A random walk moves twice as far in four steps as in one, and independent rows no farther.
_FARTHER = 1.4
# A table drifts if this share of its columns do.
_SHARE_DRIFTING = 0.3
# Where times repeat, each series has this many rows on average.
_SHORTEST_RUN = 6


@dataclass(frozen=True, eq=False)
class Clock:
    """A column of times, and the `order` that it gives some rows.

    `runs` numbers their series, of which each subject has its own. Where a time `repeats` within
    a subject, or in a table without any, the rows stay in the file's order.
    `column` is None where the rows' names are the times. `order_by` names the column to sort by,
    if the file's order is not the clock's.
    """

    name: str
    column: str | None
    order: Array
    runs: Array
    repeats: bool
    order_by: str | None = None


@dataclass(frozen=True)
class Drift:
    """The columns in which each row is close to the one before it along a clock."""

    columns: tuple[str, ...]
    clock: Clock


def _ranks(column: pd.Series) -> list[Array]:
    """Rank the times, with NaN where missing. Dates that read two ways get both rankings."""
    readings = [column] if is_number_type(column.dtype) else date_readings(column)
    return [each.rank(method="dense").to_numpy(float, na_value=np.nan) for each in readings]


@cached(1)
def _times(data: Dataset) -> list[tuple[str | None, Array]]:
    """Rank the rows by each column of times, and then by their names (None) if those are times."""
    names = [name for name in data.labels[:_MOST_LABELS] if data.row_labels.role(name) == TIME]
    names += [name for name, role in suggested_roles(data).items() if role == TIME]
    columns: dict[str | None, pd.Series] = {name: data.frame[name] for name in names}
    index = data.frame.index
    if not is_number_type(index.dtype) or (
        index.name and suggested_role(str(index.name), index.to_numpy(float)) == TIME
    ):
        columns[None] = index.to_series()
    return [(name, ranks) for name, column in columns.items() for ranks in _ranks(column)]


def _clocks(data: Dataset, positions: Array) -> Iterator[Clock]:
    """Yield each way in which a column of times orders these rows, within any subjects."""
    n = len(positions)
    subjects = data.subjects(positions)
    series = np.zeros(n, int) if subjects is None else subjects
    if n < _SHORTEST_RUN * (series.max(initial=0) + 1):
        return
    grouped = np.argsort(series, kind="stable")
    same = np.diff(series[grouped]) == 0
    for column, ranks in _times(data):
        times = ranks[positions]
        if np.isnan(times).any():
            continue
        name = column or str(data.frame.index.name or "the rows' dates")
        steps = np.diff(times[grouped])
        order = np.lexsort((times, series))
        if np.diff(times[order])[same].all():
            rising, falling = np.all(steps[same] > 0), np.all(steps[same] < 0)
            order_by = None if rising else column
            if order_by or rising or falling:
                yield Clock(name, column, order, series[order], False, order_by)
            continue
        for restarts in (~same | (steps <= 0), ~same | (steps >= 0)):
            if (restarts.sum() + 1) * _SHORTEST_RUN <= n:
                yield Clock(name, column, grouped, np.cumsum(np.append(0, restarts)), True)


def find_clock(data: Dataset, positions: Array) -> Clock | None:
    """Return the first clock that puts these rows in order, within any subjects."""
    return next((clock for clock in _clocks(data, positions) if not clock.repeats), None)


def has_clock(data: Dataset, positions: Array) -> bool:
    """Whether these rows are one series: each has a time of its own."""
    return any(not (clock.repeats or clock.runs.any()) for clock in _clocks(data, positions))


def _drifts(z: Array, runs: Array) -> Array:
    """Flag the standardized columns that wander or follow a linear trend within the runs."""
    near, far = (np.abs(z[lag:] - z[:-lag])[runs[lag:] == runs[:-lag]] for lag in (1, 4))
    if not len(far):
        return np.zeros(z.shape[1], bool)
    wanders = np.quantile(far, 0.6, axis=0) > _FARTHER * np.quantile(near, 0.6, axis=0)
    jitter = np.mean(near**2, axis=0) / 2
    time = np.linspace(-1, 1, len(z))
    variance = z.var(axis=0)
    off_line = variance - (time @ z / len(z)) ** 2 / time.var()
    follows_line = (off_line < 1.2 * jitter) & (variance > 3 * jitter)
    return np.asarray((jitter < _SMOOTH) & (wanders | follows_line))


@cached(8)
def _find(data: Dataset, recipe: Recipe) -> Drift | None:
    rows = prepare(data, recipe)
    if rows.moments.count < _MIN_ROWS_FOR_DRIFT or not _times(data):
        return None
    counters = suggested_roles(data)
    measured = np.flatnonzero((rows.moments.sd > 0) & [n not in counters for n in rows.features])
    some = measured[sample_rows(len(measured), _MOST_COLUMNS)]
    first = slice(FIRST_PLOT_SAMPLE.rows(len(data.features)))
    for clock in sorted(_clocks(data, rows.positions), key=lambda clock: clock.repeats):
        z = (rows.take(clock.order[first]) - rows.moments.mean)[:, some] / rows.moments.sd[some]
        drifting = _drifts(z, clock.runs[first])
        if drifting.sum() >= max(_SHARE_DRIFTING * len(some), min(2, len(some)), 1):
            return Drift(tuple(rows.features[j] for j in some[drifting]), clock)
    return None


def drift(fitted: Fit) -> Drift | None:
    """Return the columns that drift over time, if many do.

    It takes a column of times: without one, rows that resemble their neighbors may only be sorted.
    """
    if fitted.rows.previous is not None:
        return None
    return _find(in_memory(fitted.data), cleaning(fitted.recipe))


def drifting_columns(fitted: Fit) -> tuple[str, ...]:
    return found.columns if (found := drift(fitted)) else ()
