"""Fills as steps, and the steps that work on the observed cells ahead of them."""

import json
import subprocess
import warnings

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    PowerTransformer,
    RobustScaler,
    StandardScaler,
)

from pca_core import Dataset, InputError, Recipe, compare, diagnose, fit, read_table
from pca_core.comparing.step_by_step import step_results
from pca_core.diagnostics import fixes
from pca_core.exploring.starting_points import starting_points
from pca_core.inference.resampling import Pool, relearning
from pca_core.saving.plain_data import recipe_from, to_json
from pca_core.steps import (
    CLR,
    PQN,
    SNV,
    CenterRows,
    Clip,
    Detected,
    Detrend,
    Fill,
    Log,
    MostVariable,
    Quantile,
    SizeFactors,
    Sqrt,
    Total,
    Units,
    YeoJohnson,
)
from pca_core.steps.order import caution, with_added, with_fill_placed
from tests.conftest import required
from tests.pages import App
from tests.steps.references import REFERENCES, TABLE

HALF = Fill("half-minimum")
OBSERVING = [
    each.step for each in REFERENCES if each.step.accepts_missing and not each.step.fills_missing
]
METHODS = ["mean", "median", "minimum", "half-minimum", "neighbors", "components"]


@pytest.fixture
def table():
    data = read_table(TABLE, labels=["dose"])
    values = data.frame[list(data.features)].astype(float) + 1
    gaps = np.random.default_rng(0).random(values.shape) < 0.08
    gaps[:, -2:] = False
    return values.mask(gaps)


def after(table, *steps):
    return fit(table, Recipe(steps=steps, center=False)).preprocessed()


def test_steps_ahead_of_a_fill_use_the_observed_cells(table):
    logs = np.log(table.div((table / table.median()).median(axis=1), axis=0))
    assert_allclose(after(table, PQN(), Log(), Fill("minimum")), logs.fillna(logs.min()))
    shares = table.div(table.sum(axis=1), axis=0)
    assert_allclose(after(table, Total(), HALF, Log()), np.log(shares.fillna(shares.min() / 2)))


def by_row(x, shift=0, divisor=1):
    return x.sub(shift, axis=0).div(divisor, axis=0)


def size_factors(x):
    logs = np.log(x.dropna(axis=1))
    return np.exp((logs - logs.mean()).median(axis=1))


# pandas and scikit-learn skip missing values. PQN, Total and Quantile have tests of their own.
ON_OBSERVED_CELLS = {
    Units({"1100": 2}): lambda x: x.assign(**{"1100": 2 * x["1100"]}),
    Sqrt(): np.sqrt,
    CLR(): lambda x: by_row(np.log(x), np.log(x).mean(axis=1)),
    CenterRows(): lambda x: by_row(x, x.mean(axis=1)),
    CenterRows("median"): lambda x: by_row(x, x.median(axis=1)),
    SNV(): lambda x: by_row(x, x.mean(axis=1), x.std(axis=1)),
    SizeFactors(): lambda x: by_row(x, divisor=size_factors(x)),
    MostVariable(5): lambda x: x.loc[:, x.var().rank(ascending=False) <= 5],
    Detected(60, 12): lambda x: x.loc[:, (x >= 60).sum() >= 12],
    Clip(0.1): lambda x: x.clip(x.quantile(0.1), x.quantile(0.9), axis=1),
    YeoJohnson(): lambda x: pd.DataFrame(PowerTransformer(standardize=False).fit_transform(x)),
}


@pytest.mark.parametrize("step", ON_OBSERVED_CELLS, ids=repr)
def test_a_step_ahead_of_a_fill_agrees_with_pandas(step, table):
    expected = ON_OBSERVED_CELLS[step](table)
    tolerance = 1e-4 if step == YeoJohnson() else 1e-8
    assert_allclose(after(table, step, Fill()), expected.fillna(expected.median()), tolerance, 1e-9)


def test_quantile_with_gaps_agrees_with_limma(table, tmp_path):
    table.to_csv(tmp_path / "x.csv", index=False)
    code = "write.csv(t(limma::normalizeQuantiles(t(read.csv('x.csv')))), 'y.csv', row.names=FALSE)"
    subprocess.run([required("Rscript"), "-e", code], cwd=tmp_path, check=True)
    expected = pd.read_csv(tmp_path / "y.csv")
    assert_allclose(after(table, Quantile(), Fill("mean")), expected.fillna(expected.mean()))


