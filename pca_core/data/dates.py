"""Columns of dates, whether they are timestamps or text."""

import re
import warnings
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from pca_core.data.names import BLANK, as_text
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# A date has at least a year and a month or a quarter, so that 22-23 and May are none.
_DATE = re.compile(
    rf"(?i)(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d)?\d\d|(19|20)\d{{6}}"
    rf"|(\d\d?[- /]?)?{_MONTH}[- /]?(\d\d?,? )?\d{{4}}|\d\d?[- /]{_MONTH}[- /]\d\d"
    r"|(19|20)\d\d[-/]\d\d|\d\d?/(19|20)\d\d|\d{4}[- ]?Q[1-4])([ T]\d\d?:\d\d.*)?"
)
_SHORT_YEAR = re.compile(r"^(\d\d?[-/. ]\w+[-/. ])(\d\d)\b")
# As in POSIX, two-digit years from here on are in the 1900s.
_PIVOT_YEAR = 69


def _with_century(date: re.Match[str]) -> str:
    return f"{date[1]}{19 if int(date[2]) >= _PIVOT_YEAR else 20}{date[2]}"


def _parse(texts: Iterable[str]) -> list[pd.DatetimeIndex]:
    """Parse as ISO 8601, or else month-first and day-first. What does not parse is NaT."""
    # Both orders are strict only with a year of four digits.
    texts = [re.sub("[- ]Q", "Q", _SHORT_YEAR.sub(_with_century, text)) for text in texts]
    with warnings.catch_warnings(action="ignore"):
        parse = partial(pd.to_datetime, texts, errors="coerce", utc=True)
        iso = parse(format="ISO8601")
        return [parse(dayfirst=False), parse(dayfirst=True)] if iso.hasnans else [iso]


def date_readings(column: pd.Series) -> list[pd.Series]:
    """Read a column as dates: in no way, in one, or both month-first and day-first."""
    if column.dtype.kind == "M":
        return [column]
    if not _DATE.fullmatch(as_text(column.iloc[[column.notna().argmax()]]).iloc[0]):
        return []
    codes, texts = pd.factorize(as_text(column).replace([BLANK, ""], None))
    if not all(map(_DATE.fullmatch, texts)):
        return []
    readings = [dates for dates in _parse(texts) if not dates.hasnans]
    if readings and readings[0].equals(readings[-1]):
        readings = readings[:1]
    return [pd.Series(dates.take(codes, fill_value=pd.NaT), column.index) for dates in readings]


def ambiguous_dates(name: str, column: pd.Series) -> InputError:
    return InputError(
        f"The dates in {name}, such as {column.dropna().iloc[0]}, could be day-first or "
        "month-first. Write them as 2024-03-31."
    )


def date_ranks(column: pd.Series, name: str) -> Array:
    """Rank dates written as text. Day-first and month-first readings must agree on the order."""
    readings = _parse(column)
    ranks = [pd.factorize(dates, sort=True)[0] + 1 for dates in readings if not dates.hasnans]
    if not ranks:
        raise InputError(
            f"{name} cannot order the rows: {column[readings[-1].isna()].iloc[0]} is not a date "
            "like the others. Write dates as 2024-03-31, or use the file's order."
        )
    if not np.array_equal(ranks[0], ranks[-1]):
        raise ambiguous_dates(name, column)
    return np.asarray(ranks[0])
