"""The one caution: which it is, whose it is, and that its fix removes it."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset, Recipe, fit
from pca_core.diagnostics import find
from pca_core.narrating.caution import caution

PLAIN = Recipe()


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal(20, 4, (100, 5)), columns=list("abcde"))


def cautioned(frame, a=PLAIN, b=PLAIN, color=None):
    data, recipes = Dataset(frame), {"A": a, "B": b}
    fits = {side: fit(data, recipe) for side, recipe in recipes.items()}
    findings = {side: find(data, recipe) for side, recipe in recipes.items()}
    return caution(fits, findings, color, (0, 1))


def test_a_clean_table_has_none(frame):
    assert cautioned(frame) is None


@pytest.mark.parametrize(("side", "other"), ["ab", "ba"])
def test_a_row_that_makes_an_axis_on_either_side(frame, side, other):
    frame.loc[7, "a"] = 500
    clean = {other: Recipe(exclude_columns=["a"])}
    found = cautioned(frame, **clean)
    assert found.side == side.upper()
    assert found.sentence == f"In {side.upper()}, row 7 alone makes most of PC1."
    fixed = found.finding.fix(PLAIN)
    assert list(fit(frame, fixed).scores().index) == list(frame.drop(7).index)
    assert cautioned(frame, **clean, **{side: fixed}) is None


@pytest.mark.parametrize(("side", "other"), ["ab", "ba"])
def test_many_dropped_rows_go_ahead_of_the_other_sides_outlier(frame, side, other):
    frame.loc[7, "a"], frame.loc[:19, "b"] = 500, np.nan
    found = cautioned(frame, **{other: Recipe(missing="mean")})
    assert found.sentence == f"In {side.upper()}, missing values drop 20 of 100 rows."
    assert fit(frame, found.finding.fix(PLAIN)).n_rows == 100


def test_a_few_dropped_rows_are_no_caution(frame):
    frame.loc[:2, "b"] = np.nan
    assert cautioned(frame) is None


def test_totals_on_both_sides():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(rng.uniform(1, 5, 24), rng.lognormal(2, 1.5, 500)))
    frame = pd.DataFrame(counts).add_prefix("gene_")
    found = cautioned(frame)
    assert found.sentence == "On both sides, PC1 mostly follows the rows' totals."
    pc1 = fit(frame, found.finding.fix(PLAIN)).scores()["PC1"]
    assert pc1.corr(frame.sum(axis=1)) ** 2 < 0.5


def test_a_removed_batch_matters_if_it_is_tied_to_the_color(frame):
    frame = frame.assign(batch=np.repeat(["x", "y"], 50), arm=np.repeat(["u", "v"], [40, 60]))
    removed = Recipe(center_within="batch")
    found = cautioned(frame, b=removed, color="arm")
    assert found.sentence == "In B, removing batch also removes part of arm."
    assert cautioned(frame, b=found.finding.fix(removed), color="arm") is None
    assert cautioned(frame, b=removed) is None
