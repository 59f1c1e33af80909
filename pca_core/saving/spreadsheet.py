"""Exported files: their names, and CSV in which a spreadsheet finds no formula."""

import csv
import re
from pathlib import PurePath

import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.data.names import as_text, unique_names

_FORMULA = re.compile(r"\s*[-+=@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def stem(data: Dataset) -> str:
    """Return a name for the table's exported files that every file system takes."""
    return re.sub(r"[^\w-]+", "-", PurePath(data.name).stem).strip("-")[:60] or "table"


def inert(text: str) -> str:
    """An apostrophe goes before anything that could start a formula. Numbers stay as they are."""
    text = re.sub(r"\r\n?", "\n", text).replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def header(frame: pd.DataFrame) -> list[str]:
    """The name of the column of row names, then those of the frame's columns, all distinct."""
    names = [*frame.columns, "row" if frame.index.name is None else frame.index.name]
    *columns, first = unique_names(inert(str(name)) or "unnamed" for name in names)[0]
    return [first, *columns]


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8, with all text quoted, and the row names first."""
    table = frame.set_axis(range(1, frame.shape[1] + 1), axis=1).reset_index(names=0)
    for j, dtype in enumerate(table.dtypes):
        if not is_number_type(dtype):
            table[j] = as_text(table[j]).map(inert).mask(table[j].isna())
    options = {"index": False, "quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n"}
    return str(table.to_csv(header=header(frame), **options)).encode(errors="replace")
