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

from pca_core import Dataset, InputError, Recipe, compare, diagnose, fit, stability
from pca_core.examples import EXAMPLES, example
from pca_core.tracking import tracking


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
    raw, prepared = (tracking(fit(example(key), r)) for r in (EXAMPLES[key].a, EXAMPLES[key].b))
    assert raw.loc[planted, ["PC1", "PC2"]].max() < 0.2
    assert prepared.loc[planted, "PC1"] > 0.8


def test_returns_recover_the_sectors_and_prices_do_not():
    data, sectors = example("prices"), np.repeat(np.eye(2), 6, axis=0) / np.sqrt(6)
    levels, returns = (
        np.degrees(np.arccos(np.abs(np.diag(sectors.T @ fit(data, r).eigenvectors.to_numpy()))))
        for r in (EXAMPLES["prices"].a, EXAMPLES["prices"].b)
    )
    noise = stability(data, EXAMPLES["prices"].b).angle_limits.iloc[:2]
    assert all(returns < noise) and all(levels > 2 * noise)


def test_ordered_columns_are_named_as_ranges():
    data = example("spectra")
    assert data.ordered and not example("digits").ordered
    assert " to 16" in compare(fit(data), fit(data, Recipe(normalize="snv"))).summary
