import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pca_core import Dataset, InputError, Recipe, fit
from pca_core.reading import read_source
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis, Pin, dumps, loads
from pca_core.saving.carrying import adapt, apply
from pca_core.saving.choices import Choices
from pca_core.scenarios import run
from pca_core.steps import CenterWithin, Difference, Log, MostVariable, Smooth, Total, Units
from tests.conftest import ODD_TEXT

SAVED = Path(__file__).parents[1] / "saved"
FORMAT_1 = (SAVED / "format-1.json").read_text("utf-8")
READING = ReadOptions(
    separator=";",
    decimal=".",
    encoding="utf-8",
    header_row=1,
    labels=("day",),
    ordered=True,
    columns="*",
)
TABLE = read_source(SAVED / "table.csv", "table.csv", READING)


def test_a_format_1_file_opens_whole():
    """Users have files like this one. It must never be edited or regenerated."""
    every_step = Recipe(
        keep_rows={"batch": ["run 1", "run 2"]},
        exclude_rows=["S03"],
        exclude_columns=["1100"],
        column_range=(1100, 1400),
        column_pattern="1*",
        max_missing=0.2,
        most_variable=7,
        missing_codes={"1150": [-999]},
        missing="median",
        units={"1200": 2.54},
        transform={"1200": "log"},
        normalize="snv",
        smooth_window=5,
        smooth_order=3,
        derivative=1,
        difference="difference",
        order_by="day",
        center_within="batch",
        scale="pareto",
    )
    copy = {"column": "1200", "factor": 2, "standardize_b": True}
    pins = (
        Pin("Scaling", Choices(Recipe(), Recipe(scale="standard"), None, (1, 3), "batch")),
        Pin("A copy", Choices(Recipe(), Recipe(), color="batch"), "copies", copy),
    )
    a = Recipe(center=False, missing_codes=[9999], transform="sqrt")
    note = "We standardize.\nGröße stays in."
    expected = Analysis(Choices(a, every_step, color="batch"), pins, note, READING)
    # No notice, so the table still has the fingerprint that was saved.
    assert apply(loads(FORMAT_1), TABLE) == (expected, [])


def test_a_format_2_file_opens_whole():
    """Users have files like this one. It must never be edited or regenerated."""
    saved = (SAVED / "format-2.json").read_text("utf-8")
    steps = [Total(100), Log(1, 2), Smooth(3), CenterWithin("batch"), MostVariable(4)]
    b = Recipe(missing_codes=[-999], missing="mean", steps=steps)
    expected = Analysis(Choices(Recipe(transform="sqrt"), b, color="batch"), reading=READING)
    assert apply(loads(saved), TABLE) == (expected, [])


def test_steps_lose_the_columns_that_another_table_lacks(wine):
    steps = [
        Log(columns=["hue", "x"]),
        Units({"x": 2}),
        CenterWithin("x"),
        Difference(order_by="x"),
    ]
    recipe, notices = adapt(Recipe(steps=steps), Dataset(wine), same_rows=False)
    assert recipe.steps == (Log(columns=["hue"]), Difference()) and "name x" in notices[0]


def test_any_text_survives_and_no_cell_is_saved(odd):
    data = Dataset(odd, name=ODD_TEXT[0])
    recipe = Recipe(exclude_columns=ODD_TEXT[:4], exclude_rows=odd.index[:4].tolist())
    analysis = Analysis(Choices(recipe), note="".join(ODD_TEXT))
    text = dumps(analysis, data)
    assert apply(loads(text), data) == (analysis, [])
    assert "14.23" not in text and len(text) < 2_000


def test_next_months_rows_are_matched_by_name(wine):
    named = wine.set_axis([f"w{i}" for i in wine.index])
    saved = loads(dumps(Analysis(Choices(Recipe(exclude_rows=["w3", "w170"]))), Dataset(named)))
    analysis, notices = apply(saved, Dataset(named.iloc[100::-1]))
    assert list(analysis.choices.a.exclude_rows) == ["w3"]
    assert "The data differs" in notices[0] and "w170" in notices[1]


def test_numbered_rows_are_never_matched_in_other_data(wine):
    saved = loads(dumps(Analysis(Choices(Recipe(exclude_rows=[3]))), Dataset(wine)))
    assert list(apply(saved, Dataset(wine))[0].choices.a.exclude_rows) == [3]
    for other in (wine * 2, wine[::-1].rename_axis("barrel")):
        analysis, notices = apply(saved, Dataset(other))
        assert not analysis.choices.a.exclude_rows and "only numbered" in notices[1]


def test_a_missing_column_is_named(wine):
    with pytest.raises(InputError, match="needs hue"):
        apply(loads(dumps(Analysis(), Dataset(wine))), Dataset(wine.drop(columns="hue")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FORMAT_1.replace('"format": 1', '"format": 5'), "format 5"),
        (FORMAT_1[:300], "damaged"),
        ("[" * 100_000, "damaged"),
        ('{"a": 1}', "not a saved analysis"),
        (FORMAT_1.replace('"separator"', '"path"'), "path"),
        (FORMAT_1.replace("pareto", "__import__('os')"), "scale"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        loads(text)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


names = st.sampled_from(["1200", "batch", "day", "S03", "log", "copies", ""]) | st.text(max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=600)
@given(st.sampled_from(list(places(json.loads(FORMAT_1)))[1:]), values)
def test_any_edit_gives_a_result_or_an_input_error(path, value):
    holder = document = json.loads(FORMAT_1)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    try:
        saved = loads(json.dumps(document))
        data = read_source(SAVED / "table.csv", "table.csv", saved.analysis.reading)
        analysis, _ = apply(saved, data)
        assert fit(data, analysis.choices.a).rank and fit(data, analysis.choices.b).rank
        assert all(
            run(pin.scenario, data, pin.settings).sides for pin in analysis.pins if pin.scenario
        )
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        ("format-2-counties.json", ["id", "year", "area", "farms"]),
        ("format-3.json", ["year", "area", "farms"]),
    ],
)
def test_an_analysis_opens_with_the_columns_that_it_was_saved_with(file, columns):
    """Users have files like these. They must never be edited or regenerated."""
    saved = loads((SAVED / file).read_bytes())
    data = read_source(SAVED / "counties.csv", "counties.csv", saved.analysis.reading)
    analysis, notices = apply(saved, data)
    assert notices == []
    without_cook = pd.read_csv(SAVED / "counties.csv").drop(index=2)[columns]
    expected = np.linalg.eigvalsh(without_cook.corr())[::-1]
    assert fit(data, analysis.choices.b).eigenvalues.to_numpy() == pytest.approx(expected)
