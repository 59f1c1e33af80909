"""What a scenario is made of. It holds numbers and sentences; the dashboard draws them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.evidence import both
from pca_core.comparing.facts import Facts
from pca_core.data.dataset import Dataset
from pca_core.data.derived import with_subject_of
from pca_core.data.names import unique_names
from pca_core.fitting.fit import LEADING, Fit, component_names
from pca_core.steps.recipe import DEFAULT, Recipe

Settings = Mapping[str, Any]
MENU_ENTRIES = 200
# What one line of text holds on a projector, and one line of a card on the overview.
LINE = 120
CARD_LINE = 62


@dataclass(frozen=True)
class Parameter:
    """One of a scenario's controls.

    Attributes
    ----------
    key : its name in the settings, and so in links and pins
    kind : a menu or a slider chooses one of the `options`. "factors" chooses any of them, which are
        columns, and a unit factor for each.
    options : gives the values to choose from on a table, each with its label
    default : gives the value to start from on a table
    place : above the plots, under More, or with the exhibits if it changes only those
    """

    key: str
    label: str
    kind: Literal["menu", "slider", "factors"]
    options: Callable[[Dataset], Mapping[Any, str]]
    default: Callable[[Dataset], Any]
    place: Literal["plots", "more", "exhibits"] = "plots"


@dataclass(frozen=True)
class Side:
    """One side of an experiment: its title, its table, and its recipe before scaling."""

    name: str
    data: Dataset
    recipe: Recipe = DEFAULT


@dataclass(frozen=True)
class Experiment:
    """The two sides before scaling, and the words for what was done to B.

    Attributes
    ----------
    cause : what was done, as the subject of a sentence; short, and without the user's names
    done : the same in a full sentence, with its names and figures
    brief : the same in a few words, for a card
    ringed : the names of the rows to point out
    uncured : a sentence to add to the line on standardizing, about an effect that no plot shows
    nothing_left : the headline, if the experiment itself leaves B too little to fit
    """

    a: Side
    b: Side
    cause: str
    done: str
    brief: str = ""
    ringed: tuple[str, ...] = ()
    uncured: str = ""
    nothing_left: str = ""


@dataclass(frozen=True)
class Exhibit:
    """An extra view. For bars and curves, each column of `table` is one series."""

    kind: Literal["bars", "matrix", "curves", "histogram", "table"]
    title: str
    table: pd.DataFrame
    caption: str = ""
    unit: Literal["share", "number", "correlation"] = "number"
    mark: float | None = None


@dataclass(frozen=True)
class Scenario:
    """A what-if experiment on a table.

    Attributes
    ----------
    title : its name, such as "Unit rescaling"
    label : the title in a word or two, for the navigation
    question : the heading of its page
    parameters : its controls, as `column`, `slider` and `menu` make them
    experiment : makes the two sides from a complete table and the value of each control
    explain : gives the reason for the effect in a line. Both sides of its comparison have the
        same scaling, unless the scenario is `about_scaling`.
    exhibits : gives the charts and tables that stand below the score plots
    clauses : gives the scenario's own endings for the headline, which are tried first
    cure_question : what the line on standardizing answers
    core : whether it is on the overview
    about_scaling : whether the two sides differ only in that B is standardized
    equal_axes : whether both axes are drawn to one scale, so that a stretch shows
    """

    title: str
    label: str
    question: str
    parameters: tuple[Parameter, ...]
    experiment: Callable[[Dataset, Settings], Experiment]
    explain: Callable[[Comparison, Settings], str]
    exhibits: Callable[[Comparison, Settings], Sequence[Exhibit]]
    clauses: Callable[[Facts], Sequence[str]] = lambda facts: ()
    cure_question: str = "Does standardizing cure it?"
    core: bool = False
    about_scaling: bool = False
    equal_axes: bool = False


@dataclass(frozen=True)
class Shift:
    """One figure, without and with the scenario."""

    before: float
    after: float

    def words(self, form: Callable[[float], str]) -> str:
        """Describe the change, as in `rises from 5% to 9%`. One too small to print is no change."""
        if form(self.before) == form(self.after):
            return f"stays {form(self.after)}"
        verb = "rises" if self.after > self.before else "falls"
        return f"{verb} from {form(self.before)} to {form(self.after)}"


def first_within(length: int, *versions: str) -> str:
    """Choose the first version that has at most `length` characters, or else the last."""
    return next((version for version in versions if len(version) <= length), versions[-1])


def by_spread(data: Dataset, most: int = MENU_ENTRIES, recipe: Recipe = DEFAULT) -> list[str]:
    """The varying columns, widest first."""
    rows = Fit.of(data, recipe).rows
    sd = rows.moments.sd
    return [rows.features[j] for j in np.argsort(-sd, kind="stable")[:most] if sd[j] > 0]


def column_options(data: Dataset) -> dict[str, str]:
    return {name: name for name in sorted(by_spread(data), key=data.numbers.position.__getitem__)}


def column(
    label: str, default: Callable[[Dataset], str] = lambda data: by_spread(data, 1)[0]
) -> Parameter:
    """Make a menu of the varying columns, whose key in the settings is "column"."""
    return Parameter("column", label, "menu", column_options, default)


def slider(
    key: str, label: str, values: Sequence[float], default: float, form: str = "{:g}"
) -> Parameter:
    """Make a slider that stops at these values."""
    options = {value: form.format(value) for value in values}
    return Parameter(key, label, "slider", lambda _: options, lambda _: default)


def menu(key: str, label: str, options: Mapping[str, str]) -> Parameter:
    return Parameter(key, label, "menu", lambda _: options, lambda _: next(iter(options)))


def table_of(data: Dataset) -> pd.DataFrame:
    """Return the table's numbers, with its row names. Copy them before changing any."""
    return data.numbers.frame.set_axis(data.frame.index)


