"""The order of steps: where a new one belongs, and orders that are almost surely a mistake."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile

from pca_core.steps.contract import Family, Step


@dataclass(frozen=True)
class Caution:
    """A warning about the order of steps. `mended` has the same steps in a better order."""

    message: str
    mended: tuple[Step, ...]


def _moved(pipeline: Sequence[Step], index: int, to: int) -> tuple[Step, ...]:
    steps = list(pipeline)
    steps.insert(to, steps.pop(index))
    return tuple(steps)


def fill_index(pipeline: Sequence[Step]) -> int | None:
    """Return the index of the first step that fills missing values, if there is one."""
    return next((k for k, step in enumerate(pipeline) if step.fills_missing), None)


def with_fill_placed(pipeline: Sequence[Step]) -> tuple[Step, ...]:
    """Move the fill to where it belongs: after the normalization and the log.

    The half-minimum fill goes between the two, since half of a logarithm means something else.
    Any fill goes ahead of a step that needs complete rows. A user's own transformer may do more
    than fill, so it is never moved later.
    """
    at = fill_index(pipeline)
    if at is None:
        return tuple(pipeline)
    fill, target = pipeline[at], 0
    others = [*pipeline[:at], *(pipeline[at + 1 :] if fill.family is Family.MISSING else ())]
    for k, step in enumerate(others, 1):
        if not step.accepts_missing or (fill.halves_minimum and not step.keeps_abundances):
            break
        if k <= at or not step.ranks_by_variance:
            target = k
    return _moved(pipeline, at, target)


def with_added(pipeline: Sequence[Step], step: Step) -> tuple[Step, ...]:
    """Add a step at the end. A fill, or a step that belongs ahead of one, also places the fill."""
    steps = (*pipeline, step)
    return with_fill_placed(steps) if step.accepts_missing and not step.ranks_by_variance else steps


def is_normalized(pipeline: Sequence[Step]) -> bool:
    """Return whether a step normalizes the rows, and does not divide logarithms to do so."""
    if log_before_totals(pipeline):
        return False
    return any(step.normalizes_rows for step in pipeline)


def transform_index(pipeline: Sequence[Step]) -> int:
    """Return the index for a new transform: right after the steps that make rows comparable."""
    index = 0
    leading = takewhile(
        lambda step: step.keeps_abundances or step.family is Family.MISSING, pipeline
    )
    for k, step in enumerate(leading, 1):
        if step.family in (Family.UNITS, Family.NORMALIZE):
            index = k
    return index


def with_effect_removed(pipeline: Sequence[Step], removal: Step) -> tuple[Step, ...]:
    """Append a step that removes an effect, such as a batch's.

    It goes ahead of a final filter by variance, or the effect would help to select the columns.
    """
    if pipeline and pipeline[-1].ranks_by_variance:
        return (*pipeline[:-1], removal, pipeline[-1])
    return (*pipeline, removal)


def blocked_by_missing(pipeline: Sequence[Step]) -> int | None:
    """Return the index of the first step that needs complete rows and comes ahead of the fill."""
    ahead = pipeline[: fill_index(pipeline) or 0]
    return next((k for k, step in enumerate(ahead) if not step.accepts_missing), None)


def misplaced_fill(pipeline: Sequence[Step], has_missing: bool) -> Caution | None:
    """Find a fill that cannot run where it is."""
    at = fill_index(pipeline)
    if at is None:
        return None
    logs = [step for step in pipeline[:at] if step.takes_logs]
    if logs and pipeline[at].halves_minimum:
        message = (
            f"Half the minimum is half of an amount, and after {logs[0].title} the values are "
            f"logarithms. Move the fill ahead of {logs[0].title}, or fill with the minimum."
        )
    elif has_missing and (k := blocked_by_missing(pipeline)) is not None:
        name = pipeline[k].short_name
        message = (
            f"{name} needs complete rows, and the missing values are filled only after it. Move "
            f"the fill ahead of {name}."
        )
    else:
        return None
    return Caution(message, with_fill_placed(pipeline))


def log_before_totals(pipeline: Sequence[Step]) -> tuple[int, int] | None:
    """Return the indices of a logarithm and of a later step that divides by row totals."""
    for (i, first), (j, later) in combinations(enumerate(pipeline), 2):
        if first.takes_logs and later.divides_rows:
            return i, j
    return None


def caution(pipeline: Sequence[Step]) -> Caution | None:
    """Return a warning about the first mistake in the order of these steps, if any."""
    if indices := log_before_totals(pipeline):
        i, j = indices
        message = (
            f"{pipeline[i].title} comes before {pipeline[j].title}, which then divides logarithms "
            "and not amounts."
        )
        return Caution(message, with_fill_placed(_moved(pipeline, j, i)))
    for i, first in enumerate(pipeline):
        later = [j for j in range(i, len(pipeline)) if pipeline[j].normalizes_rows]
        if first.ranks_by_variance and later:
            message = (
                f"{first.title} comes before {pipeline[later[0]].title}, so it picks columns by "
                "the very differences between rows that are then removed."
            )
            return Caution(message, _moved(pipeline, i, later[-1]))
    if (at := fill_index(pipeline)) is not None:
        mended = with_fill_placed(pipeline)
        if passed := [step for step in mended[at : fill_index(mended)] if step.normalizes_rows]:
            message = (
                f"Missing values are filled before {passed[0].title}, so a filled cell ignores "
                "its row's size. That can set rows apart that differ in nothing else."
            )
            return Caution(message, mended)
    return None
