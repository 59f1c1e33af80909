"""Files that a release wrote, with pins and a figure. They must never be edited or regenerated.

Those of formats 1 and 2 are opened in `test_analysis.py`.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core import Recipe
from pca_core.reading import digest_of, read_second, read_source
from pca_core.saving.analysis import Analysis, Pin, loads
from pca_core.saving.carrying import apply
from pca_core.saving.choices import Choices, Explored
from pca_core.saving.provenance import FORMAT
from pca_core.scenarios import SCENARIOS, complete_settings, run, starting_recipe, starting_table
from pca_core.steps import Fill, Log

SAVED = Path(__file__).parents[1] / "saved"
PLANTS, AGAIN = SAVED / "plants.csv", SAVED / "plants-again.csv"
WITHOUT_P02 = Recipe(exclude_rows=["P02"])


def measurements(path):
    return pd.read_csv(path, index_col=0).select_dtypes("number")


def assert_decomposes(fitted, matrix):
    assert fitted.eigenvalues.to_numpy()[:3] == pytest.approx(np.linalg.eigvalsh(matrix)[:-4:-1])


def opened(name, second=None):
    """Return the analysis and its table, which must open without a notice."""
    saved, digest = loads((SAVED / name).read_bytes()), digest_of(PLANTS)
    options, data = saved.provenance.reopened(
        saved.analysis.reading,
        lambda options: read_source(PLANTS, PLANTS.name, options),
        digest=digest,
        sheets=[],
        open_sheet=None,
        recipes=saved.analysis.recipes,
    )
    if second:
        data = read_second(data, options, second, second.name)
    analysis, notices = apply(saved, data, digest)
    assert notices == []
    return analysis, data


def outcome_of(pin, data):
    table, _ = starting_table(data, starting_recipe(pin.choices, pin.settings))
    assert complete_settings(SCENARIOS[pin.scenario], table, pin.settings)[1] == []
    return run(pin.scenario, table, pin.settings)


def test_every_format_has_a_file():
    formats = {loads(path.read_bytes()).provenance.format for path in SAVED.glob("*.json")}
    assert formats == set(range(1, FORMAT + 1))


def test_a_format_3_file_keeps_its_second_table_and_its_figure():
    analysis, data = opened("format-3-plants.json", AGAIN)
    sides = Choices(WITHOUT_P02, Recipe(transform="log", scale="pareto"), AGAIN.name, (1, 3))
    dots = replace(sides, color="soil", shape="bed", colors={"clay": "#aa3300"}, names=True)
    plot = replace(dots, lead="B", flip_b=(1, 5), arrows=False, ellipses=False)
    figure = replace(plot, side="A", both=True, title="Two harvests", size="two-columns")
    assert (analysis.choices, analysis.note) == (figure, "Second harvest on B.")
    assert analysis.pins[-1] == Pin("Two tables", figure)
    a, b = analysis.choices.sides(data).attempts
    assert_decomposes(a, measurements(PLANTS).drop("P02").dropna().cov())
    logs = np.log(measurements(AGAIN))
    assert_decomposes(b, (logs / np.sqrt(logs.std())).cov())


def test_the_scenario_pins_of_a_format_3_file_still_start_from_side_a():
    analysis, data = opened("format-3-plants.json", AGAIN)
    outcomes = {pin.scenario: outcome_of(pin, data) for pin in analysis.pins if pin.scenario}
    assert len(outcomes) == 8
    table = measurements(PLANTS).drop("P02").dropna()
    for outcome in outcomes.values():
        assert_decomposes(outcome.comparison.a, table.cov())
    assert_decomposes(outcomes["units"].comparison.b, table.assign(width=1000 * table.width).cov())


def test_a_format_4_file_opens_whole():
    analysis, data = opened("format-4.json")
    b = Recipe(steps=[Fill(), Log()], scale="standard")
    choices = Choices(
        WITHOUT_P02,
        b,
        components=(2, 1),
        color="soil",
        lead="B",
        flip_b=(1,),
        ends=True,
        left_out=True,
        rename={"rows": "plants", "mass": "Dry mass", "PC1": "Size"},
        figure="ranking",
        ranked="all",
        test=True,
        explored_b=Explored(b, 24),
    )
    copies = {"column": "mass", "count": 2}
    pin = Pin("Two copies", choices, "copies", copies)
    note = "Logs, as Explore suggested."
    assert analysis == Analysis(choices, (pin,), note, settings={"copies": copies})
    filled = measurements(PLANTS).fillna(measurements(PLANTS).median())
    assert_decomposes(choices.sides(data).attempts[1], np.log(filled).corr())
    # Its scenario starts from side B, which keeps every row.
    assert_decomposes(outcome_of(analysis.pins[0], data).comparison.a, filled.cov())


def test_a_second_table_that_is_added_later_has_its_saved_signs():
    saved, data = opened("format-3-plants.json", AGAIN)
    session = Session()
    session.open(File(PLANTS.name, PLANTS.read_bytes()))
    session.restore((SAVED / "format-3-plants.json").read_bytes())
    session.open_second(File(AGAIN.name, AGAIN.read_bytes()))
    expected = saved.choices.sides(data).fit("B").scores(3)
    pd.testing.assert_frame_equal(session.sides.fit("B").scores(3), expected)
