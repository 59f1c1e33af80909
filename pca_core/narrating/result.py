"""One side as a finished result: its caption, its methods paragraph, and its rows as an index."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import compare
from pca_core.fitting.fit import Fit
from pca_core.fitting.methods import fit_methods, with_variance
from pca_core.inference.separation import (
    Grade,
    Separation,
    axes_in_words,
    left_out,
    on_screen,
    subject_of,
    whole_percent,
)
from pca_core.wording import capitalized, count, listing, number, percent

_MOST_GROUPS_LISTED = 8


def _sizes(shown: Separation) -> str:
    """List the groups with their sizes, in parentheses; empty for an amount or many groups."""
    levels = shown.by.levels
    if levels is None or len(levels) > _MOST_GROUPS_LISTED or shown.sampled_from:
        return ""
    sizes = sorted(zip(map(str, levels), np.bincount(shown.by.values), strict=True))
    parts = [f"{level}, n = {n:,}" for level, n in sizes]
    parts += [f"unknown, n = {shown.n_missing:,}"] * bool(shown.n_missing)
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
        shown = on_screen(fitted, label, components)
        verb = "indicates" if len(channels) == 1 else "indicate"
        sizes = _sizes(shown) if shown else ""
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


def _test(shown: Separation) -> str:
    """Give the statistic and its permutation test."""
    trace = shown.share * shown.max_trace
    statistic = f"Pillai's trace = {trace:.2f}" if shown.has_groups else f"R² = {trace:.2f}"
    null = shown.null
    if null is None:
        side = "<" if shown.beats_chance else ">"
        return f"{statistic}, P {side} 0.05 by a large-sample approximation to a permutation test"
    p, n = null.p_value(shown.share), len(null.shares)
    how = f"exact test over all {n:,} permutations" if null.is_exact else f"{n:,} permutations"
    return f"{statistic}; {'P < 0.001' if p < 0.001 else f'P = {p:.3f}'}, {how}"


def _finding(shown: Separation) -> str:
    """Word the grade that the screen gives, with its test."""
    axes, subject = axes_in_words(shown.components), subject_of(shown)
    if shown.grade is None:
        seen = f"{subject} had R² = {shown.share:.2f}"
        if shown.has_groups:
            seen = f"{subject} {'were separated' if shown.clear else 'were not fully separated'}"
        return (
            f"On {axes}, {seen}, but the replicates were too few for any permutation test to "
            "reach P < 0.05."
        )
    if not shown.beats_chance:
        claim = f"there was no significant association with {subject}"
        if shown.has_groups and (shown.clear or shown.dividing_axis is not None):
            claim = f"{subject} were separated, but not significantly at this sample size"
        elif shown.has_groups:
            claim = f"{subject} did not differ significantly"
    elif not shown.has_groups:
        strength = "strongly " * shown.clear + "weakly " * shown.is_slight
        claim = f"the scores were {strength}associated with {subject}"
    elif shown.grade is Grade.APART:
        claim = f"{subject} were separated"
    elif shown.dividing_axis is not None:
        claim = f"{subject} were separated along PC{shown.dividing_axis + 1}"
    elif shown.apart and shown.by.freedom > 1:
        claim = f"{subject} differed, but only {listing(shown.apart)} stood apart from the rest"
    else:
        claim = f"{subject} differed but {'largely ' * shown.is_slight}overlapped"
    return f"On {axes}, {claim} ({_test(shown)})."


def _evidence(shown: Separation) -> Iterator[str]:
    name = shown.by.name
    if shown.circular:
        through = "" if shown.given == (name,) else f" (through {listing(shown.given)})"
        yield f"Because {name} entered the analysis{through}, it was not tested against the scores."
        return
    yield _finding(shown)
    if shown.grade is not None and shown.accuracy is not None:
        yield (
            f"Linear discriminant analysis of these scores had a {left_out(shown)} balanced "
            f"accuracy of {whole_percent(shown.accuracy)} (chance level, "
            f"{whole_percent(shown.guessing)})."
        )
    elif shown.grade is not None and shown.error is not None:
        yield (
            f"Linear regression of {name} on these scores had a {left_out(shown)} root mean "
            f"squared error of {number(shown.error, 3)}."
        )
    if shown.without_fill:
        yield (
            "This result depended on the imputed values, and was weaker on the variables without "
            "missing values."
        )
    if shown.n_missing:
        yield f"This assessment omits {count(shown.n_missing, 'observation')} with no {name}."
    if shown.sampled_from:
        yield f"It used a random sample of {len(shown.scores):,} observations."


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
    if separation := on_screen(fitted, color, components):
        sentences += _evidence(separation)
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
