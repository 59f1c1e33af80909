"""A chart as an image for a 16:9 slide."""

from dataclasses import replace

import vl_convert

from dashboard.charts.figure import Figure, Spec

WIDTH = 960
HEIGHT = 540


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


def svg(figure: Figure) -> str:
    return vl_convert.vegalite_to_svg(_slide(figure), allowed_base_urls=[])


def png(figure: Figure) -> bytes:
    return vl_convert.svg_to_png(svg(figure), scale=2)
