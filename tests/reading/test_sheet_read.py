"""A table knows which sheet of its workbook it came from."""

import io

import numpy as np
import pandas as pd
import pytest

import pca_core as pc


@pytest.mark.parametrize(
    ("options", "sheet"),
    [
        ({}, "March"),
        ({"sheet": "February"}, "February"),
        ({"transpose": True}, "March"),
        ({"columns": ["a", "b"]}, "March"),
        ({"sheet": "Long", "pivot": ("id", "variable", "value")}, "Long"),
    ],
)
def test_the_origin_names_the_sheet_that_was_read(options, sheet):
    values = np.random.default_rng(0).normal(size=(9, 3))
    table = pd.DataFrame(values, pd.Index(list("stuvwxyzq"), name="id"), list("abc"))
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        table[:5].to_excel(writer, sheet_name="February")
        table.to_excel(writer, sheet_name="March")
        table[:4].melt(ignore_index=False).to_excel(writer, sheet_name="Long")
    book.seek(0)
    assert pc.read_table(book, **options).origin.sheet == sheet


def test_other_files_have_no_sheet():
    assert pc.read_table(io.StringIO("a,b\n1,2\n2,5\n4,1\n")).origin.sheet is None
