import csv
import io
import json
import re
import zipfile
from contextlib import redirect_stdout
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.decomposition import PCA

from dashboard.charts.colors import Color
from dashboard.charts.comparison_figures import WIDTH, supporting_figures
from dashboard.charts.curves import weight_curves
from dashboard.charts.result_figure import SIZES, result_figure
from dashboard.cli import main
from dashboard.export import images, rendering, report, spreadsheets
from pca_core import Dataset, Recipe, compare, fit
from pca_core.data.examples import example
from pca_core.errors import InputError
from pca_core.inference import stability
from pca_core.saving.analysis import Analysis, Pin, dumps
from pca_core.saving.choices import Choices
from pca_core.scenarios import SCENARIOS
from tests.conftest import ODD_TEXT

STANDARD = Recipe(scale="standard")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.charts = [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.text += data
        elif self.tags[-1][1].get("type") == "application/json":
            self.charts.append(json.loads(data))


def test_the_report_holds_the_whole_decision():
    data = example("wine")
    html = report.html(data, Analysis(note="We standardize."))
    page = Page(html)
    for part in (
        "178 rows",
        data.fingerprint,
        "B: Standardized",
        "resampling the rows alone",
        "We standardize.",
        "Methods",
        "row-level scores",
        "numpy",
    ):
        assert part in page.text
    assert len(page.charts) >= 5 and len(html.encode()) < 3_000_000
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.tags)


def test_the_report_opens_with_the_chosen_side_and_checks_that_alone():
    def text(side):
        analysis = Analysis(Choices(side=side), note="We chose.")
        return Page(report.html(example("wine"), analysis)).text

    order = r"PC1 \(99.8%.*We chose\..*The comparison.*One column dominates.*Methods"
    assert re.search(order, text("A"), re.DOTALL)
    assert re.search(r"PC1 \(36.2%.*We chose\.", text("B"), re.DOTALL)
    assert "One column dominates" not in text("B")


def test_a_pin_shows_its_plots_folds_the_rest_and_is_not_resampled(monkeypatch):
    resampled = []
    bootstrap = stability.bootstrap
    monkeypatch.setattr(
        stability, "bootstrap", lambda f, *more: resampled.append(f.recipe) or bootstrap(f, *more)
    )
    logged = Recipe(transform="log")
    html = report.html(
        Dataset(example("iris").frame), Analysis(pins=(Pin("Log", Choices(STANDARD, logged)),))
    )
    assert len(Page(re.sub(r"(?s)<details>.*?</details>", "", html)).charts) == 3
    assert set(resampled) == {Recipe(), STANDARD}


def test_pins_appear_in_order():
    pins = [Pin(f"Item {key}", Choices(), key) for key in SCENARIOS]
    pins.append(Pin("Item broken", Choices(Recipe(column_pattern="none"))))
    text = Page(report.html(example("iris"), Analysis(pins=tuple(pins)))).text
    assert re.findall(r"Pin \d: Item (\w+)", text) == [*SCENARIOS, "broken"]
    assert text.count("cannot be made") == 1


def test_text_is_inert_in_the_report(odd):
    pins = (Pin(ODD_TEXT[0], Choices(), "constants"),)
    analysis = Analysis(Choices(color="@label"), pins, " ".join(ODD_TEXT))
    page = Page(report.html(Dataset(odd, name=ODD_TEXT[0]), analysis))
    assert "b" not in [tag for tag, _ in page.tags]
    assert " ".join(ODD_TEXT) in page.text
    assert ODD_TEXT[0] in json.dumps(page.charts)


def test_the_workbook_has_the_numbers_and_no_formula(odd):
    data = Dataset(odd, name="=1+1")
    fits = {"A": fit(data), "B": fit(data, STANDARD)}
    file = io.BytesIO(spreadsheets.workbook(fits))
    sheets = pd.read_excel(file, None, engine="calamine", index_col=0)
    assert {"Recipes", "Eigenvalues A", "Loadings B", "Findings"} < set(sheets)
    assert list(sheets["Weights B"].index) == ODD_TEXT
    assert_allclose(sheets["Weights B"], fits["B"].eigenvectors)
    assert list(sheets["Scores A"].index) == list(odd.index)
    assert list(sheets["Scores A"]["@label"]) == list(odd["@label"])
    assert_allclose(sheets["Scores A"]["PC2"], fits["A"].scores()["PC2"])
    with zipfile.ZipFile(file) as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())


@pytest.mark.parametrize("export", [spreadsheets.scores_csv, spreadsheets.preprocessed_csv])
def test_no_csv_cell_is_a_formula_and_negative_numbers_stay_numbers(odd, export):
    file = io.StringIO(export(fit(Dataset(odd))).decode("utf-8-sig"))
    cells = [cell for row in csv.reader(file, quoting=csv.QUOTE_NONNUMERIC) for cell in row]
    assert not [cell for cell in cells if isinstance(cell, str) and cell[0] in "=+-@"]
    assert "'=1+1" in cells and any(isinstance(cell, float) and cell < 0 for cell in cells)


def on_slide(figure):
    return images.image(figure.standalone(WIDTH), SIZES["slide"])


def test_charts_save_at_slide_size_with_names_as_typed(odd):
    data = Dataset(odd)
    c = compare(fit(data), fit(data, STANDARD))
    figures = [result_figure(Choices(b=STANDARD, color="@label"), data)]
    figures += supporting_figures(c, Color(data, "@label"), (0, 1))
    text = " ".join(" ".join(ElementTree.fromstring(on_slide(f).svg()).itertext()) for f in figures)
    assert all(name in text for name in ODD_TEXT if "\n" not in name)
    width, height = Image.open(io.BytesIO(on_slide(figures[0]).png())).size
    assert width >= 1920 and 1.5 < width / height < 2


