"""What the modules that describe a `Fit` read of it. `Fit` imports them, so they cannot name it."""

from collections.abc import Hashable
from typing import Protocol

from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.fitting.pipeline import Projection
from pca_core.fitting.stages import Stage
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import Moments
from pca_core.steps.recipe import Recipe


class Decomposition(Protocol):
    """A `Fit`, which documents these members. `size` is a number of leading components."""

    data: Dataset
    recipe: Recipe
    rows: Stage
    moments: Moments
    n_rows: int
    columns: tuple[str, ...]
    input_columns: tuple[str, ...]

    @property
    def cache(self) -> Cache: ...

    @property
    def cache_key(self) -> Hashable: ...

    @property
    def varying_multiplier(self) -> Array: ...

    def refit(self, recipe: Recipe) -> "Decomposition": ...

    def rank_within(self, size: int) -> int: ...

    def projection(self, size: int) -> Projection: ...

    def score_array(self, size: int, which: slice | Array | None = None) -> Array: ...

    def score_factor(self, size: int) -> Array: ...
