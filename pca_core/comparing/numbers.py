"""Both sides' numbers in one table, with each component's A beside its B."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.evidence import describing_columns
from pca_core.data.dataset import find_rows
from pca_core.data.names import unique_names
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.wording import listing

_MOST_LABELS = 6


def scores_of(
    fits: Mapping[str, Fit],
    names: Collection[str],
    components: Sequence[int],
    signs: Array | None = None,
) -> pd.DataFrame:
    """Some rows' scores, then their labels. `signs` flips B's. A side that lacks a row has NaN."""
    index = pd.Index(list(names))
    scores = {}
    labels = []
    for side, fitted in fits.items():
        rows = fitted.rows
        which = np.flatnonzero(np.isin(rows.positions, find_rows(fitted.data, names)))
        own = rows.index[which].astype(str)
        values = fitted.score_array(max(components) + 1, which)
        for k in components:
            if k < values.shape[1]:
                flip = signs[k] if side == "B" and signs is not None else 1
                scores[k, side] = pd.Series(values[:, k] * flip, own).reindex(index)
        described = fitted.data.frame[describing_columns(fitted)[:_MOST_LABELS]]
        labels.append(described.iloc[rows.positions[which]].set_axis(own))
    table = pd.DataFrame({f"PC{k + 1} in {side}": scores[k, side] for k, side in sorted(scores)})
    known = pd.concat(labels)
    table = pd.concat([table, known[~known.index.duplicated()].reindex(index)], axis=1)
    return table.set_axis(unique_names(table.columns)[0], axis=1)


def weights_of(c: Comparison, most: int, as_loadings: bool) -> pd.DataFrame:
    """In each side's own signs. A side that lacks a column has NaN."""
    columns = {}
    for k in range(most):
        for side, fitted in (("A", c.a), ("B", c.b)):
            if k < len(fitted.sd):
                values = fitted.vectors[:, k] * (fitted.sd[k] if as_loadings else 1) + 0.0
                columns[f"PC{k + 1} in {side}"] = pd.Series(values, pd.Index(fitted.columns))
    return pd.DataFrame(columns, c.columns)


def mirrored(c: Comparison, components: Sequence[int]) -> str:
    """A sentence on those of the components that the charts flip; empty if there are none."""
    signs = c.signs(max(components) + 1)
    flipped = [
        f"PC{k + 1}" for k in sorted(set(components)) if k < c.b.rank_within(k + 1) and signs[k] < 0
    ]
    if not flipped:
        return ""
    return (
        f"The charts mirror B's {listing(flipped, 9)} to face A. Exported scores and weights keep "
        "B's own signs, so they have the opposite sign there."
    )
