import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f as f_distribution
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from pca_core import Dataset, Recipe, compare, explore, fit, separation, stability
from pca_core.data.examples import example
from pca_core.inference.covariates import tracking
from pca_core.inference.separation import caption, ellipse, ellipses, is_clearer
from pca_core.narrating import sampling_noise
from pca_core.narrating.verdict import verdict
from pca_core.numerics.association import chance_r2
from tests.pages import App

STANDARD = Recipe(scale="standard")


def pillai(scores, groups):
    total = scores - scores.mean()
    between = total.groupby(np.asarray(groups)).transform("mean")
    trace = np.trace(np.linalg.solve(total.T @ total, between.T @ between))
    return trace / min(scores.shape[1], len(set(groups)) - 1)


@pytest.mark.parametrize(
    ("recipe", "share", "correct"), [(Recipe(), 0.3559, 130), (STANDARD, 0.7611, 173)]
)
def test_wine(recipe, share, correct):
    result = separation(fit(example("wine"), recipe), "cultivar")
    assert (round(result.share, 4), result.correct, result.error) == (share, correct, None)
    assert ("groups are apart" in result.summary) == (correct > 170)
    assert ("groups are partly apart" in result.summary) == (correct < 170)
    assert "more than chance" in result.summary


@pytest.mark.parametrize("size", [1, 3])
def test_groups_agree_with_a_discriminant_refitted_without_each_row(size, wine):
    groups = pd.Series(list("aabbbc" * 10))
    groups[[3, 9]] = None
    fitted = fit(Dataset(wine[::3].reset_index(drop=True).assign(g=groups)), STANDARD)
    scores, known = fitted.scores(size)[groups.notna()], groups.dropna()
    lda = LinearDiscriminantAnalysis(priors=[1 / 3] * 3)
    result = separation(fitted, "g", n_components=size)
    assert result.correct == np.sum(
        cross_val_predict(lda, scores, known, cv=LeaveOneOut()) == known
    )
    assert result.share == pytest.approx(pillai(scores, known)) and "no g: 2 rows" in result.summary


def test_an_amount_agrees_with_a_regression_refitted_without_each_row(wine):
    fitted = fit(Dataset(wine), STANDARD.replace(exclude_columns=["hue"]))
    scores, result = fitted.scores(2), separation(fitted, "hue")
    errors = cross_val_predict(LinearRegression(), scores, wine.hue, cv=LeaveOneOut()) - wine.hue
    assert result.error == pytest.approx(np.sqrt(np.mean(errors**2))) and result.correct is None
    assert result.share == pytest.approx(
        LinearRegression().fit(scores, wine.hue).score(scores, wine.hue)
    )
    assert_allclose(result.by_component, fitted.scores(5).corrwith(wine.hue) ** 2)
    assert result.chance == pytest.approx(chance_r2(2, 178, 0.05), rel=0.15)


def test_a_small_design_is_enumerated(wine):
    fitted = fit(Dataset(wine[:7].assign(g=list("aaabbbb"), h=list("aaabbb "))), STANDARD)
    shares = [
        pillai(fitted.scores(2), np.isin(range(7), rows)) for rows in combinations(range(7), 3)
    ]
    assert separation(fitted, "g").chance == pytest.approx(sorted(shares)[-2])
    even = fit(Dataset(wine[:6].assign(g=list("aaabbb"))), STANDARD)
    assert "of 6 rows" in separation(even, "g").summary
    for result in (separation(even, "g"), separation(fitted, "g", n_components=6)):
        assert result.p_value is None and result.verdict in ("mixed", "unconfirmed", None)


def test_the_limit_of_a_long_table_is_that_of_shuffling(monkeypatch):
    fitted = fit(example("digits"))
    shuffled = separation(fitted, "digit").chance
    monkeypatch.setattr("pca_core.numerics.design.MAX_PERMUTED_UNITS", 100)
    assert separation(fitted, "digit").chance == pytest.approx(shuffled, rel=0.05)


def test_a_column_that_the_recipe_uses_is_no_evidence():
    data = example("wine")
    for recipe, by in ((Recipe(), "hue"), (Recipe(center_within="cultivar"), "cultivar")):
        result = separation(fit(data, recipe), by)
        assert result.circular and "not judged" in result.summary
        assert result.verdict is None and result.p_value is None
    assert separation(fit(Dataset(data.frame[58:131])), "cultivar").correct is None


