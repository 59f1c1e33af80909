"""Whatever a user built stays until they remove it, and Undo brings it back."""

import gc
import io
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import pytest

from dashboard import cli
from dashboard.export import report
from dashboard.session import link, stored, visitors
from dashboard.session.returning import resumed, snapshot
from dashboard.session.state import Session
from dashboard.session.visitors import VISITORS
from dashboard.session.work import File
from pca_core.errors import InputError
from pca_core.fitting.fit import fit
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import dumps
from pca_core.steps.recipe import Recipe
from tests.pages import App


def csv(frame, name="table.csv"):
    return File(name, frame.to_csv(index=False).encode())


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return File("book.xlsx", content.getvalue())


def said(session):
    text = " ".join([*session.history.notices, *session.history.asides])
    session.history.notices.clear()
    session.history.asides.clear()
    return text


def saved(session):
    return dumps(session.analysis, session.data).encode()


@pytest.fixture
def month(wine):
    return wine.iloc[:40, :5].assign(batch=[1, 2] * 20)


@pytest.fixture
def session(month):
    session = Session()
    session.open(csv(month, "jan.csv"))
    session.open(session.reading[0], ReadOptions(labels=["batch"]))
    session.edit("A", exclude_columns=["ash"], exclude_rows=[3], units={"alcohol": 10})
    session.edit("B", center_within="batch")
    session.pin("Kept")
    session.update(note="Why")
    said(session)
    return session


def built(session):
    """Everything that must not go without a word, by the word that names it."""
    things = set()
    for key, desk in session.work.desks.items():
        things |= {
            (key, pin.name, pin.a, pin.b, pin.aesthetics.color) for pin in desk.analysis.pins
        }
        things |= {(key, label) for label in desk.analysis.reading.labels}
        if desk.analysis.note:
            things.add((key, "note", desk.analysis.note))
        if desk.file:
            things.add((key, desk.name, id(desk.file.source)))
    return things


@pytest.mark.parametrize("seed", range(8))
def test_a_random_walk_loses_nothing_without_a_word_and_undo_restores_it(seed, month, iris):
    rng = random.Random(seed)
    session = Session()
    frames = month, month[5:], iris, month.drop(columns="ash"), month.assign(ash=None)
    saves = [saved(session)]

    def with_pin(act):
        if session.analysis.pins:
            act(rng.choice(session.analysis.pins))

    def relabel():
        if session.reading:
            file, options = session.reading
            session.open(
                file, replace(options, labels=[*options.labels, session.data.features[-1]])
            )

    def write_note():
        if not session.analysis.note:
            session.update(note=f"Note {rng.random()}")

    actions = [
        lambda: session.open(csv(rng.choice(frames), f"{rng.random()}.csv")),
        lambda: session.open(File("bad.csv", b"a,b\n1,2\n3,4,5\n")),
        lambda: session.choose(rng.choice([*session.work.desks, "wine"])),
        lambda: session.edit("A", exclude_columns=[rng.choice(session.data.features)]),
        lambda: session.edit("B", exclude_rows=[rng.randrange(9)]),
        lambda: session.pin(f"Pin {rng.random()}"),
        lambda: with_pin(session.unpin),
        lambda: with_pin(session.return_to),
        lambda: with_pin(session.raise_pin),
        lambda: saves.append(saved(session)),
        lambda: session.restore(rng.choice(saves)),
        lambda: link.follow(session, {"example": "wine", "a": '{"center":false}'}, "compare"),
        session.swap,
        session.reset,
        session.undo,
        session.redo,
        relabel,
        write_note,
    ]
    for _ in range(120):
        before = session.work
        table = session.data.fingerprint
        things = built(session)
        act = rng.choice(actions)
        with suppress(InputError):
            act()
        words = said(session)
        for _, name, *_ in things - built(session):
            assert name in words
        if session.work != before:
            after = session.work
            back, forth = session.undo, session.redo
            if act == session.undo:
                back, forth = forth, back
            back()
            assert session.work == before and session.data.fingerprint == table
            forth()
            assert session.work == after
            said(session)


def test_reading_options_carry_over_where_they_fit(session, month):
    session.open(csv(month[10:], "feb.csv"))
    assert session.data.labels == ("batch",)
    assert "Read as before, with batch as a label" in said(session)


def test_a_transpose_does_not_carry_over_to_an_unrelated_file(month, iris):
    session = Session()
    session.open(csv(month.set_axis([f"g{k}" for k in range(40)]).reset_index()))
    session.open(session.reading[0], ReadOptions(transpose=True))
    session.open(csv(iris))
    assert session.data.n_rows == 150 and "reading with transpose" in said(session)


