"""Every page and every export, on every awkward table."""

import re

import numpy as np
import pandas as pd
import pytest

from dashboard.export import report, spreadsheets
from tests.conftest import ODD_TEXT
from tests.pages import PAGES, App

pytestmark = pytest.mark.usefixtures("few_resamples")


def normal(rows, columns):
    values = np.random.default_rng(0).normal(5, 1, (rows, columns))
    return pd.DataFrame(values * np.linspace(1, 3, columns)).add_prefix("c")


TABLES = {
    "one feature": normal(30, 1),
    "two rows": normal(2, 4),
    "one row": normal(1, 4),
    "all but one constant": normal(30, 1).assign(a=0.1, b=0, c=7),
    "nothing but constants": normal(30, 2) * 0,
    "wide": normal(12, 400),
    "an empty column": normal(30, 3).assign(empty=np.nan),
    "missing values in every row": normal(30, 3).mask(np.tile(np.eye(3, dtype=bool), (10, 1))),
    "500 label values": normal(1_500, 3).assign(label=[f"g{i % 500}" for i in range(1_500)]),
    "long and odd names": normal(30, 10).set_axis([*ODD_TEXT, "long " * 60, "PC1"], axis=1),
    "near 1e-150": normal(30, 3) * 1e-150,
    "near 1e150": normal(30, 3) * 1e150,
    "both extremes": normal(30, 3) * [1e-150, 1, 1e150],
    "beyond the extremes": normal(30, 3) * [1e-300, 1, 1e300],
}


@pytest.mark.parametrize("table", TABLES)
def test_every_page_gives_a_result_or_a_sentence(table):
    app = App().upload(TABLES[table])
    data, analysis = app.session.data, app.session.analysis
    assert data.name == "upload.csv"
    app.click("A edit").assert_presentable()
    for page in PAGES:
        for tab in app.each_tab(page):
            tab.assert_presentable()
    assert not re.search(r"(?i)\b(nan|inf)\b", report.html(data, analysis).partition("<body>")[2])
    assert spreadsheets.workbook(app.session.sides.fits)[:2] == b"PK"


@pytest.mark.parametrize("example", ["wine-faults", "digits", "spectra", "counts", "prices"])
def test_every_page_on_the_examples(example):
    app = App(example=example)
    for page in PAGES:
        for tab in app.each_tab(page):
            tab.assert_presentable()
            assert not tab.warning or page == "stability"
