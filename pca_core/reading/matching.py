"""Pairs two lists of sample names, also after the changes that tools make to names."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile


def _without_folder(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def _as_in_r(name: str) -> str:
    """Normalize a name so that it matches its spelling in R.

    R turns each sign into a dot, and puts an X before a name that cannot start so.
    """
    return re.sub(r"^[Xx](?=[\d._])", "", re.sub(r"[^\w.]", ".", name))


_CHANGES: dict[str, Callable[[str], str]] = {
    "a folder": _without_folder,
    "R's leading X and dots": _as_in_r,
    "letter case": str.casefold,
}


@dataclass(frozen=True)
class Matching:
    """A matching of two lists of names.

    `places` has each left name's position on the right, or -1. `ignored` lists the differences that
    had to be ignored.
    """

    places: tuple[int, ...]
    ignored: tuple[str, ...] = ()

    @property
    def n_matched(self) -> int:
        return len(self.places) - self.places.count(-1)


def _suffixes(names: Sequence[str]) -> Iterator[str]:
    """The endings that all names share. None cuts a number in two, or 10 would match 1."""
    ends = zip(*map(reversed, names), strict=False) if len(set(names)) > 1 else ()
    shared = "".join(letters[0] for letters in takewhile(lambda each: len(set(each)) == 1, ends))[
        ::-1
    ]
    for start in range(len(shared)):
        suffix = shared[start:]
        if not (suffix[0].isdigit() and any(name[: -len(suffix)][-1:].isdigit() for name in names)):
            yield suffix


def _variants(
    left: list[str], right: list[str]
) -> Iterator[tuple[list[str], list[str], tuple[str, ...]]]:
    """A suffix goes from one side only. Taking one from each would match 1-ctl with 1-trt."""
    yield left, right, ()
    for suffix in _suffixes(left):
        yield [name.removesuffix(suffix) for name in left], right, (f"the ending “{suffix}”",)
    for suffix in _suffixes(right):
        yield left, [name.removesuffix(suffix) for name in right], (f"the ending “{suffix}”",)


def match(left: Sequence[str], right: Sequence[str]) -> Matching:
    """The one-to-one match that pairs most names, with the fewest changes."""
    best = Matching((-1,) * len(left))
    distinct = len(set(left)), len(set(right))
    for size in range(len(_CHANGES) + 1):
        for changes in combinations(_CHANGES, size):
            changed = [list(left), list(right)]
            for change in changes:
                changed = [list(map(_CHANGES[change], names)) for names in changed]
            for first, second, ending in _variants(*changed):
                if (len(set(first)), len(set(second))) != distinct:
                    continue
                place = {name: k for k, name in enumerate(second) if name}
                found = Matching(tuple(place.get(name, -1) for name in first), (*changes, *ending))
                if found.n_matched > best.n_matched:
                    best = found
            if best.n_matched == len(left):
                return best
    return best
