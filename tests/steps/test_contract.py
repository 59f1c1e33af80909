"""Every registered step goes through every path, and all paths must agree."""

import json
import pickle
import re

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pca_core import Dataset, InputError, Recipe, diagnose, fit, read_table
from pca_core.arguments import kinds_of
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.inference.bootstrap import plain_resamples
from pca_core.inference.resampling import Pool, relearning
from pca_core.saving.plain_data import recipe_from, to_json
from pca_core.steps import REGISTRY, Sqrt
from tests.pages import App
from tests.steps.references import REFERENCES, TABLE

every_step = pytest.mark.parametrize("step", [each.step for each in REFERENCES], ids=repr)


@pytest.fixture
def data():
    return read_table(TABLE, labels=["dose"])


def like(data, frame):
    return Dataset(frame, labels=data.labels)


def pairs_rows(fitted):
    return fitted.rows.previous is not None


def test_every_registered_step_has_a_reference():
    assert {type(each.step) for each in REFERENCES} == set(REGISTRY.values())


@pytest.mark.parametrize("reference", REFERENCES, ids=lambda each: repr(each.step))
def test_it_agrees_with_r(reference, data):
    recipe = Recipe(steps=[reference.step])
    last = fit(data, recipe.replace(center=False)).preprocessed().to_numpy()[-1]
    figures = [*fit(data, recipe).eigenvalues[:2], np.sum(last / np.arange(1, len(last) + 1))]
    assert_allclose(figures, reference.figures, rtol=reference.tolerance)


@every_step
def test_small_blocks_give_the_same_result(step, data, monkeypatch):
    recipe = Recipe(steps=[step], exclude_rows=["s4"])
    whole = fit(data, recipe).scores(2)
    monkeypatch.setattr("pca_core.fitting.stages.STORED_CELLS", 0)
    monkeypatch.setattr(
        "pca_core.fitting.stages.block_slices",
        lambda n, _: [slice(k, k + 7) for k in range(0, n, 7)],
    )
    pd.testing.assert_frame_equal(fit(like(data, data.frame), recipe).scores(2), whole, rtol=1e-9)


@every_step
def test_it_projects_its_own_rows_onto_their_scores(step, data):
    frame = data.frame.copy()
    frame.iloc[3, 0] = np.nan
    fitted = fit(like(data, frame), Recipe(steps=[step], scale="standard"))
    projected = fitted.project(frame.sort_values("day")).dropna()
    assert_allclose(projected.loc[fitted.scores().index], fitted.scores(), atol=1e-9)
    assert len(projected) == fitted.n_rows


@every_step
def test_new_rows_get_what_was_learned_whatever_rows_come_with_them(step, data):
    fitted = fit(like(data, data.frame[:20]), Recipe(steps=[step]))
    new = data.frame[20:].sort_values("day")
    alone = fitted.project(new[:3]).dropna()
    together = fitted.project(pd.concat([new, data.frame[:20]]))
    assert len(alone) >= 2
    assert_allclose(alone, together.loc[alone.index], atol=1e-8 * alone.abs().max(axis=None))


@every_step
def test_it_reconstructs_the_table_or_says_that_it_cannot(step, data):
    fitted = fit(data, Recipe(steps=[step], scale="pareto"))
    if next(each.reversible for each in REFERENCES if each.step == step):
        rebuilt = fitted.reconstruct()
        assert list(rebuilt) == list(fitted.columns)
        assert_allclose(rebuilt, data.frame[list(rebuilt)], atol=1e-7)
    else:
        with pytest.raises(InputError, match=re.escape(step.describe())):
            fitted.reconstruct()


@every_step
def test_a_resample_is_a_new_fit_of_the_drawn_rows(step, data):
    recipe = Recipe(steps=[step], scale="pareto")
    fitted = fit(data, recipe)
    for seed in range(3):
        which = np.random.default_rng(seed).integers(fitted.n_rows, size=fitted.n_rows)
        if pairs_rows(fitted):
            pairs = fit(data, recipe.replace(scale="none")).preprocessed()
            again = fit(Dataset(pairs.iloc[which]), Recipe(scale="pareto"))
        else:
            again = fit(like(data, data.frame.iloc[which]), recipe)
        pool = Pool(fitted.rows, relearning(fitted.rows, fitted.n_rows), np.arange(fitted.n_rows))
        drawn = next(plain_resamples(fitted, pool, np.random.default_rng(seed), 2))
        assert_allclose(drawn.shares, again.explained_variance_ratio[:2], rtol=1e-7)
        weights = again.eigenvectors["PC1"].reindex(list(fitted.columns), fill_value=0)
        assert_allclose(np.abs(drawn.vectors[:, 0]), np.abs(weights), atol=1e-6)


@every_step
def test_dask_gives_the_same_fit_or_refuses_by_name(step, data):
    recipe = Recipe(steps=[step], keep_rows={"batch": ["a", "b"]})
    with dask.config.set(scheduler="synchronous"):
        there = caught(
            Fit.of, like(data, dd.from_pandas(data.frame, npartitions=4, sort=False)), recipe
        )
        if isinstance(there, InputError):
            assert re.match(rf"{re.escape(step.title)} .* cannot run on a Dask table", str(there))
            assert not recipe.replace(**there.remedy).pipeline
        else:
            assert_allclose(there.scores(2).compute(), fit(data, recipe).scores(2), rtol=1e-7)


@every_step
def test_it_is_described_saved_and_pickled(step, data):
    recipe = Recipe(steps=[Sqrt(), step, step])
    assert recipe.describe().count(step.describe()) >= 2 and step.assumes and step.__doc__
    assert recipe_from(json.loads(to_json(recipe))) == recipe
    fitted = fit(data, Recipe(steps=[step]))
    copy, findings = pickle.loads(pickle.dumps((fitted, diagnose(data, fitted.recipe))))
    assert copy.recipe == fitted.recipe and hash(copy.recipe) == hash(fitted.recipe)
    assert copy.project(data.frame).equals(fitted.project(data.frame))
    assert all(each.effect.a.recipe == fitted.recipe for each in findings)


@pytest.mark.parametrize("name", REGISTRY)
def test_the_editor_adds_it_with_a_control_for_each_field(name, few_resamples):
    app = App(example="iris", color="").click("A edit").set("A add", name)
    (step,) = app.session.choices.a.pipeline
    assert type(step) is REGISTRY[name] and any(
        step.assumes in each.value for each in app.sidebar.caption
    )
    for field_name in kinds_of(type(step)):
        assert app.control(f"A step 0 {name} {field_name}").label
