"""Results are cached on the table that they come from, and freed with it."""

import gc
import inspect
import sys
import weakref
from collections import Counter, OrderedDict
from collections.abc import Callable, Container, Hashable, Iterator
from functools import wraps
from threading import Lock
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")
# A cache may hold this many bytes, and this many copies of its table.
BASE_BYTES = 32_000_000
_COPIES = 6
# The latest results stay whatever they weigh, or a comparison would compute its sides by turns.
_IN_USE = 4
_SCALARS = (str, int, float, type(None))
_NO_DATA = (*_SCALARS, type, ModuleType, FunctionType, BuiltinFunctionType)

# A cached function and its arguments.
_Call = tuple[object, Hashable]


def _parts(whole: object, known: Container[int] = ()) -> Iterator[object]:
    """Yield the objects that `whole` keeps alive, other than through those with a `known` id."""
    seen = set()
    waiting = [whole]
    while waiting:
        part = waiting.pop()
        if isinstance(part, _NO_DATA) or id(part) in seen or id(part) in known:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, np.ndarray):
            waiting.append(part.base)
        elif not (isinstance(part, Cache) or _is_names(part)):
            waiting += gc.get_referents(part)


def _is_names(part: object) -> bool:
    """Whether this is a long list of scalars, such as column names, which is slow to go through."""
    return isinstance(part, tuple | list) and len(part) > 100 and isinstance(part[0], _SCALARS)


def _weights(result: object, known: Container[int]) -> dict[int, int]:
    """Return the bytes of a result's arrays, by their ids, since results share them."""
    weights = {}
    for part in _parts(result, known):
        if isinstance(part, np.ndarray):
            if not isinstance(part.base, np.ndarray):
                weights[id(part)] = part.nbytes
        elif isinstance(part, Cache):
            weights[id(part)] = part.nbytes
        elif _is_names(part):
            weights[id(part)] = sys.getsizeof(part)
    return weights


def allowance(cells: int) -> int:
    """Return the bytes that the cache of a table with so many cells may hold."""
    return BASE_BYTES + _COPIES * 8 * cells


class Cache:
    """One table's results, by function and arguments. It is empty when unpickled.

    Past the table's `allowance`, the least recently used results go. A result weighs all that it
    keeps alive, apart from the table. It refers to that table, so a cache outside the table would
    keep both alive. Sessions may share a table across threads.
    """

    def __init__(self, table: Any) -> None:
        self._table = weakref.ref(table)
        self._lock = Lock()
        self._results: OrderedDict[_Call, Any] = OrderedDict()
        self._weights: dict[_Call, dict[int, int]] = {}
        # By id: an array's bytes, and how many results hold it.
        self._bytes: dict[int, int] = {}
        self._holders = Counter[int]()
        # Results compute some attributes on demand, so each is weighed again after it was used.
        self._used: set[_Call] = set()
        self._table_parts: dict[int, object] = {}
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
        if not self._table_parts:
            self._table_parts = {id(part): part for part in _parts(table)}
        for call in self._used & self._results.keys():
            self._record(call, _weights((call, self._results[call]), self._table_parts))
        most = allowance(table.frame.size)
        while self.nbytes > most and len(self._results) > _IN_USE:
            self._drop(next(iter(self._results)))

    def _drop(self, call: _Call) -> None:
        self._record(call, {})
        del self._results[call], self._weights[call]

    def _record(self, call: _Call, weights: dict[int, int]) -> None:
        for part, size in weights.items():
            self._holders[part] += 1
            self.nbytes += size - self._bytes.get(part, 0)
            self._bytes[part] = size
        for part in self._weights.get(call, {}):
            self._holders[part] -= 1
            if not self._holders[part]:
                del self._holders[part]
                self.nbytes -= self._bytes.pop(part)
        self._weights[call] = weights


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
