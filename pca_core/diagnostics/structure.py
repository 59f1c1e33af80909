"""Checks on how the columns relate to each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.relations import Relation, find_relations
from pca_core.errors import InputError
from pca_core.fitting.skewness import acted_on
from pca_core.fitting.stages import Stage, prepare
from pca_core.steps.recipe import choosing
from pca_core.wording import count, number, percent, weighted_sum

_MOST_TERMS = 12


def _measured_rows(context: CheckContext) -> Stage:
    """A filled gap breaks an exact relation, so use the complete rows if there are enough."""
    try:
        complete = prepare(context.data, choosing(context.recipe, keeps_missing=False))
    except InputError:
        return context.rows
    enough = len(complete.positions) >= min(
        2 * len(complete.features) + 5, len(context.rows.positions)
    )
    return complete if enough else context.rows


@cached(8)
def _all_relations(context: CheckContext) -> list[Relation]:
    return find_relations(_measured_rows(context))


def _spare(relation: Relation) -> tuple[int, ...]:
    return relation.columns[1:] if relation.kind == "copy" else relation.columns[-1:]


def _is_low_rank(context: CheckContext) -> bool:
    relations = _all_relations(context)
    return len(relations) > 2 and 2 * sum(len(_spare(r)) for r in relations) > len(
        context.rows.features
    )


def _relations(context: CheckContext, kind: str) -> Iterator[tuple[Relation, list[str]]]:
    if not _is_low_rank(context):
        for relation in _all_relations(context):
            names = [context.rows.features[j] for j in relation.columns]
            if not context.filtered_out.isdisjoint(names):
                continue
            weights = np.array(relation.weights)
            is_sum = relation.constant != 0 and np.allclose(
                weights, weights[-1:], rtol=1e-6, atol=0
            )
            # Two shares, or two one-hot columns, are also copies of each other.
            if (
                relation.kind == "copy"
                and len(names) == 2
                and (pair := _pair_sum(context, relation))
            ):
                relation = pair
                is_sum = True
            if ("sum" if is_sum else relation.kind) == kind:
                yield relation, names


def _pair_sum(context: CheckContext, copy: Relation) -> Relation | None:
    totals = _measured_rows(context).take(slice(1_000))[:, list(copy.columns)].sum(axis=1)
    for constant in (1, 100):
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
    places = pd.Index(fitted.columns).get_indexer(names)
    if (places < 0).any():
        return "A constant says nothing about any row."
    share = percent(float(np.sum(fitted.vectors[places, 0] ** 2)))
    subject_words = "it holds" if len(names) == 1 else "they hold"
    held = f"{subject_words} {share} of PC1's squared weight"
    moments = fitted.moments
    if moments.sd[places].any():
        return f"The recipe's steps mix in the other columns, and so {held}."
    if not fitted.recipe.center and moments.mean[places].any():
        return f"Without centering, {held}."
    return "A constant gets no weight in this PCA."


def constant(context: CheckContext) -> Iterator[Finding]:
    rows = context.rows
    data = context.data
    names = [rows.features[j] for j in np.flatnonzero(rows.moments.sd == 0)]
    names = [name for name in names if name not in context.filtered_out]
    if not names:
        return
    claim = f"{context.names(names)} {'is' if len(names) == 1 else 'are'} constant"
    if len(rows.positions) < data.n_rows:
        as_read = data.numbers.frame[names]
        if (as_read.max() > as_read.min()).any():
            claim += " in the rows that are left once others are dropped"
    message = f"{claim}. {_part_of_a_constant(context, names)}"
    yield context.exclusion("constant", names, message, names)


def duplicate(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "copy"):
        message = (
            f"{context.names(names)} are copies of each other {_scope(context)}, up to scale and "
            f"offset{_exactness(relation)}. One measurement counts "
            f"{'twice' if len(names) == 2 else f'{len(names)} times'}."
        )
        yield context.exclusion("duplicate", names, message, names[1:])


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
        message = (
            f"{names[k]} = {equation} {_scope(context)}{_exactness(relation)}. "
            "It adds no information there, but gives those columns extra weight."
        )
        yield context.exclusion("linear-combination", names, message, [names[k]])


def constant_sum(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "sum"):
        handling = [step for step in context.recipe.pipeline if step.takes_compositions]
        # A log-ratio opens a sum among any of its columns. Dividing by the total does not.
        whole_row = len(names) == len(context.rows.features)
        handling = [step for step in handling if whole_row or step.takes_logs]
        if acted_on(handling, names) != set(names):
            message = (
                f"{context.names(names)} add up to "
                f"{number(relation.constant / relation.weights[-1])} "
                f"{_scope(context)}{_exactness(relation)}, so one must fall when "
                "another rises. Exclude one; for shares, the centered log-ratio is another way."
            )
            yield context.exclusion("constant-sum", names, message, names[-1:])


def near_dependency(context: CheckContext) -> Iterator[Finding]:
    for relation, names in _relations(context, "near"):
        r2 = f"{min(relation.r2, 0.99999):.5f}".rstrip("0")
        message = (
            f"{names[-1]} is almost determined by {context.names(names[:-1])} (R² of {r2} or "
            "more), so it adds little that is new."
        )
        yield context.exclusion("near-dependency", names, message, names[-1:])


def low_rank(context: CheckContext) -> Iterator[Finding]:
    if _is_low_rank(context):
        columns = context.rows.features
        names = [
            columns[j] for j in sorted({j for r in _all_relations(context) for j in _spare(r)})
        ]
        message = (
            f"The table is low-rank: {len(names):,} of its {len(columns):,} columns follow, "
            "exactly or almost, from the others. That is normal for spectra and other smooth "
            "measurements."
        )
        yield context.exclusion("low-rank", names, message, names)


def wide(context: CheckContext) -> Iterator[Finding]:
    rows, columns = context.fitted.n_rows, len(context.fitted.columns)
    if columns >= rows:
        message = (
            f"The table is wide: {count(columns, 'column')} for {count(rows, 'row')}. Its columns "
            "then always depend on each other, so only copies and a constant total are looked "
            "for."
        )
        yield context.finding("wide", (), message)


def horseshoe(context: CheckContext) -> Iterator[Finding]:
    if context.fitted.curve():
        message = (
            "PC2 is a curve of PC1, and no second pattern. The rows lie along one gradient, which "
            "the PCA bends into a horseshoe: read their order along it, and do not take its two "
            "tips for alike."
        )
        yield context.finding("horseshoe", (), message)
