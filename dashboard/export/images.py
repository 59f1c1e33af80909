"""Charts as SVG, PNG and PDF files of a physical size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from dashboard.charts.figure import Spec
from dashboard.charts.result_figure import Size
from dashboard.export.rendering import render

_POINTS_PER_MM = 72 / 25.4
# Liberation Sans comes with the renderer, and has the widths of the other two.
_FONT = "Arial, Helvetica, Liberation Sans, sans-serif"
# Unicode has a picture for each control character, so labels that differ stay different.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_VISIBLE |= dict.fromkeys([*range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)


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


@dataclass(frozen=True)
class Image:
    """A chart as Vega drew it, and the size at which it is saved."""

    drawing: str
    size: Size

    def _page(self, per_mm: float, unit: str) -> str:
        """Center the drawing on a white page."""
        root = ElementTree.fromstring(self.drawing)
        across, down = float(root.attrib["width"]), float(root.attrib["height"])
        # A drawing that falls short of the page is not enlarged, so a set of figures matches.
        wide = max(across, self.size.pixels)
        height = self.size.height or self.size.width * down / wide
        wide = max(wide, down * self.size.width / height)
        tall = wide * height / self.size.width
        left, top = (across - wide) / 2, (down - tall) / 2
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{self.size.width * per_mm:g}{unit}" height="{height * per_mm:g}{unit}" '
            f'viewBox="{left:g} {top:g} {wide:g} {tall:g}">'
            f'<rect x="{left:g}" y="{top:g}" width="{wide:g}" height="{tall:g}" fill="white"/>'
            + self.drawing.partition(">")[2]
        )

    def svg(self) -> str:
        return self._page(1, "mm")

    def png(self) -> bytes:
        return render("png", self._page(_POINTS_PER_MM, ""))

    def pdf(self) -> bytes:
        return render("pdf", self._page(_POINTS_PER_MM, ""))


def image(spec: Spec, size: Size) -> Image:
    """Draw a specification that holds its data."""
    on_paper = spec | {"background": "white", "config": spec["config"] | {"font": _FONT}}
    return Image(render("svg", each_text(on_paper, printable)).decode(), size)
