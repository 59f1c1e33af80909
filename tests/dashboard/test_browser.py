"""The wheel, installed outside the checkout, in a real browser."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from playwright.sync_api import expect

from pca_core import Recipe
from pca_core.saving.plain_data import to_json
from pca_core.steps import SNV, CenterRows, Detrend, Quantile, Smooth
from tests.browser import settled, upload, visit
from tests.conftest import ODD_TEXT

# Of all symbols, only a row's dot takes the pointer.
POINTS = (
    '[data-testid="stVegaLiteChart"] >> nth=0 >> '
    '.mark-symbol.role-mark:not([pointer-events="none"]) path'
)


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
        upload(page, tmp_path / f"{rows}.csv")
        expect(page.locator(POINTS)).to_have_count(2 * rows)
    page.get_by_text("Standardize", exact=True).first.click()
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    expect(page.locator(POINTS)).to_have_count(2 * 60)
    expect(page.get_by_role("combobox").first).to_have_value("60.csv")


def test_a_button_that_changes_the_page_does_not_reopen_the_upload(
    browser, address, iris, tmp_path
):
    iris.to_csv(tmp_path / "iris.csv", index=False)
    page = upload(visit(browser, address), tmp_path / "iris.csv")
    page.get_by_role("combobox").first.click()
    page.get_by_role("option", name="Wine", exact=True).click()
    # Findings are side B's, and it has none while it is standardized.
    settled(page).get_by_role("button", name="Swap").click()
    settled(page).get_by_role("link", name="Data check").first.click()
    page.get_by_role("button", name="Show me").first.click()
    page.get_by_role("button", name="Close").click()
    settled(page).get_by_role("link", name="Compare").click()
    settled(page).get_by_role("button", name="Swap").click()
    expect(page.get_by_text("B: Standardized")).to_be_visible()
    expect(page.locator(POINTS)).to_have_count(2 * 178)


def test_enter_takes_only_the_typed_name(browser, address):
    page = visit(browser, f"{address}?example=wine")
    page.get_by_role("button", name="Edit steps").first.click()
    settled(page).get_by_text("Rows", exact=True).click()
    # An expander that is still opening scrolls, which closes the menu and clears what was typed.
    field = settled(page).get_by_role("combobox", name="Exclude rows")
    page.mouse.move(700, 5)  # Enter would take an entry that opens under the pointer.
    field.press_sequentially("12")
    expect(field).to_have_value("12")
    expect(page.get_by_role("option", name="112", exact=True)).to_be_visible()
    settled(page).keyboard.press("Enter")
    expect(page.get_by_text("A: As measured, without row 12, 177 of 178 rows")).to_be_visible()


def dots(page):
    """Each dot's row, side, opacity and middle on the screen."""
    found = (
        settled(page)
        .locator(POINTS)
        .evaluate_all(
            """all => all.map(dot => {
            const {x, y, width, height} = dot.getBoundingClientRect();
            const {row: id, side} = dot.__data__.datum;
            return {id, side, opacity: dot.__data__.opacity, x: x + width / 2, y: y + height / 2};
        })"""
        )
    )
    return pd.DataFrame(found)


def tooltip_at(page, dot):
    page.mouse.move(dot.x - 1, dot.y)
    page.mouse.move(dot.x, dot.y)
    return page.locator("#vg-tooltip-element td.value").first


