"""Names and labels as text."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|[#%/]")
BLANK = "(blank)"
NA = "NA"
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|serial|unnamed: 0)$|^(index|key|row|no\.?|nr\.?|#)$|^id_)|[a-z]I[Dd]$"
)


def unique_names(names: Iterable[object]) -> tuple[list[str], list[str]]:
    """The names as distinct strings, `size` and `size (2)`, and those that were repeated."""
    texts = list(map(str, names.tolist() if isinstance(names, pd.Index) else names))
    taken = set(texts)
    if len(taken) == len(texts):
        return texts, []
    seen = Counter[str]()
    unique = []
    for text in texts:
        seen[text] += 1
        name = text
        while seen[text] > 1 and (name := f"{text} ({seen[text]})") in taken:
            seen[text] += 1
        taken.add(name)
        unique.append(name)
    return unique, [text for text, times in seen.items() if times > 1]


def as_text(column: pd.Series) -> pd.Series:
    """A column in the form in which recipes name its values."""
    codes, levels = pd.factorize(
        column.map(str, na_action="ignore") if column.dtype == object else column
    )
    # pandas would decode bytes as UTF-8, which a hash or an image is not.
    is_binary = len(levels) > 0 and isinstance(levels[0], bytes)
    texts = levels.map(str) if is_binary else levels.astype(str)
    if levels.dtype.kind == "f":
        texts = texts.str.removesuffix(".0")
    # A gap has the code -1, which picks the last text.
    return pd.Series(pd.Index([*texts.tolist(), BLANK]).take(codes), index=column.index)


def in_words(name: str) -> str:
    """Split a column's name into lowercase words: PatientID becomes "patient id"."""
    return " ".join(_WORD.findall(name)).lower()
