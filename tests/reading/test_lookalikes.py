"""Names, labels and keys that look like something they are not."""

import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import pca_core as pc
from pca_core.comparing.evidence import rows_named
from pca_core.reading import read_second, read_source
from pca_core.reading.options import Decisions, ReadOptions

N = 24
RNG = np.random.default_rng(0)
BASE = pd.DataFrame(RNG.normal(size=(N, 3)).round(3), columns=["u", "v", "w"])
SHUFFLED = RNG.permutation(N)


def csv(frame):
    return frame.to_csv(index=False).encode()


def read(frame, **options):
    return pc.read_table(io.BytesIO(csv(frame)), **options)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Chlorid", 200),
        ("ID (mm)", 100),
        ("Butyrate", 1600),
        ("Elevation (m)", 1950),
        ("yr", 1600.5),
    ],
)
def test_a_measurement_that_looks_like_an_id_or_a_year_is_fitted(name, start):
    assert name in read(BASE.assign(**{name: start + 2 * SHUFFLED})).features


@pytest.mark.parametrize("width", [30, 600])
def test_columns_that_are_named_alike_share_a_role(width):
    counts = pd.DataFrame(np.random.default_rng(1).poisson(20, (N, width))).add_prefix("ID_")
    assert len(read(BASE.join(counts)).features) == width + 3


@pytest.mark.parametrize(
    ("others", "options", "n_missing"),
    [
        (["F", "M"], {}, 8),
        (["WT", "KO"], {}, 8),
        (["EMEA", "APAC"], {}, 0),
        (["DE", "ZA"], {}, 0),
        (["F", "M"], {"labels": {"g": "groups"}}, 0),
    ],
)
def test_na_in_a_label_is_missing_unless_it_names_a_group(others, options, n_missing):
    frame = BASE.assign(g=[*others, "NA"] * 8)
    data = read(frame, **options)
    assert data.frame["g"].isna().sum() == n_missing
    assert any("g (8 rows)" in note for note in data.notes) == bool(n_missing)
    assert data.fingerprint == pc.Dataset(frame.set_axis(range(1, N + 1))).fingerprint
    assert pc.fit(data, pc.Recipe(keep_rows={"g": [others[0], "NA"]})).n_rows == 16


@pytest.mark.parametrize(("columns", "n_missing"), [("*", 0), (None, 8)])
def test_what_was_decided_about_na_is_decided_again(columns, n_missing):
    frame = BASE.assign(g=["F", "M", "NA"] * 8)
    options = ReadOptions(decided=Decisions.of(read(frame, columns=columns)))
    assert read_source(csv(frame), "t.csv", options).frame["g"].isna().sum() == n_missing


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize("refusal", ["Don't know", "88. Refused (volunteered)", "DK/NA"])
def test_only_a_non_answer_is_missing_on_a_scale(tmp_path, write, refusal):
    frame = BASE.assign(trust=[0, 3, 5, 7, 10, 88] * 4, eats=[1, 2, 3] * 8)
    words = {
        "trust": {0: "None", 10: "Complete", 88: refusal},
        "eats": {1: "Never a problem", 2: "Sometimes refuses food", 3: "Always refuses food"},
    }
    write(frame, tmp_path / "table", variable_value_labels=words)
    data = pc.read_table(tmp_path / "table")
    np.testing.assert_array_equal(data.frame["trust"].astype(float), [0, 3, 5, 7, 10, np.nan] * 4)
    assert data.frame["eats"].tolist() == [1, 2, 3] * 8


def test_a_key_is_matched_as_columns_are_and_names_the_rows():
    frame = BASE.assign(sample=SHUFFLED + 1)
    other = (2 * BASE).assign(Sample=SHUFFLED + 1).iloc[::-1]
    first = read_second(read(frame), ReadOptions(), csv(other), "other.csv")
    second, names = first.pairing.second, [f"sample {k + 1}" for k in SHUFFLED]
    assert list(first.frame.index) == names
    np.testing.assert_allclose(second.frame.loc[names, "u"], 2 * BASE["u"])
    assert rows_named(first, "2", 10) == rows_named(second, "2", 10) == ["sample 2"]
    for data in (first, second, read(frame)):
        kept = pc.fit(data, pc.Recipe(exclude_rows=[1, names[5]])).scores(1).index
        assert set(SHUFFLED + 1) - set(data.frame.loc[kept, "sample"]) == set(SHUFFLED[[0, 5]] + 1)
