import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from pca_core import Dataset, Recipe, fit, tipping_point
from pca_core.data.examples import example
from pca_core.data.names import Conversion, conversion
from pca_core.diagnostics.tipping import tipping_words
from pca_core.scenarios import SCENARIOS, overview, run

BOTH = {"standardize_a": True, "standardize_b": True}
BASELINE, STANDARDIZED = [3.6612380456, 0.0360460707], [1.9628654314, 0.0371345686]


def exhibit(outcome, title):
    return next(each.table for each in outcome.exhibits if each.title.startswith(title))


def test_units_change_the_unscaled_fit_only(petals):
    outcome = run("units", Dataset(petals), {})
    a, b = outcome.sides.fits.values()
    assert_allclose(a.eigenvalues, BASELINE, rtol=2e-9)
    assert_allclose(a.eigenvectors["PC1"], [0.9217776926, 0.3877188226], rtol=1e-9)
    assert_allclose(b.eigenvalues, [311.6278391, 4.2349632809e-06], rtol=1e-9)
    variances = petals.var()
    assert_allclose(
        exhibit(outcome, "Each column's share of the")["A"], variances / variances.sum()
    )

    cured = run("units", Dataset(petals), BOTH | {"factors": {"width": 1e7}})
    assert_allclose(cured.sides.fit("B").eigenvalues, STANDARDIZED, rtol=2e-9)
    assert cured.headline == "Using other units changes nothing: both plots are the same."


@pytest.mark.parametrize(("constants", "added"), [("one-hot", 3), ("tenth", 1)])
@pytest.mark.parametrize("on", [False, True])
def test_constants_add_exact_zeros(petals, constants, added, on):
    outcome = run("constants", Dataset(petals), dict.fromkeys(BOTH, on) | {"constants": constants})
    b = outcome.sides.fit("B")
    assert_allclose(b.eigenvalues[:2], STANDARDIZED if on else BASELINE, rtol=2e-9)
    assert b.eigenvalues[2:].tolist() == [0] * added
    assert not b.eigenvectors.iloc[2:, :2].any(axis=None)
    assert outcome.headline.startswith("Adding")
    assert outcome.headline.endswith("changes nothing: both plots are the same.")


def test_standardizing_inflates_a_trace_of_noise(petals):
    outcome = run("constants", Dataset(petals), BOTH | {"noise": 1e-9})
    assert outcome.sides.fit("B").eigenvalues.sum() == pytest.approx(3)
    assert outcome.explanation.endswith("rises from under 0.1% to 33.3%.")
    assert outcome.cure.startswith("No, the reverse")


def test_where_the_noise_was_the_widest_column_its_share_falls():
    narrow = pd.DataFrame(np.random.default_rng(1).normal(0, 0.01, (30, 99))).add_prefix("x")
    explanation = run("constants", Dataset(narrow), {"noise": 0.1}).explanation
    assert "falls from" in explanation
    assert explanation.endswith("to 1.0%.")


def test_the_constants_of_digits_are_named():
    explanation = run("constants", example("digits"), {}).explanation
    assert "3 constants: pixel_0_0, pixel_4_0 and pixel_4_7" in explanation


def test_a_copy_adds_weight_but_no_dimension(petals):
    outcome = run("copies", Dataset(petals), {})
    b = outcome.sides.fit("B")
    assert_allclose(b.eigenvalues, [5.6534178225, 0.038284119371, 0], rtol=1e-9)
    assert b.rank == 2
    assert_allclose(b.eigenvectors["PC3"], [-0.6246950476, 0, 0.7808688094], atol=1e-9)
    assert not b.scores()["PC3"].any()
    assert_allclose(exhibit(outcome, "The null")["Weight"], [-0.6246950476, 0.7808688094])


def test_the_covariance_of_z_scores_is_the_correlation_matrix(petals):
    outcome = run("matrices", Dataset(petals), {})
    assert_allclose(exhibit(outcome, "Covariance"), petals.cov())
    assert_allclose(exhibit(outcome, "Correlation"), petals.corr())
    assert outcome.titles == (
        "A: Covariance matrix, unscaled",
        "B: Correlation matrix, standardized",
    )


def test_a_flattened_cloud_is_not_called_the_same_picture(petals):
    outcome = run("units", example("iris-petals"), {})
    assert outcome.comparison.same_picture  # Two columns always span the same plane.
    assert outcome.headline.endswith("but B squeezes them onto a line.")
    assert outcome.experiment.brief == "New units: petal length in mm, petal width in m"


def test_a_needle_along_another_column_is_not_called_the_same_picture():
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 2)) * [10, 1], columns=["x", "y"]
    )
    headline = run("units", Dataset(table), {"factors": {"y": 100}}).headline
    assert headline.endswith("the axes turn, and the cloud is stretched differently.")


@pytest.mark.parametrize(
    ("column", "factor", "expected"),
    [
        ("length (cm)", 10, ("length", "cm", "mm")),
        ("bill_length_mm", 0.001, ("bill_length", "mm", "m")),
        ("mass [kg]", 1000, ("mass", "kg", "g")),
        ("length (mm)", 100, None),
        ("alcohol", 1000, None),
        ("rate_m", 100, None),
        ("price_per_kg", 1000, None),
        ("dose_mg_kg", 1000, None),
        ("area (sq cm)", 10, None),
    ],
)
def test_a_unit_is_named_only_if_it_is_the_columns_own(column, factor, expected):
    assert conversion(column, factor) == (expected and Conversion(*expected))


