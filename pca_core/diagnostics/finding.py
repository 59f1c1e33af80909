"""A finding, and the changes to a recipe that fix one."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.comparing.comparison import Comparison, compare
from pca_core.data.dataset import Dataset, columns_in_words, values
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, attempt
from pca_core.fitting.prepared import Prepared, prepare
from pca_core.fitting.rowsteps import blank_codes
from pca_core.numerics.moments import Array
from pca_core.numerics.positions import evenly
from pca_core.steps.recipe import Recipe, cleaning, codes_of, transforms_of

Fix = Callable[[Recipe], Recipe]


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """Something in a table that bends its PCA, as `diagnose` returns it.

    Attributes
    ----------
    code : str
        The kind of finding, such as "duplicate".
    columns, rows : tuple of names
    message : str
    action : str
        The fix in words; empty for a finding that only informs.
    """

    code: str
    columns: tuple[str, ...]
    rows: tuple[Hashable, ...]
    message: str
    action: str
    _fix: Fix
    _fit: Fit

    def fix(self, recipe: Recipe) -> Recipe:
        """The recipe with this finding fixed."""
        return self._fix(recipe)

    @cached_property
    def _fixed(self) -> Fit | InputError:
        return attempt(self._fit.data, self.fix(self._fit.recipe))

    @cached_property
    def effect(self) -> Comparison:
        """The current fit against the fit with this one fix; against itself if that has no fit."""
        return compare(self._fit, self._fixed if isinstance(self._fixed, Fit) else self._fit)

    def __repr__(self) -> str:
        return f"Finding {self.code}: {self.message}"


@dataclass(frozen=True, eq=False)
class Subject:
    """What the checks look at: the fit, and its rows as they are before any arithmetic."""

    fitted: Fit

    @property
    def data(self) -> Dataset:
        return self.fitted.data

    @property
    def recipe(self) -> Recipe:
        return self.fitted.recipe

    @cached_property
    def rows(self) -> Prepared:
        return prepare(self.data, cleaning(self.recipe))

    @cached_property
    def some(self) -> Array:
        """A sample of those rows, before gaps are filled."""
        most = max(2_000_000 // len(self.rows.columns), 1_000)
        return np.asfortranarray(
            self.rows.raw(self.rows.positions[evenly(len(self.rows.positions), most)])
        )

    def column(self, j: int) -> Array:
        """One whole column of those rows, before gaps are filled."""
        rows = self.rows
        block = values(self.data, rows.positions, rows.places[[j]])
        return blank_codes(block, rows.recipe, [rows.columns[j]], self.data._single)[:, 0]

    def names(self, columns: Collection[str], most: int = 3) -> str:
        return columns_in_words(self.data, columns, most)

    def finding(
        self,
        code: str,
        columns: Sequence[str],
        message: str,
        action: str,
        fix: Fix,
        rows: Sequence[Hashable] = (),
    ) -> Finding:
        if self.data._drawn_from:
            sizes = f"{self.data.n_rows:,} of the {self.data._drawn_from:,} rows"
            message = f"{message} This was found and measured in a sample of {sizes}."
        return Finding(code, tuple(columns), tuple(rows), message, action, fix, self.fitted)

    def exclusion(
        self,
        code: str,
        columns: Sequence[str],
        message: str,
        spare: Sequence[str],
        rows: Sequence[Hashable] = (),
    ) -> Finding:
        """A finding that is fixed by excluding the `spare` columns."""
        return self.finding(
            code,
            columns,
            message,
            f"Exclude {self.names(spare)}",
            lambda recipe: recipe.replace(exclude_columns=[*recipe.exclude_columns, *spare]),
            rows,
        )


def without_rows(rows: Sequence[Hashable]) -> Fix:
    return lambda recipe: recipe.replace(exclude_rows=[*recipe.exclude_rows, *rows])


def as_missing(features: Sequence[str], codes: Mapping[str, Collection[float]]) -> Fix:
    return lambda recipe: recipe.replace(
        missing_codes={
            name: merged
            for name in features
            if (merged := [*codes_of(recipe, name), *codes.get(name, ())])
        }
    )


def transformed(features: Sequence[str], columns: Collection[str], transform: str) -> Fix:
    def fix(recipe: Recipe) -> Recipe:
        names = dict(zip(features, transforms_of(recipe, features), strict=True))
        names |= dict.fromkeys(columns, transform)
        if set(names.values()) == {transform}:
            return recipe.replace(transform=transform)
        return recipe.replace(transform={k: v for k, v in names.items() if v != "none"})

    return fix
