"""A recipe: every choice between a table and its PCA.

Fields such as `transform="log"` are shorthand, and are input only. They are expanded into
`Recipe.pipeline`, and whatever reads or changes a recipe's steps works on that list.
"""

import dataclasses
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pca_core.arguments import (
    Bounds,
    ByColumn,
    Choice,
    Flag,
    FrozenMap,
    Kind,
    Label,
    Names,
    Number,
    Numbers,
    Several,
    SharedOrByColumn,
    Text,
    Whole,
    changed_fields,
    check_fields,
    from_fields,
    refusal,
)
from pca_core.data.limits import MAX_STEPS
from pca_core.errors import InputError
from pca_core.steps import REGISTRY
from pca_core.steps.contract import Family, Step, labels_named
from pca_core.steps.effects import CenterWithin
from pca_core.steps.fills import MISSING, Fill, fill_for
from pca_core.steps.normalizations import SNV, CenterRows, Total
from pca_core.steps.order import fill_index, with_fill_placed
from pca_core.steps.scalings import SCALINGS
from pca_core.steps.series import Difference
from pca_core.steps.spectra import Smooth
from pca_core.steps.transformer import Transformer, is_transformer
from pca_core.steps.transforms import CLR, Log, Sqrt, Units
from pca_core.wording import capitalized, count, few, listing

TRANSFORMS: dict[str, Log | Sqrt | CLR] = {
    "log": Log(),
    "log1p": Log(1),
    "sqrt": Sqrt(),
    "clr": CLR(),
}
NORMALIZATIONS: dict[str, Step] = {"total": Total(), "center": CenterRows(), "snv": SNV()}
DIFFERENCES = {"difference": Difference(), "log-return": Difference(log=True)}
_SHORTHAND = (
    "missing",
    "units",
    "transform",
    "normalize",
    "smooth_window",
    "smooth_order",
    "derivative",
    "difference",
    "order_by",
    "center_within",
)
# The value of `max_missing` that drops only the columns without any value.
DROP_EMPTY_COLUMNS = 1
_EMPTY: FrozenMap[Any] = FrozenMap()
_SELECTION = (
    "keep_rows",
    "exclude_rows",
    "exclude_columns",
    "column_range",
    "column_pattern",
    "max_missing",
    "most_variable",
    "missing_codes",
)


def _transforms(transform: str | Mapping[str, str]) -> list[Step]:
    if isinstance(transform, str):
        return [] if transform == "none" else [TRANSFORMS[transform]]
    columns: dict[str, list[str]] = {}
    for column, name in transform.items():
        if name != "none":
            columns.setdefault(name, []).append(column)
    return [replace(TRANSFORMS[name], columns=some) for name, some in columns.items()]


def _expand(given: Mapping[str, Any]) -> list[Step]:
    """Return the steps that a recipe's shorthand fields stand for, in the order they run."""
    steps: list[Step] = []
    if fill := fill_for(given["missing"]):
        steps.append(fill)
    if factors := {name: factor for name, factor in given["units"].items() if factor != 1}:
        steps.append(Units(factors))
    steps += _transforms(given["transform"])
    if given["normalize"] != "none":
        steps.append(NORMALIZATIONS[given["normalize"]])
    if given["smooth_window"]:
        steps.append(Smooth(given["smooth_window"], given["smooth_order"], given["derivative"]))
    elif given["derivative"]:
        raise InputError("A derivative needs a smoothing window.")
    if given["difference"] != "none":
        steps.append(replace(DIFFERENCES[given["difference"]], order_by=given["order_by"]))
    if given["center_within"] is not None:
        steps.append(CenterWithin(given["center_within"]))
    return steps


class TooManySteps(InputError):
    """A recipe is longer than `MAX_STEPS`."""


def _check_length(steps: Sequence[object]) -> None:
    if len(steps) > MAX_STEPS:
        raise TooManySteps(
            f"The recipe has {len(steps):,} steps and the limit is {MAX_STEPS}. Remove some."
        )


@dataclass(frozen=True)
class _Steps(Kind):
    """A list of steps, transformers, or steps as plain data."""

    def checked(self, value: Any, name: str) -> tuple[Step, ...]:
        if not isinstance(value, list | tuple):
            raise refusal(name, value, "a list, as in steps=[Log()]")
        _check_length(value)
        return tuple(map(_as_step, value))


