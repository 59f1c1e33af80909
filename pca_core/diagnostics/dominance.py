"""Checks for one thing that takes over PC1: a wide column, the mean, or the rows' totals."""

from collections.abc import Iterator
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


def _share_from_the_mean(fitted: Fit) -> float:
    """The share of PC1's sum of squares that is the cloud's distance from the origin."""
    if fitted.recipe.center:
        return 0.0
    mean = fitted.column_mean
    along = mean @ fitted.vectors[:, 0] / fitted.sd[0]
    return min(float(along**2 * fitted.n_rows / (fitted.n_rows - 1)), 1.0)


def _why_wide(fitted: Fit, column: str, ratio: str) -> str:
    """Say in a clause why a column enters the PCA with `ratio` times the typical spread."""
    if fitted.recipe.scale == "range":
        return (
            f"it fills its range more fully: divided by that, it spreads {ratio} times as wide as "
            "a typical column, whose range rests on a few far values."
        )
    if fitted.recipe.scale == "robust":
        return (
            f"its tails are long: divided by the width of its middle half, it spreads {ratio} "
            "times as wide as a typical column."
        )
    if column not in fitted.data.numbers.position:
        return f"the step that made it gives it {ratio} times the spread of a typical column."
    if units_matter(fitted.data, column, fitted.recipe):
        return (
            f"its numbers spread {ratio} times as wide as a typical column's. Other units would "
            "give another PC1."
        )
    return (
        f"it varies most in proportion to its size: after the recipe's steps it spreads {ratio} "
        "times as wide as a typical column, in any units."
    )


def dominant_scale(context: CheckContext) -> Iterator[Finding]:
    """Report a column that holds most of PC1's squared weight because its spread is wide."""
    fitted = context.fitted
    shares, spreads = fitted.vectors[:, 0] ** 2, fitted.column_sd
    j = int(shares.argmax())
    column, others = fitted.columns[j], np.delete(spreads, j)
    if not others.any() or shares[j] <= _MAJORITY or _share_from_the_mean(fitted) > _MAJORITY:
        return
    ratio = float(spreads[j] / np.median(others[others > 0]))
    # Standardizing is no cure for a column that should not be fitted.
    if ratio >= _WIDE and column not in outcomes(context):
        yield context.finding(
            "dominant-scale",
            [column],
            f"{column} dominates PC1, with {percent(shares[j])} of its squared weight.",
            "Standardize",
            setting(scale="standard"),
            detail=f"That is because {_why_wide(fitted, column, number(ratio, 2))}",
        )


def uncentered(context: CheckContext) -> Iterator[Finding]:
    fitted = context.fitted
    share = _share_from_the_mean(fitted)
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
