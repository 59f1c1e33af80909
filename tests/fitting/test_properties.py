import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import pca_core as pc
from pca_core.steps.scalings import SCALINGS

scales = st.sampled_from(list(SCALINGS))


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = draw(st.integers(3, 30)), draw(st.integers(1, 9))
    table = rng.normal(size=(rows, columns)) * 10 ** rng.uniform(-2, 2, columns) + rng.normal(
        size=columns
    )
    frame = pd.DataFrame(table).add_prefix("x")
    if draw(st.booleans()):
        frame["copy"] = frame["x0"] * 3
    if draw(st.booleans()):
        frame["flat"] = 0.1
    return frame


def fitted(frame, scale="none", **recipe):
    return pc.fit(pc.Dataset(frame), pc.Recipe(scale=scale, **recipe))


@given(tables(), scales)
def test_row_and_column_order_change_nothing(table, scale):
    shuffled = table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    a, b = fitted(table, scale), fitted(shuffled, scale)
    assert a.rank == b.rank
    assert_allclose(a.eigenvalues, b.eigenvalues, rtol=1e-8)
    assert pc.compare(a, b).change < 1e-3


@given(tables(), st.lists(st.floats(-9, 9), min_size=11, max_size=11))
def test_standardizing_cancels_any_change_of_units(table, exponents):
    units = {name: 10**e for name, e in zip(table, exponents, strict=False)}
    expected = fitted(table, "standard").eigenvalues
    assert_allclose(fitted(table, "standard", units=units).eigenvalues, expected, rtol=1e-8)
    assert_allclose(fitted(table * pd.Series(units), "standard").eigenvalues, expected, rtol=1e-8)


@given(tables())
def test_eigenvalues_sum_to_the_total_variance(table):
    assert_allclose(fitted(table).eigenvalues.sum(), table.var().sum(), rtol=1e-10)


@given(tables(), scales)
def test_scores_are_uncorrelated_and_weights_orthonormal(table, scale):
    result = fitted(table, scale)
    scores = result.scores(result.rank) / np.sqrt(result.eigenvalues[: result.rank])
    assert_allclose(scores.cov(), np.eye(result.rank), atol=1e-7)
    weights = result.eigenvectors.to_numpy()
    assert_allclose(weights.T @ weights, np.eye(weights.shape[1]), atol=1e-9)


@given(tables(), scales, st.booleans())
def test_all_components_reconstruct_the_table(table, scale, center):
    result = fitted(table, scale, center=center, units={"x0": 7})
    assert_allclose(result.reconstruct(), table, atol=1e-8)


@given(tables(), scales)
def test_a_fit_compared_with_itself_shows_no_change(table, scale):
    comparison = pc.compare(fitted(table, scale), fitted(table, scale))
    assert (comparison.angles < 1e-6).all()
    assert abs(comparison.rv - 1) < 1e-9
    assert comparison.summary.startswith("Both sides are the same.")


@given(tables(), scales, st.booleans(), st.sampled_from(["none", "center"]), st.integers(1, 12))
def test_the_leading_components_are_those_of_the_whole_fit(table, scale, center, normalize, k):
    recipe = pc.Recipe(scale=scale, center=center, normalize=normalize)
    data = pc.Dataset(table.assign(last=np.arange(len(table)) ** 2))
    leading = pc.fit(data, recipe, n_components=k)
    values = pc.fit(data, recipe).preprocessed().to_numpy()
    singular = np.linalg.svd(values, compute_uv=False)[: min(k, len(values) - center)]
    assert_allclose(leading.eigenvalues, singular**2 / (len(values) - 1), rtol=1e-7, atol=1e-15)
    assert_allclose(leading.explained_variance_ratio, singular**2 / np.sum(values**2), atol=1e-9)
