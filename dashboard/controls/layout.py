"""Sizes and arrangements that follow the visitor's window."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from dashboard.session.tab import screen

# Below this width, two plots side by side would have no room for their names.
_NARROW = 820
# The least and the most, in pixels inside the axes.
_PLOT_HEIGHTS = (240, 620)


def width() -> int:
    """The width of the page's content, in pixels."""
    return screen().width


def is_narrow() -> bool:
    return width() < _NARROW


def side_width() -> int:
    return width() if is_narrow() else width() // 2


def halves(gap: Any = "medium", ratio: float = 1) -> list[Any]:
    """Make two places side by side or, on a narrow screen, below each other.

    The first is `ratio` times as wide as the second.
    """
    if is_narrow():
        return [st.container(), st.container()]
    return list(st.columns([ratio, 1], gap=gap))


def title_row() -> Any:
    """A row for the title that keeps its height when something arrives late, unless it wraps."""
    height: Any = "content" if is_narrow() else 40
    return st.container(
        horizontal=True, wrap=is_narrow(), vertical_alignment="center", height=height, border=False
    )


@contextmanager
def steady_row(height: int, **options: Any) -> Iterator[None]:
    """A row that is at least `height` pixels tall, so that a change in it moves nothing below."""
    with st.container(horizontal=True, wrap=False, **options):
        yield
        # A strut, as a row of a fixed height would hide what does not fit.
        st.container(height=height, width=1, border=False)


def plot_height(taken: int) -> int:
    """The height of a plot inside its axes, if all else on the first screen takes `taken`."""
    low, high = _PLOT_HEIGHTS
    return max(low, min(screen().height - taken, high, side_width() - 80))
