import csv
import datetime
import io
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pca_core as pc
from pca_core.reading import sheets_of

INPUTS = Path(__file__).parents[1] / "inputs"
EXPECTED = list(csv.reader((INPUTS / "expected.csv").read_text().splitlines()))[1:]
CLEAN = pd.read_csv(INPUTS / "clean.csv", index_col=0).iloc[:, :4]


def read(content, **options):
    return pc.read_table(
        io.BytesIO(content.encode() if isinstance(content, str) else content), **options
    )


def numbers(data):
    return data.frame[list(data.features)].to_numpy(float)


def said(data):
    return " ".join(data.notes)


def workbook(**sheets):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return out.getvalue()


@pytest.mark.parametrize(("file", "outcome", "mentions"), EXPECTED)
def test_files_as_people_save_them(file, outcome, mentions):
    if outcome == "refused":
        with pytest.raises(pc.InputError, match=f"(?i){mentions}"):
            pc.read_table(INPUTS / file)
        return
    data = pc.read_table(INPUTS / file)
    table = CLEAN if outcome == "same" else CLEAN.drop("A4")
    assert len(data.features) == 4
    assert pc.fit(data).n_rows == len(table)
    assert_allclose(pc.fit(data).eigenvalues, np.linalg.eigvalsh(table.cov())[::-1], rtol=1e-6)
    assert mentions.lower() in said(data).lower()


@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("clean.csv", []),
        ("excel-utf8.CSV", []),
        ("windows-1252.csv", ["Windows-1252"]),
        ("excel-unicode.txt", ["UTF-16"]),
    ],
)
def test_names_survive_each_encoding(file, named):
    data = pc.read_table(INPUTS / file)
    assert (data.features, data.labels) == (tuple(CLEAN.columns), ("région",))
    assert [note.split(".")[0] for note in data.notes] == [
        f"The text was read as {name}" for name in named
    ]
    assert list(pc.fit(data).scores().index) == list(CLEAN.index)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("a,b\n1,-2\n3,5\n", ""),
        ("a,b\r1,-2\r3,5", ""),
        ("a|b\n1|(2)\n3|5\n", ""),
        ("a,b\n1,2-\n3,+5\n", ""),
        ("a,b\n1,-2,\n3,5,\n", ""),
        ("a,b,\n1,-2\n3,5\n", ""),
        (",,\n,a,b\n,1,-2\n,3,5\n", ""),
        ("  a    b\n  1   -2\n  3    5\n", ""),
        ('a,b\n="1",-2\n\'3,5e0\n', ""),
        ("a,b\n$1,-2\n3,5\n", "$"),
        ("# exported today\na,b\n1,-2\n3,5\n", "exported today"),
        ("Run,7\nTemperature,21\n\nid,a,b\nx,1,-2\ny,3,5\n", "Run 7"),
        ("a,b\n1,-2\na,b\n3,5\n", "repeat"),
        ("a,b\n1,-2\n3,5\n\nSource: the lab\n", "Source: the lab"),
        ("id,a,b\nx,1,-2\ny,3,5\nMean,2,1.5\nMax,3,5\n", "Mean and Max"),
        ("id,2019,2020\nx,1,-2\ny,3,5\n", "header"),
        ("zip,a,b\n01234,1,-2\n01234,3,5\n", "leading zeros"),
        ("day,ok,a,b\n2024-01-01,TRUE,1,-2\n2024-01-02,FALSE,3,5\n", ""),
    ],
)
def test_other_ways_of_saving(text, mentions):
    data = read(text)
    assert_array_equal(numbers(data), [[1, -2], [3, 5]])
    assert mentions in said(data)


def test_a_row_named_like_a_statistic_is_kept():
    data = read("state,a,b\nND,1,9\nSD,30,5\nTX,4,4\nTotal,2,1\n")
    assert list(data.frame.index) == ["ND", "SD", "TX", "Total"]
    assert "Total" in said(data)


def test_subtotals_and_an_unnamed_total_are_skipped():
    assert (
        read(
            "g,a,b\nx,1,2\nx,3,4\nx total,4,6\ny,5,1\ny,2,2\ny total,7,3\nGrand Total,11,9\n"
        ).n_rows
        == 4
    )
    assert read("a,b\n1,2\n3,4\n5,1\n2,2\n11,9\n").n_rows == 4


def test_an_ambiguous_mark_is_named_and_can_be_overruled():
    text = "a\tb\n1,234\t5\n2,500\t7\n"
    assert list(read(text).frame["a"]) == [1234, 2500]
    assert "1,234 could be read two ways" in said(read(text))
    assert list(read(text, decimal=",").frame["a"]) == [1.234, 2.5]


