"""The library as a notebook uses it."""

import json
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler

import dashboard
import pca_core as pc
from tests.conftest import ODD_TEXT

STANDARD = pc.Recipe(scale="standard")


@pytest.fixture
def flowers(iris):
    return iris.assign(species=np.repeat(["a", "b", "c"], 50))


def drawn(chart, side):
    return chart.data[chart.data["side"] == side].set_index("row")


@pytest.mark.parametrize("convert", [np.asarray, pa.Table.from_pandas, pl.from_pandas])
def test_other_tables_give_the_same_fit_and_can_be_projected(wine, convert):
    reference = PCA().fit(wine)
    fitted = pc.fit(pc.Dataset(convert(wine)))
    assert not fitted.data.ordered
    np.testing.assert_allclose(fitted.eigenvalues, reference.explained_variance_, rtol=1e-8)
    scores = fitted.project(convert(wine))
    np.testing.assert_allclose(scores["PC1"], reference.transform(wine)[:, 0])


def test_a_polars_table_keeps_its_labels_and_gaps():
    table = pl.DataFrame({"x": [1, 2, None, 4], "y": [1.5, 2, 3, 9], "kind": list("aabb")})
    data = pc.Dataset(table.with_columns(pl.col("kind").cast(pl.Categorical)))
    assert (data.features, data.labels, pc.fit(data).n_rows) == (("x", "y"), ("kind",), 3)


@pytest.mark.parametrize("wrong", [np.ones(3), np.ones((2, 2, 2)), "a.csv", pd.Series([1, 2])])
def test_what_is_no_table_is_refused(wrong):
    with pytest.raises(pc.InputError, match=r"two dimensions|read_table"):
        pc.fit(wrong)


def test_every_function_takes_a_frame(flowers):
    data = pc.Dataset(flowers)
    for ask in (pc.fit, pc.diagnose, pc.stability, pc.explore):
        assert repr(ask(flowers)) == repr(ask(data))
    both = [pc.compare(pc.fit(each), pc.fit(each, STANDARD)) for each in (flowers, data)]
    assert both[0].summary == both[1].summary


def test_a_frame_that_changes_later_changes_no_fit(iris):
    fitted = pc.fit(iris)
    before = fitted.scores()
    iris.iloc[0, 0] = 99
    pd.testing.assert_frame_equal(fitted.scores(), before)
    assert pc.fit(iris).eigenvalues.iloc[0] > 50


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_results_show_a_users_text_as_text(odd):
    name = ODD_TEXT[0]
    frame = odd.assign(**{name: odd[name] * 1e4}).rename(columns={"@label": f"{name}!"})
    a = pc.fit(frame)
    results = (
        a,
        pc.compare(a, pc.fit(frame, STANDARD)),
        pc.diagnose(frame)[0],
        pc.separation(a, f"{name}!"),
        pc.explore(frame, show=f"{name}!"),
    )
    for result in results:
        page = Tags(result._repr_html_())
        assert name in page.text and "b" not in page.tags
        assert len(repr(result)) < 1_000


def test_a_saved_chart_shows_a_users_text_as_text(odd, tmp_path):
    frame = odd.rename(index={odd.index[1]: "bell\x07"})
    chart = dashboard.plot(pc.compare(pc.fit(frame), pc.fit(frame, STANDARD)), "@label")
    assert "b" not in Tags(chart.to_html()).tags
    chart.save(tmp_path / "chart.svg")
    assert "PC1 (" in (tmp_path / "chart.svg").read_text("utf-8")


def test_the_chart_of_a_long_table_in_another_order_links_the_same_rows(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20_000, 3)) * [5, 2, 1]).rename(index="r{}".format)
    frame["kind"] = rng.choice(["a", "b"], len(frame))
    c = pc.compare(pc.fit(frame), pc.fit(frame[::-1].drop(columns="kind")))
    chart = dashboard.plot(c, color="kind")
    a, b = drawn(chart, "A"), drawn(chart, "B")
    assert 500 < len(a) < 2_000 and set(a.index) == set(b.index)
    assert list(b["color"]) == list(frame["kind"][b.index])
    np.testing.assert_allclose(b["PC1"], a["PC1"][b.index], atol=1e-9)
    chart.save(tmp_path / "chart.json")
    assert "fixed sample" in json.loads((tmp_path / "chart.json").read_text())["title"]["text"][0]


