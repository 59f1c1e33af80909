import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from pca_core import Dataset, InputError, Recipe, compare, explore, fit, separation
from pca_core.data.examples import example
from pca_core.exploring.exploration import search_headline
from pca_core.exploring.search import _separations, _test_search, search
from pca_core.steps import Log, RegressOut
from pca_core.steps.order import is_normalized


def test_the_same_picture_is_a_canonical_correlation_of_09_on_shared_rows():
    found = search(example("prices"), Recipe(), None, None)
    scores = [fit(example("prices"), each.recipe).scores(2) for each in found.candidates]
    assert len({len(each) for each in scores}) == 2
    expected = {}
    for (i, a), (j, b) in combinations(enumerate(scores), 2):
        a, b = a.align(b, "inner", axis=0)
        expected[i, j] = np.cos(subspace_angles(a - a.mean(), b - b.mean())[0]) >= 0.9
    assert set(expected.values()) == {True, False}
    assert {pair: found.same_picture[pair] for pair in expected} == expected


@pytest.mark.parametrize("key", ["wine", "counts"])
def test_with_no_question_the_pictures_are_those_of_compare(key):
    result = explore(example(key))
    assert (
        list(result.table) == ["recipe", "picture"] and result.suggestion is result.chance is None
    )
    fits = [(fit(example(key), recipe), picture) for recipe, picture in result.table.to_numpy()]
    differing = 0
    for (a, first), (b, second) in combinations(fits, 2):
        same = compare(a, b).same_picture
        assert same or first != second
        differing += not same
    assert result.summary.startswith(f"The picture differs in {differing} of the ")


@pytest.mark.parametrize(
    ("key", "show", "expected"),
    [
        ("spectra", "protein", "SNV"),
        ("counts", "batch", "SizeFactors"),
        ("prices", None, "Difference"),
    ],
)
def test_the_recipes_suit_the_table_and_never_use_the_question(key, show, expected):
    data = example(key)
    result = explore(data, Recipe(exclude_rows=data.frame.index[:1], scale="range"), show=show)
    assert 15 < len(result.table) <= 60 and expected in str(list(result.table.recipe))
    assert all(len(recipe.exclude_rows) == 1 for recipe in result.table.recipe)
    if show:
        judged = [separation(fit(data, recipe), show) for recipe in result.table.recipe]
        assert_allclose(result.table.show, [each.share for each in judged], atol=1e-9)
        assert result.table.show.is_monotonic_decreasing and not any(
            each.circular for each in judged
        )
        assert result.chance > max(each.chance for each in judged)
        assert separation(fit(data, result.suggestion), show).share >= result.table.show[0] - 0.03


def test_shape_shows_only_once_size_is_taken_out():
    rng = np.random.default_rng(0)
    kind = np.arange(120) % 2
    shapes = np.exp(rng.normal(0, 0.01, (120, 5)) + np.outer(kind, [0.03, -0.03, 0, 0.02, -0.02]))
    shapes *= np.exp(np.outer(rng.normal(size=120), [0, 0, 0.07, -0.03, -0.03]))
    table = pd.DataFrame(shapes * rng.lognormal(3, 0.3, (120, 1))).assign(kind=kind.astype(str))
    result = explore(Dataset(table), show="kind")
    clear = [
        r
        for r in result.table.recipe
        if separation(fit(Dataset(table), r), "kind").verdict == "apart"
    ]
    assert result.summary.startswith(
        f"The kind groups are apart in {len(clear)} of {len(result.table)} recipes: those that "
        "normalize each row."
    )
    assert len(result.suggestion.pipeline) == 1 and "exploration, not proof" in result.summary


def test_a_numeric_question_leaves_the_fit_and_a_removed_label_is_zero():
    data = example("wine")
    result = explore(data, show="alcohol", hide="cultivar")
    assert all("alcohol" in recipe.exclude_columns for recipe in result.table.recipe)
    removing = result.table.recipe.map(lambda recipe: RegressOut("cultivar") in recipe.pipeline)
    assert removing.any() and (result.table.hide[removing] == 0).all()
    assert (result.table.hide[~removing] > 0.1).all() and "by construction" in result.summary


@pytest.mark.parametrize("hide", [None, "batch"])
def test_meaningless_labels_cry_wolf_about_once_in_twenty(hide):
    """With `hide`, the labels follow a batch that moves the data, and nothing else."""
    rng = np.random.default_rng(1)
    batch = np.arange(40) % 2
    numbers = rng.lognormal(size=(40, 6)) * np.exp(np.outer(batch, rng.normal(size=6)))
    odds = np.where(batch, 0.8, 0.2) if hide else 0.5
    labels = {f"label {k}": (rng.random(40) < odds).astype(str) for k in range(500)}
    data = Dataset(pd.DataFrame(numbers).assign(batch=batch.astype(str)).join(pd.DataFrame(labels)))
    candidates = search(data, Recipe(), None, hide).candidates
    wolves = 0
    for name in labels:
        shown = _separations(data, data.row_labels, candidates, name, 2)
        wolves += (
            max(each.share for each in shown)
            > _test_search(data, data.row_labels, candidates, shown, hide, 0)[0].critical_value
        )
    assert 0.02 <= wolves / len(labels) <= 0.08


