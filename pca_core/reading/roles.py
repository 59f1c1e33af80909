"""Guesses which numeric columns describe the rows, and are no measurements.

A measurement that is set aside is as wrong as an ID that is fitted. So a name counts only where the
values agree with it, and values alone count only where no measurement would look like them. Weaker
evidence is for `possible_role`, which the data check asks about and nothing acts on.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import NAME_GROUPS, Dataset, Guesses, Naming, rows_are_numbered
from pca_core.data.features import is_whole
from pca_core.data.labels import AMOUNT, GROUPS, GUESS, ID, TIME, date_readings, roles_of
from pca_core.data.names import NA, in_words
from pca_core.numerics.arrays import Array
from pca_core.reading.columns import EVERY
from pca_core.reading.options import Decisions, ReadOptions
from pca_core.reading.table import best_names, group_pattern, names_from
from pca_core.wording import count, listing

# NA in a text label: a missing value, as R writes one, or the code of a region.

_REGIONS = frozenset({"EU", "EMEA", "APAC", "LATAM"})
# The two-letter codes of ISO 3166, as each first letter with its second letters, and UK.
_SECOND_LETTERS = (
    "A:DEFGILMOQRSTUWXZ B:ABDEFGHIJLMNOQRSTVWYZ C:ACDFGHIKLMNORUVWXYZ D:EJKMOZ E:CEGHRST F:IJKMOR "
    "G:ABDEFGHILMNPQRSTUWY H:KMNRTU I:DELMNOQRST J:EMOP K:EGHIMNPRWYZ L:ABCIKRSTUVY "
    "M:ACDEFGHKLMNOPQRSTUVWXYZ N:CEFGILOPRUZ O:M P:AEFGHKLMNRSTWY Q:A R:EOSUW "
    "S:ABCDEGHIJKLMNORSTVXYZ T:CDFGHJKLMNORTVWZ U:AGKMSYZ V:ACEGINU W:FS Y:ET Z:AMW"
)
_COUNTRIES = frozenset(each[0] + last for each in _SECOND_LETTERS.split() for last in each[2:])
_LEAST_SHARE_OF_COUNTRIES = 0.9


def _holds_regions(column: pd.Series) -> bool:
    """Return whether the other values are codes beside which NA is North America or Namibia."""
    others = set(column.dropna().unique()) - {NA}
    countries = len(others & _COUNTRIES)
    return bool(others & _REGIONS) or countries >= max(2, _LEAST_SHARE_OF_COUNTRIES * len(others))


def labels_with_na(data: Dataset, spared: Collection[str]) -> list[str]:
    """Return the text labels in which NA is a missing value, apart from the `spared`."""
    columns = ((name, data.frame[name]) for name in data.labels if name not in spared)
    return [
        name
        for name, column in columns
        if column.dtype == "str" and (column == NA).any() and not _holds_regions(column)
    ]


# The roles of numeric columns.

# The patterns match a whole name, as lowercase words with a space between them.
_NUMBER = r"(no|nr|num|number|#)"
_ID = re.compile(
    r"(.* )?(id|idx|identifier|fips|zip|zipcode|postcode|(zip|postal|post) code)|id .*"
    rf"|row ?names?|unnamed 0|(row|serial|record) ?{_NUMBER}"
)
# Such a name is an ID only if its values look like keys: `school` may be years of schooling.
_UNIT = (
    r"(subj(ect)?|patient|participant|respondent|person|individual|animal|mouse|sample|specimen"
    r"|case|obs(ervation)?|record|item|household|family|firm|company|store|school|hospital|study"
    r"|site|station|plot|country|state|county|district)"
)
_KEY = re.compile(
    rf"{_UNIT}( ?({_NUMBER}|code))?|index|key|row|serial|code|no|nr|#|.* (no|nr)|.*seq"
    # A unit or an abbreviation before id, as in SUBJID and ptid. Chlorid and lipid are words.
    rf"|(.* )?({_UNIT}|usubj|user|cust(omer)?|student|emp|fam|pat|resp|pt|hh|[cfpsu]"
    r"|[^\Waeiouy]{3,})id"
)
_CATEGORY = re.compile(
    r".*(type|kind|category)|(.* )?(code|group|grp|class|cluster|race|ethnicity|sex|gender|region"
    r"|religion|occupation|industry|sector|marital( status)?|treatment|trt|treat|arm|variety"
    rf"|cultivar|breed)"
    rf"|(batch|plate|block|rep|(\w+ )?replicate|label|condition|diet)( ?{_NUMBER})?"
)
_YEAR = re.compile(r"(.* )?((birth)?(year|yr)s?|season|cohort)( .*)?")
_DATE = re.compile(
    r"(.* )?((birth|start|end|visit)?date|datetime|timestamp|dob|day|time|month|week|dt)( .*)?"
)
_CALENDAR = re.compile(
    rf"(year|yr|quarter|qtr|month|week|day|weekday|hour|wave|visit) ?{_NUMBER}?"
    r"|(.* )?(day|week|month) of (the )?(week|month|year)|.*date (year|month|week|day).*"
)
_CLOCK = re.compile(r"t|time|period|time ?point|trend")
_QUANTITY = re.compile(
    r"(.* )?(rank\w*|place|position|age|count|n|total|score|dose|per|/|%|mean|avg|(num|number) of)"
    r"( .*)?|(num|number|no|nr|#) .*"
)
# A physical unit ends a name as it is written. One letter counts only in brackets: id_m may be the
# mother's ID. Units of time are left out, since "time (s)" is a time.
_MEASURE = (
    r"([nµμumcdk]m|[pnµμumk]g|[µμumd]l|[nµμum]?mol|ft|lbs?|oz|ha|pp[mb]|[hkm]pa|k?hz|kcal|kj|mv"
    r"|kwh?|mmhg|masl)"
)
_PHYSICAL_UNIT = re.compile(
    rf"(?i)([(\[]({_MEASURE}|[mglvwjk%]|in|pa|iu?|u|°[cf]?)[23²³]?([/ ].*)?[)\]]"
    rf"|[_. ]{_MEASURE}[23²³]?([/_.][a-z]{{1,2}})?)$"
)

_FEWEST_FITTED = 2
# Columns such as ID_0, ID_1 and ID_2 are a series. A long one is the table's measurements.
_SHORTEST_SERIES, _LONGEST_LABEL_SERIES = 3, 20
# Fewer values fall into a pattern by chance.
_FEWEST_IN_PATTERN = 10
_MOST_CODES = 30
# Among thousands of genes, some are called BID or SEX. Labels stand at the table's edges.
_WIDE_TABLE, _COLUMNS_AT_EDGE = 500, 20
# A shorter axis may be years or doses, and the columns beside it measurements like the others.
_FEWEST_WAVELENGTHS = 30
# Outcomes are few. More columns off the axis are a second block of measurements.
_ORDERED_PER_OUTCOME = 5
# A counter rises in this share of its changes: it may start again in each group.
_RISING = 0.8
# The shortest of even steps, as a share of the longest: February is 90% of March.
_SHORTEST_STEP = 0.85
# Days from one date to the next in a daily, weekly, monthly or quarterly series.
_DAYS_APART = (1, 7, 30, 30.5, 31, 91, 92)
# In real tables, the measurements that rose down the file (sorted prices, growing populations)
# mostly had a rank correlation above this with another column, and the IDs did not.
_RELATED = 0.6
# Excel's days from 1954 to 2064, and Unix seconds and milliseconds from 1973 to 2039.
_SERIAL_DATES = ((20_000, 60_000), (1e8, 2.2e9), (1e11, 2.2e12))
_NOUNS = {
    ID: "row numbers or IDs",
    TIME: "years, dates or times",
    GROUPS: "codes for groups",
    AMOUNT: "beside the ordered columns",
}


@dataclass(frozen=True, eq=False)
class _Column:
    """A column's name as lowercase words, and its values without the missing ones."""

    words: str
    values: Array
    is_first: bool
    # Other columns rank the rows, so one that runs 1, 2, 3 is the rank that they are sorted by.
    among_ranks: bool

    def named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(self.words))

    def within(self, low: float, high: float) -> bool:
        return bool(low <= self.values.min() and self.values.max() <= high)

    @cached_property
    def is_whole(self) -> bool:
        return is_whole(self.values)

    @cached_property
    def sizes(self) -> pd.Series:
        """How often each value occurs."""
        return pd.Series(self.values).value_counts(sort=False)

    @cached_property
    def steps(self) -> Array:
        return np.diff(self.values)

    @property
    def is_long(self) -> bool:
        return len(self.values) >= _FEWEST_IN_PATTERN

    @property
    def rises_evenly(self) -> bool:
        """Return whether it rises by one step, give or take the lengths of the months."""
        return self.is_long and bool(0 < _SHORTEST_STEP * self.steps.max() <= self.steps.min())

    @property
    def is_balanced(self) -> bool:
        """Return whether several values each occur equally often, as in a design or a panel."""
        return len(self.sizes) > 2 and self.sizes.min() == self.sizes.max() > 1

    @property
    def looks_like_keys(self) -> bool:
        """Return whether its values are distinct, balanced, or each in one run of rows."""
        in_runs = np.count_nonzero(self.steps) + 1 == len(self.sizes)
        return len(self.sizes) > 2 and (in_runs or self.is_balanced)

    @property
    def counts_rows(self) -> bool:
        """Return whether it runs 1, 2, 3. A first column may start anywhere, and skip a few."""
        if self.among_ranks or not self.is_long or self.steps.min() < 1:
            return False
        if self.is_first:
            return bool(np.mean(self.steps == 1) >= _RISING)
        return self.values[0] in (0, 1) and self.steps.max() == 1


