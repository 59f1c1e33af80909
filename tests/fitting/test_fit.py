import gc
import json
import pickle
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import pca_core as pc
from pca_core.steps.scalings import SCALINGS


def reference(name):
    return json.loads((Path(__file__).parents[1] / "reference" / f"{name}.json").read_text())


def fitted(frame, **recipe):
    return pc.fit(pc.Dataset(frame), pc.Recipe(**recipe))


@pytest.mark.parametrize("name", ["iris", "wine"])
@pytest.mark.parametrize(
    "case", ["none", "standard", "pareto", "range", "robust", "uncentred", "log_unscaled"]
)
def test_it_matches_r(request, name, case):
    special = {"uncentred": {"center": False}, "log_unscaled": {"transform": "log"}}
    expected = reference(name)[case] if case in special else reference(name)["by_scale"][case]
    result = fitted(request.getfixturevalue(name), **special.get(case, {"scale": case}))
    assert_allclose(result.eigenvalues, expected["eigenvalues"], rtol=1e-9)
    assert_allclose(result.eigenvectors["PC1"], expected["pc1"], atol=1e-9)
    assert_allclose(result.eigenvectors["PC2"], expected["pc2"], atol=1e-9)
    assert_allclose(result.scores().iloc[0, :2], expected["first_row_scores"], rtol=1e-9)


@pytest.mark.parametrize("shape", [(300, 8), (30_000, 40), (12, 40), (9, 9)])
def test_it_matches_scikit_learn(shape):
    table = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 3, shape[1]) + 5
    result = fitted(pd.DataFrame(table))
    size = min(shape[0] - 1, shape[1])
    oracle = PCA(size, svd_solver="full").fit(table)
    assert list(result.eigenvalues.index) == [f"PC{k + 1}" for k in range(size)]
    assert_allclose(result.eigenvalues, oracle.explained_variance_, rtol=1e-9)
    assert_allclose(result.explained_variance_ratio, oracle.explained_variance_ratio_, rtol=1e-9)
    assert_allclose(result.scores(), oracle.transform(table), atol=1e-8)


def test_standardized_loadings_are_correlations_with_the_scores(iris):
    loadings = fitted(iris, scale="standard").loadings["PC1"].abs()
    assert_allclose(loadings, reference("iris")["standardized"]["abs_correlation_pc1"], rtol=1e-9)


@pytest.mark.parametrize("scale", SCALINGS)
@pytest.mark.parametrize("value", [0.0, 0.1, 1e9 + 0.1])
def test_a_constant_column_gets_no_weight(petals, scale, value):
    result = fitted(petals.assign(flat=value), scale=scale)
    assert result.rank == 2
    assert result.eigenvalues["PC3"] == 0
    assert list(result.eigenvectors.loc["flat"]) == [0, 0, 1]
    assert_allclose(result.eigenvalues[:2], fitted(petals, scale=scale).eigenvalues, rtol=1e-12)


def test_a_copy_adds_a_null_direction(petals):
    result = fitted(petals.assign(copy=0.8 * petals.length))
    assert result.rank == 2
    assert_allclose(result.eigenvalues, [5.6534178225, 0.038284119371, 0], rtol=1e-9)
    assert_allclose(result.eigenvectors["PC3"], [-0.6246950476, 0, 0.7808688094], atol=1e-9)
    assert (result.scores()["PC3"] == 0).all()


def test_tied_weights_make_the_first_column_positive(petals):
    for frame in (petals, petals.iloc[:, ::-1]):
        assert (fitted(frame, scale="standard").eigenvectors.iloc[0] > 0).all()


def test_robust_scaling_falls_back_when_the_middle_half_is_flat(petals):
    frame = petals.assign(rare=[1.0] * 5 + [0.0] * 145)
    result = fitted(frame, scale="robust")
    assert result.preprocessed()["rare"].std() == pytest.approx(1)
    assert "rare" in result.notes[0]


def test_one_feature_and_two_rows():
    assert list(fitted(pd.DataFrame({"x": [1, 2, 6]})).eigenvalues) == pytest.approx([7])
    assert list(fitted(pd.DataFrame({"x": [0, 3], "y": [0, 4]})).eigenvalues) == pytest.approx(
        [12.5]
    )


