"""The plan for resampling a fit: how many rounds, on how many rows, and through which steps.

Each resample goes through the steps again, so that they learn from it as they did from the table.

The plan follows from the table's shape and from the work that each step declares. It reads no
clock and no cache, so a seed gives the same resamples on a busy machine as on an idle one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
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
from pca_core.steps.contract import Block, Columns, Redo

T = TypeVar("T")
# Any step takes about this many operations for each cell, besides those that it declares.
_OPERATIONS_PER_CELL = 50
# An operation of a step takes about as long as this many in a matrix product.
_STEPS_SLOWER = 5


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """A resample, with the interface through which a step reads the rows that it learns from."""

    block: Block
    drawn: bool = True

    @property
    def columns(self) -> Columns:
        return self.block.columns

    @property
    def labels(self) -> RowLabels:
        return self.block.labels

    @property
    def count(self) -> int:
        return len(self.block.values)

    def reduce(self, each: Callable[[Block], T], join: Callable[[list[T]], T]) -> T:
        return join([each(self.block)])

    def sample(self) -> Block:
        return self.block

    def whole(self) -> Block:
        return self.block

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
            each
            for each in self.fitted_steps
            if each.learned.redo is Redo.AGAIN and each not in self.held
        ]

    @property
    def shifts_only(self) -> bool:
        """Whether no step learns more from a resample than a shift of the columns."""
        return all(each.step.linear for each in self.learning)

    def holding_columns(self) -> "Relearning":
        """Hold the steps that choose columns too, so that every resample has the fit's columns."""
        choosing = [
            fitted_step for fitted_step in self.learning if fitted_step.learned.columns is not None
        ]
        return replace(self, held=(*self.held, *choosing))

    def __call__(self, block: Block) -> Block:
        for fitted_step in self.fitted_steps:
            if fitted_step in self.held:
                block = fitted_step.apply(block)
            else:
                block = learn(
                    fitted_step.step, DrawnRows(block), fitted_step.number
                ).apply_to_learned(block)
        return block


def relearning(rows: Stage, drawn: int) -> Relearning:
    """Find the steps that a resample of `drawn` rows can redo.

    They are those after the last step that pairs rows, or that is too much work to learn again.
    """
    stages = rows.stages
    first = 0
    for k, stage in enumerate(stages):
        each = stage.fitted_step
        learns = each.learned.redo is Redo.AGAIN
        is_costly = learns and each.step.operations(drawn, len(each.given)) > MAX_STEP_WORK
        if stage.pairs is not None or is_costly:
            first = k + 1
    held = tuple(
        fitted_step
        for fitted_step in rows.fitted_steps[:first]
        if fitted_step.learned.redo is not Redo.NEEDLESS
    )
    for stage in stages[first:]:
        if stage.fitted_step.learned.redo is Redo.AGAIN:
            return Relearning(stage.before, rows.fitted_steps[stage.fitted_step.number :], held)
    return Relearning(rows, (), held)


class Pool:
    """The rows that resamples are drawn from: all of a fit's, or a sample of a long table's.

    `n_reused` counts the resamples in which a step could not learn, and kept what it had learned.
    """

    def __init__(self, rows: Stage, steps: Relearning, which: Array) -> None:
        self.prepared = rows.read(which)
        self.design = design_of(rows).take(which)
        self.n_reused = 0
        self._steps = steps
        self._before_steps = steps.start.read(which) if steps.learning else None

    def redo_steps(self, drawn: Array) -> Block:
        """Take the drawn rows through the steps, as if they were the whole table."""
        if self._before_steps is not None:
            try:
                return self._steps(self._before_steps.pick(drawn))
            except InputError:
                self.n_reused += 1
        return self.prepared.pick(drawn)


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