def test_a_copy_that_only_turns_the_weights_keeps_the_picture(wine):
    outcome = run("copies", Dataset(wine), {"column": "proline"})
    assert outcome.comparison.turn == pytest.approx(np.degrees(np.arctan(0.8)), abs=0.1)
    assert "keeps the picture" in outcome.headline
    assert "counts the column twice, and adds an empty component" in outcome.experiment.done


def test_the_copy_opens_on_a_column_where_it_matters(wine):
    outcome = run("copies", Dataset(wine), BOTH)
    z = (wine - wine.mean()) / wine.std()
    copied = z.assign(copy=z[outcome.settings["column"]])
    a, b = (PCA(2, whiten=True).fit_transform(table) for table in (z, copied))
    assert np.linalg.svd(a.T @ b / (len(z) - 1), compute_uv=False)[-1] < 0.9
    assert "changes the picture" in outcome.headline


def test_without_centering_pc1_is_mostly_the_distance_from_the_origin(iris):
    scores = iris @ np.linalg.svd(iris)[2][0]
    offset = len(scores) * scores.mean() ** 2 / np.sum(scores**2)
    assert f"{offset:.1%} is just" in run("centering", Dataset(iris), {}).explanation
    assert "changes nothing" in run("centering", Dataset(iris), {"origin": 1}).headline
    at_mean = run("centering", Dataset(iris), {"origin": 1, "standardize_b": True})
    assert "off center" not in at_mean.headline + at_mean.cure


def test_a_typo_that_hardly_turns_the_weights_wrecks_the_picture(wine):
    outcome = run("outlier", Dataset(wine), {})
    row = str(wine.index[0])
    assert outcome.comparison.turn < 1
    assert outcome.headline.endswith(f"comes mostly from row {row} in B.")
    assert outcome.explanation.endswith("correlate 0.46.")
    assert outcome.experiment.ringed == (row,)
    assert outcome.experiment.done.endswith("reads 10650 instead of 1065.")
    matches = exhibit(outcome, "How well")["Match"]
    assert matches["Robust-scaled"] < 0.9 < matches["Standardized"]


def test_on_iris_the_log_replaces_pc2(iris):
    outcome = run("skew", Dataset(iris), {})
    assert_allclose(outcome.sides.fit("B").eigenvalues, PCA().fit(np.log(iris)).explained_variance_)
    assert outcome.headline.startswith("The logarithm changes the picture: the order across holds")


def test_that_no_row_survives_is_the_lesson(wine):
    outcome = run("gaps", Dataset(wine), {"share": 0.5, "method": "drop"})
    assert outcome.experiment.b.data.frame.dropna().empty
    assert outcome.headline.endswith("leaves nothing to plot: not one of the 178 rows is complete.")
    assert outcome.cure.startswith("No")


def test_dropping_rows_says_how_many_are_left(iris):
    outcome = run("gaps", Dataset(iris), {"method": "drop"})
    left = len(outcome.experiment.b.data.frame.dropna())
    assert f": {left} of 150 rows are left" in outcome.headline


def test_mean_fill_weakens_correlations_more_than_neighbors_do(iris):
    table = exhibit(run("gaps", Dataset(iris), {"share": 0.2}), "Every method")
    methods = [
        "Complete table",
        "Missing values filled with the mean",
        "Missing values filled from similar rows",
    ]
    complete, mean, neighbors = table.loc[methods, "Average absolute correlation"]
    assert complete == round(iris.corr().abs().to_numpy()[np.triu_indices(4, 1)].mean(), 2)
    assert complete - mean > 0.08 > abs(complete - neighbors)


def test_blanking_the_largest_values_keeps_the_smallest(iris):
    gappy = run("gaps", Dataset(iris), {"where": "largest"}).sides.fit("B").data.frame
    assert_allclose(gappy.max(), np.sort(iris, axis=0)[134])


@pytest.mark.parametrize("key", SCENARIOS)
@pytest.mark.parametrize("table", ["iris", "wine", "digits", "spectra"])
def test_every_scenario_ends_in_a_sentence_on_every_example(key, table):
    outcome = run(key, example(table), {})
    for text in (outcome.headline, *(text for _, text in outcome.lines)):
        assert text.endswith(".")
        assert not re.search(r"\bnan\b|°", text)
    assert all(len(each.table) for each in outcome.exhibits)


def test_the_overview_says_what_standardizing_cures(wine):
    data, core = Dataset(wine), [key for key, each in SCENARIOS.items() if each.core]
    assert [[overview(key, data, on).answer for on in (False, True)] for key in core] == [
        ["The picture changes.", "Cured: the two plots are the same."],
        [
            "Nothing changes: the two plots are the same.",
            "Nothing to cure: the two plots are still the same.",
        ],
        ["The picture holds.", "Made worse: now the picture changes."],
        ["The picture changes.", "Cured: the two plots are the same."],
    ]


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


def test_a_column_that_was_not_logged_is_not_called_logged(wine):
    outcome = run("skew", Dataset(wine.assign(proline=wine.proline - 700)), {})
    assert "Not logged, for having values at or below 0: proline" in outcome.experiment.done
    assert outcome.names[1] == "Partly logged"
