"""Opening files, refusing those past a limit, and fitting past memory on Dask."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet
import xlsxwriter
from distributed import Client, LocalCluster

from benchmarks.measure import Line, duration, ratio, seconds, table, write_genes
from benchmarks.peers import GENE_SCRIPT
from pca_core import Recipe, fit, read_table
from pca_core.data import limits

_MEMORY_CAP = 2 * 10**9
_CHILD = """
import re, resource, sys, time
import pandas, pca_core
def held(kind):
    return 1024 * int(re.search(kind + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_DATA, ({cap}, {cap}))
path, before, start, outcome = sys.argv[1], held("VmRSS"), time.perf_counter(), "accepted"
try:
    {code}
except pca_core.InputError as error:
    outcome = "refused" if re.search("limit|at most", str(error)) else str(error)
print(time.perf_counter() - start, held("VmHWM") - before, outcome)
"""
# A child inherits its parent's peak, so a small process starts the one that is measured.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _alone(code: str, path: Path, cap: int = -1) -> tuple[float, int, str]:
    """Seconds, peak extra bytes and outcome in a process of its own, to count all memory."""
    command = [sys.executable, "-c", _CHILD.format(code=code, cap=cap), path]
    time, peak, outcome = subprocess.check_output(command, text=True).strip().split(" ", 2)
    return float(time), int(peak), outcome


def reading(folder: Path) -> Iterator[Line]:
    path = folder / "clean.csv"
    table(470_000, 50).round(4).to_csv(path, index=False)
    ours, detected, theirs = (
        np.median([_alone(code, path)[:2] for _ in range(3)], axis=0)
        for code in (
            "pca_core.read_table(path, encoding='utf-8')",
            "pca_core.read_table(path)",
            "pandas.read_csv(path)",
        )
    )
    work = f"Opening a {path.stat().st_size / 1e6:.0f} MB CSV, with its encoding given"
    yield ratio(work, ours[0], theirs[0], "pandas", 1.8)
    yield ratio("The same, detecting the encoding", detected[0], theirs[0], "pandas")
    memory = f"{ours[1] / theirs[1]:.2g}× pandas ({ours[1] / 1e6:.0f} and {theirs[1] / 1e6:.0f} MB)"
    yield Line("Its peak memory", memory, "2×", bool(ours[1] <= 2 * theirs[1]))


def _whole_process(command: list[object], folder: Path) -> tuple[float, int]:
    """Run a command, and return its seconds and the peak bytes of its largest process."""
    output = subprocess.check_output(
        [sys.executable, "-c", _WATCHER, *map(str, command)], cwd=folder, text=True
    )
    time, peak = output.split()
    return float(time), 1024 * int(peak)


def genes(folder: Path) -> Iterator[Line]:
    path, sheet = write_genes(folder)
    theirs = seconds(lambda: pd.read_csv(path, index_col=0))
    for how, read in (
        ("with its sheet", lambda: read_table(path, samples=sheet)),
        ("transposed", lambda: read_table(path, transpose=True)),
    ):
        work = f"Reading 60,000 genes × 200 samples, {how}"
        yield ratio(work, seconds(read), theirs, "`pandas.read_csv`", 3)
    lens = Path(sys.executable).with_name("pca-lens")
    commands = (
        [lens, path, "--samples", sheet, "--report", "report.html"],
        [sys.executable, "-c", GENE_SCRIPT],
    )
    ours, script = np.median([[_whole_process(c, folder) for c in commands] for _ in range(3)], 0)
    yield ratio("Its report", ours[0], script[0], "the script", 1.5)
    memory = (
        f"{ours[1] / script[1]:.2g}× the script ({ours[1] / 1e6:.0f} and {script[1] / 1e6:.0f} MB)"
    )
    yield Line("The report's peak memory", memory, "1.5×", bool(ours[1] <= 1.5 * script[1]))


def _too_large(folder: Path) -> Iterator[tuple[str, Path]]:
    (path := folder / "columns.csv").write_text(("1," * 2_000_000 + "1\n") * 5)
    yield "2,000,000 columns", path
    (path := folder / "cells.csv").write_text(("1," * 99 + "1\n") * 4_000_000)
    yield "400,000,000 cells of CSV", path
    side = limits.MAX_SHORT_SIDE + 1
    pd.DataFrame(np.eye(side, dtype=int)).add_prefix("x").to_csv(path := folder / "square.csv")
    yield f"all components of {side:,} rows and columns", path
    zeros = pa.table({f"x{j}": np.zeros(1_000_000) for j in range(10)})
    with pyarrow.parquet.ParquetWriter(path := folder / "cells.parquet", zeros.schema) as file:
        for _ in range(40):
            file.write_table(zeros)
    yield "400,000,000 cells of Parquet", path
    with xlsxwriter.Workbook(path := folder / "repeats.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 100_000)
    yield "a workbook whose one text expands to 3 GB", path


def refusals(folder: Path) -> Iterator[Line]:
    for what, path in _too_large(folder):
        time, peak, outcome = _alone("pca_core.fit(pca_core.read_table(path))", path, _MEMORY_CAP)
        measured = f"{outcome} in {duration(time)}, using {peak / 1e6:.0f} MB"
        yield Line(f"Under a 2 GB cap, {what}", measured, "5 s", outcome == "refused" and time < 5)


def cluster(folder: Path) -> Iterator[Line]:
    limit, parts, rows = 600_000_000, 125, 100_000
    (folder := folder / "parts").mkdir()
    for k in range(parts):
        table(rows, 50, k).to_parquet(
            folder / f"{k}.parquet", compression=None, use_dictionary=False
        )
    size = sum(path.stat().st_size for path in folder.iterdir())
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=limit, **local) as workers,
        Client(workers) as client,
    ):

        def both() -> None:
            data = read_table(folder)
            assert fit(data).n_rows == fit(data, Recipe(scale="standard")).n_rows == parts * rows

        def identities() -> set[int]:
            return set(client.run(lambda: psutil.Process().pid).values())

        before, time = identities(), seconds(both, 1)
        restarts = len(identities() - before)
    yield Line(
        f"Two fits of {size / 1e9:.1f} GB of Parquet on two Dask workers",
        f"{size / (2 * limit):.1f}× their memory limit, in {duration(time)}"
        + ", restarted" * restarts,
        "4×",
        size >= 8 * limit and not restarts,
    )
