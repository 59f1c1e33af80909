"""Table + recipe -> Fit."""

import numpy as np
import pandas as pd

from pca_core.arguments import Whole, instance
from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.data.limits import allows_all_components, check_all_components
from pca_core.errors import InputError
from pca_core.fitting.chain import run, undo
from pca_core.fitting.dask_rows import dask_scores
from pca_core.fitting.gaps import read_frame
from pca_core.fitting.model import is_large, model_of
from pca_core.fitting.prepared import explaining, shape_after
from pca_core.fitting.scaled import scale
from pca_core.numerics.moments import ROUNDING
from pca_core.steps.contract import Block
from pca_core.steps.naming import labels_needed
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count, listing, percent

# No sentence, finding or chart needs more components than this, unless a user asks for them.
LEADING = 10
_FITS = Cache(12)


class Fit:
    """A PCA of one table under one recipe, as `fit` returns it.

    Attributes
    ----------
    data, recipe
        What was fitted.
    columns : tuple of str
        The features that entered the PCA.
    n_rows : int
    notes : tuple of str
        Where a step had to depart from its usual rule.
    """

    def __init__(
        self, data: Dataset, recipe: Recipe, n_components: int | None = None, lean: bool = False
    ) -> None:
        self.data = data
        self.recipe = recipe
        self.model = model_of(scale(data, recipe), n_components)
        self.columns = self.model.rows.columns
        self.n_rows = self.model.rows.moments.count
        self.notes = self.model.scaled.notes
        self._lean = lean

    @property
    def whole(self) -> "Fit":
        """The fit behind the public figures. A lean one computes its other components only now."""
        if self._lean and allows_all_components(self.n_rows, len(self.columns)):
            return fit(self.data, self.recipe)
        return self

    @property
    def rank(self) -> int:
        """How many of the fit's components have any variance."""
        return self.whole.model.rank

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's variance, with divisor n - 1; exactly 0 beyond the rank."""
        return pd.Series(self.whole.model.sd**2, self.whole.model.names, name="eigenvalue")

    @property
    def explained_variance_ratio(self) -> pd.Series:
        """Each component's share of the variance; without centering, of the sum of squares."""
        return pd.Series(self.whole.model.shares, self.whole.model.names, name="share")

    @property
    def eigenvectors(self) -> pd.DataFrame:
        """The weights, features by components."""
        return pd.DataFrame(self.whole.model.vectors, list(self.columns), self.whole.model.names)

    @property
    def loadings(self) -> pd.DataFrame:
        """The weights times each component's standard deviation."""
        return self.eigenvectors * self.whole.model.sd + 0.0

    def scores(self, n_components: int | None = None) -> pd.DataFrame:
        """Rows by components, all of them by default. A Dask table gives a Dask frame."""
        model = self.whole.model
        size = self._checked(n_components)
        if partitions := self.data.origin.partitions:
            return dask_scores(partitions, model.scorer(size), model.names[:size])
        return pd.DataFrame(model.scores(size), model.rows.index, model.names[:size], copy=False)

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
        scores = np.full((len(frame), len(self.whole.model.names)), np.nan)
        if block is not None:
            scores[block.positions] = self.whole.model.project(block.values, None)
        return pd.DataFrame(scores, frame.index, self.whole.model.names)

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
        model = self.whole.model
        stage = model.rows.stage
        size = self._checked(n_components)
        values = model.scaled.undo(model.scores(size) @ model.vectors[:, :size].T)
        block = undo(stage.chain, Block(values, stage.columns, stage.positions, stage.labels))
        table = pd.DataFrame(block.values, model.rows.index, list(block.columns.names), copy=False)
        return table.dropna(axis=1, how="all")

    def _checked(self, n_components: int | None) -> int:
        most = len(self.whole.model.names)
        if n_components is None:
            return most
        size = Whole().checked(n_components, "n_components")
        if size > most:
            raise InputError(f"This fit has {count(most, 'component')}, not {size}.")
        return size

    def __repr__(self) -> str:
        shares = ", ".join(f"PC{k + 1} {percent(s)}" for k, s in enumerate(self.model.shares[:4]))
        extent = f"rank {self.model.rank}"
        if not self.model.is_complete:
            extent = f"the first {count(self.model.rank, 'component')}"
        sizes = f"{count(self.n_rows, 'row')}, {count(len(self.columns), 'column')}, {extent}"
        return f"Fit of {self.data.name} ({self.recipe.describe()}): {sizes}\n{shares}"


def fit(data: Dataset, recipe: Recipe = DEFAULT, *, n_components: int | None = None) -> Fit:
    """Preprocess a table by a recipe and decompose it. By default: centered, and not scaled.

    With `n_components`, only the leading components are computed, which is far quicker on a large
    table. Their shares stay shares of the whole variance.
    """
    check_arguments(data, recipe)
    if n_components is not None:
        n_components = Whole(1).checked(n_components, "n_components")

    def compute() -> Fit:
        if n_components is None:
            check_all_components(*shape_after(data, recipe))
        return Fit(data, recipe, n_components)

    return _FITS.get(data, (recipe, n_components), compute)


def lean_fit(data: Dataset, recipe: Recipe = DEFAULT, needed: int = 0) -> Fit:
    """A fit whose `model` has at least the leading and the `needed` components."""
    rows, columns = shape_after(data, recipe)
    if not is_large(rows, columns):
        return fit(data, recipe)
    size = max(needed, LEADING)
    return _FITS.get(data, (recipe, size, "lean"), lambda: Fit(data, recipe, size, lean=True))


def check_arguments(data: object, recipe: object) -> None:
    instance(data, Dataset, "data", "a Dataset, as Dataset(frame) or read_table(path) gives")
    instance(recipe, Recipe, "recipe", "a Recipe, such as Recipe(steps=[Log()])")


def attempt(data: Dataset, recipe: Recipe, needed: int = 0) -> Fit | InputError:
    """The lean fit, or the reason why there is none."""
    try:
        return lean_fit(data, recipe, needed)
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


def with_components(fitted: Fit, needed: int) -> Fit:
    """The fit with all its components or, on a table past that limit, with the `needed` ones."""
    if allows_all_components(fitted.n_rows, len(fitted.columns)):
        return fitted.whole
    return lean_fit(fitted.data, fitted.recipe, needed)