def _is_time(column: _Column) -> bool:
    """Return whether a column holds years, dates or times, by its name and its values.

    The less its name says, the narrower is the range of values that pass for years.
    """
    if column.named(_YEAR) and column.is_whole and column.within(1500, 2100):
        return True
    if column.named(_QUANTITY):
        return False
    if column.named(_DATE) and any(column.within(*span) for span in _SERIAL_DATES):
        return "date" in column.words or column.words == "dob" or column.steps.min(initial=0) >= 0
    if column.named(_CLOCK) and (column.rises_evenly or column.is_balanced):
        return True
    if column.within(1800, 2100) and column.rises_evenly and column.steps.max() <= 10:
        return True
    if not column.is_whole:
        return False
    if column.named(_CALENDAR) and (column.values.max() <= 366 or column.steps.min(initial=0) >= 0):
        return True
    if not column.is_long:
        return False
    if column.within(19000101, 20991231):
        return bool(date_readings(pd.Series(column.values)))
    if column.within(*_SERIAL_DATES[0]):
        return column.rises_evenly and np.median(column.steps) in _DAYS_APART
    return column.within(1900, 2040) and np.ptp(column.values) >= 5


def _role_of(column: _Column) -> str | None:
    if column.within(0, 1):
        return None
    if _is_time(column):
        return TIME
    if not column.is_whole or column.values.min() < 0:
        return None
    if column.named(_ID):
        return ID
    if column.named(_QUANTITY):
        return None
    if column.named(_CATEGORY) and len(column.sizes) <= min(_MOST_CODES, len(column.values) / 2):
        return GROUPS
    if column.counts_rows or (column.named(_KEY) and column.looks_like_keys):
        return ID
    return None


