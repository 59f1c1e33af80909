"""Checks the values of a recipe's fields, and makes them immutable."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from pca_core.errors import InputError
from pca_core.steps.choices import DIFFERENCES, MISSING, NORMALIZATIONS, SCALINGS, TRANSFORMS

V = TypeVar("V")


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


def _refuse(field: str, value: object, expected: str) -> InputError:
    return InputError(f"{field} must be {expected}, not {repr(value)[:80]}.")


def _several(value: Any, field: str) -> list[Any]:
    if isinstance(value, Mapping) or value is None:
        raise _refuse(field, value, "a list")
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if any(isinstance(item, list | dict | set) for item in items):
        raise _refuse(field, value, "a flat list")
    return list(dict.fromkeys(int(x) if isinstance(x, np.integer) else x for x in items))


def _names(value: Any, field: str) -> tuple[str, ...]:
    return tuple(str(item) for item in _several(value, field))


def _text(value: Any, field: str) -> str:
    if not isinstance(value, str | Integral):
        raise _refuse(field, value, "text")
    return str(value)


def _real(value: Any, field: str, low: float = -1e308, high: float = 1e308) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise _refuse(field, value, "a number")
    if not low <= value <= high:  # type: ignore[operator]
        limits = "a finite number" if low == -1e308 else f"between {low:g} and {high:g}"
        raise _refuse(field, value, limits)
    return float(value)


def _whole(low: int, high: int) -> Callable[[Any, str], int]:
    def clean(value: Any, field: str) -> int:
        if not _real(value, field, low, high).is_integer():
            raise _refuse(field, value, "a whole number")
        return int(value)

    return clean


def _one_of(options: Collection[str]) -> Callable[[Any, str], str]:
    def clean(value: Any, field: str) -> str:
        if not isinstance(value, str) or value not in options:
            raise _refuse(field, value, f"one of {', '.join(map(repr, options))}")
        return value

    return clean


def _by_column(value: Any, field: str, clean: Callable[[Any, str], V]) -> FrozenMap[V]:
    if not hasattr(value, "items"):
        raise _refuse(field, value, "a dict with column names as keys")
    return FrozenMap((str(k), clean(v, f"{field} for {k}")) for k, v in value.items())


def _shared_or_by_column(clean: Callable[[Any, str], Any], empty: Any) -> Callable[[Any, str], Any]:
    return lambda value, field: (
        (_by_column(value, field, clean) or empty)
        if hasattr(value, "items")
        else clean(value, field)
    )


def _factor(value: Any, field: str) -> float:
    if not _real(value, field) > 0:
        raise _refuse(f"The factor in {field}", value, "positive")
    return float(value)


def _bounds(value: Any, field: str) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise _refuse(field, value, "a low and a high number")
    low, high = sorted(_real(bound, field) for bound in value)
    return low, high


def _flag(value: Any, field: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _refuse(field, value, "true or false")
    return bool(value)


CLEANERS: dict[str, Callable[[Any, str], Any]] = {
    "keep_rows": lambda value, field: _by_column(value, field, _names),
    "exclude_rows": lambda value, field: tuple(_several(value, field)),
    "exclude_columns": _names,
    "column_range": _bounds,
    "column_pattern": _text,
    "max_missing": lambda value, field: _real(value, field, 0, 1),
    "most_variable": _whole(1, 10**9),
    "missing_codes": _shared_or_by_column(
        lambda value, field: tuple(_real(code, field) for code in _several(value, field)), ()
    ),
    "missing": _one_of(MISSING),
    "units": lambda value, field: _by_column(value, field, _factor),
    "transform": _shared_or_by_column(_one_of(TRANSFORMS), "none"),
    "normalize": _one_of(NORMALIZATIONS),
    "smooth_window": _whole(0, 9999),
    "smooth_order": _whole(0, 6),
    "derivative": _whole(0, 2),
    "difference": _one_of(DIFFERENCES),
    "order_by": _text,
    "center_within": _text,
    "center": _flag,
    "scale": _one_of(SCALINGS),
}
