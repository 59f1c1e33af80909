import json

import numpy as np
import pytest
from sklearn.decomposition import PCA

from dashboard.controls.widgets import plain
from dashboard.export import report
from pca_core import Recipe
from pca_core.saving.analysis import dumps
from pca_core.steps import Fill, Log, Sqrt, Total
from tests.conftest import ODD_TEXT
from tests.pages import PAGES, App, name_of

STANDARD = Recipe(scale="standard")


@pytest.fixture
def app():
    return App(example="iris")


def recipes(app):
    return app.session.choices.a, app.session.choices.b


def test_it_opens_on_iris_unscaled_against_standardized(app):
    assert recipes(app) == (Recipe(), STANDARD)
    assert "A: As measured" in app.text
    assert "B: Standardized" in app.text
    assert len(app.charts[0]["scores"]) == 300
    assert "°" not in app.text
    assert "turn by 24°; resampling the rows alone turns them by up to 5" in app.details().text


def test_the_checkbox_and_the_menu_are_one_setting(app):
    app.set("A standardize", True)
    assert "Both sides are the same." in app.text
    assert app.click("A edit").selectbox("A scale").value == "standard"
    app.set("A scale", "pareto")
    assert not app.checkbox("A standardize").value


def test_swap_undo_and_reset(app):
    assert recipes(app.click("Swap")) == (STANDARD, Recipe())
    assert recipes(app.set("B standardize", True).click("Undo")) == (STANDARD, Recipe())
    assert recipes(app.click("Reset")) == (Recipe(), STANDARD)


def test_an_upload_and_both_recipes_survive_a_change_of_page(app, wine):
    app.upload(wine).set("A standardize", True).set("B standardize", False)
    app.go("copies").go("data").go("compare")
    assert app.session.data.n_rows == 178 and recipes(app) == (STANDARD, Recipe())
    assert app.checkbox("A standardize").value


def test_a_links_limit_to_the_most_variable_columns_is_shown_until_removed():
    app = App(example="wine", a=json.dumps({"most_variable": 5})).edit("A")
    remove = app.button("A most_variable")
    assert remove.label == "Remove the limit of 5 most variable columns"
    remove.click()
    app.run()
    assert recipes(app)[0] == Recipe()
    assert app.text_input("A max_missing").value == ""
    assert "A most_variable" not in map(name_of, (*app.button, *app.number_input))


def test_the_sidebar_keeps_its_controls_across_pages(app):
    before = app.selectbox("color").id
    assert app.go("check").selectbox("color").id == before


def test_an_unreadable_file_changes_nothing(app, wine):
    app.upload(wine).set("A standardize", True).upload(b"a,b\n1,2\n3,4\n5,6,7\n", "bad.csv")
    assert "line 4" in app.text
    assert app.session.data.n_rows == 178 and recipes(app) == (STANDARD, STANDARD)


def test_pasted_cells_and_reading_options(app):
    app.go("data").text_area("pasted").set_value(
        "My title\nx\ty\tgroup\n1,5\t2\t1\n2,5\t7\t2\n4\t1\t2"
    )
    app.click("Use these cells")
    assert "My title" in app.text and app.session.data.frame["x"].tolist() == [1.5, 2.5, 4]
    assert app.give_role("group", "groups").session.data.features == ("x", "y")


def test_one_side_draws_while_the_other_says_why_not(app, iris):
    app.upload(iris - 1).click("B edit").set("B add", "Log")
    assert "B cannot be fitted" in app.text and "at or below 0" in app.text
    assert len(app.charts[0]["scores"]) == 150
    assert "cannot be fitted" not in app.click("B remedy").text


def test_an_example_starts_from_its_own_recipes(few_resamples):
    app = App(example="prices").set("A standardize", False).set("table", "wine")
    assert recipes(app) == (Recipe(), STANDARD)


def test_the_editor_reorders_copies_and_undoes(few_resamples):
    app = App(example="counts", a='{"transform":"log1p","normalize":"total"}')
    assert "A: Log › Total" in app.text and "Order" in app.text
    start = recipes(app)
    assert recipes(app.click("A edit").click("A swap"))[0].steps == (Total(), Log(1))
    assert recipes(app.click("A Open 0").set("A step 0 Total to", 100))[0].steps[0] == Total(100)
    assert recipes(app.click("A Later 0"))[0].steps == (Log(1), Total(100))
    assert recipes(app.click("A Remove 0").click("Copy A to B"))[1].steps == (Total(100),)
    assert recipes(app.set("A start", "Hellinger"))[0].steps == (Total(), Sqrt())
    assert "A, step by step" in app.text
    for _ in range(6):
        app.click("Undo")
    assert recipes(app) == start


