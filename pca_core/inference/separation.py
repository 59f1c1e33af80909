"""How clearly some components show a label or an amount, and whether that beats chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri

from pca_core.arguments import SEED, Label, Whole, instance
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, component_names
from pca_core.inference.tracking import COMPONENTS, Variable, holding, variable
from pca_core.jupyter import card
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.association import (
    by_amount,
    by_groups,
    correctly_placed,
    orthonormal_basis,
    prediction_error,
)
from pca_core.numerics.shuffles import PERCENTILE, TIE, labelings, shuffled_r2
from pca_core.steps.contract import labels_named
from pca_core.wording import count, listing, number, percent

# Groups separate when this share of the rows falls with their own.
SEPARATE = 0.9
# The plot follows an amount from this R² on.
FOLLOWS = 0.5
# Beyond this many rows, the shuffled shares follow their chi-square limit.
_MOST_SHUFFLED = 5_000
# With more rows than this, no plot is clear by chance.
_SURELY_ENOUGH = 100
_FEWEST_ROWS = 3


def question(data: Dataset, name: str, positions: Array) -> Variable:
    """The variable, if it is one that a plot could show."""
    by = variable(data, name, positions)
    n = len(by.values)
    if n < _FEWEST_ROWS:
        raise InputError(
            f"{name} is known for {count(n, 'fitted row')}: too few rows to tell anything."
        )
    if not by.freedom:
        raise InputError(
            f"{name} is the same in every fitted row, so there is nothing to tell apart."
        )
    if by.levels is not None and len(by.levels) == n:
        raise InputError(
            f"{name} differs in every row, like an ID, so it forms no groups. Choose another "
            "column."
        )
    return by


def is_circular(fitted: Fit, name: str) -> bool:
    """Whether the column went into the fit, or a step used it."""
    used = [label for step in fitted.recipe.pipeline for label in labels_named(step)]
    return name in used or name in fitted.input_columns


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """How clearly a fit's leading components show a column, as `separation` returns it.

    Attributes
    ----------
    by_component : Series
        R² of each component's scores on the column, for the first five or more.
    share : float
        From 0 to 1: Pillai's trace over its largest value, or for an amount the regression's R².
    chance : float
        The 95th percentile of `share` with the column shuffled.
    correct : int or None
        For groups, the rows that a linear discriminant puts in their own when each is left out.
    error : float or None
        For an amount, the root mean squared error when each row is left out.
    circular : bool
        The column was fitted, or a step used it, so that the figures are no evidence.
    n_rows, n_missing : int
        The rows that were judged, and those left out for having no value in the column.
    summary : str
    """

    by: Variable
    # The leading components' scores, of which `components` are looked at.
    scores: Array
    components: tuple[int, ...]
    circular: bool = False
    seed: int = 0
    # The rows of the fit, if the scores are of a sample.
    sampled_from: int | None = None

    @property
    def n_rows(self) -> int:
        return len(self.by.values)

    @property
    def n_missing(self) -> int:
        return len(self.scores) - self.n_rows

    @property
    def has_groups(self) -> bool:
        return self.by.levels is not None

    @cached_property
    def basis(self) -> Array:
        return orthonormal_basis(self.scores[self.by.known][:, list(self.components)])

    @property
    def most(self) -> int:
        """The largest that Pillai's trace can be."""
        return max(min(self.basis.shape[1], self.by.freedom), 1)

    @cached_property
    def r2(self) -> Array:
        return np.minimum(self.by.explains(self.scores), 1)

    @property
    def by_component(self) -> pd.Series:
        return pd.Series(self.r2, component_names(len(self.r2)), name="r2")

    @cached_property
    def share(self) -> float:
        r2 = (
            by_groups(self.basis, self.by.values)
            if self.has_groups
            else by_amount(self.basis, self.by.values)
        )
        return min(float(r2.sum()) / self.most, 1.0)

    @cached_property
    def correct(self) -> int | None:
        return correctly_placed(self.basis, self.by.values) if self.has_groups else None

    @cached_property
    def error(self) -> float | None:
        return None if self.has_groups else prediction_error(self.basis, self.by.values)

    @cached_property
    def _by_chance(self) -> tuple[float, bool]:
        """The permutation critical value, and whether no labeling can exceed it."""
        if self.n_rows > _MOST_SHUFFLED:
            trace = chdtri(max(self.basis.shape[1], 1) * self.by.freedom, 1 - PERCENTILE) / (
                self.n_rows - 1
            )
            return min(float(trace) / self.most, 1.0), False
        drawn = labelings(self.by.values, None, self.seed)
        shares = shuffled_r2(self.basis, drawn.values, self.has_groups).sum(axis=1) / self.most
        return min(drawn.limit(shares), 1.0), drawn.leave_no_room(shares)

    @property
    def chance(self) -> float:
        return self._by_chance[0]

    @property
    def too_few(self) -> bool:
        """Whether no labeling could beat chance, or the components fill the rows' whole space."""
        if self.basis.shape[1] >= self.n_rows - 1:
            return True
        return self.n_rows <= _SURELY_ENOUGH and self._by_chance[1]

    @property
    def beats_chance(self) -> bool:
        return not self.too_few and self.share > self.chance + TIE

    @property
    def clear(self) -> bool | None:
        """Whether the groups separate, or the amount is followed; None where that is unknown."""
        if not self.has_groups:
            return self.share >= FOLLOWS
        return None if self.correct is None else self.correct >= SEPARATE * self.n_rows

    @property
    def clear_by_chance(self) -> bool:
        """Whether it looks clear, yet shuffled values would often look as clear."""
        return bool(self.clear) and self.n_rows <= _SURELY_ENOUGH and not self.beats_chance

    @property
    def main_component(self) -> int | None:
        """Among those looked at, the one that holds the variable most, if one does."""
        held = [k for k in holding(self.by, self.r2) if k in self.components]
        return max(held, key=lambda k: self.r2[k], default=None)

    @cached_property
    def elsewhere(self) -> "Separation | None":
        """A pair of axes that shows more, if a component that is not looked at holds it."""
        held = [k for k in holding(self.by, self.r2) if k not in self.components]
        if self.clear or not held:
            return None
        best = max(held, key=lambda k: self.r2[k])
        others = (k for k in range(self.scores.shape[1]) if k != best)
        pairs = [replace(self, components=tuple(sorted((k, best)))) for k in others]
        found = max(pairs, key=lambda pair: (pair.correct or 0, round(pair.share, 2)))
        return found if found.share > self.share else None

    @property
    def summary(self) -> str:
        return _summary(self)

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return card("Separation", [self.summary], self.by_component.to_frame("R²").T)


