"""A recipe as a scikit-learn transformer. Importing `pca_core` does not import this module."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from pca_core.arguments import instance
from pca_core.data.dataset import Dataset, as_frame
from pca_core.data.features import floats, is_number_type
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.steps.contract import Family, labels_named
from pca_core.steps.recipe import DEFAULT, Recipe
from pca_core.wording import count, listing

_EVERY_ROW = "A Preprocessor must return every row"


def _check_keeps_rows(recipe: Recipe) -> None:
    dropping = [name for name in ("keep_rows", "exclude_rows") if getattr(recipe, name)]
    dropping += [repr(step) for step in recipe.pipeline if step.family is Family.ALONG_ROWS]
    if dropping:
        raise InputError(
            f"{_EVERY_ROW}, and {listing(dropping)} would drop some. Do that to X and y first."
        )


def _check_all_rows(frame: pd.DataFrame, positions: Array) -> None:
    if len(lost := frame.index.delete(positions)):
        raise InputError(
            f"{_EVERY_ROW}, and missing='drop' would drop {count(len(lost), 'row')} with NaN "
            f"({listing(lost)}). Add a Fill step, ahead of any step that needs complete rows."
        )


def _with_indicators(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Turn columns of True and False into 1 and 0, unless a step names them as labels."""
    labels = {name for step in recipe.pipeline for name in labels_named(step)}
    booleans = [name for name, dtype in frame.dtypes.items() if dtype.kind == "b"]
    return frame.astype({name: float for name in booleans if str(name) not in labels})


class Preprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Preprocess a table by a recipe, as `Fit.preprocessed` does, learning from training rows.

    A frame's columns of text are labels: steps can use them, and they are not returned. Columns of
    True and False are numbers, unless a step names them as labels. Infinity is refused. An array's
    columns are named "0", "1" and so on in the recipe.

    Parameters
    ----------
    recipe : Recipe, optional
        By default, the columns are only centered. One that would drop rows is refused.
    """

    def __init__(self, recipe: Recipe | None = None) -> None:
        self.recipe = recipe

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = isinstance(self.recipe, Recipe) and self.recipe.fills_missing
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Validate `X` as scikit-learn does, and return it as a frame. `reset` is for fitting."""
        if hasattr(X, "columns"):
            frame = as_frame(validate_data(self, X, reset=reset, skip_check_array=True), "X")
            typed = frame.infer_objects()
            numbers = typed.loc[:, [is_number_type(dtype) for dtype in typed.dtypes]]
            assert_all_finite(floats(numbers), allow_nan=True, input_name="X")
            return frame
        values = validate_data(
            self,
            X,
            reset=reset,
            dtype=float,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )
        return pd.DataFrame(values, columns=None if reset else self._input_names)

    def _learn(self, X: Any) -> Fit:
        recipe = DEFAULT if self.recipe is None else instance(self.recipe, Recipe, "recipe")
        _check_keeps_rows(recipe)
        frame = _with_indicators(self._frame(X, reset=True), recipe)
        fitted = Fit(Dataset(frame, subject=False), recipe)
        _check_all_rows(frame, fitted.rows.positions)
        # A step may keep its result for the training rows, which a model has no use for.
        steps = tuple(
            replace(each, learned=replace(each.learned, values=None))
            for each in fitted.rows.fitted_steps
        )
        self.fitted_recipe_ = replace(fitted.fitted_recipe, fitted_steps=steps)
        self.scaling_ = fitted.scaling
        self._input_names = list(fitted.data.frame.columns)
        self._output_names = fitted.columns
        return fitted

    def fit(self, X: Any, y: Any = None) -> "Preprocessor":
        """Learn each step, the means and the spreads from the rows of `X`. `y` is ignored."""
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Learn from `X`, and return its preprocessed rows."""
        return np.array(self._learn(X).preprocessed())

    def transform(self, X: Any) -> Array:
        """Preprocess rows with what was learned."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        fitted = self.fitted_recipe_
        block = fitted.apply(fitted.read(frame.set_axis(self._input_names, axis=1)))
        _check_all_rows(frame, block.positions if block else np.empty(0, int))
        return (
            self.scaling_.scale(block.values) if block else np.empty((0, len(self._output_names)))
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that `transform` returns."""
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        renamed = dict(zip(self._input_names, given, strict=True))
        return np.array([renamed.get(name, name) for name in self._output_names], dtype=object)
