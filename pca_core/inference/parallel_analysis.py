"""Parallel analysis: the eigenvalues that are left when each column is shuffled on its own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pca_core.fitting.fit import Fit
from pca_core.fitting.pipeline import learn
from pca_core.fitting.stages import design_of
from pca_core.inference.bootstrap import precision
from pca_core.inference.plan import Plan
from pca_core.inference.relearning import DrawnRows
from pca_core.numerics.arrays import Array
from pca_core.numerics.leading import eigenvalues, row_products
from pca_core.numerics.moments import unit_columns
from pca_core.steps.contract import Family


def shuffled_eigenvalues(fitted: Fit, planned: Plan, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the eigenvalues of one shuffled table after another, relative to PC1's."""
    n = fitted.n_rows
    whole = design_of(fitted.rows)
    some = whole.sample(planned.subsample)
    design, block = whole.take(some), fitted.rows.read(some)
    sd = fitted.column_sd / fitted.sd[0]
    mean = fitted.column_mean / fitted.sd[0] * np.sqrt(n / (n - 1))
    centered = block.values - block.values[0]
    centered -= centered.mean(axis=0)
    is_whole = len(centered) == n
    learning = planned.steps.learning
    effects = [each for each in learning if is_whole and each.step.family is Family.EFFECTS]
    scaled = (unit_columns(centered) * sd).astype(precision(fitted), order="C")
    for table in design.shuffled_tables(scaled, rng):
        # Each effect that a step removes costs the fit a dimension, so chance must lose it too.
        for effect in effects:
            shuffled = replace(block, values=table)
            removed = learn(effect.step, DrawnRows(shuffled), effect.number).apply(shuffled).values
            table = unit_columns(removed - removed.mean(axis=0)) * sd
        if is_whole:
            table = table if fitted.recipe.center else np.vstack([table, mean])
            matrix = row_products(table if len(table) < len(sd) else table.T)
        else:
            # Chance correlations fall with the square root of the number of replicates.
            matrix = row_products(table.T) * np.sqrt(design.n_subjects / whole.replicates(n))
            np.fill_diagonal(matrix, sd**2)
            if not fitted.recipe.center:
                matrix += np.outer(mean, mean)
        yield eigenvalues(matrix)
