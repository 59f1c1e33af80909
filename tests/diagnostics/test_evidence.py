"""A finding needs evidence, and its fix must do no harm."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset, Recipe, diagnose, explore, fit, separation
from pca_core.diagnostics import data_check, find
from pca_core.diagnostics.finding import why_no_fix
from pca_core.steps import Detected, Fill, Log, MostVariable

STANDARD = Recipe(scale="standard")


@pytest.fixture
def base(rng):
    return pd.DataFrame(rng.normal(20, 4, (60, 5)), columns=list("abcde"))


def found(frame, code, recipe=STANDARD):
    return [finding for finding in diagnose(frame, recipe) if finding.code == code]


def test_two_trends_are_no_copies(base):
    t = np.arange(60)
    frame = base.assign(n=t, population=(180 + 2.3 * t + np.sin(t / 9)).round(1), decade=t // 7)
    assert not found(frame, "duplicate")


def test_a_fix_that_loses_most_rows_is_not_offered(base):
    base.loc[:39, "b"] = -999
    (finding,) = found(base, "sentinel")
    assert finding.action == ""
    assert finding.fix(STANDARD) == STANDARD
    assert finding.effect.b.n_rows == 60
    assert "would leave 20 of 60 rows" in why_no_fix(finding)


def test_a_fix_that_cannot_be_fitted_is_not_offered():
    (finding,) = found(pd.DataFrame({"id": range(1, 21)}), "identifier")
    assert finding.action == ""
    assert "could not be fitted" in why_no_fix(finding)


def test_findings_with_one_fix_are_one_card(base, rng):
    number = rng.integers(1_000, size=60)
    data = Dataset(base.assign(ticket=number, patient_id=number))
    findings = diagnose(data, STANDARD)
    assert {finding.code for finding in findings} == {"duplicate", "identifier"}
    (card,) = data_check(data, STANDARD).cards
    assert card.action == "Exclude patient_id"
    assert all(finding.message in card.message for finding in findings)


def test_an_empty_column_that_a_filter_removes_stops_no_check(rng):
    frame = pd.DataFrame(rng.poisson(50 * rng.lognormal(size=(30, 1)), (30, 40)) + 1.0).add_prefix(
        "g"
    )
    frame.loc[:19, "g0"] = np.nan
    recipe = Recipe(exclude_rows=range(20, 30), steps=[Detected(1, 3), Log(), Fill()])
    without = diagnose(frame.drop(columns="g0"), recipe)
    assert {each.code for each in diagnose(frame, recipe)} == {each.code for each in without}


def gradient(rng, width):
    """Species that each peak somewhere along one gradient."""
    place = np.linspace(0, 1, 50)[:, None]
    return pd.DataFrame(rng.poisson(60 * np.exp(-(((place - np.linspace(0, 1, 30)) / width) ** 2))))


@pytest.mark.parametrize("width", [0.2, 0.3, 0.5])
def test_one_gradient_is_a_horseshoe(rng, width):
    fitted = fit(gradient(rng, width))
    findings = find(fitted.data, fitted.recipe)
    (finding,) = (each for each in findings if each.code == "horseshoe")
    assert finding.action == ""
    assert "is a curve of PC1" in fitted.summary
    check = data_check(fitted.data, fitted.recipe)
    assert finding in check.cards
    assert check.caution is not finding
    for side in (fitted, fitted.mirrored([1])):
        tips_are_high = side.scores(2)["PC2"].iloc[0] > 0
        assert (side.meanings((1,))[0].high == ("both ends of PC1",)) == tips_are_high


@pytest.mark.parametrize("apart", [1, 2, 4, 20])
@pytest.mark.parametrize("rows", [21, 60, 600])
def test_three_clusters_are_no_horseshoe(rng, rows, apart):
    for _ in range(10):
        centers = apart * rng.normal(size=(3, 8))
        assert not fit(centers[np.arange(rows) % 3] + rng.normal(size=(rows, 8))).curve()


@pytest.mark.parametrize("far", [1, 2])
def test_far_rows_are_no_horseshoe(base, far):
    for k in range(far):
        base.iloc[k, k] = 500
    assert not found(base, "horseshoe", Recipe())


def test_a_color_that_a_fitted_column_recodes_is_circular(base, rng):
    accepted = rng.integers(2, size=60)
    data = Dataset(base.assign(Acceptance=accepted, Accept=np.array(["D", "A"])[accepted]))
    shown = separation(fit(data, STANDARD), "Accept")
    assert shown.circular
    assert "uses Acceptance, a recoding of Accept" in shown.summary
    without = STANDARD.replace(exclude_columns=["Acceptance"])
    assert not separation(fit(data, without), "Accept").circular
    assert "Acceptance" in explore(data, show="Accept").summary


def test_dummies_and_rescaled_amounts_are_recodings(base, rng):
    site = pd.Series(rng.choice(list("xyz"), 60))
    frame = base.join(pd.get_dummies(site, drop_first=True, dtype=int))
    data = Dataset(frame.assign(site=site, years=base.a / 12), labels=["years"])
    assert separation(fit(data), "site").given == ("y", "z")
    assert separation(fit(data), "years").given == ("a",)


def test_a_gene_that_matches_six_rows_by_chance_is_no_recoding(rng):
    genes = pd.DataFrame(rng.poisson(0.5, (6, 2_000))).assign(match=[0, 0, 0, 1, 1, 1])
    assert not separation(fit(genes.assign(group=list("aaabbb"))), "group").circular


@pytest.mark.parametrize(
    ("answers", "ordered"),
    [
        (["asian", "black", "white", "mixed"], False),
        (["Placebo", "Xanomeline High Dose", "Xanomeline Low Dose"], False),
        (["Never", "Sometimes", "Very often", "No answer"], True),
        (["Strongly disagree", "Neither agree nor disagree", "Agree"], True),
    ],
)
def test_only_ordered_answers_are_to_be_numbered(rng, answers, ordered):
    frame = pd.DataFrame(rng.choice(answers, (40, 4))).assign(x=rng.normal(size=40))
    assert any("numeric codes" in note for note in Dataset(frame).notes) == ordered


@pytest.fixture
def walks(rng):
    return pd.DataFrame(rng.normal(size=(120, 6)).cumsum(axis=0))


def test_a_trend_needs_a_clock(walks):
    assert not found(walks, "trend")
    assert found(walks.set_axis(pd.Index(range(1901, 2021), name="year")), "trend")


def test_differences_follow_the_clock_and_not_the_file(walks):
    dated = walks.assign(day=pd.date_range("2024-01-01", periods=120))
    (finding,) = found(dated.sample(frac=1, random_state=0), "trend")
    expected = np.linalg.eigvalsh(walks.diff().corr())[::-1]
    np.testing.assert_allclose(finding.effect.b.eigenvalues, expected)


def test_where_times_repeat_differences_need_a_subject_or_one_series(walks):
    panel = walks.assign(state=np.repeat(list("xyz"), 40), year=np.tile(range(1981, 2021), 3))
    (finding,) = found(Dataset(panel, labels={"year": "time"}), "trend")
    expected = np.linalg.eigvalsh(walks.groupby(panel["state"]).diff().corr())[::-1]
    np.testing.assert_allclose(finding.effect.b.eigenvalues, expected)
    data = Dataset(panel, labels={"year": "time"}, subject=False)
    (finding,) = found(data, "trend")
    assert finding.action == ""
    (finding,) = found(data, "trend", STANDARD.replace(keep_rows={"state": ["y"]}))
    assert finding.action == "Use differences"


def test_a_fitted_year_is_found_by_the_rules_of_reading(base, rng):
    (finding,) = found(base.assign(year=rng.integers(1990, 2020, 60)), "date")
    assert finding.action == "Exclude year"


def test_copies_that_a_filter_keeps_are_found_although_it_drops_a_third(base):
    frame = base.assign(twice=2 * base.a, thrice=3 * base.a, tiny=base.a / 100)
    recipe = Recipe(steps=[MostVariable(7)])
    assert "tiny" not in fit(frame, recipe).columns
    (copies,) = found(frame, "duplicate", recipe)
    assert copies.columns == ("a", "twice", "thrice")


def test_ranking_fits_no_fix_of_a_serious_finding(base):
    base.iloc[[3, 9, 27], 0] = -999
    caution = data_check(Dataset(base), STANDARD).caution
    assert caution.code == "sentinel" and "after" not in vars(caution.repair)
    assert caution.effect.b.n_rows == 57
