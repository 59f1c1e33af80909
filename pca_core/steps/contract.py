"""The contract of a preprocessing step.

A `Step` holds settings. Its `learn` takes the training `Rows` and returns a `Learned`, whose
`apply` transforms any `Block` of rows, as `fit` and `transform` do in scikit-learn. A step that
cannot take its input raises `Unfit`. Fitting uses only this contract, and knows no particular step.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from functools import partial
from types import UnionType
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
import pandas as pd

from pca_core.arguments import (
    ByColumn,
    Features,
    Label,
    Labels,
    changed_fields,
    check_fields,
    defaults_of,
    kinds_of,
)
from pca_core.data.labels import RowLabels
from pca_core.data.partitions import NOT_ON_DASK
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.numerics.moments import Profile, join_profiles, profile
from pca_core.steps import rounding
from pca_core.wording import count, listing

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Columns:
    """The names of the columns that a step is given, and their positions along the table.

    Two columns are adjacent if their positions in `along` differ by 1. Smoothing uses this to stop
    at a band of columns that was excluded.
    """

    names: tuple[str, ...]
    along: Array

    def __len__(self) -> int:
        return len(self.names)

    def pick(self, which: Array) -> "Columns":
        return Columns(tuple(self.names[j] for j in which.tolist()), self.along[which])

    def among(self, wanted: Collection[str]) -> Array:
        """Return the positions of the `wanted` columns that are present."""
        wanted = set(wanted)
        return np.flatnonzero([name in wanted for name in self.names])


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of the table, as the earlier steps left them. A step must not change `values`.

    `positions` are the rows' indices in the frame that `labels` holds. A step whose `Learned` has
    an `order` also gets each row's predecessor in that order, as `previous`.
    """

    values: Array
    columns: Columns
    positions: Array
    labels: RowLabels
    previous: "Block | None" = None

    @property
    def names(self) -> pd.Index:
        """The rows' names."""
        return self.labels.frame.index[self.positions]

    def pick(self, which: slice | Array) -> "Block":
        previous = self.previous and self.previous.pick(which)
        return Block(self.values[which], self.columns, self.positions[which], self.labels, previous)


class Rows(Protocol):
    """What a step learns from: a table in memory, a Dask table or a resample."""

    @property
    def columns(self) -> Columns: ...

    @property
    def labels(self) -> RowLabels: ...

    @property
    def count(self) -> int: ...

    @property
    def drawn(self) -> bool:
        """Whether the rows are a sample or a resample, in which a group may have lost rows."""

    def reduce(self, each: Callable[[Block], T], join: Callable[[list[T]], T]) -> T:
        """Apply `each` to every block, and `join` the results. Both may run on other machines."""

    def sample(self) -> Block:
        """All rows, or of a Dask table its sample."""

    def whole(self) -> Block:
        """All rows at once. A Dask table refuses."""

    def order(self, by: str | None) -> Array:
        """Return the indices of all the table's rows, dropped ones included, sorted by a column.

        None keeps the file's order. Each subject's rows stand together, and a -1 separates two
        subjects.
        """


@dataclass(frozen=True, eq=False)
class Learned:
    """A step with what it learned from the rows. Its functions must survive pickling.

    Attributes
    ----------
    apply : gives a block's new values
    columns : the result's columns, if they differ from the input's
    invert : undoes `apply`, if that is possible
    size : the rule from `rounding` by which the step propagates rounding error
    from_rows : whether it depends on the rows' values, so that a resample must learn it again
    order : set if each row is paired with the one before it in this sequence
    values : the transformed training rows, if learning has already computed them, or if they
        differ from what `apply` would give, as `fit_transform` may in scikit-learn
    description : what was done, if the rows decided more than the step's own `describe` says
    usual_name : the same for the step's `usual_name`
    notes : where the step had to depart from its usual rule
    """

    apply: Callable[[Block], Array]
    _: KW_ONLY
    columns: Columns | None = None
    invert: Callable[[Block], Array] | None = None
    size: Callable[[Array, Array, Array], Array] = rounding.scaled
    from_rows: bool = True
    order: Array | None = None
    values: Array | None = None
    description: str = ""
    usual_name: str = ""
    notes: tuple[str, ...] = ()

    def contents(self) -> tuple[object, ...]:
        """Declare what takes memory here, for the cache's limit.

        What a step learned is bound to `apply` by `partial`: arrays, or a model that holds some.
        """
        bound = self.apply.args if isinstance(self.apply, partial) else ()
        models = [vars(each) for each in bound if hasattr(each, "get_params")]
        return self.columns, self.order, self.values, bound, models


