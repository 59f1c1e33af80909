"""Labels, the columns that describe the rows: their roles, and their values as groups, numbers or
dates.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pca_core.arguments import ByColumn, Choice, Kind, Names
from pca_core.data.cache import Cache, cached
from pca_core.data.features import is_number_type
from pca_core.data.names import BLANK, NA, as_text, in_words
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.association import by_amount, by_groups
from pca_core.numerics.design import Design, Predictor
from pca_core.wording import listing

MEASUREMENT, ROW_NAME = "measurement", "row name"
GROUPS, AMOUNT, ID, TIME, GUESS = "groups", "amount", "id", "time", "guess"
# These three are conventions. A numeric label is groups if it has at most `_FEW_LEVELS` distinct
# values, or at most `_MOST_LEVELS` whole numbers that repeat.
_FEW_LEVELS = 4
_MOST_LEVELS = 20
# Groups that count 1, 2, 3 use at least this share of the numbers up to their last.
_SHARE_OF_CODES_USED = 0.8
# The name of a column of occasions, as lowercase words with a space between them.
_OCCASION = re.compile(
    r"(.* )?(year|yr|quarter|qtr|month|week|weekday|day|date|hour|time|timepoint|period|season"
    r"|visit|wave|session)( ?(id|no|nr|num|number|code|name|#))?|t|time point"
)

# The missing-value codes of each column that has any.
Codes = Mapping[str, Collection[float]]


@dataclass(frozen=True)
class LabelRoles(Kind):
    """Checks the `labels` argument: a list of names, or a dict that gives each its role."""

    def checked(self, value: Any, name: str) -> Collection[str]:
        if not isinstance(value, Mapping):
            return Names().checked(value, name)
        roles = ByColumn(Choice((GROUPS, AMOUNT, ID, TIME, GUESS))).checked(value, name)
        return roles if set(roles.values()) - {GUESS} else tuple(roles)


def roles_of(labels: Collection[str], names: Collection[str] | None = None) -> dict[str, str]:
    """Return the role that `labels` declares for each of `names`, or `GUESS` if none.

    By default the names are all the labels.
    """
    given = labels if isinstance(labels, Mapping) else {}
    return {name: given.get(name, GUESS) for name in (labels if names is None else names)}


def _are_codes(numbers: pd.Series) -> bool:
    """Whether numbers look like codes for groups, and not like measurements."""
    sizes = numbers.value_counts()
    if len(sizes) <= _FEW_LEVELS:
        return True
    if (numbers % 1 != 0).any():
        return False
    counts_up = numbers.min() in (0, 1) and len(sizes) >= _SHARE_OF_CODES_USED * numbers.max()
    repeat = 2 * sizes[sizes > 1].sum() > len(numbers)
    return bool((counts_up and repeat) or len(sizes) <= min(_MOST_LEVELS, len(numbers) / 2))


class RowLabels:
    """The columns of a table, of a Dask partition or of new rows, read as labels.

    `roles` holds the declared roles: groups, amount (continuous), ID or time. `codes` holds, by
    column, the numbers that stand for a missing value.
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

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit."""
        return self.frame, self.cache

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The columns that are no features."""
        return tuple(self.frame.columns.difference(self._features, sort=False))

    def column(self, name: str) -> pd.Series:
        """Return a column, with its missing-value codes read as missing."""
        if name not in self.frame.columns:
            raise InputError(
                f"There is no column {name}. The labels are: {listing(self.names, 6) or 'none'}."
            )
        column = self.frame[name]
        return column.mask(column.isin(self.codes[name])) if name in self.codes else column

    def with_codes(self, codes: Codes) -> "RowLabels":
        """Return these labels with the missing-value codes read as missing."""
        return RowLabels(self.frame, self._features, self._roles, codes) if codes else self

    @cached(16)
    def text(self, name: str) -> pd.Series:
        """Return a column as text, in the form in which recipes name its values."""
        return as_text(self.column(name))

    def values_named(self, name: str, wanted: Collection[str]) -> list[str]:
        """Translate the group names in a recipe to the column's text.

        NA means the missing values, unless the column has a group called NA.
        """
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
        """Return whether the label's values must decide if it is groups or continuous."""
        if name in self._features or self._roles.get(name) in (GROUPS, AMOUNT):
            return False
        return is_number_type(self.column(name).dtype) or bool(self._date_readings(name))

    @cached(64)
    def is_continuous(self, name: str) -> bool:
        """Return whether a column is continuous, as opposed to groups.

        Features and dates are continuous. So is a numeric label, unless it looks like codes.
        """
        if not self.is_guessed(name):
            return name in self._features or self._roles.get(name) == AMOUNT
        if readings := self._date_readings(name):
            return len(readings) == 1
        numbers = self.column(name).dropna()
        if self._roles.get(name) == ID and not numbers.is_unique:
            return False
        return not _are_codes(numbers)

    def names_occasions(self, name: str) -> bool:
        """Return whether a column is called a visit, a season or the like, and its values recur."""
        if not _OCCASION.fullmatch(in_words(name)):
            return False
        return bool(2 * self.text(name).nunique() <= len(self.frame))

    @cached(64)
    def role(self, name: str) -> str:
        """Return a label's role: as declared or decided in reading, or else by its values."""
        if (given := self._roles.get(name, GUESS)) != GUESS:
            return given
        if self._date_readings(name) or self.names_occasions(name):
            return TIME
        if self.is_continuous(name):
            return AMOUNT
        return ID if self.text(name).is_unique else GROUPS

    def roles(self, names: Collection[str]) -> dict[str, str]:
        """Return roles that keep these labels as they are in a table made from this one.

        A sample of the rows could otherwise suggest other roles.
        """
        roles = {name: AMOUNT if self.is_continuous(name) else GROUPS for name in names}
        return roles | {n: self._roles[n] for n in names if self._roles.get(n) in (ID, TIME)}

    def amounts(self, name: str, positions: Array) -> Array:
        """Return a column's values at `positions` as floats: NaN if missing, dates in days."""
        column = self.column(name).iloc[positions]
        if (dates := self.dates(name)) is not None:
            epoch = pd.Timestamp(0, tz=dates.dt.tz)
            column = (dates.iloc[positions] - epoch) / pd.Timedelta(days=1)
        amounts = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(amounts), np.nan, amounts)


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