def test_a_wrong_file_and_then_the_right_one_loses_nothing(session, month, iris):
    before = session.analysis
    session.open(csv(iris))
    assert "do not fit this table: Kept" in said(session)
    assert session.analysis.pins == before.pins
    assert "This pin does not fit the table." in report.html(session.data, session.analysis)
    session.open(csv(month))
    assert session.analysis == before and "Kept" not in said(session)


def test_a_pin_does_not_exclude_another_tables_row_by_its_number(session, month):
    session.open(csv(month[10:]))
    session.return_to(session.analysis.pins[0])
    assert session.recipe("A") == Recipe(exclude_columns=["ash"], units={"alcohol": 10})


def test_removing_a_pin_twice_removes_one(session):
    session.pin("Other")
    first = session.analysis.pins[0]
    session.unpin(first)
    session.unpin(first)
    assert [pin.name for pin in session.analysis.pins] == ["Other"]


def test_a_pin_keeps_its_color_in_a_saved_file_and_in_the_report(session):
    session.restyle(color="malic_acid")
    session.pin("Acid")
    session.restyle(color="magnesium")
    session.restore(saved(session))
    assert session.analysis.pins[-1].aesthetics.color == "malic_acid"
    last_pin = report.html(session.data, session.analysis).rpartition("Pin 2: Acid")[2]
    assert '"title": "malic_acid"' in last_pin and '"title": "magnesium"' not in last_pin


def test_a_column_that_is_empty_this_month_is_named_and_all_returns(session, month):
    session.edit("A", exclude_rows=[], missing_codes={"alcohol": [-9]})
    other = Session()
    other.open(csv(month.assign(alcohol=None, ash=None)))
    other.restore(saved(session))
    assert other.analysis == session.analysis
    assert "Empty here, and so left out of the fit: alcohol and ash" in said(other)
    assert fit(other.data, other.recipe("A")).columns == tuple(month.columns[[1, 3, 4]])


@pytest.mark.parametrize("has_january", [False, True])
def test_the_open_sheet_stays_when_an_analysis_is_restored(month, has_january, tmp_path):
    first = Session()
    first.open(workbook(Jan=month[:20]), ReadOptions(sheet="Jan"))
    book = workbook(Feb=month[10:], **({"Jan": month[:20]} if has_january else {}))
    later = Session()
    later.open(book)
    later.restore(saved(first))
    assert later.data.n_rows == 30 and "saved on the sheet Jan" in said(later)

    (tmp_path / "book.xlsx").write_bytes(book.source)
    (tmp_path / "saved.json").write_bytes(saved(first))
    command = [f"{tmp_path}/book.xlsx", "--analysis", f"{tmp_path}/saved.json"]
    command += ["--report", f"{tmp_path}/out.html"]
    if not has_january:
        with pytest.raises(SystemExit, match="--sheet NAME"):
            cli.main(command)
    cli.main([*command, "--sheet", "Feb"])
    assert "30 rows and" in (tmp_path / "out.html").read_text()


def test_pasting_nothing_changes_nothing(month):
    app = App("data").upload(month).give_role("batch", "groups")
    before = app.session.work
    assert app.click("Use these cells").session.work is before and not app.session.refused


def test_the_report_says_that_the_data_differs(session, month):
    app = App("export").upload(month[10:])
    app.session.restore(saved(session))
    assert "The data differs from jan.csv" in app.session.work.desk.remarks[0]


def test_a_tab_gets_its_session_back_or_else_its_work(session, month):
    VISITORS.keep(session.token, session)
    assert resumed(session.token, "").data is session.data

    forgotten = resumed("another token", snapshot(session))
    link.follow(forgotten, link.write(session, "compare"), "compare")
    assert forgotten.awaited and "restarted" in said(forgotten)
    forgotten.choose("wine")
    forgotten.open(csv(month))
    assert forgotten.analysis == session.analysis


def test_one_of_ten_visitors_is_past_the_cap_and_the_others_go_on(wine, monkeypatch):
    monkeypatch.setattr(VISITORS, "_held", type(VISITORS._held)())
    monkeypatch.setattr("pca_core.data.cache.BASE_BYTES", 0)
    monkeypatch.setenv(visitors.MEMORY, "3")
    files = [csv(wine[k:]) for k in range(9)]
    files.insert(4, csv(pd.concat([wine] * 30)))
    sessions = [Session() for _ in files]

    def visit(session, file):
        try:
            session.open(file)
        except InputError as error:
            return str(error)
        return fit(session.data).n_rows

    with ThreadPoolExecutor(10) as pool:
        results = list(pool.map(visit, sessions, files))
    refusal = results.pop(4)
    assert "no room" in refusal and visitors.MEMORY in refusal
    assert sessions[4].data.name == "Iris"
    assert results == [178 - k for k in range(9)]


