"""The decomposition itself, as arrays. `Fit` puts labels on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.errors import InputError
from pca_core.fitting.dask_rows import Scorer
from pca_core.fitting.prepared import Prepared
from pca_core.fitting.scaled import Scaled
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms
from pca_core.numerics.svd import decompose, rounding_level
from pca_core.wording import count, listing


def component_names(size: int) -> list[str]:
    return [f"PC{k}" for k in range(1, size + 1)]


@dataclass(frozen=True, eq=False)
class Model:
    """`vectors` has the eigenvectors as columns, and `sd` each component's standard deviation."""

    scaled: Scaled
    vectors: Array
    sd: Array
    rank: int

    @property
    def rows(self) -> Prepared:
        return self.scaled.rows

    @cached_property
    def names(self) -> list[str]:
        return component_names(len(self.sd))

    @cached_property
    def shares(self) -> Array:
        relative = (self.sd / self.sd[0]) ** 2
        return np.asarray(relative / relative.sum())

    @cached_property
    def projector(self) -> Array:
        """Scores beyond the rank, and a constant column's part in any score, are exactly 0."""
        live = (self.rows.moments.sd > 0) | (not self.scaled.center)
        return np.asarray(self.vectors * (self.sd > 0) * live[:, None])

    def project(self, block: Array, size: int | None) -> Array:
        """The leading scores of prepared rows."""
        return np.asarray(self.scaled(block) @ self.projector[:, :size] + 0.0)

    def scores(self, size: int | None) -> Array:
        """The leading scores of the fit's rows; of a Dask table, of its sample."""
        return np.vstack([self.project(block, size) for block in self.rows.blocks()])

    def scorer(self, size: int) -> Scorer:
        """The same for the partitions of a Dask table."""
        moments = self.rows.moments
        weights = self.scaled.multiplier[:, None] * self.projector[:, :size]
        if self.scaled.center:
            return Scorer(self.rows.stage.plan, moments.origin, moments.offset, weights)
        zeros = np.zeros(len(weights))
        return Scorer(self.rows.stage.plan, zeros, zeros, weights)


def model_of(scaled: Scaled) -> Model:
    columns = scaled.rows.columns
    moments = scaled.rows.moments
    if not moments.sd.any():
        raise InputError(
            f"Nothing varies: {listing(columns)} {'is' if len(columns) == 1 else 'are'} constant "
            f"over the {count(moments.count, 'row')} in the fit. A PCA needs a column that changes."
        )
    factor = scaled.factor
    noise = rounding_level(
        column_norms(factor), moments.magnitude * scaled.multiplier, moments.count
    )
    dimensions = moments.count - 1 if scaled.center else moments.count
    size = min(dimensions, len(columns))
    singular, vectors = decompose(factor, noise, size)
    sd = np.pad(singular / np.sqrt(moments.count - 1), (0, size - len(singular)))
    return Model(scaled, vectors, sd, len(singular))
