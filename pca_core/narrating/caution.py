"""The one thing about two plots that is most likely to mislead, with its fix."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import without_effect, without_rows
from pca_core.diagnostics.gap_pattern import following_missing, only_with_fill
from pca_core.fitting.fit import Fit
from pca_core.fitting.meaning import Source
from pca_core.fitting.stages import design_of
from pca_core.inference.separation import hidden_in_words, on_screen
from pca_core.steps.effects import CenterWithin
from pca_core.wording import capitalized, listing

# Losing this share of the rows to gaps is worth a caution.
_MANY_ROWS = 0.1


@dataclass(frozen=True)
class Caution:
    """A sentence, and the finding on `side` behind it, which may have a fix."""

    sentence: str
    side: str
    finding: Finding


@dataclass(frozen=True)
class _Plot:
    fitted: Fit
    color: str | None
    components: tuple[int, int]


def _named(finding: Finding) -> str:
    return listing(finding.columns, 1)


def _confounded(finding: Finding, plot: _Plot) -> str:
    removed, lost = finding.columns
    return f"removing {removed} also removes part of {lost}" if lost == plot.color else ""


def _missing(finding: Finding, plot: _Plot) -> str:
    losses = plot.fitted.losses
    return (
        f"missing values drop {losses[0].words}" if losses and losses[0].share >= _MANY_ROWS else ""
    )


def _gap_pattern(finding: Finding, plot: _Plot) -> str:
    found = following_missing(finding.repair.before)
    if found is None or found[0] not in plot.components:
        return only_with_fill(plot.fitted, plot.color, plot.components)
    return f"PC{found[0] + 1} mostly follows how many of a row's cells were filled"


def _horseshoe(finding: Finding, plot: _Plot) -> str:
    return "PC2 is a curve of PC1, and no second pattern" if 1 in plot.components else ""


def _if_it_shows(words: str) -> Callable[[Finding, _Plot], str]:
    """Make a clause about a column that should not be fitted, if it is named at a drawn axis."""

    def clause(finding: Finding, plot: _Plot) -> str:
        meanings = plot.fitted.meanings(plot.components)
        named = {name for each in meanings for name in (*each.low[:2], *each.high[:2])}
        shown = [name for name in finding.columns if name in named]
        return f"an axis rests on {shown[0]}, which {words}" if shown else ""

    return clause


# By finding, the most misleading first: a clause, or "" where this one would not mislead.
_CLAUSES: dict[str, Callable[[Finding, _Plot], str]] = {
    "confounded": _confounded,
    "sentinel": lambda f, _: f"a code for missing values in {_named(f)} is fitted as a number",
    "missing": _missing,
    "gap-pattern": _gap_pattern,
    "paired": lambda finding, _: finding.message,
    "identifier": _if_it_shows("looks like an ID"),
    "date": _if_it_shows("looks like a date or a time"),
    "outcome": _if_it_shows("looks like an outcome"),
    "outlier": lambda finding, _: finding.message,
    "row-total": lambda *_: "PC1 mostly follows the rows' totals",
    "uncentered": lambda *_: "PC1 mostly points at the mean",
    "horseshoe": _horseshoe,
}


def _rows_making_an_axis(plot: _Plot) -> Iterator[Finding]:
    """Find what the axis titles say, so that the caution and the plot cannot disagree."""
    for k, meaning in zip(plot.components, plot.fitted.meanings(plot.components), strict=True):
        if meaning.source is Source.ROWS:
            one = len(meaning.names) == 1
            rows = f"{'row' if one else 'rows'} {listing(meaning.names)}"
            clause = f"{rows} alone {'makes' if one else 'make'} most of PC{k + 1}"
            fix = without_rows(list(meaning.names))
            yield CheckContext(plot.fitted).finding("outlier", (), clause, f"Exclude {rows}", fix)


def _hidden_by_subjects(fits: Mapping[str, Fit], plot: _Plot) -> Iterator[Finding]:
    """Offer to remove the subjects' differences in B, unless a side already shows that."""
    if any(design_of(each.rows).removed for each in fits.values()):
        return
    shown = on_screen(plot.fitted, plot.color, plot.components)
    if shown and shown.hidden_by_subjects and (subject := shown.design.name):
        action = f"Center within {subject}, which removes those differences"
        fix = without_effect(CenterWithin(subject))
        yield CheckContext(plot.fitted).finding("paired", (), hidden_in_words(shown), action, fix)


def caution(
    fits: Mapping[str, Fit],
    findings: Mapping[str, Sequence[Finding]],
    color: str | None,
    components: tuple[int, int],
) -> Caution | None:
    """Choose one of the findings. Of two of a kind B's goes first, as the likelier result."""
    found: dict[str, dict[str, dict[str, Finding]]] = {code: {} for code in _CLAUSES}
    for side in sorted(fits, reverse=True):
        plot = _Plot(fits[side], color, components)
        others = (each for each in findings[side] if each.code in _CLAUSES.keys() - {"outlier"})
        paired = _hidden_by_subjects(fits, plot) if side == "B" else ()
        for finding in (*others, *_rows_making_an_axis(plot), *paired):
            if clause := _CLAUSES[finding.code](finding, plot):
                found[finding.code].setdefault(clause, {})[side] = finding
    for by_clause in found.values():
        for clause, by_side in by_clause.items():
            side, finding = next(iter(by_side.items()))
            where = "on both sides" if len(by_side) == 2 else f"in {side}"
            return Caution(f"{capitalized(where)}, {clause}.", side, finding)
    return None
