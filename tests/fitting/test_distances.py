"""T² and Q, for the fitted rows and for new ones."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA

import pca_core as pc

STANDARD = pc.Recipe(scale="standard")


def factors(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    return pd.DataFrame(signal + rng.normal(size=(rows, columns)))


@pytest.mark.parametrize("leading", [None, 3])
def test_new_rows_agree_with_scikit_learn(wine, leading):
    old, new = wine[::2], wine[1::2]
    scaled, scaled_new = (((each - old.mean()) / old.std()).to_numpy() for each in (old, new))
    reference = PCA(3).fit(scaled)
    scores = reference.transform(scaled_new)
    left = PCA().fit(scaled).explained_variance_[3:]
    n = len(old)
    table = pc.fit(old, STANDARD, n_components=leading).distances(new, n_components=3)
    expected = {
        "t2": (scores**2 / reference.explained_variance_).sum(axis=1),
        "t2_limit": 3 * (n + 1) * (n - 1) / (n * (n - 3)) * stats.f.ppf(0.99, 3, n - 3),
        "q": ((scaled_new - reference.inverse_transform(scores)) ** 2).sum(axis=1),
        "q_limit": left @ left / left.sum() * stats.chi2.ppf(0.99, left.sum() ** 2 / (left @ left)),
    }
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, new.index), rtol=1e-9)


def test_the_fitted_rows_have_the_same_distances_but_the_beta_limit(wine):
    fitted = pc.fit(wine, STANDARD)
    own, again = fitted.distances(n_components=2), fitted.distances(wine, n_components=2)
    pd.testing.assert_frame_equal(own.drop(columns="t2_limit"), again.drop(columns="t2_limit"))
    assert own["t2"].sum() == pytest.approx(2 * 177)
    assert own["t2_limit"].iloc[0] == pytest.approx(177**2 / 178 * stats.beta.ppf(0.99, 1, 87.5))


def test_each_limit_holds_99_percent_of_ordinary_new_rows():
    frame = factors(22_000, 12)
    with warnings.catch_warnings(action="error"):
        table = pc.fit(frame[:2_000]).distances(frame[2_000:], n_components=3)
    for name in ("t2", "q"):
        assert (table[name] > table[f"{name}_limit"]).mean() == pytest.approx(0.01, abs=0.005)


def test_few_rows_of_many_columns_warn_about_new_rows_only():
    frame = factors(107, 2_000)
    fitted = pc.fit(frame[:7])
    with pytest.warns(UserWarning, match=r"7 rows for 2,000 columns.*Q limit"):
        table = fitted.distances(frame[7:], n_components=2)
    assert (table["q"] > table["q_limit"]).mean() > 0.1
    with warnings.catch_warnings(action="error"):
        fitted.distances(n_components=2)


@pytest.mark.filterwarnings("ignore:The result is NaN")
def test_a_row_that_cannot_be_scored_and_a_limit_that_does_not_exist_are_nan(iris):
    new = iris.head(3).copy()
    new.iloc[1, 0] = np.nan
    table = pc.fit(iris).distances(new, n_components=4)
    assert table["t2"].isna().tolist() == [False, True, False]
    assert table["q_limit"].isna().all()


@pytest.mark.parametrize("size", [0, 5, 1.5])
def test_a_wrong_number_of_components_is_refused(iris, size):
    with pytest.raises(pc.InputError, match="component"):
        pc.fit(iris).distances(n_components=size)