class Family(Enum):
    """A group of steps that are alternatives to each other.

    `title` heads the group in the editor, and `absent` describes a recipe with no step of it.
    """

    MISSING = ("Missing values", "incomplete rows dropped")
    FILTER = ("Filter columns", "unfiltered")
    UNITS = ("Units", "in the original units")
    NORMALIZE = ("Normalize each row", "not normalized")
    TRANSFORM = ("Transform", "untransformed")
    ALONG_COLUMNS = ("Along the columns", "not smoothed")
    ALONG_ROWS = ("Along the rows", "as levels")
    EFFECTS = ("Remove an effect", "with no effect removed")
    OWN = ("Your own step", "without your own step")

    def __init__(self, title: str, absent: str) -> None:
        self.title = title
        self.absent = absent


@dataclass(frozen=True, repr=False)
class Step(ABC):
    """One operation of a recipe. Its fields are its JSON and its controls.

    `assumes` completes "This assumes that". Checks and fixes know a step only by its traits, which
    are all false unless it declares them:

    keeps_abundances : counts or concentrations stay on their ratio scale, so a log may follow
    needs_nonnegative : it cannot take negative values
    takes_logs : its results are logarithms, so a later division by totals gets a caution
    reduces_skew : it pulls in a long upper tail, so its columns get no finding of skew
    reads_raw_values : its settings are about the values as read, so it belongs first
    normalizes_rows : it evens out the rows' sizes
    divides_rows : it does so by dividing each row by a size factor, such as its total
    takes_compositions : it is meant for parts of a whole, so their constant sum is no fault
    ranks_by_variance : it picks columns by their variance, so it belongs last
    centers_columns : every column has a mean of 0 after it
    accepts_missing : it works on the observed cells, so it may come ahead of a fill
    fills_missing : it imputes every missing value, so no row is dropped for one
    halves_minimum : it fills with half of a minimum, which is meaningless after a log
    """

    title: ClassVar[str]
    family: ClassVar[Family]
    assumes: ClassVar[str]
    keeps_abundances: ClassVar[bool] = False
    needs_nonnegative: ClassVar[bool] = False
    takes_logs: ClassVar[bool] = False
    reduces_skew: ClassVar[bool] = False
    reads_raw_values: ClassVar[bool] = False
    normalizes_rows: ClassVar[bool] = False
    divides_rows: ClassVar[bool] = False
    takes_compositions: ClassVar[bool] = False
    ranks_by_variance: ClassVar[bool] = False
    centers_columns: ClassVar[bool] = False
    accepts_missing: ClassVar[bool] = False
    fills_missing: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_fields(self, f"{type(self).__name__}'s ")

    @abstractmethod
    def describe(self) -> str:
        """A phrase that says what was done, such as `rows divided by their total`."""

    def usual_name(self) -> str:
        """Name the step as a paper's methods would, with its settings and its source."""
        return self.describe()

    @abstractmethod
    def learn(self, rows: Rows) -> Learned:
        """Learn from the rows as the earlier steps left them."""

    def operations(self, rows: int, columns: int) -> float:
        """Estimate the work of learning from a table of this shape, if far more than one pass.

        The result of such a step is kept, not computed again. Resampling is planned by this
        figure: a costly step gets fewer resamples, or is held fixed.
        """
        return 0

    @property
    def short_name(self) -> str:
        """The title, or a word that also tells this step from its close relatives."""
        return self.title

    @property
    def halves_minimum(self) -> bool:
        return False

    @property
    def linear(self) -> bool:
        """Whether the step treats each column alone, and commutes with a change of its units."""
        return False

    @property
    def multiplier(self) -> Mapping[str, float] | None:
        """Each named column's factor, if the step does nothing but multiply columns; else None.

        At the end of a recipe, such a step rescales the moments and reads no row.
        """
        return None

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in changed_fields(self).items())
        return f"{type(self).__name__}({given})"


@dataclass(frozen=True, eq=False)
class Fault:
    """The `rows` of a block that a step cannot take, as a mask, and what is wrong with them."""

    rows: Array
    reason: str


