"""A chart as an image for a 16:9 slide."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dashboard.charts.evidence import WIDTH
from dashboard.charts.figure import Figure, Spec
from dashboard.charts.text import lines_of
from dashboard.export.rendering import render

HEIGHT = 540
_TITLE_LENGTH = 85
_CAPTION_LENGTH = 150
# Unicode has a picture for each control character, so labels that differ stay different.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_VISIBLE |= dict.fromkeys([*range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)


def _slide(figure: Figure) -> Spec:
    title = {
        "text": lines_of(figure.title, _TITLE_LENGTH),
        "subtitle": lines_of(figure.caption, _CAPTION_LENGTH),
        "anchor": "start",
        "frame": "bounds",
        "fontSize": 18,
    }
    return replace(figure, height=HEIGHT).standalone(WIDTH) | {
        "title": title,
        "padding": 16,
        "background": "white",
    }


def printable(text: str) -> str:
    """Without the characters that XML forbids, on which the renderer aborts."""
    return text.translate(_VISIBLE)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A specification with every string in it changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: each_text(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(each, change) for each in value]
    return value


def svg(figure: Figure) -> str:
    return render("svg", each_text(_slide(figure), printable)).decode()


def png(figure: Figure) -> bytes:
    return render("png", each_text(_slide(figure), printable))
