"""How long computations report that they are getting on, and how they are stopped."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from pca_core.arguments import refusal

T = TypeVar("T")
Progress = Callable[[float], None]
_interrupt = ContextVar[Callable[[], object]]("interrupt", default=lambda: None)


@contextmanager
def interruptible(interrupt: Callable[[], object]) -> Iterator[None]:
    """Call `interrupt` at each `checkpoint` of this thread. It stops the work by raising."""
    token = _interrupt.set(interrupt)
    try:
        yield
    finally:
        _interrupt.reset(token)


def checkpoint() -> None:
    """Let the caller of `interruptible` stop the work here. Long loops call this in each round."""
    _interrupt.get()()


def tracked(items: Sequence[T], progress: Progress | None) -> Iterator[T]:
    """Yield the items, and report to `progress` the share of them that is done."""
    for done, item in enumerate(items):
        checkpoint()
        if progress:
            progress(done / len(items))
        yield item


def check_progress(progress: object) -> None:
    if progress is not None and not callable(progress):
        raise refusal("progress", progress, "a function of one number")


def part(progress: Progress | None, index: int, parts: int) -> Progress | None:
    """Return a callback for part `index` of several equal parts, which reports on the whole."""
    if progress is None:
        return None
    return lambda done: progress((index + done) / parts)
