"""The steps that treat each row on its own, so that they can run on any block of rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.errors import InputError
from pca_core.numerics.moments import Array
from pca_core.numerics.savitzky_golay import Filter, smooth
from pca_core.steps.choices import NORMALIZATIONS, TRANSFORMS
from pca_core.steps.recipe import Recipe, codes_of, transforms_of
from pca_core.wording import count, listing

NEIGHBORS = 5


class Unfit(Exception):
    """A block holds a value that a step cannot take. `RowSteps.explain` finds them all."""


def stored_codes(recipe: Recipe, column: str, single: Collection[str]) -> list[float]:
    """A column's missing-value codes, also as 32-bit floats if it is among the `single` ones."""
    codes = list(codes_of(recipe, column))
    if column in single:
        with np.errstate(over="ignore"):
            codes += [float(np.float32(code)) for code in codes]
    return codes


def blank_codes(
    block: Array, recipe: Recipe, columns: Sequence[str], single: Collection[str]
) -> Array:
    if not recipe.missing_codes:
        return block
    block = block.copy(order="K")
    for j, column in enumerate(columns):
        for code in stored_codes(recipe, column, single):
            block[block[:, j] == code, j] = np.nan
    return block


def fill_with(fills: Array, block: Array) -> Array:
    return np.where(np.isnan(block), fills, block)


def neighbor_filler(table: Array) -> Callable[[Array], Array]:
    """Fills a gap from the rows nearest in standard deviations, so that units do not matter."""
    from sklearn.impute import KNNImputer
    from sklearn.preprocessing import StandardScaler

    if np.isnan(table).sum() * len(table) > 1e9:
        raise InputError(
            "Filling from similar rows compares every gap with every row, which would take minutes "
            "on this table. Fill with the median instead.",
            {"missing": "median"},
        )
    scaler = StandardScaler().fit(table)
    imputer = KNNImputer(n_neighbors=NEIGHBORS).fit(scaler.transform(table))
    return lambda block: fill_with(
        scaler.inverse_transform(imputer.transform(scaler.transform(block))), block
    )


def unit_factors(recipe: Recipe, columns: Sequence[str]) -> Array:
    if not recipe.units:
        return np.ones(len(columns))
    return np.array([recipe.units.get(column, 1.0) for column in columns])


def units_change_rows(recipe: Recipe) -> bool:
    """Otherwise units only rescale the summary, and need no pass over the rows."""
    mixed = recipe.normalize != "none" or recipe.smooth_window > 0
    return mixed or recipe.transform != "none" or recipe.difference == "log-return"


