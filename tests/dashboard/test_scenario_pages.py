"""The scenarios' pages, as a presenter uses them."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_wine

from pca_core.scenarios import SCENARIOS
from tests.browser import settled, visit
from tests.pages import App


def test_one_box_flips_all_four_cards():
    app = App("scenarios", example="wine")
    before = [chart["scores"] for chart in app.charts if "scores" in chart]
    after = [chart["scores"] for chart in app.set("scenarios standardize", True).charts[:4]]
    assert len(before) == 4
    assert not any(old["PC1"].equals(new["PC1"]) for old, new in zip(before, after, strict=True))


def test_the_overviews_box_carries_into_a_scenario_and_back_out():
    def boxes(app, page):
        return [app.go(page).checkbox(f"{page} standardize_{side}").value for side in "ab"]

    app = App("scenarios", example="wine").set("scenarios standardize", True)
    assert boxes(app, "copies") == boxes(app, "matrices") == [True, True]
    app.go("scenarios").set("scenarios standardize", False)
    assert boxes(app, "copies") == [False, False]
    assert boxes(app, "matrices") == [False, True]


def bars(app, side, chart=0):
    """The text on each of a side's bars, by the bar's name."""
    table = app.charts[chart]["shares"].query("side == @side and not heading")
    return dict(zip(table["name"], table["text"], strict=True))


def test_a_copy_shows_its_doubled_share_and_its_empty_component():
    settings = '{"column":"ash","standardize_a":true,"standardize_b":true}'
    app = App("copies", example="wine", settings=settings)
    a, b = bars(app, "A"), bars(app, "B")
    assert (a["ash"], b["ash + copy"]) == (f"{1 / 13:.1%}", f"{2 / 14:.1%}")
    assert b["PC14: empty"] == "0"
    assert not [name for name in a if "empty" in name]


def test_a_constant_shows_its_share_of_nothing():
    table = App("constants", example="wine").charts[0]["shares"].query("marked")
    assert set(table["side"]) == {"B"}
    assert set(table["text"]) == {"0%", "0"}


def test_constants_are_not_counted_among_the_other_columns():
    settings = '{"noise":0.001,"standardize_a":true,"standardize_b":true}'
    shown = bars(App("constants", example="wine", settings=settings), "B")
    assert shown["animal"] == shown["10 others, each"] == f"{1 / 14:.1%}"
    assert shown["2 constants, each"] == "0%"


def test_the_eigenvalues_have_their_figures(petals):
    shown = bars(App("units", example="iris-petals"), "A")
    expected = np.linalg.eigvalsh(petals.cov())[::-1]
    assert [float(shown[name]) for name in ("PC1", "PC2")] == pytest.approx(expected, rel=1e-3)


def test_compare_has_the_shares_below_its_plots():
    variances = load_wine(as_frame=True).data.var().sort_values(ascending=False)
    app = App(example="wine")
    unscaled = app.charts[1]["shares"].query("not heading")
    shares = variances / variances.sum()
    assert unscaled["name"].tolist() == [*shares.index[:4], "9 others in all"]
    assert unscaled["length"].tolist() == pytest.approx([*shares[:4], shares[4:].sum()])
    assert bars(app, "B", chart=2)["9 others, each"] == f"{1 / 13:.1%}"


def test_a_link_from_side_a_keeps_its_columns_and_a_new_one_starts_from_b():
    def has_proline(app):
        return "proline" in bars(app, "A")

    old = App("matrices", example="wine", a="{}", b='{"exclude_columns":["proline"]}')
    assert has_proline(old)
    new = App(example="wine", a="{}", b='{"exclude_columns":["proline"]}').go("matrices")
    assert not has_proline(new)
    for app in (old, new):
        assert has_proline(App("matrices", **app.query_params)) == has_proline(app)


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
    for chart, matrix in zip(app.charts, (petals.cov(), petals.corr()), strict=True):
        assert chart["rows"]["value"].tolist() == pytest.approx(matrix.to_numpy().ravel())


def test_a_menu_names_only_the_columns_own_unit():
    assert App("units", example="wine").selectbox("units factors of alcohol").value == "×1000"
    menu = App("units", example="iris-petals").selectbox("units factors of petal length (cm)")
    assert menu.value == "×10 (cm to mm)"


def test_standardize_stays_under_the_pointer_and_all_is_on_the_first_screen(browser, address):
    page = visit(browser, f"{address}scenarios?example=wine")
    for name in ("scenarios", *SCENARIOS):
        link = page.get_by_test_id("stMain").locator(f'a[href="{name}"]').first
        tab = link.bounding_box()
        link.click()
        boxes = settled(page).get_by_test_id("stCheckbox").filter(has_text="Standardize")
        assert link.bounding_box() == tab, name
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
