"""The user's own words for what a figure, its caption and the methods paragraph name.

They change what is printed and nothing else. Recipes, colors and marked rows go on using the
table's names, so two things may be given the same word, and no word can break an analysis.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pca_core.arguments import ByColumn, FrozenMap, Text, check_fields, refusal
from pca_core.wording import count

ORDERED_AXIS = "ordered axis"
NO_WORDS = FrozenMap[str]()
_ROW = "row: "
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


def without_rows(rename: Mapping[str, str]) -> dict[str, str]:
    """Return the mapping without its words for particular rows."""
    return {key: word for key, word in rename.items() if not key.startswith(_ROW)}


@dataclass(frozen=True)
class Words:
    """Looks up the user's word for each kind of thing. `Words()` changes nothing.

    A key of `rename` is one of these:

    - A name, such as `trt`. It renames any column, group or row of that name, except that a
      number alone renames no row.
    - A name with its kind, which comes first: `column: 1`, `row: 1`, or `batch=1` for a group.
    - `PC1`, `PC2` and so on, for the axes' titles, and `ordered axis` for that of curves.
    - `rows` and `columns` for the nouns, and `row` and `column` where the singular is irregular.

    `features` has other names that the file gives its features, such as gene symbols. The user's
    words go before those.
    """

    rename: Annotated[Mapping[str, str], Renaming(Text())] = NO_WORDS
    features: Mapping[str, str] = NO_WORDS

    def __post_init__(self) -> None:
        check_fields(self)

    def _word(self, kind: str, key: str, name: str, default: str) -> str:
        """Look up a thing of this kind by its own key, and then by its bare name."""
        if key in self.rename:
            return self.rename[key]
        if _RESERVED.fullmatch(name) or (kind == "Row" and name.isdigit()):
            return default
        return self.rename.get(name, default)

    def column(self, name: object) -> str:
        """Return the word for a column."""
        text = str(name)
        return self._word("Column", f"column: {text}", text, self.features.get(text, text))

    def label(self, name: str) -> str:
        """Return the word for a column that colors or shapes the rows: its legend's title."""
        return self._word("Label", f"column: {name}", name, name)

    def group(self, label: str, group: object) -> str:
        """Return the word for one of a label's groups."""
        return self._word(f"Group of {label}", f"{label}={group}", str(group), str(group))

    def row(self, name: object) -> str:
        """Return the word for a row."""
        return self._word("Row", f"{_ROW}{name}", str(name), str(name))

    def axis(self, component: int) -> str:
        """Return the title of a component, counted from 0, without its share of the variance."""
        name = f"PC{component + 1}"
        return self.rename.get(name, name)

    def ordered_axis(self, default: str = "") -> str:
        """Return the title of the axis along which ordered columns lie."""
        return self.rename.get(ORDERED_AXIS, default)

    @property
    def unit(self) -> str:
        """The unit that ends the ordered axis's title, as in `Wavelength (nm)`, or else empty."""
        found = re.search(r"[(\[]([^()\[\]]+)[)\]]$", self.ordered_axis())
        return found[1] if found else ""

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


@dataclass(frozen=True)
class Offered:
    """What a figure names, by the table's own names. A continuous label has no `groups`."""

    components: Sequence[int] = ()
    groups: Mapping[str, Sequence[object]] = field(default_factory=dict)
    columns: Sequence[object] = ()
    rows: Sequence[object] = ()
    ordered_axis: bool = False


@dataclass(frozen=True)
class Entry:
    """One word that can be changed: its key, its `default`, and the user's `own` word if any."""

    kind: str
    key: str
    default: str
    own: str = ""

    def changed(self, rename: Mapping[str, str], word: str) -> dict[str, str]:
        """Return the mapping with a new word for this entry. An empty one restores the default."""
        if not word.strip() and self.own and self.key not in rename:
            # The word comes from a bare name, which other things may share.
            word = self.default
        return {**rename, self.key: word}


@dataclass(frozen=True)
class _Listening(Words):
    """Words that note each name that they are asked for."""

    asked: dict[str, Entry] = field(default_factory=dict, compare=False)

    def _word(self, kind: str, key: str, name: str, default: str) -> str:
        word = super()._word(kind, key, name, default)
        self.asked.setdefault(key, Entry(kind, key, default, "" if word == default else word))
        return word


def entries(words: Words, offered: Offered, *texts: Callable[[Words], str]) -> list[Entry]:
    """List the words of a figure, and of the `texts` that these functions write, each once."""

    def entry(kind: str, key: str, default: str) -> Entry:
        return Entry(kind, key, default, words.rename.get(key, ""))

    fixed = [
        entry("Rows", "rows", UNCHANGED.rows.many),
        entry("Columns", "columns", UNCHANGED.columns.many),
    ]
    fixed += [entry("Axis", f"PC{k + 1}", f"PC{k + 1}") for k in dict.fromkeys(offered.components)]
    if offered.ordered_axis:
        fixed.append(entry("Axis", ORDERED_AXIS, "the columns' axis, as in Wavelength (nm)"))
    listening = _Listening(words.rename, words.features)
    for label, groups in offered.groups.items():
        listening.label(label)
        for group in groups:
            listening.group(label, group)
    for column in offered.columns:
        listening.column(column)
    for write in texts:
        write(listening)
    for row in offered.rows:
        listening.row(row)
    # The singulars follow their plurals, so they are seldom needed.
    singulars = [
        entry("One row", "row", UNCHANGED.rows.one),
        entry("One column", "column", UNCHANGED.columns.one),
    ]
    return [*fixed, *listening.asked.values(), *singulars]
