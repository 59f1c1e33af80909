import io
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

import pca_core as pc
from pca_core.comparing import summary as words
from pca_core.comparing.sides import Sides
from pca_core.comparing.step_by_step import change_in_words, step_results, strongest
from pca_core.data.examples import example
from pca_core.exploring.first_look import opening
from tests.fitting.test_fit import reference


def compared(frame, a=None, **b):
    data = pc.Dataset(frame)
    return pc.compare(pc.fit(data, pc.Recipe(**(a or {}))), pc.fit(data, pc.Recipe(**b)))


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_it_matches_r(request, name):
    expected = reference(name)["none_vs_standard"]
    result = compared(request.getfixturevalue(name), scale="standard")
    assert result.angles["PC1"] == pytest.approx(expected["pc1_angle_degrees"], rel=1e-9)
    assert result.rv == pytest.approx(expected["rv_first_two"], rel=1e-9)
    assert_allclose(
        result.score_correlations.abs().iloc[:2, :2], expected["abs_score_correlations"], rtol=1e-9
    )


@pytest.mark.parametrize(
    "recipe",
    [
        {"scale": "range", "center": False},
        {"units": {"hue": 100}},
        {"transform": "log"},
        {"exclude_rows": range(0, 60, 2), "exclude_columns": ["proline"]},
    ],
)
def test_shortcuts_equal_the_plain_computation(wine, recipe):
    result = compared(wine, **recipe)
    a, b = result.a.scores().align(result.b.scores(), join="inner", axis=0)
    plain = np.corrcoef(a.T, b.T)[: a.shape[1], a.shape[1] :]
    planes = [
        side.eigenvectors.reindex(wine.columns, fill_value=0).iloc[:, :2]
        for side in (result.a, result.b)
    ]
    assert result.n_shared_rows == len(a)
    assert_allclose(result.score_correlations, plain, atol=1e-9)
    assert result.plane_angle == pytest.approx(np.degrees(subspace_angles(*planes).max()), abs=1e-7)


def test_the_headline_on_iris(iris):
    assert compared(iris, scale="standard").summary.startswith(
        "Standardizing keeps the picture: the rows lie in the same pattern. Scores correlate 0.995 "
        "on PC1 and 0.95 on PC2."
    )


def test_a_replaced_pc2_is_not_the_same_picture(wine):
    result = compared(wine, exclude_columns=["magnesium"])
    assert result.rv > 0.99999
    assert not result.same_picture
    assert "holds, but PC2 (up) is almost all magnesium in A, and" in result.summary


def test_a_swap_is_seen_as_one():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(500, 3)) * [3, 1.5, 0.1], columns=list("abc")
    )
    assert "PC1 and PC2 swap" in compared(frame, units={"b": 5}).summary


def test_a_copy_that_turns_the_axes_is_said_to_turn_the_picture(iris):
    c = pc.compare(pc.fit(iris), pc.fit(iris.assign(copy=iris.iloc[:, 1] * 10)))
    assert c.same_picture and max(c.facts.correlations) < 0.5
    assert c.summary.startswith("The other table turns the picture:")


def test_a_few_rows_that_are_left_are_another_picture(iris):
    c = compared(iris, exclude_rows=[k for k in range(150) if k % 22])
    assert c.agreement.correlation > 0.9 and not c.same_picture
    assert "changes the picture: only 7 of 150 rows are in both plots." in c.summary


@pytest.mark.parametrize("n_outliers", [2, 4])
def test_shared_outliers_do_not_hide_that_the_other_rows_change(n_outliers):
    table = np.random.default_rng(0).normal(size=(80, 4))
    table[:n_outliers] = [[90, 0, 90, 0], [0, 60, 0, 60], [-30, 0, -30, 0], [0, -20, 0, -20]][
        :n_outliers
    ]
    frame = pd.DataFrame(table, columns=list("abcd"))
    c = compared(frame, {"exclude_columns": ["a", "b"]}, exclude_columns=["c", "d"])
    rest = [each - each.mean(axis=0) for each in np.hsplit(table[n_outliers:], 2)]
    assert c.agreement.correlation > 0.9 and not c.same_picture
    assert c.facts.match == pytest.approx(np.cos(subspace_angles(*rest).max()))
    assert "the outliers stay, but the other rows lie in another pattern" in c.summary
    assert compared(frame, units=dict.fromkeys("abcd", 3)).same_picture


