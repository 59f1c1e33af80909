"""Badly scaled tables, against exact cross-products and 120-digit eigenvalues."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pca_core as pc


def exact_eigenvalues(table, standardize=False, center=True):
    n, columns, scales = len(table), [], []
    for column in table.T:
        mantissas, exponents = np.frexp(column)
        lowest = int(exponents.min())
        whole = (mantissas * 2.0**53).astype(np.int64).astype(object)
        columns.append(whole << (exponents - lowest).astype(object))
        scales.append(lowest - 53)
    with mpmath.workdps(120):
        sums, size = [column.sum() * center for column in columns], len(columns)
        matrix = mpmath.zeros(size)
        for i in range(size):
            for j in range(i + 1):
                product = n * columns[i].dot(columns[j]) - sums[i] * sums[j]
                matrix[i, j] = matrix[j, i] = (
                    mpmath.ldexp(product, scales[i] + scales[j]) / n / (n - 1)
                )
        if standardize:
            inverse = mpmath.diag([1 / mpmath.sqrt(matrix[i, i]) for i in range(size)])
            matrix = inverse * matrix * inverse
        return sorted((float(v) for v in mpmath.eigsy(matrix, eigvals_only=True)), reverse=True)


def near_sum(x, rng):
    return np.column_stack([x, x[:, 0] + x[:, 1] + 1e-4 * rng.normal(size=len(x))])


HARD = {
    "offset": lambda x, rng: x + 1e9,
    "timestamp": lambda x, rng: np.column_stack([x, 1.7e12 + 1000.0 * np.arange(len(x))]),
    "units": lambda x, rng: x * [1e-9, 1e9, 1e-3, 1e3],
    "near sum": near_sum,
    "near sum, offset": lambda x, rng: near_sum(x, rng) + 1e9,
    "near sum, units": lambda x, rng: near_sum(x, rng) * [1e9, 1e-9, 1, 1e4, 1e-5],
}


@pytest.mark.parametrize("rows", [40, 200_000])
@pytest.mark.parametrize("case", HARD)
def test_every_eigenvalue_is_accurate(case, rows):
    rng = np.random.default_rng(1)
    table = HARD[case](rng.normal(size=(rows, 4)) @ (np.eye(4) + 0.4), rng)
    data = pc.Dataset(pd.DataFrame(table))
    assert_allclose(pc.fit(data).eigenvalues, exact_eigenvalues(table), rtol=1e-9)
    standardized = pc.fit(data, pc.Recipe(scale="standard"))
    assert_allclose(standardized.eigenvalues, exact_eigenvalues(table, True), rtol=1e-9)


def test_breast_cancer_in_wild_units(cancer):
    table = cancer.to_numpy() * np.logspace(-6, 6, 30)
    result = pc.fit(pc.Dataset(pd.DataFrame(table)))
    assert_allclose(result.eigenvalues, exact_eigenvalues(table), rtol=1e-9)


def test_uncentered_beside_an_offset(iris):
    result = pc.fit(pc.Dataset(iris + 1e9), pc.Recipe(center=False))
    assert_allclose(
        result.eigenvalues, exact_eigenvalues(iris.to_numpy() + 1e9, center=False), rtol=1e-9
    )


def test_a_wide_table_in_wild_units():
    table = np.random.default_rng(2).normal(size=(8, 14)) * np.logspace(-9, 9, 14)
    result = pc.fit(pc.Dataset(pd.DataFrame(table)))
    assert_allclose(result.eigenvalues, exact_eigenvalues(table)[:7], rtol=1e-9)


@pytest.mark.parametrize("order", ["abc", "cab", "bca", "cba"])
def test_a_huge_copy_does_not_hide_a_tiny_column(petals, order):
    frame = pd.DataFrame(
        {"a": petals.length * 1e9, "b": petals.length * 1e9 * 0.8, "c": petals.width * 1e-9}
    )
    result = pc.fit(pc.Dataset(frame[list(order)]))
    unexplained = petals.width.var() * (1 - petals.width.corr(petals.length) ** 2) * 1e-18
    assert result.rank == 2
    assert_allclose(result.eigenvalues, [petals.length.var() * 1.64e18, unexplained, 0], rtol=1e-9)
    assert result.scores()["PC2"].var() == pytest.approx(unexplained, rel=1e-6, abs=0)


def test_an_exact_copy_beside_an_offset_is_a_dependency(petals):
    assert pc.fit(pc.Dataset(petals.assign(copy=0.8 * petals.length) + 1e9)).rank == 2


@pytest.mark.parametrize("size", [1e-150, 1e150])
def test_the_edges_of_floating_point(iris, size):
    result = pc.fit(pc.Dataset(iris * size))
    assert_allclose(
        result.eigenvalues, np.array(exact_eigenvalues(iris.to_numpy())) * size**2, rtol=1e-9
    )


def test_gradually_vanishing_dimensions_keep_the_large_ones_right():
    centers = np.random.default_rng(0).uniform(size=(80, 1))
    table = np.exp(-((np.linspace(0, 1, 60) - centers) ** 2) / 0.2)
    result = pc.fit(pc.Dataset(pd.DataFrame(table)))
    plain = np.linalg.svd(table - table.mean(axis=0), compute_uv=False) ** 2 / 79
    assert result.rank < 30
    assert_allclose(result.eigenvalues[:6], plain[:6], rtol=1e-9)
