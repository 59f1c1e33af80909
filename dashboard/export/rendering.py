"""Runs vl-convert in a process of its own: a fault in its native code ends the whole process."""

import json
import subprocess
import sys
import threading
from typing import Any, Literal

from pca_core.errors import InputError

_SECONDS = 120
_AT_ONCE = threading.BoundedSemaphore(2)
_PROGRAM = """
import json, sys, vl_convert
kind, given = json.load(sys.stdin)
if kind == "bundle":
    made = vl_convert.javascript_bundle().encode()
elif kind == "svg":
    made = vl_convert.vegalite_to_svg(given, allowed_base_urls=[]).encode()
elif kind == "png":
    made = vl_convert.svg_to_png(given, ppi=300)
else:
    made = vl_convert.svg_to_pdf(given)
sys.stdout.buffer.write(made)
"""


def render(
    kind: Literal["svg", "png", "pdf", "bundle"], given: dict[str, Any] | str | None = None
) -> bytes:
    """Make an SVG of a specification, a PNG or PDF of an SVG, or the JavaScript for a report.

    For a PNG, which has 300 dpi, and for a PDF, the SVG's unit is a point.
    """
    try:
        with _AT_ONCE:
            return subprocess.run(
                [sys.executable, "-P", "-c", _PROGRAM],
                input=json.dumps([kind, given]).encode(),
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            ).stdout
    except (subprocess.SubprocessError, OSError):
        raise InputError(
            "The chart renderer, vl-convert, stopped. It reserves many gigabytes of address space, "
            "so a limit such as `ulimit -v` can cause this: raise that limit and try again."
        ) from None
