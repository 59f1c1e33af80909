"""How long computations report that they are getting on."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pca_core.arguments import refusal

T = TypeVar("T")
Progress = Callable[[float], None]


def tracked(items: Sequence[T], progress: Progress | None) -> Iterator[T]:
    for done, item in enumerate(items):
        if progress:
            progress(done / len(items))
        yield item


def check_progress(progress: object) -> None:
    if progress is not None and not callable(progress):
        raise refusal("progress", progress, "a function of one number")


def part(progress: Progress | None, place: int, parts: int) -> Progress | None:
    """The progress of one of several equal parts."""
    if progress is None:
        return None
    return lambda done: progress((place + done) / parts)
