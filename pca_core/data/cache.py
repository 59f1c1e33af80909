"""Results are cached on the table that they come from, and freed with it."""

import inspect
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class Cache:
    """One table's results, by function and arguments. It is empty when unpickled.

    A result refers to its table, so a cache outside the table would keep both alive.
    Sessions may share a table across threads.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._results: dict[object, OrderedDict[Hashable, Any]] = {}

    def __reduce__(self) -> tuple[type["Cache"], tuple[()]]:
        return Cache, ()

    def get(self, function: object, key: Hashable, size: int, compute: Callable[[], T]) -> T:
        with self._lock:
            results = self._results.setdefault(function, OrderedDict())
            if key in results:
                results.move_to_end(key)
                return cast(T, results[key])
        result = compute()
        with self._lock:
            result = results.setdefault(key, result)
            while len(results) > size:
                results.popitem(last=False)
        return cast(T, result)

    def items(self, function: object) -> list[tuple[Any, Any]]:
        """List a cached function's known arguments, each with its result."""
        with self._lock:
            return list(self._results.get(function, {}).items())


def cached(size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep a function's `size` most recently used results in its first argument's `cache`.

    The arguments are the key, apart from `progress`. One with a `cache_key` is stood in for by
    that, so that the key does not keep it alive.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)

        @wraps(function)
        def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
            call = signature.bind(*args, **kwargs)
            call.apply_defaults()
            values = [value for name, value in call.arguments.items() if name != "progress"]
            key = tuple(getattr(value, "cache_key", value) for value in values)
            cache: Cache = values[0].cache
            return cache.get(lookup, key, size, lambda: function(*args, **kwargs))

        return lookup

    return decorate