def test_the_decimal_mark_is_decided_once_per_file():
    assert_array_equal(numbers(read("a;b\n1.234;0,5\n2.500;7\n")), [[1234, 0.5], [2500, 7]])


def test_mixed_units_are_reported_not_merged():
    data = read("a,b\n1,150 cm\n2,1.7 m\n4,160 cm\n3,1.8 m\n")
    assert data.features == ("a",)
    assert "mixes units" in said(data)
    data = read("a,b\n" + "".join(f"{i},{150 + i} cm\n" for i in range(9)) + "3,1.8 m\n")
    assert np.isnan(data.frame["b"].iloc[-1])
    assert "1.8 m" in said(data)


def test_a_two_row_header_is_joined_when_names_need_it():
    data = read(",height,,mass,\nid,mean,sd,mean,sd\nx,1,2,3,4\ny,2,7,1,1\n")
    assert data.features == ("height mean", "height sd", "mass mean", "mass sd")


def test_dates_are_labels_not_row_names():
    assert read("day,a\n2024-01-01,1\n2024-01-02,3\n").labels == ("day",)


def test_the_user_can_overrule():
    assert read("g,a\n1,5\n2,7\n", labels=["g"]).features == ("a",)
    assert read("5,1\n2,7\n3,3\n", header_row=1).features == ("5", "1")
    assert read("x,1,2\ny,2,7\nz,3,3\n", header_row=0).n_rows == 3
    assert read("a:b\n1:2\n3:5\n", separator=":").features == ("a", "b")
    assert read("цена,b\n1,2\n3,5\n".encode("cp1251"), encoding="cp1251").features[0] == "цена"


def test_samples_in_columns():
    data = read("gene,s1,s2,s3\nbatch,x,x,y\ng1,1,2,3\ng2,5,4,9\n", transpose=True)
    assert (data.features, data.labels) == (("g1", "g2"), ("batch",))
    assert data.frame.loc["s3", "g2"] == 9


def test_a_workbook_keeps_its_own_numbers_beside_decimal_commas():
    day = datetime.date(2024, 3, 1)
    content = workbook(
        notes=[["read me"]], data=[["a", "b", "day"], [1.234, "2,5", day], [3, "7,25", day]]
    )
    data = read(content)
    assert_array_equal(numbers(data), [[1.234, 2.5], [3, 7.25]])
    assert data.frame["day"].iloc[0] == "2024-03-01"
    with pytest.raises(pc.InputError, match="notes and data"):
        read(content, sheet="other")


def test_parquet(tmp_path):
    CLEAN.reset_index().to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(pc.read_table(tmp_path / "t.parquet").frame, CLEAN)


@pytest.mark.parametrize(
    ("last", "rows", "mentions"),
    [("", 3000, ""), ("x,oops,1\n", 3001, "oops"), ("The end of it\n", 3000, "The end")],
)
@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_a_long_file_round_trips(last, rows, mentions, separator, decimal):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(3000, 2)), columns=["a", "b"]
    ).rename(index="r{}".format)
    text = (
        "A title\n\n" + frame.to_csv(sep=separator, decimal=decimal) + last.replace(",", separator)
    )
    data = read(text)
    assert data.n_rows == rows
    assert_array_equal(numbers(data)[:3000], frame)
    assert mentions in said(data)


@pytest.mark.parametrize("before", [3, 3000])
@pytest.mark.parametrize("fault", ["1,2,x,4", "1,2", '1,2,"x'])
def test_a_broken_line_is_named(before, fault):
    with pytest.raises(pc.InputError, match=f"line {before + 2}\\b"):
        read("a,b,c\n" + "1.5,2,x\n" * before + fault + "\n" + "3,4,y\n" * 5)


@pytest.mark.parametrize(
    "content",
    [b"PK\x03\x04junk", b"PAR1junk", b"\xd0\xcf\x11\xe0junk", bytes(range(256)), b"\n \n"],
)
def test_damaged_files_are_refused(content):
    with pytest.raises(pc.InputError):
        read(content)


