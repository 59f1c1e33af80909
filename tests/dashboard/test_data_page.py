"""The table of columns, and the remedy for a table of another shape."""

import io
import json

import pandas as pd
import pytest

import pca_core as pc
from dashboard.cli import main
from dashboard.controls.reading import column_summary
from pca_core.saving.analysis import Analysis, dumps
from tests.pages import App
from tests.reading.test_columns import MAXQUANT, SAMPLES, assert_holds, measure, proteins
from tests.reading.test_subjects import pairs

PROTEINS = proteins(MAXQUANT).to_csv().encode()


def test_a_turned_table_gets_its_remedy_and_no_verdict():
    app = App().upload(PROTEINS)
    assert not app.charts
    assert app.set("read columns", "iBAQ *").click("Transpose").charts
    assert_holds(app.session.data, measure(2).T)


def test_a_turned_table_can_be_kept_or_given_its_sheet():
    assert App().upload(PROTEINS).click("Keep it as it is").charts
    sheet = pd.DataFrame({"sample": SAMPLES, "group": list("aaabbb")})
    app = App().upload(PROTEINS).upload(sheet, "sheet.csv", "sample sheet")
    assert_holds(app.session.data, measure(3).T)


def test_the_report_warns_of_the_shape_before_its_verdict(tmp_path, few_resamples):
    (tmp_path / "proteins.csv").write_bytes(PROTEINS)
    main([str(tmp_path / "proteins.csv"), "--report", str(tmp_path / "out.html")])
    html = (tmp_path / "out.html").read_text("utf-8")
    assert html.index("shape first") < html.index("The comparison</h2>")


def test_each_column_has_its_role_gaps_and_range():
    data = pc.read_table(io.StringIO("who,*kind*,x,y\nAl,a,1.5,2\nBo,b,,7\nCy,a,4000,1\n"))
    assert column_summary(data, list(data.roles)).to_numpy().tolist() == [
        ["who", "Row name", 0, "Al, Bo, Cy"],
        ["*kind*", "Groups", 0, "a, b"],
        ["x", "Measurement", 1, "1.5 to 4,000"],
        ["y", "Measurement", 0, "1 to 7"],
    ]


def test_another_sheet_forgets_the_header_row():
    table = measure(0)
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        table.to_excel(writer, sheet_name="Low", startrow=3)
        table[:9].to_excel(writer, sheet_name="High")
    app = App("data").upload(book.getvalue(), "book.xlsx").set("read header_row", 4)
    assert_holds(app.set("read sheet", "High").session.data, table[:9])


def test_a_role_that_cannot_be_given_changes_nothing():
    app = App("data").upload(b"kind,x,y,z\na,1,2,9\nb,3,7,4\na,4,1,5\n")
    before = app.session.workspace
    for role in ("measurement", "amount"):
        with pytest.raises(pc.InputError, match="kind"):
            app.give_role("kind", role)
        assert app.session.workspace is before
        assert not app.session.refused


def test_an_analysis_in_format_2_keeps_every_family():
    content = proteins(MAXQUANT).to_csv()
    saved = json.loads(dumps(Analysis(), pc.read_table(io.StringIO(content), columns="*")))
    app = App().upload(content.encode())
    app.session.restore(json.dumps(saved | {"format": 2}).encode())
    assert app.session.data.features == tuple(proteins(MAXQUANT).columns)
    assert app.run().charts


def test_the_subject_and_its_lines_are_changed_on_the_pages():
    app = App().upload(pairs(12).replace({"unit": {n: f"u{n}" for n in range(101, 113)}}))
    assert "24 rows from 12 subjects (unit)" in app.text
    app.session.restyle(lines=False)
    assert json.loads(dumps(app.session.analysis, app.session.data))["lines"] is False
    app.go("data")
    assert app.set("subject", "when").session.data.subject == "when"
    assert app.set("subject", 1).session.data.subject is None
    assert app.session.analysis.reading.subject is False
    assert app.set("subject", 3).session.data.subjects().max() == 7
    assert app.session.analysis.reading.replicates == 3
    assert app.set("subject", 0).session.data.subject == "unit"
