"""What a score plot draws: arrows, names, the axes' ends, the user's words and projected rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.decomposition import PCA

import dashboard
import pca_core as pc
from dashboard.charts.colors import Color
from dashboard.charts.figure import Figure
from dashboard.charts.lettering import text_width
from dashboard.charts.score_plots import PlotOptions, score_plots
from pca_core.fitting.projected import new_rows
from pca_core.words import Words

STANDARD = pc.Recipe(scale="standard")
STUDY = pc.Recipe(keep_rows={"kind": ["control", "treated"]})
OPTIONS = PlotOptions(600, 360, sides="B", static=True)


def drawn(fitted: pc.Fit, color: str | None = None, **options: Any) -> Figure:
    return score_plots({"B": fitted}, Color(fitted.data, color), replace(OPTIONS, **options))


def study(n: int = 12) -> pd.DataFrame:
    """Two groups of `n` rows, four pools between them, and two blanks far away."""
    kind = np.repeat(["control", "treated", "pool", "blank"], [n, n, 4, 2])
    level = np.repeat([-3.0, 3, 0, -200], [n, n, 4, 2])
    values = level[:, None] + np.random.default_rng(0).normal(size=(len(kind), 5))
    names = [f"run{k}" for k in range(len(kind))]
    return pd.DataFrame(values, names, list("abcde")).assign(kind=kind)


def legend_of(figure: Figure) -> tuple[str, dict[str, str]]:
    """The title of the legend of colors, and each group's color."""
    channels = (
        layer.get("encoding", {}).get("color") for layer in figure.spec["hconcat"][0]["layer"]
    )
    color = next(each for each in channels if each and "scale" in each)
    return color["title"], dict(zip(color["scale"]["domain"], color["scale"]["range"], strict=True))


@pytest.mark.parametrize("load", [load_iris, load_wine, load_diabetes, load_breast_cancer])
@pytest.mark.parametrize("recipe", [pc.Recipe(), STANDARD], ids=["unscaled", "standardized"])
@pytest.mark.parametrize(("width", "height"), [(420, 300), (780, 480)])
@pytest.mark.parametrize("n_rows", [28, 150])
def test_marked_rows_are_named_and_no_line_crosses_a_name(
    load: Any, recipe: pc.Recipe, width: int, height: int, n_rows: int
) -> None:
    frame = load(as_frame=True).data.sample(n_rows, random_state=0)
    frame.index = [f"sample {k}" for k in range(n_rows)]
    marked = tuple(frame.index[:12])
    figure = drawn(pc.fit(frame, recipe), width=width, height=height, marked=marked, names=True)
    names, arrows, axes = (figure.data[name] for name in ("names", "arrows", "axes"))
    assert {*marked, *arrows["column"]} <= set(names["name"])

    size = replace(OPTIONS, width=width, height=height).size
    scale = size / (axes["high"] - axes["low"]).to_numpy() * [1, -1]
    anchors = names[["PC1", "PC2"]].to_numpy() * scale
    middles = anchors + names[["dx", "dy"]].to_numpy()
    fonts = zip(names["text"], names["font_size"], strict=True)
    halves = np.array([(text_width(text, font), font) for text, font in fonts]) / 2
    tips = arrows[["PC1", "PC2"]].to_numpy() * scale
    shafts = np.linspace(0 * tips, tips, 1_000)
    leaders = np.linspace(anchors, anchors + names[["leader_dx", "leader_dy"]].to_numpy(), 1_000)
    points = np.vstack([shafts.reshape(-1, 2), leaders.reshape(-1, 2)])
    for name, middle, half in zip(names["name"], middles, halves, strict=True):
        assert not (np.abs(points - middle) < half - 0.01).all(axis=1).any(), name


@pytest.mark.parametrize("load", [load_wine, load_diabetes, load_breast_cancer])
@pytest.mark.parametrize("height", [150, 600])
def test_arrows_are_the_columns_with_the_largest_loadings(load: Any, height: int) -> None:
    frame = load(as_frame=True).data
    pca = PCA(2).fit((frame - frame.mean()) / frame.std())
    squares = pd.Series(pca.explained_variance_ @ pca.components_**2, frame.columns)
    arrows = drawn(pc.fit(frame, STANDARD), height=height).data["arrows"]
    assert list(arrows["column"]) == list(squares.nlargest(6).index)


@pytest.mark.parametrize(("n", "expected"), [(9, set()), (10, {"control", "treated"})])
def test_ellipses_need_ten_fitted_rows_in_each_group(n: int, expected: set[str]) -> None:
    figure = drawn(pc.fit(study(n), STUDY), "kind", ellipses=True, left_out=True)
    assert set(figure.data["ellipses"]["group"]) == expected


@pytest.mark.parametrize("width", range(200, 700, 50))
def test_the_ends_of_an_axis_are_cut_only_between_words(width: int) -> None:
    frame = load_wine(as_frame=True).data.add_suffix(" in milligrams per liter")
    whole = {word for name in frame for word in name.replace("_", " ").split()}
    line = drawn(pc.fit(frame, STANDARD), width=width).data["axes"]["ends"][0]
    assert set(line.translate(str.maketrans("←→…,_", "     ")).split()) <= whole
    assert text_width(line, 13) <= width - 92
    assert line.strip() or width < 300


