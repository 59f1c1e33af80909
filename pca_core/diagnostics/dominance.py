"""Checks for one thing that takes over PC1: a wide column, the mean, or the rows' totals."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import takewhile

import numpy as np

from pca_core.diagnostics.contents import outcomes
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import setting
from pca_core.diagnostics.tipping import units_matter
from pca_core.exploring.kinds import TableKind, row_total_artifact, table_kind
from pca_core.fitting.fit import Fit
from pca_core.fitting.meaning import Source
from pca_core.fitting.totals import following_totals
from pca_core.steps.contract import Family, Step
from pca_core.steps.normalizations import PER_MILLION, PQN, SNV, Total
from pca_core.steps.order import caution, is_normalized, log_before_totals, with_fill_placed
from pca_core.steps.recipe import Recipe, with_pipeline
from pca_core.wording import number, percent

# More than this share of PC1 is a takeover.
_MAJORITY = 0.5
# Below this many times the median column's standard deviation, scale is not why a column leads.
_WIDE = 2


class Cause(Enum):
    """Why a column enters the PCA with more spread than the others."""

    UNITS = auto()
    RANGE = auto()
    QUARTILES = auto()
    STEPS = auto()
    MADE = auto()


@dataclass(frozen=True)
class Dominance:
    """A column that dominates PC1.

    `share` is its share of PC1's squared weight, and `ratio` is its spread over the median spread
    of the other columns.
    """

    column: str
    share: float
    ratio: float
    cause: Cause


def share_from_the_mean(fitted: Fit) -> float:
    """The share of PC1's sum of squares that is the cloud's distance from the origin."""
    if fitted.recipe.center:
        return 0.0
    mean = fitted.column_mean
    along = mean @ fitted.vectors[:, 0] / fitted.sd[0]
    return min(float(along**2 * fitted.n_rows / (fitted.n_rows - 1)), 1.0)


def _cause(fitted: Fit, column: str) -> Cause:
    if fitted.recipe.scale == "range":
        return Cause.RANGE
    if fitted.recipe.scale == "robust":
        return Cause.QUARTILES
    if column not in fitted.data.numbers.position:
        return Cause.MADE
    return Cause.UNITS if units_matter(fitted.data, column, fitted.recipe) else Cause.STEPS


def dominance(fitted: Fit) -> Dominance | None:
    shares = fitted.vectors[:, 0] ** 2
    spreads = fitted.column_sd
    j = int(shares.argmax())
    others = np.delete(spreads, j)
    if not others.any() or shares[j] <= _MAJORITY or share_from_the_mean(fitted) > _MAJORITY:
        return None
    ratio = float(spreads[j] / np.median(others[others > 0]))
    if ratio < _WIDE:
        return None
    return Dominance(fitted.columns[j], float(shares[j]), ratio, _cause(fitted, fitted.columns[j]))


_BECAUSE = {
    Cause.UNITS: (
        "its numbers spread {} times as wide as a typical column's. Other units would give "
        "another PC1."
    ),
    Cause.RANGE: (
        "it fills its range more fully: divided by that, it spreads {} times as wide as a typical "
        "column, whose range rests on a few far values."
    ),
    Cause.QUARTILES: (
        "its tails are long: divided by the width of its middle half, it spreads {} times as wide "
        "as a typical column."
    ),
    Cause.STEPS: (
        "it varies most in proportion to its size: after the recipe's steps it spreads {} times "
        "as wide as a typical column, in any units."
    ),
    Cause.MADE: "the step that made it gives it {} times the spread of a typical column.",
}


def dominant_scale(context: CheckContext) -> Iterator[Finding]:
    found = dominance(context.fitted)
    # Standardizing is no cure for a column that should not be fitted.
    if found and found.column not in outcomes(context):
        because = _BECAUSE[found.cause].format(number(found.ratio, 2))
        yield context.finding(
            "dominant-scale",
            [found.column],
            f"{found.column} dominates PC1, with {percent(found.share)} of its squared weight.",
            "Standardize",
            setting(scale="standard"),
            detail=f"That is because {because}",
        )


def uncentered(context: CheckContext) -> Iterator[Finding]:
    fitted = context.fitted
    share = share_from_the_mean(fitted)
    if share > _MAJORITY:
        means = np.abs(fitted.column_mean)
        farthest = fitted.columns[int(means.argmax())]
        yield context.finding(
            "uncentered",
            [farthest],
            "Without centering, PC1 points at the mean.",
            "Center",
            setting(center=True),
            detail=f"The mean makes {percent(share)} of PC1's sum of squares. That of {farthest} "
            "is farthest from 0.",
        )


def _normalized(kind: TableKind, recipe: Recipe) -> Recipe:
    """The recipe with a normalization ahead of any transform."""
    pipeline = recipe.pipeline
    if is_normalized(pipeline):
        return recipe
    if log_before_totals(pipeline) and (mistake := caution(pipeline)):
        return with_pipeline(recipe, mistake.mended)
    step: Step = PQN() if kind is TableKind.INTENSITIES else Total(PER_MILLION)
    if kind is TableKind.SPECTRA:
        # SNV gives negative values, which no log or root can take.
        needs_nonnegative = any(each.needs_nonnegative for each in pipeline)
        step = Total() if needs_nonnegative else SNV()
    ahead = list(
        takewhile(lambda each: each.reads_raw_values or each.family is Family.MISSING, pipeline)
    )
    return with_pipeline(recipe, with_fill_placed([*ahead, step, *pipeline[len(ahead) :]]))


_WHY_TOTALS_DIFFER = {
    TableKind.COUNTS: "sequencing depth or sampling effort",
    TableKind.INTENSITIES: "dilution, or how much sample was loaded",
    TableKind.SPECTRA: "light scatter or path length",
}


def row_total(context: CheckContext) -> Iterator[Finding]:
    """Report a PC1 that follows the totals, with a fix if the table's kind says why they differ."""
    fitted = context.fitted
    if not (found := following_totals(fitted, 0)):
        return
    claim = "PC1 mostly follows the rows' totals."
    which = "Their logs" if found.logged else "They"
    measured = f"{which} account for {percent(found.r2)} of its variance."
    # A total needs columns in one unit, and an outcome has its own.
    if row_total_artifact(fitted) and not outcomes(context):
        kind = table_kind(context.data)
        detail = f"{measured} In {kind.value}, a total usually reflects {_WHY_TOTALS_DIFFER[kind]}."
        fix = partial(_normalized, kind)
        yield context.finding(
            "row-total", (), claim, "Normalize the rows first", fix, detail=detail
        )
    elif fitted.meanings((0, 1))[0].source is Source.TOTALS:
        detail = f"{measured} If a total only says how much was measured, normalize the rows."
        yield context.finding("row-total", (), claim, detail=detail)
