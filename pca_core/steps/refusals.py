"""Says where a step meets values that it cannot take."""

from collections.abc import Sequence

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.steps.contract import Block, Columns, Rows, Step, Unfit
from pca_core.wording import count, listing


def cells_by_column(bad: Array, columns: Columns) -> str:
    """Such as `3 in length and 1 in width`."""
    counts = bad.sum(axis=0)
    return listing(f"{counts[j]:,} in {columns.names[j]}" for j in np.flatnonzero(counts))


def refuse_rows(step: Step, block: Block, bad: Array, fault: str) -> None:
    """Raise if a row is bad. `fault` is what such a row has, as in `a total of 0`."""
    if bad.any():
        raise Unfit(
            f"Cannot apply “{step.describe()}”: there is {fault} in "
            f"{count(int(bad.sum()), 'row')} ({listing(block.names[bad])}). "
            "Exclude such rows, or normalize another way."
        )


def refuse_lone_rows(step: Step, label: str, alone: Sequence[str], rows: Rows) -> None:
    """Raise for groups of one row, unless sampling may have left them so."""
    if alone and not rows.drawn:
        raise Unfit(
            f"{step.title} {label} would leave nothing of a group of one row, and there is one row "
            f"only for {listing(alone)}. Exclude such rows, or group by another label."
        )
