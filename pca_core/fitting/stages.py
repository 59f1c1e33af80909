"""A table's rows at each stage of a recipe.

`prepare` builds a chain: `Cleaned` is the rows after cleaning, and each `AfterStep` is the stage
before it with one more fitted step. A stage computes its rows on demand, a block at a time, so a
long table is never copied for each step. Stages are cached, and recipes that begin alike share
theirs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pca_core.data.cache import Cache, cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import positions_in
from pca_core.data.labels import RowLabels, variable
from pca_core.data.limits import check_cells
from pca_core.data.partitions import NOT_ON_DASK, Partitions
from pca_core.errors import InputError
from pca_core.fitting import dask_rows
from pca_core.fitting.cleaning import (
    Loss,
    TooFewCompleteRows,
    check_enough_rows,
    check_features,
    choose_columns,
    choose_rows,
    labels_under,
    read_features,
    read_frame,
    row_order,
    worst_group_loss,
)
from pca_core.fitting.pipeline import (
    FittedStep,
    Projection,
    StepFailed,
    check_order,
    explaining,
    learn,
    neighbors,
    running_steps,
)
from pca_core.numerics.arrays import Array, as_slice, block_slices, sample_rows
from pca_core.numerics.design import Design
from pca_core.numerics.moments import (
    Moments,
    Profile,
    interquartile_range,
    join_profiles,
    merge,
    profile,
    summarize,
    summarize_table,
)
from pca_core.progress import checkpoint
from pca_core.steps.contract import (
    Block,
    Columns,
    Family,
    NeedsAllRows,
    Step,
    features_named,
    labels_needed,
)
from pca_core.steps.fills import Fill
from pca_core.steps.recipe import (
    Recipe,
    choosing,
    fillable,
    pipeline_arguments,
    plain_fill,
    with_fill,
)
from pca_core.wording import capitalized, count

T = TypeVar("T")
# The result of a step is kept if it has at most this many cells.
STORED_CELLS = 1_000_000
# Of a longer chain every so many steps are kept too, or each would run all those before it.
_STORED_EVERY = 8
# The size of the numbers is judged from this many rows.
_SIZED_ROWS = 500


class Stage(ABC):
    """The rows at one point of a recipe: the `Rows` that the next step, or the PCA, is given.

    `positions` locates them in the table. Of a Dask table, `count`, `reduce` and `moments` cover
    all rows, and everything else its sample.
    """

    columns: Columns
    positions: Array
    count: int
    fitted_steps: tuple[FittedStep, ...] = ()

    # A stage holds no reference to itself, so that it is freed as soon as the cache drops it.

    @property
    @abstractmethod
    def cleaned(self) -> "Cleaned":
        """The first stage."""

    @property
    def stages(self) -> tuple["AfterStep", ...]:
        """The stage after each step, up to this one."""
        return ()

    @abstractmethod
    def read(self, which: slice | Array) -> Block:
        """Compute some of the rows."""

    @property
    def cache(self) -> Cache:
        return self.cleaned.data.cache

    @property
    def labels(self) -> RowLabels:
        return labels_under(self.cleaned.data, self.cleaned.recipe)

    @property
    def features(self) -> tuple[str, ...]:
        return self.columns.names

    @cached_property
    def index(self) -> pd.Index:
        return self.cleaned.data.frame.index[as_slice(self.positions)]

    @property
    def drawn(self) -> bool:
        """Whether the table is itself a sample, drawn from a longer one."""
        return self.cleaned.data.drawn_from is not None

    @property
    def previous(self) -> Array | None:
        """The position in the table of the row before each, if a step paired the rows."""
        for stage in reversed(self.stages):
            if stage.pairs is not None:
                return np.asarray(stage.before.positions[stage.pairs[1]])
        return None

    def take(self, which: slice | Array) -> Array:
        """Return some rows' values, perhaps as a view that must not be changed."""
        return self.read(which).values

    def blocks(self) -> Iterator[Block]:
        width = max(len(self.columns), len(self.cleaned.columns))
        return (self.read(some) for some in block_slices(len(self.positions), width))

    def arrays(self) -> Iterator[Array]:
        return (block.values for block in self.blocks())

    def column(self, j: int) -> Array:
        return np.concatenate([values[:, j] for values in self.arrays()])

    def complete(self, positions: Array) -> Array:
        """Read rows of the table by position, with missing values filled and no other step run."""
        cleaned = self.cleaned
        steps = [fitted_step.step for fitted_step in self.fitted_steps]
        fill = plain_fill(steps)
        if not (fill and cleaned.had_missing):
            return cleaned.raw(positions)
        filled = _stage(cleaned.data, fillable(cleaned.recipe, steps), fill)
        return filled.take(np.searchsorted(cleaned.positions, positions))

    def reduce(self, each: Callable[[Block], T], join: Callable[[list[T]], T]) -> T:
        """Apply `each` to every block of rows, and `join` the results."""
        return self.cleaned.reduce_stage(self, each, join)

    def sample(self) -> Block:
        """Return the rows in memory: all of them, or a Dask table's sample."""
        return self.read(slice(None))

    def whole(self) -> Block:
        """Return all rows at once, which a Dask table refuses."""
        self.cleaned.require_all_rows()
        return self.sample()

    def order(self, by: str | None) -> Array:
        self.cleaned.require_all_rows()
        return row_order(self.cleaned.data, self.labels, by, self.cleaned.chosen)

    @property
    def moments(self) -> Moments:
        return _moments(self)

    @cached_property
    def iqr(self) -> Array:
        table = np.empty((len(self.columns), len(self.positions)))
        start = 0
        for values in self.arrays():
            table[:, start : start + len(values)] = values.T
            start += len(values)
        return interquartile_range(table.T, overwrite=True)


