"""The fits of both sides, for the pages, the report and the command alike."""

from collections.abc import Collection
from dataclasses import replace

from pca_core import Dataset, Fit, InputError
from pca_core.comparing.comparison import facing
from pca_core.saving.choices import Choices

Result = Fit | InputError


OTHER_SIDE = {"A": "B", "B": "A"}


def fit_sides(choices: Choices, data: Dataset) -> tuple[Result, Result]:
    """Return each side's fit with the signs on the screen, or the reason why it has none."""
    results = {side: choices.fit(side, data) for side in "AB"}
    leader, follower = results[choices.lead], results[OTHER_SIDE[choices.lead]]
    if isinstance(leader, Fit) and isinstance(follower, Fit):
        results[OTHER_SIDE[choices.lead]] = facing(follower, leader)
    return results["A"], results["B"]


def drawable(choices: Choices, data: Dataset) -> Choices:
    """Return the choices on PC1 and PC2 if neither side has the components that they ask for."""
    if (last := max(choices.components)) <= 2:
        return choices
    fits = [each for side in "AB" if isinstance(each := choices.fit(side, data), Fit)]
    if fits and all(each.most_components < last for each in fits):
        return replace(choices, components=(1, 2))
    return choices


def keeping_signs(choices: Choices, data: Dataset, side: str) -> Choices:
    """Return choices under which `side` keeps its signs, whatever becomes of the other."""
    flips: Collection[int] = choices.flips(side)
    if choices.lead != side and isinstance(kept := fit_sides(choices, data)["AB".index(side)], Fit):
        flips = kept.flipped
    return choices.with_flips(side, {side: flips})


def flipping(choices: Choices, data: Dataset, side: str, component: int) -> Choices:
    """Return choices that mirror one component of a side. The other side follows if alike."""
    results = zip("AB", fit_sides(choices, data), strict=True)
    flips = {name: set(each.flipped) for name, each in results if isinstance(each, Fit)}
    flips[side] = flips.get(side, set()) ^ {component}
    return choices.with_flips(side, flips)