def test_the_command_writes_a_report_from_a_saved_analysis(wine, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wine.iloc[:100].to_csv("june.csv", index=False)
    saved = dumps(Analysis(Choices(b=Recipe(scale="pareto"))), Dataset(wine, name="may.csv"))
    (tmp_path / "saved.json").write_text(saved)
    main(["june.csv", "--analysis", "saved.json", "--report", "out.html"])
    assert "differs from may.csv" in capsys.readouterr().err
    text = Page((tmp_path / "out.html").read_text("utf-8")).text
    assert "B: Pareto-scaled" in text and "differs from may.csv" in text


def test_a_failed_write_leaves_the_old_report_whole(iris, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    iris.to_csv(tmp_path / "iris.csv")
    old = report.html(example("iris"), Analysis(note="old"))
    (out := tmp_path / "out.html").write_text(old, "utf-8")
    monkeypatch.setattr(report.os, "fsync", full)
    with pytest.raises(SystemExit, match="No space left"):
        main([str(tmp_path / "iris.csv"), "--report", str(out)])
    assert out.read_text("utf-8") == old
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("content", ["a,b\n1,2\n", "<!doctype html><title>PCA of mice</title>"])
def test_the_command_leaves_a_file_that_is_no_report(iris, tmp_path, content):
    iris.to_csv(tmp_path / "iris.csv")
    (out := tmp_path / "mine.html").write_text(content)
    with pytest.raises(SystemExit, match="not a PCA Lens report"):
        main([str(tmp_path / "iris.csv"), "--report", str(out)])
    assert out.read_text() == content


def test_a_report_replaces_an_empty_file_and_an_earlier_report(tmp_path):
    (out := tmp_path / "out.html").touch()
    for note in ("The first note", "The second note"):
        report.write(out, report.html(example("iris"), Analysis(note=note)))
        assert note in out.read_text("utf-8")


def test_the_command_names_a_report_that_its_output_cannot_spell(iris, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    iris.to_csv("iris.csv")
    output = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    with redirect_stdout(output):
        main(["iris.csv", "--report", "é表.html"])
    assert output.buffer.getvalue().decode("cp1252").strip() == "Wrote é\\u8868.html."
    assert "PCA of iris.csv" in (tmp_path / "é表.html").read_text("utf-8")


@pytest.mark.parametrize("size", [1e-9, 1e-30, 1e30])
def test_exported_curves_keep_every_digit(size):
    spectra = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 10)) * size).rename(columns=str)
    spectra.iloc[0, 0] = np.nan
    spec = weight_curves("Rows", spectra.T.rename(columns=str), Dataset(spectra, ordered=True))
    rows = json.loads(json.dumps(spec.standalone(400), allow_nan=False))["datasets"]["rows"]
    assert [row["value"] for row in rows] == [None, *spectra.to_numpy().ravel()[1:]]


def test_a_workbook_keeps_scores_and_labels_beside_more_columns_than_excel_has():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 16_500))).add_prefix("g")
    data = Dataset(genes.assign(kind=list("aabb")))
    fitted = fit(data, Recipe(exclude_columns=list(genes.columns[3:])))
    file = io.BytesIO(spreadsheets.workbook({"A": fitted}))
    sheets = pd.read_excel(file, None, engine="calamine", index_col=0)
    scores = sheets["Scores A"]
    expected = PCA().fit_transform(genes.iloc[:, :3])
    assert_allclose(scores[["PC1", "PC2", "PC3"]].abs(), np.abs(expected))
    assert list(scores["kind"]) == list("aabb")
    left_out = len(genes.columns[3:].difference(scores.columns))
    assert f"no room for {left_out} columns" in sheets["Recipes"].loc["A", "Notes"]
    assert sheets["Recipes"].loc["A", "Settings"].endswith("a cell holds no more.]")


@pytest.mark.parametrize("dtype", [object, "category", "binary[pyarrow]"])
def test_a_binary_column_is_spelled_out_in_the_scores(iris, dtype):
    frame = iris.assign(blob=pd.Series([b"\xff\x00", b"\xff", None] * 50, iris.index, dtype))
    scores = pd.read_csv(io.BytesIO(spreadsheets.scores_csv(fit(frame))), keep_default_na=False)
    assert list(scores["blob"][:3]) == [r"b'\xff\x00'", r"b'\xff'", ""]


def test_the_command_names_a_missing_file(tmp_path):
    with pytest.raises(SystemExit, match=r"absent\.csv"):
        main([str(tmp_path / "absent.csv")])


def test_a_control_character_in_a_label_gives_an_image(iris):
    data = Dataset(iris.assign(kind=["a\x01", "a\x02", "b\uffff"] * 50))
    figure = result_figure(Choices(b=STANDARD, color="kind"), data)
    image = on_slide(figure)
    assert "a␁" in image.svg() and "a␂" in image.svg()
    assert image.png().startswith(b"\x89PNG")


def test_a_crash_of_the_renderer_is_a_message(monkeypatch):
    monkeypatch.setattr(rendering, "_PROGRAM", "import os; os.abort()")
    with pytest.raises(InputError, match="ulimit"):
        rendering.render("bundle")


def test_exported_scores_keep_an_excluded_id_and_whole_numbers(iris):
    frame = iris.assign(id=np.arange(1001.0, 1151), batch=[2.0, np.nan, 3.0] * 50)
    fitted = fit(Dataset(frame, labels=["batch"]), Recipe(exclude_columns=["id"]))
    lines = spreadsheets.scores_csv(fitted).decode().splitlines()
    assert lines[0].split(",")[1:4] == ['"id"', '"batch"', '"PC1"']
    assert [line.split(",")[1:3] for line in lines[1:3]] == [["1001", "2"], ["1002", '""']]
