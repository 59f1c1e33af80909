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
from dashboard.session.state import Session
from dashboard.session.stored import resumed, snapshot
from dashboard.session.visitors import VISITORS
from dashboard.session.workspace import File
from pca_core.arguments import changed_fields, kinds_of
from pca_core.errors import InputError
from pca_core.fitting.fit import fit
from pca_core.reading.options import ReadOptions
from pca_core.saving.choices import Choices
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
    return session.saved().encode()


@pytest.fixture
def month(wine):
    return wine.iloc[:40, :5].assign(batch=[1, 2] * 20)


@pytest.fixture
def session(month):
    session = Session()
    session.open(csv(month, "jan.csv"))
    session.reread(session.reading[0], ReadOptions(labels=["batch"]))
    session.edit("A", exclude_columns=["ash"], exclude_rows=[3], units={"alcohol": 10})
    session.edit("B", center_within="batch")
    session.pin("Kept")
    session.update(note="Why")
    said(session)
    return session


def built(session):
    """Everything that must not go without a word, by the word that names it."""
    things = set()
    for key, work in session.workspace.by_table.items():
        things |= {(key, pin.name, pin.choices) for pin in work.analysis.pins}
        things |= {(key, label) for label in work.analysis.reading.labels}
        if work.analysis.note:
            things.add((key, "note", work.analysis.note))
        if work.file:
            things.add((key, work.file.name, work.file.source))
    return things


@pytest.mark.parametrize("seed", range(8))
def test_a_random_walk_loses_nothing_without_a_word_and_undo_restores_it(seed, month, iris):
    rng = random.Random(seed)
    session = Session()
    frames = month, month[5:], iris, month.drop(columns="ash"), month.assign(ash=None)
    files = [csv(frame, f"{k}.csv") for k, frame in enumerate(frames)]
    saves = [saved(session)]

    def with_pin(act):
        if session.analysis.pins:
            act(rng.choice(session.analysis.pins))

    def relabel():
        if session.reading:
            file, options = session.reading
            session.reread(
                file, replace(options, labels=[*options.labels, session.data.features[-1]])
            )

    def write_note():
        if not session.analysis.note:
            session.update(note=f"Note {rng.random()}")

    actions = [
        lambda: session.open(rng.choice(files)),
        lambda: session.open(File("bad.csv", b"a,b\n1,2\n3,4,5\n")),
        lambda: session.choose(rng.choice([*session.workspace.by_table, "wine"])),
        lambda: session.edit("A", exclude_columns=[rng.choice(session.data.features)]),
        lambda: session.edit("B", exclude_rows=[rng.randrange(9)]),
        lambda: session.pin(f"Pin {rng.random()}"),
        lambda: with_pin(session.unpin),
        lambda: with_pin(session.return_to),
        lambda: with_pin(session.raise_pin),
        lambda: saves.append(saved(session)),
        lambda: session.restore(rng.choice(saves)),
        lambda: link.follow(session, {"example": "wine", "a": '{"center":false}'}, "compare"),
        lambda: session.adjust("copies", count=rng.randrange(1, 4)),
        lambda: session.set_axis(1, rng.randrange(3)),
        session.swap,
        session.reset,
        session.undo,
        session.redo,
        relabel,
        write_note,
    ]
    for _ in range(120):
        before = session.workspace
        table = session.data.fingerprint
        things = built(session)
        act = rng.choice(actions)
        with suppress(InputError):
            act()
        words = said(session)
        for _, name, *_ in things - built(session):
            assert name in words
        if session.workspace != before:
            after = session.workspace
            back, forth = session.undo, session.redo
            if act == session.undo:
                back, forth = forth, back
            back()
            assert session.workspace == before and session.data.fingerprint == table
            forth()
            assert session.workspace == after
            said(session)


