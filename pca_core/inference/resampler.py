"""The PCAs of resampled and of shuffled rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from pca_core.fitting.fit import Fit
from pca_core.fitting.pipeline import learn
from pca_core.inference.draws import (
    AllRows,
    Draw,
    Pool,
    Shortcut,
    draw_of,
    draws_all_rows,
    resample_cost,
)
from pca_core.inference.relearning import DrawnRows
from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import eigenvalues, largest, leading, row_products
from pca_core.numerics.moments import column_norms
from pca_core.steps.contract import Family
from pca_core.steps.scalings import SCALINGS, Spread

# A column is constant in a draw if its spread there is this few roundings of its own.
_VANISHED = 4_500
_TINY = 1e-300
_OPERATIONS_PER_CELL = 50
_MANY_COLUMNS = 500
_GROUPS = 100


@dataclass(frozen=True, eq=False)
class Solution:
    """A draw's leading eigenvalues and their vectors, and the sum of all its eigenvalues."""

    values: Array
    vectors: Array
    total: float


class Resampler:
    """Redoes a fit on other draws of its rows."""

    def __init__(self, fitted: Fit) -> None:
        self._fitted = fitted
        self.pool = Pool(fitted)
        self._first_shuffle: Array | None = None

    @cached_property
    def _draws(self) -> AllRows | Shortcut:
        return AllRows(self.pool) if draws_all_rows(self._fitted) else Shortcut(self.pool)

    @property
    def bootstrap_cost(self) -> float:
        return resample_cost(self._draws.size, len(self._fitted.columns))

    @property
    def relearning_cost(self) -> float:
        """What the steps cost in each resample, beyond a pass over its rows."""
        plan = self.pool.relearning
        cost = sum(fitted_step.learned.cost for fitted_step in plan.learning)
        if not all(fitted_step.step.linear for fitted_step in plan.learning):
            cost += (
                _OPERATIONS_PER_CELL
                * self._fitted.n_rows
                * len(plan.start.columns)
                * len(plan.fitted_steps)
            )
        return cost * self._draws.size / self._fitted.n_rows

    @property
    def shuffle_cost(self) -> float:
        return resample_cost(self.pool.subsample, len(self._fitted.columns))

    def _rescaling(self, draw: Draw) -> Array:
        """What the recipe's scaling makes of this draw, relative to what it made of the table."""
        gauge = draw.gauge
        back = gauge.units / gauge.unit
        variances = draw.variances
        rounding = float(np.finfo(self.pool.values.dtype).eps) * gauge.sd * gauge.unit
        varies = variances > (_VANISHED * rounding) ** 2
        spread = Spread(
            np.sqrt(variances * varies) * back,
            lambda: draw.get_range() * back,
            lambda: draw.get_iqr() * back,
        )
        divisors = SCALINGS[self._fitted.recipe.scale].divisors(spread)
        return np.asarray(back / divisors / self._fitted.sd[0])

    def _moments(self, draw: Draw, factors: Array) -> tuple[Array, bool]:
        """The matrix to decompose, and whether it is only a wide factor of that."""
        center = self._fitted.recipe.center
        n = self._fitted.n_rows
        mean = (draw.gauge.origin + draw.gauge.offset) * draw.gauge.unit + draw.mean
        shift = mean * factors * np.sqrt(n / (n - 1))
        if draw.factor is not None:
            factor = np.multiply(draw.factor, factors.astype(draw.factor.dtype), out=draw.factor)
            return factor if center else np.vstack([factor, shift]), True
        matrix = np.asarray(draw.covariance) * np.outer(factors, factors).T
        if not center:
            matrix += np.outer(shift, shift)
        return matrix, False

    def _solve(self, draw: Draw, size: int) -> Solution:
        matrix, is_factor = self._moments(draw, self._rescaling(draw))
        if is_factor:
            values, vectors = leading(matrix, size)
            total = np.einsum("ij,ij->i", matrix, matrix).sum(dtype=float)
        else:
            values, vectors = largest(matrix, size)
            total = np.trace(matrix)
        if missing := size - len(values):
            values = np.pad(values, (0, missing))
            vectors = np.pad(vectors, ((0, 0), (0, missing)))
        return Solution(values, vectors, float(total))

    def bootstrap(self, rng: np.random.Generator, size: int) -> Solution:
        """The vectors are over the fit's columns; weight on any other column is left out."""
        draw = self._draws.draw(rng)
        solution = self._solve(draw, size)
        places = draw.gauge.places
        if places is None:
            return solution
        vectors = np.zeros((len(self._fitted.columns), size))
        vectors[places[places >= 0]] = solution.vectors[places >= 0]
        return replace(solution, vectors=vectors)

    def _without_effects(self, values: Array) -> Array:
        """Each effect that a step removes costs the fit a dimension, so chance must lose it too."""
        block = replace(self.pool.prepared, values=values)
        for fitted_step in self.pool.relearning.learning:
            if fitted_step.step.family is Family.EFFECTS:
                block = learn(fitted_step.step, DrawnRows(block), fitted_step.number).apply(block)
        return np.asarray(
            block.values * (column_norms(values) / np.maximum(column_norms(block.values), _TINY))
        )

    def _shuffle(self, rng: np.random.Generator) -> Array:
        """Centered rows in which each column has an order of its own.

        Once many columns are shuffled, moving groups of them gives another such table far sooner.
        """
        pool = self.pool
        if self._first_shuffle is not None:
            block = np.empty_like(self._first_shuffle)
            edges = np.linspace(0, block.shape[1], _GROUPS + 1).astype(int)
            for start, stop in pairwise(edges):
                block[rng.permutation(len(block)), start:stop] = self._first_shuffle[:, start:stop]
            return block
        block = pool.values
        if pool.subsample != self._fitted.n_rows:
            block = block[rng.choice(len(block), pool.subsample, replace=False)]
        block = rng.permuted(block - block.mean(axis=0), axis=0)
        if block.shape[1] >= _MANY_COLUMNS:
            self._first_shuffle = block.copy()
        return block

    def shuffled(self, rng: np.random.Generator, size: int) -> Array:
        """The eigenvalues once each column is shuffled on its own, which leaves only chance."""
        pool = self.pool
        whole = pool.subsample == self._fitted.n_rows
        block = self._shuffle(rng)
        if whole:
            if any(
                fitted_step.step.family is Family.EFFECTS
                for fitted_step in pool.relearning.learning
            ):
                block = self._without_effects(block)
            draw = draw_of(block, pool.gauge)
        else:
            # Chance correlations fall with the square root of the number of rows.
            norms = column_norms(block)
            variances = np.diag(pool.covariance)
            block = block * (np.sqrt(variances) / np.where(norms > 0, norms, 1))
            covariance = block.T @ block * np.sqrt(pool.subsample / self._fitted.n_rows)
            np.fill_diagonal(covariance, variances)
            draw = replace(draw_of(block, pool.gauge), covariance=covariance, factor=None)
        matrix, is_factor = self._moments(draw, np.ones(len(pool.gauge.unit)))
        return eigenvalues(row_products(matrix) if is_factor else matrix)[:size]
