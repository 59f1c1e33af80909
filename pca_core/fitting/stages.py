"""A table's rows after each step. They are computed on demand, a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pca_core.data.labels import RowLabels
from pca_core.fitting.chain import Link, StepFailed, learn, neighbors
from pca_core.fitting.cleaning import Cleaned
from pca_core.fitting.dask_rows import Plan, reduce_partitions
from pca_core.fitting.selection import row_order
from pca_core.numerics.arrays import Array
from pca_core.numerics.positions import block_slices
from pca_core.steps.contract import Block, Columns, NeedsAllRows, Step
from pca_core.wording import capitalized, count

T = TypeVar("T")
# The result of a step is kept if it has at most this many cells.
STORED_CELLS = 1_000_000


class Stage(ABC):
    """The rows at one point of a recipe, as the next step learns from them.

    `positions` locates them in the table. Of a Dask table, only `reduce` sees all rows, and
    everything else its sample.
    """

    cleaned: Cleaned
    columns: Columns
    positions: Array
    chain: tuple[Link, ...]

    @abstractmethod
    def read(self, which: slice | Array) -> Block:
        """Some of the rows."""

    @abstractmethod
    def sized(self, which: Array) -> tuple[Block, Array]:
        """Those, and for each column the size of the numbers that it was computed from."""

    @property
    def labels(self) -> RowLabels:
        return self.cleaned.data.row_labels

    @property
    def count(self) -> int:
        return self.cleaned.count if self.cleaned.data.origin.partitions else len(self.positions)

    @property
    def drawn(self) -> bool:
        return self.cleaned.data.origin.drawn_from is not None

    def blocks(self) -> Iterator[Block]:
        width = max(len(self.columns), len(self.cleaned.columns))
        return (self.read(some) for some in block_slices(len(self.positions), width))

    def reduce(self, each: Callable[[Block], T], join: Callable[[list[T]], T]) -> T:
        if partitions := self.cleaned.data.origin.partitions:
            return reduce_partitions(partitions.frame, self.plan, each, join)
        return join([each(block) for block in self.blocks()])

    @property
    def plan(self) -> Plan:
        return Plan(self.cleaned.recipe, self.cleaned.columns, self.chain)

    def sample(self) -> Block:
        return self.read(slice(None))

    def _refuse_dask(self) -> None:
        if self.cleaned.data.origin.partitions:
            raise NeedsAllRows

    def whole(self) -> Block:
        self._refuse_dask()
        return self.sample()

    def order(self, by: str | None) -> Array:
        self._refuse_dask()
        return row_order(self.cleaned.data, by, self.cleaned.chosen)


def _largest(values: Array) -> Array:
    """Each column's largest magnitude, ignoring gaps."""
    return np.asarray(np.fmax.reduce(np.abs(values), axis=0, initial=0.0))


class Start(Stage):
    """The rows as cleaning leaves them."""

    def __init__(self, cleaned: Cleaned) -> None:
        self.cleaned = cleaned
        self.columns = cleaned.columns
        self.positions = cleaned.positions
        self.chain = ()

    def read(self, which: slice | Array) -> Block:
        positions = self.positions[which]
        return Block(self.cleaned.raw(positions), self.columns, positions, self.labels)

    def sized(self, which: Array) -> tuple[Block, Array]:
        block = self.read(which)
        return block, _largest(block.values)


class After(Stage):
    """The rows of `before`, after one more step.

    If the step pairs rows, `pairs` says where in `before` each row is, and the one before it.
    """

    def __init__(self, before: Stage, step: Step) -> None:
        self.before = before
        self.cleaned = before.cleaned
        self.link = learn(step, before, len(before.chain))
        self.chain = (*before.chain, self.link)
        self.columns = self.link.columns
        self.pairs = self._pair_rows()
        self.positions = before.positions if self.pairs is None else before.positions[self.pairs[0]]
        self._stored = self.link.learned.values
        if self.link.learned.cost or len(self.positions) * len(self.columns) <= STORED_CELLS:
            self._stored = self.read(slice(None)).values

    def _pair_rows(self) -> tuple[Array, Array] | None:
        if self.link.learned.order is None:
            return None
        pairs = neighbors(self.link.learned.order, self.before.positions, len(self.labels.frame))
        if len(pairs[0]) < 2:
            raise StepFailed(
                f"{capitalized(self.link.step.describe())} never span a dropped row, and that "
                f"leaves {count(len(pairs[0]), 'pair')} of neighboring rows. A PCA needs two: fill "
                "the gaps, or keep more rows.",
                self.link.number,
            )
        return pairs

    def _given(self, which: slice | Array) -> Block:
        if self.pairs is None:
            return self.before.read(which)
        later, earlier = self.pairs
        return replace(self.before.read(later[which]), previous=self.before.read(earlier[which]))

    def read(self, which: slice | Array) -> Block:
        if self._stored is not None:
            return Block(self._stored[which], self.columns, self.positions[which], self.labels)
        given = self._given(which)
        try:
            return self.link.apply(given)
        except StepFailed:
            # The message must count the faults in all rows, not in this block.
            self.link.apply(self._given(slice(None)))
            raise

    def sized(self, which: Array) -> tuple[Block, Array]:
        given, size = self.before.sized(which if self.pairs is None else self.pairs[0][which])
        computed = self._stored is None and self.pairs is None
        block = self.link.apply(given) if computed else self.read(which)
        with np.errstate(over="ignore"):
            return block, self.link.learned.size(
                size, _largest(given.values), _largest(block.values)
            )
