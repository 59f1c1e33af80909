"""Rows that are drawn on a fit's components, and had no part in finding them.

They are the rows that the recipe leaves out, or new ones. They go through the fit's own steps and
projection, as in `Fit.project`, and nothing is learned from them. Unlike there, a row that a step
cannot take is set aside with the reason, and the others go on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import as_frame, find_rows
from pca_core.data.labels import RowLabels
from pca_core.data.limits import FIRST_PLOT_SAMPLE
from pca_core.fitting.fit import Fit
from pca_core.fitting.pipeline import FittedStep, StepFailed, frame_order, neighbors, running_steps
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.contract import Block
from pca_core.wording import count, listing

# Of more left-out rows than this, a sample is projected. More would bury the fitted rows.
MOST_LEFT_OUT = 1_000


@dataclass(frozen=True, eq=False)
class Refusal:
    """Rows that could not be projected, and why. `step` names the step at fault, if any."""

    names: pd.Index
    reason: str
    step: str = ""

    @property
    def cause(self) -> str:
        """The step and the reason, as in `step 2 (Log): a value at or below 0`."""
        return f"{self.step}: {self.reason}" if self.step else self.reason

    @property
    def sentence(self) -> str:
        rows = f"{count(len(self.names), 'row')} ({listing(self.names)})"
        where = f" through {self.step}" if self.step else ""
        return f"{rows} cannot be projected{where}: {self.reason}."


@dataclass(frozen=True, eq=False)
class Projected:
    """Rows that are on a fit's map, and not in the fit.

    Attributes
    ----------
    values
        The rows after the fit's steps, before centering and scaling.
    labels, positions
        The columns of the table or frame that the rows come from, and where in it each row is.
    refusals
        The rows that could not be projected.
    total
        How many rows there are, with those refused and those that a sample passed over.
    is_new
        Whether the rows come from another frame, and not from the fit's own table.
    """

    fitted: Fit
    values: Array
    labels: RowLabels
    positions: Array
    refusals: tuple[Refusal, ...]
    total: int
    is_new: bool

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def names(self) -> pd.Index:
        return self.labels.frame.index[self.positions]

    def scores(self, components: Sequence[int]) -> Array:
        """Return the scores on these components, counted from 0; 0 on one that the fit lacks."""
        size = max(components) + 1
        scores = self.fitted.projection(size)(self.values)
        return np.pad(scores, ((0, 0), (0, size - scores.shape[1])))[:, list(components)]

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on the rows that are not projected: beyond a sample, or refused."""
        tried = len(self) + sum(len(refusal.names) for refusal in self.refusals)
        sampled = f"Of the {self.total:,} rows left out of the fit, a sample of {tried:,} is taken."
        refused = tuple(refusal.sentence for refusal in self.refusals)
        return (sampled, *refused) if tried < self.total else refused


