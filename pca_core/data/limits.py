"""The largest inputs that are accepted. Each is checked before the memory is allocated."""

from pca_core.errors import InputError

MAX_COLUMNS = 1_000_000
# For all components: their number, whose cube sets the time, and the cells of their weights.
MAX_SHORT_SIDE = 3_000
MAX_WEIGHTS = 150_000_000
MAX_CELLS = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 300_000_000
MAX_WORKBOOK_CELLS = 20_000_000
# From here on, work that is done column by column costs more than the cells do.
MANY_COLUMNS = 500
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
