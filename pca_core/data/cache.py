"""Bounded caches that live and die with one table."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import Any, Protocol, TypeVar, cast

T = TypeVar("T")


class Shelf:
    """Where other modules keep their results for one table. It is empty when unpickled.

    A result refers to its table, so a cache outside the table would keep both alive.
    Sessions may share a shelf across threads.
    """

    def __init__(self) -> None:
        self.lock = Lock()
        self.results: dict[Cache, OrderedDict[Hashable, Any]] = {}

    def __reduce__(self) -> tuple[type["Shelf"], tuple[()]]:
        return Shelf, ()


class HasShelf(Protocol):
    shelf: Shelf


@dataclass(frozen=True, eq=False)
class Cache:
    """Keeps the `size` most recently used results for each table."""

    size: int

    def get(self, owner: HasShelf, key: Hashable, compute: Callable[[], T]) -> T:
        with owner.shelf.lock:
            results = owner.shelf.results.setdefault(self, OrderedDict())
            if key in results:
                results.move_to_end(key)
                return cast(T, results[key])
        result = compute()
        with owner.shelf.lock:
            result = results.setdefault(key, result)
            while len(results) > self.size:
                results.popitem(last=False)
        return cast(T, result)

    def values(self, owner: HasShelf) -> list[Any]:
        with owner.shelf.lock:
            return list(owner.shelf.results.get(self, {}).values())
