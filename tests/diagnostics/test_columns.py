"""Failed samples, rounded constants, counters, and matrices that are given in place of rows."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset, Recipe, first_look, fit
from pca_core.data.examples import example
from pca_core.diagnostics import data_check, find

STANDARD = Recipe(scale="standard")


@pytest.fixture
def base(rng):
    return pd.DataFrame(rng.normal(20, 4, (90, 4)), columns=list("abcd"))


def found(frame, *codes, recipe=STANDARD):
    return [finding for finding in find(Dataset(frame), recipe) if finding.code in codes]


def runs(rng, share_missing):
    values = np.exp(rng.normal(15, 2, 400) + rng.normal(0, 0.3, (12, 400)))
    values[rng.random(values.shape) < share_missing] = np.nan
    return pd.DataFrame(values, [f"S{i}" for i in range(12)]).add_prefix("P")


@pytest.mark.parametrize("share_missing", [0, 0.15])
def test_a_failed_run_is_the_caution_whether_it_is_filled_or_costs_columns(rng, share_missing):
    frame = runs(rng, share_missing)
    frame.loc["S8", rng.random(400) < 0.75] = np.nan
    data = Dataset(frame)
    b = first_look(data).b
    caution = data_check(data, b).caution
    assert (caution.code, caution.rows) == ("sparse-row", ("S8",))
    assert list(fit(data, caution.fix(b)).scores(1).index) == list(frame.index.drop("S8"))


@pytest.mark.parametrize("share_missing", [0.1, 0.6])
def test_values_that_are_missing_evenly_make_no_sparse_row(rng, share_missing):
    recipe = Recipe(missing="median", max_missing=0.9)
    assert not found(runs(rng, share_missing), "sparse-row", recipe=recipe)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([99.9, 100, 100.1], True),
        ([-100.1, -100], True),
        ([0.998, 1, 1.002], True),
        ([0.99999994, 1, 1.0000001], True),
        (np.float32([99.9, 100, 100.1]), True),
        ([99.7, 100, 100.2], False),
        ([7, 8, 9], False),
        ([1000, 1010, 1020], False),
        (1e9 + np.sqrt(np.arange(20)), False),
    ],
)
def test_a_column_that_varies_only_by_rounding_is_near_constant(base, rng, levels, expected):
    findings = found(base.assign(total=rng.choice(levels, len(base))), "near-constant")
    assert [each.fix(STANDARD).exclude_columns for each in findings] == [("total",)] * expected


@pytest.mark.parametrize(("name", "code"), [("stratum", "identifier"), ("start time", "date")])
def test_a_leading_column_that_rises_down_the_file_is_asked_about(base, rng, name, code):
    data = Dataset(base.assign(**{name: np.repeat(rng.integers(2, 30, 45).cumsum(), 2)}))
    caution = data_check(data, STANDARD).caution
    assert (caution.code, caution.columns) == (code, (name,))
    assert caution.claim.startswith(f"Is {name} ")


def test_a_sorted_measurement_or_a_sorted_flag_is_not_asked_about(base, rng):
    price = np.rint(1000 * base["a"] + rng.normal(0, 2000, len(base)))
    assert not found(base.assign(price=price).sort_values("price"), "identifier", "date")
    assert not found(base.assign(flag=np.repeat([0, 100], 45)), "identifier", "date")


@pytest.mark.parametrize(("method", "kind"), [("corr", "correlation"), ("cov", "covariance")])
def test_a_matrix_is_the_caution_and_its_diagonal_is_no_code(rng, method, kind):
    rows = pd.DataFrame(rng.normal(size=(200, 8)), columns=list("abcdefgh"))
    matrix = getattr(rows, method)().round(2)
    caution = data_check(Dataset(matrix), STANDARD).caution
    assert caution.code == "correlation-matrix" and f"a {kind} matrix" in caution.claim
    assert not found(matrix, "sentinel")


def test_other_square_tables_are_no_correlation_matrix(rng):
    square = rng.uniform(1, 2, (8, 8))
    distances = np.abs(square[0] - square[0][:, None])
    for values in (square, np.eye(8)):
        assert not found(pd.DataFrame(values).add_prefix("x"), "correlation-matrix")
    (finding,) = found(pd.DataFrame(distances).add_prefix("x"), "correlation-matrix")
    assert "a distance matrix" in finding.claim


def test_a_constant_year_is_only_a_constant(rng):
    frame = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("abc")).assign(year=1978)
    assert found(frame, "constant") and not found(frame, "date")


def test_the_planted_faults_have_claims_that_fit_on_a_line():
    findings = [each for each in find(example("wine-faults"), STANDARD) if each.code != "outlier"]
    assert findings and max(len(each.claim) for each in findings) <= 110
