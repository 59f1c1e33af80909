import io

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from pca_core.reading import read_second, read_source
from pca_core.reading.options import ReadOptions
from pca_core.saving.carrying import adapt

N = 24
RNG = np.random.default_rng(0)
BASE = pd.DataFrame(RNG.normal(size=(N, 3)).round(3), columns=["u", "v", "w"])
SHUFFLED = RNG.permutation(N)
COUNTIES = BASE.assign(
    state=["IL", "WI"] * 12,
    county=["Adams", "Adams", "Cook", *(c * 3 for c in "abcdefghijklmnopqrstu")],
)


def csv(frame):
    return frame.to_csv(index=False).encode()


def read(frame, **options):
    return pc.read_table(io.BytesIO(csv(frame)), **options)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("x", np.arange(N) + 1, "id"),
        ("PatientID", 1000 + 7 * SHUFFLED, "id"),
        ("ptid", SHUFFLED, "id"),
        ("store", np.repeat([3, 8, 11], 8), "id"),
        ("built", 1950 + 2 * SHUFFLED, "time"),
        ("Year", 63 + SHUFFLED % 6, "time"),
        ("visit_date", 45_000 + SHUFFLED**2, "time"),
        ("when", 45_000 + 7 * np.arange(N), "time"),
        ("when", 20240301 + SHUFFLED, "time"),
        ("soil_type", SHUFFLED % 4 + 1, "groups"),
        ("rank", np.arange(N) + 1, "measurement"),
        ("age", np.arange(N) + 1, "measurement"),
        ("uric_acid", 200 + SHUFFLED, "measurement"),
        ("lipid", SHUFFLED, "measurement"),
        ("treatment", SHUFFLED % 2, "measurement"),
        ("salary", 45_000 + SHUFFLED**2, "measurement"),
        ("years_employed", SHUFFLED, "measurement"),
        ("school", 8 + SHUFFLED % 7, "measurement"),
        ("time", 5 + SHUFFLED**2, "measurement"),
    ],
)
def test_a_role_follows_from_name_and_values(name, values, role):
    frame = BASE.assign(**{name: values})
    data = read(frame)
    assert data.role(name) == role
    assert any(name in note for note in data.notes) == (role != "measurement")
    assert name in pc.Dataset(frame).features


def test_each_guess_can_be_overruled_and_the_table_stays_the_same():
    frame = BASE.assign(id=SHUFFLED, year=2000 + SHUFFLED)
    assert read(frame, measurements=["year"]).features == ("u", "v", "w", "year")
    every = read(frame, columns="*")
    assert every.features == tuple(frame)
    assert every.fingerprint == read(frame).fingerprint
    options = ReadOptions()
    for role in ("groups", "row name", "amount", "measurement", "id", "time"):
        options = options.with_role("year", role)
        assert read_source(csv(frame), "t.csv", options).roles["year"] == role


def test_enough_stays_for_a_pca():
    data = read(BASE[["u"]].assign(id=SHUFFLED, year=2000 + SHUFFLED))
    assert data.features == ("u", "year")


def test_names_takes_the_place_of_the_index():
    frame = COUNTIES.set_axis(pd.Index([f"r{i}" for i in range(N)], name="key"))
    data = pc.Dataset(frame.assign(n=100 + SHUFFLED), names="n")
    assert list(data.frame.index) == list(100 + SHUFFLED)
    assert data.labels == ("key", "state", "county")
    with pytest.raises(pc.InputError, match="no column town"):
        pc.Dataset(frame, names="town")


def test_rows_get_names_and_keep_their_numbers():
    data = read(COUNTIES)
    assert list(data.frame.index[:3]) == ["Adams (IL)", "Adams (WI)", "Cook"]
    recipe = pc.Recipe(exclude_rows=[3, "Adams (WI)"], exclude_columns=["state"])
    assert list(pc.fit(data, recipe).scores(1).index[:2]) == ["Adams (IL)", "aaa"]
    assert list(adapt(recipe, data, same_rows=False)[0].exclude_rows) == ["Adams (WI)"]


def test_a_table_without_the_names_is_still_paired_by_number():
    data = read(COUNTIES)
    second = read_second(data, ReadOptions(), csv(2 * BASE), "b.csv").pairing.second
    assert second.frame.loc["Cook", "u"] == 2 * BASE.u[2]


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ([f"IDH{kind}_{i}" for kind in ("mut", "wt") for i in range(12)], ["IDHmut", "IDHwt"]),
        ([f"P{i}_{kind}" for i in range(12) for kind in ("tumor", "skin")], ["tumor", "skin"]),
        ([f"S{i}" for i in range(N)], None),
        ([f"{row}{i}" for row in "AB" for i in range(12)], None),
    ],
)
def test_a_pattern_in_the_names_gives_groups(names, groups):
    data = read(BASE.assign(sample=names))
    assert (list(data.frame["group"].unique()) if data.labels else None) == groups
