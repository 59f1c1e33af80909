"""One side as a finished result: its caption, its methods paragraph, and its rows as an index."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import compare
from pca_core.diagnostics.gap_pattern import only_with_fill
from pca_core.fitting.fit import Fit
from pca_core.fitting.methods import fit_methods, with_variance
from pca_core.inference.separation import (
    Separation,
    axes_in_words,
    left_out,
    on_screen,
    subject_of,
    whole_percent,
)
from pca_core.wording import capitalized, count, listing, number, percent

_MOST_GROUPS_LISTED = 8
_VERDICTS = {
    "apart": "were separated",
    "partly apart": "were partly separated",
    "mixed": "largely overlapped",
    "unconfirmed": "appeared to differ, but ",
}
_BY_CHANCE = "not beyond what chance could produce"
_SCHEMES = {
    "rows": "across {n:,} observations taken as independent",
    "between subjects": "between the {n:,} units of replication",
    "within subjects": "within each of the {n:,} units of replication",
}


def _sizes(separation: Separation) -> str:
    """List the groups with their sizes, in parentheses; empty for an amount or many groups."""
    levels = separation.label.levels
    if levels is None or len(levels) > _MOST_GROUPS_LISTED or separation.sampled_from:
        return ""
    sizes = sorted(zip(map(str, levels), np.bincount(separation.label.values), strict=True))
    parts = [f"{level}, n = {n:,}" for level, n in sizes]
    parts += [f"unknown, n = {separation.n_missing:,}"] * bool(separation.n_missing)
    return f" ({'; '.join(parts)})"


def figure_caption(
    fitted: Fit,
    color: str | None = None,
    components: tuple[int, int] = (0, 1),
    *,
    shape: str | None = None,
    ellipses: bool = False,
    lines: bool = False,
    arrows: int = 0,
    n_drawn: int | None = None,
) -> str:
    """Describe a score plot. The arguments say what is drawn, which may be less than was asked.

    `arrows` counts the arrows, and `n_drawn` the points if they may be fewer than the rows.
    """
    axes = with_variance(fitted, components)
    named = listing(
        f"PC{k + 1} ({percent(fitted.share(k))} of the {fitted.share_of})" for k in axes
    )
    sentences = [
        f"Principal component analysis of {count(fitted.n_rows, 'observation')} and "
        f"{count(len(fitted.columns), 'variable')}.",
        f"Each point shows one observation's {'scores' if len(axes) > 1 else 'score'} on {named}.",
    ]
    if n_drawn is not None and n_drawn < fitted.n_rows:
        sentences.append(f"Shown are {n_drawn:,} of them: a random sample and the most extreme.")
    encodings: dict[str, list[str]] = {}
    for channel, label in (("color", color), ("shape", shape)):
        if label:
            encodings.setdefault(label, []).append(channel)
    for label, channels in encodings.items():
        separation = on_screen(fitted, label, components)
        verb = "indicates" if len(channels) == 1 else "indicate"
        sizes = _sizes(separation) if separation else ""
        sentences.append(f"{capitalized(listing(channels))} {verb} {label}{sizes}.")
    if ellipses:
        sentences.append(
            "Ellipses are expected to hold 95% of each group's observations, assuming a bivariate "
            "normal distribution."
        )
    if lines:
        sentences.append(f"Lines join observations of the same {fitted.data.subject}.")
    if arrows:
        which = "the variables"
        if arrows < len(fitted.columns):
            which = f"the {count(arrows, 'variable')} that load most on these components"
        sentences.append(f"Arrows show the loadings of {which}, rescaled to fit the plot.")
    return " ".join(sentences)


def _finding(separation: Separation) -> Iterator[str]:
    """Say how the plotted components show the label: the verdict, or else the figures alone."""
    name, axes = separation.by.name, axes_in_words(separation.components)
    if separation.verdict:
        claim = _VERDICTS[separation.verdict]
        if separation.verdict == "unconfirmed":
            claim += "the design allowed no valid test" if separation.test is None else _BY_CHANCE
        elif separation.verdict != "apart" and separation.by.freedom > 1:
            apart = listing(separation.apart if separation.beats_chance else ())
            claim += f"; {apart} stood apart" if apart else ""
        yield f"On {axes}, {subject_of(separation)} {claim}."
        yield (
            f"Linear discriminant analysis of these scores had a {left_out(separation)} balanced "
            f"accuracy of {whole_percent(separation.figure)} (chance level, "
            f"{whole_percent(separation.guessing)})."
        )
        if separation.hidden_by_subjects:
            subject = separation.design.name
            yield f"Differences from one {subject} to the next obscured a paired effect of {name}."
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


def _test(separation: Separation, after_choice: bool) -> str:
    """Report the permutation test that ran, or say why there is none."""
    test = separation.test
    if test is None:
        reason = "the replicates were too few for a permutation test to reach P < 0.05"
        if separation.breaks_series:
            reason = "the observations form a time series and cannot be permuted"
        return f"No P value is given, because {reason}."
    statistic = "Pillai's trace" if separation.has_groups else "R²"
    scheme = _SCHEMES[test.scheme].format(n=test.n_units)
    how = "large-sample approximation"
    if test.n_permutations is not None:
        how = f"{'all ' if test.is_exact else ''}{test.n_permutations:,} permutations"
    p_value = "P < 0.001" if test.p_value < 0.001 else f"P = {test.p_value:.3f}"
    unadjusted = ", not adjusted for the choice of preprocessing" if after_choice else ""
    return (
        f"A permutation test of {statistic} ({separation.share * separation.max_trace:.2f}), with "
        f"{separation.by.name} permuted {scheme}, gave {p_value} ({how}){unadjusted}."
    )


def _omissions(separation: Separation) -> Iterator[str]:
    """Account for the fit's rows that the finding does not rest on."""
    omitted = []
    if separation.n_missing:
        omitted.append(f"{count(separation.n_missing, 'observation')} with no {separation.by.name}")
    if separation.n_rows < len(separation.label.values):
        small = listing(separation.small_groups)
        omitted.append(f"the groups of under five observations ({small})")
    if omitted:
        yield f"This assessment omitted {listing(omitted)}."
    if separation.sampled_from:
        yield f"The assessment used a random sample of {len(separation.scores):,} observations."