def test_limits_are_named():
    with xlsxwriter.Workbook(stray := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(pc.InputError, match="stray cells"):
        read(stray.getvalue())
    with pytest.raises(pc.InputError, match="1,000,000"):
        read(("1," * 1_000_000 + "1\n") * 3, separator=",")


CELLS = st.sampled_from(
    [
        "",
        "1",
        "2.5",
        "-3",
        "1,5",
        "1e999",
        "a",
        "Total",
        '"',
        "NA",
        "5 kg",
        " ",
        "é",
        "\0",
        "007",
        "(",
        ".",
    ]
)
GRIDS = st.builds(
    lambda rows, separator: "\n".join(separator.join(row) for row in rows).encode(),
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n + (n == 4)), max_size=8)
    ),
    st.sampled_from([",", ";", "\t", " "]),
)


@settings(max_examples=400)
@given(GRIDS | st.binary(max_size=60), st.booleans(), st.sampled_from([None, 0, 2]))
@example(b"a\n1\n2", False, None)
def test_any_input_gives_a_table_or_an_input_error(content, transpose, header_row):
    try:
        data = read(content, transpose=transpose, header_row=header_row)
    except pc.InputError as error:
        assert str(error).endswith(".")
    else:
        assert data.features
        assert data.frame.index.is_unique


def test_one_accent_at_the_end_of_a_long_file_decides_its_encoding():
    data = read(("a,b,place\n" + "1,2.5,Bern\n" * 20_000 + "2,3.5,Zürich\n").encode("cp1252"))
    assert data.frame["place"].iloc[-1] == "Zürich"


def test_a_sheet_that_holds_only_a_chart_is_not_offered():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("Values").write_column(0, 0, [1, 2, 4])
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Values!$A$1:$A$3"})
        book.add_chartsheet("Chart").set_chart(chart)
    assert sheets_of(file.getvalue()) == ["Values"]


def test_a_table_that_its_sample_sheet_transposes_is_parsed_once(monkeypatch):
    counts = np.random.default_rng(0).poisson(50, (1_000, 4))
    table = pd.DataFrame(counts, columns=list("abcd")).add_prefix("gene", axis=0)
    monkeypatch.setattr(pyarrow.csv, "read_csv", parse := Mock(wraps=pyarrow.csv.read_csv))
    data = read(table.to_csv(), samples=io.StringIO("sample,arm\na,x\nb,x\nc,y\nd,y\n"))
    assert_array_equal(numbers(data), counts.T)
    assert parse.call_count == 1


def test_too_many_cells_are_refused_before_the_text_is_decoded(monkeypatch):
    monkeypatch.setattr("pca_core.data.limits.MAX_CELLS", 100_000)
    monkeypatch.delattr("pca_core.reading.delimited._decode")
    with pytest.raises(pc.InputError, match=r"about (199|200),\d{3} cells.*Parquet"):
        pc.read_table(io.BytesIO(b"1.5,2.5\n" * 100_000))


@pytest.mark.parametrize("rows", [3, 500])
def test_the_header_row_rescues_a_title_with_a_stray_quote(rows):
    text = '"Pipes of 12 inch\n\na,b\n' + "1,2.5\n" * rows
    data = pc.read_table(io.StringIO(text), header_row=3)
    assert data.frame.to_numpy().tolist() == [[1, 2.5]] * rows and "Pipes" in data.notes[0]


@pytest.mark.parametrize("rows", [12, 600])
@pytest.mark.parametrize(
    "texts", [["1.1", "1.10", "2.0"], [str(123456789012345678 + k) for k in range(3)]]
)
def test_labels_that_are_equal_as_numbers_stay_distinct(rows, texts):
    lines = [f"{texts[i % 3]},{i % 7},{i % 5}.5" for i in range(rows)]
    data = pc.read_table(io.StringIO("\n".join(["g,x,y", *lines])), labels=["g"])
    assert data.frame["g"].tolist() == texts * (rows // 3)
    assert pc.fit(data, pc.Recipe(keep_rows={"g": texts[:1]})).n_rows == rows // 3


@pytest.mark.parametrize("rows", [12, 600])
def test_long_ids_as_row_names_stay_distinct(rows):
    names = [str(123456789012345678 + k) for k in range(rows)]
    lines = [f"{name},{i % 7},{i % 5}.5" for i, name in enumerate(names)]
    assert pc.read_table(io.StringIO("\n".join([",x,y", *lines]))).frame.index.tolist() == names


def test_other_numeric_labels_keep_their_values_and_their_fingerprint():
    data = pc.read_table(io.StringIO("g,x\n1.0,1\n2.50,2\n1.0,4\n"), labels=["g"])
    frame = pd.DataFrame({"g": [1, 2.5, 1], "x": [1.0, 2, 4]}, [1, 2, 3])
    assert data.fingerprint == pc.Dataset(frame, labels=["g"]).fingerprint