def outcomes_among(data: Dataset, columns: Sequence[str]) -> list[str]:
    """Return the few of these features that stand beside an ordered axis.

    An octane number beside a spectrum is one: it describes the row, in a unit of its own.
    """
    beside = [name for name in columns if name not in data.axis]
    return beside if _ORDERED_PER_OUTCOME * len(beside) <= len(columns) - len(beside) else []


def suggested_role(
    name: str, values: Array, is_first: bool = False, among_ranks: bool = False
) -> str | None:
    """Return the role that a numeric column's name and values suggest; None for a measurement."""
    if _PHYSICAL_UNIT.search(name):
        return None
    return _role_of(_Column(in_words(name), values[~np.isnan(values)], is_first, among_ranks))


def possible_role(name: str, values: Array, others: Array) -> str | None:
    """Return ID or TIME if a column rises down the file as a counter does, and otherwise None.

    Some measurements do so too. `others` holds the other measurements of the same rows.
    """
    present = ~np.isnan(values)
    column = _Column(in_words(name), values[present], is_first=False, among_ranks=False)
    changes = column.steps[column.steps != 0]
    if len(changes) + 1 < _FEWEST_IN_PATTERN or _PHYSICAL_UNIT.search(name):
        return None
    if not column.is_whole or np.mean(changes > 0) < _RISING:
        return None
    if np.mean(changes == 1) < _RISING:
        ranks = pd.DataFrame(others[present]).rank()
        with np.errstate(invalid="ignore", divide="ignore"):
            correlations = ranks.loc[:, ranks.std() > 0].corrwith(pd.Series(column.values).rank())
        if column.named(_QUANTITY) or (correlations.abs() > _RELATED).any():
            return None
    return TIME if any(map(column.named, (_YEAR, _DATE, _CALENDAR, _CLOCK))) else ID


