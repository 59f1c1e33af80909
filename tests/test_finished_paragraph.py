"""The paragraph and the caption that go with a finished figure."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from dashboard.charts.figure import RING
from dashboard.charts.result_figure import result_figure, result_methods
from pca_core import Dataset, Recipe, fit
from pca_core.saving.choices import Choices


@pytest.mark.parametrize("flipped", [(), (1,)])
def test_a_ranking_is_defined_by_its_weights_with_the_drawn_signs(iris, flipped):
    data = Dataset(iris)
    choices = Choices(figure="ranking", lead="B", flip_b=flipped)
    text = result_methods(choices, choices.sides(data).fit("B"), choices.words)
    weights = [float(each.replace("−", "-")) for each in re.findall(r"(−?0\.\d\d) for", text)]
    expected = PCA(1).fit(iris / iris.std()).components_[0] * (-1 if flipped else 1)
    assert weights == pytest.approx(expected, abs=0.005)
    assert "PC2" not in text


def test_the_other_ranks_can_be_renamed_and_go_if_the_sides_are_the_same(iris):
    data = Dataset(iris)
    choices = Choices(figure="ranking", rename={"Rank in A": "Raw"})
    caption = result_figure(choices, data).caption
    assert "“Raw” is the rank in the same analysis without unit-variance scaling." in caption
    figure = result_figure(Choices(b=Recipe(), figure="ranking"), data)
    assert "Rank in" not in figure.caption + str(figure.spec)
    assert not any(table["other"].any() for table in figure.data.values())


def test_a_curve_is_described_by_its_largest_loading():
    axis = np.arange(900, 1_100, 2)
    curve = np.exp(-(((axis - 960) / 20) ** 2))
    curve[-1] = 1.3
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.outer(rng.normal(size=30), curve) + rng.normal(0, 0.01, (30, 100)))
    text = fit(frame.set_axis(map(str, axis), axis=1)).methods
    assert "(900 to 1098)" in text
    assert "PC1 had its largest positive loading at 1098" in text


def test_rows_are_left_out_before_columns_are_counted_and_are_said_to_be_projected(wine):
    frame = wine.assign(kind=np.where(np.arange(178) < 20, "QC", "study"))
    frame.loc[:19, "ash"] = frame.loc[30:, "hue"] = np.nan
    recipe = Recipe(keep_rows={"kind": ["study"]}, max_missing=0, missing="median")
    choices = Choices(b=recipe, left_out=True)
    text = result_methods(choices, fit(frame, recipe), choices.words)
    rows = text.index("the 158 observations whose kind was study (excluding QC)")
    assert rows < text.index("the 12 variables without missing values")
    assert text.endswith("projected onto the components.")


def test_a_group_that_is_only_projected_has_a_hollow_key(wine):
    data = Dataset(wine.assign(kind=np.where(np.arange(178) < 20, "QC", "study")))
    choices = Choices(b=Recipe(keep_rows={"kind": ["study"]}), color="kind", left_out=True)
    spec = str(result_figure(choices, data).spec)
    assert f"'domain': ['QC', 'study'], 'range': [{RING!r}," in spec