def fault_in_cells(bad: Array, columns: Columns, what: str) -> Fault:
    """Blame the rows that have a bad cell. `what` describes such cells, as in `negative values`."""
    names = columns.pick(np.flatnonzero(bad.any(axis=0))).names
    return Fault(np.asarray(bad.any(axis=1)), f"{what} in {listing(names)}")


class Unfit(InputError):
    """The error of a step that cannot take the rows that it was given.

    `instead` lists steps that could replace it, from which the error gets its remedy. An empty list
    says to remove the step, and None offers no replacement. With a `fault`, the other rows can
    still be projected at once.
    """

    def __init__(
        self, message: str, instead: Sequence[Step] | None = None, fault: Fault | None = None
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.instead = instead


class NeedsAllRows(Exception):
    """A step asked a Dask table for more than a reduction or a sample."""


def refused_on_dask(step: Step, instead: Sequence[Step] = ()) -> Unfit:
    return Unfit(f"{step.title} (“{step.describe()}”) {NOT_ON_DASK}", instead)


def _named(step: Step, kinds: type | UnionType) -> dict[str, Any]:
    """Return the step's fields that are of these kinds and are not None, by name."""
    values = {}
    for name, kind in kinds_of(type(step)).items():
        if isinstance(kind, kinds) and getattr(step, name) is not None:
            values[name] = getattr(step, name)
    return values


def features_named(step: Step) -> list[str]:
    """List the numeric columns that the step's settings name."""
    return [name for names in _named(step, Features | ByColumn).values() for name in names]


def labels_needed(step: Step) -> list[str]:
    """List the labels that new rows must have for the step to be applied to them."""
    return list(_named(step, Label).values())


def labels_named(step: Step) -> list[str]:
    """List every label that the step reads, whether to learn or to be applied."""
    more = [name for names in _named(step, Labels).values() for name in names]
    return [*labels_needed(step), *more]


def without_columns(step: Step, absent: Collection[str]) -> Step | None:
    """Adapt a step to a table that lacks these columns. Return None if it cannot do without."""
    if not set(absent) & {*features_named(step), *labels_named(step)}:
        return step
    changes: dict[str, Any] = {}
    for field_name, label in _named(step, Label).items():
        if label in absent:
            if field_name not in defaults_of(type(step)):
                return None
            changes[field_name] = None
    for field_name, names in _named(step, Labels).items():
        changes[field_name] = [name for name in names if name not in absent]
    for field_name, names in _named(step, Features | ByColumn).items():
        left = [name for name in names if name not in absent]
        if not left:
            return None
        changes[field_name] = {n: names[n] for n in left} if isinstance(names, Mapping) else left
    return replace(step, **changes)


def _profile(block: Block) -> Profile:
    return profile(block.values)


def profile_of(rows: Rows) -> Profile:
    """Return each column's number of observed values, mean and standard deviation."""
    return rows.reduce(_profile, join_profiles)


def add_up(parts: list[Array]) -> Array:
    """Sum the results of the blocks, for `Rows.reduce`."""
    return np.asarray(np.sum(parts, axis=0))


def cells_by_column(bad: Array, columns: Columns) -> str:
    """Count the bad cells by column, in words such as `3 in length and 1 in width`."""
    counts = bad.sum(axis=0)
    return listing(f"{counts[j]:,} in {columns.names[j]}" for j in np.flatnonzero(counts))


def refuse_rows(step: Step, block: Block, bad: Array, fault: str) -> None:
    """Raise if a row is bad. `fault` is what such a row has, as in `a total of 0`."""
    if bad.any():
        raise Unfit(
            f"Cannot apply “{step.describe()}”: there is {fault} in "
            f"{count(int(bad.sum()), 'row')} ({listing(block.names[bad])}). "
            "Exclude such rows, or normalize another way.",
            fault=Fault(bad, fault),
        )


def refuse_lone_rows(step: Step, label: str, alone: Sequence[str], rows: Rows) -> None:
    """Refuse groups of one row, which removing the groups' means would reduce to nothing.

    A sample or a resample is let through, since drawing it may have left such groups.
    """
    if alone and not rows.drawn:
        raise Unfit(
            f"{step.title} {label} would leave nothing of a group of one row, and there is one row "
            f"only for {listing(alone)}. Exclude such rows, or group by another label."
        )