def methods(
    fitted: Fit,
    color: str | None = None,
    components: tuple[int, int] = (0, 1),
    *,
    among: int | None = None,
    test: bool = False,
) -> str:
    """Follow a fit's methods paragraph with how the plotted components show the column `color`.

    `among` is as in `fit_methods`. With `test`, the permutation test is reported too.
    """
    sentences = [fit_methods(fitted, components, among)]
    separation = on_screen(fitted, color, components)
    if separation and separation.circular:
        through = "" if separation.given == (color,) else f" (through {listing(separation.given)})"
        sentences.append(
            f"Because {color} entered the analysis{through}, it was not tested against the scores."
        )
    elif separation:
        sentences += _finding(separation)
        if only_with_fill(fitted, color, components):
            sentences.append("This result was much weaker without the imputed variables.")
        if test:
            sentences.append(_test(separation, after_choice=among is not None))
        sentences += _omissions(separation)
    return " ".join(sentences)


def _scores(fitted: Fit, component: int) -> pd.Series:
    return pd.Series(fitted.score_array(component + 1)[:, component], fitted.rows.index)


def index_rows(fitted: Fit, other: Fit | None, component: int = 0, n: int = 10) -> pd.DataFrame:
    """List the `n` rows at each end of a component, counted from 0, from the highest score down.

    The columns are `score`, `rank` and `other rank`, which is missing where the other fit lacks
    the row or the component. The other fit is mirrored only where `Comparison.ranks` mirrors
    it. Of a Dask table, the rows are its sample.
    """
    has_it = fitted.rank_within(component + 1) > component
    scores = _scores(fitted, component) if has_it else pd.Series(dtype=float)
    theirs = pd.Series(dtype=float)
    if has_it and other and other.rank_within(component + 1) > component:
        theirs = _scores(other, component) * compare(fitted, other).direction(component)
    table = scores.sort_values(ascending=False, kind="stable").to_frame("score")
    for heading, values in (("rank", scores), ("other rank", theirs)):
        ranks = values.rank(method="min", ascending=False)
        table[heading] = ranks.reindex(table.index).astype("Int64")
    return table if len(table) <= 2 * n else pd.concat([table.head(n), table.tail(n)])
