"""How much resampling a fit gets.

The plan follows from the table's shape and from the work that each step declares. It reads no
clock and no cache, so a seed gives the same resamples on a busy machine as on an idle one.
"""

from dataclasses import dataclass

import numpy as np

from pca_core.data import limits
from pca_core.fitting.fit import Fit
from pca_core.inference.relearning import Relearning, relearning
from pca_core.numerics.leading import LANCZOS_ORDER

# Any step takes about this many operations for each cell, besides those that it declares.
_OPERATIONS_PER_CELL = 50
# An operation of a step takes about as long as this many in a matrix product.
_STEPS_SLOWER = 5


@dataclass(frozen=True, eq=False)
class Plan:
    """The work that the bootstrap and parallel analysis of one fit will do.

    Attributes
    ----------
    steps : what each resample goes through, and which steps are held fixed
    is_long : whether the table has too many rows for every resample to draw them all
    subsample : how many rows stand in for a long table; of a short one, all
    pool : how many rows are held in memory to draw from
    resamples, shuffles : the rounds of the bootstrap, and of parallel analysis
    quick_bootstrap, quick_shuffles : whether each is little enough work to run unasked
    """

    steps: Relearning
    is_long: bool
    subsample: int
    pool: int
    resamples: int
    shuffles: int
    quick_bootstrap: bool
    quick_shuffles: bool


def _decomposing(rows: int, columns: int) -> float:
    """Estimate the operations that it takes to decompose a table of this shape."""
    small = min(rows, columns)
    return rows * columns * (small + 150) + 12 * min(small, LANCZOS_ORDER) ** 3


def _preprocessing(steps: Relearning, rows: int) -> float:
    """Estimate the operations that it takes to redo the steps on so many rows."""
    operations = sum(each.step.operations(rows, len(each.given)) for each in steps.learning)
    if not steps.shifts_only:
        cells = rows * len(steps.start.columns)
        operations += _OPERATIONS_PER_CELL * cells * len(steps.fitted_steps)
    return max(operations, 1)


def plan(fitted: Fit) -> Plan:
    """Plan the resampling of a fit, within the limits on work in `data.limits`."""
    n, at_hand, width = fitted.n_rows, len(fitted.rows.positions), len(fitted.columns)
    subsample = min(at_hand, max(limits.SUBSAMPLE_ROWS, 4 * width))
    steps = relearning(fitted.rows, subsample)
    widest = max(width, len(steps.start.columns))
    pool = min(at_hand, max(limits.POOL_CELLS // widest, 2 * subsample))
    affordable = limits.FULL_RESAMPLE_WORK if steps.shifts_only else limits.FULL_RELEARNING_WORK
    is_long = n > pool or (n > subsample and _decomposing(n, width) > affordable)
    if is_long:
        steps = steps.holding_columns()

    drawn = subsample if is_long else n
    decomposing, preprocessing = _decomposing(drawn, width), _preprocessing(steps, drawn)
    wanted = max(limits.BOOTSTRAP_WORK / decomposing, limits.ENOUGH_RESAMPLES)
    allowed = min(
        limits.MAX_DECOMPOSING_WORK / decomposing, limits.MAX_PREPROCESSING_WORK / preprocessing
    )
    resamples = int(np.clip(min(wanted, allowed), limits.FEWEST_ROUNDS, limits.MAX_RESAMPLES))
    work = resamples * (decomposing + _STEPS_SLOWER * preprocessing)
    shuffles = limits.SHUFFLING_WORK / _decomposing(subsample, width)
    return Plan(
        steps,
        is_long,
        subsample,
        pool,
        resamples,
        shuffles=int(np.clip(shuffles, limits.FEWEST_ROUNDS, limits.MAX_SHUFFLES)),
        quick_bootstrap=work <= limits.UNASKED_WORK,
        quick_shuffles=shuffles >= limits.FEWEST_ROUNDS,
    )
