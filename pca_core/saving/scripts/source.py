"""What a script reads, in that file's own names."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from pca_core.data.dataset import NAME_GROUPS, Dataset, find_rows
from pca_core.data.features import is_number_type
from pca_core.data.labels import RowLabels, date_ranks
from pca_core.data.names import BLANK
from pca_core.errors import InputError
from pca_core.fitting.cleaning import stored_codes
from pca_core.fitting.fit import Fit
from pca_core.fitting.pipeline import folded_steps
from pca_core.fitting.stages import Cleaned
from pca_core.saving import spreadsheet
from pca_core.saving.carrying import labels_of
from pca_core.steps.contract import Columns, Step
from pca_core.version import VERSION

# An ordinary SVD resolves standard deviations down to this share of the largest.
_ORDINARY_SVD = 1e-7


def stem(data: Dataset) -> str:
    """A name for exported files that every file system takes."""
    return re.sub(r"[^\w-]+", "-", PurePath(data.name).stem).strip("-")[:60] or "table"


def file_name(data: Dataset) -> str:
    return data.name if data.origin.plain_file else f"{stem(data)}-cleaned.csv"


def cleaned_csv(data: Dataset) -> bytes:
    """The table as it was read, for scripts that cannot read the user's own file."""
    labels = {
        n: data.row_labels.text(n) for n in data.labels if not is_number_type(data.frame[n].dtype)
    }
    table = data.frame.copy(deep=False).replace([np.inf, -np.inf], np.nan)
    # The short form of a 32-bit float is read back as another 64-bit number.
    table = table.astype(dict.fromkeys(data.numbers.single, float))
    for name, text in labels.items():
        table[name] = text
    # The steps above split the frame by column. Unless a copy joins it, pandas warns about speed.
    return spreadsheet.to_csv(table.copy())