def separation_on(
    fitted: Fit, name: str, components: Sequence[int], most_rows: int | None = None, seed: int = 0
) -> Separation:
    """Of all the fit's rows, or of a seeded sample. Components beyond the rank are left out."""
    rows = fitted.rows
    size = fitted.rank_within(max(COMPONENTS, max(components) + 1))
    if most_rows is None or len(rows.positions) <= most_rows:
        by = question(fitted.data, name, rows.positions)
        scores = fitted.score_array(size)
    else:
        some = sample_rows(len(rows.positions), most_rows)
        by = question(fitted.data, name, rows.positions[some])
        scores = fitted.score_array(size, some)
    within = tuple(k for k in dict.fromkeys(components) if k < size)
    sampled_from = fitted.n_rows if len(scores) < fitted.n_rows else None
    return Separation(by, scores, within, is_circular(fitted, name), seed, sampled_from)


def axes_in_words(components: Sequence[int]) -> str:
    if len(components) > 3 and list(components) == list(range(len(components))):
        return f"PC1 to PC{len(components)}"
    return listing(f"PC{k + 1}" for k in components)


def own_rows(shown: Separation) -> str:
    return f"{shown.correct:,} of {shown.n_rows:,} rows fall with their own"


def _how_clearly(shown: Separation) -> str:
    name = shown.by.name
    axes = axes_in_words(shown.components)
    if not shown.has_groups:
        sentence = (
            f"On {axes}, the scores account for {percent(shown.share)} of the variance of {name}"
        )
        if shown.error is None:
            return f"{sentence}."
        return (
            f"{sentence}, and predict it for a row that is left out to within about "
            f"{number(shown.error, 3)}."
        )
    if shown.correct is None:
        return (
            f"On {axes}, the {name} groups show with a clarity of {shown.share:.2f} out of 1. "
            "Some group is too small or too tight to check how many rows fall with their own."
        )
    verb = "separate" if shown.clear else "overlap"
    return f"On {axes}, the {name} groups {verb}: {own_rows(shown)} when each is left out in turn."


def _where(shown: Separation) -> str:
    k = max(shown.components, key=lambda k: shown.r2[k])
    return (
        f"Of these, PC{k + 1} shows it most: {shown.by.name} accounts for "
        f"{percent(shown.r2[k])} of that component's variance."
    )


def _against_chance(shown: Separation) -> str:
    if shown.too_few:
        return "There are too few rows to tell this from chance."
    figures = f"a clarity of {shown.share:.2f}, where shuffled values reach {shown.chance:.2f}"
    if shown.beats_chance:
        return f"That is more than chance: {figures}."
    return f"Chance could do that: {figures}."


def further(shown: Separation) -> str:
    """A sentence on other axes that show more; empty if there are none."""
    other = shown.elsewhere
    if other is None or other.main_component is None:
        return ""
    figure = f"R² is {other.share:.2f}" if other.correct is None else own_rows(other)
    return (
        f"{shown.by.name} lies in PC{other.main_component + 1}: on "
        f"{axes_in_words(other.components)}, {figure}."
    )


def _summary(shown: Separation) -> str:
    name = shown.by.name
    sentences = [_how_clearly(shown)]
    if len(shown.components) > 1:
        sentences.append(_where(shown))
    if shown.circular:
        sentences.append(f"But the recipe itself uses {name}, so these figures are no evidence.")
    else:
        sentences.append(_against_chance(shown))
    if elsewhere := further(shown):
        sentences.append(f"Look further, because {elsewhere}")
    if shown.n_missing:
        sentences.append(f"Left out for having no {name}: {count(shown.n_missing, 'row')}.")
    if shown.sampled_from:
        sentences.append(f"This is judged from a sample of the {shown.sampled_from:,} rows.")
    return " ".join(sentences)


def separation(fit: Fit, by: str, *, n_components: int = 2, seed: int = 0) -> Separation:
    """How clearly the leading components show `by`: a label, or a numeric column as an amount.

    Rows where it is missing are left out. `seed` is for the shuffles.
    """
    instance(fit, Fit, "fit", "a Fit, as fit(data, recipe) returns it")
    components = range(fit.rank_within(Whole(1).checked(n_components, "n_components")))
    return separation_on(
        fit, Label().checked(by, "by"), components, seed=SEED.checked(seed, "seed")
    )
