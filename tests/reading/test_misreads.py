"""Cells, rows and files that look like something that they are not."""

import io

import numpy as np
import pandas as pd
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

import pca_core as pc
from tests.reading.test_programs import BODY, HEAD, VALUES, zipped
from tests.reading.test_reading import numbers, read, said

AGREEMENT = dict(enumerate(["Strongly disagree", "Disagree", "Neutral", "Agree", "Fully agree"], 1))


def beside_numbers(texts):
    lines = (f"{text},{i % 7}.5,{i % 5}\n" for i, text in enumerate(texts))
    return "g,x,y\n" + "".join(lines)


LABELS = [
    ["Control", "10 mg", "50 mg"],
    ["0 mg", "10 mg", "50 mg"],
    ["none", "1", "2"],
    ["<5", "5", "10"],
    ["1.1", "1.10", "2"],
    ["123456789012345678", "223456789012345678", "7"],
]


@pytest.mark.parametrize("times", [1, 200])
@pytest.mark.parametrize("texts", LABELS)
def test_a_label_keeps_its_text(texts, times):
    data = read(beside_numbers(texts * times), labels=["g"], below_limit="half")
    assert data.frame["g"].tolist() == texts * times


@pytest.mark.parametrize("texts", LABELS)
def test_a_sample_sheet_keeps_its_text(texts):
    sheet = "id,dose\n" + "".join(f"p{k},{text}\n" for k, text in enumerate(texts, 1))
    assert read(HEAD + BODY, samples=io.StringIO(sheet)).frame["dose"].tolist() == texts


def test_a_first_row_of_words_is_a_sample_of_the_sheet():
    sheet = io.StringIO("id,dose\nwt,Control\nko,10 mg\nhet,50 mg\n")
    data = read("id,x\nko,1\nwt,2\nhet,4\n", samples=sheet)
    assert data.frame["dose"].tolist() == ["10 mg", "Control", "50 mg"]


def test_a_label_of_plain_numbers_stays_numeric():
    data = read(beside_numbers(["31", "n/a", "45.5"]), labels=["g"])
    assert_array_equal(data.frame["g"], [31, np.nan, 45.5])


def test_a_skipped_total_leaves_a_label_numeric():
    data = read("year,a,b\n2019,1,2\n2020,3,5\nTotal,4,7\n", labels=["year"])
    assert data.frame["year"].tolist() == [2019, 2020]


def test_a_label_declared_an_amount_is_read_without_its_unit():
    data = read(beside_numbers(["0 mg", "10 mg", "50 mg"]), labels={"g": "amount"})
    assert data.frame["g"].tolist() == [0, 10, 50]


def test_a_pivot_keeps_the_text_of_its_keys():
    data = read("id,d,v\na,Control,1\na,1 mg,2\nb,Control,3\nb,1 mg,5\n", pivot=("id", "d", "v"))
    assert data.features == ("Control", "1 mg")


@pytest.mark.parametrize(
    "texts",
    [
        ["Control", "10 mg", "50 mg"],
        ["None", "10 mg", "50 mg"],
        ["Vehicle", "10", "50"],
        ["19", "20", "21", "22-23", "65+"],
    ],
)
def test_doses_and_bands_are_labels_untold(texts):
    data = read(beside_numbers(texts * 4))
    assert data.labels == ("g",)
    assert data.frame["g"].tolist() == texts * 4


def test_a_rare_word_among_ratings_is_a_gap():
    data = read(beside_numbers([*"12345" * 8, "refused", "refused"]))
    assert_array_equal(data.frame["g"], [1, 2, 3, 4, 5] * 8 + [np.nan] * 2)


@pytest.mark.parametrize(
    "names",
    [
        ["1-ctl", "2-ctl", "4-trt"],
        ["1-ctl", "2-ctl", "3-ctl"],
        ["1a", "1b", "2a", "2b"],
        ["19", "20", "21", "22-23", "65+"],
    ],
)
def test_names_that_start_with_a_number_name_the_rows(names):
    assert read(beside_numbers(names)).frame.index.tolist() == names


