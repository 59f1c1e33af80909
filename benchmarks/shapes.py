"""Square and very wide tables, and the work that release 1.0.0 was slow at."""

import io
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from benchmarks.measure import Line, duration, peak_bytes, ratio, seconds, table
from pca_core import Dataset, Recipe, fit

_ROOT = Path(__file__).parents[1]
_RELEASE = "98f10f8"
_CHILD = """
from benchmarks.measure import seconds, table
from pca_core import Dataset, Recipe, diagnose, stability
frame = table({rows}, {columns})
print(seconds(lambda: {code}, 3))
"""


def _fit(frame: pd.DataFrame, size: int | None) -> None:
    fit(Dataset(frame), n_components=size)


def shapes(_: Path) -> Iterator[Line]:
    for rows, columns, size, solver, most in (
        (1_000, 1_000, None, "auto", 1.5),
        (2_000, 2_000, None, "auto", 1.5),
        (5_000, 3_000, 10, "arpack", 0.75),
        (20_000, 4_096, 10, "arpack", 0.75),
        (100, 800_000, 10, "randomized", 1),
    ):
        frame = table(rows, columns)
        ours = seconds(partial(_fit, frame, size))
        theirs = seconds(partial(PCA(size, svd_solver=solver).fit, frame))
        work = f"{'Ten' if size else 'All'} components, {rows:,} × {columns:,}"
        yield ratio(work, ours, theirs, f"`{solver}`" if size else "`PCA()`", most)
    share = peak_bytes(partial(_fit, frame, 10)) / frame.to_numpy().nbytes
    yield Line("Its extra memory", f"{share:.3g}× the table", "1.5×", share <= 1.5)


def wide_file(folder: Path) -> Iterator[Line]:
    table(200, 60_000).to_csv(path := folder / "wide.csv", index=False, float_format="%.5g")
    command = [Path(sys.executable).with_name("pca-lens"), path, "--report", folder / "out.html"]
    taken = seconds(partial(subprocess.run, command, check=True, capture_output=True), 1)
    yield Line("`--report` on a CSV of 200 × 60,000", duration(taken))


def _timed_in(folder: Path, code: str, rows: int, columns: int) -> float:
    program = _CHILD.format(code=code, rows=rows, columns=columns)
    return float(subprocess.check_output([sys.executable, "-c", program], cwd=folder))


def since_release(folder: Path) -> Iterator[Line]:
    """Needs the git history, from which it takes the release."""
    archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=_ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    resampling = 'stability(Dataset(frame), Recipe(scale="standard"))'
    for name, code, rows, columns, most in (
        ("Stability", resampling, 200, 20_000, 0.33),
        ("Stability", resampling, 2_000, 600, 0.33),
        ("Data check", "diagnose(Dataset(frame))", 100, 49_000, 0.5),
    ):
        ours, theirs = (_timed_in(each, code, rows, columns) for each in (_ROOT, folder))
        yield ratio(f"{name}, {rows:,} × {columns:,}", ours, theirs, "release 1.0.0", most)
    frame = table(10_000, 20)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    peak = peak_bytes(lambda: fit(Dataset(frame), Recipe(missing="neighbors"))) / 1e6
    yield Line("Filling from similar rows, 10,000 × 20", f"{peak:.0f} MB", "150 MB", peak <= 150)
