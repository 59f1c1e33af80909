"""A finding, and what the checks look at."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.arguments import instance
from pca_core.comparing import summary
from pca_core.comparing.comparison import Comparison, compare
from pca_core.data.cache import Cache
from pca_core.data.dataset import Dataset, columns_in_words
from pca_core.data.limits import CHECK_SAMPLE
from pca_core.diagnostics.fixes import Fix, unchanged, without_features
from pca_core.errors import InputError, caught
from pca_core.fitting.cleaning import read_features
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import Stage, prepare
from pca_core.jupyter import card
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.recipe import Recipe, cleaning


@dataclass(frozen=True, eq=False)
class Repair:
    """A fix that a check proposes, in `words` too, and the fit that it is meant for.

    It is tried only when asked about, so that finding a fault costs no fit.
    """

    words: str
    fix: Fix
    before: Fit

    @cached_property
    def recipe(self) -> Recipe:
        return self.fix(self.before.recipe)

    @cached_property
    def after(self) -> Fit | InputError:
        return caught(Fit.of, self.before.data, self.recipe)

    @property
    def is_safe(self) -> bool:
        """Whether the fixed recipe can be fitted, and keeps at least half of the rows."""
        return isinstance(self.after, Fit) and 2 * self.after.n_rows >= self.before.n_rows


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """Something in a table that bends its PCA, as `diagnose` returns it.

    Attributes
    ----------
    code : str
        The kind of finding, such as "duplicate".
    columns, rows : tuple of names
    message : str
        What was found and why it matters: `claim`, which fits on one line, and then `detail`.
    action : str
        The fix in words. It is empty for a finding that only informs, as one does whose fix could
        not be fitted or would lose most rows.
    serious : bool
        Whether it misleads even if its fix leaves the picture as it is.
    """

    code: str
    columns: tuple[str, ...]
    rows: tuple[Hashable, ...]
    claim: str
    detail: str
    serious: bool
    repair: Repair

    @property
    def message(self) -> str:
        return f"{self.claim} {self.detail}".strip()

    @property
    def action(self) -> str:
        return self.repair.words if self.repair.words and self.repair.is_safe else ""

    def fix(self, recipe: Recipe) -> Recipe:
        """The recipe with this finding fixed; unchanged if it only informs."""
        recipe = instance(recipe, Recipe, "recipe")
        return self.repair.fix(recipe) if self.action else recipe

    @cached_property
    def effect(self) -> Comparison:
        """The current fit against the fit with this one fix; against itself if it only informs."""
        before, after = self.repair.before, self.repair.after
        return compare(before, after if self.action and isinstance(after, Fit) else before)

    def __repr__(self) -> str:
        return f"Finding {self.code}: {self.message}"

    def _repr_html_(self) -> str:
        fix = f"Fix: {self.action}. Effect: {effect_in_words(self)}" if self.action else ""
        return card(f"Finding {self.code}", [self.message, fix or why_no_fix(self)])


def effect_in_words(finding: Finding) -> str:
    return summary.effect(finding.effect.facts)


def why_no_fix(finding: Finding) -> str:
    """Explain why the usual fix is not offered; empty if it is, or if there is none."""
    repair = finding.repair
    if finding.action or not repair.words:
        return ""
    lead = f"The usual fix, “{repair.words}”, is not offered"
    if isinstance(repair.after, InputError):
        return f"{lead}: the result could not be fitted."
    return f"{lead}: it would leave {repair.after.n_rows:,} of {repair.before.n_rows:,} rows."


@dataclass(frozen=True, eq=False)
class CheckContext:
    """What the checks look at: the fit, and its rows as they are before any arithmetic."""

    fitted: Fit

    @property
    def data(self) -> Dataset:
        return self.fitted.data

    @property
    def recipe(self) -> Recipe:
        return self.fitted.recipe

    @property
    def cache(self) -> Cache:
        return self.data.cache

    @cached_property
    def cache_key(self) -> Hashable:
        """What is cached for the checks depends on the cleaning alone."""
        return cleaning(self.recipe)

    @cached_property
    def rows(self) -> Stage:
        return prepare(self.data, cleaning(self.recipe))

    @cached_property
    def some(self) -> Array:
        """A sample of the checked rows, before missing values are filled."""
        most = CHECK_SAMPLE.rows(len(self.rows.features))
        return np.asfortranarray(
            self.rows.cleaned.raw(self.rows.positions[sample_rows(len(self.rows.positions), most)])
        )

    def column(self, j: int) -> Array:
        """One whole column of those rows, before missing values are filled."""
        cleaned = self.rows.cleaned
        if len(self.some) == len(cleaned.positions):
            return self.some[:, j]
        one = np.array([j])
        columns = cleaned.columns.pick(one)
        return read_features(
            self.data, cleaned.recipe, columns, cleaned.column_indices[one], cleaned.positions
        )[:, 0]

    @cached_property
    def kept(self) -> tuple[str, ...]:
        """The columns of `rows` that no step filters out. What the others hold is no finding."""
        given, fitted = self.rows.features, self.fitted.columns
        is_filtered = len(fitted) < len(given) and not set(fitted).difference(given)
        return fitted if is_filtered else given

    def is_kept(self, name: str) -> bool:
        return name in self._kept_set

    @cached_property
    def _kept_set(self) -> frozenset[str]:
        return frozenset(self.kept)

    def names(self, columns: Collection[str], most: int = 3) -> str:
        return columns_in_words(self.data, columns, most)

    def finding(
        self,
        code: str,
        columns: Sequence[str],
        claim: str,
        action: str = "",
        fix: Fix = unchanged,
        rows: Sequence[Hashable] = (),
        *,
        detail: str = "",
        serious: bool = False,
    ) -> Finding:
        """Make a finding. `claim` is one short sentence: Compare may show it alone."""
        if self.data.drawn_from:
            sizes = f"{self.data.n_rows:,} of the {self.data.drawn_from:,} rows"
            detail = f"{detail} This was found and measured in a sample of {sizes}.".strip()
        repair = Repair(action, fix, self.fitted)
        return Finding(code, tuple(columns), tuple(rows), claim, detail, serious, repair)

    def exclusion(
        self,
        code: str,
        columns: Sequence[str],
        claim: str,
        spare: Sequence[str],
        rows: Sequence[Hashable] = (),
        *,
        detail: str = "",
        serious: bool = False,
    ) -> Finding:
        """Make a finding that is fixed by excluding the `spare` columns."""
        action, fix = f"Exclude {self.names(spare)}", without_features(spare)
        return self.finding(code, columns, claim, action, fix, rows, detail=detail, serious=serious)
