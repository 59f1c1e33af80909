"""Fits, toggles and the data check, without a browser."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import Line, budget, peak_bytes, ratio, seconds, table
from pca_core import Dataset, Recipe, compare, diagnose, explore, fit
from pca_core.data.examples import example


def _ours(frame: pd.DataFrame) -> None:
    data = Dataset(frame)
    fit(data)
    fit(data, Recipe(scale="standard"))


def _theirs(frame: pd.DataFrame) -> None:
    PCA().fit(frame)
    PCA().fit(StandardScaler().fit_transform(frame))


def _toggle(frame: pd.DataFrame) -> float:
    """Each recipe is new, so that no cached fit answers."""
    data, factors = Dataset(frame), count(2)
    first = fit(data)

    def change() -> str:
        k = next(factors)
        recipe = Recipe(units={"x0": k}, scale=("none", "standard")[k % 2], center=bool(k % 3))
        return compare(first, fit(data, recipe)).summary

    return seconds(change, 31)


def fits(_: Path) -> Iterator[Line]:
    for rows, columns, most in ((1_000_000, 50, 0.5), (100_000, 500, 1), (200, 20_000, 1)):
        frame, size = table(rows, columns), f"{rows:,} × {columns:,}"
        ours, theirs = seconds(partial(_ours, frame)), seconds(partial(_theirs, frame))
        yield ratio(f"Two fits, {size}", ours, theirs, "scikit-learn", most)
        if rows > columns:
            values = frame.to_numpy()
            yield ratio(
                "The same", ours, seconds(partial(values.T.__matmul__, values)), "`X.T @ X`"
            )
            share = peak_bytes(partial(_ours, frame)) / values.nbytes
            yield Line("Their extra memory", f"{share:.1%} of the table", "25%", share < 0.25)


def toggles(_: Path) -> Iterator[Line]:
    long, short = table(1_000_000, 50), table(100_000, 50)
    toggle, baseline = _toggle(long), seconds(lambda: PCA().fit(long))
    yield ratio(
        "New units, scaling or centering, 1,000,000 × 50", toggle, baseline, "`PCA().fit`", 0.1
    )
    yield ratio("The same", toggle, _toggle(short[:10_000]), "10,000 rows", 1.25)
    data = Dataset(long)
    fit(data)
    robust = seconds(lambda: fit(data, Recipe(scale="robust")), 1)
    yield ratio("The first use of `robust`", robust, baseline, "`PCA().fit`")
    dependent = long.assign(x0=long.x1 + long.x2).copy()
    ours, theirs = (seconds(partial(way, dependent)) for way in (_ours, _theirs))
    yield ratio("Two fits by QR, 1,000,000 × 50", ours, theirs, "scikit-learn")
    ours, theirs = (seconds(partial(_ours, frame), 7) for frame in (long, short))
    yield ratio("Two fits, ten times the rows", ours, theirs, "100,000 rows", 10)
    growth = peak_bytes(partial(_ours, long)) / peak_bytes(partial(_ours, short))
    yield Line("Their extra memory", f"{growth:.2g}× 100,000 rows", "10×", growth <= 10)


def _check(frame: pd.DataFrame) -> None:
    diagnose(Dataset(frame))


def checks(_: Path) -> Iterator[Line]:
    for rows, columns in ((1_000_000, 50), (200, 20_000)):
        frame, work = table(rows, columns), f"Data check, {rows:,} × {columns:,}"
        yield budget(work, seconds(partial(_check, frame), 1), 10)
        frame = frame.assign(x0=range(rows), x1=7.0, x2=2 * frame.x3, x4=frame.x5 + frame.x6)
        frame.iloc[::50, 7], frame.iloc[::70, 8] = float("nan"), -999
        yield budget("The same, with six planted faults", seconds(partial(_check, frame), 1), 10)


def exploring(_: Path) -> Iterator[Line]:
    rng = np.random.default_rng(0)
    genes = rng.poisson(rng.lognormal(3, 2, 14_600) * rng.uniform(0.5, 2, (7, 1)))
    tables = {
        "Wine": (example("wine").frame, "cultivar", 3),
        "spectra": (example("spectra").frame, "protein", 3),
        "counts of 7 × 14,600": (pd.DataFrame(genes).assign(group=list("aaabbbb")), "group", 6),
        "1,000,000 × 50": (table(1_000_000, 50), "x0", 10),
    }
    for name, (frame, show, most) in tables.items():
        yield budget(
            f"Explore, {name}", seconds(partial(explore, Dataset(frame), show=show), 1), most
        )
