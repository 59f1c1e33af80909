"""What sets some rows apart from the rest."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset, find_rows
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.wording import count, listing, number

# A column is named if the means differ by this many of its standard deviations.
_NOTABLE = 0.5
_MOST_COLUMNS = 3
_JUDGED_CELLS = 2_000_000
_FEWEST_JUDGED = 100
_JUDGED_LABELS = 10


@dataclass(frozen=True)
class Contrast:
    """One column's mean in the marked rows, and in the others."""

    column: str
    marked: float
    others: float


@dataclass(frozen=True)
class MarkedRows:
    """`shared` holds each label's value that all marked rows have, and most others lack."""

    n_marked: int
    n_others: int
    contrasts: tuple[Contrast, ...]
    shared: dict[str, str]
    sampled: bool


def rows_named(data: Dataset, text: str, most: int) -> list[str]:
    """The row with this name, or else those whose name contains it."""
    if (key := data.origin.key) and text.isdigit():
        text = f"{key} {text}"
    if find_rows(data, [text])[0] >= 0:
        return [text]
    names = data.frame.index.astype(str)
    return list(names[names.str.contains(text, case=False, regex=False)][:most])


def _shared_labels(data: Dataset, marked: Array, others: Array) -> dict[str, str]:
    shared = {}
    for name in data.labels[:_JUDGED_LABELS]:
        text = data.row_labels.text(name)
        values = text.iloc[marked].unique()
        if len(marked) > 1 and len(values) == 1 and (text.iloc[others] == values[0]).mean() < 0.5:
            shared[name] = str(values[0])
    return shared


def apart(fitted: Fit, names: Collection[str]) -> MarkedRows:
    """In the fit's rows and columns, with the values as they were read."""
    rows = fitted.rows
    columns = rows.cleaned.features
    is_marked = np.isin(rows.positions, find_rows(fitted.data, names))
    marked = rows.positions[is_marked]
    rest = rows.positions[~is_marked]
    if not len(marked) or not len(rest):
        return MarkedRows(len(marked), len(rest), (), {}, False)
    others = rest[sample_rows(len(rest), max(_JUDGED_CELLS // len(columns), _FEWEST_JUDGED))]
    values = pd.DataFrame(rows.cleaned.raw(np.concatenate([marked, others])))
    inside = values[: len(marked)].mean()
    outside = values[len(marked) :].mean()
    gaps = ((inside - outside) / values.std()).abs()
    largest = gaps[gaps >= _NOTABLE].nlargest(_MOST_COLUMNS).index
    contrasts = tuple(Contrast(columns[j], inside[j], outside[j]) for j in largest)
    shared = _shared_labels(fitted.data, marked, others)
    return MarkedRows(len(marked), len(rest), contrasts, shared, len(others) < len(rest))


def _contrast(each: Contrast) -> str:
    digits = next((n for n in range(3, 16) if number(each.marked, n) != number(each.others, n)), 16)
    way = "higher" if each.marked > each.others else "lower"
    means = f"{number(each.marked, digits)} against {number(each.others, digits)}"
    return f"{way} in {each.column} ({means})"


def in_words(facts: MarkedRows) -> str:
    if not facts.n_marked or not facts.n_others:
        return ""
    rest = count(facts.n_others, "other row")
    rest = f"a sample of the {rest}" if facts.sampled else f"the {rest}"
    sentences = [f"All have {name} {value}." for name, value in facts.shared.items()]
    if facts.contrasts:
        subject = "it is" if facts.n_marked == 1 else "they are on average"
        sentences.append(f"Beside {rest}, {subject} {listing(map(_contrast, facts.contrasts))}.")
    else:
        sentences.append(f"No column's mean is half a standard deviation from that of {rest}.")
    return " ".join(sentences)