def test_a_log_of_counts_that_follows_depth_is_never_suggested():
    rng = np.random.default_rng(0)
    group = np.arange(12) % 2
    means = rng.lognormal(1, 1.5, 600) * np.exp(np.outer(group, rng.normal(0, 0.6, 600)))
    counts = pd.DataFrame(rng.poisson(means * rng.uniform(0.3, 3, (12, 1))))
    result = explore(Dataset(counts.assign(group=group.astype(str))), show="group")
    log_alone = result.table.recipe == Recipe(steps=[Log(1, 2)])
    assert result.table.show[log_alone].item() > result.table.show[0] - 0.03
    assert is_normalized(result.suggestion.pipeline)


def test_a_long_table_is_explored_on_a_stated_sample(monkeypatch):
    monkeypatch.setattr("pca_core.exploring.search._MOST_ROWS", 100)
    data = Dataset(example("wine").frame)
    result = explore(data, Recipe(exclude_rows=[1, 2]), show="cultivar")
    assert "judged from 102 of the 178 rows" in result.summary
    assert fit(data, result.suggestion).n_rows == 176


def test_questions_without_an_answer_get_a_sentence(iris):
    data = Dataset(iris[:6].assign(one="a", name=list("abcdef"), half=list("aaabbb")))
    for name, message in (
        ("one", "the same in every"),
        ("name", "like an ID"),
        ("x", "no column x"),
    ):
        with pytest.raises(InputError, match=message):
            explore(data, show=name)
    result = explore(data, show="half")
    assert result.suggestion is None and "rows are too few" in result.summary


@pytest.mark.parametrize(
    ("key", "show", "size"),
    [("wine", "cultivar", 2), ("wine", "cultivar", 5), ("wine", "hue", 2), ("counts", "batch", 2)],
)
def test_a_headline_has_at_most_30_words_and_two_figures(key, show, size):
    said = search_headline(search(example(key), Recipe(), show, None, size))
    assert len(said.split()) <= 30
    assert 1 <= len(re.findall(r"\b\d+", said)) <= 2
    assert "clarity" not in explore(example(key), show=show, n_components=size).summary


def shifted(n_rows, shift):
    group = np.arange(n_rows) % 2
    numbers = np.random.default_rng(0).normal(size=(n_rows, 3)) @ np.triu(np.ones((3, 3)))
    return Dataset(pd.DataFrame(numbers + shift * group[:, None]).assign(group=group.astype(str)))


def test_groups_that_stay_mixed_get_no_suggestion_however_sure_the_difference():
    result = explore(shifted(4000, 0.25), show="group")
    assert result.chance < result.table.show[0] < 0.05
    assert result.suggestion is None
    assert result.summary.startswith("The groups are mixed in all")


def test_groups_that_do_not_differ_show_no_sign():
    rows = np.random.default_rng(0).normal(size=(100, 3))
    twins = pd.DataFrame(np.repeat(rows, 2, axis=0)).assign(group=["a", "b"] * 100)
    result = explore(Dataset(twins), show="group")
    assert result.suggestion is None
    assert result.summary.startswith("The groups are mixed in all")


def test_a_suggestion_places_as_many_rows_right_as_the_best_side(monkeypatch):
    # So wide a margin lets the simplest recipe win, unless a side does better.
    monkeypatch.setattr("pca_core.exploring.search.NEAR_BEST", 1)
    # The example itself may hold a search that an earlier test cached, with the usual margin.
    data = Dataset(example("wine").frame)
    free = search(data, Recipe(), "cultivar", None)
    side = free.candidates[max(free.order, key=lambda k: free.shown[k].accuracy)].recipe
    found = search(data, Recipe(), "cultivar", None, own=(Recipe(), side))

    def accuracy(recipe):
        lda, groups = LinearDiscriminantAnalysis(priors=[1 / 3] * 3), data.frame["cultivar"]
        placed = cross_val_predict(lda, fit(data, recipe).scores(2), groups, cv=LeaveOneOut())
        return balanced_accuracy_score(groups, placed)

    to_beat = accuracy(side)
    assert accuracy(free.candidates[free.suggested].recipe) < to_beat
    assert accuracy(found.candidates[found.suggested].recipe) >= to_beat


def test_groups_on_a_later_component_are_pointed_to(groups_on_pc3):
    data = Dataset(groups_on_pc3)
    result = explore(data, show="kind")
    assert "More components show more." in result.summary
    assert "and PC3 show kind more clearly: 100% placed in the right group" in result.summary
    assert "More components" not in explore(data, show="kind", n_components=3).summary


def test_a_tie_between_the_columns_to_show_and_to_hide_is_named():
    frame = shifted(200, 3).frame
    batch = np.where(np.arange(200) < 20, frame.group[::-1], frame.group)
    data = Dataset(frame.assign(batch=batch, copy=frame.group, day=list("aabb") * 50))
    r2 = np.corrcoef(batch == "1", frame.group == "1")[0, 1] ** 2
    assert f"are tied: they share {r2:.0%}" in explore(data, show="group", hide="batch").summary
    assert "tied" not in explore(data, show="group", hide="day").summary
    result = explore(data, show="group", hide="copy")
    assert result.summary.startswith("No recipe can tell group from copy")
    assert result.suggestion is None
