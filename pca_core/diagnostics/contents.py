"""Checks on what single columns and cells hold."""

import re
from collections.abc import Iterator

import numpy as np

from pca_core.choices import TRANSFORMS
from pca_core.dataset import evenly, values
from pca_core.diagnostics.finding import Finding, Subject, as_missing, transformed, without_rows
from pca_core.moments import Array, column_norms
from pca_core.recipe import transforms_of
from pca_core.rowsteps import blank_codes
from pca_core.selection import choose_rows
from pca_core.wording import count, listing, number, percent

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|serial|unnamed: 0)$|^(index|key|row|no\.?|nr\.?|#)$|^id_)|[a-z]I[Dd]$"
)
_NINES = np.array([*(10.0**n - 1 for n in range(1, 8)), 99.9, 999.9, 9999.9, 99.99, 999.99])
_USUAL = np.append(_NINES, [998, 888, 8888, 777])
CODES = np.concatenate([_USUAL, -_USUAL, [-1, -9.99, -32768, 65535, 999.25, -999.25]])


def _column(subject: Subject, j: int) -> Array:
    rows = subject.rows
    return blank_codes(
        values(subject.data, rows.positions, rows.places[[j]]), rows.recipe, [rows.columns[j]]
    )[:, 0]


def identifiers(subject: Subject) -> list[int]:
    some, moments = subject.some, subject.rows.moments
    if moments.count < 5:
        return []
    whole = np.all(some == np.rint(some), axis=0) & (moments.sd > 0)
    span = moments.high - moments.low + 1
    # Row numbers keep their gaps when rows are dropped, so the span is judged against all rows.
    counts_rows = (
        whole & (span >= moments.count) & (span <= subject.data.n_rows) & (moments.count >= 8)
    )
    steps = np.diff(some, axis=0)
    ordered = whole & (moments.count >= 8) & (np.all(steps > 0, axis=0) | np.all(steps < 0, axis=0))
    found = []
    for j in np.flatnonzero(whole).tolist():
        if _ID_NAME.search(subject.rows.columns[j]):
            found.append(j)
        elif counts_rows[j] or ordered[j]:
            gaps = np.diff(np.sort(_column(subject, j)))
            if gaps.min() > 0 and np.mean(gaps == gaps.min()) >= 0.7:
                found.append(j)
    return found


def identifier(subject: Subject) -> Iterator[Finding]:
    for j in identifiers(subject):
        name = subject.rows.columns[j]
        message = (
            f"{name} looks like a row number or an ID, yet the PCA treats it as a measurement."
        )
        yield subject.exclusion("identifier", [name], message, [name])


def _is_code(code: float, column: Array, least: int) -> bool:
    """Whether a value stands apart from its column in the way that a missing-value code does."""
    times, rest = int(np.sum(column == code)), column[~np.isnan(column) & (column != code)]
    rest = rest[~np.isin(rest, CODES[np.abs(CODES) >= max(abs(code) / 2, 99)])]
    if not times or len(rest) < 4:
        return False
    low, high = rest.min(), rest.max()
    levels, frequencies = np.unique(rest[evenly(len(rest), 20_000)], return_counts=True)
    apart = max(code - high, low - code)
    if abs(code) >= 700:
        piled = times >= 3 and times / len(rest) > 5 * frequencies.max() / frequencies.sum()
        return bool((apart > high - low and times >= least - 1) or code < 0 <= low or piled)
    if len(levels) < 3:
        return False
    if code < 0 <= low:
        whole_steps = code == -1 and low == 0 and np.all(levels == np.rint(levels))
        return bool(times >= least and not whole_steps) or bool(
            code <= -9 and -code > (high - low) / 10
        )
    # A count with a long tail can reach 9 or 99 by chance, but its second highest value is rare.
    return bool(times >= least + 1 and apart >= high - low) or bool(
        apart > 5 * (high - low) and times >= least
    )


def _sentinels(subject: Subject) -> dict[float, list[int]]:
    def find() -> dict[float, list[int]]:
        moments, found = subject.rows.moments, dict[float, list[int]]()
        large = CODES[np.abs(CODES) >= 700]
        piled = np.isin(subject.some, large).sum(axis=0) >= 3
        least = 3 if len(moments.low) > 200 else 1
        for j in np.flatnonzero(
            np.isin(moments.low, CODES) | np.isin(moments.high, CODES) | piled
        ).tolist():
            column = _column(subject, j)
            for code in np.unique(column[np.isin(column, CODES)]).tolist():
                if _is_code(code, column, least + (code == -1)):
                    found.setdefault(code, []).append(j)
        return found

    return subject.data._results.get(("sentinels", subject.rows.recipe), find)


