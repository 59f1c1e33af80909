"""What the steps of each field refuse, and the findings and cautions that go with them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pca_core import Dataset, InputError, Recipe, diagnose, fit, read_table
from pca_core.comparing.step_by_step import change_in_words, step_results, strongest
from pca_core.data.examples import example
from pca_core.exploring.starting_points import starting_points
from pca_core.steps import (
    MSC,
    PQN,
    SNV,
    Detected,
    Detrend,
    Log,
    MostVariable,
    Quantile,
    Rank,
    RegressOut,
    SizeFactors,
    Total,
    YeoJohnson,
)
from pca_core.steps.order import caution
from tests.steps.references import TABLE


@pytest.fixture
def table():
    return read_table(TABLE).frame.drop(columns="dose").copy()


def found(data, recipe, code):
    return [each for each in diagnose(data, recipe) if each.code == code]


def with_cells(table, rows, columns, value):
    table.iloc[rows, columns] = value
    return table


@pytest.mark.parametrize(
    ("step", "spoil", "message"),
    [
        (SizeFactors(), lambda t: with_cells(t, 2, 1, -1), "below 0: 1 in 1120"),
        (SizeFactors(), lambda t: with_cells(t, 2, slice(12), 0), r"zeros in 1 row \(s3\)"),
        (
            SizeFactors(),
            lambda t: t.mask(np.eye(*t.shape) > 0, 0, axis=0).iloc[:, :12],
            "without a zero",
        ),
        (PQN(), lambda t: with_cells(t, 2, slice(9), 0), r"ratio of 0 or less in 1 row \(s3\)"),
        (MSC(), lambda t: with_cells(t, 2, slice(12), 5), r"1 row \(s3\)"),
        (Detected(1e9, 2), lambda t: t, "No column reaches"),
        (Detrend(), lambda t: t.iloc[:, :3], "lower order"),
        (RegressOut("batch", ["site"]), lambda t: t.assign(site=t.batch + "!"), "told apart"),
        (RegressOut("name"), lambda t: t.assign(name=t.index), "leave nothing"),
        (
            RegressOut("day"),
            lambda t: t.assign(day=pd.to_datetime(t.day).shift()),
            r"no number in 1 row \(s1\)",
        ),
        (YeoJohnson(), lambda t: pd.DataFrame(np.ones((5, 20_000))), "take minutes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_step_refuses_what_it_cannot_take(step, spoil, message, table):
    with pytest.raises(InputError, match=message):
        fit(Dataset(spoil(table)), Recipe(steps=[step]))


def test_new_rows_are_ranked_between_the_known_ones():
    known = pd.DataFrame({"x": [1.0, 2, 2, 6], "y": [4.0, 3, 2, 1]})
    fitted = fit(Dataset(known), Recipe(steps=[Rank()], center=False))
    ranks = fitted.project(pd.DataFrame({"x": [4, 2], "y": [9, 0]})) @ fitted.eigenvectors.T
    assert_allclose(ranks, [[3.25, 4], [2.5, 1]])


def test_regressing_out_needs_no_kept_column_in_new_rows_and_refuses_a_new_level(table):
    fitted = fit(Dataset(table), Recipe(steps=[RegressOut("batch", keep=["group"])]))
    assert_allclose(fitted.project(table.drop(columns="group")), fitted.scores(), atol=1e-9)
    with pytest.raises(InputError, match="no effect of batch = z"):
        fitted.project(table.assign(batch="z"))


def test_regressing_out_is_exact_beside_a_large_offset(table):
    numbers = table.iloc[:8, :12].astype(float)
    far = Dataset((numbers + 1e9).assign(batch=table.batch))
    fitted = fit(far, Recipe(steps=[RegressOut("batch")]))
    expected = fit(Dataset(numbers.assign(batch=table.batch)), Recipe(center_within="batch"))
    assert fitted.rank == expected.rank == 5
    assert_allclose(fitted.eigenvalues, expected.eigenvalues, rtol=1e-6)


def test_half_the_minimum_skips_zeros():
    frame = pd.DataFrame({"x": [0, 4, np.nan, 6], "y": [1, 2, 3, np.nan]})
    filled = fit(Dataset(frame), Recipe(missing="half-minimum", center=False)).preprocessed()
    assert_allclose(filled, frame.fillna({"x": 2, "y": 0.5}))


@pytest.mark.parametrize(
    ("steps", "mended"),
    [
        ([Log(1), Total()], [Total(), Log(1)]),
        ([MostVariable(5), SizeFactors(), Log(1)], [SizeFactors(), MostVariable(5), Log(1)]),
        ([Total(), Log(1), MostVariable(5)], None),
        ([Log(1), Quantile()], None),
    ],
)
def test_an_order_that_is_a_mistake_gets_a_swap(steps, mended):
    mistake = caution(steps)
    assert (mistake and list(mistake.mended)) == mended


@pytest.mark.parametrize(
    ("key", "first"),
    [
        ("counts", "VST, top 500"),
        ("spectra", "SNV"),
        ("prices", "Log returns"),
    ],
)
def test_the_starting_points_that_suit_the_table_come_first_and_can_be_fitted(key, first):
    points = starting_points(example(key), Recipe())
    assert points[0].name == first
    for point in points:
        if point.kind is points[0].kind:
            assert fit(example(key), point.onto(Recipe())).rank > 1


@pytest.mark.parametrize(
    "recipe", [Recipe(transform="log1p"), Recipe(steps=[Log(1)]), Recipe(steps=[Log(1), Total()])]
)
def test_depth_is_found_and_fixed_ahead_of_the_log(recipe):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(1, 1.5, 400) * rng.uniform(0.3, 3, (12, 1))))
    data = Dataset(counts)
    (finding,) = found(data, recipe, "row-total")
    r2 = np.corrcoef(fit(data, recipe).scores()["PC1"], counts.sum(axis=1))[0, 1] ** 2
    assert f"{r2:.1%}" in finding.message
    fixed = finding.fix(recipe)
    assert [type(step) for step in fixed.pipeline] == [Total, Log]
    assert not found(data, fixed, "row-total") and finding.fix(fixed) == fixed


def test_a_size_axis_is_no_artifact_in_other_tables():
    assert not found(example("breast-cancer"), Recipe(), "row-total")
    (finding,) = found(example("spectra"), Recipe(), "row-total")
    assert finding.fix(Recipe()).pipeline == (SNV(),)


@pytest.fixture
def unbalanced():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 2_000)))
    return noise.assign(
        batch=list("a" * 12 + "b" * 12), status=list("x" * 10 + "yy" + "xx" + "y" * 10)
    )


def test_removing_a_batch_that_is_tied_to_the_groups_is_found(unbalanced):
    unbalanced.iloc[:, :200] += 2 * (unbalanced[["status"]] == "x").to_numpy()
    data, recipe = Dataset(unbalanced), Recipe(center_within="batch")
    (finding,) = found(data, recipe, "confounded")
    is_x = unbalanced.status == "x"
    for each in (Recipe(), recipe):
        assert (
            f"{np.corrcoef(fit(data, each).scores()['PC1'], is_x)[0, 1] ** 2:.1%}"
            in finding.message
        )
    assert "44.4%" in finding.message and "manufacture" in finding.message
    fixed = finding.fix(recipe)
    assert fixed.pipeline == (RegressOut("batch", keep=["status"]),)
    assert not found(data, fixed, "confounded")


def test_a_balanced_batch_is_no_finding_and_an_identical_one_cannot_be_kept(unbalanced):
    recipe = Recipe(steps=[RegressOut("batch")])
    assert not found(Dataset(unbalanced.assign(status=list("xy" * 12))), recipe, "confounded")
    (finding,) = found(Dataset(unbalanced.assign(status=unbalanced.batch)), recipe, "confounded")
    assert finding.fix(recipe) == Recipe()


def test_the_step_results_are_the_fits_after_each_step_facing_one_way():
    data = example("counts")
    steps = [Detected(1, 1), Total(1e6), Log(1)]
    path = step_results(fit(data, Recipe(steps=steps, scale="pareto")))
    assert [each.title for each in path] == ["As read", "Detected", "Total", "Log", "Pareto-scaled"]
    plots = [each.fitted.scores(2).to_numpy() for each in path]
    matches = []
    for before, after in pairwise(plots):
        correlations = np.diag(np.corrcoef(before.T, after.T)[:2, 2:])
        assert all(correlations > -0.5)
        bases = [np.linalg.qr(plot)[0] for plot in (before, after)]
        matches.append(np.linalg.svd(bases[0].T @ bases[1], compute_uv=False)[-1])
    assert_allclose([each.match for each in path[1:]], matches, atol=1e-9)
    assert strongest(path) == 1 + np.argmin(matches)
    assert change_in_words(path[1])[0] == "no change"
