"""The methods paragraph of a fit: the data, the steps and the components.

Each clause reads a record of what ran, such as the cleaned rows or a fitted step. `Fit.methods`,
the Result page and the report all print this paragraph. The last two follow it with how the plot
shows a label, which `narrating.result` words.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np

from pca_core.data.dataset import Dataset
from pca_core.data.labels import ID, ROW_NAME
from pca_core.fitting.cleaning import Loss
from pca_core.fitting.meaning import Meaning, Source
from pca_core.fitting.pipeline import FittedStep, Projection
from pca_core.fitting.stages import Stage, design_of
from pca_core.numerics.arrays import Array
from pca_core.steps.contract import features_named, labels_named
from pca_core.steps.recipe import DROP_EMPTY_COLUMNS, Recipe, codes_phrase
from pca_core.steps.scalings import SCALINGS
from pca_core.version import VERSION
from pca_core.wording import count, listing, percent
from pca_core.words import UNCHANGED, Words

_MOST_NAMED = 10
# Of up to this many columns every weight is given, which defines an index.
_MOST_WEIGHTS = 6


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

    def projection(self, size: int) -> Projection: ...

    def meanings(self, components: tuple[int, ...], /) -> tuple[Meaning, ...]: ...


def _named(names: Collection[object], word: Callable[[object], str]) -> str:
    """List the words for the first ten names, and count the rest."""
    first = list(map(word, islice(names, _MOST_NAMED)))
    rest = len(names) - len(first)
    return listing([*first, f"{rest:,} more"] if rest else first, _MOST_NAMED)


def _reworded(phrase: str, columns: Collection[str], words: Words) -> str:
    """Put a recipe's phrase, which may name these `columns`, into the user's words.

    One pass replaces the names and the nouns, so neither is sought inside a name or a new word.
    """
    nouns = {
        UNCHANGED.rows.one: words.rows.one,
        UNCHANGED.rows.many: words.rows.many,
        UNCHANGED.columns.one: words.columns.one,
        UNCHANGED.columns.many: words.columns.many,
    }
    # A column that is named by a number cannot be told from the phrase's own figures.
    names = {name for name in columns if name in phrase and any(map(str.isalpha, name))}
    sought = "|".join(map(re.escape, sorted({*names, *nouns}, key=len, reverse=True)))
    return re.sub(
        rf"(?<!\w)(?:{sought})(?!\w)",
        lambda found: words.column(found[0]) if found[0] in names else nouns[found[0]],
        phrase,
    )


def _rule(fitted: Fitted, label: str, words: Words) -> str:
    """Say which groups of a label the recipe keeps, and which it does not."""
    labels = fitted.rows.labels
    kept = labels.values_named(label, fitted.recipe.keep_rows[label])
    word = partial(words.group, label)
    others = sorted(set(labels.text(label)) - set(kept))
    rest = f" (excluding {_named(others, word)})" if others else ""
    return f"whose {words.label(label)} was {' or '.join(map(word, kept))}{rest}"


def _chosen_rows(fitted: Fitted, words: Words) -> Iterator[str]:
    """Account for the rows that the user left out. The columns are then chosen on the rest."""
    recipe, rows = fitted.recipe, words.rows
    if excluded := recipe.exclude_rows:
        yield f"The analysis excluded {rows.count(len(excluded))} ({_named(excluded, words.row)})."
    if rules := [_rule(fitted, label, words) for label in recipe.keep_rows]:
        chosen = rows.count(fitted.rows.cleaned.n_chosen)
        yield f"The PCA was fitted to the {chosen} {listing(rules, len(rules))}."


def _lost_rows(fitted: Fitted, words: Words) -> Iterator[str]:
    """Account for the chosen rows that are not in the fit."""
    data, cleaned, rows = fitted.data, fitted.rows.cleaned, words.rows
    if fitted.losses:
        incomplete = np.setdiff1d(np.flatnonzero(cleaned.chosen), cleaned.positions)
        # Of a Dask table, only the rows of its sample have names.
        names = "" if data.on_dask else f" ({_named(data.frame.index[incomplete], words.row)})"
        total, *worst = fitted.losses
        among = "".join(
            f", including {each.lost:,} of the {each.rows:,} with {words.label(str(each.label))} = "
            f"{words.group(str(each.label), each.group)}"
            for each in worst
        )
        yield f"Missing values led to the exclusion of {rows.count(total.lost)}{names}{among}."
    if lost := cleaned.count - fitted.n_rows:
        yield f"Differencing removed {rows.count(lost)} without a predecessor."


def _columns(fitted: Fitted, words: Words) -> Iterator[str]:
    """Account for the columns that no step was given. A step's name says which it drops."""
    recipe, data = fitted.recipe, fitted.data
    if empty := data.empty_columns:
        yield (
            f"The analysis omitted {words.columns.count(len(empty))} without any values "
            f"({_named(empty, words.column)})."
        )
    rules = []
    if excluded := [name for name in recipe.exclude_columns if name in data.numbers.position]:
        rules.append(f"other than {_named(excluded, words.column)}")
    if recipe.column_range:
        low, high = recipe.column_range
        rules.append(f"in the range from {low:g} to {high:g} {words.unit}".rstrip())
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
            f"The analysis was restricted to the {words.columns.count(kept)} "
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


