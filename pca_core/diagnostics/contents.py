"""Checks on what single columns and cells hold."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pca_core.data.labels import ID, TIME
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import differenced, filled
from pca_core.inference.drift import drift
from pca_core.reading.roles import suggested_roles
from pca_core.wording import count, listing, percent

_AXIS_PER_OUTCOME = 5
# Losing this share of the rows is serious, even if the others keep their places.
_MANY_ROWS = 0.1
# A spreadsheet's days from 1927 to 2100, and Unix's seconds from 1990 to 2100.
_SERIAL_DATES = (("1899-12-30", "D", 10_000, 73_000), ("unix", "s", 6.3e8, 4.1e9))


def _fitted_as(context: CheckContext, role: str) -> list[str]:
    """The fitted columns that reading would set aside in this role."""
    roles = suggested_roles(context.data)
    names = (name for name in context.rows.features if roles.get(name) == role)
    return [name for name in names if name not in context.filtered_out]


def identifier(context: CheckContext) -> Iterator[Finding]:
    for name in _fitted_as(context, ID):
        message = (
            f"{name} looks like a row number or an ID, yet the PCA treats it as a measurement."
        )
        yield context.exclusion("identifier", [name], message, [name], serious=True)


def missing(context: CheckContext) -> Iterator[Finding]:
    rows = context.rows
    chosen = np.flatnonzero(rows.cleaned.chosen)
    lost = np.setdiff1d(chosen, rows.positions, assume_unique=True)
    if not len(lost):
        return
    gaps = np.isnan(rows.cleaned.raw(lost)).sum(axis=0)
    order = [j for j in np.argsort(-gaps, kind="stable") if gaps[j]]
    names = [rows.features[j] for j in order]
    lost_rows = context.data.frame.index[lost].tolist()
    costs = listing((f"{rows.features[j]} costs {count(int(gaps[j]), 'row')}" for j in order), 4)
    message = f"Missing values drop {len(lost):,} of {count(len(chosen), 'row')}: {costs}."
    serious = len(lost) >= _MANY_ROWS * len(chosen)
    mostly_empty = [rows.features[j] for j in order if 2 * gaps[j] > len(chosen)]
    if 0 < len(mostly_empty) < len(rows.features):
        yield context.exclusion("missing", names, message, mostly_empty, lost_rows, serious=serious)
    else:
        action = "Fill the missing values with the median"
        yield context.finding("missing", names, message, action, filled, lost_rows, serious=serious)


def trend(context: CheckContext) -> Iterator[Finding]:
    if not (found := drift(context.fitted)):
        return
    names, clock = found.columns, found.clock
    message = (
        f"Along {clock.name}, each row is close to the one before it in {context.names(names)}. "
        "Series that drift look correlated even when they are unrelated, and resampling cannot "
        "detect that."
    )
    if clock.repeats:
        message += " The times repeat, so keep the rows of one series before taking differences."
        yield context.finding("trend", names, message)
    else:
        fix = partial(differenced, order_by=clock.order_by)
        yield context.finding("trend", names, message, "Use differences", fix)


def outcomes(context: CheckContext) -> list[str]:
    """The few fitted columns that lie off the axis of all the others."""
    axis = context.data.axis
    off = [
        name
        for name in context.fitted.columns
        if name not in axis and name in context.data.numbers.position
    ]
    few_enough = len(off) * _AXIS_PER_OUTCOME <= len(context.rows.features) - len(off)
    return off if axis and few_enough else []


def outcome(context: CheckContext) -> Iterator[Finding]:
    numbering = _fitted_as(context, ID)
    if names := [name for name in outcomes(context) if name not in numbering]:
        fitted = context.fitted
        share = float(np.sum(fitted.vectors[pd.Index(fitted.columns).get_indexer(names), 0] ** 2))
        first, *_, last = context.data.axis
        one = len(names) == 1
        message = (
            f"{listing(names)} {'stands' if one else 'stand'} beside the ordered columns {first} "
            f"to {last}, as an outcome does, and {'holds' if one else 'hold'} {percent(share)} of "
            "PC1's squared weight. Left out of the fit, an outcome can color the plots."
        )
        yield context.exclusion("outcome", names, message, names)


def date(context: CheckContext) -> Iterator[Finding]:
    moments = context.rows.moments
    for name in _fitted_as(context, TIME):
        j = context.rows.features.index(name)
        span = [moments.low[j], moments.high[j]]
        what = "years, dates or times"
        for origin, unit, low, high in _SERIAL_DATES:
            if low <= span[0] and span[1] <= high:
                first, last = pd.to_datetime(span, unit=unit, origin=origin).date
                what = f"dates saved as serial numbers, from {first} to {last}"
        message = f"{name} seems to hold {what}, yet the PCA treats them as a measurement."
        yield context.exclusion("date", [name], message, [name], serious=True)
