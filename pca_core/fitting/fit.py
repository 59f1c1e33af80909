"""A PCA of one table under one recipe: centering, scaling and the decomposition.

A fit never holds the preprocessed table. One pass over the rows after the last step gives their
`Moments`: the means, and a factor F whose cross-products F'F equal those of the centered rows.
Centering and scaling act on those moments, and the SVD of the scaled factor gives the components.
So a change of scaling reads no row, and rows are read again only for their scores.
"""

import warnings
from collections.abc import Collection, Hashable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.arguments import Whole, instance
from pca_core.data.cache import Cache, cached
from pca_core.data.dataset import Dataset, as_dataset, as_frame
from pca_core.data.derived import LabelLike, with_label
from pca_core.data.limits import allows_all_components, check_all_components
from pca_core.errors import InputError
from pca_core.fitting.cleaning import check_features
from pca_core.fitting.meaning import Meaning, horseshoe_meaning, meanings_of, sentence
from pca_core.fitting.methods import fit_methods
from pca_core.fitting.pipeline import FittedRecipe, Projection, explaining, folded_steps, undo
from pca_core.fitting.stages import prepare
from pca_core.jupyter import card
from pca_core.numerics import geometry
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import ROUNDING
from pca_core.numerics.svd import (
    decompose,
    eigenvalues,
    leading_components,
    rounding_level,
    short_products,
    signs,
)
from pca_core.steps.contract import Block, features_named
from pca_core.steps.recipe import DEFAULT, Recipe, long_form
from pca_core.steps.scalings import SCALINGS, Spread
from pca_core.wording import count, listing, percent

# No sentence, finding or chart needs more components than this, unless a user asks for them.
LEADING = 10
# A notebook shows this many.
_SHOWN = 4
# Up to this many operations, all components are as quick as the leading ones.
_SMALL_OPERATIONS = 2e7
# Beyond these, the square of a standard deviation overflows or vanishes.
_LARGEST_SD = 1e153
_SMALLEST_SD = 1e-153


def component_names(size: int) -> list[str]:
    return [f"PC{k}" for k in range(1, size + 1)]


@dataclass(frozen=True, eq=False)
class Components:
    """The components that a fit has computed: all, or the leading ones.

    `vectors` has the eigenvectors as columns. `rank` counts those with any variance, and the set
    `is_complete` if no other has any.
    """

    vectors: Array
    sd: Array
    shares: Array
    rank: int
    is_complete: bool

    def first(self, size: int) -> "Components":
        """Return the set as it would be if no more than `size` had been computed."""
        if size >= len(self.sd):
            return self
        vectors, sd, shares = self.vectors[:, :size], self.sd[:size], self.shares[:size]
        return Components(vectors, sd, shares, min(self.rank, size), self.rank < size)


