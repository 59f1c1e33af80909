"""What in a table distorts its PCA: the findings, and the one list that every page shows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import in_memory
from pca_core.diagnostics.checks import CHECKS
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import all_of
from pca_core.fitting.fit import Fit, checked_arguments
from pca_core.progress import Progress, check_progress, part, tracked
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count

# Each finding costs a fit and the reader's time, so a check reports no more than this.
_MOST_OF_A_KIND = 6


def _folded(context: CheckContext, findings: list[Finding]) -> list[Finding]:
    """Merge one check's findings past the limit into a single finding."""
    if len(findings) <= _MOST_OF_A_KIND:
        return findings
    rest = findings[_MOST_OF_A_KIND - 1 :]
    fix_all = all_of([finding.repair.fix for finding in rest])
    columns = list(dict.fromkeys(name for finding in rest for name in finding.columns))
    rows = list(dict.fromkeys(name for finding in rest for name in finding.rows))
    title = CHECKS[rest[0].code].title
    claim = f"{len(rest):,} more findings of the kind “{title}” concern {context.names(columns)}."
    serious = any(finding.serious for finding in rest)
    return [
        *findings[: _MOST_OF_A_KIND - 1],
        context.finding(
            rest[0].code, columns, claim, "Fix them all", fix_all, rows, serious=serious
        ),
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


def _by_effect(findings: Sequence[Finding], progress: Progress | None) -> list[Finding]:
    """Fit each fix, and sort by its effect on the picture. Findings without a fix come last."""
    matches = {
        finding: round(finding.effect.facts.match, 9) if finding.action else math.inf
        for finding in tracked(findings, progress)
    }
    return sorted(findings, key=matches.__getitem__)


def diagnose(
    data: Dataset | pd.DataFrame, recipe: Recipe = DEFAULT, *, progress: Progress | None = None
) -> list[Finding]:
    """Find what bends this PCA, largest effect on the picture first.

    A Dask table is checked on its sample.

    `progress`, if given, is called with the share of the work that is done.
    """
    data = checked_arguments(data, recipe)
    check_progress(progress)
    return _by_effect(find(data, recipe, part(progress, 0, 2)), part(progress, 1, 2))


@dataclass(frozen=True)
class DataCheck:
    """One side's findings, as Data check, Compare and the report show them.

    Attributes
    ----------
    cards : the serious findings, then those whose fix changes the picture, the largest effect
        first, and then those that only inform
    minor : the other findings, whose fix leaves the picture as it is
    caution : the first card, unless it only informs
    """

    cards: tuple[Finding, ...]
    minor: tuple[Finding, ...]
    caution: Finding | None

    @property
    def headline(self) -> str:
        if not self.cards:
            return "None of the checks offers a fix that changes this picture."
        found = count(len(self.cards), "finding")
        if not self.caution:
            return f"{found} to keep in mind."
        return f"{found} to look at{', the most important first' if self.cards[1:] else ''}."

    @property
    def minor_line(self) -> str:
        """Name the kinds of the minor findings, of which there must be some."""
        titles = ", ".join(dict.fromkeys(CHECKS[each.code].title.lower() for each in self.minor))
        return f"{count(len(self.minor), 'finding')} with little effect on the picture: {titles}"


def _joined(findings: Iterable[Finding]) -> list[Finding]:
    """Join the findings that have one fix, under the first one's code and claim."""
    by_fix: dict[Recipe | Finding, Finding] = {}
    for finding in findings:
        key = finding.repair.recipe if finding.repair.words else finding
        if first := by_fix.get(key):
            finding = replace(
                first,
                columns=tuple(dict.fromkeys(first.columns + finding.columns)),
                rows=tuple(dict.fromkeys(first.rows + finding.rows)),
                detail=f"{first.detail} {finding.message}".strip(),
            )
        by_fix[key] = finding
    return list(by_fix.values())


@cached(8)
def data_check(data: Dataset, recipe: Recipe, progress: Progress | None = None) -> DataCheck:
    """Rank one side's findings by how likely they are to mislead.

    A serious finding comes first whatever its effect, so its fix is not fitted here.
    """
    findings = find(data, recipe, part(progress, 0, 2))
    serious = [finding for finding in findings if finding.serious]
    # That a table is wide is no news to its owner.
    others = [finding for finding in findings if not finding.serious and finding.code != "wide"]
    warnings, notes, minor = [], [], []
    for finding in _joined([*serious, *_by_effect(others, part(progress, 1, 2))]):
        if finding.serious:
            warnings.append(finding)
        elif finding.action and not finding.effect.facts.changed:
            minor.append(finding)
        elif finding.action and not CHECKS[finding.code].only_card:
            warnings.append(finding)
        else:
            notes.append(finding)
    return DataCheck((*warnings, *notes), tuple(minor), next(iter(warnings), None))
