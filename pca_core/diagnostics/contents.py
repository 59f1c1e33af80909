"""Checks on what single columns and cells hold."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pca_core.data.names import ID_NAME
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import differenced, filled
from pca_core.inference.drift import drifting_columns
from pca_core.numerics.arrays import Array
from pca_core.wording import count, listing, percent

_FEWEST_NAMED_IDS = 5
_FEWEST_COUNTED_ROWS = 8
# A counter may skip, but this share of its steps are its smallest.
_EVEN_STEPS = 0.7
_AXIS_PER_OUTCOME = 5
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|fecha|datetime|timestamp)s?($|[\W_]))|[a-z]Date")
# A spreadsheet's days from 1927 to 2100, and Unix's seconds from 1990 to 2100.
_SERIAL_DATES = (("1899-12-30", "D", 10_000, 73_000), ("unix", "s", 6.3e8, 4.1e9))


def _counts_evenly(context: CheckContext, j: int) -> bool:
    steps = np.diff(np.sort(context.column(j)))
    return bool(steps.min() > 0 and np.mean(steps == steps.min()) >= _EVEN_STEPS)


def _counters(context: CheckContext, whole: Array) -> list[int]:
    """The columns of whole numbers that count the rows, in any order. None in a table of ranks."""
    moments = context.rows.moments
    if moments.count < _FEWEST_COUNTED_ROWS:
        return []
    span = moments.high - moments.low + 1
    # Row numbers keep their gaps when rows are dropped, so the span is judged against all rows.
    spans_rows = (span >= moments.count) & (span <= context.data.n_rows)
    steps = np.diff(context.some, axis=0)
    in_order = np.all(steps > 0, axis=0) | np.all(steps < 0, axis=0)
    candidates = np.flatnonzero(whole & (spans_rows | in_order)).tolist()
    counters = [j for j in candidates if _counts_evenly(context, j)]
    shuffled = sum(not in_order[j] for j in counters)
    # A table has one shuffled row number at most, and something else to measure.
    only_counters = len(counters) == np.count_nonzero(moments.sd)
    return [] if shuffled > 1 or (shuffled and only_counters) else counters


def identifiers(context: CheckContext) -> list[int]:
    rows = context.rows
    some = context.some
    if rows.moments.count < _FEWEST_NAMED_IDS:
        return []
    whole = np.all(some == np.rint(some), axis=0) & (rows.moments.sd > 0)
    named = [j for j in np.flatnonzero(whole).tolist() if ID_NAME.search(rows.features[j])]
    found = sorted({*named, *_counters(context, whole)})
    names = rows.features
    return [
        j for j in found if names[j] not in context.filtered_out and not _DATE_NAME.search(names[j])
    ]


def identifier(context: CheckContext) -> Iterator[Finding]:
    for j in identifiers(context):
        name = context.rows.features[j]
        message = (
            f"{name} looks like a row number or an ID, yet the PCA treats it as a measurement."
        )
        yield context.exclusion("identifier", [name], message, [name])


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
    message = f"Gaps drop {len(lost):,} of {count(len(chosen), 'row')}: {costs}."
    mostly_empty = [rows.features[j] for j in order if 2 * gaps[j] > len(chosen)]
    if 0 < len(mostly_empty) < len(rows.features):
        yield context.exclusion("missing", names, message, mostly_empty, lost_rows)
    else:
        action = "Fill the gaps with the median"
        yield context.finding("missing", names, message, action, filled, lost_rows)


def trend(context: CheckContext) -> Iterator[Finding]:
    if names := drifting_columns(context.fitted):
        message = (
            f"Each row is close to the one before it in {context.names(names)}, as in a time "
            "series. Series that drift look correlated even when they are unrelated, and "
            "resampling cannot detect that."
        )
        yield context.finding("trend", names, message, "Use differences", differenced)


def outcomes(context: CheckContext) -> list[str]:
    """The few fitted columns that lie off the axis of all the others."""
    axis = context.data.axis
    off = [
        name
        for name in context.fitted.columns
        if name not in axis and name in context.data.numbers.place
    ]
    few_enough = len(off) * _AXIS_PER_OUTCOME <= len(context.rows.features) - len(off)
    return off if axis and few_enough else []


def outcome(context: CheckContext) -> Iterator[Finding]:
    numbering = (
        {context.rows.features[j] for j in identifiers(context)} if outcomes(context) else set()
    )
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


def serial_dates(context: CheckContext) -> Iterator[Finding]:
    moments = context.rows.moments
    for j, name in enumerate(context.rows.features):
        if not _DATE_NAME.search(name) or name in context.filtered_out:
            continue
        for origin, unit, low, high in _SERIAL_DATES:
            if low <= moments.low[j] and moments.high[j] <= high:
                first, last = pd.to_datetime(
                    [moments.low[j], moments.high[j]], unit=unit, origin=origin
                ).date
                message = (
                    f"{name} holds dates saved as serial numbers, from {first} to {last}, yet the "
                    "PCA treats them as a measurement."
                )
                yield context.exclusion("date", [name], message, [name])