@pytest.fixture
def hidden():
    """The groups lie in the third component."""
    rng = np.random.default_rng(0)
    group = np.arange(100) % 2
    table = pd.DataFrame(
        rng.normal(size=(100, 4)) * [30, 5, 0.1, 0.1] + np.outer(group, [0, 0, 2, 0])
    )
    return table.add_prefix("x").assign(group=np.where(group, "u", "v"))


def test_it_looks_past_pc2(hidden):
    fitted = fit(Dataset(hidden))
    assert re.search(
        "PC3 show group more clearly: 100% placed", separation(fitted, "group").summary
    )
    assert "group lies in PC3" in sampling_noise.components(fitted, stability(fitted.data))[0]
    app = App().upload(hidden)
    assert "groups are mixed" in app.text
    assert app.click("A other axes").session.choices.axes[1] == 2
    assert "100% placed in the right group (guessing: 50%): the groups are apart" in app.text


def test_the_headline_answers_for_the_color():
    data = example("wine")
    assert verdict(compare(fit(data), fit(data, STANDARD)), "cultivar").headline == (
        "Standardizing changes the picture: the cultivar groups are apart in B, and partly apart "
        "in A, where PC1 is almost all proline."
    )


def placed_by_scikit_learn(scores, groups):
    lda = LinearDiscriminantAnalysis(priors=np.full(groups.nunique(), 1 / groups.nunique()))
    return cross_val_predict(lda, scores.to_numpy(), groups.to_numpy(str), cv=LeaveOneOut())


def assert_as_scikit_learn(fitted, by):
    groups, result = fitted.data.frame[by].astype(str), separation(fitted, by)
    placed = placed_by_scikit_learn(fitted.scores(2), groups)
    precision, recall, *_ = precision_recall_fscore_support(groups, placed)
    assert result.accuracy == pytest.approx(recall.mean())
    assert set(result.apart) == set(np.unique(groups)[np.minimum(precision, recall) >= 0.9])
    return result


def test_only_setosa_stands_apart_on_the_sepals():
    fitted = fit(example("iris"), Recipe(column_pattern="sepal*"))
    result = assert_as_scikit_learn(fitted, "species")
    assert (result.apart, result.verdict) == (("setosa",), "partly apart")
    assert "partly apart; setosa stands apart" in result.summary
    assert "(guessing: 33%)" in result.summary


def two_groups(sizes, shift, seed=0):
    groups = np.repeat(["u", "v"], sizes)
    numbers = np.random.default_rng(seed).normal(size=(len(groups), 2))
    return pd.DataFrame(numbers + np.outer(groups == "v", [shift, 0])).assign(g=groups)


def test_a_large_group_does_not_carry_a_small_one():
    result = assert_as_scikit_learn(fit(two_groups([95, 5], 3.5)), "g")
    assert result.correct >= 90
    assert "v" not in result.apart
    assert "on average over the groups" in caption(result)


@pytest.mark.parametrize(
    ("size", "shift", "expected"),
    [
        (30, 0, "mixed"),
        (1000, 0.3, "mixed"),
        (30, 1.5, "partly apart"),
        (30, 8, "apart"),
        (3, 30, "unconfirmed"),
    ],
)
def test_the_verdict_follows_the_accuracy(size, shift, expected):
    result = separation(fit(two_groups([size, size], shift)), "g")
    assert result.verdict == expected
    assert caption(result).startswith(f"{result.accuracy:.0%} placed")


def test_the_p_value_of_a_small_design_is_exact():
    fitted = fit(two_groups([4, 5], 2))
    shares = [
        pillai(fitted.scores(2), np.isin(range(9), rows)) for rows in combinations(range(9), 4)
    ]
    result = separation(fitted, "g")
    assert result.p_value == pytest.approx(np.mean(np.array(shares) >= shares[0] - 1e-9))
    assert (result.test.scheme, result.test.n_units, result.test.n_permutations) == ("rows", 9, 126)


def test_eras_of_a_random_walk_have_no_test():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 6)).cumsum(axis=0))
    dates = pd.date_range("2010", periods=120, freq="MS")
    data = Dataset(walks.assign(date=dates, era=np.repeat(["early", "late"], 60)))
    result = separation(fit(data), "era")
    assert (result.verdict, result.p_value) == ("unconfirmed", None)
    assert "time series" in caption(result)
    assert explore(data, show="era").suggestion is None


def test_a_tiny_group_is_not_judged_beside_larger_ones():
    frame = two_groups([40, 40], 8)
    frame.loc[:2, "g"] = "w"
    result = separation(fit(frame), "g")
    assert (result.verdict, result.n_rows, result.guessing) == ("apart", 77, 0.5)
    assert "the larger g groups" in caption(result)
    assert separation(fit(two_groups([40, 3], 8)), "g").verdict is None


