"""A derived table is described anew, and shares no state with the table that it came from."""

import numpy as np
import pandas as pd
import pytest

import pca_core as pc
from pca_core.data.derived import sample, with_label
from pca_core.data.limits import SampleSize


@pytest.fixture
def data():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("xyz"))
    return pc.Dataset(frame.assign(cage=list("abc") * 10), subject="cage")


def test_a_feature_that_becomes_a_label_keeps_the_fingerprint_and_the_subject(data):
    assert data.roles["z"] == "measurement" and pc.fit(data).columns == ("x", "y", "z")
    derived = data.derive(roles={"cage": "groups", "z": "amount"})
    assert derived.roles["z"] == "amount" and pc.fit(derived).columns == ("x", "y")
    assert (derived.fingerprint, derived.subject) == (data.fingerprint, "cage")
    assert data.features == ("x", "y", "z")


def test_a_label_given_by_its_values_is_new_data(data):
    labeled, name = with_label(data, np.arange(30) % 2, "by")
    assert labeled.roles[name] == "groups" and name not in data.roles
    assert labeled.fingerprint != data.fingerprint


@pytest.mark.parametrize(("size", "rows"), [(SampleSize(60, 5), 20), (SampleSize(3, 5), 5)])
def test_a_sample_has_the_cells_or_the_fewest_rows_of_its_size(data, size, rows):
    drawn = sample(data, size)
    assert (drawn.n_rows, drawn.drawn_from, drawn.subject) == (rows, 30, "cage")
    pd.testing.assert_frame_equal(drawn.frame, data.frame.loc[drawn.frame.index])
