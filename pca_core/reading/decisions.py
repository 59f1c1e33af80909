"""What reading decided about a table's columns and rows, so that it can be decided alike again."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pca_core.arguments import (
    ByColumn,
    Choice,
    Flag,
    FrozenMap,
    Kind,
    Names,
    Text,
    Whole,
    changed_fields,
    check_fields,
    from_fields,
)
from pca_core.data.dataset import NAME_GROUPS, RUNS, Dataset
from pca_core.data.labels import AMOUNT, GROUPS, ID, TIME
from pca_core.reading.row_names import REPLICATE_PATTERNS


def _file_columns(data: Dataset, names: Collection[str]) -> list[str]:
    """Return the names without those of the labels that reading has made."""
    made = {RUNS: data.origin.run_length, NAME_GROUPS: data.origin.name_pattern}
    return [name for name in names if not made.get(name)]


def outline_of(data: Dataset) -> str:
    """Return a short digest of the row count and the column names. No role changes it."""
    heading = data.frame.index.name
    names = {*_file_columns(data, data.frame.columns), *([str(heading)] if heading else [])}
    return hashlib.sha256(repr((data.n_rows, sorted(names))).encode()).hexdigest()[:12]


@dataclass(frozen=True, kw_only=True)
class Decisions(Mapping[str, Any]):
    """The outcome of every guess that is made once a file's cells are read.

    They hold for a table with this `outline`, and not for the file transposed, say. `roles` has
    each label's role, and every other numeric column is a measurement. `amounts` are the labels
    that a regression takes as continuous, which a time or an ID may or may not be. The other
    fields are as in `Dataset` and `Origin`.

    As a mapping, the record is its own JSON form: the fields that differ from their defaults.
    """

    outline: Annotated[str, Text()]
    roles: Annotated[Mapping[str, str], ByColumn(Choice((GROUPS, AMOUNT, ID, TIME)))] = FrozenMap()
    amounts: Annotated[Collection[str], Names()] = ()
    named_by: Annotated[Sequence[str], Names()] = ()
    name_pattern: Annotated[str | None, Choice(REPLICATE_PATTERNS)] = None
    na_as_missing: Annotated[Collection[str], Names()] = ()
    subject: Annotated[str | None, Text()] = None
    run_length: Annotated[int | None, Whole(2)] = None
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
            named_by=data.origin.named_by,
            name_pattern=data.origin.name_pattern,
            na_as_missing=data.origin.na_as_missing,
            subject=data.subject,
            run_length=data.origin.run_length,
            # None stands for an axis along only some of the features.
            ordered=data.ordered or (None if data.axis else False),
        )

    def __getitem__(self, name: str) -> Any:
        return changed_fields(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(changed_fields(self))

    def __len__(self) -> int:
        return len(changed_fields(self))


@dataclass(frozen=True)
class RecordedDecisions(Kind):
    """`Decisions`, or their JSON form."""

    def checked(self, value: Any, name: str) -> Decisions:
        return value if isinstance(value, Decisions) else from_fields(Decisions, value, name)
