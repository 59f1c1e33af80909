"""Table + recipe -> Fit."""

import numpy as np
import pandas as pd

from pca_core.arguments import Whole, instance
from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset, as_dataset
from pca_core.data.limits import allows_all_components, check_all_components
from pca_core.data.other_tables import as_frame
from pca_core.errors import InputError
from pca_core.fitting.chain import undo
from pca_core.fitting.dask_rows import dask_scores
from pca_core.fitting.distances import fitted_distances, new_distances
from pca_core.fitting.model import is_large, model_of
from pca_core.fitting.new_rows import prepared_like
from pca_core.fitting.prepared import shape_after
from pca_core.fitting.scaled import scale
from pca_core.notebook import card
from pca_core.numerics.moments import ROUNDING
from pca_core.steps.contract import Block, Step
from pca_core.steps.recipe import DEFAULT, Recipe, recipe_in_words
from pca_core.wording import count, percent

# No sentence, finding or chart needs more components than this, unless a user asks for them.
LEADING = 10
# A notebook shows this many.
SHOWN = 4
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
        Where a step had to guess, or to depart from its usual rule.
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
        frame = as_frame(frame, "frame")
        block = prepared_like(self.model, self.recipe, frame)
        scores = np.full((len(frame), len(self.whole.model.names)), np.nan)
        if block is not None:
            scores[block.positions] = self.whole.model.project(block.values, None)
        return pd.DataFrame(scores, frame.index, self.whole.model.names)

    def distances(self, frame: pd.DataFrame | None = None, *, n_components: int) -> pd.DataFrame:
        """How far each row lies out among the kept components (`t2`), and off them (`q`).

        The rows are the fit's own, or those of `frame` as `project` takes them. `t2_limit` and
        `q_limit` each hold 99% of ordinary rows. `q_limit` is NaN if the components leave nothing
        of the fitted rows over. Of a Dask table, its own rows are its sample.
        """
        model = self.whole.model
        size = Whole(1).checked(n_components, "n_components")
        if size > model.rank:
            raise InputError(
                f"This fit has {count(model.rank, 'component')} with any variance, not {size}."
            )
        if frame is None:
            return fitted_distances(model, size)
        return new_distances(model, self.recipe, as_frame(frame, "frame"), size)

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

    @property
    def step_descriptions(self) -> dict[Step, str]:
        return {link.step: link.describe() for link in self.model.rows.stage.chain}

    def describe(self) -> str:
        """The recipe in words, with what its steps made of this table."""
        return recipe_in_words(self.recipe, self.step_descriptions)

    def _checked(self, n_components: int | None) -> int:
        most = len(self.whole.model.names)
        if n_components is None:
            return most
        size = Whole().checked(n_components, "n_components")
        if size > most:
            raise InputError(f"This fit has {count(most, 'component')}, not {size}.")
        return size

    def _title(self) -> str:
        extent = f"rank {self.model.rank}"
        if not self.model.is_complete:
            extent = f"the first {count(self.model.rank, 'component')}"
        sizes = f"{count(self.n_rows, 'row')}, {count(len(self.columns), 'column')}, {extent}"
        return f"Fit of {self.data.name} ({self.describe()}): {sizes}"

    def __repr__(self) -> str:
        shares = ", ".join(f"PC{k + 1} {percent(s)}" for k, s in enumerate(self.model.shares[:4]))
        return f"{self._title()}\n{shares}"

    def _repr_html_(self) -> str:
        model = self.model
        shown = slice(min(model.rank, SHOWN))
        heaviest = np.abs(model.vectors[:, shown]).argmax(axis=0)
        table = {
            "Eigenvalue": model.sd[shown] ** 2,
            f"Share of the {share_of(self)}": [percent(share) for share in model.shares[shown]],
            "Largest weight": [self.columns[j] for j in heaviest],
        }
        return card(self._title(), self.notes, pd.DataFrame(table, model.names[shown]))


def fit(
    data: Dataset | pd.DataFrame, recipe: Recipe = DEFAULT, *, n_components: int | None = None
) -> Fit:
    """Preprocess a table by a recipe and decompose it. By default: centered, and not scaled.

    With `n_components`, only the leading components are computed, which is far quicker on a large
    table. Their shares stay shares of the whole variance.
    """
    data = checked_arguments(data, recipe)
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


def checked_arguments(data: object, recipe: object) -> Dataset:
    """The table, once both have passed."""
    instance(recipe, Recipe, "recipe", "a Recipe, such as Recipe(steps=[Log()])")
    return as_dataset(data)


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