def shared_rows(a: Stage, b: Stage) -> tuple[Array, Array]:
    """Find the rows that both stages have, as indices into each one's own rows."""
    # The last entry is for the position -1, of a row that B's table lacks.
    index = np.full(len(b.cleaned.data.frame) + 1, -1)
    index[b.positions] = np.arange(len(b.positions))
    in_b = index[positions_in(b.cleaned.data, a.cleaned.data, a.positions)]
    return np.flatnonzero(in_b >= 0), in_b[in_b >= 0]


def _largest(values: Array) -> Array:
    """Return each column's largest magnitude, ignoring missing values."""
    high, low = (end.reduce(values, axis=0, initial=0.0) for end in (np.fmax, np.fmin))
    return np.asarray(np.maximum(high, -low))


class Cleaned(Stage):
    """The first stage: the rows and columns that a recipe keeps, with any missing values to fill.

    `column_indices` locates the columns among the table's features. `chosen` marks the rows before
    incomplete ones were dropped, and `n_chosen` counts them. Later stages leave every pass over all
    rows to this one, so that only it differs between a table in memory and one on Dask.
    """

    column_indices: Array
    n_chosen: int
    had_missing: bool

    def __init__(self, data: Dataset, recipe: Recipe) -> None:
        check_features(data, recipe.exclude_columns, data.labels)
        if isinstance(recipe.missing_codes, Mapping):
            check_features(data, recipe.missing_codes, data.labels)
        self.data = data
        self.recipe = recipe
        self.columns = Columns(data.features, data.numbers.along(data.ordered))
        self.column_indices = np.arange(len(self.columns))
        self._clean()

    @property
    def cleaned(self) -> "Cleaned":
        return self

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit."""
        return self.data, self.positions, self.chosen, self.columns, self.column_indices

    def _keep_columns(self, profile_all: Callable[[], Profile]) -> None:
        column_indices = choose_columns(self.data, self.recipe, profile_all)
        if len(column_indices) < len(self.column_indices):
            self.column_indices = column_indices
            self.columns = self.columns.pick(column_indices)

    def _clean(self) -> None:
        self.chosen = choose_rows(self.data, self.recipe)
        self.positions = np.flatnonzero(self.chosen)
        self.n_chosen = len(self.positions)
        check_enough_rows(self.n_chosen, self.n_chosen, self.columns, self.data.numbers.n_missing)
        self._keep_columns(lambda: join_profiles([profile(each) for each in self.arrays()]))
        n_missing = np.zeros(len(self.column_indices), int)
        if self.recipe.missing_codes or self.data.numbers.n_missing[self.column_indices].any():
            complete = []
            for values in self.arrays():
                empty = np.isnan(values)
                n_missing += empty.sum(axis=0)
                complete.append(~empty.any(axis=1))
            if not self.recipe.fills_missing:
                self.positions = self.positions[np.concatenate(complete)]
        self.count = len(self.positions)
        self.had_missing = bool(n_missing.any())
        check_enough_rows(self.count, self.n_chosen, self.columns, n_missing)

    @cached_property
    def losses(self) -> tuple[Loss, ...]:
        """The rows that missing values drop, if any: in all, then in the group hit hardest.

        Of a Dask table only the total is known.
        """
        total = Loss(self.n_chosen - self.count, self.n_chosen)
        if not total.lost:
            return ()
        if self.data.on_dask:
            return (total,)
        chosen = np.flatnonzero(self.chosen)
        worst = worst_group_loss(self.data, self.labels, chosen, self.positions, total)
        return (total, worst) if worst else (total,)

    def raw(self, positions: Array) -> Array:
        """Read any rows of the table in the chosen columns, with missing values as NaN."""
        return read_features(self.data, self.recipe, self.columns, self.column_indices, positions)

    def read(self, which: slice | Array) -> Block:
        checkpoint()
        positions = self.positions[which]
        return Block(self.raw(positions), self.columns, positions, self.labels)

    def require_all_rows(self) -> None:
        """Raise `NeedsAllRows` if the rows cannot all be held in memory."""

    def reduce_stage(
        self, stage: Stage, each: Callable[[Block], T], join: Callable[[list[T]], T]
    ) -> T:
        return join([each(block) for block in stage.blocks()])

    def summarize_stage(self, stage: Stage) -> Moments:
        return summarize(stage.arrays, stage.count, len(stage.columns))

    def score_frame(self, stage: Stage, projection: Projection, names: list[str]) -> Any:
        scores = np.vstack([projection(values) for values in stage.arrays()])
        return pd.DataFrame(scores, stage.index, names, copy=False)


def _block_moments(block: Block) -> Moments:
    return summarize_table(block.values)


class CleanedOnDask(Cleaned):
    """The first stage of a Dask table, whose partitions each go through the steps on their own."""

    def __init__(self, data: Dataset, recipe: Recipe, partitions: Partitions) -> None:
        self._partitions = partitions
        super().__init__(data, recipe)

    def _clean(self) -> None:
        data, recipe, frame = self.data, self.recipe, self._partitions.frame
        if recipe.exclude_rows:
            raise InputError(f"Excluding rows by name {NOT_ON_DASK}", {"exclude_rows": ()})
        for label in recipe.keep_rows:
            data.row_labels.column(label)

        @cache
        def profile_all() -> Profile:
            return dask_rows.profile_partitions(
                frame, choosing(recipe, keeps_missing=True), self.columns, self.labels.codes
            )

        self.n_chosen = data.n_rows
        n_missing = data.numbers.n_missing
        if recipe.keep_rows or recipe.missing_codes:
            self.n_chosen = profile_all().rows
            n_missing = self.n_chosen - profile_all().counts
        self._keep_columns(profile_all)
        self.had_missing = bool(n_missing[self.column_indices].any())
        self.count = self.n_chosen
        if self.had_missing and not recipe.fills_missing:
            self.count = dask_rows.profile_partitions(
                frame, recipe, self.columns, self.labels.codes
            ).rows
        check_enough_rows(self.count, self.n_chosen, self.columns, n_missing[self.column_indices])
        self.positions = read_frame(recipe, self.columns, self.labels.codes, data.frame).positions
        if len(self.positions) < 2:
            raise InputError(
                "The recipe keeps so few rows that the sample of this Dask table misses them. "
                "Save those rows as a table of their own."
            )
        self.chosen = choose_rows(data, recipe)

    @staticmethod
    def _plan(stage: Stage) -> dask_rows.Plan:
        return dask_rows.Plan(
            stage.cleaned.recipe, stage.cleaned.columns, stage.labels.codes, stage.fitted_steps
        )

    def require_all_rows(self) -> None:
        raise NeedsAllRows

    def reduce_stage(
        self, stage: Stage, each: Callable[[Block], T], join: Callable[[list[T]], T]
    ) -> T:
        return dask_rows.reduce_partitions(self._partitions.frame, self._plan(stage), each, join)

    def summarize_stage(self, stage: Stage) -> Moments:
        # Dask has no limit on cells, but the summary must fit in memory.
        check_cells(min(stage.count, len(stage.columns)), len(stage.columns))
        return stage.reduce(_block_moments, merge)

    def score_frame(self, stage: Stage, projection: Projection, names: list[str]) -> Any:
        return dask_rows.score_partitions(self._partitions, self._plan(stage), projection, names)

    def joint_moments(self, sides: list[tuple[Stage, Projection]]) -> Moments | None:
        """Summarize two stages' scores side by side, over the rows that both have."""
        plans = [(self._plan(stage), projection) for stage, projection in sides]
        return dask_rows.summarize_joint_scores(self._partitions.frame, plans)


