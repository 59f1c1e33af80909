"""The user's words: how they are looked up and kept, and a transposed table's other names."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from dashboard.session import link
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core import Recipe, steps
from pca_core.data.annotations import annotation_names
from pca_core.narrating.result import methods
from pca_core.reading.options import ReadOptions
from pca_core.saving.carrying import adapted_choices
from pca_core.saving.choices import Choices
from pca_core.words import Offered, Words, entries


def trial(seed=0):
    values = np.random.default_rng(seed).lognormal(size=(20, 4))
    values[:10, 0] += 40
    frame = pd.DataFrame(values, columns=["glu", "variable x", "c", "d"])
    return frame.assign(arm=["trt"] * 10 + ["ctl"] * 10)


def proteins(n=8):
    values = np.random.default_rng(0).lognormal(8, size=(n, 6)).round(2)
    frame = pd.DataFrame(values, [f"P{k}" for k in range(n)], [f"s{k}" for k in range(6)])
    frame.insert(0, "Gene", ["TP53", "TP53", None, "Total", *(f"G{k}" for k in range(4, n))])
    return frame.rename(index={"P4": "contam_P4"}).rename_axis("Protein")


def test_a_key_renames_only_its_own_kind():
    words = Words({"1": "low", "batch=1": "May", "row: 2": "Ann", "rows": "mice", "PC1": "Size"})
    assert (words.group("dose", 1), words.group("batch", 1)) == ("low", "May")
    assert (words.row(1), words.row(2), words.group("dose", 2)) == ("1", "Ann", "2")
    assert (words.column("PC1"), words.column("rows"), words.axis(0)) == ("PC1", "rows", "Size")
    assert (words.rows.count(1), words.columns.count(2)) == ("1 mouse", "2 variables")


@pytest.mark.parametrize("bad", ["trt", ["a", "b"], {"trt": None}, {"trt": ["a"]}])
def test_what_is_no_mapping_of_words_is_refused(bad):
    with pytest.raises(pc.InputError, match="rename"):
        Choices(rename=bad)


def test_the_paragraph_keeps_none_of_the_replaced_words():
    recipe = Recipe(
        exclude_rows=[3], steps=[steps.Log(columns=["variable x"]), steps.MostVariable(3)]
    )
    fitted = pc.fit(trial(), recipe)
    rename = {"rows": "mice", "columns": "lipids", "glu": "Glucose", "arm": "diet", "row: 3": "M3"}
    text = methods(fitted, "arm", test=True, words=Words(rename))
    assert "log transformation of variable x; selection of the 3 lipids" in text
    assert "1 mouse (M3)" in text and "by Glucose" in text and "the diet groups" in text
    assert not re.search(r"observation|variable(?! x)|\bglu\b|\barm\b", text)


def test_a_range_has_the_unit_of_its_axis():
    spectra = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 40)), columns=range(900, 940))
    fitted = pc.fit(pc.Dataset(spectra, ordered=True), Recipe(column_range=(905, 930)))
    text = methods(fitted, words=Words({"ordered axis": "Wavelength (nm)"}))
    assert "from 905 to 930 nm" in text and re.search(r"loading at \d+ nm", text)


def test_the_table_offers_each_word_once_and_clears_a_bare_name():
    fitted, words = pc.fit(trial()), Words({"trt": "Drug"})
    offered = Offered((0, 1), {"arm": ["ctl", "trt"]})
    found = entries(words, offered, lambda words: methods(fitted, "arm", words=words))
    by_key = {each.key: each for each in found}
    assert len(by_key) == len(found) and {"rows", "PC2", "column: glu"} <= by_key.keys()
    assert by_key["arm=trt"].own == "Drug"
    assert Words(by_key["arm=trt"].changed(words.rename, "")).group("arm", "trt") == "trt"


def test_words_are_kept_undone_and_stay_with_their_table():
    session, file = Session(), File("a.csv", trial().to_csv(index=False).encode())
    session.open(file)
    rename = {"arm=trt": "Drug & <b>µ</b>", "row: 1": "Ann"}
    session.restyle(rename=rename)
    session.pin("first")
    saved = session.saved()
    assert Choices().with_parameter("rename", session.choices.link()["rename"]).rename == rename
    session.restyle(rename={})
    session.undo()
    assert session.choices.rename == rename
    theirs = session.workspace.work
    session.open(File("b.csv", trial(1).to_csv(index=False).encode()))
    assert not session.choices.rename
    session.restyle(rename={"row: 2": "Bo"})
    session.use_recipes_of(theirs)
    assert session.choices.rename == {"row: 2": "Bo"}
    session.restore(saved.encode())
    assert session.choices.rename == {"arm=trt": rename["arm=trt"]}
    fresh = Session()
    fresh.open(file)
    fresh.restore(saved.encode())
    assert fresh.choices.rename == fresh.analysis.pins[0].choices.rename == rename


@pytest.mark.parametrize(("n", "kind"), [(8, "csv"), (6000, "csv"), (8, "parquet")])
def test_symbols_name_the_features_and_lose_none(n, kind):
    frame = proteins(n)
    content = frame.to_csv().encode() if kind == "csv" else frame.to_parquet()
    data = pc.read_table(io.BytesIO(content), transpose=True)
    assert annotation_names(data) == ["Gene"]
    words = Choices(features_by="Gene", rename={"P5": "mine"}).drawable(data).words
    names = [words.column(name) for name in data.features]
    assert names[:5] == ["TP53 (P0)", "TP53 (P1)", "P2", "Total", "mine"]
    assert len(set(names)) == n - 1 and names[-1] == f"G{n - 1}"
    text = pc.fit(data).methods
    assert "removal of 1 variable flagged as contaminant." in text and "contam_" not in text


def test_a_recipe_that_names_a_feature_outlives_the_symbols():
    session, file = Session(), File("p.csv", proteins().to_csv().encode())
    session.open(file)
    session.reread(file, ReadOptions(transpose=True))
    session.use("B", Recipe(exclude_columns=["P6"]))
    session.restyle(features_by="Gene")
    saved = session.saved()
    session.restyle(features_by=None)
    session.restore(saved.encode())
    assert "other than G6" in methods(session.sides.fit("B"), words=session.choices.words)
    linked = link.read(link.write(session, "compare"), "compare")
    linked.open(file)
    assert linked.choices.words.column("P6") == "G6"
    plain = replace(session.choices, b=Recipe())
    adapted, notices = adapted_choices(plain, pc.Dataset(trial()), same_rows=False)
    assert adapted.features_by is None and "no Gene" in notices[-1]
