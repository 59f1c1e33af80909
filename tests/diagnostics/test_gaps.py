"""Codes that stand for gaps, and groups that only the filled cells set apart."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Recipe, diagnose, explore, fit, separation
from pca_core.data.examples import example
from pca_core.diagnostics import data_check
from pca_core.diagnostics.gap_pattern import following_missing
from pca_core.exploring.kinds import zeros_stand_for_missing
from pca_core.narrating.result import methods
from pca_core.steps import PQN, Fill, Log

ONLY = "stand apart only with the filled cells"
FILL_FIRST = Recipe(max_missing=0.5, steps=[Fill(), PQN(), Log()])


def proteins(seed=0, loading=4.0, effect=0.0):
    """Intensities with a detection limit. The second group has `loading` times the sample."""
    rng = np.random.default_rng(seed)
    second = np.repeat([0, 1], 12)[:, None]
    logs = rng.normal(15, 1.5, 300) + rng.normal(0, 0.25, (24, 300)) + second * np.log(loading)
    logs += second * effect * rng.normal(size=300)
    table = pd.DataFrame(np.exp(logs)).add_prefix("p")
    return table.where(table > np.exp(14.5)).assign(group=np.repeat(["a", "b"], 12))


def found(table, recipe, code):
    return [each for each in diagnose(table, recipe) if each.code == code]


def test_the_finding_says_that_the_fill_made_the_groups():
    (finding,) = found(proteins(), FILL_FIRST, "gap-pattern")
    assert f"The groups {ONLY}" in finding.message
    assert "weaker without the imputed" in methods(fit(proteins(), FILL_FIRST), "group")


def test_the_finding_has_the_r2_of_the_gaps_and_its_fix_removes_the_groups():
    table = proteins()
    fitted = fit(table, FILL_FIRST)
    (finding,) = found(table, FILL_FIRST, "gap-pattern")
    gaps = table[list(fitted.columns)].isna().mean(axis=1)
    assert following_missing(fitted) == pytest.approx((0, gaps.corr(fitted.scores()["PC1"]) ** 2))
    assert not separation(fit(table, finding.fix(FILL_FIRST)), "group").apart
    assert finding.claim in [card.claim for card in data_check(fitted.data, FILL_FIRST).cards]


def test_a_real_effect_stays_apart_although_the_gaps_go_with_it():
    table = proteins(effect=0.5)
    assert "are apart" in separation(fit(table, FILL_FIRST), "group").summary
    assert not found(table, FILL_FIRST, "gap-pattern")


def test_scattered_gaps_in_the_telling_columns_are_not_blamed():
    table = example("wine").frame.copy()
    for j, name in enumerate(table.select_dtypes("number").columns.drop(["ash", "magnesium"])):
        table.loc[table.index[j::40], name] = np.nan
    assert not found(table, Recipe(missing="median", scale="standard"), "gap-pattern")


def test_explore_varies_the_fill_and_tries_the_complete_columns():
    table = proteins()
    result = explore(table, Recipe(max_missing=0.5), show="group")
    recipes = list(result.table.recipe)
    fills = {step.method for each in recipes for step in each.pipeline if isinstance(step, Fill)}
    assert fills >= {"median", "minimum", "components"}
    assert any(each.max_missing == 0 for each in recipes)
    assert "only with the filled cells" in result.summary
    # The groups differ in their loading alone, which no recipe should be chosen for.
    assert result.suggestion is None


def test_zeros_among_intensities_are_gaps_and_the_fix_keeps_every_row():
    table = proteins().fillna(0)
    (finding,) = found(table, Recipe(), "sentinel")
    assert set(finding.columns) == set(table.columns[(table == 0).any()])
    fixed = finding.fix(Recipe())
    assert fit(table, fixed).n_rows == 24
    assert not found(table, fixed, "sentinel")


@pytest.mark.parametrize("factor", [1, 1e-2, 1e3])
def test_true_zeros_in_counts_are_no_gaps_in_any_unit(factor):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(2, 3, 500), (12, 500)) * float(factor)
    assert not zeros_stand_for_missing(counts)
    assert not found(pd.DataFrame(counts), Recipe(), "sentinel")


def test_one_code_in_every_column_is_found_also_where_it_is_the_commonest_value():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal([5, 20, 50, 900], [1, 8, 10, 200], (100, 4))).add_prefix("x")
    table.iloc[:4] = -200
    table.iloc[:80, 3] = -200
    (finding,) = found(table, Recipe(), "sentinel")
    assert finding.columns == tuple(table)
    assert finding.claim.startswith("-200 in") and "appears 92 times" in finding.detail


def test_two_neighboring_codes_do_not_hide_each_other():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"years": rng.integers(0, 18, 200), "score": rng.integers(0, 100, 200)})
    table.loc[:11, "years"] = [98] * 4 + [99] * 8
    findings = found(table, Recipe(), "sentinel")
    assert {(each.message[:2], *each.columns) for each in findings} == {
        ("98", "years"),
        ("99", "years"),
    }
