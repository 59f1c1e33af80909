"""Regenerates the images in the docs: `make screenshots`."""

import sys
from pathlib import Path

from tests.browser import chromium, served, settled, visit

IMAGES = Path(__file__).parent / "images"
VIEWS = {
    "compare": "?example=wine",
    "check": "check?example=wine-faults",
    "result": "export?example=wine",
    "scenarios": "scenarios?example=wine",
}

if __name__ == "__main__":
    command = [Path(sys.executable).with_name("pca-lens")]
    with served(command, IMAGES) as (address, _), chromium() as browser:
        for name, link in VIEWS.items():
            settled(visit(browser, address + link)).screenshot(path=IMAGES / f"{name}.png")
