"""Side B on a version of the table that was processed elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import pca_core as pc
from dashboard import cli
from dashboard.export import report
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis
from pca_core.saving.choices import Choices
from pca_core.scenarios import SCENARIOS, run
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
    return file.read(ReadOptions(**options)).data.pairing.second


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
    assert second.pairing.matched[0] == "other.csv shares 45 rows and 13 columns with raw.csv."


def test_what_only_one_table_has_is_named(raw, logged):
    other = logged.iloc[1:].drop(columns="hue").assign(new=np.arange(44.0) ** 2)
    second = second_of(csv(raw), csv(other.rename(index={"4-w4": "extra"})))
    assert second.pairing.matched[:5] == (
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
    np.testing.assert_allclose(second.frame.loc[[f"id {k}" for k in ids], "ash"], logged["ash"])


@pytest.fixture
def patients():
    values = np.random.default_rng(0).normal(size=(30, 4)) * [1, 5, 2, 20]
    return pd.DataFrame(values.round(3)).add_prefix("m")


def standardized(frame):
    return (frame - frame.mean()) / frame.std()


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def compared(first, second):
    files = File("raw.csv", csv(first, index=False)), File("other.csv", csv(second, index=False))
    session = Session()
    session.open(files[0])
    session.open_second(files[1])
    return session.sides.compare()


def with_first(frame, name, values):
    return pd.concat([pd.Series(values, name=name), frame], axis=1)


SERIAL = np.arange(101, 131)
SCATTERED = np.random.default_rng(1).choice(90_000, 30, replace=False) + 10_000


@pytest.mark.parametrize("numbers", [SERIAL, SCATTERED, np.arange(1, 31)])
@pytest.mark.parametrize("name", ["Patient", "id"])
@pytest.mark.parametrize("kept", [30, 25])
def test_shared_numbers_pair_the_rows_and_are_not_fitted(patients, numbers, name, kept):
    other = shuffled(with_first(standardized(patients), name, numbers))[:kept]
    c = compared(with_first(patients, name, numbers), other)
    assert list(c.a.columns) == list(patients)
    assert list(c.b.columns) == list(patients)
    a = PCA(1).fit_transform(patients)[other.index, 0]
    b = PCA(1).fit_transform(other[patients.columns])[:, 0]
    assert abs(c.score_correlations.iloc[0, 0]) == pytest.approx(abs(np.corrcoef(a, b)[0, 1]))
    assert f"by the column {name}, which is not fitted" in c.b.data.pairing.matched[0]
    assert "by position" not in c.summary
    assert "by number" not in c.summary


@pytest.mark.parametrize("untouched", [np.sqrt(SCATTERED), SCATTERED])
@pytest.mark.parametrize("order", [shuffled, pd.DataFrame.copy])
def test_an_untouched_measurement_stays_fitted_and_in_its_row(patients, untouched, order):
    other = standardized(patients).assign(income=untouched)
    c = compared(patients.assign(income=untouched), order(other))
    assert list(c.a.columns) == list(other)
    assert list(c.b.columns) == list(other)
    np.testing.assert_allclose(c.b.data.frame.sort_index(), other)


def test_columns_of_ranks_are_no_key(patients):
    c = compared(patients.rank(), (-patients).rank())
    assert list(c.a.columns) == list(patients)
    assert "paired by position" in c.summary


def test_a_count_that_was_written_after_sorting_is_pairing_by_position(patients):
    other = shuffled(standardized(patients)).assign(id=range(1, 31))
    assert "paired by position" in compared(patients.assign(id=range(1, 31)), other).summary


@pytest.mark.parametrize("name", ["id", "n"])
def test_a_count_from_zero_is_not_shifted_against_one_from_one(patients, name):
    other = standardized(patients)
    c = compared(with_first(patients, name, range(1, 31)), with_first(other, name, range(30)))
    np.testing.assert_allclose(c.b.data.frame.loc[range(1, 31), "m0"], other["m0"])


def test_a_row_that_only_the_second_table_has_keeps_its_key(patients):
    other = standardized(patients).assign(Patient=SERIAL + 2)
    c = compared(patients.assign(Patient=SERIAL), other)
    assert c.n_shared_rows == 28
    assert list(c.b.data.frame["Patient"]) == list(SERIAL + 2)


def test_pairing_by_a_key_keeps_the_roles_of_labels_on_both_sides(patients):
    first = csv(patients.assign(Patient=SERIAL, dose=[1, 2, 3] * 10), index=False)
    second = File("other.csv", csv(standardized(patients).assign(Patient=SERIAL), index=False))
    data = File("raw.csv", first, second=second).read(ReadOptions(labels={"dose": "amount"})).data
    assert data.row_labels.is_continuous("dose")
    assert data.pairing.second.row_labels.is_continuous("dose")


def test_a_pin_keeps_its_excluded_row_when_the_key_becomes_a_label(patients):
    session = Session()
    session.open(File("raw.csv", csv(patients.assign(Patient=SERIAL), index=False)))
    session.edit("A", exclude_rows=[3])
    session.pin("before")
    other = shuffled(standardized(patients).assign(Patient=SERIAL))
    session.open_second(File("other.csv", csv(other, index=False)))
    session.return_to(session.analysis.pins[0])
    assert session.sides.fit("A").n_rows == 29


def test_a_saved_pair_with_a_key_returns_whole_before_its_second_table_is_open(patients):
    first = File("raw.csv", csv(patients.assign(Patient=SERIAL), index=False))
    other = shuffled(standardized(patients).assign(Patient=SERIAL))
    second = File("other.csv", csv(other, index=False))
    session, later = Session(), Session()
    session.open(first)
    session.open_second(second)
    for side in "AB":
        session.edit(side, exclude_rows=[3])
    later.open(first)
    later.restore(session.saved().encode())
    later.open_second(second)
    assert later.analysis == session.analysis


def test_the_library_says_when_it_pairs_two_tables_by_position(patients):
    other = standardized(patients)
    assert "paired by position" in pc.compare(pc.fit(patients), pc.fit(other)).summary


@pytest.mark.parametrize(
    "other",
    [pd.DataFrame.copy, lambda frame: shuffled(standardized(frame))],
    ids=["the same table", "rows that kept their numbers"],
)
def test_the_library_is_silent_on_position_where_the_pairing_is_known(patients, other):
    assert "by position" not in pc.compare(pc.fit(patients), pc.fit(other(patients))).summary


def test_a_scenario_is_silent_on_position(patients):
    for key in SCENARIOS:
        assert "by position" not in run(key, pc.Dataset(patients.abs()), {}).comparison.summary


def test_compare_and_the_report_say_that_rows_are_paired_by_position(patients, few_resamples):
    first, second = csv(patients, index=False), csv(standardized(patients), index=False)
    app = App().upload(first, "raw.csv").open("second menu")
    app.upload(second, "other.csv", "second")
    assert "paired by position" in app.text
    data = File("raw.csv", first, second=File("other.csv", second)).read(ReadOptions()).data
    assert "paired by position" in report.html(data, Analysis(Choices(against="other.csv")))


def test_rows_without_names_are_refused_if_they_were_dropped_or_sorted(raw, logged):
    first = csv(raw, index=False)
    with pytest.raises(pc.InputError, match="44 rows without names"):
        second_of(first, csv(logged[1:], index=False))
    with pytest.raises(pc.InputError, match=r"kind shows .* another order"):
        second_of(first, csv(logged.assign(kind=raw["kind"]).sort_values("ash"), index=False))


def test_the_pair_gives_what_the_same_step_gives_on_one_table(raw, logged):
    session = paired(raw, logged.iloc[::-1])
    c = session.sides.compare()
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
    assert session.analysis == before and session.data.pairing.second is None


def test_a_saved_pair_asks_for_its_second_table_and_then_returns_whole(raw, logged):
    session = paired(raw, logged)
    session.edit("B", scale="pareto")
    saved = session.saved()
    later = Session()
    later.open(File("raw.csv", csv(raw)))
    later.restore(saved.encode())
    assert "needs the second table other.csv" in str(later.sides.errors["B"])
    later.open_second(File("other.csv", csv(logged)))
    assert later.analysis == session.analysis


def test_every_page_works_on_the_pair_or_says_that_it_uses_the_first(raw, logged, few_resamples):
    app = App().upload(csv(raw), "raw.csv").open("second menu")
    app.upload(csv(logged.iloc[2:].drop(columns="hue")), "other.csv", "second")
    assert "B (other.csv): As measured" in app.text
    assert (app.charts[0]["scores"]["side"] == "B").sum() == 43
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
    assert f"weights turn by {turn:.0f}°" in out.read_text("utf-8")
    assert "shares 45 rows and 13 columns" in capsys.readouterr().err
    session = paired(raw, logged)
    (saved := tmp_path / "saved.json").write_text(session.saved())
    assert json.loads(saved.read_text())["against"] == "other.csv"
    with pytest.raises(SystemExit, match="--against"):
        cli.main([str(first), "--analysis", str(saved), "--report", str(out)])
