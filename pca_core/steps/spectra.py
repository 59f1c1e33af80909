"""Steps that work along ordered columns, such as wavelengths."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from numpy.polynomial.legendre import legvander

from pca_core.arguments import Whole
from pca_core.data.features import axis_of, is_monotonic
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import center_rows
from pca_core.numerics.transforms import Filter, run_lengths, smooth
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Columns,
    Family,
    Learned,
    Rows,
    Step,
    Unfit,
    profile_of,
    refuse_rows,
)
from pca_core.wording import count

# A relative spread or a slope below this is only rounding.
_FLAT_TOLERANCE = 1e-12


@dataclass(frozen=True, repr=False)
class Smooth(Step):
    """A Savitzky-Golay filter within each unbroken run of columns.

    `window` is its odd width, `order` its polynomial's, and `derivative` is per column step.
    """

    window: Annotated[int, Whole(1, 9999, step=2, start=11, label="Window, in columns")]
    order: Annotated[int, Whole(0, 6, label="Polynomial order")] = 2
    derivative: Annotated[int, Whole(0, 2, label="Derivative")] = 0

    title = "Smooth"
    family = Family.ALONG_COLUMNS
    assumes = "the columns are evenly spaced, and real peaks are wider than the window"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window % 2 == 0 or self.window <= self.order:
            raise InputError(
                f"The smoothing window is {self.window}. It must be odd, and larger than the "
                f"polynomial's order of {self.order}."
            )
        if self.derivative > self.order:
            raise InputError("A derivative needs a polynomial of at least its own order.")

    def describe(self) -> str:
        kind = ("smoothed", "first derivative", "second derivative")[self.derivative]
        return f"{kind} (window {self.window}, order {self.order})"

    def usual_name(self) -> str:
        kind = ("smoothing", "first derivative", "second derivative")[self.derivative]
        return (
            f"Savitzky-Golay {kind} ({self.window}-point window, polynomial order {self.order}; "
            "Savitzky and Golay, 1964)"
        )

    @property
    def short_name(self) -> str:
        return (self.title, "1st derivative", "2nd derivative")[self.derivative]

    @property
    def _filter(self) -> Filter:
        return Filter(self.window, self.order, self.derivative)

    def learn(self, rows: Rows) -> Learned:
        if self.window > len(rows.columns):
            raise Unfit(
                f"The smoothing window of {self.window} is wider than the table's "
                f"{count(len(rows.columns), 'column')}. Choose a narrower window, or no smoothing."
            )
        runs = run_lengths(rows.columns.along)
        return Learned(
            partial(self._smooth, runs),
            size=rounding.mixed,
            from_rows=False,
            notes=self._notes(runs),
        )

    def _smooth(self, runs: list[int], block: Block) -> Array:
        return smooth(block.values, self._filter, runs)

    def _notes(self, runs: list[int]) -> tuple[str, ...]:
        short = [length for length in runs if length < self.window]
        if not short:
            return ()
        note = (
            f"Smoothing used a narrower window for {count(sum(short), 'column')} in runs of fewer "
            f"than {self.window} neighbors."
        )
        if zeroed := sum(n for n in short if self._filter.within(n).gives_zero):
            note += f" For {zeroed:,} of them the run is too short for the derivative, which is 0."
        return (note,)


@dataclass(frozen=True, repr=False)
class MSC(Step):
    """Multiplicative scatter correction.

    Regresses each row on the mean row, subtracts the intercept and divides by the slope.
    """

    title = "MSC"
    family = Family.NORMALIZE
    assumes = "each row is roughly the mean spectrum, shifted and stretched by light scatter"
    normalizes_rows = True

    def describe(self) -> str:
        return "multiplicative scatter correction"

    def usual_name(self) -> str:
        return "multiplicative scatter correction (Geladi et al., 1985)"

    def learn(self, rows: Rows) -> Learned:
        reference = profile_of(rows).mean
        if np.ptp(reference) <= _FLAT_TOLERANCE * np.abs(reference).max():
            raise Unfit(
                "MSC needs a mean row that is not flat. Use it before anything centers the columns."
            )
        return Learned(partial(self._correct, reference))

    def _correct(self, reference: Array, block: Block) -> Array:
        shape = reference - reference.mean()
        centered = center_rows(block.values)
        slopes = centered @ shape / (shape @ shape)
        refuse_rows(self, block, np.abs(slopes) < _FLAT_TOLERANCE, "no likeness to the mean row")
        return np.asarray(centered / slopes[:, None] + reference.mean())


def _positions(columns: Columns) -> Array:
    """Map the columns onto -1 to 1, by their wavelengths if their names are such, else by order."""
    axis = axis_of(columns.names)
    positions = axis if axis is not None and is_monotonic(axis) else columns.along
    return np.asarray(2 * (positions - positions.min()) / np.ptp(positions) - 1)


@dataclass(frozen=True, repr=False)
class Detrend(Step):
    """Subtracts from each row its least-squares polynomial along the columns."""

    order: Annotated[int, Whole(0, 6, label="Polynomial order")] = 2

    title = "Detrend"
    family = Family.NORMALIZE
    assumes = "each row sits on a smooth baseline that says nothing about the sample"
    normalizes_rows = True

    def describe(self) -> str:
        return f"baseline removed (order {self.order})"

    def usual_name(self) -> str:
        return f"detrending of each observation with a polynomial of order {self.order}"

    def learn(self, rows: Rows) -> Learned:
        if len(rows.columns) <= self.order + 1:
            raise Unfit(
                f"A baseline of order {self.order} passes through all of "
                f"{count(len(rows.columns), 'column')}, and leaves nothing. Choose a lower order."
            )
        basis, _ = np.linalg.qr(legvander(_positions(rows.columns), self.order))
        return Learned(partial(self._subtract, basis), size=rounding.mixed, from_rows=False)

    def _subtract(self, basis: Array, block: Block) -> Array:
        return np.asarray(block.values - block.values @ basis @ basis.T)
