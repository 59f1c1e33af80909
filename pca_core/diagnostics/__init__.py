"""What in a table distorts its PCA. A new check is one entry in `CHECKS`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import in_memory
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
from pca_core.diagnostics.fixes import all_of
from pca_core.fitting.fit import Fit, checked_arguments
from pca_core.progress import Progress, check_progress, part, tracked
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count, spelled

MOST_OF_A_KIND = 6


@dataclass(frozen=True)
class Check:
    """A data check. `passed` is what to say when it finds nothing, if that is worth saying."""

    title: str
    passed: str
    run: Callable[[CheckContext], Iterable[Finding]]


CHECKS = {
    "constant": Check("Constant column", "constant columns", structure.constant),
    "duplicate": Check("Copied column", "copies", structure.duplicate),
    "linear-combination": Check(
        "Computed column", "exact dependencies", structure.linear_combination
    ),
    "constant-sum": Check("Parts of a whole", "constant sums", structure.constant_sum),
    "near-dependency": Check(
        "Almost determined column", "near dependencies", structure.near_dependency
    ),
    "low-rank": Check("Low-rank table", "", structure.low_rank),
    "wide": Check("Wide table", "", structure.wide),
    "identifier": Check("ID among the features", "IDs", contents.identifier),
    "date": Check("Dates among the features", "", contents.date),
    "outcome": Check("Outcome among the features", "", contents.outcome),
    "sentinel": Check("Missing-value code", "missing-value codes", sentinels.sentinel),
    "outlier": Check("Outlier", "rows that steer a component", outliers.outlier),
    "missing": Check("Missing values", "rows lost to missing values", contents.missing),
    "gap-pattern": Check("A component follows the missing values", "", gap_pattern.gap_pattern),
    "dominant-scale": Check("One column dominates", "a dominant column", dominance.dominant_scale),
    "uncentered": Check("The mean dominates", "", dominance.uncentered),
    "skew": Check("Skewed columns", "strong skew", skew.skew),
    "row-total": Check("PC1 is the rows' size", "", dominance.row_total),
    "confounded": Check("Confounded labels", "", confounding.confounded),
    "trend": Check("Drifting rows", "trends", contents.trend),
    "horseshoe": Check("Horseshoe", "", structure.horseshoe),
}


def _folded(context: CheckContext, findings: list[Finding]) -> list[Finding]:
    """Each finding costs a fit and the reader's time, so a long tail becomes one finding."""
    if len(findings) <= MOST_OF_A_KIND:
        return findings
    rest = findings[MOST_OF_A_KIND - 1 :]
    fix_all = all_of([finding.repair.fix for finding in rest])
    columns = list(dict.fromkeys(name for finding in rest for name in finding.columns))
    rows = list(dict.fromkeys(name for finding in rest for name in finding.rows))
    message = f"There are {len(rest):,} more of this kind, in {context.names(columns)}."
    return [
        *findings[: MOST_OF_A_KIND - 1],
        context.finding(rest[0].code, columns, message, "Fix them all", fix_all, rows),
    ]


@cached(8)
def find(data: Dataset, recipe: Recipe, progress: Progress | None = None) -> list[Finding]:
    """Run every check. A finding's fix is tried only when its action or effect is asked for."""
    context = CheckContext(Fit.of(in_memory(data), recipe))
    return [
        finding
        for check in tracked(list(CHECKS.values()), progress)
        for finding in _folded(context, list(check.run(context)))
    ]


def diagnose(
    data: Dataset | pd.DataFrame, recipe: Recipe = DEFAULT, *, progress: Progress | None = None
) -> list[Finding]:
    """Find what bends this PCA, largest effect on the picture first.

    A Dask table is checked on its sample.

    `progress`, if given, is called with the share of the work that is done.
    """
    data = checked_arguments(data, recipe)
    check_progress(progress)
    findings = find(data, recipe, part(progress, 0, 2))
    matches = {f: f.effect.facts.match for f in tracked(findings, part(progress, 1, 2))}
    return sorted(findings, key=lambda finding: (round(matches[finding], 9), not finding.action))


def findings_headline(findings: Sequence[Finding]) -> str:
    """Sum up the cards of these findings, which are in the order that `diagnose` gives."""
    shown = worth_showing(findings)
    fixable = [finding for finding in shown if finding.action]
    large = sum(finding.effect.facts.changed for finding in fixable)
    found = count(len(shown), "finding")
    if not shown:
        return "Nothing was found that distorts this PCA."
    if not fixable:
        return f"{found} to keep in mind, with no fix to offer."
    if not large:
        return f"{found}, but no fix changes the picture."
    if len(shown) == 1:
        return "One finding, and its fix changes the picture."
    if large == 1:
        return f"{found}. Fixing the first changes the picture."
    which = "them" if large == len(shown) else f"the first {spelled(large)}"
    return f"{found}. Fixing any of {which} changes the picture, the first one most."


def passed_checks(findings: Iterable[Finding]) -> list[str]:
    """What was looked for and not found. A wide or low-rank table is spared some checks."""
    codes = {finding.code for finding in findings}
    if codes & {"wide", "low-rank"}:
        codes |= {"linear-combination", "near-dependency"}
    if "low-rank" in codes:
        codes |= {"duplicate", "constant-sum"}
    if codes & {"outcome", "identifier", "date"}:
        codes.add("dominant-scale")  # Such a column may dominate, and is reported as what it is.
    return [check.passed for code, check in CHECKS.items() if check.passed and code not in codes]


def worth_showing(findings: Iterable[Finding]) -> list[Finding]:
    """Make the cards. Findings with one fix share a card, under the first one's code.

    That a table is wide is no news to its owner.
    """
    cards: dict[Recipe | Finding, Finding] = {}
    for finding in findings:
        if finding.code != "wide":
            key = finding.repair.recipe if finding.repair.words else finding
            cards[key] = _joined(cards[key], finding) if key in cards else finding
    return list(cards.values())


def _joined(first: Finding, second: Finding) -> Finding:
    return replace(
        first,
        columns=tuple(dict.fromkeys(first.columns + second.columns)),
        rows=tuple(dict.fromkeys(first.rows + second.rows)),
        message=f"{first.message} {second.message}",
    )
