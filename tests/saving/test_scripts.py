"""The exported scripts are run, and must give the fit's own numbers."""

import runpy
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from dashboard.export.spreadsheets import preprocessed_csv
from dashboard.session.workspace import File
from pca_core import Dataset, Recipe, fit, read_table
from pca_core.reading.options import Decisions, ReadOptions
from pca_core.saving import scripts
from pca_core.saving.spreadsheet import inert
from pca_core.steps import CenterWithin, Difference, Log, MostVariable, Smooth, Total, Units
from pca_core.steps.fills import MISSING
from pca_core.steps.recipe import DIFFERENCES, NORMALIZATIONS, TRANSFORMS
from pca_core.steps.scalings import SCALINGS
from tests.conftest import required
from tests.pages import App
from tests.steps.references import REFERENCES, TABLE

RECIPES = [
    *({"scale": name} for name in SCALINGS),
    *({"transform": name} for name in TRANSFORMS),
    *({"normalize": name} for name in NORMALIZATIONS),
    *({"missing": name, "scale": "standard"} for name in list(MISSING)[1:]),
    *({"difference": name} for name in DIFFERENCES),
    {"difference": "log-return", "order_by": "day", "exclude_rows": ["s9"]},
    {"difference": "difference", "keep_rows": {"batch": ["a", "b"]}, "missing": "mean"},
    {"exclude_columns": ["120"], "column_range": (110, 160), "column_pattern": "1*"},
    {"max_missing": 0.01, "most_variable": 4},
    {"missing_codes": [999]},
    {"missing_codes": {"130": [999]}, "missing": "median"},
    {"units": {"100": 2.54}, "transform": {"100": "log1p", "110": "clr", "120": "clr"}},
    {"smooth_window": 5},
    {"smooth_window": 5, "derivative": 1},
    {"smooth_window": 7, "smooth_order": 3, "derivative": 2},
    {"center_within": "batch", "scale": "robust"},
    {"center_within": "batch", "difference": "difference", "order_by": "day"},
    {"steps": [Total(100), Log(1, 2), MostVariable(5), Smooth(3), Units({"170": 2})]},
    {"steps": [Difference(order_by="day"), CenterWithin("batch"), Difference()]},
    {"center": False},
    {"center": False, "scale": "standard"},
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    numbers = rng.lognormal(size=(50, 8)) * np.arange(1, 9)
    frame = pd.DataFrame(numbers, [f"s{i}" for i in range(50)], np.arange(100, 180, 10))
    frame.iloc[[4, 20], 1], frame.iloc[7, 3] = np.nan, 999
    days = pd.date_range("2024-01-01", periods=50)[rng.permutation(50)]
    return frame.assign(batch=rng.choice(list("abc"), 50), day=days)


def test_these_recipes_use_every_field():
    assert {name for recipe in RECIPES for name in recipe} == set(Recipe.__dataclass_fields__)


def run_python(script):
    Path("pca.py").write_text(script, "utf-8")
    return runpy.run_path("pca.py")


def with_library(fitted, name, options=None, samples=None, second=None, of_second_table=False):
    reading = scripts.reading_code(name, options or ReadOptions(), samples, second)
    result = run_python(scripts.library_script(fitted, 2, reading, of_second_table))
    assert result["recipe"] == fitted.recipe
    assert_allclose(result["eigenvalues"], fitted.eigenvalues[:2])
    assert_allclose(result["weights"], fitted.eigenvectors.iloc[:, :2], atol=1e-9)
    assert_allclose(result["scores"], fitted.scores(2), atol=1e-9)


def with_scikit_learn(fitted, size):
    Path("größe.csv").write_bytes(preprocessed_csv(fitted))
    result = run_python(scripts.scikit_learn_script(fitted, size, "größe.csv"))
    return result["eigenvalues"], result["scores"].to_numpy(), list(result["scores"].index)


def with_r(fitted, size):
    Path("größe.csv").write_bytes(preprocessed_csv(fitted))
    save = (
        'writeBin(c(eigenvalues, t(scores)), "result.bin")\n'
        'writeLines(rownames(scores), "rows.txt", sep = "\\036", useBytes = TRUE)\n'
    )
    Path("pca.R").write_text(scripts.r_script(fitted, size, "größe.csv") + save, "utf-8")
    done = subprocess.run([required("Rscript"), "pca.R"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = np.fromfile("result.bin").reshape(-1, size)
    return result[0], result[1:], Path("rows.txt").read_text("utf-8").split("\036")[:-1]


tools = pytest.mark.parametrize("run", [with_scikit_learn, with_r])


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_the_library_script_has_every_field(recipe, table):
    table.to_csv("t.csv")
    with_library(fit(read_table("t.csv"), Recipe(**recipe)).mirrored([1]), "t.csv")


@pytest.mark.parametrize("step", [each.step for each in REFERENCES], ids=repr)
def test_the_library_script_has_every_step(step):
    fitted = fit(read_table(TABLE, labels=["dose"]), Recipe(steps=[step]))
    with_library(fitted, str(TABLE), ReadOptions(labels=["dose"]))


def test_the_library_script_quotes_any_text(odd):
    name = 'it\'s "=1"\n#.csv'
    odd.to_csv(name)
    data = read_table(name, labels={"@label": "groups"})
    recipe = Recipe(
        keep_rows={"@label": data.frame["@label"].unique().tolist()[1:]},
        exclude_rows=data.frame.index[:8].tolist(),
        units=dict.fromkeys(data.features, 2),
        steps=[Log(columns=data.features[:4]), CenterWithin("@label")],
    )
    with_library(fit(data, recipe), name, ReadOptions(labels={"@label": "groups"}))


@pytest.mark.parametrize("case", ["sample sheet", "saved decisions", "side A", "side B"])
def test_the_library_script_reads_as_the_dashboard_does(case, table):
    numbers = table.iloc[:, :8].dropna().add_prefix("m")
    numbers.T.to_csv("t.csv", sep=";", decimal=",")
    table[["batch"]].to_csv("sheet.csv")
    np.log(numbers)[::-1].to_csv("logs.csv")
    options = ReadOptions(transpose=True, decimal=",")
    second = "logs.csv" if case.startswith("side") else None
    file = File(
        "t.csv",
        Path("t.csv"),
        File("sheet.csv", Path("sheet.csv")),
        second and File(second, Path(second)),
    )
    if case == "saved decisions":
        outline = Decisions.of(file.read(options).data).outline
        decided = Decisions(outline=outline, roles={"m100": "amount", "batch": "groups"})
        options = ReadOptions(transpose=True, decided=decided)
    data = file.read(options).data
    assert ("m100" in data.features) == (case != "saved decisions")
    fitted = fit(data.pairing.second if case == "side B" else data, Recipe(center_within="batch"))
    with_library(fitted, "t.csv", options, "sheet.csv", second, case == "side B")


def test_the_library_script_fits_all_of_a_parquet_folder(iris):
    Path("parts").mkdir()
    iris[:70].to_parquet("parts/0.parquet")
    iris[70:].to_parquet("parts/1.parquet")
    with_library(fit(read_table("parts")).mirrored([0]), "parts")


@tools
@pytest.mark.parametrize("center", [True, False])
def test_other_tools_repeat_the_pca_with_its_signs_and_names(run, center, odd):
    data = Dataset(odd.rename(index={odd.index[-1]: "NA", odd.index[-2]: "007"}))
    fitted = fit(data, Recipe(center=center, scale="standard")).mirrored([0, 2])
    eigenvalues, scores, names = run(fitted, 3)
    assert_allclose(eigenvalues, fitted.eigenvalues[:3])
    assert_allclose(scores, fitted.scores(3), atol=1e-9)
    assert names == [inert(name) for name in data.frame.index]


@tools
@pytest.mark.parametrize("width", [1, 2])
def test_other_tools_take_one_column_and_equal_weights(run, width, iris):
    fitted = fit(iris.iloc[:, :width], Recipe(scale="standard"))
    assert_allclose(run(fitted, width)[1], fitted.scores(), atol=1e-9)


@pytest.mark.parametrize("write", [scripts.scikit_learn_script, scripts.r_script])
def test_a_script_on_a_sample_says_so(write):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120_000, 2)), columns=["a", "b"])
    assert "of the 120,000 rows" in write(fit(dd.from_pandas(frame, 2)), 2, "t.csv")
    assert "sample" not in write(fit(frame[:50]), 2, "t.csv")


@pytest.mark.parametrize("source", ["example", "upload", "second table"])
def test_the_code_tab_gives_the_scores_on_the_screen(source, table):
    app = App()
    if source != "example":
        numbers = table.iloc[:, :8].dropna().add_prefix("m")
        numbers.to_csv("t.csv")
        np.sqrt(numbers).to_csv("roots.csv")
        app.upload(Path("t.csv").read_bytes(), "t.csv")
    if source == "second table":
        app.open("second menu").upload(Path("roots.csv").read_bytes(), "roots.csv", "second")
        assert app.session.choices.against == "roots.csv"
    app.go("export").click("flip 0")
    plotted = app.go("compare").charts[0]["scores"]
    script = app.go("export").open("export", "Code").code[-1].value
    scores = run_python(script)["scores"][["PC1", "PC2"]]
    assert_allclose(scores, plotted[plotted["side"] == "B"][["PC1", "PC2"]], atol=1e-9)
