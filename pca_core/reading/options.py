"""How a file is to be read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pca_core.arguments import Choice, Flag, Kind, Names, Text, Whole, check_fields, refusal
from pca_core.data.labels import GROUPS, ID, MEASUREMENT, ROW_NAME, LabelRoles, roles_of
from pca_core.data.subjects import SubjectChoice
from pca_core.reading.cells import MARKS
from pca_core.reading.decisions import Decisions, RecordedDecisions

_LAST_HEADER_ROW = 999_999
BELOW_LIMIT = {"gap": "a gap", "half": "half the limit", "limit": "the limit"}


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
    measurements: Annotated[Collection[str], Names()] = ()
    transpose: Annotated[bool, Flag()] = False
    ordered: Annotated[bool | None, Flag()] = None
    pivot: Annotated[Sequence[str] | None, _ThreeNames()] = None
    below_limit: Annotated[str, Choice(BELOW_LIMIT)] = "gap"
    decided: Annotated[Decisions | None, RecordedDecisions()] = None

    def __post_init__(self) -> None:
        check_fields(self, "The reading option ")

    def with_role(self, column: str, role: str) -> "ReadOptions":
        """These options, with a role for a column in place of whatever it had."""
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