def _data(fitted: Fitted, words: Words) -> Iterator[str]:
    data, origin, columns = fitted.data, fitted.data.origin, words.columns
    width = len(data.features) + len(data.empty_columns)
    measure = f" ({origin.family.strip('* ')})" if origin.family else ""
    if len(data.axis) == len(data.features):
        measure = f" ({data.features[0]} to {data.features[-1]} {words.unit}".rstrip() + ")"
    removed = ""
    if origin.flagged:
        flags = " or ".join(dict.fromkeys(origin.flagged.values()))
        removed = f", after removal of {columns.count(len(origin.flagged))} flagged as {flags}"
    yield (
        f"The data comprised {words.rows.count(data.n_rows)} and "
        f"{columns.count(width)}{measure}{removed}."
    )
    if data.pairing.matched:
        yield f"They came from another table ({data.name}), whose processing is not described here."
    # No reader expects an ID among the variables.
    aside = [name for name in data.guesses.set_aside if data.roles.get(name) not in (ID, ROW_NAME)]
    if aside := [*aside, *(name for name in origin.left_out if name not in origin.flagged)]:
        yield f"The PCA did not include {_named(aside, words.column)}."
    if codes := codes_phrase(fitted.recipe).removesuffix(" read as missing"):
        by_column = fitted.recipe.missing_codes
        named = by_column if isinstance(by_column, Mapping) else ()
        yield f"Values of {_reworded(codes, named, words)} were treated as missing."
    yield from _chosen_rows(fitted, words)
    yield from _columns(fitted, words)
    yield from _lost_rows(fitted, words)
    if (design := design_of(fitted.rows)).has_subjects:
        unit = words.label(str(design.name))
        yield f"The unit of replication was {unit} (n = {design.n_subjects:,})."
    if constant := int(np.sum(fitted.rows.moments.sd == 0)):
        were = "was" if constant == 1 else "were"
        yield f"Of the {columns.many} used, {constant:,} {were} constant."
    if missing := _missing_share(fitted):
        yield missing


def _steps_that_ran(fitted: Fitted) -> list[FittedStep]:
    """List the fitted steps, less a fill that had nothing to fill."""
    has_missing = fitted.rows.cleaned.had_missing
    return [each for each in fitted.rows.fitted_steps if has_missing or not each.step.fills_missing]


def step_names(fitted: Fitted, words: Words) -> list[str]:
    """List the steps that ran under their usual names, down to centering and scaling."""
    recipe = fitted.recipe
    names = [
        _reworded(each.usual_name(), [*features_named(each.step), *labels_named(each.step)], words)
        for each in _steps_that_ran(fitted)
    ]
    last = ["mean centering"] * recipe.center + [SCALINGS[recipe.scale].usual_name]
    return [*names, *filter(None, last)]


def _preprocessing(fitted: Fitted, words: Words) -> str:
    recipe, names = fitted.recipe, step_names(fitted, words)
    if not names:
        return f"The {words.columns.many} were neither centered nor scaled."
    steps = " followed by ".join(names)
    if len(names) > 2:
        steps = f"the following steps, in order: {'; '.join(names[:-1])}; and {names[-1]}"
    # A step may have centered or scaled the columns in its own way.
    omitted = ["centering"] * (not recipe.center) + ["scaling"] * (recipe.scale == "none")
    further = "further " * bool(_steps_that_ran(fitted))
    rest = f" No {further}{' or '.join(omitted)} was applied." if omitted else ""
    return f"Preprocessing consisted of {steps}.{rest}"


