"""A table, split into the numeric features and the labels."""

import hashlib
import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from pca_core.arguments import Flag, FrozenMap, Text, Whole
from pca_core.data.cache import Cache
from pca_core.data.features import (
    FeatureValues,
    floats,
    is_number_type,
    looks_ordered,
    single_precision,
)
from pca_core.data.labels import (
    AMOUNT,
    GROUPS,
    MEASUREMENT,
    ROW_NAME,
    LabelRoles,
    RowLabels,
    answers_in_words,
    near_identical_groups,
    numbers_as_text,
    roles_of,
)
from pca_core.data.limits import MANY_COLUMNS, check_columns
from pca_core.data.names import BLANK, as_text, unique_names
from pca_core.data.partitions import Partitions
from pca_core.data.subjects import (
    SubjectChoice,
    joined,
    numbered_within,
    replicate_run,
    stems,
    stems_are_subjects,
    subject_label,
    subject_numbers,
)
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, block_slices
from pca_core.wording import count, listing, ranges

# Small tables go into one array, and so do wide ones, since pandas pays for each column that it
# stores apart. Long ones are read where they are.
_COPY_CELLS = 10_000_000
NAME_GROUPS = "group"
RUNS = "replicate set"


@dataclass(frozen=True)
class Suggestion:
    """Reading options that the table seems to need, with the reason and a word for a button."""

    note: str
    action: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Origin:
    """The file that a table was read from, and how it was read.

    Attributes
    ----------
    numbered_by_reader
        Whether the file has no row names, so that the reader numbered its rows from 1.
    sheet, layout
        The workbook's sheet, and other reading options such as the header row, whether they were
        given or guessed.
    sample_sheet
        The name of the file that supplied more labels.
    families, family
        The file's different measures of the same samples, as patterns, and the one that was read.
    left_out, flagged
        The rows of the file that transposing left out, and the flag, such as "contaminant", of
        those that the file had flagged.
    annotations
        The text columns of a transposed file, such as gene symbols, with a row for each feature.
    suggestions
        Other reading options that the table seems to need.
    """

    numbered_by_reader: bool = False
    sheet: str | None = None
    layout: Mapping[str, Any] = FrozenMap()
    sample_sheet: str | None = None
    families: tuple[str, ...] = ()
    family: str | None = None
    left_out: tuple[str, ...] = ()
    flagged: Mapping[str, str] = FrozenMap()
    annotations: pd.DataFrame | None = field(default=None, compare=False)
    suggestions: tuple[Suggestion, ...] = ()


@dataclass(frozen=True)
class Naming:
    """How rows that the file only numbers got their names.

    The names come from the labels `named_by`, or from the `key` that pairs the rows with a second
    table (see `names_by_key`). `row_numbers` is the index that the names replaced.
    """

    row_numbers: pd.Index | None = None
    named_by: tuple[str, ...] = ()
    key: str | None = None


@dataclass(frozen=True)
class Guesses:
    """The labels that were made or changed by a guess.

    Attributes
    ----------
    set_aside
        Numeric columns that became labels, such as IDs and years.
    name_pattern
        If set, the label `NAME_GROUPS` was made by removing this pattern from the row names.
    made_subject
        The label that was made to name the subjects, in one of the next three ways.
    run_length
        If set, each run of this many rows is a subject.
    by_stems
        Whether the rows whose names share a stem are a subject.
    subject_labels
        The label that numbers the subjects, and then the arms in each of which it starts again.
    na_as_missing
        Labels in which the text NA was read as a missing value.
    """

    set_aside: tuple[str, ...] = ()
    name_pattern: str | None = None
    made_subject: str | None = None
    run_length: int | None = None
    by_stems: bool = False
    subject_labels: tuple[str, ...] = ()
    na_as_missing: tuple[str, ...] = ()

    @property
    def made_labels(self) -> tuple[str, ...]:
        """The labels that are no columns of the file."""
        return tuple(filter(None, [self.name_pattern and NAME_GROUPS, self.made_subject]))


