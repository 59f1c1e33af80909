"""Fitting a step, and applying fitted steps one after another.

The fitted table, new rows, resamples and Dask partitions all go through `FittedStep.apply`, so they
are preprocessed alike and fail with the same messages. A step's error is raised as `StepFailed`,
and `explaining` turns that into a message with the step's number in the recipe, and a remedy.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pca_core.data.labels import Codes
from pca_core.data.subjects import subject_numbers, within_subjects
from pca_core.errors import InputError
from pca_core.fitting.cleaning import read_frame
from pca_core.numerics.arrays import Array
from pca_core.steps.contract import (
    Block,
    Columns,
    Fault,
    Learned,
    NeedsAllRows,
    Rows,
    Step,
    Unfit,
    cells_by_column,
    fault_in_cells,
    labels_needed,
    refused_on_dask,
)
from pca_core.steps.order import blocked_by_missing, misplaced_fill, with_fill_placed
from pca_core.steps.recipe import Recipe, choosing, pipeline_arguments
from pca_core.wording import capitalized, count, listing


class StepFailed(InputError):
    """The error of the step with this `number`, with the `instead` and `fault` of its `Unfit`."""

    def __init__(
        self,
        message: str,
        number: int = 0,
        instead: Sequence[Step] | None = None,
        fault: Fault | None = None,
    ) -> None:
        super().__init__(message)
        self.number = number
        self.instead = instead
        self.fault = fault


@contextmanager
def _as_step_number(number: int) -> Iterator[None]:
    """Tag a step's errors with its index. Overflow is found in the result, not by a warning."""
    try:
        with np.errstate(all="ignore"):
            yield
    except StepFailed:
        raise
    except Unfit as error:
        raise StepFailed(str(error), number, error.instead, error.fault) from error.__cause__
    except InputError as error:
        raise StepFailed(str(error), number) from error.__cause__


@dataclass(frozen=True, eq=False)
class FittedStep:
    """A step, what it learned, the columns that it was given, and its index among the steps run."""

    step: Step
    learned: Learned
    given: Columns
    number: int

    @property
    def columns(self) -> Columns:
        return self.learned.columns or self.given

    def describe(self) -> str:
        return self.learned.description or self.step.describe()

    def usual_name(self) -> str:
        return self.learned.usual_name or self.step.usual_name()

    def apply(self, block: Block) -> Block:
        """Transform some rows, and raise if the step makes a value that is not finite."""
        with _as_step_number(self.number):
            values = self.learned.apply(block)
            if not np.isfinite(values).all():
                bad = ~np.isfinite(values) & ~self._still_missing(block, values)
                if bad.any():
                    raise self._not_finite(block, bad)
        return Block(values, self.columns, block.positions, block.labels)

    def _still_missing(self, block: Block, values: Array) -> Array:
        """Mark the missing values that the step was given, and passes on to a later fill."""
        given = np.isnan(block.values) & (not self.step.fills_missing)
        if self.learned.columns is not None:
            given = np.any(given, axis=1, keepdims=True)
        return np.asarray(given & np.isnan(values))

    def _not_finite(self, block: Block, bad: Array) -> Unfit:
        """Explain a result with NaN or infinities: either overflow, or an undefined operation."""
        step, cells = capitalized(self.step.describe()), cells_by_column(bad, self.columns)
        try:
            with np.errstate(over="raise"):
                self.learned.apply(block)
        except FloatingPointError:
            return Unfit(
                f"“{step}” gives values too large for a computer's numbers: {cells}. Use smaller "
                "unit factors.",
                fault=fault_in_cells(bad, self.columns, "results too large for a computer"),
            )
        rows = block.names[bad.any(axis=1)]
        return Unfit(
            f"“{step}” is undefined in {count(len(rows), 'row')} ({listing(rows)}), as a division "
            f"by zero is: {cells}. Exclude those rows or columns, or leave the step out.",
            fault=fault_in_cells(bad, self.columns, "undefined results"),
        )


def learn(step: Step, rows: Rows, number: int) -> FittedStep:
    """Fit a step to the rows. `number` is its index among the steps that are run."""
    with _as_step_number(number):
        try:
            return FittedStep(step, step.learn(rows), rows.columns, number)
        except NeedsAllRows:
            raise refused_on_dask(step) from None


def neighbors(order: Array, positions: Array, size: int) -> tuple[Array, Array]:
    """Pair each row with the one just before it in `order`, where both are among `positions`.

    Return the later rows and the earlier ones, as indices into `positions`. `size` is the length
    of the table. A -1 in `order` breaks the sequence.
    """
    at = np.full(size + 1, -1)
    at[positions] = np.arange(len(positions))
    in_order = at[order]
    paired = (in_order[1:] >= 0) & (in_order[:-1] >= 0)
    return in_order[1:][paired], in_order[:-1][paired]


def frame_order(frame: pd.DataFrame, subject: str | None) -> Array:
    """Return a frame's own order of rows, by subject. Without that column, it is one series."""
    subjects = subject_numbers(frame[subject]) if subject in frame.columns else None
    return within_subjects(np.arange(len(frame)), subjects)


def run(
    fitted_steps: Sequence[FittedStep], block: Block, subject: str | None = None
) -> Block | None:
    """The rows of one frame after every step, taken in the frame's order; None if none is left."""
    frame = block.labels.frame
    for fitted_step in fitted_steps:
        if fitted_step.learned.order is not None:
            later, earlier = neighbors(frame_order(frame, subject), block.positions, len(frame))
            block = replace(block.pick(later), previous=block.pick(earlier))
        if not len(block.positions):
            return None
        block = fitted_step.apply(block)
    return block if len(block.positions) else None


