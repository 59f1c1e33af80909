"""VST beside DESeq2, on negative binomial counts whose dispersion falls with the mean."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pca_core import InputError, Recipe, fit, read_table
from pca_core.saving.corrections import corrected_steps
from pca_core.steps import VST, Log, SizeFactors

RECIPE = Recipe(steps=[VST()])


@pytest.fixture
def data():
    return read_table(Path(__file__).parents[1] / "reference" / "made-up-counts.csv")


def test_it_agrees_with_deseq2(data):
    # y <- t(DESeq2::vst(t(x), nsub = 64)), where 64 columns have a mean above 5
    # c(prcomp(y)$sdev[1:2]^2, sum(y[nrow(y), ] / seq_len(ncol(y))))
    expected = [7.57540966983, 1.44560136481, 30.0348388792]
    fitted = fit(data, RECIPE)
    last = fit(data, RECIPE.replace(center=False)).preprocessed().to_numpy()[-1]
    figures = [*fitted.eigenvalues[:2], np.sum(last / np.arange(1, len(last) + 1))]
    assert_allclose(figures, expected, rtol=2e-4)
    assert not fitted.notes


def low_counts(samples):
    rng = np.random.default_rng(0)
    means = rng.lognormal(2.5, 1.5, 1500)
    dispersion = 0.05 + 2 / means
    depths = np.geomspace(np.exp(-0.5), np.exp(0.5), samples)[:, None]
    counts = rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * means * depths))
    return pd.DataFrame(counts).add_prefix("g")


@pytest.mark.parametrize(
    ("samples", "expected"),
    [(4, [36.3569, 33.8082]), (6, [28.7013, 24.8697]), (8, [18.9092, 18.0315])],
)
def test_it_agrees_with_deseq2_on_few_samples_with_low_counts(samples, expected):
    # prcomp(t(DESeq2::vst(t(x), nsub = k)))$sdev[1:2]^2, where k is the number of columns with a
    # mean above 5, at most 1,000. DESeq2 1.38.3 stops a few searches short of the maximum.
    assert_allclose(fit(low_counts(samples), RECIPE).eigenvalues[:2], expected, rtol=5e-3)


def test_it_rounds_estimated_counts(data):
    frame = data.frame.astype(float)
    frame.loc["s3", data.features] += 0.3
    estimated, whole = fit(frame, RECIPE), fit(data, RECIPE)
    assert_allclose(estimated.eigenvalues, whole.eigenvalues, atol=1e-12)
    assert f"rounded {len(data.features)} fractional counts" in " ".join(estimated.notes)
    assert_allclose(estimated.project(frame.loc[["s3"]]), whole.project(data.frame.loc[["s3"]]))


@pytest.mark.parametrize("change", [np.log1p, np.negative, lambda x: (x / 1.37).round(1)])
def test_it_refuses_what_are_not_counts(data, change):
    frame = change(data.frame[list(data.features)])
    with pytest.raises(InputError, match="negative or not whole"):
        fit(frame, RECIPE)
    with pytest.raises(InputError, match="negative or not whole"):
        fit(data, RECIPE).project(frame)


def test_an_analysis_saved_with_the_earlier_trend_says_so(data):
    fits = [fit(data, RECIPE)]
    (notice,) = corrected_steps(3, data, [RECIPE], fits)
    assert "corrects the trend of VST" in notice
    assert not corrected_steps(4, data, [RECIPE], fits)
    assert not corrected_steps(3, data, [Recipe()], [fit(data)])


def test_it_says_when_the_trend_is_flat():
    rng = np.random.default_rng(0)
    means = np.geomspace(10, 1000, 50)
    counts = rng.poisson(means * rng.lognormal(0, np.linspace(0.3, 0.9, 50), (20, 50)))
    assert "one dispersion for all columns" in " ".join(fit(pd.DataFrame(counts), RECIPE).notes)
    assert "one dispersion for all variables" in fit(pd.DataFrame(counts), RECIPE).methods


def test_without_a_trend_it_offers_size_factors_and_a_log():
    counts = pd.DataFrame(np.random.default_rng(0).binomial(100, 0.9, (10, 50)))
    with pytest.raises(InputError, match="cannot fit a trend") as refusal:
        fit(counts, RECIPE)
    assert RECIPE.replace(**refusal.value.remedy).pipeline == (SizeFactors(), Log(1, 2))