@dataclass(frozen=True)
class Source:
    fitted: Fit

    def __post_init__(self) -> None:
        if self.data.on_dask:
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
        in_file = frame.columns if self.data.origin.plain_file else spreadsheet.header(frame)[1:]
        return dict(zip(frame.columns, in_file, strict=True))

    def named(self, columns: Collection[str]) -> list[str]:
        return [self.names[name] for name in columns]

    @property
    def flipped(self) -> list[int]:
        """The components, counted from 0, that the fit mirrors."""
        return sorted(k for k in self.fitted.flipped if k < self.fitted.dimensions)

    @property
    def row_names(self) -> str | int | None:
        """The column that names the rows; 0 for the first, and None if they count from 1."""
        index = self.data.frame.index
        if not self.data.origin.plain_file:
            return 0
        if named_by := self.data.origin.named_by:
            return named_by[0]
        return None if isinstance(index, pd.RangeIndex) else index.name or 0

    @property
    def qualifier(self) -> str | None:
        """The column that the script adds to a row name that repeats."""
        origin = self.data.origin
        return origin.named_by[1] if origin.plain_file and origin.named_by[1:] else None

    @property
    def name_pattern(self) -> str | None:
        """What the script cuts from the row names, if it needs the groups that this leaves."""
        origin = self.data.origin
        needed = origin.plain_file and NAME_GROUPS in labels_of(self.fitted.recipe)
        return origin.name_pattern if needed else None

    @property
    def run_length(self) -> int | None:
        """The length of the runs of replicates, if the script has to number them itself."""
        return self.data.origin.run_length if self.data.origin.plain_file else None

    @property
    def rows_are_numbers(self) -> bool:
        return is_number_type(self.data.frame.index.dtype)

    def _text(self, text: str) -> str:
        if self.data.origin.plain_file:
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
        wanted = self.data.row_labels.values_named(column, self.fitted.recipe.keep_rows[column])
        if not self.is_numeric(column):
            return [self._text(text) for text in wanted]
        labels = self.cleaned.labels
        values = labels.column(column)[labels.text(column).isin(wanted)]
        return list(np.unique(values.to_numpy(float, na_value=np.nan)).tolist())

    def date_format(self, column: str) -> str | None:
        """How to parse the column that orders the rows; None if it sorts as it is written."""
        if self.is_numeric(column):
            return None
        values = self.data.frame[column].dropna()
        text = self.data.row_labels.text(column)[values.index]
        ranks = (
            values.rank(method="dense") if values.dtype.kind == "M" else date_ranks(text, column)
        )
        if np.array_equal(text.rank(method="dense"), ranks):
            return None
        for form, dates in self._date_formats(column):
            if np.array_equal(dates.dropna().rank(method="dense"), ranks):
                return form
        raise InputError(f"A script cannot sort the dates in {column}. Write them as 2024-03-31.")

    def _date_formats(self, column: str) -> Iterator[tuple[str, pd.Series]]:
        """Yield the formats that Python and R both understand, with the dates that each gives."""
        text = self.data.row_labels.text(column)[self.data.frame[column].notna()]
        for dayfirst in (False, True):
            with warnings.catch_warnings(action="ignore"):
                form = guess_datetime_format(text.iloc[0], dayfirst=dayfirst)
            if form and "%d" in form and re.fullmatch(r"(%[YymdHMSbB]|[^%])+", form):
                yield str(form), pd.to_datetime(text, format=form, errors="coerce")

    def amount_format(self, column: str) -> str | None:
        """The date format of a column that serves as an amount; None for plain numbers."""
        dates = self.data.row_labels.dates(column)
        if dates is None and self.is_numeric(column):
            return None
        if dates is not None:
            for form, parsed in self._date_formats(column):
                if np.array_equal(parsed, dates.dropna().dt.tz_localize(None)):
                    return form
        raise InputError(
            f"A script cannot take {column} as an amount. Save it as plain numbers, or as dates "
            "such as 2024-03-31."
        )

    @property
    def codes(self) -> dict[str, list[float]]:
        codes = {
            n: stored_codes(self.fitted.recipe, n, self.data.numbers.single)
            for n in self.cleaned.features
        }
        return {self.names[name]: each for name, each in codes.items() if each}

    @property
    def shared_codes(self) -> list[float]:
        """The codes, if every column has the same ones."""
        kinds = {tuple(each) for each in self.codes.values()}
        shared = len(kinds) == 1 and len(self.codes) == len(self.cleaned.columns)
        return list(kinds.pop()) if shared else []

    @property
    def cleaned(self) -> Cleaned:
        return self.fitted.rows.cleaned

    @property
    def steps(self) -> list[tuple[Step, Columns]]:
        """Each step, with the columns that it is given."""
        stage = self.fitted.rows
        recipe = self.fitted.recipe
        folded = [recipe.pipeline[k] for k in folded_steps(recipe.pipeline)]
        ran = [(fitted_step.step, fitted_step.given) for fitted_step in stage.fitted_steps]
        return [*ran, *((step, stage.columns) for step in folded)]

    @property
    def rounding_only(self) -> list[str]:
        """Constant columns that arithmetic may leave with a spread that is only rounding."""
        moments = self.fitted.moments
        computed = bool(self.fitted.rows.fitted_steps)
        flat = (moments.sd == 0) & (computed | (moments.high > moments.low))
        return self.named(np.array(self.fitted.columns, object)[flat].tolist())

    @property
    def comments(self) -> list[str]:
        fitted = self.fitted
        lines = [
            f"PCA of {self.data.name}, from PCA Lens {VERSION}.",
            f"{fitted.describe()}.",
        ]
        if sheet := self.data.origin.sample_sheet:
            lines.append(f"The labels from the sample sheet {sheet} are in {file_name(self.data)}.")
        sd = fitted.components().sd
        clear = int(np.sum(sd > _ORDINARY_SVD * sd[0]))
        if clear < len(sd):
            lines.append(f"Beyond PC{clear}, an ordinary SVD such as this one gives only rounding.")
        # A line break in a name would end the comment, and `coding:` would name an encoding.
        texts = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
        return [f"# {re.sub('coding(?=[:=])', 'coding ', text)}" for text in texts]


@dataclass
class Writer(ABC):
    """What both languages give a step. `columns` moves on from step to step."""

    source: Source
    columns: Columns

    @property
    def labels(self) -> RowLabels:
        return self.source.cleaned.labels

    @abstractmethod
    def literal(self, value: object) -> str: ...

    def names(self, columns: Collection[str]) -> str:
        present = self.columns.pick(self.columns.among(columns))
        return self.literal(self.source.named(present.names))
