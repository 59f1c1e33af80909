"""Checks on what single columns and cells hold."""

import re
from collections.abc import Iterator

import numpy as np

from pca_core.diagnostics.finding import Finding, Subject, transformed
from pca_core.fitting.selection import choose_rows
from pca_core.numerics.moments import Array
from pca_core.steps.choices import TRANSFORMS
from pca_core.steps.recipe import transforms_of
from pca_core.uncertainty.drift import drifting_columns
from pca_core.wording import count, listing

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|serial|unnamed: 0)$|^(index|key|row|no\.?|nr\.?|#)$|^id_)|[a-z]I[Dd]$"
)
_FEWEST_NAMED_IDS = 5
_FEWEST_COUNTED_ROWS = 8
# A counter may skip, but this share of its steps are its smallest.
_EVEN_STEPS = 0.7


def _counts_evenly(subject: Subject, j: int) -> bool:
    steps = np.diff(np.sort(subject.column(j)))
    return bool(steps.min() > 0 and np.mean(steps == steps.min()) >= _EVEN_STEPS)


def _counters(subject: Subject, whole: Array) -> list[int]:
    """The columns of whole numbers that count the rows, in any order. None in a table of ranks."""
    moments = subject.rows.moments
    if moments.count < _FEWEST_COUNTED_ROWS:
        return []
    span = moments.high - moments.low + 1
    # Row numbers keep their gaps when rows are dropped, so the span is judged against all rows.
    spans_rows = (span >= moments.count) & (span <= subject.data.n_rows)
    steps = np.diff(subject.some, axis=0)
    in_order = np.all(steps > 0, axis=0) | np.all(steps < 0, axis=0)
    candidates = np.flatnonzero(whole & (spans_rows | in_order)).tolist()
    counters = [j for j in candidates if _counts_evenly(subject, j)]
    shuffled = sum(not in_order[j] for j in counters)
    # A table has one shuffled row number at most, and something else to measure.
    only_counters = len(counters) == np.count_nonzero(moments.sd)
    return [] if shuffled > 1 or (shuffled and only_counters) else counters


def identifiers(subject: Subject) -> list[int]:
    rows, some = subject.rows, subject.some
    if rows.moments.count < _FEWEST_NAMED_IDS:
        return []
    whole = np.all(some == np.rint(some), axis=0) & (rows.moments.sd > 0)
    named = [j for j in np.flatnonzero(whole).tolist() if _ID_NAME.search(rows.columns[j])]
    return sorted({*named, *_counters(subject, whole)})


def identifier(subject: Subject) -> Iterator[Finding]:
    for j in identifiers(subject):
        name = subject.rows.columns[j]
        message = (
            f"{name} looks like a row number or an ID, yet the PCA treats it as a measurement."
        )
        yield subject.exclusion("identifier", [name], message, [name])


def missing(subject: Subject) -> Iterator[Finding]:
    rows, chosen = subject.rows, np.flatnonzero(choose_rows(subject.data, subject.recipe))
    lost = np.setdiff1d(chosen, rows.positions, assume_unique=True)
    if not len(lost):
        return
    gaps = np.isnan(rows.raw(lost)).sum(axis=0)
    order = [j for j in np.argsort(-gaps, kind="stable") if gaps[j]]
    names, lost_rows = [rows.columns[j] for j in order], subject.data.frame.index[lost].tolist()
    costs = listing((f"{rows.columns[j]} costs {count(int(gaps[j]), 'row')}" for j in order), 4)
    message = f"Gaps drop {len(lost):,} of {count(len(chosen), 'row')}: {costs}."
    mostly_empty = [rows.columns[j] for j in order if 2 * gaps[j] > len(chosen)]
    if 0 < len(mostly_empty) < len(rows.columns):
        yield subject.exclusion("missing", names, message, mostly_empty, lost_rows)
    else:
        action = "Fill the gaps with the median"
        yield subject.finding(
            "missing", names, message, action, lambda r: r.replace(missing="median"), lost_rows
        )


def skew(subject: Subject) -> Iterator[Finding]:
    rows, recipe = subject.rows, subject.recipe
    if recipe.difference != "none" or rows.moments.count < 10:
        return
    ordered = np.sort(np.where(subject.some > 0, subject.some, np.nan), axis=0)
    present = (ordered > 0).sum(axis=0)
    places = (np.outer([0.01, 0.5, 0.9, 0.99], np.maximum(present - 1, 0))).astype(int)
    bottom, middle, upper, top = np.take_along_axis(ordered, places, axis=0)
    # Quantiles, so that one typo or code does not make a column look skewed.
    skewed = (
        (rows.moments.low >= 0) & (present >= 10) & (top / 50 >= bottom) & (upper / 3 >= middle)
    )
    skewed &= np.array(transforms_of(recipe, rows.columns)) == "none"
    if skewed.any():
        names = [rows.columns[j] for j in np.flatnonzero(skewed)]
        # Very many columns are of one kind, such as genes, and must stay on one scale.
        size = len(rows.columns)
        alike = size >= 200 or len(names) > size / (10 if size >= 50 else 2)
        everything = alike and rows.moments.low.min() >= 0
        chosen = rows.columns if everything else names
        # With zeros there is no log, and log(1 + x) does nothing to values far below 1.
        with_zeros = "log1p" if np.median(upper[skewed]) > 3 else "sqrt"
        transform = "log" if rows.moments.low[skewed | everything].min() > 0 else with_zeros
        message = (
            f"{subject.names(names)} span{'s' * (len(names) == 1)} orders of magnitude, so the few "
            "largest values count for far more than the others."
        )
        action = (
            f"Take the {TRANSFORMS[transform].label} of "
            f"{'all columns' if everything else subject.names(names)}"
        )
        yield subject.finding(
            "skew", names, message, action, transformed(subject.data.features, chosen, transform)
        )


def trend(subject: Subject) -> Iterator[Finding]:
    if names := drifting_columns(subject.fitted):
        message = (
            f"Each row is close to the one before it in {subject.names(names)}, as in a time "
            "series. Series that drift look correlated even when they are unrelated, and "
            "resampling cannot detect that."
        )
        yield subject.finding(
            "trend", names, message, "Use differences", lambda r: r.replace(difference="difference")
        )
