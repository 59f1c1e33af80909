import gc
import os
import shutil
import sys

from pca_core.data import limits
from pca_core.data.cache import cached

# Two test workers with a thread pool each would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from sklearn import datasets

from pca_core.inference import stability

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(items):
    """Give all browser tests to one worker, so that only one installs the wheel and serves it."""
    for item in items:
        if "launched" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """A session collects garbage for each new table. It need not look at earlier tests' objects."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """AppTest leaves its script as `__main__`, which a spawned Dask worker would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def few_resamples(monkeypatch):
    """For tests that read no figure of the bootstrap."""
    # The example tables are shared between tests, and would keep these rough results.
    rough = cached(12)(stability.bootstrap.__wrapped__)
    monkeypatch.setattr(stability, "bootstrap", rough)
    monkeypatch.setattr(
        stability, "_parallel_analysis", cached(8)(stability._parallel_analysis.__wrapped__)
    )
    for name in ("MAX_RESAMPLES", "MAX_SHUFFLES"):
        monkeypatch.setattr(limits, name, 40)


@pytest.fixture
def iris():
    return datasets.load_iris(as_frame=True).data


@pytest.fixture
def petals(iris):
    return iris.iloc[:, 2:].set_axis(["length", "width"], axis=1)


@pytest.fixture
def wine():
    return datasets.load_wine(as_frame=True).data


@pytest.fixture
def cancer():
    return datasets.load_breast_cancer(as_frame=True).data


def required(*programs):
    """The path of the first program that is installed. Without one, CI fails and others skip."""
    path = next(filter(None, map(shutil.which, programs)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{programs[0]} is not installed")
    return path


ODD_TEXT = [
    "</script><b>x</b>",
    "=1+1",
    "a\"b'c\\",
    "two\nlines",
    "a.b[0]",
    "a:b",
    "cost $ in $k *net*",
    "größe µ 日本",
]


@pytest.fixture
def odd(wine):
    """Wine, with text that could be taken for code as column names, row names and labels."""
    frame = wine.iloc[:, :8].set_axis(ODD_TEXT, axis=1)
    frame["@label"] = [ODD_TEXT[i % 4] for i in range(len(frame))]
    return frame.set_axis([f"{ODD_TEXT[i % 8]} {i}" for i in range(len(frame))])


@pytest.fixture
def groups_on_pc3():
    """Two strong factors fill PC1 and PC2, and the kinds differ along a third direction."""
    rng = np.random.default_rng(0)
    kind = np.arange(120) % 2
    factors = np.repeat(rng.normal(0, 3, (120, 2)), 4, axis=1)
    numbers = factors + np.outer(kind - 0.5, [1, -1] * 4) + rng.normal(0, 0.1, (120, 8))
    return pd.DataFrame(numbers, columns=list("abcdefgh")).assign(kind=np.where(kind, "x", "y"))
