import numpy as np
import pandas as pd
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA

from pca_core import Dataset, Recipe, diagnose
from pca_core.diagnostics import effect_in_words, passed_checks
from pca_core.examples import example

EXACT = {"constant", "duplicate", "linear-combination", "constant-sum", "identifier", "sentinel"}
STANDARD = Recipe(scale="standard")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def base(rng):
    return pd.DataFrame(rng.normal(20, 4, (200, 5)), columns=list("abcde"))


def found(frame, code, recipe=STANDARD):
    return [finding for finding in diagnose(Dataset(frame), recipe) if finding.code == code]


def codes(data, recipe=STANDARD):
    return {finding.code for finding in diagnose(data, recipe)}


@pytest.mark.parametrize("key", ["iris", "wine", "breast-cancer", "spectra", "counts"])
@pytest.mark.parametrize("recipe", [Recipe(), STANDARD])
def test_clean_tables_raise_no_false_alarm(key, recipe):
    assert not codes(example(key), recipe) & {*EXACT, "trend"}


def test_every_planted_fault_is_found_largest_effect_first():
    findings = diagnose(example("wine-faults"), STANDARD)
    planted = EXACT - {"constant-sum"} | {"outlier", "missing"}
    assert {finding.code for finding in findings} == planted
    changes = [finding.effect.change for finding in findings]
    assert changes == sorted(changes, reverse=True)
    assert effect_in_words(findings[-1]).startswith("None")
    assert "constant sums" in passed_checks(findings)


def test_a_fix_removes_its_finding_and_leaves_the_table_alone():
    data = example("wine-faults")
    before = data.frame.copy()
    for finding in diagnose(data, STANDARD):
        assert finding.message not in [f.message for f in diagnose(data, finding.fix(STANDARD))]
    pd.testing.assert_frame_equal(data.frame, before)


def test_the_effect_is_that_of_the_fix(wine):
    (finding,) = found(wine, "dominant-scale", Recipe())
    before, after = (PCA(2).fit(x).components_.T for x in (wine, wine / wine.std()))
    assert finding.columns == ("proline",)
    assert finding.effect.plane_angle == pytest.approx(
        np.degrees(subspace_angles(before, after)[0])
    )


def test_a_column_that_is_constant_in_the_complete_rows(base):
    base["flag"] = 0.1
    base.loc[3, ["a", "flag"]] = np.nan, 7
    assert [f.columns for f in found(base, "constant")] == [("flag",)]


@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_copies_and_equations_do_not_depend_on_units(base, unit):
    base = base.assign(fahrenheit=base.e * 1.8 + 32, kelvin=base.e + 273.15)
    base["total"] = base.a + 2 * base.b - base.c
    base[["kelvin", "d"]] *= unit
    assert [set(f.columns) for f in found(base, "duplicate")] == [{"e", "fahrenheit", "kelvin"}]
    (equation,) = found(base, "linear-combination")
    assert "total = a + 2 b - c" in equation.message.replace("−", "-")
    assert not found(base, "constant")


def test_rounded_copies_totals_and_shares_still_count(base, rng):
    shares = pd.DataFrame(100 * rng.dirichlet([3, 3, 3], 200), columns=list("xyz"))
    frame = base.assign(fahrenheit=base.e * 1.8 + 32, total=base.a + base.b + base.c).join(shares)
    frame = frame.round(1)
    assert [set(f.columns) for f in found(frame, "duplicate")] == [{"e", "fahrenheit"}]
    assert [set(f.columns) for f in found(frame, "linear-combination")] == [{*"abc", "total"}]
    assert [set(f.columns) for f in found(frame, "constant-sum")] == [set("xyz")]


def test_rounded_free_coefficients_are_only_almost_exact(base):
    frame = base.assign(score=0.37 * base.a + 1.21 * base.b - 0.83 * base.c).round(1)
    (finding,) = found(frame, "near-dependency")
    assert "almost" in finding.message and not codes(Dataset(frame)) & EXACT


def test_a_full_set_of_one_hot_columns(base, rng):
    frame = base.join(pd.get_dummies(rng.choice(list("xyz"), 200), dtype=int))
    assert [set(f.columns) for f in found(frame, "constant-sum")] == [set("xyz")]


def test_many_dependencies_and_wide_tables_are_said_once(rng):
    low_rank = pd.DataFrame(rng.normal(size=(100, 3)) @ rng.normal(size=(3, 20)))
    assert [f.code for f in diagnose(Dataset(low_rank), STANDARD)] == ["low-rank"]
    wide = pd.DataFrame(rng.normal(size=(20, 300)))
    assert [f.code for f in diagnose(Dataset(wide), STANDARD)] == ["wide"]


def test_identifiers_by_name_or_by_counting(base, rng):
    frame = base.assign(n=rng.permutation(200) + 1, patient_id=rng.integers(1e6, size=200))
    frame["age"], frame["UV index"] = rng.integers(18, 90, 200), rng.integers(12, size=200)
    assert {f.columns for f in found(frame, "identifier")} == {("n",), ("patient_id",)}


@pytest.mark.parametrize("code", [-999, 9999, -1])
def test_a_code_is_found_with_its_rows(base, code):
    base.loc[[4, 50, 90], "b"] = code
    (finding,) = found(base, "sentinel")
    assert (finding.columns, finding.rows) == (("b",), (4, 50, 90))
    assert finding.effect.b.n_rows == 197


def test_999_among_similar_values_is_a_value(base, rng):
    base["price"] = rng.integers(500, 1500, 200)
    base.loc[3, "price"] = 999
    assert not found(base, "sentinel")


def test_an_outlier_comes_with_its_cell(iris):
    iris.iloc[0, 1] *= 10
    (finding,) = found(iris, "outlier", Recipe())
    assert (finding.columns, finding.rows) == (("sepal width (cm)",), (0,))
    assert finding.effect.angles["PC1"] == pytest.approx(68.7, abs=0.2)


def test_gaps_say_what_each_column_costs(base):
    base.iloc[:7, 0], base.iloc[5:9, 1] = np.nan, np.nan
    (finding,) = found(base, "missing")
    assert finding.message == "Gaps drop 9 of 200 rows: a costs 7 rows and b costs 4 rows."


def test_skew_is_fixed_by_a_log(base, rng):
    (finding,) = found(base.assign(income=rng.lognormal(5, 2, 200)), "skew")
    assert finding.fix(Recipe()) == Recipe(transform={"income": "log"})


def test_genes_are_logged_all_together():
    (finding,) = found(example("counts").frame, "skew")
    assert finding.fix(Recipe()) == Recipe(transform="log")


def test_random_walks_are_a_trend_and_their_steps_are_not(rng):
    walks = pd.DataFrame(rng.normal(size=(300, 20)).cumsum(axis=0))
    (finding,) = found(walks, "trend")
    assert finding.effect.a.explained_variance_ratio["PC1"] > 0.3
    assert finding.effect.b.explained_variance_ratio["PC1"] < 0.1
    assert not found(walks, "trend", finding.fix(STANDARD))


def test_rows_sorted_by_an_unlabeled_group_are_no_trend(iris, wine):
    assert not found(iris, "trend") and not found(wine, "trend")
