import dask.dataframe as dd
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from pca_core import Dataset, Recipe, fit
from pca_core.inference.unusual_rows import most_unusual, plot_distances, row_table
from pca_core.steps import Fill


def noise(n, p):
    return pd.DataFrame(np.random.default_rng(0).normal(10, size=(n, p))).add_prefix("x")


def listed(fitted, most=500):
    return row_table(fitted, most_unusual(fitted, most))


def test_the_table_agrees_with_scikit_learn(wine):
    wine.loc[9, "hue"] = 4
    table = listed(fit(wine, Recipe(scale="standard")))
    assert table.index[0] == 9 and table.loc[9, "Columns that set it apart"].startswith("hue (")
    z = ((wine - wine.mean()) / wine.std()).to_numpy()
    pca, table = PCA(2).fit(z), table.loc[wine.index]
    squares = pca.transform(z) ** 2
    assert_allclose(table[["Share of PC1", "Share of PC2"]], squares / squares.sum(0))
    assert_allclose(table["T²"], (squares / pca.explained_variance_).sum(1))
    assert_allclose(table["Q"], (z**2).sum(1) - squares.sum(1))
    assert_allclose(table["Total"], wine.sum(axis=1))


def test_a_filled_row_comes_first_although_it_lies_in_the_middle():
    frame = noise(30, 20)
    frame.iloc[8, 2:] = np.nan
    first = listed(fit(frame, Recipe(steps=[Fill()]))).iloc[0]
    assert first.name == 8
    assert_allclose([first["Missing"], first["Total"]], [0.9, frame.iloc[8].sum()])


def test_an_uncentered_fit_has_no_limits():
    frame = noise(50, 5)
    assert plot_distances(fit(frame)).has_limits
    assert not plot_distances(fit(frame, Recipe(center=False))).has_limits


def test_one_dimension_has_no_share_of_pc2():
    table = listed(fit(pd.DataFrame({"x": [1.0, 2, 6], "y": [2.0, 4, 12]})))
    assert "Share of PC2" not in table
    assert_allclose(table["Share of PC1"], np.array([9, 4, 1]) / 14)


def test_a_dask_table_lists_rows_of_its_sample():
    frame = noise(300, 4)
    frame.iloc[7, 1] = 40
    table = listed(fit(Dataset(dd.from_pandas(frame, npartitions=3))), 20)
    assert len(table) == 20 and table["Total"].iloc[0] == frame.iloc[7].sum()