def sentinel(subject: Subject) -> Iterator[Finding]:
    for code, places in _sentinels(subject).items():
        names = [subject.rows.columns[j] for j in places]
        hits = np.array([_column(subject, j) == code for j in places])
        rows = subject.rows.index[hits.any(axis=0)].tolist()
        message = (
            f"{code:.10g} appears {count(int(hits.sum()), 'time')} in {subject.names(names)} "
            f"(row{'s' * (len(rows) > 1)} {listing(rows)}). It looks like a code for a missing "
            "value, yet counts as a number."
        )
        fix = as_missing(subject.data.features, {name: [code] for name in names})
        yield subject.finding(
            "sentinel", names, message, f"Treat {code:.10g} as missing", fix, rows
        )


def outlier(subject: Subject) -> Iterator[Finding]:
    fitted = subject.fitted
    if fitted.n_rows < 8:
        return
    size, seen = min(fitted.rank, 3), set[int]()
    scores = fitted._scores(size) / fitted._sd[:size]
    coded = {subject.rows.columns[j] for places in _sentinels(subject).values() for j in places}
    for k, score in enumerate(scores.T):
        distance, shares = (
            np.abs(score - np.median(score)),
            (score - score.mean()) ** 2 / (len(score) - 1),
        )
        # 7 robust standard deviations: 1.4826 turns a median deviation into one.
        far = (distance > 7 * 1.4826 * np.median(distance)) & (shares >= 0.05)
        at = [i for i in np.flatnonzero(far)[np.argsort(-shares[far])].tolist() if i not in seen]
        if not at or len(at) > max(fitted.n_rows // 20, 1) or shares[at].sum() < 0.25:
            continue
        seen.update(at)
        pulls = np.abs(fitted._scaled(fitted._rows.take(np.array(at))) * fitted._vectors[:, k])
        culprits, positions = pulls.argmax(axis=1), fitted._rows.positions[at]
        cells = fitted._rows.complete(positions)[np.arange(len(at)), culprits]
        names, rows = [fitted.columns[j] for j in culprits], fitted._rows.index[at].tolist()
        if set(names) <= coded and np.isin(cells, CODES).all():
            continue
        usual = np.median(subject.rows.fill(subject.some[:2_000])[:, culprits[0]])
        who = f"Row {rows[0]} alone makes" if len(rows) == 1 else f"Rows {listing(rows)} make"
        message = (
            f"{who} {percent(min(shares[at].sum(), 1))} of PC{k + 1}. The cell that pulls most is "
            f"{names[0]} = {number(cells[0])} in row {rows[0]}, where {number(usual)} is typical."
        )
        yield subject.finding(
            "outlier",
            list(dict.fromkeys(names)),
            message,
            f"Exclude row{'s' * (len(rows) > 1)} {listing(rows)}",
            without_rows(rows),
            rows,
        )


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
        fix = subject.exclusion("missing", names, message, mostly_empty)
        yield subject.finding("missing", names, message, fix.action, fix.fix, lost_rows)
    else:
        action = "Fill the gaps with the median"
        yield subject.finding(
            "missing", names, message, action, lambda r: r.replace(missing="median"), lost_rows
        )


def dominant_scale(subject: Subject) -> Iterator[Finding]:
    fitted = subject.fitted
    shares, spreads = fitted._vectors[:, 0] ** 2, column_norms(fitted._scaled.centered_factor)
    j = int(shares.argmax())
    others = np.delete(spreads, j)
    if (
        others.any()
        and shares[j] > 0.5
        and (ratio := spreads[j] / np.median(others[others > 0])) >= 2
    ):
        message = (
            f"{fitted.columns[j]} holds {percent(shares[j])} of PC1 because its numbers spread "
            f"{number(ratio, 2)} times as wide as a typical column's. Other units would give "
            "another PC1."
        )
        yield subject.finding(
            "dominant-scale",
            [fitted.columns[j]],
            message,
            "Standardize",
            lambda r: r.replace(scale="standard"),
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
            "largest values outweigh all the others."
        )
        action = (
            f"Take the {TRANSFORMS[transform].label} of "
            f"{'all columns' if everything else subject.names(names)}"
        )
        yield subject.finding(
            "skew", names, message, action, transformed(subject.data.features, chosen, transform)
        )
