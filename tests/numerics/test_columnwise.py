"""Medians and quartiles, on short and on long columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import iqr

from pca_core.numerics.moments import interquartile_range, medians


@pytest.mark.parametrize("rows", [2, 7, 30_000, 30_001])
def test_medians_and_quartiles_agree_with_numpy_and_scipy(rows):
    rng = np.random.default_rng(0)
    block = rng.normal(size=(rows, 6))
    assert_allclose(interquartile_range(block), iqr(block, axis=0))
    assert_allclose(medians(block), np.median(block, axis=0))
    block[1:][rng.random((rows - 1, 6)) < np.linspace(0, 0.9, 6)] = np.nan
    assert_allclose(medians(block), np.nanmedian(block, axis=0))
