"""One side's picture as read, after each step, and after scaling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from pca_core.comparing.comparison import Comparison, compare, mirrored_where_opposed
from pca_core.comparing.facts import Facts
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.steps.order import fill_index
from pca_core.steps.recipe import Recipe, cleaning, with_pipeline
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import capitalized, correlation

# A step that keeps the pictures this alike has done nothing worth marking.
_UNTOUCHED = 0.995


@dataclass(frozen=True, eq=False)
class StepResult:
    """The fit after the step `title`, and what that step did to the picture before it.

    Its components face those of the next result. The first result has no `change`. A step after
    which nothing can be fitted is joined to the next.
    """

    title: str
    fitted: Fit
    change: Facts | None

    @property
    def match(self) -> float:
        """How well the picture agrees with the one before, from 0 to 1."""
        return self.change.match if self.change else 1.0


def _recipes(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    start = cleaning(recipe)
    yield "Cleaned" if start.changes() else "As read", start
    pipeline = recipe.pipeline
    for k, step in enumerate(pipeline, 1):
        # No beginning can be fitted with gaps, so each ends with the cleaning's fill if need be.
        if step not in start.pipeline:
            fill = start.pipeline if fill_index(pipeline[:k]) is None else ()
            yield step.short_name, with_pipeline(start, [*pipeline[:k], *fill])
    if recipe.scale != "none":
        yield capitalized(SCALINGS[recipe.scale].label), recipe.replace(center=True)
    if not recipe.center:
        yield "Not centered", recipe


def step_results(fitted: Fit) -> list[StepResult]:
    """Fit each beginning of the recipe. The last result is the fit itself."""
    *earlier, (last, _) = _recipes(fitted.recipe)
    fits: list[tuple[str, Fit]] = []
    skipped: list[str] = []
    pairs: list[Comparison] = []
    results = ((title, caught(Fit.of, fitted.data, recipe)) for title, recipe in earlier)
    for title, result in chain(results, [(last, fitted)]):
        skipped.append(title)
        if isinstance(result, Fit):
            if fits:
                pairs.append(compare(fits[-1][1], result.original))
                # Read the rows while they are cached: backwards, each step would run all again.
                pairs[-1].likeness()
            fits.append((", ".join(skipped), result))
            skipped = []
    faced = [fitted]
    for pair in reversed(pairs):
        faced.insert(0, mirrored_where_opposed(pair.a, pair.mirrored(pair.a, faced[0])))
    changes = [pair.mirrored(faced[k], faced[k + 1]).facts for k, pair in enumerate(pairs)]
    return [
        StepResult(title, each, change)
        for (title, _), each, change in zip(fits, faced, [None, *changes], strict=True)
    ]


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