@cached(4)
def left_out_rows(fitted: Fit) -> Projected:
    """Project the rows that are excluded, outside `keep_rows`, or dropped for a missing value.

    Of very many, this takes a seeded sample, which starts with the rows excluded by name.
    """
    data, cleaned = fitted.data, fitted.rows.cleaned
    is_left_out = np.ones(len(data.frame), bool)
    is_left_out[cleaned.positions] = False
    wanted = np.flatnonzero(is_left_out)
    most = min(MOST_LEFT_OUT, FIRST_PLOT_SAMPLE.rows(len(cleaned.columns)))
    if len(wanted) > most:
        named = find_rows(data, fitted.recipe.exclude_rows)
        named = named[sample_rows(len(named), most // 2)]
        others = np.setdiff1d(wanted, named, assume_unique=True)
        wanted = np.union1d(named, others[sample_rows(len(others), most - len(named))])
    # A difference needs the row before each in the table's order, which may be a fitted one.
    orders = [each.learned.order for each in fitted.rows.fitted_steps]
    needed = wanted
    for order in reversed(orders):
        if order is not None:
            before = order[:-1][np.isin(order[1:], needed)]
            needed = np.union1d(needed, before[before >= 0])
    block = Block(cleaned.raw(needed), cleaned.columns, needed, fitted.rows.labels)
    values, positions, refusals = _through_steps(fitted, block, orders, wanted)
    total = data.n_rows - cleaned.count
    return Projected(fitted, values, block.labels, positions, refusals, total, is_new=False)


def new_rows(fitted: Fit, frame: pd.DataFrame) -> Projected:
    """Project every row of a frame. Raises `InputError` if it lacks a column that the fit uses."""
    data = fitted.data
    block = fitted.fitted_recipe.read_all(as_frame(frame, "The new rows"))
    frame = block.labels.frame
    orders = [
        None if each.learned.order is None else frame_order(frame, data.subject)
        for each in fitted.rows.fitted_steps
    ]
    values, positions, refusals = _through_steps(fitted, block, orders, block.positions)
    # A few rows could suggest other roles than the table's.
    roles = data.row_labels.roles([name for name in data.labels if name in frame.columns])
    labels = RowLabels(frame, data.features, roles, block.labels.codes)
    return Projected(fitted, values, labels, positions, refusals, len(frame), is_new=True)


def _through_steps(
    fitted: Fit, block: Block, orders: Sequence[Array | None], wanted: Array
) -> tuple[Array, Array, tuple[Refusal, ...]]:
    """Run the `wanted` rows of a block through the steps, and set aside those that fail.

    `orders` has, for each step that pairs rows, their sequence. Return the values and positions of
    the rows that passed, and the refusals.
    """
    index = block.labels.frame.index
    refused: dict[tuple[str, str], list[int]] = {}

    def refuse(positions: Array, reason: str, step: str = "") -> None:
        if len(positions := positions[np.isin(positions, wanted)]):
            refused.setdefault((reason, step), []).extend(positions.tolist())

    if not fitted.fitted_recipe.takes_missing:
        missing = np.isnan(block.values)
        incomplete = np.asarray(missing.any(axis=1))
        columns = block.columns.pick(
            np.flatnonzero(missing[np.isin(block.positions, wanted)].any(axis=0))
        )
        refuse(block.positions[incomplete], f"missing values in {listing(columns.names)}")
        block = block.pick(~incomplete)
    steps = zip(running_steps(fitted.recipe), fitted.rows.fitted_steps, orders, strict=True)
    for (k, step), fitted_step, order in steps:
        name = f"step {k + 1} ({step.short_name})"
        if order is not None:
            later, earlier = neighbors(order, block.positions, len(index))
            refuse(np.delete(block.positions, later), "no usable row comes just before", name)
            block = replace(block.pick(later), previous=block.pick(earlier))
        values, passed = [np.empty((0, len(fitted_step.columns)))], [np.empty(0, int)]
        for positions, result in _attempts(fitted_step, block):
            if isinstance(result, str):
                refuse(positions, result, name)
            else:
                values.append(result)
                passed.append(positions)
        block = Block(np.vstack(values), fitted_step.columns, np.concatenate(passed), block.labels)
    kept = np.flatnonzero(np.isin(block.positions, wanted))
    block = block.pick(kept[np.argsort(block.positions[kept])])
    refusals = tuple(Refusal(index[sorted(rows)], *cause) for cause, rows in refused.items())
    return block.values, block.positions, refusals


def _attempts(fitted_step: FittedStep, block: Block) -> Iterator[tuple[Array, Array | str]]:
    """Apply a step to as many rows as it takes. Yield positions, with values or with a reason.

    A step that does not say which rows are at fault is given each half of them in turn.
    """
    if not (size := len(block.positions)):
        return
    try:
        yield block.positions, fitted_step.apply(block).values
    except StepFailed as error:
        if fault := error.fault:
            yield block.positions[fault.rows], fault.reason
            yield from _attempts(fitted_step, block.pick(~fault.rows))
        elif size == 1:
            yield block.positions, str(error).removesuffix(".")
        else:
            yield from _attempts(fitted_step, block.pick(slice(size // 2)))
            yield from _attempts(fitted_step, block.pick(slice(size // 2, None)))