def _parse_dates(texts: Iterable[str]) -> list[pd.DatetimeIndex]:
    """Parse as ISO 8601, or else month-first and day-first. What does not parse is NaT."""
    # Both orders are strict only with a year of four digits.
    texts = [re.sub("[- ]Q", "Q", _SHORT_YEAR.sub(_with_century, text)) for text in texts]
    with warnings.catch_warnings(action="ignore"):
        parse = partial(pd.to_datetime, texts, errors="coerce", utc=True)
        iso = parse(format="ISO8601")
        return [parse(dayfirst=False), parse(dayfirst=True)] if iso.hasnans else [iso]


def date_readings(column: pd.Series) -> list[pd.Series]:
    """Return each valid reading of a column as dates.

    There is none if it holds no dates, and there are two if both month-first and day-first parse.
    """
    if column.dtype.kind == "M":
        return [column]
    if not _DATE.fullmatch(as_text(column.iloc[[column.notna().argmax()]]).iloc[0]):
        return []
    codes, texts = pd.factorize(as_text(column).replace([BLANK, ""], None))
    if not all(map(_DATE.fullmatch, texts)):
        return []
    readings = [dates for dates in _parse_dates(texts) if not dates.hasnans]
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
    readings = _parse_dates(column)
    ranks = [pd.factorize(dates, sort=True)[0] + 1 for dates in readings if not dates.hasnans]
    if not ranks:
        raise InputError(
            f"{name} cannot order the rows: {column[readings[-1].isna()].iloc[0]} is not a date "
            "like the others. Write dates as 2024-03-31, or use the file's order."
        )
    if not np.array_equal(ranks[0], ranks[-1]):
        raise ambiguous_dates(name, column)
    return np.asarray(ranks[0])


@dataclass(frozen=True, eq=False)
class Variable:
    """A categorical or continuous variable, to be related to the components.

    `known` marks the rows that have a value. For those rows, `values` holds the number, or the
    index of the group in `levels`. A continuous variable has no `levels`.
    """

    name: str
    known: Array
    values: Array
    levels: Array | None

    @property
    def freedom(self) -> int:
        """The variable's degrees of freedom; 0 if it never varies."""
        if self.levels is not None:
            return max(len(self.levels) - 1, 0)
        return int(len(self.values) > 0 and np.ptp(self.values) > 0)

    def on(self, design: Design) -> Predictor:
        """Combine the variable with the design of all rows, for a permutation test."""
        return design.take(self.known).predictor(self.values, self.levels is not None)

    def explains(self, columns: Array) -> Array:
        """Return the R² of each column on this variable. `columns` covers all rows."""
        if self.levels is None:
            return by_amount(columns[self.known], self.values)
        return by_groups(columns[self.known], self.values)


