"""One note for each kind of thing that reading did to cells, however many columns it concerns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
import pandas as pd

from pca_core.data.reading.cells import BELOW, Column, limit_of, parse
from pca_core.numerics.arrays import Array
from pca_core.wording import count, listing

_EXAMPLES = 3
BELOW_A_LIMIT = "for being below a detection limit"


def _as_labels(columns: Sequence[Column]) -> list[str]:
    by_kind: dict[str, list[Column]] = {}
    for column in columns:
        if column.why:
            by_kind.setdefault(column.why_kind, []).append(column)
    notes = []
    for first, *others in by_kind.values():
        note = f"{first.name} is a label, because {first.why}."
        if others:
            note += (
                f" The same goes for {count(len(others), 'more column')}: "
                f"{listing(each.name for each in others)}."
            )
        notes.append(note)
    return notes


@dataclass(frozen=True)
class _Gaps:
    """The cells of one column that were read as missing, by their places among the rows kept."""

    column: str
    rows: Array
    texts: list[str]


def _gap_note(found: Sequence[_Gaps], index: pd.Index, reason: str) -> str:
    total = sum(len(gaps.rows) for gaps in found)
    examples = [
        f"“{text[:40]}” in row {index[row]}" + (f" of {gaps.column}" if len(found) > 1 else "")
        for gaps in found[:_EXAMPLES]
        for text, row in islice(
            zip(gaps.texts, gaps.rows, strict=True), max(_EXAMPLES // len(found), 1)
        )
    ]
    where = listing(gaps.column for gaps in found)
    return f"In {where}, {count(total, 'cell')} read as missing {reason}: {', '.join(examples)}."


def cell_notes(columns: Sequence[Column], keep: Array, index: pd.Index, decimal: str) -> list[str]:
    """`keep` marks the cells' rows that are in the table, and `index` names those."""
    places = np.cumsum(keep) - 1
    below: list[_Gaps] = []
    others: list[_Gaps] = []
    for column in columns:
        words = np.array([at for at in column.words if keep[at]], int)
        if not len(words):
            continue
        texts = column.cells.take(words).to_pylist()
        is_below = np.array([bool(BELOW.fullmatch(text)) for text in texts])
        for found, which in ((below, is_below), (others, ~is_below)):
            if which.any():
                found.append(_Gaps(column.name, places[words[which]], list(compress(texts, which))))
    notes = _as_labels(columns)
    if others:
        other_unit = any(parse(text, decimal) for gaps in others for text in gaps.texts[:_EXAMPLES])
        reason = (
            "for being in another unit, or no number" if other_unit else "for not being a number"
        )
        notes.append(_gap_note(others, index, reason))
    if below:
        if any(limit_of(text, decimal) for gaps in below for text in gaps.texts[:_EXAMPLES]):
            advice = (
                "To keep them, read them as half the limit or as the limit "
                '(below_limit="half" or "limit").'
            )
        else:
            advice = (
                "They give no number, so fill the gaps with half the minimum to keep their rows."
            )
        notes.append(f"{_gap_note(below, index, BELOW_A_LIMIT)} {advice}")
    if replaced := [column for column in columns if column.n_below]:
        total = count(sum(column.n_below for column in replaced), "value")
        notes.append(
            f"In {listing(column.name for column in replaced)}, {total} below a detection limit "
            f"read as {replaced[0].below_as}."
        )
    return notes
