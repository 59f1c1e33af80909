"""How a file is to be read: what the user asks for, and what an earlier reading decided."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pca_core.arguments import (
    ByColumn,
    Choice,
    Flag,
    FrozenMap,
    Kind,
    Names,
    Text,
    Whole,
    check_fields,
    from_fields,
    refusal,
)
from pca_core.data.dataset import Dataset
from pca_core.data.labels import (
    AMOUNT,
    GROUPS,
    ID,
    MEASUREMENT,
    ROW_NAME,
    TIME,
    LabelRoles,
    roles_of,
)
from pca_core.data.subjects import SubjectChoice
from pca_core.reading.cells import MARKS
from pca_core.reading.table import REPLICATE_PATTERNS


def _file_columns(data: Dataset, names: Collection[str]) -> list[str]:
    """Return the names without those of the labels that reading has made."""
    return [name for name in names if name not in data.guesses.made_labels]


def outline_of(data: Dataset) -> str:
    """Return a short digest of the row count and the column names. No role changes it."""
    heading = data.frame.index.name
    names = {*_file_columns(data, data.frame.columns), *([str(heading)] if heading else [])}
    return hashlib.sha256(repr((data.n_rows, sorted(names))).encode()).hexdigest()[:12]


@dataclass(frozen=True, kw_only=True)
class Decisions:
    """The outcome of every guess that is made once a file's cells are read.

    A saved analysis records them, so that a later change to a guess cannot change its result. They
    hold for a table with this `outline`, and not for the file transposed, say.

    `roles` has each label's role, and every other numeric column is a measurement. `amounts` are
    the labels that a regression takes as continuous, which a time or an ID may or may not be. The
    other fields are as in `Dataset`, `Naming` and `Guesses`.
    """

    outline: Annotated[str, Text()]
    roles: Annotated[Mapping[str, str], ByColumn(Choice((GROUPS, AMOUNT, ID, TIME)))] = FrozenMap()
    amounts: Annotated[Collection[str], Names()] = ()
    named_by: Annotated[Sequence[str], Names()] = ()
    name_pattern: Annotated[str | None, Choice(REPLICATE_PATTERNS)] = None
    na_as_missing: Annotated[Collection[str], Names()] = ()
    subject: Annotated[str | None, Text()] = None
    run_length: Annotated[int | None, Whole(2)] = None
    by_stems: Annotated[bool, Flag()] = False
    subject_labels: Annotated[Sequence[str], Names()] = ()
    ordered: Annotated[bool | None, Flag()] = None

    def __post_init__(self) -> None:
        check_fields(self, "The recorded decision ")

    @classmethod
    def of(cls, data: Dataset) -> "Decisions":
        labels = _file_columns(data, data.labels)
        return cls(
            outline=outline_of(data),
            roles={name: data.row_labels.role(name) for name in labels},
            amounts=[name for name in labels if data.row_labels.is_continuous(name)],
            named_by=data.naming.named_by,
            name_pattern=data.guesses.name_pattern,
            na_as_missing=data.guesses.na_as_missing,
            subject=data.subject,
            run_length=data.guesses.run_length,
            by_stems=data.guesses.by_stems,
            subject_labels=data.guesses.subject_labels,
            # None stands for an axis along only some of the features.
            ordered=data.ordered or (None if data.axis else False),
        )


@dataclass(frozen=True)
class _RecordedDecisions(Kind):
    """`Decisions`, or their JSON form."""

    def checked(self, value: Any, name: str) -> Decisions:
        return value if isinstance(value, Decisions) else from_fields(Decisions, value, name)


_LAST_HEADER_ROW = 999_999
BELOW_LIMIT = {"gap": "a missing value", "half": "half the limit", "limit": "the limit"}


@dataclass(frozen=True)
class _ThreeNames(Kind):
    def checked(self, value: Any, name: str) -> tuple[str, ...]:
        names = Names().checked(value, name)
        if len(names) != 3:
            raise refusal(name, value, "three different column names: (row, column, value)")
        return names


@dataclass(frozen=True)
class _NamesOrPattern(Kind):
    def checked(self, value: Any, name: str) -> str | tuple[str, ...]:
        if not (names := Names().checked(value, name)):
            raise refusal(name, value, "a pattern, or a list of at least one column")
        return value if isinstance(value, str) else names


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read_table` that can be saved, which a path cannot.

    `decided` is no such argument. A saved analysis sets it, in place of today's guesses, where
    those would give another table than the one that it was saved on.
    """

    sheet: Annotated[str | None, Text()] = None
    header_row: Annotated[int | None, Whole(0, _LAST_HEADER_ROW)] = None
    separator: Annotated[str | None, Text()] = None
    decimal: Annotated[str | None, Choice(MARKS)] = None
    encoding: Annotated[str | None, Text()] = None
    labels: Annotated[Collection[str], LabelRoles()] = ()
    columns: Annotated[str | Sequence[str] | None, _NamesOrPattern()] = None
    names: Annotated[str | None, Text()] = None
    subject: Annotated[str | Literal[False] | None, SubjectChoice()] = None
    replicates: Annotated[int | None, Whole(2)] = None
    measurements: Annotated[Collection[str], Names()] = ()
    transpose: Annotated[bool, Flag()] = False
    ordered: Annotated[bool | None, Flag()] = None
    pivot: Annotated[Sequence[str] | None, _ThreeNames()] = None
    below_limit: Annotated[str, Choice(BELOW_LIMIT)] = "gap"
    decided: Annotated[Decisions | None, _RecordedDecisions()] = None

    def __post_init__(self) -> None:
        check_fields(self, "The reading option ")

    def with_role(self, column: str, role: str) -> "ReadOptions":
        """Return these options with a new role for one column."""
        labels = roles_of(self.labels, [name for name in self.labels if name != column])
        measurements = [name for name in self.measurements if name != column]
        names = None if self.names == column else self.names
        if role == MEASUREMENT:
            measurements.append(column)
        elif role == ROW_NAME:
            names = column
        else:
            labels[column] = role
        subject = None if self.subject == column and role not in (GROUPS, ID) else self.subject
        return replace(self, labels=labels, measurements=measurements, names=names, subject=subject)
