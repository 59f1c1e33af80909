"""What a scenario is made of. It holds numbers and sentences; the dashboard draws them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.data.derived import with_subject_of
from pca_core.data.names import unique_names
from pca_core.fitting.fit import Fit
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import percent

Settings = Mapping[str, Any]
MENU_ENTRIES = 200
# A name in a headline or a title has at most this many words and characters.
_NAME_WORDS = 3
_NAME_LENGTH = 30


@dataclass(frozen=True)
class Parameter:
    """One of a scenario's controls.

    Attributes
    ----------
    key : its name in the settings, and so in links and pins
    kind : a menu, a slider or a choice, whose few options are all in view, chooses one of the
        `options`. "factors" chooses any of them, which are columns, and a unit factor for each.
    options : gives the values to choose from on a table, each with its label
    default : gives the value to start from on a table
    place : above the plots, under More, or with the exhibits if it changes only those
    """

    key: str
    label: str
    kind: Literal["menu", "slider", "choice", "factors"]
    options: Callable[[Dataset], Mapping[Any, str]]
    default: Callable[[Dataset], Any]
    place: Literal["plots", "more", "exhibits"] = "plots"

    def offered(self, data: Dataset, value: Any) -> dict[Any, str]:
        """Return one option for each label: `value` if it has that label, or else the last."""
        options = self.options(data)
        by_label = {label: each for each, label in options.items()} | {options[value]: value}
        return {each: label for label, each in by_label.items()}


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
    change : the same after "With" or "B has", in at most eight words
    altered : the columns of B to point out
    ringed : the names of the rows to point out
    cure : whether standardizing cures it. If this is empty, the plots decide.
    aside : a line of background
    nothing_left : the headline, if the experiment itself leaves B too little to fit
    """

    a: Side
    b: Side
    cause: str
    change: str
    altered: tuple[str, ...] = ()
    ringed: tuple[str, ...] = ()
    cure: str = ""
    aside: str = ""
    nothing_left: str = ""


@dataclass(frozen=True)
class Exhibit:
    """An extra view. For bars, each column of `table` is one series."""

    kind: Literal["bars", "matrix", "histogram", "table"]
    title: str
    table: pd.DataFrame
    caption: str = ""
    unit: Literal["share", "number", "correlation"] = "number"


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
    consequence : gives what the change did, as a clause with a figure. Both sides of its
        comparison have the same scaling, unless the scenario is `about_scaling`.
    exhibits : gives the charts and tables that stand below the score plots
    findings : the codes of the checks that find the real thing in a table, and a noun for it
    apply : makes the same change to the user's table and whole recipe; None if it cannot
    cured_by_scaling : whether standardizing cancels the change on any table
    core : whether it is on the overview
    about_scaling : whether the two sides differ only in that B is standardized
    equal_axes : whether both axes are drawn to one scale, so that a stretch shows
    """

    title: str
    label: str
    question: str
    parameters: tuple[Parameter, ...]
    experiment: Callable[[Dataset, Settings], Experiment]
    consequence: Callable[[Comparison, Settings], str]
    exhibits: Callable[[Comparison, Settings], Sequence[Exhibit]] = lambda *_: ()
    findings: tuple[tuple[str, ...], str] | None = None
    apply: Callable[[Dataset, Recipe, Settings], tuple[Dataset, Recipe] | None] = lambda *_: None
    cured_by_scaling: bool = False
    core: bool = False
    about_scaling: bool = False
    equal_axes: bool = False


def shift(before: float, after: float, form: Callable[[float], str] = percent) -> str:
    """Describe a change, as in `rises from 5% to 9%`. One too small to print is no change."""
    if form(before) == form(after):
        return f"stays {form(after)}"
    return f"{'rises' if after > before else 'falls'} from {form(before)} to {form(after)}"


def clipped(name: str) -> str:
    """Shorten a column's name for a headline. Its end stays, where long names tend to differ."""
    words = name.split(" ")
    if len(words) > _NAME_WORDS:
        name = f"{words[0]}…{' '.join(words[1 - _NAME_WORDS :])}"
    half = _NAME_LENGTH // 2
    return name if len(name) <= _NAME_LENGTH else f"{name[:half]}…{name[-half:]}"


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
    """Return a table with other numbers for the same rows, labels and subjects."""
    labels = [name for name in data.labels if name not in table.columns]
    return with_subject_of(
        data,
        pd.concat([table, data.frame[labels]], axis=1),
        name=data.name,
        labels=data.row_labels.roles(labels),
        ordered=data.ordered and table.shape[1] == len(data.features),
    )


def extended(data: Dataset, added: Mapping[str, Any]) -> Dataset:
    """Return the table with more columns, under names that it does not have yet."""
    names = unique_names([*data.frame.columns, *added])[0][-len(added) :]
    columns = pd.DataFrame(added, index=data.frame.index).set_axis(names, axis=1)
    return altered(data, pd.concat([table_of(data), columns], axis=1))


def is_standardized(fitted: Fit) -> bool:
    return fitted.recipe.scale == "standard"
