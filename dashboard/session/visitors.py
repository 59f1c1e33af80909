"""All visitors of one server: how long their work is kept, and how much memory it may take."""

import gc
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from dashboard.session.workspace import File, OpenTable
from pca_core.arguments import Number
from pca_core.data.cache import allowance, cached
from pca_core.data.dataset import Dataset
from pca_core.data.limits import within_room
from pca_core.errors import InputError

MEMORY = "PCA_LENS_MEMORY_MB"
HOURS = "PCA_LENS_KEEP_HOURS"
_DEFAULTS = {MEMORY: 8_000.0, HOURS: 12.0}
# When memory is short, the tables of visitors who left this many seconds ago make room.
_LONG_GONE = 3_600

# Bytes by the identity of what takes them, since two tabs can share a table.
Holdings = Mapping[int, int]


def setting(name: str) -> float:
    text = os.environ.get(name)
    if text is None:
        return _DEFAULTS[name]
    try:
        return float(Number(0, above=True).checked(float(text), name))
    except ValueError:
        raise InputError(f"{name} must be a positive number, not “{text}”.") from None


@cached(1)
def _size_of(data: Dataset) -> int:
    labels = data.frame[list(data.labels)].memory_usage(deep=True).sum()
    second = _size_of(data.pairing.second) if data.pairing.second else 0
    return int(labels + 8 * data.numbers.frame.size + allowance(data.frame.size) + second)


def holdings(files: Iterable[File], tables: Iterable[OpenTable]) -> Holdings:
    held = {}
    for file in files:
        for each in file.parts:
            if isinstance(each.source, bytes):
                held[id(each.source)] = len(each.source)
    for table in tables:
        held[id(table.data)] = _size_of(table.data)
    return held


class Visitors:
    def __init__(self) -> None:
        # Files are read one at a time, so that the memory that reading takes does not add up.
        self._reading = threading.RLock()
        self._lock = threading.RLock()
        self._alive = WeakValueDictionary[str, Any]()
        self._kept: dict[str, tuple[object, float]] = {}
        self._held = WeakKeyDictionary[object, Holdings]()

    def keep(self, token: str, session: object) -> None:
        """Note that a visitor is here. Their session outlives the connection by some hours."""
        with self._lock:
            self._alive[token] = session
            self._kept[token] = session, time.time()
            self._forget(setting(HOURS) * 3_600)

    def hand_over(self, token: str, successor: object) -> Any:
        """Return the session with this token, or None. Only its own tab keeps it alive from now on.

        Once it is gone, the token finds `successor`: a tab that follows one link after another may
        leave before it has stored its new token.
        """
        with self._lock:
            kept, _ = self._kept.get(token, (None, 0))
            if session := self._alive.get(token, kept):
                self._kept[token] = successor, time.time()
            return session

    def _forget(self, seconds: float) -> None:
        gone = [token for token, (_, seen) in self._kept.items() if time.time() - seen > seconds]
        for token in gone:
            del self._kept[token]
        if gone:
            gc.collect()  # A table and its cached fits refer to each other.

    def _free_for(self, session: object, held: Holdings) -> float:
        """The bytes that the other visitors leave."""
        others: dict[int, int] = {}
        for other, theirs in list(self._held.items()):
            if other is not session:
                others |= theirs
        used = sum(size for key, size in others.items() if key not in held)
        return setting(MEMORY) * 1e6 - used

    def _make_room(self, session: object, held: Holdings, needed: int) -> None:
        """Let visitors go who are long gone, or refuse, if `needed` bytes are not free."""
        with self._lock:
            if needed > self._free_for(session, held):
                self._forget(_LONG_GONE)
                gc.collect()
                free = self._free_for(session, held)
                if needed > free:
                    raise NoRoom(needed, free)

    @contextmanager
    def reading(self, session: object) -> Iterator[None]:
        """A session's turn to read. A file is judged against the room that the others leave."""
        held = self._held.get(session, {})
        with self._reading, within_room(partial(self._make_room, session, held)):
            yield

    def claim(self, session: object, held: Holdings) -> None:
        """Record what a session holds. More than before is refused if it does not fit."""
        needed = sum(held.values())
        with self._lock:
            if needed > sum(self._held.get(session, {}).values()):
                self._make_room(session, held, needed)
            self._held[session] = held


class NoRoom(InputError):
    def __init__(self, needed: float, free: float) -> None:
        super().__init__(
            f"The server has no room: your tables would take at least {needed / 1e6:,.1f} MB, and "
            f"{max(free, 0) / 1e6:,.1f} MB of the {setting(MEMORY):,g} MB for all visitors is "
            f"free. Try a smaller table, or try later. Whoever runs the server can raise {MEMORY}."
        )


VISITORS = Visitors()
