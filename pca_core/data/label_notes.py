"""Text columns that the user probably meant otherwise: as numbers, or as fewer groups."""

import re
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
# An answer on a usual rating scale starts or ends with one of these words.
_GRADES = (
    r"((dis)?(agree|approve|satisfied)|(un)?(likely|important|favou?rable|happy)"
    r"|neutral|never|rarely|seldom|sometimes|often|usually|always|poor|fair|good|excellent"
    r"|not at all|slightly|somewhat|moderately|very|extremely|low|medium|high|mild|moderate|severe)"
)
_GRADE = re.compile(rf"(?i)\W*((\w+\W+){{0,3}}{_GRADES}|{_GRADES}(\W+\w+){{1,3}})\W*")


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


def _is_scale(answers: set[str]) -> bool:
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
