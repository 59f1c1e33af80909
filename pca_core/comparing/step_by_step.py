"""One side's picture as read, after each step, and after scaling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pca_core.comparing.comparison import Comparison, compare
from pca_core.comparing.facts import Facts
from pca_core.data.dataset import same_table
from pca_core.errors import InputError, caught
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.steps.changes import changes_between
from pca_core.steps.recipe import Recipe, cleaning
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import capitalized, correlation

# A step that keeps the pictures this alike has done nothing worth marking.
_UNTOUCHED = 0.995


@dataclass(frozen=True, eq=False)
class StepResult:
    """The fit after the step `title`, and what that step did to the picture before it.

    `signs` make its components face those of the next. The first result has no `change`. A step
    after which nothing can be fitted is joined to the next.
    """

    title: str
    fitted: Fit
    signs: Array
    change: Facts | None

    @property
    def match(self) -> float:
        """How well the picture agrees with the one before, from 0 to 1."""
        return self.change.agreement.correlation if self.change else 1.0


def _recipes(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    start = cleaning(recipe)
    yield "Cleaned" if start.changes() else "As read", start
    pipeline = recipe.pipeline
    for k, step in enumerate(pipeline, 1):
        yield step.short_name, start.replace(steps=pipeline[:k])
    if recipe.scale != "none":
        yield capitalized(SCALINGS[recipe.scale].label), recipe.replace(center=True)
    if not recipe.center:
        yield "Not centered", recipe


def step_results(fitted: Fit, signs: Array | None = None) -> list[StepResult]:
    """The last one is the fit itself, with these signs."""
    *earlier, (last, _) = _recipes(fitted.recipe)
    fits: list[tuple[str, Fit]] = []
    skipped: list[str] = []
    results = [(title, caught(Fit.of, fitted.data, recipe)) for title, recipe in earlier]
    for title, result in [*results, (last, fitted)]:
        skipped.append(title)
        if isinstance(result, Fit):
            fits.append((", ".join(skipped), result))
            skipped = []
    facing = _first_two(np.ones(2) if signs is None else signs)
    found = []
    for k in reversed(range(len(fits))):
        title, after = fits[k]
        step = compare(fits[k - 1][1], after) if k else None
        found.append(StepResult(title, after, facing, step.facts if step else None))
        if step:
            facing = facing * _first_two(step.signs())
    return found[::-1]


def _first_two(signs: Array) -> Array:
    return np.append(signs, 1.0)[:2]


def strongest(found: Sequence[StepResult]) -> int | None:
    """The place of the step that changed the picture most, if there are several and one did."""
    place = int(np.argmin([result.match for result in found]))
    several = sum(result.change is not None for result in found) > 1
    return place if several and found[place].match < _UNTOUCHED else None


def change_in_words(result: StepResult) -> tuple[str, str]:
    """A verdict of two or three words, and its figure."""
    if result.change is None:
        return "", ""
    if result.change.unchanged:
        return "no change", ""
    same = result.change.agreement.same
    return "same picture" if same else "new picture", f"match {correlation(result.match)}"


@dataclass(frozen=True)
class StepEffect:
    """One of B's steps, applied to A alone. `comparison` is None if `problem` prevents that."""

    words: str
    comparison: Comparison | None
    problem: str = ""


def step_effects(comparison: Comparison) -> list[StepEffect]:
    """What each step that differs does on its own, largest first."""
    a = comparison.a
    b = comparison.b
    alone = [
        (f"{change.title}: {change.after}", caught(Fit.of, a.data, change.alone))
        for change in changes_between(a.recipe, b.recipe)
    ]
    if not same_table(a.data, b.data):
        alone.append((f"Table: {b.data.name}", caught(Fit.of, b.data, a.recipe)))
    effects = []
    for words, changed in alone:
        if isinstance(changed, InputError):
            effects.append(StepEffect(words, None, str(changed)))
        else:
            effects.append(StepEffect(words, compare(a, changed)))
    return sorted(effects, key=lambda e: -e.comparison.change if e.comparison else 1)
