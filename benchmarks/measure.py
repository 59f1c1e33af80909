"""Clocks, memory gauges, and the tables that are measured."""

import gc
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Line:
    """One row of the results. `met` is None where there is no target."""

    work: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        missed = " **Missed**" * (self.met is not None and not self.met)
        return f"| {self.work} | {self.measured} | {self.target}{missed} |"


def ratio(work: str, ours: float, baseline: float, of: str, most: float | None = None) -> Line:
    """Times in seconds. The target is that `ours` takes at most `most` times the baseline."""
    measured = f"{ours / baseline:.2g}× {of} ({duration(ours)} and {duration(baseline)})"
    return (
        Line(work, measured, f"{most:g}×", ours <= most * baseline)
        if most
        else Line(work, measured)
    )


def budget(work: str, ours: float, most: float) -> Line:
    return Line(work, duration(ours), f"{most:g} s", ours <= most)


def duration(time: float) -> str:
    return f"{time:.1f} s" if time >= 1 else f"{1000 * time:.3g} ms"


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_bytes(work: Callable[[], object]) -> int:
    """The most that Python and NumPy hold at once, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def table(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """Three factors plus noise, in columns whose units differ up to a hundredfold."""
    shape = np.random.default_rng(0)
    weights, units = shape.normal(size=(3, columns)), 10 ** shape.uniform(0, 2, columns)
    rng = np.random.default_rng([1, seed])
    values = rng.normal(size=(rows, columns))
    values += rng.normal(size=(rows, 3)) * [1, 0.7, 0.5] @ weights
    return pd.DataFrame((values + 20) * units).add_prefix("x")


def write_genes(folder: Path) -> tuple[Path, Path]:
    """Write counts of 60,000 genes by 200 samples, and their sample sheet."""
    rng = np.random.default_rng(0)
    treated = np.arange(200) % 2
    means = rng.lognormal(3, 2.2, (60_000, 1)) * rng.uniform(0.6, 1.6, 200)
    means[:1_500] *= np.exp(rng.normal(0, 0.7, (1_500, 1)) * treated)
    sizes = 1 / (0.05 + 2 / means.mean(axis=1, keepdims=True))
    genes = pd.Index([f"ENSG{k:011}" for k in range(len(means))], name="gene_id")
    samples = pd.Index([f"S{k:03}" for k in range(200)], name="sample")
    counts = pd.DataFrame(rng.negative_binomial(sizes, sizes / (sizes + means)), genes, samples)
    counts.to_csv(folder / "genes.csv")
    sheet = pd.DataFrame({"condition": np.where(treated, "treated", "control")}, samples)
    sheet.to_csv(folder / "sheet.csv")
    return folder / "genes.csv", folder / "sheet.csv"
