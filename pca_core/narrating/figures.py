"""The captions of a result's four figures: scores, loadings, variance and ranking.

Each takes the fits that are drawn, by side, and says only what is drawn. With two sides, what holds
for both is said once.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.sides import OTHER_SIDE
from pca_core.fitting.fit import Fit
from pca_core.fitting.meaning import sentence
from pca_core.fitting.methods import step_names, with_variance
from pca_core.inference.separation import on_screen
from pca_core.steps.recipe import selection_phrases
from pca_core.wording import capitalized, count, listing, percent
from pca_core.words import UNCHANGED, Noun, Words

_MOST_GROUPS_LISTED = 8
_MOST_ROWS_NAMED = 3
# The caption of a ranking counts the rows whose two ranks differ by more places than this.
_FAR = 10


@dataclass(frozen=True)
class Drawn:
    """What one score plot holds, which may be less than was asked for.

    `points` counts the fit's rows if they may be a sample. `left_out` and `new` are the projected
    rows, each as its name and its group, which is empty if the colors show no groups. Of these,
    `held` are drawn at the edge and not at their scores. `omitted` counts those of either kind that
    are not drawn: they cannot be projected, or are too many.
    """

    points: int | None = None
    ellipses: bool = False
    lines: bool = False
    arrows: int = 0
    left_out: Sequence[tuple[str, str]] = ()
    new: Sequence[tuple[str, str]] = ()
    held: int = 0
    omitted: int = 0


def _uncapitalized(text: str) -> str:
    """Lower a first capital, unless it is that of an abbreviation."""
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def _once(fits: Mapping[str, Fit], say: Callable[[str], str]) -> str:
    """Give what `say` says of each side: once if that is the same, and otherwise side by side."""
    said = {side: say(side) for side in fits}
    if len(set(said.values())) == 1:
        return said.popitem()[1]
    return " ".join(f"In {side}, {_uncapitalized(text)}" for side, text in said.items() if text)


def _treatments(fitted: Fit, words: Words) -> list[str]:
    """List all that was done to a side's table ahead of the PCA, under the usual names."""
    table = [f"the table {fitted.data.name}"] * bool(fitted.data.pairing.matched)
    return [*table, *selection_phrases(fitted.recipe), *step_names(fitted, words)]


def _difference(fits: Mapping[str, Fit], words: Words) -> str:
    """Say how the two sides differ. What they share belongs to the methods paragraph."""
    done = {side: _treatments(fitted, words) for side, fitted in fits.items()}
    if done["A"] == done["B"]:
        return ""
    own = {side: Counter(done[side]) - Counter(done[other]) for side, other in OTHER_SIDE.items()}
    parts = [f"Only in {side}: {'; '.join(each)}." for side, each in own.items() if each]
    if not parts:
        return "A and B differ in the order of their preprocessing steps."
    return _joined("A and B differ in preprocessing.", *parts)


def _analysis(fits: Mapping[str, Fit], words: Words) -> str:
    """Name the analysis and its size and, of two sides, what sets them apart."""

    def size(noun: Noun, counts: Sequence[int]) -> str:
        if len(set(counts)) == 1:
            return noun.count(counts[0])
        each = (f"{n:,} ({side})" for side, n in zip(fits, counts, strict=True))
        return f"{' or '.join(each)} {noun.many}"

    rows = size(words.rows, [each.n_rows for each in fits.values()])
    columns = size(words.columns, [len(each.columns) for each in fits.values()])
    opening = f"Principal component analysis of {rows} and {columns}."
    return _joined(opening, _difference(fits, words) if len(fits) == 2 else "")


def _components(fits: Mapping[str, Fit], components: Sequence[int], words: Words) -> list[str]:
    """Name the components. Two sides have different shares, which are left to their axes."""
    first, *others = fits.values()
    axes = dict.fromkeys(k for each in fits.values() for k in with_variance(each, components))
    if others:
        return [words.axis(k) for k in axes]
    names = ((f"PC{k + 1}", words.axis(k), percent(first.share(k))) for k in axes)
    return [
        f"{title} ({share} of the {first.share_of})"
        if name in title
        else f"{name} ({title}; {share} of the {first.share_of})"
        for name, title, share in names
    ]


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _group_sizes(fitted: Fit, label: str, components: tuple[int, int], words: Words) -> str:
    """List a label's groups with their sizes; empty if it is continuous or has many groups."""
    separation = on_screen(fitted, label, components)
    if separation is None or separation.sampled_from:
        return ""
    levels = separation.label.levels
    if levels is None or len(levels) > _MOST_GROUPS_LISTED:
        return ""
    sizes = sorted(zip(map(str, levels), np.bincount(separation.label.values), strict=True))
    parts = [f"{words.group(label, level)}, n = {n:,}" for level, n in sizes]
    parts += [f"unknown, n = {separation.n_missing:,}"] * bool(separation.n_missing)
    return "; ".join(parts)


