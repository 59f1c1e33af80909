"""Text columns that the user probably meant otherwise: as numbers, or as fewer groups."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from pca_core.numerics.arrays import sample_rows
from pca_core.wording import listing

_TEXTS_TRIED = 500
_COLUMNS_TRIED = 300
# A scale of answers has at most this many, and at least this many questions share it.
_MOST_ANSWERS = 9
_FEWEST_QUESTIONS = 3
_MOST_GROUPS = 1_000


def _some_texts(frame: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    some = frame.iloc[sample_rows(len(frame), _TEXTS_TRIED), :_COLUMNS_TRIED]
    for name, column in some.items():
        if pd.api.types.infer_dtype(column, skipna=True) in (
            "string",
            "mixed",
            "mixed-integer",
            "categorical",
        ):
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
        if len(groups) > _MOST_GROUPS:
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


def answers_in_words(frame: pd.DataFrame) -> str:
    """A sentence on the columns that share a few answers, such as Agree and Disagree."""
    answers = {name: set(texts) for name, texts in _some_texts(frame)}
    answers = {name: found for name, found in answers.items() if 1 < len(found) <= _MOST_ANSWERS}
    uses = Counter(word for found in answers.values() for word in sorted(found))
    shared = [
        word for word, times in uses.most_common() if times > 1 and any(map(str.isalpha, word))
    ]
    names = [name for name, found in answers.items() if 2 * len(found & set(shared)) >= len(found)]
    if len(names) < min(_FEWEST_QUESTIONS, max(frame.shape[1] - 1, 2)):
        return ""
    examples = listing(f"“{word}”" for word in shared[:2])
    return (
        f"{listing(names)} hold answers in words, such as {examples}. A PCA needs numeric codes "
        "for them, such as 1 to 5: recode them in the file."
    )
