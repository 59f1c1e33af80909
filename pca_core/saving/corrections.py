"""The corrected faults that change the numbers of an analysis from an earlier version.

Formats 1 to 3 record no result, so only this list can tell that a step has changed. A corrected
misread needs no entry, since it shows in the table's fingerprint.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from pca_core.data.dataset import RUNS, Dataset, as_numbered
from pca_core.data.features import is_number_type
from pca_core.data.subjects import depends_on_values
from pca_core.errors import InputError
from pca_core.fitting.cleaning import labels_under
from pca_core.fitting.fit import Fit
from pca_core.steps import VST, Difference, RegressOut, YeoJohnson
from pca_core.steps.contract import Block, labels_named
from pca_core.steps.recipe import Recipe, labels_of
from pca_core.wording import listing

_TERMS = {False: "groups, with a mean for each", True: "continuous, with one slope"}


def corrected_steps(
    version: int, data: Dataset, recipes: Sequence[Recipe], fits: Sequence[Fit | InputError]
) -> list[str]:
    """Return a notice for each correction since this format that bears on an analysis.

    `fits` belong to the first `recipes`, those of the sides. The pins' recipes are not fitted.
    """
    notices: list[str] = []
    for recipe, fit in zip_longest(recipes, fits[: len(recipes)]):
        if version <= 2:
            notices += _regressions(data, recipe, isinstance(fit, InputError))
            notices += _extreme_powers(data, fit) if isinstance(fit, Fit) else ()
        if version <= 3:
            notices += _dispersion_trend(recipe)
            notices += _coded_labels(data, recipe)
        if version == 3:
            notices += _other_subjects(data, recipe)
    return list(dict.fromkeys(notices))


def fingerprint_in_1_1(data: Dataset, fitted: Collection[str]) -> str | None:
    """Return the fingerprint under version 1.1, if that version `fitted` what is now a label.

    It read the words in such a column, such as Control among doses, as missing values.
    """
    worded = [name for name in data.labels if name in fitted and not data.is_numeric(name)]
    if data.on_dask or not worded:
        return None
    made = [name for name in data.labels if name == data.guesses.made_subject]
    frame = as_numbered(data).frame.drop(columns=made)
    frame[worded] = frame[worded].apply(pd.to_numeric, errors="coerce")
    labels = [name for name in data.labels if name not in (*worded, *made)]
    return Dataset(frame, labels=labels, subject=False).fingerprint


def _was_continuous(column: pd.Series) -> bool:
    """Return whether version 1.1 fitted one slope to a label, and not a mean for each value."""
    if not is_number_type(column.dtype):
        return bool(column.dtype.kind == "M")
    levels = column.nunique()
    return levels > 4 and bool(levels > min(20, len(column) / 2) or (column % 1 != 0).any())


def _regressions(data: Dataset, recipe: Recipe, failed: bool) -> Iterator[str]:
    """Yield notices on labels that are regressed on in another way, or are now refused."""
    steps = [step for step in recipe.pipeline if isinstance(step, RegressOut)]
    for step, name in ((s, n) for s in steps for n in labels_named(s) if n in data.labels):
        column = data.frame[name].dropna()
        now, then = data.row_labels.is_continuous(name), _was_continuous(column)
        # A slope through two values is their means, and a group for each row gave no numbers.
        matters = column.nunique() > 2 and (then or not column.is_unique)
        if now != then and matters and data.row_labels.is_guessed(name):
            yield (
                f"This version regresses on {name} as {_TERMS[now]}. The version that saved the "
                f"analysis took it as {_TERMS[then]}, so the numbers have changed. For the earlier "
                "ones, set its role on the Data page."
            )
        sizes = data.row_labels.text(name).value_counts()
        if failed and name == step.column and not now and sizes.min() == 1 < sizes.max():
            yield (
                f"{name} has a group of one row. The version that saved the analysis regressed it "
                "out, which left such a row at 0. This version refuses that."
            )


def _extreme_powers(data: Dataset, fit: Fit) -> Iterator[str]:
    """Yield a notice on the columns whose Yeo-Johnson power is so extreme that it lost digits."""
    for fitted in (each for each in fit.rows.fitted_steps if isinstance(each.step, YeoJohnson)):
        # A usual power keeps 0, and takes -1 and 1 to numbers of their own order.
        names = np.array(fitted.given.names)
        probes = np.outer([0, -1, 1], np.ones(len(names)))
        images = fitted.learned.apply(Block(probes, fitted.given, np.arange(3), data.row_labels))
        if extreme := names[(images[0] != 0) | (np.abs(images).max(axis=0) > 100)].tolist():
            yield (
                "This version corrects the Yeo-Johnson transform for extreme powers, as of "
                f"{listing(extreme)}. The numbers may differ from those that were saved."
            )


def _dispersion_trend(recipe: Recipe) -> Iterator[str]:
    if any(isinstance(step, VST) for step in recipe.pipeline):
        yield (
            "This version corrects the trend of VST, to follow DESeq2 on few samples with low "
            "counts. The numbers may differ from those that were saved."
        )


def _other_subjects(data: Dataset, recipe: Recipe) -> Iterator[str]:
    """Yield a notice if the numbers rest on a subject that version 2.0 may not have found."""
    differences = any(isinstance(step, Difference) for step in recipe.pipeline)
    if RUNS in labels_of(recipe) or (
        differences and depends_on_values(data.row_labels, data.numbers, data.subject)
    ):
        yield (
            "This version finds subjects by other rules, and takes "
            f"{data.subject or 'no label'} as the subject here. If the version that saved the "
            "analysis took another, the numbers have changed. Subject, on the Data page, sets it."
        )


def _coded_labels(data: Dataset, recipe: Recipe) -> Iterator[str]:
    codes = labels_under(data, recipe).codes
    for name in labels_of(recipe):
        if name in codes and data.frame[name].isin(codes[name]).any():
            yield (
                f"This version reads the missing-value codes in {name} as missing. The version "
                "that saved the analysis used them as values, so the result may have changed."
            )
