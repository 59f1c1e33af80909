"""Long chains and many recipes take bounded work and memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from pca_core.comparing.step_by_step import step_results
from pca_core.data import cache
from pca_core.fitting import stages
from pca_core.fitting.pipeline import FittedStep
from pca_core.progress import interruptible
from pca_core.steps import CenterWithin, Difference, Fill, Rank, RegressOut


def table(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


@pytest.fixture
def traced():
    tracemalloc.start()
    yield tracemalloc.get_traced_memory
    tracemalloc.stop()


@pytest.fixture
def applied(monkeypatch):
    """The steps that are applied, on a table that counts as too large to store."""
    calls, apply = [], FittedStep.apply
    monkeypatch.setattr(stages, "STORED_CELLS", 0)
    monkeypatch.setattr(FittedStep, "apply", lambda *given: calls.append(1) or apply(*given))
    return calls


def test_a_hundred_differences_take_two_passes_each(applied):
    frame = table(300, 3)
    fitted = pc.fit(frame, pc.Recipe(steps=[Difference()] * 100))
    expected = np.linalg.eigvalsh(np.cov(np.diff(frame, 100, axis=0).T))[::-1]
    np.testing.assert_allclose(fitted.sd**2, expected)
    assert len(applied) <= 200


def test_the_strip_of_steps_takes_a_few_passes_for_each(applied):
    step_results(pc.fit(table(300, 3), pc.Recipe(steps=[Difference()] * 60)))
    assert len(applied) <= 5 * 60


def test_steps_that_learn_do_not_each_run_the_whole_chain(applied):
    frame = table(60, 3).assign(batch=list("abc") * 20)
    pc.fit(frame, pc.Recipe(steps=[CenterWithin("batch")] * 100))
    assert len(applied) < 1500


def test_many_recipes_hold_no_more_than_the_allowance(monkeypatch, traced):
    monkeypatch.setattr(cache, "BASE_BYTES", 2_000_000)
    data = pc.Dataset(table(4000, 20))
    pc.fit(data, pc.Recipe(steps=[Rank()]))
    before, _ = traced()
    for k in range(16):
        pc.fit(data, pc.Recipe(exclude_rows=[k], steps=[Rank()]))
    assert traced()[0] - before < cache.allowance(data.frame.size)


def test_many_groups_are_regressed_out_without_a_dense_design(traced):
    numbers, groups = table(20_000, 3), np.arange(20_000) % 300
    data = pc.Dataset(numbers.assign(batch=groups), labels={"batch": "groups"}, subject=False)
    tracemalloc.reset_peak()
    before, _ = traced()
    fitted = pc.fit(data, pc.Recipe(steps=[RegressOut("batch")]))
    assert traced()[1] - before < 20_000 * 300 * 8 / 4
    expected = numbers - numbers.groupby(groups).transform("mean")
    np.testing.assert_allclose(fitted.preprocessed(), expected, atol=1e-12)


def test_a_fill_that_compares_too_many_rows_is_refused():
    frame = table(50_000, 10)
    frame.iloc[::2, 0] = np.nan
    with pytest.raises(pc.InputError, match="compares every missing value with every row"):
        pc.fit(frame, pc.Recipe(steps=[Fill("neighbors")]))


def test_a_fill_that_settles_too_slowly_is_refused(monkeypatch):
    monkeypatch.setattr("pca_core.steps.fills.MAX_IMPUTATION_WORK", 1e6)
    frame = table(50, 5)
    frame.iloc[::3, 0] = np.nan
    with pytest.raises(pc.InputError, match="repeats a PCA many times"):
        pc.fit(frame, pc.Recipe(steps=[Fill("components")]))


def test_an_interrupted_fit_stops_and_can_be_asked_for_again(applied):
    def interrupt():
        if len(applied) == 3:
            raise TimeoutError

    data, recipe = pc.Dataset(table(50, 3)), pc.Recipe(steps=[Difference()] * 10)
    with pytest.raises(TimeoutError), interruptible(interrupt):
        pc.fit(data, recipe)
    assert len(applied) == 3
    assert pc.fit(data, recipe).n_rows == 40
