"""The routes for large tables: the leading components alone, and the refined plain SVD."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import pca_core as pc
from pca_core.data.examples import example
from pca_core.fitting.fit import Fit
from pca_core.inference import bootstrap
from pca_core.inference.unusual_rows import distances
from pca_core.numerics import svd
from tests.numerics.test_accuracy import HARD, exact_eigenvalues


def factors(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns)) + rng.normal(
        size=(rows, columns)
    )


def by_jacobi(table):
    """LAPACK's Jacobi SVD, which is accurate however the columns are scaled."""
    shifted = table - table[0]
    centered = linalg.helmert(len(table)) @ shifted
    matrix = centered if len(centered) >= centered.shape[1] else centered.T
    values, _, _, work, _, _ = linalg.lapack.dgejsv(matrix, joba=2, jobu=3, jobv=3, jobr=0, jobp=0)
    return (values * work[0] / work[1]) ** 2 / (len(table) - 1)


def leading(table, size, **recipe):
    return pc.fit(pc.Dataset(pd.DataFrame(table)), pc.Recipe(**recipe), n_components=size)


@pytest.fixture
def always_large(monkeypatch):
    monkeypatch.setattr("pca_core.fitting.fit._SMALL_OPERATIONS", 0)
    monkeypatch.setattr("pca_core.fitting.fit.decompose", None)


@pytest.mark.parametrize("rows", [4, 40])
@pytest.mark.parametrize("case", HARD)
def test_leading_eigenvalues_match_exact_arithmetic(case, rows, always_large):
    rng = np.random.default_rng(1)
    table = HARD[case](rng.normal(size=(rows, 4)) @ (np.eye(4) + 0.4), rng)
    size = min(rows - 2, 3)
    exact = np.array(exact_eigenvalues(table))
    result = leading(table, size)
    assert_allclose(result.eigenvalues, exact[:size], rtol=1e-9)
    assert_allclose(result.explained_variance_ratio, exact[:size] / exact.sum(), rtol=1e-9)
    assert_allclose(result.scores().var(), exact[:size], rtol=1e-6)


UNITS = {
    "alike": lambda p: np.ones(p),
    "from 1e-9 to 1e9": lambda p: np.logspace(-9, 9, p),
    "a few huge": lambda p: np.r_[1e9, 3e8, 1e5, 1e2, 1, np.full(p - 5, 1e-9)],
    "a staircase": lambda p: np.r_[np.logspace(9, -8, 12), np.full(p - 12, 1e-9)],
}


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize("shape", [(500, 400), (320, 900), (40, 20_000), (900, 850)], ids=str)
@pytest.mark.parametrize("units", UNITS)
def test_ten_components_are_accurate_in_any_shape_and_units(units, shape, offset, always_large):
    table = (factors(*shape) + offset) * UNITS[units](shape[1])
    result = leading(table, 10)
    expected = by_jacobi(table)[:10]
    assert_allclose(result.eigenvalues, expected, rtol=1e-9)
    assert_allclose(result.scores().var(), expected, rtol=1e-6)
    assert_allclose(result.eigenvectors.T @ result.eigenvectors, np.eye(10), atol=1e-9)


def test_tied_eigenvalues_are_all_found():
    columns = stats.ortho_group.rvs(400, random_state=0)
    rows = linalg.helmert(401).T
    singular = np.r_[[9.0] * 6, [5.0] * 3, np.linspace(4, 1, 391)]
    assert_allclose(leading(rows * singular @ columns, 10).eigenvalues, singular[:10] ** 2 / 400)


def test_a_low_rank_table_has_zeros_beyond_its_rank():
    rng = np.random.default_rng(0)
    result = leading(rng.normal(size=(400, 3)) @ rng.normal(size=(3, 500)), 5)
    assert result.rank == 3 and result.eigenvalues[3:].tolist() == [0, 0]
    assert result.explained_variance_ratio.sum() == pytest.approx(1)


@pytest.mark.parametrize("spread", [2, 4, 6])
@pytest.mark.parametrize("shape", [(201, 200), (200, 200)], ids=str)
def test_the_plain_svd_gives_every_eigenvalue_of_a_square_table(shape, spread, monkeypatch):
    monkeypatch.setattr(svd, "_rank_revealing", None)
    table = factors(*shape) * np.random.default_rng(0).permutation(np.logspace(0, spread, 200))
    assert_allclose(leading(table, None).eigenvalues, by_jacobi(table), rtol=1e-9)


@pytest.mark.parametrize("recipe", [{}, {"scale": "standard"}, {"center": False}], ids=str)
@pytest.mark.parametrize("shape", [(400, 320), (60, 9_000)], ids=str)
def test_leading_components_are_those_of_the_full_fit(shape, recipe):
    table = factors(*shape) + 1
    some, whole = leading(table, 4, **recipe), leading(table, None, **recipe)
    assert some.rank == 4
    assert_allclose(some.eigenvectors, whole.eigenvectors.iloc[:, :4], atol=1e-8)
    assert_allclose(some.explained_variance_ratio, whole.explained_variance_ratio[:4])
    assert_allclose(some.all_shares, whole.explained_variance_ratio, atol=1e-12)
    for size in (2, 4):
        assert distances(some, size).q_limit == pytest.approx(distances(whole, size).q_limit)
        assert_allclose(distances(some, size).table, distances(whole, size).table)


