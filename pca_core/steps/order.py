"""Orders of steps that are almost surely a mistake."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from pca_core.steps.contract import Step


@dataclass(frozen=True)
class Caution:
    """A warning about the order of steps. `mended` has the same steps in a better order."""

    message: str
    mended: tuple[Step, ...]


def _moved(pipeline: Sequence[Step], place: int, to: int) -> tuple[Step, ...]:
    steps = list(pipeline)
    steps.insert(to, steps.pop(place))
    return tuple(steps)


def log_before_totals(pipeline: Sequence[Step]) -> tuple[int, int] | None:
    """The places of a logarithm and of a later step that divides by the rows' amounts."""
    for (i, first), (j, later) in combinations(enumerate(pipeline), 2):
        if first.takes_logs and later.divides_rows:
            return i, j
    return None


def caution(pipeline: Sequence[Step]) -> Caution | None:
    """The first mistake in the order of these steps."""
    if places := log_before_totals(pipeline):
        i, j = places
        message = (
            f"{pipeline[i].title} comes before {pipeline[j].title}, which then divides logarithms "
            "and not amounts."
        )
        return Caution(message, _moved(pipeline, j, i))
    for i, first in enumerate(pipeline):
        later = [j for j in range(i, len(pipeline)) if pipeline[j].normalizes_rows]
        if first.ranks_by_variance and later:
            message = (
                f"{first.title} comes before {pipeline[later[0]].title}, so it picks columns by "
                "the very differences between rows that are then removed."
            )
            return Caution(message, _moved(pipeline, i, later[-1]))
    return None
