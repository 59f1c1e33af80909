"""Each claim's facts against plain NumPy, and the words against those facts."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pca_core import Dataset, Recipe, compare, fit
from pca_core.comparing.facts import Concentration
from pca_core.teaching.scenarios import SCENARIOS, run
from pca_core.wording import degrees, percent


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = draw(st.integers(20, 60)), draw(st.integers(3, 8))
    mixed = rng.normal(size=(rows, columns)) @ rng.normal(0, 0.3, (columns, columns))
    units = 10 ** rng.uniform(0, draw(st.sampled_from([0, 0.5, 2])), columns)
    return pd.DataFrame(np.exp(mixed) * units).add_prefix("x")


recipes = st.builds(
    Recipe,
    scale=st.sampled_from(["none", "standard"]),
    transform=st.sampled_from(["none", "log"]),
    exclude_columns=st.sampled_from([(), ("x0",)]),
    units=st.sampled_from([{}, {"x1": 30}, {"x0": 10, "x1": 10, "x2": 10}]),
)


class Plain:
    """A PCA by the textbook."""

    def __init__(self, table, recipe):
        x = table * pd.Series(dict(recipe.units)).reindex(table.columns, fill_value=1)
        x = x.drop(columns=list(recipe.exclude_columns)).astype(float)
        x = x.fillna(x.mean())
        if recipe.transform == "log":
            x = np.log(x)
        if recipe.scale == "standard":
            x = x / x.std().replace(0, 1)
        self.table = x - x.mean() if recipe.center else x
        left, singular, right = np.linalg.svd(self.table, full_matrices=False)
        self.values = singular**2 / (len(x) - 1)
        self.pc1 = pd.Series(right[0], x.columns)
        self.plot = left[:, :2]

    def turn_to(self, other):
        cosine = abs(self.pc1.mul(other.pc1, fill_value=0).sum())
        return np.degrees(np.arccos(min(cosine, 1)))

    def carriers(self):
        squares = (self.pc1**2).sort_values(ascending=False)
        needed = 1 if squares.iloc[0] > 0.6 else 1 + np.sum(squares.cumsum() < 0.8)
        return set(squares.index[:needed])

    def variance_share(self, column):
        return self.table[column].var() / self.table.var().sum()


@settings(max_examples=150)
@given(tables(), recipes, recipes)
def test_a_summary_says_what_the_plain_computation_shows(table, first, second):
    data = Dataset(table)
    c = compare(fit(data, first), fit(data, second))
    a, b, summary = Plain(table, first), Plain(table, second), c.summary

    same = np.linalg.svd(a.plot.T @ b.plot, compute_uv=False)[-1] >= 0.9
    assert ("The picture changes" not in summary) == same
    equal = a.values.shape == b.values.shape and np.allclose(a.values, b.values, rtol=1e-9, atol=0)
    assert summary.startswith("No change") == equal
    if "On both sides, PC1 is" in summary or re.search(r"On both sides, [^.]* share", summary):
        assert a.carriers() == b.carriers()
    assert set(re.findall(r"x\d", summary.split("PC1 turns")[0])) <= (
        a.carriers() | b.carriers() | {*first.units, *second.units, "x0"}
    )
    if summary.startswith(("Unscaled", "Standardized")):
        assert first.replace(scale=second.scale) == second
    assert not re.search(r"\d%(?! of)", summary)

    facts = c.facts
    assert facts.turn == pytest.approx(a.turn_to(b), abs=1e-4)
    assert f"PC1 turns {degrees(facts.turn)}" in summary
    for side, plain in ((facts.a, a), (facts.b, b)):
        assert set(side.carriers.columns) == plain.carriers()
        assert (side.carriers.concentration is Concentration.ALMOST_ALL) == (
            (plain.pc1**2).max() > 0.95
        )


def assert_direction(shift, before, after, text):
    assert (shift.before, shift.after) == pytest.approx((before, after), abs=1e-7)
    if percent(before) != percent(after):
        verb = "rises" if after > before else "falls"
        assert f"{verb} from {percent(before)} to {percent(after)}" in text


def check_own_effect(key, facts, a, b, text):
    """`a` and `b` are the scenario's two tables under one scaling."""
    if key in ("units", "centering", "gaps"):
        assert facts.turn == pytest.approx(a.turn_to(b), abs=1e-4)
    if key == "units" and not facts.standardized:
        shares = a.variance_share(facts.column), b.variance_share(facts.column)
        assert_direction(facts.share, *shares, text)
    if key == "copies":
        shares = a.pc1[facts.column] ** 2, np.sum(b.pc1[[facts.column, "copy"]] ** 2)
        assert_direction(facts.share, *shares, text)
    if key == "constants":
        assert a.turn_to(b) < 1e-4 and "Both sides are the same" in text
    if key == "gaps":
        assert f"PC1 turns {degrees(facts.turn)}" in text
    if key == "skew":
        skews = [side.table[facts.column].skew() for side in (a, b)]
        assert [facts.skewness.before, facts.skewness.after] == pytest.approx(skews)
    if key == "outlier":
        assert pytest.approx(a.turn_to(b), abs=1e-4) in facts.turns.values()
        assert ("protects less" in text) == (facts.turns["robust"] > facts.turns["standard"] + 2)


@pytest.mark.parametrize("key", SCENARIOS)
@settings(max_examples=6)
@given(table=tables())
def test_a_scenario_separates_its_own_effect_from_the_scalings(key, table):
    data = Dataset(table)
    for scaled_a, scaled_b in product([False, True], repeat=2):
        outcome = run(key, data, {"standardize_a": scaled_a, "standardize_b": scaled_b})
        first, second = outcome.fits
        a, b = (Plain(side.data.frame, side.recipe) for side in outcome.fits)
        text = outcome.takeaway
        if key == "matrices":
            assert text.startswith("Both sides are the same") == (scaled_a == scaled_b)
            continue
        b_as_a = Plain(second.data.frame, second.recipe.replace(scale=first.recipe.scale))
        assert ("Separately" in text) == (scaled_a != scaled_b)
        check_own_effect(key, outcome.facts, a, b_as_a, text)
        if scaled_a != scaled_b:
            a_as_b = Plain(table, first.recipe.replace(scale=second.recipe.scale))
            part = outcome.scaling_part
            assert part.turn == pytest.approx(b_as_a.turn_to(b), abs=1e-4)
            assert part.own_turn == pytest.approx(a_as_b.turn_to(b), abs=1e-4)
            assert f"its PC1 by {degrees(part.turn)}" in text
            assert outcome.names[1] not in outcome.comparison.summary
