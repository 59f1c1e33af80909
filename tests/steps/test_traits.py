"""Checks, fixes and messages treat a step by what it declares, also one that they never saw."""

import doctest
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_core import InputError, Recipe, diagnose, fit
from pca_core.diagnostics.fixes import filled
from pca_core.steps import Fill, Log, Total, Units
from pca_core.steps.contract import Learned


@pytest.fixture(scope="module")
def documented():
    """The example step of docs/architecture.md."""
    text = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
    names = {}
    for example in doctest.DocTestParser().get_examples(text):
        exec(example.source, names)
    return names["PercentOfMean"]


@pytest.fixture
def skewed():
    return pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (200, 4))).add_prefix("x")


def skew_finding(table, recipe):
    return next((each for each in diagnose(table, recipe) if each.code == "skew"), None)


def test_a_step_that_leaves_the_skew_keeps_the_finding(documented, skewed):
    recipe = Recipe(steps=[documented()])
    assert Log() in skew_finding(skewed, recipe).fix(recipe).pipeline
    assert skew_finding(skewed, Recipe(steps=[Log()])) is None


def test_a_row_of_zeros_is_named_and_no_overflow(documented, skewed):
    @dataclass(frozen=True, repr=False)
    class ByLargest(documented):
        def learn(self, rows):
            return Learned(lambda block: block.values / block.values.max(axis=1, keepdims=True))

    recipe = Recipe(steps=[ByLargest()])
    with pytest.raises(InputError, match="has no inverse"):
        fit(skewed, recipe).reconstruct()
    skewed.iloc[7] = 0
    with pytest.raises(InputError, match=r"undefined in 1 row \(7\)"):
        fit(skewed, recipe)


def test_a_fix_is_the_same_however_the_recipe_is_spelled(skewed):
    short = Recipe(normalize="total")
    fixes = [
        skew_finding(skewed, recipe).fix(recipe).pipeline
        for recipe in (short, Recipe(steps=[Total()]))
    ]
    assert fixes == [(Total(), Log())] * 2


def test_a_fix_writes_the_whole_pipeline_as_steps():
    fixed = filled(Recipe(units={"a": 2}, transform="log", scale="standard"))
    assert fixed == Recipe(steps=[Units({"a": 2}), Log(), Fill()], scale="standard")
