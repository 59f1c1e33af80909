"""What transposing leaves out, since it is no sample or no feature."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pca_core import fit, read_table
from pca_core.reading import read_source
from pca_core.reading.options import ReadOptions
from pca_core.saving.provenance import Provenance


def intensities(names="ABCDEF", size=40):
    values = np.random.default_rng(0).lognormal(12, 1, (size, len(names))).round(1)
    return pd.DataFrame(values, pd.Index([f"p{k}" for k in range(size)], name="id"), list(names))


def turned(frame, **options):
    return read_table(io.StringIO(frame.to_csv()), transpose=True, **options)


@pytest.mark.parametrize("size", [40, 900])
def test_a_total_is_skipped_and_a_row_of_groups_is_a_label(size):
    genes = intensities(size=size)
    groups = pd.DataFrame([list("aaabbb")], ["arm"], genes.columns)
    data = turned(pd.concat([groups, genes, genes.sum().to_frame("Total").T]))
    np.testing.assert_array_equal(data.frame[list(data.features)], genes.T)
    assert data.frame["arm"].tolist() == list("aaabbb")
    assert "Skipped 1 summary row: Total." in data.notes


def test_annotations_are_no_samples_but_a_blank_is():
    table = intensities()
    table.insert(0, "blank", (table["A"] / 1e5).round(2))
    table.insert(0, "N.Sequences", np.arange(40) % 9 + 1)
    table["ReferenceIntensity"] = table["B"] + 1
    assert list(turned(table).frame.index) == ["blank", *"ABCDEF"]
    assert turned(table, columns="*").n_rows == 9


def test_flagged_rows_are_left_out():
    table = intensities().rename(index={"p2": "contam_p2"})
    table["Reverse"] = ["+"] + [""] * 39
    table["Potential contaminant"] = ["+", "+"] + [""] * 38
    data = turned(table)
    assert (data.n_rows, data.features) == (6, tuple(table.index[3:]))
    assert "removal of 3 variables flagged as reverse or contaminant." in fit(data).methods
    assert len(turned(table, columns="*").features) == 40


def test_silac_gives_the_finest_family():
    finest = ["L Exp_1", "H Exp_1", "L Exp_2", "H Exp_2"]
    names = [f"Intensity {name}" for name in ["L", "H", "Exp_1", "Exp_2", *finest]]
    assert (
        list(turned(intensities([*names, "Peptides Exp_1", "Peptides Exp_2"])).frame.index)
        == finest
    )


@pytest.mark.parametrize(("name", "restored"), [("contam_p", True), ("Total", False)])
def test_an_analysis_that_fitted_such_a_row_opens(name, restored):
    table = intensities()
    table.loc[name] = table.sum() if name == "Total" else table.iloc[0] + 1
    then = read_table(io.StringIO(table.T.to_csv()))
    saved = replace(Provenance.of(then, []), format=3, decisions=None)
    _, data = saved.reopened(
        ReadOptions(transpose=True),
        lambda options: read_source(table.to_csv().encode(), "t.csv", options),
        digest=None,
        sheets=[],
        open_sheet=None,
    )
    saved.check(data)
    assert (name in data.features) == restored
    assert any(name in notice for notice in saved.remarks(data, [], [])) != restored
