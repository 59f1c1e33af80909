import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from pca_core import Dataset, InputError, Recipe, fit, tipping_point
from pca_core.data.examples import example
from pca_core.data.names import Conversion, conversion
from pca_core.scenarios import SCENARIOS, overview, run, starting_table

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
    assert_allclose(a.column_shares, variances / variances.sum())

    cured = run("units", Dataset(petals), BOTH | {"factors": {"width": 1e7}})
    assert_allclose(cured.sides.fit("B").eigenvalues, STANDARDIZED, rtol=2e-9)
    assert cured.headline.endswith("standardizing cancels the units. The plots are identical.")


@pytest.mark.parametrize(("constants", "added"), [("one-hot", 3), ("tenth", 1)])
@pytest.mark.parametrize("on", [False, True])
def test_constants_add_exact_zeros(petals, constants, added, on):
    outcome = run("constants", Dataset(petals), dict.fromkeys(BOTH, on) | {"constants": constants})
    b = outcome.sides.fit("B")
    assert_allclose(b.eigenvalues[:2], STANDARDIZED if on else BASELINE, rtol=2e-9)
    assert b.eigenvalues[2:].tolist() == [0] * added
    assert not b.eigenvectors.iloc[2:, :2].any(axis=None)
    assert b.column_shares[list(outcome.altered)].tolist() == [0] * added
    assert "0% of the variance" in outcome.headline


def test_standardizing_inflates_a_trace_of_noise(petals):
    outcome = run("constants", Dataset(petals), BOTH | {"noise": 1e-9})
    assert outcome.sides.fit("B").eigenvalues.sum() == pytest.approx(3)
    assert "33.3% of the variance" in outcome.headline
    assert outcome.cure.startswith("Standardizing makes it worse")


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-6, 1e-3, 0.1])
def test_any_noise_of_a_link_is_one_of_two_choices(petals, noise):
    data, parameter = Dataset(petals), SCENARIOS["constants"].parameters[-1]
    assert run("constants", data, {"noise": noise}).settings["noise"] == noise
    offered = parameter.offered(data, noise)
    assert noise in offered
    assert list(offered.values()) == ["exactly constant", "nearly constant"]


def test_where_the_noise_was_the_widest_column_its_share_falls():
    narrow = pd.DataFrame(np.random.default_rng(1).normal(0, 0.01, (30, 99))).add_prefix("x")
    cure = run("constants", Dataset(narrow), {"noise": 0.1}).cure
    assert "worse" not in cure
    assert "falls from" in cure
    assert cure.endswith("to 1.0%.")


def test_a_copy_adds_weight_but_no_dimension(petals):
    outcome = run("copies", Dataset(petals), {})
    b = outcome.sides.fit("B")
    assert_allclose(b.eigenvalues, [5.6534178225, 0.038284119371, 0], rtol=1e-9)
    assert b.rank == 2
    assert_allclose(b.eigenvectors["PC3"], [-0.6246950476, 0, 0.7808688094], atol=1e-9)
    assert not b.scores()["PC3"].any()


def test_a_large_copy_is_not_said_to_count_twice(iris):
    outcome = run("copies", Dataset(iris), {"column": iris.columns[1], "factor": 10})
    variances = iris.var()
    share = 101 * variances.iloc[1] / (variances.sum() + 100 * variances.iloc[1])
    assert f"to {share:.1%}, and" in outcome.headline
    assert "twice" not in outcome.headline + outcome.answer


def test_the_covariance_of_z_scores_is_the_correlation_matrix(petals):
    outcome = run("matrices", Dataset(petals), {})
    assert_allclose(exhibit(outcome, "Covariance"), petals.cov())
    assert_allclose(exhibit(outcome, "Correlation"), petals.corr())
    assert outcome.titles == ("A: Covariance", "B: Correlation, standardized")
    assert f"is {petals.std().max() / petals.std().min():.3g} times" in outcome.aside
    assert overview("matrices", Dataset(petals), True).names == ("Correlation", "Correlation")


def test_a_flattened_cloud_is_not_called_the_same_picture(petals):
    outcome = run("units", example("iris-petals"), {})
    assert outcome.comparison.same_picture  # Two columns always span the same plane.
    assert outcome.headline.endswith("The cloud changes shape.")
    assert outcome.titles[1] == "B: petal length in mm, petal width in m"


def test_a_needle_along_another_column_is_not_called_the_same_picture():
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 2)) * [10, 1], columns=["x", "y"]
    )
    headline = run("units", Dataset(table), {"factors": {"y": 100}}).headline
    assert headline.endswith("The cloud changes shape.")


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
    assert outcome.headline.endswith("the extra component is empty. The pattern stays similar.")


