"""Takes resampled rows through the steps again, so that each step learns from the resample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from pca_core.data.labels import RowLabels
from pca_core.fitting.pipeline import FittedStep, learn
from pca_core.fitting.stages import Stage
from pca_core.numerics.arrays import Array
from pca_core.steps.contract import Block, Columns, Redo

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """A resample, as a step learns from it."""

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
    """Resamples are drawn from `start`, and go through `fitted_steps`.

    The `held` fitted_steps learned something from the rows, and keep it.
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

    def holding_columns(self) -> "Relearning":
        """The same, but every resample keeps the fit's columns."""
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


def relearning(rows: Stage) -> Relearning:
    """Pairs of rows cannot be formed from a resample, so it is drawn after they are."""
    stages = rows.stages
    first = 0
    for k, stage in enumerate(stages):
        if stage.pairs is not None or stage.fitted_step.learned.redo is Redo.TOO_SLOW:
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
