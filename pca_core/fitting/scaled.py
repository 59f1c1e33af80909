"""The last stage of a recipe. Centering and scaling act on the summary, and read no row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.prepared import Prepared, folded_steps, prepare
from pca_core.fitting.selection import check_features
from pca_core.numerics.arrays import Array
from pca_core.steps.naming import features_named
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS, Spread
from pca_core.wording import listing

# Beyond these, the square of a standard deviation overflows or vanishes.
_LARGEST_SD = 1e153
_SMALLEST_SD = 1e-153


@dataclass(frozen=True, eq=False)
class Scaled:
    """Prepared rows with their centering and scaling: all that the decomposition starts from.

    `multiplier` takes a prepared column to its final scale, and `units` is the part of it that
    comes from steps.
    """

    rows: Prepared
    center: bool
    units: Array
    multiplier: Array
    notes: tuple[str, ...]

    @cached_property
    def _of_varying(self) -> Array:
        return np.where(self.rows.moments.sd > 0, self.multiplier, 0)

    @property
    def centered_factor(self) -> Array:
        return np.asarray(self.rows.moments.factor * self._of_varying)

    def centered_times(self, vectors: Array) -> Array:
        """The centered factor times these vectors, without a scaled copy of the factor."""
        return np.asarray(self.rows.moments.factor @ (vectors * self._of_varying[:, None]))

    @property
    def spreads(self) -> Array:
        """Each column's standard deviation."""
        return np.asarray(self.rows.moments.sd * self.multiplier)

    @property
    def factor(self) -> Array:
        """Its cross-products are those of the preprocessed table."""
        if self.center:
            return self.centered_factor
        moments = self.rows.moments
        mean = moments.mean * self.multiplier * np.sqrt(moments.count)
        return np.vstack([mean, self.centered_factor])

    @property
    def factor_in_parts(self) -> tuple[Array, Array]:
        """A matrix, and a scale for each of its columns, whose product is `factor`."""
        if self.center:
            return self.rows.moments.factor, self._of_varying
        return self.factor, np.ones(len(self.multiplier))

    @property
    def dimensions(self) -> int:
        """How many components the rows and columns allow."""
        rows = self.rows.moments.count
        return min(rows - 1 if self.center else rows, len(self.multiplier))

    def __call__(self, block: Array) -> Array:
        moments = self.rows.moments
        if not self.center:
            return np.asarray(block * self.multiplier)
        return np.asarray((block - moments.origin - moments.offset) * self.multiplier)

    def undo(self, block: Array) -> Array:
        return np.asarray(block / self.multiplier + (self.rows.moments.mean if self.center else 0))


def folded_units(recipe: Recipe, columns: Sequence[str]) -> Array:
    """Each column's factor from the steps that `prepare` leaves to the summary."""
    units = np.ones(len(columns))
    for k in folded_steps(recipe.pipeline):
        factors = recipe.pipeline[k].multiplier or {}
        with np.errstate(over="ignore", under="ignore"):
            units *= [factors.get(name, 1.0) for name in columns]
    return units


def _quartile_notes(rows: Prepared, iqr: Array) -> list[str]:
    notes = []
    flat = (iqr == 0) & (rows.moments.sd > 0)
    if flat.any():
        notes.append(
            "Scaled by the standard deviation, because the middle half of the values is all "
            f"the same: {listing(np.array(rows.columns)[flat])}."
        )
    if len(rows.positions) < rows.moments.count:
        notes.append(f"Quartiles are estimated from a sample of {len(rows.positions):,} rows.")
    return notes


def scale(data: Dataset, recipe: Recipe) -> Scaled:
    rows = prepare(data, recipe)
    moments = rows.moments
    for k in folded_steps(recipe.pipeline):
        check_features(data, features_named(recipe.pipeline[k]), rows.columns)
    units = folded_units(recipe, rows.columns)
    with np.errstate(all="ignore"):
        spread = Spread(
            moments.sd * units,
            lambda: (moments.high - moments.low) * units,
            lambda: rows.iqr * units,
        )
        multiplier = units / SCALINGS[recipe.scale].divisors(spread)
        sizes = (moments.sd if recipe.center else moments.magnitude) * multiplier
    too_small = (moments.sd > 0) & (sizes < _SMALLEST_SD)
    beyond = ~(sizes < _LARGEST_SD) | too_small | ~np.isfinite(moments.factor).all(axis=0)
    if beyond.any():
        raise InputError(
            f"The variance of {listing(np.array(rows.columns)[beyond])} is too large or too small "
            "for a computer's numbers. Change its unit factor, or standardize."
        )
    notes = rows.notes
    if recipe.scale == "robust":
        notes += _quartile_notes(rows, spread.iqr)
    return Scaled(rows, recipe.center, units, multiplier, tuple(notes))