def _encodings(
    fits: Mapping[str, Fit],
    labels: Mapping[str, str | None],
    components: tuple[int, int],
    words: Words,
) -> Iterator[str]:
    """Say what the color and the shape indicate. `labels` has the column of each."""
    for label in filter(None, dict.fromkeys(labels.values())):
        channels = [channel for channel, column in labels.items() if column == label]
        sizes = {side: _group_sizes(each, label, components, words) for side, each in fits.items()}
        if len(set(sizes.values())) == 1:
            listed = sizes.popitem()[1]
        else:
            listed = ". ".join(f"{side}: {own}" for side, own in sizes.items() if own)
        verb = "indicates" if len(channels) == 1 else "indicate"
        groups = f" ({listed})" if listed else ""
        yield f"{capitalized(listing(channels))} {verb} {words.label(label)}{groups}."


def _which(rows: Sequence[tuple[str, str]], color: str | None, words: Words) -> str:
    """Identify some projected rows, in parentheses: a few by name, and more by group."""
    if len(rows) <= _MOST_ROWS_NAMED:
        names = (words.row(name) for name, _ in rows)
        return f" ({listing(f'row {name}' if name.isdigit() else name for name in names)})"
    sizes = Counter(group for _, group in rows)
    if not color or "" in sizes:
        return ""
    parts = (f"{words.group(color, group)}, n = {n:,}" for group, n in sorted(sizes.items()))
    return f" ({'; '.join(parts)})"


def _projected(drawn: Drawn, color: str | None, words: Words) -> str:
    total = len(drawn.left_out) + len(drawn.new)
    if not total:
        return ""
    kinds = [
        f"{len(rows):,} {kind} {words.rows.of(len(rows))}{_which(rows, color, words)}"
        for rows, kind in ((drawn.left_out, "excluded"), (drawn.new, "new"))
        if rows
    ]
    marks = "The hollow mark is" if total == 1 else "Hollow marks are"
    opening = f"{marks} {listing(kinds)}, projected onto the components without affecting them"
    if drawn.held:
        which = "it" if total == 1 else f"{drawn.held:,} of these"
        lie = "lies beyond the axes and is" if drawn.held == 1 else "lie beyond the axes and are"
        opening += f"; {which} {lie} drawn at the edge"
    omitted = f"{drawn.omitted:,} more {'is' if drawn.omitted == 1 else 'are'} not shown"
    return f"{opening}; {omitted}." if drawn.omitted else f"{opening}."


def scores_caption(
    fits: Mapping[str, Fit],
    drawn: Mapping[str, Drawn],
    components: tuple[int, int] = (0, 1),
    color: str | None = None,
    shape: str | None = None,
    words: Words = UNCHANGED,
) -> str:
    """Describe the score plots. `drawn` is by side, as `fits` is."""
    rows, columns = words.rows, words.columns

    def sample(side: str) -> str:
        points = drawn[side].points
        if points is None or points >= fits[side].n_rows:
            return ""
        return f"Only {points:,} are shown: a random sample and the most extreme."

    def ellipses(side: str) -> str:
        return drawn[side].ellipses * (
            f"Ellipses are expected to hold 95% of each group's {rows.many}, assuming a bivariate "
            "normal distribution."
        )

    def lines(side: str) -> str:
        subject = fits[side].data.subject
        if not (drawn[side].lines and subject):
            return ""
        return f"Lines join {rows.many} of the same {words.label(subject)}."

    def arrows(side: str) -> str:
        n = drawn[side].arrows
        which = f"the loadings of the {columns.many}"
        if n < len(fits[side].columns):
            which = f"the {columns.count(n)} with the largest loadings on these components"
        return f"Arrows show {which}, rescaled to fit the plot." if n else ""

    axes = _components(fits, components, words)
    return _joined(
        _analysis(fits, words),
        f"Points show the scores of the {rows.many} on {listing(axes)}.",
        _once(fits, sample),
        *_encodings(fits, {"color": color, "shape": shape}, components, words),
        _once(fits, lambda side: _projected(drawn[side], color, words)),
        *(_once(fits, say) for say in (ellipses, lines, arrows)),
    )


