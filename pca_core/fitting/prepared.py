"""The rows that enter a PCA: cleaned, taken through every step, and summarized."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.data.limits import check_cells
from pca_core.errors import InputError
from pca_core.fitting.chain import StepFailed
from pca_core.fitting.cleaning import Cleaned, clean
from pca_core.fitting.selection import check_features
from pca_core.fitting.stages import After, Stage, Start
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import interquartile_range
from pca_core.numerics.moments import Moments, merge, summarize, summarize_table
from pca_core.numerics.positions import as_slice, evenly
from pca_core.steps.contract import Block, Step
from pca_core.steps.fills import FILLS
from pca_core.steps.naming import features_named
from pca_core.steps.recipe import Recipe, changes_for, cleaning

_STAGES = Cache(24)
_PREPARED = Cache(8)
# The size of the numbers is judged from this many rows.
_SIZED_ROWS = 500


@dataclass(frozen=True, eq=False)
class Prepared:
    """The last stage of a recipe, and its moments.

    Two that share a `summary` have factors whose rows correspond.
    """

    stage: Stage
    moments: Moments
    summary: object

    @property
    def cleaned(self) -> Cleaned:
        return self.stage.cleaned

    @property
    def columns(self) -> tuple[str, ...]:
        return self.stage.columns.names

    @property
    def positions(self) -> Array:
        return self.stage.positions

    @cached_property
    def index(self) -> pd.Index:
        return self.cleaned.data.frame.index[as_slice(self.positions)]

    @cached_property
    def stages(self) -> list[After]:
        """The stage after each step, the fill included, from first to last."""
        stages = []
        stage = self.stage
        while isinstance(stage, After):
            stages.append(stage)
            stage = stage.before
        return stages[::-1]

    @property
    def previous(self) -> Array | None:
        """If rows were paired, the position in the table of the row before each."""
        for stage in reversed(self.stages):
            if stage.pairs is not None:
                return np.asarray(stage.before.positions[stage.pairs[1]])
        return None

    @property
    def notes(self) -> list[str]:
        return [note for link in self.stage.chain for note in link.learned.notes]

    def take(self, which: slice | Array) -> Array:
        """Some of the rows, perhaps as a view that must not be changed."""
        return self.stage.read(which).values

    def blocks(self) -> Iterator[Array]:
        return (block.values for block in self.stage.blocks())

    def column(self, j: int) -> Array:
        return np.concatenate([block[:, j] for block in self.blocks()])

    def complete(self, positions: Array) -> Array:
        """Rows of the table by position, with their gaps filled and no other step taken."""
        if self.cleaned.recipe.missing == "drop":
            return self.cleaned.raw(positions)
        return self.stages[0].read(np.searchsorted(self.cleaned.positions, positions)).values

    @cached_property
    def iqr(self) -> Array:
        table = np.empty((len(self.columns), len(self.positions)))
        start = 0
        for block in self.blocks():
            table[:, start : start + len(block)] = block.T
            start += len(block)
        return interquartile_range(table)


def _stage(data: Dataset, chosen: Recipe, steps: tuple[Step, ...]) -> Stage:
    """Cached after each step, so that recipes share the work of their common beginning."""

    def build() -> Stage:
        if not steps:
            return Start(clean(data, chosen))
        before = _stage(data, chosen, steps[:-1])
        check_features(data, features_named(steps[-1]), before.columns.names)
        return After(before, steps[-1])

    return _STAGES.get(data, (chosen, steps), build)


def _block_moments(block: Block) -> Moments:
    return summarize_table(block.values)


def _summarize(stage: Stage) -> Moments:
    if stage.cleaned.data.origin.partitions:
        moments = stage.reduce(_block_moments, merge)
    else:
        shape = stage.count, len(stage.columns)
        moments = summarize(lambda: (block.values for block in stage.blocks()), *shape)
    if not stage.chain:
        return moments
    _, size = stage.sized(evenly(len(stage.positions), _SIZED_ROWS))
    return moments.computed_from(size)


def _narrowed(stage: Stage) -> Prepared | None:
    """Excluding columns needs no new summary, unless it changes the rows or the other columns."""
    cleaned = stage.cleaned
    steps = [link.step for link in stage.chain]
    if cleaned.data.origin.partitions or not all(step.linear for step in steps):
        return None
    recipe = cleaned.recipe.replace(exclude_columns=())
    for wider in _PREPARED.values(cleaned.data):
        if (
            [link.step for link in wider.stage.chain] == steps
            and wider.cleaned.recipe.replace(exclude_columns=()) == recipe
            and np.isin(cleaned.places, wider.cleaned.places).all()
            and np.array_equal(cleaned.positions, wider.cleaned.positions)
            and np.isfinite(wider.moments.factor).all()
        ):
            kept = np.searchsorted(wider.cleaned.places, cleaned.places)
            return Prepared(stage, wider.moments.of_columns(kept), wider.summary)
    return None


def _prepare(data: Dataset, chosen: Recipe, steps: tuple[Step, ...]) -> Prepared:
    stage = _stage(data, chosen, steps)
    if data.origin.partitions:
        # Dask has no limit on cells, but the summary must fit in memory.
        check_cells(min(stage.count, len(stage.columns)), len(stage.columns))
    return _narrowed(stage) or Prepared(stage, _summarize(stage), object())


def folded_steps(pipeline: Sequence[Step]) -> list[int]:
    """Where the steps are that only rescale the summary, and so need no pass over the rows."""
    folded = []
    for k in reversed(range(len(pipeline))):
        if not pipeline[k].linear:
            break
        if pipeline[k].multiplier is not None:
            folded.append(k)
    return folded


def _explained(error: StepFailed, recipe: Recipe, place: int | None) -> InputError:
    """The error with the step's `place` in the pipeline, which is None for the fill."""
    if place is None:
        fills = [key for key, fill in FILLS.items() if fill in (error.instead or ())]
        return InputError(str(error), {"missing": fills[0]} if fills else None)
    pipeline = recipe.pipeline
    message = f"Step {place + 1} of {len(pipeline)}: {error}" if len(pipeline) > 1 else str(error)
    if error.instead is None:
        return InputError(message)
    mended = [*pipeline[:place], *error.instead, *pipeline[place + 1 :]]
    return InputError(message, changes_for(recipe, mended))


