"""A table, split into the numeric features and the labels."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pca_core.data.cache import Memo
from pca_core.data.limits import check_columns
from pca_core.errors import InputError
from pca_core.numerics.moments import Array
from pca_core.numerics.positions import block_slices, evenly
from pca_core.wording import count, listing, ranges

SAMPLE_CELLS = 1_000_000
# Small tables are copied into one array; large ones are read where they are.
_COPY_CELLS = 10_000_000
_NUMERIC_NAME = re.compile(r"([-+]?\d+(?:[.,]\d+)?)\s*(\D.*)?")
# A step along the axis this many times its neighbors is a missing band.
_JUMP = 4
BLANK = "(blank)"


def unique_names(names: Iterable[object]) -> tuple[list[str], list[str]]:
    """The names as distinct strings, `size` and `size (2)`, and those that were repeated."""
    texts = [str(name) for name in names]
    taken, seen, unique = set(texts), Counter[str](), []
    for text in texts:
        seen[text] += 1
        name = text
        while seen[text] > 1 and (name := f"{text} ({seen[text]})") in taken:
            seen[text] += 1
        taken.add(name)
        unique.append(name)
    return unique, [text for text, times in seen.items() if times > 1]


def is_number_type(dtype: Any) -> bool:
    return bool(dtype.kind in "iuf")


def single_precision(frame: pd.DataFrame) -> frozenset[str]:
    """The columns that are stored as 32-bit floats."""
    kinds = frame.dtypes
    narrow = [dtype for dtype in set(kinds) if dtype.kind == "f" and dtype.itemsize == 4]
    return (
        frozenset(name for name, dtype in kinds.items() if dtype in narrow)
        if narrow
        else frozenset()
    )


class Dataset:
    """A table to analyze. It never changes the frame that it is given.

    Parameters
    ----------
    frame : pandas or Dask DataFrame
        Numeric columns become features, and the others labels. Its index names the rows.
    name : str
    labels : list of column names
        Numeric columns to treat as labels, such as a group coded 1, 2, 3.
    ordered : bool, optional
        Whether the features lie along an axis, as wavelengths do. By default they do when there
        are at least eight and their names are rising or falling numbers.
    notes : list of str
        Sentences to put first in `notes`.

    Attributes
    ----------
    features, labels : tuple of str
    notes : tuple of str
        What reading skipped or changed.
    n_rows : int
    frame : pandas DataFrame
        The table as it is analyzed; of a Dask frame, a seeded sample.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        name: str = "table",
        labels: Collection[str] = (),
        ordered: bool | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.notes = tuple(notes)
        self._partitions: Any = None
        self._plain_file = False
        self._numbered_by_reader = False
        # Of a sample, the number of rows that it was drawn from.
        self._drawn_from: int | None = None
        # Caches belong to the table, so two tables can never share a result.
        self._passes, self._fits = Memo(8), Memo(12)
        self._results, self._experiments = Memo(32), Memo(12)
        in_parts = hasattr(frame, "to_delayed")
        if not in_parts and not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"A Dataset takes a pandas or Dask DataFrame, not {type(frame).__name__}. "
                "Wrap an array in pandas.DataFrame, or open a file with read_table."
            )
        check_columns(len(frame.columns))
        names, repeated = unique_names(frame.columns)
        if repeated:
            self._note(f"Repeated column names were numbered: {listing(repeated)}.")
        as_labels = {str(label) for label in ([labels] if isinstance(labels, str) else labels)}
        if unknown := sorted(as_labels - set(names)):
            raise InputError(f"There is no column {listing(unknown)} to treat as a label.")

        if in_parts:
            from pca_core.data.partitions import Partitions

            self._partitions = Partitions(frame, names)
            frame, self.n_rows = self._partitions.sample, self._partitions.n_rows
        else:
            self.n_rows = len(frame)
        if not self.n_rows:
            raise InputError("The table has no rows of data, only column names.")
        self.frame = self._name_rows(frame.set_axis(names, axis=1))
        self._find_features(as_labels)
        self.ordered = self._looks_ordered() if ordered is None else ordered

    def _note(self, sentence: str) -> None:
        self.notes = (*self.notes, sentence)

    def _name_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        if isinstance(frame.index, pd.MultiIndex):
            frame = frame.set_axis([" / ".join(map(str, key)) for key in frame.index])
        if frame.index.is_unique and not frame.index.hasnans:
            return frame
        names, repeated = unique_names(BLANK if pd.isna(name) else name for name in frame.index)
        if repeated:
            self._note(f"Repeated row names were numbered: {listing(repeated)}.")
        return frame.set_axis(pd.Index(names, name=frame.index.name))

    def _find_features(self, as_labels: set[str]) -> None:
        kinds = dict(zip(self.frame.columns.tolist(), self.frame.dtypes, strict=True))
        for name in as_labels:
            del kinds[name]
        numeric = [n for n, dtype in kinds.items() if is_number_type(dtype) or self._converts(n)]
        numbers = self.frame if len(numeric) == self.frame.shape[1] else self.frame[numeric]
        if numbers.size <= _COPY_CELLS:
            numbers = pd.DataFrame(_floats(numbers), columns=numbers.columns, copy=False)
        gaps, infinite = np.zeros((2, len(numeric)), int)
        for rows in block_slices(*numbers.shape):
            block = _floats(numbers.iloc[rows])
            if not (finite := np.isfinite(block)).all():
                gaps += len(block) - finite.sum(axis=0)
                infinite += np.isinf(block).sum(axis=0)
        names = numbers.columns
        self._numeric: tuple[str, ...] = tuple(names.tolist())
        if self._partitions:
            counted = self._partitions.gaps, self._partitions.infinite
            gaps, infinite = (each[numeric].to_numpy(int) for each in counted)
        if infinite.any():
            numbers = numbers.replace([np.inf, -np.inf], np.nan)
            cells = count(int(infinite.sum()), "infinite value")
            self._note(f"{cells} in {listing(names[infinite > 0])} read as missing.")
        if (empty := gaps == self.n_rows).any():
            self._note(f"Left out of the fit for having no values: {listing(names[empty])}.")
            numbers, gaps = numbers.loc[:, ~empty], gaps[~empty]
        self._numbers, self._gaps = numbers, gaps
        self.features: tuple[str, ...] = tuple(numbers.columns.tolist())
        self._place = {name: i for i, name in enumerate(self.features)}
        self.labels = tuple(n for n in self.frame.columns.tolist() if n not in self._place)
        if not self.features:
            raise InputError(
                "The table has no numeric column, and a PCA needs numbers. "
                "If it has some, check the separator, the decimal mark and the header row."
            )

    def _converts(self, name: str) -> bool:
        """Take number objects, such as decimals, as numbers. Report numbers held as text."""
        column = self.frame[name]
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind in ("decimal", "floating", "integer", "mixed-integer-float"):
            self.frame[name] = pd.to_numeric(column.astype(object)).astype(float)
            return True
        if kind in ("string", "mixed", "mixed-integer") and not any(name in n for n in self.notes):
            some = column.iloc[evenly(len(column), 500)].dropna().astype(str)
            if pd.to_numeric(some, errors="coerce").notna().sum() * 2 > len(some):
                self._note(f"{name} holds mostly numbers, but as text, so it is a label.")
        return False

    @cached_property
    def _axis(self) -> Array | None:
        """The features' names as numbers, if all are numbers with the same unit."""
        found = [_NUMERIC_NAME.fullmatch(name) for name in self.features]
        parts = [match.groups() for match in found if match]
        if len(parts) < len(found) or len({unit for _, unit in parts}) > 1:
            return None
        return np.array([float(value.replace(",", ".")) for value, _ in parts])

    @cached_property
    def _along(self) -> Array:
        """A place for each feature. Two are neighbors if their places are 1 apart.

        An empty column comes between two, and so does a band that the file itself leaves out.
        """
        places = pd.Index(self._numeric).get_indexer(self.features)
        if self.ordered and self._axis is not None and len(places) > 2:
            steps = np.abs(np.diff(self._axis))
            around = np.pad(steps, 1)
            jumps = steps > _JUMP * np.maximum(around[:-2], around[2:])
            places = places + np.cumsum([0, *jumps])
        return np.asarray(places)

    @cached_property
    def _single(self) -> frozenset[str]:
        return single_precision(self.frame)

    def _looks_ordered(self) -> bool:
        if len(self.features) < 8 or not _NUMERIC_NAME.fullmatch(self.features[0]):
            return False
        # 0, 1, 2, ... is what pandas calls columns that have no names.
        if self._axis is None or np.array_equal(self._axis, np.arange(len(self._axis))):
            return False
        before, after = self._axis[:-1], self._axis[1:]
        return bool(np.all(before < after) or np.all(before > after))

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 digest of every name and cell."""
        digest = hashlib.sha256(repr((self.features, self.labels)).encode())
        if self._partitions:
            digest.update(self._partitions.digest)
        for rows in block_slices(*self._numbers.shape):
            block = values(self, rows)
            digest.update(np.where(np.isnan(block), np.nan, block + 0.0).tobytes())
        for text in (self.frame.index, *(label_text(self, label) for label in self.labels)):
            digest.update("\0".join(map(str, text.tolist())).encode(errors="replace"))
        return digest.hexdigest()

    def __repr__(self) -> str:
        sizes = count(self.n_rows, "row"), count(len(self.features), "feature")
        labels = f"; labels: {listing(self.labels)}" if self.labels else ""
        return "\n".join([f"Dataset {self.name}: {', '.join(sizes)}{labels}", *self.notes])


def _floats(frame: pd.DataFrame) -> Array:
    plain = all(isinstance(dtype, np.dtype) for dtype in set(frame.dtypes))
    return np.asarray(frame.to_numpy(float) if plain else frame.to_numpy(float, na_value=np.nan))


def values(data: Dataset, rows: slice | Array, columns: Array | None = None) -> Array:
    """Feature values by position, with NaN for gaps. The result may be a read-only view."""
    numbers = data._numbers
    if columns is not None and len(columns) < numbers.shape[1]:
        if len(columns) * 4 < numbers.shape[1] and not isinstance(rows, slice):
            return _rows_of(numbers.iloc[:, columns], rows)
        return _rows_of(numbers, rows).T[columns].T
    return _rows_of(numbers, rows)


def _rows_of(numbers: pd.DataFrame, rows: slice | Array) -> Array:
    if isinstance(rows, slice) or not len(rows) or np.ptp(rows) > 2 * len(rows):
        return _floats(numbers.iloc[rows])
    # For rows that lie close together, NumPy picks from a slice faster than pandas does.
    start = rows.min()
    return np.asarray(_floats(numbers.iloc[start : rows.max() + 1]).T.take(rows - start, 1).T)


def columns_in_words(data: Dataset, columns: Collection[str], most: int = 3) -> str:
    """Neighbors in an ordered table are named as ranges."""
    return listing(ranges(columns, data.features) if data.ordered else columns, most)


def label_text(data: Dataset, column: str) -> pd.Series:
    """A column as text: the form in which recipes name its values."""

    def convert() -> pd.Series:
        if column not in data.frame.columns:
            raise InputError(
                f"There is no column {column}. The labels are: {listing(data.labels, 6) or 'none'}."
            )
        return as_text(data.frame[column])

    return data._results.get(("text", column), convert)


def as_text(column: pd.Series) -> pd.Series:
    codes, levels = pd.factorize(
        column.map(str, na_action="ignore") if column.dtype == object else column
    )
    texts = levels.astype(str)
    if levels.dtype.kind == "f":
        texts = texts.str.removesuffix(".0")
    # A gap has the code -1, which picks the last text.
    return pd.Series(pd.Index([*texts.tolist(), BLANK]).take(codes), index=column.index)


def find_rows(data: Dataset, names: Collection[Hashable]) -> Array:
    """The positions of named rows, or -1. A name also matches by its text."""
    index = data.frame.index
    if index.dtype.kind in "iu":
        wanted = [int(str(n)) if re.fullmatch(r"-?\d{1,18}", str(n)) else None for n in names]
        return np.array(
            [-1 if n is None or n not in index else index.get_loc(n) for n in wanted], int
        )
    return np.asarray(pd.Index([str(n) for n in index]).get_indexer([str(n) for n in names]))


def rows_are_numbered(data: Dataset) -> bool:
    """Whether the row names are only positions, which mean nothing in another table."""
    index = data.frame.index
    return bool(index.dtype.kind in "iu" and index.name is None)


def sample(data: Dataset, cells: int = SAMPLE_CELLS) -> Dataset:
    """The table itself, or a seeded sample of its rows if it is long or not in memory."""
    most = max(cells // len(data.features), 2_000)
    if data.n_rows <= most and not data._partitions:
        return data

    def draw() -> Dataset:
        rows = data.frame.iloc[evenly(len(data.frame), most)]
        drawn = Dataset(rows, name=data.name, labels=data.labels, ordered=data.ordered)
        if drawn.n_rows < data.n_rows:
            drawn._drawn_from = data.n_rows
        return drawn

    return data._results.get(("sample", most), draw)


def in_memory(data: Dataset) -> Dataset:
    """The table itself, or of a Dask table its sample."""
    return sample(data, data.frame.size) if data._partitions else data
