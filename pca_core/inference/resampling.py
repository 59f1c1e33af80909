"""The plan for resampling a fit: how many rounds, on how many rows, and through which steps.

Each resample goes through the steps again, so that they learn from it as they did from the table.

The plan follows from the table's shape and from the work that each step declares. It reads no
clock and no cache, so a seed gives the same resamples on a busy machine as on an idle one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from pca_core.data import limits
from pca_core.data.labels import RowLabels
from pca_core.data.limits import MAX_STEP_WORK
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.fitting.pipeline import FittedStep, learn
from pca_core.fitting.stages import Stage, design_of
from pca_core.numerics.arrays import Array
from pca_core.numerics.svd import LANCZOS_ORDER
from pca_core.steps.contract import Block, Columns

T = TypeVar("T")
# Any step takes about this many operations for each cell, besides those that it declares.
_OPERATIONS_PER_CELL = 50
# An operation of a step takes about as long as this many in a matrix product.
_STEPS_SLOWER = 5


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """A resample, with the interface through which a step reads the rows that it learns from.

    `block` holds each drawn row once, and `draws` has the index in it of each draw. A resample has
    only about 63% of the table's rows, and to transform a row once is enough.
    """

    block: Block
    draws: Array
    drawn: bool = True

    @cached_property
    def _repeated(self) -> Block:
        return self.block.pick(self.draws)

    @property
    def columns(self) -> Columns:
        return self.block.columns

    @property
    def labels(self) -> RowLabels:
        return self.block.labels

    @property
    def count(self) -> int:
        return len(self.draws)

    def reduce(self, each: Callable[[Block], T], join: Callable[[list[T]], T]) -> T:
        return join([each(self._repeated)])

    def sample(self) -> Block:
        return self._repeated

    def whole(self) -> Block:
        return self._repeated

    def order(self, by: str | None) -> Array:
        raise NotImplementedError("Rows are resampled only after they were paired.")


@dataclass(frozen=True, eq=False)
class Relearning:
    """The steps that a resample goes through, and the stage `start` whose rows it is drawn from.

    The steps in `held` keep what they learned from the whole table.
    """

    start: Stage
    fitted_steps: tuple[FittedStep, ...]
    held: tuple[FittedStep, ...]

    @property
    def learning(self) -> list[FittedStep]:
        """The steps that learn from each resample."""
        return [
            each for each in self.fitted_steps if each.learned.from_rows and each not in self.held
        ]

    @property
    def shifts_only(self) -> bool:
        """Whether no step learns more from a resample than a shift of the columns."""
        return all(each.step.linear for each in self.learning)

    def holding_columns(self) -> "Relearning":
        """Hold the steps that choose columns too, so that every resample has the fit's columns."""
        choosing = [each for each in self.learning if each.learned.columns is not None]
        return replace(self, held=(*self.held, *choosing))

    def __call__(self, rows: DrawnRows) -> DrawnRows:
        for each in self.fitted_steps:
            relearned = None if each in self.held else learn(each.step, rows, each.number)
            if relearned and relearned.learned.values is not None:
                values = np.empty((len(rows.block.values), len(relearned.columns)))
                values[rows.draws] = relearned.learned.values
                block = replace(rows.block, values=values, columns=relearned.columns)
            else:
                block = (relearned or each).apply(rows.block)
            rows = DrawnRows(block, rows.draws)
        return rows


def relearning(rows: Stage, drawn: int) -> Relearning:
    """Find the steps that a resample of `drawn` rows can redo.

    They are those after the last step that pairs rows, or that is too much work to learn again.
    """
    stages = rows.stages
    first = 0
    for k, stage in enumerate(stages):
        each = stage.fitted_step
        is_costly = each.step.operations(drawn, len(each.given)) > MAX_STEP_WORK
        if stage.pairs is not None or (each.learned.from_rows and is_costly):
            first = k + 1
    held = tuple(each for each in rows.fitted_steps[:first] if each.learned.from_rows)
    for stage in stages[first:]:
        if stage.fitted_step.learned.from_rows:
            return Relearning(stage.before, rows.fitted_steps[stage.fitted_step.number :], held)
    return Relearning(rows, (), held)


def _row_major(block: Block) -> Block:
    """Store a block row by row, so that drawing its rows is several times faster."""
    return replace(block, values=np.ascontiguousarray(block.values))


