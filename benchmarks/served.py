"""The dashboard in Chromium, from a click to the finished drawing."""

import compileall
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.measure import Line, budget, duration, ratio, table
from pca_core.data.examples import example
from tests.browser import IDLE, chromium, served, settled, upload, visit

_BIN = Path(sys.executable).parent
_CHECKBOX = 'import streamlit as st\nst.text(st.checkbox("Standardize"))'
_ONE_CHART = """
import altair as alt, pandas as pd, streamlit as st
st.altair_chart(alt.Chart(pd.DataFrame({"x": range(150)})).mark_point().encode(x="x", y="x"))
"""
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


def _to_first_chart(browser: Browser, command: list[object], folder: Path, flag: str) -> float:
    page = browser.new_page()
    start = time.perf_counter()
    with served(command, folder, flag) as (address, _):
        page.goto(address)
        page.wait_for_selector(f"{_CHART} .mark-symbol.role-mark path")
        elapsed = time.perf_counter() - start
    page.close()
    return elapsed


def start(folder: Path) -> Iterator[Line]:
    # As pip does for an installed package, and has done for Streamlit.
    for package in ("pca_core", "dashboard"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    (script := folder / "chart.py").write_text(_ONE_CHART)
    commands = (
        ([_BIN / "pca-lens"], "--port"),
        ([_BIN / "streamlit", "run", script], "--server.port"),
    )
    with chromium() as browser:
        times = [
            [_to_first_chart(browser, command, folder, flag) for command, flag in commands]
            for _ in range(5)
        ]
    ours, bare = map(statistics.median, zip(*times, strict=True))
    yield ratio("From the command to the first chart", ours, bare, "a page with one chart", 1.3)


def _clicks(commands: list[tuple[list[object], str, str]], folder: Path) -> list[float]:
    """The pages take turns, so that a busy moment weighs on all alike."""
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        watched = []
        for command, flag, selector in commands:
            address, _ = stack.enter_context(served(command, folder, flag))
            watched.append((visit(browser, address), selector))
        times = []
        for _ in range(31):
            times.append([])
            for page, selector in watched:
                times[-1].append(page.evaluate(_CLICK, selector) / 1000)
                page.wait_for_selector(IDLE)
    return list(map(statistics.median, zip(*times, strict=True)))


def clicks(folder: Path) -> Iterator[Line]:
    (script := folder / "checkbox.py").write_text(_CHECKBOX)
    shapes = {(1_000_000, 50): 2.5, (2_000, 2_000): 4, (50, 60_000): 4}
    frames = [example("wine").frame, *(table(*shape) for shape in shapes)]
    commands = [([_BIN / "streamlit", "run", script], "--server.port", '[data-testid="stText"]')]
    commands += [(_lens(frame, folder), "--port", _CHART) for frame in frames]
    bare, wine, *large = _clicks(commands, folder)
    yield ratio("Click to redrawn charts, Wine", wine, bare, "a lone checkbox", 2)
    for ((rows, columns), most), ours in zip(shapes.items(), large, strict=True):
        yield ratio(f"The same, {rows:,} × {columns:,}", ours, wine, "Wine", most)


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
            names += [] if most else ["Data check", "How PCA works", "Scenarios", "Result"]
            times = {each: _complete(page, each) for each in names}
        slowest = max(times, key=times.__getitem__)
        work = f"The slowest page on {name}: {slowest}"
        yield budget(work, times[slowest], most) if most else Line(work, duration(times[slowest]))


def visitors(folder: Path) -> Iterator[Line]:
    """Ten visitors upload a new table in each round, then all toggle at once, four times.

    Undo keeps three earlier uploads, so memory may grow until the fourth round.
    """
    memory, faults = [], 0
    with served([_BIN / "pca-lens"], folder) as (address, server), chromium() as browser:
        team = [visit(browser, address) for _ in range(10)]
        for turn in range(8):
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
    met = memory[-1] < 1.1 * memory[3] and not faults
    yield Line("Ten visitors, eight rounds of uploads", measured, "Levels off", met)
