"""The check for numbers that stand for a missing value, such as -999."""

from collections.abc import Iterator

import numpy as np

from pca_core.data.cache import cached
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import as_missing
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.wording import count, listing

_NINES = np.array([*(10.0**n - 1 for n in range(1, 8)), 99.9, 999.9, 9999.9, 99.99, 999.99])
_USUAL = np.append(_NINES, [998, 888, 8888, 777])
_WRITTEN = np.concatenate([_USUAL, -_USUAL, [-1, -9.99, -32768, 65535, 999.25, -999.25]])
# Each code as it is stored, also in a 32-bit column, and as it is written.
_CODES = {float(kind(code)): float(code) for kind in (np.float32, float) for code in _WRITTEN}
_STORED = np.array(list(_CODES))
# From this size on, a code is unlikely to be a true value that several rows share.
_LARGE = 700
# With more columns than this, some single cell looks like a code by chance.
_MANY_COLUMNS = 200
_PILE = 3


def _is_large_code(code: float, times: int, rest: Array, least: int) -> bool:
    low, high = rest.min(), rest.max()
    frequencies = np.unique(rest[sample_rows(len(rest), 20_000)], return_counts=True)[1]
    far = max(code - high, low - code) > high - low and times >= least - 1
    piled = times >= _PILE and times / len(rest) > 5 * frequencies.max() / frequencies.sum()
    return bool(far or code < 0 <= low or piled)


def _is_small_code(code: float, times: int, rest: Array, least: int) -> bool:
    low, high = rest.min(), rest.max()
    levels = np.unique(rest[sample_rows(len(rest), 20_000)])
    if len(levels) < 3:
        return False
    if code < 0 <= low:
        next_whole_step = code == -1 and low == 0 and np.all(levels == np.rint(levels))
        far_below = code <= -9 and -code > (high - low) / 10
        return bool((times >= least and not next_whole_step) or far_below)
    # A count with a long tail can reach 9 or 99 by chance, but its second highest value is rare.
    apart = max(code - high, low - code)
    repeated = times > least and apart >= high - low
    return bool(repeated or (times >= least and apart > 5 * (high - low)))


def _is_code(code: float, column: Array, least: int) -> bool:
    """Whether a value stands apart from its column in the way that a missing-value code does."""
    times = int(np.sum(column == code))
    other_codes = _STORED[np.abs(_STORED) >= max(abs(code) / 2, 99)]
    rest = column[~np.isnan(column) & (column != code) & ~np.isin(column, other_codes)]
    if len(rest) < 4:
        return False
    judge = _is_large_code if abs(code) >= _LARGE else _is_small_code
    return judge(code, times, rest, least)


@cached(8)
def _sentinels(context: CheckContext) -> dict[float, list[int]]:
    """Each code, as it is written, with the columns in which it is one."""
    moments = context.rows.moments
    found: dict[float, list[int]] = {}
    piled = np.isin(context.some, _STORED[np.abs(_STORED) >= _LARGE]).sum(axis=0) >= _PILE
    at_an_end = np.isin(moments.low, _STORED) | np.isin(moments.high, _STORED)
    least = _PILE if len(moments.low) > _MANY_COLUMNS else 1
    for j in np.flatnonzero(at_an_end | piled).tolist():
        column = context.column(j)
        for code in np.unique(column[np.isin(column, _STORED)]).tolist():
            if _is_code(code, column, least + 1 if code == -1 else least):
                found.setdefault(_CODES[code], []).append(j)
    return found


def is_coded(context: CheckContext, column: str, value: float) -> bool:
    """Whether the check for codes reports this value of this column."""
    places = _sentinels(context).get(_CODES.get(value, np.nan), [])
    return any(context.rows.features[j] == column for j in places)


def sentinel(context: CheckContext) -> Iterator[Finding]:
    for code, places in _sentinels(context).items():
        names = [context.rows.features[j] for j in places]
        forms = [stored for stored, written in _CODES.items() if written == code]
        hits = np.array([np.isin(context.column(j), forms) for j in places])
        rows = context.rows.index[hits.any(axis=0)].tolist()
        message = (
            f"{code:.10g} appears {count(int(hits.sum()), 'time')} in {context.names(names)} "
            f"({'row' if len(rows) == 1 else 'rows'} {listing(rows)}). It looks like a code for "
            "a missing value, yet counts as a number."
        )
        fix = as_missing(context.data.features, {name: [code] for name in names})
        action = f"Treat {code:.10g} as missing"
        yield context.finding("sentinel", names, message, action, fix, rows)
