"""Results are cached on the table that they come from, and freed with it.

A cache is limited in bytes, so each result declares what it keeps in memory: a dataclass by its
fields, and any other class by a method `contents`. Results share arrays, as two fits share the rows
after a common step, so they declare the objects and not a number, and each array counts once.
"""

import inspect
import sys
import weakref
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import is_dataclass
from functools import wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

P = ParamSpec("P")
T = TypeVar("T")
# A cache may hold this many bytes, plus this many copies of its table.
BASE_BYTES = 32_000_000
_TABLE_COPIES = 6
# The latest results stay whatever their size, or a comparison would compute its sides by turns.
_ALWAYS_KEPT = 4

# A cached function and its arguments.
_Call = tuple[object, Hashable]


def _sizes(result: object, excluded: Iterable[object]) -> dict[int, int]:
    """Return the bytes of each array, frame and list of names in a result, by the object's id."""
    sizes = {}
    seen = set(map(id, excluded))
    waiting: list[Any] = [result]
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, np.ndarray) and isinstance(part.base, np.ndarray):
            waiting.append(part.base)
        elif isinstance(part, np.ndarray | pd.Series | pd.Index | Cache):
            sizes[id(part)] = part.nbytes
        elif isinstance(part, pd.DataFrame):
            sizes[id(part)] = 8 * part.size
        elif isinstance(part, tuple | list):
            if part and isinstance(part[0], str) and isinstance(part[-1], str):
                sizes[id(part)] = sys.getsizeof(part)
            else:
                waiting += part
        elif isinstance(part, dict):
            waiting += part.values()
        elif hasattr(type(part), "contents"):
            waiting += part.contents()
        elif is_dataclass(type(part)):
            waiting += vars(part).values()
    return sizes


def allowance(cells: int) -> int:
    """Return the bytes that the cache of a table with so many cells may hold."""
    return BASE_BYTES + _TABLE_COPIES * 8 * cells


class Cache:
    """One table's results, by function and arguments. It is empty when unpickled.

    Past the table's `allowance`, the least recently used results go. The table itself does not
    count towards a result's size. Results refer to their table, so a cache outside the table would
    keep both alive. Sessions may share a table across threads.
    """

    def __init__(self, table: Any) -> None:
        self._table = weakref.ref(table)
        self._lock = Lock()
        self._results: OrderedDict[_Call, Any] = OrderedDict()
        self._sizes: dict[_Call, dict[int, int]] = {}
        # By id: an array's bytes, and how many results hold it.
        self._bytes: dict[int, int] = {}
        self._holders = Counter[int]()
        # Results compute some attributes on demand, so each is measured again after it was used.
        self._used: set[_Call] = set()
        self.nbytes = 0

    def __reduce__(self) -> tuple[type["Cache"], tuple[Any]]:
        return Cache, (self._table(),)

    def get(self, function: object, key: Hashable, size: int, compute: Callable[[], T]) -> T:
        call = function, key
        with self._lock:
            if call in self._results:
                self._results.move_to_end(call)
                self._used.add(call)
                return cast(T, self._results[call])
        result = compute()
        with self._lock:
            result = self._results.setdefault(call, result)
            for old in [each for each in self._results if each[0] is function][:-size]:
                self._drop(old)
            self._used.add(call)
            self._trim()
            self._used = {call}
        return cast(T, result)

    def items(self, function: object) -> list[tuple[Any, Any]]:
        """List a cached function's known arguments, each with its result."""
        with self._lock:
            return [(key, each) for (of, key), each in self._results.items() if of is function]

    def _trim(self) -> None:
        table: Any = self._table()
        own = table, *table.contents()
        for call in self._used & self._results.keys():
            self._record(call, _sizes((call, self._results[call]), own))
        most = allowance(table.frame.size)
        while self.nbytes > most and len(self._results) > _ALWAYS_KEPT:
            self._drop(next(iter(self._results)))

    def _drop(self, call: _Call) -> None:
        self._record(call, {})
        del self._results[call], self._sizes[call]

    def _record(self, call: _Call, sizes: dict[int, int]) -> None:
        for part, size in sizes.items():
            self._holders[part] += 1
            self.nbytes += size - self._bytes.get(part, 0)
            self._bytes[part] = size
        for part in self._sizes.get(call, {}):
            self._holders[part] -= 1
            if not self._holders[part]:
                del self._holders[part]
                self.nbytes -= self._bytes.pop(part)
        self._sizes[call] = sizes


def cached(size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep at most `size` of a function's results in its first argument's `cache`.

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
