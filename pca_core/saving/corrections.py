"""The corrected faults of steps that change the numbers of an analysis from an earlier version.

Formats 1 to 3 record no result, so only this list can tell. A corrected misread needs no entry,
since it shows in the table's fingerprint.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.fitting.fit import Fit
from pca_core.steps import RegressOut, YeoJohnson
from pca_core.steps.contract import Block, labels_named
from pca_core.steps.recipe import Recipe
from pca_core.wording import listing

_TERMS = {False: "groups, with a mean for each", True: "an amount, with one slope"}

Correction = Callable[[Dataset, Sequence[Recipe], Sequence[Fit]], Iterator[str]]


def _was_amount(column: pd.Series) -> bool:
    """Return whether version 1.1 fitted one slope to a label, and not a mean for each value."""
    if not is_number_type(column.dtype):
        return bool(column.dtype.kind == "M")
    levels = column.nunique()
    return levels > 4 and bool(levels > min(20, len(column) / 2) or (column % 1 != 0).any())


def _regressed_labels(data: Dataset, recipes: Sequence[Recipe], _: Sequence[Fit]) -> Iterator[str]:
    steps = [step for recipe in recipes for step in recipe.pipeline if isinstance(step, RegressOut)]
    for name in (name for step in steps for name in labels_named(step) if name in data.labels):
        now, then = data.row_labels.is_amount(name), _was_amount(data.frame[name].dropna())
        if now != then and data.row_labels.is_guessed(name):
            yield (
                f"This version regresses on {name} as {_TERMS[now]}. The version that saved the "
                f"analysis took it as {_TERMS[then]}, so the numbers have changed. For the earlier "
                "ones, set its role on the Data page."
            )


def _shifted_powers(data: Dataset, _: Sequence[Recipe], fits: Sequence[Fit]) -> Iterator[str]:
    for fitted in (fitted for fit in fits for fitted in fit.rows.fitted_steps):
        if isinstance(fitted.step, YeoJohnson):
            # The textbook transform keeps 0. Only a column that would lose digits is shifted.
            names = np.array(fitted.given.names)
            zeros = Block(np.zeros((1, len(names))), fitted.given, np.arange(1), data.row_labels)
            if shifted := names[fitted.learned.apply(zeros)[0] != 0].tolist():
                yield (
                    "This version corrects the Yeo-Johnson transform, which could lose the digits "
                    f"of {listing(shifted)}. The numbers may differ from those that were saved."
                )


# Each correction, with the last format that was saved without it.
_CORRECTIONS: tuple[tuple[int, Correction], ...] = (
    (2, _regressed_labels),
    (2, _shifted_powers),
)


def corrected_steps(
    version: int, data: Dataset, recipes: Sequence[Recipe], fits: Sequence[Fit]
) -> list[str]:
    """Return a notice for each correction since this format that bears on an analysis."""
    found = (find(data, recipes, fits) for last, find in _CORRECTIONS if version <= last)
    return list(dict.fromkeys(notice for notices in found for notice in notices))
