"""What describes the rows: any column, taken as groups or as an amount."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pca_core.data.cache import Cache, Shelf
from pca_core.data.names import as_text
from pca_core.data.numbers import is_number_type
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.wording import listing

# A numeric label is an amount above the first number of distinct values, and never up to the
# second.
_MOST_LEVELS = 20
_FEW_LEVELS = 4
_TEXTS = Cache(16)
_GROUPS = Cache(8)
_AMOUNTS = Cache(64)


def _is_measured(numbers: pd.Series) -> bool:
    """Whether numbers look measured, and not like codes for groups."""
    levels = numbers.nunique()
    if levels <= _FEW_LEVELS:
        return False
    return bool(levels > min(_MOST_LEVELS, len(numbers) / 2) or (numbers % 1 != 0).any())


class RowLabels:
    """The columns of a table, of one partition, or of new rows."""

    def __init__(self, frame: pd.DataFrame, features: Collection[str] = ()) -> None:
        self.frame = frame
        self.shelf = Shelf()
        self._features = features

    def column(self, name: str) -> pd.Series:
        if name not in self.frame.columns:
            labels = self.frame.columns.difference(self._features, sort=False)
            raise InputError(
                f"There is no column {name}. The labels are: {listing(labels, 6) or 'none'}."
            )
        return self.frame[name]

    def text(self, name: str) -> pd.Series:
        """A column in the form in which recipes name its values."""
        return _TEXTS.get(self, name, lambda: as_text(self.column(name)))

    def groups(self, name: str, positions: Array) -> tuple[Array, Array]:
        """These rows' groups, numbered from 0, and the groups' names."""

        def number() -> tuple[Array, Array]:
            codes, levels = pd.factorize(self.text(name))
            return codes, levels.to_numpy(object)

        codes, levels = _GROUPS.get(self, name, number)
        inner, present = pd.factorize(codes[positions])
        return inner, levels[present]

    def is_amount(self, name: str) -> bool:
        """Features and dates are amounts. So is a numeric label, unless it looks like codes."""
        column = self.column(name)
        if name in self._features or column.dtype.kind == "M":
            return True
        if not is_number_type(column.dtype):
            return False
        return _AMOUNTS.get(self, name, lambda: _is_measured(column.dropna()))

    def amounts(self, name: str, positions: Array) -> Array:
        """These rows' values as floats, with NaN for gaps. Dates count in days."""
        column = self.column(name).iloc[positions]
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
        amounts = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(amounts), np.nan, amounts)
