"""The PCAs of resampled and of shuffled rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pca_core.fitting.chain import learn
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import column_norms
from pca_core.numerics.svd import largest, leading
from pca_core.steps.contract import Family
from pca_core.steps.scalings import SCALINGS, Spread
from pca_core.uncertainty.draws import (
    AllRows,
    Draw,
    Pool,
    Shortcut,
    draw_of,
    draws_all_rows,
    resample_cost,
)
from pca_core.uncertainty.relearning import DrawnRows

# A column whose variance in a draw is this small against its own is constant there.
_VANISHED = 1e-24
_TINY = 1e-300
_OPERATIONS_PER_CELL = 50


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
        cost = sum(link.learned.cost for link in plan.learning)
        if not all(link.step.linear for link in plan.learning):
            cost += (
                _OPERATIONS_PER_CELL
                * self._fitted.n_rows
                * len(plan.start.columns)
                * len(plan.links)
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
        varies = variances > _VANISHED * (gauge.sd * gauge.unit) ** 2
        spread = Spread(
            np.sqrt(variances * varies) * back,
            lambda: draw.get_range() * back,
            lambda: draw.get_iqr() * back,
        )
        divisors = SCALINGS[self._fitted.recipe.scale].divisors(spread)
        return np.asarray(back / divisors / self._fitted.model.sd[0])

    def _solve(self, draw: Draw, factors: Array, size: int) -> Solution:
        center = self._fitted.recipe.center
        n = self._fitted.n_rows
        mean = (draw.gauge.origin + draw.gauge.offset) * draw.gauge.unit + draw.mean
        shift = mean * factors * np.sqrt(n / (n - 1))
        if draw.covariance is None:
            factor = draw.centered * (factors / np.sqrt(n - 1))
            if not center:
                factor = np.vstack([factor, shift])
            return Solution(*leading(factor, size), float(np.vdot(factor, factor)))
        matrix = draw.covariance * np.outer(factors, factors)
        if not center:
            matrix += np.outer(shift, shift)
        return Solution(*largest(matrix, size), float(np.trace(matrix)))

    def bootstrap(self, rng: np.random.Generator, size: int) -> Solution:
        """The vectors are over the fit's columns; weight on any other column is left out."""
        draw = self._draws.draw(rng)
        solution = self._solve(draw, self._rescaling(draw), size)
        places = draw.gauge.places
        if places is None:
            return solution
        found = len(solution.values)
        vectors = np.zeros((len(self._fitted.columns), size))
        vectors[places[places >= 0], :found] = solution.vectors[places >= 0]
        return Solution(np.pad(solution.values, (0, size - found)), vectors, solution.total)

    def _without_effects(self, values: Array) -> Array:
        """Each effect that a step removes costs the fit a dimension, so chance must lose it too."""
        block = replace(self.pool.prepared, values=values)
        for link in self.pool.relearning.learning:
            if link.step.family is Family.EFFECTS:
                block = learn(link.step, DrawnRows(block), link.number).apply(block)
        return np.asarray(
            block.values * (column_norms(values) / np.maximum(column_norms(block.values), _TINY))
        )

    def shuffled(self, rng: np.random.Generator, size: int) -> Array:
        """The eigenvalues once each column is shuffled on its own, which leaves only chance."""
        pool = self.pool
        whole = pool.subsample == self._fitted.n_rows
        block = pool.values
        if not whole:
            block = block[rng.choice(len(block), pool.subsample, replace=False)]
        block = rng.permuted(block - block.mean(axis=0), axis=0)
        if whole:
            if any(link.step.family is Family.EFFECTS for link in pool.relearning.learning):
                block = self._without_effects(block)
            draw = draw_of(block, pool.gauge)
        else:
            # Chance correlations fall with the square root of the number of rows.
            norms = column_norms(block)
            variances = np.diag(pool.covariance)
            block = block * (np.sqrt(variances) / np.where(norms > 0, norms, 1))
            covariance = block.T @ block * np.sqrt(pool.subsample / self._fitted.n_rows)
            np.fill_diagonal(covariance, variances)
            draw = replace(draw_of(block, pool.gauge), covariance=covariance, centered=None)
        return self._solve(draw, np.ones(len(pool.gauge.unit)), size).values
