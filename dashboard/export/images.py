"""A chart as an image for a 16:9 slide."""

from collections.abc import Callable
from typing import Any

from dashboard.charts.comparison_figures import WIDTH
from dashboard.charts.figure import Figure, Spec
from dashboard.charts.lettering import lines_of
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
    spec = figure.standalone(WIDTH) | {"title": title, "padding": 16, "background": "white"}
    if figure.height:
        return spec | {"height": HEIGHT, "autosize": {"type": "fit", "contains": "padding"}}
    return spec


def printable(text: str) -> str:
    """Replace the characters that XML forbids, on which the renderer aborts."""
    return text.translate(_VISIBLE)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Change every string in a value, however deeply it is nested."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: each_text(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(each_text(each, change) for each in value)
    return value


def svg(figure: Figure) -> str:
    return render("svg", each_text(_slide(figure), printable)).decode()


def png(figure: Figure) -> bytes:
    return render("png", each_text(_slide(figure), printable))