def test_components_agree_with_missmda(table):
    """The figures are from `imputePCA(x, 2, threshold = 1e-20)$completeObs`, by column."""
    filled = after(table, Fill("components")).to_numpy().T[table.isna().to_numpy().T]
    assert_allclose(filled[:4], [27.93955, 51.77183, 53.45022, 37.11647], rtol=1e-6)


def test_components_recover_a_table_of_that_rank():
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(rng.normal(size=(40, 2)) @ rng.normal(size=(2, 9)) * np.arange(1, 10) + 5)
    gappy = whole.add_prefix("x").mask(rng.random(whole.shape) < 0.1)
    assert_allclose(after(gappy, Fill("components")), whole, atol=1e-5)


def test_too_many_components_are_refused_with_fewer(table):
    recipe = Recipe(steps=[Fill("components", 12)])
    with pytest.raises(InputError, match="13 columns that vary") as caught:
        fit(table, recipe)
    assert recipe.replace(**caught.value.remedy).pipeline == (Fill("components", 11),)


@pytest.mark.parametrize("method", METHODS)
def test_new_rows_resamples_and_saved_recipes_follow(method, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = Recipe(steps=with_fill_placed([Fill(method), PQN(), Log()]))
    assert recipe_from(json.loads(to_json(recipe))) == recipe
    table[:20].to_csv("train.csv")
    fitted = fit(read_table("train.csv"), recipe)
    assert_allclose(fitted.project(table[:20]), fitted.scores(), atol=1e-9)
    assert_allclose(fitted.project(table[20:22]), fitted.project(table[20:])[:2], atol=1e-9)
    if method != "neighbors":
        drawn = np.random.default_rng(0).integers(20, size=20)
        pool = Pool(fitted.rows, relearning(fitted.rows, 20), np.arange(20))
        resample = pool.redo_steps(drawn).whole()
        assert_allclose(resample.values, after(table.iloc[drawn], *recipe.pipeline), atol=1e-7)


def test_dask_gives_the_same_fit(table):
    recipe = Recipe(steps=[Total(), Log(), Quantile(), Fill("minimum")])
    with dask.config.set(scheduler="synchronous"):
        there = fit(Dataset(dd.from_pandas(table, npartitions=3, sort=False)), recipe)
    assert_allclose(there.eigenvalues[:3], fit(table, recipe).eigenvalues[:3])


@pytest.mark.parametrize("step", OBSERVING, ids=repr)
def test_a_row_of_gaps_reaches_the_fill(step, table):
    table.iloc[3] = np.nan
    fitted = fit(table.drop(table.index[3]), Recipe(steps=[step, Fill()]))
    assert np.isfinite(fitted.project(table)).all(axis=None)


@pytest.mark.parametrize(
    ("steps", "words", "mended"),
    [
        ([Log(), Detrend(), Fill()], "Detrend needs complete rows", (Log(), Fill(), Detrend())),
        ([PQN(), Log(), HALF], "half of an amount", (PQN(), HALF, Log())),
    ],
)
def test_a_misplaced_fill_is_refused_with_the_move(steps, words, mended, table):
    recipe = Recipe(steps=steps)
    with pytest.raises(InputError, match=words) as caught:
        fit(table, recipe)
    assert fit(table, recipe.replace(**caught.value.remedy)).recipe.pipeline == mended


def test_a_new_row_whose_gap_cannot_reach_the_fill_has_no_score(table):
    fitted = fit(table.dropna(), Recipe(steps=[Detrend(), Fill()]))
    assert fitted.project(table)["PC1"].isna().equals(table.isna().any(axis=1))


def test_everything_that_adds_a_step_places_the_fill(table):
    top = MostVariable(5)
    assert with_added([Fill(), PQN()], Log()) == (PQN(), Log(), Fill())
    assert with_added([PQN(), Log(), top], Fill()) == (PQN(), Log(), top, Fill())
    assert with_fill_placed([Fill(), PQN(), Log(), top]) == (PQN(), Log(), Fill(), top)
    assert with_added([CLR()], HALF) == (HALF, CLR())
    assert caution([Fill(), Total(), Log()]).mended == (Total(), Log(), Fill())
    log = fixes.transformed(list(table), list(table), Log())
    assert log(Recipe(missing="median", normalize="total")).pipeline == (Total(), Log(), Fill())
    assert log(Recipe(steps=[Total(), HALF])).pipeline == (Total(), HALF, Log())
    recipe = Recipe(steps=[Total(), Log()])
    (finding,) = (each for each in diagnose(table, recipe) if each.code == "missing")
    assert finding.fix(recipe).pipeline == (Total(), Log(), Fill())
    point = next(p for p in starting_points(Dataset(table), recipe) if p.name.startswith("PQN"))
    assert point.onto(Recipe(missing="mean")).pipeline == (PQN(), Log(), Fill("mean"))


def test_the_editor_places_the_fill(few_resamples):
    app = App(example="iris", color="").click("A edit")
    app = app.set("A add", "Fill").set("A add", "Total").set("A add", "Log")
    assert app.session.choices.a.pipeline == (Total(), Log(), Fill())
    app = app.click("A Open 2").set("A step 2 Fill method", "half-minimum")
    assert app.session.choices.a.pipeline == (Total(), HALF, Log())


def test_the_values_as_read_are_not_those_of_the_first_step(table):
    fitted = fit(table, Recipe(steps=[Total(), Log(), Fill()]))
    assert_allclose(fitted.rows.complete(fitted.rows.positions), table.fillna(table.median()))
    assert {each.fitted.n_rows for each in step_results(fitted)} == {len(table)}


@pytest.mark.parametrize(
    "transformer",
    [
        make_pipeline(SimpleImputer(), RobustScaler()),
        make_pipeline(StandardScaler(), KNNImputer()),
        make_column_transformer((SimpleImputer(), ["1100", "1120"])),
        make_pipeline(FunctionTransformer(np.negative), SimpleImputer()),
        make_union(SimpleImputer(), KNNImputer()),
    ],
)
def test_a_transformer_that_leaves_no_gap_is_a_fill(transformer, table):
    expected = transformer.fit_transform(np.log(table))
    assert_allclose(after(table, Log(), transformer), expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_imputer_that_is_made_for_the_tables_columns_fills(table):
    bounded = IterativeImputer(min_value=np.zeros(table.shape[1]), max_iter=2)
    for imputer in (bounded, FrozenEstimator(SimpleImputer().fit(table[:10]))):
        assert_allclose(after(table, imputer), imputer.fit(table, None).transform(table))


def test_a_function_ahead_of_a_fill_gets_the_missing_values(table):
    assert_allclose(
        after(table, FunctionTransformer(lambda x: x.fillna(0)), Fill()), table.fillna(0)
    )


def test_new_rows_with_a_missing_value_and_no_fill_are_counted(table):
    incomplete = table.isna().any(axis=1)
    with pytest.warns(UserWarning, match=f"NaN for {incomplete.sum()} rows with a missing value"):
        scores = fit(table).project(table)
    assert scores["PC1"].isna().equals(incomplete)
    with warnings.catch_warnings(action="error"):
        assert fit(table, Recipe(missing="mean")).project(table).notna().all(axis=None)


def test_other_transformers_are_no_fill(table):
    for transformer in (StandardScaler(), make_pipeline(PCA(2), SimpleImputer())):
        assert fit(table, Recipe(steps=[transformer])).n_rows == len(table.dropna())
    scaled = StandardScaler().fit_transform(table)
    assert_allclose(after(table, StandardScaler(), Fill("mean")), np.nan_to_num(scaled), atol=1e-12)


def test_dropped_rows_are_counted_and_their_group_is_named():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("xyz"))
    frame["site"] = ["north"] * 10 + ["south"] * 20
    frame.loc[3:10, "x"] = np.nan
    dropped, filled = fit(frame), fit(frame, Recipe(missing="mean"))
    assert dropped.notes == (
        "Missing values drop 8 of 30 rows.",
        "Missing values drop 7 of the 10 rows with site = north.",
    )
    assert filled.notes == ()
    assert (
        "In A, missing values drop 8 of 30 rows, including 7 of the 10"
        in compare(dropped, filled).summary
    )