def test_a_near_tie_is_said():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)) * [1, 1, 0.1])
    assert "PC1 and PC2 nearly tie" in compared(frame).summary


def test_sides_without_shared_rows_compare_their_weights(iris):
    frame = iris.assign(half=["x", "y"] * 75)
    result = compared(frame, {"keep_rows": {"half": ["x"]}}, keep_rows={"half": ["y"]})
    assert (result.n_shared_rows, result.rv) == (0, None)
    assert "no two rows in common, so their plots cannot be compared" in result.summary
    assert result.angles["PC1"] < 5


def test_rank_one_has_no_plane(petals):
    result = compared(petals, exclude_columns=["width"])
    assert result.plane_angle is None
    assert list(result.angles.index) == ["PC1"]
    assert "only A has PC2." in result.summary


@pytest.mark.parametrize(("components", "lost"), [((2, 3), "PC4"), ((3, 4), "PC4 and PC5")])
def test_a_missing_axis_is_named(wine, components, lost):
    facts = compared(wine, exclude_columns=list(wine)[3:]).facts_on(components)
    assert words.comparison_headline(facts).endswith(f"only A has {lost}.")


def test_the_strip_marks_the_step_that_did_most(iris):
    recipe = pc.Recipe(units=dict.fromkeys(iris, 10), normalize="snv", scale="standard")
    results = step_results(pc.fit(iris, recipe))
    snv = iris.sub(iris.mean(axis=1), axis=0).div(iris.std(axis=1), axis=0)
    plots = [np.linalg.svd(x - x.mean())[0][:, :2] for x in (iris, iris, snv, snv / snv.std())]
    matches = [np.cos(subspace_angles(*pair).max()) for pair in pairwise(plots)]
    assert [result.match for result in results[1:]] == pytest.approx(matches)
    assert strongest(results) == 1 + np.argmin(matches)
    assert change_in_words(results[1]) == ("no change", "")


@pytest.mark.parametrize("rows", [178, 8])
@pytest.mark.parametrize("center", [True, False])
def test_excluding_columns_equals_fitting_a_table_without_them(wine, rows, center):
    wine = wine.iloc[:rows].assign(copy=wine["hue"] * 1e9, flat=0.1)
    data, recipe = pc.Dataset(wine), pc.Recipe(center=center, scale="standard")
    left_out = list(wine.columns[:9])
    a, b = pc.fit(data), pc.fit(data, recipe.replace(exclude_columns=left_out))
    plain = pc.fit(pc.Dataset(wine.drop(columns=left_out)), recipe)
    assert b.rank == plain.rank
    assert_allclose(b.eigenvalues, plain.eigenvalues, rtol=1e-9)
    assert_allclose(b.eigenvectors, plain.eigenvectors, atol=1e-9)
    expected = np.corrcoef(a.scores(3).T, plain.scores(3).T)[:3, 3:]
    assert_allclose(pc.compare(a, b).score_correlations.iloc[:3, :3], expected, atol=1e-9)


def test_dropping_the_rows_that_make_a_component_changes_the_picture(wine):
    data = pc.Dataset(wine[["proline", "magnesium"]].mul([10, 1]).replace({162: -999, 151: -999}))
    c = pc.compare(pc.fit(data), pc.fit(data, pc.Recipe(missing_codes=[-999])))
    assert not c.same_picture and "rows that only A has make most of its PC2" in c.summary


def test_different_columns_are_not_said_to_carry_both_sides():
    data = example("prices")
    summary = pc.compare(*(pc.fit(data, r) for r in opening("prices"))).summary
    assert re.search(
        r"PC1 \(across\) runs from [^.]* to bank_\d[^.]* in A, and is led by tech_\d[^.]* in B\.",
        summary,
    )


def test_a_common_unit_factor_keeps_the_picture_but_not_the_eigenvalues(iris):
    summary = compared(iris, units=dict.fromkeys(iris, 1_000)).summary
    assert "changes nothing but the numbers on the axes" in summary
    assert "by 1,000,000" in summary