@pytest.mark.parametrize("named", [False, True])
def test_teams_called_min_and_sd_are_samples(named):
    table = pd.DataFrame(np.random.default_rng(0).poisson(0.5, (120, 5))).add_prefix("x")
    table.insert(0, "team", ["MIN", "SD", "BOS", "NY", "LA", "SF"] * 20)
    table.iloc[6:60:6, 1:] += 3
    if named:
        table.insert(0, "player", [f"Player {k}" for k in table.index])
    assert read(table.to_csv(index=False)).n_rows == 120


def test_a_lone_player_of_min_is_kept_and_a_true_minimum_is_not():
    text = "player,team,a,b\nAnn,NY,4,5\nBo,LA,0,0\nCy,SF,2,9\nDi,MIN,0,0\n,Min,0,0\n"
    assert read(text).frame.index.tolist() == ["Ann", "Bo", "Cy", "Di"]


@pytest.mark.parametrize("names", [("3 Mo", "1 Yr", "10 Yr"), ("01a", "01", "01c")])
def test_a_header_of_names_like_quantities(names):
    data = read(f"id,{','.join(names)},g\n{BODY}")
    assert data.features == names
    assert numbers(data).tolist() == VALUES


@pytest.mark.parametrize(
    "units", ["-,-,-,-,-", ",-,-,-,", ",1000 t,1000 t,1000 t,", ",1000 t,%,kg,", "-,100 g,-,-,-"]
)
def test_a_row_of_units_is_skipped(units):
    data = read(f"{HEAD}{units}\n{BODY}")
    assert numbers(data).tolist() == VALUES
    assert data.frame.index.tolist() == ["p1", "p2", "p3"]


def test_a_first_row_in_the_unit_of_its_column_is_a_sample():
    assert numbers(read("a,b\n1000 t,100 g\n7 t,3 g\n8 t,5 g\n"))[0].tolist() == [1000, 100]


def statistical(tmp_path, kind, frame, read_options=None, **about):
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "table", **about)
    return pc.read_table(tmp_path / "table", **read_options or {})


@pytest.mark.parametrize(
    ("kind", "display_format", "value", "date"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, "1961-01-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", 90_000_000, "1960-01-02 01:00"),
        ("dta", "%tw", 53, "1961-01-08"),
        ("dta", "%tm", 14, "1961-03-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("dta", "%th", 3, "1961-07-01"),
        ("dta", "%ty", 2001, "2001-01-01"),
        ("sav", "MOYR8", 12_219_379_200, "1970-01-01"),
        ("sav", "QYR8", 12_219_379_200, "1970-01-01"),
    ],
)
def test_dates_in_any_display_format(kind, display_format, value, date, tmp_path):
    frame = pd.DataFrame({"when": [value, np.nan], "x": [1.0, 2]})
    data = statistical(tmp_path, kind, frame, variable_format={"when": display_format})
    assert data.features == ("x",)
    assert data.frame["when"].tolist() == [pd.Timestamp(date), pd.NaT]


@pytest.mark.parametrize(
    ("kind", "measure"), [("dta", ""), ("sav", ""), ("sav", "ordinal"), ("sav", "nominal")]
)
def test_ratings_keep_their_codes_and_nominal_variables_their_words(kind, measure, tmp_path):
    frame = pd.DataFrame({"q1": [1, 5, 9], "q2": [2, 4, 3], "q3": [3, 3, 1], "area": [1, 2, 2]})
    words = dict.fromkeys(["q1", "q2", "q3"], AGREEMENT | {9: "Don't know"})
    about = {"variable_value_labels": words | {"area": {1: "north", 2: "south", 3: "west"}}}
    if measure:
        about["variable_measure"] = dict.fromkeys(words, measure) | {"area": "nominal"}
    data = statistical(tmp_path, kind, frame, **about)
    assert_array_equal(numbers(data), [[1, 2, 3], [5, 4, 3], [np.nan, 3, 1]])
    assert data.frame["area"].tolist() == ["north", "south", "south"]
    told = statistical(tmp_path, kind, frame, {"labels": ["q2"]}, **about)
    assert told.frame["q2"].tolist() == ["Disagree", "Agree", "Neutral"]


