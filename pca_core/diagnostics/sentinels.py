"""The check for numbers that stand for a missing value, such as -999."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.limits import FREQUENCY_SAMPLE_ROWS
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import all_of, filled, with_codes
from pca_core.diagnostics.structure import matrix_kind
from pca_core.exploring.kinds import zeros_stand_for_missing
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.recipe import Recipe
from pca_core.wording import count, listing, number, percent

# The customary codes of surveys, instruments and well logs.
_NINES = np.array([*(10.0**n - 1 for n in range(1, 8)), 99.9, 999.9, 9999.9, 99.99, 999.99])
_USUAL = np.append(_NINES, [98, 998, 888, 8888, 777])
_WRITTEN = np.concatenate([_USUAL, -_USUAL, [-1, -9.99, -32768, 65535, 999.25, -999.25]])
# Each code as it is stored, also in a 32-bit column, and as it is written.
_CODES = {float(kind(code)): float(code) for kind in (np.float32, float) for code in _WRITTEN}
_STORED = np.array(sorted(_CODES))
# From this size on, a code is unlikely to be a true value that several rows share.
_LARGE = 700
# With more columns than this, some single cell looks like a code by chance.
_MANY_COLUMNS = 200
# This many equal values are more than a coincidence.
_PILE = 3
# With fewer distinct values, a column has no range from which a code could stand apart.
_FEWEST_LEVELS = 5


def _is_customary(values: Array) -> Array:
    """Flag the values that are customary codes. `np.isin` would sort the codes on every call."""
    return np.asarray(_STORED.take(np.searchsorted(_STORED, values), mode="clip") == values)


def _is_large_code(code: float, times: int, rest: Array, least: int) -> bool:
    """Judge a large code: it is far out, or alone negative, or five times as frequent as any value.

    The code occurs so many `times`, the column's other values are `rest`, and `least` occurrences
    are more than a coincidence.
    """
    low, high = rest.min(), rest.max()
    frequencies = np.unique(
        rest[sample_rows(len(rest), FREQUENCY_SAMPLE_ROWS)], return_counts=True
    )[1]
    far = max(code - high, low - code) > high - low and times >= least - 1
    piled = times >= _PILE and times / len(rest) > 5 * frequencies.max() / frequencies.sum()
    return bool(far or code < 0 <= low or piled)


def _is_small_code(code: float, times: int, rest: Array, least: int) -> bool:
    """Judge a code such as -1 or 99, which needs more evidence since it may be a true value."""
    low, high = rest.min(), rest.max()
    levels = np.unique(rest[sample_rows(len(rest), FREQUENCY_SAMPLE_ROWS)])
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
    if 0 < code < _LARGE and times < least:
        return False
    # A survey has several codes, such as 98 and 99, and one must not hide another.
    is_other_code = _is_customary(column) & (np.abs(column) >= max(abs(code) / 2, 98))
    rest = column[~np.isnan(column) & (column != code) & ~is_other_code]
    if len(rest) < 4:
        return False
    judge = _is_large_code if abs(code) >= _LARGE else _is_small_code
    return judge(code, times, rest, least)


def _is_far(code: float, column: Array) -> bool:
    """Whether a value lies farther from the rest of its column than that is wide."""
    rest = np.unique(column[~np.isnan(column) & (column != code)])
    return len(rest) >= _FEWEST_LEVELS and max(code - rest[-1], rest[0] - code) > np.ptp(rest)


def _are_counts(values: Array) -> bool:
    return not (np.any(values < 0) or np.any(values > np.floor(values)))


def _shared_codes(context: CheckContext) -> Iterator[tuple[float, Array]]:
    """Find any whole number that is the far end of most columns, and the columns that it ends."""
    some = context.some
    for ends in (np.fmin.reduce(some), np.fmax.reduce(some)):
        values, times = np.unique(ends, return_counts=True)
        code, most = float(values[times.argmax()]), max(len(ends) / 2, _PILE)
        if times.max() < most or not code.is_integer() or (code == 0 and _are_counts(some)):
            continue
        indices = np.flatnonzero(ends == code)
        # One row of zeros, say, is an outlier and no code.
        repeated = np.any(some[:, indices] == code, axis=1).sum() >= _PILE
        if repeated and sum(_is_far(code, some[:, j]) for j in indices) >= most:
            yield code, indices


@cached(8)
def _zeros_are_missing(context: CheckContext) -> bool:
    return zeros_stand_for_missing(context.some)


@cached(8)
def _sentinels(context: CheckContext) -> dict[float, list[int]]:
    """Each code, as it is written, with the columns in which it is one."""
    moments = context.rows.moments
    found: dict[float, list[int]] = {}
    piled = np.maximum(-moments.low, moments.high) >= _LARGE
    large = _STORED[np.abs(_STORED) >= _LARGE]
    piled[piled] = np.isin(context.some[:, piled], large).sum(axis=0) >= _PILE
    at_an_end = _is_customary(moments.low) | _is_customary(moments.high)
    least = _PILE if len(moments.low) > _MANY_COLUMNS else 1
    for j in np.flatnonzero(at_an_end | piled).tolist():
        column = context.column(j)
        for code in np.unique(column[_is_customary(column)]).tolist():
            if _is_code(code, column, least + 1 if code == -1 else least):
                found.setdefault(_CODES[code], []).append(j)
    for code, indices in _shared_codes(context):
        found[code] = sorted({*found.get(code, []), *indices.tolist()})
    return found


def is_coded(context: CheckContext, column: str, value: float) -> bool:
    """Whether the check for codes reports this value of this column."""
    if value == 0 and _zeros_are_missing(context):
        return True
    indices = _sentinels(context).get(_CODES.get(value, value), [])
    return any(context.rows.features[j] == column for j in indices)


def _without_zeros(features: Sequence[str], recipe: Recipe) -> Recipe:
    recipe = recipe.replace(max_missing=0.5) if recipe.max_missing is None else recipe
    if isinstance(recipe.missing_codes, Mapping):
        return with_codes(features, dict.fromkeys(features, (0,)), recipe)
    return recipe.replace(missing_codes=[*recipe.missing_codes, 0])


def _zeros(context: CheckContext) -> Finding:
    """Nearly every row has such a zero, so the fix must also fill those cells."""
    some = context.some
    names = [context.rows.features[j] for j in np.flatnonzero(context.rows.moments.low == 0)]
    share = percent(np.mean(some == 0))
    claim = f"{share} of the cells are 0, which looks like a code for a missing value."
    detail = (
        f"The zeros are in {context.names(names)}, and the other values start at "
        f"{number(some[some > 0].min(), 3)}. They may stand for “not detected”, yet are "
        "fitted as numbers."
    )
    action = "Treat 0 as missing, and fill those cells"
    if context.recipe.max_missing is None:
        action += " of the columns that are at most half empty"
    fix = all_of([partial(_without_zeros, context.data.features), filled])
    return context.finding("sentinel", names, claim, action, fix, detail=detail, serious=True)


def sentinel(context: CheckContext) -> Iterator[Finding]:
    if matrix_kind(context.data):
        return  # Its diagonal stands apart from every column, as a code would.
    codes = dict(_sentinels(context))
    if _zeros_are_missing(context):
        codes.pop(0, None)
        yield _zeros(context)
    for code, indices in codes.items():
        names = [context.rows.features[j] for j in indices]
        forms = [code, float(np.float32(code))]
        hits = np.array([np.isin(context.column(j), forms) for j in indices])
        rows = context.rows.index[hits.any(axis=0)].tolist()
        claim = f"{code:.10g} in {context.names(names, 2)} looks like a code for a missing value."
        detail = (
            f"It appears {count(int(hits.sum()), 'time')}, in "
            f"{'row' if len(rows) == 1 else 'rows'} {listing(rows)}, and is fitted as a number."
        )
        fix = partial(with_codes, context.data.features, {name: [code] for name in names})
        action = f"Treat {code:.10g} as missing"
        yield context.finding(
            "sentinel", names, claim, action, fix, rows, detail=detail, serious=True
        )
