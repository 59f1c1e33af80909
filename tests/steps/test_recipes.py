"""Steps in the user's order, and the user's own steps."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.decomposition import NMF, PCA
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PowerTransformer, StandardScaler

import pca_core as pc
from dashboard.export import report
from pca_core import Dataset, InputError, Recipe, compare, diagnose, fit, stability
from pca_core.data.examples import example
from pca_core.inference.stability import noise_floor
from pca_core.narrating.sampling_noise import caveats
from pca_core.saving.analysis import Analysis
from pca_core.saving.choices import Choices
from pca_core.saving.plain_data import to_json
from pca_core.steps import CLR, SNV, CenterWithin, Difference, Log, MostVariable, Sqrt, Total, Units
from pca_core.steps.changes import changes_between


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 2, (40, 12)) * rng.lognormal(0, 0.5, (40, 1))
    return pd.DataFrame(rng.poisson(means) + 1).add_prefix("g")


def assert_table(fitted, expected):
    assert list(fitted.columns) == list(expected.columns)
    assert_allclose(fitted.preprocessed(), expected - expected.mean(), atol=1e-9)


def test_steps_run_in_their_order_and_may_repeat(counts):
    logged = np.log2(1 + 1e6 * counts.div(counts.sum(axis=1), axis=0))
    top = [name for name in logged if name in logged.var().nlargest(5)]
    steps = [Total(to=1e6), Log(offset=1, base=2), MostVariable(5)]
    assert_table(fit(Dataset(counts), Recipe(steps=steps)), logged[top])
    assert_table(fit(Dataset(counts), Recipe(steps=[Sqrt(), Sqrt()])), counts**0.25)


def test_the_shorthand_comes_first():
    recipe = Recipe(normalize="total", transform="log1p", most_variable=3, steps=[Sqrt()])
    assert recipe.pipeline == (Log(offset=1), Total(), Sqrt()) and recipe.steps == (Sqrt(),)
    assert recipe.replace(steps=[]) == Recipe(normalize="total", transform="log1p", most_variable=3)


def test_a_step_ignores_a_column_that_cleaning_removed(counts):
    steps = [Units({"g0": 5}), Log(columns=["g0", "g1"]), CLR(columns=["g0"])]
    fitted = fit(Dataset(counts), Recipe(exclude_columns=["g0"], steps=steps))
    assert_table(fitted, counts.drop(columns="g0").assign(g1=np.log(counts.g1)))
    assert_allclose(fitted.reconstruct(), counts.drop(columns="g0"), atol=1e-6)


def test_units_before_differences_or_groups_read_no_row(counts, monkeypatch):
    data = Dataset(counts.assign(batch=list("ab") * 20))
    steps = [Difference(), CenterWithin("batch")]
    before = fit(data, Recipe(steps=steps)).preprocessed()
    with monkeypatch.context() as patch:
        patch.setattr("pca_core.fitting.stages.AfterStep.read", None)
        after = fit(data, Recipe(steps=[Units({"g0": 7}), *steps]))
    assert_table(after, before.assign(g0=7 * before.g0))


@pytest.mark.filterwarnings("ignore:The result is NaN")
def test_new_rows_under_differences_groups_and_neighbors(counts):
    frame = counts.assign(batch=list("ab") * 20).astype({"g1": float})
    new = frame[30:].copy()
    new.iloc[4, 1] = np.nan
    differences = fit(Dataset(frame[:30]), Recipe(difference="difference")).project(new)
    assert list(differences.index[differences["PC1"].isna()]) == [30, 34, 35]
    grouped = fit(Dataset(frame[:30]), Recipe(center_within="batch"))
    means = frame[:30].groupby("batch").mean().loc[new.batch].to_numpy()
    assert_allclose(
        grouped.project(new), (new[list(counts)] - means) @ grouped.eigenvectors, atol=1e-8
    )
    with pytest.raises(InputError, match="no mean for batch = c"):
        grouped.project(new.assign(batch="c"))
    filled = fit(Dataset(frame[:30]), Recipe(missing="neighbors"))
    z = (counts[:30] - new[list(counts)].iloc[4]) / counts[:30].std()
    new_value = counts.g1[(z**2).sum(axis=1).nsmallest(5).index].mean()
    assert_allclose(filled.project(new), filled.project(new.fillna(new_value)), atol=1e-8)


def test_a_power_transformer_on_breast_cancer(cancer):
    data = Dataset(cancer)
    c = compare(fit(data, Recipe(scale="standard")), fit(data, Recipe(steps=[PowerTransformer()])))
    assert round(c.angles["PC1"], 1) == 4.5
    assert list(np.abs(np.diag(c.score_correlations))[:2].round(2)) == [0.97, 0.95]


def test_a_transformer_is_never_changed_and_changes_nothing(iris):
    data, scaler = Dataset(iris), StandardScaler()
    recipe = Recipe(steps=[scaler])
    first = fit(data, recipe)
    assert not hasattr(scaler, "mean_") and recipe == Recipe(steps=[StandardScaler()])
    scaler.set_params(with_std=False)
    assert fit(data, recipe) is first and first.eigenvalues.sum() == pytest.approx(4 * 150 / 149)
    assert fit(data, Recipe(steps=[scaler])).eigenvalues.sum() == pytest.approx(iris.var().sum())
    assert pickle.loads(pickle.dumps(recipe)) == recipe


def test_transformers_that_look_alike_share_no_fit(iris):
    data = Dataset(iris)
    functions = [FunctionTransformer(lambda x, k=k: k * x) for k in (1, 2)]
    frozen = [FrozenEstimator(StandardScaler().fit(iris / k)) for k in (1, 2)]
    for pair in (functions, frozen):
        a, b = (fit(data, Recipe(steps=[each])).eigenvalues["PC1"] for each in pair)
        assert b == pytest.approx(4 * a)


def test_a_transformer_may_change_the_columns(few_resamples):
    data = example("spectra")
    frame = data.frame[list(data.features)]
    pipeline = make_pipeline(StandardScaler(), PCA(3, svd_solver="full"))
    recipe = Recipe(steps=[pipeline, Units({"pca1": 1000})])
    fitted = fit(data, recipe)
    expected = pd.DataFrame(
        pipeline.fit_transform(frame) * [1, 1000, 1], columns=["pca0", "pca1", "pca2"]
    )
    assert_table(fitted, expected)
    assert_allclose(fitted.project(frame[:5]), fitted.scores()[:5], atol=1e-6)
    assert compare(fit(data), fitted).facts.turn is None
    assert "pca1 dominates PC1" in str(diagnose(data, recipe))
    assert "pca1" in report.html(data, Analysis(Choices(recipe, Recipe())))


def test_a_transformer_that_gives_no_names_gets_neutral_ones(wine):
    moving = make_column_transformer(
        (FunctionTransformer(np.log), ["proline"]), remainder="passthrough"
    )
    fitted = fit(wine, Recipe(steps=[moving]))
    # Proline comes first, which moves magnesium to the sixth place.
    assert fitted.eigenvectors["PC1"].idxmax() == "output 6"
    naming = make_pipeline(FunctionTransformer(np.log), StandardScaler())
    assert fit(wine, Recipe(steps=[naming])).columns == tuple(wine)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_transformer_is_fitted_as_in_a_pipeline(wine):
    parts = NMF(3, random_state=0)
    fitted = fit(wine, Recipe(steps=[parts]))
    pipeline = make_pipeline(parts, PCA()).fit(wine)
    assert_allclose(fitted.eigenvalues, pipeline[-1].explained_variance_, rtol=1e-8)
    assert_allclose(fitted.project(wine).abs(), np.abs(pipeline.transform(wine)), atol=1e-6)


def test_codes_of_some_columns_are_described_with_those_columns():
    recipe = Recipe(missing_codes={"ash": [-999], "hue": [-999, 9]})
    assert recipe.describe() == "Unscaled, -999 in ash and hue and 9 in hue read as missing"


def test_a_transformer_is_learned_again_in_each_resample(wine):
    data = Dataset(wine)
    own = stability(data, Recipe(steps=[StandardScaler()]))
    built_in = stability(data, Recipe(scale="standard"))
    fixed = stability(Dataset(fit(data, Recipe(scale="standard")).preprocessed()))
    assert own.angle_limits["PC1"] == pytest.approx(built_in.angle_limits["PC1"], rel=0.1)
    assert own.weights_high["PC1"].max() < fixed.weights_high["PC1"].max() and not own.n_reused


def test_a_seed_gives_the_same_resamples_however_long_a_step_takes(iris):
    def result(rounds):
        def double(x):
            sum(range(rounds if x.index.is_unique and x.equals(iris) else 0))
            return 2 * x

        return stability(Dataset(iris), Recipe(steps=[FunctionTransformer(double)]), seed=0)

    quick, slow = result(0), result(5_000_000)
    assert quick.n_resamples == slow.n_resamples >= 200
    assert quick.angle_limits.equals(slow.angle_limits)


def test_a_step_that_fails_in_resamples_is_reported(iris, few_resamples):
    def only_distinct(x):
        assert x.duplicated().sum() < 5
        return x

    fitted = fit(Dataset(iris), Recipe(steps=[FunctionTransformer(only_distinct)]))
    assert "could not learn again" in caveats(noise_floor({"A": fitted}))[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: 1 / 0, "Step 2 of 2: FunctionTransformer.*ZeroDivisionError"),
        (lambda x: x[1:], "149 rows for 150"),
        (lambda x: x[::-1], "order of the rows"),
        (lambda x: x.mask(x > 2.8), r"missing or infinite values in 1 row \(131\)"),
        (lambda x: x.assign(word="a"), "only numbers"),
        (lambda x: x.iloc[:, 0], "must return a table"),
    ],
)
def test_a_transformer_that_misbehaves_is_named(function, message, iris):
    with pytest.raises(InputError, match=message):
        fit(Dataset(iris), Recipe(steps=[Sqrt(), FunctionTransformer(function)]))


def test_a_failing_step_gives_its_place_and_a_remedy(counts):
    counts.iloc[3, 2] = 0
    recipe = Recipe(steps=[Total(1e6), Log(base=2)])
    with pytest.raises(InputError, match=r"Step 2 of 2: .*1 in g2") as caught:
        fit(Dataset(counts), recipe)
    assert recipe.replace(**caught.value.remedy).steps == (Total(1e6), Log(1, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: Recipe(steps=["log"]), "A step must be"),
        (lambda data: Recipe(steps=[Log]), r"Log\(\)"),
        (lambda data: Recipe(steps=Log()), "a list"),
        (lambda data: Recipe(steps=[{"step": "os.system"}]), "one of"),
        (lambda data: Recipe(steps=[{"step": "Log", "code": "1"}]), "code"),
        (lambda data: Recipe(steps=[{"step": "Smooth"}]), "lacks window"),
        (lambda data: Log(base=1), "Log's base"),
        (lambda data: MostVariable(2.5), "whole number"),
        (lambda data: fit(data, Recipe(steps=[Log(columns=["absent"])])), "absent"),
        (lambda data: fit(data, Recipe(steps=[Units({"absent": 2})])), "absent"),
        (lambda data: fit(data, Recipe(steps=[CenterWithin("absent")])), "absent"),
        (lambda data: to_json(Recipe(steps=[StandardScaler()])), "cannot be saved"),
        (lambda data: compare(data, data), "must be a Fit"),
        (lambda data: fit(data, [Log()]), "must be a Recipe"),
        (lambda data: fit(data).scores("2"), "n_components"),
        (lambda data: fit(data).project(data), "DataFrame"),
        (lambda data: diagnose(fit(data)), "must be a pandas DataFrame.* not Fit"),
        (lambda data: diagnose(data, progress=1), "progress"),
        (lambda data: stability(data, seed="a"), "seed"),
        (lambda data: pc.tipping_point(data, "x", {}), "must be a Recipe"),
        (lambda data: pc.read_table(data), "path"),
    ],
)
def test_a_bad_argument_is_an_input_error(call, message, iris):
    with pytest.raises(InputError, match=message):
        call(Dataset(iris))


def test_the_skew_fix_logs_after_the_totals(counts):
    data, recipe = Dataset(counts), Recipe(steps=[Total(), MostVariable(9)])
    (finding,) = (each for each in diagnose(data, recipe) if each.code == "skew")
    fixed = pickle.loads(pickle.dumps(finding)).fix(recipe)
    assert fixed.steps == (Total(), Log(), MostVariable(9)) and finding.fix(fixed) == fixed
    assert "skew" not in [each.code for each in diagnose(data, fixed)]
    assert finding.fix(Recipe()) == Recipe(steps=[Log()])


def test_the_trend_fix_comes_after_a_log():
    recipe = Recipe(steps=[Log()])
    (finding,) = (each for each in diagnose(example("prices"), recipe) if each.code == "trend")
    assert finding.fix(recipe).steps == (Log(), Difference())


@pytest.mark.parametrize(
    ("a", "b", "subjects"),
    [
        ([Log()], [SNV(), Log()], ["the SNV step"]),
        ([Log(), Total()], [Total(), Log()], ["the order of the steps"]),
        ([Log()], [SNV()], [f"the {Log().short_name} step", "the SNV step"]),
        ([Total()], [SNV()], [f"SNV in place of {Total().short_name}"]),
    ],
)
def test_each_difference_is_named(a, b, subjects):
    changes = changes_between(Recipe(steps=a), Recipe(steps=b))
    assert [change.subject for change in changes] == subjects
    assert not changes_between(Recipe(transform="log"), Recipe(steps=[Log()]))
