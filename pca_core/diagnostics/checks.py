"""Every kind of finding, under its code. A new check is one entry in `CHECKS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pca_core.diagnostics import (
    confounding,
    contents,
    dominance,
    gap_pattern,
    outliers,
    sentinels,
    skew,
    structure,
)
from pca_core.diagnostics.finding import CheckContext, Finding


@dataclass(frozen=True)
class Check:
    """A data check.

    Attributes
    ----------
    title : heads the cards of its findings
    run : the detector
    of_recipe : whether the fault lies in how one side was prepared, so that only that side is
        fixed. Otherwise it lies in the table, and both are.
    only_card : whether it describes the table and warns of no mistake. It is never the caution.
    """

    title: str
    run: Callable[[CheckContext], Iterable[Finding]]
    of_recipe: bool = False
    only_card: bool = False


# Serious findings are listed in this order, the most misleading first.
CHECKS = {
    "correlation-matrix": Check("A matrix in place of rows", structure.correlation_matrix),
    "sentinel": Check("Missing-value code", sentinels.sentinel),
    "identifier": Check("ID among the features", contents.identifier),
    "date": Check("Dates among the features", contents.date),
    "sparse-row": Check("Mostly missing row", contents.sparse_row),
    "missing": Check("Missing values", contents.missing),
    "confounded": Check("Confounded labels", confounding.confounded, of_recipe=True),
    "paired": Check("Hidden paired effect", confounding.paired, of_recipe=True),
    "constant": Check("Constant column", structure.constant),
    "near-constant": Check("Almost constant column", structure.near_constant),
    "duplicate": Check("Copied column", structure.duplicate),
    "linear-combination": Check("Computed column", structure.linear_combination),
    "constant-sum": Check("Parts of a whole", structure.constant_sum),
    "near-dependency": Check("Almost determined column", structure.near_dependency),
    "low-rank": Check("Low-rank table", structure.low_rank, only_card=True),
    "wide": Check("Wide table", structure.wide, only_card=True),
    "outcome": Check("Outcome among the features", contents.outcome),
    "skew": Check("Skewed columns", skew.skew, of_recipe=True),
    "outlier": Check("Outlier", outliers.outlier),
    "gap-pattern": Check("A component follows the missing values", gap_pattern.gap_pattern),
    "dominant-scale": Check("One column dominates", dominance.dominant_scale, of_recipe=True),
    "uncentered": Check("The mean dominates", dominance.uncentered, of_recipe=True),
    "row-total": Check("PC1 is the rows' size", dominance.row_total, of_recipe=True),
    "trend": Check("Drifting rows", contents.trend, of_recipe=True, only_card=True),
    "horseshoe": Check("Horseshoe", structure.horseshoe, only_card=True),
}