def test_the_chart_holds_tidy_scores_and_plain_encodings(flowers):
    chart = dashboard.plot(pc.compare(pc.fit(flowers), pc.fit(flowers, STANDARD)), "species")
    reference = PCA(2).fit(flowers.iloc[:, :4])
    scores = drawn(chart, "A")[["PC1", "PC2"]]
    np.testing.assert_allclose(scores.abs(), np.abs(reference.transform(flowers.iloc[:, :4])))
    (dots,) = next(each for each in chart.hconcat[0].layer if each.name == "dots_A").layer
    x = dots.encoding.x.to_dict()
    assert x["field"] == "PC1"
    assert x["axis"]["title"] == [
        f"PC1 ({reference.explained_variance_ratio_[0]:.1%} of the variance)",
        "petal length (cm) →",
    ]


def test_the_chart_can_be_restyled(flowers, tmp_path):
    chart = dashboard.plot(pc.compare(pc.fit(flowers), pc.fit(flowers, STANDARD)), "species")
    chart = chart.properties(title="Our flowers").configure_axis(titleColor="#123456")
    chart.configure_view(continuousWidth=150, continuousHeight=150).save(tmp_path / "chart.svg")
    svg = ElementTree.parse(tmp_path / "chart.svg").getroot()
    colors = {next(text.itertext(), ""): text.get("fill") for text in svg.findall(".//{*}text")}
    assert "Our flowers" in colors
    assert {"species", "a", "b", "c"} <= set(colors)
    assert colors["PC1 (92.5% of the variance)"] == "#123456"
    for k in (0, 1):
        frame = svg.find(f".//{{*}}g[@class='mark-group role-scope concat_{k}_group']/*/{{*}}path")
        assert "h150v150" in frame.get("d")


def test_every_group_has_its_whole_ellipse_within_the_axes():
    rng = np.random.default_rng(0)
    wide = [[9, 0], [-9, 0], [0, 7], [0, -7]] * 3
    frame = pd.DataFrame(np.vstack([rng.normal(size=(60, 2)), wide]), columns=["x", "y"])
    fitted = pc.fit(frame.assign(kind=["tight"] * 60 + ["wide"] * 12))
    plot = dashboard.plot(pc.compare(fitted, fitted), "kind").hconcat[0]
    outlines = plot.layer[0].data
    assert set(outlines["group"]) == {"tight", "wide"}
    (dots,) = next(each for each in plot.layer if each.name == "dots_A").layer
    for channel in (dots.encoding.x.to_dict(), dots.encoding.y.to_dict()):
        assert outlines[channel["field"]].between(*channel["scale"]["domain"]).all()


def test_two_batches_keep_their_own_labels(flowers):
    chart = dashboard.plot(pc.compare(pc.fit(flowers[:50]), pc.fit(flowers[50:])), "species")
    assert set(drawn(chart, "A")["color"]) == {"a"} and set(drawn(chart, "B")["color"]) == {
        "b",
        "c",
    }


def test_an_unknown_color_is_named(flowers):
    with pytest.raises(pc.InputError, match=r"no column kind.*species"):
        dashboard.plot(pc.compare(pc.fit(flowers), pc.fit(flowers)), "kind")


def test_the_report_of_a_pipeline_and_of_two_tables(flowers, tmp_path, few_resamples):
    pipeline = make_pipeline(RobustScaler(), StandardScaler())
    processed = pc.Dataset(StandardScaler().fit_transform(flowers.iloc[:, :4]), name="scaled")
    for b, named in (
        (pc.fit(flowers, pc.Recipe(steps=[pipeline])), "RobustScaler"),
        (pc.fit(processed), "another table (scaled)"),
    ):
        dashboard.report(pc.compare(pc.fit(flowers), b), tmp_path / "out.html")
        text = (tmp_path / "out.html").read_text("utf-8")
        assert named in text and "Scores correlate 0.995 on PC1 and 0.95 on PC2" in text


def test_the_report_takes_its_color_as_an_array(flowers, tmp_path, few_resamples):
    numbers = flowers.iloc[:, :4]
    c = pc.compare(pc.fit(numbers), pc.fit(numbers, pc.Recipe(scale="standard")))
    dashboard.report(c, tmp_path / "out.html", color=[0] * 50 + [1] * 100)
    assert "label (0, n = 50; 1, n = 100)" in (tmp_path / "out.html").read_text("utf-8")


def test_charts_and_reports_need_no_streamlit(tmp_path):
    program = """
import sys, numpy, dashboard, pca_core as pc
table = numpy.random.default_rng(0).normal(size=(9, 3))
c = pc.compare(pc.fit(table), pc.fit(table, pc.Recipe(scale="standard")))
dashboard.plot(c).to_dict()
dashboard.report(c, "out.html")
print("streamlit" in sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"False"
    )