def test_of_two_equally_good_sides_one_is_seldom_preferred():
    preferred = 0
    for seed in range(60):
        a, b = (separation(fit(two_groups([15, 15], 1.5, s)), "g") for s in (seed, seed + 100))
        preferred += is_clearer(a, b, True) or is_clearer(b, a, True)
    assert preferred <= 6


def test_other_axes_are_offered_only_if_clearer_by_the_figure_shown():
    offered = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        groups = pd.Series(np.repeat(list("uvw"), 10))
        numbers = rng.normal(size=(30, 5)) + np.repeat(rng.normal(size=(3, 5)), 10, axis=0)
        fitted = fit(pd.DataFrame(numbers * 3.0 ** np.arange(5)).assign(g=groups))
        shown = separation(fitted, "g")
        if other := shown.elsewhere:
            offered += 1
            scores = fitted.scores().iloc[:, list(other.components)]
            accuracy = np.mean(placed_by_scikit_learn(scores, groups) == groups)
            assert accuracy >= shown.correct / 30 + 0.05
            assert (
                f"{accuracy:.0%} placed in the right group, against {shown.correct / 30:.0%}"
                in shown.summary
            )
    assert offered


@pytest.mark.parametrize(
    ("sizes", "colored", "drawn"),
    [([20, 10], "uv", "uv"), ([20, 9], "uv", ""), ([20, 10], "u", "")],
)
def test_all_ellipses_are_drawn_or_none(sizes, colored, drawn):
    frame = two_groups(sizes, 0)
    frame.loc[frame.g == "v", [0, 1]] *= 50
    assert list(ellipses(separation(fit(frame), "g"), list(colored))) == list(drawn)


def test_tracking_keeps_groups_of_two_rows(wine):
    fitted = fit(wine[:8].assign(g=list("aabbccdd")))
    x, y = fitted.data.frame["g"].str.get_dummies(), fitted.scores()["PC1"]
    expected = LinearRegression().fit(x, y).score(x, y)
    assert tracking(fitted).loc["g", "PC1"] == pytest.approx(expected)


def test_an_ellipse_lies_at_one_mahalanobis_distance():
    scores = np.random.default_rng(0).normal(size=(12, 2)) @ [[3, 1], [0, 1e-3]]
    around = ellipse(scores) - scores.mean(axis=0)
    squares = np.einsum("ij,ij->i", around @ np.linalg.inv(np.cov(scores.T)), around)
    assert_allclose(squares, 2 * f_distribution.ppf(0.95, 2, 11), rtol=1e-6)


def test_ranks_face_one_way_over_the_shared_rows(wine):
    data = Dataset(wine)
    a, b = fit(data, STANDARD), fit(Dataset(-(wine[5:] ** 2)), STANDARD)
    first, second = a.scores()["PC1"][5:], b.scores()["PC1"]
    assert first.corr(second) < 0
    ranks = compare(a, b).ranks()
    assert ranks["A"].tolist() == first.rank(ascending=False).tolist()
    assert ranks["B"].tolist() == second.rank().tolist()


def test_tracking_lists_no_column_that_a_filter_dropped():
    assert list(tracking(fit(example("counts"), Recipe(most_variable=5))).index) == list(
        example("counts").labels
    )


def test_tracking_is_the_r_squared_of_a_regression():
    data = example("iris")
    fitted = fit(data, Recipe(exclude_columns=["sepal width (cm)"]))
    groups, amount = data.frame["species"].str.get_dummies(), data.frame[["sepal width (cm)"]]
    for name, x in (("species", groups), ("sepal width (cm)", amount)):
        for component, y in fitted.scores().items():
            expected = LinearRegression().fit(x, y).score(x, y)
            assert tracking(fitted).loc[name, component] == pytest.approx(expected)


def test_a_label_with_a_value_per_row_explains_nothing(iris):
    assert tracking(fit(Dataset(iris.assign(name=[f"r{i}" for i in range(150)])))).empty


@pytest.mark.parametrize("seed", range(5))
def test_groups_with_equal_means_are_placed_alike_in_any_unit(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(10, 60, 12) / 10
    frame = pd.DataFrame({"x": np.r_[values, rng.permutation(values), values + 3]})
    frame = frame.assign(group=np.repeat(list("abc"), 12))
    placed = {separation(fit(frame.assign(x=frame["x"] * k)), "group").correct for k in (1, 7, 0.3)}
    assert len(placed) == 1