def test_memory_is_free_again_once_its_visitor_is_long_gone(wine, monkeypatch):
    monkeypatch.setattr(VISITORS, "_held", type(VISITORS._held)())
    monkeypatch.setenv(visitors.MEMORY, "40")
    first = Session()
    first.open(csv(wine))
    VISITORS.keep(first.token, first)
    del first
    gc.collect()
    with pytest.raises(InputError, match="no room"):
        Session().open(csv(wine))
    monkeypatch.setattr(visitors, "_LONG_GONE", -1)
    second = Session()
    second.open(csv(wine))
    assert second.data.n_rows == 178


def stored_work(session):
    return stored.to_store(session)["work"]


def names(session):
    return [pin.name for pin in session.analysis.pins]


def test_stored_work_returns_with_its_reading_options_unless_a_link_has_recipes(session, month):
    later = Session()
    later.open(csv(month))
    assert later.data.fingerprint in stored.to_store(session)["names"]
    stored.merge(later, stored_work(session), None)
    assert later.analysis == session.analysis

    linked = link.read(link.write(session, "compare") | {"a": '{"center":false}'}, "compare")
    assert stored.to_store(linked) is None
    linked.open(csv(month))
    stored.merge(linked, stored_work(session), None)
    assert linked.analysis == replace(session.analysis, a=Recipe(center=False))


def test_two_tabs_keep_each_others_pins_and_notes(session):
    VISITORS.keep(session.token, session)
    other, seen = resumed(session.token, ""), stored_work(session)
    other.unpin(other.analysis.pins[0])
    for tab, name in ((session, "Ours"), (other, "Theirs")):
        tab.pin(name)
        tab.update(note=name)
    stored.merge(session, stored_work(other), seen)
    assert names(session) == ["Ours", "Theirs"]
    assert session.analysis.note == "Ours\n\nTheirs"
    words = said(session)
    assert "now has both" in words
    assert "removed the pin “Kept”" in words


def test_closing_leaves_no_table_in_the_history(session, month):
    fingerprints = stored.to_store(session)["names"]
    session.undo()
    session.close()
    assert list(session.closed.values()) == [fingerprints]
    assert not session.history.past
    assert not session.history.undone
    assert not session.history.tables
    assert "jan.csv" not in snapshot(session)


@pytest.mark.parametrize("way", ["restart", "link", "new tab"])
def test_a_table_that_comes_back_asks_for_its_sample_sheet(month, way):
    ids = [f"s{k}x" for k in range(40)]
    counts = csv(month.iloc[:, :5].set_axis(ids).T.reset_index(names="gene"))
    sheet = csv(pd.DataFrame({"sample": ids, "site": ["x", "y"] * 20}), "sheet.csv")
    first = Session()
    first.open(counts)
    first.open(replace(counts, samples=sheet), ReadOptions())
    first.edit("B", center_within="site")
    later = Session()
    if way == "restart":
        later = resumed("forgotten", snapshot(first))
    elif way == "link":
        later = link.read(link.write(first, "compare"), "compare")
    later.open(counts)
    if way == "new tab":
        stored.merge(later, stored_work(first), None)
    words = said(later)
    assert "sample sheet sheet.csv" in words
    assert "not the data" not in words
    later.open(replace(counts, samples=sheet), later.analysis.reading)
    assert later.analysis == first.analysis


def test_another_main_file_leaves_the_second_table_behind(month, iris):
    session = Session()
    session.open(csv(month))
    session.open_second(csv(month * 2, "second.csv"))
    session.open(csv(iris))
    assert session.analysis.against is None
    assert "the second table second.csv" in said(session)
    session.update(against="second.csv")
    session.reset()
    assert session.analysis.against is None


def test_undo_ends_the_preview_of_a_fix_that_was_measured_on_another_recipe():
    app = App("check", example="wine-faults").click("apply").click("show").go("preview")
    assert "Preview of a fix" in app.text
    assert "Preview of a fix" not in app.click("Undo").text


def test_the_sidebar_applies_a_saved_analysis(session, month):
    app = App("data").upload(month).upload(saved(session), "jan-analysis.json")
    assert app.session.analysis == session.analysis