def test_an_upload_leaves_the_steps_with_their_own_table(wine, few_resamples):
    named = Recipe(exclude_columns=["sepal width (cm)"], exclude_rows=[3], center_within="species")
    a = named.changes() | {"units": {"petal width (cm)": 10}, "transform": "log"}
    app = App(example="iris", a=json.dumps(a)).upload(wine)
    assert recipes(app)[0] == Recipe()
    for page in PAGES:
        app.go(page).assert_presentable()
    assert recipes(app.set("table", "iris"))[0] == Recipe(**a)


def test_apply_fixes_both_sides_and_can_be_undone():
    app = App("check", example="wine-faults")
    before = recipes(app)
    after = recipes(app.click("Apply"))
    assert after[0] != before[0] and after[0].replace(scale="standard") == after[1]
    assert recipes(app.click("Undo")) == before
    assert recipes(app.click("Show me")) == before
    assert app.subheader[0].value == "Preview of a fix" and app.charts
    assert recipes(app.go("preview").click("Close")) == before
    assert recipes(app.go("check").click("Show me").go("preview").click("Apply")) == after


def test_a_recipe_from_the_grid_becomes_a_side(app):
    assert recipes(app.go("recipes").click("use 3 as B"))[1] not in (Recipe(), STANDARD)
    among = app.session.choices.chosen_among("B")
    html = report.html(app.session.data, app.session.analysis)
    assert f"chosen in Explore, from {among} recipes" in html
    assert f"chosen from {among} schemes" in html
    assert app.session.choices.chosen_among("A") is None
    assert app.click("Undo").session.choices.chosen_among("B") is None


def test_stability_warns_of_a_trend():
    app = App("stability", example="prices")
    assert "Do not trust the resampling limit for A:" in app.text


def test_the_classic_case_stays_on_and_its_link_needs_no_upload(app, wine):
    app.upload(wine).go("units").set("units classic", True).go("constants")
    assert app.toggle("constants classic").value
    assert link_of(app) == {"settings": '{"classic":true}'}
    assert App("constants", **link_of(app)).text == app.text
    assert App("constants", data="0123", **link_of(app)).text == app.text


def test_a_link_to_how_pca_works_carries_its_picture():
    assert "Trying angle after angle" in App("how", settings='{"picture":3}').text


def test_a_link_to_how_pca_works_carries_its_matrix_and_the_components_kept():
    app = App("how", settings='{"picture":3}').set("how textbook", True)
    assert "Only the first stays on its line" in App("how", **link_of(app)).text
    app = App("how", settings='{"picture":5,"kept":"many"}').set("how kept", 2)
    assert "lose most with 2 components" in App("how", **link_of(app)).text


def test_a_pin_brings_back_its_scenario_and_settings(app):
    app.go("copies").set("copies count", 3).open("pin")
    app.test.session_state["pin"] = True
    app.click("Pin this comparison").set("copies count", 1)
    app.go("compare").click(app.session.analysis.pins[0].name)
    assert app.select_slider("copies count").value == 3


def test_a_saved_analysis_opens_and_a_damaged_one_changes_nothing(app):
    saved = dumps(app.click("Swap").session.analysis, app.session.data).encode()
    for content, expected in ((saved[:50], (Recipe(), STANDARD)), (saved, (STANDARD, Recipe()))):
        other = App("export", example="iris").open("export", "Saved analysis and link")
        other.test.session_state["export"] = "Saved analysis and link"
        assert recipes(other.upload(content, "saved.json", "saved")) == expected


def link_of(app):
    return {key: np.ravel(value)[0] for key, value in app.query_params.items()}


def test_a_link_shows_the_same_comparison(app):
    app.set("table", "wine").edit("A", exclude_columns=["proline"])
    assert App(**link_of(app)).text == app.click("Done").text


def test_a_link_to_an_upload_asks_for_the_file_and_keeps_the_recipes(app, wine):
    app.upload(wine).edit("A", exclude_rows=["3"])
    other = App(**link_of(app), axes="1-3")
    assert "Upload it again" in other.text and not other.charts
    assert recipes(other.upload(wine)) == recipes(app) and other.session.choices.axes == (0, 2)


@pytest.mark.parametrize(
    "link",
    [
        {"example": "../README.md"},
        {"a": "{"},
        {"a": '{"scale": "__import__"}'},
        {"b": '{"units": {"proline": -1}}'},
        {"b": '{"path": "README.md"}'},
        {"color": "absent"},
        {"axes": "0-x"},
        {"settings": "[]"},
    ],
    ids=str,
)
def test_a_bad_value_in_a_link_falls_back_with_a_notice(link):
    app = App(**link)
    assert "link" in app.warning[0].value
    assert app.session.data.name == "Wine" and recipes(app) == (Recipe(), STANDARD)


def test_names_reach_sentences_and_charts_as_typed(app, odd):
    app.upload(odd.iloc[:, 4:7])
    assert "a.b[0]" in app.text and plain("a.b[0]") in "".join(m.value for m in app.markdown)
    assert set(app.details().charts[4]["rows"]["name"]) == set(ODD_TEXT[4:7])


