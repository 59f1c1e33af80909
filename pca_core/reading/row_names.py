"""Names for rows that a file only numbers, and groups from a pattern in the names."""

from collections.abc import Collection, Sequence

import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.reading.table import are_names

# A column with a smaller share of distinct values holds groups or subjects.
_DISTINCT = 0.6
_LONGEST_NAME = 60
_JUDGED_COLUMNS = 20
_MOST_GROUPS = 12
_FEWEST_PER_GROUP = 2
# What is cut from IDHmut_4 or P01_tumor to leave the group. R's scripts use these too.
# Saved analyses name them, so none may be taken away.
REPLICATE_PATTERNS = ("([ _.-]+[Rr]ep)?[ _.-]*[0-9]+$", "^[A-Za-z]*[0-9]+[ _.-]+")


def _may_name(texts: pd.Series) -> bool:
    distinct = pd.Index(texts.unique())
    if len(distinct) <= _DISTINCT * len(texts) or not are_names(distinct):
        return False
    # A name of digits could be mistaken for a row's number.
    return not distinct.str.isdigit().any() and texts.str.len().median() <= _LONGEST_NAME


def best_names(data: Dataset, declared: Collection[str]) -> tuple[str, ...]:
    """Return the one or two labels that name the rows best, or none.

    A label that the user has `declared` one gives no names.
    """
    complete = [
        name
        for name in data.labels[:_JUDGED_COLUMNS]
        if data.frame[name].dtype == "str" and not data.frame[name].hasnans
    ]
    candidates = [n for n in complete if n not in declared and _may_name(data.frame[n])]
    # Of a name and a code, the name says more.
    candidates.sort(key=lambda name: data.frame[name].str.contains(r"\d").mean() > 0.5)
    for name in candidates:
        if data.frame[name].is_unique:
            return (name,)
        for other in sorted(complete, key=lambda other: data.frame[other].str.len().mean()):
            if names_from(data.frame, (name, other)).is_unique:
                return name, other
    return ()


def names_from(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Index:
    """Name the rows by the first column: Cook. The second tells repeats apart: Adams (IL)."""
    texts = frame[columns[0]].astype("str")
    for other in columns[1:]:
        longer = texts + " (" + frame[other].astype("str") + ")"
        texts = texts.mask(texts.duplicated(keep=False), longer)
    return pd.Index(texts).rename(None)


def group_pattern(names: pd.Index) -> str | None:
    """Return the pattern that leaves a few groups when it is cut from every name."""
    if names.dtype != "str" or not are_names(names):
        return None
    # A1 and B2 are places in a plate or a field.
    if names.str.fullmatch("[A-Za-z][0-9]+").all():
        return None
    for pattern in REPLICATE_PATTERNS:
        groups = names.str.replace(pattern, "", regex=True)
        sizes = groups.value_counts()
        if (
            1 < len(sizes) <= _MOST_GROUPS
            and sizes.min() >= _FEWEST_PER_GROUP
            and sizes.index.str.contains("[A-Za-z]").all()
        ):
            return pattern
    return None
