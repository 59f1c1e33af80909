import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from pca_core import Dataset, Recipe, fit, tipping_point
from pca_core.data.examples import example
from pca_core.diagnostics.tipping import tipping_words
from pca_core.teaching.scenarios import SCENARIOS, overview, run, starting_table

BOTH = {"standardize_a": True, "standardize_b": True}
BASELINE, STANDARDIZED = [3.6612380456, 0.0360460707], [1.9628654314, 0.0371345686]


def exhibit(outcome, title):
    return next(each.table for each in outcome.exhibits if each.title.startswith(title))


def test_units_change_the_unscaled_fit_only(petals):
    outcome = run("units", Dataset(petals), {})
    a, b = outcome.fits
    assert_allclose(a.eigenvalues, BASELINE, rtol=2e-9)
    assert_allclose(a.eigenvectors["PC1"], [0.9217776926, 0.3877188226], rtol=1e-9)
    assert_allclose(b.eigenvalues, [311.6278391, 4.2349632809e-06], rtol=1e-9)
    variances = petals.var()
    assert_allclose(
        exhibit(outcome, "Each column's share of the")["A"], variances / variances.sum()
    )

    cured = run("units", Dataset(petals), BOTH | {"factors": {"width": 1e7}})
    assert_allclose(cured.fits[1].eigenvalues, STANDARDIZED, rtol=2e-9)
    assert cured.takeaway.startswith("Both sides are the same, because")


@pytest.mark.parametrize(("constants", "added"), [("one-hot", 3), ("tenth", 1)])
@pytest.mark.parametrize("on", [False, True])
def test_constants_add_exact_zeros(petals, constants, added, on):
    outcome = run("constants", Dataset(petals), dict.fromkeys(BOTH, on) | {"constants": constants})
    b = outcome.fits[1]
    assert_allclose(b.eigenvalues[:2], STANDARDIZED if on else BASELINE, rtol=2e-9)
    assert b.eigenvalues[2:].tolist() == [0] * added
    assert not b.eigenvectors.iloc[2:, :2].any(axis=None)
    assert outcome.takeaway.startswith("Both sides are the same, because")


def test_standardizing_inflates_a_trace_of_noise(petals):
    outcome = run("constants", Dataset(petals), BOTH | {"noise": 1e-9})
    assert outcome.fits[1].eigenvalues.sum() == pytest.approx(3)
    assert "33.3% of the variance" in outcome.takeaway


def test_the_constants_of_digits_are_named():
    takeaway = run("constants", example("digits"), {}).takeaway
    assert "3 constants: pixel_0_0, pixel_4_0 and pixel_4_7" in takeaway


def test_a_copy_adds_weight_but_no_dimension(petals):
    outcome = run("copies", Dataset(petals), {})
    b = outcome.fits[1]
    assert_allclose(b.eigenvalues, [5.6534178225, 0.038284119371, 0], rtol=1e-9)
    assert b.rank == 2
    assert_allclose(b.eigenvectors["PC3"], [-0.6246950476, 0, 0.7808688094], atol=1e-9)
    assert not b.scores()["PC3"].any()
    assert_allclose(exhibit(outcome, "The null")["Weight"], [-0.6246950476, 0.7808688094])


def test_the_covariance_of_z_scores_is_the_correlation_matrix(petals):
    outcome = run("matrices", Dataset(petals), {})
    assert_allclose(exhibit(outcome, "Covariance"), petals.cov())
    assert_allclose(exhibit(outcome, "Correlation"), petals.corr())
    assert "noisy minor" in outcome.takeaway


def test_without_centering_pc1_points_at_the_mean(iris):
    takeaway = run("centering", Dataset(iris), {}).takeaway
    for part in ("1.9° from the direction of the mean", "42.4°", "96.5% of the sum of squares"):
        assert part in takeaway
    assert "the same" in run("centering", Dataset(iris), {"origin": 1}).takeaway


def test_robust_scaling_does_not_protect_from_a_typo(iris):
    turns = exhibit(run("outlier", Dataset(iris), {}), "How far")["Turn"]
    assert turns[["Unscaled", "Standardized", "Robust-scaled"]].round(1).tolist() == [
        68.7,
        7.8,
        47.9,
    ]


def test_a_log_cancels_units_and_log1p_does_not(wine):
    log, log1p = (run("skew", Dataset(wine), {"transform": t}) for t in ("log", "log1p"))
    assert_allclose(log.fits[1].eigenvalues, PCA().fit(np.log(wine)).explained_variance_)
    assert log.takeaway.endswith("by 0°.")
    assert not log1p.takeaway.endswith("by 0°.")


