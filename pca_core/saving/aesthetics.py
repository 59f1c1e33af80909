"""How rows are drawn. The analysis, its pins, links and the report all carry this one record."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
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
    check_fields,
    kinds_of,
    refusal,
)
from pca_core.data.dataset import Dataset

_DEFAULT_COLORS = FrozenMap[str]()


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
        return Whole(1, 99).checked(value, name)


@dataclass(frozen=True)
class Aesthetics:
    """Each field is also a key of a saved analysis and of a pin, and a parameter of a link.

    `flip_a` and `flip_b` number each side's mirrored components from 1. Where a component is alike
    on both sides, that of the `lead` side decides, and the other faces it. `lines` join the rows
    of each subject; None draws them for pairs. Likewise, None draws `arrows` for few columns and
    `names` for few rows. `colors` overrule those of some groups, by name.

    The result is the chosen `side`. Its figure has a `title` and a `size`, and shows `both` sides
    or that one alone.
    """

    color: Annotated[str | None, Label()] = None
    lines: Annotated[bool | None, Flag()] = None
    lead: Annotated[str, Choice(("A", "B"))] = "A"
    flip_a: Annotated[tuple[int, ...], _ComponentNumbers()] = ()
    flip_b: Annotated[tuple[int, ...], _ComponentNumbers()] = ()
    shape: Annotated[str | None, Label()] = None
    colors: Annotated[Mapping[str, str], _GroupColors(_HexColor())] = _DEFAULT_COLORS
    arrows: Annotated[bool | None, Flag()] = None
    names: Annotated[bool | None, Flag()] = None
    ellipses: Annotated[bool, Flag()] = True
    side: Annotated[str, Choice(("A", "B"))] = "B"
    both: Annotated[bool, Flag()] = False
    title: Annotated[str | None, Text()] = None
    size: Annotated[str, Choice(("slide", "one-column", "two-columns"))] = "slide"

    def __post_init__(self) -> None:
        check_fields(self)

    @classmethod
    def among(cls, document: Mapping[str, Any]) -> "Aesthetics":
        """Pick the fields out of a saved analysis or a pin."""
        return cls(**{name: document[name] for name in kinds_of(Aesthetics) if name in document})

    def for_table(self, data: Dataset) -> "Aesthetics":
        """Unset the fields that name a column which the table lacks."""
        absent: dict[str, Any] = {
            name: None
            for name, kind in kinds_of(Aesthetics).items()
            if isinstance(kind, Label) and getattr(self, name) not in data.frame.columns
        }
        return replace(self, **absent)

    def flips(self, side: str) -> set[int]:
        """List a side's mirrored components, counted from 0."""
        return {k - 1 for k in (self.flip_a if side == "A" else self.flip_b)}

    def with_flips(self, lead: str, flips: Mapping[str, Collection[int]]) -> "Aesthetics":
        a, b = (tuple(sorted(k + 1 for k in flips.get(side, ()))) for side in "AB")
        return replace(self, lead=lead, flip_a=a, flip_b=b)


PLAIN = Aesthetics()
