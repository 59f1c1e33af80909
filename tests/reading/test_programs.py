"""Files as other programs write them, sample sheets, and other shapes of table."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

import pca_core as pc
from dashboard.cli import main
from pca_core.data.examples import example
from pca_core.reading.samples import match
from pca_core.saving.analysis import Analysis, dumps, loads
from pca_core.saving.carrying import apply
from pca_core.saving.choices import Choices
from tests.pages import App
from tests.reading.test_reading import numbers, read, said

SAMPLES = ["1-ctl", "2-ctl", "3-trt", "21-trt"]
GENES = pd.DataFrame(
    np.random.default_rng(0).poisson(np.geomspace(1, 5_000, 250)[:, None] * [1, 2, 3, 1]),
    pd.Index([f"g{k}" for k in range(250)], name="name"),
    SAMPLES,
)
SHEET = "group,sample,run\ntrt,21-trt,2\nctl,2-ctl,2\nctl,1-ctl,1\ntrt,3-trt,1\nctl,9-ctl,1\n"
BODY = "p1,1,-2,5,x\np2,3,5,4,y\np3,2,7,1,x\n"
VALUES = [[1, -2, 5], [3, 5, 4], [2, 7, 1]]
HEAD = "id,a,b,c,g\n"


def tsv(frame):
    return frame.to_csv(sep="\t")


def zipped(**files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "mentions"),
    [
        (gzip.compress((HEAD + BODY).encode()), {}, ""),
        (zipped(table=HEAD + BODY, **{"__MACOSX/._table": "x"}), {}, ""),
        (HEAD + ",,kg,,\n" + BODY, {}, "unit"),
        ("Title\n" + HEAD + "Unit,m,kg,s,\n" + BODY, {"header_row": 2}, "unit"),
        (HEAD + "text,real,real,real,text\nname,,,,target\n" + BODY, {}, "2 rows"),
        ("Price,Open,Open,Open,x\nTicker,a,b,c,g\nid,,,,\n" + BODY, {}, ""),
        (HEAD + BODY + "\nNote:,0 means none,,,\n*,checked twice by hand\n", {}, "0 means none"),
        ("id,2020,b,c,g\n" + BODY, {}, ""),
        ("PAR1,a,b,c,g\n" + BODY, {}, ""),
        (HEAD + BODY.replace("p3,2", "p3,<4"), {"below_limit": "half"}, "half the limit"),
        (HEAD + BODY.replace(",5,", ",< 5,"), {"below_limit": "limit"}, "2 values below"),
    ],
    ids=range(11),
)
def test_other_programs_tables(content, options, mentions):
    data = read(content, **options)
    assert numbers(data).tolist() == VALUES and list(data.frame.index) == ["p1", "p2", "p3"]
    assert mentions in said(data)


def test_a_named_row_of_gaps_stays_a_sample():
    data = read(HEAD + "p0,,,,x\n" + BODY + "p4,lost in the mail,,,\n")
    assert list(data.frame.index) == ["p0", "p1", "p2", "p3", "p4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(a="x", b="y"), "2 files"),
        (gzip.compress(BODY.encode())[:-9], "cut short"),
        (gzip.compress(b"1,2\n" * 1_000), "more than the limit"),
        (HEAD + BODY + "p4,1,2,3," + "x" * 140_000, "field of over"),
        ("q1,q2,q3\nAgree,Agree,Disagree\nDisagree,Disagree,Agree\n", "numeric codes"),
        (b"<stata_dta>" + bytes(50), "Stata file is damaged"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_says_why(content, message, monkeypatch):
    monkeypatch.setattr("pca_core.reading.delimited.MAX_UNPACKED_BYTES", 1_000)
    with pytest.raises(pc.InputError, match=message):
        read(content)


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_are_labels_and_declared_codes_are_gaps(kind, tmp_path):
    code = 99.0 if kind == "sav" else np.nan
    frame = pd.DataFrame({"age": [30, code, 41], "scale": [1.0, 4, 7], "grp": [1.0, 2, 1]})
    options = {
        "variable_value_labels": {"grp": {1: "low", 2: "high"}, "scale": {1: "no", 7: "yes"}}
    }
    if kind == "sav":
        options["missing_ranges"] = {"age": [99]}
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "table", **options)
    data = pc.read_table(tmp_path / "table")
    assert data.frame["grp"].tolist() == ["low", "high", "low"]
    assert_allclose(numbers(data), [[30, 1], [np.nan, 4], [41, 7]])


@pytest.mark.parametrize(
    ("content", "mentions"),
    [
        (
            '# Program:x; Command:"a" "b"\n' + tsv(GENES.assign(Chr=1, Start=5, End=9, Length=4)),
            "Length",
        ),
        (tsv(pd.concat([GENES, GENES[:1].set_axis(["__no_feature"])])), "__no_feature"),
        ("# From biom\n#" + tsv(GENES.assign(lineage="k; p")), "lineage"),
        (
            "#1.2\n250\t4\n" + tsv(GENES.assign(Description="na").iloc[:, [4, 0, 1, 2, 3]]),
            "Description",
        ),
        ('!Series\t"A"\n!Sample_type\ta\ta\tb\tb\n!begin\n' + tsv(GENES) + "!end\n", "Series"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("by_sheet", [False, True])
def test_what_describes_the_genes_is_no_sample(content, mentions, by_sheet):
    data = read(content, samples=io.StringIO(SHEET)) if by_sheet else read(content, transpose=True)
    assert numbers(data).tolist() == GENES.T.to_numpy().tolist() and mentions in said(data)
    assert list(data.frame.index) == SAMPLES


@pytest.mark.parametrize(
    ("rename", "how"),
    [
        (str, "sample of table."),
        (lambda name: "X" + name.replace("-", "."), "R's leading X"),
        (str.upper, "letter case"),
        (lambda name: f"out/{name}.sorted.bam", "a folder and the ending “.sorted.bam”"),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_a_sheet_is_matched_by_name(rename, how, turned):
    table = GENES.rename(columns=rename)
    data = read(tsv(table if turned else table.T), samples=io.StringIO(SHEET))
    assert data.labels == ("group", "run") and data.frame["run"].tolist() == [1, 2, 1, 2]
    assert how in said(data) and "Only in the sample sheet: 9-ctl" in said(data)
    assert ("transposed" in said(data)) == turned


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (["1-ctl", "3-ctl"], ["21-ctl", "23-ctl"]),
        (["1-ctl", "2-ctl"], ["1-trt", "2-trt"]),
        (["s10", "s20"], ["s1", "s2"]),
        (["a.b", "a-b"], ["A_B", "a b"]),
    ],
)
def test_names_that_only_resemble_each_other_do_not_match(left, right):
    assert match(left, right).n_matched == 0


def test_a_sheet_that_cannot_be_joined_shows_names_from_both_sides():
    for sheet, message in (
        (SHEET + "ctl,1-ctl,3\n", "repeats 1-ctl.*table 1-ctl"),
        ("id,g\nu,a\nv,b\n", "u and v.*1-ctl"),
    ):
        with pytest.raises(pc.InputError, match=message):
            read(tsv(GENES), samples=io.StringIO(sheet))
    with pytest.raises(pc.InputError, match="rows have no names"):
        read("a,b\n5,6\n7,9\n", samples=io.StringIO("n,g\n1,u\n2,v\n"))
    lacking = read(tsv(GENES), samples=io.StringIO(SHEET.replace("trt,3-trt,1\n", "")))
    assert lacking.n_rows == 3 and "left out: 3-trt" in said(lacking)


def test_saved_analyses_and_the_command_know_the_sheet(tmp_path):
    (tmp_path / "genes.tsv").write_text(tsv(GENES))
    (tmp_path / "sheet.csv").write_text(SHEET)
    data = pc.read_table(tmp_path / "genes.tsv", samples=tmp_path / "sheet.csv")
    saved = dumps(Analysis(Choices(color="group")), data)
    assert "sheet.csv" in saved and str(tmp_path) not in saved
    with pytest.raises(pc.InputError, match=r"sample sheet sheet\.csv"):
        apply(loads(saved), pc.read_table(tmp_path / "genes.tsv"))
    (tmp_path / "saved.json").write_text(saved)
    files = {"--samples": "sheet.csv", "--analysis": "saved.json", "--report": "out.html"}
    main(
        [
            str(tmp_path / "genes.tsv"),
            *(f"{flag}={tmp_path / name}" for flag, name in files.items()),
        ]
    )
    assert "Matched 4 samples" in (tmp_path / "out.html").read_text("utf-8")


def test_a_turned_table_is_noted_and_turned_only_when_asked(wine):
    assert (
        read(tsv(GENES)).n_rows == 250
        and not read(wine.set_axis([f"w{k}" for k in wine.index]).to_csv()).notes
    )
    app = App().upload(tsv(GENES).encode())
    assert "transpose" in app.text and app.click("Transpose").session.data.n_rows == 4
    app = (
        App("data").upload(tsv(GENES).encode()).upload(SHEET.encode(), "sheet.csv", "sample sheet")
    )
    assert app.session.data.n_rows == 4 and app.session.color == "group"


def test_a_long_table_is_noted_and_pivoted():
    long = read(HEAD + BODY).frame.reset_index().melt(["id", "g"]).assign(unit=lambda t: t.variable)
    text = long.to_csv(index=False)
    assert "pivot=('id', 'variable', 'value')" in said(read(text))
    data = read(text, pivot=("id", "variable", "value"))
    assert numbers(data).tolist() == VALUES and data.frame["g"].tolist() == ["x", "y", "x"]
    assert App().upload(text.encode()).click("Pivot").session.data.features == ("a", "b", "c")
    with pytest.raises(pc.InputError, match="id p1 with variable a"):
        read(text + "p1,x,a,9,a\n", pivot=("id", "variable", "value"))


def test_notes_come_once_for_each_kind():
    table = pd.DataFrame(np.arange(400.0).reshape(10, 40) % 17).add_prefix("x").astype(object)
    table.iloc[3, :20] = "broken"
    table.iloc[5, 20:30] = "<0.5"
    table.iloc[:, 30:] = "007"
    notes = read(table.to_csv(index=False)).notes
    assert len(notes) == 3 and "9 more columns" in notes[0] and "20 cells" in notes[1]
    assert "10 cells read as missing for being below a detection limit" in notes[2]


def test_a_workbook_with_merged_hidden_and_only_formatted_cells():
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate(
            [["id", "a", "b", "c"], *([f"p{k}", *row] for k, row in enumerate(VALUES))]
        ):
            sheet.write_row(k, 0, row)
        sheet.write(0, 4, "g")
        sheet.merge_range(1, 4, 3, 4, "north")
        sheet.write(0, 30, "note")
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(1, 2, options={"hidden": True})
        sheet.write_blank(1_048_575, 0, None, book.add_format({"bold": True}))
    data = read(out.getvalue())
    assert numbers(data).tolist() == VALUES and data.frame["g"].tolist() == ["north"] * 3
    assert "1 hidden row and 2 hidden columns" in said(data)


def test_parquet_keeps_a_named_range_and_takes_bytes(iris, tmp_path):
    table = iris.assign(raw=[b"\xff\x00", b"\xfe"] * 75).set_axis(
        pd.RangeIndex(1900, 2050, name="year")
    )
    table.to_parquet(tmp_path / "table.parquet")
    assert pc.read_table(tmp_path / "table.parquet").frame.index.equals(table.index)
    main([str(tmp_path / "table.parquet"), "--report", str(tmp_path / "out.html")])
    assert "weights turn by" in (tmp_path / "out.html").read_text("utf-8")


def test_a_folder_names_its_odd_file(iris, tmp_path):
    iris.to_parquet(tmp_path / "a.parquet")
    iris.iloc[:, 1:].to_parquet(tmp_path / "b.parquet")
    with pytest.raises(pc.InputError, match=r"b\.parquet lacks sepal length"):
        pc.read_table(tmp_path)
    (tmp_path / "b.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(pc.InputError, match=r"b\.parquet is damaged"):
        pc.read_table(tmp_path)


def test_an_outcome_leaves_the_fit():
    frame = (
        example("spectra")
        .frame[list(example("spectra").features)]
        .assign(fat=np.arange(example("spectra").n_rows) ** 1.5)
    )
    codes = [finding.code for finding in pc.diagnose(pc.Dataset(frame))]
    assert codes[0] == "outcome" and "dominant-scale" not in codes
    app = App("compare").upload(frame)
    assert app.session.data.role("fat") == "amount"
    assert app.session.data.ordered


def test_serial_dates_are_called_dates(iris):
    findings = pc.diagnose(pc.Dataset(iris.assign(visit_date=45_292 + np.arange(150))))
    (finding,) = (
        each for each in findings if "visit_date" in each.columns and "Exclude" in each.action
    )
    assert finding.code == "date" and "from 2024-01-01 to 2024-05-29" in finding.message