def _loadings(meaning: Meaning, columns: Sequence[str], weights: Array, words: Words) -> str:
    """Describe a component by its weights: all of a few, the peaks of a curve, or the main ones."""
    if len(columns) <= _MOST_WEIGHTS:
        terms = (f"{w:.2f} for {words.column(n)}" for n, w in zip(columns, weights, strict=True))
        return f"had weights of {listing(terms, _MOST_WEIGHTS).replace('-0.', '−0.')}"
    if meaning.source is Source.SIZE:
        sign = "positive" if meaning.high else "negative"
        return f"had {sign} loadings on all {words.columns.many}"
    ends = []
    for sign, names, peak in (
        ("positive", meaning.high, weights.argmax()),
        ("negative", meaning.low, weights.argmin()),
    ):
        if names and meaning.source is Source.RANGES:
            ends.append(f"its largest {sign} loading at {columns[int(peak)]} {words.unit}".rstrip())
        elif names:
            noun = "loading" if len(names) == 1 else "loadings"
            ends.append(f"its main {sign} {noun} on {listing(map(words.column, names))}")
    return f"had {', and '.join(ends)}"


def _predicate(fitted: Fitted, component: int, meaning: Meaning, words: Words) -> str:
    sign = "positive" if meaning.high else "negative"
    r2 = f"R² = {meaning.share:.2f}"
    share = f"{percent(meaning.share)} of its variance"
    match meaning.source:
        case Source.ROWS:
            rows = listing(map(words.row, meaning.names))
            return f"was dominated by {words.rows.of(len(meaning.names))} {rows} ({share})"
        case Source.SUBJECTS:
            subjects = _reworded(listing(meaning.names), [str(fitted.data.subject)], words)
            return f"was dominated by {subjects} ({share})"
        case Source.ONE_COLUMN:
            return f"was dominated by {words.column(meaning.names[0])}, with a {sign} loading"
        case Source.SIZE | Source.COLUMNS | Source.RANGES:
            weights = fitted.projection(component + 1).vectors[:, component]
            return _loadings(meaning, fitted.rows.features, weights, words)
        case Source.GROUPS:
            label = words.label(meaning.label)
            high, low = (words.group(meaning.label, group) for group in meaning.names)
            return (
                f"was associated with {label} ({r2}), with the highest mean score for {high} and "
                f"the lowest for {low}"
            )
        case Source.CONTINUOUS:
            return f"was {sign}ly correlated with {words.label(meaning.names[0])} ({r2})"
        case Source.TOTALS:
            return (
                f"was {sign}ly correlated with the {meaning.label} of the {words.rows.many} ({r2})"
            )
        case Source.CURVE:
            return "was a curved function of PC1 (the horseshoe effect)"
        case Source.DIFFUSE:
            return ""


def _shares(fitted: Fitted, components: Sequence[int], words: Words) -> str:
    """Give the components' shares. Each is introduced with the user's title, if it has one."""
    titles = ((f"PC{k + 1}", words.axis(k)) for k in components)
    named = listing(title if name in title else f"{name} ({title})" for name, title in titles)
    return (
        f"{named} accounted for "
        f"{listing(percent(fitted.share(k)) for k in components)} of the {fitted.share_of}"
        f"{', respectively' * (len(components) > 1)}."
    )


def with_variance(fitted: Fitted, components: Sequence[int]) -> tuple[int, ...]:
    """Keep those of the components that the fit has, or else its first."""
    rank = fitted.rank_within(max(components) + 1)
    return tuple(k for k in dict.fromkeys(components) if k < rank) or (0,)


def fit_methods(
    fitted: Fitted,
    components: Sequence[int] = (0, 1),
    among: int | None = None,
    words: Words = UNCHANGED,
) -> str:
    """Describe the data, the preprocessing and these components, counted from 0.

    `among` is the number of recipes that Explore offered, if this one was taken from there.
    """
    axes = with_variance(fitted, components)
    sentences = [*_data(fitted, words), _preprocessing(fitted, words)]
    if among:
        sentences.append(
            f"This preprocessing was chosen from {count(among, 'scheme')} that were compared on "
            "the same data."
        )
    sentences += [
        f"Principal component analysis (PCA) of the resulting {fitted.n_rows:,} × "
        f"{len(fitted.rows.features):,} matrix was performed with PCA Lens {VERSION}.",
        _shares(fitted, axes, words),
    ]
    for k, meaning in zip(axes, fitted.meanings(axes), strict=True):
        if predicate := _predicate(fitted, k, meaning, words):
            sentences.append(f"PC{k + 1} {predicate}.")
    return " ".join(sentences)
