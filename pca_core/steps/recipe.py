"""A recipe: every choice between a table and its PCA."""

import dataclasses
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pca_core.errors import InputError
from pca_core.steps.choices import DIFFERENCES, MISSING, NORMALIZATIONS, SCALINGS, TRANSFORMS
from pca_core.steps.fields import CLEANERS, FrozenMap
from pca_core.wording import capitalized, count, listing, number

_EMPTY: FrozenMap[Any] = FrozenMap()


@dataclass(frozen=True, kw_only=True, repr=False)
class Recipe:
    """The preprocessing of one PCA. Steps run in the order of these parameters.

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
        Only columns with at most this share (0 to 1) of gaps.
    most_variable : int
        Only this many columns, by the variance of their values as read.
    missing_codes : list of numbers, or dict of column to list
        Values that stand for a gap.
    missing : "drop", "mean", "median" or "neighbors"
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
    center : bool
    scale : "none", "standard", "pareto", "range" or "robust"
    """

    keep_rows: Mapping[str, Collection[str]] = _EMPTY
    exclude_rows: Collection[Hashable] = ()
    exclude_columns: Collection[str] = ()
    column_range: Sequence[float] | None = None
    column_pattern: str = ""
    max_missing: float | None = None
    most_variable: int | None = None
    missing_codes: Collection[float] | Mapping[str, Collection[float]] = ()
    missing: str = "drop"
    units: Mapping[str, float] = _EMPTY
    transform: str | Mapping[str, str] = "none"
    normalize: str = "none"
    smooth_window: int = 0
    smooth_order: int = 2
    derivative: int = 0
    difference: str = "none"
    order_by: str | None = None
    center_within: str | None = None
    center: bool = True
    scale: str = "none"

    def __post_init__(self) -> None:
        for name, clean in CLEANERS.items():
            value = getattr(self, name)
            if value is not _DEFAULTS[name]:
                object.__setattr__(self, name, clean(value, name))
        window = self.smooth_window
        if window and (window % 2 == 0 or window <= self.smooth_order):
            raise InputError(
                f"The smoothing window is {window}. It must be odd, and larger than the "
                f"polynomial's order of {self.smooth_order}."
            )
        if self.derivative > (self.smooth_order if window else 0):
            raise InputError(
                "A derivative needs a smoothing window, and a polynomial of at least its own order."
            )

    def replace(self, **changes: Any) -> "Recipe":
        """A copy with these fields changed."""
        return dataclasses.replace(self, **changes)

    def changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {k: getattr(self, k) for k, v in _DEFAULTS.items() if getattr(self, k) != v}

    def describe(self) -> str:
        """The whole recipe in words."""
        phrases = [step.words(self) for step in STEPS[:-1] if step.active(self)]
        return capitalized(", ".join([SCALINGS[self.scale].label, *phrases]))

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{k}={v!r}' for k, v in self.changes().items())})"


_DEFAULTS = {field.name: field.default for field in dataclasses.fields(Recipe)}


DEFAULT = Recipe()
STANDARDIZED = Recipe(scale="standard")


@lru_cache(maxsize=64)
def effective(recipe: Recipe) -> Recipe:
    """The recipe without the settings that do nothing, so that no sentence describes them."""
    changes: dict[str, Any] = {"units": {k: v for k, v in recipe.units.items() if v != 1}}
    if recipe.difference == "none":
        changes["order_by"] = None
    if not recipe.smooth_window:
        changes["smooth_order"] = DEFAULT.smooth_order
    if isinstance(recipe.transform, Mapping):
        changes["transform"] = {k: v for k, v in recipe.transform.items() if v != "none"}
    if isinstance(recipe.missing_codes, Mapping):
        changes["missing_codes"] = {k: v for k, v in recipe.missing_codes.items() if v}
    return recipe.replace(**changes)


@dataclass(frozen=True)
class Step:
    """Fields that act together. `phrase` says what they do, and `off` what their defaults do."""

    key: str
    title: str
    fields: tuple[str, ...]
    phrase: Callable[[Recipe], str]
    off: str

    def differs(self, a: Recipe, b: Recipe) -> bool:
        a, b = effective(a), effective(b)
        return any(getattr(a, name) != getattr(b, name) for name in self.fields)

    def active(self, recipe: Recipe) -> bool:
        return self.differs(recipe, DEFAULT)

    def words(self, recipe: Recipe) -> str:
        return self.phrase(effective(recipe)) if self.active(recipe) else self.off

    def copied(self, source: Recipe, onto: Recipe) -> Recipe:
        return onto.replace(**{name: getattr(source, name) for name in self.fields})


