from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.linear_model import LinearRegression

from pca_core import Dataset, Recipe, compare, fit
from pca_core.comparing.tracking import tracking
from pca_core.data.examples import example
from pca_core.uncertainty.sweep import sweep


def test_agreement_is_the_smaller_canonical_correlation_on_shared_rows(wine):
    wine.iloc[::9, 3] = np.nan
    data = Dataset(wine)
    result = sweep(data, Recipe())
    scores = [fit(data, entry.recipe).scores(2) for entry in result.entries[::4]]
    for (i, a), (j, b) in combinations(enumerate(scores), 2):
        a, b = a.align(b, "inner", axis=0)
        expected = np.cos(subspace_angles(a - a.mean(), b - b.mean())[0])
        assert result.agreement[4 * i, 4 * j] == pytest.approx(expected, abs=1e-5)


def test_recipes_in_one_group_give_the_same_picture_on_compare(wine):
    data = Dataset(wine)
    result = sweep(data, Recipe())
    fits = [fit(data, entry.recipe) for entry in result.entries]
    differing = sum(not compare(a, b).same_picture for a, b in combinations(fits, 2))
    assert result.headline.startswith(f"The picture differs in {differing} of the 105 pairs")
    assert result.headline.endswith("whether to scale.")
    for group in result.pictures:
        fits = [fit(data, result.entries[k].recipe) for k in group]
        assert all(compare(a, b).same_picture for a, b in combinations(fits, 2))


def test_it_says_what_always_holds_and_what_was_skipped(iris):
    assert "petal length (cm) and petal width (cm)" in sweep(Dataset(iris), Recipe()).always
    skipped = sweep(Dataset(iris - 2), Recipe()).skipped
    assert any(line.startswith("Log: ") and "at or below 0" in line for line in skipped)


def test_tracking_is_the_r_squared_of_a_regression():
    data = example("iris")
    fitted = fit(data, Recipe(exclude_columns=["sepal width (cm)"]))
    groups, amount = data.frame["species"].str.get_dummies(), data.frame[["sepal width (cm)"]]
    for name, x in (("species", groups), ("sepal width (cm)", amount)):
        for component, y in fitted.scores().items():
            expected = LinearRegression().fit(x, y).score(x, y)
            assert tracking(fitted).loc[name, component] == pytest.approx(expected)


def test_a_label_with_a_value_per_row_explains_nothing(iris):
    assert tracking(fit(Dataset(iris.assign(name=[f"r{i}" for i in range(150)])))).empty


def test_the_sweep_and_compare_agree_on_every_pair():
    data = example("counts")
    result = sweep(data, Recipe())
    fits = [fit(data, entry.recipe) for entry in result.entries]
    for (i, a), (j, b) in combinations(enumerate(fits), 2):
        assert result.same[i, j] == compare(a, b).same_picture
