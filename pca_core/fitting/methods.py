"""The methods paragraph of a fit: the data, the steps and the components.

Each clause reads a record of what ran, such as the cleaned rows or a fitted step. `Fit.methods`,
the Result page and the report all print this paragraph. The last two follow it with how the plot
shows a label, which `narrating.result` words.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np

from pca_core.data.dataset import Dataset
from pca_core.fitting.cleaning import Loss
from pca_core.fitting.meaning import Meaning, Source
from pca_core.fitting.stages import Stage, design_of
from pca_core.steps.recipe import DROP_EMPTY_COLUMNS, Recipe, codes_phrase
from pca_core.steps.scalings import SCALINGS
from pca_core.version import VERSION
from pca_core.wording import count, listing, percent

_MOST_NAMED = 10


class Fitted(Protocol):
    """What the paragraph reads of a `Fit`, whose module imports this one."""

    data: Dataset
    recipe: Recipe
    rows: Stage
    losses: tuple[Loss, ...]
    n_rows: int

    @property
    def share_of(self) -> str: ...

    def share(self, component: int) -> float: ...

    def rank_within(self, size: int) -> int: ...

    def meanings(self, components: tuple[int, ...], /) -> tuple[Meaning, ...]: ...


def _named(names: Collection[object]) -> str:
    """List the first ten names, and count the rest."""
    first = list(islice(names, _MOST_NAMED))
    rest = len(names) - len(first)
    return listing([*first, f"{rest:,} more"] if rest else first, _MOST_NAMED)


def _rows(fitted: Fitted) -> Iterator[str]:
    """Account for each row of the table that is not in the fit."""
    data, recipe, cleaned = fitted.data, fitted.recipe, fitted.rows.cleaned
    if excluded := recipe.exclude_rows:
        noun, were = ("Observation", "was") if len(excluded) == 1 else ("Observations", "were")
        yield f"{noun} {_named(excluded)} {were} excluded."
    if recipe.keep_rows:
        rules = [f"{label} = {' or '.join(values)}" for label, values in recipe.keep_rows.items()]
        yield (
            f"The analysis was restricted to the {count(cleaned.n_chosen, 'observation')} with "
            f"{listing(rules, len(rules))}."
        )
    if fitted.losses:
        incomplete = np.setdiff1d(np.flatnonzero(cleaned.chosen), cleaned.positions)
        # Of a Dask table, only the rows of its sample have names.
        names = "" if data.on_dask else f" ({_named(data.frame.index[incomplete])})"
        total, *worst = fitted.losses
        among = "".join(
            f", including {each.lost:,} of the {each.rows:,} with {each.label} = {each.group}"
            for each in worst
        )
        dropped = count(total.lost, "observation")
        yield f"Missing values led to the exclusion of {dropped}{names}{among}."
    if lost := cleaned.count - fitted.n_rows:
        yield f"Differencing removed {count(lost, 'observation')} without a predecessor."


def _columns(fitted: Fitted) -> Iterator[str]:
    """Account for the columns that no step was given. A step's name says which it drops."""
    recipe, data = fitted.recipe, fitted.data
    if data.empty_columns:
        empty = count(len(data.empty_columns), "variable")
        yield f"The analysis omitted {empty} without any values ({_named(data.empty_columns)})."
    rules = []
    if excluded := [name for name in recipe.exclude_columns if name in data.numbers.position]:
        rules.append(f"other than {_named(excluded)}")
    if recipe.column_range:
        rules.append("in the range from {:g} to {:g}".format(*recipe.column_range))
    if recipe.column_pattern:
        rules.append(f"named {recipe.column_pattern}")
    if recipe.max_missing == 0:
        rules.append("without missing values")
    elif recipe.max_missing == DROP_EMPTY_COLUMNS:
        rules.append("with at least one value")
    elif recipe.max_missing is not None:
        rules.append(f"with at most {100 * recipe.max_missing:g}% missing values")
    if recipe.most_variable:
        rules.append("with the highest variance before preprocessing")
    kept = len(fitted.rows.cleaned.features)
    if left := len(data.features) - kept:
        yield (
            f"The analysis was restricted to the {count(kept, 'variable')} "
            f"{listing(rules, len(rules))} ({left:,} excluded)."
        )


def _missing_share(fitted: Fitted) -> str:
    """Say how much the fill had to do, of the values that the steps start from."""
    cleaned = fitted.rows.cleaned
    if not (cleaned.had_missing and fitted.recipe.fills_missing) or fitted.data.on_dask:
        return ""
    n_missing = sum(int(np.isnan(values).sum()) for values in cleaned.arrays())
    share = percent(n_missing / (cleaned.count * len(fitted.rows.cleaned.features)))
    verb = "was" if n_missing == 1 else "were"
    return f"Of the values retained, {n_missing:,} ({share}) {verb} missing."


