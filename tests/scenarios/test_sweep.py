"""Every position of a sweep is the PCA that scikit-learn finds for the rescaled table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from pca_core import Dataset, Recipe, fit
from pca_core.scenarios.sweep import MOST_ROWS, scaling_sweep, unit_sweep


def assert_is_pca_of(sweep, k, table):
    pca = PCA(2, svd_solver="full").fit(table)
    expected = pca.transform(table)[sweep.rows]
    expected *= np.sign(np.sum(expected * sweep.scores[k], axis=0))
    spread = expected.std(axis=0)
    assert_allclose(sweep.scores[k] / spread, expected / spread, atol=1e-7)
    assert_allclose(sweep.shares[k], pca.explained_variance_ratio_, rtol=1e-8)
    assert_allclose(sweep.column_shares.iloc[k], table.var() / table.var().sum(), rtol=1e-8)


def squared_weight(table, column):
    return PCA(1, svd_solver="full").fit(table).components_[0, table.columns.get_loc(column)] ** 2


def test_each_unit_factor_is_a_pca_with_the_other_factors_kept(wine):
    sweep = unit_sweep(fit(wine, Recipe(units={"alcohol": 1000, "ash": 10})), "alcohol")

    def at(exponent):
        return wine.assign(alcohol=wine["alcohol"] * 10**exponent, ash=wine["ash"] * 10)

    for k, exponent in enumerate(sweep.values):
        assert_is_pca_of(sweep, k, at(exponent))
    assert sweep.values[0] == 0 and sweep.values[sweep.start] == 3
    assert squared_weight(at(sweep.tipping), "alcohol") == pytest.approx(0.5)


def test_each_power_is_a_pca_and_the_middle_is_pareto_scaling(wine):
    sweep = scaling_sweep(fit(wine))
    for k, power in enumerate(sweep.values):
        assert_is_pca_of(sweep, k, wine / wine.std() ** power)
    assert list(sweep.values[::20]) == [0, 0.5, 1] and sweep.column == "proline"
    tipped = wine / wine.std() ** sweep.tipping
    assert squared_weight(tipped, "proline") == pytest.approx(0.5, abs=1e-4)


def test_standardizing_leaves_the_unit_slider_its_range_and_no_effect(wine):
    recipe = Recipe(units={"alcohol": 1000})
    sweep = unit_sweep(fit(wine, recipe.replace(scale="standard")), "alcohol")
    assert_allclose(sweep.values, unit_sweep(fit(wine, recipe), "alcohol").values)
    for k in range(len(sweep.values)):
        assert_is_pca_of(sweep, k, wine / wine.std())
    assert np.ptp(sweep.scores, axis=0).max() < 1e-9 and sweep.tipping is None


def test_a_sweep_starts_as_the_fit_is_drawn_and_never_flips(wine):
    shown = fit(wine.assign(proline=-wine["proline"]), Recipe(units={"alcohol": 100})).mirrored([0])
    sweep = unit_sweep(shown, "alcohol")
    assert_allclose(sweep.scores[sweep.start], shown.scores(2), atol=1e-8)
    assert (np.sum(sweep.scores[1:] * sweep.scores[:-1], axis=1) > 0).all()


def test_a_long_table_is_fitted_whole_and_scored_on_a_sample():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 3)) * [9, 3, 1]).add_prefix("c")
    sweep = scaling_sweep(fit(table))
    assert len(sweep.rows) == MOST_ROWS
    assert_is_pca_of(sweep, 20, table / table.std() ** 0.5)


def test_two_columns_only_draw_level_and_a_constant_keeps_no_share(petals):
    sweep = scaling_sweep(fit(Dataset(petals.assign(constant=2.5))))
    assert sweep.tipping is None
    assert_allclose(sweep.column_shares.iloc[-1], [0.5, 0.5, 0])
