"""The fits of an analysis's two sides, for the pages, the report and the command alike."""

from collections.abc import Collection

from pca_core import Dataset, Fit, InputError
from pca_core.comparing.comparison import facing
from pca_core.errors import caught
from pca_core.saving.aesthetics import Aesthetics
from pca_core.saving.analysis import Analysis

Result = Fit | InputError


OTHER_SIDE = {"A": "B", "B": "A"}


def _fit(analysis: Analysis, data: Dataset, side: str) -> Result:
    table = data if side == "A" else analysis.table_of_b(data)
    if table is None:
        return InputError(
            f"It needs the second table {analysis.against}, which is not open. Add that on side B "
            "of Compare, or with --against."
        )
    result = caught(Fit.of, table, analysis.a if side == "A" else analysis.b)
    return result.mirrored(analysis.aesthetics.flips(side)) if isinstance(result, Fit) else result


def fit_sides(analysis: Analysis, data: Dataset) -> tuple[Result, Result]:
    """Return each side's fit with the signs on the screen, or the reason why it has none."""
    results = {side: _fit(analysis, data, side) for side in "AB"}
    lead = analysis.aesthetics.lead
    leader, follower = results[lead], results[OTHER_SIDE[lead]]
    if isinstance(leader, Fit) and isinstance(follower, Fit):
        results[OTHER_SIDE[lead]] = facing(follower, leader)
    return results["A"], results["B"]


def keeping_signs(analysis: Analysis, data: Dataset, side: str) -> Aesthetics:
    """Return aesthetics under which `side` keeps its signs, whatever becomes of the other."""
    drawn = analysis.aesthetics
    flips: Collection[int] = drawn.flips(side)
    if drawn.lead != side and isinstance(kept := fit_sides(analysis, data)["AB".index(side)], Fit):
        flips = kept.flipped
    return drawn.with_flips(side, {side: flips})


def flipping(analysis: Analysis, data: Dataset, side: str, component: int) -> Aesthetics:
    """Return aesthetics that mirror one component of a side. The other side follows if alike."""
    results = zip("AB", fit_sides(analysis, data), strict=True)
    flips = {name: set(each.flipped) for name, each in results if isinstance(each, Fit)}
    flips[side] = flips.get(side, set()) ^ {component}
    return analysis.aesthetics.with_flips(side, flips)
