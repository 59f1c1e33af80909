"""The axis titles and the findings agree on outliers, heavy tails and row totals."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset, Recipe, diagnose, fit
from pca_core.diagnostics import data_check, find
from pca_core.fitting.meaning import Source

STANDARD = Recipe(scale="standard")


def plane(rng, rows):
    """Make five columns that lie close to a plane."""
    loadings = np.array([[1, 1, 1, 1, 1], [0.6, -0.6, 0.6, -0.6, 0]])
    values = rng.normal(size=(rows, 2)) @ loadings + rng.normal(0, 0.05, (rows, 5))
    return pd.DataFrame(values, columns=list("abcde"))


def of_kind(code, data, recipe):
    return [each for each in diagnose(data, recipe) if each.code == code]


def test_a_heavy_tail_is_skew_and_no_row_is_blamed(rng):
    size = np.append(rng.normal(5, 1.2, 78), [9.5, 9.7])
    frame = pd.DataFrame(np.exp(size[:, None] + rng.normal(0, 0.3, (80, 6)))).add_prefix("x")
    squares = fit(frame, STANDARD).scores()["PC1"] ** 2
    assert squares.nlargest(2).sum() > squares.sum() / 2
    assert data_check(Dataset(frame), STANDARD).caution.code == "skew"
    assert not of_kind("outlier", frame, STANDARD)
    assert "row" not in fit(frame, STANDARD).summary


def test_a_typo_beside_a_skewed_column_is_still_an_outlier(rng):
    frame = plane(rng, 100).assign(income=rng.lognormal(0, 2, 100))
    frame.loc[7, "a"] = 5_000
    assert (7,) in [each.rows for each in of_kind("outlier", frame, Recipe())]


@pytest.mark.parametrize(
    ("row", "words"),
    [([15, 15, 15, 15, 15], "only squeezes"), ([15, 15, 15, 15, -60], "another pattern")],
)
def test_a_refit_tells_what_an_outlier_does_to_the_others(rng, row, words):
    frame = plane(rng, 40)
    frame.loc[7] = row
    (finding,) = of_kind("outlier", frame, Recipe())
    assert finding.rows == (7,) and words in finding.detail


def test_a_subject_is_blamed_for_its_mean_and_not_for_one_row(rng):
    frame = plane(rng, 300).assign(site=np.repeat([f"s{i}" for i in range(20)], 15))
    shifted, mistyped = frame.copy(), frame.copy()
    shifted.loc[frame.site == "s3", list("abcde")] += 10
    mistyped.loc[50, "a"] = 500
    data = Dataset(shifted, subject="site")
    (finding,) = of_kind("outlier", data, Recipe())
    assert (finding.rows, finding.action) == (tuple(range(45, 60)), "Exclude site s3")
    assert "comes mostly from site s3" in fit(data).summary
    assert "dominated by site s3" in fit(data).methods
    (finding,) = of_kind("outlier", Dataset(mistyped, subject="site"), Recipe())
    assert finding.rows == (50,)


def test_titles_name_rows_exactly_when_a_finding_does():
    outcomes = set()
    for seed in range(24):
        rng = np.random.default_rng(seed)
        frame = plane(rng, rng.integers(12, 90))
        frame = np.exp(1.5 * frame) if seed % 2 else frame
        frame.iloc[: seed % 4, 0] *= 10 ** rng.uniform(0.5, 3)
        data, recipe = Dataset(frame), STANDARD if seed % 3 else Recipe()
        meanings = fit(data, recipe).meanings((0, 1))
        named = {name for each in meanings if each.source is Source.ROWS for name in each.names}
        found = [each for each in find(data, recipe) if each.code == "outlier"]
        assert named == {str(row) for each in found for row in each.rows}
        outcomes.add(bool(named))
    assert outcomes == {True, False}


@pytest.mark.parametrize("recipe", [STANDARD, Recipe(transform="log1p"), Recipe(normalize="total")])
@pytest.mark.parametrize("depth", [1, 5])
def test_a_wide_title_names_the_totals_exactly_when_a_finding_does(rng, recipe, depth):
    means = np.outer(rng.uniform(1, depth, 24), rng.lognormal(2, 1.2, 300))
    data = Dataset(pd.DataFrame(rng.poisson(means)).add_prefix("gene_"))
    titled = fit(data, recipe).meanings((0,))[0].source is Source.TOTALS
    found = "row-total" in [each.code for each in find(data, recipe)]
    assert titled == found == (depth > 1 and recipe != Recipe(normalize="total"))


def test_a_row_with_many_flags_of_its_own_is_an_outlier(rng):
    flags = pd.DataFrame(rng.integers(0, 2, (60, 40))).add_prefix("bit ")
    flags.iloc[:, :20] = 0
    flags.iloc[7, :20] = 1
    assert [each.rows for each in of_kind("outlier", flags, STANDARD)] == [(7,)]


def test_two_large_columns_among_many_are_named_in_place_of_the_totals(rng):
    frame = pd.DataFrame(rng.poisson(3, (50, 120))).add_prefix("type ")
    lower = rng.normal(1_000, 300, 50)
    frame = frame.assign(lower=lower, upper=lower + rng.uniform(0, 50, 50))
    assert set(fit(frame).meanings((0,))[0].names) == {"lower", "upper"}
