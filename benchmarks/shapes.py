"""Square and very wide tables."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import Line, budget, peak_bytes, ratio, seconds, table
from pca_core import Dataset, Recipe, fit, stability
from pca_core.exploring.first_look import first_look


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
        repeats = 3 if frame.size <= 10**6 else 1
        ours = seconds(partial(_fit, frame, size), repeats)
        theirs = seconds(partial(PCA(size, svd_solver=solver).fit, frame), repeats)
        work = f"{'Ten' if size else 'All'} components, {rows:,} × {columns:,}"
        yield ratio(work, ours, theirs, f"`{solver}`" if size else "`PCA()`", most)
    share = peak_bytes(partial(_fit, frame, 10)) / frame.to_numpy().nbytes
    yield Line("Its extra memory", f"{share:.3g}× the table", "1.5×", share <= 1.5)


def _refit(frame: pd.DataFrame) -> None:
    rows = frame.sample(frac=1, replace=True, random_state=0)
    PCA(5).fit(StandardScaler().fit_transform(rows))


def resampling(_: Path) -> Iterator[Line]:
    """The peer is a loop of scikit-learn fits, timed on a few of the resamples."""
    for rows, columns in ((200, 20_000), (2_000, 600)):
        frame = table(rows, columns)
        start = time.perf_counter()
        result = stability(Dataset(frame), Recipe(scale="standard"))
        ours = time.perf_counter() - start
        theirs = result.n_resamples * seconds(partial(_refit, frame))
        yield ratio(f"Stability, {rows:,} × {columns:,}", ours, theirs, "a scikit-learn loop")
    data = Dataset(table(200, 20_000))
    look = first_look(data)
    both = seconds(lambda: [stability(data, recipe) for recipe in (look.a, look.b)], 1)
    yield budget("Stability of both sides, 200 × 20,000, with PQN on B", both, 6.3)
    frame = table(10_000, 20)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    peak = peak_bytes(lambda: fit(Dataset(frame), Recipe(missing="neighbors"))) / 1e6
    yield Line("Filling from similar rows, 10,000 × 20", f"{peak:.0f} MB", "150 MB", peak <= 150)
