"""A bounded cache that lives and dies with one table."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """Keeps the `size` most recently used results. Sessions may share one across threads."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
                return cast(T, self._results[key])
        result = compute()
        with self._lock:
            result = self._results.setdefault(key, result)
            while len(self._results) > self._size:
                self._results.popitem(last=False)
        return cast(T, result)

    def values(self) -> list[Any]:
        with self._lock:
            return list(self._results.values())

    def __reduce__(self) -> tuple[type["Memo"], tuple[int]]:
        return Memo, (self._size,)
