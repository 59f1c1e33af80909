"""Prints the table for docs/performance.md. Name groups to run only those. Linux only."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import files, library, served, shapes

GROUPS = (
    files.genes,
    served.first_visits,
    served.slider,
    served.stability_page,
    library.fits,
    library.toggles,
    shapes.shapes,
    shapes.resampling,
    library.checks,
    library.exploring,
    files.reading,
    files.refusals,
    files.cluster,
    served.pages,
    served.visitors,
)

if __name__ == "__main__":
    named = {group.__name__: group for group in GROUPS}
    if unknown := set(sys.argv[1:]) - set(named):
        sys.exit(f"There is no group {', '.join(unknown)}. The groups are {', '.join(named)}.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Measured | Target |\n|---|---|---|")
    for name in sys.argv[1:] or named:
        with tempfile.TemporaryDirectory() as folder:
            for line in named[name](Path(folder)):
                print(line, flush=True)