def test_a_box_names_its_rows_on_both_sides_and_they_survive_a_toggle(browser, address, wine):
    page = visit(browser, f"{address}?example=wine")
    expected = {str(k + 1) for k in wine["proline"].nlargest(5).index}
    inside = dots(page).query("side == 'A' and id in @expected")
    box_around(page, inside)
    expect(page.get_by_text("Marked: 5 rows.")).to_be_visible()
    # The table is drawn on a canvas, and repeats its cells for screen readers.
    names = page.get_by_test_id("stDataFrame").locator("tbody td:first-child")
    expect(names).to_have_count(5)
    assert set(names.all_text_contents()) == expected
    solid = dots(page).query("opacity > 0.5")
    # Two marked dots can lie on each other, but no unmarked one lies on them.
    apart = [
        dot
        for dot in solid.itertuples()
        if (np.hypot(solid.x - dot.x, solid.y - dot.y) < 6).sum() == 1
    ]
    assert {dot.side for dot in apart} == {"A", "B"}
    for dot in apart:
        expect(tooltip_at(page, dot)).to_have_text(dot.id)

    page.get_by_text("Standardize", exact=True).first.click()
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    solid = dots(page).query("opacity > 0.5")
    assert set(solid["id"]) == expected and len(solid) == 10
    page.get_by_role("button", name="Exclude 5 rows").click()
    expect(page.get_by_text(re.compile("^[AB]: .*173 of 178 rows"))).to_have_count(2)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def box_around(page, some):
    drag(page, (some.x.min() - 4, some.y.min() - 4), (some.x.max() + 4, some.y.max() + 4))


def places(page, side):
    return dots(page).query("side == @side").set_index("id")[["x", "y"]].sort_index()


def test_a_toggle_moves_neither_plot(browser, address):
    page = visit(browser, f"{address}?example=wine")
    chart = page.get_by_test_id("stVegaLiteChart").first
    frames = chart.locator(":is(.concat_0_group, .concat_1_group) > g > .background")
    before = [frame.bounding_box() for frame in frames.all()]
    checkboxes = page.get_by_text("Standardize", exact=True)
    first, second = (each.bounding_box()["x"] for each in checkboxes.all())
    a, b = before
    assert first < a["x"] < a["x"] + a["width"] < second < b["x"]
    checkboxes.first.click()
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    settled(page)
    assert [frame.bounding_box() for frame in frames.all()] == before


def test_nothing_moves_for_a_caution_other_axes_or_a_title_of_five_steps(browser, address):
    def boxes(page):
        settled(page)
        names = ("Edit steps", "Swap")
        parts = [page.get_by_role("button", name=name) for name in names]
        parts += [page.get_by_test_id("stVegaLiteChart").first, page.get_by_label("Find a row")]
        return [each.bounding_box() for part in parts for each in part.all()]

    page = visit(browser, f"{address}?example=spectra&a={to_json(Recipe(steps=[SNV()]))}")
    expect(page.get_by_role("button", name="Fix it")).to_have_count(0)
    before = boxes(page)
    five = Recipe(steps=[Smooth(7), CenterRows(), Detrend(), SNV(), Quantile()], scale="pareto")
    # The caution is about B, whose rows' totals now drive PC1.
    sides = f"a={to_json(five.replace(exclude_rows=[3]))}&b={to_json(Recipe())}"
    page = visit(browser, f"{address}?example=spectra&{sides}")
    expect(page.get_by_role("button", name="Fix it")).to_be_visible()
    expect(page.get_by_role("button", name="Clearer on").first).to_be_visible()
    expect(page.get_by_text("› SNV › Quantile › Pareto")).not_to_have_count(0)
    assert boxes(page) == before


def test_clicks_and_ticks_add_to_the_marks_and_cleared_ones_stay_away(browser, address):
    page = visit(browser, f"{address}?example=wine", size=(1366, 2400))
    ends = [places(page, "A").nlargest(1, "x"), places(page, "B").nlargest(1, "y")]
    for k, end in enumerate(ends, 1):
        page.mouse.click(*end.iloc[0])
        expect(page.get_by_text(f"Marked: {k} row")).to_be_visible()
    assert set(dots(page).query("opacity > 0.5")["id"]) == {e.index[0] for e in ends}
    page.get_by_role("button", name="Clear the marks").click()
    expect(page.get_by_text("Marked:")).to_have_count(0)

    def tick(place):
        table = settled(page).get_by_test_id("stDataFrame").last
        table.click(position={"x": 16, "y": 33 * place + 50})

    page.get_by_text("Details", exact=True).click()
    page.get_by_role("tab", name="Rows that moved").click()
    expect(page.get_by_text("highest score on PC1")).to_be_visible()
    tick(0)
    expect(page.get_by_text("Marked: 1 row.")).to_be_visible()
    page.get_by_role("radiogroup").get_by_text("PC2").click()
    expect(page.get_by_text("highest score on PC2")).to_be_visible()
    tick(0)
    expect(page.get_by_text("Marked: 2 rows.")).to_be_visible()
    tick(0)
    expect(page.get_by_text("Marked: 1 row.")).to_be_visible()