def _few(names: Collection[Hashable], noun: str) -> str:
    return listing(names) if len(names) <= 2 else count(len(names), noun)


def _rows(recipe: Recipe) -> str:
    parts = [f"only {k} = {_few(v, 'value') or 'nothing'}" for k, v in recipe.keep_rows.items()]
    if rows := recipe.exclude_rows:
        noun = {1: "row ", 2: "rows "}.get(len(rows), "")
        parts.append(f"without {noun}{_few(rows, 'row')}")
    return ", ".join(parts)


def _columns(recipe: Recipe) -> str:
    parts = [f"without {_few(recipe.exclude_columns, 'column')}"] if recipe.exclude_columns else []
    if recipe.column_range:
        parts.append(f"columns {recipe.column_range[0]:g} to {recipe.column_range[1]:g}")
    if recipe.column_pattern:
        parts.append(f"columns named {recipe.column_pattern}")
    if recipe.max_missing is not None:
        parts.append(f"columns at most {100 * recipe.max_missing:g}% empty")
    if recipe.most_variable:
        parts.append(f"the {count(recipe.most_variable, 'most variable column')}")
    return ", ".join(parts)


def _codes(recipe: Recipe) -> str:
    codes = recipe.missing_codes
    values = {c for each in codes.values() for c in each} if isinstance(codes, Mapping) else codes
    return f"{listing(f'{code:g}' for code in sorted(values))} read as missing"


def _units(recipe: Recipe) -> str:
    if len(recipe.units) > 2:
        return f"new units for {len(recipe.units):,} columns"
    return ", ".join(f"{name} ×{number(factor)}" for name, factor in recipe.units.items())


def _transform(recipe: Recipe) -> str:
    if isinstance(recipe.transform, str):
        return f"{TRANSFORMS[recipe.transform].label} of all columns"
    by_name: dict[str, list[str]] = {}
    for column, name in recipe.transform.items():
        by_name.setdefault(name, []).append(column)
    return ", ".join(f"{TRANSFORMS[k].label} of {_few(v, 'column')}" for k, v in by_name.items())


def _smoothing(recipe: Recipe) -> str:
    kind = ("smoothed", "first derivative", "second derivative")[recipe.derivative]
    return f"{kind} (window {recipe.smooth_window}, order {recipe.smooth_order})"


def _differences(recipe: Recipe) -> str:
    return DIFFERENCES[recipe.difference] + (f" by {recipe.order_by}" if recipe.order_by else "")


def _centering(recipe: Recipe) -> str:
    return f"centered within {recipe.center_within}" if recipe.center_within else "not centered"


_COLUMN_FIELDS = (
    "exclude_columns",
    "column_range",
    "column_pattern",
    "max_missing",
    "most_variable",
)
_SMOOTHING_FIELDS = ("smooth_window", "smooth_order", "derivative")

STEPS = (
    Step("rows", "Rows", ("keep_rows", "exclude_rows"), _rows, "with all rows"),
    Step("columns", "Columns", _COLUMN_FIELDS, _columns, "with all columns"),
    Step("codes", "Missing-value codes", ("missing_codes",), _codes, "with codes as numbers"),
    Step("missing", "Gaps", ("missing",), lambda r: MISSING[r.missing], MISSING["drop"]),
    Step("units", "Units", ("units",), _units, "in the original units"),
    Step("transform", "Transform", ("transform",), _transform, "untransformed"),
    Step(
        "normalize",
        "Normalize each row",
        ("normalize",),
        lambda r: NORMALIZATIONS[r.normalize].label,
        "not normalized",
    ),
    Step("smooth", "Along the columns", _SMOOTHING_FIELDS, _smoothing, "not smoothed"),
    Step("difference", "Along the rows", ("difference", "order_by"), _differences, "as levels"),
    Step("center", "Centering", ("center", "center_within"), _centering, "centered overall"),
    Step("scale", "Scaling", ("scale",), lambda r: SCALINGS[r.scale].label, "unscaled"),
)


def cleaning(recipe: Recipe) -> Recipe:
    """Only the steps that choose rows and columns and deal with gaps."""
    return Recipe(**{name: getattr(recipe, name) for step in STEPS[:4] for name in step.fields})


def transforms_of(recipe: Recipe, columns: Sequence[str]) -> list[str]:
    if isinstance(recipe.transform, str):
        return [recipe.transform] * len(columns)
    return [recipe.transform.get(column, "none") for column in columns]


def codes_of(recipe: Recipe, column: str) -> Collection[float]:
    codes = recipe.missing_codes
    return codes.get(column, ()) if isinstance(codes, Mapping) else codes