def test_nothing_comes_along_to_another_table_and_all_returns_with_its_own(session, month):
    session.restyle(title="January")
    january = session.analysis
    session.open(csv(month[10:], "feb.csv"))
    alone = Session()
    alone.open(csv(month[10:], "feb.csv"))
    assert session.analysis == alone.analysis
    assert "Why" not in report.html(session.data, session.analysis)
    session.update(note="February")
    session.open(csv(month, "jan.csv"))
    assert session.analysis == january
    session.open(csv(month[10:], "feb.csv"))
    assert session.analysis == replace(alone.analysis, note="February")


def test_edited_recipes_that_fit_are_offered_and_bring_nothing_else(month, iris):
    app = App().upload(month, "jan.csv")
    app.session.edit("B", exclude_columns=["ash"], exclude_rows=[3])
    app.session.update(note="Why")
    app.upload(month[10:], "feb.csv")
    assert not app.session.recipe("B").exclude_columns
    app.click("offer")
    assert app.session.recipe("B") == Recipe(exclude_columns=["ash"], scale="standard")
    assert app.session.analysis.note == ""
    assert app.upload(iris, "iris.csv").session.view.offer is None
    assert app.upload(iris[5:], "untouched.csv").session.view.offer is None


def test_each_sheet_has_its_own_work(month):
    readme = pd.DataFrame({"About": ["Soil samples", "Two months"]})
    book = workbook(README=readme, February=month[:20], March=month)
    session = Session()
    session.open(book)
    session.reread(book, ReadOptions(labels={"ash": "amount"}))
    session.update(note="March")
    with pytest.raises(InputError):
        session.open_sheet(book, "README")
    session.open_sheet(book, "February")
    assert (session.data.n_rows, session.data.role("ash")) == (20, "measurement")
    assert session.analysis.note == ""
    session.open_sheet(book, "March")
    assert (session.data.role("ash"), session.analysis.note) == ("amount", "March")


def test_a_workbook_returns_on_the_sheet_that_was_used_last(month):
    book = workbook(February=month[:20], March=month)
    first, later, named = Session(), Session(), Session()
    first.open_sheet(book, "February")
    first.update(note="February")
    later.open(book)
    assert stored.to_store(later)["names"][0] == stored.to_store(first)["names"][0]
    stored.merge(later, stored_work(first), None)
    assert later.analysis == first.analysis
    named.open_sheet(book, "March")
    stored.merge(named, stored_work(first), None)
    assert (named.data.n_rows, named.analysis.note) == (40, "")


def test_a_pin_does_not_exclude_another_tables_row_by_its_number(session, month):
    january = saved(session)
    session.open(csv(month[10:]))
    session.restore(january)
    session.return_to(session.analysis.pins[0])
    assert session.recipe("A") == Recipe(exclude_columns=["ash"], units={"alcohol": 10})


def test_undo_covers_a_scenarios_settings_and_the_axes_of_a_suggested_recipe():
    app = App("copies", example="wine").set("copies standardize_b", True)
    assert not app.click("Undo").session.settings("copies")
    before = app.session.analysis.choices
    app.go("recipes").set("explore show", "ash").set("explore components", 3)
    app.click("use chosen as B")
    assert app.session.choices.components != (1, 2)
    assert app.click("Undo").session.choices == before


