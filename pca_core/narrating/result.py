"""A result's methods paragraph: that of its fit, and how the plot shows a label."""

from collections.abc import Iterator

from pca_core.diagnostics.gap_pattern import only_with_fill
from pca_core.fitting.fit import Fit
from pca_core.fitting.methods import fit_methods
from pca_core.inference.separation import (
    Separation,
    axes_in_words,
    left_out,
    on_screen,
    whole_percent,
)
from pca_core.wording import groups_of, listing, number
from pca_core.words import UNCHANGED, Words

_VERDICTS = {
    "apart": "were separated",
    "partly apart": "were partly separated",
    "mixed": "largely overlapped",
    "unconfirmed": "appeared to differ",
}
_MOST_GROUPS_NAMED = 8
_SCHEMES = {
    "rows": "across {n:,} {rows} taken as independent",
    "between subjects": "between the {n:,} units of replication",
    "within subjects": "within each of the {n:,} units of replication",
}


def _judged(separation: Separation, words: Words) -> str:
    """Name the groups that were judged, so that controls among them do not go unnoticed."""
    label, levels = separation.by.name, separation.by.levels
    judged = groups_of(words.label(label))
    if levels is None or len(levels) > _MOST_GROUPS_NAMED:
        are_all = separation.by is separation.label
        return judged if are_all else judged.replace("the", "the larger", 1)
    names = sorted(words.group(label, each) for each in levels)
    return f"{judged} ({listing(names, _MOST_GROUPS_NAMED)})"


def _finding(separation: Separation, words: Words) -> Iterator[str]:
    """Say how the plotted components show the label: the verdict, or else the figures alone."""
    label = separation.by.name
    name, axes = words.label(label), axes_in_words(separation.components)
    if separation.verdict:
        claim = _VERDICTS[separation.verdict]
        if separation.verdict == "unconfirmed" and separation.test:
            claim += ", but not beyond what chance could produce"
        elif separation.verdict != "apart" and separation.by.freedom > 1:
            groups = separation.apart if separation.beats_chance else ()
            apart = listing(words.group(label, group) for group in groups)
            claim += f"; {apart} stood apart" if apart else ""
        yield f"On {axes}, {_judged(separation, words)} {claim}."
        # Without a valid test, an accuracy would be read as evidence.
        if separation.test:
            yield (
                f"Linear discriminant analysis of these scores had a {left_out(separation)} "
                f"balanced accuracy of {whole_percent(separation.figure)} (chance level, "
                f"{whole_percent(separation.guessing)})."
            )
        if separation.hidden_by_subjects:
            unit = words.label(str(separation.design.name))
            yield f"Differences from one {unit} to the next obscured a paired effect of {name}."
    elif separation.has_groups:
        figures = (f"{separation.r2[k]:.2f} for PC{k + 1}" for k in separation.components)
        yield (
            f"The R² of the scores on {name} was {listing(figures)}; no cross-validated accuracy "
            "could be estimated."
        )
    else:
        error = ""
        if separation.error is not None:
            rmse = number(separation.error, 3)
            error = f" and a {left_out(separation)} root mean squared error of {rmse}"
        yield f"Linear regression of {name} on {axes} had R² = {separation.share:.2f}{error}."


def _test(separation: Separation, after_choice: bool, words: Words) -> str:
    """Report the permutation test that ran, or say why there is none."""
    test = separation.test
    if test is None:
        reason = "the replicates were too few for a permutation test to reach P < 0.05"
        if separation.breaks_series:
            reason = f"the {words.rows.many} form a time series and cannot be permuted"
        return f"No P value is given, because {reason}."
    statistic = "Pillai's trace" if separation.has_groups else "R²"
    scheme = _SCHEMES[test.scheme].format(n=test.n_units, rows=words.rows.many)
    how = "large-sample approximation"
    if test.n_permutations is not None:
        how = f"{'all ' if test.is_exact else ''}{test.n_permutations:,} permutations"
    p_value = "P < 0.001" if test.p_value < 0.001 else f"P = {test.p_value:.3f}"
    unadjusted = ", not adjusted for the choice of preprocessing" if after_choice else ""
    return (
        f"A permutation test of {statistic} ({separation.share * separation.max_trace:.2f}), with "
        f"{words.label(separation.by.name)} permuted {scheme}, gave {p_value} ({how})"
        f"{unadjusted}."
    )


def _omissions(separation: Separation, words: Words) -> Iterator[str]:
    """Account for the fit's rows that the finding does not rest on."""
    label, rows = separation.by.name, words.rows
    omitted = []
    if separation.n_missing:
        omitted.append(f"{rows.count(separation.n_missing)} with no {words.label(label)}")
    if separation.n_rows < len(separation.label.values):
        small = listing(words.group(label, group) for group in separation.small_groups)
        omitted.append(f"the groups of under five {rows.many} ({small})")
    if omitted:
        yield f"This assessment omitted {listing(omitted)}."
    if separation.sampled_from:
        yield f"The assessment used a random sample of {rows.count(len(separation.scores))}."


def methods(
    fitted: Fit,
    color: str | None = None,
    components: tuple[int, int] = (0, 1),
    *,
    among: int | None = None,
    test: bool = False,
    words: Words = UNCHANGED,
) -> str:
    """Follow a fit's methods paragraph with how the plotted components show the column `color`.

    `among` is as in `fit_methods`. With `test`, the permutation test is reported too.
    """
    sentences = [fit_methods(fitted, components, among, words)]
    separation = on_screen(fitted, color, components)
    if separation and separation.circular:
        name, given = words.label(str(color)), listing(map(words.label, separation.given))
        through = "" if separation.given == (color,) else f" (through {given})"
        sentences.append(
            f"Because {name} entered the analysis{through}, it was not tested against the scores."
        )
    elif separation:
        sentences += _finding(separation, words)
        if only_with_fill(fitted, color, components):
            sentences.append(
                f"This result was much weaker without the imputed {words.columns.many}."
            )
        if test or (separation.verdict == "unconfirmed" and separation.test is None):
            sentences.append(_test(separation, among is not None, words))
        sentences += _omissions(separation, words)
    return " ".join(sentences)
