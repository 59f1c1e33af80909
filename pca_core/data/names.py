"""The names of columns, rows and groups: as distinct text, as words, and the units they state."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|[#%/]")
BLANK = "(blank)"
NA = "NA"


def unique_names(names: Iterable[object]) -> tuple[list[str], list[str]]:
    """Make names distinct, as in `size` and `size (2)`. Also return those that were repeated."""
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
    """Return a column as text, as recipes name its values: 2.0 is 2, and missing is `BLANK`."""
    if column.dtype == "str":
        return column.fillna(BLANK).rename(None)
    codes, levels = pd.factorize(
        column.map(str, na_action="ignore") if column.dtype == object else column
    )
    # pandas would decode bytes as UTF-8, which a hash or an image is not.
    is_binary = len(levels) > 0 and isinstance(levels[0], bytes)
    texts = levels.map(str) if is_binary else levels.astype(str)
    if levels.dtype.kind == "f":
        texts = texts.str.removesuffix(".0")
    # A missing value has the code -1, which picks the last text.
    return pd.Series(pd.Index([*texts.tolist(), BLANK]).take(codes), index=column.index)


def in_words(name: str) -> str:
    """Split a column's name into lowercase words: PatientID becomes "patient id"."""
    return " ".join(_WORD.findall(name)).lower()


# Each unit's size, among the units of one quantity.
_QUANTITIES = (
    {"µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "inch": 0.0254, "m": 1.0, "km": 1e3},
    {"µg": 1e-6, "mg": 1e-3, "g": 1.0, "kg": 1e3},
    {"ml": 1e-3, "l": 1.0},
)
# One letter counts only in brackets: `rate_m` may be the rate among men.
_STATED = re.compile(r"(.+?)(?: *[(\[](\w+)[)\]]|[_. ]([^\W_]{2,}))")
_RATE = re.compile(r"(?i)(?:^|[\W_])(?:per|sq|square|cubic|[µmk]?g)$")


@dataclass(frozen=True)
class Conversion:
    """A change of unit. `quantity` is the column's name without its unit."""

    quantity: str
    old: str
    new: str


def conversion(column: str, factor: float) -> Conversion | None:
    """Name both units, if the column's name ends in one and the factor leads to another."""
    stated = _STATED.fullmatch(column)
    if stated is None or _RATE.search(stated[1]):
        return None
    old = stated[2] or stated[3]
    sizes = next((sizes for sizes in _QUANTITIES if old in sizes), {})
    for new, size in sizes.items():
        if new != old and math.isclose(sizes[old] / size, factor):
            return Conversion(stated[1], old, new)
    return None
