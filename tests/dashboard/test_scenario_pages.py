"""The scenarios' pages, as a presenter uses them."""

import pytest
from playwright.sync_api import expect

from pca_core.scenarios import SCENARIOS
from tests.browser import settled, visit
from tests.pages import App


def test_one_box_flips_all_four_cards():
    app = App("scenarios", example="wine")
    before = [chart["scores"] for chart in app.charts if "scores" in chart]
    assert "Cured" not in app.text
    after = [chart["scores"] for chart in app.set("scenarios standardize", True).charts[:4]]
    assert len(before) == 4
    assert not any(old["PC1"].equals(new["PC1"]) for old, new in zip(before, after, strict=True))
    assert app.text.count("Cured") == 2


def test_the_typo_is_ringed_in_both_plots():
    scores = App("outlier", example="wine", settings='{"row":4}').charts[0]["scores"]
    ringed = scores[scores["ringed"]]
    assert ringed["side"].tolist() == ["A", "B"]
    assert ringed["row"].tolist() == ["5", "5"]


def test_a_side_without_rows_offers_no_change_to_the_recipes():
    app = App("gaps", example="wine", settings='{"share":0.5,"method":"drop"}')
    assert "not one of the 178 rows is complete" in app.text
    assert not [button for button in app.main.button if button.label.startswith("Try")]
    assert set(app.charts[0]["scores"]["side"]) == {"A"}


def test_the_matrices_take_the_place_of_the_plots(petals):
    app = App("matrices", example="iris-petals").set("matrices matrices", True)
    for chart, matrix in zip(app.charts, (petals.cov(), petals.corr()), strict=False):
        assert chart["rows"]["value"].tolist() == pytest.approx(matrix.to_numpy().ravel())


def test_a_menu_names_only_the_columns_own_unit():
    assert App("units", example="wine").selectbox("units factors of alcohol").value == "×1000"
    menu = App("units", example="iris-petals").selectbox("units factors of petal length (cm)")
    assert menu.value == "×10 (cm to mm)"


@pytest.mark.xdist_group("browser")
def test_standardize_stays_under_the_pointer_and_all_is_on_the_first_screen(browser, address):
    page = visit(browser, f"{address}scenarios?example=wine")
    for name in ("scenarios", *SCENARIOS):
        link = page.get_by_test_id("stSidebar").locator(f'a[href="{name}"]')
        assert link.bounding_box()["y"] + link.bounding_box()["height"] <= 768
        link.click()
        boxes = settled(page).get_by_test_id("stCheckbox").filter(has_text="Standardize")
        assert boxes.count() == (1 if name == "scenarios" else 2)
        box, ticked = boxes.last, boxes.last.locator("input").is_checked()
        place = box.bounding_box()
        for state in (not ticked, ticked):
            page.mouse.click(place["x"] + 8, place["y"] + place["height"] / 2)
            expect(box.locator("input")).to_be_checked(checked=state)
            settled(page)
            assert box.bounding_box() == place, name
            last = page.get_by_test_id("stVegaLiteChart").nth(3 if name == "scenarios" else 0)
            assert last.bounding_box()["y"] + last.bounding_box()["height"] <= 768, name
