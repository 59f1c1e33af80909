"""A long file that is transposed, whose plain numbers are read as one block."""

import io

import numpy as np
import pandas as pd
import pytest

from pca_core import InputError, read_table


@pytest.fixture
def genes():
    values = np.random.default_rng(0).lognormal(3, 1, (900, 6)).round(3)
    values[[5, 700, 850], [1, 2, 3]] = np.nan
    names = pd.Index([f"g{k}" for k in range(900)], name="gene")
    return pd.DataFrame(values, names, [f"S{k}" for k in range(6)])


@pytest.mark.parametrize("separator", [",", "\t"])
def test_odd_lines_keep_their_places_among_plain_ones(genes, separator):
    cells = genes.astype(object)
    cells.loc["g720", "S0"] = "n.d."
    cells.loc["g730"] = ["007", "008", "009"] * 2
    cells.loc["__no_feature"] = 5
    cells.insert(0, "description", "a kinase, putative")
    data = read_table(io.StringIO(cells.to_csv(sep=separator)), transpose=True)
    genes.loc["g720", "S0"] = np.nan
    expected = genes.drop("g730").T
    assert data.features == tuple(expected.columns)
    np.testing.assert_array_equal(data.frame[list(data.features)], expected)
    assert data.frame["g730"].tolist() == ["007", "008", "009"] * 2
    assert any("“n.d.” in row S0" in note for note in data.notes)


def test_a_sheet_turns_a_long_file(genes):
    sheet = "sample,arm\n" + "".join(f"S{k},{'ab'[k % 2]}\n" for k in reversed(range(6)))
    data = read_table(io.StringIO(genes.to_csv()), samples=io.StringIO(sheet))
    np.testing.assert_array_equal(data.frame[list(data.features)], genes.T)
    assert data.frame["arm"].tolist() == list("ababab")


def test_a_short_line_far_down_is_named(genes):
    with pytest.raises(InputError, match="3 fields in line 902"):
        read_table(io.StringIO(genes.to_csv() + "last,1,2\n"), transpose=True)
