"""A chart as an image for a 16:9 slide."""

from dataclasses import replace
from typing import Any

from dashboard.charts.figure import Figure, Spec
from dashboard.export.rendering import render

WIDTH = 960
HEIGHT = 540
# Unicode has a picture for each control character, so labels that differ stay different.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_VISIBLE |= dict.fromkeys([*range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)


def _slide(figure: Figure) -> Spec:
    title = {
        "text": figure.title,
        "subtitle": figure.caption,
        "anchor": "start",
        "fontSize": 18,
        "limit": WIDTH - 40,
    }
    return replace(figure, height=HEIGHT).standalone(WIDTH) | {
        "title": title,
        "padding": 16,
        "background": "white",
    }


def _printable(value: Any) -> Any:
    """Without the characters that XML forbids, on which the renderer aborts."""
    if isinstance(value, str):
        return value.translate(_VISIBLE)
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(each) for each in value]
    return value


def svg(figure: Figure) -> str:
    return render("svg", _printable(_slide(figure))).decode()


def png(figure: Figure) -> bytes:
    return render("png", _printable(_slide(figure)))