def test_trying_a_reading_option_loses_no_work(app, wine, few_resamples):
    app.upload(wine[:20]).edit("B", exclude_columns=["hue"]).session.pin("Kept")
    before = app.session.analysis
    app.go("data").set("read transpose", True).set("read transpose", False)
    assert app.session.analysis == before
    app.give_role("ash", "groups").set("read decimal", ".")
    assert "ash" in app.session.data.labels


def test_a_refused_file_shows_why_until_it_is_removed(app, wine):
    app.upload(wine).upload(b"a,b\n1,2\n3,4\n5,6,7\n", "bad.csv").go("data")
    assert "options for bad.csv" in app.text and "line 4" in app.text
    assert "options for upload.csv" in app.click("Discard bad.csv").text


def test_a_cleared_end_of_a_range_is_the_last_column():
    app = App(example="spectra", a='{"column_range":[1300,1500]}')
    assert recipes(app.edit("A", **{"range 1": None}))[0] == Recipe(column_range=(1300, 1896))


def test_choosing_the_other_axis_swaps_them(app):
    assert app.open("axes").set("axis 0", 1).session.choices.axes == (1, 0)


def test_other_tools_names_the_recipe_as_typed(app, iris):
    app.upload(iris.assign(pH=range(150))).edit("B", exclude_columns=["pH"])
    app.session.adjust("how", picture=6)
    assert "without pH" in app.go("how").text


def test_a_search_marks_rows_and_lists_both_sides_scores(iris):
    frame = iris.assign(name=[f"flower-x{k}" for k in range(150)])
    app = App().upload(frame).set("find", "R-X14")
    table = app.dataframe[0].value
    assert list(table.index) == [f"flower-x{k}" for k in (14, *range(140, 150))]
    expected = PCA(1).fit_transform(iris)[[14, *range(140, 150)], 0]
    np.testing.assert_allclose(table["PC1 in A"], expected)
    app.click("Clear the marks").set("find", "flower-x14")
    assert list(app.dataframe[0].value.index) == ["flower-x14"]
    assert list(app.set("find", "flower-x2").dataframe[0].value.index) == [
        "flower-x14",
        "flower-x2",
    ]
    assert "No row's name contains “rose”" in app.set("find", "rose").text


def test_a_short_table_has_its_names_by_the_dots(iris):
    app = App().upload(iris[::15].assign(name=list("abcdefghij")))
    assert list(app.charts[0]["names"]["name"].value_counts()[list("abcdefghij")]) == [2] * 10


def test_stability_shows_one_side_when_the_other_is_too_short():
    app = App("stability", example="iris", b=json.dumps({"exclude_rows": list(range(1, 145))}))
    assert "PC2 in A" in app.text and "In B, under 10 rows" in app.text and app.charts


def test_stability_shows_the_variance_explained_of_under_ten_rows():
    few = json.dumps({"exclude_rows": list(range(1, 145))})
    app = App("stability", example="iris", a=few, b=few)
    assert "In A and B, under 10 rows" in app.text and len(app.charts) == 2


@pytest.mark.parametrize("page", PAGES)
def test_a_page_that_says_fill_the_gaps_has_the_button(page, iris):
    gaps = np.arange(150)[:, None] % 4 == np.arange(4)
    app = App().upload(iris.mask(gaps))
    app.session.use("A", Recipe())
    app.session.use("B", Recipe(scale="standard"))
    app.go(page)
    if "at least two complete rows" in app.text:
        app.click(next(each.label for each in app.button if "filled" in each.label))
        # A page that shows both sides has A's button first.
        side = "A" if page in ("compare", "stability", "export") else "B"
        assert app.session.recipe(side).pipeline == (Fill("median"),)
    elif page == "recipes":
        assert "Median fill › Standardized" in app.text
    else:
        assert page == "data"
        assert app.set("fill", "mean").session.choices.b.pipeline == (Fill("mean"),)


def test_a_recipe_from_explore_takes_its_axes_along(groups_on_pc3):
    app = App().upload(groups_on_pc3).go("recipes").click("explore further")
    app.click("use chosen as B")
    assert 2 in app.session.choices.axes
    assert "the kind groups are apart" in app.go("compare").text


def test_a_recipe_from_explore_takes_its_question_along(iris):
    frame = iris.assign(batch=["x", "y"] * 75, species=np.repeat(list("abc"), 50))
    app = App().upload(frame).go("recipes").set("explore show", "species")
    assert app.session.color == "batch"
    app.click(next(each.key for each in app.button if each.label == "Use as B"))
    assert app.session.color == "species"


def test_compare_points_to_the_findings_of_b():
    app = App(example="wine", a='{"scale":"standard"}', b="{}")
    app.click("B findings").go("check")
    assert "B: As measured" in app.text and "One column dominates" in app.text