@dataclass(frozen=True)
class Pairing:
    """The link between a table and a version of it that was processed elsewhere.

    The first table holds the `second`. The second has `matched`, sentences on what the two share,
    and `paired_by`, the column that identified its rows.
    """

    second: "Dataset | None" = None
    matched: tuple[str, ...] = ()
    paired_by: str | None = None


class Dataset:
    """A table to analyze. It never changes the frame that it is given.

    Parameters
    ----------
    frame : pandas or Dask DataFrame, 2-D array, or Polars or Arrow table
        Numeric columns become features, and the others labels. Its index names the rows.
    name : str
    labels : list of column names, or dict of column to "groups", "amount", "id", "time" or "guess"
        Numeric columns to treat as labels, such as a group coded 1, 2, 3. A list leaves it to a
        guess whether each is groups or an amount.
    names : str, optional
        The column that names the rows, in place of the index.
    subject : str or False, optional
        The column that says which rows come from one mouse, patient or sample; False if the rows
        are independent. By default it is found.
    replicates : int, optional
        In place of `subject`: every so many consecutive rows are one subject.
    ordered : bool, optional
        Whether the features lie along an axis, as wavelengths do. By default they do when there
        are at least eight and their names are rising or falling numbers.
    notes : list of str
        Sentences to put first in `notes`.

    Attributes
    ----------
    features, labels : tuple of str
    subject : str or None
        The column that names the subjects. If no column does, a label is made for them.
    notes : tuple of str
        What reading skipped or changed.
    n_rows : int
    frame : pandas DataFrame
        The table as it is analyzed; of a Dask frame, a seeded sample.
    """

    def __init__(
        self,
        frame: Any,
        *,
        name: str = "table",
        labels: Collection[str] = (),
        names: str | None = None,
        subject: str | Literal[False] | None = None,
        replicates: int | None = None,
        ordered: bool | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.notes = tuple(notes)
        self.origin = Origin()
        self.naming = Naming()
        self.guesses = Guesses()
        self.pairing = Pairing()
        self.partitions: Partitions | None = None
        # If this table is a sample, the number of rows in the table that it was drawn from.
        self.drawn_from: int | None = None
        self.cache = Cache(self)
        is_dask = hasattr(frame, "to_delayed")
        if not is_dask:
            frame = as_frame(frame, "The table")
        check_columns(len(frame.columns))
        columns, repeated = unique_names(frame.columns)
        if repeated:
            self._note(f"Repeated column names were numbered: {listing(repeated)}.")
        roles = roles_of(LabelRoles().checked(labels, "labels"))
        as_labels = set(roles)
        if unknown := sorted(as_labels.difference(columns)):
            raise InputError(f"There is no column {listing(unknown)} to treat as a label.")
        if subject is not None:
            subject = SubjectChoice().checked(subject, "subject")
        if subject:
            as_labels.add(subject)

        if is_dask:
            if names is not None:
                raise InputError("names cannot be used on a Dask table. Set its index instead.")
            self.partitions = Partitions(frame, columns)
            frame = self.partitions.sample
            self.n_rows = self.partitions.n_rows
        else:
            self.n_rows = len(frame)
        if not self.n_rows:
            raise InputError("The table has no rows of data, only column names.")
        frame = frame.set_axis(columns, axis=1)
        if names is not None:
            frame = _indexed_by(frame, Text().checked(names, "names"))
            roles.pop(names, None)
        self.frame = self._name_rows(frame)
        self._split_columns(as_labels, roles, ordered)
        alike = near_identical_groups(self.frame[list(self.labels)])
        if alike and alike not in self.notes:
            self._note(alike)
        self.set_subject(subject, replicates)

    def _split_columns(
        self, as_labels: set[str], roles: Mapping[str, str], ordered: bool | None
    ) -> None:
        """Divide the columns into features and labels."""
        self.numbers = self._find_features(as_labels)
        self.features = self.numbers.names
        self.row_labels = RowLabels(self.frame, self.numbers.frame.columns, roles)
        self.labels = self.row_labels.names
        self._check_continuous([name for name, role in roles.items() if role == AMOUNT])
        self._may_have_axis = ordered is None
        if ordered is None:
            ordered = looks_ordered(self.numbers.axis)
        self.ordered = Flag().checked(ordered, "ordered")

    def derive(
        self,
        frame: pd.DataFrame | None = None,
        *,
        roles: Mapping[str, str] | None = None,
        ordered: bool | None = None,
        notes: Sequence[str] | None = None,
        naming: Naming | None = None,
        guesses: Guesses | None = None,
        pairing: Pairing | None = None,
        keep_fingerprint: bool = True,
    ) -> "Dataset":
        """Return a copy with the same rows and numbers, described differently.

        What is not given stays as it is, and so does the subject. The copy has an empty cache.

        Parameters
        ----------
        frame
            This table's frame with other row names, or with labels added or changed.
        roles, ordered
            The role of every label, which may include former features. With `roles`, the columns
            are divided into features and labels again, and `ordered` is as in the constructor.
        notes, naming, guesses, pairing
            Replace the attributes of these names.
        keep_fingerprint
            By default, links, pins and saved analyses recognize the copy as this table. Pass False
            if it holds new data.
        """
        table = copy(self)
        for name, attribute in vars(Dataset).items():
            if isinstance(attribute, cached_property):
                vars(table).pop(name, None)
        table.cache = Cache(table)
        table.subject = self.subject
        if keep_fingerprint:
            table.fingerprint = self.fingerprint
        if frame is not None:
            table.frame = table._name_rows(frame)  # noqa: SLF001
            table.labels = (*frame.columns.difference(self.frame.columns, sort=False), *self.labels)
            table.row_labels = self.row_labels.with_frame(table.frame, {})
        if roles is not None:
            table._split_columns({*table.labels, *roles}, roles, ordered)  # noqa: SLF001
        table.notes = self.notes if notes is None else tuple(notes)
        table.naming = naming or self.naming
        table.guesses = guesses or self.guesses
        table.pairing = pairing or self.pairing
        return table

    def set_subject(
        self, subject: str | Literal[False] | None, replicates: int | None = None
    ) -> None:
        """Set the subject of a table that is still being built.

        A name makes that label the subject, False makes the rows independent, and `replicates`
        makes a subject of every so many rows. With neither, the subject is detected.
        """
        vars(self).pop("subject", None)
        if replicates is not None:
            if subject is not None:
                raise InputError("Give either subject or replicates, not both.")
            self._declare_runs(Whole(2).checked(replicates, "replicates"))
            return
        if subject is None and not self.on_dask:
            self._detect_subject()
            return
        if subject:
            if subject not in self.labels:
                raise InputError(
                    f"There is no label {subject} to name the subjects. The labels are: "
                    f"{listing(self.labels, 6) or 'none'}."
                )
            self.row_labels = self.row_labels.with_frame(self.frame, {subject: GROUPS})
        self.subject = subject or None

    def _declare_runs(self, length: int) -> None:
        if self.on_dask:
            raise InputError("replicates cannot be used on a Dask table. Name a subject column.")
        if RUNS in self.frame.columns:
            raise InputError(f"The table has a column {RUNS}. Make it the subject, or rename it.")
        if self.n_rows % length or self.n_rows == length:
            raise InputError(
                f"{count(self.n_rows, 'row')} cannot be divided into several sets of {length} "
                "replicates. If the sets differ in size, add a column that names the subjects."
            )
        self.make_subject(run_length=length)

    def _detect_subject(self) -> None:
        """Look among the labels, then at the stems of the row names, and then for runs of rows."""
        labels, numbers = self.row_labels, self.numbers
        if within := numbered_within(labels, numbers, self.subject):
            self.make_subject(subject_labels=within)
        elif self.subject:
            return
        elif stems_are_subjects(labels, numbers):
            self.make_subject(by_stems=True)
        elif length := replicate_run(labels, numbers):
            self.make_subject(run_length=length)

    def make_subject(
        self,
        run_length: int | None = None,
        by_stems: bool = False,
        subject_labels: Sequence[str] = (),
    ) -> None:
        """Add a label that names the subjects, to a table that is still being built.

        One argument says how; see `Guesses`. A column of the same name is never replaced.
        """
        name = RUNS
        if run_length:
            column = pd.Series(np.arange(self.n_rows) // run_length + 1, self.frame.index)
            which = f"Every {run_length} consecutive rows"
        elif by_stems:
            column = stems(self.frame.index)
            which = f"Rows whose names share a stem, such as {column.iloc[0]},"
        else:
            column = joined(self.row_labels, subject_labels)
            name = f"{subject_labels[0]} within {listing(subject_labels[1:])}"
            which = f"Rows with the same {listing(subject_labels)}"
        if column.is_unique:
            self.subject = None
        elif name not in self.frame.columns:
            self.frame = pd.concat([self.frame, column.rename(name)], axis=1)
            self.labels = (*self.labels, name)
            self.guesses = replace(
                self.guesses,
                made_subject=name,
                run_length=run_length,
                by_stems=by_stems,
                subject_labels=tuple(subject_labels),
            )
            self._note(f"{which} count as one subject. The label {name} tells the subjects apart.")
            self.set_subject(name)

    @cached_property
    def subject(self) -> str | None:
        """The column that names the subjects, or None if the rows are independent."""
        return subject_label(self.row_labels, self.numbers)

    @cached_property
    def _subject_numbers(self) -> Array | None:
        return None if self.subject is None else subject_numbers(self.frame[self.subject])

    def subjects(self, positions: Array | None = None) -> Array | None:
        """Number the subjects of these rows of `frame` from 0; None for independent rows.

        A row without a value is a subject of its own.
        """
        if (numbers := self._subject_numbers) is None:
            return None
        return np.asarray(pd.factorize(numbers if positions is None else numbers[positions])[0])

    def _note(self, sentence: str) -> None:
        self.notes = (*self.notes, sentence)

    def _check_continuous(self, names: list[str]) -> None:
        """Refuse labels that were declared continuous but hold words."""
        for name in names:
            column = self.frame[name]
            words = column.notna() & np.isnan(self.row_labels.amounts(name, np.arange(len(column))))
            if words.any() and not is_number_type(column.dtype):
                raise InputError(
                    f"{name} cannot be an amount: “{column[words].iloc[0]}” is no plain number or "
                    "date. Take it as groups, or change such cells."
                )

    def _name_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Give the frame a flat index without missing or repeated names."""
        if isinstance(frame.index, pd.MultiIndex):
            frame = frame.set_axis([" / ".join(map(str, key)) for key in frame.index])
        if frame.index.is_unique and not frame.index.hasnans:
            return frame
        names, repeated = unique_names(BLANK if pd.isna(name) else name for name in frame.index)
        if repeated:
            self._note(f"Repeated row names were numbered: {listing(repeated)}.")
        return frame.set_axis(pd.Index(names, name=frame.index.name))

    def _count_missing(self, numbers: pd.DataFrame) -> tuple[Array, Array]:
        """Count each column's missing or infinite cells, and separately its infinite ones."""
        if partitions := self.partitions:
            names = numbers.columns
            return partitions.missing[names].to_numpy(int), partitions.infinite[names].to_numpy(int)
        missing, infinite = np.zeros((2, numbers.shape[1]), int)
        for rows in block_slices(*numbers.shape):
            block = floats(numbers.iloc[rows])
            finite = np.isfinite(block)
            if not finite.all():
                missing += len(block) - finite.sum(axis=0)
                infinite += np.isinf(block).sum(axis=0)
        return missing, infinite

    def _find_features(self, as_labels: set[str]) -> FeatureValues:
        """Collect the numeric columns that are not `as_labels`, and note what is left out."""
        columns = self.frame.columns
        kinds = self.frame.dtypes
        numeric = kinds.isin([dtype for dtype in kinds.unique() if is_number_type(dtype)])
        free = ~columns.isin(as_labels)
        numeric = numeric.to_numpy() & free
        for j in np.flatnonzero(free & ~numeric):
            numeric[j] = self._convert_number_objects(columns[j])
        numbers = self.frame if numeric.all() else self.frame.loc[:, numeric]
        names = numbers.columns
        texts = self.frame.loc[:, free & ~numeric]
        if note := numbers_as_text(texts, self.notes):
            self._note(note)
        answers = answers_in_words(texts)
        if numbers.size <= _COPY_CELLS or len(names) > MANY_COLUMNS:
            numbers = pd.DataFrame(floats(numbers), columns=names, copy=False)
        missing, infinite = self._count_missing(numbers)
        if infinite.any():
            numbers = numbers.replace([np.inf, -np.inf], np.nan)
            cells = count(int(infinite.sum()), "infinite value")
            self._note(f"{cells} in {listing(names[infinite > 0])} read as missing.")
        empty = missing == self.n_rows
        if answers and empty.all():
            raise InputError(f"The table has no numeric column. {answers}")
        if answers and len(names) < texts.shape[1]:
            self._note(answers)
        if empty.all():
            raise InputError(
                "The table has no numeric column, and a PCA needs numbers. "
                "If it has some, check the separator, the decimal mark and the header row."
            )
        self.empty_columns = frozenset(names[empty])
        if empty.any():
            self._note(f"Left out of the fit for having no values: {listing(names[empty])}.")
            numbers = numbers.loc[:, ~empty]
        return FeatureValues(
            numbers, missing[~empty], np.flatnonzero(~empty), single_precision(self.frame)
        )

    def _convert_number_objects(self, name: str) -> bool:
        """Convert a column of number objects, such as decimals; return whether it was one."""
        column = self.frame[name]
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind not in ("decimal", "floating", "integer", "mixed-integer-float"):
            return False
        self.frame[name] = pd.to_numeric(column.astype(object)).astype(float)
        return True

    @property
    def on_dask(self) -> bool:
        """Whether the table is read in partitions, so that `frame` is only a sample of it."""
        return self.partitions is not None

    def is_numeric(self, name: str) -> bool:
        """Whether this is a feature, or would be one if it had any values."""
        return name in self.numbers.position or name in self.empty_columns

    def role(self, name: str) -> str:
        """A column's role: "measurement", "row name", "groups", "amount", "id" or "time"."""
        if self.is_numeric(name):
            return MEASUREMENT
        if name in self.naming.named_by[:1] or (
            name == self.frame.index.name and name not in self.frame.columns
        ):
            return ROW_NAME
        return self.row_labels.role(name)

    @cached_property
    def roles(self) -> Mapping[str, str]:
        """The role of every column, starting with the one that names the rows."""
        heading = self.frame.index.name
        names = [heading] if isinstance(heading, str) else []
        return {name: self.role(name) for name in (*names, *self.frame.columns)}

    @cached_property
    def axis(self) -> Mapping[str, float]:
        """Each ordered feature's position on its axis, such as its wavelength.

        In a table with a spectrum and a few other features, it covers the spectrum alone. It is
        empty if the features have no order.
        """
        numbered = self.numbers.numbered
        if self.ordered and len(numbered) < len(self.features):
            return {name: index + 1.0 for name, index in self.numbers.position.items()}
        if self.ordered:
            return numbered
        is_axis = self._may_have_axis and looks_ordered(np.array(list(numbered.values())))
        return numbered if is_axis else {}

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 digest of every name and cell. What reading guesses does not change it."""
        labels = tuple(name for name in self.labels if name != self.guesses.made_subject)
        digest = hashlib.sha256(repr((self.features, labels)).encode())
        if self.partitions:
            digest.update(self.partitions.digest)
        for rows in block_slices(*self.numbers.frame.shape):
            block = self.numbers.read(rows)
            digest.update(np.where(np.isnan(block), np.nan, block + 0.0).tobytes())
        for text in (self.frame.index, *(self.row_labels.text(label) for label in labels)):
            digest.update("\0".join(map(str, text.tolist())).encode(errors="replace"))
        return digest.hexdigest()

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit."""
        return self.frame, self.numbers, self.row_labels, self.cache, self.pairing

    def __repr__(self) -> str:
        sizes = count(self.n_rows, "row"), count(len(self.features), "feature")
        labels = f"; labels: {listing(self.labels)}" if self.labels else ""
        return "\n".join([f"Dataset {self.name}: {', '.join(sizes)}{labels}", *self.notes])


def _indexed_by(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Make a column the index. Names that the rows had before become a label."""
    before = frame.index
    if name not in frame.columns:
        if name == before.name:
            return frame
        raise InputError(
            f"There is no column {name} to name the rows. There are {listing(frame.columns, 6)}."
        )
    names = pd.Index(as_text(frame[name]), name=name)
    if is_number_type(frame[name].dtype) and names.str.fullmatch(r"-?\d{1,18}").all():
        names = names.astype(int)
    frame = frame.drop(columns=name).set_axis(names)
    heading = str(before.name or "row name")
    if (before.name or before.dtype.kind not in "iu") and heading not in (name, *frame.columns):
        frame.insert(0, heading, [str(each) for each in before])
    return frame


def columns_in_words(data: Dataset, columns: Collection[str], most: int = 3) -> str:
    """List column names, with neighbors in an ordered table joined into ranges."""
    on_axis = all(name in data.axis for name in columns)
    return listing(ranges(columns, data.features) if on_axis else columns, most)


def names_by_key(data: Dataset, key: str) -> pd.Index:
    """Return row names made from a column, such as "sample 96".

    The column's name is included because a bare 96 would mean the file's 96th row.
    """
    return pd.Index(f"{key} " + data.row_labels.text(key)).rename(None)


def find_rows(data: Dataset, names: Collection[Hashable]) -> Array:
    """The positions of named rows, or -1. A row that reading has named keeps its number too.

    A numbered row also answers to its name by a key, which it has while a second table is open.
    """
    found = _positions(data.frame.index, names)
    if rows_are_numbered(data):
        for key in {str(name).rpartition(" ")[0] for name in names}:
            if key in data.frame.columns and (keyed := names_by_key(data, key)).is_unique:
                found = np.where(found < 0, _positions(keyed, names), found)
    if data.naming.row_numbers is None:
        return found
    return np.where(found < 0, _positions(data.naming.row_numbers, names), found)


def _positions(index: pd.Index, names: Collection[Hashable]) -> Array:
    """The positions of names in an index, or -1. A name also matches by its text."""
    if not names:
        return np.empty(0, int)
    if index.dtype.kind in "iu":
        wanted = [int(str(n)) if re.fullmatch(r"-?\d{1,18}", str(n)) else None for n in names]
        return np.array(
            [-1 if n is None or n not in index else index.get_loc(n) for n in wanted], int
        )
    texts = index if index.dtype == "str" else pd.Index([str(n) for n in index])
    return np.asarray(texts.get_indexer([str(n) for n in names]))


def rows_are_numbered(data: Dataset) -> bool:
    """Whether the row names are only positions, which mean nothing in another table."""
    index = data.frame.index
    return bool(index.dtype.kind in "iu" and index.name is None)


def as_numbered(data: Dataset) -> Dataset:
    """Return the table with its row numbers as the index, if names have replaced them."""
    if data.naming.row_numbers is None:
        return data
    return data.derive(data.frame.set_axis(data.naming.row_numbers), naming=Naming())


def as_dataset(data: Any) -> Dataset:
    """Return the `data` argument of a public function as a `Dataset`."""
    return data if isinstance(data, Dataset) else Dataset(data)


def same_table(a: Dataset, b: Dataset) -> bool:
    """Return whether two tables have the same names and cells."""
    if a is b:
        return True
    return (a.n_rows, a.features) == (b.n_rows, b.features) and a.fingerprint == b.fingerprint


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
