"""Limits on inputs, each checked before it can exhaust the memory, and limits on work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import psutil

from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, sample_rows

MAX_COLUMNS = 1_000_000
# For all components: their number, whose cube sets the time, and the cells of their weights.
MAX_SHORT_SIDE = 3_000
MAX_WEIGHTS = 150_000_000
MAX_CELLS = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
# What the process that expands a file may take: so much for any file, and more for a larger one.
# A workbook full of small counts takes about 60 times its size. Parquet, which packs zeros far
# more tightly, declares its cells.
READER_BYTES = 400_000_000
READER_BYTES_PER_BYTE = 250
READER_BYTES_PER_CELL = 32
READER_SECONDS = 30
READER_SECONDS_PER_MB = 10
# Past these sizes, a table may be only so many times larger than what it is made from.
MAX_EXPANSION = 1_000
SMALL_PIVOT_CELLS = 1_000_000
SMALL_TEXT_BYTES = 100_000_000
MAX_STEPS = 100
MAX_PINS = 1_000
MAX_LINK_VALUE = 20_000
# A search for a label, such as one that a component follows, tries only the first so many.
MAX_SEARCHED_LABELS = 30
# From here on, work that is done column by column costs more than the cells do.
MANY_COLUMNS = 500
# A table is held about three times over, as it is read and as it is fitted.
_COPIES_IN_MEMORY = 3
# Python and its libraries take up to this much before they have read anything.
_INTERPRETER_BYTES = 200_000_000

# Resampling. Work is counted in operations, which are estimated from shapes and never timed.
FEWEST_ROUNDS = 40
MAX_RESAMPLES = 2_000
MAX_SHUFFLES = 500
SHUFFLING_WORK = 1e9
# The bootstrap spends this much, or what enough resamples take, up to the two limits below.
BOOTSTRAP_WORK = 4e9
ENOUGH_RESAMPLES = 200
MAX_DECOMPOSING_WORK = 2e12
MAX_PREPROCESSING_WORK = 1e10
# A step that takes more than this to learn once, about half a second, is held fixed.
MAX_STEP_WORK = 1e9
# A bootstrap of more than this, a few seconds, runs only when it is asked for.
UNASKED_WORK = 1e11
# Up to this much for each resample, all rows are drawn. The long-table bootstrap only approximates
# a step that learns more than a shift, so such a step is worth more.
FULL_RESAMPLE_WORK = 2e7
FULL_RELEARNING_WORK = 1e8
# Beyond that, a resample draws this many rows or more, from a pool of about this many cells.
SUBSAMPLE_ROWS = 2_000
POOL_CELLS = 10_000_000


@dataclass(frozen=True)
class SampleSize:
    """The size of a sample of rows: about `cells` cells, but at least `fewest_rows` rows."""

    cells: int
    fewest_rows: int

    def rows(self, n_columns: int) -> int:
        """Return how many rows to sample from a table of this width."""
        return max(self.cells // n_columns, self.fewest_rows)

    def draw(self, n_rows: int, n_columns: int) -> Array:
        """Return the positions of a seeded sample, in order; all of them if the table is small."""
        return sample_rows(n_rows, self.rows(n_columns))


# The sizes are conventions, which keep a page responsive on a long table.
# Stands in for the table: what is held of a Dask table, and what Explore searches.
STAND_IN_SAMPLE = SampleSize(2_000_000, 2_000)
# Is fitted again at each move of a scenario's slider.
SCENARIO_SAMPLE = SampleSize(1_000_000, 2_000)
# For the statistics that the Data check reports.
CHECK_SAMPLE = SampleSize(2_000_000, 1_000)
# For what the first plot waits for, even on a very wide table.
FIRST_PLOT_SAMPLE = SampleSize(2_000_000, 200)
# For a yes or no, such as whether the values are counts.
SCREENING_SAMPLE = SampleSize(500_000, 100)
# The rows sampled to count how often each value of one column occurs.
FREQUENCY_SAMPLE_ROWS = 20_000

# Steps that are refused beyond about a minute's work. The first counts missing values times rows.
MAX_NEIGHBOR_COMPARISONS = 1e9
MAX_YEO_JOHNSON_WORK = 1.2e11
MAX_IMPUTATION_WORK = 3e11
# One round of imputation by iterative PCA may take about a second.
MAX_IMPUTATION_ROUND_WORK = 5e9
# Regressing out a label inverts a matrix with a row for each of its groups.
MAX_REGRESSION_GROUPS = 1_000

_room_check = ContextVar[Callable[[int], None]]("room_check", default=lambda needed: None)


@contextmanager
def within_room(check: Callable[[int], None]) -> Iterator[None]:
    """Have `check` told the bytes that a file needs, as they become known. It raises to refuse."""
    token = _room_check.set(check)
    try:
        yield
    finally:
        _room_check.reset(token)


def check_room(size: int) -> None:
    """Refuse contents of `size` bytes if the caller of `within_room` has no room for them."""
    _room_check.get()(_COPIES_IN_MEMORY * size)


def check_reader(memory: int, seconds: float, file_size: int, cells: int) -> None:
    """Judge the bytes and the processor time that expanding a file has taken so far."""
    allowed = READER_BYTES + READER_BYTES_PER_BYTE * file_size + READER_BYTES_PER_CELL * cells
    if memory > allowed:
        raise InputError(
            f"The file expands to over {allowed / 1e6:,.0f} MB, which is the limit for a file of "
            "its size. Delete stray cells far from the table and long texts that repeat, or save "
            "the table as CSV."
        )
    # The caller needs room for a copy.
    if memory > (half := psutil.virtual_memory().total / 2):
        raise InputError(
            f"The file expands to over {half / 1e6:,.0f} MB, half of this machine's memory. Put "
            "the table in a folder as Parquet and give pca-lens that folder, which Dask reads in "
            "parts."
        )
    if seconds > READER_SECONDS + READER_SECONDS_PER_MB * (file_size + cells) / 1e6:
        raise InputError(
            f"The file was still not read after {seconds:,.0f} seconds, which is the limit for a "
            "file of its size. Save the table as CSV."
        )
    if memory > _INTERPRETER_BYTES:
        _room_check.get()(memory - _INTERPRETER_BYTES)


def check_text(size: int, file_size: int) -> None:
    """Judge the bytes of a file's text, where one stored text can stand in many cells."""
    if size > max(SMALL_TEXT_BYTES, MAX_EXPANSION * file_size):
        raise InputError(
            f"The file's text would take {size / 1e6:,.0f} MB once it stands in every cell, over "
            f"{MAX_EXPANSION:,} times the size of the file. Shorten the long texts that repeat, "
            "or save it without their columns."
        )
    check_room(size)


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}. "
            "If the samples are in columns, transpose it; otherwise save fewer columns."
        )


def check_cells(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table has about {rows * columns:,} cells and the limit in memory is "
            f"{MAX_CELLS:,}. Put it in a folder as Parquet and give pca-lens that folder, which "
            "Dask reads in parts."
        )
    check_room(8 * rows * columns)


def allows_all_components(rows: int, columns: int) -> bool:
    components = min(rows, columns)
    return components <= MAX_SHORT_SIDE and components * columns <= MAX_WEIGHTS


def check_all_components(rows: int, columns: int) -> None:
    if not allows_all_components(rows, columns):
        raise InputError(
            f"The table has {rows:,} rows and {columns:,} columns. All components are computed "
            f"only if they number at most {MAX_SHORT_SIDE:,}, with at most {MAX_WEIGHTS:,} weights "
            "in all. Ask for the leading ones, as in fit(data, recipe, n_components=10).",
            {"most_variable": 1000},
        )
