"""Tables of other libraries, as pandas frames."""

from typing import Any

import numpy as np
import pandas as pd

from pca_core.errors import InputError


def as_frame(table: Any, argument: str) -> pd.DataFrame:
    """A DataFrame as it is, or one made from a 2-D array or a Polars or Arrow table."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, np.ndarray):
        if table.ndim != 2:
            raise InputError(
                f"{argument} must have two dimensions, rows and columns, not {table.ndim}."
            )
        return pd.DataFrame(table)
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        return pd.DataFrame.from_arrow(table)
    raise InputError(
        f"{argument} must be a pandas DataFrame, a 2-D array, or a Polars or Arrow table, not "
        f"{type(table).__name__}. To open a file, use read_table."
    )