def test_rows_numbered_from_one_line_up_with_rows_numbered_from_zero(iris):
    def against(saved, frame):
        file = pc.read_table(io.StringIO(saved.to_csv(index=False)))
        return pc.compare(pc.fit(file), pc.fit(pc.Dataset(frame)))

    assert against(iris, iris).summary.startswith("The other table changes nothing:")
    shorter = against(iris[:140], iris)
    assert shorter.n_shared_rows == 140 and shorter.same_picture
    assert "matched by number alone" in shorter.summary


def test_a_frame_without_its_first_row_is_not_shifted(iris):
    c = pc.compare(pc.fit(pc.Dataset(iris)), pc.fit(pc.Dataset(iris[1:])))
    assert c.score_correlations.iloc[1, 1] > 0.999


def test_without_a_common_column_no_turn_is_quoted(iris):
    c = pc.compare(pc.fit(pc.Dataset(iris)), pc.fit(pc.Dataset(iris.add_prefix("new "))))
    details = words.in_detail(c.facts)
    assert "the weights cannot be compared" in details and "°" not in details


def test_a_cause_is_named_only_where_nothing_else_differs(iris):
    scaled = pc.fit(pc.Dataset(iris * [9, 1, 1, 1]), pc.Recipe(scale="standard"))
    summary = pc.compare(pc.fit(pc.Dataset(iris)), scaled).summary
    assert summary.startswith("The other table and standardizing together keep")


def test_settings_that_do_nothing_are_not_described():
    idle = pc.Recipe(order_by="day", smooth_order=3, units={"x": 1}, transform={"x": "none"})
    assert idle.describe() == "Unscaled"


def test_a_step_reads_as_part_of_the_sentence():
    data = example("spectra")
    snv = pc.Recipe(normalize="snv")
    summary = pc.compare(pc.fit(data, snv), pc.fit(data, snv.replace(most_variable=100))).summary
    assert summary.startswith("The choice of columns ")


def test_an_effect_is_described_without_naming_a_side():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)) * [3, 1.5, 0.1])
    effect = words.effect(compared(frame, units={"2": 100}).facts)
    assert effect.startswith("The picture changes: both axes order the rows differently")
    assert not re.search(r"\b[AB]\b", effect)


def test_a_tiny_effect_is_not_called_none(wine):
    assert words.effect(compared(wine, units={"magnesium": 1.01}).facts).startswith("Small")


@pytest.mark.parametrize("r", [-0.9, -0.51, -0.49, -0.03, 0.9])
def test_b_is_mirrored_only_to_face_a_component_that_is_alike(r):
    noise = np.random.default_rng(0).normal(size=(50, 3))
    x, y, z = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    data = pc.Dataset(pd.DataFrame({"a": x, "b": r * x + np.sqrt(1 - r**2) * y, "c": z / 10}))
    a, b = (pc.fit(data, pc.Recipe(exclude_columns=[name])) for name in "ba")
    expected = b.scores()["PC1"] * (-1 if r <= -0.5 else 1)
    assert a.scores()["PC1"].corr(b.scores()["PC1"]) == pytest.approx(r)
    aligned = Sides((a, b)).fit("B")
    assert_allclose(aligned.scores()["PC1"], expected)
    assert Sides((a, aligned)).fit("B") is aligned
    assert Sides((a, b), lead="B").flips == {"A": aligned.flipped, "B": frozenset()}
    assert pc.compare(a, b).ranks()["B"].tolist() == expected.rank(ascending=False).tolist()


def test_a_side_that_cannot_be_fitted_leaves_the_other():
    fitted = pc.fit(pd.DataFrame({"x": [1.0, 2, 4], "y": [3.0, 1, 2]}))
    error = pc.InputError("No column is left.")
    sides = Sides((error, fitted))
    assert (sides.fits, sides.errors, sides.comparison) == ({"B": fitted}, {"A": error}, None)
    assert sides.fit("B") is fitted
    with pytest.raises(pc.InputError, match="No column is left"):
        sides.compare()


def test_two_rows_get_no_verdict():
    frame = pd.DataFrame({"a": [1.0, 5], "b": [2.0, 70], "c": [9.0, 3]})
    summary = pc.compare(pc.fit(frame), pc.fit(frame, pc.Recipe(transform="log"))).summary
    assert summary.startswith("Two rows always lie on one line")