def _as_step(value: object) -> Step:
    if isinstance(value, Step):
        return value
    if isinstance(value, dict):
        return step_from(value)
    if is_transformer(value):
        return Transformer(value)
    if isinstance(value, type):
        raise InputError(f"{value.__name__} is a class. Give a step: {value.__name__}().")
    raise refusal("A step", value, "one from pca_core.steps, or a scikit-learn transformer")


def step_from(plain: Mapping[str, object]) -> Step:
    """A step from plain data. Only the registry is consulted, so data can never name code."""
    arguments = dict(plain)
    name = Choice(REGISTRY).checked(arguments.pop("step", None), "A step")
    return from_fields(REGISTRY[name], arguments, f"The step {name}")


def as_plain(step: Step) -> dict[str, object]:
    """Return a built-in step as plain data, from which `step_from` rebuilds it."""
    name = type(step).__name__
    if REGISTRY.get(name) is not type(step):
        raise InputError(
            f"A recipe with {step.describe()} cannot be saved, because a link or a saved analysis "
            "never names code to run. Use the built-in steps, or pickle the recipe."
        )
    return {"step": name, **changed_fields(step)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Recipe:
    """The preprocessing of one PCA. Its parts run in the order of these parameters.

    First rows and columns are chosen, then the steps run, and centering and scaling come last.
    Unless a step fills missing values, incomplete rows are dropped first. The fields from
    `missing` to `center_within` are shorthand for common steps.

    Parameters
    ----------
    keep_rows : dict of label column to values
        Only rows with one of these values, compared as text.
    exclude_rows, exclude_columns : list of names
    column_range : (low, high)
        Only columns whose names are numbers within these bounds.
    column_pattern : str
        Only columns whose names match, with `*` and `?` as wildcards, in any letter case.
    max_missing : float
        Only columns with at most this share (0 to 1) of missing values. With 1, only the columns
        without any value are dropped.
    most_variable : int
        Only this many columns, by the variance of their values as read.
    missing_codes : list of numbers, or dict of column to list
        Numbers that mean "missing", in every use of a column. A list spares IDs, the subject,
        and 0 in a label.
    missing : "drop", or a method of `Fill`
        A fill ahead of all other steps. To fill after a normalization or a log, use `steps`.
    units : dict of column to positive factor
    transform : "none", "log", "log1p", "sqrt" or "clr", or dict of column to one of them
    normalize : "none", "total", "center" or "snv"
        Applied to each row.
    smooth_window, smooth_order, derivative : int
        A Savitzky-Golay filter along the columns: its odd width (0 for none), its polynomial's
        order, and the derivative to take (0, 1 or 2), per column step.
    difference : "none", "difference" or "log-return"
        Between neighboring rows, in file order or sorted by the column `order_by`.
    center_within : label column
        Subtract each group's mean.
    steps : list
        Steps from `pca_core.steps`, or scikit-learn transformers, to run in this order.
    center : bool
    scale : "none", "standard", "pareto", "range" or "robust"
    """

    keep_rows: Annotated[Mapping[str, Collection[str]], ByColumn(Names())] = _EMPTY
    exclude_rows: Annotated[Collection[Hashable], Several()] = ()
    exclude_columns: Annotated[Collection[str], Names()] = ()
    column_range: Annotated[Sequence[float] | None, Bounds()] = None
    column_pattern: Annotated[str, Text()] = ""
    max_missing: Annotated[float | None, Number(0, 1)] = None
    most_variable: Annotated[int | None, Whole(1)] = None
    missing_codes: Annotated[
        Collection[float] | Mapping[str, Collection[float]], SharedOrByColumn(Numbers(), ())
    ] = ()
    missing: Annotated[str, Choice(MISSING)] = "drop"
    units: Annotated[Mapping[str, float], ByColumn(Number(0, above=True))] = _EMPTY
    transform: Annotated[
        str | Mapping[str, str], SharedOrByColumn(Choice(("none", *TRANSFORMS)), "none")
    ] = "none"
    normalize: Annotated[str, Choice(("none", *NORMALIZATIONS))] = "none"
    smooth_window: Annotated[int, Whole(0, 9999)] = 0
    smooth_order: Annotated[int, Whole(0, 6)] = 2
    derivative: Annotated[int, Whole(0, 2)] = 0
    difference: Annotated[str, Choice(("none", *DIFFERENCES))] = "none"
    order_by: Annotated[str | None, Label()] = None
    center_within: Annotated[str | None, Label()] = None
    steps: Annotated[Sequence[Any], _Steps()] = ()
    center: Annotated[bool, Flag()] = True
    scale: Annotated[str, Choice(SCALINGS)] = "none"

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "_pipeline", (*_expand(vars(self)), *self.steps))
        _check_length(self.pipeline)

    @property
    def pipeline(self) -> tuple[Step, ...]:
        """All the steps in order: those of the shorthand, then `steps`."""
        steps: tuple[Step, ...] = vars(self)["_pipeline"]
        return steps

    @property
    def fills_missing(self) -> bool:
        """Whether a step fills missing values. If none does, incomplete rows are dropped."""
        return fill_index(self.pipeline) is not None

    def replace(self, **changes: Any) -> "Recipe":
        """A copy with these fields changed."""
        return dataclasses.replace(self, **changes)

    def changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return changed_fields(self)

    def describe(self) -> str:
        """The whole recipe in words."""
        return long_form(self)

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{k}={v!r}' for k, v in self.changes().items())})"


