"""The columns that hold the numbers, and families of measures."""

import io

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from pca_core.reading.columns import find_families

SAMPLES = ["ctl_1", "ctl_2", "ctl_3", "ko_1", "ko_2", "ko_3"]
MAXQUANT = ["Peptides *", "Intensity *", "iBAQ *", "LFQ intensity *"]
FRAGPIPE = ["* Spectral Count", "* Unique Spectral Count", "* Intensity", "* MaxLFQ Intensity"]


def measure(k):
    values = np.random.default_rng(k).lognormal(10, 1, (30, 6)).round(1)
    return pd.DataFrame(values, [f"P{i}" for i in range(30)], SAMPLES)


def proteins(patterns):
    parts = [
        measure(k).rename(columns=lambda s, p=p: p.replace("*", s)) for k, p in enumerate(patterns)
    ]
    table = pd.concat(parts, axis=1).assign(**{"Protein Length": range(100, 400, 10)})
    return table.rename_axis("Protein IDs")


def read(table, **options):
    return pc.read_table(io.StringIO(table.to_csv()), **options)


def assert_holds(data, expected):
    pd.testing.assert_frame_equal(data.frame[list(data.features)], expected, check_names=False)


@pytest.mark.parametrize(
    "patterns",
    [MAXQUANT, FRAGPIPE, ["Abundance: *", "Abundances (Normalized): *"], ["Intensity *"]],
)
def test_one_family_is_taken_and_any_other_can_be(patterns):
    table = proteins(patterns)
    data = read(table, transpose=True)
    assert_holds(data, measure(len(patterns) - 1).T)
    assert all(pattern in " ".join(data.notes) for pattern in patterns)
    assert_holds(read(table), measure(len(patterns) - 1))
    for k, pattern in enumerate(patterns):
        assert_holds(read(table, columns=pattern, transpose=True), measure(k).T)


def test_a_typed_file_has_families_too():
    content = io.BytesIO(proteins(FRAGPIPE).to_parquet())
    assert_holds(pc.read_table(content, transpose=True), measure(3).T)


@pytest.mark.parametrize(
    "names", [SAMPLES, ["mean area", "worst area", "mean radius", "worst radius"]]
)
def test_groups_of_samples_are_no_families(names):
    assert not find_families(names)


def test_measures_of_rows_that_are_samples_stay_together():
    table = proteins(MAXQUANT).drop(columns="Protein Length").rename_axis("site")
    assert len(read(table).features) == 24


@pytest.mark.parametrize(("spelling", "family"), [("{}", 3), ("Intensity {}", 1)])
def test_the_samples_of_a_sheet_are_the_table(spelling, family):
    names = [spelling.format(name) for name in SAMPLES[1:]]
    sheet = pd.DataFrame({"sample": names, "group": list("aabbb")}).to_csv(index=False)
    data = read(proteins(MAXQUANT), samples=io.StringIO(sheet))
    assert_holds(data, measure(family).T[1:].set_axis(names))


def test_a_list_or_a_star_overrules_the_guess():
    table = proteins(MAXQUANT)
    names = ["Peptides ko_1", "iBAQ ko_1", "Protein Length"]
    assert list(read(table, columns=names).features) == names
    assert list(read(table, columns=names, transpose=True).frame.index) == names
    assert read(table, columns="*").features == tuple(table.columns)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("TMT *", "matches “TMT"),
        (["x"], "no column x"),
        (["note"], "note cannot"),
        ([], "at least"),
    ],
)
def test_columns_that_are_not_there_are_refused(columns, message):
    with pytest.raises(pc.InputError, match=message):
        read(proteins(MAXQUANT).assign(note="a"), columns=columns)
