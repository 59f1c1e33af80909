"""Makes names fit a chart: whole on several lines, or shortened so that they still differ."""

import os
import textwrap
from collections.abc import Iterable

from pca_core.data.names import unique_names

# In ems, for a font as wide as Arial. The page's own is narrower.
_WIDTHS = {
    **dict.fromkeys(" .,:;'|!()[]/-fijlrtI", 0.31),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw", 0.7),
    **dict.fromkeys("mMW%…@", 0.95),
}
_USUAL_WIDTH = 0.56
# From here on, Unicode has the square characters of East Asian scripts.
_SQUARE = "\u2e80"
# A name is whole up to this many characters.
_LONGEST = 64
LINE_LENGTH = 34


def text_width(text: str, size: float) -> float:
    return size * sum(1 if c >= _SQUARE else _WIDTHS.get(c, _USUAL_WIDTH) for c in text)


def _shortened(name: str, others: Iterable[str], most: int) -> str:
    if len(name) <= most:
        return name
    shared = max((len(os.path.commonprefix([name, each])) for each in others), default=0)  # noqa: RUF071
    if shared < most / 2:
        return name[: most - 1].rstrip() + "…"
    # Its beginning says nothing, so it starts at the word in which it differs, or a little before.
    earliest = min(shared, len(name) - most + 1)
    starts = [k + 1 for k in range(shared) if not name[k].isalnum() and shared - k < most / 2]
    start = starts[-1] if starts else shared
    if earliest < start:
        start = next((k + 1 for k in range(earliest - 1, start) if name[k] == " "), earliest)
    rest = name[start:]
    return "…" + (rest if len(rest) < most else rest[: most - 2].rstrip() + "…")


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Each name in about `most` characters, keeping what tells it from the others."""
    ordered = sorted(set(names))
    short = [
        _shortened(name, [*ordered[max(k - 1, 0) : k], *ordered[k + 1 : k + 2]], most)
        for k, name in enumerate(ordered)
    ]
    return dict(zip(ordered, unique_names(short)[0], strict=True))


def lines_of(text: str, length: int) -> list[str]:
    return textwrap.wrap(text, max(length, 1)) or [""]


def wrapped_names(names: Iterable[str]) -> dict[str, str]:
    """Each name with line breaks, for an axis."""
    short = short_names(names, _LONGEST)
    wrapped = ["\n".join(lines_of(name, LINE_LENGTH)) for name in short.values()]
    return dict(zip(short, unique_names(wrapped)[0], strict=True))
