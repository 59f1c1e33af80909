"""Side B on a version of the table that was processed elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from dashboard import cli
from dashboard.session.state import Session
from dashboard.session.work import File
from pca_core.data.reading.options import ReadOptions
from pca_core.saving.analysis import dumps
from tests.pages import App


@pytest.fixture
def raw(wine):
    frame = wine.iloc[::4].rename(index="{0}-w{0}".format).rename_axis("sample")
    return frame.assign(kind=np.resize(["red", "white", "rosé"], len(frame)))


@pytest.fixture
def logged(raw):
    return np.log(raw.drop(columns="kind"))


def csv(frame, **options):
    return frame.to_csv(**options).encode()


def second_of(first, second, **options):
    file = File("raw.csv", first, second=File("other.csv", second))
    return file.read(ReadOptions(**options)).data.origin.second


def paired(raw, logged):
    session = Session()
    session.open(File("raw.csv", csv(raw)))
    session.open_second(File("other.csv", csv(logged)))
    return session


@pytest.mark.parametrize(
    "saved",
    [
        csv,
        lambda frame: csv(frame.iloc[::-1, ::-1]),
        lambda frame: csv(frame.T),
        lambda frame: csv(frame, sep=";", decimal=","),
        lambda frame: csv(frame.rename(index=lambda name: "X" + name.replace("-", ".")).T),
    ],
)
def test_the_second_table_takes_the_orientation_names_and_labels_of_the_first(raw, logged, saved):
    second = second_of(csv(raw), saved(logged))
    expected = logged.assign(kind=raw["kind"])
    pd.testing.assert_frame_equal(second.frame, expected, check_like=True, check_dtype=False)
    assert second.origin.matched[0] == "other.csv shares 45 rows and 13 columns with raw.csv."


def test_what_only_one_table_has_is_named(raw, logged):
    other = logged.iloc[1:].drop(columns="hue").assign(new=np.arange(44.0) ** 2)
    second = second_of(csv(raw), csv(other.rename(index={"4-w4": "extra"})))
    assert second.origin.matched[:5] == (
        "other.csv shares 43 rows and 12 columns with raw.csv.",
        "Only in raw.csv: rows 0-w0 and 4-w4.",
        "Only in other.csv: row extra.",
        "Only in raw.csv: column hue.",
        "Only in other.csv: column new.",
    )
    assert pd.isna(second.frame.loc["extra", "kind"])


def test_no_row_in_common_shows_names_from_each(raw, logged):
    other = logged.set_axis([f"s{k}" for k in range(45)])
    with pytest.raises(pc.InputError, match=r"no row in common.* 0-w0, 4-w4.* s0, s1"):
        second_of(csv(raw), csv(other))


@pytest.mark.parametrize("start", [None, 0, 1])
def test_rows_without_names_are_matched_by_number_however_they_are_counted(raw, logged, start):
    other = logged.set_axis(np.arange(45) + (start or 0))
    second = second_of(csv(raw, index=False), csv(other, index=start is not None))
    np.testing.assert_allclose(second.frame.loc[range(1, 46), "ash"], logged["ash"])


def test_an_id_column_matches_rows_that_were_sorted(raw, logged):
    ids = np.arange(45) * 7
    other = logged.assign(id=ids).sort_values("ash")
    second = second_of(csv(raw.assign(id=ids), index=False), csv(other, index=False))
    np.testing.assert_allclose(second.frame.sort_index()["ash"], logged["ash"])


def test_rows_without_names_are_refused_if_they_were_dropped_or_sorted(raw, logged):
    first = csv(raw, index=False)
    with pytest.raises(pc.InputError, match="44 rows without names"):
        second_of(first, csv(logged[1:], index=False))
    with pytest.raises(pc.InputError, match=r"kind shows .* another order"):
        second_of(first, csv(raw.sort_values("ash"), index=False))


def test_the_pair_gives_what_the_same_step_gives_on_one_table(raw, logged):
    session = paired(raw, logged.iloc[::-1])
    c = pc.compare(*session.analysis.results(session.data))
    expected = pc.compare(pc.fit(raw), pc.fit(raw, pc.Recipe(transform="log")))
    np.testing.assert_allclose(c.angles, expected.angles)
    np.testing.assert_allclose(c.score_correlations, expected.score_correlations, atol=1e-9)


def test_a_pin_keeps_its_table_and_undo_takes_the_second_away(raw, logged):
    session = Session()
    session.open(File("raw.csv", csv(raw)))
    session.pin("before")
    before = session.analysis
    session.open_second(File("other.csv", csv(logged)))
    assert session.table("B").name == "other.csv" and session.recipe("B") == pc.Recipe()
    session.return_to(session.analysis.pins[0])
    assert session.table("B").name == "raw.csv"
    session.undo()
    session.undo()
    assert session.analysis == before and session.data.origin.second is None


def test_a_saved_pair_asks_for_its_second_table_and_then_returns_whole(raw, logged):
    session = paired(raw, logged)
    session.edit("B", scale="pareto")
    saved = dumps(session.analysis, session.data)
    later = Session()
    later.open(File("raw.csv", csv(raw)))
    later.restore(saved.encode())
    assert "needs the second table other.csv" in str(later.analysis.results(later.data)[1])
    later.open_second(File("other.csv", csv(logged)))
    assert later.analysis == session.analysis


def test_every_page_works_on_the_pair_or_says_that_it_uses_the_first(raw, logged, few_resamples):
    app = App().upload(csv(raw), "raw.csv").open("second menu")
    app.upload(csv(logged.iloc[2:].drop(columns="hue")), "other.csv", "second")
    assert "B (other.csv): Unscaled, 43 rows" in app.text and "Table: other.csv" in app.text
    for page in ("compare", "stability", "export", "check", "data", "recipes", "how", "units"):
        for tab in app.each_tab(page):
            tab.assert_presentable()
        alone = page in ("data", "recipes", "how", "units")
        assert ("This page uses side A's table" in app.text) == alone


def test_the_command_reports_on_a_pair_and_on_its_saved_analysis(raw, logged, tmp_path, capsys):
    raw.to_csv(first := tmp_path / "raw.csv")
    logged.T.to_csv(second := tmp_path / "other.csv")
    out = tmp_path / "out.html"
    cli.main([str(first), "--against", str(second), "--report", str(out)])
    turn = pc.compare(pc.fit(raw), pc.fit(logged)).angles["PC1"]
    assert f"PC1 turns {turn:.0f}°" in out.read_text("utf-8")
    assert "shares 45 rows and 13 columns" in capsys.readouterr().err
    session = paired(raw, logged)
    (saved := tmp_path / "saved.json").write_text(dumps(session.analysis, session.data))
    assert json.loads(saved.read_text())["against"] == "other.csv"
    with pytest.raises(SystemExit, match="--against"):
        cli.main([str(first), "--analysis", str(saved), "--report", str(out)])
