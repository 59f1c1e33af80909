"""The rows that a fit drops for their gaps, and the group that this hits hardest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pca_core.fitting.stages import Cleaned
from pca_core.wording import count

# Only this many labels are searched, and a group has at least this many rows.
_MOST_LABELS = 30
_FEWEST_ROWS = 3


@dataclass(frozen=True)
class Loss:
    """Gaps drop `lost` of `rows` rows: of all the chosen ones, or of a label's `group`."""

    lost: int
    rows: int
    label: str = ""
    group: str = ""

    @property
    def share(self) -> float:
        return self.lost / self.rows

    @property
    def words(self) -> str:
        if not self.label:
            return f"{self.lost:,} of {count(self.rows, 'row')}"
        some = "all" if self.lost == self.rows else f"{self.lost:,} of the"
        return f"{some} {self.rows:,} rows with {self.label} = {self.group}"


def _group_losses(cleaned: Cleaned) -> Iterator[Loss]:
    """Yield the groups that lose most of their rows."""
    chosen = np.flatnonzero(cleaned.chosen)
    dropped = ~np.isin(chosen, cleaned.positions)
    for label in cleaned.data.labels[:_MOST_LABELS]:
        # One subject is no group, and naming it would hide the others that are lost.
        if cleaned.labels.is_continuous(label) or label == cleaned.data.subject:
            continue
        groups, names = cleaned.labels.groups(label, chosen)
        rows, lost = np.bincount(groups), np.bincount(groups, dropped).astype(int)
        for k in np.flatnonzero((2 * lost > rows) & (rows >= _FEWEST_ROWS) & (rows < len(chosen))):
            yield Loss(int(lost[k]), int(rows[k]), label, str(names[k]))


def losses(cleaned: Cleaned) -> tuple[Loss, ...]:
    """Return the table's loss to gaps, if any, then that of the group that loses most rows.

    A group's excess over the table's rate decides, so that a tiny group hides no large one.
    Of a Dask table only the total is known.
    """
    total = Loss(cleaned.n_chosen - cleaned.count, cleaned.n_chosen)
    if not total.lost:
        return ()
    groups = () if cleaned.data.on_dask else _group_losses(cleaned)
    worst = max(groups, key=lambda each: each.lost - total.share * each.rows, default=None)
    return (total, worst) if worst else (total,)


def on_both_sides(a: tuple[Loss, ...], b: tuple[Loss, ...]) -> list[str]:
    """Say what gaps drop from the two sides of a comparison."""
    sides = {"On both sides": a} if a == b else {"In A": a, "In B": b}
    return [
        f"{where}, gaps drop {', including '.join(loss.words for loss in side)}."
        for where, side in sides.items()
        if side
    ]
