"""What an axis is said to mean, on tables that were built to mean it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from pca_core import Recipe, fit
from pca_core.fitting.meaning import Meaning, Source


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def along(rng, weights, scores):
    noise = rng.normal(0, 0.1, (len(scores), len(weights)))
    return pd.DataFrame(np.outer(scores, weights) + noise).add_prefix("x")


def test_one_column(wine):
    first, second = PCA(2).fit(wine).explained_variance_ratio_
    assert fit(wine).summary == (
        f"PC1 ({first:.1%} of the variance) is almost all proline. "
        f"PC2 ({second:.1%} of the variance) is almost all magnesium."
    )


def test_two_ends_which_change_places_in_a_mirror(rng):
    fitted = fit(along(rng, [0.8, -0.9, 1, 0.1], rng.normal(size=60)))
    assert "runs from x1 to x2 and x0." in fitted.summary
    assert fitted.meanings((0,)) == (Meaning(Source.COLUMNS, ("x1",), ("x2", "x0")),)
    assert fitted.mirrored([0]).meanings((0,)) == (Meaning(Source.COLUMNS, ("x2", "x0"), ("x1",)),)


def test_size(rng):
    fitted = fit(along(rng, [1, 1.2, 0.8, 1], rng.normal(size=60)))
    assert "is overall size: all columns rise together" in fitted.summary
    assert "is overall size: all columns fall together" in fitted.mirrored([0]).summary


@pytest.mark.parametrize(
    ("far", "words"),
    [({7: 90}, "from row 7."), ({7: 90, 9: -90}, "from rows 7 and 9."), ({7: 3}, None)],
)
def test_one_or_two_rows(rng, far, words):
    scores = rng.normal(size=60)
    scores[list(far)] = list(far.values())
    first = fit(along(rng, [1, 1, 1], scores)).summary.partition(" PC2")[0]
    assert first.endswith(words) if words else "row" not in first


def test_ranges_of_a_spectrum(rng):
    weights = np.zeros(60)
    weights[10:15], weights[40:50] = -0.8, 1
    spectra = along(rng, weights, rng.normal(size=40)).set_axis(range(1000, 1120, 2), axis=1)
    assert "contrasts the range 1080 to 1098 with 1020 to 1028." in fit(spectra).summary


def genes(numbers, rng):
    names = ["".join(letters) for letters in rng.choice(list("abcdefgh"), (numbers.shape[1], 9))]
    return pd.DataFrame(np.asarray(numbers), columns=names)


def test_thousands_of_columns_follow_a_label_or_nothing(rng):
    frame = genes(along(rng, rng.normal(size=2_000), np.repeat([-1, 1], 12)), rng)
    frame = frame.sub(frame.mean(axis=1), axis=0)
    fitted = fit(frame.assign(sex=["f", "m"] * 12, tissue=np.repeat(["liver", "lung"], 12)))
    ends = fitted.scores()["PC1"].groupby(fitted.data.frame["tissue"]).mean().sort_values().index
    assert f"follows tissue, from {ends[0]} to {ends[1]}." in fitted.summary
    assert fit(frame).summary.count("is spread over many columns") == 2


def test_thousands_of_counts_follow_the_totals_until_those_are_equal(rng):
    counts = genes(rng.poisson(np.outer(rng.uniform(1, 5, 24), rng.uniform(5, 50, 2_000))), rng)
    assert "follows the rows' totals" in fit(counts).summary
    assert "totals" not in fit(counts, Recipe(normalize="total")).summary


def test_two_wide_columns_are_named_although_all_rise_together():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(60, 1)) + rng.normal(0, 0.3, (60, 5))) * [100, 100, 1, 1, 1]
    (meaning,) = fit(pd.DataFrame(values, columns=list("abcde"))).meanings((0,))
    assert set(meaning.names) == {"a", "b"}