def test_nullable_types_odd_names_and_repeated_rows():
    frame = pd.DataFrame(
        {0: pd.array([1, None, 3, 7], "Int64"), (1, 2): [2, 1, 5, 4], "ok": [True, False] * 2},
        index=["a", "a", "b", "a"],
    )
    before = frame.copy()
    data = pc.Dataset(frame)
    result = pc.fit(data, pc.Recipe(units={0: 1}))
    assert data.features == ("0", "(1, 2)")
    assert list(result.scores().index) == ["a", "b", "a (3)"]
    assert "row names" in data.notes[0]
    assert_allclose(result.eigenvalues, np.linalg.eigvalsh(np.cov([[1, 3, 7], [2, 5, 4]]))[::-1])
    pd.testing.assert_frame_equal(frame, before)


def test_changing_the_frame_afterwards_does_not_change_the_dataset(iris):
    data, expected = pc.Dataset(iris), iris.var().sum()
    iris.iloc[0, 0] = 1e6
    assert pc.fit(data).eigenvalues.sum() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("columns", "recipe", "mentions"),
    [
        ({"x": ["a", "b"]}, {}, "numeric"),
        ({"x": [1, None, 3], "y": [None, 2, 3]}, {}, "two complete rows"),
        ({"x": [1]}, {}, "two rows"),
        ({"x": [0.1] * 3, "y": [2] * 3}, {}, "constant"),
        ({"x": [1, 2]}, {"exclude_columns": ["z"]}, "names z, but the table has no such"),
        ({"x": [1, 2]}, {"exclude_columns": ["x"]}, "No column is left"),
        ({"x": [1, 2]}, {"exclude_rows": ["q"]}, "no row named q"),
        ({"x": [1, 2]}, {"units": {"z": 2}}, "names z, but the table has no such"),
        ({"x": [1, 2]}, {"units": {"x": 0}}, "positive"),
        ({"x": [1, 2]}, {"units": {"x": float("nan")}}, "finite"),
        ({"x": [1, 2]}, {"scale": "zscore"}, "'standard'"),
        ({"x": [1e200, 2e200]}, {}, "too large"),
    ],
)
def test_bad_input_names_its_cause(columns, recipe, mentions):
    with pytest.raises(pc.InputError, match=mentions):
        fitted(pd.DataFrame(columns), **recipe)


def test_a_recipe_is_frozen_hashable_and_detached_from_its_arguments():
    units, excluded = {"x": 2}, ["y"]
    recipe = pc.Recipe(units=units, exclude_columns=excluded)
    units["x"], excluded[0] = 3, "z"
    assert {recipe: 1}[pc.Recipe(units={"x": 2.0}, exclude_columns=("y",))] == 1
    assert pickle.loads(pickle.dumps(recipe)) == recipe
    assert repr(recipe) == "Recipe(exclude_columns=('y',), units={'x': 2.0})"
    with pytest.raises(TypeError):
        recipe.units["x"] = 5
    with pytest.raises(AttributeError):
        recipe.scale = "standard"


def test_a_toggle_reads_no_row(wine, monkeypatch):
    recipe = pc.Recipe(scale="pareto", units={"ash": 9}, center=False)
    expected = pc.fit(wine).scores()["PC1"].corr(pc.fit(wine, recipe).scores()["PC1"])
    data = pc.Dataset(wine)
    first = pc.fit(data)
    monkeypatch.setattr("pca_core.data.features.FeatureValues.read", None)
    result = pc.compare(first, pc.fit(data, recipe))
    assert result.score_correlations.loc["PC1", "PC1"] == pytest.approx(expected)


def test_a_summary_reads_only_a_sample_of_a_long_table(wine, monkeypatch):
    data = pc.Dataset(pd.concat([wine] * 300, ignore_index=True))
    first = pc.fit(data)
    read, sizes = type(data.numbers).read, []

    def counted(*args):
        sizes.append(len(values := read(*args)))
        return values

    monkeypatch.setattr(type(data.numbers), "read", counted)
    assert "proline" in pc.compare(first, pc.fit(data, pc.Recipe(scale="standard"))).summary
    assert sum(sizes) < data.n_rows / 5


def test_large_tables_that_differ_in_one_cell_share_no_result():
    first = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 3)))
    second = first.copy()
    second.iloc[54_321, 1] = 1_000
    tables = pc.Dataset(first), pc.Dataset(second)
    assert tables[0].fingerprint != tables[1].fingerprint
    for data, frame in zip(tables, (first, second), strict=True):
        assert pc.fit(data).eigenvalues.sum() == pytest.approx(frame.var().sum())


def test_caches_are_bounded(iris):
    data = pc.Dataset(iris)
    fits = [weakref.ref(pc.fit(data, pc.Recipe(exclude_rows=[k]))) for k in range(100)]
    gc.collect()
    assert sum(fitted() is not None for fitted in fits) <= 12
