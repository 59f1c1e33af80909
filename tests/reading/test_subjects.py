import json

import numpy as np
import pandas as pd
import pytest

import dashboard
import pca_core as pc
from pca_core.data.derived import of_rows
from pca_core.inference.drift import drift
from pca_core.reading import read_source
from pca_core.reading.options import Decisions, ReadOptions
from pca_core.saving.corrections import corrected_steps
from pca_core.saving.plain_data import reading_from, to_json
from pca_core.scenarios import parts
from pca_core.steps import CenterWithin, Difference
from tests.reading import designs
from tests.reading.designs import read


def measured(groups, seed=0, noise=0.4):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(groups.max() + 1, 8))[groups]
    return pd.DataFrame(values + rng.normal(0, noise, values.shape)).add_prefix("m")


def replicates(sizes, seed=0):
    units = np.repeat(np.arange(len(sizes)), sizes)
    return measured(units, seed).assign(unit=units + 101, diet=np.array(["a", "b"])[units % 2])


def pairs(n, seed=0, scans=1, effect=0.0):
    samples = np.repeat(np.arange(2 * n), scans)
    table = measured(np.arange(2 * n) // 2, seed).iloc[samples].reset_index(drop=True)
    table += np.random.default_rng(seed + 99).normal(0, 0.1, table.shape)
    table["m0"] += effect * (samples % 2)
    return table.assign(unit=samples // 2 + 101, when=np.array(["pre", "post"])[samples % 2])


DESIGNS = {
    "8 x 5": lambda seed: replicates([5] * 8, seed),
    "20 x 2": lambda seed: replicates([2] * 20, seed),
    "unequal": lambda seed: replicates([2, 7, 3, 5, 8, 4, 2, 6], seed),
    "12 pairs": lambda seed: pairs(12, seed),
    "an effect": lambda seed: pairs(12, seed, effect=3),
    "4 pairs": lambda seed: pairs(4, seed),
    "scanned pairs": lambda seed: pairs(12, seed, scans=3),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_subject_is_found_without_a_telling_name(design):
    for seed in range(10):
        table = DESIGNS[design](seed).sample(frac=1, random_state=seed)
        assert pc.Dataset(table, labels=["unit"]).subject == "unit"
        assert pc.Dataset(table.astype({"unit": str})).subject == "unit"


def test_a_numbered_mouse_is_found_in_a_file_and_in_a_frame():
    table = replicates([5] * 8).rename(columns={"unit": "mouse"})
    assert read(table).subject == "mouse"
    assert pc.Dataset(table).subject == "mouse"


def test_treatments_batches_and_noise_are_no_subjects():
    four = np.repeat(np.arange(4), 3)
    assert (
        read(measured(four).assign(x=np.array([*"abcd"])[four], rep=[*"rst"] * 4)).subject is None
    )
    six = np.repeat(np.arange(6), 3)
    assert read(measured(six).assign(treatment=np.array([*"abcdef"])[six])).subject is None
    for seed in range(20):
        noise = measured(np.arange(40), seed).assign(x=np.repeat([*"abcdefgh"], 5))
        assert pc.Dataset(noise).subject is None


def test_runs_of_scans_get_a_label_outside_the_fingerprint():
    for seed in range(10):
        table = measured(np.repeat(np.arange(10), 3), seed, noise=0.2)
        assert pc.Dataset(table).subjects().tolist() == np.repeat(range(10), 3).tolist()
    data = read(table)
    assert data.fingerprint == read(table, subject=False).fingerprint
    centered = pc.fit(data, pc.Recipe(steps=[CenterWithin(data.subject)])).preprocessed()
    assert np.allclose(centered, table - table.groupby(table.index // 3).transform("mean"))


def test_the_subject_can_be_named_or_denied_and_is_saved():
    table = replicates([5] * 8)
    assert "unit" not in read(table, subject="unit").features
    assert read(table, subject="diet").subject == "diet"
    assert read(table, subject=False).subjects() is None
    for subject in ("unit", False):
        options = ReadOptions(subject=subject)
        assert reading_from(json.loads(to_json(options))).subject == subject
    with pytest.raises(pc.InputError, match="no label rat"):
        read(table, subject="rat")
    with pytest.raises(pc.InputError, match="subject must be"):
        pc.Dataset(table, subject=True)


def test_a_row_without_a_value_is_its_own_subject():
    table = measured(np.arange(5)).assign(who=["a", None, "a", None, "b"])
    assert pc.Dataset(table, subject="who").subjects().tolist() == [0, 1, 0, 2, 3]


def test_samples_and_scenarios_keep_the_subject():
    table = replicates([5] * 8)
    data = pc.Dataset(table, subject="unit")
    assert of_rows(data, np.array([0, 1, 7])).subjects().tolist() == [0, 0, 1]
    assert np.array_equal(parts.altered(data, parts.table_of(data)).subjects(), data.subjects())
    denied = pc.Dataset(table.drop(columns="unit"), subject=False)
    assert parts.altered(denied, parts.table_of(denied)).subject is None


def panel():
    walks = np.random.default_rng(0).normal(size=(30, 3, 4)).cumsum(axis=0).reshape(90, 4)
    table = pd.DataFrame(walks).add_prefix("m")
    return table.assign(land=[*"xyz"] * 30, year=np.repeat(range(1990, 2020), 3))


@pytest.mark.parametrize("order_by", [None, "year"])
def test_differences_stay_within_a_subject(order_by):
    table = panel()
    data = pc.Dataset(table, labels={"year": "time"})
    fitted = pc.fit(data, pc.Recipe(steps=[Difference(order_by=order_by)]))
    expected = table.drop(columns="year").groupby("land").diff().dropna()
    assert np.allclose(fitted.preprocessed().sort_index(), expected - expected.mean())
    assert np.allclose(fitted.project(table).dropna(), fitted.scores().sort_index())


def test_a_panel_drifts_and_timed_replicates_do_not():
    assert drift(pc.fit(read(panel()))) is not None
    dates = pd.date_range("2024-01-01", periods=64)
    table = measured(np.repeat(np.arange(8), 8), noise=0.1).assign(date=dates)
    assert drift(pc.fit(pc.Dataset(table))) is None


def test_lines_join_pairs_by_default():
    def drawn(table, **options):
        fitted = pc.fit(pc.Dataset(table, subject="unit"))
        tables = dashboard.plot(pc.compare(fitted, fitted), **options).to_dict()["datasets"]
        return sum("subject" in row for rows in tables.values() for row in rows)

    assert drawn(pairs(12)) == 48
    assert drawn(pairs(12), lines=False) == 0
    assert drawn(replicates([5] * 8)) == 0
    assert drawn(replicates([5] * 8), lines=True) == 80


@pytest.mark.parametrize("order_by", [None, "year"])
def test_no_difference_spans_two_subjects_or_a_dropped_row(order_by):
    table = panel()
    table.loc[[4, 40], "land"] = None
    table.loc[20, "m1"] = None
    given = table.sample(frac=1, random_state=0) if order_by else table
    data = pc.Dataset(given, labels=["year"], subject="land")
    expected = table.groupby("land")[list(data.features)].diff().dropna()
    fitted = pc.fit(data, pc.Recipe(steps=[Difference(order_by=order_by)], center=False))
    pd.testing.assert_frame_equal(fitted.preprocessed().sort_index(), expected)


@pytest.mark.parametrize("design", designs.DESIGNS)
def test_the_subjects_of_a_study_are_found_and_replayed(design, monkeypatch):
    for seed in range(4):
        table = design(seed, effect=seed % 2)
        data = read(table)
        assert data.subjects().max() + 1 == designs.DESIGNS[design]
    assert data.fingerprint == read(table, subject=False).fingerprint
    options = reading_from(json.loads(to_json(ReadOptions(decided=Decisions.of(data)))))
    monkeypatch.delattr(pc.Dataset, "_detect_subject")
    again = read_source(table.to_csv(index=False).encode(), "t", options)
    assert again.subject == data.subject
    assert np.array_equal(again.subjects(), data.subjects())


def test_a_combination_of_labels_is_no_subject():
    for seed in range(5):
        table = designs.factorial(seed)
        assert read(table).subject is None
        assert read(table.assign(cell=table["genotype"] + table["dose"])).subject is None


@pytest.mark.parametrize("memory", [0.5, 0.9, 1.0])
def test_a_series_has_no_replicates(memory):
    assert not any(pc.Dataset(designs.series(seed, 60, memory)).subject for seed in range(10))


def test_mice_that_are_alike_in_both_arms_are_the_same_mice():
    table = pairs(4, scans=3).rename(columns={"unit": "mouse", "when": "treatment"})
    assert read(table).subject == "mouse"


def test_a_visit_is_a_time_and_so_no_subject():
    visits = np.repeat(np.arange(8), 5)
    data = read(measured(visits).assign(visit=[f"V{i}" for i in visits]))
    assert (data.roles["visit"], data.subject) == ("time", None)


def test_replicates_can_be_declared():
    table = measured(np.arange(12))
    for data in (read(table, replicates=3), pc.Dataset(table, replicates=3)):
        assert data.subjects().tolist() == np.repeat(range(4), 3).tolist()
    assert reading_from(json.loads(to_json(ReadOptions(replicates=3)))).replicates == 3
    for options, message in [
        ({"replicates": 5}, "cannot be divided"),
        ({"replicates": 1}, "replicates must be"),
        ({"replicates": 3, "subject": False}, "not both"),
    ]:
        with pytest.raises(pc.InputError, match=message):
            read(table, **options)


def test_differences_of_format_3_say_that_the_subject_may_be_another():
    recipes = [pc.Recipe(steps=[Difference()])]
    assert "takes Fish as the subject" in corrected_steps(3, read(designs.fish(0)), recipes, [])[0]
    assert not corrected_steps(3, read(panel()), recipes, [])
    assert not corrected_steps(3, read(designs.fish(0)), [pc.Recipe()], [])
