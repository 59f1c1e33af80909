"""The Data check page: its findings, their fixes, and its view of the rows."""

import json

import numpy as np
import pandas as pd
import pytest

from dashboard.controls.widgets import once
from dashboard.views import explore
from pca_core import Recipe
from pca_core.diagnostics import data_check
from tests.pages import App


def recipes(app):
    return app.session.choices.a, app.session.choices.b


def apply(app, code):
    """Click Apply on the checked side's finding of this kind."""
    side = app.session.view.checked
    check = data_check(app.session.data, app.session.recipe(side))
    found = next(each for each in (*check.cards, *check.minor) if each.code == code)
    return app.click(once("apply", (found.code, found.columns, found.rows, found.action)))


def rows(app):
    return app.go("check").open("check", "Unusual rows")


def test_it_opens_on_the_findings_of_b():
    app = App("check", example="wine")
    assert app.radio("checked").value == "B"
    assert "B: Standardized" in app.text and "A: As measured" not in app.text
    assert [tab.label for tab in app.tabs] == ["Findings", "Unusual rows"]


@pytest.mark.parametrize("side", "AB")
@pytest.mark.parametrize("code", ["skew", "dominant-scale"])
def test_a_transform_or_scaling_changes_only_the_checked_side(wine, side, code):
    rng = np.random.default_rng(0)
    sizes = np.exp(1.5 * rng.normal(size=(200, 1)) + 0.5 * rng.normal(size=(200, 4)))
    app = App().upload(pd.DataFrame(sizes, columns=list("wxyz")) if code == "skew" else wine)
    for each in "AB":
        app.session.use(each, Recipe())
    apply(app.go("check").set("checked", side), code)
    assert [each for each in "AB" if app.session.recipe(each) != Recipe()] == [side]


def test_an_exclusion_changes_both_sides(wine):
    app = App().upload(wine.assign(copy=wine["hue"]))
    before = recipes(app)
    after = recipes(apply(app.go("check"), "duplicate"))
    assert after == tuple(each.replace(exclude_columns=["copy"]) for each in before)


def test_fix_it_on_compare_applies_the_first_card():
    app = App(example="wine-faults")
    before = recipes(app)
    fixed = recipes(app.click("Fix it"))
    assert fixed != before == recipes(app.click("Undo"))
    assert recipes(app.go("check").click("Apply")) == fixed


def test_explore_takes_the_rows_and_columns_of_b(monkeypatch):
    searches, search = [], explore.search
    monkeypatch.setattr(explore, "search", lambda *a: searches.append(search(*a)) or searches[-1])
    b = {"exclude_rows": [3], "exclude_columns": ["sepal width (cm)"]}
    App("recipes", example="iris", a='{"exclude_rows":[7]}', b=json.dumps(b))
    tried = [each.recipe for each in searches[0].candidates]
    others = [each for each in tried if each != Recipe(exclude_rows=[7])]
    assert len(others) > 3
    assert {(each.exclude_rows, each.exclude_columns) for each in others} == {
        ((3,), ("sepal width (cm)",))
    }


def test_ticked_rows_are_excluded_from_both_sides(wine):
    wine.loc[wine.index[9], "hue"] = 6
    app = rows(App().upload(wine))
    assert len(app.dataframe[0].value) == 178 and app.dataframe[0].value.index[0] == 10
    assert app.button("once exclude rows").disabled
    app.session.view.mark(["10", "3"])
    rows(app).test.session_state["check"] = "Unusual rows"
    app.click("Exclude 2 rows from both sides")
    assert [set(each.exclude_rows) for each in recipes(app)] == [{3, 10}] * 2
    assert len(rows(app).dataframe[0].value) == 176 and not app.session.view.marked


def test_a_long_table_lists_its_most_unusual_rows_and_any_marked_one():
    app = rows(App(example="breast-cancer"))
    assert "500 of 569 rows" in app.text
    unlisted = app.session.data.frame.index.difference(app.dataframe[0].value.index)[0]
    app.session.view.mark([str(unlisted)])
    assert rows(app).dataframe[0].value.index[-1] == unlisted


@pytest.mark.parametrize(("n", "limits"), [(3, 0), (9, 0), (10, 1)])
def test_rows_are_listed_from_three_up_and_limits_drawn_from_ten(wine, n, limits):
    app = rows(App().upload(wine[:n]))
    assert len(app.dataframe[0].value) == n and len(app.charts[0]["limits"]) == limits
    app.assert_presentable()