def test_a_box_in_one_plot_replaces_that_in_the_other(browser, address):
    page = visit(browser, f"{address}?example=wine")
    box_around(page, places(page, "A").nlargest(5, "x"))
    expect(page.get_by_text("Marked: 5 rows.")).to_be_visible()
    lowest = places(page, "B").nlargest(1, "y")
    box_around(page, lowest)
    expect(page.get_by_text("Marked: 1 row.")).to_be_visible()
    assert list(dots(page).query("opacity > 0.5")["id"]) == 2 * list(lowest.index)


def test_a_zoom_needs_the_control_key_outlasts_marking_and_can_be_reset(browser, address):
    page = visit(browser, f"{address}?example=wine")
    start, other = places(page, "A"), places(page, "B")
    top = start.nsmallest(1, "y")

    def zoom():
        page.mouse.move(*top.iloc[0])
        page.keyboard.down("Control")
        page.mouse.wheel(0, -500)
        page.keyboard.up("Control")
        return places(page, "A")

    zoomed = zoom()
    assert np.ptp(zoomed.x) > 1.3 * np.ptp(start.x)
    assert_allclose(places(page, "B"), other, atol=1)
    box_around(page, zoomed.loc[top.index])
    expect(page.get_by_text("Marked: 1 row.")).to_be_visible()
    assert_allclose(places(page, "A"), zoomed, atol=1)

    x, y = start.median()
    page.keyboard.down("Shift")
    drag(page, (x, y), (x + 30, y))
    page.keyboard.up("Shift")
    assert_allclose(places(page, "A").x, zoomed.x + 30, atol=2)
    page.mouse.dblclick(x, y)
    assert_allclose(places(page, "A"), start, atol=1)

    # Other scores would lie outside a zoom that stayed.
    zoom()
    page.get_by_text("Standardize", exact=True).first.click()
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    assert_allclose(places(page, "A").y, other.y, atol=1)

    page.mouse.move(x, y)
    page.mouse.wheel(0, 100)
    assert_allclose(places(page, "A").y, other.y - 100, atol=1)


def test_a_box_marks_rows_among_thousands_of_dots(browser, address, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1_500, 3)), columns=list("abc"))
    table.loc[:2, "a"] += 100
    table.to_csv(tmp_path / "long.csv", index=False)
    page = upload(visit(browser, address), tmp_path / "long.csv")
    chart = page.get_by_test_id("stVegaLiteChart").first.bounding_box()
    drag(page, (chart["x"] + 330, chart["y"] + 8), (chart["x"] + 470, chart["y"] + 290))
    expect(page.get_by_text("Marked: 3 rows.")).to_be_visible()


def test_thousands_of_dots_have_light_axes_in_the_dark_theme(browser, address, tmp_path):
    pd.DataFrame(np.random.default_rng(0).normal(size=(1_500, 3)), columns=list("abc")).to_csv(
        tmp_path / "long.csv", index=False
    )
    page = upload(visit(browser, address, color_scheme="dark"), tmp_path / "long.csv")
    image = Image.open(io.BytesIO(page.get_by_test_id("stVegaLiteChart").first.screenshot()))
    y_axis = np.asarray(image.convert("L"))[:, :55]
    assert np.median(y_axis) < 50
    assert y_axis.max() > 200