class Pool:
    """The rows that resamples are drawn from: all of a fit's, or a sample of a long table's.

    `n_reused` counts the resamples in which a step could not learn, and kept what it had learned.
    """

    def __init__(self, rows: Stage, steps: Relearning, which: Array) -> None:
        self.prepared = rows.read(which)
        self.design = design_of(rows).take(which)
        self.n_reused = 0
        self._steps = steps
        self._before_steps = _row_major(steps.start.read(which)) if steps.learning else None

    def redo_steps(self, drawn: Array) -> DrawnRows:
        """Take the drawn rows through the steps, as if they were the whole table."""
        distinct, draws = np.unique(drawn, return_inverse=True)
        if self._before_steps is not None:
            try:
                return self._steps(DrawnRows(self._before_steps.pick(distinct), draws))
            except InputError:
                self.n_reused += 1
        return DrawnRows(self.prepared.pick(distinct), draws)


@dataclass(frozen=True, eq=False)
class Plan:
    """The work that the bootstrap and parallel analysis of one fit will do.

    Attributes
    ----------
    steps : what each resample goes through, and which steps are held fixed
    is_long : whether the table has too many rows for every resample to draw them all
    subsample : how many rows stand in for a long table; of a short one, all
    pool : how many rows are held in memory to draw from
    resamples, shuffles : the rounds of the bootstrap, and of parallel analysis
    quick_bootstrap, quick_shuffles : whether each is little enough work to run unasked
    """

    steps: Relearning
    is_long: bool
    subsample: int
    pool: int
    resamples: int
    shuffles: int
    quick_bootstrap: bool
    quick_shuffles: bool


def _decomposing(rows: int, columns: int) -> float:
    """Estimate the operations that it takes to decompose a table of this shape."""
    small = min(rows, columns)
    # The cross-products and some passes over the cells, then the eigensolver.
    return rows * columns * (small + 150) + 12 * min(small, LANCZOS_ORDER) ** 3


def _preprocessing(steps: Relearning, rows: int) -> float:
    """Estimate the operations that it takes to redo the steps on so many rows."""
    operations = sum(each.step.operations(rows, len(each.given)) for each in steps.learning)
    if not steps.shifts_only:
        cells = rows * len(steps.start.columns)
        operations += _OPERATIONS_PER_CELL * cells * len(steps.fitted_steps)
    return max(operations, 1)


def plan(fitted: Fit) -> Plan:
    """Plan the resampling of a fit, within the limits on work in `data.limits`."""
    n, at_hand, width = fitted.n_rows, len(fitted.rows.positions), len(fitted.columns)
    subsample = min(at_hand, max(limits.SUBSAMPLE_ROWS, 4 * width))
    steps = relearning(fitted.rows, subsample)
    widest = max(width, len(steps.start.columns))
    pool = min(at_hand, max(limits.POOL_CELLS // widest, 2 * subsample))
    affordable = limits.FULL_RESAMPLE_WORK if steps.shifts_only else limits.FULL_RELEARNING_WORK
    is_long = n > pool or (n > subsample and _decomposing(n, width) > affordable)
    if is_long:
        steps = steps.holding_columns()

    drawn = subsample if is_long else n
    decomposing, preprocessing = _decomposing(drawn, width), _preprocessing(steps, drawn)
    wanted = max(limits.BOOTSTRAP_WORK / decomposing, limits.ENOUGH_RESAMPLES)
    allowed = min(
        limits.MAX_DECOMPOSING_WORK / decomposing, limits.MAX_PREPROCESSING_WORK / preprocessing
    )
    resamples = int(np.clip(min(wanted, allowed), limits.FEWEST_ROUNDS, limits.MAX_RESAMPLES))
    work = resamples * (decomposing + _STEPS_SLOWER * preprocessing)
    shuffles = limits.SHUFFLING_WORK / _decomposing(subsample, width)
    return Plan(
        steps,
        is_long,
        subsample,
        pool,
        resamples,
        shuffles=int(np.clip(shuffles, limits.FEWEST_ROUNDS, limits.MAX_SHUFFLES)),
        quick_bootstrap=work <= limits.UNASKED_WORK,
        quick_shuffles=shuffles >= limits.FEWEST_ROUNDS,
    )
