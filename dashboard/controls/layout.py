"""What depends on the size of the visitor's window."""

from typing import Any

import streamlit as st

from dashboard.charts.text import lines_of
from dashboard.session.tab import screen

# Below this width, two plots side by side would have no room for their names.
_NARROW = 820
_PLOT_HEIGHTS = (300, 700)
# The average character and the line, in pixels, of an answer and of small type.
_ANSWER_TYPE = (8.8, 23)
_SMALL_TYPE = (5.7, 22)


def width() -> int:
    """Of the page's content."""
    return screen().width


def is_narrow() -> bool:
    return width() < _NARROW


def side_width() -> int:
    return width() if is_narrow() else width() // 2


def halves(n: int = 2, gap: Any = "medium") -> list[Any]:
    """Places side by side or, on a narrow screen, below each other."""
    if is_narrow():
        return [st.container() for _ in range(n)]
    return list(st.columns(n, gap=gap))


def title_row() -> Any:
    """It keeps its height when something arrives late, unless it must wrap."""
    height: Any = "content" if is_narrow() else 40
    return st.container(horizontal=True, vertical_alignment="center", height=height, border=False)


def plot_height(taken: int) -> int:
    """What is left of the first screen below `taken` pixels."""
    low, high = _PLOT_HEIGHTS
    return max(low, min(screen().height - taken, high, side_width()))


def _height(text: str, character: float, line: int) -> int:
    return line * max(2, len(lines_of(text, int(width() / character))))


def answer_height(text: str, small: str | None = None) -> int:
    """Two lines or more for an answer, and the same for the small type below it."""
    below = 0 if small is None else _height(small, *_SMALL_TYPE) + 4
    return 12 + _height(text, *_ANSWER_TYPE) + below