@dataclass(frozen=True)
class RowSteps:
    """Units, transform, normalization and smoothing, for rows without gaps.

    `runs` holds the lengths of the unbroken runs of columns.
    """

    recipe: Recipe
    columns: tuple[str, ...]
    runs: list[int]

    def __post_init__(self) -> None:
        window, size = self.recipe.smooth_window, len(self.columns)
        if window > size:
            raise InputError(
                f"The smoothing window of {window} is wider than the table's "
                f"{count(size, 'column')}. Choose a narrower window, or no smoothing."
            )

    @cached_property
    def _transforms(self) -> dict[str, Array]:
        if self.recipe.transform == "none":
            return {}
        names = np.array(transforms_of(self.recipe, self.columns))
        return {str(name): names == name for name in np.unique(names) if name != "none"}

    def _units(self, block: Array) -> Array:
        return block * unit_factors(self.recipe, self.columns) if self.recipe.units else block

    def _transformed(self, block: Array) -> Array:
        block = self._units(block)
        for name, chosen in self._transforms.items():
            if chosen.all():
                return TRANSFORMS[name].apply(block)
            block = block.copy(order="K")
            block[:, chosen] = TRANSFORMS[name].apply(block[:, chosen])
        return block

    def _normalized(self, block: Array) -> Array:
        normalization, block = NORMALIZATIONS[self.recipe.normalize], self._transformed(block)
        if normalization.cannot(block).any():
            raise Unfit
        return normalization.apply(block)

    def _smoothed(self, block: Array) -> Array:
        recipe = self.recipe
        if not recipe.smooth_window:
            return block
        if not np.isfinite(block).all():
            raise Unfit
        return smooth(block, self._filter, self.runs)

    @property
    def _filter(self) -> Filter:
        return Filter(self.recipe.smooth_window, self.recipe.smooth_order, self.recipe.derivative)

    @property
    def notes(self) -> list[str]:
        short = [length for length in self.runs if length < self.recipe.smooth_window]
        if not short:
            return []
        note = (
            f"Smoothing used a narrower window for {count(sum(short), 'column')} in runs of fewer "
            f"than {self.recipe.smooth_window} neighbors."
        )
        if zeroed := sum(n for n in short if self._filter.within(n).gives_zero):
            note += f" For {zeroed:,} of them the run is too short for the derivative, which is 0."
        return [note]

    def __call__(self, block: Array) -> Array:
        if not units_change_rows(self.recipe) or not len(block):
            return block
        with np.errstate(all="ignore"):
            block = self._smoothed(self._normalized(block))
            if self.recipe.difference == "log-return":
                block = np.log(block)
        if not np.isfinite(block).all():
            raise Unfit
        return block

    def undo(self, block: Array) -> Array:
        recipe, inverses = self.recipe, {n: TRANSFORMS[n].inverse for n in self._transforms}
        lossy = recipe.smooth_window or {recipe.normalize, recipe.difference} != {"none"}
        if lossy or None in inverses.values():
            raise InputError(
                "Log-ratios, row normalization, smoothing and differences discard information, so "
                "the original units cannot be recovered. Reconstruct from a fit without them."
            )
        for name, inverse in inverses.items():
            if inverse:
                block[:, self._transforms[name]] = inverse(block[:, self._transforms[name]])
        return np.asarray(block / unit_factors(recipe, self.columns))

    def magnitude(self, block: Array) -> Array:
        """The size of the numbers that go into each column's subtractions."""
        if self.recipe.smooth_window:
            return np.full(len(self.columns), np.abs(self._normalized(block)).max())
        size = np.abs(self(block)).max(axis=0)
        # A logarithm turns the relative rounding of its input into an absolute one.
        for name, chosen in self._transforms.items():
            if name in ("log", "clr") and self.recipe.normalize == "none":
                size[chosen] += 1
        return np.asarray(size + (self.recipe.difference == "log-return"))

    def explain(self, block: Array, rows: Sequence[object]) -> InputError:
        """Why these rows are unfit, with counts and places."""
        columns = np.array(self.columns, object)
        with np.errstate(all="ignore"):
            scaled = self._units(block)
            for name, chosen in self._transforms.items():
                if not TRANSFORMS[name].accepts(scaled[:, chosen]).all():
                    return self._bad_transform(name, scaled[:, chosen], columns[chosen])
            normalization = NORMALIZATIONS[self.recipe.normalize]
            if (bad := normalization.cannot(self._transformed(block))).any():
                return InputError(
                    f"Cannot apply “{normalization.label}”: there is {normalization.because} in "
                    f"{count(int(bad.sum()), 'row')} ({listing(np.asarray(rows)[bad])}). "
                    "Exclude such rows, or normalize another way."
                )
            normalized = self._normalized(block)
            if self.recipe.difference == "log-return" and np.isfinite(normalized).all():
                return InputError(
                    "Log returns need positive values, and some are at or below 0: "
                    f"{_where(self._smoothed(normalized) <= 0, columns)}. Use differences instead.",
                    {"difference": "difference"},
                )
        return InputError("The unit factors make some values too large. Use smaller factors.")

    def _bad_transform(self, name: str, block: Array, columns: Array) -> InputError:
        transform, remedy = TRANSFORMS[name], {}
        advice = "No transform takes them: transform only the other columns."
        for other in ("log1p", "sqrt"):
            if TRANSFORMS[other].accepts(block).all():
                advice = f"Use {TRANSFORMS[other].label} ({other}), which can take them."
                current = self.recipe.transform
                remedy["transform"] = (
                    other
                    if isinstance(current, str)
                    else {k: other if v == name else v for k, v in current.items()}
                )
                break
        return InputError(
            f"The {transform.label} cannot take values {transform.refused}: "
            f"{_where(~transform.accepts(block), columns)}. {advice}",
            remedy,
        )


def _where(bad: Array, columns: Array) -> str:
    counts = bad.sum(axis=0)
    return listing(f"{n:,} in {name}" for name, n in zip(columns, counts, strict=True) if n)
