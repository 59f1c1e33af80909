"""Yeo-Johnson on columns whose power is far from 1."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.preprocessing import PowerTransformer

from pca_core import Recipe, fit
from pca_core.steps import YeoJohnson

RECIPE = Recipe(steps=[YeoJohnson()], scale="standard")


@pytest.fixture
def fevers():
    rng = np.random.default_rng(0)
    temperature = (36.6 + rng.gamma(2, 0.5, 80)).round(1)
    return pd.DataFrame({"hot": temperature, "cold": -temperature[::-1], "x": rng.normal(size=80)})


def exact_z_scores(column):
    """The textbook form and its likelihood, with 120 digits."""
    with mpmath.workdps(120):
        x = [1 + mpmath.mpf(abs(value)) for value in column]

        def centered(power):
            y = [(value**power - 1) / power for value in x]
            mean = mpmath.fsum(y) / len(y)
            return [value - mean for value in y]

        def likelihood(power):
            variance = mpmath.fsum(centered(power), squared=True)
            return power * mpmath.fsum(map(mpmath.log, x)) - len(x) / 2 * mpmath.log(variance)

        y = centered(mpmath.findroot(lambda p: mpmath.diff(likelihood, p), -20, tol=1e-30))
        sd = mpmath.sqrt(mpmath.fsum(y, squared=True) / (len(y) - 1))
        return np.sign(column) * np.array([float(value / sd) for value in y])


def test_a_column_near_its_asymptote_keeps_its_digits(fevers):
    fitted = fit(fevers, RECIPE)
    assert fitted.rank == 3
    for name in ("hot", "cold"):
        assert_allclose(fitted.preprocessed()[name], exact_z_scores(fevers[name]), atol=1e-5)
    assert_allclose(fitted.reconstruct(), fevers, rtol=1e-9)


def test_new_rows_across_zero_keep_their_order(fevers):
    new = pd.DataFrame({"hot": [-2.0, 0, 5, 37, 41], "cold": -37, "x": 0})
    scores = fit(fevers[["hot"]], RECIPE).project(new)["PC1"]
    assert (np.diff(scores) > 0).all()


def test_ordinary_columns_get_what_scikit_learn_gives(iris):
    frame = iris.assign(signed=iris.iloc[:, 0] - 5.5, flat=2.0)
    ours = fit(frame, Recipe(steps=[YeoJohnson()], center=False)).preprocessed()
    assert_allclose(ours, PowerTransformer(standardize=False).fit_transform(frame), rtol=1e-5)


def test_the_output_that_scikit_learn_is_set_to_changes_nothing(fevers):
    fevers.iloc[3, 0] = np.nan
    recipe = RECIPE.replace(missing="neighbors")
    with sklearn.config_context(transform_output="pandas"):
        configured = fit(fevers, recipe).eigenvalues
    assert_allclose(configured, fit(fevers, recipe).eigenvalues)
