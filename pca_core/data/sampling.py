"""A seeded sample of a table's rows, as a table of its own."""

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
    drawn = Dataset(data.frame.iloc[positions], name=data.name, labels=labels, ordered=ordered)
    if drawn.n_rows < data.n_rows:
        drawn.origin = Origin(drawn_from=data.origin.drawn_from or data.n_rows)
    return drawn


def in_memory(data: Dataset) -> Dataset:
    """The table itself, or of a Dask table its sample."""
    return sample(data, data.frame.size) if data.on_dask else data
