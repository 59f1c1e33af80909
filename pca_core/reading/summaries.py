"""Rows of totals and means among the data."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as arrow

from pca_core.numerics.arrays import Array
from pca_core.reading.cells import Column, is_missing
from pca_core.wording import count, listing

JUDGED_COLUMNS = 30
_STATISTICS: dict[str, Callable[[Array], float]] = {
    r"(sub|grand ?)?totals?|sum(me|a)?|gesamt\w*|somme|totale": np.sum,
    r"means?|averages?|avg|mittelwert|moyenne|media|promedio": np.mean,
    r"median": np.median,
    r"s\.?d|std\.?( ?dev)?|stdev|standard deviation": lambda x: float(np.std(x, ddof=1)),
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|n": len,
}
# A sample can equal these by chance, as a row of zeros equals the minimum.
_MET_BY_CHANCE = re.compile(r"(?i)(.*\s)?(min|max|s\.?d|n|count)([\s:].*)?")
_SUMMARY = rf"(?i)(^|\s)({'|'.join(_STATISTICS)})($|[\s:])"


def _summarizes(
    numbers: list[Array], at: int, rows: Array, statistic: Callable[[Array], float]
) -> bool:
    """Whether most of row `at` is that statistic of `rows`, to the digits that it shows."""
    verdicts = []
    for column in numbers:
        values = column[rows][np.isfinite(column[rows])]
        if np.isfinite(column[at]) and len(values) > 1:
            with np.errstate(all="ignore"):
                expected = statistic(values)
                digits = len(f"{column[at]:.10g}".partition(".")[2])
                slack = max(min(0.51 * 10.0**-digits, 0.05 * abs(expected)), 1e-3 * abs(expected))
                verdicts.append(abs(column[at] - expected) <= slack)
    return 2 * sum(verdicts) > len(verdicts)


def _agreeing(numbers: list[Array], named: dict[int, str], size: int) -> Array:
    """A mask of the `named` rows that hold their statistic, of the table or of their section."""
    ordinary = np.ones(size, bool)
    found = np.zeros(size, bool)
    ordinary[list(named)] = False
    start = 0
    for at, name in sorted(named.items()):
        everything = np.flatnonzero(ordinary)
        section = everything[(everything >= start) & (everything < at)]
        for pattern, statistic in _STATISTICS.items():
            if re.search(rf"(?i)(^|\s)({pattern})($|[\s:])", name):
                found[at] |= any(
                    _summarizes(numbers, at, r, statistic) for r in (everything, section)
                )
        if found[at]:
            start = at
        else:
            ordinary[at] = True
    return found


def _have_own_names(columns: list[Column], rows: list[int]) -> set[int]:
    """The rows that a column of names calls something else than a statistic."""
    found = set()
    for column in columns:
        if rows and column.numbers is None and 2 * len(column.cells.unique()) > len(column.cells):
            texts = column.cells.take(rows).to_pylist()
            found |= {
                at
                for at, text in zip(rows, texts, strict=True)
                if texts.count(text) == 1 and not is_missing(text) and not re.search(_SUMMARY, text)
            }
    return found


def summary_rows(columns: list[Column], notes: list[str]) -> Array:
    """A mask of the rows of totals and means. The name alone is not enough: SD is also a state."""
    numbers = [column.numbers for column in columns if column.numbers is not None][:JUDGED_COLUMNS]
    size = len(columns[0].cells)
    named: dict[int, str] = {}
    for column in columns[:4]:
        if column.cells.type == pa.string():
            hits = np.flatnonzero(arrow.match_substring_regex(column.cells, _SUMMARY).to_numpy())
            if len(hits) <= min(size // 2, 500):
                named = (
                    dict(zip(hits.tolist(), column.cells.take(hits).to_pylist(), strict=True))
                    | named
                )
    found = _agreeing(numbers, named, size)
    # MIN is a team if its rows have names of their own, or if most of them hold no minimum.
    doubtful = [at for at, name in named.items() if _MET_BY_CHANCE.fullmatch(name)]
    balance = Counter[str]()
    for at in doubtful:
        balance[named[at]] += 1 if found[at] else -1
    samples = _have_own_names(columns[:4], doubtful)
    samples |= {at for at in doubtful if balance[named[at]] <= 0}
    if samples:
        named = {at: name for at, name in named.items() if at not in samples}
        found = _agreeing(numbers, named, size)
    unmatched = [
        name
        for at, name in sorted(named.items())
        if not found[at] and re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", name)
    ]
    if unmatched:
        notes.append(
            f"Kept as data, for not matching the other rows' figures: {listing(unmatched)}."
        )
    if size > 4 and size - 1 not in named and len(numbers) > 1 and all(c[-1] != 0 for c in numbers):
        above = np.flatnonzero(~found[:-1])
        if sum(_summarizes([c], size - 1, above, np.sum) for c in numbers) >= max(
            len(numbers) - 1, 2
        ):
            found[-1] = True
            named[size - 1] = "the last row, which is the total of the others"
    if found.any():
        names = listing(named[at] for at in np.flatnonzero(found).tolist())
        notes.append(f"Skipped {count(int(found.sum()), 'summary row')}: {names}.")
    return found