def test_a_click_on_the_specification_curve_chooses_that_recipe(browser, address):
    page = visit(browser, f"{address}recipes?example=wine")
    columns = page.get_by_test_id("stVegaLiteChart").first.locator(".mark-rect.role-mark")
    for part, rank in ((0, 3), (1, 7)):
        columns.nth(part).locator("path").nth(rank - 1).click()
        expect(page.get_by_role("combobox", name="Recipe")).to_have_value(
            re.compile(rf"^{rank}\. ")
        )
        settled(page)


def test_a_click_on_an_ordinary_dot_ticks_that_row(browser, address):
    page = visit(browser, f"{address}check?example=breast-cancer")
    page.get_by_role("tab", name="Unusual rows").click()
    expect(page.get_by_role("button", name="Exclude ticked rows")).to_be_disabled()
    # The last dot lies over all others.
    ordinary = dots(page).query("opacity < 1").iloc[-1]
    page.mouse.click(ordinary.x, ordinary.y)
    page.get_by_role("button", name="Exclude 1 row from both sides").click()
    page.wait_for_url(re.compile(rf"exclude_rows\D*(%\w\w)*{ordinary.id}\D"))


def test_the_line_keeps_its_angle_through_a_toggle_and_in_a_link(browser, address):
    page = visit(browser, address + 'how?settings={"picture":2}')
    page.locator('input[name="turn_angle"]').fill("40")
    page.wait_for_url("**/*angle*")
    chart = settled(page).get_by_test_id("stVegaLiteChart")
    box = page.get_by_text("Standardize", exact=True).bounding_box()
    pointer = box["x"] + 5, box["y"] + 5
    page.mouse.click(*pointer)
    expect(chart).to_contain_text("Together always 2")
    expect(chart).to_contain_text("At 40.0°")
    assert settled(page).get_by_text("Standardize", exact=True).bounding_box() == box
    page.mouse.click(*pointer)
    expect(chart).not_to_contain_text("(standardized)")
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function("document.querySelector('svg.marks')?.height.baseVal.value > 620")
    expect(chart).to_have_count(1)
    expect(chart).to_contain_text("At 40.0°")
    expect(visit(browser, page.url).get_by_test_id("stVegaLiteChart")).to_contain_text("At 40.0°")


def test_a_notice_outlasts_the_news_of_the_window_size(browser, address):
    page = visit(browser, f"{address}?example=absent", size=(1024, 700))
    # In so narrow a window, the sides stack, each with its own scores and shares.
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(2 * 2)
    expect(page.get_by_text("that does not exist")).to_be_visible()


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
    expect(page.get_by_text("The plots show a fixed sample")).to_be_visible()
    expect(page.get_by_role("combobox").first).to_have_value("large.csv")
    assert not log.exists()


def test_text_stays_text_on_the_page_and_in_the_offline_report(browser, address, odd, tmp_path):
    odd.iloc[:, [0, 4, 6, 8]].to_csv(tmp_path / "odd.csv")
    page = upload(visit(browser, address), tmp_path / "odd.csv")
    names = [ODD_TEXT[j] for j in (0, 4, 6)]
    for name in names:
        expect(page.get_by_test_id("stVegaLiteChart").first).to_contain_text(name)
    page.get_by_role("link", name="Result").click()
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


def luminance(pixels):
    """Relative luminance, as WCAG 2 defines it."""
    channels = pixels / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_captions_have_enough_contrast(browser, address, theme):
    # At this scale, some pixels lie wholly inside a letter.
    page = visit(browser, address, color_scheme=theme, device_scale_factor=3)
    page.get_by_role("button", name="Edit steps").first.click()
    settled(page).get_by_text("Rows", exact=True).click()
    for place in ("stSidebar", "stMain"):
        captions = settled(page).get_by_test_id(place).get_by_test_id("stCaptionContainer")
        shot = captions.filter(visible=True).first.screenshot()
        light = luminance(np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")))
        contrast = (light.max() + 0.05) / (light.min() + 0.05)
        assert contrast >= 4.5
