import re
from itertools import pairwise
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

from dashboard.cli import main
from dashboard.export import report
from dashboard.session.history import STARTUP
from dashboard.session.workspace import File, OpenTable, first_work
from pca_core import Dataset, InputError, Recipe, compare, diagnose, fit, read_table
from pca_core.data import partitions
from pca_core.data.limits import SampleSize
from pca_core.reading.options import ReadOptions
from pca_core.saving.analysis import Analysis
from pca_core.saving.choices import Choices
from tests.pages import PAGES, App

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    numbers = np.exp(rng.normal(size=(6_000, 5)) @ rng.normal(0, 0.3, (5, 5)))
    frame = pd.DataFrame(numbers * [1e-6, 1, 1, 1e6, 1] + [0, 1e6, 0, 0, 0], columns=list("abcde"))
    frame.iloc[::50, 2], frame.iloc[5, 4] = np.nan, 999
    frame.iloc[1_000:1_500, 0] = np.nan
    return frame.assign(batch=rng.choice(list("xyz"), len(frame)))


@pytest.fixture
def parts(frame, client, monkeypatch):
    """Twelve partitions: two are empty, and one has no complete row. The sample is a third."""
    monkeypatch.setattr(partitions, "STAND_IN_SAMPLE", SampleSize(1, 2_000))
    edges = [0, 0, 1, 1_000, 1_500, 1_500, *range(2_000, 6_001, 800), 6_000]
    pieces = [frame.iloc[start:end] for start, end in pairwise(edges)]
    return Dataset(dd.from_map(lambda piece: piece, pieces, meta=frame.iloc[:0]))


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"scale": "standard", "missing": "mean"},
        {"scale": "range", "missing_codes": [999], "missing": "mean"},
        {"center": False, "units": {"a": 1e6}},
        {"transform": "log", "keep_rows": {"batch": ["x", "y"]}},
        {"center_within": "batch", "scale": "pareto"},
        {"most_variable": 3, "normalize": "total", "exclude_columns": ["b", "d"]},
    ],
    ids=str,
)
def test_a_cluster_gives_the_in_memory_result(parts, frame, recipe):
    assert len(parts.frame) < parts.n_rows == len(frame)
    there, here = (fit(data, Recipe(**recipe)) for data in (parts, Dataset(frame)))
    assert (there.n_rows, there.rank) == (here.n_rows, here.rank)
    assert_allclose(there.eigenvalues, here.eigenvalues, rtol=1e-9)
    assert_allclose(there.eigenvectors, here.eigenvectors, atol=1e-9)
    scale = here.eigenvalues.iloc[:2].to_numpy() ** 0.5
    assert_allclose(there.scores(2).compute() / scale, here.scores(2) / scale, atol=1e-8)


def test_a_comparison_uses_all_rows(parts, frame):
    recipes = Recipe(scale="standard"), Recipe(missing="mean", transform="log", scale="standard")
    there, here = (compare(*(fit(data, r) for r in recipes)) for data in (parts, Dataset(frame)))
    assert there.n_shared_rows == here.n_shared_rows
    assert_allclose(there.score_correlations, here.score_correlations, atol=1e-9)


@pytest.mark.parametrize("recipe", [Recipe(scale="robust"), Recipe(missing="median")])
def test_quantiles_say_that_they_are_estimates(parts, recipe):
    (note,) = (each for each in fit(parts, recipe).notes if "estimated" in each)
    assert re.fullmatch(r"(Quartiles|Medians) are estimated from a sample of [\d,]+ rows\.", note)


def test_a_step_that_cannot_run_is_refused_by_name(parts):
    with pytest.raises(InputError, match=r"Difference .* cannot run"):
        fit(parts, Recipe(difference="difference"))


def test_the_command_reports_on_a_folder_through_a_scheduler(client, frame, tmp_path):
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path / "parts")
    out = tmp_path / "report.html"
    main([str(tmp_path / "parts"), "--scheduler", client.scheduler.address, "--report", str(out)])
    assert f"{len(frame.dropna()):,} of 6,000 rows" in out.read_text("utf-8")
    assert "judged from a sample" in out.read_text("utf-8")
    assert read_table(tmp_path / "parts" / "*.parquet").n_rows == 6_000


def test_without_the_extra_the_message_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[dask\]"):
        read_table(tmp_path)


def test_every_page_works_on_a_dask_table_and_names_its_sample(parts, monkeypatch, few_resamples):
    file = File("parts", Path("parts"))
    opened = OpenTable(file, ReadOptions(), parts)
    work = first_work(opened).on(opened, Analysis(Choices(color="batch")))
    monkeypatch.setattr(STARTUP, "work", work)
    monkeypatch.setattr(STARTUP, "opened", opened)
    app = App()
    for page in PAGES:
        for tab in app.each_tab(page):
            tab.assert_presentable()
        said = {"compare": "The resampling limit is judged from a sample of the rows."}
        if page == "compare":
            app.details()
        if page != "export":
            assert said.get(page, "uses a sample of at most 2,000 of the 6,000 rows") in app.text


def test_findings_name_the_sample_and_survive_a_group_with_one_sampled_row(frame, monkeypatch):
    monkeypatch.setattr(partitions, "STAND_IN_SAMPLE", SampleSize(1, 2_000))
    pairs = frame.dropna().iloc[:5_000].assign(batch=np.arange(5_000) // 2, flat=1.0)
    data = Dataset(dd.from_pandas(pairs, npartitions=3), labels=["batch"])
    assert data.frame["batch"].value_counts().min() == 1
    recipe = Recipe(center_within="batch")
    findings = diagnose(data, recipe)
    assert "constant" in {finding.code for finding in findings}
    assert all("in a sample of 2,000 of the 5,000 rows" in f.message for f in findings)
    assert "in a sample of 2,000" in report.html(data, Analysis(Choices(recipe)))
