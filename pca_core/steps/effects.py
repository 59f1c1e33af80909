"""Steps that remove what a label accounts for."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd

from pca_core.arguments import Label
from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import group_sums
from pca_core.steps import rounding
from pca_core.steps.contract import Block, Code, Family, Learned, Rows, Script, Step, Unfit
from pca_core.steps.refusals import refuse_lone_rows
from pca_core.wording import listing


@dataclass(frozen=True, eq=False)
class _ByGroup:
    """A size and a row of `values` for each group."""

    groups: pd.Index
    sizes: Array
    values: Array


def _add_groups(parts: list[_ByGroup]) -> _ByGroup:
    if len(parts) == 1:
        return parts[0]
    codes, groups = pd.factorize(np.concatenate([part.groups for part in parts]))
    sizes = np.bincount(codes, np.concatenate([part.sizes for part in parts]))
    sums = group_sums(np.vstack([part.values for part in parts]), codes, len(groups))
    return _ByGroup(pd.Index(groups, object), sizes, sums)


@dataclass(frozen=True, repr=False)
class CenterWithin(Step):
    """Subtracts from each row the mean of its group."""

    label: Annotated[str, Label(label="The groups of")]

    title = "Center within"
    family = Family.EFFECTS
    assumes = "the groups differ only by accident, as batches do"
    centers_columns = True

    def describe(self) -> str:
        return f"centered within {self.label}"

    @property
    def linear(self) -> bool:
        return True

    def learn(self, rows: Rows) -> Learned:
        rows.labels.column(self.label)
        first = rows.reduce(self._sums, _add_groups)
        refuse_lone_rows(self, self.label, first.groups[first.sizes == 1].tolist(), rows)
        rough = replace(first, values=first.values / first.sizes[:, None])
        # A second round removes the rounding of the first, which a large offset would magnify.
        left = rows.reduce(partial(self._sums_beyond, rough), _add_groups)
        means = replace(rough, values=rough.values + left.values / left.sizes[:, None])
        return Learned(
            partial(self._subtract, means),
            invert=partial(self._add, means),
            size=rounding.subtracted,
        )

    def _sums(self, block: Block) -> _ByGroup:
        codes, groups = block.labels.groups(self.label, block.positions)
        sums = group_sums(block.values, codes, len(groups))
        return _ByGroup(pd.Index(groups, object), np.bincount(codes), sums)

    def _sums_beyond(self, means: _ByGroup, block: Block) -> _ByGroup:
        return self._sums(replace(block, values=self._subtract(means, block)))

    def _own_means(self, means: _ByGroup, block: Block) -> Array:
        codes, groups = block.labels.groups(self.label, block.positions)
        found = means.groups.get_indexer(pd.Index(groups, object))
        if (found < 0).any():
            raise Unfit(f"The fit has no mean for {self.label} = {listing(groups[found < 0])}.")
        return np.asarray(means.values[found[codes]])

    def _subtract(self, means: _ByGroup, block: Block) -> Array:
        return np.asarray(block.values - self._own_means(means, block))

    def _add(self, means: _ByGroup, block: Block) -> Array:
        return np.asarray(block.values + self._own_means(means, block))

    def python(self, script: Script) -> Code:
        groups = script.groups(self.label)
        return Code(
            f"x = x - self.means_.loc[{groups}].to_numpy()",
            learn=f"self.means_ = x.groupby({groups}).mean()",
        )

    def r(self, script: Script) -> str:
        return f"x <- x - apply(x, 2, ave, {script.groups(self.label)})"
