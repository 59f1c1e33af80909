"""What a script reads, in that file's own names."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from pca_core.data.dataset import BLANK, Dataset, find_rows, is_number_type, label_text
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.fitting.rowsteps import stored_codes, units_change_rows
from pca_core.fitting.selection import date_ranks
from pca_core.saving import spreadsheet
from pca_core.steps.recipe import transforms_of
from pca_core.version import VERSION


def stem(data: Dataset) -> str:
    """A name for exported files that every file system takes."""
    return re.sub(r"[^\w-]+", "-", PurePath(data.name).stem).strip("-")[:60] or "table"


def file_name(data: Dataset) -> str:
    return data.name if data._plain_file else f"{stem(data)}-cleaned.csv"


def cleaned_csv(data: Dataset) -> bytes:
    """The table as it was read, for scripts that cannot read the user's own file."""
    labels = {
        n: label_text(data, n) for n in data.labels if not is_number_type(data.frame[n].dtype)
    }
    table = data.frame.copy(deep=False).replace([np.inf, -np.inf], np.nan)
    # The short form of a 32-bit float is read back as another 64-bit number.
    table = table.astype(dict.fromkeys(data._single, float))
    for name, text in labels.items():
        table[name] = text
    return spreadsheet.to_csv(table)


@dataclass(frozen=True)
class Source:
    fitted: Fit

    def __post_init__(self) -> None:
        if self.data._partitions:
            raise InputError(
                "A script reads the whole table into memory, so there is none for a Dask table. "
                "Export it from a file that holds part of the rows."
            )

    @property
    def data(self) -> Dataset:
        return self.fitted.data

    @cached_property
    def names(self) -> dict[str, str]:
        """Each column's name in the file."""
        frame = self.data.frame
        in_file = frame.columns if self.data._plain_file else spreadsheet.header(frame)[1:]
        return dict(zip(frame.columns, in_file, strict=True))

    def named(self, columns: Collection[str]) -> list[str]:
        return [self.names[name] for name in columns]

    @property
    def row_names(self) -> str | int | None:
        """The column that names the rows; 0 for the first, and None if they count from 1."""
        index = self.data.frame.index
        if not self.data._plain_file:
            return 0
        return None if isinstance(index, pd.RangeIndex) else index.name or 0

    @property
    def rows_are_numbers(self) -> bool:
        return is_number_type(self.data.frame.index.dtype)

    def _text(self, text: str) -> str:
        if self.data._plain_file:
            return "" if text == BLANK else text
        return spreadsheet.inert(text)

    @property
    def excluded_rows(self) -> list[object]:
        index = self.data.frame.index
        found = find_rows(self.data, self.fitted.recipe.exclude_rows)
        if self.rows_are_numbers:
            return list(index[found].tolist())
        return [self._text(name) for name in index.astype(str)[found]]

    def is_numeric(self, column: str) -> bool:
        """Whether a script can take the column as floats, which hold only so many digits."""
        values = self.data.frame[column]
        if values.dtype.kind in "iu":
            return bool(values.abs().max() < 2**53)
        return is_number_type(values.dtype)

    def kept(self, column: str) -> list[object]:
        """The values of a column whose rows are kept."""
        wanted = self.fitted.recipe.keep_rows[column]
        if not self.is_numeric(column):
            return [self._text(text) for text in wanted]
        values = self.data.frame[column][label_text(self.data, column).isin(wanted)]
        return list(np.unique(values.to_numpy(float, na_value=np.nan)).tolist())

    def date_format(self, column: str) -> str | None:
        """How to parse the column that orders the rows; None if it sorts as it is written."""
        if self.is_numeric(column):
            return None
        values = self.data.frame[column].dropna()
        text = label_text(self.data, column)[values.index]
        ranks = (
            values.rank(method="dense") if values.dtype.kind == "M" else date_ranks(text, column)
        )
        if np.array_equal(text.rank(method="dense"), ranks):
            return None
        for dayfirst in (False, True):
            with warnings.catch_warnings(action="ignore"):
                form = guess_datetime_format(text.iloc[0], dayfirst=dayfirst)
            # Python and R agree on these codes.
            if form and re.fullmatch(r"(%[YymdHMSbB]|[^%])+", form):
                dates = pd.to_datetime(text, format=form, errors="coerce")
                if np.array_equal(dates.rank(method="dense"), ranks):
                    return str(form)
        raise InputError(f"A script cannot sort the dates in {column}. Write them as 2024-03-31.")

    @property
    def codes(self) -> dict[str, list[float]]:
        codes = {
            n: stored_codes(self.fitted.recipe, n, self.data._single) for n in self.fitted.columns
        }
        return {self.names[name]: each for name, each in codes.items() if each}

    @property
    def shared_codes(self) -> list[float]:
        """The codes, if every column has the same ones."""
        kinds = {tuple(each) for each in self.codes.values()}
        shared = len(kinds) == 1 and len(self.codes) == len(self.fitted.columns)
        return list(kinds.pop()) if shared else []

    @property
    def units(self) -> dict[str, float]:
        units = self.fitted.recipe.units
        return {self.names[name]: units[name] for name in self.fitted.columns if name in units}

    @property
    def transforms(self) -> dict[str, Sequence[str] | None]:
        """The columns of each transform; None for all."""
        columns, chosen = self.fitted.columns, dict[str, list[str]]()
        for name, transform in zip(
            columns, transforms_of(self.fitted.recipe, columns), strict=True
        ):
            chosen.setdefault(transform, []).append(self.names[name])
        return {k: v if len(chosen) > 1 else None for k, v in chosen.items() if k != "none"}

    @property
    def rounding_only(self) -> list[str]:
        """Constant columns that arithmetic may leave with a spread that is only rounding."""
        recipe, moments = self.fitted.recipe, self.fitted._rows.moments
        computed = units_change_rows(recipe) or recipe.center_within is not None
        computed = computed or (recipe.missing, recipe.difference) != ("drop", "none")
        flat = (moments.sd == 0) & (computed | (moments.high > moments.low))
        return self.named(np.array(self.fitted.columns, object)[flat].tolist())

    @property
    def comments(self) -> list[str]:
        fitted = self.fitted
        lines = [
            f"PCA of {self.data.name}, from PCA Lens {VERSION}.",
            f"{fitted.recipe.describe()}.",
        ]
        if (clear := int(np.sum(fitted._sd > 1e-7 * fitted._sd[0]))) < len(fitted._sd):
            lines.append(f"Beyond PC{clear}, an ordinary SVD such as this one gives only rounding.")
        # A line break in a name would end the comment, and `coding:` would name an encoding.
        texts = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
        return [f"# {re.sub('coding(?=[:=])', 'coding ', text)}" for text in texts]
