"""Rows that are drawn and not fitted, against scikit-learn and algebra."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import FunctionTransformer

import pca_core as pc
from pca_core.fitting.pipeline import FittedStep
from pca_core.fitting.projected import MOST_LEFT_OUT, left_out_rows, new_rows
from pca_core.inference.unusual_rows import new_distances
from pca_core.steps import REGISTRY, CenterWithin, Difference, Fill, Log, RegressOut, Total

COLUMNS = list("abcde")


@pytest.fixture
def table():
    values = np.random.default_rng(0).lognormal(3, [1, 0.7, 0.5, 0.3, 0.2], (60, 5))
    frame = pd.DataFrame(values, [f"s{k}" for k in range(60)], COLUMNS)
    return frame.assign(kind=np.repeat(["x", "y", "other"], 20))


def study(*steps, **more):
    return pc.Recipe(keep_rows={"kind": ["x", "y"]}, steps=steps, **more)


def reference(fitted, train, rows):
    """scikit-learn's scores of the rows, with the fit's signs."""
    pca = PCA(2).fit(train)
    return pca.transform(rows) * np.sign(np.sum(pca.components_.T * fitted.vectors[:, :2], axis=0))


def test_left_out_rows_get_scikit_learns_scores_and_the_fits_signs(table):
    fitted = pc.fit(table, study(Log(), exclude_rows=["s3"])).mirrored([1])
    out = ["s3", *table.index[40:]]
    logs = np.log(table[COLUMNS])
    rows = left_out_rows(fitted)
    assert (list(rows.names), rows.notes) == (out, ())
    expected = reference(fitted, logs.drop(out), logs.loc[out])
    np.testing.assert_allclose(rows.scores((1, 0)), expected[:, ::-1], atol=1e-12)
    assert not rows.scores((0, 7))[:, 1].any()


def test_a_pool_of_the_fitted_rows_lies_at_the_origin(table):
    table.loc["s59", COLUMNS] = table[COLUMNS][:40].mean()
    rows = left_out_rows(pc.fit(table, study(scale="standard")))
    np.testing.assert_allclose(rows.scores((0, 1))[-1], 0, atol=1e-12)


@pytest.mark.parametrize(
    "name",
    ["Total", "SizeFactors", "PQN", "Quantile", "SNV", "MSC", "CLR", "YeoJohnson", "Rank", "Clip"],
)
def test_the_scores_are_those_of_project(table, name):
    fitted = pc.fit(table, study(REGISTRY[name](), scale="standard"))
    for rows in (left_out_rows(fitted), new_rows(fitted, table[40:])):
        np.testing.assert_allclose(rows.scores((0, 1)), fitted.project(table[40:]).iloc[:, :2])


def test_each_refused_row_has_its_step_and_reason_and_costs_no_other(table):
    table.loc["s41", COLUMNS] = 0
    table.loc["s45", "c"] = 0
    table.loc["s2", "d"] = np.nan
    fitted = pc.fit(table, study(Total(), Log()))
    rows = left_out_rows(fitted)
    assert [(list(each.names), each.step) for each in rows.refusals] == [
        (["s2"], ""),
        (["s41"], "step 1 (Total)"),
        (["s45"], "step 2 (Log)"),
    ]
    assert rows.notes[0] == "1 row (s2) cannot be projected: missing values in d."
    assert rows.notes[2] == (
        "1 row (s45) cannot be projected through step 2 (Log): values at or below 0 in c."
    )
    good = table[40:].drop(["s41", "s45"])
    assert list(rows.names) == list(good.index)
    np.testing.assert_allclose(rows.scores((0, 1)), fitted.project(good).iloc[:, :2])


def test_a_missing_value_is_filled_from_the_fitted_rows(table):
    table.loc["s50", "a"] = np.nan
    fitted = pc.fit(table, study(Fill()))
    filled = table[COLUMNS].fillna(table["a"][:40].median())
    expected = reference(fitted, filled[:40], filled[40:])
    np.testing.assert_allclose(left_out_rows(fitted).scores((0, 1)), expected)


@pytest.mark.parametrize("step", [CenterWithin("kind"), RegressOut("kind")])
def test_rows_of_an_unknown_group_are_refused_at_once(table, step, monkeypatch):
    fitted = pc.fit(table, study(step, exclude_rows=["s0"]))
    calls, apply = [], FittedStep.apply
    monkeypatch.setattr(FittedStep, "apply", lambda *given: calls.append(1) or apply(*given))
    rows = left_out_rows(fitted)
    (refusal,) = rows.refusals
    assert (list(rows.names), len(refusal.names), len(calls)) == (["s0"], 20, 2)
    assert "kind = other" in refusal.reason


def small_only(values):
    if np.max(np.asarray(values)) > 1e6:
        raise ValueError("too large")
    return values


def test_a_step_that_blames_no_row_loses_only_the_row_at_fault(table):
    table.loc["s47", "a"] = 1e7
    rows = left_out_rows(pc.fit(table, study(FunctionTransformer(small_only))))
    (refusal,) = rows.refusals
    assert (list(refusal.names), len(rows)) == (["s47"], 19)
    assert "too large" in refusal.reason


def test_a_left_out_difference_is_from_the_row_before_it_in_the_table(table):
    fitted = pc.fit(table, study(Difference(), exclude_rows=["s0", "s10"]))
    changes = table[COLUMNS].diff()
    out = ["s10", *table.index[40:]]
    rows = left_out_rows(fitted)
    assert (list(rows.names), list(rows.refusals[0].names)) == (out, ["s0"])
    train = changes[:40].drop(["s0", "s1", "s10", "s11"])
    np.testing.assert_allclose(rows.scores((0, 1)), reference(fitted, train, changes.loc[out]))


def test_of_very_many_rows_a_sample_is_taken_with_those_excluded_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9_000, 5)), columns=COLUMNS)
    frame["kind"] = np.resize(["x", "y", "other"], len(frame))
    rows = left_out_rows(pc.fit(frame, study(exclude_rows=[3, 4])))
    assert len(rows) == MOST_LEFT_OUT and {3, 4} <= set(rows.names)
    assert rows.notes == ("Of the 3,002 rows left out of the fit, a sample of 1,000 is taken.",)


def test_no_row_left_out_is_no_error(table):
    rows = left_out_rows(pc.fit(table, pc.Recipe(steps=[Log()])))
    assert (rows.scores((0, 1)).shape, rows.notes) == ((0, 2), ())


def test_new_rows_are_listed_against_the_limits_for_new_rows(table):
    train, new = table[COLUMNS][:40], table[COLUMNS][40:].copy()
    new.loc["s40", "e"] = 1e3
    new.loc["s59", "a"] = np.nan
    fitted = pc.fit(train)
    listed = new_distances(new_rows(fitted, new), (0, 1)).table
    pca = PCA(2).fit(train)
    scores = pca.transform(new[:-1])
    t2 = np.sum(scores**2 / pca.explained_variance_, axis=1)
    q = np.sum((new[:-1] - pca.inverse_transform(scores)) ** 2, axis=1)
    np.testing.assert_allclose(listed[["T²", "Q"]][:-1], np.column_stack([t2, q]))
    limit = 2 * 41 * 39 / (40 * 38) * stats.f.ppf(0.99, 2, 38)
    assert listed.loc["s40", "T² limit"] == pytest.approx(limit)
    assert "Q" in listed.loc["s40", "Beyond limit"]
    assert listed.loc["s59", "Not projected"] == "missing values in a"
