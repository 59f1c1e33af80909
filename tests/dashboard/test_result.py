import io
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import dashboard
import pca_core as pc
from dashboard.charts.figure import GROUP_COLORS
from dashboard.charts.result_figure import SIZES, result_figure
from dashboard.export import images, spreadsheets
from dashboard.session import link
from pca_core.saving.analysis import loads
from pca_core.saving.choices import Choices
from tests.pages import App

CHOSEN = {
    "shape": "batch",
    "colors": {"kind 0": "#123456"},
    "arrows": False,
    "names": True,
    "ellipses": False,
    "side": "A",
    "both": True,
    "title": "null",
    "size": "one-column",
}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(48, 4)) * [4, 3, 2, 1], columns=list("wxyz"))
    frame["x"] += frame["w"]
    return frame.assign(kind=[f"kind {k}" for k in range(3)] * 16, batch=["early", "late"] * 24)


def drawn(data, **more):
    choices = Choices(color="kind", **more)
    figure = result_figure(choices, data)
    return figure, figure.caption


def saved(data, size, **more):
    figure, _ = drawn(data, size=size, **more)
    return images.image(figure.standalone(SIZES[size].pixels), SIZES[size])


@pytest.mark.parametrize(
    ("size", "millimeters", "both", "points"),
    [("one-column", 89, True, 5), ("two-columns", 183, False, 5), ("slide", 338.667, True, 12)],
)
def test_text_is_legible_at_the_true_size(table, size, millimeters, both, points):
    long = table.assign(kind=[f"a rather long name of group {k}" for k in range(8)] * 6)
    image = saved(pc.Dataset(long), size, shape="batch", both=both, names=True, title="A <title>")
    root = ElementTree.fromstring(image.svg())
    assert root.get("width") == f"{millimeters}mm"
    per_unit = millimeters / 25.4 * 72 / float(root.get("viewBox").split()[2])
    fonts = re.findall(r'font-size="([\d.]+)px"', image.svg())
    assert min(map(float, fonts)) * per_unit >= points
    texts = set(root.itertext())
    assert {"A <title>", "early", *long["kind"]} <= texts
    assert any(text.startswith("B: ") for text in texts) == both


def test_png_and_pdf_know_their_size(table):
    image = saved(pc.Dataset(table), "one-column")
    png = Image.open(io.BytesIO(image.png()))
    assert png.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert png.width == pytest.approx(89 / 25.4 * 300, abs=1)
    width = re.search(rb"/MediaBox ?\[0 0 ([\d.]+)", image.pdf())[1]
    assert float(width) == pytest.approx(89 / 25.4 * 72, abs=0.01)


def test_the_caption_names_only_what_is_drawn(table):
    figure, caption = drawn(pc.Dataset(table), shape="batch")
    assert list(figure.data["scores"]["shape"]) == list(table["batch"])
    assert set(figure.data["scores"]["side"]) == {"B"}
    assert all(word in caption for word in ("batch", "Ellipses", "Arrows"))
    figure, caption = drawn(pc.Dataset(table), shape="w", ellipses=False, arrows=False)
    assert figure.data["arrows"].empty
    assert not re.search("Shape|Ellipses|Arrows", caption)


def test_a_chosen_color_is_that_of_the_dots_and_the_ellipse(table):
    figure, _ = drawn(pc.Dataset(table), colors={"kind 1": "#ABCDEF"})
    strokes = figure.data["ellipses"].groupby("group")["stroke"].first()
    assert list(strokes) == [GROUP_COLORS[0], "#abcdef", GROUP_COLORS[2]]
    assert str(list(strokes)) in str(figure.spec)


@pytest.mark.parametrize("colors", [{"a": "red"}, {"a": "#12345"}, {"a": "#123456\n"}, ["#123456"]])
def test_a_color_must_be_hexadecimal(colors):
    with pytest.raises(pc.InputError, match="colors"):
        Choices(colors=colors)


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
DICHROMATS = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def cielab(color, vision):
    rgb = np.array(list(bytes.fromhex(color[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    x, y, z = np.cbrt(TO_XYZ @ np.clip(vision @ linear, 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", DICHROMATS.values(), ids=DICHROMATS)
def test_color_blind_readers_can_tell_the_default_colors_apart(vision):
    seen = [cielab(color, np.array(vision)) for color in GROUP_COLORS]
    # A difference of about 2 is just noticeable.
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 12


def test_pins_links_and_the_saved_analysis_keep_the_figure(table):
    session = App().upload(table).session
    session.restyle(**CHOSEN)
    session.show_axes((2, 0))
    session.flip("A", 2)
    session.pin("Mine")
    wanted, text = session.analysis, session.saved()
    assert loads(text).analysis.pins[0].choices == wanted.choices
    address = link.write(session, "export")
    for bring_back in (
        lambda: session.return_to(wanted.pins[0]),
        lambda: link.follow(session, address, "export"),
        lambda: session.restore(text.encode()),
    ):
        session.update(choices=Choices())
        bring_back()
        assert session.choices == wanted.choices
        assert session.choices.axes == (2, 0)


def test_every_download_has_the_signs_on_the_screen_after_a_flip(table):
    def on_screen():
        scores = app.go("compare").charts[0]["scores"]
        return scores[scores["side"] == "B"][["PC1", "PC2"]].to_numpy()

    app = App().upload(table)
    before = on_screen()
    app.go("export").click("flip 0")
    assert "Principal component analysis of 48" in app.code[0].value
    shown = on_screen()
    np.testing.assert_allclose(shown, before * [-1, 1])

    data, choices = app.session.data, app.session.choices
    fitted = choices.sides(data).fit("B")
    book = io.BytesIO(spreadsheets.workbook({"B": fitted}))
    for scores in (
        result_figure(choices, data).data["scores"],
        pd.read_csv(io.BytesIO(spreadsheets.scores_csv(fitted))),
        pd.read_excel(book, "Scores B", engine="calamine"),
    ):
        np.testing.assert_allclose(scores[["PC1", "PC2"]], shown, atol=1e-9)


def test_one_fit_is_plotted_with_labels_given_as_values(table):
    fitted = pc.fit(table[list("wxyz")])
    chart = dashboard.plot(fitted, table["kind"].to_numpy(), shape=table["batch"], arrows=False)
    (plot,) = chart.hconcat
    np.testing.assert_allclose(chart.data[["PC1", "PC2"]], fitted.scores()[["PC1", "PC2"]])
    assert list(chart.data["color"]) == list(table["kind"])
    assert list(chart.data["shape"]) == list(table["batch"])
    assert set(plot.layer[0].data["group"]) == set(table["kind"])
    assert "ringed" not in chart.data
    with pytest.raises(pc.InputError, match="shapes need groups"):
        dashboard.plot(fitted, shape=table["w"] + 1)


def test_the_controls_change_the_figure_and_list_the_ends(table):
    app = App("export").upload(table).go("export")
    app.set("side", "A").set("group color 0", "#123456").set("shape", "batch")
    assert app.session.choices.colors == {"kind 0": "#123456"}
    app.set("figure", "ranking")
    assert "the 10 highest and the 10 lowest" in app.code[0].value
    assert "Rank in B" in app.code[0].value
    assert set(app.go("compare").charts[0]["scores"]["shape"]) == {"early", "late"}


def test_the_paragraph_reports_the_test_on_request():
    app = App("export", example="wine")
    assert "gave P" not in app.test.code[1].value
    assert "gave P" in app.set("test", True).test.code[1].value