def test_a_link_a_pin_a_saved_file_and_the_browser_hold_the_same_choices(session, month):
    session.restyle(
        components=(3, 1),
        color="batch",
        shape="batch",
        colors={"1": "#010203"},
        lead="B",
        flip_a=[1],
        flip_b=[2],
        lines=False,
        arrows=False,
        names=True,
        ellipses=False,
        ends=True,
        left_out=True,
        rename={"batch=1": "May & <June>", "row: 2": "Ann"},
        figure="ranking",
        ranked="all",
        side="A",
        both=True,
        title="A title",
        size="one-column",
        test=True,
        explored_a={"recipe": session.recipe("A"), "among": 12},
        explored_b={"recipe": session.recipe("B"), "among": 24},
    )
    chosen = session.choices
    # These two need a second table and a transposed one, and have tests of their own.
    assert set(kinds_of(Choices)) - set(changed_fields(chosen)) == {"against", "features_by"}
    session.pin("All")
    linked = link.read(link.write(session, "compare"), "compare")
    restored, recalled = Session(), Session()
    for each in (linked, restored, recalled):
        each.open(csv(month))
    restored.restore(saved(session))
    stored.merge(recalled, stored_work(session), None)
    for each in (linked, restored, restored.analysis.pins[-1], recalled):
        assert each.choices == chosen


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
    assert session.analysis.pins[-1].choices.color == "malic_acid"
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
def test_an_analysis_opens_on_its_own_sheet_or_else_the_open_one(month, has_january, tmp_path):
    first = Session()
    first.open_sheet(workbook(Jan=month[:20]), "Jan")
    book = workbook(Feb=month[10:], **({"Jan": month[:20]} if has_january else {}))
    later = Session()
    later.open(book)
    later.restore(saved(first))
    assert later.data.n_rows == (20 if has_january else 30)
    assert ("saved on the sheet Jan" in said(later)) != has_january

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
    before = app.session.workspace
    assert app.click("Use these cells").session.workspace is before and not app.session.refused


def test_the_report_says_that_the_data_differs(session, month):
    app = App("export").upload(month[10:])
    app.session.restore(saved(session))
    assert "The data differs from jan.csv" in app.session.workspace.work.remarks[0]


def test_a_tab_gets_its_session_back_or_else_its_work(session, month):
    VISITORS.keep(session.token, session)
    assert resumed(session.token, "").data is session.data

    forgotten = resumed("another token", snapshot(session))
    link.follow(forgotten, link.write(session, "compare"), "compare")
    assert forgotten.awaited and "restarted" in said(forgotten)
    forgotten.choose("wine")
    forgotten.open(csv(month))
    assert forgotten.analysis == session.analysis


def test_a_tab_that_leaves_before_it_stores_its_new_token_still_finds_its_work(month):
    first = Session()
    first.open(csv(month))
    VISITORS.keep(token := first.token, first)
    resumed(token, "")
    del first
    gc.collect()
    assert resumed(token, "").data.n_rows == 40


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
    assert sessions[4].data.name == "Wine"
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
    assert linked.analysis == session.analysis.choosing(a=Recipe(center=False))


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
    assert [stored.storage_names("", work) for work in session.closed] == [fingerprints]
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
    first.reread(replace(counts, samples=sheet), ReadOptions())
    first.edit("B", center_within="site")
    later = Session()
    if way == "restart":
        later = resumed("forgotten", snapshot(first))
    elif way == "link":
        later = link.read(link.write(first, "compare"), "compare")
    later.open(counts)
    if way == "new tab":
        stored.merge(later, stored_work(first), None)
    assert later.workspace.work.awaits_samples and later.workspace.work.samples == "sheet.csv"
    later.reread(replace(counts, samples=sheet), later.analysis.reading)
    assert "not the data" not in said(later)
    assert later.analysis == first.analysis


def test_another_main_file_leaves_the_second_table_behind(month, iris):
    session = Session()
    session.open(csv(month))
    session.open_second(csv(month * 2, "second.csv"))
    session.open(csv(iris))
    assert session.choices.against is None
    session.restyle(against="second.csv")
    session.reset()
    assert session.choices.against is None


def test_undo_ends_the_preview_of_a_fix_that_was_measured_on_another_recipe():
    app = App("check", example="wine-faults").click("apply").click("show").go("preview")
    assert "Preview of a fix" in app.text
    assert "Preview of a fix" not in app.click("Undo").text


def test_the_sidebar_applies_a_saved_analysis(session, month):
    app = App("data").upload(month).upload(saved(session), "jan-analysis.json")
    assert app.session.analysis == session.analysis
