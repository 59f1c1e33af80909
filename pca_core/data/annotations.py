"""Other names for the features of a transposed table, such as gene symbols for accessions."""

from pca_core.arguments import FrozenMap
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset

_NO_NAME = ("", "NA", "N/A", "NaN", "nan", "-", "---")


def annotation_names(data: Dataset) -> list[str]:
    """List the file's text columns that can name the features."""
    return [] if data.origin.annotations is None else list(data.origin.annotations.columns)


@cached(2)
def feature_names(data: Dataset, column: str) -> FrozenMap[str]:
    """Map features to their names in one of the `annotation_names`.

    A feature without a name there is absent, so it keeps its own. Features that share a name are
    told apart by their own, as in `TP53 (P04637-2)`.
    """
    assert data.origin.annotations is not None
    names = data.origin.annotations[column].dropna().str.strip()
    names = names[~names.isin(_NO_NAME)]
    shared = names.duplicated(keep=False)
    return FrozenMap(
        (str(own), f"{name} ({own})" if is_shared else name)
        for own, name, is_shared in zip(names.index, names, shared, strict=True)
    )
