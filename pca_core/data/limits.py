"""The largest inputs that are accepted. Each is checked before the memory is allocated."""

from pca_core.errors import InputError

MAX_COLUMNS = 50_000
MAX_SHORT_SIDE = 3_000
MAX_CELLS = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 300_000_000
MAX_WORKBOOK_CELLS = 20_000_000
# A sample of a long table holds about this many cells, but never fewer rows than the second.
SAMPLE_CELLS = 1_000_000
FEWEST_SAMPLED = 2_000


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


def check_short_side(rows: int, columns: int) -> None:
    if min(rows, columns) > MAX_SHORT_SIDE:
        raise InputError(
            f"The table has {rows:,} rows and {columns:,} columns, and the smaller of the two may "
            f"be at most {MAX_SHORT_SIDE:,}. Keep fewer, such as the 1,000 most variable columns.",
            {"most_variable": 1000},
        )
