"""What a table opens with, on tables whose truth was planted."""

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core.data.examples import example
from pca_core.steps import PQN, SNV, VST, Log, MostVariable


def proteins(effect, absent=np.nan):
    """One group was loaded at twice the amount, and low values go undetected."""
    rng = np.random.default_rng(0)
    case = np.arange(24) % 2
    logs = rng.normal(15, 1, 400) + rng.normal(0, 0.3, (24, 400)) + 0.7 * case[:, None]
    logs[:, :80] += effect * case[:, None]
    values = np.where(logs < np.quantile(logs, 0.3), absent, np.exp(logs).round())
    return pd.DataFrame(values).add_prefix("P").assign(group=np.where(case, "case", "control"))


def mixed():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(100, 5)), columns=list("abcde"))


@pytest.mark.parametrize("absent", [np.nan, 0])
@pytest.mark.parametrize("effect", [0, 1])
def test_intensities_show_an_effect_and_not_their_loading(effect, absent):
    data = pc.Dataset(proteins(effect, absent))
    look = pc.first_look(data)
    assert look.b.pipeline[:2] == (PQN(), Log())
    assert pc.fit(data, look.a).columns == pc.fit(data, look.b).columns
    assert bool(pc.separation(pc.fit(data, look.b), look.color).apart) == bool(effect)


def test_counts_open_on_vst_unless_it_cannot_be_fitted():
    rng = np.random.default_rng(0)
    means = rng.lognormal(4, 1.5, 800) * rng.lognormal(0, 0.3, (8, 800))
    counts = pd.DataFrame(rng.poisson(means)).add_prefix("gene")
    assert pc.first_look(counts).b.pipeline == (VST(), MostVariable(500))
    counts.iloc[0] = 0
    assert pc.fit(counts, pc.first_look(counts).b).n_rows == 8


def test_an_outcome_beside_spectra_colors_them():
    frame = example("spectra").frame.assign(protein=np.linspace(80, 90, 80))
    look = pc.first_look(frame)
    assert look.b.pipeline[0] == SNV()
    assert look.color == "protein"
    assert "protein" not in pc.fit(frame, look.a).columns


@pytest.mark.parametrize(
    ("empty", "rows", "columns"),
    [
        ({"a": slice(1)}, 99, 5),
        ({"a": slice(70), "b": slice(5)}, 95, 4),
        ({"a": slice(15), "b": slice(15, 30)}, 100, 5),
        ({"a": slice(45), "b": slice(50, 95)}, 100, 3),
    ],
)
def test_gaps_cost_few_rows_and_few_cells_are_invented(empty, rows, columns):
    frame = mixed()
    for name, span in empty.items():
        frame.loc[frame.index[span], name] = np.nan
    look = pc.first_look(frame)
    assert look.b == look.a.replace(scale="standard")
    fitted = pc.fit(frame, look.b)
    assert (fitted.n_rows, len(fitted.columns)) == (rows, columns)


def test_the_color_has_well_filled_groups():
    frame = mixed().assign(
        rare=["yes"] * 3 + ["no"] * 97, unknown=["x", "y", None, None] * 25, site=["n", "s"] * 50
    )
    assert pc.first_look(frame).color == "site"


def test_empty_columns_do_not_hide_the_color():
    frame = mixed().assign(**{f"empty{j}": np.nan for j in range(40)}, site=["n", "s"] * 50)
    assert pc.first_look(frame).color == "site"


def test_a_file_opens_with_its_own_first_look_whatever_was_edited_on_another():
    wide, plain = (File("t.csv", f.to_csv(index=False).encode()) for f in (proteins(1), mixed()))
    session = Session()
    session.open(wide)
    assert PQN() in session.recipe("B").pipeline
    session.open(plain)
    assert session.recipe("B") == pc.Recipe(scale="standard")
    session.edit("B", scale="pareto")
    session.open(wide)
    assert PQN() in session.recipe("B").pipeline