def _ranks_rows(values: Array) -> bool:
    """Return whether these are the numbers from 1 to the count of rows, in another order."""
    if values.min() != 1 or values.max() != len(values) or np.all(np.diff(values) > 0):
        return False
    return len(np.unique(values)) == len(values)


def _series(names: Sequence[str]) -> list[list[str]]:
    """Return the sets of columns whose names differ only in a number."""
    by_stem = defaultdict(list)
    for name in names:
        by_stem[re.sub(r"\d+", "0", name)].append(name)
    # Reading gives these names to columns that have none.
    by_stem.pop("column 0", None)
    return [alike for alike in by_stem.values() if len(alike) >= _SHORTEST_SERIES]


@cached(1)
def suggested_roles(data: Dataset) -> dict[str, str]:
    """Map each feature that looks like an ID, a time or a code to that role."""
    names = data.features
    if len(names) > _WIDE_TABLE:
        names = (*names[:_COLUMNS_AT_EDGE], *names[-_COLUMNS_AT_EDGE:])
    columns = {
        name: data.numbers.frame[name].to_numpy(float, na_value=np.nan)
        for name in names
        if name not in data.axis
    }
    first = data.frame.columns[0]
    among_ranks = sum(map(_ranks_rows, columns.values())) > 1
    roles = {}
    for name, values in columns.items():
        if role := suggested_role(name, values, name == first, among_ranks):
            roles[name] = role
    if not roles:
        return roles
    # A first column that counts the rows does so under any name, such as V1 or X1.
    counts = first in roles and bool(np.all(np.diff(columns[first]) == 1))
    for alike in _series([n for n in data.features if not (counts and n == first)]):
        if len(alike) > _LONGEST_LABEL_SERIES or len({roles.get(name) for name in alike}) > 1:
            for name in alike:
                roles.pop(name, None)
    return roles


def guess_roles(data: Dataset, options: ReadOptions) -> dict[str, str]:
    """Map the features to set aside to their roles. At least two features always stay."""
    is_spectrum = options.ordered is None and len(data.axis) >= _FEWEST_WAVELENGTHS
    roles = dict.fromkeys(outcomes_among(data, data.features) if is_spectrum else (), AMOUNT)
    roles |= suggested_roles(data)
    # Where too few would stay, a code or a time is a better measurement than an ID.
    aside: dict[str, str] = {}
    for role in _NOUNS:
        more = {n: role for n in roles if roles[n] == role and n not in options.measurements}
        if len(data.features) - len(aside) - len(more) >= _FEWEST_FITTED:
            aside |= more
    return aside


def _note(roles: dict[str, str]) -> str:
    by_role = {role: [name for name in roles if roles[name] == role] for role in _NOUNS}
    parts = [f"{listing(names, 6)} ({_NOUNS[role]})" for role, names in by_role.items() if names]
    return f"Read as labels, and not fitted: {'; '.join(parts)}."


