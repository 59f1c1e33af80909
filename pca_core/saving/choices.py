"""The choices that make one comparison and its figure, and the one way to write and read them.

A saved analysis, each of its pins and the browser's record hold `Choices.document()`. A link is
that document with every value as text.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pca_core.arguments import (
    ByColumn,
    Choice,
    Flag,
    FrozenMap,
    Kind,
    Label,
    Several,
    Text,
    Whole,
    changed_fields,
    check_fields,
    from_fields,
    kinds_of,
    refusal,
)
from pca_core.comparing.sides import OTHER_SIDE, Sides
from pca_core.data.annotations import annotation_names, feature_names
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError, caught
from pca_core.fitting.fit import Fit
from pca_core.saving.plain_data import parsed, recipe_from, to_json
from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe
from pca_core.words import NO_WORDS, Renaming, Words

MOST_COMPONENTS = 99
_DEFAULT_COLORS = FrozenMap[str]()


@dataclass(frozen=True)
class _RecipeOrDocument(Kind):
    def checked(self, value: Any, name: str) -> Recipe:
        return value if isinstance(value, Recipe) else recipe_from(value)


@dataclass(frozen=True)
class _HexColor(Kind):
    def checked(self, value: Any, name: str) -> str:
        if not isinstance(value, str) or not re.fullmatch(r"#[0-9a-fA-F]{6}", value):
            raise refusal(name, value, "a color written as #rrggbb")
        return value.lower()


@dataclass(frozen=True)
class _GroupColors(ByColumn):
    def checked(self, value: Any, name: str) -> FrozenMap[Any]:
        if not isinstance(value, Mapping):
            raise refusal(name, value, "a dict with group names as keys")
        return super().checked(value, name)


@dataclass(frozen=True)
class _ComponentNumbers(Several):
    def item(self, value: Any, name: str) -> int:
        return Whole(1, MOST_COMPONENTS).checked(value, name)


@dataclass(frozen=True)
class _TwoComponents(Kind):
    def checked(self, value: Any, name: str) -> tuple[int, int]:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise refusal(name, value, "two components, such as 1 and 3")
        across, up = (Whole(1, MOST_COMPONENTS).checked(each, name) for each in value)
        return across, up


@dataclass(frozen=True)
class Explored:
    """A recipe that was taken from Explore, and the number of recipes that it was `among`."""

    recipe: Annotated[Recipe, _RecipeOrDocument()]
    among: Annotated[int, Whole(1)]

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class _ExploredOrDocument(Kind):
    def checked(self, value: Any, name: str) -> Explored:
        return value if isinstance(value, Explored) else from_fields(Explored, value, name)


@dataclass(frozen=True)
class Choices:
    """Two recipes, and how their scores are drawn.

    Attributes
    ----------
    a, b : the recipes of the two sides
    against : the name of the second table, if side B fits that one
    components : the components across and up, counted from 1
    color, shape : the labels that the dots show
    colors : some groups' own colors, by name
    lead : the side that keeps its signs. Where a component is alike on both, the other faces it.
    flip_a, flip_b : each side's mirrored components, counted from 1
    lines : whether lines join each subject's rows; None draws them for pairs
    arrows, names : None draws arrows for few columns, and names for few rows
    ends : whether the result's figure says, under each axis, what lies at its two ends
    left_out : whether the rows that a recipe leaves out are drawn, projected
    rename : the user's words, as `Words` reads them
    features_by : the text column of a transposed file that names the features, such as Gene
    figure : which figure is the result
    ranked : whether the ranking, which is by the component across, has all rows or both ends
    side : the side that is the user's result
    both, title, size : of the result's figure
    test : whether the methods paragraph reports the permutation test
    explored_a, explored_b : set while a side has the recipe that it took from Explore
    feature_names : what `features_by` holds. It is never saved: `drawable` takes it from the table.
    """

    a: Annotated[Recipe, _RecipeOrDocument()] = DEFAULT
    b: Annotated[Recipe, _RecipeOrDocument()] = STANDARDIZED
    against: Annotated[str | None, Text()] = None
    components: Annotated[tuple[int, int], _TwoComponents()] = (1, 2)
    color: Annotated[str | None, Label()] = None
    shape: Annotated[str | None, Label()] = None
    colors: Annotated[Mapping[str, str], _GroupColors(_HexColor())] = _DEFAULT_COLORS
    lead: Annotated[str, Choice(("A", "B"))] = "A"
    flip_a: Annotated[tuple[int, ...], _ComponentNumbers()] = ()
    flip_b: Annotated[tuple[int, ...], _ComponentNumbers()] = ()
    lines: Annotated[bool | None, Flag()] = None
    arrows: Annotated[bool | None, Flag()] = None
    names: Annotated[bool | None, Flag()] = None
    ellipses: Annotated[bool, Flag()] = True
    ends: Annotated[bool, Flag()] = False
    left_out: Annotated[bool, Flag()] = False
    rename: Annotated[Mapping[str, str], Renaming(Text())] = NO_WORDS
    features_by: Annotated[str | None, Text()] = None
    figure: Annotated[str, Choice(("scores", "loadings", "variance", "ranking"))] = "scores"
    ranked: Annotated[str, Choice(("ends", "all"))] = "ends"
    side: Annotated[str, Choice(("A", "B"))] = "B"
    both: Annotated[bool, Flag()] = False
    title: Annotated[str | None, Text()] = None
    size: Annotated[str, Choice(("slide", "one-column", "two-columns"))] = "slide"
    test: Annotated[bool, Flag()] = False
    explored_a: Annotated[Explored | None, _ExploredOrDocument()] = None
    explored_b: Annotated[Explored | None, _ExploredOrDocument()] = None
    feature_names: Mapping[str, str] = field(default=NO_WORDS, compare=False, repr=False)

    def __post_init__(self) -> None:
        check_fields(self)
        # Whatever replaces a side's recipe thereby ends the record of where it came from.
        for name, recipe in (("explored_a", self.a), ("explored_b", self.b)):
            if (explored := getattr(self, name)) and explored.recipe != recipe:
                object.__setattr__(self, name, None)

    def document(self) -> dict[str, Any]:
        """Return the fields by name, ready for `to_json`."""
        return {name: getattr(self, name) for name in kinds_of(Choices)}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Choices":
        """Pick the fields out of a saved analysis or a pin. An absent one has its default."""
        return cls(**{name: document[name] for name in kinds_of(Choices) if name in document})

    def link(self) -> dict[str, str]:
        """Return the parameters of a link: the recipes, the color, and whatever is no default."""
        # A link that is silent on these means those that its table opens with.
        values = {"a": self.a, "b": self.b, "color": self.color or ""} | changed_fields(self)
        if values.pop("components", None):
            values["axes"] = "-".join(map(str, self.components))
        return {
            key: each if isinstance(each, str) else to_json(each) for key, each in values.items()
        }

    def with_parameter(self, key: str, text: str) -> "Choices":
        """Return these choices with one of `LINK_PARAMETERS` set as a link sets it."""
        value: Any
        if key == "axes":
            key, value = "components", [parsed(each, "It") for each in text.split("-")]
        elif isinstance(kinds_of(Choices)[key], Text | Choice):
            value = text or None
        else:
            value = parsed(text, "It")
        return replace(self, **{key: value})

    @property
    def axes(self) -> tuple[int, int]:
        """The components across and up as indices, counted from 0."""
        return self.components[0] - 1, self.components[1] - 1

    @property
    def words(self) -> Words:
        return Words(self.rename, self.feature_names)

    def recipe(self, side: str) -> Recipe:
        return self.a if side == "A" else self.b

    def chosen_among(self, side: str) -> int | None:
        """Return how many recipes Explore offered, if the side's recipe was taken from there."""
        explored = self.explored_a if side == "A" else self.explored_b
        return explored.among if explored else None

    def swapped(self) -> "Choices":
        """Return these choices with the sides exchanged, each with its signs."""
        flips = {side: self.flips(other) for side, other in OTHER_SIDE.items()}
        signs = self.with_flips(OTHER_SIDE[self.lead], flips)
        return replace(
            signs, a=self.b, b=self.a, explored_a=self.explored_b, explored_b=self.explored_a
        )

    def table(self, side: str, data: Dataset) -> Dataset | None:
        """Return the table that a side fits, or None while B's second table is not open."""
        return data if side == "A" or self.against is None else data.pairing.second

    def sides(self, data: Dataset) -> Sides:
        """Fit both sides, with the signs that these choices give them."""
        return Sides((caught(self._fit, "A", data), caught(self._fit, "B", data)), self.lead)

    def _fit(self, side: str, data: Dataset) -> Fit:
        table = self.table(side, data)
        if table is None:
            raise InputError(
                f"It needs the second table {self.against}, which is not open. Add that on side B "
                "of Compare, or with --against."
            )
        return Fit.of(table, self.recipe(side)).mirrored(self.flips(side))

    def drawable(self, data: Dataset) -> "Choices":
        """Return these choices with the table's names for its features.

        They are on PC1 and PC2 if neither side has the components asked for.
        """
        column = self.features_by
        names = (
            feature_names(data, column) if column and column in annotation_names(data) else NO_WORDS
        )
        named = self if names is self.feature_names else replace(self, feature_names=names)
        last = max(self.components)
        if last > 2 and 0 < self.sides(data).most_components < last:
            return replace(named, components=(1, 2))
        return named

    def flips(self, side: str) -> set[int]:
        """List a side's mirrored components, counted from 0."""
        return {k - 1 for k in (self.flip_a if side == "A" else self.flip_b)}

    def with_flips(self, lead: str, flips: Mapping[str, Collection[int]]) -> "Choices":
        a, b = (tuple(sorted(k + 1 for k in flips.get(side, ()))) for side in "AB")
        return replace(self, lead=lead, flip_a=a, flip_b=b)

    def keeping_signs(self, data: Dataset, side: str) -> "Choices":
        """Return choices under which `side` keeps its signs, whatever becomes of the other."""
        drawn = {} if side == self.lead else self.sides(data).flips
        return self.with_flips(side, {side: drawn.get(side, self.flips(side))})

    def flipping(self, data: Dataset, side: str, component: int) -> "Choices":
        """Return choices that mirror one component of a side. The other side follows if alike."""
        flips = self.sides(data).flips
        return self.with_flips(side, flips | {side: flips.get(side, frozenset()) ^ {component}})

    def without_absent_labels(self, data: Dataset) -> "Choices":
        """Unset the color and the shape if they name a column that the table lacks."""
        absent: dict[str, Any] = {
            name: None
            for name, kind in kinds_of(Choices).items()
            if isinstance(kind, Label) and getattr(self, name) not in data.frame.columns
        }
        return replace(self, **absent)


LINK_PARAMETERS = tuple("axes" if name == "components" else name for name in kinds_of(Choices))
