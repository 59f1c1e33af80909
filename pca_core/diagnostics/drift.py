"""The check for rows that follow one another, as a time series' rows do."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pca_core.dataset import evenly, label_text
from pca_core.diagnostics.contents import identifiers
from pca_core.diagnostics.finding import Finding, Subject
from pca_core.moments import Array


def _same_group(subject: Subject, positions: Array, lag: int) -> Array:
    """Pairs of rows that no label sets apart, where the table is sorted by that label."""
    same = np.ones(len(positions) - lag, bool)
    for label in subject.data.labels[:10]:
        groups = pd.factorize(label_text(subject.data, label).iloc[positions])[0]
        if np.count_nonzero(np.diff(groups)) == groups.max() and groups.max() < len(groups) / 6:
            narrower = same & (groups[lag:] == groups[:-lag])
            same = narrower if narrower.sum() >= 10 else same
    return same


def trend(subject: Subject) -> Iterator[Finding]:
    """A drifting series moves farther in four steps than in one. Rows sorted by group do not."""
    rows = subject.rows
    if subject.recipe.difference != "none" or rows.moments.count < 20:
        return
    usable = rows.moments.sd > 0
    usable[identifiers(subject)] = False
    some = np.flatnonzero(usable)[evenly(int(usable.sum()), 500)]
    first = slice(max(2_000_000 // len(rows.columns), 100))
    z = ((rows.take(first) - rows.moments.mean)[:, some]) / rows.moments.sd[some]
    near, far = (
        np.quantile(
            np.abs(z[lag:] - z[:-lag])[_same_group(subject, rows.positions[first], lag)],
            0.6,
            axis=0,
        )
        for lag in (1, 4)
    )
    jitter = np.mean(np.diff(z, axis=0) ** 2, axis=0) / 2
    time = np.linspace(-1, 1, len(z))
    off_line = z.var(axis=0) - (time @ z / len(z)) ** 2 / time.var()
    drifting = (jitter < 0.3) & (
        (far > 1.4 * near) | ((off_line < 1.2 * jitter) & (z.var(axis=0) > 3 * jitter))
    )
    if drifting.sum() >= max(0.3 * len(some), min(2, len(some)), 1):
        names = [rows.columns[j] for j in some[drifting]]
        message = (
            f"Each row is close to the one before it in {subject.names(names)}, as in a time "
            "series. Series that drift look correlated even when they are unrelated, and "
            "resampling cannot detect that."
        )
        yield subject.finding(
            "trend", names, message, "Use differences", lambda r: r.replace(difference="difference")
        )