def altered(data: Dataset, table: pd.DataFrame) -> Dataset:
    """Return a table with other numbers for the same rows and subjects."""
    return with_subject_of(
        data, table, name=data.name, ordered=data.ordered and table.shape[1] == len(data.features)
    )


def extended(data: Dataset, added: Mapping[str, Any]) -> Dataset:
    table = pd.concat([table_of(data), pd.DataFrame(added, index=data.frame.index)], axis=1)
    return altered(data, table.set_axis(unique_names(table.columns)[0], axis=1))


def scaling_of(standardized: bool) -> str:
    return "standardized" if standardized else "unscaled"


def is_standardized(fitted: Fit) -> bool:
    return fitted.recipe.scale == "standard"


def covariances(fitted: Fit, names: Sequence[str]) -> pd.DataFrame:
    """Return the covariance matrix of the named columns, after preprocessing."""
    part = fitted.centered_factor[:, pd.Index(fitted.columns).get_indexer(names)]
    part = part / np.sqrt(fitted.n_rows - 1)
    return pd.DataFrame(part.T @ part, list(names), list(names))


def variance_shares(fitted: Fit) -> pd.Series:
    norms = fitted.column_sd
    squares = (norms / norms.max()) ** 2
    return pd.Series(squares / squares.sum(), list(fitted.columns))


def pc1_shares(fitted: Fit) -> pd.Series:
    return pd.Series(fitted.vectors[:, 0] ** 2, list(fitted.columns), name="PC1")


def variance_bars(c: Comparison) -> Exhibit:
    return Exhibit(
        "bars", "Each column's share of the total variance", both(c, variance_shares), unit="share"
    )


def eigenvalue_table(c: Comparison) -> Exhibit:
    a, b = c.a.components(LEADING), c.b.components(LEADING)
    values = {
        side: pd.Series(each.sd**2, component_names(len(each.sd)))
        for side, each in (("A", a), ("B", b))
    }
    about = "The table is large, so these are the leading ones."
    if a.is_complete and b.is_complete:
        about = f"The rank is {a.rank} in A and {b.rank} in B."
    return Exhibit("table", "Eigenvalues", pd.concat(values, axis=1, sort=False), about)