def _running(recipe: Recipe) -> list[tuple[int | None, Step]]:
    """The steps that read rows, each with its place in the pipeline. The fill has none."""
    folded = folded_steps(recipe.pipeline)
    running: list[tuple[int | None, Step]] = []
    if recipe.missing != "drop":
        running.append((None, FILLS[recipe.missing]))
    return running + [(k, step) for k, step in enumerate(recipe.pipeline) if k not in folded]


@contextmanager
def explaining(recipe: Recipe) -> Iterator[None]:
    """Turns a step's error into one that names its place in the recipe, and the remedy."""
    try:
        yield
    except StepFailed as error:
        place, _ = _running(recipe)[error.number]
        raise _explained(error, recipe, place) from error.__cause__


def shape_after(data: Dataset, recipe: Recipe) -> tuple[int, int]:
    """The rows and columns that enter the PCA, known before they are summarized."""
    with explaining(recipe):
        stage = _stage(data, cleaning(recipe), tuple(step for _, step in _running(recipe)))
    return stage.count, len(stage.columns)


def prepare(data: Dataset, recipe: Recipe) -> Prepared:
    """Cached by what changes the rows, so that a toggle reads no row again."""
    chosen = cleaning(recipe)
    steps = tuple(step for _, step in _running(recipe))
    with explaining(recipe):
        return _PREPARED.get(data, (chosen, steps), lambda: _prepare(data, chosen, steps))