def variable(labels: RowLabels, name: str, positions: Array) -> Variable:
    """Return the column `name`, at these row positions, as a `Variable`."""
    if labels.is_continuous(name):
        amounts = labels.amounts(name, positions)
        known = ~np.isnan(amounts)
        return Variable(name, known, amounts[known], None)
    groups, levels = labels.groups(name, positions)
    known = ~np.isin(groups, np.flatnonzero((levels == BLANK) | (levels == "")))
    if not known.all():
        groups, levels = labels.groups(name, positions[known])
    return Variable(name, known, groups, levels)


_KINDS_OF_TEXT = ("string", "mixed", "mixed-integer", "categorical")
_TEXTS_TRIED = 500
_COLUMNS_TRIED = 300
# A scale of answers has at most this many, and at least this many questions share it.
_MOST_ANSWERS = 9
_FEWEST_QUESTIONS = 3
_MOST_GROUPS_SPELL_CHECKED = 1_000
# An answer on a usual rating scale starts or ends with one of these words.
_GRADES = (
    r"((dis)?(agree|approve|satisfied)|(un)?(likely|important|favou?rable|happy)"
    r"|neutral|never|rarely|seldom|sometimes|often|usually|always|poor|fair|good|excellent"
    r"|not at all|slightly|somewhat|moderately|very|extremely|low|medium|high|mild|moderate|severe)"
)
_GRADE = re.compile(rf"(?i)\W*((\w+\W+){{0,3}}{_GRADES}|{_GRADES}(\W+\w+){{1,3}})\W*")


def _some_texts(frame: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Yield the name of each text column, and a sample of its values."""
    some = frame.iloc[sample_rows(len(frame), _TEXTS_TRIED), :_COLUMNS_TRIED]
    for name, column in some.items():
        if pd.api.types.infer_dtype(column, skipna=True) in _KINDS_OF_TEXT:
            yield name, column.dropna().astype(object).map(str)


def numbers_as_text(frame: pd.DataFrame, notes: Sequence[str]) -> str:
    """A note on the columns that hold numbers as text, unless reading has explained them."""
    if any("is a label, because" in note for note in notes):
        return ""
    names = [
        name
        for name, texts in _some_texts(frame)
        if not isinstance(frame[name].dtype, pd.CategoricalDtype)
        and not any(name in note for note in notes)
        and 2 * pd.to_numeric(texts, errors="coerce").notna().sum() > len(texts)
    ]
    if len(names) > 1:
        return f"{listing(names)} hold mostly numbers, but as text, so they are labels."
    return f"{names[0]} holds mostly numbers, but as text, so it is a label." if names else ""


def near_identical_groups(labels: pd.DataFrame) -> str:
    """A note on the groups whose names differ only in letter case, spaces or a final period."""
    found = []
    for name, column in labels.iloc[:, :_COLUMNS_TRIED].items():
        if pd.api.types.infer_dtype(column, skipna=True) not in ("string", "categorical"):
            continue
        groups = column.dropna().unique()
        if len(groups) > _MOST_GROUPS_SPELL_CHECKED:
            continue
        spellings = defaultdict(list)
        for group in map(str, groups):
            spellings[" ".join(group.casefold().split()).rstrip(". ")].append(f"“{group}”")
        found += [f"{listing(alike)} in {name}" for alike in spellings.values() if len(alike) > 1]
    if not found:
        return ""
    more = f"; and {len(found) - 3:,} more" if len(found) > 3 else ""
    return (
        f"Kept as separate groups, though spelled almost alike: {'; '.join(found[:3])}{more}. "
        "If they mean the same, correct the file."
    )


def _is_scale(answers: set[str]) -> bool:
    """Return whether a column's distinct answers look like a rating scale."""
    graded = sum(bool(_GRADE.fullmatch(answer.strip())) for answer in answers)
    return len(answers) <= _MOST_ANSWERS and graded >= max(len(answers) / 2, 2)


def answers_in_words(frame: pd.DataFrame) -> str:
    """A sentence on the columns that hold an ordered scale, such as Disagree to Agree."""
    answers = {name: set(texts) for name, texts in _some_texts(frame)}
    names = [name for name, found in answers.items() if _is_scale(found)]
    uses = Counter(word for name in names for word in sorted(answers[name]))
    shared = [word for word, _ in uses.most_common() if _GRADE.fullmatch(word.strip())]
    if len(names) < min(_FEWEST_QUESTIONS, max(frame.shape[1] - 1, 2)):
        return ""
    examples = listing(f"“{word}”" for word in shared[:2])
    return (
        f"{listing(names)} hold answers in words, such as {examples}. A PCA needs numeric codes "
        "for them, such as 1 to 5: recode them in the file."
    )
