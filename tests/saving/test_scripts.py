"""The exported scripts are run, and must give the fit's own numbers."""

import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pca_core import Dataset, InputError, Recipe, fit, read_table
from pca_core.data.examples import example
from pca_core.exploring.first_look import opening
from pca_core.saving.scripts.python import python_script
from pca_core.saving.scripts.r import r_script
from pca_core.saving.scripts.source import file_name
from pca_core.steps import CenterWithin, Difference, Log, MostVariable, Smooth, Total, Units
from pca_core.steps.fills import MISSING
from pca_core.steps.recipe import DIFFERENCES, NORMALIZATIONS, TRANSFORMS
from pca_core.steps.scalings import SCALINGS
from tests.conftest import ODD_TEXT
from tests.scripts import assert_reproduced, languages, run_r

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


@languages
@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_every_step(run, recipe, table, folder):
    table.to_csv("plain.csv")
    data = read_table("plain.csv")
    assert file_name(data) == "plain.csv"
    if run is run_r and recipe.get("missing") == "neighbors":
        with pytest.raises(InputError, match="Base R has no equivalent"):
            r_script(fit(data, Recipe(**recipe)))
    else:
        assert_reproduced(run, data, Recipe(**recipe), folder)


@languages
def test_a_messy_file_is_read_through_its_cleaned_copy(run, table, folder):
    text = table.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    (folder / "messy.csv").write_text(f"Quarterly export\n\n{text}")
    data = read_table("messy.csv")
    assert file_name(data) == "messy-cleaned.csv"
    assert_reproduced(run, data, Recipe(difference="difference", order_by="day"), folder)


@languages
@pytest.mark.parametrize("key", ["iris", "spectra", "counts", "prices"])
def test_the_examples(run, key, folder):
    assert_reproduced(run, example(key), opening(key)[1], folder)


@languages
@pytest.mark.parametrize("scale", SCALINGS)
def test_a_constant_stays_flat(run, scale, iris, folder):
    assert_reproduced(run, Dataset(iris.assign(tenth=0.1)), Recipe(scale=scale), folder)


@languages
@pytest.mark.parametrize("from_file", [False, True])
def test_any_text_is_quoted(run, from_file, odd, folder):
    name = 'it\'s "=1"\n#.csv'
    odd.to_csv(name)
    data = read_table(name) if from_file else Dataset(odd, name=name)
    labels = data.frame["@label"].unique().tolist()
    recipe = Recipe(
        keep_rows={"@label": labels[1:]},
        exclude_rows=data.frame.index[:8].tolist(),
        units=dict.fromkeys(data.features, 2),
        transform=dict.fromkeys(data.features[:4], "log"),
        center_within="@label",
    )
    assert len(data.features) == len(ODD_TEXT)
    assert_reproduced(run, data, recipe, folder)


def test_the_pipeline_learns_from_training_rows_and_takes_new_ones(table, folder):
    table.iloc[10:].to_csv("train.csv")
    table.iloc[:10].to_csv("new.csv")
    fitted = fit(read_table("train.csv"), Recipe(missing="mean", transform="log", scale="robust"))
    (folder / "pca.py").write_text(python_script(fitted))
    script = runpy.run_path("pca.py")
    scores = script["pipeline"].transform(script["load"]("new.csv"))
    assert_allclose(scores, fitted.project(read_table("new.csv").frame), atol=1e-8)


@languages
def test_smoothing_stops_at_an_excluded_band(run, table, folder):
    recipe = Recipe(exclude_columns=["110", "140"], smooth_window=5, derivative=1)
    assert_reproduced(run, Dataset(table), recipe, folder)


@languages
@pytest.mark.parametrize(("label", "end"), [('5" pipe', ""), ("pipe", ",")])
@pytest.mark.parametrize("rows", [30, 300])
def test_a_lone_quote_or_a_trailing_comma_changes_no_number(run, label, end, rows, folder):
    numbers = np.random.default_rng(0).normal(size=(rows, 3)).round(3)
    lines = [f"{a},{b},{c},{label if i % 3 else 'rod'}{end}" for i, (a, b, c) in enumerate(numbers)]
    (folder / "parts.csv").write_text("\n".join(["a,b,c,kind", *lines, ""]))
    data = read_table("parts.csv")
    assert data.n_rows == rows
    assert_reproduced(run, data, Recipe(center_within="kind"), folder)


@languages
def test_a_code_in_a_float32_column_and_long_ids(run, table, folder):
    frame = table.iloc[:, :4].astype("float32").assign(id=10**17 + np.arange(50) % 5)
    frame.iloc[3, 0] = np.float32(-999.9)
    recipe = Recipe(missing_codes=[-999.9], center_within="id")
    assert_reproduced(run, Dataset(frame, labels=["id"]), recipe, folder)


@languages
@pytest.mark.parametrize(("flipped", "signs"), [([1], [1, -1, 1, 1]), ([0, 2], [-1, 1, -1, 1])])
@pytest.mark.parametrize("center", [True, False])
def test_a_mirrored_fit_keeps_its_signs(run, flipped, signs, center, iris, folder):
    iris.to_csv("iris.csv", index=False)
    fitted = fit(read_table("iris.csv"), Recipe(center=center))
    mirrored = fitted.mirrored(flipped)
    assert_allclose(mirrored.scores(), fitted.scores() * signs)
    assert_allclose(run(mirrored, folder)[1], fitted.scores() * signs, atol=1e-8)
