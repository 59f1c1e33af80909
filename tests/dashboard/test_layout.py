"""No text is clipped or overlaps, on any page, with names of 60 characters."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine

from dashboard.charts.lettering import short_names
from pca_core.scenarios import SCENARIOS
from tests.browser import served, settled, visit
from tests.pages import PAGES

MISPLACED = Path(__file__).with_name("misplaced_text.js").read_text("utf-8")
SIZES = ((1024, 700), (1366, 768), (1920, 1080))


def long(start, end):
    return start.ljust(59 - len(end), "n")[: 59 - len(end)] + " " + end


@pytest.fixture(scope="module")
def long_names(site, tmp_path_factory):
    wine = load_wine(as_frame=True)
    frame = wine.data.rename(columns=lambda name: long("Concentration in the laboratory of ", name))
    frame.index = [
        long("Bottle from the northern cellar of the estate, ", str(k)) for k in frame.index
    ]
    groups = np.array([long("Grown on the southern slopes of the valley, ", k) for k in "ABC"])
    frame[long("Cultivar, according to the growers of the ", "region")] = groups[wine.target]
    folder = tmp_path_factory.mktemp("long")
    frame.to_csv(folder / "long.csv")
    with served([site / "bin" / "pca-lens", "long.csv"], folder, PYTHONPATH=str(site)) as (
        address,
        _,
    ):
        yield address


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_every_page_shows_all_its_text(browser, long_names, size):
    page = visit(browser, long_names, size)
    faults = {}
    for name in PAGES:
        path = "" if name == "compare" else name
        # The scenarios follow their overview in PAGES, and each has the tabs that lead to the next.
        links = page.get_by_test_id("stMain" if name in SCENARIOS else "stSidebar")
        links.locator(f'[data-testid="stPageLink-NavLink"][href="{path}"]').first.click()
        if name == "compare":
            settled(page).get_by_text("Details", exact=True).click()
            page.get_by_role("tab").first.wait_for()
        tabs = settled(page).get_by_role("tab")
        faults[name] = page.evaluate(MISPLACED)
        for k in range(1, tabs.count()):
            tabs.nth(k).click()
            faults[name] += settled(page).evaluate(MISPLACED)
        assert not page.get_by_test_id("stException").count()
    assert not {name: found for name, found in faults.items() if found}


def test_the_check_sees_clipped_and_overlapping_text(browser):
    page = browser.new_page()
    page.set_content(
        '<p style="width: 30px; overflow: hidden; white-space: nowrap">far too long</p>'
        '<p>under</p><p style="margin-top: -34px">over</p>'
    )
    assert page.evaluate(MISPLACED) == ["clipped: far too long", "overlap: over | under"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["short", "a name that is far too long to show"], ["short", "a name that is far…"]),
        (
            ["measured in the laboratory: ash", "measured in the laboratory: hue"],
            ["…the laboratory: ash", "…the laboratory: hue"],
        ),
    ],
)
def test_a_shortened_name_keeps_what_tells_it_apart(names, expected):
    short = short_names(names, 20)
    assert [short[name] for name in names] == expected
