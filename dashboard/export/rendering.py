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
kind, spec = json.load(sys.stdin)
if kind == "bundle":
    text = vl_convert.javascript_bundle()
else:
    text = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
sys.stdout.buffer.write(vl_convert.svg_to_png(text, scale=2) if kind == "png" else text.encode())
"""


def render(kind: Literal["svg", "png", "bundle"], spec: dict[str, Any] | None = None) -> bytes:
    """An image of a chart, or the JavaScript that draws charts in a report."""
    try:
        with _AT_ONCE:
            return subprocess.run(
                [sys.executable, "-P", "-c", _PROGRAM],
                input=json.dumps([kind, spec]).encode(),
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            ).stdout
    except (subprocess.SubprocessError, OSError):
        raise InputError(
            "The chart renderer, vl-convert, stopped. It reserves many gigabytes of address space, "
            "so a limit such as `ulimit -v` can cause this: raise that limit and try again."
        ) from None
