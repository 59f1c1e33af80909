"""How clearly some components show a label or an amount. The sentences are chosen from this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from pca_core.comparing.tracking import COMPONENTS, Variable, holding, variable
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import by_amount, by_groups, orthonormal_basis
from pca_core.numerics.leave_one_out import correctly_placed, prediction_error
from pca_core.numerics.positions import evenly
from pca_core.numerics.shuffles import PERCENTILE, TIE, labelings, shuffled_r2
from pca_core.steps.naming import labels_named
from pca_core.wording import count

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


@dataclass(frozen=True, eq=False)
class Showing:
    """`scores` holds the leading components, and `components` says which of them are looked at."""

    by: Variable
    scores: Array
    components: tuple[int, ...]
    circular: bool = False
    seed: int = 0

    @property
    def n_rows(self) -> int:
        return len(self.by.values)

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
    def by_component(self) -> Array:
        return np.minimum(self.by.explains(self.scores), 1)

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
        """The limit, and whether it leaves no room above it."""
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
        held = [k for k in holding(self.by, self.by_component) if k in self.components]
        return max(held, key=lambda k: self.by_component[k], default=None)

    @cached_property
    def elsewhere(self) -> "Showing | None":
        """A pair of axes that shows more, if a component that is not looked at holds it."""
        held = [k for k in holding(self.by, self.by_component) if k not in self.components]
        if self.clear or not held:
            return None
        best = max(held, key=lambda k: self.by_component[k])
        others = (k for k in range(self.scores.shape[1]) if k != best)
        pairs = [replace(self, components=tuple(sorted((k, best)))) for k in others]
        found = max(pairs, key=lambda pair: (pair.correct or 0, round(pair.share, 2)))
        return found if found.share > self.share else None


def showing(
    fitted: Fit, name: str, components: Sequence[int], most_rows: int | None = None, seed: int = 0
) -> Showing:
    """Of all the fit's rows, or of a seeded sample. Components beyond the rank are left out."""
    rows = fitted.rows
    size = fitted.rank_within(max(COMPONENTS, max(components) + 1))
    if most_rows is None or len(rows.positions) <= most_rows:
        by = question(fitted.data, name, rows.positions)
        scores = fitted.score_array(size)
    else:
        some = evenly(len(rows.positions), most_rows)
        by = question(fitted.data, name, rows.positions[some])
        scores = fitted.score_array(size, some)
    within = tuple(k for k in dict.fromkeys(components) if k < size)
    return Showing(by, scores, within, is_circular(fitted, name), seed)
