"""A saved analysis gives the numbers that it gave, or says why not."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset, InputError, Recipe, fit
from pca_core.data import dataset, labels
from pca_core.errors import caught
from pca_core.reading import (
    columns,
    digest_of,
    frames,
    header,
    read_source,
    roles,
    sheets_of,
    table,
)
from pca_core.reading.options import ReadOptions
from pca_core.saving.plain_data import reading_from, recipe_from, to_json
from pca_core.saving.provenance import Provenance
from pca_core.steps import Difference, RegressOut, YeoJohnson

SAVED = Path(__file__).parents[1] / "saved"
PLAIN = ReadOptions()
SIDES = (Recipe(), Recipe(scale="standard"))


def numbers(rows=48, seed=0):
    values = np.random.default_rng(seed).normal(10, [4, 3, 2, 1], (rows, 4)).round(3)
    return pd.DataFrame(values, columns=list("wxyz"))


def csv(frame):
    return frame.to_csv(index=False).encode()


def workbook(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return stream.getvalue()


def spectrum(frame):
    return np.linalg.eigvalsh(frame.cov())[::-1]


def save(source, options=PLAIN, recipes=SIDES, version=4):
    """Return the record as it comes back from JSON, and the table."""
    data = read_source(source, "t", options)
    made = Provenance.of(data, [caught(fit, data, each) for each in recipes], digest_of(source))
    saved = Provenance.from_document(json.loads(json.dumps(made.document())), version)
    assert version < 4 or saved == made
    return saved, data


def reopen(saved, source, options=PLAIN, recipes=SIDES, open_sheet=None):
    """Return the options, the table and the notices. The options must survive being saved."""
    digest = digest_of(source)
    options, data = saved.reopened(
        options,
        lambda each: read_source(source, "t", each),
        digest=digest,
        sheets=sheets_of(source),
        open_sheet=open_sheet,
        recipes=recipes,
    )
    again = read_source(source, "t", reading_from(json.loads(to_json(options))))
    assert (again.roles, again.subject) == (data.roles, data.subject)
    pd.testing.assert_frame_equal(again.frame, data.frame)
    saved.check(data, digest=digest)
    fits = [caught(fit, data, recipe) for recipe in recipes]
    return options, data, saved.remarks(data, recipes, fits, digest=digest)


def open_old(file, source):
    """Users have files like those in `SAVED`. They must never be edited or regenerated."""
    document = json.loads((SAVED / file).read_bytes())
    saved = Provenance.from_document(document["data"], document["format"])
    recipes = [recipe_from(document[side]) for side in "ab"]
    _, data, notices = reopen(saved, source, reading_from(document["reading"]), recipes)
    return fit(data, recipes[1]).eigenvalues.to_numpy(), notices


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("format-1.json", "table.csv"),
        ("format-2.json", "table.csv"),
        ("format-2-counties.json", "counties.csv"),
        ("format-3.json", "counties.csv"),
    ],
)
def test_an_old_analysis_that_is_unchanged_has_no_notice(file, source):
    assert open_old(file, SAVED / source)[1] == []


def test_old_differences_get_no_guessed_subject():
    source = SAVED / "reps_diff.csv"
    eigenvalues, notices = open_old("format-2-reps_diff.json", source)
    assert eigenvalues == pytest.approx(spectrum(pd.read_csv(source).diff()))
    assert notices == []


def test_an_old_analysis_without_differences_still_judges_chance_by_subjects():
    source = SAVED / "reps_diff.csv"
    saved, data = save(source, version=2)
    assert data.subject and reopen(saved, source)[1].subject == data.subject


def test_a_corrected_regression_says_so():
    frame = pd.read_csv(SAVED / "plates.csv")
    eigenvalues, notices = open_old("format-2-plates.json", SAVED / "plates.csv")
    within = frame[list("wxyz")] - frame.groupby("plate").transform("mean")
    assert eigenvalues == pytest.approx(spectrum(within))
    assert notices == [
        (
            "This version regresses on plate as groups, with a mean for each. The version that "
            "saved the analysis took it as continuous, with one slope, so the numbers have "
            "changed. For the earlier ones, set its role on the Data page."
        )
    ]


def test_a_corrected_misread_is_not_laid_on_the_data():
    eigenvalues, notices = open_old("format-2-control.json", SAVED / "control.csv")
    assert eigenvalues == pytest.approx(spectrum(pd.read_csv(SAVED / "control.csv")[list("wxyz")]))
    assert notices == [
        (
            "The version that saved the analysis fitted dose. This version corrects that: such a "
            "column is a label, so the numbers have changed."
        )
    ]


def test_an_old_format_cannot_tell_other_data_from_a_corrected_misread():
    changed = (SAVED / "control.csv").read_bytes().replace(b"12.399", b"12.4")
    first, second = open_old("format-2-control.json", changed)[1]
    assert "Either the file has changed, or this version corrects a misread" in first
    assert "read as labels here: dose" in second


@pytest.mark.parametrize(("version", "expected"), [(2, 1), (3, 0)])
def test_yeo_johnson_names_only_the_columns_that_lost_digits(version, expected):
    fever = 36.4 + np.random.default_rng(0).exponential(0.5, 48).round(2)
    source, recipes = csv(numbers().assign(fever=fever)), [Recipe(steps=[YeoJohnson()])]
    notices = reopen(save(source, version=version)[0], source, recipes=recipes)[2]
    assert ["powers, as of fever." in notice for notice in notices] == [True] * expected


def test_a_regression_that_is_now_refused_says_that_it_was_not():
    source = csv(numbers().assign(site=["north"] * 24 + ["south"] * 23 + ["east"]))
    recipes = [Recipe(steps=[RegressOut("site")])]
    (notice,) = reopen(save(source, version=2)[0], source, recipes=recipes)[2]
    assert notice.startswith("site has a group of one row. The version that saved the analysis")


def test_an_old_analysis_whose_header_was_taken_for_data_opens(monkeypatch):
    source = numbers().to_csv(index=False, header=False).encode()
    saved, _ = save(source, version=3)
    monkeypatch.setattr(header, "_find_header", always((0, 1)))
    options, data, notices = reopen(saved, source)
    assert (options.header_row, notices) == (0, [])
    assert fit(data).eigenvalues.to_numpy() == pytest.approx(spectrum(numbers()))


def replicates():
    noise = np.random.default_rng(1).normal(0, 0.01, (48, 4))
    return (numbers(16).loc[np.repeat(range(16), 3)].reset_index(drop=True) + noise).round(3)


def mice():
    return numbers().assign(mouse=np.repeat(list("abcdefgh"), 6))


def plates():
    return numbers().assign(plate=np.repeat(range(1, 25), 2))


def years():
    return numbers().assign(year=np.repeat(range(2001, 2007), 8))


def counties():
    names = [f"{a}{b}ton" for a in "BCDFGH" for b in "aeiouy"]
    return numbers().assign(county=names + names[:12], state=["IL"] * 36 + ["OH"] * 12)


def samples():
    return numbers().assign(sample=[f"{g}_{k}" for g in ("ctl", "ko") for k in range(24)])


def proteins():
    names = [f"{measure} {s}" for measure in ("Intensity", "LFQ intensity") for s in "AB"]
    return numbers().set_axis(names, axis=1).assign(Protein=[f"P{k}x" for k in range(48)])


def always(value):
    return lambda *_, **__: value


FAMILIES = columns.find_families
DIFFERENCES = Recipe(steps=[Difference()])
# A table, the recipe that shows the guess, and a guess that a later version could make.
GUESSES = {
    "no more runs": (replicates, DIFFERENCES, dataset, "replicate_run", always(None)),
    "new runs": (numbers, DIFFERENCES, dataset, "replicate_run", always(4)),
    "no more subject": (mice, DIFFERENCES, dataset, "subject_label", always(None)),
    "new subject": (years, DIFFERENCES, dataset, "subject_label", always("year")),
    "no more label": (years, Recipe(), roles, "guess_roles", always({})),
    "new label": (numbers, Recipe(), roles, "guess_roles", always({"w": "id"})),
    "groups": (plates, Recipe(steps=[RegressOut("plate")]), roles, "_role_of", always(None)),
    "amount": (years, Recipe(steps=[RegressOut("year")]), labels, "_are_codes", always(False)),
    "names": (counties, Recipe(exclude_rows=["Baton (OH)"]), roles, "best_names", always(())),
    "heading": (samples, Recipe(exclude_rows=["ko_3"]), table, "are_names", always(False)),
    "name groups": (
        samples,
        Recipe(center_within="group"),
        roles,
        "group_pattern",
        always(None),
    ),
    "axis": (numbers, Recipe(), dataset, "looks_ordered", always(True)),
    "header": (numbers, Recipe(), header, "_find_header", always((1, 2))),
    "decimal": (numbers, Recipe(), frames, "choose_decimal", always((",", []))),
    "family": (
        proteins,
        Recipe(),
        columns,
        "find_families",
        lambda names: dict(reversed(FAMILIES(names).items())),
    ),
}


def outcome(data, recipe):
    result = caught(fit, data, recipe)
    eigenvalues = None if isinstance(result, InputError) else result.eigenvalues.tolist()
    return eigenvalues, data.features, data.labels, list(data.frame.index), data.subject, data.axis


@pytest.mark.parametrize("guess", GUESSES)
def test_a_changed_guess_changes_no_saved_result(guess, monkeypatch):
    make, recipe, *change = GUESSES[guess]
    source = csv(make())
    saved, then = save(source, recipes=[recipe])
    before = outcome(then, recipe)
    assert before[0] and reopen(saved, source, recipes=[recipe])[::2] == (PLAIN, [])
    monkeypatch.setattr(*change)
    afresh = caught(read_source, source, "t", PLAIN)
    assert isinstance(afresh, InputError) or outcome(afresh, recipe) != before
    _, now, notices = reopen(saved, source, recipes=[recipe])
    assert (outcome(now, recipe), notices) == (before, [])


def test_replayed_decisions_give_way_to_the_user_and_to_another_table(monkeypatch):
    source = csv(years())
    saved, _ = save(source)
    with monkeypatch.context() as patch:
        patch.setattr(roles, "guess_roles", always({}))
        options = reopen(saved, source)[0]
        assert read_source(source, "t", options.with_role("w", "amount")).labels == ("w", "year")
        assert read_source(source, "t", options.with_role("year", "measurement")).labels == ()
    assert read_source(csv(plates()), "t", options).labels == ("plate",)


@pytest.mark.parametrize("guess", [{}, {"year": "time", "w": "id"}])
def test_format_3_opens_with_the_columns_that_it_lists(guess, monkeypatch):
    source = csv(years())
    saved, _ = save(source, version=3)
    monkeypatch.setattr(roles, "guess_roles", lambda _, o: without(guess, o.measurements))
    _, data, notices = reopen(saved, source)
    assert (data.features, notices) == (tuple("wxyz"), [])
    assert saved.has_same_rows(data)


def test_format_3_keeps_na_as_a_group_in_the_labels_that_its_recipes_read():
    sites = np.repeat(["north", "south", "NA"], 16)
    frame = numbers().assign(site=sites, soil=np.tile(["clay", "sand", "NA"], 16))
    frame.loc[sites == "NA", "w"] += 20
    source, recipe = csv(frame), Recipe(keep_rows={"site": ["north", "NA"]}, center_within="site")
    saved, afresh = save(source, version=3)
    assert afresh.frame[["site", "soil"]].isna().sum().tolist() == [16, 16]

    _, data, notices = reopen(saved, source, recipes=[Recipe(), recipe])
    assert (data.frame["site"].tolist(), notices) == (list(sites), [])
    assert data.frame["soil"].isna().sum() == 16
    kept = frame[sites != "south"].drop(columns="soil")
    within = kept[list("wxyz")] - kept.groupby("site").transform("mean")
    assert fit(data, recipe).eigenvalues.to_numpy() == pytest.approx(spectrum(within))


def without(guess, names):
    return {name: role for name, role in guess.items() if name not in names}


def test_other_eigenvalues_are_told_with_both_figures():
    source = csv(numbers())
    saved, _ = save(source)
    first = np.linalg.eigvalsh(numbers().corr())[-1]
    saved = replace(saved, eigenvalues=(saved.eigenvalues[0], (9.12, 1.0, 1.0)))
    assert reopen(saved, source)[2] == [
        (
            "Side B does not give the numbers that were saved: the eigenvalue of PC1 was 9.12, "
            f"and is now {first:.4g}."
        )
    ]


def test_the_same_file_read_differently_is_no_other_data(monkeypatch):
    source = csv(numbers())
    saved, _ = save(source)
    monkeypatch.setattr(table, "summary_rows", lambda *_: np.arange(48) > 40)
    options, _, (reading, *sides) = reopen(saved, source)
    assert options == PLAIN
    assert reading == (
        "The file is the same as when this was saved, but this version reads it differently."
    )
    assert f"is now {spectrum(numbers()[:41])[0]:.4g}" in sides[0] and len(sides) == 2


def test_next_months_file_differs_and_keeps_the_fitted_columns():
    saved, _ = save(csv(numbers().assign(year=np.arange(48) % 7 * 0.5)))
    _, data, notices = reopen(saved, csv(years().assign(v=numbers(seed=1).w)))
    assert data.features == (*"wxyz", "year", "v")
    assert notices == [
        "The data differs from t, on which the analysis was saved.",
        "It adds v, which the recipes include.",
    ]


@pytest.mark.parametrize("version", [3, 4])
def test_a_saved_header_row_and_a_lost_label_give_way(version):
    options = ReadOptions(header_row=2, labels=["plate", "w"])
    saved, _ = save(b"March\n" + csv(plates()), options, version=version)
    options, data, _ = reopen(saved, b"Yields\nApril\n" + csv(numbers(seed=1)), options)
    assert options == ReadOptions(labels=["w"])
    assert fit(data).eigenvalues.to_numpy() == pytest.approx(spectrum(numbers(seed=1)[list("xyz")]))


@pytest.mark.parametrize("version", [2, 3, 4])
@pytest.mark.parametrize("sheet", [None, "February"])
def test_february_stays_february(sheet, version):
    book = workbook(February=numbers(), March=numbers(seed=1))
    options = ReadOptions(sheet=sheet)
    saved, _ = save(book, options, version=version)
    _, data, notices = reopen(saved, book, options, open_sheet="March")
    assert (data.origin.sheet, notices) == ("February", [])


def test_a_guessed_sheet_is_kept_when_a_longer_one_is_added():
    saved, _ = save(workbook(February=numbers(20)))
    book = workbook(March=numbers(seed=1), February=numbers(20))
    assert reopen(saved, book, open_sheet="March")[::2] == (ReadOptions(sheet="February"), [])


def test_the_open_sheet_stands_in_for_one_that_is_gone():
    options = ReadOptions(sheet="February")
    saved, _ = save(workbook(February=numbers()), options)
    book = workbook(March=numbers(seed=1), April=numbers(seed=2))
    options, _, notices = reopen(saved, book, options, open_sheet="April")
    assert options.sheet == "April"
    assert notices[0] == "It was saved on the sheet February. This is April."


def test_a_missing_column_or_sample_sheet_is_named():
    saved, _ = save(csv(numbers()))
    with pytest.raises(InputError, match="needs z, which t lacks"):
        reopen(saved, csv(numbers().drop(columns="z")))
    with pytest.raises(InputError, match=r"sample sheet s\.csv"):
        replace(saved, sample_sheet="s.csv").check(Dataset(numbers(seed=1)))


@pytest.mark.parametrize("value", [None, -1, [[-1]], {"other": 1}], ids=str)
@pytest.mark.parametrize("key", ["features", "numbered_rows", "layout", "decisions", "eigenvalues"])
def test_damage_is_refused(key, value):
    about = save(csv(numbers()))[0].document()
    if (key, value) == ("features", [[-1]]):
        value = "w"
    with pytest.raises(InputError, match="damaged"):
        Provenance.from_document(about | {key: value}, 4)


def test_a_saved_file_names_no_pattern_of_its_own():
    about = save(csv(samples()))[0].document()
    about["decisions"]["name_pattern"] = "(a+)+$"
    with pytest.raises(InputError, match="name_pattern"):
        Provenance.from_document(about, 4)


def test_the_digest_is_that_of_the_bytes(tmp_path):
    (tmp_path / "abc").write_bytes(b"abc")
    # The example of FIPS 180-2.
    expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    assert digest_of(b"abc") == digest_of(tmp_path / "abc") == expected
    assert digest_of(tmp_path) is digest_of(tmp_path / "*.parquet") is None
