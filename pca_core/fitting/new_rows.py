"""Takes rows that a fit has not seen through what its steps learned."""

import pandas as pd

from pca_core.errors import InputError
from pca_core.fitting.chain import run
from pca_core.fitting.gaps import read_frame
from pca_core.fitting.model import Model
from pca_core.fitting.prepared import explaining
from pca_core.steps.contract import Block
from pca_core.steps.naming import labels_needed
from pca_core.steps.recipe import Recipe
from pca_core.wording import listing


def prepared_like(model: Model, recipe: Recipe, frame: pd.DataFrame) -> Block | None:
    """Those of the frame's rows that can be scored, after every step."""
    frame = frame.rename(columns=str)
    stage = model.rows.stage
    needed = list(stage.cleaned.columns.names)
    for link in stage.chain:
        if link.learned.order is None:
            needed += labels_needed(link.step)
    if absent := [name for name in needed if name not in frame.columns]:
        raise InputError(f"The new rows lack {listing(absent)}, which the fit uses.")
    if repeated := set(frame.columns[frame.columns.duplicated()]) & set(needed):
        raise InputError(f"The new rows have {listing(sorted(repeated))} twice. Keep one.")
    try:
        block = read_frame(stage.cleaned.recipe.replace(keep_rows={}), stage.cleaned.columns, frame)
    except (TypeError, ValueError) as error:
        raise InputError(f"The new rows hold something that is not a number: {error}") from None
    with explaining(recipe):
        return run(stage.chain, block)
