"""Whether a label is groups or an amount, and what the steps make of it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pca_core import Dataset, InputError, Recipe, fit, read_table
from pca_core.data.derived import of_rows
from pca_core.reading.options import ReadOptions
from pca_core.saving.plain_data import from_json, reading_from, to_json
from pca_core.steps import RegressOut

WITHOUT_PLATE = Recipe(steps=[RegressOut("plate")])


def table(plate):
    rng = np.random.default_rng(0)
    codes = pd.factorize(np.asarray(plate))[0]
    values = rng.normal(size=(len(codes), 3)) + 5 * rng.normal(size=(codes.max() + 1, 3))[codes]
    return pd.DataFrame(values, columns=list("xyz")).assign(plate=plate)


def variance_within(frame):
    values = frame[list("xyz")]
    return (values - values.groupby(frame["plate"]).transform("mean")).var().sum()


def variance_off_a_line(frame, amount):
    design = np.column_stack([np.ones(len(frame)), amount - np.mean(amount)])
    return np.linalg.lstsq(design, frame[list("xyz")])[1].sum() / (len(frame) - 1)


@pytest.mark.parametrize("numbers", [range(1, 25), range(30), [*range(1, 7), *range(8, 40)]])
def test_whole_numbers_that_count_and_repeat_are_groups(numbers):
    frame = table(np.repeat(numbers, 3))
    fitted = fit(Dataset(frame, labels=["plate"]), WITHOUT_PLATE)
    assert fitted.eigenvalues.sum() == pytest.approx(variance_within(frame))
    assert f"removed ({len(numbers)} groups)" in fitted.describe()
    assert f"plate was taken as {len(numbers)} groups" in fitted.notes[0]


@pytest.mark.parametrize("plate", [np.repeat(range(20, 70), 2), np.arange(1, 41)])
def test_ages_and_a_run_order_are_amounts(plate):
    frame = table(plate)
    fitted = fit(Dataset(frame, labels=["plate"]), WITHOUT_PLATE)
    assert fitted.eigenvalues.sum() == pytest.approx(variance_off_a_line(frame, plate))
    assert "effect of plate (a linear trend)" in fitted.methods


def test_a_role_overrules_the_guess(tmp_path):
    frame = table(np.repeat(range(101, 125), 3))
    frame.to_csv(path := tmp_path / "plates.csv", index=False)
    fitted = fit(read_table(path, labels={"plate": "groups"}), WITHOUT_PLATE)
    assert fitted.eigenvalues.sum() == pytest.approx(variance_within(frame))
    assert not fitted.notes
    frame = table(np.repeat([1, 2, 3], 5))
    fitted = fit(Dataset(frame, labels={"plate": "amount"}), WITHOUT_PLATE)
    assert fitted.eigenvalues.sum() == pytest.approx(variance_off_a_line(frame, frame["plate"]))


def test_a_role_is_saved_and_outlasts_sampling():
    options = ReadOptions(labels={"plate": "groups", "age": "guess"})
    assert reading_from(from_json(to_json(options), "The options")) == options
    data = Dataset(table(np.repeat(range(1, 41), 2)), labels=["plate"])
    assert not of_rows(data, np.arange(0, 80, 2)).row_labels.is_continuous("plate")


def test_a_role_must_suit_the_column():
    frame = table(["a", "a", "b", "b"])
    with pytest.raises(InputError, match="plate cannot be an amount: “a”"):
        Dataset(frame, labels={"plate": "amount"})
    with pytest.raises(InputError, match="labels for plate must be one of 'groups', 'amount'"):
        Dataset(frame, labels={"plate": "batch"})


def test_a_group_of_one_row_is_refused_by_name():
    data = Dataset(table(np.repeat(range(1, 7), 2)[:-1]), labels=["plate"])
    with pytest.raises(InputError, match="one row only for 6"):
        fit(data, WITHOUT_PLATE)


DAYS = np.repeat([0, 3, 20, 45, 50, 130], 3)
DATES = pd.Timestamp("2024-01-02") + pd.to_timedelta(DAYS, "D")
FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]


@pytest.mark.parametrize(
    "plate", [DATES, DATES.date, DATES.to_period("D"), *map(DATES.strftime, FORMATS)]
)
def test_dates_are_amounts_in_every_format(plate):
    frame = table(DAYS).assign(plate=plate)
    total = fit(frame, WITHOUT_PLATE).eigenvalues.sum()
    assert total == pytest.approx(variance_off_a_line(frame, DAYS))


@pytest.mark.parametrize("texts", [["22-23", "24-25"], ["May", "June"], ["2022", "2023"]])
def test_texts_that_only_resemble_dates_are_groups(texts):
    assert not Dataset(table(texts * 3)).row_labels.is_continuous("plate")


def test_dates_that_read_two_ways_are_refused():
    frame = table(["01/02/2024", "03/02/2024", "01/04/2024"] * 2)
    with pytest.raises(InputError, match="day-first or month-first"):
        fit(frame, WITHOUT_PLATE)
    as_groups = fit(Dataset(frame, labels={"plate": "groups"}), WITHOUT_PLATE)
    assert_allclose(as_groups.eigenvalues.sum(), variance_within(frame))
