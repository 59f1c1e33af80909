"""The dashboard in Chromium, from a click to the finished drawing."""

import compileall
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.measure import Line, budget, duration, ratio, table, write_genes
from benchmarks.peers import GENE_PAGE, ONE_CHART, WINE_PAGE
from pca_core.data.examples import example
from tests.browser import IDLE, chromium, served, settled, upload, visit

_BIN = Path(sys.executable).parent
_CHART = '[data-testid="stVegaLiteChart"]'
# Milliseconds from the click until the last change to the score plots has been painted. They are
# the page's first chart.
_CLICK = """selector => new Promise(done => {
    const shown = () => document.querySelector(selector).textContent;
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
_SLIDER = 'input[name="position_at"]'
# Milliseconds from each move of the slider until it has been painted, for every position.
_SLIDE = """async slider => {
    const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const chart = slider.closest('[data-testid="stVegaLiteChart"]');
    const times = [];
    slider.scrollIntoView({ block: "end" });
    while (slider.valueAsNumber > +slider.min + slider.step / 2) {
        await painted();
        const before = chart.textContent, start = performance.now();
        slider.stepDown();
        slider.dispatchEvent(new Event("input"));
        do await painted(); while (chart.textContent === before);
        times.push(performance.now() - start);
    }
    return times;
}"""


def _lens(frame: pd.DataFrame, folder: Path) -> list[object]:
    frame.to_parquet(path := folder / f"{len(frame)}.parquet")
    return [_BIN / "pca-lens", path]


def _page(folder: Path, name: str, program: str) -> list[object]:
    (script := folder / f"{name}.py").write_text(program)
    return [_BIN / "streamlit", "run", script]


def _first_visit(browser: Browser, command: list[object], folder: Path) -> tuple[float, float]:
    """Start a server. Time its first chart and, if it has the box, a first tick of Standardize."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(120_000)
    start = time.perf_counter()
    with served(command, folder, "--server.port" if "run" in command else "--port") as (address, _):
        page.goto(address)
        page.wait_for_selector(f"{_CHART} .mark-symbol.role-mark path")
        first_chart = time.perf_counter() - start
        has_box = settled(page).get_by_text("Standardize").count()
        tick = page.evaluate(_CLICK, _CHART) / 1000 if has_box else 0.0
    page.close()
    return first_chart, tick


def first_visits(folder: Path) -> Iterator[Line]:
    """The servers take turns, so that a busy moment weighs on all alike."""
    # As pip does for an installed package, and has done for Streamlit.
    for package in ("pca_core", "dashboard"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    genes, sheet = write_genes(folder)
    example("wine").frame.to_parquet(wine := folder / "wine.parquet")
    commands = [
        [_BIN / "pca-lens"],
        _page(folder, "one_chart", ONE_CHART),
        [_BIN / "pca-lens", wine],
        _page(folder, "wine_page", WINE_PAGE),
        [_BIN / "pca-lens", genes, "--samples", sheet],
        _page(folder, "gene_page", GENE_PAGE),
    ]
    with chromium() as browser:
        times = [[_first_visit(browser, each, folder) for each in commands] for _ in range(3)]
    bare, one_chart, on_wine, wine_page, on_genes, gene_page = np.median(times, axis=0)
    start, tick = "From the command to the first chart", "A first tick of Standardize"
    yield ratio(f"{start}, the genes", on_genes[0], gene_page[0], "the bare page", 1.5)
    yield ratio(f"{start}, Wine example", bare[0], one_chart[0], "a page with one chart", 1.3)
    yield ratio(f"{tick}, Wine", on_wine[1], wine_page[1], "the bare page of Wine", 1.15)
    yield ratio(f"{tick}, the genes", on_genes[1], wine_page[1], "the bare page of Wine", 1.5)


def slider(folder: Path) -> Iterator[Line]:
    """The median frame of Watch it turn, beside the median of five ticks on Compare."""
    with served(_lens(table(600, 13), folder), folder) as (address, _), chromium() as browser:
        page = visit(browser, address)
        ticks = [settled(page).evaluate(_CLICK, _CHART) for _ in range(5)]
        frames = visit(browser, f"{address}units").locator(_SLIDER).evaluate(_SLIDE)
    frame, tick = float(np.median(frames)) / 1000, float(np.median(ticks)) / 1000
    yield ratio("A frame of the scenario slider, 600 rows", frame, tick, "a tick", 0.2)


def _complete(page: Page, name: str) -> float:
    start = time.perf_counter()
    page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    heading = "Does standardizing cure it?" if name == "Scenarios" else name
    page.get_by_role("heading", name=heading).first.wait_for()
    page.wait_for_selector(IDLE)
    page.evaluate("() => new Promise(done => requestIdleCallback(done))")
    assert not page.get_by_test_id("stException").count()
    return time.perf_counter() - start


def _opening(frame: pd.DataFrame, names: list[str], folder: Path) -> dict[str, float]:
    """Time each page's first opening. The visitor starts on Data, which fits nothing."""
    with served(_lens(frame, folder), folder) as (address, _), chromium() as browser:
        page = visit(browser, f"{address}data")
        return {name: _complete(page, name) for name in names}


def stability_page(folder: Path) -> Iterator[Line]:
    (taken,) = _opening(table(200, 20_000), ["Stability"], folder).values()
    yield budget("The Stability page, 200 × 20,000", taken, 6.2)


def pages(folder: Path) -> Iterator[Line]:
    tables = {
        "Wine": (example("wine").frame, 2),
        "100,000 × 50": (table(100_000, 50), 15),
        "1,000,000 × 50": (table(1_000_000, 50), None),
    }
    for name, (frame, most) in tables.items():
        names = ["Stability", "Explore", "Compare"]
        names += [] if most else ["Data check", "How PCA works", "Scenarios", "Result"]
        times = _opening(frame, names, folder)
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
                own = settled(page).get_by_text(f"{rows:,} rows, 30 columns").count()
                faults += not own or page.get_by_test_id("stException").count()
            memory.append(psutil.Process(server.pid).memory_info().rss / 1e6)
    measured = f"{faults} errors or mix-ups; {', '.join(f'{m:.0f}' for m in memory)} MB"
    met = memory[-1] < 1.1 * memory[3] and not faults
    yield Line("Ten visitors, eight rounds of uploads", measured, "Levels off", met)
