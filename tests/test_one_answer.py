"""The same question gets the same answer, whichever part of the library is asked."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer

import pca_core as pc
from dashboard.charts.colors import Color
from pca_core.comparing.evidence import ranking
from pca_core.exploring.kinds import TableFacts, TableKind
from pca_core.exploring.search import search
from pca_core.exploring.starting_points import MOST_RECIPES, recipes_to_try, starting_points
from pca_core.steps import PQN, Difference, Log, RegressOut


def test_log_returns_follow_dates_that_are_text_and_shuffled(tmp_path):
    rng = np.random.default_rng(0)
    returns = rng.normal(0, 0.02, (120, 4))
    frame = pd.DataFrame(100 * np.exp(returns.cumsum(axis=0)), columns=list("abcd"))
    frame.insert(0, "date", pd.date_range("2024-01-01", periods=120))
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "prices.csv", index=False)
    data = pc.read_table(tmp_path / "prices.csv")
    recipe = starting_points(data, pc.Recipe())[0].onto(pc.Recipe())
    assert_allclose(pc.fit(data, recipe).sd ** 2, np.linalg.eigvalsh(np.cov(returns[1:].T))[::-1])


def test_a_full_list_keeps_the_usual_recipe_with_and_without_the_hidden_column():
    facts = TableFacts(TableKind.INTENSITIES, False, 1.0, 40, 250)
    recipes, left_off = recipes_to_try(pc.Recipe(), facts, None, "batch", True, "mouse")
    tried = {(recipe.pipeline, recipe.scale) for recipe in recipes}
    assert {((PQN(), Log()), "pareto"), ((PQN(), Log(), RegressOut("batch")), "pareto")} <= tried
    assert len(recipes) <= MOST_RECIPES < len(recipes) + left_off


def test_a_row_has_one_rank_in_the_index_and_in_the_comparison():
    data = pc.Dataset(load_breast_cancer(as_frame=True).data)
    a, b = pc.fit(data), pc.fit(data, pc.Recipe(scale="standard"))
    ranks = pc.compare(a, b).ranks("PC2")
    assert ranks["A"].tolist() == a.scores()["PC2"].rank(ascending=False).tolist()
    for own, other, side in ((a, b, "B"), (b, a, "A")):
        table = ranking(own, other, 1)
        assert table["other rank"].tolist() == ranks[side][table.index].tolist()


def test_asking_for_one_component_changes_nothing():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)) * [4, 3, 2, 1])
    comparison = pc.compare(pc.fit(frame, n_components=1), pc.fit(frame))
    assert comparison.same_picture
    assert comparison.facts.identical


@pytest.fixture
def aged():
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 80, 40)
    frame = pd.DataFrame(age[:, None] + rng.normal(size=(40, 3)), columns=list("abc"))
    return frame.assign(age=[-999, *age[1:]], arm=[0, 1] * 20)


CODED = pc.Recipe(missing_codes=[-999, 0], exclude_columns=["age"])


@pytest.mark.parametrize("labels", [["arm"], ["arm", "age"]])
def test_a_missing_code_is_no_value_in_any_use_of_its_column(aged, labels):
    data = pc.Dataset(aged, labels=labels)
    fitted = pc.fit(data, CODED)
    shown = pc.separation(fitted, "age", n_components=1)
    assert shown.n_missing == 1
    assert shown.share == pytest.approx(fitted.scores()["PC1"][1:].corr(aged["age"][1:]) ** 2)
    assert pc.separation(fitted, "arm").n_missing == 0
    assert search(data, CODED, "age", None).shown[0].n_missing == 1
    assert pd.isna(Color(data, "age", recipes=(CODED,)).at(np.arange(2))["color"].iloc[0])
    assert pc.fit(data, CODED.replace(keep_rows={"arm": ["0"]})).n_rows == 20
    for change in (
        {"steps": [RegressOut("age")]},
        {"steps": [Difference(order_by="age")]},
        {"keep_rows": {"age": ["-999"]}},
    ):
        with pytest.raises(pc.InputError, match=r"age (has no number|is empty|= -999)"):
            pc.fit(data, CODED.replace(**change))


def test_a_missing_code_is_no_covariate_of_new_rows(aged):
    data = pc.Dataset(aged[1:], labels=["arm"])
    fitted = pc.fit(data, CODED.replace(steps=[RegressOut("age")]))
    with pytest.raises(pc.InputError, match="age has no number in"):
        fitted.project(aged)
