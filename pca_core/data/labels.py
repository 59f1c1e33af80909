"""What describes the rows: any column, taken as groups or as an amount."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pca_core.arguments import ByColumn, Choice, Kind, Names
from pca_core.data.cache import Cache, cached
from pca_core.data.dates import ambiguous_dates, date_readings
from pca_core.data.features import is_number_type
from pca_core.data.names import BLANK, NA, as_text
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.wording import listing

MEASUREMENT, ROW_NAME = "measurement", "row name"
GROUPS, AMOUNT, ID, TIME, GUESS = "groups", "amount", "id", "time", "guess"
# Any numbers are groups up to the first number of distinct values, and whole ones that repeat up
# to the second.
_FEW_LEVELS = 4
_MOST_LEVELS = 20
# Groups that count 1, 2, 3 use at least this share of the numbers up to their last.
_COUNTED = 0.8

# The missing-value codes of each column that has any.
Codes = Mapping[str, Collection[float]]


@dataclass(frozen=True)
class LabelRoles(Kind):
    """The names of labels, or a dict that gives each its role."""

    def checked(self, value: Any, name: str) -> Collection[str]:
        if not isinstance(value, Mapping):
            return Names().checked(value, name)
        roles = ByColumn(Choice((GROUPS, AMOUNT, ID, TIME, GUESS))).checked(value, name)
        return roles if set(roles.values()) - {GUESS} else tuple(roles)


def roles_of(labels: Collection[str], names: Collection[str] | None = None) -> dict[str, str]:
    """Give each of the `names`, by default all `labels`, the role that `labels` has for it."""
    given = labels if isinstance(labels, Mapping) else {}
    return {name: given.get(name, GUESS) for name in (labels if names is None else names)}


def _are_codes(numbers: pd.Series) -> bool:
    """Whether numbers look like codes for groups, and not like measurements."""
    sizes = numbers.value_counts()
    if len(sizes) <= _FEW_LEVELS:
        return True
    if (numbers % 1 != 0).any():
        return False
    counts_up = numbers.min() in (0, 1) and len(sizes) >= _COUNTED * numbers.max()
    repeat = 2 * sizes[sizes > 1].sum() > len(numbers)
    return bool((counts_up and repeat) or len(sizes) <= min(_MOST_LEVELS, len(numbers) / 2))


class RowLabels:
    """The columns of a table, of one partition, or of new rows.

    `roles` says of some labels whether they are groups, an amount, an ID or a time. `codes` has
    the numbers that stand for a missing value in some columns, which `column` then leaves empty.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        features: Collection[str] = (),
        roles: Mapping[str, str] | None = None,
        codes: Codes | None = None,
    ) -> None:
        self.frame = frame
        self.cache = Cache(self)
        self._features = features
        self._roles = roles or {}
        self.codes = codes or {}

    def column(self, name: str) -> pd.Series:
        if name not in self.frame.columns:
            labels = self.frame.columns.difference(self._features, sort=False)
            raise InputError(
                f"There is no column {name}. The labels are: {listing(labels, 6) or 'none'}."
            )
        column = self.frame[name]
        return column.mask(column.isin(self.codes[name])) if name in self.codes else column

    def with_codes(self, codes: Codes) -> "RowLabels":
        """Return these labels with the missing-value codes read as missing."""
        return RowLabels(self.frame, self._features, self._roles, codes) if codes else self

    @cached(16)
    def text(self, name: str) -> pd.Series:
        """A column in the form in which recipes name its values."""
        return as_text(self.column(name))

    def values_named(self, name: str, wanted: Collection[str]) -> list[str]:
        """Return the texts that a recipe means. NA is the missing values, unless it is a group."""
        is_missing = NA in wanted and not (self.text(name) == NA).any()
        return [BLANK if is_missing and text == NA else text for text in wanted]

    @cached(8)
    def _factorized(self, name: str) -> tuple[Array, Array]:
        codes, levels = pd.factorize(self.text(name))
        return codes, levels.to_numpy(object)

    def groups(self, name: str, positions: Array) -> tuple[Array, Array]:
        """Number these rows' groups from 0, and return the groups' names too."""
        codes, levels = self._factorized(name)
        inner, present = pd.factorize(codes[positions])
        return inner, levels[present]

    @cached(64)
    def _date_readings(self, name: str) -> list[pd.Series]:
        return [] if name in self._features else date_readings(self.column(name))

    def dates(self, name: str) -> pd.Series | None:
        """The column as timestamps, if it holds dates. Refuses those that read two ways."""
        readings = self._date_readings(name)
        if len(readings) > 1:
            raise ambiguous_dates(name, self.column(name))
        return readings[0] if readings else None

    def is_given(self, name: str, role: str) -> bool:
        """Whether the label was given this role, as opposed to one that its values suggest."""
        return self._roles.get(name) == role

    def with_frame(self, frame: pd.DataFrame, roles: Mapping[str, str]) -> "RowLabels":
        """These labels for a frame with more columns, or with other roles for some."""
        return RowLabels(frame, self._features, {**self._roles, **roles})

    def is_guessed(self, name: str) -> bool:
        """Whether the label holds numbers or dates, and nobody said groups or amount."""
        if name in self._features or self._roles.get(name) in (GROUPS, AMOUNT):
            return False
        return is_number_type(self.column(name).dtype) or bool(self._date_readings(name))

    @cached(64)
    def is_continuous(self, name: str) -> bool:
        """Tell whether a column is quantitative.

        Features and dates are amounts. So is a numeric label, unless it looks like codes.
        """
        if not self.is_guessed(name):
            return name in self._features or self._roles.get(name) == AMOUNT
        if readings := self._date_readings(name):
            return len(readings) == 1
        numbers = self.column(name).dropna()
        if self._roles.get(name) == ID and not numbers.is_unique:
            return False
        return not _are_codes(numbers)

    @cached(64)
    def role(self, name: str) -> str:
        """A label's role: as it was given, or else as its values suggest."""
        if (given := self._roles.get(name, GUESS)) != GUESS:
            return given
        if self._date_readings(name):
            return TIME
        if self.is_continuous(name):
            return AMOUNT
        return ID if self.text(name).is_unique else GROUPS

    def roles(self, names: Collection[str]) -> dict[str, str]:
        """The labels' roles for a table made from this one, whose rows could suggest others."""
        roles = {name: AMOUNT if self.is_continuous(name) else GROUPS for name in names}
        return roles | {n: self._roles[n] for n in names if self._roles.get(n) in (ID, TIME)}

    def amounts(self, name: str, positions: Array) -> Array:
        """Return a column's values at `positions` as floats: NaN for gaps, and dates in days."""
        column = self.column(name).iloc[positions]
        if (dates := self.dates(name)) is not None:
            column = (dates.iloc[positions] - pd.Timestamp(0, tz=dates.dt.tz)) / pd.Timedelta(
                days=1
            )
        amounts = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(amounts), np.nan, amounts)
