"""A seeded sample of a table's rows, as a table of its own."""

from typing import Any

import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, Origin
from pca_core.data.limits import FEWEST_SAMPLED, SAMPLE_CELLS
from pca_core.numerics.arrays import Array, sample_rows


def sample(data: Dataset, cells: int = SAMPLE_CELLS) -> Dataset:
    """The table itself, or a seeded sample of its rows if it is long or not in memory."""
    most = max(cells // len(data.features), FEWEST_SAMPLED)
    if data.n_rows <= most and not data.on_dask:
        return data
    return _sample_of(data, most)


@cached(3)
def _sample_of(data: Dataset, rows: int) -> Dataset:
    return of_rows(data, sample_rows(len(data.frame), rows))


def of_rows(data: Dataset, positions: Array) -> Dataset:
    """A table of some rows, which knows that it is a sample."""
    ordered = data.ordered or (None if data.axis else False)
    labels = data.row_labels.roles(data.labels)
    frame = data.frame.iloc[positions]
    drawn = with_subject_of(data, frame, name=data.name, labels=labels, ordered=ordered)
    if drawn.n_rows < data.n_rows:
        drawn.origin = Origin(drawn_from=data.origin.drawn_from or data.n_rows)
    return drawn


def with_subject_of(parent: Dataset, frame: pd.DataFrame, **arguments: Any) -> Dataset:
    """Make a `Dataset` that keeps its parent's subject. Rows are matched by name."""
    subject = parent.subject
    if subject is not None and subject not in frame.columns:
        text = parent.frame[subject].astype("str")
        frame = pd.concat([frame, text.reindex(frame.index)], axis=1)
    data = Dataset(frame, subject=False, **arguments)
    data.subject = subject
    return data


def in_memory(data: Dataset) -> Dataset:
    """The table itself, or of a Dask table its sample."""
    return sample(data, data.frame.size) if data.on_dask else data