def _data(fitted: Fitted) -> Iterator[str]:
    data = fitted.data
    width = len(data.features) + len(data.empty_columns)
    measure = f" ({data.origin.family.strip('* ')})" if data.origin.family else ""
    flagged = (
        f", after removing {data.origin.flagged:,} flagged as contaminant, reverse or only "
        "identified by site"
    )
    yield (
        f"The data comprised {count(data.n_rows, 'observation')} of "
        f"{count(width, 'variable')}{measure}{flagged if data.origin.flagged else ''}."
    )
    if aside := (*data.guesses.set_aside, *data.origin.left_out):
        were = "was" if len(aside) == 1 else "were"
        yield f"The variables do not include {_named(aside)}, which {were} set aside on import."
    if codes := codes_phrase(fitted.recipe).removesuffix(" read as missing"):
        yield f"Values of {codes} were treated as missing."
    yield from _columns(fitted)
    yield from _rows(fitted)
    if (design := design_of(fitted.rows)).has_subjects:
        yield f"The unit of replication was {design.name} (n = {design.n_subjects:,})."
    if constant := int(np.sum(fitted.rows.moments.sd == 0)):
        yield f"Of the variables used, {constant:,} {'was' if constant == 1 else 'were'} constant."
    if missing := _missing_share(fitted):
        yield missing


def _preprocessing(fitted: Fitted) -> str:
    """List the steps in order under their usual names, down to centering and scaling."""
    recipe = fitted.recipe
    has_missing = fitted.rows.cleaned.had_missing
    ran = [each for each in fitted.rows.fitted_steps if has_missing or not each.step.fills_missing]
    names = [each.usual_name() for each in ran]
    last = ["mean centering"] * recipe.center + [SCALINGS[recipe.scale].usual_name]
    names += filter(None, last)
    if not names:
        return "The variables were neither centered nor scaled."
    steps = " followed by ".join(names)
    if len(names) > 2:
        steps = f"the following steps, in order: {'; '.join(names[:-1])}; and {names[-1]}"
    # A step may have centered or scaled the columns in its own way.
    omitted = ["centering"] * (not recipe.center) + ["scaling"] * (recipe.scale == "none")
    further = "further " * bool(ran)
    rest = f" No {further}{' or '.join(omitted)} was applied." if omitted else ""
    return f"Preprocessing consisted of {steps}.{rest}"


def _predicate(meaning: Meaning) -> str:
    low, high = listing(meaning.low), listing(meaning.high)
    sign = "positive" if high else "negative"
    r2 = f"R² = {meaning.share:.2f}"
    match meaning.source:
        case Source.ROWS:
            noun = "observation" if len(meaning.names) == 1 else "observations"
            return (
                f"was dominated by {noun} {listing(meaning.names)} ({percent(meaning.share)} of "
                "its variance)"
            )
        case Source.SUBJECTS:
            share = percent(meaning.share)
            return f"was dominated by {listing(meaning.names)} ({share} of its variance)"
        case Source.ONE_COLUMN:
            return f"was dominated by {high or low}, with a {sign} loading"
        case Source.SIZE:
            return f"had {sign} loadings on all variables"
        case Source.COLUMNS | Source.RANGES:
            at = "at" if meaning.source is Source.RANGES else "on"
            if low and high:
                return f"had its main positive loadings {at} {high}, and negative {at} {low}"
            return f"had its main loadings, which were {sign}, {at} {high or low}"
        case Source.GROUPS:
            return f"was associated with {meaning.label} ({r2}), from {low} (low) to {high} (high)"
        case Source.CONTINUOUS:
            return f"was {sign}ly correlated with {high or low} ({r2})"
        case Source.TOTALS:
            return f"was {sign}ly correlated with the observations' {meaning.label} ({r2})"
        case Source.CURVE:
            return "was a curved function of PC1 (the horseshoe effect)"
        case Source.DIFFUSE:
            return "had its loadings spread over many variables"


def _shares(fitted: Fitted, components: Sequence[int]) -> str:
    return (
        f"{listing(f'PC{k + 1}' for k in components)} accounted for "
        f"{listing(percent(fitted.share(k)) for k in components)} of the {fitted.share_of}"
        f"{', respectively' * (len(components) > 1)}."
    )


def with_variance(fitted: Fitted, components: Sequence[int]) -> tuple[int, ...]:
    """Keep those of the components that the fit has, or else its first."""
    rank = fitted.rank_within(max(components) + 1)
    return tuple(k for k in dict.fromkeys(components) if k < rank) or (0,)


def fit_methods(
    fitted: Fitted, components: Sequence[int] = (0, 1), among: int | None = None
) -> str:
    """Describe the data, the preprocessing and these components, counted from 0.

    `among` is the number of recipes that Explore offered, if this one was taken from there.
    """
    axes = with_variance(fitted, components)
    sentences = [*_data(fitted), _preprocessing(fitted)]
    if among:
        sentences.append(
            f"This preprocessing was chosen from {count(among, 'scheme')} that were compared on "
            "the same data."
        )
    sentences += [
        f"Principal component analysis (PCA) of the resulting {fitted.n_rows:,} × "
        f"{len(fitted.rows.features):,} matrix was performed with PCA Lens {VERSION}.",
        _shares(fitted, axes),
    ]
    for k, meaning in zip(axes, fitted.meanings(axes), strict=True):
        sentences.append(f"PC{k + 1} {_predicate(meaning)}.")
    return " ".join(sentences)
