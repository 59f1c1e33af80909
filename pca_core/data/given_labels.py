"""A label that is given by its name, or by its values as an array or a Series."""

from collections.abc import Sequence
from copy import copy
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pca_core.arguments import Label
from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset
from pca_core.data.names import unique_names
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.wording import count, listing

LabelLike: TypeAlias = str | pd.Series | Array | Sequence[Any]

_BY_POSITION = "To match by position, pass its .to_numpy()."


def _aligned(values: pd.Series, rows: pd.Index, argument: str) -> pd.Series:
    """Align by the index. A Series may have more rows than the table or fewer, but not both."""
    if isinstance(values.index, pd.MultiIndex):
        values = values.set_axis([" / ".join(map(str, key)) for key in values.index])
    if not values.index.is_unique:
        raise InputError(f"The index of {argument} repeats a name. {_BY_POSITION}")
    absent = rows[~rows.isin(values.index)]
    if len(absent) and not (len(values) and values.index.isin(rows).all()):
        raise InputError(
            f"The index of {argument} does not match the table's row names: it lacks "
            f"{listing(absent)}. {_BY_POSITION}"
        )
    return values.reindex(rows)


def _by_position(values: Any, rows: pd.Index, argument: str) -> pd.Series:
    if np.asarray(values, dtype=object).ndim != 1:
        raise InputError(f"{argument} must be a column's name, or one value for each row.")
    if len(values) != len(rows):
        raise InputError(
            f"{argument} has {count(len(values), 'value')}, and the table has "
            f"{count(len(rows), 'row')}. Give one for each, also for rows that the recipe drops."
        )
    return pd.Series(values).set_axis(rows)


def with_label(data: Dataset, label: LabelLike, argument: str) -> tuple[Dataset, str]:
    """Return a table that has the label, and the label's name there.

    Values are groups or an amount as any column's are, so classes coded 0, 1, 2 are groups.
    """
    if not pd.api.types.is_list_like(label):
        name = Label().checked(label, argument)
        data.row_labels.column(name)
        return data, name
    if data.on_dask:
        raise InputError(f"On a Dask table, {argument} must be the name of a column.")
    rows = data.frame.index
    if isinstance(label, pd.Series):
        values = _aligned(label, rows, argument)
    else:
        values = _by_position(label, rows, argument)
    name = "label" if values.name in (None, "") else str(values.name)
    if name in data.frame.columns:
        if values.equals(data.frame[name]):
            return data, name
        name = unique_names([*data.frame.columns, name])[0][-1]
    labeled = copy(data)
    # The subjects stay those of the table as it was given.
    labeled.subject = data.subject
    for stale in ("roles", "fingerprint"):
        vars(labeled).pop(stale, None)
    labeled.cache = Cache(labeled)
    labeled.frame = pd.concat([data.frame, values.rename(name)], axis=1)
    labeled.labels = (name, *data.labels)
    labeled.row_labels = data.row_labels.with_frame(labeled.frame, {})
    return labeled, name
