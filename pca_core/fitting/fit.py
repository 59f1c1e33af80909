"""Table + recipe -> Fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, as_text, single_precision
from pca_core.errors import InputError
from pca_core.fitting.prepared import Prepared, prepare
from pca_core.fitting.rowsteps import Unfit, blank_codes, unit_factors, units_change_rows
from pca_core.numerics.moments import Array, column_norms
from pca_core.numerics.svd import decompose, rounding_level
from pca_core.steps.choices import SCALINGS, Spread
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count, listing, percent


def component_names(size: int) -> list[str]:
    return [f"PC{k}" for k in range(1, size + 1)]


@dataclass(frozen=True, eq=False)
class Scaled:
    """Prepared rows with their centering and scaling: all that the decomposition starts from."""

    rows: Prepared
    center: bool
    units: Array
    multiplier: Array
    notes: tuple[str, ...]

    @property
    def centered_factor(self) -> Array:
        moments = self.rows.moments
        return np.asarray(moments.factor * np.where(moments.sd > 0, self.multiplier, 0))

    @property
    def factor(self) -> Array:
        """Its cross-products are those of the preprocessed table."""
        if self.center:
            return self.centered_factor
        moments = self.rows.moments
        mean = moments.mean * self.multiplier * np.sqrt(moments.count)
        return np.vstack([mean, self.centered_factor])

    def __call__(self, block: Array) -> Array:
        moments = self.rows.moments
        if not self.center:
            return np.asarray(block * self.multiplier)
        return np.asarray((block - moments.origin - moments.offset) * self.multiplier)

    def undo(self, block: Array) -> Array:
        return np.asarray(block / self.multiplier + (self.rows.moments.mean if self.center else 0))


def scale(data: Dataset, recipe: Recipe) -> Scaled:
    rows = prepare(data, recipe)
    moments, notes = rows.moments, [*rows.notes, *rows.steps.notes]
    units = unit_factors(DEFAULT if units_change_rows(recipe) else recipe, rows.columns)
    with np.errstate(all="ignore"):
        spread = Spread(
            moments.sd * units,
            lambda: (moments.high - moments.low) * units,
            lambda: rows.iqr * units,
        )
        multiplier = units / SCALINGS[recipe.scale].divisors(spread)
        sizes = (moments.sd if recipe.center else moments.magnitude) * multiplier
    beyond = ~(sizes < 1e153) | ((moments.sd > 0) & (sizes < 1e-153))
    if (beyond := beyond | ~np.isfinite(moments.factor).all(axis=0)).any():
        raise InputError(
            f"The variance of {listing(np.array(rows.columns)[beyond])} is too large or too small "
            "for a computer's numbers. Change its unit factor, or standardize."
        )
    if "iqr" in vars(spread):
        if (flat := (spread.iqr == 0) & (moments.sd > 0)).any():
            notes.append(
                "Scaled by the standard deviation, because the middle half of the values is all "
                f"the same: {listing(np.array(rows.columns)[flat])}."
            )
        if len(rows.positions) < moments.count:
            notes.append(f"Quartiles are estimated from a sample of {len(rows.positions):,} rows.")
    return Scaled(rows, recipe.center, units, multiplier, tuple(notes))


class Fit:
    """A PCA of one table under one recipe, as `fit` returns it.

    Attributes
    ----------
    data, recipe
        What was fitted.
    columns : tuple of str
        The features that entered the PCA.
    n_rows, rank : int
    notes : tuple of str
        Where a step had to depart from its usual rule.
    """

    def __init__(self, data: Dataset, recipe: Recipe) -> None:
        self.data, self.recipe = data, recipe
        self._scaled = scaled = scale(data, recipe)
        self._rows = scaled.rows
        moments = scaled.rows.moments
        self.columns, self.n_rows, self.notes = scaled.rows.columns, moments.count, scaled.notes
        if not moments.sd.any():
            raise InputError(
                f"Nothing varies: {listing(self.columns)} "
                f"{'is' if len(self.columns) == 1 else 'are'} constant over the "
                f"{count(self.n_rows, 'row')} in the fit. A PCA needs a column that changes."
            )
        factor = scaled.factor
        noise = rounding_level(
            column_norms(factor), moments.magnitude * scaled.multiplier, self.n_rows
        )
        size = min(self.n_rows - recipe.center, len(self.columns))
        singular, self._vectors = decompose(factor, noise, size)
        self.rank = len(singular)
        self._sd = np.pad(singular / np.sqrt(self.n_rows - 1), (0, size - self.rank))
        relative = (self._sd / self._sd[0]) ** 2
        self._shares: Array = relative / relative.sum()
        self._names = component_names(size)

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's variance, with divisor n - 1; exactly 0 beyond the rank."""
        return pd.Series(self._sd**2, self._names, name="eigenvalue")

    @property
    def explained_variance_ratio(self) -> pd.Series:
        """Each component's share of the variance; without centering, of the sum of squares."""
        return pd.Series(self._shares, self._names, name="share")

    @property
    def eigenvectors(self) -> pd.DataFrame:
        """The weights, features by components."""
        return pd.DataFrame(self._vectors, list(self.columns), self._names)

    @property
    def loadings(self) -> pd.DataFrame:
        """The weights times each component's standard deviation."""
        return self.eigenvectors * self._sd + 0.0

    @cached_property
    def _projector(self) -> Array:
        """Scores beyond the rank, and a constant column's part in any score, are exactly 0."""
        live = (self._rows.moments.sd > 0) | (not self.recipe.center)
        return np.asarray(self._vectors * (self._sd > 0) * live[:, None])

    def _project(self, block: Array, size: int | None) -> Array:
        return np.asarray(self._scaled(block) @ self._projector[:, :size] + 0.0)

    def _scores(self, size: int | None) -> Array:
        return np.vstack([self._project(block, size) for block in self._rows.blocks()])

    def scores(self, n_components: int | None = None) -> pd.DataFrame:
        """Rows by components, all of them by default. A Dask table gives a Dask frame."""
        size = self._checked(n_components)
        if self.data._partitions:
            from pca_core.fitting import dask_rows as cluster

            return cluster.scores(self, size)
        return pd.DataFrame(self._scores(size), self._rows.index, self._names[:size], copy=False)

    def preprocessed(self) -> pd.DataFrame:
        """The table after every step of the recipe; of a Dask table, its sample."""
        table = np.vstack([self._scaled(block) for block in self._rows.blocks()])
        if self.recipe.center:
            table[:, self._rows.moments.sd == 0] = 0
        return pd.DataFrame(table, self._rows.index, list(self.columns), copy=False)

    def project(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The scores of new rows, preprocessed with this fit's means, spreads and fills.

        No row is filtered out. One that cannot be scored gets NaN: an incomplete row when the
        recipe drops those, and the first row under differences, which follow the frame's order.
        """
        rows, recipe, frame = self._rows, self.recipe, frame.rename(columns=str)
        needed = [*self.columns, *filter(None, [recipe.center_within])]
        if absent := [name for name in needed if name not in frame.columns]:
            raise InputError(f"The new rows lack {listing(absent)}, which the fit uses.")
        try:
            block = frame[list(self.columns)].to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"The new rows hold something that is not a number: {error}") from None
        block = np.where(np.isinf(block), np.nan, block)
        block = blank_codes(block, recipe, self.columns, single_precision(frame))
        block = rows.fill(block)
        whole = ~np.isnan(block).any(axis=1)
        try:
            block[whole] = rows.steps(block[whole])
        except Unfit:
            raise rows.steps.explain(block[whole], frame.index[whole]) from None
        if recipe.difference != "none":
            block = np.diff(block, axis=0, prepend=np.nan)
        if recipe.center_within is not None:
            groups = as_text(frame[recipe.center_within])
            if unseen := list(groups[~groups.isin(rows.group_means.index)].unique()):
                raise InputError(
                    f"The fit has no mean for {recipe.center_within} = {listing(unseen)}."
                )
            block = block - rows.group_means.loc[groups].to_numpy()
        return pd.DataFrame(self._project(block, None), frame.index, self._names)

    def reconstruct(self, n_components: int | None = None) -> pd.DataFrame:
        """The table rebuilt from its leading components, in its original units.

        Raises `InputError` after a step that discards information, such as row normalization.
        """
        size, rows = self._checked(n_components), self._rows
        table = self._scaled.undo(self._scores(size) @ self._vectors[:, :size].T)
        if rows.groups is not None:
            table += rows.group_means.to_numpy()[rows.groups]
        return pd.DataFrame(rows.steps.undo(table), rows.index, list(self.columns), copy=False)

    def _checked(self, n_components: int | None) -> int:
        if n_components is not None and not 0 <= n_components <= len(self._names):
            raise InputError(
                f"This fit has {count(len(self._names), 'component')}, not {n_components}."
            )
        return len(self._names) if n_components is None else n_components

    def __repr__(self) -> str:
        shares = ", ".join(f"PC{k + 1} {percent(s)}" for k, s in enumerate(self._shares[:4]))
        sizes = (
            f"{count(self.n_rows, 'row')}, {count(len(self.columns), 'column')}, rank {self.rank}"
        )
        return f"Fit of {self.data.name} ({self.recipe.describe()}): {sizes}\n{shares}"


def fit(data: Dataset, recipe: Recipe = DEFAULT) -> Fit:
    """Preprocess a table by a recipe and decompose it. By default: centered, and not scaled."""
    if not isinstance(data, Dataset):
        raise InputError(f"fit takes a Dataset, not {type(data).__name__}. Use Dataset(frame).")
    return data._fits.get(recipe, lambda: Fit(data, recipe))


def attempt(data: Dataset, recipe: Recipe) -> Fit | InputError:
    """The fit, or the reason why there is none."""
    try:
        return fit(data, recipe)
    except InputError as error:
        return error


def share_of(fitted: Fit) -> str:
    """What a component's percentage is a share of."""
    return "variance" if fitted.recipe.center or fitted.recipe.center_within else "sum of squares"


def rows_in_words(fitted: Fit) -> str:
    total = fitted.data.n_rows
    return count(total, "row") if fitted.n_rows == total else f"{fitted.n_rows:,} of {total:,} rows"
