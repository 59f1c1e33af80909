"""The wheel, installed outside the checkout, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import settled, upload, visit
from tests.conftest import ODD_TEXT

pytestmark = pytest.mark.xdist_group("browser")
POINTS = '[data-testid="stVegaLiteChart"] >> nth=0 >> .mark-symbol.role-mark >> nth=0 >> path'


def attribute(page, name):
    return page.locator(POINTS).evaluate_all("(all, n) => all.map(p => p.getAttribute(n))", name)


def test_upload_tick_and_see_the_chart_change(browser, address, wine, tmp_path):
    wine.to_csv(tmp_path / "wine.csv", index=False)
    page = upload(visit(browser, address), tmp_path / "wine.csv")
    chart = page.get_by_test_id("stVegaLiteChart").first
    expect(chart).to_contain_text("PC1 (99.8% of the variance)")
    box, before = chart.bounding_box(), attribute(page, "transform")
    assert len(before) == 2 * 178 and box["y"] + box["height"] <= 768

    page.get_by_text("Standardize", exact=True).first.click()
    expect(chart).not_to_contain_text("99.8%")
    after = attribute(settled(page), "transform")
    assert after[:178] != before[:178] and after[178:] == before[178:]
    assert chart.bounding_box() == box
    # The wheel carries the theme.
    assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"


def test_a_second_upload_replaces_the_first_in_the_menu(browser, address, wine, tmp_path):
    page = visit(browser, address)
    for rows in (50, 60):
        wine[:rows].to_csv(tmp_path / f"{rows}.csv", index=False)
        upload(page, tmp_path / f"{rows}.csv").get_by_text(
            f"B: Standardized, {rows} rows"
        ).wait_for()
    page.get_by_text("Standardize", exact=True).first.click()
    expect(page.get_by_text("A: Standardized, 60 rows")).to_be_visible()
    expect(page.get_by_role("combobox").first).to_have_value("60.csv")


def test_a_button_that_changes_the_page_does_not_reopen_the_upload(
    browser, address, iris, tmp_path
):
    iris.to_csv(tmp_path / "iris.csv", index=False)
    page = upload(visit(browser, address), tmp_path / "iris.csv")
    page.get_by_role("combobox").first.click()
    page.get_by_role("option", name="Wine", exact=True).click()
    settled(page).get_by_role("link", name="Data check").first.click()
    page.get_by_role("button", name="Show me").click()
    page.get_by_role("button", name="Close").click()
    settled(page).get_by_role("link", name="Compare").click()
    page.get_by_role("button", name="Swap").click()
    expect(page.get_by_text("A: Standardized, 178 rows")).to_be_visible()


def test_enter_takes_only_the_typed_name(browser, address):
    page = visit(browser, f"{address}?example=wine")
    page.get_by_role("button", name="Edit steps").first.click()
    page.get_by_text("Rows", exact=True).click()
    # An expander that is still opening scrolls, which closes the menu and clears what was typed.
    settled(page).wait_for_function("document.getAnimations().every(a => a.playState != 'running')")
    field = page.get_by_role("combobox", name="Exclude rows")
    page.mouse.move(700, 5)  # Enter would take an entry that opens under the pointer.
    field.press_sequentially("12", delay=100)
    expect(field).to_have_value("12")
    expect(page.get_by_role("option", name="112", exact=True)).to_be_visible()
    settled(page).keyboard.press("Enter")
    expect(page.get_by_text("A: Unscaled, without row 12, 177 of 178 rows")).to_be_visible()


def test_a_brush_marks_the_same_rows_on_both_sides_until_the_recipe_changes(browser, address):
    page = visit(browser, address)
    expect(page.locator(POINTS)).to_have_count(300)
    box = page.get_by_test_id("stVegaLiteChart").first.bounding_box()
    page.mouse.move(box["x"] + 70, box["y"] + 15)
    page.mouse.down()
    page.mouse.move(box["x"] + 170, box["y"] + 360, steps=5)
    page.mouse.up()
    marked = np.array(attribute(settled(page), "opacity"), float) > 0.5
    assert marked.tolist() == ([True] * 50 + [False] * 100) * 2
    page.get_by_text("Standardize", exact=True).first.click()
    assert set(attribute(settled(page), "opacity")) == {"0.8"}


def test_a_hover_rings_the_row_on_both_sides(browser, address):
    page = visit(browser, address)
    page.locator(POINTS).nth(15).hover(force=True)
    expect(page.locator('.mark-symbol path[stroke-width="2.5"]')).to_have_count(2)


def test_an_upload_never_reaches_the_disk(browser, address, site, tmp_path):
    log = site / "temporary-files"
    table = pd.DataFrame(np.random.default_rng(0).random((20_000, 6)), columns=list("abcdef"))
    table.to_csv(tmp_path / "large.csv", index=False)
    page = visit(browser, address)
    upload(page, tmp_path / "large.csv")
    expect(page.get_by_text("A: Unscaled, 20,000 rows")).to_be_visible()
    assert not log.exists()


def test_text_stays_text_on_the_page_and_in_the_offline_report(browser, address, odd, tmp_path):
    odd.iloc[:, [0, 4, 6, 8]].to_csv(tmp_path / "odd.csv")
    page = upload(visit(browser, address), tmp_path / "odd.csv")
    names = [ODD_TEXT[j] for j in (0, 4, 6)]
    for name in names:
        expect(page.get_by_test_id("stVegaLiteChart").first).to_contain_text(name)
    page.get_by_role("link", name="Export").click()
    page.get_by_label("What was decided").fill(ODD_TEXT[0])
    page.get_by_role("button", name="Make the report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")

    report, trouble = browser.new_page(offline=True), []
    report.on("request", lambda r: r.url.startswith("file:") or trouble.append(r.url))
    report.on("pageerror", lambda error: trouble.append(error))
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator(".chart svg")).to_have_count(report.locator(".chart").count())
    for name in names:
        expect(report.locator(".chart svg").first).to_contain_text(name)
    expect(report.locator(".note")).to_have_text(ODD_TEXT[0])
    assert not trouble and not report.locator("b").count()
