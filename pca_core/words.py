"""The user's own words for what a figure, its caption and the methods paragraph name.

They change what is printed and nothing else. Recipes, colors and marked rows go on using the
table's names, so two things may be given the same word, and no word can break an analysis.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pca_core.arguments import ByColumn, FrozenMap, Text, check_fields, refusal
from pca_core.wording import count

ORDERED_AXIS = "ordered axis"
NO_WORDS = FrozenMap[str]()
# These keys have a meaning of their own, so they rename no column, group or row of that name.
_RESERVED = re.compile(rf"PC\d+|rows?|columns?|{ORDERED_AXIS}")
# The endings of plurals and of their singulars. The first that matches is taken.
_SINGULARS = (
    ("species", "species"),
    ("series", "series"),
    ("spectra", "spectrum"),
    ("taxa", "taxon"),
    ("genera", "genus"),
    ("mice", "mouse"),
    ("children", "child"),
    ("people", "person"),
    ("ies", "y"),
    ("tches", "tch"),
    ("shes", "sh"),
    ("sses", "ss"),
    ("xes", "x"),
    ("s", ""),
)


@dataclass(frozen=True)
class Renaming(ByColumn):
    """A dict from words to the user's words. Each is one line, and an empty one is dropped."""

    def checked(self, value: Any, name: str) -> FrozenMap[str]:
        if not hasattr(value, "items"):
            raise refusal(name, value, 'a dict of words, such as {"trt": "Treated"}')
        lines = (
            (key, " ".join(word.split())) for key, word in super().checked(value, name).items()
        )
        return FrozenMap((key, word) for key, word in lines if word)


@dataclass(frozen=True)
class Noun:
    """What the rows or the columns are called, in the singular and the plural."""

    one: str
    many: str

    def of(self, n: int) -> str:
        """Return the form that goes with `n` of them."""
        return self.one if n == 1 else self.many

    def count(self, n: int) -> str:
        """Write a number with the noun, as in `1,200 genes`."""
        return count(n, self.one, self.many)


def _singular(plural: str) -> str:
    for ending, replacement in _SINGULARS:
        if plural.endswith(ending):
            return plural.removesuffix(ending) + replacement
    return plural


def column_key(name: object) -> str:
    """Return the key that renames this column, whether feature or label, and nothing else."""
    return f"column={name}"


def group_key(label: str, group: object) -> str:
    """Return the key that renames this group of a label, and nothing else."""
    return f"{label}={group}"


def row_key(name: object) -> str:
    """Return the key that renames this row, and nothing else."""
    return f"row={name}"


@dataclass(frozen=True)
class Words:
    """Looks up the user's word for each kind of thing. `Words()` changes nothing.

    A key of `rename` is one of these:

    - A name, such as `trt`. It renames any column, group or row of that name, except that a
      number alone renames no row.
    - A name with its kind, which comes first: `column=1`, `row=1`, or `batch=1` for a group.
    - `PC1`, `PC2` and so on, for the axes' titles, and `ordered axis` for that of curves.
    - `rows` and `columns` for the nouns, and `row` and `column` where the singular is irregular.
    """

    rename: Annotated[Mapping[str, str], Renaming(Text())] = NO_WORDS

    def __post_init__(self) -> None:
        check_fields(self)

    def _word(self, key: str, name: object) -> str:
        text = str(name)
        if key in self.rename:
            return self.rename[key]
        return text if _RESERVED.fullmatch(text) else self.rename.get(text, text)

    def column(self, name: object) -> str:
        """Return the word for a column."""
        return self._word(column_key(name), name)

    def label(self, name: str) -> str:
        """Return the word for a column that colors or shapes the rows: its legend's title."""
        return self.column(name)

    def group(self, label: str, group: object) -> str:
        """Return the word for one of a label's groups."""
        return self._word(group_key(label, group), group)

    def row(self, name: object) -> str:
        """Return the word for a row."""
        if str(name).isdigit():
            return self.rename.get(row_key(name), str(name))
        return self._word(row_key(name), name)

    def axis(self, component: int) -> str:
        """Return the title of a component, counted from 0, without its share of the variance."""
        name = f"PC{component + 1}"
        return self.rename.get(name, name)

    def ordered_axis(self, default: str = "") -> str:
        """Return the title of the axis along which ordered columns lie."""
        return self.rename.get(ORDERED_AXIS, default)

    def _noun(self, key: str, default: str) -> Noun:
        one, many = self.rename.get(key), self.rename.get(f"{key}s")
        many = many or f"{one or default}s"
        return Noun(one or _singular(many), many)

    @property
    def rows(self) -> Noun:
        return self._noun("row", "observation")

    @property
    def columns(self) -> Noun:
        return self._noun("column", "variable")


UNCHANGED = Words()