def undo(fitted_steps: Sequence[FittedStep], block: Block) -> Block:
    """Invert the steps, last to first. Columns that a step left out come back as NaN."""
    for fitted_step in reversed(fitted_steps):
        if fitted_step.learned.invert is None:
            raise InputError(
                f"The step “{fitted_step.describe()}” has no inverse here, so the original units "
                "cannot be recovered. Reconstruct from a fit without it."
            )
        block = replace(block, values=fitted_step.learned.invert(block), columns=fitted_step.given)
    return block


def folded_steps(pipeline: Sequence[Step]) -> list[int]:
    """Return the indices of the steps that `Fit` folds into its scaling.

    Such a step only multiplies each column by a factor, and only linear steps follow it. It can be
    applied to the moments, so a change of its factors needs no pass over the rows.
    """
    folded = []
    for k in reversed(range(len(pipeline))):
        if not pipeline[k].linear:
            break
        if pipeline[k].multiplier is not None:
            folded.append(k)
    return folded


def check_order(recipe: Recipe, has_missing: bool) -> None:
    """Refuse a fill that cannot run where it is."""
    if mistake := misplaced_fill(recipe.pipeline, has_missing):
        raise InputError(mistake.message, pipeline_arguments(recipe, mistake.mended))


def _explained(error: StepFailed, recipe: Recipe, index: int) -> InputError:
    """Word the error of the step at this `index` of the pipeline, and attach any remedy."""
    pipeline = recipe.pipeline
    message = f"Step {index + 1} of {len(pipeline)}: {error}" if len(pipeline) > 1 else str(error)
    if error.instead is None:
        return InputError(message)
    mended = [*pipeline[:index], *error.instead, *pipeline[index + 1 :]]
    if misplaced_fill(mended, has_missing=True) or pipeline[index].halves_minimum:
        mended = list(with_fill_placed(mended))
    return InputError(message, pipeline_arguments(recipe, mended))


def running_steps(recipe: Recipe) -> list[tuple[int, Step]]:
    """The steps that read rows, each with its index in the pipeline."""
    folded = folded_steps(recipe.pipeline)
    return [(k, step) for k, step in enumerate(recipe.pipeline) if k not in folded]


@contextmanager
def explaining(recipe: Recipe) -> Iterator[None]:
    """Turn a step's error into one that gives its number in the recipe, and the remedy."""
    try:
        yield
    except StepFailed as error:
        index, _ = running_steps(recipe)[error.number]
        raise _explained(error, recipe, index) from error.__cause__


@dataclass(frozen=True, eq=False)
class Projection:
    """Takes prepared rows to their scores: less `origin` and `offset`, scaled, and projected.

    The mean comes in two parts, as in `Moments`.
    """

    origin: Array
    offset: Array
    multiplier: Array
    vectors: Array

    def scale(self, values: Array) -> Array:
        scaled: Array = values - self.origin
        scaled -= self.offset
        scaled *= self.multiplier
        return scaled

    def __call__(self, values: Array) -> Array:
        # To scale the weights, and not the rows, spares two passes over those.
        weights = self.vectors * self.multiplier[:, None]
        return np.asarray((values - self.origin) @ weights - self.offset @ weights + 0.0)


@dataclass(frozen=True, eq=False)
class FittedRecipe:
    """All that is needed to preprocess new rows as a fit's own were. It holds none of those.

    `columns` are those that cleaning chose, `subject` names the column of subjects, and `codes`
    are the missing-value codes of the columns that steps read as labels.
    """

    recipe: Recipe
    columns: Columns
    fitted_steps: tuple[FittedStep, ...]
    subject: str | None
    codes: Codes

    @property
    def takes_missing(self) -> bool:
        """Whether a step fills missing values, ahead of any step that needs complete rows."""
        return self.recipe.fills_missing and blocked_by_missing(self.recipe.pipeline) is None

    def read(self, frame: pd.DataFrame) -> Block:
        """Read the fit's columns of new rows, less the rows with a missing value and no fill."""
        block = self.read_all(frame)
        complete = np.asarray(~np.isnan(block.values).any(axis=1))
        return block if self.takes_missing or complete.all() else block.pick(complete)

    def read_all(self, frame: pd.DataFrame) -> Block:
        """Read the fit's columns of every new row, with missing values as NaN."""
        frame = frame.rename(columns=str)
        needed = list(self.columns.names)
        for fitted_step in self.fitted_steps:
            if fitted_step.learned.order is None:
                needed += labels_needed(fitted_step.step)
        if absent := [name for name in needed if name not in frame.columns]:
            raise InputError(f"The new rows lack {listing(absent)}, which the fit uses.")
        if repeated := set(frame.columns[frame.columns.duplicated()]) & set(needed):
            raise InputError(f"The new rows have {listing(sorted(repeated))} twice. Keep one.")
        chosen = choosing(self.recipe, keeps_missing=True).replace(keep_rows={})
        try:
            return read_frame(chosen, self.columns, self.codes, frame)
        except (TypeError, ValueError) as error:
            raise InputError(f"The new rows hold something that is not a number: {error}") from None

    def apply(self, block: Block) -> Block | None:
        """Run the rows that `read` gave through every step; None if none is left."""
        with explaining(self.recipe):
            return run(self.fitted_steps, block, self.subject)
