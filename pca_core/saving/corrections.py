"""The corrected faults of steps that change the numbers of an analysis from an earlier version.

Formats 1 to 3 record no result, so only this list can tell. A corrected misread needs no entry,
since it shows in the table's fingerprint.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.errors import InputError
from pca_core.fitting.cleaning import labels_under
from pca_core.fitting.fit import Fit
from pca_core.steps import VST, RegressOut, YeoJohnson
from pca_core.steps.contract import Block, labels_named
from pca_core.steps.recipe import Recipe
from pca_core.wording import listing

_TERMS = {False: "groups, with a mean for each", True: "an amount, with one slope"}

Results = Sequence[Fit | InputError]
Correction = Callable[[Dataset, Sequence[Recipe], Results], Iterator[str]]


def _was_amount(column: pd.Series) -> bool:
    """Return whether version 1.1 fitted one slope to a label, and not a mean for each value."""
    if not is_number_type(column.dtype):
        return bool(column.dtype.kind == "M")
    levels = column.nunique()
    return levels > 4 and bool(levels > min(20, len(column) / 2) or (column % 1 != 0).any())


def _regressions(recipe: Recipe) -> list[RegressOut]:
    return [step for step in recipe.pipeline if isinstance(step, RegressOut)]


def _regressed_labels(data: Dataset, recipes: Sequence[Recipe], _: Results) -> Iterator[str]:
    steps = [step for recipe in recipes for step in _regressions(recipe)]
    for name in (name for step in steps for name in labels_named(step) if name in data.labels):
        column = data.frame[name].dropna()
        now, then = data.row_labels.is_continuous(name), _was_amount(column)
        # A slope through two values is their means, and a group for each row gave no numbers.
        matters = column.nunique() > 2 and (then or not column.is_unique)
        if now != then and matters and data.row_labels.is_guessed(name):
            yield (
                f"This version regresses on {name} as {_TERMS[now]}. The version that saved the "
                f"analysis took it as {_TERMS[then]}, so the numbers have changed. For the earlier "
                "ones, set its role on the Data page."
            )


def _lone_rows(data: Dataset, recipes: Sequence[Recipe], fits: Results) -> Iterator[str]:
    for recipe, fit in zip(recipes, fits, strict=False):
        for name in (step.column for step in _regressions(recipe) if step.column in data.labels):
            if isinstance(fit, InputError) and not data.row_labels.is_continuous(name):
                sizes = data.row_labels.text(name).value_counts()
                if sizes.min() == 1 < sizes.max():
                    yield (
                        f"{name} has a group of one row. The version that saved the analysis "
                        "regressed it out, which left such a row at 0. This version refuses that."
                    )


def _extreme_powers(data: Dataset, _: Sequence[Recipe], fits: Results) -> Iterator[str]:
    for fitted in (step for fit in fits if isinstance(fit, Fit) for step in fit.rows.fitted_steps):
        if isinstance(fitted.step, YeoJohnson):
            # A usual power keeps 0, and takes -1 and 1 to numbers of their own order.
            names = np.array(fitted.given.names)
            probes = np.outer([0, -1, 1], np.ones(len(names)))
            images = fitted.learned.apply(
                Block(probes, fitted.given, np.arange(3), data.row_labels)
            )
            if extreme := names[(images[0] != 0) | (np.abs(images).max(axis=0) > 100)].tolist():
                yield (
                    "This version corrects the Yeo-Johnson transform for extreme powers, as of "
                    f"{listing(extreme)}. The numbers may differ from those that were saved."
                )


def _dispersion_trend(_: Dataset, recipes: Sequence[Recipe], __: Results) -> Iterator[str]:
    if any(isinstance(step, VST) for recipe in recipes for step in recipe.pipeline):
        yield (
            "This version corrects the trend of VST, to follow DESeq2 on few samples with low "
            "counts. The numbers may differ from those that were saved."
        )


def _coded_labels(data: Dataset, recipes: Sequence[Recipe], _: Results) -> Iterator[str]:
    for recipe in recipes:
        codes = labels_under(data, recipe).codes
        named = (name for step in recipe.pipeline for name in labels_named(step))
        for name in (*recipe.keep_rows, *named):
            if name in codes and data.frame[name].isin(codes[name]).any():
                yield (
                    f"This version reads the missing-value codes in {name} as missing. The version "
                    "that saved the analysis used them as values, so the result may have changed."
                )


# Each correction, with the last format that was saved without it.
_CORRECTIONS: tuple[tuple[int, Correction], ...] = (
    (2, _regressed_labels),
    (2, _lone_rows),
    (2, _extreme_powers),
    (3, _dispersion_trend),
    (3, _coded_labels),
)


def corrected_steps(
    version: int, data: Dataset, recipes: Sequence[Recipe], fits: Results
) -> list[str]:
    """Return a notice for each correction since this format that bears on an analysis."""
    found = (find(data, recipes, fits) for last, find in _CORRECTIONS if version <= last)
    return list(dict.fromkeys(notice for notices in found for notice in notices))
