"""Takes resampled rows through the steps again, so that each step learns from the resample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from pca_core.data.labels import RowLabels
from pca_core.fitting.pipeline import Link, learn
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
    """Resamples are drawn from `start`, and go through `links`.

    The `held` links learned something from the rows, and keep it.
    """

    start: Stage
    links: tuple[Link, ...]
    held: tuple[Link, ...]

    @property
    def learning(self) -> list[Link]:
        """The links that learn from each resample."""
        return [
            each for each in self.links if each.learned.redo is Redo.AGAIN and each not in self.held
        ]

    def holding_columns(self) -> "Relearning":
        """The same, but every resample keeps the fit's columns."""
        choosing = [link for link in self.learning if link.learned.columns is not None]
        return replace(self, held=(*self.held, *choosing))

    def __call__(self, block: Block) -> Block:
        for link in self.links:
            if link in self.held:
                block = link.apply(block)
            else:
                block = learn(link.step, DrawnRows(block), link.number).apply_to_learned(block)
        return block


def relearning(rows: Stage) -> Relearning:
    """Pairs of rows cannot be formed from a resample, so it is drawn after they are."""
    stages = rows.stages
    first = 0
    for k, stage in enumerate(stages):
        if stage.pairs is not None or stage.link.learned.redo is Redo.TOO_SLOW:
            first = k + 1
    held = tuple(link for link in rows.chain[:first] if link.learned.redo is not Redo.NEEDLESS)
    for stage in stages[first:]:
        if stage.link.learned.redo is Redo.AGAIN:
            return Relearning(stage.before, rows.chain[stage.link.number :], held)
    return Relearning(rows, (), held)
