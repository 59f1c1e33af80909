"""Table + recipe -> Fit."""

import numpy as np
import pandas as pd

from pca_core.arguments import Whole, instance
from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.chain import run, undo
from pca_core.fitting.dask_rows import dask_scores
from pca_core.fitting.gaps import read_frame
from pca_core.fitting.model import model_of
from pca_core.fitting.prepared import explaining
from pca_core.fitting.scaled import scale
from pca_core.numerics.moments import ROUNDING
from pca_core.steps.contract import Block
from pca_core.steps.naming import labels_needed
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count, listing, percent

_FITS = Cache(12)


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
        self.data = data
        self.recipe = recipe
        self.model = model_of(scale(data, recipe))
        self.columns = self.model.rows.columns
        self.n_rows = self.model.rows.moments.count
        self.rank = self.model.rank
        self.notes = self.model.scaled.notes

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's variance, with divisor n - 1; exactly 0 beyond the rank."""
        return pd.Series(self.model.sd**2, self.model.names, name="eigenvalue")

    @property
    def explained_variance_ratio(self) -> pd.Series:
        """Each component's share of the variance; without centering, of the sum of squares."""
        return pd.Series(self.model.shares, self.model.names, name="share")

    @property
    def eigenvectors(self) -> pd.DataFrame:
        """The weights, features by components."""
        return pd.DataFrame(self.model.vectors, list(self.columns), self.model.names)

    @property
    def loadings(self) -> pd.DataFrame:
        """The weights times each component's standard deviation."""
        return self.eigenvectors * self.model.sd + 0.0

    def scores(self, n_components: int | None = None) -> pd.DataFrame:
        """Rows by components, all of them by default. A Dask table gives a Dask frame."""
        size = self._checked(n_components)
        if partitions := self.data.origin.partitions:
            return dask_scores(partitions, self.model.scorer(size), self.model.names[:size])
        return pd.DataFrame(
            self.model.scores(size), self.model.rows.index, self.model.names[:size], copy=False
        )

    def preprocessed(self) -> pd.DataFrame:
        """The table after every step of the recipe; of a Dask table, its sample."""
        table = np.vstack([self.model.scaled(block) for block in self.model.rows.blocks()])
        if self.recipe.center:
            table[:, self.model.rows.moments.sd == 0] = 0
        return pd.DataFrame(table, self.model.rows.index, list(self.columns), copy=False)

    def project(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The scores of new rows, preprocessed with this fit's means, spreads and fills.

        No row is filtered out. One that cannot be scored gets NaN: an incomplete row when the
        recipe drops those, and the first row under differences, which follow the frame's order.
        """
        block = self._new_rows(frame)
        scores = np.full((len(frame), len(self.model.names)), np.nan)
        if block is not None:
            scores[block.positions] = self.model.project(block.values, None)
        return pd.DataFrame(scores, frame.index, self.model.names)

    def _new_rows(self, frame: pd.DataFrame) -> Block | None:
        """Those of the frame's rows that can be scored, after every step."""
        frame = instance(frame, pd.DataFrame, "frame").rename(columns=str)
        stage = self.model.rows.stage
        needed = list(stage.cleaned.columns.names)
        for link in stage.chain:
            if link.learned.order is None:
                needed += labels_needed(link.step)
        if absent := [name for name in needed if name not in frame.columns]:
            raise InputError(f"The new rows lack {listing(absent)}, which the fit uses.")
        if repeated := set(frame.columns[frame.columns.duplicated()]) & set(needed):
            raise InputError(f"The new rows have {listing(sorted(repeated))} twice. Keep one.")
        try:
            block = read_frame(
                stage.cleaned.recipe.replace(keep_rows={}), stage.cleaned.columns, frame
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"The new rows hold something that is not a number: {error}") from None
        with explaining(self.recipe):
            return run(stage.chain, block)

    def reconstruct(self, n_components: int | None = None) -> pd.DataFrame:
        """The table rebuilt from its leading components, in its original units.

        Raises `InputError` after a step that discards information, such as row normalization.
        """
        model = self.model
        stage = model.rows.stage
        size = self._checked(n_components)
        values = model.scaled.undo(model.scores(size) @ model.vectors[:, :size].T)
        block = undo(stage.chain, Block(values, stage.columns, stage.positions, stage.labels))
        table = pd.DataFrame(block.values, model.rows.index, list(block.columns.names), copy=False)
        return table.dropna(axis=1, how="all")

    def _checked(self, n_components: int | None) -> int:
        most = len(self.model.names)
        if n_components is None:
            return most
        size = Whole().checked(n_components, "n_components")
        if size > most:
            raise InputError(f"This fit has {count(most, 'component')}, not {size}.")
        return size

    def __repr__(self) -> str:
        shares = ", ".join(f"PC{k + 1} {percent(s)}" for k, s in enumerate(self.model.shares[:4]))
        sizes = (
            f"{count(self.n_rows, 'row')}, {count(len(self.columns), 'column')}, rank {self.rank}"
        )
        return f"Fit of {self.data.name} ({self.recipe.describe()}): {sizes}\n{shares}"


def fit(data: Dataset, recipe: Recipe = DEFAULT) -> Fit:
    """Preprocess a table by a recipe and decompose it. By default: centered, and not scaled."""
    check_arguments(data, recipe)
    return _FITS.get(data, recipe, lambda: Fit(data, recipe))


def check_arguments(data: object, recipe: object) -> None:
    instance(data, Dataset, "data", "a Dataset, as Dataset(frame) or read_table(path) gives")
    instance(recipe, Recipe, "recipe", "a Recipe, such as Recipe(steps=[Log()])")


def attempt(data: Dataset, recipe: Recipe) -> Fit | InputError:
    """The fit, or the reason why there is none."""
    try:
        return fit(data, recipe)
    except InputError as error:
        return error


def share_of(fitted: Fit) -> str:
    """What a component's percentage is a share of."""
    moments = fitted.model.rows.moments
    # A step may have centered the columns already.
    centered = fitted.recipe.center or np.all(np.abs(moments.mean) <= ROUNDING * moments.magnitude)
    return "variance" if centered else "sum of squares"


def rows_in_words(fitted: Fit) -> str:
    total = fitted.data.n_rows
    return count(total, "row") if fitted.n_rows == total else f"{fitted.n_rows:,} of {total:,} rows"


def has_ordered_columns(fitted: Fit) -> bool:
    """Whether the fit's columns lie along the table's axis, which a step may have replaced."""
    return all(name in fitted.data.axis for name in fitted.columns)