def test_mean_fill_weakens_correlations_more_than_neighbors_do(iris):
    table = exhibit(run("gaps", Dataset(iris), {"share": 0.2}), "Every method")
    complete, _, mean, _, neighbors, _ = table["Average absolute correlation"]
    assert complete == round(iris.corr().abs().to_numpy()[np.triu_indices(4, 1)].mean(), 2)
    assert complete - mean > 0.08 > abs(complete - neighbors)


def test_blanking_the_largest_values_keeps_the_smallest(iris):
    gappy = run("gaps", Dataset(iris), {"where": "largest"}).fits[1].data.frame
    assert_allclose(gappy.max(), np.sort(iris, axis=0)[134])


@pytest.mark.parametrize("key", SCENARIOS)
@pytest.mark.parametrize("table", ["iris", "wine", "digits", "spectra"])
def test_every_scenario_ends_in_a_sentence_on_every_example(key, table):
    outcome = run(key, example(table), {})
    assert outcome.takeaway.endswith(".") and "nan" not in outcome.takeaway
    assert all(len(each.table) for each in outcome.exhibits)


def test_the_overview_says_what_standardizing_cures(petals):
    verdicts = [overview(key, Dataset(petals))[1] for key, each in SCENARIOS.items() if each.core]
    assert [v.split()[0] for v in verdicts] == ["Yes.", "Nothing", "No.", "It"]


@pytest.mark.parametrize(
    ("table", "column", "factor"),
    [
        ("iris", "sepal width (cm)", 4.68891),
        ("iris", "petal length (cm)", 0.61104),
        ("wine", "proline", 0.04525),
    ],
)
def test_at_its_tipping_point_a_column_holds_half_of_pc1(table, column, factor, request):
    frame = request.getfixturevalue(table)
    point = tipping_point(Dataset(frame), column)
    assert point == pytest.approx(factor, abs=5e-6)
    weights = PCA(1).fit(frame.assign(**{column: frame[column] * point})).components_[0]
    assert pd.Series(weights, frame.columns)[column] ** 2 == pytest.approx(0.5)


def test_where_units_cannot_matter_there_is_no_tipping_point(petals):
    data = Dataset(petals.assign(constant=0.1))
    assert tipping_point(data, "constant") is None
    for recipe in (Recipe(scale="standard"), Recipe(transform="log")):
        assert tipping_point(data, "width", recipe) is None


def test_a_tipping_point_needs_no_row(iris, monkeypatch):
    data = Dataset(iris)
    fit(data)
    monkeypatch.setattr("pca_core.data.features.FeatureValues.read", None)
    point = tipping_point(data, "sepal width (cm)")
    assert (
        tipping_words("It", point) == "It would take over PC1 if its numbers were 4.7 times larger."
    )


def test_a_search_that_ends_in_rounding_finds_no_tipping_point(wine):
    assert tipping_point(Dataset(wine), "proline", Recipe(normalize="snv")) is None


def test_the_scenario_and_the_scaling_are_told_apart(petals):
    data, only_b = Dataset(petals), {"standardize_b": True}
    assert "rises from 85.0% to" in run("copies", data, only_b).takeaway
    gaps = run("gaps", data, only_b)
    assert exhibit(gaps, "Every method").iloc[2, 1] == round(gaps.facts.turn, 2)
    assert "no cell is blanked" in run("gaps", data, only_b | {"share": 0}).takeaway
    centering = run("centering", data, only_b)
    assert "4.2° from the centered PC1" in centering.takeaway
    assert "Separately, standardizing B turns its PC1" in centering.takeaway
    assert centering.comparison.names == ("In A", "In B")


def test_robust_scaling_is_blamed_only_where_it_fails(iris):
    faults = starting_table(example("wine-faults"), Recipe())[0]
    assert run("outlier", faults, {}).takeaway.endswith("0.1° under robust scaling.")
    assert "protects less" in run("outlier", Dataset(iris), {}).takeaway


def test_a_column_that_was_not_logged_is_not_called_logged(wine):
    outcome = run("skew", Dataset(wine.assign(proline=wine.proline - 700)), {})
    assert "Not logged, for having values at or below 0: proline" in outcome.takeaway
    assert "Logged," not in outcome.comparison.summary
