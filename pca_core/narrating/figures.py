"""The captions of a result's figures, and its rows as an index."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import compare
from pca_core.fitting.fit import Fit
from pca_core.fitting.methods import with_variance
from pca_core.inference.separation import (
    Separation,
    on_screen,
)
from pca_core.wording import capitalized, count, listing, percent

_MOST_GROUPS_LISTED = 8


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