def _with_roles(
    data: Dataset,
    options: ReadOptions,
    aside: dict[str, str],
    notes: list[str],
    named_by: Sequence[str],
    name_pattern: str | None,
    with_na: Collection[str],
) -> Dataset:
    """Return the table with some features set `aside`, and with row names and their groups.

    In the labels `with_na`, the text NA becomes a missing value.
    """
    frame, naming = data.frame, data.naming
    guesses = Guesses(tuple(aside), na_as_missing=tuple(with_na))
    notes = [*data.notes, *notes]
    if named_by:
        naming = Naming(frame.index, tuple(named_by))
        frame = frame.set_axis(names_from(frame, named_by))
        repeats = f", with {named_by[1]} where a name repeats" if named_by[1:] else ""
        notes.append(f"The rows are named by {named_by[0]}{repeats}.")
    if name_pattern and NAME_GROUPS not in frame.columns:
        groups = frame.index.astype("str").str.replace(name_pattern, "", regex=True)
        guesses = replace(guesses, name_pattern=name_pattern)
        frame = pd.concat([frame, pd.Series(groups, frame.index, name=NAME_GROUPS)], axis=1)
        notes.append(
            f"The label {NAME_GROUPS} comes from the row names: {listing(groups.unique())}."
        )
    if with_na:
        frame, counts = frame.copy(deep=False), []
        for name in with_na:
            is_na = frame[name] == NA
            frame[name] = frame[name].mask(is_na)
            counts.append(f"{name} ({count(int(is_na.sum()), 'row')})")
        notes.append(
            f"NA was read as missing in {listing(counts, 6)}. If it names a group, give that "
            "column the role groups."
        )
    labels = roles_of(options.labels, data.labels) | aside
    return data.derive(
        frame, roles=labels, ordered=options.ordered, notes=notes, naming=naming, guesses=guesses
    )


def _declared_groups(options: ReadOptions) -> list[str]:
    return [name for name, role in roles_of(options.labels).items() if role == GROUPS]


def with_guesses(data: Dataset, options: ReadOptions) -> Dataset:
    """The table with the roles, row names and groups that its names and values suggest."""
    if options.columns == EVERY:
        return data
    aside = guess_roles(data, options) if options.columns is None else {}
    named_by = best_names(data, options.labels) if rows_are_numbered(data) else ()
    pattern = None
    if set(data.labels) <= set(named_by[:1]) and GROUPS not in aside.values():
        pattern = group_pattern(names_from(data.frame, named_by) if named_by else data.frame.index)
    with_na = labels_with_na(data, [*named_by[:1], *_declared_groups(options)])
    if not (aside or named_by or pattern or with_na):
        return data
    notes = [_note(aside)] if aside else []
    return _with_roles(data, options, aside, notes, named_by, pattern, with_na)


def with_decisions(data: Dataset, options: ReadOptions, decided: Decisions) -> Dataset:
    """Return the table with recorded decisions in place of guesses. What `options` say wins."""
    chosen = {name for name, role in roles_of(options.labels).items() if role != GUESS}
    chosen.update(options.measurements)
    roles = {name: role for name, role in decided.roles.items() if name not in chosen}
    if not data.on_dask:
        aside = {name: role for name, role in roles.items() if name in data.numbers.position}
        note = f"Read as labels, as when the analysis was saved: {listing(aside, 6)}."
        may_name = rows_are_numbered(data) and set(decided.named_by) <= set(data.labels)
        may_name = may_name and set(decided.named_by[:1]).isdisjoint(options.labels)
        if options.ordered is None:
            options = replace(options, ordered=decided.ordered)
        named_by = decided.named_by if may_name else ()
        notes = [note] if aside else []
        found = labels_with_na(data, _declared_groups(options))
        with_na = [name for name in found if name in decided.na_as_missing]
        data = _with_roles(data, options, aside, notes, named_by, decided.name_pattern, with_na)

    labels = data.row_labels
    roles = {name: role for name, role in roles.items() if name in data.labels}
    labels = labels.with_frame(data.frame, {n: r for n, r in roles.items() if labels.role(n) != r})
    kinds = {
        name: AMOUNT if name in decided.amounts else GROUPS
        for name in roles
        if labels.is_continuous(name) != (name in decided.amounts)
    }
    data.row_labels = labels.with_frame(data.frame, kinds)

    within = decided.subject_labels if set(decided.subject_labels) <= set(data.frame) else ()
    if options.subject is not None or options.replicates:
        data.set_subject(options.subject, options.replicates)
    elif decided.run_length or decided.by_stems or within:
        data.make_subject(decided.run_length, decided.by_stems, within)
    else:
        # A subject that was found, unlike one that is named, may be a fitted column.
        data.subject = decided.subject if decided.subject in data.frame.columns else None
    return data