def test_the_encoding_reaches_a_stata_file(tmp_path):
    frame = pd.DataFrame({"g": ["QQQQ", "QQQQ"], "x": [1.0, 2]})
    pyreadstat.write_dta(frame, tmp_path / "table", version=12)
    content = (tmp_path / "table").read_bytes().replace(b"QQQQ", "цена".encode("cp1251"))
    assert read(content, encoding="cp1251").frame["g"].tolist() == ["цена", "цена"]


def test_a_folder_is_read_as_pyarrow_reads_it(tmp_path):
    folder = tmp_path / "_parts"
    frame = pd.DataFrame({"x": [1.0, 2, 4], "tags": [[1, 2], [], None], "site": ["a", "b", "b"]})
    frame.to_parquet(folder, partition_cols=["site"], index=False)
    (folder / "_temporary").mkdir()
    frame.to_parquet(folder / "_temporary" / "part0.parquet")
    (folder / "._part0.parquet").write_bytes(b"\0\5\26\7")
    expected = pyarrow.parquet.read_table(folder)
    for path in (folder, folder / "*" / "*.parquet"):
        data = pc.read_table(path)
        assert data.frame["x"].tolist() == expected["x"].to_pylist()
        assert data.labels == ("tags", "site")
        assert len(data.fingerprint) == 64


def with_formulas(results, beside=True):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "a", "b"])
        for k, result in enumerate(results, 1):
            sheet.write_row(k, 0, [f"p{k}", k if beside else None])
            sheet.write_formula(k, 2, f"=1/B{k + 1}", None, result)
    return out.getvalue()


def test_an_error_in_a_workbook_gets_the_note_of_a_csv():
    data = read(with_formulas([1, "#DIV/0!", 0]))
    assert_array_equal(data.frame["b"], [1, np.nan, 0])
    assert data.notes == read("id,a,b\np1,1,1\np2,2,#DIV/0!\np3,3,0\n").notes


@pytest.mark.parametrize("placeholder", ["", 0])
def test_formulas_never_calculated_are_named(placeholder):
    data = read(with_formulas([placeholder] * 3))
    assert data.features == ("a",)
    assert "3 formulas never calculated, and so without a value: C2, C3 and C4" in said(data)
    with pytest.raises(pc.InputError, match="never calculated"):
        read(with_formulas([placeholder] * 3, beside=False))


def test_a_zip_member_in_the_current_folder():
    content = zipped(**{"./t.csv": HEAD + BODY, "./.DS_Store": "x"})
    assert numbers(read(content)).tolist() == VALUES


@pytest.mark.parametrize("other", ["north", "North.", "North "])
def test_groups_spelled_almost_alike_are_named(other):
    data = pc.Dataset(pd.DataFrame({"g": ["North", other, "South"], "x": [1, 2, 4]}))
    assert f"“North” and “{other}” in g" in said(data)


def test_a_sample_sheets_groups_spelled_almost_alike_are_named():
    data = read(HEAD + BODY, samples=io.StringIO("id,site\np1,North\np2,north\np3,South\n"))
    assert "“North” and “north” in site" in said(data)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("name", ["BMI", "ID3", "µg/m³", "°C", "±", "€"])
def test_short_names_survive_detection(name, encoding):
    assert read(f"{name},b\n1,2\n3,5\n".encode(encoding)).features == (name, "b")


@pytest.mark.parametrize("name", ["δ13C", "α", "≤5 mm"])  # noqa: RUF001
def test_valid_utf8_is_never_taken_for_another_encoding(name):
    assert read(f"BMI,{name}\n0.042,5\n0.436,5\n".encode()).features == ("BMI", name)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["цена", "上一年", "δ13C"])
def test_utf16_needs_no_byte_order_mark_in_any_script(name, encoding):
    data = read(f"{name}\tb\r\n1\t2\r\n3\t5\r\n".encode(encoding))
    assert data.features == (name, "b")
    assert numbers(data).tolist() == [[1, 2], [3, 5]]


@pytest.mark.parametrize("encoding", ["utf-8", "no such encoding"])
def test_a_wrong_encoding_is_refused(encoding):
    with pytest.raises(pc.InputError, match="Set the encoding"):
        read("é,b\n1,2\n".encode("cp1252"), encoding=encoding)
