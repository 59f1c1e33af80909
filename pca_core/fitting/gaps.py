"""Reads values with every kind of gap as NaN: codes, infinities and empty cells."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.labels import RowLabels
from pca_core.data.numbers import single_precision
from pca_core.numerics.arrays import Array
from pca_core.numerics.positions import as_slice
from pca_core.steps.contract import Block, Columns
from pca_core.steps.recipe import Recipe, codes_of


def stored_codes(recipe: Recipe, column: str, single: Collection[str]) -> list[float]:
    """A column's missing-value codes, also as 32-bit floats if it is among the `single` ones."""
    codes = list(codes_of(recipe, column))
    if column in single:
        with np.errstate(over="ignore"):
            codes += [float(np.float32(code)) for code in codes]
    return codes


def blank_codes(
    block: Array, recipe: Recipe, columns: Sequence[str], single: Collection[str]
) -> Array:
    if not recipe.missing_codes:
        return block
    block = block.copy(order="K")
    for j, column in enumerate(columns):
        for code in stored_codes(recipe, column, single):
            block[block[:, j] == code, j] = np.nan
    return block


def read_features(
    data: Dataset, recipe: Recipe, columns: Columns, places: Array, positions: Array
) -> Array:
    """Rows of a table in memory. `places` locates the columns among its features."""
    values = data.numbers.read(as_slice(positions), places)
    return blank_codes(values, recipe, columns.names, data.numbers.single)


def read_frame(recipe: Recipe, columns: Columns, frame: pd.DataFrame) -> Block:
    """The rows of a partition, or new rows, that the recipe keeps by label and for their gaps."""
    labels = RowLabels(frame)
    keep = np.ones(len(frame), bool)
    for label, wanted in recipe.keep_rows.items():
        keep &= labels.text(label).isin(wanted).to_numpy()
    values = frame[list(columns.names)].to_numpy(float, na_value=np.nan)
    infinite = np.isinf(values)
    if infinite.any():
        values = np.where(infinite, np.nan, values)
    values = blank_codes(values, recipe, columns.names, single_precision(frame))
    if recipe.missing == "drop":
        keep &= ~np.isnan(values).any(axis=1)
    block = Block(values, columns, np.arange(len(frame)), labels)
    return block if keep.all() else block.pick(keep)
