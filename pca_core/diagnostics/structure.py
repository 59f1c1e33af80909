"""Checks on how the columns relate to each other."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.relations import Relation, find_relations, is_narrow, varies_by_rounding
from pca_core.errors import InputError
from pca_core.fitting.skewness import acted_on
from pca_core.fitting.stages import Stage, prepare
from pca_core.reading.roles import suggested_roles
from pca_core.steps.recipe import choosing
from pca_core.wording import count, number, percent, weighted_sum

# A longer equation is cut short, since nobody would read it.
_MOST_TERMS = 12
# Fewer measurements can agree to their last digit by chance.
_FEWEST_NEAR_CONSTANT = 10


def _measured_rows(context: CheckContext) -> Stage:
    """Return the complete rows, if there are enough: a filled cell breaks an exact relation."""
    try:
        complete = prepare(context.data, choosing(context.recipe, keeps_missing=False))
    except InputError:
        return context.rows
    enough = len(complete.positions) >= min(
        2 * len(complete.features) + 5, len(context.rows.positions)
    )
    return complete if enough else context.rows


@cached(8)
def _relations_among(context: CheckContext, columns: tuple[str, ...]) -> list[Relation]:
    rows = _measured_rows(context)
    return find_relations(rows, pd.Index(rows.features).isin(columns))


def _spare(relation: Relation) -> tuple[int, ...]:
    """Return the columns that can be left out without losing information."""
    return relation.columns[1:] if relation.kind == "copy" else relation.columns[-1:]


def _is_low_rank(context: CheckContext, relations: Sequence[Relation]) -> bool:
    """Return whether over half of the columns depend on the others, in several relations."""
    return len(relations) > 2 and 2 * sum(len(_spare(r)) for r in relations) > len(context.kept)


def _is_sum(relation: Relation) -> bool:
    """Return whether columns with equal weights add up to a constant other than 0."""
    weights = relation.weights
    return relation.constant != 0 and np.allclose(weights, weights[-1], rtol=1e-6, atol=0)


def _relations(context: CheckContext, kind: str) -> Iterator[tuple[Relation, list[str]]]:
    """Yield the relations of a kind, or the "sum"s, with their columns' names.

    A low-rank table yields none, since one finding covers them all.
    """
    relations = _relations_among(context, context.kept)
    if _is_low_rank(context, relations):
        return
    for relation in relations:
        if relation.kind == "copy" and len(relation.columns) == 2:
            # Two shares, or two one-hot columns, are also copies of each other.
            relation = _pair_sum(context, relation) or relation
        if ("sum" if _is_sum(relation) else relation.kind) == kind:
            yield relation, [context.rows.features[j] for j in relation.columns]


def _pair_sum(context: CheckContext, copy: Relation) -> Relation | None:
    """Return the equation if two columns add up to 1 or 100, judged on the first rows."""
    totals = _measured_rows(context).take(slice(1_000))[:, list(copy.columns)].sum(axis=1)
    for constant in (1, 100):
        # Two rounded percentages can be off by one point together.
        if np.allclose(totals, constant, rtol=0.011 if copy.rounded else 1e-9):
            return Relation("equation", copy.columns, (1, 1), constant, copy.rounded)
    return None


def _scope(context: CheckContext) -> str:
    """The rows in which the relations were found, as words to follow a claim."""
    rows = _measured_rows(context)
    n = len(rows.positions)
    if rows.cleaned.recipe.fills_missing and rows.cleaned.had_missing:
        return f"in all {n:,} rows once their missing values are filled"
    if rows.cleaned.had_missing:
        return f"in the {n:,} rows without missing values"
    return "in every row" if n == context.data.n_rows else f"in the {n:,} rows that are kept"


def _exactness(relation: Relation) -> str:
    return ", to within rounding" if relation.rounded else ""


def _part_of_a_constant(context: CheckContext, names: list[str]) -> str:
    """What columns that are constant as read do in this fit, as a sentence."""
    fitted = context.fitted
    indices = pd.Index(fitted.columns).get_indexer(names)
    if (indices < 0).any():
        return "A constant says nothing about any row."
    share = percent(float(np.sum(fitted.vectors[indices, 0] ** 2)))
    subject_words = "it holds" if len(names) == 1 else "they hold"
    held = f"{subject_words} {share} of PC1's squared weight"
    moments = fitted.moments
    if moments.sd[indices].any():
        return f"The recipe's steps mix in the other columns, and so {held}."
    if not fitted.recipe.center and moments.mean[indices].any():
        return f"Without centering, {held}."
    return "A constant gets no weight in this PCA."


def matrix_kind(data: Dataset) -> str | None:
    """Name the kind of symmetric matrix that the table is, or is one triangle of, if any."""
    size = len(data.features)
    if size != len(data.frame) or size < 3:
        return None
    cells = data.numbers.read(slice(None))
    cells = np.where(np.isnan(cells), cells.T, cells)
    variances = np.diag(cells)
    if not variances.any() and cells.min() == 0 < cells.max() and np.allclose(cells, cells.T):
        return "distance"
    if not np.all(variances > 0) or np.count_nonzero(cells) == size:
        return None
    sd = np.sqrt(variances)
    correlations = cells / sd / sd[:, None]
    # The margins allow for a matrix that was rounded for print.
    if not np.allclose(correlations, correlations.T, atol=1e-3) or abs(correlations).max() > 1.01:
        return None
    return "correlation" if np.allclose(variances, 1) else "covariance"


def correlation_matrix(context: CheckContext) -> Iterator[Finding]:
    if kind := matrix_kind(context.data):
        claim = f"This looks like a {kind} matrix, and PCA Lens needs the rows behind it."
        detail = (
            "The table is square and symmetric. Its rows are fitted as if they were observations, "
            "so these are not the components of the original data."
        )
        yield context.finding("correlation-matrix", (), claim, detail=detail, serious=True)


def constant(context: CheckContext) -> Iterator[Finding]:
    rows = context.rows
    data = context.data
    names = [rows.features[j] for j in np.flatnonzero(rows.moments.sd == 0)]
    names = [name for name in names if context.is_kept(name)]
    if not names:
        return
    claim = f"{context.names(names)} {'is' if len(names) == 1 else 'are'} constant"
    if len(rows.positions) < data.n_rows:
        as_read = data.numbers.frame[names]
        if (as_read.max() > as_read.min()).any():
            claim += " in the rows that are kept"
    detail = _part_of_a_constant(context, names)
    yield context.exclusion("constant", names, f"{claim}.", names, detail=detail)


def near_constant(context: CheckContext) -> Iterator[Finding]:
    """Find the columns that vary only in their last digit, as a total of rounded shares does."""
    rows, data = context.rows, context.data
    for j in np.flatnonzero(is_narrow(rows.moments.low, rows.moments.high)).tolist():
        name = rows.features[j]
        if not context.is_kept(name) or name in data.axis or name in suggested_roles(data):
            continue
        values = context.column(j)
        values = values[~np.isnan(values)]
        if len(values) >= _FEWEST_NEAR_CONSTANT and varies_by_rounding(np.unique(values)):
            claim = (
                f"{name} is almost constant: it runs only from {values.min():.8g} to "
                f"{values.max():.8g}."
            )
            detail = (
                "That may be rounding alone. Standardizing gives it as much variance as any "
                "other column."
            )
            yield context.exclusion("near-constant", [name], claim, [name], detail=detail)


def duplicate(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "copy"):
        times = "twice" if len(names) == 2 else f"{len(names)} times"
        claim = f"{context.names(names, 2)} are copies, so one measurement counts {times}."
        detail = f"They agree {_scope(context)}, up to scale and offset{_exactness(relation)}."
        yield context.exclusion("duplicate", names, claim, names[1:], detail=detail)


def linear_combination(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "equation"):
        weights = np.array(relation.weights)
        # A total is the one column whose sign differs from all the others, wherever it stands.
        lone = [
            k for k in range(len(names)) if np.sum(np.sign(weights) == np.sign(weights[k])) == 1
        ]
        k = lone[-1] if lone and np.isclose(abs(weights[lone[-1]]), 1) else len(names) - 1
        terms = [
            (-w / weights[k], name)
            for w, name in zip(weights, names, strict=True)
            if name != names[k]
        ]
        if relation.constant != 0:
            terms.append((relation.constant / weights[k], ""))
        equation = weighted_sum(terms[:_MOST_TERMS]) + (
            f" + {len(terms) - _MOST_TERMS} more terms" if (len(terms) > _MOST_TERMS) else ""
        )
        parts = context.names([name for name in names if name != names[k]], 2)
        claim = f"{names[k]} can be computed from {parts}."
        detail = (
            f"{names[k]} = {equation} {_scope(context)}{_exactness(relation)}. "
            "It adds no information there, but gives those columns extra weight."
        )
        yield context.exclusion("linear-combination", names, claim, [names[k]], detail=detail)


def constant_sum(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "sum"):
        handling = [step for step in context.recipe.pipeline if step.takes_compositions]
        # A log-ratio opens a sum among any of its columns. Dividing by the total does not.
        whole_row = len(names) == len(context.rows.features)
        handling = [step for step in handling if whole_row or step.takes_logs]
        if acted_on(handling, names) != set(names):
            total = number(relation.constant / relation.weights[-1])
            claim = f"{context.names(names, 2)} add up to {total}."
            detail = (
                f"That holds {_scope(context)}{_exactness(relation)}, so one must fall when "
                "another rises. Exclude one; for shares, the centered log-ratio is another way."
            )
            yield context.exclusion("constant-sum", names, claim, names[-1:], detail=detail)


def near_dependency(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "near"):
        r2 = f"{min(relation.r2, 0.99999):.5f}".rstrip("0")
        claim = f"{names[-1]} is almost determined by {context.names(names[:-1], 2)}."
        detail = f"Its R² on the other columns is {r2} or more, so it adds little that is new."
        yield context.exclusion("near-dependency", names, claim, names[-1:], detail=detail)


def low_rank(context: CheckContext) -> Iterator[Finding]:
    relations = _relations_among(context, context.kept)
    if _is_low_rank(context, relations):
        spare = sorted({j for relation in relations for j in _spare(relation)})
        names = [context.rows.features[j] for j in spare]
        claim = (
            f"{len(names):,} of the {len(context.kept):,} columns follow, exactly or almost, from "
            "the others."
        )
        detail = "That is normal for spectra and other smooth measurements."
        yield context.exclusion("low-rank", names, claim, names, detail=detail)


def wide(context: CheckContext) -> Iterator[Finding]:
    rows, columns = context.fitted.n_rows, len(context.fitted.columns)
    if columns >= rows:
        claim = f"The table is wide: {count(columns, 'column')} for {count(rows, 'row')}."
        detail = (
            "Its columns then always depend on each other, so only copies and a constant total "
            "are looked for."
        )
        yield context.finding("wide", (), claim, detail=detail)


def horseshoe(context: CheckContext) -> Iterator[Finding]:
    if context.fitted.curve():
        yield context.finding("horseshoe", (), "On PC1 and PC2, the rows lie along a curve.")