def loadings_caption(
    fits: Mapping[str, Fit], components: Sequence[int], most: int | None, words: Words = UNCHANGED
) -> str:
    """Describe the loadings: bars for the `most` largest, or curves if that is None."""
    axes = _components(fits, components, words)
    which = f"the loadings of the {words.columns.many} on"
    if most and any(most < len(each.columns) for each in fits.values()):
        each_of = " each of" * (len(axes) > 1)
        which = f"the {words.columns.count(most)} with the largest absolute loadings on{each_of}"
    return _joined(
        _analysis(fits, words),
        f"{'Bars' if most else 'Curves'} show {which} {listing(axes)}.",
        f"A loading is the {words.columns.one}'s weight in the component, times the component's "
        "standard deviation.",
    )


def variance_caption(fits: Mapping[str, Fit], most: int, words: Words = UNCHANGED) -> str:
    """Describe the scree plots of up to `most` components."""
    whole = " or ".join(dict.fromkeys(each.share_of for each in fits.values()))

    def rest(side: str) -> str:
        fitted = fits[side]
        if fitted.rank_within(most + 1) <= most:
            return ""
        share = percent(1 - sum(fitted.share(k) for k in range(most)))
        return f"The components after PC{most} hold the remaining {share}."

    return _joined(
        _analysis(fits, words),
        f"Bars show each component's share of the {whole}, and the line the cumulative share.",
        _once(fits, rest),
    )


def _moves(table: pd.DataFrame, words: Words) -> str:
    """Say how far the two rankings differ, among the rows that are in both."""
    ranks = table[["rank", "other rank"]].dropna().astype(float).rank(method="min")
    moves = (ranks["rank"] - ranks["other rank"]).abs()
    among = words.rows.count(len(moves))
    if len(moves) < max(len(table), table["other rank"].max()):
        among += " that both hold"
    if not moves.any():
        return f"The {among} are in the same order in both."
    largest = int(moves.max())
    if far := int((moves > _FAR).sum()):
        return f"Of the {among}, {far:,} moved by more than {_FAR} places (at most {largest:,})."
    moved = int((moves > 0).sum())
    return f"Of the {among}, {moved:,} changed rank, by at most {count(largest, 'place')}."


def ranking_caption(
    fits: Mapping[str, Fit],
    side: str,
    component: int,
    table: pd.DataFrame,
    n_drawn: int,
    named: bool,
    heading: str,
    words: Words = UNCHANGED,
) -> str:
    """Describe the ranking of `side`, whose whole `table` is from `evidence.ranking`.

    `n_drawn` rows are drawn: as bars if they are `named`, and otherwise as points. `heading`
    stands over the other side's ranks, and is empty if those are not drawn.
    """
    own, rows = {side: fits[side]}, words.rows
    axis = _components(own, [component], words)[0]
    which = f"the {rows.many}"
    if n_drawn < len(table) and named:
        which = f"the {n_drawn // 2} highest and the {n_drawn // 2} lowest {rows.many}"
    elif n_drawn < len(table):
        which = f"{rows.count(n_drawn)} at evenly spaced ranks"
    sentences = [
        _analysis(own, words),
        f"{'Bars' if named else 'Points'} show the scores of {which} on {axis}; rank 1 is the "
        "highest.",
    ]
    if len(table) < fits[side].n_rows:
        sentences.append(f"The ranks are those within a random sample of {len(table):,}.")
    if heading:
        (other,) = fits.keys() - {side}
        ours, theirs = (Counter(_treatments(fits[each], words)) for each in (side, other))
        changes = {"with": theirs - ours, "without": ours - theirs}
        how = [f"{word} {listing(each, len(each))}" for word, each in changes.items() if each]
        second = f"the same analysis {', but '.join(how) or 'with its steps in another order'}"
        sentences += [f"“{heading}” is the rank in {second}.", _moves(table, words)]
    return _joined(*sentences)


def axes_summary(fitted: Fit, components: Sequence[int]) -> str:
    """Say what the drawn components mean, as `Fit.summary` does of PC1 and PC2."""
    axes = with_variance(fitted, components)
    meanings = zip(axes, fitted.meanings(axes), strict=True)
    return " ".join(sentence(k, each, fitted.share(k), fitted.share_of) for k, each in meanings)
