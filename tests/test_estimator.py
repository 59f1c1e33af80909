"""A recipe as a scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pca_core import InputError, Recipe, fit, steps
from pca_core.estimator import Preprocessor

X, Y = load_wine(return_X_y=True, as_frame=True)
LOGGED = Recipe(steps=[steps.Log(), steps.Fill("mean")], scale="standard")


@parametrize_with_checks([Preprocessor(), Preprocessor(Recipe(missing="median", scale="standard"))])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_learns_from_the_training_rows_alone():
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    train, test = gappy[::2], gappy[1::2]
    peer = make_pipeline(FunctionTransformer(np.log), SimpleImputer(), StandardScaler()).fit(train)
    expected = peer.transform(test) * np.sqrt((len(train) - 1) / len(train))
    assert_allclose(Preprocessor(LOGGED).fit(train).transform(test), expected, atol=1e-12)


def test_it_cross_validates_like_scikit_learns_own_steps():
    ours = make_pipeline(Preprocessor(Recipe(transform="log")), PCA(2), LogisticRegression())
    peer = make_pipeline(FunctionTransformer(np.log), PCA(2), LogisticRegression())
    assert_allclose(cross_val_score(ours, X, Y), cross_val_score(peer, X, Y))


def test_it_gives_the_preprocessed_table_with_its_names():
    frame = X.assign(batch=np.resize(["a", "b"], len(X)))
    recipe = Recipe(steps=[steps.RegressOut("batch"), steps.MostVariable(3)], scale="pareto")
    expected = fit(frame, recipe).preprocessed()
    model = clone(Preprocessor(recipe).set_output(transform="pandas"))
    pd.testing.assert_frame_equal(model.fit_transform(frame), expected)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).transform(frame), expected)


def test_an_arrays_columns_get_scikit_learns_names():
    model = Preprocessor(Recipe(steps=[steps.MostVariable(2)])).fit(X.to_numpy())
    assert list(model.get_feature_names_out()) == ["x4", "x12"]


@pytest.mark.parametrize(
    "step",
    [steps.Fill("components"), steps.Quantile(), steps.RegressOut("batch"), StandardScaler()],
    ids=repr,
)
def test_it_does_not_keep_the_training_table(step):
    long = pd.concat([X] * 20, ignore_index=True).assign(batch=np.resize(["a", "b"], 20 * len(X)))
    saved = pickle.dumps(Preprocessor(Recipe(steps=[step])).fit(long))
    assert len(saved) < 8 * len(long)


@pytest.mark.parametrize(
    ("recipe", "named"),
    [
        (Recipe(exclude_rows=[3]), "exclude_rows"),
        (Recipe(keep_rows={"ash": ["2.43"]}), "keep_rows"),
        (Recipe(difference="difference"), "Difference"),
        (Recipe(missing_codes=[2.43]), "missing='drop'"),
    ],
)
def test_it_refuses_by_name_to_drop_rows(recipe, named):
    with pytest.raises(InputError, match=f"every row, and {named}"):
        Preprocessor(recipe).fit(X)


def test_it_refuses_to_drop_a_new_row():
    with pytest.raises(InputError, match=r"1 row with NaN \(1\)"):
        Preprocessor().fit(X).transform(X.head(3).replace(13.2, np.nan))


def test_indicator_columns_are_numbers_unless_a_step_names_them():
    frame = X[["ash", "hue"]].join(pd.get_dummies(Y, prefix="is"))
    expected = StandardScaler(with_std=False).fit_transform(frame)
    assert_allclose(Preprocessor().fit_transform(frame), expected, atol=1e-12)
    assert_allclose(Preprocessor().fit(frame).transform(frame), expected, atol=1e-12)
    model = Preprocessor(Recipe(steps=[steps.CenterWithin("is_0")])).fit(frame)
    assert list(model.get_feature_names_out()) == ["ash", "hue", "is_1", "is_2"]


@pytest.mark.parametrize("given", [pd.DataFrame, np.asarray])
def test_infinity_is_refused(given):
    model, infinite = Preprocessor(LOGGED).fit(given(X)), given(X.replace(13.2, np.inf))
    for method in (model.transform, model.fit):
        with pytest.raises(ValueError, match="infinity"):
            method(infinite)
