"""Each recipe step against pandas, SciPy or scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter
from scipy.stats import gmean, zscore
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler

from pca_core import Dataset, InputError, Recipe, diagnose, fit, stability
from pca_core.data.examples import example
from pca_core.exploring.first_look import opening
from pca_core.inference.covariates import tracking


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    numbers = rng.lognormal(size=(40, 9)) * np.arange(1, 10) ** 2
    frame = pd.DataFrame(numbers, columns=[str(1100 + 50 * j) for j in range(9)])
    days = pd.date_range("2024-01-01", periods=40)[rng.permutation(40)]
    return frame.assign(batch=rng.choice(list("abc"), 40), day=days)


def assert_fits(table, recipe, expected):
    fitted = fit(Dataset(table), Recipe(**recipe))
    assert list(fitted.scores().index) == list(expected.index)
    assert list(fitted.columns) == list(expected.columns)
    assert_allclose(fitted.preprocessed(), expected - expected.mean(), atol=1e-10)
    values = PCA(svd_solver="full").fit(expected).explained_variance_
    assert_allclose(fitted.eigenvalues, values[: len(fitted.eigenvalues)], atol=1e-12 * values[0])


def like(x, values):
    return pd.DataFrame(np.asarray(values), x.index, x.columns)


CASES = [
    ({"keep_rows": {"batch": ["a", "c"]}}, lambda x, t: x[t.batch != "b"]),
    ({"exclude_rows": [3, 7]}, lambda x, t: x.drop([3, 7])),
    ({"column_range": (1150, 1300)}, lambda x, t: x.loc[:, "1150":"1300"]),
    ({"column_pattern": "*50"}, lambda x, t: x.filter(regex="50$")),
    ({"most_variable": 3}, lambda x, t: x[sorted(x.var().nlargest(3).index)]),
    ({"transform": "log"}, lambda x, t: np.log(x)),
    ({"transform": "log1p", "units": {"1100": 9}}, lambda x, t: np.log1p(x * [9, *[1] * 8])),
    ({"transform": {"1200": "sqrt"}}, lambda x, t: x.assign(**{"1200": x["1200"] ** 0.5})),
    ({"transform": "clr"}, lambda x, t: np.log(x.div(gmean(x, axis=1), axis=0))),
    ({"normalize": "total"}, lambda x, t: x.div(x.sum(axis=1), axis=0)),
    ({"normalize": "center"}, lambda x, t: x.sub(x.mean(axis=1), axis=0)),
    ({"normalize": "snv"}, lambda x, t: like(x, zscore(x, axis=1, ddof=1))),
    ({"smooth_window": 5}, lambda x, t: like(x, savgol_filter(x, 5, 2))),
    ({"smooth_window": 5, "derivative": 1}, lambda x, t: like(x, savgol_filter(x, 5, 2, 1))),
    (
        {"smooth_window": 7, "smooth_order": 3, "derivative": 2},
        lambda x, t: like(x, savgol_filter(x, 7, 3, 2)),
    ),
    ({"difference": "difference"}, lambda x, t: x.diff().dropna()),
    (
        {"difference": "log-return", "order_by": "day"},
        lambda x, t: np.log(x.loc[t.day.sort_values().index]).diff().dropna(),
    ),
    ({"difference": "difference", "exclude_rows": [5]}, lambda x, t: x.diff().drop([0, 5, 6])),
    ({"center_within": "batch"}, lambda x, t: x - x.groupby(t.batch).transform("mean")),
]


@pytest.mark.parametrize(("recipe", "plain"), CASES, ids=[str(case[0]) for case in CASES])
def test_a_step_equals_the_plain_computation(table, recipe, plain):
    assert_fits(table, recipe, plain(table.iloc[:, :9], table))


def from_neighbors(x):
    scaler = StandardScaler().fit(x)
    return like(x, scaler.inverse_transform(KNNImputer().fit_transform(scaler.transform(x))))


@pytest.mark.parametrize(
    ("recipe", "plain"),
    [
        ({}, lambda x: x.dropna()),
        ({"missing": "mean"}, lambda x: x.fillna(x.mean())),
        ({"missing": "median"}, lambda x: x.fillna(x.median())),
        ({"missing": "neighbors"}, from_neighbors),
        ({"max_missing": 0.05}, lambda x: x.drop(columns="1100").dropna()),
        ({"difference": "difference"}, lambda x: x.diff().dropna()),
    ],
)
def test_gaps_and_codes(table, recipe, plain):
    table.iloc[[2, 9, 30], 0], table.iloc[17, 4] = np.nan, -999
    expected = plain(table.iloc[:, :9].replace(-999, np.nan))
    assert_fits(table, recipe | {"missing_codes": [-999]}, expected)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"normalize": "total"}, r"total of 0 in 1 row \(4\)"),
        ({"normalize": "snv"}, r"same value in every column in 1 row \(4\)"),
        ({"center_within": "batch"}, "lonely"),
        ({"smooth_window": 11}, "11.*9"),
        ({"transform": "log"}, r"1100.*log\(1 \+ x\)"),
        ({"keep_rows": {"batch": ["z"]}}, "batch"),
        ({"column_pattern": "gene*"}, r"gene\*"),
    ],
)
def test_a_step_that_cannot_apply_says_why_and_where(table, recipe, message):
    table.iloc[4, :9], table.iloc[5, 9] = 0, "lonely"
    with pytest.raises(InputError, match=message):
        fit(Dataset(table), Recipe(**recipe))


@pytest.mark.parametrize(
    "step", [{"normalize": n} for n in ("total", "center", "snv")] + [{"transform": "clr"}]
)
def test_a_row_step_takes_one_dimension_and_that_is_no_finding(table, step):
    data = Dataset(table)
    assert fit(data, Recipe(**step)).rank == 8
    assert not {f.code for f in diagnose(data, Recipe(**step))} & {
        "constant-sum",
        "linear-combination",
    }


@pytest.mark.parametrize(("key", "planted"), [("spectra", "protein"), ("counts", "condition")])
def test_the_opening_recipe_recovers_what_was_planted(key, planted):
    raw, prepared = (tracking(fit(example(key), r)) for r in (opening(key)[0], opening(key)[1]))
    assert raw.loc[planted, ["PC1", "PC2"]].max() < 0.2
    assert prepared.loc[planted, "PC1"] > 0.8


def test_returns_recover_the_sectors_and_prices_do_not():
    data, sectors = example("prices"), np.repeat(np.eye(2), 6, axis=0) / np.sqrt(6)
    levels, returns = (
        np.degrees(np.arccos(np.abs(np.diag(sectors.T @ fit(data, r).eigenvectors.to_numpy()))))
        for r in (opening("prices")[0], opening("prices")[1])
    )
    noise = stability(data, opening("prices")[1]).angle_limits.iloc[:2]
    assert all(returns < noise) and all(levels > 2 * noise)


def test_ordered_columns_are_named_as_ranges():
    data = example("spectra")
    assert data.ordered and not example("digits").ordered
    assert " to 16" in fit(data, Recipe(normalize="snv")).summary


def test_a_code_is_found_in_a_float32_column(table):
    frame = table.iloc[:, :3].astype("float32")
    frame.iloc[[3, 8], 0] = np.float32(-999.9)
    data = Dataset(frame)
    fitted = fit(data, Recipe(missing_codes=[-999.9]))
    assert fitted.n_rows == 38
    assert fitted.project(frame).isna().all(axis=1).sum() == 2
    (finding,) = (each for each in diagnose(data) if each.code == "sentinel")
    assert finding.action == "Treat -999.9 as missing" and finding.effect.b.n_rows == 38


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_a_wide_window_of_high_order_keeps_a_polynomial(derivative):
    rng = np.random.default_rng(0)
    x = np.arange(900)
    curves = [np.polynomial.Polynomial(rng.normal(size=7), domain=[0, 899]) for _ in range(4)]
    recipe = Recipe(smooth_window=801, smooth_order=6, derivative=derivative, center=False)
    result = fit(Dataset(pd.DataFrame([curve(x) for curve in curves])), recipe).preprocessed()
    expected = np.array([curve.deriv(derivative)(x) for curve in curves])
    assert_allclose(result, expected, atol=1e-9 * np.abs(expected).max())


@pytest.mark.parametrize("how", ["excluded", "pattern", "empty", "absent"])
def test_smoothing_never_crosses_a_gap_in_the_columns(how):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 30)), columns=range(100, 130))
    band = list(range(110, 120))
    recipe = Recipe(smooth_window=5, derivative=1, center=False)
    if how == "excluded":
        recipe = recipe.replace(exclude_columns=band)
    if how == "pattern":
        frame = frame.rename(columns=lambda name: f"{'b' if name in band else 'a'}{name}")
        recipe = recipe.replace(column_pattern="a*")
    runs = [frame.iloc[:, :10], frame.iloc[:, 20:]]
    if how == "empty":
        frame[band] = np.nan
    if how == "absent":
        frame = frame.drop(columns=band)
    expected = np.hstack([savgol_filter(run, 5, 2, 1) for run in runs])
    assert_allclose(fit(Dataset(frame), recipe).preprocessed(), expected, atol=1e-12)


def test_a_short_run_takes_what_fits_and_a_note_counts_it(table):
    recipe = Recipe(exclude_columns=["1300", "1400"], smooth_window=5, smooth_order=3, derivative=1)
    fitted = fit(Dataset(table), recipe.replace(center=False))
    x = table.iloc[:, :9].to_numpy()
    expected = np.hstack([savgol_filter(x[:, :4], 3, 2, 1), np.zeros((40, 3))])
    assert_allclose(fitted.preprocessed(), expected, atol=1e-10)
    assert "for 7 columns" in fitted.notes[0] and "For 3 of them" in fitted.notes[0]


def test_a_limit_of_one_drops_only_the_columns_without_any_value():
    table = pd.DataFrame({"a": [1.0, 2, 4], "b": [np.nan, np.nan, 3], "c": [9.0, 9, 9]})
    recipe = Recipe(missing_codes=[9], max_missing=1, missing="median")
    assert fit(table, recipe).columns == ("a", "b")
