"""Chance, accuracy and resampling where rows share a subject."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from pca_core import Dataset, Recipe, explore, fit, separation, stability
from pca_core.comparing.plotted_rows import default_color
from pca_core.diagnostics import data_check
from pca_core.inference import stability as resampling
from pca_core.inference.resampling import plan
from pca_core.numerics import design as designs
from pca_core.numerics.design import Design
from tests.inference import studies
from tests.inference.studies import CENTERED, pairs, replicates
from tests.pages import App


@pytest.mark.parametrize("case", studies.NO_EFFECT)
def test_no_effect_seldom_beats_chance(case):
    # At a true rate of 5%, over 4 of 20 has a chance of 0.3%.
    assert studies.found_by_separation(*studies.NO_EFFECT[case], 20) <= 4


@pytest.mark.parametrize("case", ["8 x 5", "scans"])
def test_explore_seldom_finds_no_effect(case):
    # Over 9 of 80 has a probability of 0.7% at a true rate of 5%, and of 99.8% at 25%.
    assert (
        sum(studies.found_by_search(studies.NO_EFFECT[case][0], seed, 20) for seed in range(4)) <= 9
    )


def test_a_paired_effect_is_found():
    assert studies.found_by_separation(*studies.EFFECT["effect"], 30) >= 21


def test_chance_within_pairs_is_the_percentile_over_all_swaps():
    fitted = fit(pairs(0, n=7, scans=2), CENTERED)
    basis = np.linalg.qr(fitted.scores(2).to_numpy())[0]
    signs = np.kron(list(product([-1, 1], repeat=7)), [1, 1, -1, -1])
    shares = ((signs @ basis) ** 2).sum(axis=1) / 28
    expected = np.quantile(shares, 0.95, method="higher")
    assert separation(fitted, "group").chance == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_subject_is_left_out_as_in_scikit_learn(seed):
    table = replicates(seed, [2, 3, 8, 4, 2, 6, 3, 7, 5, 2])
    table["dose"] = np.random.default_rng(seed).normal(size=len(table))
    fitted = fit(Dataset(table, subject="subject"), Recipe(exclude_columns=["dose"]))

    def predicted(model, y):
        folds = {"groups": table["subject"], "cv": LeaveOneGroupOut()}
        return cross_val_predict(model, fitted.scores(2), table[y], **folds)

    # Its default solver pools the rows' scatter, whatever the priors.
    placed = predicted(LinearDiscriminantAnalysis(priors=[0.5, 0.5]), "group")
    assert separation(fitted, "group").correct == np.sum(placed == table["group"])
    errors = predicted(LinearRegression(), "dose") - table["dose"]
    assert separation(fitted, "dose").error == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_the_subjects_themselves_are_judged_by_rows():
    table = replicates(0, [5] * 8)
    own, plain = (separation(fit(Dataset(table, subject=s)), "subject") for s in (None, False))
    assert own.chance == plain.chance
    assert own.correct == plain.correct


@pytest.mark.parametrize("recipe", [Recipe(), CENTERED])
def test_four_pairs_have_no_test(recipe):
    result = separation(fit(Dataset(pairs(0, n=4, effect=8), subject="subject"), recipe), "group")
    assert (result.verdict, result.p_value) == ("unconfirmed", None)
    assert "four pairs are too few to test" in result.summary


def test_the_first_color_is_not_the_subject():
    table = pairs(0, n=6, effect=8)
    table = table[["subject", *table.columns.drop("subject")]]
    assert default_color(Dataset(table, subject="subject")) == "group"


def test_centering_away_a_difference_between_subjects_is_no_lack_of_rows():
    shown = separation(fit(replicates(0, [5] * 8), CENTERED), "group")
    assert not shown.too_few
    assert not shown.beats_chance


def test_a_hidden_paired_effect_is_said_and_one_fix_shows_it():
    data = Dataset(pairs(1, n=30, effect=0.8))
    fitted = fit(data)
    assert "hide a paired effect" in separation(fitted, "group").summary
    said = data_check(data, fitted.recipe).caution
    assert said.code == "paired"
    fixed = said.fix(fitted.recipe)
    assert fixed.pipeline == CENTERED.pipeline
    assert separation(fit(data, fixed), "group").clear
    assert CENTERED.pipeline[0] in explore(data, show="group").suggestion.pipeline


def test_chance_for_many_subjects_is_extrapolated(monkeypatch):
    data = Dataset(pairs(0, n=600), subject="subject")
    shuffled = separation(fit(data, CENTERED), "group").chance
    monkeypatch.setattr(designs, "MAX_PERMUTED_UNITS", 400)
    assert separation(fit(data, CENTERED), "group").chance == pytest.approx(shuffled, rel=0.15)


def test_draws_and_samples_keep_subjects_whole():
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.repeat(np.arange(300), rng.integers(1, 4, 300)))
    design = Design.of(subjects)
    for rows in (design.draw(rng), design.sample(400)):
        times = np.bincount(rows, minlength=len(subjects))
        assert_allclose(design.within(times[:, None].astype(float)), 0, atol=1e-12)
        assert 0 in times


def test_copies_of_rows_do_not_narrow_the_limits():
    table = replicates(0, [1] * 30).assign(m0=lambda frame: 3 * frame["m0"])
    once = stability(Dataset(table, subject=False))
    copied = stability(Dataset(table.loc[table.index.repeat(4)], subject="subject"))
    assert copied.angle_limits["PC1"] == pytest.approx(once.angle_limits["PC1"], rel=0.15)


@pytest.mark.parametrize("sizes", [[10] * 400, [200] * 20])
def test_the_long_bootstrap_agrees_with_the_plain_one(sizes, monkeypatch):
    table = replicates(0, sizes).assign(m0=lambda frame: 3 * frame["m0"])
    limits = []
    for is_long in (False, True):
        fitted = fit(Dataset(table, subject="subject"))
        planned = replace(plan(fitted), is_long=is_long, resamples=300)
        monkeypatch.setattr(resampling, "plan", lambda _, planned=planned: planned)
        limits.append(resampling.bootstrap(fitted).angle_limits["PC1"])
    assert limits[1] == pytest.approx(limits[0], rel=0.25)


def test_replicates_of_noise_have_no_components(few_resamples):
    results = (stability(replicates(seed, [5] * 8), Recipe(scale="standard")) for seed in range(8))
    assert sum(result.n_components > 0 for result in results) <= 2


def test_the_methods_name_the_unit_of_replication():
    assert "The unit of replication was subject (n = 8)" in fit(replicates(0, [5] * 8)).methods


def test_one_click_removes_the_subjects_differences_in_b_alone(few_resamples):
    app = App().upload(pairs(1, n=30, effect=0.8))
    assert "**B:** Differences from one subject to the next hide the effect of group" in app.text
    app.click("Fix it")
    assert app.session.recipe("A").pipeline == ()
    assert app.session.recipe("B").pipeline == CENTERED.pipeline
    assert "the groups are apart" in app.text
    for page in ("stability", "explore"):
        app.go(page).assert_presentable()