class AfterStep(Stage):
    """The rows of `before`, after one more step.

    If the step pairs rows, `pairs` says where in `before` each row is, and the one before it.
    """

    def __init__(self, before: Stage, step: Step) -> None:
        self.before = before
        self._cleaned = before.cleaned
        self._earlier = before.stages
        self.fitted_step = learn(step, before, len(before.fitted_steps))
        self.fitted_steps = (*before.fitted_steps, self.fitted_step)
        self.columns = self.fitted_step.columns
        self.pairs = self._pair_rows()
        self.positions = before.positions if self.pairs is None else before.positions[self.pairs[0]]
        self.count = before.count if self.pairs is None else len(self.positions)
        # The size of the numbers that each column was computed from, once `_sizes` has found it.
        self.sizes: Array | None = None
        # What is slow to compute stays with the stage. Other values are cached, and may go.
        self.values = self.fitted_step.learned.values
        if self.values is None and step.operations(before.count, len(before.columns)):
            self.values = self.compute(slice(None)).values
        self.is_cached = self.values is None and (
            len(self.positions) * len(self.columns) <= STORED_CELLS
            # A paired row reads two, which would double the work with each such step.
            or self.pairs is not None
            or len(self.stages) % _STORED_EVERY == 0
        )
        if self.is_cached:
            _cached_values(self)

    @property
    def cleaned(self) -> Cleaned:
        return self._cleaned

    @property
    def stages(self) -> tuple["AfterStep", ...]:
        return (*self._earlier, self)

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit."""
        return self.before, self.fitted_step, self.positions, self.pairs, self.values, self.sizes

    def _pair_rows(self) -> tuple[Array, Array] | None:
        if self.fitted_step.learned.order is None:
            return None
        pairs = neighbors(
            self.fitted_step.learned.order, self.before.positions, len(self.labels.frame)
        )
        if len(pairs[0]) < 2:
            also = " or two subjects" if self.cleaned.data.subject else ""
            raise StepFailed(
                f"{capitalized(self.fitted_step.describe())} never span a dropped row{also}, and "
                f"that leaves {count(len(pairs[0]), 'pair')} of neighboring rows. A PCA needs two: "
                "fill the missing values, or keep more rows.",
                self.fitted_step.number,
            )
        return pairs

    def _given(self, which: slice | Array) -> Block:
        if self.pairs is None:
            return self.before.read(which)
        later, earlier = self.pairs
        return replace(self.before.read(later[which]), previous=self.before.read(earlier[which]))

    def read(self, which: slice | Array) -> Block:
        checkpoint()
        values = _cached_values(self) if self.is_cached else self.values
        if values is None:
            return self.compute(which)
        return Block(values[which], self.columns, self.positions[which], self.labels)

    def compute(self, which: slice | Array) -> Block:
        """Apply the step to some rows, whether or not their values are known."""
        given = self._given(which)
        try:
            return self.fitted_step.apply(given)
        except StepFailed:
            # The message must count the faults in all rows, not in this block.
            self.fitted_step.apply(self._given(slice(None)))
            raise


@cached(6)
def _cached_values(stage: AfterStep) -> Array:
    """Compute all rows of a stage, after those of the earlier stages that the cache has lost."""
    known = {each for (each,), _ in stage.cache.items(_cached_values)}
    earlier = takewhile(
        lambda each: each not in known and each.values is None, stage.stages[-2::-1]
    )
    # Oldest first, so that a long chain is a loop and no deep recursion.
    for each in reversed(list(earlier)):
        if each.is_cached:
            _cached_values(each)
    return stage.compute(slice(None)).values


def _sizes(last: Stage) -> Array:
    """Find the size of the numbers that each column was computed from, which sets its rounding."""

    def some_rows(stage: Stage) -> Block:
        return stage.read(as_slice(sample_rows(len(stage.positions), _SIZED_ROWS)))

    known = [stage for stage in last.stages if stage.sizes is not None]
    if known and known[-1] is last:
        return np.asarray(known[-1].sizes)
    block = some_rows(known[-1] if known else last.cleaned)
    sizes = np.asarray(known[-1].sizes) if known else _largest(block.values)
    for stage in last.stages[len(known) :]:
        given = block
        is_stored = stage.is_cached or stage.values is not None
        block = some_rows(stage) if is_stored else stage.fitted_step.apply(given)
        with np.errstate(over="ignore"):
            sizes = stage.sizes = stage.fitted_step.learned.size(
                sizes, _largest(given.values), _largest(block.values)
            )
    return sizes


@cached(8)
def _moments(stage: Stage) -> Moments:
    """Summarize a stage in one pass. Scaling only rescales this, so a toggle reads no row."""
    moments = stage.cleaned.summarize_stage(stage)
    if not stage.fitted_steps:
        return moments
    return moments.computed_from(_sizes(stage))


@cached(24)
def _cleaned(data: Dataset, chosen: Recipe) -> Cleaned:
    partitions = data.partitions
    return CleanedOnDask(data, chosen, partitions) if partitions else Cleaned(data, chosen)


@cached(128)
def _after(before: Stage, step: Step) -> Stage:
    check_features(before.cleaned.data, features_named(step), before.features)
    return AfterStep(before, step)


def _stage(data: Dataset, chosen: Recipe, steps: tuple[Step, ...]) -> Stage:
    """Return the stage that follows the given steps.

    Cached after each step, so that recipes share the work of their common beginning.
    """
    stage: Stage = _cleaned(data, chosen)
    for step in steps:
        stage = _after(stage, step)
    return stage


def prepare(data: Dataset, recipe: Recipe) -> Stage:
    """Clean the table and fit the recipe's steps, up to where centering and scaling begin."""
    chosen = choosing(recipe, recipe.fills_missing)
    try:
        cleaned = _cleaned(data, chosen)
    except TooFewCompleteRows as error:
        filling = with_fill(recipe, Fill()).pipeline
        raise TooFewCompleteRows(str(error), pipeline_arguments(recipe, filling)) from None
    check_order(recipe, cleaned.had_missing)
    with explaining(recipe):
        return _stage(data, chosen, tuple(step for _, step in running_steps(recipe)))


def design_at(data: Dataset, positions: Array, steps: Iterable[Step] = ()) -> Design:
    """Return the design of some of a table's rows, after these steps."""
    subjects = data.subjects(positions)
    if subjects is None:
        return Design(len(positions))
    design = Design.of(subjects, data.subject)
    effects = (step for step in steps if step.family is Family.EFFECTS)
    for name in (name for step in effects for name in labels_needed(step)):
        by = variable(data.row_labels, name, positions)
        if by.levels is not None and design.take(by.known).names_subjects(by.values):
            return replace(design, removed=True)
    return design


def design_of(rows: Stage) -> Design:
    """Return the design of a stage: its subjects, and whether a step removed their means."""
    return design_at(rows.cleaned.data, rows.positions, (each.step for each in rows.fitted_steps))
