"""Regularized iterative PCA (Josse and Husson, 2012), which imputes from a few components."""

from dataclasses import dataclass

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import profile
from pca_core.progress import checkpoint

MOST_ROUNDS = 1000
# The fills have settled when none moves by this many standard deviations.
SETTLED = 1e-8


@dataclass(frozen=True, eq=False)
class ShrunkComponents:
    """The leading `vectors` of standardized columns, and the share of each that is not noise."""

    mean: Array
    sd: Array
    vectors: Array
    shrinkage: Array

    def fitted(self, values: Array) -> Array:
        """Rebuild complete rows from their shrunk scores."""
        return self._rebuilt((values - self.mean) / self.sd @ self.vectors)

    def _rebuilt(self, scores: Array) -> Array:
        return np.asarray((scores * self.shrinkage) @ self.vectors.T * self.sd + self.mean)

    def fill(self, values: Array) -> Array:
        """Give each missing cell the value that the filled row's own fit has there.

        That is where the iteration ends, and for given components it is linear in the scores.
        """
        missing = np.isnan(values)
        observed = np.where(missing, 0, (values - self.mean) / self.sd) @ self.vectors
        products = np.einsum("ij,jk,jl->ikl", missing, self.vectors, self.vectors, optimize=True)
        system = np.eye(len(self.shrinkage)) - products * self.shrinkage
        scores = (np.linalg.pinv(system) @ observed[:, :, None])[:, :, 0]
        return np.where(missing, self._rebuilt(scores), values)


def _shrunk_components(values: Array, size: int, varies: Array) -> ShrunkComponents:
    """Fit `size` components, each shrunk by the noise variance that the others estimate."""
    n, p = len(values), int(varies.sum())
    mean = values.mean(axis=0)
    sd = np.where(varies, values.std(axis=0), 1)
    z = (values - mean) / sd * varies
    is_wide = n < z.shape[1]
    squares, vectors = np.linalg.eigh(z @ z.T if is_wide else z.T @ z)
    squares, vectors = np.maximum(squares[::-1], np.finfo(float).tiny), vectors[:, ::-1][:, :size]
    if is_wide:
        vectors = np.linalg.qr(z.T @ vectors).Q
    residual = squares[size:].sum() / ((n - 1 - size) * (p - size))
    noise = min(n * p / min(p, n - 1) * residual, squares[size])
    return ShrunkComponents(mean, sd, vectors, 1 - noise / squares[:size])


def iterate(
    table: Array, size: int, most_rounds: int = MOST_ROUNDS
) -> tuple[ShrunkComponents, int]:
    """Impute the means, then refit and impute in turn. Return the model, and the rounds taken."""
    missing, columns = np.isnan(table), profile(table)
    values = np.where(missing, columns.mean, table)
    rounds, moved = 0, np.inf
    while moved >= SETTLED and rounds < most_rounds:
        checkpoint()
        model = _shrunk_components(values, size, columns.sd > 0)
        refilled = np.where(missing, model.fitted(values), table)
        moved = np.max(np.abs(refilled - values) / model.sd, where=columns.sd > 0, initial=0)
        values, rounds = refilled, rounds + 1
    return model, rounds
