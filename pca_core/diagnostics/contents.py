"""Checks on what single columns and rows hold."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pca_core.data.labels import ID, TIME
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import differenced, filled, without_rows
from pca_core.fitting.stages import prepare
from pca_core.inference.drift import drift
from pca_core.numerics.arrays import Array, block_slices
from pca_core.reading.roles import outcomes_among, possible_role, suggested_roles
from pca_core.steps.recipe import choosing
from pca_core.wording import count, listing, percent

# Losing this share of the rows is serious, even if the picture of the others stays as it is.
_MANY_ROWS = 0.1
# A row is expected to have the columns that at most this share of the rows lacks.
_SELDOM_MISSING = 0.25
# In a narrow table, a row that lacks half of its values lacks only a few, as happens by chance.
_FEWEST_MISSING = 5
# A spreadsheet's days from 1927 to 2100, and Unix's seconds from 1990 to 2100.
_SERIAL_DATES = (("1899-12-30", "D", 10_000, 73_000), ("unix", "s", 6.3e8, 4.1e9))


def _fitted_as(context: CheckContext, role: str) -> list[str]:
    """Return the fitted columns that reading would set aside in this role."""
    features, sd = context.rows.features, context.rows.moments.sd
    names = [name for name, each in suggested_roles(context.data).items() if each == role]
    # A constant has no weight, whatever it stands for.
    return [name for name in names if context.is_kept(name) and sd[features.index(name)] > 0]


def _leading_columns(context: CheckContext) -> dict[str, str]:
    """Map the columns that lead PC1, PC2 or the unscaled table to the words that say so."""
    fitted, rows = context.fitted, context.rows
    leading = {rows.features[rows.moments.sd.argmax()]: "the largest variance as measured"}
    for k in reversed(range(fitted.rank_within(2))):
        name = fitted.columns[np.abs(fitted.vectors[:, k]).argmax()]
        leading[name] = f"the largest weight in PC{k + 1}"
    return leading


def _questions(context: CheckContext, role: str, code: str, noun: str) -> Iterator[Finding]:
    """Ask about each leading column whose values alone suggest this role."""
    features, known = context.rows.features, suggested_roles(context.data)
    for name, lead in _leading_columns(context).items():
        if name in known or name in context.data.axis or not context.is_kept(name):
            continue
        values = context.some[:, features.index(name)]
        # The other columns can only rule a role out, and a wide table has many to copy and rank.
        if possible_role(name, values, np.empty((len(values), 0))) != role:
            continue
        others = [j for j, other in enumerate(features) if other != name and other not in known]
        if possible_role(name, values, context.some[:, others]) == role:
            claim = f"Is {name} {noun}? It has {lead}."
            detail = (
                "Its values are whole numbers that mostly rise down the file. "
                "If it is a measurement, keep it."
            )
            yield context.exclusion(code, [name], claim, [name], detail=detail, serious=True)


def identifier(context: CheckContext) -> Iterator[Finding]:
    for name in _fitted_as(context, ID):
        claim = f"{name} looks like a row number or an ID, yet is fitted as a measurement."
        yield context.exclusion("identifier", [name], claim, [name], serious=True)
    yield from _questions(context, ID, "identifier", "an ID or a counter")


def date(context: CheckContext) -> Iterator[Finding]:
    moments = context.rows.moments
    for name in _fitted_as(context, TIME):
        j = context.rows.features.index(name)
        span = [moments.low[j], moments.high[j]]
        claim = f"{name} looks like a year, a date or a time, yet is fitted as a measurement."
        detail = ""
        for origin, unit, low, high in _SERIAL_DATES:
            if low <= span[0] and span[1] <= high:
                first, last = pd.to_datetime(span, unit=unit, origin=origin).date
                detail = f"Read as serial numbers, its dates run from {first} to {last}."
        yield context.exclusion("date", [name], claim, [name], detail=detail, serious=True)
    yield from _questions(context, TIME, "date", "a date or a time")


def _missing_by_row(context: CheckContext) -> tuple[Array, int]:
    """Return each fitted row's number of missing values, and the number of columns looked at.

    They are the fitted columns, and those that most rows have: one failed sample can be the very
    reason why a column was left out.
    """
    table, limit = context.rows.cleaned, context.recipe.max_missing
    if limit is not None and limit < _SELDOM_MISSING:
        wider = context.recipe.replace(max_missing=_SELDOM_MISSING)
        table = prepare(context.data, choosing(wider, keeps_missing=True)).cleaned
    positions, n_columns = context.rows.positions, len(table.features)
    blocks = (table.raw(positions[block]) for block in block_slices(len(positions), n_columns))
    return np.concatenate([np.isnan(values).sum(axis=1) for values in blocks]), n_columns


def sparse_row(context: CheckContext) -> Iterator[Finding]:
    """Find the fitted rows that have fewer than half as many values as the median row."""
    if not (context.data.numbers.n_missing.any() or context.recipe.missing_codes):
        return
    n_missing, n_columns = _missing_by_row(context)
    usual = float(np.median(n_missing))
    is_sparse = 2 * (n_columns - n_missing) < n_columns - usual
    is_sparse &= n_missing - usual >= _FEWEST_MISSING
    if not is_sparse.any():
        return
    rows = context.rows.index[is_sparse].tolist()
    if len(rows) == 1:
        named = f"row {rows[0]}"
        claim = f"Row {rows[0]} has far more missing values than the others."
        lacks = f"It lacks {n_missing[is_sparse][0]:,}"
    else:
        named = f"rows {listing(rows)}"
        claim = f"Rows {listing(rows, 2)} have far more missing values than the others."
        lacks = f"Each lacks at least {n_missing[is_sparse].min():,}"
    detail = (
        f"{lacks} of {count(n_columns, 'value')}, and the median row lacks {usual:,.0f}. Those "
        "cells must be filled, or their columns left out for every row."
    )
    fix = without_rows(rows)
    yield context.finding(
        "sparse-row", (), claim, f"Exclude {named}", fix, rows, detail=detail, serious=True
    )


def missing(context: CheckContext) -> Iterator[Finding]:
    rows = context.rows
    chosen = np.flatnonzero(rows.cleaned.chosen)
    lost = np.setdiff1d(chosen, rows.positions, assume_unique=True)
    if not len(lost):
        return
    by_column = np.isnan(rows.cleaned.raw(lost)).sum(axis=0)
    order = np.argsort(-by_column, kind="stable")[: np.count_nonzero(by_column)]
    n_missing = {rows.features[j]: int(by_column[j]) for j in order}
    names, lost_rows = list(n_missing), context.data.frame.index[lost].tolist()
    claim = f"Missing values drop {len(lost):,} of {count(len(chosen), 'row')}."
    where = listing((f"{name} ({count(n, 'row')})" for name, n in n_missing.items()), 4)
    detail = f"They are in {where}."
    serious = len(lost) >= _MANY_ROWS * len(chosen)
    mostly_empty = [name for name, n in n_missing.items() if 2 * n > len(chosen)]
    if 0 < len(mostly_empty) < len(rows.features):
        yield context.exclusion(
            "missing", names, claim, mostly_empty, lost_rows, detail=detail, serious=serious
        )
    else:
        action = "Fill the missing values with the median"
        yield context.finding(
            "missing", names, claim, action, filled, lost_rows, detail=detail, serious=serious
        )


def trend(context: CheckContext) -> Iterator[Finding]:
    if not (found := drift(context.fitted)):
        return
    names, clock = found.columns, found.clock
    claim = f"{context.names(names, 2)} {'drift' if names[1:] else 'drifts'} along {clock.name}."
    detail = (
        "Each row is close to the one before it. Series that drift look correlated even when "
        "they are unrelated, and resampling cannot detect that."
    )
    if clock.repeats:
        detail += " The times repeat, so keep the rows of one series before taking differences."
        yield context.finding("trend", names, claim, detail=detail)
    else:
        fix = partial(differenced, order_by=clock.order_by)
        yield context.finding("trend", names, claim, "Use differences", fix, detail=detail)


def outcomes(context: CheckContext) -> list[str]:
    """Return the outcomes that are still columns of the fit after its steps."""
    beside = outcomes_among(context.data, context.rows.features)
    return [name for name in beside if name in context.fitted.columns]


def outcome(context: CheckContext) -> Iterator[Finding]:
    identifiers = _fitted_as(context, ID)
    if names := [name for name in outcomes(context) if name not in identifiers]:
        fitted = context.fitted
        share = float(np.sum(fitted.vectors[pd.Index(fitted.columns).get_indexer(names), 0] ** 2))
        first, *_, last = context.data.axis
        looks, holds = (
            ("look like outcomes", "They hold")
            if names[1:]
            else ("looks like an outcome", "It holds")
        )
        claim = f"{listing(names, 2)} {looks}, fitted beside the ordered columns {first} to {last}."
        detail = (
            f"{holds} {percent(share)} of PC1's squared weight. Left out of the fit, an outcome "
            "can color the plots."
        )
        yield context.exclusion("outcome", names, claim, names, detail=detail)
