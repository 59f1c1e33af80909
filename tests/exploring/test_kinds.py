"""A table's kind, on tables that were simulated to be of that kind."""

import numpy as np
import pandas as pd
import pytest

from pca_core import Dataset
from pca_core.data.examples import EXAMPLES, example
from pca_core.exploring.kinds import TableKind, table_kind


def numbered(values, stem="v"):
    return pd.DataFrame(values).add_prefix(stem)


def amounts(rng, level, columns=300):
    return np.exp(rng.normal(level, 1.5, columns) + rng.normal(0, 0.4, (24, columns)))


def worded(values):
    names = ["".join(chr(97 + int(d)) for d in str(j)) for j in range(values.shape[1])]
    return pd.DataFrame(values, columns=names)


def estimated(rng):
    counts = rng.poisson(amounts(rng, 4))
    return counts * np.where(rng.random(counts.shape) < 0.3, rng.uniform(0.9, 1.1, counts.shape), 1)


TABLES = {
    "estimated counts": (TableKind.COUNTS, lambda r: numbered(estimated(r))),
    "logged counts": (TableKind.MIXED, lambda r: numbered(np.log2(1 + estimated(r)))),
    "TPM": (TableKind.INTENSITIES, lambda r: numbered(amounts(r, 3).round(1))),
    "a floor of 1": (TableKind.INTENSITIES, lambda r: numbered(amounts(r, 2).clip(1))),
    "two significant digits": (
        TableKind.INTENSITIES,
        lambda r: numbered(np.char.mod("%.2g", amounts(r, 4)).astype(float)),
    ),
    "ratings beside amounts": (
        TableKind.MIXED,
        lambda r: numbered(np.hstack([r.integers(1, 8, (24, 300)), amounts(r, 4)])),
    ),
    "genes": (TableKind.COUNTS, lambda r: numbered(r.poisson(amounts(r, 4)))),
    "gene symbols": (TableKind.COUNTS, lambda r: worded(r.poisson(amounts(r, 4)))),
    "whole intensities": (TableKind.INTENSITIES, lambda r: numbered(amounts(r, 15).round())),
    "metabolites": (TableKind.INTENSITIES, lambda r: worded(amounts(r, 2, 60))),
    "logged intensities": (TableKind.MIXED, lambda r: numbered(np.log2(amounts(r, 15)))),
    "survey": (
        TableKind.MIXED,
        lambda r: numbered(r.integers(0, 6, (90, 60))).assign(pay=r.integers(9, 9000, 90)),
    ),
    "pixels": (TableKind.MIXED, lambda r: numbered(r.integers(0, 256, (50, 400)))),
    "dark pixels": (TableKind.MIXED, lambda r: numbered(r.poisson(amounts(r, 3)).clip(0, 255))),
    "sports": (TableKind.MIXED, lambda r: worded(r.poisson(amounts(r, 3, 40)))),
    "years across": (
        TableKind.MIXED,
        lambda r: pd.DataFrame(r.normal(size=(40, 60)).cumsum(1), columns=range(1960, 2020)),
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_kind_needs_positive_evidence(name):
    kind, make = TABLES[name]
    assert table_kind(Dataset(make(np.random.default_rng(0)))) is kind


@pytest.mark.parametrize("key", EXAMPLES)
def test_the_examples_are_what_they_were_made_to_be(key):
    kinds = {"spectra": TableKind.SPECTRA, "counts": TableKind.COUNTS, "prices": TableKind.SERIES}
    assert table_kind(example(key)) is kinds.get(key, TableKind.MIXED)
