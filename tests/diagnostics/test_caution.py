"""The one list of a side's findings: its order, its caution, and that the fix removes that."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset, Recipe, diagnose, fit, separation
from pca_core.data.examples import example
from pca_core.diagnostics import data_check

PLAIN = Recipe()


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal(20, 4, (100, 5)), columns=list("abcde"))


def caution(frame, recipe=PLAIN):
    return data_check(Dataset(frame), recipe).caution


def test_a_clean_table_has_none(frame):
    assert caution(frame) is None


def test_a_row_that_makes_an_axis(frame):
    frame.loc[7, "a"] = 500
    found = caution(frame, Recipe(scale="standard"))
    assert (found.code, found.rows) == ("outlier", (7,))
    assert caution(frame, found.fix(PLAIN)) is None


def test_many_dropped_rows_go_ahead_of_a_fix_with_a_larger_effect(frame):
    frame.loc[57, "a"], frame.loc[:19, "b"] = 500, np.nan
    assert diagnose(frame)[0].code != "missing"
    found = caution(frame)
    assert found.code == "missing"
    assert fit(frame, found.fix(PLAIN)).n_rows == 100


def test_a_few_dropped_rows_are_folded_away(frame):
    frame["a"] *= 1.5
    frame["b"] *= 1.3
    frame.loc[:2, "c"] = np.nan
    check = data_check(Dataset(frame), PLAIN)
    assert (check.caution, check.cards) == (None, ())
    assert [finding.code for finding in check.minor] == ["missing"]
    assert check.minor_line == "1 finding with little effect on the picture: missing values"


def test_totals_that_make_pc1():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(rng.uniform(1, 5, 24), rng.lognormal(2, 1.5, 500)))
    frame = pd.DataFrame(counts).add_prefix("gene_")
    found = caution(frame)
    assert found.code == "row-total"
    pc1 = fit(frame, found.fix(PLAIN)).scores()["PC1"]
    assert pc1.corr(frame.sum(axis=1)) ** 2 < 0.5


def test_a_removed_batch_that_is_tied_to_another_label(frame):
    frame = frame.assign(batch=np.repeat(["x", "y"], 50), arm=np.repeat(["u", "v"], [40, 60]))
    removed = Recipe(center_within="batch")
    found = caution(frame, removed)
    assert found.claim == "Removing batch also removes part of arm."
    assert caution(frame, found.fix(removed)) is None


@pytest.mark.parametrize(("years", "is_paired"), [(2, True), (4, True), (5, False)])
def test_the_years_of_a_panel_are_no_paired_effect(years, is_paired):
    rng = np.random.default_rng(0)
    year = np.tile(np.arange(years), 30)
    values = np.repeat(rng.normal(0, 3, (30, 4)), years, axis=0) + rng.normal(
        0, 0.3, (len(year), 4)
    )
    frame = pd.DataFrame(values + 0.5 * year[:, None]).add_prefix("x")
    frame = frame.assign(firm=np.repeat(np.arange(30), years), year=2000 + year)
    data = Dataset(frame, labels={"firm": "groups", "year": "time"}, subject="firm")
    assert ("paired" in [finding.code for finding in diagnose(data)]) == is_paired
    assert separation(fit(data), "year").hidden_by_subjects == is_paired


@pytest.mark.parametrize("key", ["iris", "wine", "wine-faults", "prices"])
@pytest.mark.parametrize("recipe", [PLAIN, Recipe(scale="standard")])
def test_every_fix_is_listed_once_and_only_those_of_little_effect_are_folded(key, recipe):
    data = example(key)
    check = data_check(data, recipe)
    listed = [each.fix(recipe) for each in (*check.cards, *check.minor) if each.action]
    assert len(listed) == len(set(listed))
    assert set(listed) == {each.fix(recipe) for each in diagnose(data, recipe) if each.action}
    assert all(each.effect.same_picture and not each.serious for each in check.minor)
    assert check.caution in (None, *check.cards[:1])
