import os

# Two test workers with a thread pool each would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings
from sklearn import datasets

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