DEFAULT = Recipe()
STANDARDIZED = Recipe(scale="standard")


def rows_phrase(recipe: Recipe) -> str:
    """Say which rows the recipe selects, or nothing if it keeps all."""
    parts = [f"only {k} = {few(v, 'value') or 'nothing'}" for k, v in recipe.keep_rows.items()]
    if rows := recipe.exclude_rows:
        noun = {1: "row ", 2: "rows "}.get(len(rows), "")
        parts.append(f"without {noun}{few(rows, 'row')}")
    return ", ".join(parts)


def columns_phrase(recipe: Recipe) -> str:
    """Say which columns the recipe selects, or nothing if it keeps all."""
    parts = []
    if recipe.exclude_columns:
        parts.append(f"without {few(recipe.exclude_columns, 'column')}")
    if recipe.column_range:
        parts.append(f"columns {recipe.column_range[0]:g} to {recipe.column_range[1]:g}")
    if recipe.column_pattern:
        parts.append(f"columns named {recipe.column_pattern}")
    if recipe.max_missing == 0:
        parts.append("complete columns only")
    elif recipe.max_missing == DROP_EMPTY_COLUMNS:
        parts.append("without empty columns")
    elif recipe.max_missing is not None:
        parts.append(f"columns at most {100 * recipe.max_missing:g}% empty")
    if recipe.most_variable:
        parts.append(f"the {count(recipe.most_variable, 'most variable column')}")
    return ", ".join(parts)


def codes_phrase(recipe: Recipe) -> str:
    """Say which numbers the recipe reads as missing, if any."""
    codes = recipe.missing_codes
    if not isinstance(codes, Mapping):
        found = [f"{code:.10g}" for code in sorted(codes)]
    else:
        found = [
            f"{code:.10g} in {listing(name for name in codes if code in codes[name])}"
            for code in sorted({code for each in codes.values() for code in each})
        ]
    return f"{listing(found, len(found))} read as missing" if found else ""


def selection_phrases(recipe: Recipe) -> list[str]:
    """List what the recipe does ahead of its steps: its rows, columns and missing-value codes."""
    phrases = rows_phrase(recipe), columns_phrase(recipe), codes_phrase(recipe)
    return [phrase for phrase in phrases if phrase]


def short_names(recipe: Recipe) -> list[str]:
    """Name each step in a word or two, then the centering and scaling unless they are default."""
    names = [step.short_name for step in recipe.pipeline]
    if not recipe.center:
        names.append("Not centered")
    if recipe.scale != "none":
        names.append(capitalized(SCALINGS[recipe.scale].label))
    return names


def short_form(recipe: Recipe) -> str:
    """Name the recipe for a title, as in "Total › Log › Standardized"."""
    return " › ".join(short_names(recipe)) or "As measured"


def phrases_of(
    recipe: Recipe, dropped_incomplete: bool = False, learned: Mapping[Step, str] | None = None
) -> list[str]:
    """List in full what the recipe does before centering and scaling, in order.

    `learned` replaces the description of some steps by one that includes what a fit estimated.
    """
    phrases = selection_phrases(recipe)
    if dropped_incomplete and not recipe.fills_missing:
        phrases.append(MISSING["drop"])
    return phrases + [(learned or {}).get(step) or step.describe() for step in recipe.pipeline]


