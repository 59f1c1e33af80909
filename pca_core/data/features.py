"""A table's numeric columns, read by position."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pca_core.numerics.arrays import Array

_NUMERIC_NAME = re.compile(r"([-+]?\d+(?:[.,]\d+)?)\s*(\D.*)?")
_FEWEST_ORDERED_COLUMNS = 8
# A step along the axis this many times its neighbors is a missing band.
_MISSING_BAND_RATIO = 4
# Under this share of the columns, picking them first is faster than picking the rows first.
_FEW_COLUMNS = 0.25


def is_number_type(dtype: Any) -> bool:
    return bool(dtype.kind in "iuf")


def is_whole(values: Array) -> bool:
    """Return whether all values are whole numbers. The first few nearly always settle it."""
    return all(np.array_equal(part, np.rint(part)) for part in (values[:100], values))


def single_precision(frame: pd.DataFrame) -> frozenset[str]:
    """The columns that are stored as 32-bit floats."""
    kinds = frame.dtypes
    narrow = [dtype for dtype in kinds.unique() if dtype.kind == "f" and dtype.itemsize == 4]
    if not narrow:
        return frozenset()
    return frozenset(name for name, dtype in kinds.items() if dtype in narrow)


def floats(frame: pd.DataFrame) -> Array:
    try:
        return np.asarray(frame.to_numpy(float))
    except (TypeError, ValueError):  # A nullable column with a missing value.
        return np.asarray(frame.to_numpy(float, na_value=np.nan))


def axis_of(names: Sequence[str]) -> Array | None:
    """Parse column names such as 400 nm as numbers; None unless all have the same unit."""
    parts = []
    for name in names:
        match = _NUMERIC_NAME.fullmatch(name)
        if not match:
            return None
        parts.append(match.groups())
    if len({unit for _, unit in parts}) != 1:
        return None
    return np.array([float(value.replace(",", ".")) for value, _ in parts])


def is_monotonic(axis: Array) -> bool:
    before, after = axis[:-1], axis[1:]
    return bool(np.all(before < after) or np.all(before > after))


def looks_ordered(axis: Array | None) -> bool:
    """Whether an axis holds rising or falling numbers, as wavelengths do."""
    if axis is None or len(axis) < _FEWEST_ORDERED_COLUMNS:
        return False
    # 0, 1, 2, ... is what pandas calls columns that have no names.
    return is_monotonic(axis) and not np.array_equal(axis, np.arange(len(axis)))


def _rows_of(frame: pd.DataFrame, rows: slice | Array) -> Array:
    if isinstance(rows, slice) or not len(rows) or np.ptp(rows) > 2 * len(rows):
        return floats(frame.iloc[rows])
    # For rows that lie close together, NumPy picks from a slice faster than pandas does.
    start = rows.min()
    return np.asarray(floats(frame.iloc[start : rows.max() + 1]).T.take(rows - start, 1).T)


@dataclass(frozen=True, eq=False)
class FeatureValues:
    """The features of a table.

    `n_missing` counts each one's missing values, and `single` names those stored as 32-bit floats.
    `among_numeric` is each one's position among the numeric columns, empty ones included.
    """

    frame: pd.DataFrame
    n_missing: Array
    among_numeric: Array
    single: frozenset[str]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.frame.columns.tolist())

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    def read(self, rows: slice | Array, columns: Array | None = None) -> Array:
        """Return values by position, with NaN where missing. It may be a read-only view."""
        if columns is None or len(columns) == len(self.names):
            return _rows_of(self.frame, rows)
        if len(columns) < _FEW_COLUMNS * len(self.names) and not isinstance(rows, slice):
            return _rows_of(self.frame.iloc[:, columns], rows)
        return _rows_of(self.frame, rows).T[columns].T

    @cached_property
    def axis(self) -> Array | None:
        return axis_of(self.names)

    @cached_property
    def numbered(self) -> dict[str, float]:
        """The features that are named by a number with one unit, and those numbers."""
        names = [name for name in self.names if _NUMERIC_NAME.fullmatch(name)]
        axis = axis_of(names)
        return {} if axis is None else dict(zip(names, axis.tolist(), strict=True))

    def along(self, ordered: bool) -> Array:
        """Return an index for each feature, such that true neighbors are 1 apart.

        Smoothing and derivatives must not reach across an empty column, or across a band that the
        file leaves out, so the index skips a number there.
        """
        if not ordered or self.axis is None or len(self.names) <= 2:
            return self.among_numeric
        steps = np.abs(np.diff(self.axis))
        around = np.pad(steps, 1)
        jumps = steps > _MISSING_BAND_RATIO * np.maximum(around[:-2], around[2:])
        return np.asarray(self.among_numeric + np.cumsum([0, *jumps]))
