"""The one way in which arguments are checked and made immutable.

A dataclass declares each field's kind, as in `Annotated[int, Whole(1, 9)]`, and calls
`check_fields`. The kind also tells the editor which control to draw.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from pca_core.errors import InputError
from pca_core.wording import listing

V = TypeVar("V")
LARGEST = 1e308
_LONGEST_QUOTE = 80


class FrozenMap(Mapping[str, V]):
    """An immutable, hashable dict."""

    def __init__(self, items: Iterable[tuple[str, V]] = ()) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> V:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


def refusal(name: str, value: object, expected: str) -> InputError:
    """Return the error for an argument that is not what was expected."""
    quoted = repr(value).partition("\n")[0][:_LONGEST_QUOTE]
    return InputError(f"{name} must be {expected}, not {quoted}.")


def instance(value: object, kind: type[V], name: str, expected: str = "") -> V:
    """Return the value if it is of this type, and raise `InputError` otherwise."""
    if not isinstance(value, kind):
        expected = expected or f"a {kind.__name__}"
        raise InputError(f"{name} must be {expected}, not {type(value).__name__}.")
    return value


@dataclass(frozen=True)
class Kind:
    """The values that a field may hold.

    `label` and `help` are shown on the field's control in the editor. `start` is the control's
    first value, for a field without a default.
    """

    label: str = field(default="", kw_only=True)
    help: str = field(default="", kw_only=True)
    start: Any = field(default=None, kw_only=True)

    def checked(self, value: Any, name: str) -> Any:
        """The value in its immutable form. Raises `InputError` if it is not of this kind."""
        raise NotImplementedError


@dataclass(frozen=True)
class Number(Kind):
    """A number within bounds. `low` itself is allowed unless the number must be `above` it."""

    low: float = -LARGEST
    high: float = LARGEST
    above: bool = False

    def checked(self, value: Any, name: str) -> float:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise refusal(name, value, "a number")
        number: Any = value
        if not -LARGEST <= number <= LARGEST:
            raise refusal(name, value, "a finite number")
        if self.above and number <= self.low:
            raise refusal(name, value, f"above {self.low:g}" if self.low else "positive")
        if number < self.low and self.high == LARGEST:
            raise refusal(name, value, f"at least {self.low:g}")
        if not self.low <= number <= self.high:
            raise refusal(name, value, f"between {self.low:g} and {self.high:g}")
        return float(number)


@dataclass(frozen=True)
class Whole(Kind):
    low: int = 0
    high: int = 10**9
    step: int = 1

    def checked(self, value: Any, name: str) -> int:
        if not Number(self.low, self.high).checked(value, name).is_integer():
            raise refusal(name, value, "a whole number")
        return int(value)


SEED = Whole(0, 2**128)


@dataclass(frozen=True)
class Flag(Kind):
    def checked(self, value: Any, name: str) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise refusal(name, value, "true or false")
        return bool(value)


@dataclass(frozen=True)
class Choice(Kind):
    options: Collection[str]

    def checked(self, value: Any, name: str) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise refusal(name, value, f"one of {', '.join(map(repr, self.options))}")
        return value


@dataclass(frozen=True)
class Text(Kind):
    def checked(self, value: Any, name: str) -> str:
        if not isinstance(value, str | Integral):
            raise refusal(name, value, "text")
        return str(value)


@dataclass(frozen=True)
class Label(Text):
    """The name of any column, whether it is fitted or not."""


@dataclass(frozen=True)
class Several(Kind):
    """A flat list without repeats. A single value counts as a list of one."""

    def checked(self, value: Any, name: str) -> tuple[Any, ...]:
        if isinstance(value, Mapping) or value is None:
            raise refusal(name, value, "a list")
        single = isinstance(value, str) or not isinstance(value, Iterable)
        items = [value] if single else list(value)
        if any(isinstance(item, list | dict | set) for item in items):
            raise refusal(name, value, "a flat list")
        return tuple(dict.fromkeys(self.item(each, name) for each in items))

    def item(self, value: Any, name: str) -> Any:
        return int(value) if isinstance(value, np.integer) else value


@dataclass(frozen=True)
class Numbers(Several):
    def item(self, value: Any, name: str) -> float:
        return Number().checked(value, name)


@dataclass(frozen=True)
class Names(Several):
    def item(self, value: Any, name: str) -> str:
        return str(value)


@dataclass(frozen=True)
class Features(Names):
    """The names of numeric columns."""


@dataclass(frozen=True)
class Labels(Names):
    """The names of any columns."""


@dataclass(frozen=True)
class Bounds(Kind):
    def checked(self, value: Any, name: str) -> tuple[float, float]:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise refusal(name, value, "a low and a high number")
        low, high = sorted(Number().checked(bound, name) for bound in value)
        return low, high


@dataclass(frozen=True)
class ByColumn(Kind):
    """A dict with a value for each of some columns."""

    each: Kind

    def checked(self, value: Any, name: str) -> FrozenMap[Any]:
        if not hasattr(value, "items"):
            raise refusal(name, value, "a dict with column names as keys")
        return FrozenMap(
            (str(column), self.each.checked(item, f"{name} for {column}"))
            for column, item in value.items()
        )


@dataclass(frozen=True)
class SharedOrByColumn(Kind):
    """One value for all columns, or a dict by column. An empty dict stands for `nothing`."""

    each: Kind
    nothing: Any

    def checked(self, value: Any, name: str) -> Any:
        if hasattr(value, "items"):
            return ByColumn(self.each).checked(value, name) or self.nothing
        return self.each.checked(value, name)


@cache
def kinds_of(owner: type) -> dict[str, Kind]:
    """The kind of each field of a dataclass that declares one."""
    kinds = {}
    for each in fields(owner):
        for kind in getattr(each.type, "__metadata__", ()):
            kinds[each.name] = kind
    return kinds


@cache
def defaults_of(owner: type) -> dict[str, Any]:
    """The default of each field that has one."""
    return {each.name: each.default for each in fields(owner) if each.default is not MISSING}


def check_fields(holder: Any, prefix: str = "") -> None:
    """Check a frozen dataclass's fields, and put them into their immutable form."""
    owner: Any = type(holder)
    defaults = defaults_of(owner)
    for name, kind in kinds_of(owner).items():
        value = getattr(holder, name)
        if value is not defaults.get(name, MISSING):
            object.__setattr__(holder, name, kind.checked(value, prefix + name))


def changed_fields(holder: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    owner: Any = type(holder)
    defaults = defaults_of(owner)
    values = {name: getattr(holder, name) for name in kinds_of(owner)}
    return {name: value for name, value in values.items() if value != defaults.get(name, MISSING)}


def check_known(given: Collection[str], known: Collection[str], what: str) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"{what} has {listing(unknown)}, which this version does not know.")


def from_fields(owner: type[V], given: object, what: str) -> V:
    """Build a dataclass from a link's or a saved file's dict. Refuse unknown or absent fields."""
    values = instance(given, dict, what, "an object with named values")
    declared: Any = owner
    known = kinds_of(declared)
    check_known(values, known, what)
    if absent := [name for name in known if name not in values | defaults_of(declared)]:
        raise InputError(f"{what} lacks {listing(absent)}.")
    return owner(**values)