def unit_factors(recipe: Recipe, columns: Sequence[str]) -> Array:
    """Return each column's factor from the steps that only rescale the moments."""
    units = np.ones(len(columns))
    for k in folded_steps(recipe.pipeline):
        factors = recipe.pipeline[k].multiplier or {}
        with np.errstate(over="ignore", under="ignore"):
            units *= [factors.get(name, 1.0) for name in columns]
    return units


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
        The rows that missing values drop, and where a step had to guess or to depart from its rule.
    """

    def __init__(self, data: Dataset, recipe: Recipe, n_components: int | None = None) -> None:
        self.data = data
        self.recipe = recipe
        self.rows = prepare(data, recipe)
        with explaining(recipe):
            self.moments = self.rows.moments
        self.input_columns = self.rows.cleaned.features
        self.columns = self.rows.features
        self.n_rows = self.moments.count
        self.losses = self.rows.cleaned.losses
        self.notes = (
            *(f"Missing values drop {loss.words}." for loss in self.losses),
            *(note for fitted_step in self.rows.fitted_steps for note in fitted_step.learned.notes),
        )
        self.multiplier = self._find_multiplier()
        if not self.moments.sd.any():
            raise InputError(
                f"Nothing varies: {listing(self.columns)} "
                f"{'is' if len(self.columns) == 1 else 'are'} constant over the "
                f"{count(self.n_rows, 'row')} in the fit. A PCA needs a column that changes."
            )
        # How many components the rows and columns allow, and how many this fit offers.
        degrees_of_freedom = self.n_rows - 1 if recipe.center else self.n_rows
        self.dimensions = min(degrees_of_freedom, len(self.columns))
        self._n_offered = min(self.dimensions, n_components or self.dimensions)
        self._computed: Components | None = None
        # A mirror image of a fit names the components that it flips, and the fit that it came from.
        self.flipped: frozenset[int] = frozenset()
        self._original: Fit | None = None

    @staticmethod
    @cached(12)
    def of(data: Dataset, recipe: Recipe = DEFAULT, n_components: int | None = None) -> "Fit":
        """Return the table's cached fit. Unlike `fit`, this checks no argument and no limit."""
        return Fit(data, recipe, n_components)

    def refit(self, recipe: Recipe) -> "Fit":
        """Return the cached fit of the same table under another recipe."""
        return Fit.of(self.data, recipe)

    @property
    def cache(self) -> Cache:
        return self.data.cache

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit."""
        return self.rows, self.moments, self.multiplier, self._computed

    @property
    def cache_key(self) -> Hashable:
        return self.data, self.recipe, self._n_offered, self.flipped

    @property
    def original(self) -> "Fit":
        """The fit with its own signs, in which each component's largest weight is positive."""
        return self._original or self

    def mirrored(self, components: Collection[int]) -> "Fit":
        """Return the original fit with these components, counted from 0, pointing the other way."""
        return self.original._mirror_image(frozenset(components)) if components else self.original  # noqa: SLF001

    @cached(12)
    def _mirror_image(self, flipped: frozenset[int]) -> "Fit":
        image = copy(self)
        vars(image).update(flipped=flipped, _original=self, _computed=None)
        return image

    def with_label(self, label: LabelLike, argument: str) -> tuple["Fit", str]:
        """Return this fit of a table that has the label, and the label's name there."""
        data, name = with_label(self.data, label, argument)
        if data is self.data:
            return self, name
        return Fit.of(data, self.recipe, self._n_offered).mirrored(self.flipped), name

    def signs(self, size: int) -> Array:
        """Return -1 for each of the first `size` components that is flipped, and else 1."""
        return np.where(np.isin(np.arange(size), list(self.flipped)), -1.0, 1.0)

    # Centering and scaling act on the moments, and read no row.

    def _find_multiplier(self) -> Array:
        """Find the factor that takes each prepared column to its final scale."""
        moments, recipe = self.moments, self.recipe
        for k in folded_steps(recipe.pipeline):
            check_features(self.data, features_named(recipe.pipeline[k]), self.columns)
        units = unit_factors(recipe, self.columns)
        with np.errstate(all="ignore"):
            spread = Spread(
                moments.sd * units,
                lambda: (moments.high - moments.low) * units,
                lambda: self.rows.iqr * units,
            )
            multiplier = units / SCALINGS[recipe.scale].divisors(spread)
            sizes = (moments.sd if recipe.center else moments.magnitude) * multiplier
        too_small = (moments.sd > 0) & (sizes < _SMALLEST_SD)
        beyond = ~(sizes < _LARGEST_SD) | too_small | ~np.isfinite(moments.factor).all(axis=0)
        if beyond.any():
            raise InputError(
                f"The variance of {listing(np.array(self.columns)[beyond])} is too large or too "
                "small for a computer's numbers. Change its unit factor, or standardize."
            )
        if recipe.scale == "robust":
            self._note_quartiles(spread.iqr)
        return np.asarray(multiplier)

    def _note_quartiles(self, iqr: Array) -> None:
        """Note where robust scaling has no interquartile range, or only an estimate of it."""
        flat = (iqr == 0) & (self.moments.sd > 0)
        if flat.any():
            self.notes += (
                "Scaled by the standard deviation, because the middle half of the values is all "
                f"the same: {listing(np.array(self.columns)[flat])}.",
            )
        if (sampled := len(self.rows.positions)) < self.n_rows:
            self.notes += (f"Quartiles are estimated from a sample of {sampled:,} rows.",)

    @property
    def column_sd(self) -> Array:
        """Each column's standard deviation as it enters the PCA."""
        return np.asarray(self.moments.sd * self.multiplier)

    @property
    def column_mean(self) -> Array:
        """Each column's mean in its final scale, before centering."""
        return np.asarray(self.moments.mean * self.multiplier)

    @property
    def column_norms(self) -> Array:
        """The length of each column of the preprocessed table."""
        norms = self.column_sd * np.sqrt(self.n_rows - 1)
        if not self.recipe.center:
            norms = np.hypot(norms, self.column_mean * np.sqrt(self.n_rows))
        return np.asarray(norms)

    @cached_property
    def varying_multiplier(self) -> Array:
        """`multiplier`, with 0 for each constant column."""
        return np.where(self.moments.sd > 0, self.multiplier, 0)

    @property
    def centered_factor(self) -> Array:
        """A matrix with the cross-products of the scaled and centered table."""
        return np.asarray(self.moments.factor * self.varying_multiplier)

    @property
    def factor(self) -> Array:
        """A matrix with the cross-products of the preprocessed table."""
        if self.recipe.center:
            return self.centered_factor
        return np.vstack([self.column_mean * np.sqrt(self.n_rows), self.centered_factor])

    @property
    def _factor_and_scale(self) -> tuple[Array, Array]:
        """`factor` as a matrix times a scale for each column, which spares a copy."""
        if self.recipe.center:
            return self.moments.factor, self.varying_multiplier
        return self.factor, np.ones(len(self.columns))

    # The decomposition.

    def components(self, size: int | None = None) -> Components:
        """Return the first `size` components or more, computing them if need be.

        A small table gives all of its components, and a large one at least the `LEADING` ones.
        Without a `size`, return all or, where that is past the limit, those computed so far.
        """
        allows_all = allows_all_components(self.n_rows, len(self.columns))
        needed = (self._n_offered if allows_all else LEADING) if size is None else size
        wanted, known = max(needed, LEADING), self._computed
        if known is None or len(known.sd) < min(needed, self._n_offered):
            known = self._computed = self._decompose(wanted)
        # What an earlier call computed beyond these must not change what is said of the fit.
        return known.first(wanted) if self._is_large and size is not None else known

    @property
    def _is_large(self) -> bool:
        """Whether the leading components are quicker to compute than all."""
        width = len(self.columns)
        return min(self.n_rows, width) ** 2 * width > _SMALL_OPERATIONS

    def _decompose(self, wanted: int) -> Components:
        """Compute the SVD of `factor`: all of it, or on a large table `wanted` components."""
        if self._original:
            own = self._original.components(wanted)
            return replace(own, vectors=own.vectors * self.signs(len(own.sd)) + 0.0)
        n = self.n_rows
        norms = self.column_norms
        noise = rounding_level(norms, self.moments.magnitude * self.multiplier, n)
        size = min(wanted, self._n_offered) if self._is_large else self._n_offered
        found = None
        if self._is_large and size < self.dimensions:
            found = leading_components(*self._factor_and_scale, noise, size)
        singular, vectors = found or decompose(self.factor, noise, size)
        vectors *= signs(vectors)
        vectors += 0.0  # No weight is to print as -0.
        sd = np.pad(singular / np.sqrt(n - 1), (0, size - len(singular)))
        is_complete = len(singular) < size or size == self.dimensions
        total = np.sum(((singular if is_complete else norms) / singular[0]) ** 2)
        return Components(vectors, sd, (sd / sd[0]) ** 2 / total, len(singular), is_complete)

    @property
    def vectors(self) -> Array:
        """The leading eigenvectors, as columns."""
        return self.components(LEADING).vectors[:, :LEADING]

    @property
    def sd(self) -> Array:
        """The leading components' standard deviations."""
        return self.components(LEADING).sd[:LEADING]

    @property
    def shares(self) -> Array:
        """The leading components' shares of the variance."""
        return self.components(LEADING).shares[:LEADING]

    def share(self, component: int) -> float:
        """Return any component's share of the variance. Components count from 0."""
        return float(self.components(component + 1).shares[component])

    def rank_within(self, size: int) -> int:
        """Count the components with any variance among the first `size`."""
        return min(self.components(size).rank, size)

    @property
    def most_components(self) -> int:
        """The rank if the leading components show it, and otherwise its upper bound."""
        known = self.components(LEADING)
        return known.rank if known.is_complete else self.dimensions

    @cached_property
    def all_shares(self) -> Array:
        """Every component's share. Beyond the leading ones, small shares may be only rounding."""
        known = self.components(LEADING)
        if known.is_complete:
            return known.shares
        matrix, scale = self._factor_and_scale
        values = eigenvalues(short_products(matrix, scale / known.sd[0]))
        return np.append(known.shares, values[len(known.sd) : self.dimensions] / values.sum())

    # Scores, as arrays.

    @property
    def scaling(self) -> Projection:
        """The map that centers and scales prepared rows, which takes no decomposition."""
        origin, offset = self.moments.origin, self.moments.offset
        if not self.recipe.center:
            origin, offset = np.zeros_like(origin), np.zeros_like(offset)
        return Projection(origin, offset, self.multiplier, np.empty((len(self.columns), 0)))

    def projection(self, size: int) -> Projection:
        """Return the map from prepared rows to their first `size` scores."""
        known = self.components(size)
        # Scores beyond the rank, and a constant column's part in any score, are exactly 0.
        live = (self.moments.sd > 0) | (not self.recipe.center)
        vectors = known.vectors[:, :size] * (known.sd[:size] > 0) * live[:, None]
        return replace(self.scaling, vectors=vectors)

    def scale(self, values: Array) -> Array:
        """Center and scale prepared rows."""
        return self.scaling.scale(values)

    @property
    def is_wide(self) -> bool:
        """Whether the fit has more columns than rows."""
        return len(self.columns) > self.n_rows

    @cached(12)
    def _leading_scores(self) -> Array:
        """Score a wide table once: its scores are few, and each pass over it is long."""
        return self.projection(LEADING)(self.rows.take(slice(None)))

    def score_array(self, size: int, which: slice | Array | None = None) -> Array:
        """Return the first `size` scores of all rows or of some; of a Dask table, its sample's."""
        if self.is_wide and size <= LEADING:
            scores = self.original._leading_scores()[:, :size]  # noqa: SLF001
            scores = scores if which is None else scores[which]
            return np.asarray(scores * self.signs(scores.shape[1]) + 0.0)
        project = self.projection(size)
        if which is not None:
            return project(self.rows.take(which))
        return np.vstack([project(values) for values in self.rows.arrays()])

    def _score_factor(self, size: int) -> Array:
        vectors = self.components(size).vectors[:, :size]
        return np.asarray(self.moments.factor @ (vectors * self.varying_multiplier[:, None]))

    @cached_property
    def _leading_score_factor(self) -> Array:
        return self._score_factor(LEADING)

    def score_factor(self, size: int) -> Array:
        """Return a matrix with the cross-products of the first `size` centered scores."""
        if size > LEADING:
            return self._score_factor(size)
        factor = self.original._leading_score_factor[:, :size]  # noqa: SLF001
        return np.asarray(factor * self.signs(factor.shape[1]))

    # The public results.

    def _names(self, n_components: int | None = None) -> list[str]:
        """Check a requested number of components, and return their names; by default, all."""
        most = len(self.components().sd)
        size = most if n_components is None else Whole().checked(n_components, "n_components")
        if size > most:
            raise InputError(f"This fit has {count(most, 'component')}, not {size}.")
        return component_names(size)

    @property
    def rank(self) -> int:
        """How many of the fit's components have any variance."""
        return self.components().rank

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's variance, with divisor n - 1; exactly 0 beyond the rank."""
        return pd.Series(self.components().sd ** 2, self._names(), name="eigenvalue")

    @property
    def explained_variance_ratio(self) -> pd.Series:
        """Each component's share of the variance; without centering, of the sum of squares."""
        return pd.Series(self.components().shares, self._names(), name="share")

    @property
    def column_shares(self) -> pd.Series:
        """Each column's share of the total variance, as it enters the PCA."""
        # Divide first: the squares of very large spreads overflow in their sum.
        variances = (self.column_sd / self.column_sd.max()) ** 2
        return pd.Series(variances / variances.sum(), list(self.columns), name="share")

    @property
    def eigenvectors(self) -> pd.DataFrame:
        """The weights, features by components."""
        return pd.DataFrame(self.components().vectors, list(self.columns), self._names())

    @property
    def loadings(self) -> pd.DataFrame:
        """The weights times each component's standard deviation."""
        return self.eigenvectors * self.components().sd + 0.0

    def scores(self, n_components: int | None = None) -> pd.DataFrame:
        """Rows by components, all of them by default. A Dask table gives a Dask frame."""
        names = self._names(n_components)
        return self.rows.cleaned.score_frame(self.rows, self.projection(len(names)), names)

    def preprocessed(self) -> pd.DataFrame:
        """The table after every step of the recipe; of a Dask table, its sample."""
        table = np.vstack([self.scale(values) for values in self.rows.arrays()])
        if self.recipe.center:
            table[:, self.moments.sd == 0] = 0
        return pd.DataFrame(table, self.rows.index, list(self.columns), copy=False)

    @property
    def fitted_recipe(self) -> FittedRecipe:
        """The fitted steps apart from the table, to be applied to new rows."""
        return FittedRecipe(
            self.recipe,
            self.rows.cleaned.columns,
            self.rows.fitted_steps,
            self.data.subject,
            self.rows.labels.codes,
        )

    def _new_rows(self, frame: pd.DataFrame) -> Block | None:
        """Run new rows through the steps, and warn of those that a missing value leaves out."""
        block = self.fitted_recipe.read(frame)
        if len(lost := frame.index.delete(block.positions)):
            warnings.warn(
                f"The result is NaN for {count(len(lost), 'row')} with a missing value "
                f"({listing(lost)}). To score such rows, fit with a Fill step, ahead of any step "
                "that needs complete rows.",
                stacklevel=3,
            )
        return self.fitted_recipe.apply(block)

    def project(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The scores of new rows, preprocessed with this fit's means, spreads and fills.

        No row is filtered out. One that cannot be scored gets NaN: the first row under
        differences, which follow the frame's order, and a row with a missing value that no step
        fills. A warning counts the latter.
        """
        frame = as_frame(frame, "frame")
        names = self._names()
        scores = np.full((len(frame), len(names)), np.nan)
        if block := self._new_rows(frame):
            scores[block.positions] = self.projection(len(names))(block.values)
        return pd.DataFrame(scores, frame.index, names)

    def t2_and_q(self, values: Array, size: int) -> Array:
        """Return T² and Q of prepared rows, as two rows, for the first `size` components."""
        known, project = self.components(size), self.projection(size)
        scores = project(values)
        residuals = project.scale(values) - scores @ known.vectors[:, :size].T
        return np.array([np.sum((scores / known.sd[:size]) ** 2, 1), np.sum(residuals**2, 1)])

    def q_limit(self, size: int) -> float:
        """Return the limit on Q, or NaN if `size` components leave nothing of the fitted rows."""
        # One more component shows whether these leave anything over.
        known = self.components(size + 1)
        if not known.is_complete:
            factor = self.factor / np.sqrt(self.n_rows - 1)
            return geometry.q_limit_beyond(factor, known.vectors[:, :size])
        return np.nan if size == known.rank else geometry.q_limit(known.sd[size:])

    def distances(self, frame: pd.DataFrame | None = None, *, n_components: int) -> pd.DataFrame:
        """How far each row lies out among the kept components (`t2`), and off them (`q`).

        The rows are the fit's own, or those of `frame` as `project` takes them. `t2_limit` and
        `q_limit` each hold 99% of ordinary rows. `q_limit` is NaN if the components leave nothing
        of the fitted rows over. Of a Dask table, its own rows are its sample.
        """
        size = Whole(1).checked(n_components, "n_components")
        if size > (rank := self.rank_within(size)):
            raise InputError(
                f"This fit has {count(rank, 'component')} with any variance, not {size}."
            )
        n, q_limit = self.n_rows, self.q_limit(size)
        if frame is None:
            index, t2_limit = self.rows.index, geometry.fitted_t2_limit(n, size)
            t2, q = np.hstack([self.t2_and_q(values, size) for values in self.rows.arrays()])
            if np.isnan(q_limit):
                q[:] = 0  # What is left is rounding.
        else:
            frame = as_frame(frame, "frame")
            index, t2_limit = frame.index, geometry.new_t2_limit(n, size)
            t2, q = np.full((2, len(frame)), np.nan)
            if block := self._new_rows(frame):
                t2[block.positions], q[block.positions] = self.t2_and_q(block.values, size)
            if caution := geometry.q_caution(n, len(self.columns)):
                warnings.warn(caution, stacklevel=2)
        return pd.DataFrame({"t2": t2, "t2_limit": t2_limit, "q": q, "q_limit": q_limit}, index)

    def reconstruct(self, n_components: int | None = None) -> pd.DataFrame:
        """The table rebuilt from its leading components, in its original units.

        Raises `InputError` after a step that cannot be undone, such as row normalization.
        """
        rows = self.rows
        size = len(self._names(n_components))
        values = self.score_array(size) @ self.components().vectors[:, :size].T / self.multiplier
        if self.recipe.center:
            values += self.moments.mean
        block = undo(rows.fitted_steps, Block(values, rows.columns, rows.positions, rows.labels))
        table = pd.DataFrame(block.values, rows.index, list(block.columns.names), copy=False)
        return table.dropna(axis=1, how="all")

    # Words.

    def curve(self) -> Meaning | None:
        """Return PC2's meaning if it is only a curve of PC1."""
        return horseshoe_meaning(self)

    @cached(16)
    def meanings(self, components: tuple[int, ...]) -> tuple[Meaning, ...]:
        """Find what these components, counted from 0, mean. One without variance means nothing."""
        size = self.rank_within(max(components) + 1)
        return meanings_of(self, self.components(size).vectors[:, :size], components)

    @property
    def summary(self) -> str:
        """What PC1 and PC2 mean, in a sentence for each."""
        meanings = self.meanings((0, 1))[: self.rank_within(2)]
        return " ".join(
            sentence(k, meaning, self.shares[k], self.share_of)
            for k, meaning in enumerate(meanings)
        )

    @property
    def methods(self) -> str:
        """A paragraph for a paper: the rows and columns, the steps, and PC1 and PC2."""
        return fit_methods(self)

    def describe(self) -> str:
        """The recipe in words, with what its steps made of this table."""
        learned = {each.step: each.describe() for each in self.rows.fitted_steps}
        return long_form(self.recipe, learned)

    @property
    def share_of(self) -> str:
        """What a component's percentage is a share of."""
        # A step may have centered the columns already.
        at_zero = np.all(np.abs(self.moments.mean) <= ROUNDING * self.moments.magnitude)
        return "variance" if self.recipe.center or at_zero else "sum of squares"

    @property
    def has_ordered_columns(self) -> bool:
        """Whether the columns lie along the table's axis, which a step may have replaced."""
        return all(name in self.data.axis for name in self.columns)

    @property
    def notes_beside_title(self) -> tuple[str, ...]:
        """The notes, less the count of dropped rows, which `rows_in_words` gives."""
        return self.notes[1:] if self.losses else self.notes

    @property
    def rows_in_words(self) -> str:
        """The number of rows in the fit, as in `170 of 178 rows`."""
        total = self.data.n_rows
        return count(total, "row") if self.n_rows == total else f"{self.n_rows:,} of {total:,} rows"

    def _title(self) -> str:
        known = self.components()
        extent = f"the first {count(known.rank, 'component')}"
        sizes = f"{count(self.n_rows, 'row')}, {count(len(self.columns), 'column')}"
        sizes += f", rank {known.rank}" if known.is_complete else f", {extent}"
        return f"Fit of {self.data.name} ({self.describe()}): {sizes}"

    def __repr__(self) -> str:
        shares = (f"PC{k} {percent(share)}" for k, share in enumerate(self.shares[:_SHOWN], 1))
        return f"{self._title()}\n{', '.join(shares)}"

    def _repr_html_(self) -> str:
        size = self.rank_within(_SHOWN)
        heaviest = np.abs(self.vectors[:, :size]).argmax(axis=0)
        table = {
            "Eigenvalue": self.sd[:size] ** 2,
            f"Share of the {self.share_of}": [percent(share) for share in self.shares[:size]],
            "Largest weight": [self.columns[j] for j in heaviest],
        }
        return card(
            self._title(), [self.summary, *self.notes], pd.DataFrame(table, component_names(size))
        )


def fit(
    data: Dataset | pd.DataFrame, recipe: Recipe = DEFAULT, *, n_components: int | None = None
) -> Fit:
    """Preprocess a table by a recipe and decompose it. By default: centered, and not scaled.

    With `n_components`, only the leading components are computed, which is far quicker on a large
    table. Their shares stay shares of the whole variance.
    """
    data = checked_arguments(data, recipe)
    if n_components is None:
        rows = prepare(data, recipe)
        check_all_components(rows.count, len(rows.columns))
    else:
        n_components = Whole(1).checked(n_components, "n_components")
    fitted = Fit.of(data, recipe, n_components)
    fitted.components(n_components)
    return fitted


def checked_arguments(data: object, recipe: object) -> Dataset:
    """Check a public function's `data` and `recipe`, and return the table."""
    instance(recipe, Recipe, "recipe", "a Recipe, such as Recipe(steps=[Log()])")
    return as_dataset(data)
