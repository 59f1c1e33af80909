"""One side's picture as read, after each step, and after scaling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pca_core.comparing.comparison import compare, opposed
from pca_core.comparing.facts import Facts
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.steps.order import fill_index
from pca_core.steps.recipe import Recipe, cleaning, with_pipeline
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import capitalized, correlation

# A step that keeps the pictures this alike has done nothing worth marking.
_UNTOUCHED = 0.995


@dataclass(frozen=True, eq=False)
class StepResult:
    """The fit after the step `title`, and what that step did to the picture before it.

    Its signs are aligned with those of the next result. `change` compares the fits before any
    mirroring, and the first result has none. A step after which nothing can be fitted is joined to
    the next.
    """

    title: str
    fitted: Fit
    change: Facts | None

    @property
    def match(self) -> float:
        """How well the picture agrees with the one before, from 0 to 1."""
        return self.change.match if self.change else 1.0


def _recipes(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """Yield the recipe cut off after cleaning, after each step and after scaling, with titles."""
    start = cleaning(recipe)
    yield "Cleaned" if start.changes() else "As read", start
    pipeline = recipe.pipeline
    for k, step in enumerate(pipeline, 1):
        # Missing values cannot be decomposed, so the steps before the fill borrow it.
        if step not in start.pipeline:
            fill = start.pipeline if fill_index(pipeline[:k]) is None else ()
            yield step.short_name, with_pipeline(start, [*pipeline[:k], *fill])
    if recipe.scale != "none":
        yield capitalized(SCALINGS[recipe.scale].label), recipe.replace(center=True)
    if not recipe.center:
        yield "Not centered", recipe


def _partial_fits(fitted: Fit) -> Iterator[tuple[str, Fit]]:
    """Yield the fit after each step, with its title. The last is the whole recipe's."""
    *earlier, (last, _) = _recipes(fitted.recipe)
    titles: list[str] = []
    for title, recipe in earlier:
        titles.append(title)
        try:
            partial_fit = Fit.of(fitted.data, recipe)
        except InputError:
            continue
        yield ", ".join(titles), partial_fit
        titles = []
    yield ", ".join([*titles, last]), fitted.original


def step_results(fitted: Fit) -> list[StepResult]:
    """Fit each beginning of the recipe. The last result is the fit itself."""
    results: list[StepResult] = []
    likenesses: list[Array] = []
    # Compare on the way forward, while the rows are cached: backward, each step would run again.
    for title, partial_fit in _partial_fits(fitted):
        change = None
        if results:
            comparison = compare(results[-1].fitted, partial_fit)
            likenesses.append(comparison.likeness())
            change = comparison.facts
        results.append(StepResult(title, partial_fit, change))
    # Align the signs backward, so that the last plot has those on the screen.
    aligned = [replace(results.pop(), fitted=fitted)]
    for result, likeness in zip(reversed(results), reversed(likenesses), strict=True):
        flips = opposed(likeness * aligned[0].fitted.signs(len(likeness)))
        aligned.insert(0, replace(result, fitted=result.fitted.mirrored(flips)))
    return aligned


def strongest(found: Sequence[StepResult]) -> int | None:
    """The index of the step that changed the picture most, if there are several and one did."""
    index = int(np.argmin([result.match for result in found]))
    several = sum(result.change is not None for result in found) > 1
    return index if several and found[index].match < _UNTOUCHED else None


def change_in_words(result: StepResult) -> tuple[str, str]:
    """A verdict of two or three words, and its figure."""
    if result.change is None:
        return "", ""
    if result.change.unchanged:
        return "no change", ""
    kept = "turned" if result.change.turned else "same picture"
    return "new picture" if result.change.changed else kept, f"match {correlation(result.match)}"
