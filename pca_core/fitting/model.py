"""The decomposition itself, as arrays. `Fit` puts labels on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.errors import InputError
from pca_core.fitting.dask_rows import Scorer
from pca_core.fitting.prepared import Prepared
from pca_core.fitting.scaled import Scaled
from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import eigenvalues, leading_components, short_products
from pca_core.numerics.svd import decompose, rounding_level, signs
from pca_core.wording import count, listing

_SMALL_OPERATIONS = 2e7


def component_names(size: int) -> list[str]:
    return [f"PC{k}" for k in range(1, size + 1)]


@dataclass(frozen=True, eq=False)
class Model:
    """`vectors` has the eigenvectors as columns, and `sd` each component's standard deviation.

    These may be only the leading ones. `total` is the sum of all eigenvalues over the first.
    """

    scaled: Scaled
    vectors: Array
    sd: Array
    rank: int
    total: float

    @property
    def is_complete(self) -> bool:
        """Whether no component with any variance is left out."""
        return self.rank < len(self.sd) or len(self.sd) == self.scaled.dimensions

    @property
    def most_components(self) -> int:
        """The table's rank or, if that is not known, what its shape allows."""
        return self.rank if self.is_complete else self.scaled.dimensions

    @property
    def rows(self) -> Prepared:
        return self.scaled.rows

    @cached_property
    def names(self) -> list[str]:
        return component_names(len(self.sd))

    @cached_property
    def shares(self) -> Array:
        return np.asarray((self.sd / self.sd[0]) ** 2 / self.total)

    @cached_property
    def all_shares(self) -> Array:
        """Those of the components that are left out, too, but only to within rounding of 1."""
        if self.is_complete:
            return self.shares
        matrix, scale = self.scaled.factor_in_parts
        values = eigenvalues(short_products(matrix, scale / self.sd[0]))
        others = values[len(self.sd) : self.scaled.dimensions] / values.sum()
        return np.append(self.shares, others)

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


def _decomposed(scaled: Scaled, noise: Array, size: int) -> tuple[Array, Array]:
    if size < scaled.dimensions and is_large(scaled.rows.moments.count, len(noise)):
        found = leading_components(*scaled.factor_in_parts, noise, size)
        if found:
            singular, vectors = found
            vectors *= signs(vectors)
            return singular, vectors
    return decompose(scaled.factor, noise, size)


def is_large(rows: int, columns: int) -> bool:
    """Whether all components cost enough more than the leading ones to be worth avoiding."""
    return min(rows, columns) ** 2 * columns > _SMALL_OPERATIONS


def model_of(scaled: Scaled, n_components: int | None = None) -> Model:
    columns = scaled.rows.columns
    moments = scaled.rows.moments
    if not moments.sd.any():
        raise InputError(
            f"Nothing varies: {listing(columns)} {'is' if len(columns) == 1 else 'are'} constant "
            f"over the {count(moments.count, 'row')} in the fit. A PCA needs a column that changes."
        )
    norms = scaled.spreads * np.sqrt(moments.count - 1)
    if not scaled.center:
        norms = np.hypot(norms, moments.mean * scaled.multiplier * np.sqrt(moments.count))
    noise = rounding_level(norms, moments.magnitude * scaled.multiplier, moments.count)
    size = min(scaled.dimensions, n_components or scaled.dimensions)
    singular, vectors = _decomposed(scaled, noise, size)
    sd = np.pad(singular / np.sqrt(moments.count - 1), (0, size - len(singular)))
    is_all = len(singular) < size or size == scaled.dimensions
    total = np.sum(((singular if is_all else norms) / singular[0]) ** 2)
    return Model(scaled, vectors, sd, len(singular), float(total))