def test_the_ends_can_be_switched_off() -> None:
    assert list(drawn(pc.fit(study(), STUDY), ends=False).data["axes"]["ends"]) == ["", ""]


def test_the_users_words_are_drawn_and_change_no_color() -> None:
    fitted = pc.fit(study(), STUDY)
    rename = {"kind": "Arm", "treated": "Drug", "a": "Alanine", "run3": "Rerun", "PC1": "Dose"}
    figure = drawn(fitted, "kind", words=Words(rename))
    colors = legend_of(drawn(fitted, "kind"))[1]
    assert legend_of(figure) == ("Arm", {"control": colors["control"], "Drug": colors["treated"]})
    assert set(figure.data["scores"]["color"]) == {"control", "Drug"}
    assert {"Alanine", "Rerun"} <= set(figure.data["names"]["text"])
    assert figure.data["axes"]["title"][0].startswith("Dose (")


def test_left_out_rows_are_projected_and_far_ones_are_held_at_the_edge() -> None:
    frame = study()
    fitted = pc.fit(frame, STUDY)
    plain, figure = (drawn(fitted, "kind", ellipses=True, left_out=on) for on in (False, True))
    hollow = figure.data["projected"].set_index("row")
    values = frame.drop(columns="kind")
    pca = PCA(2).fit(values[:24])
    signs = np.sign((pca.transform(values[:24]) * plain.data["scores"][["PC1", "PC2"]]).sum())
    expected = pca.transform(values[24:]) * signs.to_numpy()
    np.testing.assert_allclose(hollow[["across", "up"]], expected)
    np.testing.assert_allclose(hollow[["PC1", "PC2"]][:4], expected[:4])
    assert list(hollow["held"]) == [False] * 4 + [True] * 2
    axis, before = (each.data["axes"].iloc[0] for each in (figure, plain))
    assert hollow["PC1"].between(axis["low"], axis["high"]).all()
    assert axis["high"] - axis["low"] < 1.2 * (before["high"] - before["low"])
    pd.testing.assert_frame_equal(figure.data["ellipses"], plain.data["ellipses"])
    assert legend_of(figure)[1].items() > legend_of(plain)[1].items()
    assert list(legend_of(figure)[1]) == ["blank", "control", "pool", "treated"]
    assert "held at the edge" in figure.caption


def test_a_few_projected_rows_are_named_and_a_group_of_them_is_not() -> None:
    frame = study(20)
    for recipe, named in ((pc.Recipe(exclude_rows=["run3"]), True), (STUDY, False)):
        data = drawn(pc.fit(frame, recipe), left_out=True).data
        assert set(data["projected"]["row"].isin(data["names"]["name"])) == {named}


def test_a_group_that_only_new_rows_have_gets_the_next_color() -> None:
    frame = study()
    fitted = pc.fit(frame[:24])
    new = {"B": new_rows(fitted, frame[22:28])}
    figure = score_plots({"B": fitted}, Color(fitted.data, "kind"), OPTIONS, new)
    assert list(figure.data["projected"]["color"]) == ["treated"] * 2 + ["pool"] * 4
    assert legend_of(figure)[1] == legend_of(drawn(fitted, "kind"))[1] | {"pool": "#0072b2"}


@pytest.mark.parametrize("left_out", [False, True])
def test_another_recipe_changes_only_the_data(left_out: bool) -> None:
    data = pc.Dataset(study())
    first, second = (
        drawn(pc.fit(data, recipe), "kind", static=False, left_out=left_out)
        for recipe in (STANDARD, STUDY)
    )
    assert first.spec == second.spec


def test_a_notebook_plots_other_components_new_rows_and_words() -> None:
    frame = study()
    fitted = pc.fit(frame[:24])
    chart = dashboard.plot(
        fitted, "kind", components=(3, 1), new=frame[24:], rename={"pool": "Pooled QC"}
    )
    expected = PCA(3).fit_transform(frame[:24].drop(columns="kind"))[:, [2, 0]]
    np.testing.assert_allclose(chart.data[["PC3", "PC1"]].abs(), np.abs(expected))
    tables = chart.to_dict()["datasets"].values()
    hollow = [row["color"] for rows in tables for row in rows if "held" in row]
    assert hollow == ["Pooled QC"] * 4 + ["blank"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"components": 3}, "two numbers"),
        ({"components": (0, 1)}, "between 1 and 5, not 0"),
        ({"components": (1, 6)}, "between 1 and 5, not 6"),
        ({"components": (2, 2)}, "two different"),
        ({"rename": ["a"]}, "a dict of words"),
        ({"new": study().drop(columns="b")}, "lack b"),
    ],
)
def test_a_notebook_explains_a_wrong_argument(arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(pc.InputError, match=message):
        dashboard.plot(pc.fit(study()), **arguments)