def long_form(recipe: Recipe, learned: Mapping[Step, str] | None = None) -> str:
    """Describe the whole recipe, with every setting. `learned` is as in `phrases_of`."""
    phrases = [SCALINGS[recipe.scale].label, *phrases_of(recipe, learned=learned)]
    centered_by_step = bool(recipe.pipeline) and recipe.pipeline[-1].centers_columns
    if not (recipe.center or centered_by_step):
        phrases.append("not centered")
    return capitalized(", ".join(phrases))


def codes_of(recipe: Recipe, column: str) -> Collection[float]:
    """Return the numbers that the recipe reads as missing in this column."""
    codes = recipe.missing_codes
    return codes.get(column, ()) if isinstance(codes, Mapping) else codes


def choosing(recipe: Recipe, keeps_missing: bool) -> Recipe:
    """Return a recipe that only selects the same rows and columns, with the same codes.

    With `keeps_missing` it has a median fill, which tells the cleaning to keep incomplete rows.
    """
    selection = {name: getattr(recipe, name) for name in _SELECTION}
    return Recipe(**selection, steps=[Fill()] if keeps_missing else [])


def fill_of(recipe: Recipe) -> Step | None:
    """Return the step that fills the recipe's missing values, if there is one."""
    index = fill_index(recipe.pipeline)
    return None if index is None else recipe.pipeline[index]


def plain_fill(pipeline: Sequence[Step]) -> tuple[Step, ...]:
    """Return the pipeline's fill, if it has one, in a form that suits the values as read.

    The median stands in for a user's transformer, and for a model of values that steps changed.
    """
    index = fill_index(pipeline)
    if index is None:
        return ()
    fill = pipeline[index]
    return (fill if isinstance(fill, Fill) and (index == 0 or fill.linear) else Fill(),)


def fillable(selection: Recipe, pipeline: Sequence[Step]) -> Recipe:
    """Return a selection of columns on which the pipeline's fill can run without the other steps.

    A fill refuses a column without any value. A filter ahead of it may have been removing such
    columns, so the selection then has to drop them itself.
    """
    ahead = pipeline[: fill_index(pipeline) or 0]
    if selection.max_missing is None and any(step.family is Family.FILTER for step in ahead):
        return selection.replace(max_missing=DROP_EMPTY_COLUMNS)
    return selection


def cleaning(recipe: Recipe) -> Recipe:
    """Return the recipe for the values as read: the same rows and columns, and only the fill."""
    selection = fillable(choosing(recipe, keeps_missing=False), recipe.pipeline)
    return selection.replace(steps=plain_fill(recipe.pipeline))


def pipeline_arguments(recipe: Recipe, steps: Iterable[Step]) -> dict[str, Any]:
    """Return the arguments for `Recipe.replace` that make these steps the whole pipeline."""
    cleared = {name: getattr(DEFAULT, name) for name in recipe.changes() if name in _SHORTHAND}
    return {**cleared, "steps": tuple(steps)}


def with_pipeline(recipe: Recipe, steps: Iterable[Step]) -> Recipe:
    """Return the recipe with these steps in place of all its own, shorthand included."""
    return recipe.replace(**pipeline_arguments(recipe, steps))


def with_steps(recipe: Recipe, steps: Iterable[Step]) -> Recipe:
    """Keep the recipe's rows, columns and fill, and give it these steps and no scaling."""
    steps = list(steps)
    if (fill := fill_of(recipe)) and fill_index(steps) is None:
        steps.insert(0, fill if isinstance(fill, Fill) else Fill())
    return choosing(recipe, keeps_missing=False).replace(steps=with_fill_placed(steps))


def with_fill(recipe: Recipe, fill: Step | None) -> Recipe:
    """Give the recipe this fill, where a fill belongs. With None, it drops incomplete rows."""
    others = [step for step in recipe.pipeline if not isinstance(step, Fill)]
    return with_pipeline(recipe, with_fill_placed([fill, *others]) if fill else others)


def labels_of(recipe: Recipe) -> list[str]:
    """Return the columns that the recipe reads as labels."""
    return [*recipe.keep_rows, *(name for step in recipe.pipeline for name in labels_named(step))]
