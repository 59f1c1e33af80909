"""Compare's marks, signs, spectra and Details."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from dashboard.charts.colors import Color
from dashboard.charts.comparison_figures import WIDTH, spectra
from dashboard.session import link
from pca_core import Dataset, Fit, Recipe, compare, fit
from pca_core.comparing.evidence import scores_of
from pca_core.data.examples import example
from pca_core.inference import stability
from pca_core.steps import SNV, CenterWithin, RegressOut
from tests.pages import App, name_of


def test_ticks_follow_their_rows_to_another_component():
    app = App(example="wine").details("Rows that moved")
    first = app.dataframe[-1].value.index.astype(str)
    app.session.view.mark([first[2]])

    def ticked():
        table = app.details("Rows that moved").dataframe[-1]
        rows = app.session_state[table.key]["selection"]["rows"]
        return list(table.value.index[rows].astype(str))

    assert ticked() == [first[2]]
    next(each for each in app.radio if each.label == "Component").set_value("PC2")
    assert ticked() == []
    assert app.session.view.marked == (first[2],)


def test_a_column_that_only_b_excludes_has_its_values_in_the_list(wine):
    data = Dataset(wine)
    fits = {"A": fit(data), "B": fit(data, Recipe(exclude_columns=["hue"], exclude_rows=[5]))}
    assert list(scores_of(fits, ["4", "5"], (0, 1))["hue"]) == list(wine["hue"][[4, 5]])


@pytest.mark.parametrize("side", "AB")
def test_a_first_click_on_standardize_finds_its_fit_ready(side):
    table = np.random.default_rng(0).normal(size=(40, 4)) * [1, 2, 5, 50]
    app = App().upload(pd.DataFrame(table, columns=list("wxyz")).assign(group=["p", "q"] * 20))
    # Neither side's other state is the opposite side, which has been fitted anyway.
    app.session.edit("A", exclude_columns=["w"])
    before = app.run().session.analysis
    on = before.choices.recipe(side).scale == "standard"
    fitted = {each.recipe for _, each in app.session.data.cache.items(Fit.of)}
    app.set(f"{side} standardize", not on)
    assert app.session.recipe(side) in fitted - {before.choices.a, before.choices.b}
    app.click("Undo")
    assert app.session.analysis == before


def test_unticking_standardize_returns_to_the_scaling_that_it_replaced():
    app = App(a='{"scale":"pareto"}').set("A standardize", True)
    assert app.set("B standardize", False).session.recipe("B").scale == "none"
    assert app.click("Swap").set("B standardize", False).session.recipe("B").scale == "pareto"


def test_a_new_step_starts_on_a_label_that_is_not_the_color(iris):
    app = App().upload(iris.assign(kind=np.repeat(list("abc"), 50), batch=["x", "y"] * 75))
    assert app.session.color == "kind"
    app.click("B edit").set("B add", "RegressOut")
    assert app.session.recipe("B").steps == (RegressOut("batch"),)


def test_a_new_step_asks_for_its_column_if_the_color_is_the_only_label():
    app = App(example="iris").click("B edit").set("B add", "CenterWithin")
    assert app.session.recipe("B").steps == ()
    assert app.set("B new column", "species").session.recipe("B").steps == (
        CenterWithin("species"),
    )
    assert "B new column" not in map(name_of, app.selectbox)


def test_the_bootstrap_waits_until_details_is_opened(monkeypatch):
    resampled = []
    bootstrap = stability.bootstrap
    monkeypatch.setattr(
        stability, "bootstrap", lambda f, *more: resampled.append(f) or bootstrap(f, *more)
    )
    app = App(example="iris").set("B standardize", False).set("A standardize", True)
    assert not resampled
    assert len(app.charts) == 3  # The plots, and each side's shares.
    app.details()
    assert len(resampled) == 2


def test_the_spectra_are_uncentered_after_each_step_and_in_the_colors_of_the_dots():
    data = example("spectra")
    c = compare(fit(data), fit(data, Recipe(steps=[SNV()], scale="standard")))
    figures = spectra(c, Color(c.a.data, "protein"), WIDTH)
    assert [figure.title.removeprefix("The rows of ") for figure in figures] == [
        "A and B: As read",
        "B: SNV",
        "B: SNV › Standardized",
    ]
    frame = data.frame.rename(index=str)
    read = frame[list(data.features)]
    snv = read.sub(read.mean(axis=1), axis=0).div(read.std(axis=1), axis=0)
    for figure, expected in zip(figures, (read, snv, snv / snv.std()), strict=True):
        rows = figure.data["rows"]
        drawn = rows.pivot(index="series", columns="x", values="value")
        assert_allclose(drawn, expected.loc[drawn.index])
        assert list(rows["color"]) == list(frame["protein"][rows["series"]])
        assert figure.wide


# Signs. With proline negated, the two sides' PC1s point opposite ways by their own signs.


@pytest.fixture
def opposed(wine):
    return App().upload(wine.assign(proline=-wine["proline"]))


def pc1(session):
    return [each.scores()["PC1"].to_numpy() for each in session.sides.fits.values()]


def drawn(app, side):
    return app.charts[0]["scores"].query("side == @side")["PC1"].to_numpy()


def test_b_faces_a_and_an_edit_mirrors_only_the_edited_side(opposed, wine):
    assert_allclose(drawn(opposed, "A"), -PCA(1).fit_transform(wine)[:, 0], atol=1e-8)
    b = drawn(opposed, "B")
    assert_allclose(b, -fit(opposed.session.data, Recipe(scale="standard")).scores()["PC1"])
    opposed.set("A standardize", True)
    assert_allclose(drawn(opposed, "B"), b)
    assert_allclose(drawn(opposed, "A"), b)
    opposed.set("B standardize", False)
    assert_allclose(drawn(opposed, "A"), b)
    assert np.corrcoef(drawn(opposed, "B"), b)[0, 1] > 0.5


def test_links_pins_and_saved_analyses_keep_the_signs(opposed):
    session = opposed.set("A standardize", True).session
    kept = pc1(session)
    address = link.write(session, "compare")
    saved = session.saved().encode()
    session.pin("Mirrored")
    for come_back in (
        lambda: session.return_to(session.analysis.pins[0]),
        lambda: link.follow(session, address, "compare"),
        lambda: session.restore(saved),
    ):
        session.restyle(lead="A", flip_b=())
        assert_allclose(pc1(session), np.negative(kept))
        come_back()
        assert_allclose(pc1(session), kept)


def test_the_tables_and_stability_have_the_signs_of_the_plots(few_resamples, wine):
    app = App(example="wine", flip_a=json.dumps([1]))
    scores = drawn(app, "A")
    pca = PCA(1).fit(wine)
    assert_allclose(scores, -pca.transform(wine)[:, 0], atol=1e-8)
    for kind, expected in (("Scores", scores), ("Weights", -pca.components_[0])):
        radios = app.details("The numbers").radio
        next(each for each in radios if each.label == "Table").set_value(kind)
        table = app.details("The numbers").dataframe[0].value
        assert_allclose(table["PC1 in A"], expected, atol=1e-8)
    for chart in app.go("stability").open("stability", "Weights").charts:
        proline = chart["rows"].set_index("name").loc["proline"]
        assert proline["low"] <= proline["value"] <= proline["high"] < 0
