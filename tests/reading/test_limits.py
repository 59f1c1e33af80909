"""Small files that would expand past the memory are refused, and the process lives on."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

import pca_core as pc
from dashboard.session import link, visitors
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core.data import limits
from pca_core.reading import sheets_of
from pca_core.saving.analysis import Analysis, Pin, dumps, loads
from pca_core.saving.carrying import apply
from pca_core.saving.choices import Choices
from pca_core.steps import CenterRows
from tests.reading.packed_workbooks import ods, xls, xlsb

# Reads each file of a folder with 20 MB of room, unless its name says "free". This script has no
# __main__ guard, as a user's may not. The system's caps, which children inherit, protect the
# machine if the guard fails.
CAPPED = r"""
import io, json, re, resource, sys
from contextlib import nullcontext
from pathlib import Path
import pca_core as pc
from pca_core.data.limits import within_room

def taken(kind):
    return 1024 * int(re.search(kind + r":\s*(\d+)", Path("/proc/self/status").read_text())[1])

def check(needed):
    if needed > 20e6:
        raise pc.InputError("no room")

pc.read_table(Path(sys.argv[1], "small.parquet"))
resource.setrlimit(resource.RLIMIT_DATA, (taken("VmData") + 2_000_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
before = taken("VmHWM")
outcomes = {}
for path in Path(sys.argv[1]).iterdir():
    with nullcontext() if "free" in path.name else within_room(check):
        try:
            pc.read_table(path, pivot=("r", "c", "v") if "pivot" in path.name else None)
            outcomes[path.name] = "read"
        except pc.InputError as error:
            outcomes[path.name] = str(error)
print(json.dumps(outcomes | {"growth": taken("VmHWM") - before}))
"""
EXPECTED = {
    "small.parquet": "read",
    "free-dictionary.parquet": "expands to over 403 MB",
    "free-nested.parquet": "text would take 800 MB",
    "free-prefixes.parquet": "expands to over 402 MB",
    "free-pivot.csv": "10,000 rows and 10,000 columns",
    "free-shared.xlsx": "expands to over",
    "free-numbers.ods": "stray cells",
    "free-text.ods": "expands to over 400 MB",
    "free-shared.xls": "expands to over 755 MB",
    "free-far.xls": "expands to over 401 MB",
    "free-shared.xlsb": "expands to over",
    "free-far.xlsb": "stray cells",
    "free-long-strings.dta": "expands to over",
    "free-merged.xlsx": "text would take 600 MB",
    "free-labels.dta": "text would take 600 MB",
    "dictionary.parquet": "no room",
    "zeros.parquet": "no room",
    "pivot.csv": "no room",
    "zeros.csv.gz": "no room",
    "zeros.zip": "no room",
    "far.xlsx": "no room",
    "labels.sav": "no room",
}


def repeated(length, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, "int32"), ["x" * length])


def write_parquet(folder):
    def write(name, cells, **options):
        pq.write_table(pa.table({"a": cells}), folder / name, compression="zstd", **options)

    write("small.parquet", [1.0, 2.5, 4.0])
    write("free-dictionary.parquet", repeated(10_000, 80_000), store_schema=False)
    write("free-nested.parquet", pa.ListArray.from_arrays([0, 80_000], repeated(10_000, 80_000)))
    write(
        "free-prefixes.parquet",
        pa.chunked_array([pa.array(["x" * 10_000] * 100)] * 600),
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
    )
    write("dictionary.parquet", repeated(1_000, 80_000))
    write("zeros.parquet", np.zeros(2_000_000))


def write_workbooks(folder):
    with xlsxwriter.Workbook(folder / "free-shared.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 20_000)
    with xlsxwriter.Workbook(folder / "free-merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 0, 19_999, 0, "x" * 30_000)
        sheet.write_column(0, 1, [1] * 20_000)
    with xlsxwriter.Workbook(folder / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(999_999, 18, 1)
    block = [divmod(k, 10) for k in range(100_000)]
    (folder / "free-numbers.ods").write_bytes(ods(1.5, 100_000, 900))
    (folder / "free-text.ods").write_bytes(ods("x" * 30_000, 10_000, 10))
    (folder / "free-shared.xls").write_bytes(xls("x" * 8_000, block))
    (folder / "free-far.xls").write_bytes(xls("x", [(0, 0), (65_535, 255)]))
    (folder / "free-shared.xlsb").write_bytes(xlsb("x" * 30_000, block))
    (folder / "free-far.xlsb").write_bytes(xlsb("x", [(0, 0), (999_999, 16_000)]))


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expanding")
    write_parquet(folder)
    write_workbooks(folder)
    for name, keys in (("free-pivot.csv", 10_000), ("pivot.csv", 1_000)):
        (folder / name).write_text("r,c,v\n" + "".join(f"r{k},c{k},1.5\n" for k in range(keys)))
    zeros = b"0,0\n" * 2_500_000
    (folder / "zeros.csv.gz").write_bytes(gzip.compress(zeros) * 90)
    with zipfile.ZipFile(folder / "zeros.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.csv", zeros)
    pd.DataFrame({"g": np.ones(20_000, "int8")}).to_stata(
        folder / "free-labels.dta", write_index=False, value_labels={"g": {1: "x" * 30_000}}
    )
    pd.DataFrame({"t": ["x" * 30_000] * 30_000}, dtype=object).to_stata(
        folder / "free-long-strings.dta", write_index=False, version=117, convert_strl=["t"]
    )
    pyreadstat.write_sav(
        pd.DataFrame({"g": np.ones(80_000)}),
        folder / "labels.sav",
        variable_value_labels={"g": {1: "x" * 120}},
    )
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, folder],
        cwd=Path(pc.__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
@pytest.mark.xdist_group("limits")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_that_expands_too_far_is_refused(name, outcomes):
    assert EXPECTED[name] in outcomes[name]
    assert outcomes["growth"] < 300e6


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.json_()])
def test_parquet_categories_are_counted_in_every_cell_and_other_text_is_read(kind, monkeypatch):
    sizes = []
    monkeypatch.setattr("pca_core.reading.binary_files.check_text", lambda n, _: sizes.append(n))
    texts = ["111", "22222", None] * 100
    columns = {"t": pa.array(texts, kind), "c": pa.array(texts).dictionary_encode()}
    table = pa.table({"v": np.arange(300) ** 0.5, **columns})
    pq.write_table(table, file := io.BytesIO(), row_group_size=70)
    assert pc.read_table(io.BytesIO(file.getvalue())).n_rows == 300
    assert sizes == [100 * (3 + 5)]


def test_sheets_are_listed_under_the_same_guard_and_no_process_is_left():
    before = set(psutil.Process().children())
    assert sheets_of(ods("x", 10, 10)) == sheets_of(xls("x", [(0, 0)])) == ["Run"]
    assert sheets_of(ods("x" * 30_000, 5_000, 10)) == []
    assert set(psutil.Process().children()) <= before


def test_a_reader_is_stopped_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(limits, "READER_SECONDS", 0)
    monkeypatch.setattr(limits, "READER_SECONDS_PER_MB", 0)
    with pytest.raises(pc.InputError, match="still not read"):
        pc.read_table(io.BytesIO(ods(1.5, 30_000, 100)))


def test_no_file_may_take_over_half_of_the_machines_memory():
    total = psutil.virtual_memory().total
    limits.check_reader(total // 2, 0, file_size=total, cells=0)
    with pytest.raises(pc.InputError, match="half of this machine's memory"):
        limits.check_reader(total // 2 + 1, 0, file_size=total, cells=0)


def test_a_reader_that_crashes_is_a_refusal(monkeypatch, tmp_path):
    (tmp_path / "python_calamine.py").write_text("import os; os.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(pc.InputError, match="ran out of memory, or crashed"):
        pc.read_table(io.BytesIO(ods(1.5, 10, 10)))


def test_a_parquet_file_that_finds_no_memory_is_not_called_damaged(monkeypatch):
    def exhausted(_):
        raise pa.ArrowMemoryError("realloc of size 64 failed")

    pq.write_table(pa.table({"a": [1.0, 2.5, 4.0]}), file := io.BytesIO())
    monkeypatch.setattr(pa.ipc, "open_stream", exhausted)
    with pytest.raises(pc.InputError, match="ran out of memory"):
        pc.read_table(io.BytesIO(file.getvalue()))


def test_the_longest_recipe_is_fitted_and_a_longer_one_is_refused():
    values = np.random.default_rng(0).normal(size=(9, 4))
    steps = [CenterRows()] * limits.MAX_STEPS
    centered = values - values.mean(axis=1, keepdims=True)
    fitted = pc.fit(pd.DataFrame(values), pc.Recipe(steps=steps))
    np.testing.assert_allclose(fitted.preprocessed(), centered - centered.mean(axis=0))
    with pytest.raises(pc.InputError, match="101 steps and the limit is 100"):
        pc.Recipe(steps=steps, transform="log")


def test_a_part_of_a_saved_analysis_that_is_past_a_limit_fails_alone():
    data = pc.Dataset(pd.DataFrame({"a": [1.0, 2, 4], "b": [2.0, 1, 5]}))
    saved = json.loads(dumps(Analysis(pins=(Pin("p", Choices()),), note="Kept"), data))
    analysis, notices = apply(loads(json.dumps(saved | {"pins": saved["pins"] * 1_001})), data)
    assert len(analysis.pins) == 1_000 and "last 1 pin. The limit is 1,000" in notices[0]
    too_long = {"steps": [{"step": "Difference"}] * 1_000}
    analysis, _ = apply(loads(json.dumps(saved | {"a": too_long})), data)
    assert "1,000 steps and the limit is 100" in str(analysis.choices.sides(data).errors["A"])
    assert (analysis.choices.sides(data).fit("B").n_rows, analysis.note) == (3, "Kept")
    assert json.loads(dumps(analysis, data))["a"] == too_long


def test_an_upload_is_judged_against_the_servers_room_before_it_is_parsed(monkeypatch):
    monkeypatch.setenv(visitors.MEMORY, "1")
    monkeypatch.delattr("pca_core.reading.frames.open_text")
    with pytest.raises(pc.InputError, match="no room"):
        Session().open(File("zeros.csv.gz", gzip.compress(b"0,0\n" * 100_000)))


def test_a_links_value_past_the_limit_is_ignored():
    padded = '{"scale": "pareto"}'.ljust(limits.MAX_LINK_VALUE)
    session = link.read({"example": "wine", "a": padded, "b": padded + " "}, "compare")
    assert session.choices.a.scale == "pareto"
    assert session.choices.b.scale == "standard"
    assert any("too long" in notice for notice in session.history.notices)
