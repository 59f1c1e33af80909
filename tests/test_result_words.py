"""The caption, the methods paragraph and the index of one fit, and labels given as values."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import pca_core as pc
from pca_core import InputError, Recipe, steps
from pca_core.comparing.evidence import ranking
from pca_core.narrating.figures import Drawn, scores_caption
from pca_core.narrating.result import methods
from pca_core.wording import groups_of

X, Y = load_wine(return_X_y=True, as_frame=True)
WINE = X.assign(cultivar=np.array(list("xyz"))[Y])
STANDARD = Recipe(scale="standard")


def test_the_paragraph_accounts_for_rows_columns_and_steps_in_order():
    frame = WINE.copy()
    frame.loc[[5, 70], "ash"] = np.nan
    recipe = Recipe(
        exclude_rows=[0],
        exclude_columns=["hue"],
        steps=[steps.PQN(), steps.Log(base=2), steps.MostVariable(8)],
        scale="pareto",
    )
    assert re.search(
        r"178 observations and 13 variables.*excluded 1 observation \(0\).*"
        r"12 variables other than hue.*"
        r"exclusion of 2 observations \(5 and 70\).*probabilistic quotient normalization.*log2.*"
        "8 variables with the highest variance.*mean centering.*Pareto scaling.*175 × 8 matrix",
        pc.fit(frame, recipe).methods,
    )


def test_the_paragraph_names_what_was_set_aside_and_at_most_ten_rows(tmp_path):
    frame = X.assign(ID=range(1, 179), year=np.arange(178) // 20 + 2001)
    frame = frame.assign(sample=[f"w{k}" for k in range(178)])
    frame.loc[:10, "ash"] = np.nan
    frame.to_csv(path := tmp_path / "wine.csv", index=False)
    fitted = pc.fit(pc.read_table(path, names="sample"))
    assert "The PCA did not include year." in fitted.methods and "ID" not in fitted.methods
    assert f"({', '.join(f'w{k}' for k in range(10))} and 1 more)" in fitted.methods
    assert "chosen" not in fitted.methods and methods(fitted) == fitted.methods


def test_the_paragraph_has_the_shares_of_the_plotted_axes_and_no_word_of_the_screen():
    shares = PCA().fit(scale(X)).explained_variance_ratio_
    text = methods(pc.fit(WINE, STANDARD), "cultivar", (0, 2), among=12)
    assert f"PC1 and PC3 accounted for {shares[0]:.1%} and {shares[2]:.1%}" in text
    assert "chosen from 12 schemes" in text
    assert not re.search(r"\b(A|B|placed|rows?|columns?|gaps?|recipes?)\b", text)


@pytest.mark.parametrize("shift", [0.0, 1.5, 9.0])
def test_the_p_value_is_that_of_all_relabelings(shift):
    values = np.random.default_rng(1).normal(size=(9, 4))
    values[:4, 0] += shift
    scores = PCA(2, whiten=True).fit_transform(values)

    def trace(some):
        # For two groups, Pillai's trace is the R² of their indicator on the scores.
        return np.sum(np.corrcoef(np.isin(range(9), some), scores.T)[0, 1:] ** 2)

    own = trace(range(4))
    p = np.mean([trace(some) >= own - 1e-12 for some in combinations(range(9), 4)])
    fitted = pc.fit(pd.DataFrame(values).assign(arm=list("aaaabbbbb")))
    assert (
        f"Pillai's trace ({own:.2f}), with arm permuted across 9 observations taken as "
        f"independent, gave P = {p:.3f} (all 126 permutations)."
    ) in methods(fitted, "arm", test=True)
    assert "not adjusted" in methods(fitted, "arm", test=True, among=12)
    assert not re.search("P [=<]|permut", methods(fitted, "arm"))


def test_the_paragraph_gives_the_verdict_and_names_a_group_too_small_to_judge():
    text = methods(pc.fit(WINE, STANDARD), "cultivar")
    assert re.search(r"the cultivar groups \(\w+, \w+ and \w+\) were separated", text)
    assert "omitted" not in text
    frame = WINE.assign(cultivar=["rare"] * 3 + list(WINE.cultivar[3:]))
    assert "under five observations (rare)" in methods(pc.fit(frame, STANDARD), "cultivar")


def test_there_is_no_p_value_without_a_valid_test():
    rng = np.random.default_rng(0)
    walk = pd.DataFrame(rng.normal(size=(120, 4)).cumsum(axis=0), columns=list("abcd"))
    walk = walk.assign(day=pd.date_range("2020", periods=120), arm=np.repeat(list("xy"), 60))
    pairs = pd.DataFrame(rng.normal(size=(8, 4)) + np.tile([0, 9], 4)[:, None])
    pairs = pairs.assign(mouse=np.repeat(list("pqrs"), 2), arm=list("xy") * 4)
    for data, reason in ((walk, "time series"), (pc.Dataset(pairs, subject="mouse"), "too few")):
        text = methods(pc.fit(data), "arm", test=True)
        assert re.search(f"No P value is given, because .*{reason}", text)
        assert "accuracy of" not in text
        assert "gave P" not in text and "were separated" not in text


def test_the_paragraph_names_the_unit_of_replication_and_tests_no_fitted_column():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(36, 4)), columns=list("abcd"))
    frame = frame.assign(mouse=np.repeat(range(12), 3), diet=np.repeat(["fat", "lean"], 18))
    fitted = pc.fit(pc.Dataset(frame, subject="mouse"))
    assert "was mouse (n = 12)" in methods(fitted, "diet")
    assert "permuted between the 12 units" in methods(fitted, "diet", test=True)
    assert "Because a entered the analysis, it was not tested" in methods(fitted, "a")


def test_the_caption_describes_only_what_is_drawn():
    fitted = pc.fit(WINE, STANDARD)
    bare = scores_caption({"B": fitted}, {"B": Drawn()})
    assert not re.search("Color|Ellipses|Arrows|Lines|sample|ollow", bare)
    drawn = {"B": Drawn(99, ellipses=True, arrows=4)}
    text = scores_caption({"B": fitted}, drawn, color="cultivar", shape="cultivar")
    assert "Color and shape indicate cultivar (x, n = 59; y, n = 71; z, n = 48)" in text
    assert re.search("Only 99.*Ellipses.*the 4 variables", text)


def test_the_ranking_is_the_same_whatever_the_other_sides_sign():
    fitted, other = pc.fit(X, STANDARD), pc.fit(X)
    order = fitted.scores()["PC1"].sort_values(ascending=False).index
    table = ranking(fitted, other)
    assert list(table.index) == list(order)
    assert list(table["rank"]) == list(range(1, 179))
    assert list(table["other rank"]) == list(
        other.scores()["PC1"].rank(ascending=False)[table.index]
    )
    assert table.equals(ranking(fitted, other.mirrored([0])))


@pytest.mark.parametrize("by", [Y, Y.to_numpy(), list(Y), Y[::-1], Y.rename("ash"), Y * 10 + 5])
def test_values_serve_as_a_label(by):
    recipe = STANDARD.replace(exclude_rows=[3])
    named = pc.separation(pc.fit(WINE, recipe), "cultivar")
    given = pc.separation(pc.fit(X, recipe), by)
    assert given.accuracy == named.accuracy
    assert given.share == pytest.approx(named.share)


def test_a_fitted_column_given_by_its_values_is_still_circular():
    assert pc.separation(pc.fit(X), X["proline"]).circular


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        (Y.to_numpy()[1:], "177 values, and the table has 178 rows"),
        (Y.set_axis(Y.index + 1), "does not match the table's row names"),
        (Y.set_axis(Y), "repeats a name"),
        (X.to_numpy(), "one value for each row"),
    ],
)
def test_values_that_do_not_fit_are_refused(by, cause):
    with pytest.raises(InputError, match=cause):
        pc.separation(pc.fit(X), by)


def test_explore_takes_values():
    given = pc.explore(X.iloc[::3, :4], show=Y.rename("cultivar"))
    assert (
        given.suggestion == pc.explore(WINE.iloc[::3, [0, 1, 2, 3, -1]], show="cultivar").suggestion
    )
    assert "cultivar" in given.summary


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("group", "the groups"),
        ("Groups", "the groups"),
        ("age_group", "the age groups"),
        ("SampleGroup", "the Sample groups"),
        ("subgroup", "the subgroups"),
    ],
)
def test_the_word_group_is_not_doubled(label, words):
    assert groups_of(label) == words
    assert f"{words[1:]} are apart" in pc.separation(pc.fit(X, STANDARD), Y.rename(label)).summary
