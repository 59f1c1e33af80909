"""The dashboard in Chromium, from a click to the finished drawing."""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Page

from benchmarks.measure import Line, budget, duration, ratio, table
from pca_core.data.examples import example
from tests.browser import IDLE, chromium, served, settled, upload, visit

_BIN = Path(sys.executable).parent
_CHECKBOX = 'import streamlit as st\nst.text(st.checkbox("Standardize"))'
_CHART = '[data-testid="stVegaLiteChart"]'
# Milliseconds from the click until the last change to what `selector` shows has been painted.
_CLICK = """selector => new Promise(done => {
    const shown = () => [...document.querySelectorAll(selector)].map(e => e.textContent).join();
    const start = performance.now();
    let seen = shown(), painted = 0;
    const frame = () => {
        if (shown() !== seen) {
            seen = shown();
            setTimeout(() => painted = performance.now());
        }
        if (painted && performance.now() > painted + 700) done(painted - start);
        else requestAnimationFrame(frame);
    };
    document.querySelector('input[type="checkbox"]').click();
    frame();
})"""


def _lens(frame: pd.DataFrame, folder: Path) -> list[object]:
    frame.to_parquet(path := folder / f"{len(frame)}.parquet")
    return [_BIN / "pca-lens", path]


def clicks(folder: Path) -> Iterator[Line]:
    """The three pages take turns, so that a busy moment weighs on all alike."""
    (script := folder / "checkbox.py").write_text(_CHECKBOX)
    with (
        served([_BIN / "streamlit", "run", script], folder, "--server.port") as (first, _),
        served(_lens(example("wine").frame, folder), folder) as (second, _),
        served(_lens(table(1_000_000, 50), folder), folder) as (third, _),
        chromium() as browser,
    ):
        open_pages = [visit(browser, address) for address in (first, second, third)]
        watched = list(zip(open_pages, ('[data-testid="stText"]', _CHART, _CHART), strict=True))
        times = [[page.evaluate(_CLICK, part) / 1000 for page, part in watched] for _ in range(31)]
    bare, wine, long = map(statistics.median, zip(*times, strict=True))
    yield ratio("Click to redrawn charts, Wine", wine, bare, "a lone checkbox", 2)
    yield ratio("The same, 1,000,000 × 50", long, wine, "Wine", 2.5)


def _complete(page: Page, name: str) -> float:
    start = time.perf_counter()
    page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    page.get_by_role("heading", name=name).first.wait_for()
    page.wait_for_selector(IDLE)
    page.evaluate("() => new Promise(done => requestIdleCallback(done))")
    assert not page.get_by_test_id("stException").count()
    return time.perf_counter() - start


def pages(folder: Path) -> Iterator[Line]:
    """Each visitor starts on Data, so that Compare has not yet resampled anything."""
    tables = {
        "Wine": (example("wine").frame, 2),
        "breast cancer": (example("breast-cancer").frame, 2),
        "100,000 × 50": (table(100_000, 50), 15),
        "1,000,000 × 50": (table(1_000_000, 50), None),
        "200 × 20,000": (table(200, 20_000), None),
    }
    for name, (frame, most) in tables.items():
        with served(_lens(frame, folder), folder) as (address, _), chromium() as browser:
            page = visit(browser, f"{address}data")
            names = ["Stability", "Explore", "Compare"]
            names += [] if most else ["Data check", "How PCA works", "Scenarios", "Export"]
            times = {each: _complete(page, each) for each in names}
        slowest = max(times, key=times.__getitem__)
        work = f"The slowest page on {name}: {slowest}"
        yield budget(work, times[slowest], most) if most else Line(work, duration(times[slowest]))


def visitors(folder: Path) -> Iterator[Line]:
    """Ten visitors upload a new table in each round, then all toggle at once, four times."""
    memory, faults = [], 0
    with served([_BIN / "pca-lens"], folder) as (address, server), chromium() as browser:
        team = [visit(browser, address) for _ in range(10)]
        for turn in range(6):
            sizes = [10_000 + 10 * turn + k for k in range(10)]
            for page, rows in zip(team, sizes, strict=True):
                table(rows, 30, rows).to_csv(file := folder / f"{rows}.csv", index=False)
                upload(page, file).get_by_text(f"{rows:,} rows").first.wait_for()
            for page in team * 4:
                page.evaluate("document.querySelector('input[type=checkbox]').click()")
            for page, rows in zip(team, sizes, strict=True):
                own = settled(page).get_by_text(f"A: Unscaled, {rows:,} rows").count()
                faults += not own or page.get_by_test_id("stException").count()
            memory.append(psutil.Process(server.pid).memory_info().rss / 1e6)
    measured = f"{faults} errors or mix-ups; {', '.join(f'{m:.0f}' for m in memory)} MB"
    level = memory[-1] < 1.1 * memory[2]
    yield Line("Ten visitors, six rounds of uploads", measured, "Levels off", level and not faults)
