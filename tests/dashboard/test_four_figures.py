import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import pca_core as pc
from dashboard.charts.result_figure import FIGURES, SIZES, result_figure, words_in
from dashboard.export import images, report
from pca_core.comparing.evidence import largest_weights
from pca_core.fitting.projected import new_rows
from pca_core.saving.analysis import Analysis, Pin
from pca_core.saving.choices import Choices


def table(n_rows=60):
    """Fourteen columns: the first eight have large units, and the others share a factor."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, 14))
    values[:, 8:] += 2 * rng.normal(size=(n_rows, 1))
    values[:, :8] *= 1000
    return pd.DataFrame(values, [f"r{k}" for k in range(n_rows)], [f"c{k}" for k in range(14)])


def draw(frame, **more):
    return result_figure(Choices(**more), pc.Dataset(frame))


def test_loadings_are_the_largest_of_the_chosen_side():
    frame = table()
    pca = PCA().fit(scale(frame) * np.sqrt(59 / 60))
    figure = draw(frame, figure="loadings", components=(1, 3))
    for rows, k in zip(figure.data.values(), (0, 2), strict=True):
        loadings = pd.Series(pca.components_[k] * pca.explained_variance_[k] ** 0.5, frame.columns)
        drawn = rows.set_index("name")["value"].abs().sort_values(ascending=False)
        assert drawn.to_dict() == pytest.approx(loadings.abs().nlargest(10).to_dict())
    assert re.search("the 10 variables .* PC1 .* PC3 ", figure.caption)


def test_the_weights_of_a_comparison_hold_the_leaders_of_both_sides():
    frame = table()
    c = pc.compare(pc.fit(frame), pc.fit(frame, pc.Recipe(scale="standard")))
    shown = set(largest_weights(c, 0).index)
    for fitted in (c.a, c.b):
        assert set(fitted.eigenvectors["PC1"].abs().nlargest(4).index) <= shown


def test_variance_has_the_shares_and_accounts_for_the_rest():
    shares = PCA().fit(scale(table())).explained_variance_ratio_
    figure = draw(table(), figure="variance")
    np.testing.assert_allclose(figure.data["rows_0"]["total"], shares[:10].cumsum())
    assert f"remaining {shares[10:].sum():.1%}" in figure.caption


def test_the_ranking_counts_the_rows_that_move_far():
    frame = table(120)
    sides = Choices().sides(pc.Dataset(frame))
    a, b = (sides.fit(side).scores()["PC1"].rank(ascending=False) for side in "AB")
    ends = draw(frame, figure="ranking")
    rows = pd.concat(ends.data.values())
    assert list(rows["rank"].astype(int)) == [*range(1, 11), *range(111, 121)]
    assert list(rows["other"].astype(int)) == list(a[rows["name"]])
    assert f"120 observations, {((a - b).abs() > 10).sum()} moved by more" in ends.caption
    named = draw(frame, figure="ranking", ranked="all", size="two-columns")
    assert list(pd.concat(named.data.values())["name"]) == list(b.sort_values().index)
    points = draw(frame, figure="ranking", ranked="all")
    assert list(points.data["rows_1"]["other"]) == list(a[b.sort_values().index])


@pytest.mark.parametrize("name", FIGURES)
@pytest.mark.parametrize("size", ["one-column", "two-columns"])
def test_text_in_a_journal_is_five_to_seven_points(name, size):
    rename = {"c8": "a.b[0] <i>", "PC1": "Size"}
    more = {"both": True, "names": True, "title": "A title", "rename": rename}
    figure = draw(table(), figure=name, size=size, **more)
    svg = images.image(figure.standalone(SIZES[size].pixels), SIZES[size]).svg()
    root = ElementTree.fromstring(svg)
    per_unit = float(root.get("width")[:-2]) / 25.4 * 72 / float(root.get("viewBox").split()[2])
    points = [per_unit * float(each) for each in re.findall(r'font-size="([\d.]+)px"', svg)]
    assert 5 <= min(points) <= max(points) <= 7
    text = " ".join(root.itertext())
    assert name == "variance" or "Size (" in text
    assert name != "loadings" or "a.b[0] <i>" in text


@pytest.mark.parametrize("name", FIGURES)
def test_the_caption_of_both_sides_says_how_they_differ_and_nothing_twice(name):
    caption = draw(table(), figure=name, both=True, rename={"rows": "mice"}).caption
    assert re.search(r"(Only in B:|same analysis without) unit-variance", caption)
    assert "60 mice" in caption
    assert "observation" not in caption
    sentences = caption.split(". ")
    assert len(set(sentences)) == len(sentences)


def test_the_caption_counts_the_projected_rows_and_those_at_the_edge():
    frame = table()
    frame.loc["r0", "c8":] = 500
    data = pc.Dataset(frame)
    recipe = pc.Recipe(scale="standard", exclude_rows=["r0", "r1"])
    choices = Choices(b=recipe, left_out=True)
    new = {"B": new_rows(choices.sides(data).fit("B"), frame.iloc[2:5])}
    caption = result_figure(choices, data, new=new).caption
    assert re.search(
        r"2 excluded observations \(r0 and r1\) and 3 new .*; 1 of these lies", caption
    )


def test_the_words_on_offer_are_those_that_the_figure_draws():
    data = pc.Dataset(table())
    choices = Choices(figure="ranking")
    order = choices.sides(data).fit("B").scores()["PC1"].sort_values(ascending=False).index
    assert words_in(result_figure(choices, data), choices, data).rows == [*order[:10], *order[-10:]]
    choices = Choices(arrows=False, names=False)
    assert words_in(result_figure(choices, data, ("r7",)), choices, data).rows == ["r7"]


def test_the_report_has_all_four_figures_and_a_pin_describes_its_own_axes(monkeypatch):
    monkeypatch.setattr(report, "_scripts", str)
    pin = Pin("Third", Choices(components=(1, 3)))
    html = report.html(pc.Dataset(table()), Analysis(choices=Choices(), pins=(pin,)))
    for phrase in ("Points show the scores", "absolute loadings", "cumulative share", "10 highest"):
        assert phrase in html
    lines = re.findall(r"<p>[AB]: (.*)</p>", html.partition("Pin 1: Third")[2])
    assert len(lines) == 2
    assert all("PC3" in line and "PC2" not in line for line in lines)
