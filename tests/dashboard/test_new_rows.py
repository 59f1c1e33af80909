"""Result's file of new rows: how it is read, listed and forgotten."""

import gc

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from dashboard.export.spreadsheets import for_excel
from dashboard.session import visitors
from dashboard.session.new_rows import NewRows
from dashboard.session.visitors import VISITORS
from dashboard.session.workspace import File
from pca_core.fitting.projected import new_rows
from pca_core.inference.unusual_rows import new_distances
from pca_core.reading.options import ReadOptions
from tests.pages import App

COLUMNS = list("abcde")


@pytest.fixture
def table():
    values = np.random.default_rng(0).lognormal(3, 0.5, (24, 5)).round(3)
    frame = pd.DataFrame(values, pd.Index([f"s{k}" for k in range(24)], name="id"), COLUMNS)
    return frame.assign(kind=np.resize(["01", "A2"], 24))


def csv(frame, **options):
    return File("rows.csv", frame.to_csv(**options).encode())


def read(first, new, samples=None, **options):
    options = ReadOptions(**options)
    data = File("table.csv", first.source, samples).read(options).data
    return NewRows.read(new, data, options, samples).frame


@pytest.mark.parametrize("written", [{}, {"sep": ";", "decimal": ","}])
def test_one_row_keeps_its_name_its_group_and_its_numbers(table, written):
    frame = read(csv(table[:20], **written), csv(table[20:21], **written))
    pd.testing.assert_frame_equal(frame, table[20:21])


@pytest.mark.parametrize("name", ["100 Grand", "007"])
def test_one_name_is_not_read_as_a_number(table, name):
    assert list(read(csv(table), csv(table[:1].rename(index={"s0": name}))).index) == [name]


def test_a_file_may_be_laid_out_otherwise(table):
    frame = read(csv(table[:20], sep=";", decimal=","), csv(table[20:].iloc[:, ::-1]))
    pd.testing.assert_frame_equal(frame[table.columns], table[20:])


def test_the_group_of_one_row_does_not_name_it(table):
    frame = read(csv(table[:20], index=False), csv(table[21:22], index=False))
    assert (list(frame.index), list(frame["kind"])) == ([1], ["A2"])


def test_one_spectrum_has_a_header_of_numbers():
    values = np.random.default_rng(0).random((13, 30))
    spectra = pd.DataFrame(values, columns=[str(nm) for nm in range(900, 960, 2)])
    frame = read(csv(spectra[:12], index=False), csv(spectra[12:], index=False), header_row=1)
    np.testing.assert_allclose(frame[spectra.columns], values[12:])


@pytest.mark.parametrize("known", [20, 24])
def test_a_table_that_its_sample_sheet_turned_turns_one_new_sample(table, known):
    counts = table[COLUMNS].T.rename_axis("gene")
    sheet = csv(table[["kind"]][:known])
    frame = read(csv(counts.iloc[:, :20]), csv(counts[["s21"]]), sheet)
    assert list(frame.index) == ["s21"]
    np.testing.assert_allclose(frame[COLUMNS], table[COLUMNS][21:22])
    assert list(frame.get("kind", [])) == (["A2"] if known == 24 else [])


def test_a_word_among_the_numbers_costs_only_its_row(table):
    new = table[20:22].astype({"b": object})
    new.loc["s20", "b"] = "failed"
    rows = new_rows(pc.fit(table[:20]), read(csv(table[:20]), csv(new)))
    assert (list(rows.names), rows.refusals[0].reason) == (["s21"], "missing values in b")


def test_an_unrelated_file_is_refused(table, wine):
    with pytest.raises(pc.InputError, match=r"rows\.csv was not opened.*such as a, b"):
        read(csv(table), csv(wine))


def test_the_rows_take_the_servers_memory_while_they_are_held(table, monkeypatch):
    monkeypatch.setattr(VISITORS, "_held", type(VISITORS._held)())
    data, file = csv(table).read(ReadOptions()).data, csv(pd.concat([table] * 100))
    held = NewRows.read(file, data, ReadOptions(), None)
    monkeypatch.setenv(visitors.MEMORY, str(1.8 * VISITORS._held[held][id(held)] / 1e6))
    with pytest.raises(pc.InputError, match="no room"):
        NewRows.read(file, data, ReadOptions(), None)
    del held
    gc.collect()
    assert len(NewRows.read(file, data, ReadOptions(), None).frame) == 2_400


def test_the_download_holds_no_formula(table):
    rows = new_rows(pc.fit(table[:20]), table[20:].rename(index={"s20": "=1+1"}))
    assert '\n"\'=1+1",' in for_excel(new_distances(rows, (0, 1)).table).decode()


def test_result_lists_the_rows_and_keeps_them_from_saves_and_other_tables(table):
    app = App().upload(csv(table[:20]).source).go("export")
    saved = app.session.saved()
    app.upload(csv(table[20:]).source, "later.csv", "new rows")
    (listed,) = [each.value for each in app.dataframe if "T²" in each.value]
    expected = app.session.sides.fits[app.session.choices.side].project(table[20:])
    np.testing.assert_allclose(listed[["PC1", "PC2"]], expected[["PC1", "PC2"]])
    assert "not stored" in app.text and app.session.saved() == saved
    app.upload(csv(table[:19]).source).go("export")
    assert app.session.view.new_rows is None