def test_the_copy_opens_on_a_column_where_it_matters(wine):
    outcome = run("copies", Dataset(wine), BOTH)
    z = (wine - wine.mean()) / wine.std()
    copied = z.assign(copy=z[outcome.settings["column"]])
    a, b = (PCA(2, whiten=True).fit_transform(table) for table in (z, copied))
    assert np.linalg.svd(a.T @ b / (len(z) - 1), compute_uv=False)[-1] < 0.9
    assert "The picture changes" in outcome.headline


def test_without_centering_pc1_is_mostly_the_distance_from_the_origin(iris):
    scores = iris @ np.linalg.svd(iris)[2][0]
    offset = len(scores) * scores.mean() ** 2 / np.sum(scores**2)
    headline = run("centering", Dataset(iris), {}).headline
    assert f"{offset:.1%} of PC1" in headline
    assert "alike" not in headline
    assert "identical" in run("centering", Dataset(iris), {"origin": 1}).headline
    at_mean = run("centering", Dataset(iris), {"origin": 1, "standardize_b": True})
    assert "off center" not in at_mean.headline + at_mean.cure


def test_a_typo_that_hardly_turns_the_weights_wrecks_the_picture(wine):
    outcome = run("outlier", Dataset(wine), {})
    row = str(wine.index[0])
    assert outcome.comparison.turn < 1
    assert outcome.headline.endswith("The picture changes.")
    assert outcome.experiment.ringed == (row,)
    assert outcome.titles[1].endswith("1065 typed as 10650")
    matches = exhibit(outcome, "How well")["Match"]
    assert matches["Robust-scaled"] < 0.9 < matches["Standardized"]


def test_on_iris_the_log_replaces_pc2(iris):
    outcome = run("skew", Dataset(iris), {})
    assert_allclose(outcome.sides.fit("B").eigenvalues, PCA().fit(np.log(iris)).explained_variance_)
    assert outcome.headline.endswith("The picture changes.")


def test_that_no_row_survives_is_the_lesson(wine):
    outcome = run("gaps", Dataset(wine), {"share": 0.5, "method": "drop"})
    assert outcome.experiment.b.data.frame.dropna().empty
    assert outcome.headline.endswith("leaves nothing to plot: not one of the 178 rows is complete.")
    assert outcome.cure.startswith("Standardizing does not cure")


def test_dropping_rows_says_how_many_are_left(iris):
    outcome = run("gaps", Dataset(iris), {"method": "drop"})
    left = len(outcome.experiment.b.data.frame.dropna())
    assert f", {left} of 150 rows are left" in outcome.headline


def test_mean_fill_weakens_correlations_more_than_neighbors_do(iris):
    table = exhibit(run("gaps", Dataset(iris), {"share": 0.2}), "Every method")
    methods = [
        "Before blanking",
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
    for text in (outcome.headline, outcome.cure, outcome.answer):
        assert text.endswith(".")
        assert not re.search(r"\bnan\b|°", text)
    assert all(len(each.table) for each in outcome.exhibits)


def test_each_card_says_what_did_change(wine):
    shares = wine.var() / wine.var().sum()
    data = Dataset(wine)
    assert "takes over PC1" in overview("units", data, False).answer
    assert "0% of the variance" in overview("constants", data, False).answer
    assert f"rises from {1 / 13:.1%} to {2 / 14:.1%}" in (overview("copies", data, True).answer)
    assert f"proline holds {shares.proline:.1%}" in overview("matrices", data, False).answer


def test_the_note_counts_the_rows_that_missing_values_cost(iris):
    gappy = iris.copy()
    gappy.iloc[7:, 0] = np.nan
    assert "7 of 150 rows" in starting_table(Dataset(gappy), Recipe())[1]
    assert "filled" in starting_table(Dataset(gappy), Recipe(missing="mean"))[1]


def test_log1p_is_advised_only_where_it_works(iris):
    with pytest.raises(InputError, match="Choose log"):
        run("skew", Dataset(iris - iris.min()), {"transform": "log"})
    with pytest.raises(InputError, match="Try the Iris"):
        run("skew", Dataset(iris - 20), {})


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
    assert tipping_point(data, "sepal width (cm)") == pytest.approx(4.68891, abs=5e-6)


def test_a_search_that_ends_in_rounding_finds_no_tipping_point(wine):
    assert tipping_point(Dataset(wine), "proline", Recipe(normalize="snv")) is None


def test_a_column_that_was_not_logged_is_not_called_logged(wine):
    outcome = run("skew", Dataset(wine.assign(proline=wine.proline - 700)), {})
    assert "Not logged, for having values at or below 0: proline" in outcome.aside
    assert outcome.names[1] == "Partly logged"


def test_the_slider_moves_the_rescaled_column_until_another_is_chosen(wine):
    given = {"factors": {"hue": 10.0}}
    assert run("units", Dataset(wine), given).settings["column"] == "hue"
    assert run("units", Dataset(wine), given | {"column": "ash"}).settings["column"] == "ash"
