"""The four public functions, and what a scenario says of the user's own table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from pca_core import Dataset, InputError, Recipe, fit, scenarios
from pca_core.data.examples import example
from pca_core.saving.analysis import Pin
from pca_core.saving.choices import Choices
from pca_core.scenarios import for_your_result, in_your_table, starting_recipe
from pca_core.steps.recipe import DEFAULT, STANDARDIZED


def test_the_classic_figures_on_iris_petals(petals):
    units = scenarios.unit_rescaling(petals)
    assert units.a.eigenvalues.tolist() == pytest.approx([3.661, 0.0360], rel=2e-3)
    assert units.b.eigenvalues["PC1"] == pytest.approx(311.6, abs=0.05)
    copied = scenarios.correlated_columns(petals).b.eigenvalues
    assert copied["PC1"] == pytest.approx(5.653, abs=5e-4)
    assert copied["PC3"] == 0
    assert scenarios.zero_variance(petals).b.column_shares.tolist()[2:] == [0, 0, 0]
    matrices = scenarios.covariance_vs_correlation(petals)
    for side, matrix in ((matrices.a, petals.cov()), (matrices.b, petals.corr())):
        assert_allclose(side.eigenvalues, np.linalg.eigvalsh(matrix)[::-1])


def test_arguments_are_not_limited_to_the_pages_menus(wine):
    c = scenarios.correlated_columns(wine, "hue", factor=-37, copies=4, standardize=(True, False))
    copied = wine.assign(**{f"c{k}": -37 * wine.hue for k in range(4)})
    assert_allclose(c.b.eigenvalues[:13], PCA(13).fit(copied).explained_variance_)
    assert c.a.eigenvalues.sum() == pytest.approx(13)
    c = scenarios.unit_rescaling(wine, {"ash": 123.0})
    variances = wine.assign(ash=123 * wine.ash).var()
    assert_allclose(c.b.column_shares, variances / variances.sum())
    c = scenarios.zero_variance(wine, 0.37, standardize=True)
    assert c.b.column_shares["animal"] == pytest.approx(1 / 14)


@pytest.mark.parametrize(
    "call",
    [
        lambda t: scenarios.unit_rescaling(t, {"absent": 2}),
        lambda t: scenarios.unit_rescaling(t, {"hue": 0}),
        lambda t: scenarios.zero_variance(t, -1),
        lambda t: scenarios.zero_variance(t, standardize="yes"),
        lambda t: scenarios.zero_variance(t, standardize=(True,)),
        lambda t: scenarios.correlated_columns(t, "absent"),
        lambda t: scenarios.correlated_columns(t, copies=0),
    ],
)
def test_a_bad_argument_is_refused(wine, call):
    with pytest.raises(InputError):
        call(wine)


def test_an_altered_table_keeps_its_labels_and_missing_values(wine):
    table = wine.assign(copy=np.resize(["a", "b"], len(wine)))
    table.iloc[0, 0] = np.nan
    c = scenarios.correlated_columns(table, "hue", noise=0.1)
    assert c.b.data.labels == ("copy",)
    assert c.n_shared_rows == c.b.n_rows == len(wine) - 1


def test_the_column_shares_are_those_after_preprocessing(wine):
    variances = (np.log(wine) / np.log(wine).std() ** 0.5).var()
    shares = fit(wine, Recipe(transform="log", scale="pareto")).column_shares
    pd.testing.assert_series_equal(shares, variances / variances.sum(), check_names=False)


def test_the_line_on_your_table_reads_the_findings(wine):
    data = Dataset(wine)
    share = wine.proline.var() / wine.var().sum()
    assert f"proline holds {share:.1%}" in in_your_table("units", data, STANDARDIZED)
    assert "magnesium" in in_your_table("units", data, Recipe(exclude_columns=["proline"]))
    assert "find no" in in_your_table("copies", data, DEFAULT)
    assert "hue and again" in in_your_table("copies", Dataset(wine.assign(again=wine.hue)), DEFAULT)
    assert "pixel_0_0" in in_your_table("constants", example("digits"), DEFAULT)
    assert not in_your_table("skew", data, DEFAULT)


def test_the_line_on_your_result_uses_its_whole_recipe(wine):
    def said(recipe):
        return for_your_result("units", Dataset(wine), recipe, {"factors": {"alcohol": 1000}})

    assert said(STANDARDIZED) == ("Your result on Compare is standardized, so it would not change.")
    assert said(Recipe(transform="log")).endswith("would not change.")
    assert said(DEFAULT).endswith("would change.")


def test_a_pin_starts_from_b_unless_it_was_made_from_a():
    choices = Choices(b=Recipe(exclude_columns=["x"]))
    new = Pin("new", choices, "units", {"standardize_a": True})
    assert Pin.from_document(new.document()) == new
    assert starting_recipe(choices, new.settings) == choices.b
    old = Pin.from_document(new.document() | {"settings": {}})
    assert starting_recipe(choices, old.settings) == choices.a
    assert Pin.from_document(old.document()) == old


def test_a_summary_names_each_cause_once(wine):
    assert scenarios.unit_rescaling(wine).causes == ("using other units",)
    both = scenarios.unit_rescaling(wine, standardize=(False, True))
    assert both.causes == ("using other units", "standardizing")
