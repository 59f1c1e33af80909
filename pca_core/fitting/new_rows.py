"""Takes rows that a fit has not seen through its steps. This holds none of the fit's table."""

from dataclasses import dataclass

import pandas as pd

from pca_core.data.labels import Codes
from pca_core.errors import InputError
from pca_core.fitting.cleaning import read_frame
from pca_core.fitting.pipeline import FittedStep, explaining, run
from pca_core.steps.contract import Block, Columns, labels_needed
from pca_core.steps.order import blocked_by_missing
from pca_core.steps.recipe import Recipe, choosing
from pca_core.wording import listing


@dataclass(frozen=True, eq=False)
class FittedRecipe:
    """A recipe, the columns that it chose, what its steps learned, the subject's label, and the
    missing-value codes of the columns that steps read as labels."""

    recipe: Recipe
    columns: Columns
    fitted_steps: tuple[FittedStep, ...]
    subject: str | None
    codes: Codes

    def read(self, frame: pd.DataFrame) -> Block:
        """Read the fit's columns of new rows, less the rows with a missing value and no fill."""
        frame = frame.rename(columns=str)
        needed = list(self.columns.names)
        for fitted_step in self.fitted_steps:
            if fitted_step.learned.order is None:
                needed += labels_needed(fitted_step.step)
        if absent := [name for name in needed if name not in frame.columns]:
            raise InputError(f"The new rows lack {listing(absent)}, which the fit uses.")
        if repeated := set(frame.columns[frame.columns.duplicated()]) & set(needed):
            raise InputError(f"The new rows have {listing(sorted(repeated))} twice. Keep one.")
        fillable = self.recipe.fills_missing and blocked_by_missing(self.recipe.pipeline) is None
        chosen = choosing(self.recipe, keeps_missing=fillable).replace(keep_rows={})
        try:
            return read_frame(chosen, self.columns, self.codes, frame)
        except (TypeError, ValueError) as error:
            raise InputError(f"The new rows hold something that is not a number: {error}") from None

    def apply(self, block: Block) -> Block | None:
        """Run the rows that `read` gave through every step; None if none is left."""
        with explaining(self.recipe):
            return run(self.fitted_steps, block, self.subject)
