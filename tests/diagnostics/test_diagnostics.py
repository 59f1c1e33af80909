import numpy as np
import pandas as pd
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA

from pca_core import Dataset, Recipe, diagnose
from pca_core.data.examples import example
from pca_core.diagnostics.finding import effect_in_words
from pca_core.steps import Log

EXACT = {"constant", "duplicate", "linear-combination", "constant-sum", "identifier", "sentinel"}
STANDARD = Recipe(scale="standard")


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
    matches = [round(finding.effect.facts.match, 9) for finding in findings]
    assert matches == sorted(matches)
    assert effect_in_words(findings[-1]).startswith("None")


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
    frame = base.assign(line=np.arange(200) + 1, patient_id=rng.integers(1e6, size=200))
    frame["age"], frame["UV index"] = rng.integers(18, 90, 200), rng.integers(12, size=200)
    assert {f.columns for f in found(frame, "identifier")} == {("line",), ("patient_id",)}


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
    assert finding.claim == "Missing values drop 9 of 200 rows."
    assert finding.detail == "They are in a (7 rows) and b (4 rows)."


def test_skew_is_fixed_by_a_log(base, rng):
    (finding,) = found(base.assign(income=rng.lognormal(5, 2, 200)), "skew")
    assert finding.fix(Recipe()) == Recipe(steps=[Log(columns=["income"])])


def test_genes_are_logged_all_together():
    (finding,) = found(example("counts").frame, "skew")
    assert finding.fix(Recipe()) == Recipe(steps=[Log()])


def test_random_walks_are_a_trend_and_their_steps_are_not(rng):
    days = pd.date_range("2024-01-01", periods=300)
    walks = pd.DataFrame(rng.normal(size=(300, 20)).cumsum(axis=0), days)
    (finding,) = found(walks, "trend")
    assert finding.effect.a.explained_variance_ratio["PC1"] > 0.3
    assert finding.effect.b.explained_variance_ratio["PC1"] < 0.1
    assert not found(walks, "trend", finding.fix(STANDARD))


def test_rows_sorted_by_an_unlabeled_group_are_no_trend(iris, wine):
    assert not found(iris, "trend") and not found(wine, "trend")


@pytest.mark.parametrize("rising", [True, False])
@pytest.mark.parametrize("groups", ["none", "labeled", "unlabeled"])
def test_rows_sorted_by_a_measurement_are_no_trend(rng, groups, rising):
    size, group = rng.lognormal(3, 0.3, 200), np.repeat(range(4), 50) * (groups != "none")
    shape = rng.uniform(0.5, 2, (4, 5))[group] * rng.normal(1, 0.02, (200, 5))
    frame = pd.DataFrame(size[:, None] * shape, columns=list("abcde"))
    frame = frame.assign(group=group.astype(str)).sort_values(["group", "c"], ascending=rising)
    assert not found(frame if groups == "labeled" else frame.drop(columns="group"), "trend")


def test_a_series_with_a_column_that_only_grows_is_still_a_trend(rng):
    walks = pd.DataFrame(rng.normal(size=(200, 4)).cumsum(axis=0)).assign(week=range(200))
    assert found(walks.assign(total=rng.exponential(size=200).cumsum()), "trend")
    lines = pd.DataFrame(np.arange(60)[:, None] + rng.normal(0, 3, (60, 4)))
    assert found(lines.assign(year=np.arange(1950, 2010)), "trend")


def test_genes_that_agree_by_chance_are_no_copies_but_a_true_copy_is(rng):
    depth = rng.uniform(0.5, 2, (7, 1))
    genes = pd.DataFrame(rng.poisson(depth * rng.lognormal(3, 2, 6_000)))
    assert not found(genes, "duplicate", Recipe(transform="log1p"))
    wide = pd.DataFrame(rng.normal(size=(7, 3_000))).assign(copy=lambda frame: 2 * frame[5])
    assert [f.columns for f in found(wide, "duplicate")] == [("5", "copy")]


@pytest.mark.parametrize("rows", [100, 500])
def test_a_rare_category_is_no_outlier(rng, rows):
    flags = pd.DataFrame(rng.permuted(np.tile(np.arange(rows) < rows / 100, (6, 1)), axis=1).T)
    assert not found(flags.astype(int), "outlier")


def test_ranks_are_no_identifiers(base):
    ranks = base.rank(method="first")
    assert not found(ranks, "identifier") and not found(ranks.sort_values("a"), "identifier")


@pytest.mark.parametrize("recipe", [Recipe(normalize="total"), Recipe(center=False)])
def test_a_constant_that_counts_is_not_said_to_add_nothing(base, recipe):
    (finding,) = found(base.assign(flat=500.0), "constant", recipe)
    share = finding.effect.a.eigenvectors.loc["flat", "PC1"] ** 2
    assert share > 0.1 and f"holds {share:.1%} of PC1" in finding.message


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (Recipe(), "Other units would give"),
        (Recipe(transform="log"), "in proportion to its size"),
        (Recipe(scale="robust"), "tails are long"),
        (Recipe(scale="range"), "fills its range"),
    ],
)
def test_a_dominant_column_comes_with_its_real_cause(base, rng, recipe, cause):
    base["x"] = rng.choice([1, 99], 200) if recipe.scale == "range" else rng.lognormal(3, 2, 200)
    (finding,) = found(base, "dominant-scale", recipe)
    assert finding.columns == ("x",) and cause in finding.message
    assert ("Other units" in finding.message) == (recipe == Recipe())


@pytest.mark.parametrize("spread", [1, 5])
def test_without_centering_the_mean_is_named(base, spread):
    frame = base.assign(a=base.a * spread + 10_000)
    (finding,) = diagnose(Dataset(frame), Recipe(center=False))
    assert (finding.code, finding.columns) == ("uncentered", ("a",))
    assert "the mean" in finding.message and finding.fix(Recipe(center=False)) == Recipe()


@pytest.mark.parametrize("row", [0, 40, 199])
def test_under_differences_the_row_with_the_bad_cell_is_named(base, row):
    walks = base.cumsum()
    walks.loc[row, "b"] += 5_000
    (finding,) = found(walks, "outlier", Recipe(difference="difference"))
    assert finding.rows == (row,) and f"in row {row}," in finding.message


@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_a_relation_says_in_which_rows_it_holds(base, missing):
    frame = base.assign(total=base.a + base.b)
    frame.loc[:9, "a"] = np.nan
    (finding,) = found(frame, "linear-combination", Recipe(missing=missing))
    assert "total = a + b in the 190 rows without missing values" in finding.message


def test_findings_are_ranked_by_the_picture_and_not_by_the_weights(wine):
    frame = wine.assign(copy=0.8 * wine["proline"])
    frame.loc[5, "hue"] = 1_000
    findings = {finding.code: finding.effect for finding in diagnose(frame)}
    assert findings["duplicate"].angles["PC1"] > 30 > findings["outlier"].angles["PC1"]
    assert list(findings).index("outlier") < list(findings).index("duplicate")


def test_intensities_that_differ_in_loading_get_a_quotient_normalization():
    rng = np.random.default_rng(0)
    levels = np.exp(rng.normal(14, 2, 120) + rng.normal(0, 0.1, (24, 120)))
    table = pd.DataFrame(levels * rng.uniform(1, 3, (24, 1))).add_prefix("protein ")
    (finding,) = (each for each in diagnose(table) if each.code == "row-total")
    assert "loaded" in finding.message
    assert [type(step).__name__ for step in finding.fix(Recipe()).pipeline] == ["PQN"]
