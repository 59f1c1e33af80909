"""Tables to try the product on. The simulated ones are seeded, and say that they are simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    frame: Callable[[], pd.DataFrame]


def _bundled(name: str, label: str) -> pd.DataFrame:
    from sklearn import datasets

    source = getattr(datasets, f"load_{name}")(as_frame=True)
    frame = source.data.assign(**{label: source.target_names[source.target].astype(str)})
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _read_bundled(file: str, columns: list[str], label: str) -> pd.DataFrame:
    """Read one of scikit-learn's files. Importing it would delay the first page by a second."""
    path = Path(str(distribution("scikit-learn").locate_file(f"sklearn/datasets/data/{file}")))
    # The first line has the numbers of rows and columns, and then the names of the classes.
    classes = np.array(path.read_text().splitlines()[0].split(",")[2:])
    frame = pd.read_csv(path, skiprows=1, names=[*columns, label], dtype=float)
    frame[label] = classes[frame[label].astype(int)]
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _iris() -> pd.DataFrame:
    names = [f"{part} {way} (cm)" for part in ("sepal", "petal") for way in ("length", "width")]
    return _read_bundled("iris.csv", names, "species")


def _wine() -> pd.DataFrame:
    names = (
        "alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids "
        "nonflavanoid_phenols proanthocyanins color_intensity hue od280/od315_of_diluted_wines "
        "proline"
    )
    return _read_bundled("wine_data.csv", names.split(), "cultivar")


def _faulty_wine() -> pd.DataFrame:
    wine = _wine()
    wine.insert(0, "sample_id", np.arange(1001, 1001 + len(wine)))
    wine.loc[30, "alcohol"] *= 10
    wine["bottle_ml"] = 750.0
    wine["alcohol_proof"] = 2 * wine["alcohol"]
    wine["all_phenolics"] = wine["total_phenols"] + wine["flavanoids"] + wine["proanthocyanins"]
    wine.loc[[12, 77, 140], "magnesium"] = -999
    wine.loc[wine.index[5::15], "ash"] = np.nan
    return wine


def _spectra() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    wavelengths = np.arange(1100, 1900, 4)

    def peak(center: float, width: float) -> np.ndarray:
        return np.asarray(np.exp(-(((wavelengths - center) / width) ** 2)))

    protein, water = rng.uniform(0, 1, (2, 80, 1))
    pure = (
        0.6 * peak(1200, 70)
        + (1 + 0.04 * water) * peak(1450, 60)
        + (0.3 + 0.15 * protein) * peak(1670, 25)
    )
    scattered = pure * rng.normal(1, 0.15, (80, 1)) + rng.normal(0.4, 0.1, (80, 1))
    frame = pd.DataFrame(scattered + rng.normal(0, 0.001, pure.shape), range(1, 81), wavelengths)
    return frame.assign(
        protein=np.array(["low", "medium", "high"])[(3 * protein[:, 0]).astype(int)]
    )


def _counts() -> pd.DataFrame:
    rng = np.random.default_rng(2)
    batch = np.repeat([0, 1, 2], 20)
    treated = np.tile([0, 1], 30)
    response = rng.normal(0, 0.5, 300) * (np.arange(300) < 60)
    level = (
        rng.normal(5, 1, 300) + rng.normal(0, 0.5, (3, 300))[batch] + np.outer(treated, response)
    )
    expected = np.exp(level + rng.normal(0, 0.15, level.shape)) * rng.lognormal(0, 0.5, (60, 1))
    names = [f"gene_{j:03}" for j in range(1, 301)], [f"S{i:02}" for i in range(1, 61)]
    return pd.DataFrame(rng.poisson(expected) + 1, names[1], names[0]).assign(
        condition=np.where(treated, "treated", "control"), batch=[f"run {b + 1}" for b in batch]
    )


def _prices() -> pd.DataFrame:
    rng = np.random.default_rng(3)
    sectors = np.repeat([0, 1], 6)
    returns = rng.normal(size=(500, 2))[:, sectors] * np.where(sectors, 0.006, 0.01)
    prices = np.exp(np.cumsum(returns + rng.normal(0, 0.008, returns.shape), axis=0))
    names = [f"{sector}_{j}" for sector in ("tech", "bank") for j in range(1, 7)]
    days = pd.bdate_range("2022-01-03", periods=500)
    frame = pd.DataFrame(prices * rng.uniform(20, 200, 12), range(1, 501), names).round(2)
    return frame.assign(year=days.year.astype(str), date=days)


_SIMULATED = "Simulated by seeded code: "

EXAMPLES = {
    "iris": Example("Iris", "Fisher's 150 flowers, from scikit-learn.", _iris),
    "iris-petals": Example(
        "Iris petals",
        "Petal length and width of Fisher's 150 flowers, from scikit-learn.",
        lambda: _iris().iloc[:, 2:],
    ),
    "wine": Example("Wine", "The UCI Wine data, from scikit-learn.", _wine),
    "breast-cancer": Example(
        "Breast cancer",
        "The Wisconsin diagnostic data, from scikit-learn.",
        lambda: _bundled("breast_cancer", "diagnosis"),
    ),
    "digits": Example(
        "Digits",
        "UCI's handwritten digits, from scikit-learn.",
        lambda: _bundled("digits", "digit"),
    ),
    "wine-faults": Example(
        "Wine with planted faults",
        "Wine, with faults planted by code: an ID, a constant, a copy, a total, -999 codes, a "
        "typo and missing values.",
        _faulty_wine,
    ),
    "spectra": Example(
        "Spectra (simulated)",
        _SIMULATED + "a protein peak near 1670, under light scatter that differs by sample.",
        _spectra,
    ),
    "counts": Example(
        "Counts (simulated)",
        _SIMULATED + "a treatment effect, under unequal totals and a batch effect.",
        _counts,
    ),
    "prices": Example(
        "Prices (simulated)",
        _SIMULATED + "daily prices of two sectors whose returns move together.",
        _prices,
    ),
}


@cache
def example(key: str) -> Dataset:
    frame = EXAMPLES[key].frame()
    labels = list(frame.select_dtypes(exclude="number"))
    return Dataset(frame, name=EXAMPLES[key].title, labels=labels)


@cache
def five_points() -> Dataset:
    points = pd.DataFrame({"x": [10, 12, 16, 20, 19], "y": [5, 5, 6, 7, 5]}, index=range(1, 6))
    return Dataset(points, name="Five points")