def test_a_few_rows_of_very_many_columns_get_all_components():
    table = factors(8, 64_000)
    singular = np.linalg.svd(table - table.mean(axis=0), compute_uv=False)
    assert_allclose(pc.fit(table).eigenvalues, singular[:7] ** 2 / 7)


def test_past_the_limit_only_the_leading_components_are_computed(monkeypatch):
    monkeypatch.setattr("pca_core.data.limits.MAX_WEIGHTS", 1_000_000)
    data = pc.Dataset(pd.DataFrame(factors(24, 50_001)))
    with pytest.raises(pc.InputError, match="n_components"):
        pc.fit(data)
    assert pc.fit(data, n_components=2).scores().shape == (24, 2)
    assert pc.diagnose(data)[0].effect.angles["PC1"] < 1e-3


def test_what_is_known_of_a_fit_does_not_depend_on_earlier_calls():
    rng = np.random.default_rng(0)
    fitted = Fit(pc.Dataset(rng.normal(size=(400, 20)) @ rng.normal(size=(20, 300))), pc.Recipe())
    before = fitted.most_components, fitted.components(3).sd.shape
    assert fitted.rank == 20
    assert (fitted.most_components, fitted.components(3).sd.shape) == before
    assert fitted.distances(n_components=20)["q_limit"].isna().all()


def test_a_findings_effect_still_has_every_component():
    data = pc.Dataset(pd.DataFrame(factors(400, 300)).assign(constant=1.0))
    effect = pc.diagnose(data)[0].effect
    assert len(effect.a.sd) == 10
    assert effect.a.rank == len(effect.angles) == len(effect.b.eigenvalues) == 300


def test_tails_give_numpys_quantiles(monkeypatch):
    monkeypatch.setattr(bootstrap, "_BUFFER_CELLS", 1)
    draws = np.random.default_rng(0).normal(size=(203, 7, 2))
    kept = bootstrap.Tails((7, 2), len(draws), 0.025)
    for draw in draws:
        kept.add(draw)
    assert_allclose(kept.interval(), np.quantile(draws, [0.025, 0.975], axis=0), rtol=1e-6)


def test_copies_are_found_among_very_many_columns():
    frame = pd.DataFrame(factors(30, 12_000)).add_prefix("x")
    frame = frame.assign(x7=-3 * frame.x11000 + 1, x9000=(frame.x5 * 2.54).round(2))
    found = {f.columns for f in pc.diagnose(pc.Dataset(frame)) if f.code == "duplicate"}
    assert found == {("x7", "x11000"), ("x5", "x9000")}


def test_an_equation_is_found_across_blocks_of_columns():
    frame = pd.DataFrame(factors(400, 200)).add_prefix("x")
    frame = frame.assign(x150=frame.x3 - 2 * frame.x70 + frame.x149)
    (found,) = [f for f in pc.diagnose(pc.Dataset(frame)) if f.code == "linear-combination"]
    assert set(found.columns) == {"x3", "x70", "x149", "x150"}


def test_chance_shares_of_many_columns_match_plain_shuffling():
    table = factors(30, 800) * np.logspace(0, 2, 800)
    rng = np.random.default_rng(5)
    centered = table - table.mean(axis=0)
    plain = [linalg.svdvals(rng.permuted(centered, axis=0))[:5] ** 2 for _ in range(300)]
    expected = np.quantile(plain, 0.95, axis=0) / np.sum(centered**2)
    assert_allclose(
        pc.stability(pc.Dataset(pd.DataFrame(table))).chance_shares[:5], expected, rtol=0.03
    )


def test_the_first_example_is_scikit_learns_iris(iris):
    assert_allclose(example("iris").frame[iris.columns], iris)


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_single_precision_gives_the_same_stability(scale, monkeypatch):
    table = factors(40, 600) + 1e6
    table[1:, :50] = 0 if scale == "standard" else 1e6
    results = []
    for cells in (0, np.inf):
        monkeypatch.setattr(bootstrap, "_SINGLE_PRECISION_CELLS", cells)
        results.append(pc.stability(pc.Dataset(pd.DataFrame(table)), pc.Recipe(scale=scale)))
    single, double = results
    assert not single.share_intervals.equals(double.share_intervals)
    assert_allclose(single.angle_limits[:3], double.angle_limits[:3], rtol=1e-3)
    assert_allclose(single.share_intervals, double.share_intervals, rtol=1e-3)
    assert_allclose(single.chance_shares, double.chance_shares, rtol=1e-3)
