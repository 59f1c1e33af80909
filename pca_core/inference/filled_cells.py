"""What filling the gaps did to a fit, judged against the columns that have none."""

import numpy as np

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array, block_slices
from pca_core.steps.recipe import Recipe

_FEWEST_COMPLETE = 2


@cached(8)
def filled_share(fitted: Fit) -> Array | None:
    """Return each row's share of filled cells; None if the rows do not differ in it."""
    cleaned, positions = fitted.rows.cleaned, fitted.rows.positions
    if not (cleaned.had_missing and fitted.recipe.fills_missing):
        return None
    blocks = block_slices(len(positions), len(cleaned.columns))
    share = np.concatenate([np.isnan(cleaned.raw(positions[some])).mean(axis=1) for some in blocks])
    return share if np.ptp(share) else None


def on_complete_columns(data: Dataset, recipe: Recipe) -> Fit | None:
    """Fit a recipe on the columns without a gap, if there are enough. A fill drops no row."""
    complete = caught(Fit.of, data, recipe.replace(max_missing=0))
    if isinstance(complete, Fit) and len(complete.columns) >= _FEWEST_COMPLETE:
        return complete
    return None
