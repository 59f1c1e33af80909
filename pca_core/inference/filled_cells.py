"""Whether a plot shows a label only because of the values that were imputed."""

from dataclasses import replace

from pca_core.data.dataset import Dataset
from pca_core.inference.covariates import on_complete_columns
from pca_core.inference.separation import Separation
from pca_core.numerics.arrays import Array
from pca_core.steps.recipe import Recipe

# Missing values go with a label if their association is significant at this level.
_MISSINGNESS_LEVEL = 0.01
# The accuracy, or R², must fall by this much without the filled cells.
_FALL = 0.15


def rests_on_fill(
    separation: Separation, data: Dataset, recipe: Recipe, filled: Array | None
) -> bool:
    """Return whether the label shows much less on the complete columns alone.

    `filled` is each fitted row's share of imputed cells. It must be associated with the label,
    since the complete columns could otherwise show less only because they are fewer.
    """
    if filled is None:
        return False
    rows = slice(None) if separation.sample is None else separation.sample
    r2 = separation.by.explains(filled[rows, None])[0]
    if r2 <= separation.predictor.chance_r2(_MISSINGNESS_LEVEL) or not separation.is_visible:
        return False
    complete = on_complete_columns(data, recipe)
    if complete is None:
        return False
    size = complete.rank_within(separation.scores.shape[1])
    components = tuple(k for k in separation.components if k < size) or (0,)
    alone = replace(separation, scores=complete.score_array(size)[rows], components=components)
    # Without the filled cells, the same difference may only have moved to other axes.
    best = alone.elsewhere or alone
    comparable = (best.accuracy is None) == (separation.accuracy is None)
    fall = separation.figure - best.figure if comparable else separation.share - best.share
    is_weaker = not best.is_visible or (separation.clear and not best.clear)
    return is_weaker and fall >= _FALL
